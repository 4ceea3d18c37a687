"""The coupling: train on S and on S' from the same start, with the same indices."""

from collections.abc import Iterator

import numpy as np

from course_lib.theory.arrays import Array, Indices
from course_lib.theory.numerics.vectors import iter_chunks
from course_lib.theory.samplers import Seed
from course_lib.theory.samples import Neighbors
from course_lib.theory.training import SGD

INDICES_PER_CHUNK = 2**13  # amortizes NumPy's per-call overhead, and fits in the CPU's cache


def iter_coupled_iterates(
    sgd: SGD, pair: Neighbors, indices: Indices, noise_seed: Seed = 0
) -> Iterator[tuple[Array, Array]]:
    """Yield (w_t, w'_t) for t = 1, …, T + 1, with one row for each trial.

    `indices` holds I_t, with shape (T, b, trials). Both runs of a trial read the same I_t, so they
    use the same observation unless I_t = k.
    """
    n, trials = pair.S.n, indices.shape[-1]
    # One batch holds the runs on S and then those on S', which is faster than two loops.
    # row i is z_i, and row n is the replacement
    pool = pair.S.append_observation(pair.S_prime[pair.k])
    coupled_indices = _iter_coupled_indices(indices, pair.k, n)
    initial_iterates = sgd.initialize_iterates(pool, 2 * trials)
    for stacked in sgd.iterates(
        pool, coupled_indices, initial_iterates, runs_per_trial=2, noise_seed=noise_seed
    ):
        yield stacked[:trials], stacked[trials:]


def _iter_coupled_indices(indices: Indices, k: int, replacement_row: int) -> Iterator[Indices]:
    """Yield each step's rows, of shape (b, 2·trials): I_t, and then I_t with `k` replaced."""
    step_count, batch_size, trials = indices.shape
    for steps in iter_chunks(step_count, batch_size * trials, INDICES_PER_CHUNK):
        chunk = indices[steps]
        replaced = np.where(chunk == k, np.intp(replacement_row), chunk)
        yield from np.concatenate([chunk, replaced], axis=-1)
