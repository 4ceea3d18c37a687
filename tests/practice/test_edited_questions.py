"""Publishing an edited notebook keeps each answer with its question and its option."""

import html
import json
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from course_lib import practice
from course_lib.display import session
from course_lib.practice import syllabus
from course_lib.practice.lessons import theorem
from course_lib.practice.marking import MultipleChoice, Number, Ordering, Proof, Step
from course_lib.practice.status import count_done_questions
from course_lib.practice.storage.answers import get_answer_store
from course_lib.practice.storage.location import CellLocation, set_current_cell
from course_lib.practice.storage.text_edits import is_typo_fix
from tests.practice.panel_helpers import build_choose_events, get_input_value, send_events
from tests.practice.released_answers.questions import build_questions

RELEASED = Path(__file__).with_name("released_answers")
CHOICE = MultipleChoice(
    title="Stabilty",
    prompt="Wich change halves the bound?",
    right="Twice the data",
    wrong={"Twice the steps": "That doubles the budget.", "A new seed": "No seed is in the bound."},
    hints=["Look at n."],
    solution="The bound is proportionel to $1/n$.",
)
NUMBER = Number(title="Budget", prompt="Waht is the sum of 20 steps?", answer=2, solution="Add.")


def run_cells(cells):
    """Display the questions of each "notebook/cell" key. Return their states and entries."""
    states, entries = [], {}
    for cell_path, questions in cells.items():
        location = CellLocation(*cell_path.split("/"))
        set_current_cell(location)
        for question in questions:
            states.append(question.create_state(str))
            entries.setdefault(location.notebook_name, []).append(
                syllabus.serialize_question(question, cell_path)
            )
        set_current_cell(None)
    return states, entries


def publish_site(cells, course="/"):
    entries = run_cells(cells)[1]
    pages = [
        {"page": name, "title": name, "questions": questions} for name, questions in entries.items()
    ]
    syllabus.publish_syllabus(json.loads(json.dumps(pages, sort_keys=True)), course)
    return run_cells(cells)[0]


def restart_kernel(cells):
    syllabus.publish_syllabus(None)
    return run_cells(cells)[0]


@pytest.fixture(params=[publish_site, restart_kernel])
def open_cells(request):
    return request.param


def choose_options(state, *texts):
    send_events(state, *build_choose_events(state.question, *texts))


def get_pressed_options(state):
    pressed = re.findall(r'aria-pressed="true".*?<span>(.*?)</span>', send_events(state))
    return [html.unescape(text) for text in pressed]


EDITS = {
    "title": {"title": "Stability"},
    "new title": {"title": "Sample size"},
    "prompt": {"prompt": "Which change halves the bound?"},
    "longer prompt": {"prompt": "Wich single change halves the bound?"},
    "hint": {"hints": ["Look at $n$."]},
    "solution": {"solution": "The bound is proportional to $1/n$."},
    "new solution": {"solution": "Divide by $2n$ instead."},
    "added option": {"wrong": {"Half the data": "It doubles.", **CHOICE.wrong}},
    "removed option": {"wrong": {"A new seed": "No seed is in the bound."}},
    "reordered": {"in_order": ["A new seed", "Twice the data", "Twice the steps"]},
    "reworded right option": {"right": "Doubling the sample"},
    "added id": {"id": "halving"},
    "added option_ids": {"option_ids": "3 1 2"},
}


@pytest.mark.parametrize("question_id", ["", "q1"])
@pytest.mark.parametrize("edit", EDITS)
def test_edit_keeps_the_chosen_option(open_cells, edit, question_id):
    original = replace(CHOICE, id=question_id)
    choose_options(*open_cells({"week/a": [original]}), "A new seed")
    (state,) = open_cells({"week/a": [replace(original, **EDITS[edit])]})
    assert get_pressed_options(state) == ["A new seed"]
    assert "No seed is in the bound." in state.render_feedback()


@pytest.mark.parametrize("edit", EDITS)
def test_edit_keeps_the_progress_when_cell_ids_come_from_the_source(edit):
    choose_options(*publish_site({"week/a": [CHOICE]}), CHOICE.right)
    publish_site({"week/new": [NUMBER], "week/b": [replace(CHOICE, **EDITS[edit])]})
    assert count_done_questions() == {"week": (1, 2)}


