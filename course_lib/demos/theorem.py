"""Lesson 3: the pathwise bound in one trial, and the bound on the mean over many."""

from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.demos.common import (
    FAINT_CONTEXT,
    LOSSES,
    STEP_AXIS,
    UNLABELED_AXIS,
    create_step_size_slider,
    draw_estimates,
    draw_histogram,
    draw_pathwise_bound,
)
from course_lib.display import (
    Axis,
    Choice,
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
    INK,
    MEASURED,
    ON_S,
    ON_S_PRIME,
    REPLACED,
    RIVAL,
)
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array
from course_lib.theory.estimates import estimate_rare_event_mean
from course_lib.theory.experiments.runs import compute_unobserved_hit_distance

STEP_COUNT, TRIAL_COUNT, PLOTTED_TRIAL_COUNT = 20, 1000, 25
STEP_BOUND_ROLE = RIVAL.but(dashes="-", marker="v", width=1.6, size=12, hollow=True, name="allowed")
DISTANCE_BEFORE_LABEL = "before, D_t"
DISTANCE_AFTER_LABEL = "after, D_{t+1}"
STEP_BOUND_LABEL = "bound for this step"
MEAN_LABEL = "mean of Δ [95% interval]"
NO_HIT_LABEL = "trials with no hit"
ABOVE_BOUND_LABEL = "trials with Δ above the bound"


@lru_cache(maxsize=4)
def _simulate_coupled_runs(loss: str, eta: float, seed: int) -> cl.Runs:
    """Simulate one trial with L = 1 for `STEP_COUNT` steps. Every frame shows a prefix of it."""
    example, etas = cl.examples.two_clouds(6, loss=LOSSES[loss]), cl.constant_steps(eta, STEP_COUNT)
    return cl.simulate_runs(example.loss, example.pair, etas, trials=1, seed=seed, keep_paths=True)


def _describe_step(
    is_hit: bool, distance_before: float, distance_after: float, step_bound: float
) -> str:
    """Return the note that names the result behind a step's bound, and the change in distance."""
    if is_hit:
        justification = (
            "A hit: I_t = k = 1, so the runs use different losses. Each moves by at most ηL, so "
            f"the new distance is at most D_t + 2ηL = {format_number(step_bound)}."
        )
    elif distance_before == 0:
        return "A shared step from one point: both runs use one loss, so they stay together."
    else:
        justification = (
            "A shared step: I_t ≠ k, so both runs use one loss. By nonexpansiveness, D_{t+1} ≤ D_t."
        )
    if np.isclose(distance_after, distance_before, rtol=0, atol=1e-9):
        return f"{justification} The distance stays the same."
    change = "rises" if distance_after > distance_before else "falls"
    return f"{justification} The distance {change} by {format_number(abs(distance_after - distance_before))}."


COUPLED_RUNS_TOUR = [
    Stop(
        "Each point of this plane is a model $w$. The [run on $S$](run) and the "
        "[run on $S'$](twin) start from the same one. The first four steps are shared, so both "
        "runs use the same loss each time, and trace a single path.",
        {"t": 4, "framed_step_count": 6},
        panels=[0],
    ),
    Stop(
        "The fifth step is a hit, and the runs use different losses. Both step from the centre of "
        "this [circle](reach) of radius η$L$, and stay inside it. So for any η, their "
        "[distance](measured) grows by at most 2η$L$.",
        {"t": 5, "framed_step_count": 6},
        panels=[0],
        touch="eta",
        numbers=[DISTANCE_AFTER_LABEL, STEP_BOUND_LABEL],
    ),
    Stop(
        "The sixth step is shared again. The runs use one loss from two different points, and the "
        "prox is nonexpansive: their [distance](measured) can fall or stay the same, but cannot "
        "rise. Try it with each loss.",
        {"t": 6, "framed_step_count": 6},
        panels=[0],
        touch="loss",
        numbers=[DISTANCE_BEFORE_LABEL, DISTANCE_AFTER_LABEL],
    ),
    Stop(
        "The digits are the index sequence, and each 1 is a [hit](replaced). The "
        "[staircase](bound) rises by 2η$L$ at each hit, and is flat otherwise. Press **Next**: the "
        "[distance](measured) obeys the [bound for each step](allowed), so it never passes the "
        "staircase.",
        {"t": 9},
        panels=[1],
        touch="Next",
        note=True,
    ),
    Stop(
        "With the linear loss $y$⟨$a$, $w$⟩, a shared step moves both runs by the same vector, and "
        "the [distance](measured) lies on the [staircase](bound) throughout. So a proof cannot "
        "count on any help from the shared steps. Press **Draw again** for other indices.",
        {"t": STEP_COUNT, "loss": "linear"},
        touch="Draw again",
    ),
]


