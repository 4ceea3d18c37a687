"""Formula questions, and arithmetic in a number box."""

import json
import random

import pytest

from course_lib.hosts.rendering.markdown import render_markdown
from course_lib.practice import Formula, Number, syllabus
from tests.catalogue import QUESTIONS
from tests.practice.panel_helpers import get_input_value, render_panel

FORMULAS = {name: question for name, question in QUESTIONS.items() if isinstance(question, Formula)}


def create_bound(**changes):
    arguments = {
        "title": "The bound",
        "prompt": "State it.",
        "solution": "So.",
        "answer": "2 L^2 eta T / n",
        "variables": ["L", "eta", "T", "n"],
        "mistakes": [("2 L eta T / n", "That bounds the distance.")],
        "former_options": {"1": "2 L^2 eta T / n", "2": "2 L eta T / n"},
    }
    return Formula(**arguments | changes)


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("2L^2 ηT/n", "right", r"\frac{2\, {L}^{2}\, \eta \, T}{n}"),
        ("2*L**2*eta*T/n", "right", "reads"),
        (r"\frac{2L^2\eta T}{n}", "right", "reads"),
        ("((L+1)^2 - 2L - 1) eta (T + T)/n", "right", "reads"),
        ("ηLT·2/n", "wrong", "That bounds the distance."),
        ("L^2 eta T/n", "wrong", "constant factor"),
        ("2.001 L^2 eta T/n", "wrong", "constant factor"),
        ("2 L^2 eta T", "wrong", "depends on $n$."),
        ("2 L^2 eta (T - 1)/n", "wrong", "depends on $T$."),
        ("2 L^2 eta min(T, n)/n", "wrong", "depends on $T$ and on $n$."),
        ("sqrt(-L)", "wrong", "Check your working"),
        ("0", "wrong", "Check your working"),
        ("1/2n", "unreadable", "ambiguous"),
        (" ", "not attempted", "Type a formula"),
    ],
)
def test_verdict_and_feedback(text, status, message):
    verdict = create_bound().mark(text)
    assert (verdict.status, message in verdict.message) == (status, True), verdict.message
    assert "sgd-bad-maths" not in render_markdown(verdict.message)


def test_monomial_is_right_only_with_the_right_powers():
    rng, question = random.Random(0), create_bound()
    for _ in range(200):
        powers = {"L": 2, "eta": 1, "T": 1, "n": -1}
        powers[rng.choice(list(powers))] += (change := rng.choice([0, 0, -1, 0.5]))
        factors = rng.sample(["2", *(f"{name}^({power})" for name, power in powers.items())], 5)
        assert question.mark("*".join(factors)).status == ("wrong" if change else "right")


def test_answer_is_saved_escaped_and_never_taken_for_a_former_option(answer_store):
    question = create_bound()
    assert "sgd-wrong" in render_panel(question, ("answer", "1"))
    assert get_input_value(render_panel(question)) == "1"
    assert "<img" not in render_panel(question, ("answer", "<img src=x>"))
    assert [question.grade_answer(question.parse_saved_answer(name)).status for name in "12"] == [
        "right",
        "wrong",
    ]


def test_another_page_can_grade_a_published_formula():
    entry = json.loads(json.dumps(syllabus.serialize_question(create_bound(), "a.html")))
    syllabus.publish_syllabus([{"page": "a.html", "title": "A", "questions": [entry]}], "course")
    ((question, _),) = syllabus.get_lessons()[0].questions
    assert question.mark("2L²ηT/n").status == "right"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"variables": "L eta T n"}, "`variables` must list"),
        ({"variables": ["L", "step", "T", "n"]}, "`variables` must list"),
        ({"answer": "2 L^2 eta T / m"}, "Cannot read the formula"),
        ({"mistakes": [("2 T eta L L / n", "Same.")]}, "must differ"),
        ({"answer": "sqrt(-L)"}, "must be defined"),
    ],
)
def test_invalid_declaration_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        create_bound(**changes)


def test_shipped_formulas_accept_their_answer_and_name_each_mistake():
    for name, question in FORMULAS.items():
        assert question.mark(question.answer).status == "right", name
        for text, feedback in question.mistakes:
            assert question.mark(text).message.endswith(feedback), name


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("2*3^2*0.2/40", "right", r"\frac{2 \cdot {3}^{2} \cdot 0.2}{40}$, which is 0.09."),
        ("sqrt(0.0081)", "right", "which is 0.09."),
        ("2*3*0.2/40", "wrong", "One factor of L."),
        ("2*L^2", "unreadable", "Put in the value of each symbol."),
        ("1/2(3)", "unreadable", "ambiguous"),
        ("1,000", "unreadable", "ambiguous"),
        ("1 1/2", "unreadable", "mixed number"),
        ("9^9^9", "unreadable", "Exponents"),
    ],
)
def test_number_box_takes_arithmetic(text, status, message):
    question = Number(
        title="", prompt="", solution="", answer=0.09, mistakes=[(0.03, "One factor of L.")]
    )
    verdict = question.mark(text)
    assert (verdict.status, message in verdict.message) == (status, True), verdict.message


def test_whole_number_arithmetic_is_exact():
    question = Number(title="", prompt="", solution="", answer=2 * 10**18, whole=True)
    assert [question.mark(text).status for text in ("2*10^9*10^9", "2*10^18 + 1")] == [
        "right",
        "wrong",
    ]
