"""Validation that points w and observations z have compatible shapes."""

import math
from itertools import zip_longest

from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.inputs.memory import check_memory_limit
from course_lib.theory.numerics.divergence import validate_point
from course_lib.theory.samples import Observation, Sample, validate_observations


def validate_point_and_observation(
    w: ArrayLike, z: Observation | Sample, vectors: bool = False
) -> tuple[Array, Array, Array]:
    """Return w, a and y as arrays whose leading batch axes broadcast.

    `vectors` is true if the caller allocates a vector, not a scalar, for each pair.
    """
    w = validate_point(w)
    a, y = validate_observations(z, w.shape[-1])
    if w.shape != a.shape:
        sizes = list(zip_longest(w.shape[-2::-1], a.shape[-2::-1], fillvalue=1))
        if any(m != n and 1 not in (m, n) for m, n in sizes):
            raise ValueError(
                f"w has shape {w.shape} and the features have shape {a.shape}. "
                "Give one w, one observation, or equally many of each."
            )
        pair_count = math.prod(map(max, sizes))
        operation = f"These {pair_count:,} pairs of a point and an observation"
        floats_per_pair = 4 * w.shape[-1] if vectors else 5
        check_memory_limit(pair_count * floats_per_pair, operation, "Pass fewer points at a time.")
    return w, a, y
