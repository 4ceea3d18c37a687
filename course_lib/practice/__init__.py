"""Self-grading exercises, generated problems, and the storage of the learner's answers."""

from course_lib.display.number_parser import read_number
from course_lib.practice.code_checks import Code
from course_lib.practice.formula import Formula
from course_lib.practice.generated.endless_panel import endless
from course_lib.practice.generated.families import FAMILIES, problem
from course_lib.practice.marking import (
    MultipleChoice,
    Number,
    Ordering,
    Prediction,
    Proof,
    Step,
    false_step,
)
from course_lib.practice.open_answer import OpenAnswer
from course_lib.practice.progress_table import progress

__all__ = [
    "FAMILIES",
    "Code",
    "Formula",
    "MultipleChoice",
    "Number",
    "OpenAnswer",
    "Ordering",
    "Prediction",
    "Proof",
    "Step",
    "endless",
    "false_step",
    "problem",
    "progress",
    "read_number",
]
