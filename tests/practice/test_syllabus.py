"""The progress table lists the published questions, and links to their cells."""

import json
import re

import numpy as np
import pytest

from course_lib import practice
from course_lib.practice import progress_table, syllabus
from course_lib.practice.code_checks import Code
from course_lib.practice.lessons import lemma, theorem
from course_lib.practice.marking import Number, Ordering, Prediction, Proof, Step
from course_lib.practice.status import count_done_questions
from tests.catalogue import NOTEBOOKS, QUESTIONS
from tests.practice.panel_helpers import build_choose_events, render_panel, send_events

TEXTS = {"title": "<Mine>", "prompt": "Which?", "solution": "So."}


def publish_page(course, *displayables):
    """Publish through JSON, since the table's page has none of the notebooks' objects."""
    entries = [
        syllabus.serialize_question(displayable, f"week.html#{i}")
        for i, displayable in enumerate(displayables)
    ]
    page = {"page": "week.html", "title": "Week 1", "questions": list(filter(None, entries))}
    syllabus.publish_syllabus(json.loads(json.dumps([page])), course)


def test_syllabus_links_each_shipped_question_to_its_cell():
    listed = [pair for page in syllabus.get_lessons() for pair in page.questions]
    assert sorted(question.id for question, _ in listed) == sorted(QUESTIONS)
    for question, link in listed:
        notebook, cell = link.split("#cell-id=")
        sources = {cell.id: cell.source for cell in NOTEBOOKS[notebook].cells}
        assert sources[cell] == f"questions.{question.id}"


def test_own_questions_of_every_kind_are_graded_from_json():
    number = Number(answer=np.int64(3), mistakes=[(np.float32(2), "No.")], **TEXTS)
    choice = Prediction(right="Yes", wrong={"No": "a"}, **TEXTS)
    order = Ordering(steps=[Step(text, range(i)) for i, text in enumerate("abcd")], **TEXTS)
    proof = Proof(id="mine", rubric=["a", "b"], **TEXTS)
    code = Code(reference=lambda x: x, cases=lambda rng: [(1,)], **TEXTS | {"prompt": "Copy x."})
    publish_page(
        "a", number, choice, order, proof, code, theorem.compute, number, practice.endless()
    )
    render_panel(theorem.markov, ("answer", "1"))  # not published
    assert count_done_questions() == {"week.html": (0, 6)}
    render_panel(number, ("answer", "2"))
    table = render_panel(practice.progress())
    assert re.findall(r'<li><a href="(.*?)">(.*?)<', table) == [("week.html#0", "&lt;Mine&gt; (1)")]
    assert re.findall(r'href="(.*?)"', table) == ["week.html", "week.html#0", "week.html#1"]
    for question, typed in ((number, "3"), (theorem.compute, "0.18")):
        render_panel(question, ("answer", typed))
    for question, options in ((choice, ["Yes"]), (order, "abcd"), (proof, "ab")):
        render_panel(question, *build_choose_events(question, *options))
    code.check(lambda x: x)
    assert count_done_questions() == {"week.html": (6, 6)}


@pytest.mark.parametrize("name", ["", "mine"])
def test_two_courses_share_only_shipped_questions(name):
    own = Number(id=name, answer=3, **TEXTS)
    publish_page("a", own, theorem.compute)
    render_panel(own, ("answer", "3"))
    render_panel(theorem.compute, ("answer", "0.18"))
    publish_page("b", own, theorem.compute)
    assert count_done_questions() == {"week.html": (1, 2)}
    assert "sgd-verdict" not in render_panel(own)


def test_clearing_answers_preserves_other_courses(answer_store):
    own, clear_events = Number(id="mine", answer=3, **TEXTS), [("press", "ask"), ("press", "clear")]
    lemma.threshold.check(lemma.soft_threshold)
    for course in "ab":
        publish_page(course, own, theorem.compute)
        for question in (own, theorem.compute):
            render_panel(question, ("answer", "3"), ("draft", "4"))
    render_panel(practice.progress(), *clear_events)
    other_course_keys = {own.key.replace("course:b:", f"{p}course:a:") for p in ("", "draft:")}
    assert set(answer_store.read()) == {"lemma.threshold", *other_course_keys}
    syllabus.publish_syllabus(None)
    render_panel(practice.progress(), *clear_events)
    assert set(answer_store.read()) == other_course_keys


def test_table_is_graded_again_only_when_answers_change(monkeypatch):
    table = practice.progress().create_state(str)
    send_events(table)
    render_panel(theorem.compute, ("answer", "0.18"))
    assert "> 1 of " in send_events(table, ("visible", None))
    monkeypatch.delattr(progress_table, "get_status")
    assert "> 1 of " in send_events(table, ("visible", None))
