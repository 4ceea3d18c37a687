"""Lesson 1: replace-one stability."""

from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.demos.common import FAINT_CONTEXT, create_regression_sample, draw_histogram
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
from course_lib.display.pen import round_up_limit
from course_lib.display.style import CONTEXT, MEASURED, ON_S, ON_S_PRIME, REPLACED, TEST_POINT
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array

LOSS, ETAS = cl.Absolute(), cl.constant_steps(0.1, 60)
INPUTS = create_linear_values(-1, 1, 0.1)
TEST_OBSERVATION = ([1.0, 0.5], 2.2)
ORIGINAL_POINT_ROLE = REPLACED.but(hollow=True, name="old")
TRIAL_ROLE = CONTEXT.but(name="trial")
SAMPLE_SIZE_SLIDER = Slider("sample size n", [4, 6, 8, 10, 15, 20, 30, 40, 60], 8)


def _create_neighbors(
    n: int, replacement_input: float = 0.8, replacement_target: float = 3.0
) -> cl.Neighbors:
    return create_regression_sample(n).neighbors(0, ([1.0, replacement_input], replacement_target))


MOVE_ONE_POINT_TOUR = [
    Stop(
        "SGD has fitted a [line](run) to eight [points](context). They form the sample $S$. The "
        "[hollow star](old) is one of them, and we are about to move it.",
        panels=[0],
    ),
    Stop(
        "The sample $S'$ has this [replacement](replaced) instead, and gives a [second line](twin). "
        "Drag the star straight up, and that line stays put: the loss has the same slope, "
        "however far above the point is. Drag it onto the [old point](old), and the lines come together.",
        adds=["replaced", "twin"],
        panels=[0],
        touch="the replacement",
    ),
    Stop(
        "Each line has a loss at the [test point](test), and we call their [difference](measured) Δ. "
        "Drag the test point to the left, where the lines nearly meet. Δ shrinks although neither "
        "line has changed, so it matters where we test.",
        adds=["test", "measured"],
        panels=[0],
        touch="the test point",
    ),
    Stop(
        "The new panel follows both losses through training. They coincide until the first "
        "[hit](replaced), a step that draws the replaced point. Press **Draw again**: the hits are "
        "random, and so is Δ.",
        touch="Draw again",
    ),
    Stop(
        "Raise the sample size $n$. Each point is then drawn less often, so [hits](replaced) become "
        "rarer, and the two lines tend to agree better.",
        touch="n",
        numbers=["hits"],
    ),
]


