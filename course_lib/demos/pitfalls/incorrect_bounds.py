"""Two incorrect forms of the bound: without the factor 1/n, and without the sum over steps."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import STEP_AXIS, compute_mean_distance_bounds
from course_lib.display import Axis, Panel, Pen, Readout, Slider, Stop, Timeline, demo
from course_lib.display.pen import round_up_limit
from course_lib.display.style import BOUND, INK, MEASURED, REPLACED, RIVAL
from course_lib.display.text import format_number

RARE_AND_LASTING_TOUR = [
    Stop(
        "Here is one trial with opposite linear losses. Press **Play**: the [distance](measured) "
        "jumps at each [hit](replaced), and never comes down. Later steps do not undo a hit.",
        panels=[0],
        touch="t",
    ),
    Stop(
        "The new panel shows the exact [mean](measured) over all index sequences, on a logarithmic "
        "scale. After $t$ steps it equals the [correct bound](bound), 2$L$η$t$/$n$. Press **Draw again**: "
        "one trial may end on either side of it.",
        adds=["bound"],
        touch="Draw again",
    ),
    Stop(
        "Forget that hits are rare, and you get the formula [without 1/$n$](rival). It is a true "
        "bound, but $n$ times too large. Raise $n$: the [mean](measured) falls, and this formula "
        "stays where it is.",
        adds=["rival"],
        panels=[1],
        touch="n",
    ),
    Stop(
        "Forget that hits last, and you charge for the [last step only](ink). That is no bound at "
        "all. Raise $T$: the [mean](measured) rises, and this formula stays where it is.",
        adds=["ink"],
        panels=[1],
        touch="T",
    ),
]


@demo(
    "Hits are rare, and they last",
    panels=[
        Panel("One trial", STEP_AXIS, Axis("distance $D_t$")),
        Panel("The mean of all trials", STEP_AXIS, Axis(r"mean of $D_t$", 0.0006, 70, log=True)),
    ],
    legend={},
    controls={
        "t": Timeline("step t", lambda T: T),
        "n": Slider("sample size n", [1, 2, 3, 5, 10, 15, 20, 30, 50, 100], 20),
        "T": Slider("steps T", range(5, 101, 5), 60),
    },
    headline=["mean distance, exactly", "correct, 2Lηt/n"],
    stops=RARE_AND_LASTING_TOUR,
)
def rare_and_lasting(
    trial_pen: Pen, mean_pen: Pen, *, t: int, n: int, T: int, seed: int
) -> Readout:
    """Left: with opposite linear losses the distance jumps at each hit and then stays. Right, on a
    logarithmic scale: the mean distance follows the correct bound. The formula without 1/n is n
    times too high, and the one that counts only the last step is too low to be a bound.
    """
    example, eta = cl.examples.opposite_slopes(n), 0.1
    etas = cl.constant_steps(eta, T)
    run = cl.simulate_runs(example.loss, example.pair, etas, trials=1, seed=seed)
    # A linear step is independent of the iterate, so every step adds the same mean distance.
    mean_increment = cl.enumerate_runs(example.loss, example.pair, [eta]).final_distance().mean
    step_counts, mean_bounds = np.arange(1, T + 1), compute_mean_distance_bounds(etas, n)[1:]

    distances, hit_indices = run.distances[0], np.flatnonzero(run.hits[0, :t])
    y_max = round_up_limit(max(distances[-1], mean_bounds[-1]))
    trial_pen.xlim(0, 1.03 * (T + 2))
    trial_pen.ylim(-0.05 * y_max, y_max)
    trial_pen.line(np.arange(1, t + 2), distances[: t + 1], MEASURED)
    trial_pen.line([1, T + 1], [0, mean_bounds[-1]], BOUND)
    trial_pen.label_curve("correct bound", along=0.8)
    trial_pen.dots(hit_indices + 1, distances[hit_indices], REPLACED)
    if len(hit_indices):
        trial_pen.label([int(hit_indices[0]) + 1, 0], "hit", REPLACED, "nw")

    mean_pen.xlim(1, 1.03 * (T + 2))
    mean_pen.line(step_counts + 1, n * mean_bounds, RIVAL)
    mean_pen.label_curve(f"without 1/$n$: {format_number(n * mean_bounds[-1])}")
    mean_pen.line(step_counts + 1, mean_bounds[0], INK)
    mean_pen.label_curve(f"last step only: {format_number(mean_bounds[0])}", side="sw")
    mean_pen.line(step_counts[:t] + 1, mean_increment * step_counts[:t], MEASURED)
    mean_pen.line(step_counts + 1, mean_bounds, BOUND)
    mean_pen.label_curve("correct bound", along=0.4, side="se")
    mean_pen.dots(t + 1, mean_increment * t, MEASURED.but(size=8))
    mean_pen.label(
        [t + 1, mean_increment * t], f"mean: {format_number(mean_increment * t)}", MEASURED, "nw"
    )
    return Readout(
        {
            "mean distance, exactly": mean_increment * t,
            "correct, 2Lηt/n": mean_bounds[t - 1],
            "without 1/n": n * mean_bounds[t - 1],
            "last step only": mean_bounds[0],
        },
        f"Here L = 1 and η = {eta}, with no constraint. "
        + (
            "With n = 1 every step is a hit. Nothing is random, and leaving out 1/n changes nothing."
            if n == 1
            else "The mean distance equals the correct bound, but one trial need not."
        ),
    )
