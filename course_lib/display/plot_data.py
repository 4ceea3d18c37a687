"""Preparing a learner's data for a plot: conversion, axis limits and downsampling."""

import math
import reprlib
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from itertools import islice
from typing import Any

import numpy as np

from course_lib.display.panels import Axis
from course_lib.theory.arrays import Array

MAX_VALUE_COUNT = 10_000_000  # in one argument
MAX_MAGNITUDE = 1e300  # finite values are clipped to this, so that an axis's range cannot overflow
MIN_RELATIVE_RANGE = 1e-4  # on a narrower axis, neighboring ticks would have the same label
SCATTER_GRID_SHAPE = 140, 60  # a cell is smaller than a dot


def convert_to_array(values: Any, name: str) -> Array:
    """Return a float copy of `values`, in which None and masked entries are NaN."""
    if isinstance(values, Iterator | KeysView | ValuesView | range):
        values = list(islice(values, MAX_VALUE_COUNT + 1))
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO" or values is None or isinstance(values, Mapping):
            raise TypeError
        if array.size <= MAX_VALUE_COUNT:
            array = array.astype(float)
    except TypeError, ValueError, OverflowError:
        raise ValueError(
            f"{name} must be real numbers, in a list or an array; got {reprlib.repr(values)}."
        ) from None
    if array.size > MAX_VALUE_COUNT:
        raise ValueError(
            f"{name} must have at most {MAX_VALUE_COUNT:,} values. Plot a slice of it."
        )
    if hasattr(values, "mask") and np.ma.isMaskedArray(values):  # numpy.ma is slow to import
        array[np.ma.getmaskarray(values)] = np.nan
    return np.clip(array, -MAX_MAGNITUDE, MAX_MAGNITUDE, out=array, where=np.isfinite(array))


def is_plottable(values: Array, log: bool) -> np.ndarray:
    """Return whether each of `values` has a position on a linear or logarithmic axis."""
    return np.isfinite(values) & (values > 0) if log else np.isfinite(values)


def linearize_values(values: Any, log: bool) -> Array:
    """Return coordinates that are proportional to distance along the axis."""
    return np.log10(np.maximum(values, 1 / MAX_MAGNITUDE)) if log else np.asarray(values)


def compute_range(values: Array, log: bool = False) -> tuple[float, float]:
    """Return a nonempty interval, in linearized coordinates, that contains the plottable `values`."""
    values = values[is_plottable(values, log)]
    if not values.size:
        return 0, 1
    low, high = linearize_values([values.min(), values.max()], log).tolist()
    center, magnitude = (low + high) / 2, 1 if log else max(abs(low), abs(high))
    if high - low <= max(1e-12 * magnitude, 1 / MAX_MAGNITUDE):  # equal up to rounding error
        radius = magnitude / 2 if magnitude > 1 / MAX_MAGNITUDE else 1
    elif high - low < MIN_RELATIVE_RANGE * magnitude:
        radius = MIN_RELATIVE_RANGE * magnitude / 2
    else:
        return low, high
    return center - radius, center + radius


def fit_axis(label: str, values: Array, log: bool = False) -> Axis:
    """Return an axis that contains `values`. Its limits are rounded outward, so they seldom change."""
    low, high = compute_range(values, log)
    decade = 10.0 ** math.floor(math.log10((high - low) / 16))
    step = next(m * decade for m in (1, 2, 5, 10) if 16 * m * decade >= (high - low) * (1 - 1e-9))
    low, high = step * math.floor(low / step + 1e-6), step * math.ceil(high / step - 1e-6)
    margin = 0.03 * (high - low)
    low, high = low - margin, high + margin
    if log:
        return Axis(label, 10.0 ** max(low, -302), 10.0 ** min(high, 302), log=True)
    return Axis(label, low, high)


def downsample_line(x: Array, y: Array, log_x: bool, bucket_count: int) -> np.ndarray:
    """Return the indices of each bucket's first, last and extreme points, which keep its outline.

    The points must be plottable. A bucket is a column of the picture or, for a path that keeps
    reversing direction, a range of indices.
    """
    if len(x) <= 4 * bucket_count:
        return np.arange(len(x))
    starts = np.flatnonzero(np.diff(_compute_cells(x, log_x, bucket_count), prepend=-1))
    if len(starts) > 2 * bucket_count:
        starts = np.arange(0, len(x), -(-len(x) // bucket_count))
    sizes = np.diff(starts, append=len(x))
    indices = [starts, starts + sizes - 1]
    for values in (x, y):
        for extreme in (np.minimum, np.maximum):
            matches = np.flatnonzero(values == np.repeat(extreme.reduceat(values, starts), sizes))
            indices.append(matches[np.searchsorted(matches, starts)])
    return np.unique(np.concatenate(indices))


def downsample_dots(x: Array, y: Array, log_x: bool, log_y: bool) -> np.ndarray:
    """Return the indices of the extreme points, and of one point in each occupied grid cell."""
    if len(x) <= 2000:
        return np.arange(len(x))
    column_count, row_count = SCATTER_GRID_SHAPE
    cells = _compute_cells(x, log_x, column_count) * (row_count + 1)
    cells += _compute_cells(y, log_y, row_count)
    indices = np.full(cells.max() + 1, len(x))
    np.minimum.at(indices, cells, np.arange(len(x)))
    return np.union1d(indices[indices < len(x)], [x.argmin(), x.argmax(), y.argmin(), y.argmax()])


def select_spaced_values(values: Array, is_candidate: np.ndarray, log: bool) -> Array:
    """Return the first candidate in each 25th of the range of `values`, so that markers stay apart."""
    _, indices = np.unique(_compute_cells(values, log, 25)[is_candidate], return_index=True)
    return values[is_candidate][indices]


def _compute_cells(values: Array, log: bool, cell_count: int) -> np.ndarray:
    """Return each value's cell, from 0 to `cell_count`, on a regular grid over their range."""
    low, high = compute_range(values, log)
    # The irrational offset keeps round numbers off the boundaries, where runtimes could disagree.
    return ((linearize_values(values, log) - low) / (high - low) * cell_count + 1 / np.pi).astype(
        int
    )
