"""Assumptions on the problem: a convex set, convex Lipschitz losses, and w_1 in C."""

from functools import partial

import numpy as np

import course_lib as cl
from course_lib.demos.assumptions.shared import (
    DIFFERENCE_LABEL,
    SEPARATION_ROLE,
    describe_comparison,
)
from course_lib.demos.common import FAINT_CONTEXT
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
from course_lib.display.pen import round_up_limit
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S, ON_S_PRIME, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array
from course_lib.theory.samples import Observation

SAMPLE_SIZE_SLIDER = Slider("sample size n", range(1, 11), 5)
SET_ROLE = INK.but(size=9, name="set")
SET_Y = -2.0  # the y coordinate at which C is drawn, below the objectives
SET_NOT_CONVEX_TOUR = [
    Stop(
        "The [set $C$](set) has only three points, and both runs start at the middle one. If $C$ "
        "were convex, a step could not leave the [band](reach) within η$L$ = 1 of the start.",
        panels=[0],
    ),
    Stop(
        "At a hit, the run on $S$ minimises [$u + u^2/2$](run), so it takes the point of $C$ that "
        "is nearest to −1. Drag the ring to move the outer points. For $r$ between 1 and 2, the "
        "run jumps out of the [band](reach).",
        adds=["run", "guide"],
        panels=[0],
        touch="the point r",
    ),
    Stop(
        "The [run on $S'$](twin) is its mirror image, and a hit has probability 1/$n$. That gives "
        "the [exact mean](measured) of Δ. Drag again: the mean is above the [formula](bound) just when "
        "the jump leaves the [band](reach).",
        adds=["twin"],
        touch="the point r",
    ),
    Stop(
        "Now raise $n$. The [exact mean](measured) and the [formula](bound) sink together, so more "
        "data does not mend the failure.",
        panels=[1],
        touch="n",
    ),
]


def solve_three_point_prox(
    r: float, loss: cl.Loss, z: Observation, w: Array, eta: float, C: object
) -> Array:
    """Return the prox on C = {0, −r, r} by enumeration. Ties resolve to 0."""
    points = np.array([[0.0], [-r], [r]])
    return points[np.argmin(loss.value(points, z) + (points[:, 0] - w) ** 2 / (2 * eta))]


@demo(
    "C is not convex",
    panels=[
        Panel("One step, at a hit", Axis("$u$", -2.9, 2.9), Axis("", -2.7, 3, ticks={})),
        Panel("As the points move apart", Axis("spacing $r$", 0, 2.6), Axis(DIFFERENCE_LABEL)),
    ],
    legend={},
    controls={
        "r": Slider("spacing r", create_linear_values(0.1, 2.5, 0.1), 1.9),
        "n": SAMPLE_SIZE_SLIDER,
    },
    handles=[Handle("the point r", ("r",), at=lambda r: (r, SET_Y))],
    headline=["each run moves", "E Δ", "formula 2/n"],
    stops=SET_NOT_CONVEX_TOUR,
)
def set_not_convex(step_pen: Pen, curve_pen: Pen, *, r: float, n: int) -> Readout:
    """Left: two parabolas, lowest at −1 and +1, but only the three marked positions are allowed. For
    spacings between 1 and 2, each run jumps past its minimum. Right: there the expected loss
    difference is above the formula. From 2 on it is zero, as jumping stops being worthwhile.
    """
    example, grid = cl.examples.opposite_slopes(n), np.linspace(-2.9, 2.9, 59)
    runs = cl.enumerate_runs(
        example.loss, example.pair, [1.0], update=partial(solve_three_point_prox, r)
    )
    difference, bound = runs.loss_difference(example.z).mean, cl.stability_bound(1, n, [1.0])

    step_pen.band([-1, 1], step_pen.y.low, step_pen.y.high, CONTEXT.but(opacity=0.6, name="reach"))
    step_pen.text([0, step_pen.y.high], "within η$L$", CONTEXT.but(name="reach"), "s")
    step_pen.stems([-r, 0, r], SET_Y, step_pen.y.high - 0.6, FAINT_CONTEXT.but(name="guide"))
    step_pen.dots([-r, 0, r], SET_Y, SET_ROLE)
    for u, name in ((-r, "$-r$"), (0, "start"), (r, "$r$")):
        step_pen.label([u, SET_Y], name, SET_ROLE, "s")
    for slope, u, role, name in (
        (1, runs.w[0, 0], ON_S, "on $S$"),
        (-1, runs.w_prime[0, 0], ON_S_PRIME, "on $S'$"),
    ):
        step_pen.line(grid, slope * grid + grid**2 / 2, role)
        step_pen.label([-2.8 * slope, 1.2], name, role, "n")
        step_pen.dots(u, slope * u + u**2 / 2, role.but(size=10))
        step_pen.arrow([0, SET_Y + 0.7], [u, SET_Y + 0.7], role)

    y_max = round_up_limit(
        4 / min(n, 5)
    )  # constant for n ≥ 5, so that the decrease in n is visible
    curve_pen.ylim(-0.05 * y_max, y_max)
    curve_pen.line([0, 2, np.nan, 2, 2.6], [0, 4 / n, np.nan, 0, 0], MEASURED)
    curve_pen.hline(bound, BOUND)
    curve_pen.label_curve(f"formula {format_number(bound)}", along=0, side="ne")
    curve_pen.dots(r, difference, MEASURED.but(size=9))
    curve_pen.label([r, difference], f"exact {format_number(difference)}", MEASURED, "nw")
    return Readout(
        {"each run moves": abs(runs.w[0, 0]), "ηL": 1, "E Δ": difference, "formula 2/n": bound},
        describe_comparison(difference, bound),
    )


