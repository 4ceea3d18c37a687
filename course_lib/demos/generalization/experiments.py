"""Simulations and exact calculations of the generalization gap, without drawing code."""

from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.display import create_log_values
from course_lib.theory.arrays import Array, Indices
from course_lib.theory.estimates import compute_exact_mean, estimate_normal_mean
from course_lib.theory.numerics.vectors import norm
from course_lib.theory.tails import compute_binomial_pmf


def _generate_noisy_classes() -> cl.Sample:
    rng = np.random.default_rng(0)
    points = rng.normal(size=(120, 10))
    labels = np.sign(points[:, 0] + 0.5 * rng.normal(size=120))
    return cl.Sample(points / norm(points)[:, None], labels)


# Each population is uniform on finitely many points, so its risk is an exact average.
NOISY_CLASSES = _generate_noisy_classes()
RADEMACHER = cl.Sample(np.ones(2), [1, -1])


def draw_sample_indices(population: cl.Sample, n: int, sample_count: int, seed: int) -> Indices:
    """Return row indices into `population`, with shape (sample_count, n)."""
    # A separate random stream: the samples must be independent of SGD's index sequence.
    return cl.WithReplacement().draw(
        population.n, n, sample_count, np.random.default_rng([seed, 1])
    )


# The empirical risk, the population risk and the gap, at each of CHECKPOINTS.
type RiskCurves = tuple[list[float], list[float], list[cl.Estimate]]
CHECKPOINTS, SAMPLE_COUNT = np.arange(0, 49, 8), 300


def simulate_risks(loss: cl.Loss, n: int, eta: float, seed: int) -> RiskCurves:
    """Estimate the risks and the gap from `SAMPLE_COUNT` samples of `NOISY_CLASSES`."""
    sample_indices = draw_sample_indices(NOISY_CLASSES, n, SAMPLE_COUNT, seed)
    etas = cl.constant_steps(eta, int(CHECKPOINTS[-1]))
    paths = cl.train_many(loss, NOISY_CLASSES, sample_indices, etas, seed=seed)
    empirical_risks, population_risks, gaps = [], [], []
    for w in paths[:, CHECKPOINTS].swapaxes(0, 1):
        losses = loss.table(w, NOISY_CLASSES)
        on_sample = np.take_along_axis(losses, sample_indices, 1).mean(1)
        on_population = losses.mean(1)
        empirical_risks.append(on_sample.mean())
        population_risks.append(on_population.mean())
        gaps.append(estimate_normal_mean(on_population - on_sample))
    return empirical_risks, population_risks, gaps


def compute_exact_risks(n: int, eta: float) -> RiskCurves:
    """Return the exact risks and gap for the linear loss on Rademacher targets.

    Here R = 0 and R_S(w) = Ȳw. Given the sample, each step changes E w by −ηȲ.
    """
    mean_slope = np.linspace(-1, 1, n + 1)
    gaps = [
        compute_exact_mean(eta * t * mean_slope**2, compute_binomial_pmf(n, 0.5))
        for t in CHECKPOINTS
    ]
    return [-gap.mean for gap in gaps], [0.0] * len(gaps), gaps


def compute_gap_distribution(n: int, eta: float, w1: float) -> tuple[Array, Array]:
    """Return the values and probabilities of the gap after one step on Rademacher targets."""
    positive_fraction = np.arange(n + 1) / n  # the fraction of targets equal to +1
    w2 = cl.prox_step(cl.Linear(), RADEMACHER, [w1], eta)  # after drawing +1, and after −1
    gaps = -(2 * positive_fraction - 1) * w2
    probabilities = compute_binomial_pmf(n, 0.5) * [positive_fraction, 1 - positive_fraction]
    return gaps.ravel(), probabilities.ravel()


def merge_close_values(values: Array, probabilities: Array, resolution: float) -> Array:
    """Merge `values` within `resolution` into their mean. Return the values and probabilities."""
    groups: list[list[int]] = []
    for i in np.argsort(values):
        if not groups or values[i] - values[groups[-1][0]] > resolution:
            groups.append([])
        groups[-1].append(i)
    return np.array(
        [
            (values[g] @ probabilities[g] / probabilities[g].sum(), probabilities[g].sum())
            for g in groups
        ]
    ).T


SAMPLE_SIZES = create_log_values(4, 400)


@lru_cache(maxsize=1)
def compute_gap_moments(eta: float, w1: float) -> Array:
    """Return E gap (row 0) and E|gap| (row 1) for each of `SAMPLE_SIZES`."""
    distributions = (compute_gap_distribution(n, eta, w1) for n in SAMPLE_SIZES)
    return np.array([(gaps @ p, np.abs(gaps) @ p) for gaps, p in distributions]).T


def simulate_gap_terms(n: int, etas: Array, sampler: cl.Sampler, seed: int) -> Array:
    """Return R(w) − ℓ(w, Z_k) on Rademacher targets: one row per sample, one column per k."""
    sample_indices = draw_sample_indices(RADEMACHER, n, 4000, seed)
    paths = cl.train_many(cl.Linear(), RADEMACHER, sample_indices, etas, sampler=sampler, seed=seed)
    losses = cl.Linear().table(paths[:, -1], RADEMACHER)
    return losses.mean(axis=1, keepdims=True) - np.take_along_axis(losses, sample_indices, 1)


STEP_SIZES = [0.005, 0.01, 0.02, 0.03, 0.05, 0.058, 0.082, 0.12, 0.13, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0]
TRIAL_COUNT, PLOTTED_RUN_COUNT = 2000, 5


@lru_cache(maxsize=2)
def simulate_step_size_sweep(n: int, positive_probability: float, seed: int) -> tuple[Array, Array]:
    """Return w_1, …, w_T of the plotted runs and the excess risk of all runs, per step size.

    On the loss yw the prox is a step of −ηy, clipped to C. So all of `STEP_SIZES` advance in one
    array operation, on the same draws.
    """
    rng = np.random.default_rng(seed)
    positive_fraction = rng.binomial(n, positive_probability, TRIAL_COUNT) / n  # of each sample
    slopes = np.where(rng.random((n, TRIAL_COUNT)) < positive_fraction, 1.0, -1.0)
    w, iterate_sum = np.zeros((2, len(STEP_SIZES), TRIAL_COUNT))
    etas, paths = np.c_[STEP_SIZES], np.empty((len(STEP_SIZES), PLOTTED_RUN_COUNT, n))
    for t, y in enumerate(slopes):
        paths[..., t] = w[:, :PLOTTED_RUN_COUNT]
        iterate_sum += w
        w -= etas * y
        w.clip(-1, 1, out=w)
    # The excess risk is R(w̄) − R(−1), where R(w) = w·E y.
    return paths, (2 * positive_probability - 1) * (iterate_sum / n + 1)
