"""The effect of one proximal step on the distance between points."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import (
    FAINT_CONTEXT,
    LOSSES,
    UNLABELED_AXIS,
    compute_unit_vector,
    create_plane_panel,
)
from course_lib.demos.lemma.figures import (
    HORIZONTAL_FEATURES,
    INITIAL_DIFFERENCE_ROLE,
    STEP_RADIUS_ROLE,
    draw_constraint_set,
    draw_difference,
    draw_normal_cone,
    draw_step,
    project_coordinates,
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
    create_linear_values,
    demo,
)
from course_lib.display.pen import compute_circle
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S, ON_S_PRIME
from course_lib.theory.arrays import Array
from course_lib.theory.numerics.vectors import norm

NORM_LOSS_OPTION = "length ‖w‖"
TARGETS = {"absolute": 0.0, "hinge": 1.0, "logistic": 1.0, "linear": 1.0}
CLOUD_RADIUS = 0.7
# A golden-angle spiral: evenly spread over the disc, with few equal pairwise distances.
CLOUD_OFFSETS = (
    CLOUD_RADIUS
    * np.sqrt(np.arange(1, 25) / 25)[:, None]
    * compute_unit_vector(137.5 * np.arange(24))
)
START_ROLE = CONTEXT.but(hollow=True, size=4, name="start")

CLOUD_TOUR = [
    Stop(
        "Here is a round cloud of [starts](start). The loss is the norm ‖$w$‖, so its "
        "[contours](context) are circles round the origin. Each start is about to take one proximal "
        "step on this loss.",
        panels=[0],
    ),
    Stop(
        "These are the points where they [land](run). Each has moved η towards the origin, or has "
        "stopped on it. Drag the cloud inwards, and it is squeezed more and more.",
        adds=["run"],
        panels=[0],
        touch="the cloud",
    ),
    Stop(
        "The new panel has one [dot](measured) for each pair of points. A dot above the "
        "[diagonal](bound) would be a pair that moved apart. Drag the cloud anywhere: there is none.",
        touch="the cloud",
    ),
    Stop(
        "The absolute loss has its [kink](ink) along a line. Raise η: the [cloud](run) is flattened "
        "against the kink, but no point passes through it. Still no pair moves apart.",
        {"loss": "absolute", "across": 0.9, "up": 0.0, "eta": 0.7},
        touch="eta",
    ),
    Stop(
        "A linear loss, $f(w)$ = ⟨$a$, $w$⟩, has the same gradient $a$ everywhere, so every point "
        "moves by the same vector. Whatever η is, the [cloud](run) keeps its shape, and every "
        "[pair](measured) lies on the [diagonal](bound). So distances need not shrink at all.",
        {"loss": "linear", "across": 0.9, "up": 0.0},
        touch="eta",
    ),
]


def _apply_prox(loss: str, points: Array, eta: float) -> Array:
    """Apply the prox of the loss named `loss` to each row of `points`."""
    if loss == NORM_LOSS_OPTION:  # block soft thresholding
        return points * (1 - eta / np.maximum(norm(points), eta))[:, None]
    return cl.prox_step(LOSSES[loss], (HORIZONTAL_FEATURES, TARGETS[loss]), points, eta)


def _draw_contours(pen: Pen, loss: str) -> None:
    """Draw the level sets of `loss` at multiples of 1/2, and its kink if it has one."""
    contour_role = FAINT_CONTEXT.but(opacity=0.35)
    if loss == NORM_LOSS_OPTION:
        circles = np.array(
            [compute_circle((0, 0), level) for level in create_linear_values(0.5, 4, 0.5)]
        )
        pen.lines(circles[..., 0], circles[..., 1], contour_role)
        pen.dots(0, 0, INK)
        return
    predictions = np.linspace(-6, 6, 1201)
    level_indices = np.floor(2 * LOSSES[loss].phi(predictions, np.array(TARGETS[loss])))
    for prediction in predictions[1:][np.diff(level_indices) != 0]:
        pen.boundary(HORIZONTAL_FEATURES, prediction, contour_role)
    if loss in ("absolute", "hinge"):
        pen.boundary(HORIZONTAL_FEATURES, TARGETS[loss], INK)
        pen.label([TARGETS[loss], -1.35], "kink", INK, "w")


@demo(
    "A cloud drawn together",
    panels=[
        create_plane_panel("Every point takes the same prox", (-2.85, 2.85), (-1.5, 1.5), width=2),
        Panel(
            "Every pair of points",
            Axis("distance before", 0, 1.5),
            Axis("distance after", -0.05, 1.5),
        ),
    ],
    legend={},
    controls={
        "loss": Choice("loss f", [NORM_LOSS_OPTION, *TARGETS], NORM_LOSS_OPTION),
        "eta": Slider("step size η", create_linear_values(0.05, 1.2, 0.05), 1.2),
        "across": Slider("centre across", create_linear_values(-0.9, 2, 0.05), 1.8),
        "up": Slider("centre up", create_linear_values(-0.75, 0.75, 0.05), 0.6),
    },
    handles=[Handle("the cloud", ("across", "up"), picks=True)],
    stops=CLOUD_TOUR,
)
def cloud(
    plane_pen: Pen, pair_pen: Pen, *, loss: str, eta: float, across: float, up: float
) -> Readout:
    """Left: a round cloud of points on the contours of a loss, and the same cloud after each point
    has taken one proximal step. Right: a dot for each pair of points, placed by their distance
    before and after. No dot lies above the diagonal.
    """
    starts, outline = (
        CLOUD_OFFSETS + np.array([across, up]),
        compute_circle((across, up), CLOUD_RADIUS),
    )
    ends, outline_after = _apply_prox(loss, starts, eta), _apply_prox(loss, outline, eta)
    i, j = np.triu_indices(len(starts), 1)
    distances_before, distances_after = norm(starts[i] - starts[j]), norm(ends[i] - ends[j])

    _draw_contours(plane_pen, loss)
    plane_pen.polygon(outline, START_ROLE.but(opacity=0.8))
    plane_pen.polygon(outline_after, ON_S.but(opacity=0.8))
    segments = np.stack([starts, ends], axis=1)
    plane_pen.lines(segments[..., 0], segments[..., 1], ON_S.but(width=0.6, opacity=0.25))
    plane_pen.points(starts, START_ROLE)
    plane_pen.points(ends, ON_S.but(size=4))
    plane_pen.label([across, up - CLOUD_RADIUS], "before", START_ROLE, "se")
    plane_pen.label(outline_after[outline_after[:, 1].argmax()], "after", ON_S, "nw")
    pair_pen.dots(distances_before, distances_after, MEASURED.but(size=3, opacity=0.6))
    pair_pen.line([0, 1.5], [0, 1.5], BOUND)
    pair_pen.label_curve("distance kept", along=0.75)

    expanded_pair_count = int(np.sum(distances_after > distances_before + 1e-12))
    return Readout(
        {
            "longest step": norm(ends - starts).max(),
            "its bound ηL": eta,
            "pairs that moved apart": expanded_pair_count,
        },
        "No distance changes: the loss has one slope wherever these points land."
        if np.allclose(distances_after, distances_before)
        else "Points that move by different vectors come closer. No pair moves apart.",
    )


CONSTRAINTS = {"ball": cl.Ball(1.0), "box": cl.Box(-1, 1), "whole plane": cl.Reals()}
DISC_OPTION, NORMAL_CONE_OPTION = "the smaller shaded disc", "the normal cone"
COORDINATE_VALUES = create_linear_values(-1, 1, 0.05)
ROTATED_FEATURES = compute_unit_vector(20)  # unit length, so L = 1
DISTANCE_BEFORE_LABEL = "before, ‖x − x′‖"
DISTANCE_AFTER_LABEL = "after, ‖u − u′‖"
STEP_LENGTH_LABEL = "moved, ‖u − x‖"
EQUAL_DISTANCE_ROLE = BOUND.but(width=1.6, name="kept")

TWO_POINTS_TOUR = [
    Stop(
        "The [set $C$](set) is a disc. The loss is an absolute loss, seen from above: it rises "
        "with slope $L$ = 1 on both sides of the [kink](ink). Drag $x$: its [step](run) heads for "
        "the kink, and lands at a point $u$ of $C$.",
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "The [circle](reach) round $x$ has radius η$L$, and may outgrow the picture. Change η: the "
        "[step](run) may stop short at the kink, or be turned by the edge of $C$, but it never "
        "leaves the circle. That is the displacement bound.",
        {"across": -0.7, "up": 0.55, "kink": 0.7},
        adds=["reach"],
        panels=[0],
        touch="eta",
    ),
    Stop(
        "A second start $x'$ takes its own [step](twin) on the same loss, and lands at $u'$. Drag "
        "$x'$, and compare the distance between the points [before](before) and [after](measured).",
        adds=["twin", "before", "measured"],
        drops=["reach"],
        panels=[0],
        touch="the start x′",
        numbers=[DISTANCE_BEFORE_LABEL, DISTANCE_AFTER_LABEL],
    ),
    Stop(
        "The new panel draws the vector between the points [before](before) and [after](measured), "
        "from one origin. Drag $x'$: the new vector never leaves the [circle](kept) through the tip "
        "of the old one. That is nonexpansiveness.",
        touch="the start x′",
        numbers=[DISTANCE_BEFORE_LABEL, DISTANCE_AFTER_LABEL],
    ),
]


def _compute_kink_handle_position(kink: Array) -> Array:
    """Return a point on the kink that is outside the unit disc and within the panel's limits."""
    return (
        np.outer(kink, ROTATED_FEATURES) + np.outer(1.15 - kink**2 / 2, compute_unit_vector(-70))
    ).T


