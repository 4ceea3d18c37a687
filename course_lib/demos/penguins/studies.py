"""The two leave-one-out studies that the `who_matters` demo plots.

They take over a second in a browser, so the live export precomputes them and ships the results.
Other hosts compute them on first use.
"""

from dataclasses import dataclass
from typing import Any

import course_lib as cl
from course_lib.demos.common import LOSSES
from course_lib.demos.penguins.tasks import SEX_TASK
from course_lib.display.precomputed import precompute_for_site
from course_lib.lab import study

STUDIED_LOSSES, ETA = ["logistic", "hinge"], 0.1


@dataclass(frozen=True)
class StudySummary:
    rows: list[int]  # all zero-based rows, by decreasing influence in the first measurement
    effects: list[float]  # the influence of each of `rows`
    confirmed: list[list[float]]  # [mean, low, high] of each finalist's second measurement
    top: list[int]  # the rows that the second measurement confirms
    bound: float
    model: list[float]  # the mean final iterate of 20 runs


def get_study_summary(loss: str) -> StudySummary:
    return StudySummary(**_run_study(loss))


@precompute_for_site(STUDIED_LOSSES)
def _run_study(loss: str) -> dict[str, Any]:
    """Return the fields of a `StudySummary`."""
    S, etas = SEX_TASK.sample, cl.constant_steps(ETA, SEX_TASK.sample.n)
    result = study(S.features, S.targets, LOSSES[loss], etas)
    models = cl.train_many(LOSSES[loss], S, [range(S.n)] * 20, etas, keep_paths=False)
    return {
        "rows": result.rows.tolist(),
        "effects": result.effects.tolist(),
        "confirmed": [[e.mean, e.low, e.high] for e in result.confirmed.values()],
        "top": result.top.tolist(),
        "bound": result.bound,
        "model": models.mean(axis=0).tolist(),
    }
