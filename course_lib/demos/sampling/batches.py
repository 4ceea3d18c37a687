"""Minibatch steps: hits are b times as frequent, and each has weight 1/b."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import STEP_AXIS
from course_lib.demos.sampling import distributions
from course_lib.display import Axis, Choice, Panel, Pen, Readout, Slider, Stop, demo
from course_lib.display.style import BOUND, CONTEXT, MEASURED, RIVAL
from course_lib.display.text import format_number

BASE_STEP_COUNT, BASE_STEP_SIZE, STD_LABEL = 16, 0.25, "standard deviation"

MINIBATCHES_TOUR = [
    Stop(
        "Here are twelve [trials](context) without batches, on opposite linear losses with no "
        "constraint. Each hit adds exactly 2η$L$ to the distance. Press **Draw again** for others.",
        {"b": 1},
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "Now change $b$. With a batch, a [trial](context) draws the replaced point $b$ times as "
        "often on average, but each such draw adds only 2η$L$/$b$.",
        panels=[0],
        touch="b",
    ),
    Stop(
        "The new panel gives the exact [distribution](measured) of the last distance, which "
        "with $L$ = 1 is Δ. Its mean stays on the [theorem's bound](bound) for every $b$. Multiply "
        "$b$ by 4, and the standard deviation is halved.",
        adds=["bound"],
        touch="b",
        numbers=["E Δ, exactly", STD_LABEL],
    ),
    Stop(
        "But a batch costs $b$ proxes, so now we hold the work fixed: $b$ times fewer steps, each "
        "$b$ times as large. The [distribution](measured) is then exactly the same as "
        "[without batches](rival). It was the extra draws that narrowed it, not their grouping.",
        {"fixed": "the work"},
        adds=["rival"],
        touch="b",
        numbers=[STD_LABEL],
    ),
]


@demo(
    "Minibatches",
    panels=[
        Panel("Twelve trials", STEP_AXIS, Axis("distance $D_t$"), width=1.5),
        Panel(
            "The exact distribution",
            Axis("probability", -0.02, 0.45),
            Axis(r"loss difference $\Delta$"),
        ),
    ],
    legend={},
    controls={
        "b": Slider("batch size b", [1, 2, 4, 8, 16], 4),
        "n": Slider("sample size n", [5, 8, 10, 15, 20], 10),
        "fixed": Choice("hold fixed", ["the steps", "the work"], "the steps"),
    },
    headline=["E Δ, exactly", "bound", STD_LABEL],
    stops=MINIBATCHES_TOUR,
)
def minibatches(
    path_pen: Pen, distribution_pen: Pen, *, b: int, n: int, fixed: str, seed: int
) -> Readout:
    """Left: the distance in single trials with opposite linear losses. Larger batches give more
    jumps, and smaller ones. Right, on the same vertical scale: the exact distribution of the loss
    difference. With the steps held fixed, it narrows as the batch grows, while its mean stays on
    the bound.
    """
    merge_factor = b if fixed == "the work" else 1  # number of base steps merged into one
    T, eta = BASE_STEP_COUNT // merge_factor, BASE_STEP_SIZE * merge_factor
    example, etas = cl.examples.opposite_slopes(n), cl.constant_steps(eta, T)
    runs = cl.simulate_runs(example.loss, example.pair, etas, batch=b, trials=12, seed=seed)
    bound = cl.stability_bound(1, n, etas)
    values, probabilities = distributions.compute_minibatch_distribution(n, T, eta, b)
    unbatched_values, unbatched_probabilities = distributions.compute_minibatch_distribution(
        n, BASE_STEP_COUNT, BASE_STEP_SIZE, 1
    )
    mean, std = distributions.compute_mean_and_std(values, probabilities)

    y_max = (
        max(unbatched_values[unbatched_probabilities > 1e-3].max(), runs.distances.max())
        + BASE_STEP_SIZE
    )
    path_pen.xlim(1, T + 1)
    path_pen.ylim(-0.05 * y_max, y_max)
    path_pen.lines(np.arange(1, T + 2), runs.distances, CONTEXT)
    path_pen.line([1, T + 1], [0, bound], BOUND)
    distribution_pen.ylim(-0.05 * y_max, y_max)
    distribution_pen.hline(bound, BOUND.but(width=1.6))
    distribution_pen.label_curve(f"bound {format_number(bound)}")
    is_visible = unbatched_values < y_max
    unbatched_role = RIVAL.but(marker="o", hollow=True, size=10)
    distribution_pen.dots(
        unbatched_probabilities[is_visible], unbatched_values[is_visible], unbatched_role
    )
    distribution_pen.label([unbatched_probabilities[0] + 0.012, 0], "$b$ = 1", unbatched_role, "e")
    distributions.draw_horizontal_pmf(
        distribution_pen, values, probabilities, MEASURED.but(width=1.4, size=4)
    )
    return Readout(
        {
            "E Δ, exactly": mean,
            "bound": bound,
            STD_LABEL: std,
            "probability that Δ = 0": probabilities[0] if probabilities[0] > 1e-6 else "under 1e−6",
        },
        f"Here L = 1, T = {T} and η = {eta:g}, so a run computes {T * b} proxes. Each draw of the "
        f"replaced point adds 2η/b = {2 * eta / b:g} to the distance.",
    )
