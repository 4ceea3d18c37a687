"""The two definitions behind the optimality condition: the subdifferential and the normal cone."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import FAINT_CONTEXT, compute_unit_vector, create_plane_panel
from course_lib.demos.lemma.figures import draw_constraint_set, draw_normal_cone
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
from course_lib.display.style import BOUND, INK, MEASURED, ON_S, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array

TOLERANCE = 1e-9
GRID = np.array(create_linear_values(-3, 3, 0.05))
SUBDIFFERENTIAL_ROLE = MEASURED.but(name="subdifferential")
SUPPORTING_LINE_ROLE = MEASURED.but(width=1.8, name="supporting")
VIOLATION_ROLE = RIVAL.but(dashes="-", width=5, name="violation")
SUBDIFFERENTIAL_LABEL, IS_SUBGRADIENT_LABEL = "subdifferential ∂f(u)", "is g a subgradient?"


def _evaluate_loss(w: Array | float) -> Array:
    """Evaluate a convex 1-Lipschitz loss: |w|/2 plus a quarter of the Huber loss with δ = 2."""
    clipped = np.clip(w, -2, 2)
    return np.abs(w) / 2 + clipped * (w - clipped / 2) / 4


def _compute_one_sided_derivatives(w: Array | float) -> Array:
    """Return the left and right derivatives of the loss at `w`, which are the ends of ∂f(w)."""
    signs = np.array([np.where(w > 0, 1, -1), np.where(w < 0, -1, 1)])
    return signs / 2 + np.clip(w, -2, 2) / 4


SUBDIFFERENTIAL_TOUR = [
    Stop(
        "A [line](run) of slope $g$ passes through the [loss](ink) at $u$. The slope is a "
        "subgradient if the line is nowhere above the loss. Change $g$: the loss is differentiable "
        "at this $u$, and only the slope of the tangent will do.",
        panels=[0],
        touch="g",
        numbers=[IS_SUBGRADIENT_LABEL],
    ),
    Stop(
        "Now $u$ is at the kink, where there is no tangent. Change $g$ again: the [line](run) stays "
        "under the [loss](ink) for every slope from −1/2 to 1/2. This interval is the "
        "subdifferential at the kink.",
        {"u": 0.0, "g": 0.2},
        panels=[0],
        touch="g",
        numbers=[IS_SUBGRADIENT_LABEL],
    ),
    Stop(
        "A line whose slope is a subgradient is a [supporting line](supporting). The new panel plots "
        "these slopes, the [subdifferential](subdifferential), at every point. Drag $u$: because the "
        "loss is $L$-Lipschitz, they stay [between −$L$ and $L$](bound).",
        {"u": 0.0},
        adds=["supporting"],
        drops=["run", "violation"],
        touch="the point u",
        numbers=[SUBDIFFERENTIAL_LABEL],
    ),
    Stop(
        "Drag $u$ from left to right. The [supporting line](supporting) turns one way only, so the "
        "graph of the [subdifferential](subdifferential) never falls. This property is called "
        "monotonicity.",
        {"u": -1.6},
        touch="the point u",
        numbers=[SUBDIFFERENTIAL_LABEL],
    ),
]


@demo(
    "The subdifferential",
    panels=[
        Panel("A convex loss with a kink", Axis("$u$", -3, 3), Axis("$f(u)$", -0.9, 2.6), 1.3),
        Panel("Its subgradients", Axis("$u$", -3, 3), Axis("slope", -1.6, 1.6)),
    ],
    legend={},
    controls={
        "u": Slider("point u", create_linear_values(-2.4, 2.4, 0.2), 1.0),
        "g": Slider("slope g", create_linear_values(-1.5, 1.5, 0.05), 0.3),
    },
    handles=[Handle("the point u", ("u",), at=lambda u: (u, _evaluate_loss(u)), picks=True)],
    stops=SUBDIFFERENTIAL_TOUR,
)
def subdifferential(loss_pen: Pen, slope_pen: Pen, *, u: float, g: float) -> Readout:
    """Left: a convex loss with a kink at 0, and a line of slope g through its graph at u. Any part
    of the line that lies above the loss is drawn thick. Right: the subgradients at every point.
    Their graph never falls, is vertical at the kink, and stays between −L and L.
    """
    loss_values, loss_at_u = _evaluate_loss(GRID), float(_evaluate_loss(u))
    low, high = derivatives = _compute_one_sided_derivatives(u)
    line = loss_at_u + g * (GRID - u)
    is_above_loss = line > loss_values + TOLERANCE

    loss_pen.line(GRID, loss_values, INK.but(width=2.4))
    loss_pen.label_curve("loss $f$", along=0.1, side="ne")
    for slope in np.unique(derivatives):
        loss_pen.line(GRID, loss_at_u + slope * (GRID - u), SUPPORTING_LINE_ROLE)
    loss_pen.line(GRID, line, ON_S.but(width=1.8))
    loss_pen.label_curve("slope $g$", along=0.95, side="s")
    if is_above_loss.any():
        loss_pen.line(GRID, np.where(is_above_loss, line, np.nan), VIOLATION_ROLE)
        loss_pen.label_curve("above the loss", along=0.5, side="n")
    loss_pen.dots(u, loss_at_u, INK.but(size=8))
    loss_pen.label([u, loss_at_u], "$u$", INK, "s")

    slope_pen.vline(u, FAINT_CONTEXT)
    for level, label, side in ((1, "$L$", "n"), (-1, "−$L$", "s")):
        slope_pen.hline(level, BOUND.but(width=1.6))
        slope_pen.label_curve(label, along=0.5 - 0.4 * level, side=side)
    graph = _compute_one_sided_derivatives(GRID).T.ravel()
    slope_pen.line(np.repeat(GRID, 2), graph, SUBDIFFERENTIAL_ROLE)
    slope_pen.line(u, derivatives, SUBDIFFERENTIAL_ROLE.but(width=5))
    slope_pen.dots(u, derivatives, SUBDIFFERENTIAL_ROLE.but(size=8))
    slope_pen.label([u, (low + high) / 2], "∂$f(u)$", SUBDIFFERENTIAL_ROLE, "se")
    slope_pen.dots(u, g, ON_S)
    slope_pen.label([u, g], "$g$", ON_S, "w")

    interval = f"[{format_number(low)}, {format_number(high)}]"
    return Readout(
        {
            SUBDIFFERENTIAL_LABEL: interval if low < high else f"{format_number(low)} only",
            IS_SUBGRADIENT_LABEL: "no" if is_above_loss.any() else "yes",
        },
        "g is a subgradient at u exactly when the line of slope g is nowhere above the loss.",
    )


SQUARE = cl.Box(-1, 1)
SQUARE_CORNERS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
VECTOR_LENGTH = 0.7
WITNESS_ROLE = MEASURED.but(width=1.4, name="witness")
IS_NORMAL_LABEL, CONE_LABEL = "is q a normal vector?", "normal cone at u"
CONE_SHAPES = ["the zero vector only", "a half-line", "a quadrant"]  # by active constraint count

NORMAL_CONE_TOUR = [
    Stop(
        "The [vector $q$](run) is normal to the [set $C$](set) at $u$ if no point $v$ of $C$ lies "
        "beyond the [perpendicular](bound) to $q$ through $u$. Turn $q$ by its tip. On an edge, "
        "it is normal only when it points straight out.",
        touch="the tip of q",
        numbers=[IS_NORMAL_LABEL],
    ),
    Stop(
        "Now $u$ is a corner. Turn [$q$](run) again: every direction in the shaded quadrant is "
        "normal. All the normal vectors together, of every length, form the [normal cone](rival).",
        {"across": 1.0, "up": 1.0, "angle": 30},
        adds=["rival"],
        touch="the tip of q",
        numbers=[IS_NORMAL_LABEL],
    ),
    Stop(
        "Drag $u$ around the [set](set). The [normal cone](rival) is a half-line on an edge, and a "
        "quadrant at a corner. In the interior, every direction leads to more of $C$, so the only "
        "normal vector is zero.",
        drops=["run", "bound", "witness"],
        touch="the point u",
        numbers=[CONE_LABEL],
    ),
]


def _compute_vector_tip(across: float, up: float, angle: Array | float) -> Array:
    """Return the coordinates of u + q, for u = (`across`, `up`) and q at `angle` degrees."""
    return (np.array([across, up]) + VECTOR_LENGTH * compute_unit_vector(angle)).T


@demo(
    "The normal cone",
    panels=[create_plane_panel("Normal vectors of a square", (-1.85, 1.85), (-1.85, 1.85))],
    legend={},
    controls={
        "across": Slider("u across", create_linear_values(-1, 1, 0.1), 1.0),
        "up": Slider("u up", create_linear_values(-1, 1, 0.1), -0.2),
        "angle": Slider("direction of q, degrees", range(0, 360, 15), 45),
    },
    handles=[
        Handle("the point u", ("across", "up")),
        Handle("the tip of q", ("angle",), at=_compute_vector_tip),
    ],
    stops=NORMAL_CONE_TOUR,
)
def normal_cone(pen: Pen, *, across: float, up: float, angle: int) -> Readout:
    """A square C, a point u of it, and a vector q from u, with the line through u at right angles
    to q. If a corner v lies beyond that line, q is not normal. The normal cone is a half-line on an
    edge, a quadrant at a corner, and only the zero vector in the interior.
    """
    u, q = np.array([across, up]), VECTOR_LENGTH * compute_unit_vector(angle)
    # A linear function attains its maximum over the square at a corner.
    v = SQUARE_CORNERS[np.argmax(SQUARE_CORNERS @ q)]
    is_normal = q @ (v - u) <= TOLERANCE

    draw_constraint_set(pen, SQUARE, label_position=(-0.7, -0.7))
    if draw_normal_cone(pen, SQUARE, u, length=0.8):
        outward = np.trunc(u)
        pen.label(u + 0.8 * outward, "normal cone", RIVAL, "w" if outward[0] < 0 else "e")
    pen.boundary(q, q @ u, BOUND.but(width=1.6))
    if not is_normal:
        pen.path([u, v], WITNESS_ROLE)
        pen.points(v, WITNESS_ROLE.but(size=9))
        pen.label(v, "$v$ is beyond the line", WITNESS_ROLE, "n" if v[1] > 0 else "s")
    pen.arrow(u, u + q, ON_S.but(width=2.6))
    pen.label(u + q, "$q$", ON_S, "se")
    pen.points(u, INK.but(size=8))
    pen.label(u, "$u$", INK, "sw")
    return Readout(
        {
            IS_NORMAL_LABEL: "yes" if is_normal else "no",
            CONE_LABEL: CONE_SHAPES[np.count_nonzero(np.abs(u) == 1)],
        },
        "q is normal at u exactly when ⟨q, v − u⟩ ≤ 0 for every v in C.",
    )
