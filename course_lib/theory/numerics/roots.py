"""Root finders for the scalar s of a proximal step: the subgradient of φ at the next iterate.

A larger s gives a smaller prediction, where the slope of the convex φ is no larger, so the root is
unique.
"""

from collections.abc import Callable

import numpy as np

from course_lib.theory.arrays import Array
from course_lib.theory.constraints import Constraint
from course_lib.theory.numerics.vectors import clip, gather_rows, subtract_scaled_rows

MIN_KAPPA = 1e-200  # keeps kappa positive when a = 0, where every slope gives the same step
# NumPy converts a Python number at every use, which on a small batch doubles the cost.
QUARTER, HALF, ONE = np.array(0.25), np.array(0.5), np.array(1.0)


def solve_by_secant(
    compute_end_slope: Callable[..., Array], data: tuple[Array, ...], scale: Array
) -> Array:
    """Solve s = compute_end_slope(s, *data), using only slopes, so that any loss is supported.

    Each array of `data` has one row for each s. The error is below 1e-14·(|s| + |scale|).
    """
    # The residual s − compute_end_slope(s) has derivative ≥ 1, so it bounds the error of s.
    # The secant method converges in a few iterations, except at a kink.
    with np.errstate(all="ignore"):
        start = np.array(compute_end_slope(np.zeros(len(scale)), *data), dtype=float)
        s = start
        increment = start
        previous_residual = -start
        previous_count = len(start)
        scale_floor = np.abs(scale)
        for iteration in range(10):
            residual = s - compute_end_slope(s, *data)
            unconverged = ~(np.abs(residual) <= 1e-14 * (np.abs(s) + scale_floor))
            unconverged_count = int(np.count_nonzero(unconverged))
            if not unconverged_count:
                return s
            if (
                iteration and unconverged_count == previous_count < len(s) / 2
            ):  # the remaining rows have stalled
                break
            increment = -(residual * unconverged) / np.fmax(
                (residual - previous_residual) / increment, 1.0
            )
            s, previous_residual, previous_count = s + increment, residual, unconverged_count
        (remaining,) = unconverged.nonzero()
        s[remaining] = _solve_by_bisection(
            compute_end_slope, [column[remaining] for column in data], start[remaining]
        )
    return s


def _solve_by_bisection(
    compute_end_slope: Callable[..., Array], data: list[Array], start: Array
) -> Array:
    """Find the root between 0 and `start` by bisection on its bit pattern.

    Positive floats are ordered like their 63 bits, so this converges at any scale. With few rows,
    per-call overhead dominates, so each call tests enough candidates to determine several bits.
    """
    element_count = max(column.size for column in data)
    bits = 7 if element_count <= 16 else 3 if element_count <= 512 else 1
    digits = np.arange(1, 2**bits, dtype=np.int64)[:, None]
    data = [np.concatenate([column] * len(digits)) for column in data]
    sign, upper_bits = np.tile(np.sign(start), len(digits)), np.abs(start).view(np.int64) + 1
    root_bits = np.zeros_like(upper_bits)
    for shift in range(63 - bits, -1, -bits):
        magnitude = np.minimum(root_bits + (digits << shift), upper_bits).ravel().view(float)
        below_root = sign * compute_end_slope(sign * magnitude, *data) >= magnitude
        root_bits += below_root.reshape(len(digits), -1).sum(axis=0, dtype=np.int64) << shift
    return np.sign(start) * root_bits.view(float)


