"""The proximal step: its definition, its existence, and how it differs from a projected step."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import FAINT_CONTEXT, LOSSES, create_plane_panel
from course_lib.demos.lemma.figures import (
    STEP_RADIUS_ROLE,
    draw_constraint_set,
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
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S, PAPER, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array
from course_lib.theory.numerics.vectors import norm

QUADRATIC_ROLE = CONTEXT.but(dashes=(0, (4, 2)), width=1.8, name="quadratic")
GRADIENT_STEP_OPTION = "the gradient step"
BASELINE_Y = -0.6  # y coordinate of the step arrows, below the graphs

LOSS_PLUS_QUADRATIC_TOUR = [
    Stop(
        "The [gradient step](rival) follows the slope of the [loss](ink) at $x$, whatever lies "
        "ahead. Drag the start $x$. From close to the kink, the step jumps over it, and ends higher "
        "than it began.",
        {"x": 0.3, "extra": GRADIENT_STEP_OPTION},
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "The prox weighs the [loss](ink) at each point $u$ against a penalty for moving there. The "
        "penalty is the [quadratic term](quadratic), which is zero at $x$. Lower η, and every move "
        "is penalised more.",
        adds=["quadratic"],
        panels=[0],
        touch="eta",
    ),
    Stop(
        "Add the two to get the [objective](measured), whose minimiser is the [prox](run). Drag "
        "$x$ towards the kink. Once the kink is within η, the step lands on it, and never jumps over.",
        adds=["measured", "run"],
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "The new panel shows the [prox](run) of every start at once. Its flat piece holds the starts "
        "that land on the kink. Raise η, and more of them do.",
        touch="eta",
    ),
    Stop(
        "The [band](reach) holds the points within η$L$ of the start. The menu has other convex "
        "losses from machine learning, and the first panel shows the shape of each. Choose any: "
        "the [prox](run) stays inside the band, so no step is longer than η$L$.",
        adds=["reach"],
        touch="loss",
        numbers=["distance moved", "its bound ηL"],
    ),
]


@demo(
    "Loss plus quadratic",
    panels=[
        Panel("One step", Axis("$u$"), Axis("value"), width=1.3),
        Panel("The whole map", Axis("start $x$", -3, 3), Axis("$P_f(x)$")),
    ],
    legend={},
    controls={
        "loss": Choice("loss f", list(LOSSES), "absolute"),
        "x": Slider("start x", create_linear_values(-2.5, 2.5, 0.05), 1.8),
        "eta": Slider("step size η", create_linear_values(0.05, 2, 0.05), 1.0),
        "extra": Choice("also draw", ["nothing", GRADIENT_STEP_OPTION], "nothing"),
    },
    handles=[Handle("the start x", ("x",), at=lambda x: (x, BASELINE_Y), picks=True)],
    stops=LOSS_PLUS_QUADRATIC_TOUR,
)
def loss_plus_quadratic(
    objective_pen: Pen, map_pen: Pen, *, loss: str, x: float, eta: float, extra: str
) -> Readout:
    """Left: a loss, a parabola centred on the start, and their sum, whose lowest point is the prox.
    Right: the prox as a function of the start. Its graph stays in a band around the diagonal, and
    its slope is always between 0 and 1.
    """
    f, z = LOSSES[loss], ([1.0], 1.0 if loss in ("hinge", "logistic", "linear") else 0.0)
    # Only the linear loss is unbounded below, so only its prox can leave the default limits.
    x_min, y_min = (-5, -5) if loss == "linear" else (-3, -1.4)
    objective_pen.xlim(x_min, 3)
    objective_pen.ylim(y_min, 4)
    map_pen.ylim(x_min, 3)
    grid, L = np.array(create_linear_values(x_min, 3, 0.05)), f.lipschitz(z)
    u = cl.prox_step(f, z, [x], eta)
    loss_values, quadratic = f.value(grid[:, None], z), (grid - x) ** 2 / (2 * eta)
    min_objective = f.value(u, z) + (u - x) ** 2 / (2 * eta)

    objective_pen.line(grid, loss_values, INK.but(width=1.8))
    objective_pen.label_curve("loss", along=0.2, side="sw")
    objective_pen.line(grid, quadratic, QUADRATIC_ROLE)
    objective_pen.label_curve("quadratic term", along=0.12, side="sw")
    objective_pen.line(grid, loss_values + quadratic, MEASURED)
    objective_pen.label_curve("objective", along=0.06, side="e")
    objective_pen.stems(x, BASELINE_Y, f.value([x], z), FAINT_CONTEXT)
    objective_pen.dots(x, BASELINE_Y, INK)
    objective_pen.label([x, BASELINE_Y], "$x$", side="s")
    objective_pen.stems(u, BASELINE_Y, min_objective, ON_S.but(width=1))
    objective_pen.dots(u, min_objective, ON_S.but(size=10))
    objective_pen.arrow([x, BASELINE_Y], [u[0], BASELINE_Y], ON_S)
    objective_pen.label([u[0], BASELINE_Y], "prox", ON_S, "s")
    if extra == GRADIENT_STEP_OPTION:
        gradient_end = cl.subgradient_step(f, z, [x], eta)
        objective_pen.arrow([x, BASELINE_Y], [gradient_end[0], BASELINE_Y], RIVAL)
        objective_pen.stems(gradient_end, BASELINE_Y, f.value(gradient_end, z), RIVAL.but(width=1))
        objective_pen.dots(x, f.value([x], z), INK.but(size=7))
        objective_pen.dots(gradient_end, f.value(gradient_end, z), RIVAL.but(size=9))
        objective_pen.label(
            [gradient_end[0], BASELINE_Y],
            "gradient step",
            RIVAL,
            "sw" if gradient_end[0] < x else "se",
        )

    map_pen.band(grid, grid - eta * L, grid + eta * L, STEP_RADIUS_ROLE)
    map_pen.label([0.5, 0.5 + eta * L], "within η$L$ of $x$", STEP_RADIUS_ROLE, "nw")
    map_pen.line(grid, grid, FAINT_CONTEXT)
    map_pen.line(grid, cl.prox_step(f, z, grid[:, None], eta)[:, 0], ON_S)
    map_pen.dots(x, u, ON_S.but(size=10))
    step_length = abs(u[0] - x)
    return Readout(
        {"prox P_f(x)": u[0], "distance moved": step_length, "its bound ηL": eta * L},
        "The loss is at its steepest where the step lands, so the step has its full length ηL."
        if np.isclose(step_length, eta * L)
        else "The step is shorter than ηL: it lands on a kink, or where the loss is less steep.",
    )


MISSING_MINIMUM_TOUR = [
    Stop(
        "This is the [objective](measured) on the open interval, which leaves out both ends. The "
        "prox should be the point of $C$ where it is lowest. Drag your [candidate](run) to look for it.",
        touch="your candidate",
    ),
    Stop(
        "Wherever you put your [candidate](run), the point [halfway to 0](rival) is also in $C$, and "
        "is lower. So no point of $C$ is the lowest, and there is no prox.",
        adds=["rival"],
        touch="your candidate",
    ),
    Stop(
        "The [objective](measured) comes as close as you like to its greatest lower bound, or "
        "[infimum](bound), but reaches it only at 0. Choose the closed interval. It contains 0, "
        "which is then the prox.",
        adds=["bound"],
        touch="C",
        numbers=["minimiser"],
    ),
    Stop(
        "An open set does not always fail. With η below 1/2, the step stops short of the missing "
        "end, and the prox exists. We assume that $C$ is closed so that it exists for every η.",
        {"eta": 0.3, "u": 0.6},
        touch="eta",
        numbers=["minimiser"],
    ),
]


def _evaluate_linear_objective(u: Array | float, eta: float) -> Array | float:
    """Evaluate the prox objective for the loss f(u) = u and the start x = 1/2."""
    return u + (u - 0.5) ** 2 / (2 * eta)


@demo(
    "The prox on an open interval",
    panels=[Panel("The objective on $C$", Axis("$u$", -0.1, 1.1), Axis("value", -0.1, 1.7))],
    legend={},
    controls={
        "C": Choice("set C", ["open (0, 1)", "closed [0, 1]"], "open (0, 1)"),
        "u": Slider(
            "candidate u",
            [0.001, 0.002, 0.005, 0.01, 0.02, *create_linear_values(0.05, 0.95, 0.05)],
            0.6,
        ),
        "eta": Slider("step size η", create_linear_values(0.2, 2, 0.1), 1.0),
    },
    handles=[
        Handle(
            "your candidate",
            ("u",),
            at=lambda u, eta: (u, _evaluate_linear_objective(u, eta)),
            picks=True,
        )
    ],
    stops=MISSING_MINIMUM_TOUR,
)
def missing_minimum(pen: Pen, *, C: str, u: float, eta: float) -> Readout:
    """The prox objective for the loss f(u) = u and the start x = 0.5, between 0 and 1. For steps of
    0.5 or more it falls all the way to the left end, which the open interval leaves out.
    """
    minimiser = cl.prox_step(cl.Linear(), ([1.0], 1.0), [0.5], eta, cl.Box(0, 1))[0]
    is_open = C.startswith("open")
    has_minimiser = minimiser > 0 or not is_open
    improved_point = minimiser if has_minimiser else u / 2
    value = float(_evaluate_linear_objective(u, eta))
    infimum = float(_evaluate_linear_objective(minimiser, eta))
    grid, endpoints = np.linspace(0, 1, 60), np.array([0.0, 1.0])
    pen.hline(infimum, BOUND.but(width=1.6))
    pen.label_curve(f"infimum {format_number(infimum)}", side="sw")
    pen.line(grid, _evaluate_linear_objective(grid, eta), MEASURED)
    pen.label_curve("objective", along=0.9)
    endpoint_values = _evaluate_linear_objective(endpoints, eta)
    pen.dots(endpoints, endpoint_values, MEASURED.but(marker="o", size=11, color=PAPER, name=""))
    pen.dots(endpoints, endpoint_values, MEASURED.but(marker="o", size=11, hollow=is_open))
    pen.dots(u, value, ON_S.but(size=10))
    pen.label([u, value], f"$u$ = {u:g}", ON_S, "n")
    if not np.isclose(improved_point, u):
        position = [improved_point, float(_evaluate_linear_objective(improved_point, eta))]
        pen.points(position, RIVAL.but(size=10))
        pen.label(
            position, "the prox" if has_minimiser else f"$u$/2 = {improved_point:g}", RIVAL, "n"
        )
    return Readout(
        {
            "value at u": value,
            "infimum over C": infimum,
            "minimiser": minimiser if has_minimiser else "none",
        },
        "The infimum is attained at a point of C, so the prox exists."
        if has_minimiser
        else f"u/2 = {u / 2:g} is in C and is better. That is so for every u, so there is no prox.",
    )


UNIT_DISC = cl.Ball(1.0)
PROJECT_OR_PROX_TOUR = [
    Stop(
        "The start $x$ lies at the top of the [disc $C$](set), and the loss falls towards its "
        "[kink](ink). The [prox](run) finds the best point of $C$, which here is on the kink.",
        panels=[0],
        numbers=["constrained prox"],
    ),
    Stop(
        "The [shortcut](rival) ignores $C$, and reaches the kink outside the disc. The projection "
        "then moves it off the kink again, so it ends at a different point.",
        adds=["rival"],
        panels=[0],
        numbers=["constrained prox", "projected prox"],
    ),
    Stop(
        "The new panel shows the least [objective](measured) on each vertical line through $C$. The "
        "[prox](run) is at the bottom, and the [shortcut](rival) is not.",
    ),
    Stop(
        "Drag $x$ down into the disc. Whenever the unconstrained prox lies in $C$, there is nothing "
        "to project, and the [shortcut](rival) agrees with the [prox](run).",
        touch="the start x",
        note=True,
    ),
]


@demo(
    "Projecting afterwards is a different map",
    panels=[
        create_plane_panel("Two answers", (-0.25, 1.1), (0.25, 1.15)),
        Panel(
            "The objective, from left to right",
            Axis("position across the disc", -0.15, 0.95),
            Axis("least value in $C$", -0.05, 1.2),
        ),
    ],
    legend={},
    controls={
        "kink": Slider("kink at", create_linear_values(0.1, 0.9, 0.05), 0.6),
        "eta": Slider("step size η", create_linear_values(0.1, 2, 0.1), 1.0),
        "across": Slider("x across", create_linear_values(-0.1, 0.9, 0.05), 0.0),
        "up": Slider("x up", create_linear_values(0.5, 1, 0.05), 1.0),
    },
    handles=[
        Handle(
            "the start x",
            ("across", "up"),
            at=lambda across, up: project_coordinates(UNIT_DISC, across, up),
        ),
        Handle("the kink", ("kink",), at=lambda kink: (kink, 0.33)),
    ],
    stops=PROJECT_OR_PROX_TOUR,
)
def project_or_prox(
    plane_pen: Pen, objective_pen: Pen, *, kink: float, eta: float, across: float, up: float
) -> Readout:
    """Left: a start in the unit disc moves towards a kink. When the unconstrained prox reaches
    it outside the disc, projecting moves it off. Right: for each vertical line, the least value
    of the prox objective on its part of the disc. It is lowest at the constrained prox.
    """
    f, z, x = cl.Absolute(), ([1.0, 0.0], kink), project_coordinates(UNIT_DISC, across, up)

    def evaluate_objective(u: Array) -> Array:
        return f.value(u, z) + norm(u - x) ** 2 / (2 * eta)

    constrained_prox = cl.prox_step(f, z, x, eta, UNIT_DISC)
    unconstrained_prox = cl.prox_step(f, z, x, eta)
    projected_prox = UNIT_DISC.project(unconstrained_prox)
    draw_constraint_set(plane_pen, UNIT_DISC, label_position=(-0.1, 0.4))
    plane_pen.boundary(*z, INK)
    plane_pen.label([kink, 0.5], "kink", INK, "w")
    plane_pen.path([x, unconstrained_prox, projected_prox], RIVAL)
    plane_pen.path([x, constrained_prox], ON_S)
    plane_pen.points(x, INK)
    plane_pen.label(x, "$x$", side="n")
    plane_pen.label(constrained_prox, "prox", ON_S, "e")
    plane_pen.label(unconstrained_prox, "shortcut", RIVAL, "nw")
    grid_x = np.array(create_linear_values(-0.15, 0.95, 0.0125))
    grid_y = np.minimum(x[1], np.sqrt(1 - grid_x**2))  # the feasible value nearest x[1]
    objective_pen.line(grid_x, evaluate_objective(np.column_stack([grid_x, grid_y])), MEASURED)
    for point, role, label, side in (
        (constrained_prox, ON_S, "prox", "se"),
        (projected_prox, RIVAL, "shortcut", "sw"),
    ):
        value = float(evaluate_objective(point))
        plane_pen.points(point, role.but(size=9))
        objective_pen.dots(point[0], value, role.but(size=9))
        objective_pen.label([point[0], value], f"{label} {format_number(value, 3)}", role, side)

    note = "The projected point has the larger objective, so it is not the prox."
    if np.allclose(unconstrained_prox, projected_prox):
        note = (
            "The unconstrained prox lies in C, so there is nothing to project, and the two agree."
        )
    elif np.allclose(constrained_prox, projected_prox):
        note = "The unconstrained step has length ηL, as on a linear loss, and the two agree."
    return Readout(
        {
            "constrained prox": _format_point(constrained_prox),
            "projected prox": _format_point(projected_prox),
        },
        note,
    )


def _format_point(point: Array) -> str:
    return f"({format_number(point[0])}, {format_number(point[1])})"