@demo(
    "The proof, one step at a time",
    panels=[
        Panel("The coupled runs", UNLABELED_AXIS, UNLABELED_AXIS),
        Panel("The indices $I_t$, and the distance", STEP_AXIS, Axis("distance $D_t$"), width=1.4),
    ],
    legend={"hit": (REPLACED, "dots"), STEP_BOUND_LABEL: (STEP_BOUND_ROLE, "line dots")},
    controls={
        "t": Timeline("step t", STEP_COUNT, 16),
        "eta": Slider("step size η", create_linear_values(0.1, 1, 0.05), 0.4),
        "loss": Choice("loss", ["absolute", "hinge", "logistic", "linear"], "hinge"),
    },
    memory={"framed_step_count": STEP_COUNT},  # the left panel's limits cover this many steps
    headline=[DISTANCE_BEFORE_LABEL, DISTANCE_AFTER_LABEL, STEP_BOUND_LABEL],
    stops=COUPLED_RUNS_TOUR,
)
def twin_paths(
    path_pen: Pen,
    distance_pen: Pen,
    *,
    t: int,
    eta: float,
    loss: str,
    framed_step_count: int,
    seed: int,
) -> Readout:
    """Left: two runs on samples of six points that differ in the first. They share one path until
    the first hit. Right: the index sequence, and below it the distance between the runs, under
    the pathwise bound, a staircase that rises by 2ηL at each hit. The present step is shaded, and
    a triangle marks the largest distance that the proof allows after it.
    """
    runs = _simulate_coupled_runs(loss, eta, seed)
    assert runs.paths is not None
    coupled_paths, hits = runs.paths[:, 0], runs.hits[0]
    is_hit, (distance_before, distance_after) = hits[t - 1], runs.distances[0, t - 1 : t + 1]
    step_bound = distance_before + 2 * eta * is_hit
    heading_role = REPLACED if is_hit else INK

    # Keep the limits constant during playback. They include the circles and the heading.
    last_step = STEP_COUNT if t > framed_step_count else framed_step_count
    centres = coupled_paths[:, :last_step][:, hits[:last_step]].reshape(-1, 2)
    bounding_points = np.vstack([*coupled_paths[:, : last_step + 1], centres - eta, centres + eta])
    heading_point = bounding_points.max(axis=0) + np.array([0, 0.08 * np.ptp(bounding_points)])
    path_pen.fit_limits(np.vstack([bounding_points, heading_point]))
    path_pen.path(coupled_paths[:, t], MEASURED.but(width=7, opacity=0.35))  # wider than the arrows
    path_pen.path(coupled_paths[:, t - 1], MEASURED.but(width=1.2, opacity=0.5))
    for path, role in zip(coupled_paths, (ON_S, ON_S_PRIME), strict=True):
        path_pen.path(path[:t], role.but(width=1.2, opacity=0.45))
        if is_hit:  # the corollary uses only that each run moves by at most ηL
            path_pen.path(compute_circle(path[t - 1], eta), STEP_BOUND_ROLE.but(name="reach"))
        path_pen.arrow(path[t - 1], path[t], role)
        path_pen.points(path[t], role.but(size=5))
    path_pen.label(coupled_paths[0, 0], "start", side="s")
    label_sides = ("ne", "se") if coupled_paths[0, t, 1] >= coupled_paths[1, t, 1] else ("se", "ne")
    path_pen.label(coupled_paths[0, t], "on $S$", ON_S, label_sides[0])
    path_pen.label(coupled_paths[1, t], "on $S'$", ON_S_PRIME, label_sides[1])
    heading = "hit: two losses" if is_hit else "shared: one loss"
    path_pen.text(
        [(path_pen.x.low + path_pen.x.high) / 2, path_pen.y.high], heading, heading_role, "s"
    )

    bounds = draw_pathwise_bound(
        distance_pen, runs, 1, last_step=t, top_margin=0.3, labels=("distance", "staircase")
    )
    y_max = distance_pen.y.high
    distance_pen.band([t, t + 1], -y_max, y_max, REPLACED if is_hit else CONTEXT)
    distance_pen.line([t, t + 1], [distance_before, step_bound], STEP_BOUND_ROLE)
    distance_pen.dots(t + 1, step_bound, STEP_BOUND_ROLE)
    distance_pen.dots(t + 1, distance_after, MEASURED.but(size=4))
    for step, index in enumerate(runs.indices[0, :t], start=1):
        distance_pen.text(
            [step + 0.5, 0.94 * y_max], str(index + 1), REPLACED if hits[step - 1] else INK
        )

    return Readout(
        {
            "index drawn, I_t": int(runs.indices[0, t - 1]) + 1,
            DISTANCE_BEFORE_LABEL: distance_before,
            DISTANCE_AFTER_LABEL: distance_after,
            STEP_BOUND_LABEL: step_bound,
            "pathwise bound": bounds[t],
        },
        _describe_step(is_hit, distance_before, distance_after, step_bound),
    )


