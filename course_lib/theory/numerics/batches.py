"""Batches of observations, and chunked evaluation of steps on large batches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.theory.arrays import Array, Indices
from course_lib.theory.numerics.vectors import dot, gather_rows, iter_chunks


@dataclass(slots=True)
class Observations:
    """z = (a, y) with one row for each run, and ‖a‖² cached to avoid recomputing it."""

    a: Array
    y: Array
    squared_norms: Array

    @classmethod
    def from_arrays(cls, a: Array, y: Array) -> Observations:
        """Build a batch from features `a` and targets `y`."""
        return cls(a, y, dot(a, a))

    def take_rows(self, i: Indices) -> Observations:
        """Return the batch of the rows with indices `i`."""
        return Observations(gather_rows(self.a, i), self.y[i], self.squared_norms[i])


def wrap_in_chunks(step: Callable[..., Array], size: int) -> Callable[..., Array]:
    """Return `step`, applied to chunks of rows if `size` is large, to bound its memory."""

    def step_in_chunks(loss: Any, z: Observations, w: Array, eta: float, C: Any) -> Array:
        u = np.empty_like(z.a)
        for i in iter_chunks(len(w), 8 * w.shape[1]):
            u[i] = step(loss, Observations(z.a[i], z.y[i], z.squared_norms[i]), w[i], eta, C)
        return u

    return step_in_chunks if size > 2**17 else step
