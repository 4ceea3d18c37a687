"""Answers survive invalid input, reloads, a second tab and rewording."""

import html
import random
import re
from dataclasses import replace

import pytest

from course_lib import practice
from course_lib.practice.lessons import lemma, review, sampling, theorem
from course_lib.practice.marking import MultipleChoice, Ordering, Proof, Step
from course_lib.practice.status import count_done_questions
from course_lib.practice.storage.answers import DRAFTS_FILE, AnswerStore
from tests.practice.panel_helpers import (
    build_choose_events,
    get_input_value,
    render_panel,
    send_events,
)

NUMBER_PANELS = [theorem.compute, practice.endless("bound", seed=1)]  # both have the answer 0.18
TEXTS = {"title": "Mine", "prompt": "Which?", "solution": "So it is."}


def test_reworded_options_keep_their_verdicts():
    original = MultipleChoice(id="mine", right="Yes", wrong={"No": "a", "Maybe": "b"}, **TEXTS)
    reworded = replace(original, prompt="Now?", right="Aye", wrong={"Nay": "c", "Perhaps": "d"})
    render_panel(original, *build_choose_events(original, "Maybe"))
    assert "✗ Not right.** d" in render_panel(reworded)
    render_panel(original, *build_choose_events(original, "Yes"))
    assert "✓ Right" in render_panel(reworded)


def test_reworded_steps_and_points_keep_their_verdicts():
    def build_ordering(texts):
        steps = [Step(text, range(i)) for i, text in enumerate(texts)]
        return Ordering(id="steps", steps=steps, **TEXTS)

    render_panel(build_ordering("abcd"), *build_choose_events(build_ordering("abcd"), *"abcd"))
    assert "✓ Right" in render_panel(build_ordering("wxyz"))
    proof = Proof(id="points", rubric=["a", "b"], **TEXTS)
    render_panel(proof, *build_choose_events(proof, "a", "b"))
    assert "✓ Right" in render_panel(replace(proof, rubric=["y", "z"]))


def test_own_question_reads_option_saved_by_digest(answer_store):
    right = "It ensures that the proximal problem has a minimiser."
    answer_store.write("mine", "acd9e0d1")
    assert "✓ Right" in render_panel(
        MultipleChoice(id="mine", right=right, wrong={"No": "a"}, **TEXTS)
    )


@pytest.mark.parametrize("ids", ["a", "a a", "a b c"])
def test_option_ids_must_match_the_options(ids):
    with pytest.raises(ValueError, match="2 distinct ids"):
        MultipleChoice(right="Yes", wrong={"No": "a"}, option_ids=ids, **TEXTS)


@pytest.mark.parametrize("displayable", NUMBER_PANELS, ids=["lesson", "practice"])
@pytest.mark.parametrize("invalid_text", ["0.18x", "", "1,000"])
def test_unparsable_input_does_not_replace_answer(displayable, invalid_text):
    panel_html = render_panel(
        displayable, ("answer", "0.18"), ("answer", invalid_text), ("visible", None)
    )
    assert "Your earlier answer, 0.18, still stands." in panel_html
    assert "✓ Right" not in panel_html
    assert "✓ Right" in render_panel(displayable)
    assert get_input_value(panel_html) == get_input_value(render_panel(displayable)) == invalid_text


@pytest.mark.parametrize("displayable", NUMBER_PANELS, ids=["lesson", "practice"])
def test_draft_is_saved_ungraded_and_not_appended_to_log(answer_store, displayable):
    state = displayable.create_state(str)
    send_events(state, ("visible", None))
    before = state.render_view()
    send_events(state, *[("draft", f'{i} "<b>') for i in range(100)], ("no such event", None))
    assert [
        part for part, part_html in state.render_view().items() if part_html != before[part]
    ] == ["entry"]
    assert get_input_value(render_panel(displayable)) == '99 "<b>'
    assert not answer_store.path.exists()
    assert len(answer_store.path.with_name(DRAFTS_FILE).read_bytes().splitlines()) == 1
    send_events(state, ("answer", "0.18"), ("draft", "0.18"))
    problem_ids = {"practice.bound", "practice.bound:1"}
    expected_ids = {"theorem.compute"} if displayable is theorem.compute else problem_ids
    assert set(AnswerStore(answer_store.path).read()) == expected_ids