def solve_by_linearization(
    solve_unconstrained: Callable[[Array, Array, Array], Array],
    z: tuple[Array, Array],
    w: Array,
    eta: float,
    C: Constraint,
    *,
    guess: Array,
    kappa: Array,
    limit: float,
) -> Array:
    """Solve s ∈ ∂φ(p(s)), where p(s) = ⟨a, Π(w − ηsa)⟩ and |s| < limit.

    Each iteration replaces p(s) by its tangent, which gives an unconstrained problem for
    `solve_unconstrained`. Each proposal also narrows a bracket around the root, which is bisected
    when a proposal falls outside it.
    """
    (a, y), s = z, guess
    solution, unsolved = np.empty_like(s), np.arange(len(s))
    low, high = np.full_like(s, -limit), np.full_like(s, limit)
    for iteration in range(1200):
        p, rate = C.compute_projected_prediction(subtract_scaled_rows(w, eta * s, a), a)
        tangent = np.maximum(eta * rate, MIN_KAPPA)
        proposal = solve_unconstrained(p + tangent * s, y, tangent)
        if iteration < 3 and len(s) < 200:  # on few rows, the test costs more than an iteration
            s = proposal
            continue
        change, tolerance = proposal - s, 1e-12 * (np.abs(s) + np.abs(p) / kappa)
        unconverged = np.minimum(np.abs(change), high - low) > tolerance
        unconverged_count = np.count_nonzero(unconverged)
        if not unconverged_count:
            break
        np.putmask(low, change > 0, s)
        np.putmask(high, change < 0, s)
        in_bracket = (low < proposal) & (proposal < high)
        if iteration > 10 and iteration % 2:  # slow convergence: force a bisection
            in_bracket[:] = False
        s = np.where(unconverged, np.where(in_bracket, proposal, (low + high) / 2), s)
        if 2 * unconverged_count + 200 < len(s):  # removing the converged rows now saves time
            solution[unsolved], (keep,) = s, unconverged.nonzero()
            a, w = gather_rows(a, keep), gather_rows(w, keep)
            unsolved, y, kappa = unsolved[keep], y[keep], kappa[keep]
            s, low, high = s[keep], low[keep], high[keep]
    solution[unsolved] = s
    return solution


def solve_logistic_prox(p: Array, y: Array, kappa: Array) -> Array:
    """Solve s = −y·σ(−y(p − kappa·s)) by Newton's method."""
    max_kappa = kappa[kappa.argmax()]  # on a small batch, three times as fast as max
    if max_kappa <= 8:
        # With s = (h − y)/2 this is h = tanh(b − ch), which is so nearly linear that a fixed
        # number of steps leaves an error below 1e-12.
        c = kappa * QUARTER
        b, steps = p * HALF + c * y, 2 if max_kappa <= 0.75 else 3 if max_kappa <= 3 else 4
        if len(p) < 2000:
            h = _solve_tanh_by_newton(b, c, steps)
        else:  # single precision is quicker, and enough for all steps but the last
            b32, c32 = clip(b, -30.0, 30.0).astype(np.float32), c.astype(np.float32)
            h = _solve_tanh_by_newton(
                b, c, 1, _solve_tanh_by_newton(b32, c32, steps - 1).astype(float)
            )
        return (h - y) * HALF
    # The new margin q solves q − yp − kappa·σ(−q) = 0. The left side increases, is convex below 0 and
    # concave above, so Newton's method cannot overshoot from between 0 and the root.
    margin = y * p
    q = np.minimum(np.maximum(0.0, margin), margin + kappa)
    for _ in range(1000):
        rate = compute_reflected_sigmoid(q)
        displacement, complement = kappa * rate, ONE - rate
        correction = (margin - q + displacement) / (ONE + displacement * complement)
        if not np.count_nonzero(np.abs(correction) > 1e-7):  # the error left is about its square
            break
        q = q + correction
    return y * rate * (complement * correction - ONE)


def _solve_tanh_by_newton(b: Array, c: Array, steps: int, h: Array | None = None) -> Array:
    max_derivative = 1.0 + c
    h = np.tanh(b / max_derivative) if h is None else h
    for _ in range(steps):
        image = np.tanh(b - c * h)
        h += (image - h) / (max_derivative - c * image * image)
    return h


def compute_reflected_sigmoid(q: Array) -> Array:
    """Return σ(−q) = 1/(1 + e^q), with the exponent capped to prevent overflow."""
    return ONE / (ONE + np.exp(np.minimum(q, 700.0)))
