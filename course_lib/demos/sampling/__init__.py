"""Lesson 5: reshuffling, nonuniform sampling and minibatches."""

from course_lib.demos.sampling.batches import minibatches
from course_lib.demos.sampling.hit_counts import dependence, tails
from course_lib.demos.sampling.weighted_sampling import heat_map

__all__ = ["dependence", "heat_map", "minibatches", "tails"]
