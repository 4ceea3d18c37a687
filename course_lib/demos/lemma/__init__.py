"""Lesson 2: the proximal step, its optimality condition, and the proof of the proximal lemma."""

from course_lib.demos.lemma.convex_analysis import normal_cone, subdifferential
from course_lib.demos.lemma.distances import cloud, two_losses, two_points
from course_lib.demos.lemma.optimality import optimality_condition
from course_lib.demos.lemma.step import loss_plus_quadratic, missing_minimum, project_or_prox
from course_lib.demos.lemma.variational_inequality import key_inequality

__all__ = [
    "cloud",
    "key_inequality",
    "loss_plus_quadratic",
    "missing_minimum",
    "normal_cone",
    "optimality_condition",
    "project_or_prox",
    "subdifferential",
    "two_losses",
    "two_points",
]
