"""Sizing of a study: its trial count, the number of rows measured, and its estimated work."""

import math
from typing import NamedTuple

import numpy as np

from course_lib.theory.arrays import Array
from course_lib.theory.inputs.memory import check_memory_limit
from course_lib.theory.samplers import UNIFORM, Sampler

MAX_ROWS = 400  # the most rows measured after screening; training uses all rows
FINALIST_COUNT = 24  # rows measured again on independent indices; at most half enter `top`
DRAWS_PER_ROW = 60  # expected draws of each row with the default trial count
CONFIRMATION_TRIAL_FACTOR = 4  # trial count multiplier for the finalists
# Work is steps × (d + 5), summed over all runs.
TARGET_WORK = 10**9  # a few seconds: the budget for measuring more than the minimum of rows
WORK_LIMIT = 3 * 10**10  # a minute or two
STEP_OVERHEAD = 10**4  # fixed work per batch step, independent of the number of runs


class Plan(NamedTuple):
    rows: int  # number of rows to measure
    passes: int  # number of batches that run all T steps
    work: float


def compute_default_trials(n: int, T: int) -> int:
    """Return the trial count that draws each row `DRAWS_PER_ROW` times on average."""
    return max(DRAWS_PER_ROW, math.ceil(DRAWS_PER_ROW * n / T))


def compute_trial_batch_size(d: int, T: int, hit_fraction: float) -> int:
    """Return the number of trials whose indices fit in memory at once.

    `hit_fraction` is the fraction of draws that are hits; sorting each takes several arrays.
    """
    return max(1, min(int(2**24 / (T * (1 + 6 * hit_fraction))), 2**21 // d))


def compute_coupled_batch_size(d: int) -> int:
    """Return the number of coupled runs of dimension `d` that fit in the CPU cache."""
    return max(1, 2**20 // max(96, 32 * d))


def plan_study(n: int, d: int, T: int, trials: int, sampler: Sampler = UNIFORM) -> Plan:
    """Estimate the work of a study, with one coupled run per trial and measured row drawn.

    The estimate assumes that the most frequently drawn rows are measured, as screening favors
    them.
    """
    coupled_per_trial = _accumulate_largest(sampler.compute_any_hit_probabilities(n, T))
    hit_fractions = _accumulate_largest(sampler.get_compact_marginals(n, T).mean(axis=0))
    work_per_run = T * (d + 5)
    rows_within_target = int(
        np.count_nonzero(coupled_per_trial * trials * work_per_run <= TARGET_WORK)
    )
    rows = min(n, max(2 * FINALIST_COUNT, rows_within_target))
    passes, runs = (1, 4.0) if rows < n else (0, 0.0)  # the screening
    for measured, repeats in (
        (rows, trials),
        (min(rows, FINALIST_COUNT), CONFIRMATION_TRIAL_FACTOR * trials),
    ):
        batch_size = compute_trial_batch_size(d, T, hit_fractions[measured - 1])
        full_batches, remainder = divmod(repeats, batch_size)
        for multiplicity, size in ((full_batches, batch_size), (1, remainder)):
            coupled_count = size * float(coupled_per_trial[measured - 1])
            batches = math.ceil(coupled_count / compute_coupled_batch_size(d))
            passes += multiplicity * batches
            runs += multiplicity * (
                coupled_count + min(coupled_count, batches * size)
            )  # each batch has its own originals
    return Plan(rows, passes, work_per_run * runs + passes * T * STEP_OVERHEAD)


def _accumulate_largest(values: Array) -> Array:
    """Return the cumulative sums of the `MAX_ROWS` largest `values`, in descending order."""
    return np.sort(values)[::-1][:MAX_ROWS].cumsum()


def plan_within_limits(n: int, d: int, T: int, trials: int, sampler: Sampler = UNIFORM) -> Plan:
    """Return the plan, or raise ValueError if it exceeds the work or memory limit."""
    plan = plan_study(n, d, T, trials, sampler)
    if plan.work > WORK_LIMIT:
        # Fewer steps alone would only need more trials to draw every row.
        sizes = (m * 10**e for e in range(6, -1, -1) for m in (5, 2, 1))
        resized_sampler = sampler.get_resizable_sampler()
        work_by_size = (
            (m, plan_study(min(m, n), d, m, DRAWS_PER_ROW, resized_sampler).work) for m in sizes
        )
        size = next((m for m, work in work_by_size if work < WORK_LIMIT), 1)
        advice = f"Take at most {size:,} steps"
        if n > size:
            advice += f" on a random part of the table, such as frame.sample({size})"
        raise ValueError(
            f"This study needs about {plan.work:.1e} operations; the limit is {WORK_LIMIT:.0e}. "
            f"{advice}, and leave trials at its default."
        )
    check_memory_limit(
        (FINALIST_COUNT + 2) * CONFIRMATION_TRIAL_FACTOR * trials + 4 * n * d,
        f"A study with {trials:,} trials",
        "Take more steps, so that fewer trials draw every row, or study a random part of the table.",
    )
    return plan