@demo(
    "Two points, one loss",
    panels=[
        Panel("The steps", UNLABELED_AXIS, UNLABELED_AXIS, width=1.4),
        create_plane_panel("The vector between the points", (-2.45, 2.45), (-2.45, 2.45)),
    ],
    legend={},
    controls={
        "C": Choice("set C", list(CONSTRAINTS), "ball"),
        "eta": Slider("step size η", create_linear_values(0.05, 2, 0.05), 0.65),
        "extra": Choice("also draw", ["nothing", DISC_OPTION, NORMAL_CONE_OPTION], "nothing"),
        "across": Slider("x across", COORDINATE_VALUES, -0.95),
        "up": Slider("x up", COORDINATE_VALUES, 0.1),
        "across_prime": Slider("x′ across", COORDINATE_VALUES, 0.95),
        "up_prime": Slider("x′ up", COORDINATE_VALUES, 0.05),
        "kink": Slider("kink at", create_linear_values(0, 1.5, 0.05), 0.05),
    },
    presets={
        "Both slide": {"C": "whole plane", "eta": 0.5, "kink": 1.5},
        "Corner": {
            "C": "box",
            "eta": 2.0,
            "kink": 1.5,
            "across": -0.5,
            "up": 0.85,
            "extra": NORMAL_CONE_OPTION,
        },
    },
    handles=[
        Handle(
            "the start x",
            ("across", "up"),
            at=lambda C, across, up: project_coordinates(CONSTRAINTS[C], across, up),
        ),
        Handle(
            "the start x′",
            ("across_prime", "up_prime"),
            at=lambda C, across_prime, up_prime: project_coordinates(
                CONSTRAINTS[C], across_prime, up_prime
            ),
        ),
        Handle("the kink", ("kink",), at=_compute_kink_handle_position),
    ],
    stops=TWO_POINTS_TOUR,
)
def two_points(
    plane_pen: Pen,
    difference_pen: Pen,
    *,
    C: str,
    eta: float,
    extra: str,
    across: float,
    up: float,
    across_prime: float,
    up_prime: float,
    kink: float,
) -> Readout:
    """Left: two points of C move towards the kink of an absolute loss. The first stays inside the
    dotted circle of radius ηL around its start. Right: the vector between the points, before and
    after. The new one never leaves the dotted circle through the tip of the old one.
    """
    constraint = CONSTRAINTS[C]
    z = (ROTATED_FEATURES, kink)
    requested_starts = [[across, up], [across_prime, up_prime]]
    x, x_prime = starts = constraint.project(requested_starts)
    u, u_prime = cl.prox_step(cl.Absolute(), z, starts, eta, constraint)
    before, after = x - x_prime, u - u_prime

    # Fit the limits to C, unless an arrow can extend outside it.
    needs_margin = C == "whole plane" or extra == NORMAL_CONE_OPTION
    plane_pen.fit_limits(
        np.array([(-1.3, -1.3), (1.65, 1.5)] if needs_margin else [(-1.3, -1.02), (1.3, 1.02)])
    )
    draw_constraint_set(plane_pen, constraint, label_position=(-0.5, -0.6))
    plane_pen.boundary(*z, INK)
    plane_pen.label(_compute_kink_handle_position(np.array([kink]))[:, 0], "kink", INK, "e")
    plane_pen.path(compute_circle(x, eta), STEP_RADIUS_ROLE)
    plane_pen.label(x + eta * compute_unit_vector(-130), "radius η$L$", STEP_RADIUS_ROLE, "sw")
    plane_pen.path([x, x_prime], INITIAL_DIFFERENCE_ROLE.but(width=1.2))
    plane_pen.path([u, u_prime], MEASURED)
    draw_step(plane_pen, x, u, ON_S)
    draw_step(plane_pen, x_prime, u_prime, ON_S_PRIME, "'")
    difference_pen.path(compute_circle((0, 0), float(norm(before))), EQUAL_DISTANCE_ROLE)
    draw_difference(difference_pen, before, after)

    note = "The two points move by different vectors, and end closer together."
    if np.allclose(before, after):
        note = "The two points move by the same vector, so their distance is kept."
    if extra == DISC_OPTION:
        difference_pen.polygon(compute_circle(before / 2, float(norm(before)) / 2), MEASURED)
        note += " u − u′ stays in the shaded disc, whose diameter is x − x′."
    elif extra == NORMAL_CONE_OPTION:
        is_on_boundary = draw_normal_cone(plane_pen, constraint, u)
        note += (
            " u is on the boundary of C, and the normal cone points outward from it."
            if is_on_boundary
            else " u is in the interior of C, where the normal cone is {0}."
        )
    if not np.allclose(starts, requested_starts):
        note += " A start outside C is taken to the nearest point of C."
    vectors = {DISTANCE_BEFORE_LABEL: before, DISTANCE_AFTER_LABEL: after, STEP_LENGTH_LABEL: u - x}
    return Readout({label: float(norm(vector)) for label, vector in vectors.items()}, note)


