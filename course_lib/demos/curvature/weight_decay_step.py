"""One step with weight decay, as a scaling followed by a proximal step."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import create_plane_panel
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
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S, ON_S_PRIME, RIVAL
from course_lib.display.text import format_number

BOX, START = cl.Box([1, -1.5], [3.5, 1.5]), np.array([3.0, 1.0])
STAGE_TICKS = {0.0: "before", 1.0: "shrunk", 2.0: "after"}
SCALED_ROLE = INK.but(width=2.2, size=6, name="shrunk")
SCALING_LINE_ROLE = CONTEXT.but(width=0.8, name="rays")
STAGE_ROLES = [CONTEXT.but(width=2.2, name="before"), SCALED_ROLE, MEASURED.but(name="after")]
INFEASIBLE_ROLE, W_PRIME_HANDLE = RIVAL.but(marker="o", size=9, name="outside"), "the start w′"
SHRINK_TOUR = [
    Stop(
        "Two runs stand at [$w$](run) and [$w'$](twin) in a box $C$, a [distance $D$](before) apart. "
        "We follow them through one step with weight decay, in its two halves.",
        panels=[0],
    ),
    Stop(
        "First both points are multiplied by $ρ$, so they slide towards the origin. The triangle "
        "keeps its shape, and the [new distance](shrunk) is exactly $ρD$.",
        adds=["shrunk", "rays"],
        panels=[0],
        touch="mu",
        numbers=["ρ"],
    ),
    Stop(
        "Then each takes an ordinary proximal step, which ends in $C$. On a shared loss, that cannot "
        "raise the [distance](after) above [$ρD$](bound). Drag $w'$ and try.",
        adds=["after", "step", "bound"],
        touch=W_PRIME_HANDLE,
    ),
    Stop(
        "At a hit the two losses differ, and the steps can add as much as $2ρηL$ to the "
        "[distance](after). Drag $w'$ to the right until it is below $w$, and the distance reaches "
        "that [bound](bound). It never passes it.",
        {"kind": "hit", "up": -0.5},
        touch=W_PRIME_HANDLE,
    ),
    Stop(
        "There is one difficulty. The [shrunken copy](outside) of $w'$ lies outside $C$, and the "
        "proximal lemma and its corollary give these bounds only for steps that start inside. "
        "The next lemma removes that condition.",
        {"kind": "hit"},
        adds=["outside"],
        panels=[0],
    ),
]


def _draw_box(pen: Pen) -> None:
    pen.band([1, 3.5], -1.5, 1.5, CONTEXT.but(opacity=0.6))
    pen.text([1, 1.5], "$C$", CONTEXT, "se")
    pen.dots(0, 0, INK)
    pen.text([0, 0], "0", side="w")


@demo(
    "Shrink, then step",
    panels=[
        create_plane_panel("One step with weight decay", (-0.3, 3.8), (-1.7, 1.7), 1.7, _draw_box),
        Panel("The distance", Axis("", -0.6, 2.6, ticks=STAGE_TICKS), Axis("", ticks={})),
    ],
    legend={},
    controls={
        "across": Slider("w′, first coordinate", create_linear_values(1, 3.5, 0.1), 1.4),
        "up": Slider("w′, second coordinate", create_linear_values(-1.5, 1.5, 0.1), -1.2),
        "mu": Slider("decay μ", create_linear_values(0, 3, 0.25), 1.0),
        "kind": Choice("step", ["shared", "hit"], "shared"),
    },
    presets={"Equality": {"across": 3.0, "up": -1.0, "kind": "hit"}},
    handles=[Handle(W_PRIME_HANDLE, ("across", "up"))],
    headline=["ρ"],
    stops=SHRINK_TOUR,
)
def shrink_then_step(
    plane_pen: Pen, bars_pen: Pen, *, across: float, up: float, mu: float, kind: str
) -> Readout:
    """Left: two points of a box C are first pulled towards the origin, perhaps out of C, and then
    each takes an ordinary proximal step, which ends in C. Right: their distance before, after the
    shrinking, and after the step, where it is under its bound. Here η = 1 and L = 1.
    """
    rho, is_hit = 1 / (1 + mu), kind == "hit"
    starts = np.array([START, [across, up]])
    observations = cl.Sample([[0, 1], [0, 1]], [1, -1 if is_hit else 1])  # the loss is |w₂ − y|
    scaled = rho * starts
    ends = cl.prox_step(cl.Absolute(), observations, scaled, rho, BOX)
    distances = [float(np.linalg.norm(pair[0] - pair[1])) for pair in (starts, scaled, ends)]
    bound, formula = (
        (rho * (distances[0] + 2), "ρ(D + 2ηL)") if is_hit else (rho * distances[0], "ρD")
    )

    plane_pen.path([starts[0], [0, 0], starts[1]], SCALING_LINE_ROLE)
    bars_pen.ylim(0, max(3.6, 1.15 * bound))
    for stage, (pair, role) in enumerate(zip((starts, scaled, ends), STAGE_ROLES, strict=True)):
        plane_pen.path(pair, role)
        bars_pen.bars([stage - 0.35, stage + 0.35], [distances[stage]], role)
        bars_pen.text([stage, 0], format_number(distances[stage], 3), INK.but(name=role.name), "n")
    plane_pen.points(scaled, SCALED_ROLE)
    if not np.allclose(BOX.project(scaled[1]), scaled[1]):
        plane_pen.points(scaled[1], INFEASIBLE_ROLE)
        plane_pen.label(scaled[1], "outside $C$", INFEASIBLE_ROLE, "sw")
    for i, (role, name) in enumerate([(ON_S, "$w$"), (ON_S_PRIME, "$w'$")]):
        plane_pen.arrow(scaled[i], ends[i], role.but(name="step"))
        plane_pen.points(starts[i], role)
        plane_pen.label(starts[i], name, role, "e")
    plane_pen.label(starts.mean(axis=0), "$D$", STAGE_ROLES[0], "se")
    plane_pen.label(scaled.mean(axis=0), "$ρD$", SCALED_ROLE, "w")
    bars_pen.line([1.5, 2.5], bound, BOUND)
    bars_pen.label([2.5, bound], f"${formula}$ = {format_number(bound, 3)}", BOUND, "nw")
    return Readout(
        {
            "ρ": rho,
            "before, D": distances[0],
            "shrunk, ρD": distances[1],
            "after": distances[2],
            f"bound {formula}": bound,
        },
        "The losses differ, and steps of size ρη can add as much as 2ρηL to the shrunken distance."
        if is_hit
        else "Both points step on one loss, which adds nothing to the shrunken distance.",
    )
