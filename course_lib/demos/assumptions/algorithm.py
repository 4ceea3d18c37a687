"""Assumptions on the algorithm: shared, data-independent indices, and a stateless update."""

from functools import cache, partial

import numpy as np

import course_lib as cl
from course_lib.demos.assumptions.shared import (
    DIFFERENCE_LABEL,
    SEPARATION_ROLE,
    describe_comparison,
)
from course_lib.display import (
    Axis,
    Choice,
    Handle,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    Timeline,
    create_linear_values,
    demo,
)
from course_lib.display.pen import round_up_limit
from course_lib.display.style import BOUND, CONTEXT, MEASURED, ON_S, ON_S_PRIME, REPLACED, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array
from course_lib.theory.samples import Observation

STEP_AXIS = Axis("step $t$", 0.5, 11.5, whole=True)
PEEKING_SAMPLER_TOUR = [
    Stop(
        "The sampler reads the first slope, and finds +1 in $S$ but −1 in $S'$. So the "
        "[run on $S$](run) always draws observation 2, and the [run on $S'$](twin) always draws "
        "observation 3. There is never a hit.",
        panels=[0],
    ),
    Stop(
        "Yet [one run](run) always meets the slope +1, and [the other](twin) always meets −1. Press "
        "**Play**: the [difference Δ](apart) grows by 2 at every step. The replaced observation "
        "acts through the sampler.",
        touch="T",
    ),
    Stop(
        "Now choose the sampler that always draws 2. It is just as far from uniform, but it ignores "
        "the data. With it, the [run on $S$](run) and the [run on $S'$](twin) coincide.",
        {"T": 8},
        touch="rule",
    ),
]


@demo(
    "The sampler looks at the data",
    panels=[
        Panel("The index drawn", STEP_AXIS, Axis("$I_t$", 0.5, 3.6, whole=True)),
        Panel("The two runs", STEP_AXIS, Axis("position $w_t$", -12, 12)),
    ],
    legend={},
    stops=PEEKING_SAMPLER_TOUR,
    controls={
        "T": Timeline("steps T", 10, start=5),
        "rule": Choice(
            "sampler", ["looks at the first target", "always draws 2"], "looks at the first target"
        ),
    },
)
def peeking_sampler(index_pen: Pen, paths_pen: Pen, *, T: int, rule: str) -> Readout:
    """Left: the index that each run draws, which is never the replaced one. Right: where the runs
    go. A sampler that looks at the first target gives them different indices, and they part at every
    step. A sampler that always draws 2 gives them the same index, and they stay together.
    """
    pair, etas = cl.Sample([1, 1, 1], [1, 1, -1]).neighbors(0, ([1], -1)), cl.constant_steps(1, T)
    t, final_iterates = np.arange(1, T + 2), []
    index_pen.text([0.7, 1], "replaced: slope +1 in $S$, −1 in $S'$", REPLACED, "e")
    index_pen.text([0.7, 2.15], "slope +1", CONTEXT, "ne")
    index_pen.text([0.7, 3.15], "slope −1", CONTEXT, "ne")
    for S, role, name, side in (
        (pair.S, ON_S, "on $S$", "s"),
        (pair.S_prime, ON_S_PRIME.but(size=11), "on $S'$", "n"),
    ):
        index = 1 if S.targets[0] > 0 or rule == "always draws 2" else 2
        p = np.eye(3)[index]
        path = cl.train_many(cl.Linear(), S, [[0, 1, 2]], etas, sampler=cl.Weighted(p))[0, :, 0]
        index_pen.dots(t[:-1], index + 1, role)
        paths_pen.line(t, path, role)
        paths_pen.label_curve(name, side=side)
        final_iterates.append(path[-1])
    difference = abs(final_iterates[0] - final_iterates[1])
    bound = cl.coordinate_bounds(1, etas, p)[0]
    paths_pen.line([T + 1, T + 1], final_iterates, SEPARATION_ROLE)
    paths_pen.label_curve(f"Δ = {format_number(difference)}", along=0.5, side="e")
    return Readout(
        {"Δ, with certainty": difference, "formula for this sampler": bound},
        "The replaced observation acts through the sampler, without ever being drawn."
        if difference
        else "This sampler ignores the data, so the bound holds.",
    )