@demo(
    "Move one point",
    panels=[
        Panel("Fitting a line", Axis("input", -1.1, 1.4), Axis("target", -2.3, 4.3), width=1.2),
        Panel("Their losses at the test point", Axis("step $t$", 0, 66), Axis("loss", -0.4, 4)),
    ],
    legend={},
    controls={
        "across": Slider("replacement's input", INPUTS, 0.8),
        "up": Slider("replacement's target", create_linear_values(-2, 4, 0.1), 2.5),
        "test_across": Slider("test input", INPUTS, TEST_OBSERVATION[0][1]),
        "test_up": Slider("test target", create_linear_values(-1, 2.5, 0.1), TEST_OBSERVATION[1]),
        "n": SAMPLE_SIZE_SLIDER,
    },
    handles=[
        Handle("the replacement", ("across", "up")),
        Handle("the test point", ("test_across", "test_up")),
    ],
    headline=["test loss, trained on S", "test loss, trained on S′", "hits"],
    stops=MOVE_ONE_POINT_TOUR,
)
def move_one_point(
    fit_pen: Pen,
    loss_pen: Pen,
    *,
    across: float,
    up: float,
    test_across: float,
    test_up: float,
    n: int,
    seed: int,
) -> Readout:
    """Left: points near a line. One is replaced, and the line fitted to each sample is drawn.
    Right: the loss of each model at one test point during training. The two curves coincide until
    the replaced point is first drawn.
    """
    pair, z = _create_neighbors(n, across, up), ([1.0, test_across], test_up)
    runs = cl.simulate_runs(LOSS, pair, ETAS, trials=1, seed=seed, keep_paths=True)
    assert runs.paths is not None
    inputs, targets, x_limits = pair.S.features[:, 1], pair.S.targets, np.array([-1.1, 1.1])
    models, loss_curves = runs.paths[:, 0, -1], LOSS.value(runs.paths[:, 0], z)
    difference = abs(loss_curves[0, -1] - loss_curves[1, -1])
    hit_steps = np.flatnonzero(runs.hits[0]) + 1

    fit_pen.dots(inputs[1:], targets[1:], CONTEXT.but(size=7))
    fit_pen.dots(inputs[0], targets[0], ORIGINAL_POINT_ROLE)
    fit_pen.dots(across, up, REPLACED)
    fit_pen.line([inputs[0], across], [targets[0], up], REPLACED.but(opacity=0.5))
    run_styles = (ON_S, "on $S$", "se"), (ON_S_PRIME, "on $S'$", "ne")
    for (intercept, slope), loss_curve, (role, label, side) in zip(
        models, loss_curves, run_styles, strict=True
    ):
        fit_pen.line(x_limits, intercept + slope * x_limits, role)
        fit_pen.label_curve(label, side=side)
        loss_pen.line(np.arange(1, len(loss_curve) + 1), loss_curve, role)
    # The longer residual at the test point exceeds the shorter by Δ: draw that segment.
    farther_prediction = models[loss_curves[:, -1].argmax()] @ z[0]
    residual_sign = np.sign(test_up - farther_prediction)
    difference_segment = farther_prediction + residual_sign * np.array([0, difference])
    fit_pen.stems(test_across, farther_prediction, test_up, TEST_POINT.but(width=1, opacity=0.5))
    fit_pen.line(test_across, difference_segment, MEASURED.but(width=4))
    fit_pen.dots(test_across, test_up, TEST_POINT)
    fit_pen.label([test_across, test_up], "test point", TEST_POINT, "w")
    fit_pen.label(
        [test_across, difference_segment.min()],
        f"Δ = {format_number(difference, 2)}",
        MEASURED,
        "s",
    )
    loss_pen.dots(hit_steps, -0.2, REPLACED.but(size=11))
    loss_pen.line(63, loss_curves[:, -1], MEASURED.but(width=4))
    loss_pen.label([63, loss_curves[:, -1].max()], "Δ", MEASURED, "n")

    return Readout(
        {
            "test loss, trained on S": loss_curves[0, -1],
            "test loss, trained on S′": loss_curves[1, -1],
            "difference Δ": difference,
            "hits": len(hit_steps),
        },
        "The stars under the loss curves mark the hits: the steps that drew the replaced point."
        if len(hit_steps)
        else "No step drew the replaced point, so the two runs are the same from start to end.",
    )


@lru_cache(maxsize=8)
def _simulate_test_losses(n: int, use_replacement: bool, seed: int) -> Array:
    """Return the final test loss of 300 runs. Equal seeds give equal index sequences."""
    pair, sample_indices = _create_neighbors(n), np.tile(np.arange(n), (300, 1))
    paths = cl.train_many(
        LOSS, pair.S_prime if use_replacement else pair.S, sample_indices, ETAS, seed=seed
    )
    return LOSS.value(paths[:, -1], TEST_OBSERVATION)


REPLACED_SAMPLE_OPTION, SAME_SAMPLE_OPTION = "S with one point moved", "S itself"
SHARED_OR_INDEPENDENT_TOUR = [
    Stop(
        "Each [dot](trial) is one trial, placed by the test losses of its two runs. On the "
        "[diagonal](context) the two are equal, and Δ = 0. Here $S'$ has one point moved, each run "
        "draws its own indices, and the dots form a wide cloud.",
        panels=[0],
    ),
    Stop(
        "Is that the effect of the moved point? Make $S'$ equal to $S$, and the [cloud](trial) is "
        "about as wide as before. It was measuring the noise of SGD, and not the data.",
        panels=[0],
        touch="change",
        numbers=["mean of Δ"],
    ),
    Stop(
        "Keep the two samples equal, and couple the runs by choosing shared indices. Every "
        "[dot](trial) then falls on the [diagonal](context). Two runs with the same data and the "
        "same indices are the same run.",
        {"change": SAME_SAMPLE_OPTION},
        panels=[0],
        touch="indices",
        numbers=["mean of Δ"],
    ),
    Stop(
        "Now the indices are shared and one point is moved, so any Δ comes from that point. The new "
        "panel counts the trials by their Δ. Raise $n$, and the [mean](measured) fades towards zero.",
        {"indices": "shared", "n": 15},
        touch="n",
    ),
    Stop(
        "With independent indices, raise $n$ again. The [mean](measured) levels off well above "
        "zero. However little one point matters, the noise remains.",
        {"n": 15},
        touch="n",
    ),
]


