"""Convex losses ℓ(w, z) = φ(p, y) of the prediction p = ⟨a, w⟩, where z = (a, y).

On R^d a proximal step is w − ηsa for one number s, which each loss gives in terms of `kappa` = η‖a‖².
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.points import validate_point_and_observation
from course_lib.theory.numerics import divergence, roots
from course_lib.theory.numerics.vectors import clip, dot, norm
from course_lib.theory.samples import Observation, Sample, validate_observations
from course_lib.theory.user_code import loss_checks

type SlopeRange = tuple[Array | float, Array | float]


class Loss(ABC):
    """Base class of the losses ℓ(w, z) = φ(p, y), where p = ⟨a, w⟩ and z = (a, y).

    To define a loss, subclass this and implement `phi` and `slope`, both elementwise on arrays.
    The prox is then found numerically. To get a bound, also implement `slope_range`: the library
    never infers L. A subclass of a built-in loss that overrides `phi` or `slope` must declare
    `slope_range` and `curvature` again. Declarations are spot-checked, not proved.

    Attributes
    ----------
    curvature : float
        The supremum of φ''. It is infinite if φ has a kink, and by default.

    Examples
    --------
    >>> import numpy as np
    >>> import course_lib as cl
    >>> class LogCosh(cl.Loss):
    ...     def phi(self, p, y):
    ...         return np.logaddexp(p - y, y - p) - np.log(2)
    ...
    ...     def slope(self, p, y):
    ...         return np.tanh(p - y)
    ...
    ...     def slope_range(self, y):
    ...         return -1, 1
    >>> cl.prox_step(LogCosh(), ([1.0], 0.0), [1.0], 1.0).round(4)
    array([0.5213])
    """

    curvature = np.inf  # the largest φ'': infinite at a kink, or when it is not known

    @abstractmethod
    def phi(self, p: Array, y: Array) -> Array:
        """Evaluate φ(p, y) elementwise. Proximal steps require it to be convex in `p`.

        Parameters
        ----------
        p : ndarray
            Predictions ⟨a, w⟩, broadcastable with `y`.
        y : ndarray
            Targets.

        Returns
        -------
        ndarray
            The loss of each prediction.

        Examples
        --------
        >>> import numpy as np
        >>> import course_lib as cl
        >>> cl.Absolute().phi(np.array([3.0]), np.array([1.0]))
        array([2.])
        """

    @abstractmethod
    def slope(self, p: Array, y: Array) -> Array:
        """Evaluate the derivative of φ in `p` elementwise; at a kink, any subgradient.

        Parameters
        ----------
        p : ndarray
            Predictions ⟨a, w⟩, broadcastable with `y`.
        y : ndarray
            Targets.

        Returns
        -------
        ndarray
            The slope at each prediction.

        Examples
        --------
        >>> import numpy as np
        >>> import course_lib as cl
        >>> cl.Absolute().slope(np.array([3.0]), np.array([1.0]))
        array([1.])
        """

    def slope_range(self, y: Array) -> SlopeRange:
        """Return the infimum and the supremum over p of the slope of φ(p, y).

        Parameters
        ----------
        y : ndarray
            Targets.

        Returns
        -------
        tuple
            Two floats, or two arrays shaped like `y`. The default is (−inf, inf).

        Examples
        --------
        >>> import numpy as np
        >>> import course_lib as cl
        >>> cl.Huber(2.0).slope_range(np.array([0.0]))
        (-2.0, 2.0)
        """
        return -np.inf, np.inf

    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        """Solve s ∈ ∂φ(p − kappa·s, y) for s, the subgradient at the next iterate; kappa > 0."""
        return roots.solve_by_secant(
            lambda s, p, y, kappa: self.slope(p - kappa * s, y), (p, y, kappa), p / (1 + kappa)
        )

    def value(self, w: ArrayLike, z: Observation | Sample) -> Array:
        """Evaluate ℓ(w, z).

        Parameters
        ----------
        w : array_like of shape (..., d)
            A point, or a batch of points.
        z : tuple or Sample
            An observation (a, y), or a batch with shapes (..., d) and (...).

        Returns
        -------
        ndarray of shape (...)
            The loss, which is infinite for a diverged iterate.

        Notes
        -----
        Raises `ValueError` if the shapes disagree, or a target is invalid for this loss.

        Examples
        --------
        >>> import course_lib as cl
        >>> float(cl.Absolute().value([1, 1], ([1, 2], 5)))
        2.0
        """
        w, diverged = divergence.mask_diverged(w)
        w, a, y = validate_point_and_observation(w, z)
        self.check_targets(y)
        return divergence.fill_infinite(diverged, self.phi(dot(a, w), y))

    def table(self, w: ArrayLike, S: Sample) -> Array:
        """Evaluate ℓ(w, z) for each point of `w` and each observation of `S`.

        Parameters
        ----------
        w : array_like of shape (..., d)
            A point, or a batch of points.
        S : Sample
            The n observations.

        Returns
        -------
        ndarray of shape (..., n)
            The losses. Their mean along the last axis is the empirical risk.

        Notes
        -----
        Raises `ValueError` if the shapes disagree, or a target is invalid for this loss.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.Absolute().table([1], cl.Sample([1, 2], [0, 0]))
        array([1., 2.])
        """
        w, diverged = divergence.mask_diverged(w)
        w, a, y = validate_point_and_observation(w[..., None, :], S)
        self.check_targets(y)
        return divergence.fill_infinite(diverged[..., None], self.phi(w[..., 0, :] @ a.T, y))

    def subgradient(self, w: ArrayLike, z: Observation | Sample) -> Array:
        """Return a subgradient of ℓ(·, z) at `w`: the slope of φ times a.

        Parameters
        ----------
        w : array_like of shape (..., d)
            A point, or a batch of points.
        z : tuple or Sample
            An observation (a, y), or a batch with shapes (..., d) and (...).

        Returns
        -------
        ndarray of shape (..., d)
            The subgradient for each pair of `w` and `z`.

        Notes
        -----
        Raises `ValueError` if the shapes disagree, or a target is invalid for this loss.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.Absolute().subgradient([1, 1], ([1, 2], 5))
        array([-1., -2.])
        """
        w, a, y = validate_point_and_observation(w, z, vectors=True)
        self.validate(y)
        return self.slope(dot(a, w), y)[..., None] * a

    def lipschitz(self, z: Observation | Sample, *more: Observation | Sample) -> float:
        """Return the least Lipschitz constant L = max ‖a‖·|slope| over the observations.

        Parameters
        ----------
        z : tuple or Sample
            An observation (a, y), or a batch with shapes (..., d) and (...).
        *more : tuple or Sample
            Further observations, such as the replacement and the test points.

        Returns
        -------
        float
            The constant, which is infinite if `slope_range` is unbounded.

        Notes
        -----
        Raises `ValueError` if the dimensions disagree, or a spot check refutes a declaration of
        the loss.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.Hinge().lipschitz(([3, 4], 1), ([1, 0], -1))
        5.0
        """
        constants, first = [], validate_observations(z)
        for a, y in (first, *(validate_observations(other, first[0].shape[-1]) for other in more)):
            self.validate(y, every_target=True)
            feature_norms = norm(a)
            constants.append(
                np.max(feature_norms * np.where(feature_norms > 0, self.compute_max_slope(y), 0))
            )
        return float(max(constants))

    def compute_max_slope(self, y: Array) -> Array:
        """Return the largest absolute slope of φ for each target in `y`."""
        low, high = self.slope_range(y)
        return np.maximum(np.abs(low), np.abs(high))

    @property
    def is_built_in(self) -> bool:
        """Whether the class is defined in this module, so that its declarations are trusted."""
        return type(self).__module__ == __name__

    def check_targets(self, y: Array) -> None:  # noqa: B027
        """Raise ValueError if `y` contains an invalid target; by default all are valid."""

    def validate(self, y: Array, convex: bool = False, every_target: bool = False) -> None:
        """Validate the targets `y` and, for a user-defined loss, its slope and declarations."""
        self.check_targets(y)
        if not self.is_built_in:
            loss_checks.validate_user_loss(self, y, convex, every_target)

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            loss_checks.drop_inherited_formulas(cls, Loss)


@dataclass(frozen=True)
class Linear(Loss):
    """The linear loss φ = yp.

    The prox is w − ηsa with s = y.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Linear().value([[1], [2]], ([1], -1))
    array([-1., -2.])
    """

    curvature = 0.0

    @override
    def phi(self, p: Array, y: Array) -> Array:
        return y * p

    @override
    def slope(self, p: Array, y: Array) -> Array:
        return y + np.zeros(np.shape(p))

    @override
    def slope_range(self, y: Array) -> SlopeRange:
        return y, y

    @override
    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        return y


@dataclass(frozen=True)
class Absolute(Loss):
    """The absolute loss φ = |p − y|.

    The prox is w − ηsa with s = clip((p − y)/(η‖a‖²), −1, 1).

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Absolute().value([[0], [2]], ([1], -1)).round(3)
    array([1., 3.])
    """

    @override
    def phi(self, p: Array, y: Array) -> Array:
        return np.abs(p - y)

    @override
    def slope(self, p: Array, y: Array) -> Array:
        return np.sign(p - y)

    @override
    def slope_range(self, y: Array) -> SlopeRange:
        return -1.0, 1.0

    @override
    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        return clip((p - y) / kappa, -1.0, 1.0)


@dataclass(frozen=True)
class Pinball(Loss):
    """The pinball loss φ = max(α(y − p), (α − 1)(y − p)), minimized by the α-quantile.

    The prox is w − ηsa with s = clip((p − y)/(η‖a‖²), −α, 1 − α).

    Parameters
    ----------
    level : float, default 0.5
        Quantile level α, from 0 to 1.

    Raises
    ------
    ValueError
        If `level` is out of range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Pinball(0.25).value([[0], [2]], ([1], -1)).round(3)
    array([0.75, 2.25])
    """

    level: float = 0.5

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", validation.validate_number(self.level, "level"))
        if not 0 <= self.level <= 1:
            raise ValueError(f"level must be from 0 to 1; got {self.level:g}.")

    @override
    def phi(self, p: Array, y: Array) -> Array:
        return np.maximum(self.level * (y - p), (self.level - 1) * (y - p))

    @override
    def slope(self, p: Array, y: Array) -> Array:
        return clip(np.sign(p - y), -self.level, 1 - self.level)

    @override
    def slope_range(self, y: Array) -> SlopeRange:
        return -self.level, 1 - self.level

    @override
    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        return clip((p - y) / kappa, -self.level, 1 - self.level)


@dataclass(frozen=True)
class Huber(Loss):
    """The Huber loss of r = p − y: φ = r²/2 if |r| ≤ δ, and δ(|r| − δ/2) otherwise.

    The prox is w − ηsa with s = clip(r/(1 + η‖a‖²), −δ, δ).

    Parameters
    ----------
    delta : float, default 1
        Positive threshold δ between the quadratic and linear parts.

    Raises
    ------
    ValueError
        If `delta` is not positive.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Huber(1.0).value([[0], [2]], ([1], -1)).round(3)
    array([0.5, 2.5])
    """

    delta: float = 1.0
    curvature = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "delta", validation.validate_positive(self.delta, "delta"))

    @override
    def phi(self, p: Array, y: Array) -> Array:
        s = clip(p - y, -self.delta, self.delta)
        return s * (p - y - s / 2)

    @override
    def slope(self, p: Array, y: Array) -> Array:
        return clip(p - y, -self.delta, self.delta)

    @override
    def slope_range(self, y: Array) -> SlopeRange:
        return -self.delta, self.delta

    @override
    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        return clip((p - y) / (1 + kappa), -self.delta, self.delta)


@dataclass(frozen=True)
class Squared(Loss):
    """The squared loss φ = (p − y)²/2.

    The prox is w − ηsa with s = (p − y)/(1 + η‖a‖²). The slope is unbounded, so L is
    infinite and the theorem does not apply on R^d. On a `Ball` of radius B, `Runs.guarantee` uses
    L = max ‖a‖(‖a‖B + |y|).

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Squared().value([[0], [2]], ([1], -1)).round(3)
    array([0.5, 4.5])
    """

    curvature = 1.0

    @override
    def phi(self, p: Array, y: Array) -> Array:
        return (p - y) ** 2 / 2

    @override
    def slope(self, p: Array, y: Array) -> Array:
        return p - y

    @override
    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        return (p - y) / (1 + kappa)


class MarginLoss(Loss):
    """A classification loss that decreases in the margin yp at a rate between 0 and 1."""

    @override
    def slope_range(self, y: Array) -> SlopeRange:
        low = np.minimum(-y, 0.0)
        return low, low + 1

    @override
    def check_targets(self, y: Array) -> None:
        validation.check_labels(y, type(self).__name__)


@dataclass(frozen=True)
class Hinge(MarginLoss):
    """The hinge loss φ = max(0, 1 − yp), for labels y = ±1.

    The prox is w − ηsa with s = −y·clip((1 − yp)/(η‖a‖²), 0, 1).

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Hinge().value([[0], [2]], ([1], -1)).round(3)
    array([1., 3.])
    """

    @override
    def phi(self, p: Array, y: Array) -> Array:
        return np.maximum(0.0, 1 - y * p)

    @override
    def slope(self, p: Array, y: Array) -> Array:
        return np.where(y * p < 1, -y, 0.0)

    @override
    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        return y * clip((y * p - 1) / kappa, -1.0, 0.0)


@dataclass(frozen=True)
class Logistic(MarginLoss):
    """The logistic loss φ = log(1 + exp(−yp)), for labels y = ±1.

    The prox has no closed form, and is computed by Newton's method.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Logistic().value([[0], [2]], ([1], -1)).round(3)
    array([0.693, 2.127])
    """

    curvature = 0.25

    @override
    def phi(self, p: Array, y: Array) -> Array:
        margin = y * p
        return np.maximum(-margin, 0.0) + np.log1p(np.exp(-np.abs(margin)))  # cannot overflow

    @override
    def slope(self, p: Array, y: Array) -> Array:
        return -y * roots.compute_reflected_sigmoid(y * p)

    @override
    def solve_prox_slope(self, p: Array, y: Array, kappa: Array) -> Array:
        return roots.solve_logistic_prox(p, y, kappa)
