"""Argument validators. Each returns the converted value, or raises ValueError with a remedy."""

import reprlib

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.inputs import tables
from course_lib.theory.inputs.memory import check_memory_limit

MAX_MAGNITUDE = 1e50  # the square of a product of three such numbers is still a float


def validate_finite_array(values: ArrayLike, name: str) -> Array:
    """Return `values` as a float array with no NaN and no entry above `MAX_MAGNITUDE`."""
    array = tables.to_real_array(values, name)
    if array.size and not -MAX_MAGNITUDE <= array.min() <= array.max() <= MAX_MAGNITUDE:
        first = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0]
        value, location = array[tuple(first)], tables.describe_location(values, first)
        if np.isnan(value):
            remedy = tables.MISSING_VALUE_REMEDY if array.ndim else "Give a number."
            raise ValueError(f"{name} has a missing value (NaN){location}. {remedy}")
        raise ValueError(
            f"{name} has the value {value:g}{location}; the limit is 1e50. Scale it down."
        )
    return array


def validate_number(value: ArrayLike, name: str) -> float:
    array = validate_finite_array(value, name)
    if array.ndim:
        raise ValueError(f"{name} must be a single number; got shape {array.shape}.")
    return float(array)


def validate_positive(value: ArrayLike, name: str) -> float:
    parsed = validate_number(value, name)
    if parsed <= 0:
        raise ValueError(f"{name} must be positive; got {parsed:g}.")
    return parsed


def validate_nonnegative(value: ArrayLike, name: str) -> float:
    parsed = validate_number(value, name)
    if parsed < 0:
        raise ValueError(f"{name} must be nonnegative; got {parsed:g}.")
    return parsed


def validate_positive_integer(value: ArrayLike, name: str) -> int:
    parsed = validate_number(value, name)
    if parsed < 1 or not parsed.is_integer():
        raise ValueError(f"{name} must be an integer, at least 1; got {parsed:g}.")
    return int(parsed)


def validate_schedule(etas: ArrayLike) -> Array:
    steps = validate_finite_array(etas, "etas")
    if steps.ndim != 1 or steps.size == 0:
        raise ValueError(
            f"etas has shape {steps.shape}, but must list one step size for each step. "
            "For a constant step, use constant_steps(eta, T)."
        )
    if (steps <= 0).any():
        t = int(np.argmax(steps <= 0))
        raise ValueError(f"etas[{t}] must be positive; got {steps[t]:g}.")
    return steps


def validate_decay(mu: float, etas: Array) -> float:
    """Return the weight decay `mu` as a float, requiring 1 + ημ > 0 for each of `etas`."""
    mu = validate_number(mu, "decay")
    if 1 + etas.max() * mu <= 0:
        raise ValueError(
            f"With decay = {mu:g} and a step of {etas.max():g}, the step has no minimiser. "
            "Choose them so that 1 + eta * decay > 0."
        )
    if mu < 0:
        check_growth(-np.log1p(etas * mu).sum(), mu)
    return mu


def check_growth(exponent: float, mu: float) -> None:
    """Raise ValueError if the growth factor exp(`exponent`) exceeds `MAX_MAGNITUDE`."""
    if exponent > np.log(MAX_MAGNITUDE):
        raise ValueError(
            f"decay = {mu:g} would magnify the iterates more than 1e50 times. "
            "Bring it nearer to 0, or take fewer steps."
        )


def validate_hits(values: ArrayLike, T: int) -> Array:
    """Return `values` as booleans or batch fractions of shape (..., T)."""
    is_boolean = isinstance(values, np.ndarray) and values.dtype == bool
    fractions = np.asarray(values) if is_boolean else validate_finite_array(values, "hits")
    if fractions.shape[-1:] != (T,) or (fractions < 0).any() or (fractions > 1).any():
        raise ValueError(
            f"hits must have shape (..., {T}) and hold booleans or batch fractions from 0 to 1; "
            f"got {reprlib.repr(fractions.tolist())} of shape {fractions.shape}. "
            "Pass runs.hits, or indices == k."
        )
    return fractions


def check_labels(y: Array, loss: str) -> None:
    invalid = np.abs(y) != 1
    if invalid.any():
        raise ValueError(
            f"{loss} needs labels -1 and +1, but found {y[invalid][0]:g}. "
            "Convert 0/1 labels with 2 * y - 1, and others with np.where(y == label, 1, -1)."
        )


def validate_lipschitz_constant(L: ArrayLike) -> float:
    if isinstance(L, float) and np.inf == L:
        raise ValueError(
            "L is infinite, so there is no bound. Use a Lipschitz loss, such as Huber(delta). "
            "If a loss of your own is Lipschitz, give it a method slope_range(y)."
        )
    return validate_nonnegative(L, "L")


def validate_probability(value: ArrayLike, name: str) -> float:
    parsed = validate_number(value, name)
    if not 0 < parsed < 1:
        raise ValueError(f"{name} must be strictly between 0 and 1; got {parsed:g}.")
    return parsed


def validate_distributions(p: ArrayLike, steps: int | None = None) -> Array:
    """Return `p` as normalized probabilities of shape (n,) or (steps, n)."""
    weights = tables.to_real_array(p, "The weights p")
    if steps is not None and weights.ndim == 2 and len(weights) != steps:
        raise ValueError(
            f"p has {len(weights)} rows for {steps} steps. Give one row for each step."
        )
    if weights.ndim == 2 and weights.size and weights.strides[0] == 0:
        weights = weights[0]  # broadcast marginals repeat one row; avoid materializing them
    check_memory_limit(weights.size, "A copy of these weights", "If no step differs, give one row.")
    weights = validate_finite_array(weights, "The weights p")
    if weights.ndim not in (1, 2) or weights.size == 0:
        raise ValueError(f"The weights p have shape {weights.shape}. Give shape (n,) or (T, n).")
    if weights.min() < 0:
        raise ValueError(f"p must contain nonnegative probabilities; got {weights.min():g}.")
    totals = weights.sum(axis=-1, keepdims=True)
    worst_total = totals.flat[np.argmax(np.abs(totals - 1))]
    if abs(worst_total - 1) > 1e-6:
        raise ValueError(
            f"The weights p must sum to 1 at each step, but sum to {worst_total:.7g}. "
            "Divide them by their sum."
        )
    return weights / totals


def check_instance(value: object, expected_type: type, name: str, example: str) -> None:
    if not isinstance(value, expected_type):
        raise ValueError(
            f"{name} must be a {expected_type.__name__}; got {reprlib.repr(value)}. "
            f"Write, for example, {example}, with the parentheses."
        )
