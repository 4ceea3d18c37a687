"""Grading and static rendering of every kind of question."""

import itertools
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import course_lib as cl
from course_lib.editions.content.html_fragments import parse_html
from course_lib.hosts.rendering import markdown
from course_lib.practice.code_checks import Code
from course_lib.practice.marking import MultipleChoice, Number, Ordering, Prediction, Proof
from tests.catalogue import QUESTIONS
from tests.practice.panel_helpers import build_choose_events, render_panel


def list_question_names(kind):
    return [name for name, question in QUESTIONS.items() if isinstance(question, kind)]


def parametrize_questions(kind):
    return pytest.mark.parametrize("name", list_question_names(kind))


@parametrize_questions(object)
def test_question_has_hints_and_valid_static_markdown(name):
    question = QUESTIONS[name]
    assert len(question.hints) == (0 if isinstance(question, Prediction) else 2)
    text = question.as_markdown()
    assert question.prompt in text
    assert text.count("<details>") == text.count("</details>") == len(question.hints) + 1
    assert text.count("$") % 2 == 0
    feedback_texts = [
        *getattr(question, "wrong", {}).values(),
        *(why for _, why in getattr(question, "mistakes", ())),
    ]
    assert not re.search(
        r"sgd-bad-maths|\$", markdown.render_markdown("\n\n".join([text, *feedback_texts]))
    )
    assert not re.search("[\a\b\t\v\f\r]", text), "a backslash in a string that is not raw"


@parametrize_questions(Proof)
def test_proof_solution_and_rubric_are_not_nested_in_hints(name):
    question = QUESTIONS[name]
    for text in (question.as_markdown(), question.create_state().render_view()["help"]):
        before, inside = text.split("<details><summary>Solution and rubric</summary>")
        assert before.count("<details>") == before.count("</details>")
        assert all(part in inside for part in (question.solution, *question.rubric))


@parametrize_questions(Prediction)
def test_answered_prediction_displays_solution_once(name):
    question = QUESTIONS[name]
    for option in question.options:
        assert (
            render_panel(question, *build_choose_events(question, option)).count(question.solution)
            == 1
        )


@parametrize_questions(Number)
def test_number_gives_feedback_for_each_listed_mistake(name):
    question = QUESTIONS[name]
    assert question.mark(" ").status == "not attempted"
    for value, diagnosis in question.mistakes:
        assert question.mark(str(float(value))).message == diagnosis


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("0.125", "right"),
        ("1/8", "right"),
        ("0.13", "right"),
        ("0.12", "right"),
        ("0.126", "right"),
        ("0.128", "wrong"),
        ("0.1", "wrong"),
        ("-0.125", "wrong"),
        ("x", "unreadable"),
    ],
)
def test_number_accepts_values_within_tolerance(text, status):
    assert Number(title="", prompt="", solution="", answer=0.125).mark(text).status == status


@parametrize_questions(MultipleChoice)
def test_choice_has_one_right_option_and_feedback_for_the_others(name):
    question = QUESTIONS[name]
    verdicts = [question.mark(option) for option in question.options]
    assert Counter(v.status for v in verdicts) == {"right": 1, "wrong": len(verdicts) - 1}
    assert all(len(verdict.message) > 10 for verdict in verdicts)
    if not question.in_order:
        lengths = [len(option) for option in question.wrong]
        assert 0.7 * min(lengths) <= len(question.right) <= 1.15 * max(lengths) + 3


def test_right_option_index_is_not_biased():
    names = list_question_names(MultipleChoice)
    index_counts = Counter(QUESTIONS[n].options.index(QUESTIONS[n].right) for n in names)
    assert max(index_counts.values()) <= len(names) / 2


@parametrize_questions(Ordering)
def test_only_valid_orders_are_accepted(name):
    question = QUESTIONS[name]
    texts = tuple(step.text for step in question.steps)
    right = [o for o in itertools.permutations(texts) if question.mark(o).status == "right"]
    assert texts in right
    needs = [(texts[i], step.text) for step in question.steps for i in step.needs]
    valid = [
        o for o in itertools.permutations(texts) if all(o.index(a) < o.index(b) for a, b in needs)
    ]
    assert right == valid
    assert "too early" in question.mark(question.options).message
    assert question.mark(texts[1:]).status == "not attempted"


