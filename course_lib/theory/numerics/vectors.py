"""Vector operations along the last axis, for one point or a batch. Names follow NumPy's."""

from collections.abc import Iterator

import numpy as np

from course_lib.theory.arrays import Array, Indices


def dot(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return the inner product along the last axis."""
    return np.einsum("...i,...i", u, v)


def norm(v: Array) -> Array:
    """Return the Euclidean norm along the last axis."""
    return np.sqrt(dot(v, v))


def clip(value: Array, low: Array | float, high: Array | float) -> Array:
    """Clip like np.clip, without its per-call overhead, which every step would incur."""
    return np.minimum(np.maximum(value, low), high)


def optimize_layout(batch: Array) -> Array:
    """Return `batch` in column-major order if its rows are short.

    NumPy is several times faster when its inner loops are long.
    """
    return np.asfortranarray(batch) if batch.shape[1] < 16 else batch


def gather_rows(batch: Array, indices: Indices) -> Array:
    """Return batch[indices] in the memory order of `batch`."""
    if batch.flags.f_contiguous:
        return batch.T.take(indices, axis=1).T
    return batch.take(indices, axis=0)


def subtract_scaled_rows(w: Array, factors: Array, a: Array) -> Array:
    """Return w − factors[:, None] * a, in the memory order of `a`."""
    if a.flags.f_contiguous:
        scaled = factors[:, None] * a
    else:  # broadcasting along each row takes about a third longer than one flat product
        scaled = factors.astype(float, copy=False).repeat(a.shape[1]).reshape(a.shape)
        scaled *= a
    return np.subtract(w, scaled, out=scaled)


def iter_chunks(row_count: int, row_size: int, elements_per_chunk: int = 2**20) -> Iterator[slice]:
    """Yield slices over `row_count` rows of `row_size` elements, to bound memory."""
    rows_per_chunk = max(1, elements_per_chunk // row_size)
    return (slice(start, start + rows_per_chunk) for start in range(0, row_count, rows_per_chunk))
