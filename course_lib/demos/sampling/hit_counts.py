"""Samplers whose hit counts have the same mean and different distributions."""

import math

import numpy as np

import course_lib as cl
from course_lib.demos.common import FAINT_CONTEXT, SAMPLERS, STEP_AXIS
from course_lib.demos.sampling import distributions
from course_lib.display import Axis, Choice, Panel, Pen, Readout, Slider, Stop, Timeline, demo
from course_lib.display.style import BOUND, CONTEXT, MEASURED, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.tails import compute_binomial_pmf

SEQUENCE_COUNT = 8
EPOCH_ROLE, TAIL_ROLE = FAINT_CONTEXT.but(name="epoch"), MEASURED.but(opacity=0.5, name="tail")
NO_HIT_LABEL = "no hit, with replacement"

TAILS_TOUR = [
    Stop(
        "Each row is one trial of 500 steps, drawn with replacement from $n$ = 100 observations. "
        "Its [hits](measured) bunch, and leave gaps. Press **Draw again** for other trials.",
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "Under reshuffling, each [epoch](epoch) holds exactly one [hit](rival). Only its position "
        "within the epoch is random.",
        adds=["rival", "epoch"],
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "The new panel gives the exact probability of each number of hits. In five epochs, "
        "[reshuffling](rival) always has five. [With replacement](measured), 38.4% of trials lie "
        "in the [tail](tail) beyond that.",
        adds=["tail"],
    ),
    Stop(
        "In a single epoch, [reshuffling](rival) is sure to draw the replaced point. "
        "[With replacement](measured), 36.6% of trials never see it.",
        {"T": 100},
        drops=["tail"],
        numbers=[NO_HIT_LABEL],
    ),
    Stop(
        "Yet both samplers have the same [mean](bound) number of hits, $T$/$n$. Change $T$: "
        "[reshuffling](rival) always ends within one hit of it, while sampling "
        "[with replacement](measured) can end far above it.",
        {"T": 250},
        adds=["bound", "tail"],
        touch="T",
    ),
]


@demo(
    "Counting the hits",
    panels=[
        Panel("Hits in single trials", STEP_AXIS, Axis("", 0, 21.5, ticks={})),
        Panel(
            "The exact distribution",
            Axis("number of hits", whole=True),
            Axis("probability", 0, 1.3, ticks={0: "0", 0.5: "0.5", 1: "1"}),
        ),
    ],
    legend={},
    controls={
        "n": Slider("sample size n", range(20, 201, 10), 100),
        "T": Slider("steps T", range(10, 501, 10), 500),
    },
    presets={"Half an epoch": {"T": 50}, "One epoch": {"T": 100}},
    headline=["mean hits, both", "most hits, reshuffling", NO_HIT_LABEL],
    stops=TAILS_TOUR,
)
def tails(sequence_pen: Pen, distribution_pen: Pen, *, n: int, T: int, seed: int) -> Readout:
    """Left: each row marks the hits of one trial. With replacement they bunch and leave gaps; under
    reshuffling there is exactly one in each epoch. Right: the number of hits is spread out with
    replacement and takes at most two values under reshuffling, around the same mean.
    """
    max_reshuffled_hits, binomial_pmf = math.ceil(T / n), compute_binomial_pmf(T, 1 / n)
    tail_probability = binomial_pmf[max_reshuffled_hits + 1 :].sum()
    x_max = np.flatnonzero(binomial_pmf > 1e-4)[-1] + 0.6
    sequence_pen.xlim(0, T + 1)
    sequence_pen.stems(np.arange(0, T + 1, n) + 0.5, 0, SEQUENCE_COUNT + 0.7, EPOCH_ROLE)
    distribution_pen.xlim(-0.6, x_max)
    distribution_pen.band([max_reshuffled_hits + 0.5, x_max], 0, distribution_pen.y.high, TAIL_ROLE)
    distribution_pen.label(
        [x_max, 0.6],
        f"over {max_reshuffled_hits}: {tail_probability:.1%}",
        TAIL_ROLE.but(opacity=1),
        "sw",
    )
    distribution_pen.vline(T / n, BOUND.but(width=1.6))
    distribution_pen.label_curve(f"mean {format_number(T / n)}", side="se")
    for sampler_name, role, first_row, x_offset in zip(
        SAMPLERS, (MEASURED, RIVAL), (12, 1), (-0.12, 0.12), strict=True
    ):
        trial_indices, step_indices = np.nonzero(
            SAMPLERS[sampler_name].draw(n, T, SEQUENCE_COUNT, seed) == 0
        )
        gridline_role = role.but(dashes="-", width=1, opacity=0.2)
        sequence_pen.lines(
            [0, T + 1], first_row + np.arange(SEQUENCE_COUNT)[:, None], gridline_role
        )
        sequence_pen.dots(step_indices + 1, first_row + trial_indices, role.but(size=role.size - 1))
        sequence_pen.text([T / 2, first_row + SEQUENCE_COUNT + 0.6], sampler_name, role)
        probabilities = distributions.compute_hit_count_pmf(sampler_name, n, T)
        hit_counts = np.flatnonzero(probabilities > 1e-4)
        distribution_pen.dots(hit_counts + x_offset, probabilities[hit_counts], role)
        distribution_pen.stems(
            hit_counts + x_offset, 0, probabilities[hit_counts], role.but(dashes="-")
        )
    return Readout(
        {
            "mean hits, both": T / n,
            "most hits, reshuffling": max_reshuffled_hits,
            "more than that, with replacement": f"{tail_probability:.1%}",
            NO_HIT_LABEL: f"{binomial_pmf[0]:.1%}",
        },
        "With a constant step, Δ is at most 2L²η times the number of hits. For opposite linear "
        "losses with no constraint it is exactly that, so this is also the distribution of Δ.",
    )


