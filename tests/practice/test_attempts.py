"""The history of generated problems, and the restoration of the displayed one."""

import itertools
import json
import random
import re
from types import SimpleNamespace

import pytest

from course_lib import practice
from course_lib.practice.lessons import sampling
from course_lib.practice.storage import answers
from tests.practice.panel_helpers import get_input_value, render_panel, send_events

CLEAR_EVENTS = ("press", "ask"), ("press", "clear")


def submit_answers(family, seed, *outcomes):
    """Check a right answer for each true item of `outcomes`, and a wrong one for each false item."""
    right_text = str(practice.problem(family, seed).answer)
    events = [("answer", right_text if is_right else "-777") for is_right in outcomes]
    render_panel(practice.endless(family, seed), *events)


def get_family_rows():
    """Return the text of the cells in each row of the progress table, by family."""
    table = render_panel(practice.progress()).partition("Generated problems")[2]
    rows = re.findall(r'"row">(.*?)</th><td>.*?</meter> (.*?)</td><td>(.*?)</td>', table)
    return {family: tuple(cells) for family, *cells in rows}


def keep_latest_records(store):
    """Replace the log with the latest record of each id, as the browser's storage does."""
    store.path, store.unsaved_lines = None, list(map(json.dumps, store.get_records()))


def get_prompt_after_reload(*arguments):
    state = practice.endless(*arguments).create_state(str)
    send_events(state, ("visible", None))
    return state.render_view()["prompt"]


def test_table_has_row_for_each_tried_family():
    render_panel(practice.endless("tail bound"), ("press", ""), ("draft", "1"), ("answer", "x"))
    assert "Generated problems" not in render_panel(practice.progress())
    submit_answers("bound", 1, True)
    submit_answers("bound", 2, False, True)
    submit_answers("bound", 3, False)
    for seed in range(5):
        submit_answers("no hit", seed, False)
    assert get_family_rows() == {
        "bound": ("2 of 3", "1 right first time. To revisit: seed 3."),
        "no hit": ("0 of 5", "To revisit: seeds 4, 3, 2 and 2 more."),
    }
    render_panel(practice.progress(), *CLEAR_EVENTS)
    assert get_family_rows() == {}


@pytest.mark.parametrize("seed", range(4))
def test_counts_match_random_history_when_only_latest_records_are_kept(answer_store, seed):
    rng, history = random.Random(seed), {}
    for _ in range(25):
        problem_seed, is_right = rng.randrange(8), rng.random() < 0.6
        submit_answers("bound", problem_seed, is_right)
        history.setdefault(problem_seed, []).append(is_right)
        keep_latest_records(answer_store)
    solved = [outcomes for outcomes in history.values() if outcomes[-1]]
    count, summary = get_family_rows()["bound"]
    assert count == f"{len(solved)} of {len(history)}"
    assert summary.startswith(f"{sum(outcomes[0] for outcomes in solved)} right first time.")


def test_released_record_is_counted_and_outlasts_next_answer(answer_store):
    answer_store.write("practice.bound", [1, "0.18"])
    assert get_family_rows() == {"bound": ("1 of 1", "")}
    submit_answers("bound", 2, True)
    assert get_family_rows() == {"bound": ("2 of 2", "1 right first time.")}
    assert get_input_value(render_panel(practice.endless("bound", 1))) == "0.18"


def test_concatenated_logs_keep_problems_of_both(answer_store):
    submit_answers("bound", 1, True)
    first_log = answer_store.path.read_bytes()
    answer_store.path.unlink()
    submit_answers("bound", 2, False)
    answer_store.path.write_bytes(answer_store.path.read_bytes() + first_log)
    assert get_family_rows() == {"bound": ("1 of 2", "1 right first time. To revisit: seed 2.")}


@pytest.mark.parametrize("saved", [True, -1, 10**6, "1", {}, [], [True, "1"], [1, 2], [[], "1"]])
def test_malformed_records_are_ignored(answer_store, saved):
    record_ids = ["practice.bound", "practice.bound:1", "draft:practice.no hit:current"]
    answer_store.write_many(dict.fromkeys(record_ids, saved))
    for record_id in ("practice.unknown:1", "practice.bound:1000000", "practice.bound:02"):
        answer_store.write(record_id, ["1", "1"])
    assert get_family_rows() == {}
    assert "The bound (seed 0)" in get_prompt_after_reload()


@pytest.mark.parametrize("seed", range(6))
def test_displayed_problem_survives_reload_until_answered(monkeypatch, seed):
    # Timestamps have a resolution of 1 ms, and these events can be closer than that.
    monkeypatch.setattr(answers, "time", SimpleNamespace(time=itertools.count(1).__next__))
    rng, state = random.Random(seed), practice.endless().create_state(str)
    send_events(state, ("press", ""))
    for _ in range(25):
        events = [("press", ""), ("slide", str(rng.randrange(3))), ("input", str(rng.randrange(3)))]
        send_events(state, rng.choice([*events, ("draft", "1"), ("draft", ""), ("input", "x")]))
        assert get_prompt_after_reload() == state.render_view()["prompt"]


def test_panels_of_two_families_restore_their_own_problems():
    states = {family: practice.endless(family).create_state(str) for family in ("bound", "no hit")}
    for state in states.values():
        send_events(state, ("press", ""))
    for family, state in states.items():
        assert get_prompt_after_reload(family) == state.render_view()["prompt"]


def test_weak_family_leads_again_after_current_problem_is_answered():
    state = practice.endless().create_state(str)
    send_events(state, ("slide", "1"), ("slide", "2"), ("press", ""))
    send_events(state, ("answer", str(state.problem_state.question.answer)))
    render_panel(sampling.compute, ("answer", "1"))
    assert "A weighted sampler" in get_prompt_after_reload()


@pytest.mark.parametrize("id_count", [10, 2000])
def test_clearing_parses_each_line_a_bounded_number_of_times(answer_store, monkeypatch, id_count):
    prefixes, line_count = ("", "draft:"), 2000
    record_ids = [f"{prefixes[i % 2]}old.{i % id_count}" for i in range(line_count)]
    records = [{"version": 1, "id": name, "answer": "1", "time": 1} for name in record_ids]
    answer_store.path.write_text("\n".join(map(json.dumps, records)))
    parse_record, parsed_lines = answers._parse_record, []

    def count_and_parse(line):
        parsed_lines.append(line)
        assert len(parsed_lines) <= 6 * line_count
        return parse_record(line)

    monkeypatch.setattr(answers, "_parse_record", count_and_parse)
    render_panel(practice.progress(), *CLEAR_EVENTS)
    assert answers.AnswerStore(answer_store.path).read() == {}
