"""The effect of one explicit step on a distance, at a kink and on a smooth loss."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import UNLABELED_AXIS, UPDATES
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
from course_lib.display.style import CONTEXT, INK, MEASURED, ON_S, ON_S_PRIME, RIVAL
from course_lib.display.text import format_number

ZERO_TARGET_OBSERVATION = ([1.0], 0.0)  # its absolute loss is |w|
UPDATE_ROLES = {"proximal": MEASURED, "explicit": RIVAL}
START_VALUES = [
    *create_linear_values(-1.5, -0.1, 0.1),
    -0.01,
    0.01,
    *create_linear_values(0.1, 1.5, 0.1),
]  # excludes the kink
HANDLE_HEIGHTS = (1.65, 2.45)  # distinct, so that the handles of nearby starts do not overlap

OVERSHOOT_TOUR = [
    Stop(
        "This is the [loss](ink) |$w$|, with its kink at 0. An [explicit step](run) takes the slope "
        "at its start $x$, and follows that slope downhill until $w$ has changed by η. Drag the start.",
        {"x": 1.2, "eta": 0.7},
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "A [second run](twin) steps on the same loss, from the same side of the kink. It has the same "
        "slope, so it makes the same move. Whatever η is, the [distance](rival) stays as it was.",
        {"x": 1.2, "x_prime": 0.4, "eta": 0.3},
        adds=["twin", "rival"],
        panels=[0],
        touch="eta",
        numbers=["distance before"],
    ),
    Stop(
        "Now the starts are 0.02 apart, on opposite sides of the kink. Each run follows its slope "
        "past the place where that slope ends, and they cross. This shared step raises their "
        "[distance](rival) to 2η − 0.02.",
        panels=[0],
        touch="eta",
        numbers=["distance before"],
    ),
    Stop(
        "A proximal step goes the same way, but its [end](measured) is never beyond the kink. Drag "
        "the start anywhere: the proximal step never increases the distance.",
        {"x": 0.5, "x_prime": -0.3},
        adds=["measured"],
        panels=[0],
        touch="the start x",
        numbers=["distance before"],
    ),
    Stop(
        "The new panel plots each step as a map, from its start to its end. The "
        "[explicit map](rival) jumps at 0, so it can stretch a small distance by any factor. The "
        "[proximal map](measured) is flat there.",
        touch="eta",
    ),
]


@demo(
    "Overshooting a kink",
    panels=[
        Panel(
            "One step on $|w|$",
            Axis("$w$", -1.7, 1.7, whole=True),
            Axis("", -2.25, 2.9, ticks={}),
            width=1.4,
        ),
        Panel("The two maps", Axis("start", -1.6, 1.6), Axis("end", -1.6, 1.6)),
    ],
    legend={},
    controls={
        "x": Slider("start x", START_VALUES, 0.01),
        "x_prime": Slider("start x′", START_VALUES, -0.01),
        "eta": Slider("step size η", create_linear_values(0.05, 1.5, 0.05), 1.0),
    },
    presets={"Same side": {"x": 1.2, "x_prime": 0.4}},
    handles=[
        Handle("the start x", ("x",), at=lambda x: (x, HANDLE_HEIGHTS[0])),
        Handle("the start x′", ("x_prime",), at=lambda x_prime: (x_prime, HANDLE_HEIGHTS[1])),
    ],
    stops=OVERSHOOT_TOUR,
)
def overshoot(graph_pen: Pen, map_pen: Pen, *, x: float, x_prime: float, eta: float) -> Readout:
    """Left: on the graph of the absolute value, explicit steps from either side of the kink follow
    their slopes past it and fly apart, while proximal steps stop on it. Right: the explicit map
    jumps at 0, and the proximal map is flat there.
    """
    starts, ends = np.array([x, x_prime]), {}
    breakpoints = np.array([1e-9, eta, 1.6])  # each map is affine between these values
    for name, update in UPDATES.items():
        ends[name] = np.ravel(update(cl.Absolute(), ZERO_TARGET_OBSERVATION, starts[:, None], eta))
        map_values = np.ravel(
            update(cl.Absolute(), ZERO_TARGET_OBSERVATION, breakpoints[:, None], eta)
        )
        map_pen.lines([breakpoints, -breakpoints], [map_values, -map_values], UPDATE_ROLES[name])
        map_pen.dots(starts, ends[name], UPDATE_ROLES[name].but(size=9))
    map_pen.label([0, eta], "explicit", RIVAL, "nw")
    map_pen.label([0, 0], "proximal", MEASURED, "ne")

    explicit_ends, proximal_ends = ends["explicit"], ends["proximal"]
    arrow_heads = np.column_stack([explicit_ends, np.abs(starts) - eta])  # on the tangents
    graph_pen.line([-1.7, 0, 1.7], [1.7, 0, 1.7], INK)
    for start, arrow_head, handle_y, role, label in zip(
        starts, arrow_heads, HANDLE_HEIGHTS, (ON_S, ON_S_PRIME), ("$x$", "$x'$"), strict=True
    ):
        graph_pen.stems(start, abs(start), handle_y, role.but(dashes="-", width=1, opacity=0.4))
        graph_pen.arrow([start, abs(start)], arrow_head, role.but(width=3))
        graph_pen.dots(start, [abs(start), handle_y], role)
        graph_pen.label([start, handle_y], label, role, "e")
    distance_line_y = min(arrow_heads[:, 1].min(), -0.3) - 0.25
    graph_pen.stems(
        explicit_ends,
        distance_line_y,
        arrow_heads[:, 1],
        RIVAL.but(dashes="-", width=1, opacity=0.5),
    )
    graph_pen.line(explicit_ends, distance_line_y, RIVAL)
    graph_pen.label(
        [explicit_ends.mean(), distance_line_y],
        f"explicit: {format_number(np.ptp(explicit_ends))} apart",
        RIVAL,
        "s",
    )
    graph_pen.dots(proximal_ends, np.abs(proximal_ends), MEASURED.but(size=8))
    label_position = [proximal_ends.mean(), np.abs(proximal_ends).max() + 0.7]
    graph_pen.label(
        label_position, f"proximal: {format_number(np.ptp(proximal_ends))} apart", MEASURED, "n"
    )
    return Readout(
        {"distance before": np.ptp(starts)}
        | {f"after the {name} step": np.ptp(ends[name]) for name in UPDATES},
        "The explicit step has increased the distance, although both runs used the same loss."
        if np.ptp(explicit_ends) > np.ptp(starts) + 1e-12
        else "Here neither step increases the distance. Move the starts close to the kink, on "
        "opposite sides.",
    )


HUBER_LOSS, NONEXPANSIVE_ROLE = cl.Huber(1.0), CONTEXT.but(opacity=0.8, name="safe")

SMOOTH_STEPS_TOUR = [
    Stop(
        "The [Huber loss](ink) rounds the kink off into the parabola $w$²/2, so β = 1. A "
        "[run](bounces) takes eight explicit steps on it. Raise η, and find where the run stops "
        "closing in on the minimum.",
        {"eta": 1.7},
        panels=[0],
        touch="eta",
    ),
    Stop(
        "On the parabola, a step multiplies $w$ by 1 − ηβ. That is the slope of the middle piece of "
        "the [explicit map](rival). The [shaded region](safe) holds the slopes from −1 to 1, so "
        "the piece stretches distances only if it leaves that region.",
        {"eta": 1.7},
        panels=[0, 1],
        touch="eta",
    ),
    Stop(
        "The largest factor by which a map stretches a distance is its [worst expansion](rival). "
        "It is 1 until ηβ reaches 2, and then it rises. With η fixed at 2, change β, which "
        "multiplies the loss: the sharper its bend, the smaller the step must be.",
        {"eta": 2.0},
        panels=[0, 2],
        touch="beta",
    ),
    Stop(
        "The [proximal map](measured) needs no such condition. However large η is, the map stays "
        "in the [shaded region](safe). It is steepest on its outer pieces, where its slope is 1.",
        adds=["measured"],
        panels=[1, 2],
        touch="eta",
    ),
]


def _draw_explicit_iterates(pen: Pen, eta: float, beta: float) -> None:
    """Draw eight explicit steps of size `eta` on the graph of `beta` times the Huber loss."""
    path = [np.array([0.5])]
    for _ in range(8):
        path.append(cl.subgradient_step(HUBER_LOSS, ZERO_TARGET_OBSERVATION, path[-1], eta * beta))
    w = np.array(path)
    x_max = max(1.3, 1.1 * np.abs(w).max())
    grid, y_max = np.linspace(-x_max, x_max, 61), max(1, beta) * (x_max - 0.5)
    graph_points = np.column_stack([w, beta * HUBER_LOSS.value(w, ZERO_TARGET_OBSERVATION)])
    pen.xlim(-x_max, x_max)
    pen.ylim(-0.08 * y_max, y_max)
    pen.line(grid, beta * HUBER_LOSS.value(grid[:, None], ZERO_TARGET_OBSERVATION), INK)
    pen.path(graph_points, RIVAL.but(dashes="-", width=1.6, name="bounces"))
    pen.points(graph_points, RIVAL.but(name="bounces"))
    pen.label(graph_points[0], "start", RIVAL, "se")


@demo(
    "Smooth losses and small steps",
    panels=[
        Panel("A run on a Huber loss", UNLABELED_AXIS, UNLABELED_AXIS),
        Panel("The step as a map", Axis("start", -4.5, 4.5), Axis("end", -4.5, 4.5)),
        Panel("Its steepest slope", Axis(r"$\eta\beta$", 0, 4.1), Axis("worst expansion", 0, 3.2)),
    ],
    legend={},
    controls={
        "eta": Slider("step size η", create_linear_values(0.1, 2.6, 0.1), 2.2),
        "beta": Slider("smoothness β", create_linear_values(0.25, 1.5, 0.25), 1.0),
    },
    presets={"η = 1": {"eta": 1.0}, "η = 2": {"eta": 2.0}},
    stops=SMOOTH_STEPS_TOUR,
)
def smooth_steps(
    graph_pen: Pen, map_pen: Pen, expansion_pen: Pen, *, eta: float, beta: float
) -> Readout:
    """Left: explicit steps bounce across a rounded valley, and climb out if they are too large.
    Middle: the explicit map has a middle piece that tilts downward as the step grows, until it is
    steeper than the falling diagonal. Right: its worst expansion is 1 until ηβ reaches 2, and then
    rises. The proximal map's is always 1.
    """
    _draw_explicit_iterates(graph_pen, eta, beta)
    # A step of size η on β times the Huber loss is a step of size ηβ on the Huber loss.
    eta_beta, expansion_by_label = eta * beta, {}
    # Each map is affine between consecutive breakpoints.
    breakpoints = np.array([-6, -1 - eta_beta, -1, 1, 1 + eta_beta, 6])
    map_pen.region([-6, -6, 6, 6], [-6, 6, -6, 6], NONEXPANSIVE_ROLE)
    expansion_pen.hline(1, MEASURED)
    expansion_pen.line([0, 2, 4], [1, 1, 3], RIVAL)
    for name, update in UPDATES.items():
        role = UPDATE_ROLES[name]
        ends = np.ravel(update(HUBER_LOSS, ZERO_TARGET_OBSERVATION, breakpoints[:, None], eta_beta))
        max_slope = np.abs(np.diff(ends) / np.diff(breakpoints)).max()
        expansion_by_label[f"worst expansion, {name}"] = max_slope
        map_pen.line(breakpoints, ends, role)
        map_pen.label_curve(name, along=0.9 if name == "proximal" else 0.35, side="nw")
        expansion_pen.dots(eta_beta, max_slope, role.but(size=9))
        side = "s" if name == "proximal" else "nw"
        expansion_pen.label([eta_beta, max_slope], f"{name} {format_number(max_slope)}", role, side)
    return Readout(
        {"ηβ": eta_beta} | expansion_by_label,
        "η ≤ 2/β, so the explicit step is nonexpansive and the proof carries over."
        if eta_beta <= 2
        else "η > 2/β: near the minimum, the explicit step lands farther away than it started.",
    )
