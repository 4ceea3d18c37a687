"""Step-size schedules η_1, …, η_T. A schedule is an array, and its sum is the step-size budget."""

import numpy as np

from course_lib.theory.arrays import Array
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.memory import check_memory_limit


def constant_steps(eta: float, T: int) -> Array:
    """Return the schedule η_t = η, with budget ηT.

    Parameters
    ----------
    eta : float
        Positive step size η.
    T : int
        Number of steps.

    Returns
    -------
    ndarray of shape (T,)
        The step sizes.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.constant_steps(6.0, T=4).round(2)
    array([6., 6., 6., 6.])
    """
    eta, T = validation.validate_positive(eta, "eta"), validation.validate_positive_integer(T, "T")
    check_memory_limit(3 * T, f"A schedule of {T:,} steps", "Lower T.")
    return np.full(T, eta)


def harmonic_steps(eta0: float, T: int) -> Array:
    """Return the schedule η_t = η₀/t, with budget at most η₀(1 + log T).

    Parameters
    ----------
    eta0 : float
        Positive scale η₀ of the step sizes.
    T : int
        Number of steps.

    Returns
    -------
    ndarray of shape (T,)
        The step sizes.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.harmonic_steps(6.0, T=4).round(2)
    array([6. , 3. , 2. , 1.5])
    """
    steps = constant_steps(validation.validate_positive(eta0, "eta0"), T)
    return steps / np.arange(1, len(steps) + 1)


def horizon_steps(eta0: float, T: int) -> Array:
    """Return the schedule η_t = η₀/√T, constant for the horizon T, with budget η₀√T.

    Parameters
    ----------
    eta0 : float
        Positive scale η₀ of the step sizes.
    T : int
        Number of steps.

    Returns
    -------
    ndarray of shape (T,)
        The step sizes.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.horizon_steps(6.0, T=4).round(2)
    array([3., 3., 3., 3.])
    """
    steps = constant_steps(validation.validate_positive(eta0, "eta0"), T)
    return steps / np.sqrt(len(steps))


def inverse_sqrt_steps(eta0: float, T: int) -> Array:
    """Return the schedule η_t = η₀/√t, with budget at most η₀(2√T − 1).

    Parameters
    ----------
    eta0 : float
        Positive scale η₀ of the step sizes.
    T : int
        Number of steps.

    Returns
    -------
    ndarray of shape (T,)
        The step sizes.

    Notes
    -----
    Raises `ValueError` if an argument is outside its stated range.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.inverse_sqrt_steps(6.0, T=4).round(2)
    array([6.  , 4.24, 3.46, 3.  ])
    """
    steps = constant_steps(validation.validate_positive(eta0, "eta0"), T)
    return steps / np.sqrt(np.arange(1, len(steps) + 1))