@demo(
    "Shared or independent indices",
    panels=[
        Panel("Test losses in 300 trials", Axis("trained on $S$"), Axis("trained on $S'$")),
        Panel("Their differences", Axis(r"$\Delta$"), Axis("share of trials")),
    ],
    legend={},
    controls={
        "indices": Choice("indices of the two runs", ["shared", "independent"], "independent"),
        "change": Choice(
            "S′ is", [REPLACED_SAMPLE_OPTION, SAME_SAMPLE_OPTION], REPLACED_SAMPLE_OPTION
        ),
        "n": Slider("sample size n", [8, 10, 15, 20, 30, 40, 60, 100, 200, 400], 60),
    },
    stops=SHARED_OR_INDEPENDENT_TOUR,
)
def shared_or_independent(
    scatter_pen: Pen, histogram_pen: Pen, *, indices: str, change: str, n: int, seed: int
) -> Readout:
    """Left: each dot is one trial, placed by its two test losses. Right: a histogram of their
    differences. For large n, shared indices keep the dots near the diagonal. Independent indices
    scatter them, even when the two samples are the same.
    """
    losses = _simulate_test_losses(n, False, seed)
    losses_prime = _simulate_test_losses(
        n, change == REPLACED_SAMPLE_OPTION, seed if indices == "shared" else seed + 10**6
    )
    differences, all_losses = np.abs(losses - losses_prime), np.r_[losses, losses_prime]

    # Keep the axis limits fixed, unless a trial lies outside them.
    limits = min(0.2, all_losses.min() - 0.05), max(2.0, all_losses.max() + 0.05)
    scatter_pen.xlim(*limits)
    scatter_pen.ylim(*limits)
    scatter_pen.line(limits, limits, CONTEXT)
    scatter_pen.label_curve("equal losses", along=0.95)
    scatter_pen.dots(losses, losses_prime, TRIAL_ROLE.but(size=4.5, opacity=0.75))
    x_max = max(1.2, differences.max())
    histogram_pen.xlim(-0.03 * x_max, 1.03 * x_max)
    max_frequency = draw_histogram(histogram_pen, differences, 0, x_max)
    histogram_pen.ylim(0, min(1.05, round_up_limit(max_frequency)))
    histogram_pen.vline(differences.mean(), MEASURED)
    histogram_pen.label_curve(f"mean {format_number(differences.mean(), 3)}", along=0.9, side="e")
    return Readout(
        {"mean of Δ": differences.mean(), "trials with Δ = 0": f"{np.mean(differences == 0):.0%}"},
        "The runs see the same indices, so any difference comes from the data."
        if indices == "shared"
        else "The runs see different indices, so Δ mixes the data's effect with sampling noise.",
    )


DISTANT_TEST_SAMPLE = cl.Sample([[1.0, test_input] for test_input in INPUTS], [3.0] * len(INPUTS))


@lru_cache(maxsize=32)
def _simulate_trials(n: int, replacement_input: float, seed: int) -> tuple[cl.Runs, Array]:
    """Return 500 trials and their mean Δ per test input, cached across test point changes."""
    runs = cl.simulate_runs(
        LOSS, _create_neighbors(n, replacement_input), ETAS, trials=500, seed=seed
    )
    return runs, runs.mean_differences(DISTANT_TEST_SAMPLE)


def _compute_test_handle_position(
    test: Array, across: float, n: int, seed: int
) -> tuple[Array, Array]:
    """Return the point of the mean Δ curve at input `test`."""
    return test, np.interp(test, INPUTS, _simulate_trials(n, across, seed)[1])