@pytest.mark.parametrize(
    ("text", "feedback", "is_same_option"),
    [
        ("A new sead", "Not so.", True),
        ("Different random numbers", "No seed is in the bound.", True),
        ("A new loss", "That changes L.", False),
        ("No new seed", "No seed is in the bound.", False),
    ],
)
def test_reworded_option_stays_chosen_and_a_replaced_one_is_reported(
    open_cells, text, feedback, is_same_option
):
    choose_options(*open_cells({"week/a": [CHOICE]}), "A new seed")
    edited = replace(CHOICE, wrong={"Twice the steps": "That doubles the budget.", text: feedback})
    (state,) = open_cells({"week/a": [edited]})
    assert get_pressed_options(state) == [text] * is_same_option
    assert ("removed:</p><pre>A new seed" in send_events(state)) != is_same_option
    assert get_pressed_options(*open_cells({"week/a": [CHOICE]})) == ["A new seed"]


def test_corrected_number_is_a_different_option(open_cells):
    original = replace(CHOICE, id="q1", right="0.18", wrong={"0.09": "Half.", "2": "Sum."})
    choose_options(*open_cells({"week/a": [original]}), "0.18")
    assert get_pressed_options(*open_cells({"week/a": [replace(original, right="0.19")]})) == []


def test_orderings_and_proofs_keep_their_surviving_options(open_cells):
    def build_cells(texts):
        common = {"title": "Proof", "prompt": "Prove the theorem.", "solution": ""}
        steps = [Step(text, range(i)) for i, text in enumerate(texts)]
        return {"week/a": [Ordering(steps=steps, **common), Proof(rubric=texts, **common)]}

    for state in open_cells(build_cells(["Fix S", "Couple the runs", "Sum", "Average"])):
        choose_options(state, "Couple the runs", "Sum", "Average")
    for state in open_cells(build_cells(["Define D", "Fix S", "Couple both runs", "Sum"])):
        assert sorted(get_pressed_options(state)) == ["Couple both runs", "Sum"]


def test_pass_and_a_draft_survive_a_typo_fix(open_cells):
    code = replace(build_questions()["code"], id="", prompt="Wirte it.")
    send_events(open_cells({"week/a": [NUMBER], "week/b": [code]})[0], ("draft", "1."))
    set_current_cell(CellLocation("week", "attempt"))
    assert code.check(abs).status == "right"
    number = replace(NUMBER, prompt="What is the sum of 20 steps?")
    states = open_cells({"week/c": [replace(code, prompt="Write it.")], "week/d": [number]})
    assert "✓ Right" in send_events(states[0])
    assert get_input_value(send_events(states[1])) == "1."


def test_replaced_question_starts_empty(open_cells):
    send_events(*open_cells({"week/a": [NUMBER]}), ("answer", "2"))
    replaced = replace(NUMBER, prompt="Waht is the sum of 30 steps?", answer=3)
    assert get_input_value(send_events(*open_cells({"week/a": [replaced]}))) == ""


def test_renumbered_ids_do_not_move_answers(open_cells):
    send_events(*open_cells({"week/a": [replace(NUMBER, id="q1")]}), ("answer", "2"))
    inserted = Number(id="q1", title="Hits", prompt="How many hits?", answer=7, solution="Count.")
    cells = {"week/new": [inserted], "week/a": [replace(NUMBER, id="q2")]}
    send_events(open_cells(cells)[0], ("answer", "7"))
    assert [get_input_value(send_events(state)) for state in open_cells(cells)] == ["7", "2"]


@pytest.mark.parametrize("seed", range(8))
def test_questions_from_a_loop_keep_their_own_answers(open_cells, seed):
    rng, expected = random.Random(seed), {}
    names = ["hinge", "Huber", "logistic", "$L_1$", "$L_2$", "0.1-smooth", "0.2-smooth"]
    for _ in range(5):
        selected = rng.sample(names, 3)
        verb = rng.choice(["Lipschitz", "Lipshitz"])
        questions = [replace(NUMBER, prompt=f"{verb} constant of the {n} loss?") for n in selected]
        for name, state in zip(selected, open_cells({"week/a": questions}), strict=True):
            assert get_input_value(send_events(state)) == expected.get(name, "")
            if rng.random() < 0.6:
                expected[name] = str(rng.randrange(1000))
                send_events(state, ("answer", expected[name]))


def test_one_question_shown_twice_has_one_answer(open_cells):
    send_events(open_cells({"week/a": [NUMBER], "week/b": [NUMBER]})[1], ("answer", "2"))
    edited = replace(NUMBER, solution="Add them all.")
    states = open_cells({"week/a": [edited], "week/b": [edited]})
    assert [get_input_value(send_events(state)) for state in states] == ["2", "2"]