TRIANGLE_BOUND_LABEL = "bound ‖x − x′‖ + 2ηL"
TWO_LOSSES_TOUR = [
    Stop(
        "Now $x$ takes a [step](run) on one linear loss, and $x'$ takes a [step](twin) on another. "
        "By the displacement bound, each stays within a [circle](reach) of radius η$L$. Drag $u'$ "
        "to turn the second loss.",
        panels=[0],
        touch="the end u′",
    ),
    Stop(
        "You can go from $u$ to $u'$ [directly](measured), or by a detour: back to $x$, "
        "[across](before) to $x'$, and on to $u'$. Drag $u'$. By the triangle inequality, the "
        "direct way is never the longer.",
        adds=["measured", "before"],
        panels=[0],
        touch="the end u′",
        numbers=[DISTANCE_AFTER_LABEL, TRIANGLE_BOUND_LABEL],
    ),
    Stop(
        "The new panel shows the [distance](measured) for every direction of the second step. The "
        "length of the detour is the [bound](bound). Drag $u'$ until the two meet.",
        touch="the end u′",
    ),
    Stop(
        "When the points move straight away from each other, the detour is the direct way. The "
        "[distance](measured) then grows by exactly 2η$L$, for every η. So the factor 2 cannot be "
        "improved.",
        {"angle": 0},
        touch="eta",
        numbers=[DISTANCE_AFTER_LABEL, TRIANGLE_BOUND_LABEL],
    ),
]


