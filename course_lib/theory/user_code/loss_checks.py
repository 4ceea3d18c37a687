"""Spot checks of a user-defined loss. They can refute its declarations, but never prove them.

Nothing is inferred here: L comes from the loss's `slope_range`, or is infinite.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from course_lib.theory.arrays import Array
from course_lib.theory.numerics.vectors import iter_chunks

_DISTANCES = np.geomspace(1.3e-3, 1.7e11, 64)  # avoids round numbers, the usual kinks
_OFFSETS = np.r_[-_DISTANCES[::-1], _DISTANCES]
_DIFFERENCE_STEP = 1e-4


class LossGrid(NamedTuple):
    """φ and its slope at many scales around 0 and around each target. A row has one target."""

    p: Array
    y: Array
    values: Array  # NaN near overflow
    slopes: Array
    rounding: Array  # an upper estimate of each value's rounding error


def validate_user_loss(loss: Any, targets: Array, convex: bool, every_target: bool) -> None:
    """Reject an incorrect slope, slope_range or curvature and, if `convex`, a nonconvex φ."""
    with np.errstate(all="ignore"):
        for grid in _iter_grids(loss, targets, every_target):
            _check_slope(loss, grid)
            _check_declarations(loss, grid)
            if convex and (violation := _find_convexity_violation(grid)):
                raise ValueError(
                    f"{violation} For proximal steps, phi must be convex in p, and slope its "
                    "derivative. Explicit steps need no convexity: pass update=cl.subgradient_step."
                )


def passes_convexity_check(loss: Any, targets: Array) -> bool:
    """Return whether the grid shows no convexity violation at any of `targets`."""
    with np.errstate(all="ignore"):
        return not any(
            map(_find_convexity_violation, _iter_grids(loss, targets, every_target=True))
        )


def drop_inherited_formulas(cls: type, base: type) -> None:
    """Reset to those of `base` the attributes that `cls` inherited for a different φ."""

    def get_mro_index(name: str) -> int:
        return next(i for i, owner in enumerate(cls.__mro__) if name in vars(owner))

    for name in ("slope_range", "solve_prox_slope", "curvature"):
        if get_mro_index(name) > min(get_mro_index("phi"), get_mro_index("slope")):
            setattr(cls, name, vars(base)[name])


def _iter_grids(loss: Any, targets: Array, every_target: bool) -> Iterator[LossGrid]:
    """Evaluate `loss` at about five quantiles of `targets`, or in chunks at each distinct one.

    A bound needs every target. A step, which may be called in a loop, checks only the quantiles.
    """
    ordered = np.sort(targets, axis=None)
    stride = 1 if every_target else max(1, ordered.size // 4)
    distinct = np.unique(np.r_[ordered[::stride], ordered[-1:]])[:, None]
    for chunk in iter_chunks(len(distinct), 32 * len(_OFFSETS)):
        yield _build_grid(loss, distinct[chunk])


def _build_grid(loss: Any, targets: Array) -> LossGrid:
    p = np.vstack([targets, np.zeros_like(targets)]) + _OFFSETS
    y = np.vstack([targets, targets]) + np.zeros_like(p)
    values, slopes = _evaluate_on_grid(loss.phi, p, y), _evaluate_on_grid(loss.slope, p, y)
    # Precision is lost before overflow occurs, so keep a margin of a factor of 4.
    overflow = np.where(np.isfinite(values + slopes), np.inf, np.abs(_OFFSETS))
    trusted = np.abs(_OFFSETS) < overflow.min(axis=1, keepdims=True) / 4
    values, slopes = np.where(trusted, values, np.nan), np.where(trusted, slopes, np.nan)
    return LossGrid(p, y, values, slopes, 1e-9 + 1e-13 * (np.abs(values) + np.abs(p * slopes)))


def _evaluate_on_grid(function: Callable[[Array, Array], Array], p: Array, y: Array) -> Array:
    try:
        return np.reshape(function(p.ravel(), y.ravel()), p.shape)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"phi and slope must take arrays, and return one number for each entry ({error}). "
            "Use NumPy's functions, such as np.tanh and np.where."
        ) from error


def _check_slope(loss: Any, grid: LossGrid) -> None:
    """Raise ValueError unless each slope is between the one-sided difference quotients."""
    p, y, values, slopes, rounding = grid
    left, right = (
        (_evaluate_on_grid(loss.phi, shifted, y) - values) / (shifted - p)
        for shifted in (p - _DIFFERENCE_STEP, p + _DIFFERENCE_STEP)
    )
    tolerance = 1e-3 * np.abs(slopes) + rounding / _DIFFERENCE_STEP
    violations = (slopes < np.minimum(left, right) - tolerance) | (
        slopes > np.maximum(left, right) + tolerance
    )
    if violations.any():
        index = _select_violation(violations)
        raise ValueError(
            f"At p = {p[index]:g} and y = {y[index]:g}, phi changes at the rate {right[index]:.4g}, but "
            f"slope gives {slopes[index]:.4g}. phi must be the loss, and slope its derivative in p."
        )


def _check_declarations(loss: Any, grid: LossGrid) -> None:
    """Raise ValueError if the slopes contradict `slope_range` or `curvature`."""
    p, y, _, slopes, _ = grid
    low, high = (
        np.broadcast_to(end, y.size).reshape(y.shape) for end in loss.slope_range(y.ravel())
    )
    tolerance = 1e-9 * np.abs(slopes)
    if (
        violations := (slopes + tolerance < low)
        | (slopes - tolerance > high)
        | np.isnan(high - low)
    ).any():
        index = _select_violation(violations)
        raise ValueError(
            f"At p = {p[index]:g} and y = {y[index]:g} the slope is {slopes[index]:.4g}, but slope_range "
            f"gives {low[index]:.4g} to {high[index]:.4g}. Give the least and the greatest slope."
        )
    second_derivative = (np.diff(slopes) - tolerance[:, 1:]) / np.diff(p)
    if (violations := second_derivative > loss.curvature * (1 + 1e-6)).any():
        index = _select_violation(violations)
        raise ValueError(
            f"Near p = {p[index]:g} the slope rises at the rate {second_derivative[index]:.4g}, but "
            f"curvature is {loss.curvature:g}. Give the largest second derivative of phi, or leave it out."
        )


def _find_convexity_violation(grid: LossGrid) -> str:
    """Describe a chord whose slope is not between the slopes at its ends, or return ''."""
    p, y, values, slopes, rounding = grid
    chords = np.diff(values) / np.diff(p)
    tolerance = 1e-6 * np.abs(chords) + (rounding[:, 1:] + rounding[:, :-1]) / np.diff(p)
    violations = (chords < slopes[:, :-1] - tolerance) | (chords > slopes[:, 1:] + tolerance)
    if not violations.any():
        return ""
    i, j = _select_violation(violations)
    return (
        f"For y = {y[i, j]:g}, phi changes at the rate {chords[i, j]:.4g} between p = {p[i, j]:g} "
        f"and {p[i, j + 1]:g}, but slope gives {slopes[i, j]:.4g} and {slopes[i, j + 1]:.4g} there."
    )


def _select_violation(violations: Array) -> tuple[int, int]:
    """Return the index of the violation with offset nearest ±1, the easiest to verify."""
    i, j = np.nonzero(violations)
    closest = np.abs(np.log(np.abs(_OFFSETS[j]))).argmin()
    return int(i[closest]), int(j[closest])