@pytest.mark.parametrize("question_id", ["q1", "theorem.compute"])
def test_equal_ids_do_not_collide(open_cells, question_id):
    own = replace(NUMBER, id=question_id)
    cells = {"one/a": [own, theorem.compute], "two/a": [own]}
    for index, state in enumerate(open_cells(cells)):
        assert get_input_value(send_events(state)) == ""
        send_events(state, ("answer", str(index)))
    assert [get_input_value(send_events(state)) for state in open_cells(cells)] == ["0", "1", "2"]
    assert get_answer_store().get("theorem.compute") == "1"


def test_question_keeps_the_location_of_the_cell_that_displayed_it(monkeypatch):
    states, displayed = publish_site({"one/a": [NUMBER], "two/a": [NUMBER]}), []
    monkeypatch.setattr(session, "display_hooks", [displayed.append])
    set_current_cell(CellLocation("two", "a"))
    NUMBER._ipython_display_()
    set_current_cell(None)
    send_events(displayed[0].create_state(str), ("answer", "2"))
    assert [get_input_value(send_events(state)) for state in states] == ["", "2"]


def test_renamed_notebook_keeps_its_answers(open_cells, tmp_path):
    own = replace(NUMBER, id="q1")
    send_events(*open_cells({"draft/a": [own]}), ("answer", "2"))
    (tmp_path / "week.ipynb").touch()
    assert get_input_value(send_events(*open_cells({"week/a": [replace(own, answer=3)]}))) == ""
    assert get_input_value(send_events(*open_cells({"week/a": [own]}))) == "2"


def test_withdrawn_answer_does_not_return_from_an_earlier_version(open_cells):
    send_events(*open_cells({"week/a": [NUMBER]}), ("draft", "2"))
    edited = {"week/a": [replace(NUMBER, title="The budget")]}
    send_events(*open_cells(edited), ("draft", ""))
    assert get_answer_store().read() == {}


@pytest.mark.parametrize("invalid_value", [7, "x", [], {}, {"options": [[1]]}, None])
def test_malformed_fingerprint_is_ignored(open_cells, answer_store, invalid_value):
    choose_options(*open_cells({"week/a": [CHOICE]}), CHOICE.right)
    answer_store.path.write_text(
        json.dumps(answer_store.get_records()[0] | {"question": invalid_value})
    )
    assert get_pressed_options(*open_cells({"week/a": [CHOICE]})) == [CHOICE.right]
    assert get_pressed_options(*open_cells({"week/a": [replace(CHOICE, title="New")]})) == []


@pytest.mark.parametrize("name", ["944349e-jupyter", "b059ac9-jupyter", "b059ac9-site"])
def test_released_records_open_and_then_survive_edits(answer_store, name):
    answer_store.path.write_bytes((RELEASED / f"{name}.jsonl").read_bytes())
    open_cells = publish_site if name.endswith("site") else restart_kernel
    questions = build_questions()
    if name.startswith("944349e"):  # it saved no answer to a question without an id
        questions = {key: question for key, question in questions.items() if question.id}
    for _ in range(2):
        states = open_cells({f"week/{key}": [question] for key, question in questions.items()})
        for key, state in zip(questions, states, strict=True):
            if key in ("choice", "unnamed_choice"):
                assert get_pressed_options(state) == ["Never"]
                wrong = {"Rarely": "No.", **questions[key].wrong}
                questions[key] = replace(questions[key], wrong=wrong, solution="So it is!")
            else:
                assert "✓ Right" in send_events(state), key
    send_events(practice.progress().create_state(str), ("press", "ask"), ("press", "clear"))
    assert not any("sgd-verdict" in send_events(state) for state in states)


def test_later_page_does_not_inherit_a_released_record(answer_store):
    answer_store.path.write_bytes((RELEASED / "b059ac9-site.jsonl").read_bytes())
    cells = {"one/a": [build_questions()["number"]]}
    send_events(*publish_site(cells))
    states = publish_site(cells | {"two/a": [replace(NUMBER, id="number")]})
    assert [get_input_value(send_events(state)) for state in states] == ["3", ""]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Is teh step neccesary", "Is the step necessary?", True),
        ("Find the the step size", "Find the step-size", True),
        ("Give bound of $a+b$", "Give the bound of $a + b$", True),
        ("It is convex", "It is concave", False),
        ("It is stable", "It is unstable", False),
        ("It increases", "It decreases", False),
        ("It is now true", "It is not true", False),
        ("Run SGD", "Run GD", False),
        ("Take row A", "Take row B", False),
        (r"Find $\eta$", r"Find $\beta$", False),
        ("Take 1.5", "Take 15", False),
        ("Take -1", "Take 1", False),
    ],
)
def test_typo_fixes_are_distinguished_from_changes_of_meaning(old, new, expected):
    assert is_typo_fix(old, new) == is_typo_fix(new, old) == expected
