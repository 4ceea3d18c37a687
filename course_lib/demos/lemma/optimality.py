"""The proof of the proximal lemma from the optimality condition, with one stop per proof step."""

from dataclasses import dataclass

import numpy as np

import course_lib as cl
from course_lib.demos.common import create_plane_panel
from course_lib.demos.lemma.figures import (
    HORIZONTAL_FEATURES,
    INITIAL_DIFFERENCE_ROLE,
    PROJECTION_ROLE,
    STEP_RADIUS_ROLE,
    draw_constraint_set,
    draw_step,
    project_coordinates,
)
from course_lib.display import Handle, Pen, Readout, Slider, Stop, create_linear_values, demo
from course_lib.display.pen import compute_circle
from course_lib.display.style import BOUND, INK, MEASURED, ON_S, ON_S_PRIME, RIVAL, Role
from course_lib.theory.arrays import Array
from course_lib.theory.numerics.vectors import norm

UNIT_DISC = cl.Ball(1.0)
# L = 1. The minimisers lie to the left of the disc, so that steps can reach its boundary.
LOSS, TARGET = cl.Huber(1.0), -1.3
X_PRIME = np.array([0.9, -0.3])  # its prox is in the interior of the disc for every offered η
MIN_ARROW_LENGTH = 1e-6
SUBGRADIENT_ROLE = INK.but(width=1.7, name="subgradient")
NORMAL_VECTOR_ROLE = RIVAL.but(dashes="-", name="normal")
PERPENDICULAR_ROLE = BOUND.but(width=1.6, name="perpendicular")
PROJECTION_GUIDE_ROLE = INITIAL_DIFFERENCE_ROLE.but(dashes="--", width=1, name="guide")
STEP_LENGTH_LABEL, SUBGRADIENT_LENGTH_LABEL, RADIUS_LABEL = "‖x − u‖", "η‖g‖", "ηL"
SUBGRADIENT_TERM_LABEL, NORMAL_TERM_LABEL = "⟨g − g′, u − u′⟩", "⟨q − q′, u − u′⟩"
DISTANCE_AFTER_LABEL, DISTANCE_BEFORE_LABEL = "‖u − u′‖", "‖x − x′‖"
PROJECTION_LABEL = "length of the projection"

OPTIMALITY_CONDITION_TOUR = [
    Stop(
        "**Step 1:** the loss rises to the right, and the [step](run) from $x$ lands at $u$. By the "
        "optimality condition, a [normal vector η$q$](normal) and a [subgradient η$g$](subgradient) "
        "add up to $x - u$. Drag $x$: whenever $u$ is in the interior of $C$, $q$ is zero.",
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "**Step 2:** no subgradient is longer than $L$. Change η: the [arrow η$g$](subgradient) "
        "always fits inside the [circle](reach) of radius η$L$ around $x$.",
        adds=["reach"],
        panels=[0],
        touch="eta",
        numbers=[SUBGRADIENT_LENGTH_LABEL, RADIUS_LABEL],
    ),
    Stop(
        "**Step 3:** unless the [normal vector](normal) is zero, the triangle has an angle of at "
        "least 90° at $u$, because $x$ is in $C$. So [η$g$](subgradient) is its longest side. Drag "
        "$x$: the [step](run) is never longer than η$g$.",
        panels=[0],
        touch="the start x",
        numbers=[STEP_LENGTH_LABEL, SUBGRADIENT_LENGTH_LABEL, RADIUS_LABEL],
    ),
    Stop(
        "**Step 4:** a [second step](twin) goes from $x'$ to $u'$. Subtract the two optimality "
        "conditions. In the new panel, [$u - u'$](measured), [η$(g - g')$](subgradient) and "
        "[η$(q - q')$](normal) add up to [$x - x'$](before), wherever you drag $x$.",
        adds=["twin", "measured", "before"],
        drops=["reach"],
        touch="the start x",
    ),
    Stop(
        "**Step 5:** by monotonicity, neither [η$(g - g')$](subgradient) nor [η$(q - q')$](normal) "
        "makes an obtuse angle with [$u - u'$](measured). Drag $x$: they never lead back across "
        "the [perpendicular](perpendicular) at the tip of $u - u'$.",
        adds=["perpendicular"],
        touch="the start x",
        numbers=[SUBGRADIENT_TERM_LABEL, NORMAL_TERM_LABEL],
    ),
    Stop(
        "**Step 6:** so [$u - u'$](measured) is no longer than the [projection](projection) of "
        "[$x - x'$](before) on its direction. By Cauchy–Schwarz, the projection is no longer than "
        "$x - x'$ itself. Drag $x$, and compare the three lengths.",
        adds=["projection", "guide"],
        touch="the start x",
        numbers=[DISTANCE_AFTER_LABEL, PROJECTION_LABEL, DISTANCE_BEFORE_LABEL],
    ),
]


@dataclass(frozen=True)
class OptimalityCondition:
    """The terms of x − u = η(g + q), where u is the prox of x."""

    u: Array
    g: Array
    q: Array