MEAN_LABEL, MAX_DIFFERENCE_LABEL = "mean of Δ here [95% interval]", "largest Δ in one trial"
WORST_AND_AVERAGE_TOUR = [
    Stop(
        "The [curve](measured) is the mean of Δ over 500 trials, for every input of the test point. "
        "Drag the [test point](test) along it. The same replacement matters several times more in "
        "one place than in another.",
        panels=[0],
        touch="the test point",
    ),
    Stop(
        "The [star](replaced) marks the replacement's input. Drag it to the far left, and the peak of "
        "the [curve](measured) is much lower. The supremum asks for the highest peak over all "
        "samples and replacements.",
        adds=["replaced"],
        panels=[0],
        touch="the replacement",
    ),
    Stop(
        "The new panel shows Δ at the [test point](test) in the first 100 [trials](trial), which "
        "differ only in their indices. Most lie below the [mean](measured), and an unlucky few lie "
        "far above it.",
        numbers=[MEAN_LABEL, MAX_DIFFERENCE_LABEL],
    ),
    Stop(
        "Raise $n$ from 4 to 60, and the [mean](measured) falls more than twentyfold. The "
        "unluckiest of the 500 [trials](trial) falls only about fourfold, because "
        "hits become rarer without becoming smaller.",
        {"n": 4},
        panels=[1],
        touch="n",
        numbers=[MAX_DIFFERENCE_LABEL],
        room={"n": 4},
    ),
]


@demo(
    "The supremum and the expectation",
    panels=[
        Panel(
            "Worst case over test points",
            Axis("input", -1.1, 1.1),
            Axis(r"mean of $\Delta$"),
        ),
        Panel("Average over trials", Axis("trial", 0, 101), Axis(r"$\Delta$")),
    ],
    legend={},
    controls={
        "test": Slider("test input", INPUTS, 0.5),
        "across": Slider("replacement's input", INPUTS, 0.8),
        "n": Slider("sample size n", SAMPLE_SIZE_SLIDER.values, 40),
    },
    handles=[
        Handle("the test point", ("test",), at=_compute_test_handle_position, picks=True),
        Handle("the replacement", ("across",), at=lambda across: (across, 0)),
    ],
    stops=WORST_AND_AVERAGE_TOUR,
)
def worst_and_average(
    input_pen: Pen, trial_pen: Pen, *, test: float, across: float, n: int, seed: int
) -> Readout:
    """Left: the mean loss difference for test points with target 3 and every input. It is largest
    at an end of the range. Right: the difference at the chosen test point in 100 of the 500 trials.
    For large n some are zero, and some are several times the mean.
    """
    runs, means = _simulate_trials(n, across, seed)
    estimate = runs.loss_difference(([1.0, test], 3.0))

    # Scale to the worst-case replacement (input 1), so the limits are constant during a drag.
    worst_runs, worst_means = _simulate_trials(n, 1.0, seed)
    y_max = round_up_limit(max(means.max(), worst_means.max()))
    max_distance = max(result.distances[:100, -1].max() for result in (runs, worst_runs))
    input_pen.ylim(-0.1 * y_max, y_max)
    input_pen.hline(0, FAINT_CONTEXT)
    input_pen.line(INPUTS, means, MEASURED)
    input_pen.dots(across, 0, REPLACED)
    input_pen.label([across, 0], "replacement", REPLACED, "n")
    input_pen.dots(test, estimate.mean, TEST_POINT)
    input_pen.label([test, estimate.mean], "test point", TEST_POINT, "nw")
    trial_pen.ylim(0, round_up_limit(max_distance * LOSS.lipschitz(DISTANT_TEST_SAMPLE)))
    trial_pen.stems(
        np.arange(1, 101), 0, estimate.values[:100], TRIAL_ROLE.but(width=1.8, opacity=0.6)
    )
    trial_pen.hline(estimate.mean, MEASURED)
    trial_pen.label_curve(f"mean {format_number(estimate.mean, 2)}")
    return Readout(
        {
            MEAN_LABEL: estimate,
            "largest mean over these inputs": means.max(),
            MAX_DIFFERENCE_LABEL: estimate.values.max(),
        },
        "Even the largest mean estimates only a lower bound on β_{rep}: other samples, "
        "replacements and test points may do worse.",
    )
