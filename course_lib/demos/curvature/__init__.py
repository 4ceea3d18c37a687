"""Lesson 12: weight decay, its bias, and negative curvature."""

from course_lib.demos.curvature.bias_variance import price
from course_lib.demos.curvature.distance_growth import bend
from course_lib.demos.curvature.nonconvex_runs import twin_networks
from course_lib.demos.curvature.weight_decay_step import shrink_then_step

__all__ = ["bend", "price", "shrink_then_step", "twin_networks"]
