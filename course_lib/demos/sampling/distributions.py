"""The exact distributions of lesson 5, and a function that plots one beside its trials."""

import numpy as np

from course_lib.demos.common import compute_skewed_weights
from course_lib.display import Pen
from course_lib.display.style import Role
from course_lib.theory.arrays import Array
from course_lib.theory.tails import compute_binomial_pmf

CONSTANT_INDEX, FIXED_ORDER = "one index for ever", "fixed order 1, 2, …, 8"
SAMPLING_DESIGNS = ["uniform", "always favour 3", "favour 3, then 6", FIXED_ORDER]


def compute_hit_count_pmf(sampler: str, n: int, t: int) -> Array:
    """Return the probabilities of 0, 1, …, `t` hits in the first `t` steps of `sampler`."""
    if sampler == "with replacement":
        return compute_binomial_pmf(t, 1 / n)
    counts, (epoch_count, remainder) = np.arange(t + 1), divmod(t, n)
    low_count, high_count, high_probability = (
        (0, t, 1 / n)
        if sampler == CONSTANT_INDEX
        else (epoch_count, epoch_count + 1, remainder / n)
    )
    low_probability = 1 - high_probability
    return low_probability * (counts == low_count) + high_probability * (counts == high_count)


def compute_minibatch_distribution(n: int, T: int, eta: float, b: int) -> tuple[Array, Array]:
    """Return the values of Δ on opposite linear losses, and their probabilities. A hit adds 2η/b."""
    return 2 * eta / b * np.arange(T * b + 1), compute_binomial_pmf(T * b, 1 / n)


def compute_marginals(design: str, probability: float, n: int, T: int) -> Array:
    """Return p[t, k], shape (T, n), for `design`. The upweighted index has `probability`."""
    t = np.arange(T)[:, None]
    weights_3, weights_6 = (
        compute_skewed_weights(n, 2, probability),
        compute_skewed_weights(n, 5, probability),
    )
    marginals_by_design = [
        np.array(1 / n),
        weights_3,
        np.where(t < T / 2, weights_3, weights_6),
        t % n == np.arange(n),
    ]
    marginals = marginals_by_design[SAMPLING_DESIGNS.index(design)]
    return np.broadcast_to(marginals, (T, n)).astype(float)


def compute_mean_and_std(values: Array, probabilities: Array) -> tuple[float, float]:
    """Return the mean and standard deviation of a discrete distribution."""
    mean = float(probabilities @ values)
    return mean, float(np.sqrt(probabilities @ (values - mean) ** 2))


def draw_horizontal_pmf(pen: Pen, values: Array, probabilities: Array, role: Role) -> None:
    """Plot `probabilities` on the x axis, so that `values` share the trials' y axis."""
    is_visible = (probabilities > 1e-5) & (values < pen.y.high)
    pen.lines(np.outer(probabilities[is_visible], [0, 1]), values[is_visible, None], role)
    pen.dots(probabilities[is_visible], values[is_visible], role)
