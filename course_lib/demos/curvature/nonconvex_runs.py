"""Coupled runs of a neural network, whose loss is not convex."""

import numpy as np

from course_lib.demos.common import STEP_AXIS
from course_lib.demos.curvature import tanh_network
from course_lib.demos.curvature.tanh_network import EPOCH_COUNT, INPUTS, REPLACED_INDEX, TARGETS
from course_lib.display import Axis, Choice, Panel, Pen, Readout, Stop, Timeline, demo
from course_lib.display.pen import round_up_limit
from course_lib.display.style import CONTEXT, MEASURED, ON_S, ON_S_PRIME, REPLACED, RIVAL
from course_lib.display.text import format_number

LAYER_OPTIONS = ["both layers", "the last layer only"]
EXPANSION_ROLE = RIVAL.but(dashes="-", width=1)
EXPANSION_LABELS = ["shared steps", "those that raised it"]
NETWORK_TOUR = [
    Stop(
        "The samples differ in [one target](replaced): $S$ has the upper star, and $S'$ the "
        "lower. Press **Play** to train [one network](run) on $S$, and [a coupled one](twin) on "
        "$S'$.",
        panels=[0],
        touch="epoch",
    ),
    Stop(
        "Follow the [distance](measured) between their weights. A [tick](rival) below it marks each shared "
        "step that raised it. With convex losses and proximal steps, there could be none.",
        touch="epoch",
        numbers=EXPANSION_LABELS,
    ),
    Stop(
        "Now we train only the last layer. The loss is convex and smooth in those weights, and the "
        "steps are small. The ticks vanish, and only hits raise the [distance](measured).",
        {"layers": LAYER_OPTIONS[1]},
        touch="Draw again",
        numbers=EXPANSION_LABELS,
    ),
    Stop(
        "Train both layers again. An exponential bound imagines that every step stretches the "
        "[distance](measured) as far as it can. Press **Draw again**: in a typical run, fewer than "
        "half of the shared steps [stretch it](rival) at all.",
        touch="Draw again",
        numbers=EXPANSION_LABELS,
    ),
]


@demo(
    "An experiment: coupled networks",
    panels=[
        Panel("The two fitted curves", Axis("input", -2.2, 2.2), Axis("prediction", -2, 2)),
        Panel("The distance between the weights", STEP_AXIS, Axis("distance $D_t$"), width=1.3),
    ],
    legend={
        "replaced point": (REPLACED, "dots"),
        "a shared step raised it": (EXPANSION_ROLE, "line"),
    },
    controls={
        "epoch": Timeline("epoch", EPOCH_COUNT),
        "layers": Choice("train", LAYER_OPTIONS, LAYER_OPTIONS[0]),
    },
    headline=["hits", *EXPANSION_LABELS],
    stops=NETWORK_TOUR,
)
def twin_networks(
    model_pen: Pen, distance_pen: Pen, *, epoch: int, layers: str, seed: int
) -> Readout:
    """An experiment, which no theorem of this course covers when both layers are trained. Left: two
    small networks fitted to ten points that differ in one target. Right: the distance between
    their weights, with a tick below it at each shared step that pushed them further apart.
    """
    both_layers = layers == LAYER_OPTIONS[0]
    index_sequence, w = tanh_network.train_coupled_networks(seed, both_layers)
    T, x = epoch * len(INPUTS), np.linspace(-2.2, 2.2, 90)
    model_pen.dots(
        np.delete(INPUTS, REPLACED_INDEX),
        np.delete(TARGETS[0], REPLACED_INDEX),
        CONTEXT.but(size=7),
    )
    model_pen.dots(INPUTS[REPLACED_INDEX], TARGETS[:, REPLACED_INDEX], REPLACED)
    predictions = np.array([tanh_network.predict_targets(w[T, :, i], x) for i in (0, 1)])
    for i, (role, name) in enumerate([(ON_S, "$S$"), (ON_S_PRIME, "$S'$")]):
        model_pen.line(x, predictions[i], role)
        model_pen.label_curve(f"on {name}", side="nw" if i == predictions[:, -1].argmax() else "sw")

    distances = np.linalg.norm(w[:, :, 0] - w[:, :, 1], axis=(1, 2))
    D = distances[: T + 1]
    is_shared = index_sequence[:T] != REPLACED_INDEX
    y_max = round_up_limit(1.1 * distances.max())
    expansive_steps = np.flatnonzero(is_shared & (np.diff(D) > 1e-12))
    distance_pen.xlim(0, len(index_sequence) + 2)
    distance_pen.ylim(-0.1 * y_max, y_max)
    distance_pen.line(np.arange(1, T + 2), D, MEASURED.but(width=1.6))
    distance_pen.label_curve(format_number(D[-1], 3))
    if expansive_steps.size:
        distance_pen.stems(expansive_steps + 1, -0.08 * y_max, -0.02 * y_max, EXPANSION_ROLE)
    return Readout(
        {
            "distance": D[-1],
            "hits": int(T - is_shared.sum()),
            "shared steps": int(is_shared.sum()),
            "those that raised it": expansive_steps.size,
        },
        "This is one experiment, and no bound is claimed: the loss is not convex in the weights, "
        "and the steps are explicit."
        if both_layers
        else "With the first layer frozen the loss is convex and smooth, and these steps are small "
        "enough to be nonexpansive.",
    )
