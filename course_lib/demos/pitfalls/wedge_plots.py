"""Plots of lesson 7's wedge example: the two trajectories, and their E Δ relative to the bounds."""

import numpy as np

import course_lib as cl
from course_lib.demos.pitfalls import wedge_trajectories
from course_lib.display import Pen
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S_PRIME, REPLACED, RIVAL
from course_lib.theory.arrays import Array

M_VALUES = [4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32]
SHARED_STEP_ROLE, EXPLICIT_BOUND_ROLE = INK.but(width=2, name="shared"), INK.but(name="weaker")


def draw_wedge(pen: Pen, m: int, show_shared_steps: bool) -> None:
    """Draw the region where every shared loss is zero, and the stationary run on S′."""
    (slope, c), offset = cl.examples.wedge(m).pair.S[wedge_trajectories.UP]
    x_max = m / 2 + 0.5
    half_width = (slope * x_max - offset) / c
    pen.xlim(-0.25 * x_max, x_max)
    pen.region([offset / slope, x_max, x_max], [0, half_width, -half_width], CONTEXT)
    if show_shared_steps:
        for x_fraction, sign in ((0.25, 1), (0.4, -1)):
            start = np.array([x_fraction * x_max, sign * c / 2])
            pen.arrow(start, start + np.array([slope, -sign * c]), SHARED_STEP_ROLE)
            pen.points(start, SHARED_STEP_ROLE)
    pen.points([0, 0], ON_S_PRIME)
    pen.label([-0.02 * x_max, 0], "on $S'$", ON_S_PRIME, "w")


def draw_explicit_run(pen: Pen, vertices: Array, m: int, highlight_last_step: bool) -> None:
    solid_role = RIVAL.but(dashes="-")
    if len(vertices) > 1:
        pen.arrow(vertices[0], vertices[1], REPLACED.but(width=2))
        pen.label(0.7 * vertices[1], "first hit", REPLACED, "nw")
        # Reduce width and opacity as `m` grows, since the crossings become denser.
        pen.path(vertices[1:], solid_role.but(width=min(1.4, 9 / m), opacity=min(1, 12 / m)))
    if len(vertices) > 2 and highlight_last_step:
        pen.path(vertices[-2:], solid_role.but(width=3))
    pen.points(vertices[-1], RIVAL.but(size=10))
    pen.label(vertices[-1], "explicit", RIVAL, "n" if vertices[-1, 1] >= 0 else "s")


def draw_proximal_run(pen: Pen, vertices: Array) -> None:
    pen.path(vertices, MEASURED)
    pen.points(vertices[-1], MEASURED.but(size=8))
    pen.label(vertices[-1], "proximal", MEASURED, "s")


def draw_ratios(pen: Pen) -> None:
    """Plot both means and both bounds against m, each divided by the theorem's bound."""
    theorem_bounds, explicit_bounds = np.transpose(
        [wedge_trajectories.compute_bounds(m) for m in M_VALUES]
    )
    explicit_means, proximal_means = np.transpose(
        [wedge_trajectories.compute_mean_differences(m) for m in M_VALUES]
    )
    for label, values, role, side in (
        ("explicit", explicit_means, RIVAL, "sw"),
        ("proximal", proximal_means, MEASURED, "sw"),
        ("theorem's bound", theorem_bounds, BOUND, "sw"),
        ("weaker bound", explicit_bounds, EXPLICIT_BOUND_ROLE, "nw"),
    ):
        pen.line(M_VALUES, values / theorem_bounds, role)
        pen.text([pen.x.high, values[-1] / theorem_bounds[-1]], label, role, side)
