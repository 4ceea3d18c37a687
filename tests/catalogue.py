"""Finds every demo and question, so that a new one is tested without being listed."""

import importlib
import pkgutil

import nbformat

import course_lib as cl
from course_lib import demos
from course_lib.display import Demo
from course_lib.editions import lessons
from course_lib.practice import lessons as questions
from course_lib.practice.question import Question


def _find_instances(package, expected_type):
    return {
        f"{module.name}.{name}": value
        for module in pkgutil.iter_modules(package.__path__)
        for name, value in vars(
            importlib.import_module(f"{package.__name__}.{module.name}")
        ).items()
        if isinstance(value, expected_type)
    }


DEMOS = _find_instances(demos, Demo)
QUESTIONS = _find_instances(questions, Question)
NOTEBOOKS = {lesson.name: nbformat.read(lesson, 4) for lesson in lessons.list_shipped_lessons()}
LOSSES = [cl.Linear(), cl.Absolute(), cl.Hinge(), cl.Logistic(), cl.Pinball(0.8), cl.Huber(0.7)]
SETS = [cl.Reals(), cl.Ball(0.8), cl.Box([-0.5, 0.1, -2], [0.3, 1.0, float("inf")])]  # in R³


def find_tagged_cells(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def create_random_sample(rng, n, d):
    return cl.Sample(rng.normal(size=(n, d)), rng.choice([-1.0, 1.0], n))


def create_random_pair(rng, n, d):
    return create_random_sample(rng, n, d).neighbors(
        rng.integers(n), create_random_sample(rng, 1, d)[0]
    )