def _solve_optimality_condition(x: Array, eta: float) -> OptimalityCondition:
    """Compute the prox of `x`. `LOSS` is differentiable, so g is its gradient and determines q."""
    u = cl.prox_step(LOSS, (HORIZONTAL_FEATURES, TARGET), x, eta, UNIT_DISC)
    g = LOSS.slope(np.asarray(HORIZONTAL_FEATURES @ u), np.array(TARGET)) * HORIZONTAL_FEATURES
    return OptimalityCondition(u, g, (x - u) / eta - g)


def _draw_vector(pen: Pen, tail: Array, vector: Array, label: str, role: Role, side: str) -> None:
    """Draw `vector` from `tail`, with `label` at its midpoint. A zero vector is drawn as a dot."""
    if norm(vector) < MIN_ARROW_LENGTH:
        pen.points(tail, role.but(size=3))
        return
    pen.arrow(tail, tail + vector, role)
    pen.label(tail + vector / 2, label, role, side)


@demo(
    "The proof of the lemma",
    panels=[
        create_plane_panel("The optimality condition", (-1.65, 1.15), (-1.15, 1.25)),
        create_plane_panel("The difference of two conditions", (-2.1, 0.4), (-1.05, 1.55)),
    ],
    legend={},
    controls={
        "across": Slider("x across", create_linear_values(-1, 1, 0.05), -0.35),
        "up": Slider("x up", create_linear_values(-1, 1, 0.05), 0.9),
        "eta": Slider("step size η", create_linear_values(0.25, 2, 0.05), 1.5),
    },
    handles=[
        Handle(
            "the start x",
            ("across", "up"),
            at=lambda across, up: project_coordinates(UNIT_DISC, across, up),
        )
    ],
    headline=[STEP_LENGTH_LABEL, DISTANCE_AFTER_LABEL, DISTANCE_BEFORE_LABEL],
    stops=OPTIMALITY_CONDITION_TOUR,
)
def optimality_condition(
    plane_pen: Pen, difference_pen: Pen, *, across: float, up: float, eta: float
) -> Readout:
    """Left: two proximal steps in a disc. From the end u of the first, a normal vector and a
    subgradient lead back to its start x. Right: u − u′, followed by the differences of the
    subgradients and of the normal vectors. Neither turns back along u − u′. The sum is x − x′.
    """
    x = project_coordinates(UNIT_DISC, across, up)
    first, second = (_solve_optimality_condition(start, eta) for start in (x, X_PRIME))
    before, after = x - X_PRIME, first.u - second.u
    g_difference, q_difference = first.g - second.g, first.q - second.q
    direction = after / max(float(norm(after)), MIN_ARROW_LENGTH)
    projection = (before @ direction) * direction

    draw_constraint_set(plane_pen, UNIT_DISC, label_position=(0, -0.8))
    plane_pen.path(compute_circle(x, eta), STEP_RADIUS_ROLE)
    plane_pen.label_curve("radius η$L$", along=0.6, side="n")
    plane_pen.path([x, X_PRIME], INITIAL_DIFFERENCE_ROLE.but(width=1.2))
    plane_pen.path([first.u, second.u], MEASURED.but(width=1.2, opacity=0.8))
    draw_step(plane_pen, X_PRIME, second.u, ON_S_PRIME, "'")
    draw_step(plane_pen, x, first.u, ON_S)
    _draw_vector(plane_pen, first.u, eta * first.q, "η$q$", NORMAL_VECTOR_ROLE, "sw")
    _draw_vector(plane_pen, x - eta * first.g, eta * first.g, "η$g$", SUBGRADIENT_ROLE, "n")

    origin = np.zeros(2)
    difference_pen.path([origin, projection], PROJECTION_ROLE)
    difference_pen.path([before, projection], PROJECTION_GUIDE_ROLE)
    difference_pen.boundary(direction, direction @ after, PERPENDICULAR_ROLE)
    difference_pen.points(origin, MEASURED.but(name="origin"))
    for tail, vector, label, role, side in (
        (origin, before, "$x - x'$", INITIAL_DIFFERENCE_ROLE, "sw"),
        (origin, after, "$u - u'$", MEASURED.but(width=2.6), "e"),
        (after, eta * g_difference, "η$(g - g')$", SUBGRADIENT_ROLE, "n"),
        (after + eta * g_difference, eta * q_difference, "η$(q - q')$", NORMAL_VECTOR_ROLE, "ne"),
    ):
        _draw_vector(difference_pen, tail, vector, label, role, side)

    numbers = {
        STEP_LENGTH_LABEL: norm(x - first.u),
        SUBGRADIENT_LENGTH_LABEL: eta * norm(first.g),
        RADIUS_LABEL: eta,
        SUBGRADIENT_TERM_LABEL: g_difference @ after,
        NORMAL_TERM_LABEL: q_difference @ after,
        DISTANCE_AFTER_LABEL: norm(after),
        PROJECTION_LABEL: norm(projection),
        DISTANCE_BEFORE_LABEL: norm(before),
    }
    return Readout(
        # Round off the solver's error, so that an inner product of 0 is not shown as negative.
        {label: round(float(value), 8) + 0.0 for label, value in numbers.items()},
        "With L = 1, the first number is at most η, and the second is at most the third.",
    )
