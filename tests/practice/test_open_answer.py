"""Open questions: the learner writes first, and then ticks a rubric."""

import pytest

from course_lib.practice import OpenAnswer
from course_lib.practice.open_answer import MAX_TEXT_LENGTH
from tests.practice.panel_helpers import render_panel


def create_question(**changes):
    arguments = {
        "title": "Closedness",
        "prompt": "Why must the set be closed?",
        "solution": "THE MODEL",
        "rubric": ["The minimum is attained.", "An open interval is a counterexample."],
        "option_ids": "attained example",
        "former_options": {"a": ("It exists.", True), "b": ("It is unique.", False)},
    }
    return OpenAnswer(**arguments | changes)


def test_rubric_opens_after_saving_and_survives_a_reload():
    question, text = create_question(), "So that it exists.\n</textarea><b>"
    render_panel(question, ("draft", text), ("choose", "attained"))
    entry = question.create_state().render_view()["entry"]
    assert "&lt;/textarea&gt;&lt;b&gt;</textarea>" in entry
    assert "THE MODEL" not in entry
    assert "ticked 0 of the 2" in render_panel(question, ("answer", text))
    assert "THE MODEL" in question.create_state().render_view()["entry"]
    render_panel(question, ("choose", "attained"), ("choose", "example"), ("answer", "Reworded."))
    reloaded = render_panel(question)
    assert "sgd-right" in reloaded
    assert "Reworded.</textarea>" in reloaded
    assert "ticked 1 of the 2" in render_panel(question, ("choose", "example"))


@pytest.mark.parametrize(
    ("text", "message"),
    [(" \n", "Write your"), ("x" * (MAX_TEXT_LENGTH + 1), "longer than")],
    ids=["empty", "long"],
)
def test_refused_text_stays_in_the_box_and_keeps_the_saved_answer(text, message):
    question = create_question()
    html = render_panel(question, ("answer", "First."), ("answer", text))
    assert message in html
    assert f"{text}</textarea>" in html
    assert question.create_state().written.text == "First."


def test_written_answer_survives_an_edit_of_the_rubric():
    render_panel(create_question(), ("answer", "Mine."), ("choose", "example"))
    edited = create_question(rubric=["A counterexample is given."], option_ids="example")
    assert edited.create_state().written == ("Mine.", ("example",), "")


@pytest.mark.parametrize(("saved", "status"), [("a", "right"), ("b", "wrong")])
def test_choice_from_the_former_list_keeps_its_verdict(saved, status):
    question = create_question()
    assert question.grade_answer(question.parse_saved_answer(saved)).status == status


@pytest.mark.parametrize("saved", ["c", 1, [], {"text": 1, "points": []}, {"text": "a"}])
def test_malformed_record_is_ignored(saved):
    assert create_question().parse_saved_answer(saved) is None
