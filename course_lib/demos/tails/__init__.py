"""Lesson 13: tails, uniform stability, and privacy."""

from course_lib.demos.tails.concentration import every_index, tail
from course_lib.demos.tails.privacy import excess_area, guess

__all__ = ["every_index", "excess_area", "guess", "tail"]
