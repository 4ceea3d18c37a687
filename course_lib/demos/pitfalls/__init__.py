"""Lesson 7: explicit steps, and two incorrect forms of the bound."""

from course_lib.demos.pitfalls.counterexample import wedge
from course_lib.demos.pitfalls.explicit_steps import overshoot, smooth_steps
from course_lib.demos.pitfalls.incorrect_bounds import rare_and_lasting

__all__ = ["overshoot", "rare_and_lasting", "smooth_steps", "wedge"]
