"""The generalization gap: its bound, its mean and its mean absolute value."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import create_step_size_slider, draw_estimates
from course_lib.demos.generalization import experiments
from course_lib.demos.generalization.experiments import SAMPLE_SIZES
from course_lib.display import (
    Axis,
    Choice,
    Handle,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    create_linear_values,
    demo,
)
from course_lib.display.pen import round_up_limit
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, RIVAL
from course_lib.display.text import format_number

PROBLEMS = {
    "hinge, d = 10": cl.Hinge(),
    "logistic, d = 10": cl.Logistic(),
    "linear, y = ±1": cl.Linear(),
}
BUDGET_AXIS = Axis(r"budget spent, $\eta t$")
GAP_TOUR = [
    Stop(
        "SGD trains a classifier with the hinge loss, on each of many samples. As it spends its "
        "budget, the mean [empirical risk](rival) falls faster than the mean "
        "[population risk](population risk).",
        panels=[0],
    ),
    Stop(
        "Their difference is the mean [gap](measured), and it stays under the [bound](bound). "
        "Raise $η$ to spend more. With a large budget the gap bends away, because the hinge has no "
        "slope at a point that is already fitted.",
        adds=["measured"],
        touch="eta",
    ),
    Stop(
        "Now raise $n$. The budget is shared among more observations, so each has less influence. "
        "The mean [gap](measured) falls along with its [bound](bound).",
        touch="n",
    ),
    Stop(
        "The slope of a linear loss never fades. Here the loss is $yw$, where the observation $y$ "
        "is +1 or −1 with equal probability. For every $n$, the mean [gap](measured) is a "
        "straight line at exactly half the [bound](bound).",
        {"problem": "linear, y = ±1"},
        panels=[1],
        touch="n",
    ),
]


@demo(
    "The gap and its bound",
    panels=[
        Panel("Two risks", BUDGET_AXIS, Axis("mean risk")),
        Panel("Their difference", BUDGET_AXIS, Axis("mean gap")),
    ],
    legend={},
    controls={
        "problem": Choice("problem", list(PROBLEMS), "hinge, d = 10"),
        "n": Slider("sample size n", [5, 10, 15, 20, 30, 40, 60, 80], 20),
        "eta": create_step_size_slider(0.15, 0.01, 1.0),
    },
    presets={"Exactly half": {"problem": "linear, y = ±1"}},
    stops=GAP_TOUR,
)
def gap(risk_pen: Pen, gap_pen: Pen, *, problem: str, n: int, eta: float, seed: int) -> Readout:
    """Left: over 48 steps, the empirical risk falls faster than the population risk.
    Right: the gap between them grows with the budget spent, under a straight bound.
    """
    loss, T = PROBLEMS[problem], int(experiments.CHECKPOINTS[-1])
    is_exact = isinstance(loss, cl.Linear)
    empirical, population, estimates = (
        experiments.compute_exact_risks(n, eta)
        if is_exact
        else experiments.simulate_risks(loss, n, eta, seed)
    )
    budgets, bound = eta * experiments.CHECKPOINTS, cl.constant_steps_bound(1, n, eta, T)
    y_max = round_up_limit(bound * max(1, n / 20))  # constant for n ≥ 20

    risk_pen.xlim(0, budgets[-1])
    risk_pen.ylim(*((-y_max, 0.2 * y_max) if is_exact else (0, 1.1)))
    risk_pen.band(budgets, empirical, population, MEASURED)
    risk_pen.line(budgets, population, INK.but(width=2.2, name="population risk"))
    risk_pen.label_curve("population risk", along=0.55, side="ne")
    risk_pen.line(budgets, empirical, RIVAL)
    risk_pen.label_curve("empirical risk", along=0.7, side="sw")
    gap_pen.xlim(0, budgets[-1])
    gap_pen.ylim(0, y_max)
    gap_pen.line([0, budgets[-1]], [0, bound], BOUND)
    gap_pen.label_curve(f"bound {format_number(bound, 3)}")
    draw_estimates(gap_pen, budgets, estimates)
    gap_pen.label_curve(f"mean gap {format_number(estimates[-1].mean, 3)}")
    return Readout(
        {
            "final gap" if is_exact else "final gap [95% interval]": estimates[-1],
            "bound": bound,
            "gap / bound": f"{estimates[-1].mean / bound:.2f}",
        },
        "These expectations are computed, not simulated. The gap is exactly half the bound."
        if is_exact
        else f"Means over {experiments.SAMPLE_COUNT} samples. "
        "The narrow band around the gap is its 95% interval.",
    )


SIGNED_GAP_TOUR = [
    Stop(
        "SGD takes one small step from $w_1 = 1$, on a sample of 100 slopes that are +1 or −1 "
        "with equal probability. The gap depends on the sample. Each [stem](context) stands at a "
        "value of the gap, and its height is the probability.",
        panels=[0],
    ),
    Stop(
        "Positive and negative gaps almost cancel, so the [mean gap](measured) is tiny. This is "
        "the number that the theorem bounds.",
        adds=["measured"],
        panels=[0],
        numbers=["stability bound"],
    ),
    Stop(
        "Ignore the signs, and nothing cancels. The [mean absolute gap](rival) is the ordinary "
        "noise in an average of 100 losses. Change $η$: the stability bound moves, and the mean "
        "absolute gap does not.",
        adds=["rival"],
        panels=[0],
        touch="eta",
        numbers=["stability bound"],
    ),
    Stop(
        "Drag the ring to change $n$. The [mean gap](measured) falls like $1/n$, under its "
        "[bound](bound). The [mean absolute gap](rival) falls only like $1/√n$, and stays far "
        "above it.",
        touch="the sample size",
    ),
]


@demo(
    "The mean gap, and the mean absolute gap",
    panels=[
        Panel("The distribution of the gap", Axis("gap"), Axis("probability")),
        Panel(
            "As the sample grows",
            Axis("sample size $n$", 3.5, 450, log=True),
            Axis("", 1e-5, 3, log=True),
        ),
    ],
    legend={},
    controls={
        "n": Slider("sample size n", SAMPLE_SIZES, 100),
        "w1": Slider("start w₁", create_linear_values(0, 2, 0.1), 1.0),
        "eta": create_step_size_slider(0.01, 0.01, 0.5),
    },
    handles=[
        Handle(
            "the sample size",
            ("n",),
            at=lambda n, eta, w1: (
                n,
                np.interp(n, SAMPLE_SIZES, experiments.compute_gap_moments(eta, w1)[1]),
            ),
            panel=1,
        )
    ],
    stops=SIGNED_GAP_TOUR,
)
def signed_gap(histogram_pen: Pen, scaling_pen: Pen, *, n: int, w1: float, eta: float) -> Readout:
    """Left: the gap is spread widely on both sides of zero, and its mean is tiny. Right: the mean
    gap falls like 1/n and stays under the bound. The mean absolute gap falls only like 1/√n.
    """
    (means, absolute_means) = experiments.compute_gap_moments(eta, w1)
    n_index = SAMPLE_SIZES.index(n)
    values, probabilities = experiments.compute_gap_distribution(n, eta, w1)
    x_max, is_plotted = (
        round_up_limit(np.abs(values[probabilities > 1e-4]).max()),
        probabilities > 1e-14,
    )
    positions, heights = experiments.merge_close_values(
        values[is_plotted], probabilities[is_plotted], resolution=x_max / 70
    )
    y_max = round_up_limit(1.15 * heights.max())
    histogram_pen.xlim(-x_max, x_max)
    histogram_pen.ylim(0, y_max)
    histogram_pen.stems(positions, 0, heights, CONTEXT.but(width=1.6))
    for curve, role, name, side in (
        (means, MEASURED, "gap", "w"),
        (absolute_means, RIVAL, "|gap|", "e"),
    ):
        histogram_pen.vline(curve[n_index], role)
        histogram_pen.label(
            [curve[n_index], 0.94 * y_max],
            f"mean {name} {format_number(curve[n_index], 2)}",
            role,
            side,
        )
        scaling_pen.line(SAMPLE_SIZES, curve, role)
        scaling_pen.label_curve(f"mean {name}", along=0.35, side="sw")
        scaling_pen.dots(n, curve[n_index], role.but(size=9))
    scaling_pen.line(SAMPLE_SIZES, 2 * eta / np.array(SAMPLE_SIZES), BOUND)
    scaling_pen.label_curve("stability bound", along=0.45, side="ne")
    return Readout(
        {
            "E gap": means[n_index],
            "stability bound": cl.stability_bound(1, n, [eta]),
            "E |gap|": absolute_means[n_index],
        },
        "One step on the loss yw, with y = ±1 equally likely. Every number is exact. "
        "Values too close to tell apart share one stem, so the heights add up to 1.",
    )