MANY_RUNS_TOUR = [
    Stop(
        f"Here are {PLOTTED_TRIAL_COUNT} [trials](context) of the worked example, each with its "
        "own index sequence. In each, the loss difference Δ stays at zero until the first hit, and "
        "then jumps. Press **Draw again** for other indices.",
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        f"The [mean](measured) of {TRIAL_COUNT} trials rises steadily, and the thin band round it is "
        "its 95% interval. The mean estimates the expectation of Δ, and that is all that the "
        "theorem's [bound](bound) limits.",
        adds=["measured", "bound"],
        panels=[0],
    ),
    Stop(
        "The new panel shows where the [trials](context) end. Most have no hit, and make the spike at "
        "zero. Nearly all the others end above the [bound](bound), and the zeros bring the "
        "[mean](measured) down.",
        numbers=[NO_HIT_LABEL, ABOVE_BOUND_LABEL],
    ),
    Stop(
        "Lower $n$, and hits become common. The spike at zero goes, and the [trials](context) "
        "gather round their [mean](measured). The [bound](bound) is proportional to 1/$n$.",
        touch="n",
        numbers=[NO_HIT_LABEL],
    ),
    Stop(
        "With $n$ = 1000 and only five steps, the [mean](measured) rests on a handful of hits, and its "
        "interval is wide. Press **Draw again** several times. The estimate sometimes crosses the "
        "[bound](bound), but the expectation never does.",
        {"n": 1000, "T": 5},
        drops=["context"],
        panels=[0],
        touch="Draw again",
    ),
]