INDEPENDENT_INDICES_TOUR = [
    Stop(
        "Each mark is one of the equally likely pairs of draws. If the runs draw "
        "[opposite slopes](rival), then Δ = 2. If they draw [equal slopes](context), then Δ = 0.",
        panels=[0],
    ),
    Stop(
        "Raise $n$. Half of the pairs always have [opposite slopes](rival), so the "
        "[exact mean](measured) of Δ stays at 1, while the [formula](bound) falls.",
        touch="n",
    ),
    Stop(
        "Now choose shared indices. That keeps only the diagonal, where the one pair with "
        "[opposite slopes](rival) is the hit. The [exact mean](measured) then equals the "
        "[formula](bound).",
        touch="indices",
    ),
]


def enumerate_index_pairs(n: int, is_shared: bool) -> tuple[Array, Array, Array]:
    """Return the equally likely one-based indices of one step on S and on S', and their Δ."""
    pair = cl.Sample(np.ones(n), np.repeat([1, -1], n // 2)).neighbors(0, ([1], -1))
    w, w_prime = (cl.prox_step(cl.Linear(), S, [0], 1)[:, 0] for S in (pair.S, pair.S_prime))
    i, j = np.nonzero(np.eye(n) if is_shared else np.ones((n, n)))
    return i + 1.0, j + 1.0, np.abs(w[i] - w_prime[j])


@demo(
    "The runs do not share their indices",
    panels=[
        Panel(
            "Every possible pair of draws",
            Axis("index drawn on $S$", whole=True),
            Axis("index drawn on $S'$", whole=True),
        ),
        Panel(
            "As the sample grows",
            Axis("sample size $n$", 1, 21, whole=True),
            Axis(DIFFERENCE_LABEL, 0, 1.15),
        ),
    ],
    legend={
        r"$\Delta = 2$": (RIVAL.but(marker="s"), "dots"),
        r"$\Delta = 0$": (CONTEXT.but(hollow=True), "dots"),
    },
    controls={
        "n": Slider("sample size n", range(2, 21, 2), 10),
        "indices": Choice("indices of the two runs", ["independent", "shared"], "independent"),
    },
    stops=INDEPENDENT_INDICES_TOUR,
)
def independent_indices(pairs_pen: Pen, curve_pen: Pen, *, n: int, indices: str) -> Readout:
    """Left: the equally likely pairs of draws. Independent indices fill the grid, and half of the
    pairs have opposite slopes. Shared indices keep only the diagonal, where just one pair does.
    Right: the expected difference falls as the sample grows only if the indices are shared.
    """
    is_shared = indices == "shared"
    i, j, differences = enumerate_index_pairs(n, is_shared)
    pairs_pen.xlim(0.4, n + 0.6)
    pairs_pen.ylim(0.4, n + 0.6)
    marker_size, is_different = min(12, 100 / n), differences > 0
    pairs_pen.dots(i[is_different], j[is_different], RIVAL.but(marker="s", size=marker_size))
    pairs_pen.dots(
        i[~is_different], j[~is_different], CONTEXT.but(hollow=True, size=0.7 * marker_size)
    )
    sample_sizes, bound = np.arange(2, 21, 2), cl.stability_bound(1, n, [1.0])
    curve_pen.line(
        sample_sizes,
        [enumerate_index_pairs(int(m), is_shared)[2].mean() for m in sample_sizes],
        MEASURED,
    )
    curve_pen.line(sample_sizes, 2 / sample_sizes, BOUND)
    curve_pen.label_curve("formula", along=0.2, side="sw")
    curve_pen.dots(n, differences.mean(), MEASURED.but(size=9))
    curve_pen.label([n, differences.mean()], f"exact {format_number(differences.mean())}", MEASURED)
    return Readout(
        {"E Δ": differences.mean(), "formula 2/n": bound},
        "With shared indices the theorem applies."
        if is_shared
        else describe_comparison(differences.mean(), bound),
    )


MAX_STEPS = 20
MOMENTUM_TOUR = [
    Stop(
        "We follow one pair of runs with $ν$ = 1/2, whose only [hit](replaced) is at step 4. It "
        "puts them a [distance](measured) 2 apart, as it would without momentum. The theorem's "
        "[pathwise bound](bound) allows no more than that.",
        {"T": 4},
        panels=[0],
    ),
    Stop(
        "But the hit also left the runs moving at different speeds, and each remembers its speed. "
        "Press **Next**. Every shared step after the hit adds to the [distance](measured), by half "
        "as much as the step before.",
        {"T": 5},
        panels=[0],
        touch="Next",
    ),
    Stop(
        "In general each step repeats the fraction $ν$ of the last. So the [distance](measured) "
        "tends to the [pathwise bound divided by $1 - ν$](rival). Raise $ν$, and the hit acts for "
        "longer.",
        adds=["rival"],
        panels=[0],
        touch="gamma",
    ),
    Stop(
        "Now drag the [hit](replaced). A late hit has less time to act, and one at the very last "
        "step adds just 2 to the [distance](measured).",
        panels=[0],
        touch="the hit",
    ),
    Stop(
        "The new panel averages over all index sequences. Unless $ν$ = 0, the "
        "[exact mean](measured) of Δ leaves the [formula](bound) from the second step on. In a "
        "long run it grows like the [formula divided by $1 - ν$](rival).",
        touch="gamma",
    ),
]


def take_heavy_ball_step(
    gamma: float,
    loss: cl.Loss,
    z: Observation,
    w: Array,
    eta: float,
    C: cl.Constraint,
    state: dict[str, Array],
) -> Array:
    """Extrapolate by `gamma` times the previous displacement, then take a proximal step."""
    previous = state.get("previous", w)
    state["previous"] = w
    return cl.prox_step(loss, z, w + gamma * (w - previous), eta, C)


@cache
def compute_impulse_response(gamma: float) -> Array:
    """Return D_1, D_2, … on opposite slopes, when only the first step is a hit."""
    example, index_sequence = cl.examples.opposite_slopes(2), [0] + [1] * (MAX_STEPS - 1)
    return cl.enumerate_runs(
        example.loss,
        example.pair,
        cl.constant_steps(1, MAX_STEPS),
        sampler=cl.Weighted(np.eye(2)[index_sequence]),
        update=partial(take_heavy_ball_step, gamma),
    ).distances[0]


@demo(
    "The step has momentum",
    panels=[
        Panel(
            "A single hit", Axis("step $t$", 0, MAX_STEPS + 1.7, whole=True), Axis("distance $D_t$")
        ),
        Panel(
            "All outcomes, for $n = 5$",
            Axis("steps $T$", 0, MAX_STEPS + 0.7, whole=True),
            Axis(DIFFERENCE_LABEL),
        ),
    ],
    legend={},
    headline=["distance D_{T+1}", "E Δ", "formula 2T/n"],
    stops=MOMENTUM_TOUR,
    controls={
        "gamma": Slider("momentum ν", create_linear_values(0, 0.9, 0.1), 0.5),
        "hit": Slider("hit at step", range(1, MAX_STEPS + 1), 4),
        "T": Timeline("steps T", MAX_STEPS),
    },
    handles=[Handle("the hit", ("hit",), at=lambda hit: (hit, 0.0))],
)
def momentum(run_pen: Pen, mean_pen: Pen, *, gamma: float, hit: int, T: int) -> Readout:
    """Left: the distance between two runs on linear losses, with a single hit. Unless ν = 0, it goes
    on growing after the hit, and exceeds the pathwise bound. Right: the exact expected difference,
    which lies between the formula and the formula divided by 1 − ν.
    """
    n, t, response = 5, np.arange(1, MAX_STEPS + 2), compute_impulse_response(gamma)
    # On linear losses the distance is linear and time-invariant in the hits, so impulse
    # responses can be shifted and summed.
    D, pathwise_bound = response[np.maximum(t - hit, 0)], 2.0 * (t > hit)
    differences, mean_bound = response.cumsum() / n, 2 * (t - 1) / n
    for pen, x, values, bound, name, bound_name in (
        (run_pen, t, D, pathwise_bound, "distance", "pathwise bound"),
        (mean_pen, t - 1, differences, mean_bound, "exact", "formula"),
    ):
        y_max = round_up_limit(bound[-1] / (1 - max(gamma, 0.5)))
        pen.ylim(-0.1 * y_max, y_max)
        pen.line(x, bound / (1 - gamma), RIVAL.but(width=1.4))
        pen.label_curve(f"{bound_name}/(1 − ν)", along=0.5)
        pen.line(x[: T + 1], values[: T + 1], MEASURED)
        pen.dots(x[: T + 1], values[: T + 1], MEASURED.but(size=4.5))
        pen.label([x[T], values[T]], f"{name} {format_number(values[T])}", MEASURED, "nw")
        pen.line(x, bound, BOUND)
        pen.label_curve(bound_name, along=0.7, side="se")
    run_pen.dots(hit, 0, REPLACED)
    return Readout(
        {
            "distance D_{T+1}": D[T],
            "pathwise bound": pathwise_bound[T],
            "E Δ": differences[T],
            "formula 2T/n": mean_bound[T],
        },
        describe_comparison(differences[T], mean_bound[T])
        if gamma
        else "Without momentum this is proximal SGD, and the theorem holds with equality.",
    )
