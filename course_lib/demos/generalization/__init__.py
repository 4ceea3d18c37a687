"""Lesson 8: from stability to generalization."""

from course_lib.demos.generalization.excess_risk import trade_off
from course_lib.demos.generalization.gaps import gap, signed_gap
from course_lib.demos.generalization.symmetrization import swap
from course_lib.demos.generalization.weighted_sampling import skewed

__all__ = ["gap", "signed_gap", "skewed", "swap", "trade_off"]
