"""Nonempty closed convex sets C. Points have shape (..., d)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.inputs import tables, validation
from course_lib.theory.numerics import divergence
from course_lib.theory.numerics.vectors import dot, norm


class Constraint(ABC):
    """Base class of the feasible sets `Reals`, `Ball` and `Box`.

    Subclassing is possible, but no bound is reported for a subclass, including one of a built-in
    set, because the library cannot verify convexity. A subclass implements `project_unchecked`,
    `is_outside` and `compute_projected_prediction` for arrays of shape (..., d). The prox is
    correct only if the set is nonempty, closed and convex.

    Examples
    --------
    >>> import course_lib as cl
    >>> isinstance(cl.Ball(1.0), cl.Constraint)
    True
    """

    @property
    def is_built_in(self) -> bool:
        """Whether this is exactly `Reals`, `Ball` or `Box`. A subclass may not be convex."""
        return type(self) in (Reals, Ball, Box)

    def project(self, w: ArrayLike) -> Array:
        """Return the Euclidean projection Π(w), the point of C nearest to `w`.

        Parameters
        ----------
        w : array_like of shape (..., d)
            A point, or a batch of points.

        Returns
        -------
        ndarray of shape (..., d)
            The projection of each point.

        Notes
        -----
        Raises `ValueError` if `w` is not finite or has the wrong dimension.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.Ball(1.0).project([3, 4])
        array([0.6, 0.8])
        """
        w = divergence.validate_point(w)
        self.check_dimension(w.shape[-1])
        return self.project_unchecked(w)

    @abstractmethod
    def project_unchecked(self, w: Array) -> Array:
        """Return Π(w) without validating `w`."""

    @abstractmethod
    def is_outside(self, w: Array) -> np.ndarray:
        """Return whether each point of `w` lies outside C."""

    @abstractmethod
    def compute_projected_prediction(self, v: Array, a: Array) -> tuple[Array, Array]:
        """Return ⟨a, Π(v)⟩ and its derivative in `v` along `a`, for the prox solver."""

    def check_dimension(self, d: int) -> None:  # noqa: B027
        """Raise ValueError if the set does not support dimension `d`; by default all do."""


@dataclass(frozen=True)
class Reals(Constraint):
    """The whole space R^d: no constraint.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Reals().project([3, 4])
    array([3., 4.])
    """

    @override
    def project_unchecked(self, w: Array) -> Array:
        return w

    @override
    def is_outside(self, w: Array) -> np.ndarray:
        return np.zeros(w.shape[:-1], dtype=bool)

    @override
    def compute_projected_prediction(self, v: Array, a: Array) -> tuple[Array, Array]:
        return dot(a, v), dot(a, a)


@dataclass(frozen=True)
class Ball(Constraint):
    """The Euclidean ball ‖w‖ ≤ radius.

    Parameters
    ----------
    radius : float, default 1
        Radius, from 1e-50 to 1e50.

    Raises
    ------
    ValueError
        If `radius` is out of range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Ball(2.0).project([3, 4])
    array([1.2, 1.6])
    """

    radius: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "radius", validation.validate_positive(self.radius, "radius"))
        if self.radius < 1 / validation.MAX_MAGNITUDE:
            raise ValueError(f"radius must be at least 1e-50; got {self.radius:g}. Scale it up.")

    @override
    def project_unchecked(self, w: Array) -> Array:
        return w * self._compute_scale(w)[..., None]

    @override
    def is_outside(self, w: Array) -> np.ndarray:
        return dot(w, w) > self.radius**2

    @override
    def compute_projected_prediction(self, v: Array, a: Array) -> tuple[Array, Array]:
        scale = self._compute_scale(v)
        p = scale * dot(a, v)
        # Outside the ball, the radial component of `a` does not change the projection.
        radial = (scale < 1) * (p / self.radius) ** 2
        return p, scale * (dot(a, a) - radial)

    def _compute_scale(self, w: Array) -> Array:
        """Return the factor, at most 1, that projects each point of `w` onto the ball."""
        return self.radius / np.maximum(norm(w), self.radius)


class Box(Constraint):
    """The box low ≤ w ≤ high.

    Parameters
    ----------
    low : float or array_like of shape (d,)
        Lower limits, which may be −inf.
    high : float or array_like of shape (d,)
        Upper limits, which may be +inf.

    Raises
    ------
    ValueError
        If the box is empty, a limit is NaN, or the shapes disagree.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Box(0, [1, 5]).project([3, 4])
    array([1., 4.])
    """

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self.low = tables.to_real_array(low, "low").copy()
        self.high = tables.to_real_array(high, "high").copy()
        shapes = {self.low.shape, self.high.shape} - {()}
        if len(shapes) > 1 or any(len(shape) > 1 or shape == (0,) for shape in shapes):
            raise ValueError(
                f"low has shape {self.low.shape} and high has shape {self.high.shape}. "
                "Give each as one number, or as one number for each coordinate."
            )
        if np.isnan(self.low).any() or np.isnan(self.high).any():
            raise ValueError(
                f"low and high must not be NaN; got {self}. For no limit, use -np.inf or np.inf."
            )
        if ((self.low > self.high) | (self.low == np.inf) | (self.high == -np.inf)).any():
            raise ValueError(f"{self} is empty. Choose low ≤ high in every coordinate.")
        validation.validate_finite_array(
            np.clip(0, self.low, self.high), "The box's point nearest 0"
        )

    def __repr__(self) -> str:
        return f"Box({self.low.tolist()}, {self.high.tolist()})"

    @override
    def project_unchecked(self, w: Array) -> Array:
        return w.clip(self.low, self.high)

    @override
    def is_outside(self, w: Array) -> np.ndarray:
        outside = (w < self.low) | (w > self.high)
        return dot(outside, outside)  # np.any(axis=-1), but faster on short rows

    @override
    def compute_projected_prediction(self, v: Array, a: Array) -> tuple[Array, Array]:
        projection = self.project_unchecked(v)
        return dot(a, projection), dot(a * (projection == v), a)

    @override
    def check_dimension(self, d: int) -> None:
        for limit in (self.low, self.high):
            if limit.ndim and len(limit) != d:
                raise ValueError(
                    f"The box has {len(limit)} coordinates, but the dimension is d = {d}. "
                    f"Give each limit as one number or as {d} numbers."
                )


UNCONSTRAINED = Reals()


def check_constraint(C: Constraint, d: int) -> None:
    """Raise ValueError unless `C` is a Constraint that supports dimension `d`."""
    validation.check_instance(C, Constraint, "C", "Ball(1.0) or Reals()")
    C.check_dimension(d)
