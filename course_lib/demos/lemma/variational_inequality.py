"""The variational inequality of the prox: its proof, and the proximal lemma as a consequence."""

from dataclasses import dataclass

import numpy as np

import course_lib as cl
from course_lib.demos.common import FAINT_CONTEXT, LOSSES, UNLABELED_AXIS, create_plane_panel
from course_lib.demos.lemma.figures import (
    HORIZONTAL_FEATURES,
    INITIAL_DIFFERENCE_ROLE,
    PROJECTION_ROLE,
    draw_difference,
)
from course_lib.display import (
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
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S, ON_S_PRIME, RIVAL, Role
from course_lib.theory.arrays import Array
from course_lib.theory.numerics.vectors import norm

OBSERVATION = (HORIZONTAL_FEATURES, -1.0)  # target −1 makes the loss increasing
GRID = np.array(create_linear_values(-4, 5.4, 0.1))
BASELINE_Y = -1.2  # y coordinate of the step arrows, below the graphs
X_PRIME = -0.5  # the second start
QUADRATIC_BOUND_ROLE = CONTEXT.but(width=1.6, name="quadratic")
POINT_V_ROLE = INK.but(name="v")
GAP_ROLE = MEASURED.but(width=4, name="gap")
CHORD_ROLE = MEASURED.but(width=1.8, marker="o", name="chord")
SECANT_ROLE = RIVAL.but(width=1.8, marker="o", size=6, name="secant")
INEQUALITY_PART = "the claim"
PERTURBATION_PART = "the nudge"
STEP_LENGTH_PART = "a short step"
NONEXPANSIVE_PART = "two starts"
PROOF_PARTS = (INEQUALITY_PART, PERTURBATION_PART, STEP_LENGTH_PART, NONEXPANSIVE_PART)
LEFT_SIDE_LABEL, RIGHT_SIDE_LABEL = "⟨x − u, v − u⟩", "η (f(v) − f(u))"
DISTANCE_AFTER_LABEL, DISTANCE_BEFORE_LABEL = "‖u − u′‖", "‖x − x′‖"
PROJECTION_LABEL = "length of the projection"

VARIATIONAL_INEQUALITY_TOUR = [
    Stop(
        "The step from $x$ lands at $u$. Through the [loss](ink) at $u$, draw the [line](run) of "
        "slope ($x - u$)/η. The variational inequality says that this slope is a subgradient: drag "
        "$v$, and the [gap](gap) is never negative.",
        {"part": INEQUALITY_PART},
        panels=[0],
        touch="the point v",
    ),
    Stop(
        "The objective is least at $u$. This gives the [loss](ink) a "
        "[quadratic lower bound](quadratic), which touches it at $u$. Drag $x$: the [line](run) is "
        "always the tangent of that bound at $u$.",
        {"part": INEQUALITY_PART},
        adds=["quadratic"],
        drops=["gap", "v"],
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "The [secant](secant) cuts the quadratic bound at $u$ and [at $u_θ$](intersection). By "
        "convexity it lies under the [chord](chord) of the loss. Lower θ: the secant tends to the "
        "[line](run), so the line lies under the chord too.",
        adds=["v", "chord"],
        panels=[0],
        touch="theta",
    ),
    Stop(
        "The slope of the [line](run) is a subgradient, so it is at most [$L$](bound). The length of "
        "the step is η times that slope. Drag $x$: the step is never longer than η$L$.",
        {"part": STEP_LENGTH_PART, "x": 2.0},
        drops=["quadratic", "v", "chord"],
        panels=[0],
        touch="the start x",
    ),
    Stop(
        "A second start $x'$ has [its own line](twin). By monotonicity the [line of $x$](run) is "
        "the steeper, so $x$ takes the longer step to the left. Drag $x$: the points never end "
        "further apart than they began.",
        {"part": NONEXPANSIVE_PART, "x": 4.6, "v": -3.0, "up": 0.0},
        panels=[0],
        touch="the start x",
        numbers=[DISTANCE_AFTER_LABEL, DISTANCE_BEFORE_LABEL],
    ),
    Stop(
        "In the plane, [$u - u'$](measured) is no longer than the [projection](projection) of "
        "[$x - x'$](before) on its direction. Drag the tip: the projection is no longer than "
        "$x - x'$ itself.",
        {"part": NONEXPANSIVE_PART, "x": 4.6, "v": -3.0},
        panels=[1],
        touch="the tip of x − x′",
        numbers=[DISTANCE_AFTER_LABEL, PROJECTION_LABEL, DISTANCE_BEFORE_LABEL],
    ),
]


@dataclass(frozen=True)
class ProxStep:
    """A one-dimensional proximal step from `x` to `u`, and two lower bounds that are tight at `u`."""

    loss: cl.Loss
    eta: float
    x: float
    u: float

    def evaluate_loss(self, w: Array | float) -> Array:
        return self.loss.phi(np.asarray(w), np.array(OBSERVATION[1]))

    def evaluate_affine_bound(self, w: Array | float) -> Array:
        """Evaluate the supporting line of the loss at `u`, whose slope is (x − u)/η."""
        return self.evaluate_loss(self.u) + (self.x - self.u) * (w - self.u) / self.eta

    def evaluate_quadratic_bound(self, w: Array | float) -> Array:
        """Evaluate the concave quadratic lower bound given by `u` minimising the prox objective."""
        offset = ((self.u - self.x) ** 2 - (w - self.x) ** 2) / (2 * self.eta)
        return self.evaluate_loss(self.u) + offset


@demo(
    "The variational inequality",
    panels=[
        Panel("In one dimension", UNLABELED_AXIS, UNLABELED_AXIS, width=1.7),
        create_plane_panel("In two dimensions", (-0.5, 6), (-0.5, 5)),
    ],
    legend={},
    controls={
        "part": Choice("show", PROOF_PARTS, PERTURBATION_PART),
        "loss": Choice("loss f", ["logistic", "hinge"], "logistic"),
        "theta": Slider("fraction θ", create_linear_values(0.02, 1, 0.02), 0.6),
        "eta": Slider("step size η", create_linear_values(1, 4, 0.25), 4.0),
        "x": Slider("start x", create_linear_values(0.5, 4.9, 0.1), 1.4),
        "v": Slider("point v", create_linear_values(-3.6, 4.8, 0.1), 4.6),
        "up": Slider("x − x′, up", create_linear_values(0, 3.5, 0.1), 2.5),
    },
    presets={"At a kink": {"part": INEQUALITY_PART, "loss": "hinge"}},
    handles=[
        Handle("the start x", ("x",), at=lambda x: (x, BASELINE_Y)),
        Handle("the point v", ("v",), at=lambda v: (v, BASELINE_Y)),
        Handle("the tip of x − x′", ("x", "up"), at=lambda x, up: (x - X_PRIME, up), panel=1),
    ],
    folded=["eta"],
    headline=[LEFT_SIDE_LABEL, RIGHT_SIDE_LABEL],
    stops=VARIATIONAL_INEQUALITY_TOUR,
)
def key_inequality(
    graph_pen: Pen,
    vector_pen: Pen,
    *,
    part: str,
    loss: str,
    eta: float,
    x: float,
    v: float,
    theta: float,
    up: float,
) -> Readout:
    """Left: a convex loss, and a quadratic lower bound that touches it at the prox u.
    The bound's tangent there has slope (x − u)/η, and the loss stays above it. Right: the vector
    between two starts, the vector between their proxes, and the first's projection on the second.
    """
    starts = np.array([[x, up], [X_PRIME, 0]])
    ends = cl.prox_step(LOSSES[loss], OBSERVATION, starts, eta)
    step, step_prime = (ProxStep(LOSSES[loss], eta, starts[i, 0], ends[i, 0]) for i in (0, 1))

    graph_pen.xlim(GRID[0], GRID[-1])
    graph_pen.ylim(BASELINE_Y - 1.2, 6.2)
    graph_pen.hline(BASELINE_Y, FAINT_CONTEXT)
    if part in (INEQUALITY_PART, PERTURBATION_PART):
        quadratic_bound = step.evaluate_quadratic_bound(GRID)
        graph_pen.band(
            GRID,
            BASELINE_Y,
            np.maximum(quadratic_bound, BASELINE_Y),
            QUADRATIC_BOUND_ROLE.but(opacity=0.7),
        )
        graph_pen.line(
            GRID,
            np.where(quadratic_bound >= BASELINE_Y, quadratic_bound, np.nan),
            QUADRATIC_BOUND_ROLE,
        )
        graph_pen.label(
            [x, float(BASELINE_Y + step.evaluate_quadratic_bound(x)) / 2],
            "quadratic bound",
            QUADRATIC_BOUND_ROLE,
            "s",
        )
    graph_pen.line(GRID, step.evaluate_loss(GRID), INK.but(width=2.4))
    graph_pen.label_curve("loss $f$", along=0.08, side="n")
    _draw_step(graph_pen, step, ON_S)
    _draw_baseline_point(graph_pen, v, step.evaluate_loss(v), "$v$", POINT_V_ROLE)
    _draw_chord(graph_pen, step, v, theta)
    if part == INEQUALITY_PART:
        graph_pen.stems(v, step.evaluate_affine_bound(v), step.evaluate_loss(v), GAP_ROLE)
        graph_pen.label(
            [2.9, float(step.evaluate_affine_bound(2.9))], "slope ($x - u$)/η", ON_S, "se"
        )
    elif part == PERTURBATION_PART:
        _draw_secant(graph_pen, step, v, theta)
    elif part == STEP_LENGTH_PART:
        _draw_lipschitz_bound(graph_pen, step)
    else:
        _draw_step(graph_pen, step_prime, ON_S_PRIME, "'")

    before, after = starts[0] - starts[1], ends[0] - ends[1]
    projection = after * (before @ after) / (after @ after) if after.any() else after
    vector_pen.path([(0, 0), projection], PROJECTION_ROLE)
    vector_pen.path(
        [before, projection], INITIAL_DIFFERENCE_ROLE.but(dashes="--", width=1, opacity=0.8)
    )
    draw_difference(vector_pen, before, after)
    vector_pen.label(projection, "projection", PROJECTION_ROLE.but(opacity=1), "nw")

    return Readout(
        {
            LEFT_SIDE_LABEL: (x - step.u) * (v - step.u),
            RIGHT_SIDE_LABEL: float(eta * (step.evaluate_loss(v) - step.evaluate_loss(step.u))),
            DISTANCE_AFTER_LABEL: float(norm(after)),
            PROJECTION_LABEL: float(norm(projection)),
            DISTANCE_BEFORE_LABEL: float(norm(before)),
        },
        "The variational inequality says that the first number is at most the second.",
    )


def _draw_baseline_point(pen: Pen, w: float, height: Array, label: str, role: Role) -> None:
    """Draw `w` on the baseline with its `label`, and a stem up to `height`."""
    pen.stems(w, BASELINE_Y, height, FAINT_CONTEXT.but(name=role.name))
    pen.dots(w, [BASELINE_Y, float(height)], role.but(size=6))
    pen.label([w, BASELINE_Y], label, role, "s")


def _draw_step(pen: Pen, step: ProxStep, role: Role, prime: str = "") -> None:
    """Draw `step` as an arrow on the baseline, and its supporting line."""
    pen.line(GRID, step.evaluate_affine_bound(GRID), role.but(width=1.8))
    # Offset the second step's arrow vertically, since the two may overlap.
    arrow_y = BASELINE_Y + 0.3 if prime else BASELINE_Y
    pen.arrow([step.x, arrow_y], [step.u, arrow_y], role)
    pen.dots(step.x, arrow_y, role)
    pen.label([step.x, BASELINE_Y], f"$x{prime}$", role, "s")
    _draw_baseline_point(pen, step.u, step.evaluate_loss(step.u), f"$u{prime}$", role)


def _draw_chord(pen: Pen, step: ProxStep, v: float, theta: float) -> None:
    """Draw the loss's chord from u to `v`, and the point u_θ at the fraction `theta` along it."""
    u, loss_at_u, loss_at_v = step.u, step.evaluate_loss(step.u), step.evaluate_loss(v)
    u_theta, chord_value = u + theta * (v - u), loss_at_u + theta * (loss_at_v - loss_at_u)
    pen.line([u, v], [loss_at_u, loss_at_v], CHORD_ROLE)
    pen.label_curve("chord", along=0.45)
    _draw_baseline_point(pen, u_theta, chord_value, "$u_θ$", CHORD_ROLE)


def _draw_secant(pen: Pen, step: ProxStep, v: float, theta: float) -> None:
    """Draw the quadratic bound's secant through u and u_θ, extended to `v`."""
    u, loss_at_u = step.u, step.evaluate_loss(step.u)
    u_theta = u + theta * (v - u)
    bound_value = step.evaluate_quadratic_bound(u_theta)
    pen.label([v, float(step.evaluate_loss(v))], "$f(v)$", POINT_V_ROLE, "nw")
    pen.line([u, v], [loss_at_u, loss_at_u + (bound_value - loss_at_u) / theta], SECANT_ROLE)
    pen.label_curve("secant", side="e")
    pen.dots(u_theta, step.evaluate_loss(u_theta), INK.but(size=6))
    if bound_value >= BASELINE_Y:
        pen.dots(u_theta, bound_value, SECANT_ROLE.but(name="intersection"))


def _draw_lipschitz_bound(pen: Pen, step: ProxStep) -> None:
    """Draw the line of slope L from u to x, with dots at x on it, the loss and the affine bound."""
    x = step.x
    upper_bound = step.evaluate_loss(step.u) + step.loss.lipschitz(OBSERVATION) * (step.x - step.u)
    pen.line([step.u, x], [step.evaluate_loss(step.u), upper_bound], BOUND)
    pen.label_curve("slope $L$", along=0.7)
    pen.stems(x, BASELINE_Y, upper_bound, FAINT_CONTEXT)
    pen.dots(x, upper_bound, BOUND.but(size=6))
    pen.dots(x, step.evaluate_loss(x), INK.but(size=6))
    pen.dots(x, step.evaluate_affine_bound(x), ON_S.but(size=6))