OUTCOME_ROLE = CONTEXT.but(name="outcome")
LOSS_NOT_CONVEX_TOUR = [
    Stop(
        "The first step was a hit, which left the [run on $S$](run) at −1 and the "
        "[run on $S'$](twin) at +1. The second step is shared, and its loss is this [plateau](loss).",
        panels=[0],
    ),
    Stop(
        "Each run [slides](slide) outward by 1 if that saves more loss than the move costs. Their "
        "[distance](apart) then grows from 2 to 4, without a hit. Drag the ring: a wide enough "
        "plateau holds them still.",
        adds=["slide", "apart"],
        panels=[0],
        touch="the edge of the plateau",
    ),
    Stop(
        "Two steps have four equally likely [outcomes](outcome). On a convex loss, none could "
        "pass its [pathwise bound](pathwise bound), which allows 2 for each hit. The outcome that "
        "we followed has one hit, and ends at 4.",
        panels=[1],
    ),
    Stop(
        "The [mean](measured) of the four is the expectation of Δ. Drag the ring again. For as long "
        "as the runs slide, that one outcome lifts the mean above the [formula](formula).",
        adds=["measured", "formula"],
        touch="the edge of the plateau",
    ),
]


def solve_plateau_prox(
    edge: float, loss: cl.Loss, z: Observation, w: Array, eta: float, C: cl.Constraint
) -> Array:
    """Return the prox for η = 1. Target 0 encodes the loss −max(0, |w| − edge), and ±1 is ±w."""
    if z[1]:
        return cl.prox_step(loss, z, w, eta)
    # A unit step away from 0 lowers the objective exactly when |w| > edge − 1/2.
    return np.where(np.abs(w) > edge - 0.5, w + np.sign(w), w)


