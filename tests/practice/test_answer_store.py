"""Saving answers, and reading them in panels and in the progress table."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from course_lib import practice
from course_lib.practice.lessons import definition, lemma, review, sampling, theorem
from course_lib.practice.marking import Proof
from course_lib.practice.storage.answers import AnswerStore
from tests.catalogue import QUESTIONS
from tests.practice.panel_helpers import build_choose_events, render_panel, send_events


def test_shipped_question_key_is_its_name_and_options_are_distinct():
    for name, question in QUESTIONS.items():
        assert question.key == name
        assert len(set(question.options)) == len(question.options)


def test_typed_answer_is_graded_escaped_and_saved():
    assert "&lt;img src=&quot;x&quot;&gt;" in render_panel(
        review.bound, ("answer", '<img src="x">')
    )
    assert "<img" not in render_panel(review.bound)
    assert "✗ Not right" in render_panel(review.bound, ("answer", "0.03"))
    assert "Type a number first" in render_panel(review.bound, ("answer", "9%"), ("answer", " "))
    assert "✓ Right" in render_panel(review.bound)


def test_version_1_file_is_graded_again(answer_store):
    answer_store.path.write_bytes(
        b'{"version": 1, "id": "review.bound", "answer": "9/100", "time": 20.5}\r\n'
        b'{"version": 1, "id": "review.bound", "answer": "7", "time": 10}\n'
    )
    assert "✓ Right" in render_panel(review.bound)


def test_partial_ordering_survives_reload():
    right = [step.text for step in theorem.order.steps]
    assert "sgd-verdict" not in render_panel(
        theorem.order,
        *build_choose_events(theorem.order, right[2]),
        ("undo", ""),
        *build_choose_events(theorem.order, *right[:2]),
    )
    assert "✓ Right" in render_panel(theorem.order, *build_choose_events(theorem.order, *right[1:]))


def test_proof_is_graded_by_its_rubric():
    proof = Proof(title="P", prompt="Prove it.", solution="So.", rubric=["One", "Two"], id="mine")
    assert "1 of the 2 points" in render_panel(proof, *build_choose_events(proof, "One"))
    assert "✓ Right" in render_panel(proof, *build_choose_events(proof, "Two"))
    assert "1 of the 2 points" in render_panel(proof, *build_choose_events(proof, "One"))


def test_rewording_preserves_answer(answer_store, monkeypatch):
    question = definition.measurement

    def release_edit(**changes):
        monkeypatch.setattr(definition, "measurement", replace(question, **changes))
        return definition.measurement

    render_panel(question, *build_choose_events(question, question.right))
    for prompt in "abcdef":  # each shuffles the options differently
        assert "✓ Right" in render_panel(release_edit(prompt=prompt))
    assert "✓ Right" in render_panel(release_edit(right="Reworded"))
    assert "✓ Right" in render_panel(release_edit())


@pytest.mark.parametrize(
    "corrupt_bytes",
    [
        b'\n{"version": 1, "id": "b", "ans',
        b"\n\xff\x00\xfe",
        b"\n[]\n7\nnull",
        b"\n" + b"[" * 10**5,
        b'\n{"version": 2, "id": "a", "answer": "later", "time": 9e9}',
        b'\n{"version": 1, "id": [], "answer": 1, "time": "x"}',
    ],
    ids=range(6),
)
def test_corrupt_line_loses_no_other_answer(answer_store, corrupt_bytes):
    answer_store.write("a", "1")
    answer_store.path.write_bytes(answer_store.path.read_bytes() + corrupt_bytes)
    answer_store.write("c", "3")
    assert AnswerStore(answer_store.path).read() == {"a": "1", "c": "3"}
    assert "Unreadable lines" in render_panel(practice.progress())
    assert corrupt_bytes in answer_store.path.read_bytes()


@pytest.mark.parametrize(
    "invalid_value", [7, {}, [[]], ["x", 3], [1, "2"], [-1, "2"], "nothing", True]
)
def test_saved_answer_of_invalid_type_is_ignored(answer_store, invalid_value):
    for name in (*QUESTIONS, "practice.bound"):
        answer_store.unsaved_lines.append(
            f'{{"version": 1, "id": "{name}", "answer": {json.dumps(invalid_value)}, "time": 1}}'
        )
    for displayable in (
        review.bound,
        review.closed,
        definition.measurement,
        theorem.order,
        practice.endless(),
        practice.progress(),
    ):
        assert "✓ Right" not in render_panel(displayable)


def test_concurrent_writers_lose_no_record(answer_store):
    code = (
        "import sys, pathlib; from course_lib.practice.storage.answers import AnswerStore\n"
        "for i in range(150): AnswerStore(pathlib.Path(sys.argv[1])).write(f'{sys.argv[2]}{i}', 'x')"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", code, answer_store.path, name]) for name in "ab"
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(answer_store.read()) == 300


def test_unwritable_file_is_reported_and_retried(answer_store):
    answer_store.path.mkdir()  # unlike permissions, this also fails for root
    panel_html = render_panel(review.bound, ("answer", "0.09"))
    assert "cannot be saved" in panel_html
    assert "They will last until the kernel stops." in panel_html
    assert "✓ Right" in render_panel(review.bound)
    answer_store.path.rmdir()
    assert "cannot be saved" not in render_panel(theorem.compute, ("answer", "1"))
    assert AnswerStore(answer_store.path).read() == {"review.bound": "0.09", "theorem.compute": "1"}


def test_progress_table_counts_lists_and_clears_answers(answer_store):
    render_panel(review.bound, ("answer", "0.09"))
    render_panel(theorem.markov, ("answer", "1"))
    lemma.threshold.check(lemma.soft_threshold)
    lemma.threshold.check(lambda x, eta: ...)  # an unedited stub does not replace the pass
    answer_store.write("code:00:a", "print(1)")
    table = render_panel(
        practice.progress(), ("press", "clear"), ("press", "ask"), ("press", "keep")
    )
    assert (table.count("> 1 of "), table.count("<li>")) == (2, 1)
    assert theorem.markov.title in table
    assert "<li>" not in render_panel(practice.progress(), ("press", "ask"), ("press", "clear"))
    assert answer_store.read() == {"code:00:a": "print(1)"}


def test_practice_starts_with_weak_family_and_resumes():
    assert practice.endless().create_state(str).family == "bound"
    render_panel(sampling.compute, ("answer", "1"))
    state = practice.endless().create_state(str)
    assert state.family == "weighted sampler"
    assert practice.endless("bound").create_state(str).family == "bound"
    for _ in range(20):
        before = state.render_view()["prompt"]
        state.handle_event({"type": "press"})
        assert state.render_view()["prompt"].split("**")[-1] != before.split("**")[-1]
    state.handle_event({"type": "answer", "value": str(state.problem_state.question.answer)})
    assert render_panel(practice.endless(), ("visible", None)) == send_events(state)
    assert "seed 42" in render_panel(practice.endless(), ("input", "42"))
    assert "A seed is a whole number" in render_panel(practice.endless(), ("input", "4.5"))
