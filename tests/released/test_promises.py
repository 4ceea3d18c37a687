"""What learners hold from each release keeps working: code, docs, seeds, settings and answers."""

import doctest
import hashlib
import json
import re
from pathlib import Path

import pytest

from course_lib import practice
from course_lib.hosts.browser.namespace import NotebookContext
from course_lib.hosts.browser.runner import NotebookRunner, PublishedCell
from tests.catalogue import DEMOS, NOTEBOOKS, QUESTIONS, find_tagged_cells

RELEASES = {
    f.stem: json.loads(f.read_bytes()) for f in sorted(Path(__file__).parent.glob("*.json"))
}


def parametrize_section(section):
    cases = [
        pytest.param(name, expected, id=f"{version} {name}")
        for version, release in RELEASES.items()
        for name, expected in release.get(section, {}).items()
    ]
    return pytest.mark.parametrize(("name", "expected"), cases)


@parametrize_section("cells")
def test_released_lesson_runs_unchanged(name, expected):
    cells = [PublishedCell(str(index), source) for index, source in enumerate(expected)]
    runner = NotebookRunner(cells, NotebookContext())
    for cell in cells:
        assert '<pre class="error">' not in runner.run_cell(cell.id, {})[cell.id]


@parametrize_section("docs")
def test_released_examples_give_their_results(name, expected):
    text = re.sub(r"(?m)^(\['bound', .*')\]$", r"\1...]", expected)  # families may be added
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@parametrize_section("problems")
def test_seed_keeps_its_problem(name, expected):
    prompts = "".join(practice.problem(name, seed).prompt for seed in range(200))
    assert hashlib.sha256(prompts.encode()).hexdigest()[:16] == expected


@parametrize_section("settings")
def test_every_released_setting_is_still_offered(name, expected):
    for key, values in expected.items():
        for value in json.loads(values):
            assert DEMOS[name](**{key: value}).start[key] == value


@parametrize_section("answers")
def test_saved_answer_keeps_its_verdict(name, expected):
    (question,) = [question for question in QUESTIONS.values() if question.key == name]
    for status, answers in expected.items():
        for saved in json.loads(answers):
            answer = question.parse_saved_answer(saved)
            assert answer is not None, f"{saved} is no longer among the option_ids"
            assert getattr(question.grade_answer(answer), "status", None) == status, saved


@parametrize_section("answers")
def test_saved_answer_still_has_its_question_in_a_lesson(name, expected):
    sources = [cell.source for notebook in NOTEBOOKS.values() for cell in notebook.cells]
    assert f"questions.{name}" in sources


@parametrize_section("editable")
def test_code_that_was_edited_on_the_site_still_has_its_cell(name, expected):
    editable = {
        cell.id
        for cell in NOTEBOOKS[name].cells
        if cell.cell_type == "code"
        and not {"demo", "prediction", "exercise"} & set(cell.metadata.get("tags", ()))
    }
    assert set(expected) - editable == set()


@parametrize_section("demo cells")
def test_link_to_a_demo_still_finds_it(name, expected):
    namespace, cells = {}, {cell.id: cell for cell in NOTEBOOKS[name].cells}
    exec(find_tagged_cells(NOTEBOOKS[name], "setup")[0].source, namespace)
    for cell, demo in expected.items():
        assert cell in cells, f"{demo} was in cell {cell}"
        assert eval(cells[cell].source, namespace).title == DEMOS[demo].title
