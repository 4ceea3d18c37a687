"""Tail bounds on the number of hits, for one index and uniformly over all indices."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import SAMPLERS
from course_lib.demos.tails.probability_display import (
    HANDLE_Y,
    LOG_TICKS,
    MIN_PROBABILITY,
    SHADED_ROLE,
    format_probability,
)
from course_lib.display import Axis, Choice, Handle, Panel, Pen, Readout, Slider, Stop, demo
from course_lib.display.controls import Settings
from course_lib.display.style import BOUND, CONTEXT, MEASURED, ON_S, REPLACED, RIVAL, Role
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array
from course_lib.theory.tails import compute_binomial_pmf

MAX_HITS = 30  # the largest hit count plotted
HIT_COUNTS, THRESHOLD_HANDLE = np.arange(MAX_HITS + 1), "the threshold j"
EXACT_LABEL, MARKOV_LABEL, CHERNOFF_LABEL = "exact Pr(H ≥ j)", "Markov's bound", "Chernoff's bound"
TAIL_TOUR = [
    Stop(
        "A run has 5 hits on average. From that alone, [Markov's bound](rival) on the probability "
        "of $j$ hits or more is $5/j$. Drag the ring to raise $j$: on this logarithmic scale, the "
        "bound hardly falls.",
        panels=[1],
        touch=THRESHOLD_HANDLE,
        numbers=[MARKOV_LABEL],
    ),
    Stop(
        "With independent draws we know more than the mean: $H$ has this binomial distribution. "
        "The probability of $j$ hits or more is its [tail](shaded). Raise $j$, and the tail is "
        "soon too thin to see.",
        {"j": 7},
        panels=[0],
        touch="j",
    ),
    Stop(
        "On the logarithmic scale, the [exact probability](measured) stays in view much longer. "
        "It falls ever faster, and leaves [Markov's bound](rival) far behind. Drag $j$ to 20 to "
        "check your prediction.",
        adds=["measured"],
        touch=THRESHOLD_HANDLE,
        numbers=[EXACT_LABEL, MARKOV_LABEL],
    ),
    Stop(
        "[Chernoff's bound](bound) follows the [exact tail](measured) down. Change the number of "
        "steps: both curves shift, and the bound stays on top. We prove it next.",
        {"j": 20},
        adds=["bound"],
        touch="T",
        numbers=[EXACT_LABEL, CHERNOFF_LABEL],
    ),
    Stop(
        "Now draw one index, and reuse it at every step. The mean is the same, but one run in 100 "
        "is all hits, and the [exact tail](measured) breaks [Chernoff's bound](bound). So the "
        "proof must use independence.",
        {"j": 20, "sampler": "one index for ever"},
        numbers=[EXACT_LABEL, CHERNOFF_LABEL],
    ),
]


def _compute_chernoff_bounds(n: int, T: int) -> Array:
    """Return Chernoff's bound on Pr(H ≥ j) for j = 0, …, `MAX_HITS`.

    With η = 1/2 and L = 1 each hit adds exactly 1, so the pathwise bound equals H.
    """
    etas = cl.constant_steps(0.5, T)
    return np.array([1.0, *(cl.tail_bound(1, n, etas, j) for j in range(1, MAX_HITS + 1))])


@demo(
    "The tail of the number of hits",
    panels=[
        Panel("The number of hits", Axis("hits $H$", -0.8, MAX_HITS + 0.8), Axis("probability")),
        Panel(
            "The probability of $j$ hits or more",
            Axis("threshold $j$", 0, MAX_HITS + 0.8),
            Axis("probability", MIN_PROBABILITY, 3, log=True, ticks=LOG_TICKS),
        ),
    ],
    legend={},
    controls={
        "j": Slider("threshold j", range(1, MAX_HITS + 1), 10),
        "T": Slider("steps T", range(100, 1501, 100), 500),
        "sampler": Choice(
            "sampler", ["with replacement", "one index for ever"], "with replacement"
        ),
    },
    handles=[Handle(THRESHOLD_HANDLE, ("j",), lambda j: (j, HANDLE_Y), 1, picks=True)],
    headline=[EXACT_LABEL, MARKOV_LABEL, CHERNOFF_LABEL],
    stops=TAIL_TOUR,
)
def tail(pmf_pen: Pen, tail_pen: Pen, *, j: int, T: int, sampler: str) -> Readout:
    """For n = 100. Left: the distribution of the number of hits, with the part from the threshold
    onwards picked out. Right: the probability of that part on a logarithmic scale. Markov's bound
    hardly falls, while Chernoff's falls almost as fast as the truth for independent draws.
    """
    n, is_independent = 100, sampler == "with replacement"
    pmf = (
        compute_binomial_pmf(T, 1 / n)
        if is_independent
        else np.r_[1 - 1 / n, np.zeros(T - 1), 1 / n]
    )
    exact = pmf[::-1].cumsum()[::-1][: MAX_HITS + 1]
    markov = np.minimum(1, T / n / np.maximum(HIT_COUNTS, 1))
    chernoff = _compute_chernoff_bounds(n, T)

    edges = np.arange(MAX_HITS + 2) - 0.5
    pmf_pen.ylim(0, 1.2 * pmf.max())
    pmf_pen.bars(edges[: j + 1], pmf[:j], CONTEXT)
    pmf_pen.bars(edges[j:], pmf[j : MAX_HITS + 1], SHADED_ROLE)
    pmf_pen.vline(j - 0.5, CONTEXT)
    tail_text = (
        format_number(exact[j], 2) if exact[j] > MIN_PROBABILITY else format_probability(exact[j])
    )
    pmf_pen.text(
        [j - 0.5, pmf_pen.y.high], f"tail {tail_text}", SHADED_ROLE, "se" if j < 21 else "sw"
    )
    if not is_independent:
        pmf_pen.text([MAX_HITS, 0.1 * pmf_pen.y.high], f"all at $H$ = {T} →", SHADED_ROLE, side="w")
    tail_pen.vline(j, CONTEXT)
    tail_pen.label([j, HANDLE_Y], f"$j$ = {j}", side="w")
    for curve, role, name, along, side in (
        (markov, RIVAL, "Markov", 0.9, "s"),
        (exact, MEASURED, "exact", 0.62, "sw"),
        (chernoff, BOUND, "Chernoff", 0.8, "ne"),
    ):
        tail_pen.line(HIT_COUNTS, curve, role)
        tail_pen.label_curve(name, along, side)
    tail_pen.dots(j, markov[j], RIVAL)
    if exact[j] > MIN_PROBABILITY:
        tail_pen.dots(j, exact[j], MEASURED)
    return Readout(
        {
            "mean number of hits": T / n,
            EXACT_LABEL: format_probability(exact[j]),
            MARKOV_LABEL: markov[j],
            CHERNOFF_LABEL: format_probability(chernoff[j]),
        },
        "The draws are independent, so both bounds hold. Chernoff's is the better far out."
        if is_independent
        else "The draws are not independent, so only Markov's bound is guaranteed.",
    )


FIRST_INDEX_ROLE = ON_S.but(name="first")
MEAN_BOUND_LABEL, GAMMA_LABEL = "bound on the mean, 2L²ηT/n", "γ for this sequence"
EVERY_INDEX_TOUR = [
    Stop(
        "Suppose that the first point is the replaced one. [Its bar](first) is $Δ = 2L^2ηH$ for "
        "one index sequence. Press **Draw again** for other sequences: the bar varies around "
        "[its mean](bound), which is β_{rep}.",
        {"n": 20},
        touch="Draw again",
    ),
    Stop(
        "Now ask the same of every point, on a single index sequence. Each has [a bar](measured), "
        "for the number of times that it is drawn. For every sequence, the bars average exactly "
        "to [the line](bound).",
        {"n": 20},
        adds=["measured"],
        drops=["count"],
        touch="Draw again",
    ),
    Stop(
        "The uniform stability $γ$ must hold for all neighbors, so it must cover "
        "[the tallest bar](replaced). Press **Draw again**. Any one point is seldom the most "
        "frequent, but some point always is.",
        {"n": 20},
        adds=["replaced"],
        drops=["first"],
        touch="Draw again",
    ),
    Stop(
        "Now take the maximum over 100 points. Each is still drawn 5 times on average, but "
        "[the tallest bar](replaced) typically has about 11 hits.",
        {"seed": 0},
        touch="Draw again",
    ),
    Stop(
        "Yet for at least 99% of sequences, [the tallest](replaced) stays under "
        "[this level](rival), which we derive next by a union bound. Change $n$: the level grows "
        r"only like $\log\,n$.",
        {"seed": 0},
        adds=["rival"],
        touch="n",
    ),
    Stop(
        "Reshuffling draws every index once in each epoch. So all [the bars](measured) are equal, "
        "for every sequence, and [the tallest](replaced) is no higher than [the mean](bound).",
        {"sampler": "reshuffling"},
        touch="epochs",
    ),
]


def _draw_bars(pen: Pen, heights: Array, indices: Array, role: Role) -> None:
    """Draw a bar of height `heights[i]` at x = i + 1, for each zero-based i in `indices`."""
    x = np.add.outer(indices + 1, [-0.4, -0.4, 0.4, 0.4])
    pen.region(x.ravel(), np.outer(heights[indices], [0, 1, 1, 0]).ravel(), role)


@demo(
    "One index sequence, every index",
    panels=[
        Panel(
            "What replacing each point can cost",
            Axis("replaced index $k$", whole=True),
            Axis(r"loss difference $\Delta$"),
        )
    ],
    legend={},
    controls={
        "n": Slider("sample size n", [10, 20, 50, 100, 200], 100),
        "epochs": Slider("epochs T/n", range(1, 7), 5),
        "sampler": Choice("sampler", list(SAMPLERS), "with replacement"),
    },
    headline=[MEAN_BOUND_LABEL, GAMMA_LABEL],
    stops=EVERY_INDEX_TOUR,
)
def every_index(pen: Pen, *, n: int, epochs: int, sampler: str, seed: int) -> Readout:
    """One index sequence, with L = 1 and η = 0.01. Each bar is the pathwise bound when that index
    is the replaced one, and opposite linear losses attain it. The bars average to the theorem's
    bound, but with replacement the tallest is usually well above it. Reshuffling makes all equal.
    """
    etas = cl.constant_steps(0.01, epochs * n)
    hit_counts = np.bincount(SAMPLERS[sampler].draw(n, len(etas), seed=seed)[0], minlength=n)
    pathwise_bounds, mean_bound = 2 * etas[0] * hit_counts, cl.stability_bound(1, n, etas)
    gamma, worst_index = pathwise_bounds.max(), pathwise_bounds.argmax()
    pen.xlim(0.5 - 0.04 * n, 1.24 * n)  # the right margin holds the horizontal lines' labels
    pen.ylim(0, max(0.44, 1.1 * gamma))
    _draw_bars(pen, pathwise_bounds, np.arange(n), MEASURED.but(opacity=2.5))
    if n <= 20:  # for larger n, the first bar is too narrow to highlight
        _draw_bars(pen, pathwise_bounds, np.array([0]), FIRST_INDEX_ROLE.but(opacity=5))
        pen.label(
            [1, pathwise_bounds[0]],
            f"$H$ = {hit_counts[0]}",
            FIRST_INDEX_ROLE.but(name="count"),
            "ne",
        )
    pen.hline(mean_bound, BOUND)
    pen.label_curve("mean")
    _draw_bars(pen, pathwise_bounds, np.array([worst_index]), REPLACED.but(opacity=5))
    pen.label(
        [worst_index + 1, gamma],
        f"$H$ = {hit_counts.max()}, $γ$ = {format_number(gamma)}",
        REPLACED,
        "n",
    )
    readout_values: Settings = {MEAN_BOUND_LABEL: mean_bound, GAMMA_LABEL: gamma}
    if sampler == "reshuffling":
        return Readout(
            readout_values, "Every index is drawn once in each epoch, in every sequence."
        )
    gamma_bound = cl.high_probability_bound(1, n, etas, 0.01 / n)
    pen.hline(gamma_bound, RIVAL)
    pen.label_curve(f"bound for 99% of sequences: {format_number(gamma_bound, 3)}")
    return Readout(
        readout_values | {"bound on γ for 99% of sequences": gamma_bound},
        "Any one index is unlikely to be drawn very often, but γ is set by the most frequent.",
    )
