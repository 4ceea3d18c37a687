"""Lesson 0: an overview of the stability argument, on a sample with one label flipped."""

from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.demos.common import (
    FAINT_CONTEXT,
    STEP_AXIS,
    compute_unit_vector,
    create_plane_panel,
    create_step_size_slider,
    draw_classes,
    draw_pathwise_bound,
)
from course_lib.display import Axis, Handle, Panel, Pen, Readout, Slider, Stop, Timeline, demo
from course_lib.display.pen import compute_circle
from course_lib.display.style import ON_S, ON_S_PRIME, POSITIVE, REPLACED, RIVAL, TEST_POINT

LOSS, MAX_STEPS = cl.Hinge(), 150
HANDLE_ANGLES = range(0, 360, 5)  # handles lie on the unit circle, so L = 1 at every angle


@lru_cache(maxsize=4)
def _simulate_coupled_runs(n: int, eta: float, replaced_angle: int, seed: int) -> cl.Runs:
    """Simulate one trial for `MAX_STEPS` steps, so that every frame shows a prefix of it."""
    sample = cl.examples.two_clouds(n).pair.S
    replaced_features = compute_unit_vector(replaced_angle)
    pair = sample.neighbors(0, (replaced_features, 1)).S_prime.neighbors(0, (replaced_features, -1))
    etas = cl.constant_steps(eta, MAX_STEPS)
    return cl.simulate_runs(LOSS, pair, etas, trials=1, seed=seed, keep_paths=True)


ONE_LABEL_FLIPPED_TOUR = [
    Stop(
        "SGD learns a [line](run) that separates the [plus signs](positive) from the "
        "[circles](negative). At each step it draws one example at random, and turns the line to "
        "fit that example better. Press **Play** to watch it learn.",
        {"T": 1},
        panels=[0],
        touch="T",
    ),
    Stop(
        "The [star](replaced) marks one of the plus signs, and a [second model](twin) is told that "
        "it is a circle. Its run is coupled to that of the [first](run): they share all other data "
        "and every draw. Drag the star round the rim: it alone makes them differ.",
        adds=["replaced", "twin"],
        drops=["unflipped"],
        panels=[0],
        touch="the star",
    ),
    Stop(
        "Each model is a vector of two weights, and the new panel follows the "
        "[distance](measured) between the two. It can rise at a step that draws the "
        "[star](replaced), and at no other. Press **Draw again** for another order of the examples.",
        touch="Draw again",
    ),
    Stop(
        "A step moves each model by at most the step size η, so a draw of the star adds at most 2η "
        "to their [distance](measured). This [bound](bound) rises by the full 2η every time. "
        "Change η, and try to get the distance above it.",
        adds=["bound"],
        touch="eta",
    ),
    Stop(
        "The [test point](test) is a new example, labelled as a circle. Each model has a loss there, "
        "which measures how badly it fits. Wherever you drag the point, the "
        "[difference in loss](rival) is no more than the [distance](measured).",
        adds=["test", "rival"],
        touch="the test point",
        numbers=["difference in test loss", "distance"],
    ),
    Stop(
        "If the sample has $n$ examples, each step draws the [star](replaced) with probability 1/$n$. "
        "Raise $n$, and on average the [bound](bound) rises less often. That is the whole "
        "proof: the rest of the course makes it exact.",
        drops=["test", "rival"],
        touch="n",
        numbers=["times the star was drawn", "expected, T/n"],
    ),
]


@demo(
    "One label flipped",
    panels=[
        create_plane_panel(
            "The sample, and the line learned",
            (-1.15, 1.15),
            (-1.15, 1.15),
            backdrop=lambda pen: pen.path(compute_circle([0, 0], 1), FAINT_CONTEXT),
        ),
        Panel("How far apart the two models are", STEP_AXIS, Axis("distance"), width=1.2),
    ],
    legend={"difference in test loss": (RIVAL, "line")},
    controls={
        "T": Timeline("steps T", MAX_STEPS),
        "n": Slider("sample size n", [5, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200], 15),
        "eta": create_step_size_slider(0.4),
        "star": Slider("star's angle", HANDLE_ANGLES, 120),
        "test": Slider("test point's angle", HANDLE_ANGLES, 70),
    },
    handles=[
        Handle("the star", ("star",), at=lambda star: compute_unit_vector(star).T),
        Handle("the test point", ("test",), at=lambda test: compute_unit_vector(test).T),
    ],
    headline=["times the star was drawn", "expected, T/n", "difference in test loss"],
    stops=ONE_LABEL_FLIPPED_TOUR,
)
def one_label_flipped(
    sample_pen: Pen,
    distance_pen: Pen,
    *,
    T: int,
    n: int,
    eta: float,
    star: int,
    test: int,
    seed: int,
) -> Readout:
    """Left: two classes of points (plus signs and circles), and the lines that SGD learns before and
    after the starred point's label is flipped. Right: the distance between the two models during
    training. It can jump when the starred point is drawn, and at no other step does it rise. The
    difference of their losses at the test point never exceeds it.
    """
    runs, z = _simulate_coupled_runs(n, eta, star, seed), (compute_unit_vector(test), -1)
    assert runs.paths is not None
    S, coupled_paths = runs.pair.S, runs.paths[:, 0, : T + 1]
    loss_differences = np.abs(np.subtract(*LOSS.value(coupled_paths, z)))

    draw_classes(sample_pen, S.features[1:], S.targets[1:], size=8)
    sample_pen.points(S.features[0], POSITIVE.but(size=8, name="unflipped"))
    sample_pen.points(S.features[0], REPLACED)
    sample_pen.points(z[0], TEST_POINT)
    sample_pen.label(z[0], "test point", TEST_POINT)
    sample_pen.boundary(coupled_paths[0, -1], 0, ON_S)
    sample_pen.label_curve("model", along=0.03)
    sample_pen.boundary(coupled_paths[1, -1], 0, ON_S_PRIME)
    sample_pen.label_curve("second model", along=0.03)
    bounds = draw_pathwise_bound(distance_pen, runs, L=1, last_step=T, labels=("distance", "bound"))
    distance_pen.line(np.arange(1, T + 2), loss_differences, RIVAL.but(width=1.6))

    hit_count = int(runs.hits[0, :T].sum())
    return Readout(
        {
            "times the star was drawn": hit_count,
            "expected, T/n": T / n,
            "difference in test loss": loss_differences[-1],
            "distance": runs.distances[0, T],
            "its bound": bounds[T],
        },
        "Every rise of the distance starts at a star. Between stars it falls or stays level."
        if hit_count
        else "The star has not been drawn, so the two models are identical.",
    )
