"""Ready-made experiments that several lessons share."""

import math
from dataclasses import dataclass

import numpy as np

from course_lib.theory.inputs import validation
from course_lib.theory.inputs.memory import check_memory_limit
from course_lib.theory.losses import Hinge, Linear, Loss, Pinball
from course_lib.theory.samples import Neighbors, Observation, Sample


@dataclass(frozen=True)
class Example:
    """A loss, two neighboring samples and a test point."""

    loss: Loss
    pair: Neighbors
    z: Observation

    @property
    def L(self) -> float:
        """The Lipschitz constant over both samples and the test point."""
        return self.loss.lipschitz(self.pair.S, self.pair.S_prime, self.z)


def opposite_slopes(n: int, L: float = 1.0, k: int = 0) -> Example:
    """Build the example that attains the theorem: losses Lw on R, one replaced by −Lw.

    Parameters
    ----------
    n : int
        Sample size.
    L : float, default 1
        Positive scale, the Lipschitz constant.
    k : int
        Zero-based index of the replaced observation.

    Returns
    -------
    Example
        The loss, the neighboring samples and the test point.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.examples.opposite_slopes(3).pair.S_prime.targets
    array([-1.,  1.,  1.])
    """
    n, L = validation.validate_positive_integer(n, "n"), validation.validate_positive(L, "L")
    check_memory_limit(10 * n, f"A sample of {n:,}", "Lower n.")
    S = Sample(np.ones((n, 1)), np.full(n, L))
    return Example(Linear(), S.neighbors(k, ([1.0], -L)), ([1.0], L))


def two_clouds(n: int, L: float = 1.0, loss: Loss | None = None) -> Example:
    """Build two overlapping classes in the disc of radius L, with the first label flipped.

    The first point lies on the boundary. So does the test point, within the opposite class, where
    its loss has nonzero slope. A smaller sample is a prefix of a larger one.

    Parameters
    ----------
    n : int
        Sample size.
    L : float, default 1
        Positive radius of the disc.
    loss : Loss, optional
        The loss. The default is ``Hinge()``.

    Returns
    -------
    Example
        The loss, the neighboring samples and the test point.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.examples.two_clouds(10).pair.S
    Sample(n=10, d=2)
    """
    n, L = validation.validate_positive_integer(n, "n"), validation.validate_positive(L, "L")
    check_memory_limit(20 * n, f"A sample of {n:,}", "Lower n.")
    labels = np.resize([1.0, -1.0], n)
    points = np.outer(labels, [0.4, 0.25]) + 0.3 * np.random.default_rng(3).normal(size=(n, 2))
    points /= np.maximum(1, np.linalg.norm(points, axis=1, keepdims=True))
    points[0] = -0.28, 0.96
    S = Sample(L * points, labels)
    return Example(
        loss or Hinge(), S.neighbors(0, (L * points[0], -1.0)), ([0.6 * L, 0.8 * L], -1.0)
    )


def wedge(m: int, eta: float = 1.0) -> Example:
    """Build the example, with n = m² + 1, on which explicit steps exceed the proximal bound.

    Explicit steps of size η oscillate across a narrow wedge and drift along it.

    Parameters
    ----------
    m : int
        Even number from 4 to 256. The slope of the wedge is about 1/m.
    eta : float
        Positive step size η.

    Returns
    -------
    Example
        The loss, the neighboring samples and the test point.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.examples.wedge(4).pair.S
    Sample(n=17, d=2)
    """
    m, eta = _validate_wedge_parameter(m), validation.validate_positive(eta, "eta")
    c = math.sqrt(1 - 1 / m**2)
    replaced, wedge_normals = [3 / 4, c / 2], np.tile([[1 / m, c], [1 / m, -c]], (m**2 // 2, 1))
    S = Sample(
        np.vstack([replaced, wedge_normals]), eta * np.r_[1 / 4, np.full(m**2, -1 / (8 * m**2))]
    )
    return Example(Pinball(1.0), S.neighbors(0, (replaced, -eta / 4)), ([-1.0, 0.0], 0.0))


def wedge_difference(m: int, eta: float = 1.0) -> float:
    """Return the exact E Δ of explicit SGD on ``wedge(m, eta)`` after T = n uniform steps.

    Parameters
    ----------
    m : int
        Even number from 4 to 256. The slope of the wedge is about 1/m.
    eta : float
        Positive step size η.

    Returns
    -------
    float
        The expected loss difference.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> round(cl.examples.wedge_difference(8), 4)
    1.854
    """
    m, eta = _validate_wedge_parameter(m), validation.validate_positive(eta, "eta")
    n, K = m**2 + 1, math.ceil((4 * m**2 - 6 * m - 5) / 8)
    q = (n - 1) / (2 * n)
    # The probability of no hit yet, and of a hit followed by exactly M = 0, …, K moves.
    no_hit_probability, move_probabilities = 1.0, np.zeros(K + 1)
    for _ in range(n):
        advancing = q * move_probabilities[:-1]
        move_probabilities[:-1] -= advancing
        move_probabilities[1:] += advancing
        move_probabilities[0] += no_hit_probability / n
        no_hit_probability *= 1 - 1 / n
    return eta * float(move_probabilities @ (3 / 4 + np.arange(K + 1) / m))


def _validate_wedge_parameter(m: int) -> int:
    m = validation.validate_positive_integer(m, "m")
    if m % 2 or not 4 <= m <= 256:
        raise ValueError(f"m must be an even number from 4 to 256; got {m}.")
    return m