PATH_STEP_COUNT, PATH_COUNT = 30, 20
DISTRIBUTION_ROLE = CONTEXT.but(width=3, size=6, name="law")

DEPENDENCE_TOUR = [
    Stop(
        "Each of these twenty [trials](context) counts its hits, with $n$ = 5. With replacement "
        "the indices are i.i.d., and the counts fan out. Press **Play**.",
        {"sampler": "with replacement", "min_y_limit": 11},
        panels=[0],
        touch="t",
    ),
    Stop(
        "Reshuffling makes the steps dependent: after a hit, the rest of the epoch must miss. The "
        "[trials](context) meet again at the end of every epoch.",
        {"sampler": "reshuffling", "min_y_limit": 11},
        panels=[0],
        touch="t",
    ),
    Stop(
        "With one index for ever, the first step decides all the others. A [trial](context) has "
        "either no hits or nothing but hits.",
        panels=[0],
        touch="t",
    ),
    Stop(
        "The new panel gives the exact [probability](law) of ending at each height. Change the sampler. "
        "The three distributions could hardly differ more, but their [mean](measured) stays on the "
        "[line $t$/$n$](bound).",
        adds=["measured", "bound"],
        touch="sampler",
    ),
]


@demo(
    "Draws that depend on each other",
    panels=[
        Panel(
            "Twenty trials",
            Axis("step $t$", 0, PATH_STEP_COUNT + 1),
            Axis("hits so far", whole=True),
            width=1.7,
        ),
        Panel(
            "The exact distribution",
            Axis("probability", -0.05, 1.05),
            Axis("hits so far", whole=True),
        ),
    ],
    legend={},
    controls={
        "t": Timeline("step t", PATH_STEP_COUNT),
        "sampler": Choice(
            "sampler", [*SAMPLERS, distributions.CONSTANT_INDEX], distributions.CONSTANT_INDEX
        ),
        "n": Slider("sample size n", range(2, 11), 5),
    },
    memory={"min_y_limit": PATH_STEP_COUNT},  # the y axis extends to at least this hit count
    stops=DEPENDENCE_TOUR,
)
def dependence(
    path_pen: Pen,
    distribution_pen: Pen,
    *,
    t: int,
    sampler: str,
    n: int,
    min_y_limit: int,
    seed: int,
) -> Readout:
    """Left: the running count of hits in single trials, which looks very different from sampler to
    sampler. Right, on the same vertical scale: the exact distribution of that count. Its shape
    depends on the sampler, but its mean is t/n for all three.
    """
    if sampler == distributions.CONSTANT_INDEX:
        indices = cl.WithReplacement().draw(n, 1, PATH_COUNT, seed).repeat(PATH_STEP_COUNT, axis=1)
    else:
        indices = SAMPLERS[sampler].draw(n, PATH_STEP_COUNT, PATH_COUNT, seed)
    cumulative_hits = np.insert((indices == 0).cumsum(axis=1), 0, 0, axis=1)
    hit_counts, probabilities = np.arange(t + 1), distributions.compute_hit_count_pmf(sampler, n, t)
    mean, std = distributions.compute_mean_and_std(hit_counts, probabilities)

    y_max = max(min_y_limit, int(cumulative_hits.max()), PATH_STEP_COUNT / n)
    for pen in (path_pen, distribution_pen):
        pen.ylim(-0.06 * y_max, 1.06 * y_max)
    y_offsets = y_max * np.linspace(-0.015, 0.015, PATH_COUNT)
    path_pen.lines(
        np.arange(t + 1), cumulative_hits[:, : t + 1] + y_offsets[:, None], CONTEXT.but(width=0.8)
    )
    path_pen.line([0, PATH_STEP_COUNT], [0, PATH_STEP_COUNT / n], BOUND)
    path_pen.label_curve("$t/n$", along=0.75)
    path_pen.dots(t, mean, MEASURED.but(size=9))
    distributions.draw_horizontal_pmf(
        distribution_pen, hit_counts, probabilities, DISTRIBUTION_ROLE
    )
    distribution_pen.hline(t / n, BOUND.but(width=1.6))
    distribution_pen.dots(0, mean, MEASURED.but(size=9))
    distribution_pen.label([1.05, mean], f"mean {format_number(mean)}", MEASURED, "nw")
    return Readout(
        {"mean hits, exactly": mean, "t/n": t / n, "standard deviation": std},
        "Each sampler hits with probability 1/n at every step. The single trials are drawn slightly "
        "apart, so that equal ones can be seen.",
    )
