"""The proximal and explicit updates: `prox_step`, `subgradient_step` and their batch kernels.

Both updates are Π(w − ηsa), where s is a subgradient of φ. The explicit update evaluates s at the
current iterate, and the proximal update at the next one.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.constraints import UNCONSTRAINED, Constraint, Reals, check_constraint
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.points import validate_point_and_observation
from course_lib.theory.losses import Loss
from course_lib.theory.numerics import roots
from course_lib.theory.numerics.batches import Observations, wrap_in_chunks
from course_lib.theory.numerics.vectors import dot, gather_rows, subtract_scaled_rows
from course_lib.theory.samples import Observation, Sample

type BatchStep = Callable[[Loss, Observations, Array, float, Constraint], Array]  # a batch kernel
type Update = Callable[..., ArrayLike]  # the public signature: (loss, z, w, eta, C) → the next w


def prox_step(
    loss: Loss, z: Observation | Sample, w: ArrayLike, eta: float, C: Constraint = UNCONSTRAINED
) -> Array:
    """Take a proximal step: the u in C that minimizes ℓ(u, z) + ‖u − w‖²/(2η).

    This is the constrained prox, which differs from the projection of the unconstrained prox.

    Parameters
    ----------
    loss : Loss
        The loss ℓ, such as ``Hinge()``.
    z : tuple or Sample
        An observation (a, y), or a batch with shapes (..., d) and (...).
    w : array_like of shape (..., d)
        A point, or a batch of points.
    eta : float
        Positive step size η.
    C : Constraint, default Reals()
        The closed convex feasible set.

    Returns
    -------
    ndarray of shape (..., d)
        The next iterate for each pair of `w` and `z`.

    Notes
    -----
    Raises `ValueError` if the shapes disagree, `eta` is not positive, or `loss` is found to be
    nonconvex.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.prox_step(cl.Absolute(), ([1, 0], 0.6), [0, 1], 1.0, C=cl.Ball(1.0))
    array([0.6, 0.8])
    """
    return _apply_validated_step(compute_proximal_update, loss, z, w, eta, C)


def subgradient_step(
    loss: Loss, z: Observation | Sample, w: ArrayLike, eta: float, C: Constraint = UNCONSTRAINED
) -> Array:
    """Take an explicit step: Π(w − ηg), with g a subgradient of ℓ(·, z) at w.

    Parameters
    ----------
    loss : Loss
        The loss ℓ, such as ``Hinge()``.
    z : tuple or Sample
        An observation (a, y), or a batch with shapes (..., d) and (...).
    w : array_like of shape (..., d)
        A point, or a batch of points.
    eta : float
        Positive step size η.
    C : Constraint, default Reals()
        The closed convex feasible set.

    Returns
    -------
    ndarray of shape (..., d)
        The next iterate for each pair of `w` and `z`.

    Notes
    -----
    Raises `ValueError` if the shapes disagree, or `eta` is not positive.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.subgradient_step(cl.Absolute(), ([1], 0), [0.25], 1.0)
    array([-0.75])
    """
    return _apply_validated_step(compute_explicit_update, loss, z, w, eta, C)


def compute_explicit_update(
    loss: Loss, z: Observations, w: Array, eta: float, C: Constraint
) -> Array:
    """Return Π(w − ηg) for each row of `w`, with g a subgradient at w. No validation."""
    s = loss.slope(dot(z.a, w), z.y)  # the subgradient at the current iterate
    return C.project_unchecked(subtract_scaled_rows(w, eta * s, z.a))


def compute_proximal_update(
    loss: Loss, z: Observations, w: Array, eta: float, C: Constraint
) -> Array:
    """Return argmin over C of ℓ(u, z) + ‖u − w‖²/(2η) for each row of `w`. No validation."""
    kappa = eta * z.squared_norms + roots.MIN_KAPPA
    s = loss.solve_prox_slope(dot(z.a, w), z.y, kappa)  # the subgradient at the next iterate
    u = subtract_scaled_rows(w, eta * s, z.a)
    if type(C) is Reals:
        return u
    # Projecting u would be wrong: it changes the prediction, and with it the slope.
    (outside,) = C.is_outside(u).nonzero()
    if outside.size == len(u):
        return _solve_constrained_prox(loss, z.a, z.y, w, eta, C, s, kappa)
    if outside.size:
        a, y = gather_rows(z.a, outside), z.y[outside]
        u[outside] = _solve_constrained_prox(
            loss, a, y, gather_rows(w, outside), eta, C, s[outside], kappa[outside]
        )
    return u


def _solve_constrained_prox(
    loss: Loss, a: Array, y: Array, w: Array, eta: float, C: Constraint, s: Array, kappa: Array
) -> Array:
    """Solve for the subgradient at the projected point, from the unconstrained solution `s`."""

    def compute_end_slope(s: Array, a: Array, y: Array, w: Array) -> Array:
        return loss.slope(dot(a, C.project_unchecked(subtract_scaled_rows(w, eta * s, a))), y)

    if type(loss).solve_prox_slope is Loss.solve_prox_slope:  # no closed-form prox
        s = roots.solve_by_secant(
            compute_end_slope, (a, y, w), dot(a, C.project_unchecked(w)) / (1 + kappa)
        )
    else:
        max_slope = loss.compute_max_slope(y).max()
        if max_slope == np.inf:  # the root lies between 0 and the subgradient at w
            max_slope = np.fmax.reduce(np.abs(compute_end_slope(np.zeros_like(s), a, y, w)))
        limit = 2 * max_slope + 1
        s = roots.solve_by_linearization(
            loss.solve_prox_slope, (a, y), w, eta, C, guess=s, kappa=kappa, limit=limit
        )
    return C.project_unchecked(subtract_scaled_rows(w, eta * s, a))


def _apply_validated_step(
    step: BatchStep, loss: Loss, z: Observation | Sample, w: ArrayLike, eta: float, C: Constraint
) -> Array:
    """Validate and broadcast the arguments, then apply the batch kernel `step`."""
    validation.check_instance(loss, Loss, "loss", "Hinge()")
    w, a, y = validate_point_and_observation(w, z, vectors=True)
    loss.validate(y, convex=step is compute_proximal_update)
    eta, d = validation.validate_positive(eta, "eta"), w.shape[-1]
    check_constraint(C, d)
    if w.shape != a.shape:
        w, a = np.broadcast_arrays(w, a)
        y = np.broadcast_to(y, a.shape[:-1])
    if not w.size:
        return w.copy()
    batch = Observations.from_arrays(a.reshape(-1, d), y.ravel())
    u = wrap_in_chunks(step, w.size)(loss, batch, w.reshape(-1, d), eta, C)
    return u.reshape(w.shape)
