"""Tail bounds on the loss difference Δ, and calibration of the Gaussian mechanism.

These bounds follow from the pathwise bound, so they hold for proximal steps, and for explicit
steps of size at most 2/β on β-smooth losses. Other explicit steps can exceed them.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.bounds import compute_hit_weights, stability_bound
from course_lib.theory.inputs import validation


def compute_binomial_pmf(trial_count: int, probability: float) -> Array:
    """Return the binomial probabilities of 0, …, `trial_count` successes.

    Requires 0 < `probability` < 1. With T trials and probability 1/n, this is the distribution of
    the number of hits.

    Returns
    -------
    ndarray, shape (trial_count + 1,)
        The probability of each count.
    """
    j = np.arange(trial_count + 1)
    log_choose = np.r_[0, np.log((trial_count - j[:-1]) / j[1:]).cumsum()]
    return np.exp(log_choose + j * np.log(probability) + (trial_count - j) * np.log1p(-probability))


def tail_bound(L: float, n: int, etas: ArrayLike, level: float, *, decay: float = 0.0) -> float:
    """Return Chernoff's bound on Pr(Δ ≥ level).

    With m = Ση_t/n and level = c·2L²m, it is exp(−(m/max η_t)(c log c − c + 1)) for c ≥ 1. It
    requires independent uniform indices, and proximal steps or explicit steps of size at most 2/β
    on β-smooth losses.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    level : float
        Positive threshold for the loss difference Δ.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    float
        An upper bound on the probability.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.tail_bound(1, 100, [0.5] * 500, level=10), 4)
    0.1449
    """
    level = validation.validate_positive(level, "level")
    mean = stability_bound(L, n, etas, decay=decay)
    if not mean:
        return 0.0
    c, weights = max(1.0, level / mean), compute_hit_weights(etas, decay)
    return math.exp(-weights.sum() / (n * weights.max()) * (c * (math.log(c) - 1) + 1))


def high_probability_bound(
    L: float, n: int, etas: ArrayLike, delta: float, *, decay: float = 0.0
) -> float:
    """Return 2L²[(e − 1)Ση_t/n + max η_t·log(1/δ)].

    It requires independent uniform indices, and proximal steps or explicit steps of size at most
    2/β on β-smooth losses.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    delta : float
        Failure probability δ, strictly between 0 and 1.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    float
        A value that Δ exceeds with probability at most δ.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.high_probability_bound(1, 100, [0.5] * 500, delta=0.01), 1)
    13.2
    """
    mean = stability_bound(L, n, etas, decay=decay)
    delta = validation.validate_probability(delta, "delta")
    single_hit_bound = stability_bound(L, 1, [compute_hit_weights(etas, decay).max()])
    return (math.e - 1) * mean - single_hit_bound * math.log(delta)


def sensitivity(L: float, n: int, etas: ArrayLike, *, decay: float = 0.0) -> float:
    """Return the largest D_{T+1} for proximal steps under reshuffling.

    It is 2L times the sum over epochs of the largest step size. It also bounds explicit steps of
    size at most 2/β on β-smooth losses. Other explicit steps can exceed it, so noise calibrated to
    it does not make them private.

    Parameters
    ----------
    L : float
        Lipschitz constant of the loss, nonnegative.
    n : int
        Sample size.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.

    Returns
    -------
    float
        The ℓ₂ sensitivity of the final iterate.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range or has the wrong shape.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.sensitivity(1, 2, [0.5, 0.25, 0.25, 0.125])
    1.5
    """
    L = validation.validate_lipschitz_constant(L)
    n = validation.validate_positive_integer(n, "n")
    weights = compute_hit_weights(etas, decay)
    epoch_starts = np.arange(0, len(weights), min(n, len(weights)))
    return 2 * L * math.fsum(np.maximum.reduceat(weights, epoch_starts))


def gaussian_delta(sensitivity: float, sigma: float, epsilon: float) -> float:
    """Return the least δ for which noise N(0, σ²I) gives (ε, δ)-differential privacy.

    With r = sensitivity/σ, it is Φ(r/2 − ε/r) − e^ε Φ(−r/2 − ε/r).

    Parameters
    ----------
    sensitivity : float
        Largest distance between the outputs on neighboring samples.
    sigma : float
        Positive standard deviation σ of the noise.
    epsilon : float
        Privacy parameter ε, from 0 to 100.

    Returns
    -------
    float
        The privacy parameter δ.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.gaussian_delta(1, sigma=1, epsilon=1), 4)
    0.1269
    """
    r = validation.validate_nonnegative(sensitivity, "sensitivity") / validation.validate_positive(
        sigma, "sigma"
    )
    return _compute_gaussian_delta(r, _validate_epsilon(epsilon)) if r else 0.0


def gaussian_sigma(sensitivity: float, epsilon: float, delta: float) -> float:
    """Return the least σ for which noise N(0, σ²I) gives (ε, δ)-differential privacy.

    This is the inverse of `gaussian_delta` in σ.

    Parameters
    ----------
    sensitivity : float
        Largest distance between the outputs on neighboring samples.
    epsilon : float
        Privacy parameter ε, from 0 to 100.
    delta : float
        Privacy parameter δ, at least 1e-15 and below 1.

    Returns
    -------
    float
        The standard deviation σ.

    Raises
    ------
    ValueError
        If an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.gaussian_sigma(0.1, epsilon=0.5, delta=1e-5), 4)
    0.7032
    """
    s = validation.validate_nonnegative(sensitivity, "sensitivity")
    epsilon = _validate_epsilon(epsilon)
    if (delta := validation.validate_probability(delta, "delta")) < 1e-15:
        raise ValueError(f"delta must be at least 1e-15; got {delta:g}. Choose a larger value.")
    low, high = 1e-20, 1e3  # δ is increasing in r = s/σ
    for _ in range(64):
        r = math.sqrt(low * high)
        low, high = (r, high) if _compute_gaussian_delta(r, epsilon) <= delta else (low, r)
    return s / low


def _compute_gaussian_delta(r: float, epsilon: float) -> float:
    """Return Φ(r/2 − ε/r) − e^ε Φ(−r/2 − ε/r), where r = sensitivity/σ."""
    lower, upper = (epsilon / r - r / 2) / math.sqrt(2), (epsilon / r + r / 2) / math.sqrt(2)
    interval_mass = (
        math.erfc(lower) - math.erfc(upper) if lower > 1 else math.erf(upper) - math.erf(lower)
    )
    return max(0.0, interval_mass - math.expm1(epsilon) * math.erfc(upper)) / 2


def _validate_epsilon(epsilon: float) -> float:
    if (epsilon := validation.validate_nonnegative(epsilon, "epsilon")) > 100:
        raise ValueError(f"epsilon must be at most 100; got {epsilon:g}. Choose a smaller value.")
    return epsilon
