"""The initial iterate w_1."""

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.constraints import Constraint, check_constraint
from course_lib.theory.inputs import validation
from course_lib.theory.numerics.vectors import norm


def get_initial_iterate(w1: ArrayLike | None, C: Constraint, d: int) -> Array:
    """Return `w1`, which must lie in `C`, or the projection of 0 if it is None."""
    check_constraint(C, d)
    if w1 is None:
        return C.project(np.zeros(d))
    w = np.atleast_1d(validation.validate_finite_array(w1, "w1"))
    if w.shape != (d,):
        raise ValueError(f"w1 must have shape ({d},), one number for each feature; got {w.shape}.")
    if norm(C.project(w) - w) > 1e-9 * norm(w):
        raise ValueError(f"w1 must lie in {C}; got {w}, outside it. Use C.project(w1).")
    return w
