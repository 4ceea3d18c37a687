"""Drawing functions for lesson 2's constraint sets, steps and vectors in the plane."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import compute_unit_vector
from course_lib.display import Pen
from course_lib.display.pen import compute_circle
from course_lib.display.style import BOUND, CONTEXT, MEASURED, RIVAL, Role
from course_lib.theory.arrays import Array
from course_lib.theory.numerics.vectors import norm

HORIZONTAL_FEATURES = compute_unit_vector(0)  # L = 1, and the loss depends only on w[0]
CONSTRAINT_ROLE = CONTEXT.but(name="set")
STEP_RADIUS_ROLE = BOUND.but(color="#555555", width=1.4, opacity=0.7, name="reach")  # radius ηL
INITIAL_DIFFERENCE_ROLE = CONTEXT.but(color="#646d75", width=2.2, name="before")
PROJECTION_ROLE = MEASURED.but(width=9, opacity=0.25, name="projection")


def draw_step(pen: Pen, start: Array, end: Array, role: Role, prime: str = "") -> None:
    """Draw an arrow from `start` to `end`, labelled x and u with the suffix `prime`."""
    start_side, end_side = ("sw", "ne") if end[0] >= start[0] else ("se", "s")
    pen.arrow(start, end, role.but(width=2.6))
    pen.points(start, role)
    pen.label(start, f"$x{prime}$", role, start_side)
    pen.label(end, f"$u{prime}$", role, end_side)


def draw_difference(pen: Pen, before: Array, after: Array) -> None:
    """Draw `before` = x − x′ and `after` = u − u′ from the origin, labelled on opposite sides."""
    is_clockwise = before[0] * after[1] <= before[1] * after[0]
    right_side, left_side = ("ne", "sw") if before[1] >= before[0] else ("sw", "ne")
    pen.arrow((0, 0), before, INITIAL_DIFFERENCE_ROLE)
    pen.arrow((0, 0), after, MEASURED.but(width=2.6))
    pen.label(
        0.6 * before, "$x - x'$", INITIAL_DIFFERENCE_ROLE, left_side if is_clockwise else right_side
    )
    pen.label(0.6 * after, "$u - u'$", MEASURED, right_side if is_clockwise else left_side)


def draw_constraint_set(pen: Pen, C: cl.Constraint, label_position: tuple[float, float]) -> None:
    # Approximate the boundary of `C` by projecting a large circle onto it.
    boundary = C.project(compute_circle((0, 0), 30))
    if isinstance(C, cl.Box):
        boundary = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
    pen.polygon(boundary, CONSTRAINT_ROLE.but(opacity=0.6))
    pen.path(boundary, CONSTRAINT_ROLE)
    pen.label(label_position, "$C$", CONSTRAINT_ROLE)


def draw_normal_cone(pen: Pen, C: cl.Constraint, u: Array, length: float = 0.5) -> bool:
    """Draw N_C(u) from `u`, out to `length`. Return False, and draw nothing, if the cone is {0}."""
    if isinstance(C, cl.Box):
        generators = [np.sign(u) * axis for axis in np.eye(2) if abs(u @ axis) > 1 - 1e-9]
    else:
        generators = [u] if isinstance(C, cl.Ball) and norm(u) > 1 - 1e-9 else []
    if len(generators) == 2:
        pen.polygon(
            (u + length * np.array([[0, 0], generators[0], sum(generators), generators[1]])), RIVAL
        )
    for generator in generators:
        pen.arrow(u, u + length * generator, RIVAL.but(dashes="-", width=1.6))
    return bool(generators)


def project_coordinates(C: cl.Constraint, x: Array | float, y: Array | float) -> Array:
    """Return the coordinates of the projection of (`x`, `y`) onto `C`, where a start is plotted."""
    return C.project(np.stack([x, y], axis=-1)).T
