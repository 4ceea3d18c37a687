"""Lesson 4: examples that attain the stability bound."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import (
    FAINT_CONTEXT,
    LOSSES,
    SAMPLERS,
    SCHEDULES,
    STEP_AXIS,
    compute_mean_distance_bounds,
    compute_unit_vector,
    create_plane_panel,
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
from course_lib.display.pen import compute_circle, round_up_limit
from course_lib.display.style import (
    BOUND,
    CONTEXT,
    MEASURED,
    ON_S,
    ON_S_PRIME,
    REPLACED,
    TEST_POINT,
)
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array

EXACT_MEAN_LABEL, ONE_STEP_BOUND_LABEL = "E Δ, exactly", "bound 2L²η/n"
ONE_STEP_TOUR = [
    Stop(
        "Each column is one outcome of the draw, and shows where the [run on $S$](run) and the "
        "[run on $S'$](twin) land. They part only if the first index is drawn. Their "
        "[distance](measured) is then 2η$L$.",
        panels=[0],
    ),
    Stop(
        "In the new panel each outcome has a [bar](bar), as wide as its probability and as high "
        "as its Δ. Four of the five have no height. The expectation of Δ is the total area.",
        numbers=[EXACT_MEAN_LABEL],
    ),
    Stop(
        "The low [rectangle](bound) is as high as the theorem's bound and has width 1, so its area "
        "is the bound. Change η. The rectangle and the [bar](bar) always have the same area.",
        adds=["bound"],
        touch="eta",
        room={"eta": 0.4},
        numbers=[EXACT_MEAN_LABEL, ONE_STEP_BOUND_LABEL],
    ),
    Stop(
        "Raise $n$: the [bar](bar) gets narrower, but no lower. A larger sample makes a hit "
        "rarer, not gentler.",
        touch="n",
        numbers=[EXACT_MEAN_LABEL, ONE_STEP_BOUND_LABEL],
    ),
    Stop(
        "Double $L$. The runs land twice as far apart, and the test loss is twice as steep, so Δ "
        "at a [hit](bar) is four times as large. That is why the bound has $L$².",
        touch="L",
        room={"L": 2},
        numbers=[EXACT_MEAN_LABEL, ONE_STEP_BOUND_LABEL],
    ),
]


@demo(
    "Every outcome of one step",
    panels=[
        Panel("Where the runs land", Axis("index drawn, $I_1$", whole=True), Axis("position")),
        Panel("Expectation is area", Axis("probability", 0, 1), Axis(r"$\Delta$")),
    ],
    legend={},
    controls={
        "n": Slider("sample size n", range(1, 21), 5),
        "eta": Slider("step size η", create_linear_values(0.05, 1, 0.05), 0.2),
        "L": Slider("Lipschitz constant L", create_linear_values(0.25, 3, 0.25), 1.0),
    },
    headline=["probability of a hit", EXACT_MEAN_LABEL, ONE_STEP_BOUND_LABEL],
    stops=ONE_STEP_TOUR,
)
def one_step(iterate_pen: Pen, area_pen: Pen, *, n: int, eta: float, L: float) -> Readout:
    """Left: for each possible index, where the two runs land. They part only when the first index
    is drawn. Right: one tall bar of width 1/n, whose area is the expected loss difference, and a
    low rectangle of width 1, whose area is the bound. The areas are equal.
    """
    example = cl.examples.opposite_slopes(n, L)
    runs = cl.enumerate_runs(example.loss, example.pair, [eta])
    difference, bound = runs.loss_difference(example.z), cl.stability_bound(L, n, [eta])

    indices, y_max = np.arange(1, n + 1), round_up_limit(1.6 * eta * L)
    iterate_pen.xlim(0.4, n + 0.6)
    iterate_pen.ylim(-y_max, y_max)
    iterate_pen.hline(0, FAINT_CONTEXT)
    iterate_pen.stems(indices, runs.w[:, 0], runs.w_prime[:, 0], MEASURED)
    iterate_pen.dots(indices, runs.w[:, 0], ON_S)
    iterate_pen.dots(indices, runs.w_prime[:, 0], ON_S_PRIME.but(size=11))
    iterate_pen.label([1, runs.w[0, 0] - 0.05 * iterate_pen.y.high], "on $S$", ON_S, "s")
    iterate_pen.label(
        [1, runs.w_prime[0, 0] + 0.1 * iterate_pen.y.high], "on $S'$", ON_S_PRIME, "n"
    )
    iterate_pen.label([1.05, 0], f"2η$L$ = {format_number(runs.distances[0, -1])}", MEASURED, "ne")
    hit_difference = difference.values[0]
    area_pen.ylim(0, round_up_limit(1.1 * hit_difference))
    area_pen.stems(indices / n, 0, hit_difference, FAINT_CONTEXT.but(opacity=0.3))
    area_pen.bars(np.arange(n + 1) / n, difference.values, MEASURED.but(name="bar"))
    area_pen.band([0, 1], 0, bound, BOUND.but(opacity=0.5))
    area_pen.label([0, hit_difference], f"hit: Δ = {format_number(hit_difference)}", MEASURED)
    area_pen.hline(bound, BOUND)
    area_pen.label_curve(f"bound {format_number(bound)}")
    return Readout(
        {
            "Δ at a hit": hit_difference,
            "probability of a hit": 1 / n,
            EXACT_MEAN_LABEL: difference,
            ONE_STEP_BOUND_LABEL: bound,
        },
        "Nothing here is simulated: the expectation is a sum over all the outcomes.",
    )


ORIGINAL_POINT_ROLE = REPLACED.but(hollow=True, name="old")
PROJECTION_ROLE = MEASURED.but(width=7, opacity=0.45, name="projection")
TEST_MARKER_RADIUS = 1.28  # outside the unit disc, so it cannot overlap the observations
WORST_CASE_SETTINGS, SCORE_LABEL = {"angle": 180, "length": 1.0, "test": 0}, "your score"
BEAT_THE_BOUND_TOUR = [
    Stop(
        "The [old point](old) gives way to the [replacement](replaced), and three "
        "[others](context) are shared. The test point lies on the circle, in the direction of the "
        "[cross](test). Drag the replacement, and raise your score as far as you can.",
        panels=[0],
        touch="the replacement",
        numbers=[SCORE_LABEL],
    ),
    Stop(
        "With the replacement back at its start, turn the [test direction](test). The new panel "
        "shows the [expectation](measured) for every direction. With this replacement, none reaches "
        "the [bound](bound).",
        touch="the test point",
        numbers=[SCORE_LABEL],
    ),
    Stop(
        "Now the test line passes through the [old point](old). Project the segment between the "
        "two stars on that line: your score is the length of the [projection](projection), divided "
        "by the diameter. Drag the [replacement](replaced): a full score needs it on the circle, "
        "opposite the old point.",
        {"test": 0},
        adds=["projection"],
        panels=[0],
        touch="the replacement",
        numbers=[SCORE_LABEL],
    ),
    Stop(
        "Keep these best points, and change the loss. The logistic loss never has its full slope, "
        "and the hinge goes flat once the prediction reaches 1. With either, the "
        "[expectation](measured) falls short of the [bound](bound).",
        WORST_CASE_SETTINGS,
        drops=["projection"],
        touch="loss",
        numbers=[SCORE_LABEL],
    ),
    Stop(
        "Until the prediction reaches 1, the hinge is linear. Lower η. At 0.2 or less, four steps "
        "cannot go that far, and the [expectation](measured) meets the [bound](bound) again.",
        WORST_CASE_SETTINGS | {"loss": "hinge"},
        touch="eta",
        numbers=[SCORE_LABEL],
    ),
]


@demo(
    "Try to beat the bound",
    panels=[
        create_plane_panel("Feature vectors, of length at most 1", (-1.5, 1.5), (-1.45, 1.45)),
        Panel(
            "The result for every test direction",
            Axis(
                "angle of the test point",
                -10,
                370,
                ticks={degrees: f"{degrees}°" for degrees in range(0, 361, 90)},
            ),
            Axis(r"$\mathrm{E}\,\Delta$"),
        ),
    ],
    legend={},
    controls={
        "angle": Slider("replacement's angle", range(0, 361, 5), 110),
        "length": Slider("its length", create_linear_values(0, 1, 0.05), 0.8),
        "test": Slider("test point's angle", range(0, 361, 10), 40),
        "eta": Slider("step size η", create_linear_values(0.1, 2, 0.1), 0.5),
        "loss": Choice("loss", ["linear", "hinge", "logistic"], "linear"),
    },
    presets={"Best possible": WORST_CASE_SETTINGS},
    handles=[
        Handle(
            "the replacement",
            ("angle", "length"),
            at=lambda angle, length: length * compute_unit_vector(angle).T,
        ),
        Handle(
            "the test point",
            ("test",),
            at=lambda test: TEST_MARKER_RADIUS * compute_unit_vector(test).T,
        ),
    ],
    stops=BEAT_THE_BOUND_TOUR,
)
def beat_the_bound(
    disc_pen: Pen, score_pen: Pen, *, angle: int, length: float, test: int, eta: float, loss: str
) -> Readout:
    """Left: four observations in the unit disc, a replacement for the rightmost, and the direction
    of the test point. Right: the exact expected loss difference for every such direction. The curve
    can touch the bound but never crosses it.
    """
    f, etas, angles = LOSSES[loss], cl.constant_steps(eta, 4), np.arange(0.0, 361, 5)
    S = cl.Sample([[1.0, 0.0], [0.2, 0.6], [-0.5, 0.3], [0.3, -0.6]], np.ones(4))
    replacement = length * compute_unit_vector(angle)
    runs = cl.enumerate_runs(f, S.neighbors(0, (replacement, 1.0)), etas)
    means = runs.mean_differences(cl.Sample(compute_unit_vector(angles), np.ones_like(angles)))
    mean, bound = means[test // 5], cl.stability_bound(1, S.n, etas)

    disc_pen.path(compute_circle((0, 0), 1), FAINT_CONTEXT)
    disc_pen.points(S.features[1:], CONTEXT.but(size=7))
    if loss == "linear":  # the expected hit count is 1, so E Δ is η times the projected length
        _draw_projection(
            disc_pen, np.array([S.features[0], replacement]), compute_unit_vector(test)
        )
    disc_pen.path(
        np.outer([-1, TEST_MARKER_RADIUS], compute_unit_vector(test)), TEST_POINT.but(opacity=0.6)
    )
    disc_pen.path([S.features[0], replacement], REPLACED.but(opacity=0.8))
    for point, label, role, side in (
        (replacement, "replacement", REPLACED, "n"),
        (S.features[0], "old point", ORIGINAL_POINT_ROLE, "sw"),
        (TEST_MARKER_RADIUS * compute_unit_vector(test), "test", TEST_POINT, "ne"),
    ):
        disc_pen.points(point, role)
        disc_pen.label(point, label, role, side)
    score_pen.ylim(0, 1.2 * bound)  # scale to the bound, so height is proportional to the score
    score_pen.hline(bound, BOUND)
    score_pen.label_curve(f"bound {format_number(bound)}", along=0.25, side="n")
    score_pen.line(angles, means, MEASURED)
    score_pen.dots(test, mean, TEST_POINT)
    return Readout(
        {EXACT_MEAN_LABEL: mean, "bound": bound, SCORE_LABEL: f"{mean / bound:.1%}"},
        "Equality. Every inequality in the proof is tight here, and none can go further."
        if np.isclose(mean, bound)
        else f"Exact over all {len(runs.indices)} sequences of indices, with n = T = 4 and every "
        "target equal to 1.",
    )


def _draw_projection(pen: Pen, points: Array, unit_vector: Array) -> None:
    """Draw the orthogonal projection of the segment `points` onto the span of `unit_vector`."""
    projections = np.outer(points @ unit_vector, unit_vector)
    pen.path(projections, PROJECTION_ROLE)
    for point, projection in zip(points, projections, strict=True):
        pen.path([point, projection], PROJECTION_ROLE.but(width=1, opacity=0.4))


EVERY_HORIZON_TOUR = [
    Stop(
        "The first step has two outcomes. At a hit the runs move in opposite directions, and their "
        "[distance](measured) rises by 2η₁$L$. Otherwise they move together, and it stays at zero.",
        {"t": 1},
        panels=[0],
    ),
    Stop(
        "Press **Next**, and every [branch](measured) splits again. It rises if the step is a hit, "
        "and stays level if the step is shared. No branch ever comes down.",
        {"t": 2},
        panels=[0],
        touch="Next",
    ),
    Stop(
        "The dotted lines are the [pathwise bounds](bound), one for each pattern of hits. Every "
        "[branch](measured) lies exactly on its own bound, whichever schedule you choose.",
        adds=["bound"],
        panels=[0],
        touch="schedule",
    ),
    Stop(
        "Weight each branch by its probability to get the [expectation](mean), in the new panel. "
        "It lies on the [bound](bound) after every step, whatever $n$ is. With $L$ = 1, Δ is this "
        "same distance.",
        touch="n",
        room={"n": 2},
    ),
]


@demo(
    "Exact at every step",
    panels=[
        Panel("Every possible run", STEP_AXIS, Axis("distance $D_t$")),
        Panel("Their expectation", STEP_AXIS, Axis(r"$\mathrm{E}\,D_t$")),
    ],
    legend={"bounds": (BOUND, "line")},
    controls={
        "t": Timeline("step t", lambda T: T),
        "T": Slider("steps T", range(1, 7), 4),
        "n": Slider("sample size n", [2, 3, 4], 3),
        "schedule": Choice("schedule, with η₀ = 0.5", list(SCHEDULES), "η₀/t"),
        "sampler": Choice("sampler", list(SAMPLERS), "with replacement"),
    },
    folded=["T", "n", "sampler"],
    stops=EVERY_HORIZON_TOUR,
)
def every_horizon(
    path_pen: Pen, mean_pen: Pen, *, t: int, T: int, n: int, schedule: str, sampler: str
) -> Readout:
    """Left: the distance for every pattern of hits, with opposite linear losses. Each lies exactly
    on its pathwise bound. Right: the expected distance at each step, which lies exactly on the
    bound for the mean.
    """
    example, all_etas = cl.examples.opposite_slopes(n), SCHEDULES[schedule](0.5, T)
    etas = all_etas[:t]
    times = np.arange(1, t + 2)
    mean_bounds = compute_mean_distance_bounds(all_etas, n)
    runs = cl.enumerate_runs(example.loss, example.pair, etas, sampler=SAMPLERS[sampler])
    _, pattern_indices = np.unique(runs.hits @ 2 ** np.arange(t), return_index=True)
    pathwise_bounds = cl.distance_bounds(1, etas, runs.hits[pattern_indices])

    for pen, y_max in ((path_pen, n * mean_bounds[-1]), (mean_pen, 1.1 * mean_bounds[-1])):
        pen.xlim(0.8, T + 1.2)
        pen.ylim(-0.22 * round_up_limit(y_max), round_up_limit(y_max))
    path_pen.lines(times, runs.distances[pattern_indices], MEASURED.but(width=1.8))
    path_pen.lines(times, pathwise_bounds, BOUND.but(dashes=(0, (1, 3))))
    final_distances = runs.distances[:, -1]
    for distance, side in ((final_distances.max(), "nw"), (final_distances.min(), "sw")):
        has_distance = np.isclose(final_distances, distance)
        probability = np.average(has_distance, weights=runs.probabilities)
        path_pen.label(
            [t + 1, distance], f"probability {format_number(probability, 2)}", MEASURED, side
        )
    mean_pen.line(np.arange(1, T + 2), mean_bounds, BOUND)
    mean_pen.label_curve("bound", along=0.4)
    means = np.average(runs.distances, axis=0, weights=runs.probabilities)
    mean_pen.dots(times, means, MEASURED.but(size=8, name="mean"))
    mean_pen.label([t + 1, means[-1]], f"mean {format_number(means[-1])}", MEASURED, "nw")
    return Readout(
        {
            "index sequences so far": len(runs.indices),
            "E Δ after step t, exactly": runs.loss_difference(example.z),
            "bound after step t": cl.stability_bound(1, n, etas),
        },
        "With no constraint, a shared linear step moves both runs by the same amount, so no "
        "distance is ever lost.",
    )