@demo(
    "The loss is not convex",
    panels=[
        Panel("A shared step after a hit", Axis("$w$", -2.6, 2.6), Axis("", -2.1, 0.6, ticks={})),
        Panel(
            "All four outcomes",
            Axis("final distance", 0, 4.5, whole=True),
            Axis("", -0.45, 4.75, ticks={}),
        ),
    ],
    legend={},
    controls={
        "edge": Slider("half-width of the plateau", create_linear_values(0.55, 2, 0.05), 0.75)
    },
    handles=[Handle("the edge of the plateau", ("edge",), at=lambda edge: (edge, 0.0))],
    stops=LOSS_NOT_CONVEX_TOUR,
)
def loss_not_convex(loss_pen: Pen, outcomes_pen: Pen, *, edge: float) -> Readout:
    """Left: a plateau that falls away on both sides. After a hit the runs stand at −1 and +1. If
    the half-width is below 1.5, a shared step then slides them down opposite slopes. Right: the
    final distance in all four outcomes, and its mean, each beside what the theorem would allow.
    """
    # The four outcomes of two steps, from two hits to none.
    pair = cl.Sample([1, 1], [1, 0]).neighbors(0, ([1], -1))
    runs = cl.enumerate_runs(
        cl.Linear(), pair, [1.0, 1.0], update=partial(solve_plateau_prox, edge)
    )
    difference, bound = runs.loss_difference(([1], 1)).mean, cl.stability_bound(1, 2, runs.etas)

    x_pairs = np.array([[-2.6, 2.6], [-edge, edge], [-1, 1], [runs.w[1, 0], runs.w_prime[1, 0]]])
    endpoints, edges, before, after = np.stack(
        [x_pairs, -np.maximum(0, np.abs(x_pairs) - edge)], axis=-1
    )
    loss_pen.path([endpoints[0], *edges, endpoints[1]], INK.but(width=2, name="loss"))
    loss_pen.path(after, SEPARATION_ROLE)
    loss_pen.label_curve(f"{format_number(runs.distances[1, -1])} apart", along=0.5, side="s")
    for i, role, name in ((0, ON_S, "on $S$"), (1, ON_S_PRIME, "on $S'$")):
        offset = np.array([0, 0.18])  # keeps the arrow off the loss curve
        loss_pen.arrow(before[i] + offset, after[i] + offset, role.but(dashes="-", name="slide"))
        loss_pen.points(before[i], role.but(size=10))
        loss_pen.label(before[i] + offset, name, role, "ne" if i else "nw")

    rows = [
        (
            ", then ".join("hit" if hit else "shared" for hit in hits),
            D,
            OUTCOME_ROLE,
            2 * hits.sum(),
            "pathwise bound",
        )
        for hits, D in zip(runs.hits, runs.distances[:, -1], strict=True)
    ]
    rows.append(("mean", difference, MEASURED, bound, "formula"))
    for y, (name, D, role, row_bound, bound_name) in zip(range(4, -1, -1), rows, strict=True):
        outcomes_pen.band([0, D], y - 0.2, y + 0.2, role)
        outcomes_pen.line([0, D, D, 0], y + np.array([-0.2, -0.2, 0.2, 0.2]), role.but(width=1.2))
        outcomes_pen.stems(row_bound, y - 0.3, y + 0.3, BOUND.but(name=bound_name))
        outcomes_pen.text(
            [0, y + 0.15], f"{name}: {format_number(D)}", role.but(color=INK.color), "ne"
        )
    outcomes_pen.label([2, 3.3], "pathwise bound", BOUND.but(name="pathwise bound"), "ne")
    outcomes_pen.label(
        [bound, 0.2], f"formula {format_number(bound)}", BOUND.but(name="formula"), "ne"
    )
    return Readout(
        {"distance after hit, shared": runs.distances[1, -1], "E Δ": difference, "formula": bound},
        describe_comparison(difference, bound),
    )


