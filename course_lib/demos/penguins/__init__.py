"""Lesson 10: the bound on real data."""

from course_lib.demos.penguins.influence import who_matters
from course_lib.demos.penguins.replace_one import classify, regress, repair

__all__ = ["classify", "regress", "repair", "who_matters"]