def test_draft_restores_its_generated_problem():
    state = practice.endless().create_state(str)
    before = send_events(state, ("slide", "3"), ("press", ""), ("draft", "0.12"))
    assert render_panel(practice.endless(), ("visible", None)) == before
    send_events(state, ("press", ""))
    assert get_input_value(render_panel(practice.endless())) == ""


@pytest.mark.parametrize("seed", range(5))
def test_random_events_in_two_tabs_preserve_last_answer_and_draft(seed):
    rng, question, verdict, text = random.Random(seed), theorem.compute, None, ""
    tabs = [question.create_state(str), question.create_state(str)]
    for _ in range(60):
        event_type = rng.choice(
            ["draft", "draft", "answer", "answer", "visible", "reload", "clear"]
        )
        typed, tab = rng.choice(["0.18", "18%", "7", "0.18x", ""]), rng.randrange(2)
        if event_type == "reload":
            tabs[tab] = question.create_state(str)
        elif event_type == "clear":
            render_panel(practice.progress(), ("press", "ask"), ("press", "clear"))
            verdict, text = None, ""
        else:
            send_events(tabs[tab], (event_type, typed))
            text = text if event_type == "visible" else typed
        if event_type == "answer":
            verdict = {"0.18": "✓ Right", "18%": "✓ Right", "7": "✗ Not right"}.get(typed, verdict)
        panel_html = render_panel(question)
        assert get_input_value(panel_html) == text
        assert verdict in panel_html if verdict else "sgd-verdict" not in panel_html


def test_double_click_does_not_change_complete_ordering():
    order, steps = theorem.order, theorem.order.source_options
    assert "✓ Right" in render_panel(
        order, *build_choose_events(order, *steps, steps[-1], steps[0])
    )
    assert "sgd-verdict" not in render_panel(order, ("restart", ""))


def test_passed_code_exercise_keeps_and_displays_its_status():
    lemma.threshold.check(lambda x, eta: x)
    assert "sgd-verdict" not in render_panel(lemma.threshold)
    lemma.threshold.check(lemma.soft_threshold)
    for attempt in (lambda x, eta: x, lambda x, eta: ..., lambda x, eta: 1 / 0):
        assert "earlier pass still counts" in repr(lemma.threshold.check(attempt))
    assert "✓ Right" in render_panel(lemma.threshold)
    assert count_done_questions()["02_the_proximal_lemma.ipynb"][0] == 1


def test_check_reports_save_error_and_retries(answer_store):
    answer_store.path.mkdir()
    verdict = lemma.threshold.check(lemma.soft_threshold)
    for form in (repr(verdict), verdict._repr_markdown_(), verdict.as_html(str)):
        assert "cannot be saved" in form
    answer_store.path.rmdir()
    assert "cannot be saved" not in repr(lemma.threshold.check(lemma.soft_threshold))
    assert AnswerStore(answer_store.path).read() == {"lemma.threshold": "right"}


def test_second_tab_does_not_change_displayed_problem():
    state = practice.endless().create_state(str)
    send_events(state, ("visible", None))
    prompt = state.render_view()["prompt"]
    render_panel(practice.endless(), ("input", "42"), ("answer", "1"))
    render_panel(sampling.compute, ("answer", "1"))
    assert "weighted sampler (to revisit)" in send_events(state, ("visible", None))
    assert state.render_view()["prompt"] == prompt


def test_initial_family_is_selected_when_panel_becomes_visible():
    state = practice.endless().create_state(str)
    render_panel(review.coordinate, ("answer", "No point of the rubric is ticked."))
    send_events(state, ("visible", None))
    assert state.family == "weighted sampler"


def test_open_event_restores_displayed_problem(answer_store):
    panel_html = render_panel(practice.endless(), ("slide", "3"), ("press", ""))
    answer_store.path = None  # so that only the link knows the problem
    assert "data-link" not in render_panel(practice.endless())
    link = html.unescape(re.search('data-link="(.*?)"', panel_html)[1])
    assert render_panel(practice.endless(), ("open", link), ("visible", None)) == panel_html
    assert "(seed 0)" in render_panel(
        practice.endless(), ("open", "family=bound&seed=x"), ("open", "?")
    )


def test_explicit_seed_zero_overrides_saved_seed():
    render_panel(practice.endless("bound", seed=42), ("answer", "1"))
    assert "(seed 42)" in render_panel(practice.endless("bound"))
    assert "(seed 0)" in render_panel(practice.endless("bound", seed=0), ("visible", None))
