"""Expectations: exact from every outcome, or estimated from trials with a 95% interval."""

import math
from dataclasses import dataclass

import numpy as np

from course_lib.theory.arrays import Array

Z_95 = 1.959964  # the standard normal's 97.5% quantile


@dataclass(frozen=True, eq=False)
class Estimate:
    """A mean with its 95% confidence interval.

    If any run diverged, `mean`, `low` and `high` are infinite: omitting those runs would bias the
    mean.

    Attributes
    ----------
    mean : float
        The sample mean, or the exact expectation.
    low, high : float
        The endpoints of the interval.
    values : ndarray of shape (trials,)
        The value of each run.
    exact : bool
        Whether the mean comes from enumeration, so that low = mean = high.

    Examples
    --------
    >>> import course_lib as cl
    >>> example = cl.examples.opposite_slopes(5)
    >>> runs = cl.enumerate_runs(example.loss, example.pair, [0.2])
    >>> runs.final_distance()
    0.08 (exact)
    """

    mean: float
    low: float
    high: float
    values: Array
    exact: bool = False

    @property
    def diverged(self) -> int:
        """The number of runs whose value is not finite."""
        return int(np.count_nonzero(~np.isfinite(self.values)))

    def __repr__(self) -> str:
        if self.diverged:
            return f"not finite: {self.diverged:,} of {len(self.values):,} runs diverged"
        if self.exact:
            return f"{self.mean:.6g} (exact)"
        return f"{self.mean:.3g} (95% interval {self.low:.3g} to {self.high:.3g})"


def compute_exact_mean(values: Array, probabilities: Array) -> Estimate:
    """Return the exact expectation of `values` under `probabilities`."""
    mean = math.fsum(values * probabilities) if np.isfinite(values).all() else math.inf
    return Estimate(mean, mean, mean, values, exact=True)


def estimate_normal_mean(values: Array) -> Estimate:
    """Return the mean with a normal interval, for hundreds of `values` of either sign."""
    if not np.isfinite(values).all():
        return Estimate(math.inf, math.inf, math.inf, values)
    mean = float(values.mean())
    margin = Z_95 * math.sqrt(_estimate_variance_of_mean(values))
    return Estimate(mean, mean - margin, mean + margin, values)


def estimate_rare_event_mean(values: Array, unobserved_value: float) -> Estimate:
    """Return the mean with an interval for nonnegative `values` that may almost all be 0.

    The normal interval would be too short, and [0, 0] if the event never occurred. The endpoints
    here are gamma quantiles, after Fay and Feuer. The upper one allows for one more extreme trial,
    at least `unobserved_value` above the mean, and the lower one for one more zero.

    Returns
    -------
    Estimate
        The mean of `values`, with a 95% interval.
    """
    if not np.isfinite(values).all():
        return Estimate(math.inf, math.inf, math.inf, values)
    mean, variance = float(values.mean()), _estimate_variance_of_mean(values)
    if unobserved_value == math.inf and not mean:  # L is infinite and no hit was observed
        return Estimate(0.0, 0.0, math.inf, values)
    unobserved_value = unobserved_value if unobserved_value < math.inf else 0.0
    upper_correction = max(float(values.max()) - mean, unobserved_value) / len(values)
    lower_correction = mean / len(values)
    low = _approximate_gamma_quantile(
        mean - lower_correction, variance + lower_correction**2, -Z_95
    )
    high = _approximate_gamma_quantile(
        mean + upper_correction, variance + upper_correction**2, Z_95
    )
    return Estimate(mean, low, high, values)


def _estimate_variance_of_mean(values: Array) -> float:
    if len(values) == 1:  # the sample variance is undefined, so use the squared value
        return float(values[0] ** 2)
    return float(np.var(values, ddof=1)) / len(values)


def _approximate_gamma_quantile(mean: float, variance: float, z: float) -> float:
    """Return the gamma quantile at the normal score `z`, by Wilson and Hilferty's formula.

    The cube root of a gamma variable is approximately normal.

    Returns
    -------
    float
        The quantile of the gamma distribution with this `mean` and `variance`.
    """
    if mean <= 0:
        return 0.0
    spread = math.sqrt(variance) / (3 * mean)
    return mean * max(0.0, 1 - spread**2 + z * spread) ** 3
