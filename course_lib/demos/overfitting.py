"""Lessons 0 and 8: overfitting in a Fourier regression, and early stopping."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

import course_lib as cl
from course_lib.display import Axis, Panel, Pen, Readout, Slider, Stop, Timeline, demo
from course_lib.display.style import CONTEXT, INK, MEASURED, ON_S, RIVAL
from course_lib.theory.arrays import Array
from course_lib.theory.estimates import estimate_normal_mean

SAMPLE_COUNT, MAX_STEPS, NOISE_AMPLITUDE = 60, 300, 0.5  # the noise is uniform on ±NOISE_AMPLITUDE
CHECKPOINTS = np.r_[0:40:5, 40:100:10, 100 : MAX_STEPS + 1 : 20]
QUADRATURE_GRID = (np.arange(48) + 0.5) / 24 - 1  # the midpoint rule on [−1, 1]
PLOT_GRID = np.linspace(-1, 1, 121)
POPULATION_RISK_ROLE = INK.but(width=2.2, name="test risk")
SIGNAL_ROLE = CONTEXT.but(dashes="--", name="truth")
GAP_LABEL = "gap [95% interval]"


def compute_signal(inputs: Array) -> Array:
    """Return the noise-free target at each of `inputs`."""
    return 0.5 * np.sin(np.pi * inputs)


def compute_fourier_features(inputs: Array) -> Array:
    """Return Fourier features: a cosine and a sine at each of six frequencies.

    Every row has norm 1, so L = 1. The amplitudes decrease with the frequency, so SGD fits the
    low frequencies first.
    """
    frequencies = np.arange(1, 7)
    amplitudes, angles = frequencies**-0.75, np.pi * inputs[..., None] * frequencies
    amplitudes /= np.linalg.norm(amplitudes)
    return np.concatenate([amplitudes * np.cos(angles), amplitudes * np.sin(angles)], axis=-1)


def compute_population_risk(w: Array) -> Array:
    """Return R(w), using the closed form of the mean of |error + noise| over the noise."""
    error = np.abs(
        w @ compute_fourier_features(QUADRATURE_GRID).T - compute_signal(QUADRATURE_GRID)
    )
    return (error + np.maximum(0, NOISE_AMPLITUDE - error) ** 2 / (2 * NOISE_AMPLITUDE)).mean(
        axis=-1
    )


@dataclass(frozen=True)
class TrainingRuns:
    """One SGD run on each of `SAMPLE_COUNT` samples. Axis 0 of every array indexes the samples."""

    inputs: Array
    features: Array
    targets: Array
    paths: Array

    def compute_risks(self, T: int) -> Array:
        """Return the empirical (row 0) and population (row 1) risk of each run after `T` steps."""
        w = self.paths[:, T]
        predictions = (self.features @ w[..., None])[..., 0]
        return np.array(
            [np.abs(predictions - self.targets).mean(axis=1), compute_population_risk(w)]
        )

    @cached_property
    def checkpoint_risks(self) -> Array:
        """The mean empirical and population risk, with one row for each of `CHECKPOINTS`."""
        return np.array([self.compute_risks(T).mean(axis=1) for T in CHECKPOINTS])


@lru_cache(maxsize=2)
def train_on_samples(n: int, eta: float, seed: int) -> TrainingRuns:
    """Draw `SAMPLE_COUNT` samples of size `n`, and train on each with step size `eta`."""
    # The random stream is independent of SGD's indices. A larger n extends the same samples.
    inputs, noise = np.random.default_rng([seed, 1]).uniform(-1, 1, (n, SAMPLE_COUNT, 2)).T
    features, targets = (
        compute_fourier_features(inputs),
        compute_signal(inputs) + NOISE_AMPLITUDE * noise,
    )
    pooled_sample = cl.Sample(features.reshape(SAMPLE_COUNT * n, -1), targets.ravel())
    sample_indices = np.arange(pooled_sample.n).reshape(SAMPLE_COUNT, n)
    etas = cl.constant_steps(eta, MAX_STEPS)
    paths = cl.train_many(cl.Absolute(), pooled_sample, sample_indices, etas, seed=seed)
    return TrainingRuns(inputs, features, targets, paths)


TOUR = [
    Stop(
        "These [training points](context) lie near a [true curve](truth), with noise added. SGD "
        "fits a flexible [model](run) to them. Press **Play**: it finds the broad shape first, and "
        "then bends towards single points.",
        panels=[0],
        touch="T",
    ),
    Stop(
        "The [empirical risk](rival) is the model's mean error on its own training points, here "
        f"averaged over {SAMPLE_COUNT} repeats with fresh data. Even the [true curve](truth) has some "
        "error, because of the noise. A model that gets below that level is fitting the noise.",
    ),
    Stop(
        "The [population risk](test risk) is its expected error on a new point. It falls at first, "
        "and then rises again, while the [generalization gap](measured) between the two risks "
        "grows. Move $T$ back to find where training should have stopped.",
        adds=["test risk", "measured"],
        touch="T",
    ),
    Stop(
        "Now raise $n$. With more data each point is drawn less often, so it has less influence, "
        "and the [gap](measured) narrows. Stopping early helps for the same reason.",
        touch="n",
    ),
]


@demo(
    "Learning the noise",
    panels=[
        Panel(
            "The model on one sample",
            Axis("input", -1.03, 1.03),
            Axis("target", -1.6, 1.6),
            backdrop=lambda pen: pen.line(PLOT_GRID, compute_signal(PLOT_GRID), SIGNAL_ROLE),
        ),
        Panel(
            f"Mean loss, over {SAMPLE_COUNT} samples",
            Axis("steps $T$", -6, MAX_STEPS + 6),
            Axis("risk", 0.05, 0.44),
        ),
    ],
    legend={},
    controls={
        "T": Timeline("steps T", MAX_STEPS),
        "n": Slider("sample size n", [10, 15, 20, 30, 50, 100], 15),
        "eta": Slider("step size η", [0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5], 0.3),
    },
    presets={"Stop early": {"T": 20}, "More data": {"n": 100}},
    headline=[GAP_LABEL, "bound on the expected gap"],
    stops=TOUR,
)
def early_stopping(
    model_pen: Pen, risk_pen: Pen, *, T: int, n: int, eta: float, seed: int
) -> Readout:
    """Left: noisy points around a smooth curve, and a model that first finds the curve and then
    bends towards the single points. Right: its mean loss on the training points, and on new points.
    On a small sample the first falls far below the second, which falls at first and then rises.
    """
    runs, is_before_T = train_on_samples(n, eta, seed), CHECKPOINTS < T
    t, current_risks = np.r_[CHECKPOINTS[is_before_T], T], runs.compute_risks(T)
    empirical, population = np.vstack(
        [runs.checkpoint_risks[is_before_T], current_risks.mean(axis=1)]
    ).T
    gap = estimate_normal_mean(current_risks[1] - current_risks[0])
    bound = cl.constant_steps_bound(1, n, eta, T)

    model_pen.line(PLOT_GRID, compute_fourier_features(PLOT_GRID) @ runs.paths[0, T], ON_S)
    model_pen.label_curve("model", along=0.72, side="n")
    model_pen.label(np.r_[-0.5, compute_signal(np.array(-0.5))], "true curve", SIGNAL_ROLE, "s")
    model_pen.dots(runs.inputs[0], runs.targets[0], CONTEXT.but(size=7))
    risk_pen.hline(NOISE_AMPLITUDE / 2, SIGNAL_ROLE)
    risk_pen.label_curve("the true curve's risk", side="sw")
    risk_pen.band(t, empirical, population, MEASURED)
    for curve, role, name, side in (
        (population, POPULATION_RISK_ROLE, "population", "nw"),
        (empirical, RIVAL, "empirical", "sw"),
    ):
        risk_pen.line(t, curve, role)
        risk_pen.label_curve(f"{name} risk {curve[-1]:.3f}", side=side)
        risk_pen.dots(T, curve[-1], role.but(size=7))
    return Readout(
        {
            "empirical risk": empirical[-1],
            "population risk": population[-1],
            GAP_LABEL: gap,
            "bound on the expected gap": bound,
        },
        "A risk is a mean absolute error: on the training points, or on new points from the "
        "same source."
        if abs(gap.mean) <= bound
        else f"The measured gap is larger than the bound because {SAMPLE_COUNT} samples cannot resolve "
        "so small a number, as the interval shows. The expected gap obeys the bound.",
    )