TARGET_MAGNITUDES = create_linear_values(0.5, 10, 0.5)
SQUARED_ROLE, HUBER_ROLE = RIVAL.but(name="squared"), CONTEXT.but(width=3, name="huber")
NOT_LIPSCHITZ_TOUR = [
    Stop(
        "At a hit, each run moves halfway to its own target: the [run on $S$](run) to $M/2$, and "
        "the [run on $S'$](twin) to $-M/2$. Both are then tested on the [squared loss](squared) "
        "with the target $M$.",
        panels=[0],
    ),
    Stop(
        "Drag the target $M$ to the right. The runs end farther apart, and the loss between them "
        "is steeper too. So the [difference Δ](apart) of their test losses is $M^2$.",
        adds=["apart"],
        panels=[0],
        touch="the target M",
    ),
    Stop(
        "A hit has probability 1/$n$, so the [mean of Δ](squared) is $M^2/n$. Raise $n$. The mean sinks "
        "along with the [formula](bound) for $L$ = 1, but a large enough $M$ still puts it above.",
        panels=[1],
        touch="n",
    ),
    Stop(
        "The [Huber loss](huber) is the squared loss with its slope capped at 1, so the theorem "
        "applies to it. Drag $M$ again. With this loss, the mean of Δ levels off at the "
        "[formula](bound).",
        adds=["huber"],
        touch="the target M",
    ),
]


def step_to_opposite_targets(loss: cl.Loss, magnitudes: Array) -> tuple[Array, Array]:
    """Return the iterates after a step from 0 on targets ±M, and their losses on target M.

    Each array has one row per run, and one column per M in `magnitudes`.
    """
    z_positive, z_negative = (
        (np.ones((len(magnitudes), 1)), sign * magnitudes) for sign in (1, -1)
    )
    iterates = np.array([cl.prox_step(loss, z, [0.0], 1) for z in (z_positive, z_negative)])
    return iterates[..., 0], loss.value(iterates, z_positive)


@demo(
    "The loss is not Lipschitz",
    panels=[
        Panel("The test loss after a hit", Axis("$w$", -6, 11.5), Axis("loss", -12, 125)),
        Panel(
            "As the targets move apart",
            Axis(
                "size of the targets, $M$",
                0.45,
                11,
                log=True,
                ticks={m: f"{m}" for m in (0.5, 1, 2, 5, 10)},
            ),
            Axis(DIFFERENCE_LABEL, 0.015, 150, log=True),
        ),
    ],
    legend={},
    controls={
        "M": Slider("size of the targets, M", TARGET_MAGNITUDES, 5.0),
        "n": SAMPLE_SIZE_SLIDER,
    },
    handles=[Handle("the target M", ("M",), at=lambda M: (M, 0.0))],
    stops=NOT_LIPSCHITZ_TOUR,
)
def not_lipschitz(loss_pen: Pen, curve_pen: Pen, *, M: float, n: int) -> Readout:
    """Left: the squared loss at the target M, and on it the two models after a hit. The Huber loss
    lies below it. Right, on logarithmic axes: as M grows, the expected difference grows without
    limit for the squared loss, and levels off at the bound for the Huber loss.
    """
    grid, readout_values = np.linspace(-6, 11.5, 71), {}
    for name, loss, role in (
        ("squared", cl.Squared(), SQUARED_ROLE),
        ("Huber", cl.Huber(1), HUBER_ROLE),
    ):
        _, (on_S, on_S_prime) = step_to_opposite_targets(loss, np.array(TARGET_MAGNITUDES))
        differences = np.abs(on_S - on_S_prime) / n  # only a hit separates the runs
        difference = readout_values[f"E Δ, {name} loss"] = differences[TARGET_MAGNITUDES.index(M)]
        loss_pen.line(grid, loss.value(grid[:, None], ([1], M)), role)
        loss_pen.label_curve(name, along=0, side="ne")
        curve_pen.line(TARGET_MAGNITUDES, differences, role)
        curve_pen.dots(M, difference, role.but(size=9))
        curve_pen.label(
            [M, difference],
            f"{name}: {format_number(difference)}",
            role,
            "nw" if role is SQUARED_ROLE else "s",
        )
    bound = cl.stability_bound(1, n, [1.0])
    curve_pen.hline(bound, BOUND)
    curve_pen.label_curve("formula", along=0, side="ne")

    (w, w_prime), (low, high) = np.squeeze(step_to_opposite_targets(cl.Squared(), np.array([M])))
    loss_pen.line([w_prime, w, w], [high, high, high], FAINT_CONTEXT.but(name="apart"))
    loss_pen.line([w, w], [low, high], SEPARATION_ROLE.but(width=3))
    loss_pen.label_curve(f"Δ = {format_number(high - low)}", along=0.8, side="e")
    loss_pen.dots(w, low, ON_S.but(size=9))
    loss_pen.dots(w_prime, high, ON_S_PRIME.but(size=9))
    loss_pen.label([w, low], "on $S$", ON_S, "sw")
    loss_pen.label([w_prime, high], "on $S'$", ON_S_PRIME, "sw")
    loss_pen.dots(M, 0, INK)
    loss_pen.label([M, 0], "target $M$", side="ne")
    return Readout(
        readout_values | {"bound for L = 1": bound},
        "For the squared loss E Δ = M²/n, so its supremum over all observations is infinite.",
    )


