"""Leave-one-out influence: zero a row's features, retrain on the same indices, compare losses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from course_lib.lab.planning import compute_coupled_batch_size, compute_trial_batch_size
from course_lib.theory.arrays import Array, Indices
from course_lib.theory.estimates import Estimate, estimate_rare_event_mean
from course_lib.theory.experiments.runs import compute_unobserved_hit_distance
from course_lib.theory.numerics import divergence
from course_lib.theory.numerics.vectors import optimize_layout
from course_lib.theory.samples import Neighbors, Sample
from course_lib.theory.training import SGD

MAX_STAGES = 24  # the number of steps at which leave-one-out runs can join the batch


class Hits(NamedTuple):
    """The coupled runs to train: `trial[i]` first draws the omitted `row[i]` at `step[i]`."""

    draws: Indices  # the indices of all trials, from `SGD.draw_indices`
    step: Indices
    trial: Indices
    row: Indices


class CoupledModels(NamedTuple):
    """Final models: w_prime[i] was trained without rows[i], and w[original[i]] with it."""

    rows: Indices
    w: Array
    original: Indices
    w_prime: Array

    def iter_by_row(self) -> Iterator[tuple[int, Indices, Array]]:
        """Yield each omitted row, with its indices into `w` and its rows of `w_prime`."""
        order = np.argsort(self.rows, kind="stable")
        for group in np.split(order, 1 + np.flatnonzero(np.diff(self.rows[order]))):
            yield int(self.rows[group[0]]), self.original[group], self.w_prime[group]


def make_leave_one_out_pair(S: Sample, k: int) -> Neighbors:
    """Pair `S` with a copy whose row `k` has zero features, so its gradient is zero."""
    return S.neighbors(k, (np.zeros(S.d), S.targets[k]))


def compute_mean_influences(
    sgd: SGD,
    S: Sample,
    row_indices: Indices,
    test_rows: Indices,
    trials: int,
    rng: np.random.Generator,
) -> dict[int, Array]:
    """Return, for each of `row_indices`, the mean Δ at each of `test_rows`."""
    a, y = S.features[test_rows], S.targets[test_rows]
    means = {k: np.zeros(len(test_rows)) for k in row_indices.tolist()}
    for hits in iter_first_hits(sgd, S, row_indices, trials, rng):
        models = train_coupled_runs(sgd, S, hits, rng)
        original_losses = sgd.loss.phi(models.w @ a.T, y)
        for k, original, w_prime in models.iter_by_row():
            differences = np.abs(sgd.loss.phi(w_prime @ a.T, y) - original_losses[original])
            means[k] += differences.sum(axis=0) / trials
    return means


def estimate_influences(
    sgd: SGD, S: Sample, test_rows: dict[int, int], trials: int, rng: np.random.Generator
) -> dict[int, Estimate]:
    """Estimate, for each row k in `test_rows`, E Δ at the row test_rows[k]."""
    differences_by_row: dict[int, list[Array]] = {k: [] for k in test_rows}
    for hits in iter_first_hits(sgd, S, np.array(list(test_rows)), trials, rng):
        models = train_coupled_runs(sgd, S, hits, rng)
        for k, original, w_prime in models.iter_by_row():
            w, z = models.w[original], S[test_rows[k]]
            differences_by_row[k].append(np.abs(sgd.loss.value(w, z) - sgd.loss.value(w_prime, z)))
    estimates = {}
    for k, parts in differences_by_row.items():
        values = np.concatenate([*parts, np.zeros(trials - sum(map(len, parts)))])
        unobserved_value = compute_unobserved_hit_distance(
            sgd, make_leave_one_out_pair(S, k), trials
        ) * sgd.loss.lipschitz(S[test_rows[k]])
        estimates[k] = estimate_rare_event_mean(values, unobserved_value)
    return estimates


def select_significant_rows(finalists: dict[int, Estimate]) -> list[int]:
    """Return the rows in the first half of `finalists` that exceed all of the second half.

    To allow for multiple comparisons, the margin is 1.5 times that of the 95% interval.
    """
    row_indices = list(finalists)
    first_half = row_indices[: len(row_indices) // 2]
    second_half = row_indices[len(row_indices) // 2 :]
    threshold = max(finalists[k].mean for k in second_half) * (1 + 1e-9)
    significant = [
        k for k in first_half if (e := finalists[k]).mean - 1.5 * (e.mean - e.low) > threshold
    ]
    return sorted(significant, key=lambda k: -finalists[k].mean)


def iter_first_hits(
    sgd: SGD, S: Sample, row_indices: Indices, trials: int, rng: np.random.Generator
) -> Iterator[Hits]:
    """Yield batches of the trials that draw each of `row_indices`. Other trials have Δ = 0."""
    is_measured = np.isin(np.arange(S.n), row_indices)
    p = sgd.sampler.get_compact_marginals(S.n, sgd.T)
    batch_size = compute_trial_batch_size(
        S.d, sgd.T, hit_fraction=p.mean(axis=0)[row_indices].sum()
    )
    for trial_offset in range(0, trials, batch_size):
        draws = sgd.draw_indices(S.n, min(batch_size, trials - trial_offset), rng)
        step, trial = np.nonzero(is_measured[draws[:, 0]])
        row = draws[step, 0, trial]
        # In Pyodide, NumPy's default integer has 32 bits, which this product can overflow.
        _, first = np.unique(row.astype(np.int64) * batch_size + trial, return_index=True)
        for start in range(0, len(first), compute_coupled_batch_size(S.d)):
            # ordered by step
            part = np.sort(first[start : start + compute_coupled_batch_size(S.d)])
            yield Hits(draws, step[part], trial[part], row[part])


def train_coupled_runs(sgd: SGD, S: Sample, hits: Hits, rng: np.random.Generator) -> CoupledModels:
    """Train the original and leave-one-out runs of `hits`; raise ValueError on divergence."""
    pool = S.append_observation((np.zeros(S.d), S.targets[0]))  # row n has zero features

    def iter_indices(originals: Indices, coupled_count: int, steps: slice) -> Iterator[Indices]:
        trial = np.r_[originals, hits.trial[:coupled_count]]
        omitted_row = np.r_[np.full(len(originals), -1), hits.row[:coupled_count]]
        for step_indices in hits.draws[steps]:
            i = step_indices.take(trial, axis=1)
            np.putmask(i, i == omitted_row, S.n)
            yield i

    if sgd.is_built_in:
        # A coupled run equals its original until its first hit, so it starts at that stage.
        originals, original_index = np.unique(hits.trial, return_inverse=True)
        # Each stage copies the pool, so it needs enough steps to amortize the copy.
        stage_length = max(8, -(-sgd.T // MAX_STAGES), 16 * S.n // len(original_index))
        w = sgd.initialize_iterates(pool, len(originals))
        for start in range(0, sgd.T, stage_length):
            steps = slice(start, start + stage_length)
            previous_count, coupled_count = hits.step.searchsorted(
                [start, start + stage_length]
            ).tolist()
            w = optimize_layout(np.vstack([w, w[original_index[previous_count:coupled_count]]]))
            part = replace(sgd, etas=sgd.etas[steps])
            w = divergence.compute_final_iterate(
                part.iterates(pool, iter_indices(originals, coupled_count, steps), w)
            )
    else:  # a user update's state and noise require both runs of a pair from step 1
        original_index = originals = np.arange(len(hits.trial))
        index_batches = iter_indices(hits.trial, len(original_index), slice(None))
        w = sgd.initialize_iterates(pool, 2 * len(original_index))
        w = divergence.compute_final_iterate(
            sgd.iterates(pool, index_batches, w, runs_per_trial=2, noise_seed=rng)
        )
    if diverged_count := np.count_nonzero(divergence.is_diverged(w)):
        raise ValueError(
            f"{diverged_count:,} of {len(w):,} runs diverged, so the rows cannot be ranked. "
            "Scale the features down, or take smaller steps, or proximal ones."
        )
    return CoupledModels(hits.row, w[: len(originals)], original_index, w[len(originals) :])
