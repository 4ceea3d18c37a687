"""The generalization gap under nonuniform sampling."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import compute_skewed_weights
from course_lib.demos.generalization import experiments
from course_lib.display import (
    Axis,
    Handle,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    create_linear_values,
    demo,
)
from course_lib.display.style import BOUND, CONTEXT, MEASURED, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.estimates import estimate_normal_mean

SIMULATED_ROLE = MEASURED.but(marker="o", hollow=True, size=10, name="simulated")
SKEWED_TOUR = [
    Stop(
        "Symmetrization wrote the expected gap as an average of $n$ [terms](measured), one for "
        "each observation. Here $n = 10$ and the sampling is uniform, so the ten terms are equal.",
        {"chance": 0.1},
        panels=[0],
    ),
    Stop(
        "Now let the sampler favour observation 1. Each [term](measured) has its own "
        "[bound](context), in proportion to its probability of being drawn. What observation 1 "
        "gains, the other nine lose.",
        adds=["context"],
        panels=[0],
        touch="chance",
    ),
    Stop(
        "The stability β_{rep} is a worst case over the observations, so it takes the "
        "[largest bound](rival). Drag the ring: the further the sampler is from uniform, the "
        "larger that is.",
        touch="the largest bound",
    ),
    Stop(
        "The expected gap is an average, so it takes the [average bound](bound). That does "
        "not move, and neither does the [gap](gap) itself. A [simulation](simulated) agrees, up to "
        "its noise.",
        adds=["bound", "gap", "simulated"],
        touch="the largest bound",
    ),
]


@demo(
    "The gap under nonuniform sampling",
    panels=[
        Panel(
            "The ten terms of the gap",
            Axis("observation $k$", 0.4, 10.6, whole=True),
            Axis("term $k$", -0.35, 2.1),
        ),
        Panel(
            "Their largest, and their average",
            Axis("probability of drawing observation 1", 0.06, 1.04),
            Axis("", -0.35, 2.1),
        ),
    ],
    legend={"simulated": (SIMULATED_ROLE, "dots")},
    controls={
        "chance": Slider(
            "probability of drawing observation 1", create_linear_values(0.1, 1, 0.05), 0.6
        )
    },
    presets={"Uniform": {"chance": 0.1}},
    handles=[
        Handle("the largest bound", ("chance",), at=lambda chance: (chance, 2 * chance), panel=1)
    ],
    headline=["expected gap, exactly", "simulated [95% interval]"],
    stops=SKEWED_TOUR,
)
def skewed(terms_pen: Pen, summary_pen: Pen, *, chance: float, seed: int) -> Readout:
    """Left: favouring one observation raises its term and lowers the other nine. Right: the largest
    bound, which governs stability, rises with that probability. The average bound and the expected
    gap do not move.
    """
    n, etas, p = 10, cl.constant_steps(0.1, 10), compute_skewed_weights(10, 0, chance)
    simulated_terms = experiments.simulate_gap_terms(n, etas, cl.Weighted(p), seed)
    bounds = cl.coordinate_bounds(1, etas, p)
    estimate = estimate_normal_mean(simulated_terms.mean(axis=1))
    exact_terms = bounds / 2  # a ghost target differs from the original with probability 1/2

    terms_pen.bars(np.arange(n + 1) + 0.5, bounds, CONTEXT)
    terms_pen.label([1.5, bounds[0]], f"its bound {format_number(bounds[0])}", CONTEXT, "ne")
    terms_pen.dots(np.arange(1, n + 1), exact_terms, MEASURED)
    terms_pen.label(
        [1, exact_terms[0] + 0.03], f"term {format_number(exact_terms[0])}", MEASURED, "n"
    )
    terms_pen.dots(np.arange(1, n + 1), simulated_terms.mean(axis=0), SIMULATED_ROLE)
    probability_limits = [0.1, 1.0]
    summary_pen.line(
        probability_limits,
        [
            cl.worst_coordinate_bound(1, etas, compute_skewed_weights(n, 0, p_1))
            for p_1 in probability_limits
        ],
        RIVAL,
    )
    summary_pen.dots(chance, bounds.max(), RIVAL.but(size=10))
    summary_pen.label(
        [chance, bounds.max()], f"largest bound {format_number(bounds.max())}", RIVAL, "nw"
    )
    summary_pen.hline(bounds.mean(), BOUND)
    summary_pen.label_curve(f"average bound {format_number(bounds.mean())}")
    summary_pen.hline(exact_terms.mean(), MEASURED.but(name="gap"))
    summary_pen.label_curve(f"gap {format_number(exact_terms.mean())}", side="sw")
    summary_pen.dots(chance, estimate.mean, SIMULATED_ROLE)
    return Readout(
        {
            "bound on β_{rep}": bounds.max(),
            "bound on the mean gap": bounds.mean(),
            "expected gap, exactly": exact_terms.mean(),
            "simulated [95% interval]": estimate,
        },
        "The loss yw on the whole line, with y = ±1 equally likely, n = T = 10 and η = 0.1. "
        "The simulation uses 4000 samples.",
    )
