"""Stability bounds. L is the Lipschitz constant and n the sample size.

Each bound is 2L² times a sum over the steps of the hit probability times the hit weight. All
except `explicit_bound` are for proximal steps.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.memory import check_memory_limit


def stability_bound(
    L: float, n: int, etas: ArrayLike, *, decay: float = 0.0, average: bool = False
) -> float:
    """Return the bound β_rep ≤ 2L²Ση_t/n of the stability theorem.

    It holds for proximal SGD on a convex L-Lipschitz loss, with uniform marginals.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.
        The bound does not cover the explicit update (1 − ημ)w − η∇ℓ(w).
    average : bool, default False
        Use the mean of w_1, …, w_T as the model, instead of w_{T+1}.

    Returns
    -------
    float
        The bound.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.stability_bound(L=1, n=5, etas=[0.2])
    0.08
    """
    L = validation.validate_lipschitz_constant(L)
    n = validation.validate_positive_integer(n, "n")
    etas = validation.validate_schedule(etas)
    if validation.validate_decay(decay, etas) or average:
        etas = compute_hit_weights(etas, decay, average)
    return 2 * L**2 * math.fsum(etas) / n


def coordinate_bounds(
    L: float, etas: ArrayLike, p: ArrayLike, *, decay: float = 0.0, average: bool = False
) -> Array:
    """Return 2L²Σ_t η_t p[t, k] for each k: the bound when observation k is replaced.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    p : array_like of shape (n,) or (T, n)
        Probability p[k] or p[t, k] that step t draws index k. Each row sums to 1.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.
        The bound does not cover the explicit update (1 − ημ)w − η∇ℓ(w).
    average : bool, default False
        Use the mean of w_1, …, w_T as the model, instead of w_{T+1}.

    Returns
    -------
    ndarray of shape (n,)
        The bound for each index, for proximal steps.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.coordinate_bounds(1, [0.5, 0.5], p=[0.25, 0.75])
    array([0.5, 1.5])
    """
    L = validation.validate_lipschitz_constant(L)
    weights = compute_hit_weights(etas, decay, average)
    p = validation.validate_distributions(p, steps=len(weights))
    return 2 * L**2 * (weights.sum() * p if p.ndim == 1 else weights @ p)


def worst_coordinate_bound(
    L: float, etas: ArrayLike, p: ArrayLike, *, decay: float = 0.0, average: bool = False
) -> float:
    """Return max_k 2L²Σ_t η_t p[t, k], which bounds β_rep under the marginals `p`.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    p : array_like of shape (n,) or (T, n)
        Probability p[k] or p[t, k] that step t draws index k. Each row sums to 1.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.
        The bound does not cover the explicit update (1 − ημ)w − η∇ℓ(w).
    average : bool, default False
        Use the mean of w_1, …, w_T as the model, instead of w_{T+1}.

    Returns
    -------
    float
        The largest coordinate bound, for proximal steps.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.worst_coordinate_bound(1, [0.5, 0.5], p=[0.25, 0.75])
    1.5
    """
    return float(coordinate_bounds(L, etas, p, decay=decay, average=average).max())


def distance_bounds(L: float, etas: ArrayLike, hits: ArrayLike, *, decay: float = 0.0) -> Array:
    """Return the pathwise bounds on D_t = ‖w_t − w'_t‖ for proximal steps.

    The bound starts at 0 and increases by 2Lη_t at each hit.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    hits : array_like of shape (T,) or (trials, T)
        Whether I_t = k or, with batches, the fraction of each batch equal to k.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    ndarray of shape (T + 1,) or (trials, T + 1)
        The bounds on D_1, …, D_{T+1}.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.distance_bounds(1, [1, 2, 4], hits=[True, False, True])
    array([ 0.,  2.,  2., 10.])
    """
    L, etas = validation.validate_lipschitz_constant(L), validation.validate_schedule(etas)
    hits, decay = validation.validate_hits(hits, len(etas)), validation.validate_decay(decay, etas)
    check_memory_limit(
        hits.size, "The distance bounds for these hits", "Pass fewer runs at a time."
    )
    bounds = np.zeros((*hits.shape[:-1], len(etas) + 1))
    np.multiply(2 * L * etas, hits, out=bounds[..., 1:])
    if not decay:
        return bounds.cumsum(axis=-1, out=bounds)
    for t, eta in enumerate(etas):
        bounds[..., t + 1] = (bounds[..., t] + bounds[..., t + 1]) / (1 + eta * decay)
    return bounds


def pathwise_bound(
    L: float, etas: ArrayLike, hits: ArrayLike, *, decay: float = 0.0, average: bool = False
) -> Array:
    """Return 2L²Ση_t·1{I_t = k}, which bounds the loss difference of each proximal run.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    hits : array_like of shape (T,) or (trials, T)
        Whether I_t = k or, with batches, the fraction of each batch equal to k.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.
        The bound does not cover the explicit update (1 − ημ)w − η∇ℓ(w).
    average : bool, default False
        Use the mean of w_1, …, w_T as the model, instead of w_{T+1}.

    Returns
    -------
    ndarray of shape () or (trials,)
        The bound for each run.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> float(cl.pathwise_bound(1, [1, 2, 4], hits=[True, False, True]))
    10.0
    """
    L = validation.validate_lipschitz_constant(L)
    weights = compute_hit_weights(etas, decay, average)
    return (
        2 * L**2 * np.einsum("t,...t->...", weights, validation.validate_hits(hits, len(weights)))
    )


def constant_steps_bound(L: float, n: int, eta: float, T: int, *, decay: float = 0.0) -> float:
    """Return the stability bound 2L²ηT/n for η_t = η.

    It holds for proximal steps with uniform marginals.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    eta : float
        Positive step size η.
    T : int
        Number of steps.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    float
        The bound.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.constant_steps_bound(1, 10, 0.5, T=4), 4)
    0.4
    """
    return _compute_closed_form_bound(
        L, n, eta, validation.validate_positive_integer(T, "T"), decay, constant=True
    )


def horizon_steps_bound(L: float, n: int, eta0: float, T: int, *, decay: float = 0.0) -> float:
    """Return the stability bound 2L²η₀√T/n for η_t = η₀/√T.

    It holds for proximal steps with uniform marginals.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    eta0 : float
        Positive scale η₀ of the step sizes.
    T : int
        Number of steps.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    float
        The bound.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.horizon_steps_bound(1, 10, 0.5, T=4), 4)
    0.2
    """
    eta = validation.validate_positive(eta0, "eta0") / math.sqrt(
        validation.validate_positive_integer(T, "T")
    )
    return constant_steps_bound(L, n, eta, T, decay=decay)


def harmonic_steps_bound(L: float, n: int, eta0: float, T: int, *, decay: float = 0.0) -> float:
    """Return the stability bound 2L²η₀(1 + log T)/n for η_t = η₀/t.

    It holds for proximal steps with uniform marginals.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    eta0 : float
        Positive scale η₀ of the step sizes.
    T : int
        Number of steps.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    float
        The bound.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.harmonic_steps_bound(1, 10, 0.5, T=4), 4)
    0.2386
    """
    return _compute_closed_form_bound(
        L, n, eta0, 1 + math.log(validation.validate_positive_integer(T, "T")), decay
    )


def inverse_sqrt_steps_bound(L: float, n: int, eta0: float, T: int, *, decay: float = 0.0) -> float:
    """Return the stability bound 2L²η₀(2√T − 1)/n for η_t = η₀/√t.

    It holds for proximal steps with uniform marginals.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    eta0 : float
        Positive scale η₀ of the step sizes.
    T : int
        Number of steps.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    float
        The bound.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.inverse_sqrt_steps_bound(1, 10, 0.5, T=4), 4)
    0.3
    """
    return _compute_closed_form_bound(
        L, n, eta0, 2 * math.sqrt(validation.validate_positive_integer(T, "T")) - 1, decay
    )


def explicit_bound(L: float, n: int, etas: ArrayLike, *, decay: float = 0.0) -> float:
    """Return 2L²[Ση_t/n + min(1, (T − 1)/n)·√(Ση_t²)], the bound for explicit steps.

    It requires uniform marginals, but no smoothness.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    decay : float, default 0
        Must be 0: no bound is proved with weight decay.

    Returns
    -------
    float
        The bound.

    Raises
    ------
    ValueError
        If `decay` is not 0, or an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.explicit_bound(1, 10, [3, 4]), 4)
    2.4
    """
    L = validation.validate_lipschitz_constant(L)
    n = validation.validate_positive_integer(n, "n")
    etas = validation.validate_schedule(etas)
    if validation.validate_number(decay, "decay"):
        raise ValueError(
            f"decay must be 0; got {decay}. "
            "No bound is proved for explicit steps with decay, unless the loss is smooth and the "
            "steps are short. Then stability_bound holds, as it does for proximal steps."
        )
    return stability_bound(L, n, etas) + compute_explicit_drift(L, etas, (len(etas) - 1) / n)


def compute_excess_risk_terms(
    B: float, L: float, n: int, eta: Array | float, T: int
) -> tuple[Array, Array]:
    """Return the optimization and stability terms of the averaged iterate's excess risk."""
    eta = np.asarray(eta, dtype=float)
    return B**2 / (2 * eta * T) + eta * L**2 / 2, eta * L**2 * (T - 1) / n