@parametrize_questions(Code)
def test_displayed_solution_passes_and_listed_mistakes_are_diagnosed(name):
    question, namespace = QUESTIONS[name], {"np": np, "cl": cl}
    exec(re.search(r"```python\n(.*?)```", question.as_markdown(), re.S)[1], namespace)
    assert question.check(namespace[question.reference.__name__]).status == "right"
    assert question.check(lambda *_: ...).status == "not attempted"
    for mistake, diagnosis in question.mistakes:
        verdict = question.check(mistake)
        assert (verdict.status, verdict.message) == ("wrong", diagnosis)
        assert re.match("input .*\nreturned .*\nexpected ", verdict.evidence, re.S)
    for invalid_value in ("text", [[1], [2, 3]], {}, np.nan, object(), 1j, (1, 2), 10**400):
        assert (
            question.check(lambda *_, invalid_value=invalid_value: invalid_value).status == "wrong"
        )


def build_linear_example(n, old, new, test, d=2):
    a = np.eye(d)[0]
    return cl.Sample([a] * n, [old] * n).neighbors(0, (a, new)), (a, test)


@pytest.mark.parametrize(
    ("name", "function", "expected"),
    [
        ("sampling.sampler", lambda n, T, rng: rng.integers(n, size=T), "no index twice"),
        ("sampling.sampler", lambda n, T, rng: np.resize(rng.permutation(n), T), "a fresh"),
        (
            "sampling.sampler",
            lambda n, T, rng: [*cl.Reshuffling().draw(n, T)[0, : T - T % n], *range(T % n)],
            "unfinished",
        ),
        ("sampling.sampler", lambda n, T, rng: np.arange(T) % n, "a fresh"),
        ("sampling.sampler", lambda n, T, rng: rng.permutation(n), "exactly 2 indices"),
        ("sampling.sampler", lambda n, T, rng: rng.permutation(n) + 1, "from 0 to 2"),
        ("tightness.build", lambda n, L: build_linear_example(n, L, 0, L), "yours gives 0.3"),
        ("tightness.build", lambda n, L: build_linear_example(n, 2 * L, 0, L), "1-Lipschitz"),
        ("tightness.build", lambda n, L: build_linear_example(n, 1, -1, 1), "E Δ = 1.6"),
        ("tightness.build", lambda n, L: build_linear_example(n, L, -L, L, d=1), "d = 2"),
    ],
)
def test_judge_describes_expected_result(name, function, expected):
    verdict = QUESTIONS[name].check(function)
    assert verdict.status == "wrong"
    assert expected in verdict.evidence.split("expected")[1]


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("lemma.threshold", lambda w, step: w - np.clip([w], -step, step)),
        ("sampling.sampler", lambda n, T, rng: rng.random((T // n + 1, n)).argsort().ravel()[:T]),
        ("sampling.sampler", lambda n, T, rng: iter(cl.Reshuffling().draw(n, T, seed=rng)[0])),
        ("tightness.build", lambda n, L: build_linear_example(n, -L, L, -L)),
        (
            "step_sizes.design",
            lambda s, L, n, b: list(np.multiply(s, b / cl.stability_bound(L, n, s), out=s)),
        ),
    ],
)
def test_alternative_correct_implementations_pass(name, function):
    assert QUESTIONS[name].check(function).status == "right"


def test_exception_evidence_has_source_line_as_plain_text():
    def soft_threshold(x, eta):
        return cl.Ball("```\n<script>")

    verdict = QUESTIONS["lemma.threshold"].check(soft_threshold)
    assert (
        f"line {soft_threshold.__code__.co_firstlineno + 1}    return cl.Ball(" in verdict.evidence
    )
    assert all(line.startswith("    ") for line in verdict._repr_markdown_().splitlines()[2:])


def test_function_that_only_prints_is_wrong(capsys):
    verdict = QUESTIONS["lemma.threshold"].check(lambda x, eta: print(x - eta))
    assert (verdict.status, capsys.readouterr().out) == ("wrong", "")
    assert "printed   1.0" in verdict.evidence


def test_option_buttons_have_their_class_and_pressed_state():
    question = QUESTIONS["theorem.single_runs"]
    root = parse_html(render_panel(question, *build_choose_events(question, question.options[1])))
    states = [button.attr("aria-pressed") for button in root.select("button.sgd-option")]
    assert states == ["true" if index == 1 else "false" for index in range(len(question.options))]


@pytest.mark.parametrize("name", {type(q): name for name, q in QUESTIONS.items()}.values())
@pytest.mark.parametrize(
    ("hints", "message"),
    [(["a", "b", "c"], "at most 2 items.* got 3"), ("ab", "a list of strings")],
)
def test_third_hint_or_bare_string_raises(name, hints, message):
    with pytest.raises(ValueError, match=f"`hints` must .*{message}"):
        replace(QUESTIONS[name], hints=hints)