START_OUTSIDE_TOUR = [
    Stop(
        "On the zero loss, the prox goes to the nearest point of the [set $C$](context). Drag the "
        "start. From outside $C$, the [distance moved](measured) exceeds the lemma's "
        "[displacement bound η$L$](bound), which for this loss is 0.",
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "But the theorem needs only the distance between two runs. In the new panel both leave the "
        "same start, one on the loss $w$ and the other on $-w$. From inside [$C$](context), the "
        "lemma keeps them within [2η$L$](bound) of each other.",
        {"x": 0.5},
    ),
    Stop(
        "Now drag the start far outside [$C$](context). Both runs have a long way to go, but they "
        "go together. From any start, they end within [2η$L$](bound) of each other.",
        {"x": 1.5},
        touch="the start x",
    ),
]


@demo(
    "The start is outside C",
    panels=[
        Panel(
            "One step on the zero loss",
            Axis("start $x$", -2.2, 6.2),
            Axis("distance moved", -0.5, 5.6),
        ),
        Panel(
            "One step on $+w$ and on $-w$",
            Axis("start $x$", -2.2, 6.2),
            Axis("distance between them", -0.15, 2.65),
        ),
    ],
    legend={},
    headline=["moved, zero loss", "apart, losses ±w"],
    controls={"x": Slider("start x", create_linear_values(-2, 6, 0.25), 5.0)},
    handles=[Handle("the start x", ("x",), at=lambda x: (x, np.abs(x - np.clip(x, 0, 1))))],
    stops=START_OUTSIDE_TOUR,
)
def start_outside(displacement_pen: Pen, distance_pen: Pen, *, x: float) -> Readout:
    """Left: with a zero loss the formula allows no movement, yet a start outside C must travel all
    the way to C. Right: two runs that leave the same start on opposite losses still end within 2ηL
    of each other, wherever that start is.
    """
    grid = np.array(create_linear_values(-2, 6, 0.25))
    w_zero, w_plus, w_minus = (
        cl.prox_step(cl.Linear(), ([1], slope), grid[:, None], 1, cl.Box(0, 1))[:, 0]
        for slope in (0, 1, -1)
    )
    x_index = round(4 * (x + 2))
    displacement = np.abs(w_zero - grid)
    distance = np.abs(w_plus - w_minus)
    for pen, values, bound, name in (
        (displacement_pen, displacement, 0, "η$L$"),
        (distance_pen, distance, 2, "2η$L$"),
    ):
        pen.band([0, 1], -1, 6, CONTEXT)
        pen.text([0.5, pen.y.high], "$C$", side="s")
        pen.line(grid, values, MEASURED)
        pen.hline(bound, BOUND)
        pen.label_curve(f"{name} = {bound}")
        pen.dots(x, values[x_index], MEASURED.but(size=9))
        pen.label([x, values[x_index]], format_number(values[x_index]), MEASURED, "nw")
    return Readout(
        {
            "moved, zero loss": displacement[x_index],
            "formula ηL": 0,
            "apart, losses ±w": distance[x_index],
            "formula 2ηL": 2,
        },
        "The start is in C, so the lemma applies."
        if 0 <= x <= 1
        else "The displacement bound fails, but the two runs make the long trip together.",
    )
