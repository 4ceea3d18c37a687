"""Integers of any size are graded exactly and displayed with every digit."""

import random
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pytest

from course_lib.display import Readout
from course_lib.editions.worksheets import platforms
from course_lib.practice.code_checks import Code
from course_lib.practice.generated.formatting import format_decimal
from course_lib.practice.marking import Number

TEXTS = {"title": "Count", "prompt": "How many?", "solution": "So."}
INTEGERS = [0, -7, 1234567, 2_000_000_000, 2**53 + 1]
INTEGERS += [random.Random(power).randrange(10**power) for power in range(3, 30, 3)]


def build_question(answer):
    return Number(answer=answer, whole=True, mistakes=[(answer + 2, "Two more.")], **TEXTS)


@pytest.mark.parametrize("answer", [*INTEGERS, np.int64(2**62 + 1), np.float32(12), 2e9])
def test_only_the_exact_integer_is_right(answer):
    question, expected = build_question(answer), int(answer)
    assert repr(question.mark(str(expected))) == f"✓ Right. The answer is {expected}."
    assert question.mark(f"{2 * expected}/2").status == "right"
    assert "too large" in question.mark(str(expected + 1)).message
    assert "too small" in question.mark(str(expected - 1)).message
    assert question.mark(str(expected + 2)).message == "Two more."
    assert "Which way" in question.mark(f"{2 * expected - 1}/2").message
    assert question.is_diagnostic()


@pytest.mark.parametrize(("answer", "expected"), [(0.1 * 3 * 100, 30), (1.1 * 1e11, 11 * 10**10)])
def test_rounding_error_in_the_expected_answer_is_ignored(answer, expected):
    assert answer != expected
    assert build_question(answer).mark(str(expected)).message == f"The answer is {expected}."


def test_an_approximate_answer_is_shown_without_an_exponent():
    assert Number(answer=1234567.0, **TEXTS).mark("1.23e6").message == "The answer is 1234567."


@pytest.mark.parametrize("answer", INTEGERS)
def test_keys_platforms_and_readouts_have_every_digit(answer):
    assert format_decimal(answer) == str(answer)
    assert platforms.compute_intervals(answer, is_integer=True) == [(Decimal(answer), 0)]
    quiz = ElementTree.fromstring(
        platforms.render_moodle_xml("Quiz", {"pool": [build_question(answer)]})
    )
    assert [node.text for node in quiz.findall(".//answer/text")] == [str(answer), str(answer + 2)]
    assert Readout({"runs": answer}, "").format_numbers() == {
        "runs": f"{answer:,}".replace("-", "−")
    }


@pytest.mark.parametrize("answer", INTEGERS)
def test_a_function_with_an_integer_result_must_be_exact(answer):
    question = Code(reference=lambda n: n, cases=lambda rng: [(answer,)], **TEXTS)
    assert f"returned  {answer + 1}\nexpected  {answer}" in question.check(lambda n: n + 1).evidence
    assert question.check(lambda n: [n]).status == "right"
