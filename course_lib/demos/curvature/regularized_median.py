"""The distribution of the regularized minimizer ŵ, for the loss |w − y| and uniform targets."""

from functools import lru_cache

import numpy as np

from course_lib.theory.arrays import Array

OPTIMUM, HALF_WIDTH = 1.0, 4.0  # the targets are uniform within HALF_WIDTH of OPTIMUM
GRID_SPACING = 0.01
GRID = np.arange(OPTIMUM - HALF_WIDTH + GRID_SPACING / 2, OPTIMUM + HALF_WIDTH, GRID_SPACING)


@lru_cache(maxsize=8)
def _compute_binomial_tails(n: int) -> Array:
    """Return Pr(at least j of `n` targets lie below GRID[i]) at index [j, i], for j ≤ n + 1."""
    j, target_cdf = np.arange(n + 1), (GRID - OPTIMUM + HALF_WIDTH) / (2 * HALF_WIDTH)
    log_choose = np.r_[0, np.log((n - j[:-1]) / j[1:]).cumsum()]
    log_pmf = (
        log_choose[:, None]
        + np.outer(j, np.log(target_cdf))
        + np.outer(n - j, np.log1p(-target_cdf))
    )
    return np.vstack([np.exp(log_pmf)[::-1].cumsum(axis=0)[::-1], 0 * target_cdf])


def compute_cdf(n: int, mu: Array | float) -> Array:
    """Return Pr(ŵ ≤ x) at each x of `GRID`. With j targets below x, ŵ ≤ x iff 2j/n − 1 + μx ≥ 0."""
    required_count = np.ceil(n * (1 - np.multiply.outer(mu, GRID)) / 2).clip(0, n + 1).astype(int)
    return _compute_binomial_tails(n)[required_count, np.arange(len(GRID))]


@lru_cache(maxsize=8)
def compute_excess_risks(n: int, decays: tuple[float, ...]) -> tuple[Array, Array]:
    """Return the excess risk of E ŵ, and the mean excess risk of ŵ, for each of `decays`.

    The excess risk of w is (w − OPTIMUM)²/(2·HALF_WIDTH), so the two differ by a variance term.
    """
    tail_areas = np.subtract(GRID > OPTIMUM, compute_cdf(n, np.array(decays))) * GRID_SPACING
    risk_of_mean = tail_areas.sum(axis=1) ** 2 / (2 * HALF_WIDTH)
    mean_risk = tail_areas @ (GRID - OPTIMUM) / HALF_WIDTH
    return risk_of_mean, mean_risk