def compute_hit_weights(etas: ArrayLike, decay: float = 0.0, average: bool = False) -> Array:
    """Return each step's contribution to the final distance if it is a hit, in units of 2L.

    Without options this is η_t. `decay` multiplies it by ρ_s = 1/(1 + η_s μ) for every step s ≥ t.
    With `average`, it contributes only to those of w_1, …, w_T that follow step t.

    Returns
    -------
    ndarray, shape (T,)
        The weight of each step.
    """
    etas = validation.validate_schedule(etas)
    inverse_rho = 1 + etas * validation.validate_decay(decay, etas)  # 1/ρ_t
    if not average:
        with np.errstate(over="ignore"):  # on overflow, an early hit correctly gets weight 0
            return etas / np.cumprod(inverse_rho[::-1])[::-1]
    accumulated = np.zeros_like(etas)
    for t in reversed(range(len(etas) - 1)):
        accumulated[t] = (1 + accumulated[t + 1]) / inverse_rho[t]
    return etas * accumulated / len(etas)


def compute_explicit_drift(L: float, etas: Array, early_hits: float) -> float:
    """Return the extra term for explicit steps; `early_hits` is E[hits before step T]."""
    return 2 * L**2 * min(1, early_hits) * math.sqrt(etas @ etas)


def _compute_closed_form_bound(
    L: float, n: int, eta: float, budget_factor: float, decay: float, constant: bool = False
) -> float:
    """Return the bound for steps of at most `eta` that sum to at most `budget_factor`·eta."""
    eta = validation.validate_positive(eta, "eta" if constant else "eta0")
    x = eta * validation.validate_decay(decay, np.array([eta]))
    if x:  # the weights sum to (1 − r)/μ, and −log r = Σ log(1 + η_t μ)
        exponent = budget_factor * (math.log1p(x) if constant or x < 0 else x)
        validation.check_growth(-exponent, decay)
        budget_factor = -math.expm1(-exponent) / x
    return stability_bound(L, n, [eta]) * budget_factor