@demo(
    "Two points, two losses",
    panels=[
        create_plane_panel("Each stays in its own circle", (-1.75, 1.75), (-1.15, 1.15), width=1.5),
        Panel(
            "The distance afterwards",
            Axis(
                "direction in which $x'$ moves",
                -10,
                370,
                ticks={degrees: f"{degrees}°" for degrees in range(0, 361, 90)},
            ),
            Axis(r"$\|u - u'\|$", -0.1, 3.4),
        ),
    ],
    legend={},
    controls={
        "angle": Slider("direction of x′, degrees", range(0, 361, 10), 70),
        "eta": Slider("step size η", create_linear_values(0.1, 1, 0.05), 0.8),
        "apart": Slider("distance before", create_linear_values(0, 1, 0.05), 1.0),
    },
    presets={"Equality": {"angle": 0}},
    handles=[
        Handle("the start x′", ("apart",), at=lambda apart: (apart / 2, 0)),
        Handle(
            "the end u′",
            ("angle",),
            at=lambda angle, eta, apart: ([apart / 2, 0] + eta * compute_unit_vector(angle)).T,
        ),
    ],
    stops=TWO_LOSSES_TOUR,
)
def two_losses(plane_pen: Pen, curve_pen: Pen, *, angle: int, eta: float, apart: float) -> Readout:
    """Left: two points take steps on different linear losses, each to the rim of its own circle of
    radius ηL. Right: their new distance for every direction of the second step. It meets the bound
    when they move directly apart.
    """
    x, x_prime = np.array([[-apart / 2, 0], [apart / 2, 0]])
    angles = np.arange(0.0, 361, 5)
    u = cl.prox_step(cl.Linear(), (HORIZONTAL_FEATURES, 1.0), x, eta)
    ends = cl.prox_step(
        cl.Linear(), (-compute_unit_vector(angles), np.ones_like(angles)), x_prime, eta
    )
    u_prime = ends[angle // 5]
    plane_pen.path(compute_circle(x, eta), STEP_RADIUS_ROLE)
    plane_pen.path(compute_circle(x_prime, eta), STEP_RADIUS_ROLE)
    plane_pen.path([u, u_prime], MEASURED)
    plane_pen.path([x, x_prime], INITIAL_DIFFERENCE_ROLE)
    draw_step(plane_pen, x, u, ON_S)
    draw_step(plane_pen, x_prime, u_prime, ON_S_PRIME, "'")
    curve_pen.line(angles, norm(ends - u), MEASURED)
    curve_pen.label_curve("distance", along=0.5, side="s")
    curve_pen.hline(apart + 2 * eta, BOUND)
    curve_pen.label_curve("bound", along=0.5, side="n")
    curve_pen.dots(angle, norm(u - u_prime), MEASURED.but(size=9))
    return Readout(
        {DISTANCE_AFTER_LABEL: float(norm(u - u_prime)), TRIANGLE_BOUND_LABEL: apart + 2 * eta},
        "The way from u to u′ is no longer than the detour through x and x′.",
    )