@demo(
    "Many runs",
    panels=[
        Panel(
            "The trials, during training",
            Axis("steps taken", whole=True),
            Axis(r"loss difference $\Delta$"),
        ),
        Panel(
            f"Where all {TRIAL_COUNT} trials end",
            Axis(r"final $\Delta$"),
            Axis("share of trials", 0, 1.05),
        ),
    ],
    legend={"single trials": (CONTEXT, "line")},
    controls={
        "n": Slider("sample size n", [5, 10, 20, 30, 50, 70, 100, 150, 200, 500, 1000], 100),
        "L": Slider("Lipschitz constant L", create_linear_values(0.5, 4, 0.25), 2.0),
        "T": Slider("steps T", [1, 2, 5, *range(10, 101, 10)], 50),
        "eta": create_step_size_slider(0.01, 0.001, 0.5),
        "loss": Choice("loss", ["hinge", "logistic", "absolute"], "hinge"),
    },
    presets={"Rare hits": {"n": 1000, "T": 5}, "Many hits": {"n": 10, "T": 100}},
    headline=[MEAN_LABEL, NO_HIT_LABEL, ABOVE_BOUND_LABEL],
    stops=MANY_RUNS_TOUR,
)
def many_runs(
    path_pen: Pen, histogram_pen: Pen, *, n: int, L: float, T: int, eta: float, loss: str, seed: int
) -> Readout:
    """Left: the loss difference in single trials, which jumps at hits, the mean of all trials with
    its interval, and the theorem's bound on the expectation. Right: a histogram of the final loss
    difference, with the same mean and bound. Single trials may lie far beyond the bound.
    """
    example, etas = cl.examples.two_clouds(n, L, LOSSES[loss]), cl.constant_steps(eta, T)
    runs = cl.simulate_runs(
        example.loss, example.pair, etas, trials=TRIAL_COUNT, seed=seed, keep_paths=True
    )
    assert runs.paths is not None
    estimate, bound = runs.loss_difference(example.z), cl.stability_bound(L, n, etas)

    def compute_loss_differences(coupled_paths: Array) -> Array:
        losses, losses_prime = example.loss.value(coupled_paths, example.z)
        return np.abs(losses - losses_prime)

    # The theorem holds for every horizon, so estimate the mean at intermediate steps too.
    times = np.arange(0, T + 1, max(1, T // 10))
    unobserved_hit_margin = L * compute_unobserved_hit_distance(runs.sgd, runs.pair, TRIAL_COUNT)
    estimates = [
        estimate_rare_event_mean(values, unobserved_hit_margin if t else 0)
        for t, values in zip(
            times, compute_loss_differences(runs.paths[:, :, times]).T, strict=True
        )
    ]
    plotted_differences = compute_loss_differences(runs.paths[:, :PLOTTED_TRIAL_COUNT])
    # If T/n < 0.01, a trial with a hit would dominate the y scale, so let it be clipped.
    max_plotted_difference = 3 * bound if T / n < 0.01 else plotted_differences.max()
    y_max = round_up_limit(
        max(max_plotted_difference, bound, *(step_estimate.high for step_estimate in estimates))
    )
    path_pen.xlim(0, T)
    path_pen.ylim(-0.03 * y_max, y_max)
    path_pen.lines(np.arange(T + 1), plotted_differences, FAINT_CONTEXT)
    draw_estimates(path_pen, times, estimates)
    path_pen.label_curve(f"mean {format_number(estimate.mean, 3)}", side="sw")
    path_pen.line([0, T], [0, bound], BOUND)
    path_pen.label_curve(f"bound {format_number(bound, 3)}")

    x_max = round_up_limit(max(estimate.values.max(), bound))
    histogram_pen.xlim(-0.03 * x_max, 1.03 * x_max)
    draw_histogram(histogram_pen, estimate.values, 0, x_max)
    histogram_pen.band([estimate.low, estimate.high], 0, 2, MEASURED)
    histogram_pen.vline(estimate.mean, MEASURED.but(width=1.4))
    histogram_pen.label_curve("mean", along=0.93, side="e")
    histogram_pen.line(bound, [0, 0.8], BOUND)  # stops below the mean's label
    histogram_pen.label_curve("bound", along=0.9, side="e")
    return Readout(
        {
            MEAN_LABEL: estimate,
            "bound 2L²ηT/n": bound,
            NO_HIT_LABEL: f"{np.mean(~runs.hits.any(axis=1)):.1%}",
            ABOVE_BOUND_LABEL: f"{np.mean(estimate.values > bound):.1%}",
        },
        "The theorem limits the expectation of Δ, not single trials."
        if estimate.mean <= bound
        else "These trials happened to hold more hits than usual, so their mean is above the bound. "
        "The interval shows how uncertain that mean is. The expectation obeys the bound.",
    )
