"""Runs that diverge. An iterate past 1e50 is reported as infinite in every coordinate."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.inputs import tables, validation

_is_training = ContextVar("training", default=False)


@contextmanager
def allow_overflow() -> Iterator[None]:
    """Suppress overflow warnings and finiteness checks on w, also inside a user's update."""
    token = _is_training.set(True)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            yield
    finally:
        _is_training.reset(token)


def validate_point(w: ArrayLike) -> Array:
    """Return `w` as an array, which must be finite except inside `allow_overflow`."""
    return np.atleast_1d(
        tables.to_real_array(w, "w")
        if _is_training.get()
        else validation.validate_finite_array(w, "w")
    )


def is_diverged(w: Array) -> Array:
    """Return whether each iterate has a coordinate that is NaN or above `MAX_MAGNITUDE`."""
    return np.asarray(~(np.abs(w) <= validation.MAX_MAGNITUDE).all(axis=-1))


def flag_diverged(w: Array) -> Array:
    """Set every coordinate of the diverged iterates in `w` to infinity, in place."""
    if not -validation.MAX_MAGNITUDE <= w.min() <= w.max() <= validation.MAX_MAGNITUDE:
        w[is_diverged(w)] = np.inf
    return w


def compute_final_iterate(iterates: Iterator[Array]) -> Array:
    """Exhaust `iterates` and return the last one, with divergence flagged."""
    with allow_overflow():
        return flag_diverged(deque(iterates, maxlen=1)[0])


def mask_diverged(w: ArrayLike) -> tuple[Array, Array]:
    """Return `w` with flagged iterates replaced by zeros, and the mask of those iterates."""
    w = np.atleast_1d(tables.to_real_array(w, "w"))
    infinite = w == np.inf
    if not infinite.any():
        return w, np.array(False)
    diverged = infinite.all(axis=-1)
    return np.where(diverged[..., None], 0.0, w), diverged


def fill_infinite(diverged: Array, values: Array) -> Array:
    """Return `values` with infinity where `diverged` is true."""
    return values + np.where(diverged, np.inf, 0.0) if diverged.any() else values


def compute_absolute_difference(u: Array, v: Array) -> Array:
    """Return |u − v|, which is infinite if either argument is."""
    with np.errstate(invalid="ignore"):
        return np.fmin(np.abs(u - v), np.inf)  # fmin turns the NaN of ∞ − ∞ into ∞
