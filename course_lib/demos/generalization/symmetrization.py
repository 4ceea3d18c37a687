"""Symmetrization: exchanging one of five training observations with a ghost observation."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import create_step_size_slider
from course_lib.demos.generalization.experiments import draw_sample_indices
from course_lib.display import Axis, Handle, Panel, Pen, Readout, Slider, Stop, demo
from course_lib.display.style import (
    CONTEXT,
    MEASURED,
    ON_S,
    ON_S_PRIME,
    REPLACED,
    RIVAL,
    TEST_POINT,
    Role,
)
from course_lib.theory.arrays import Array, Indices
from course_lib.theory.numerics.vectors import norm

SEEN_ROLE = RIVAL.but(dashes="-", width=4, name="seen")
UNSEEN_ROLE = ON_S.but(width=4, name="unseen")
SWAPPED_ROLE = ON_S_PRIME.but(dashes="-", width=4, name="swapped")
# A draw is five training observations, followed by a ghost observation at GHOST_INDEX.
DRAW_COUNT, GHOST_INDEX = 400, 5


def compute_rbf_features(inputs: Array) -> Array:
    """Return Gaussian radial basis features. Every row has norm 1, so L = 1."""
    activations = np.exp(-(((inputs[:, None] - np.linspace(-1, 1, 6)) / 0.4) ** 2))
    return activations / norm(activations)[:, None]


PLOT_GRID, INPUTS = np.linspace(-1, 1, 61), np.linspace(-0.9, 0.9, 200)
POPULATION = cl.Sample(
    compute_rbf_features(INPUTS), 0.3 * INPUTS + np.random.default_rng(0).uniform(-0.8, 0.8, 200)
)


def sample_draws(seed: int) -> Indices:
    """Return row indices into `POPULATION`, with shape (DRAW_COUNT, 6)."""
    return draw_sample_indices(POPULATION, 6, DRAW_COUNT, seed)


def train_coupled_models(k: int, eta: float, seed: int) -> tuple[Indices, Array, Array]:
    """Return the draws, and their models A(S) and A(S^k), trained on one index sequence.

    `k` is zero-based. A draw and its exchanged copy are equally likely, so the second half of
    the rows is the first half with columns `k` and `GHOST_INDEX` exchanged.
    """
    drawn, etas = sample_draws(seed), cl.constant_steps(eta, 20)
    swapped = drawn.copy()
    swapped[:, [k, GHOST_INDEX]] = drawn[:, [GHOST_INDEX, k]]
    models = [
        cl.train_many(cl.Absolute(), POPULATION, indices[:, :GHOST_INDEX], etas, seed=seed)[:, -1]
        for indices in (drawn, swapped)
    ]
    return np.vstack([drawn, swapped]), np.vstack(models), np.vstack(models[::-1])


def compute_mean_loss(models: Array, indices: Indices) -> float:
    """Return the mean loss of `models[i]` on row `indices[i]` of `POPULATION`."""
    observations = POPULATION.features[indices], POPULATION.targets[indices]
    return cl.Absolute().value(models, observations).mean()


def get_coordinates(indices: Indices) -> tuple[Array, Array]:
    return INPUTS[indices], POPULATION.targets[indices]


def get_handle_position(k: Indices, seed: int) -> tuple[Array, Array]:
    """Return the coordinates of Z_k in the plotted draw. `k` is one-based."""
    return get_coordinates(sample_draws(seed)[0, k - 1])


def draw_loss(pen: Pen, w: Array, index: Indices, role: Role, x_offset: float = 0) -> None:
    """Draw the absolute loss as the vertical segment from observation `index` to model `w`."""
    pen.stems(
        INPUTS[index] + x_offset, POPULATION.targets[index], POPULATION.features[index] @ w, role
    )


def draw_observations(pen: Pen, draw_indices: Indices, k: int, held_out_index: int) -> None:
    """Draw the six observations. The exchanged pair keeps its markers in both panels."""
    x, y = get_coordinates(draw_indices)
    pen.dots(np.delete(x, [k, GHOST_INDEX]), np.delete(y, [k, GHOST_INDEX]), CONTEXT.but(size=9))
    for i, name, role in ((k, "$Z_k$", REPLACED), (GHOST_INDEX, "$Z'_k$", TEST_POINT)):
        pen.dots(x[i], y[i], role)
        text = f"{name}, left out" if i == held_out_index else name
        # The curves stay near y = 0, so the label is offset away from it.
        pen.label([x[i], y[i] + np.copysign(0.07, y[i])], text, role, "n" if y[i] > 0 else "s")


def draw_mean_losses(pen: Pen, seen: float, unseen: float, swapped: float) -> None:
    bar_edges = np.array([-0.36, 0.36])
    for x, (mean, role) in enumerate(
        [(seen, SEEN_ROLE), (unseen, UNSEEN_ROLE), (swapped, SWAPPED_ROLE)]
    ):
        pen.band(x + bar_edges, 0, mean, role)
        pen.line(x + bar_edges, mean, role)
        pen.text([x, mean], f"{mean:.2f}", role, "s")
    pen.band(bar_edges, seen, swapped, MEASURED)
    gap = round(swapped, 2) - round(seen, 2)  # so that the three numbers shown add up
    pen.label([0, swapped], f"gap {gap:.2f}", MEASURED, "n")


TOUR = [
    Stop(
        "SGD has fitted the [model $A(S)$](run) to five points. Its vertical distances from them "
        "are the [seen losses](seen), which average to the empirical risk. Choose any point as "
        "[$Z_k$](replaced): the argument is the same for all five, so we follow just one.",
        panels=[0],
        touch="the observation to swap",
    ),
    Stop(
        "Now draw a [ghost point $Z'_k$](test), and leave it out of training. On average, the "
        "[unseen loss](unseen) there is the population risk. Press **Draw again** for six new "
        "points.",
        adds=["test", "unseen"],
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "Exchange the two: train a [second model](twin) with [$Z'_k$](test), and take its "
        "[swapped loss](swapped) at [$Z_k$](replaced). The curves differ, but both panels follow "
        "one recipe: train on five random points, and test on a sixth.",
        drops=["seen"],
        panels=[0, 1],
        touch="Draw again",
    ),
    Stop(
        "The points are i.i.d., so the same recipe gives the same mean. Over many draws, the "
        "[unseen](unseen) and the [swapped](swapped) loss both give the population risk. The "
        "[seen loss](seen) gives the empirical risk, which is lower by the mean [gap](measured).",
        adds=["seen"],
        panels=[2],
    ),
    Stop(
        "So both risks can be measured at the one point [$Z_k$](replaced). The mean gap is the mean "
        "of the [swapped loss](swapped) minus the [seen loss](beside). These can differ only as "
        "far as the [first model](first) and the [second](twin) do.",
        adds=["first", "beside", "apart"],
        panels=[1],
        touch="Draw again",
    ),
    Stop(
        "Two models from neighboring samples, compared at one point: that is what stability "
        "bounds. Lower $η$ towards zero. The [band](apart) between the models closes, and the "
        "mean [gap](measured) must close with it.",
        panels=[1, 2],
        touch="eta",
    ),
]


X_AXIS, Y_AXIS = Axis("", -1.05, 1.05, ticks={}), Axis("", -1.35, 1.35, ticks={})


@demo(
    "Symmetrization",
    panels=[
        Panel("Before the exchange", X_AXIS, Y_AXIS),
        Panel("After the exchange", X_AXIS, Y_AXIS),
        Panel(
            "Mean loss",
            Axis("", -0.6, 2.6, ticks={0: "seen", 1: "unseen", 2: "swapped"}),
            Axis("", 0, 0.65, ticks={}),
            width=0.85,
        ),
    ],
    legend={},
    controls={
        "k": Slider("swapped index k", range(1, 6), 4),
        "eta": create_step_size_slider(0.3, 0.01, 1.0),
    },
    handles=[Handle("the observation to swap", ("k",), at=get_handle_position, picks=True)],
    stops=TOUR,
)
def swap(
    before_pen: Pen, after_pen: Pen, means_pen: Pen, *, k: int, eta: float, seed: int
) -> Readout:
    """Left: a curve fitted to five points, and its loss at a ghost point. Middle: the ghost point
    is exchanged with one of the five, and the curve is fitted again. Right: over many draws, both
    curves have the same mean loss at the point left out, and less at a point seen.
    """
    drawn, on_S, on_swapped = train_coupled_models(k - 1, eta, seed)
    replaced, ghost = drawn[:, k - 1], drawn[:, GHOST_INDEX]
    curve_on_S = compute_rbf_features(PLOT_GRID) @ on_S[0]
    curve_on_swapped = compute_rbf_features(PLOT_GRID) @ on_swapped[0]

    before_pen.line(PLOT_GRID, curve_on_S, ON_S)
    before_pen.label_curve("$A(S)$", along=0.05, side="s")
    draw_loss(before_pen, on_S[0], drawn[0, :GHOST_INDEX], SEEN_ROLE.but(width=2, opacity=0.5))
    draw_loss(before_pen, on_S[0], replaced[0], SEEN_ROLE)
    draw_loss(before_pen, on_S[0], ghost[0], UNSEEN_ROLE)
    draw_observations(before_pen, drawn[0], k - 1, held_out_index=GHOST_INDEX)

    after_pen.band(PLOT_GRID, curve_on_S, curve_on_swapped, MEASURED.but(name="apart"))
    after_pen.line(PLOT_GRID, curve_on_S, ON_S.but(name="first"))
    after_pen.label_curve("$A(S)$", along=0.3, side="sw")
    after_pen.line(PLOT_GRID, curve_on_swapped, ON_S_PRIME)
    after_pen.label_curve("$A(S^k)$", along=0.3, side="nw")
    draw_loss(after_pen, on_swapped[0], replaced[0], SWAPPED_ROLE)
    after_pen.label_curve("swapped", along=0.5, side="w")
    draw_loss(after_pen, on_S[0], replaced[0], SEEN_ROLE.but(name="beside"), x_offset=0.07)
    after_pen.label_curve("seen", along=0.5, side="e")
    draw_observations(after_pen, drawn[0], k - 1, held_out_index=k - 1)

    seen, unseen = compute_mean_loss(on_S, replaced), compute_mean_loss(on_S, ghost)
    swapped = compute_mean_loss(on_swapped, replaced)
    draw_mean_losses(means_pen, seen, unseen, swapped)
    return Readout(
        {"mean, seen": seen, "mean, unseen": unseen, "mean, swapped": swapped},
        f"The means are over {DRAW_COUNT} draws of six points, each used in both of its equally "
        "likely orders. So the last two means are of the very same losses.",
    )
