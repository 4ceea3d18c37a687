"""Lesson 11: the review questions and the notes on the literature."""

import re

import numpy as np
from pytest import approx

import course_lib as cl
from course_lib.display.expressions.parser import parse_expression
from course_lib.display.expressions.tree import evaluate_expression
from course_lib.practice.lessons import review
from course_lib.practice.marking import Number
from course_lib.practice.open_answer import OpenAnswer
from tests.catalogue import NOTEBOOKS, find_tagged_cells

NOTEBOOK = NOTEBOOKS["11_check_your_understanding.ipynb"]
(LITERATURE,) = (cell.source for cell in NOTEBOOK.cells if cell.id == "11-glossary")
ANSWERS = {"bound": 2 * 3**2 * sum([0.02] * 10) / 40}


def list_claims():
    # No number here is a result. The papers' URLs match the decimal pattern.
    yield from re.findall(r"https://[^)]+", LITERATURE)
    yield from ["Corollary&nbsp;13.6", "Theorem&nbsp;13.2"]  # the textbook's numbering


def test_all_five_questions_are_tagged_as_slides():
    questions = [
        getattr(review, cell.source.removeprefix("questions.review."))
        for cell in find_tagged_cells(NOTEBOOK, "slide")
    ]
    assert [question.title for question in questions] == [f"Question {i}" for i in range(1, 6)]
    assert [type(question) for question in questions] == [Number] + [OpenAnswer] * 4


def test_exercises_end_with_progress_and_unfiltered_practice():
    sources = [cell.source for cell in find_tagged_cells(NOTEBOOK, "exercise")]
    assert sources[-2:] == ["practice.progress()", "practice.endless()"]


def test_explicit_step_overshoots_kink_in_question_5():
    next_iterates = cl.subgradient_step(cl.Absolute(), ([1.0], 0.0), [[0.01], [-0.01]], 1)
    assert next_iterates.ravel() == approx([-0.99, 0.99])


def test_single_run_difference_can_far_exceed_mean():
    example = cl.examples.opposite_slopes(10)
    runs = cl.enumerate_runs(example.loss, example.pair, [0.1] * 3)
    differences = runs.loss_difference(example.z)
    assert np.max(differences.values) == approx(10 * differences.mean)


def test_ambiguous_names_list_both_meanings():
    for name in ("Generalization error", "Estimation error"):
        assert f"**{name}** means the gap in some papers, and the" in LITERATURE
    assert "**Proximal stochastic gradient** is one of the names of our algorithm" in LITERATURE


def evaluate_answer(question, values):
    return float(evaluate_expression(parse_expression(question.answer, question.variables), values))


def test_formula_answers_equal_exact_mean_on_opposite_slopes():
    n, L, T, eta, p = 3, 2, 4, 0.3, 0.6
    example = cl.examples.opposite_slopes(n, L)

    def compute_exact_mean(etas, sampler):
        runs = cl.enumerate_runs(example.loss, example.pair, etas, sampler=sampler)
        return runs.loss_difference(example.z).mean

    values = {"L": L, "T": T, "n": n, "eta": eta, "eta_0": eta, "p": p}
    # The example replaces index 0, so it is not the index with probability `p`.
    sampler = cl.Weighted([(1 - p) / 2, p, (1 - p) / 2])
    assert [
        evaluate_answer(question, values) for question in (review.horizon, review.weighted)
    ] == (
        approx(
            [
                compute_exact_mean([eta / T**0.5] * T, cl.WithReplacement()),
                compute_exact_mean([eta] * T, sampler),
            ]
        )
    )
