"""Invariants of every lesson. Each also has a module here, test_NN_*.py, that defines:

list_claims()   the phrases of its prose that hold numbers, built from computed values
ANSWERS    the answer to each of its `Number` questions, by name, worked independently
"""

import importlib
import re
from pathlib import Path

import pytest

from course_lib.display import Demo
from course_lib.display.session import Displayable
from course_lib.hosts.jupyter.widget import compute_scene_digest
from course_lib.hosts.rendering import markdown
from course_lib.practice.marking import Number, Proof
from course_lib.practice.syllabus import get_lessons
from tests.catalogue import NOTEBOOKS, find_tagged_cells

STATEMENT_LABEL = r"\b(?:Definition|Lemma|Proposition|Corollary|Theorem)s?[ -]\d+\.\d+"

pytestmark = pytest.mark.parametrize("name", NOTEBOOKS)


def import_lesson_tests(name):
    (file,) = Path(__file__).parent.glob(f"test_{name[:2]}_*.py")
    return importlib.import_module(f"tests.lessons.{file.stem}")


def get_markdown(name):
    return "\n".join(c.source for c in NOTEBOOKS[name].cells if c.cell_type == "markdown")


def evaluate_tagged_cells(name, tag):
    """Return each cell that has `tag`, with the value of its expression."""
    namespace = {}
    exec(find_tagged_cells(NOTEBOOKS[name], "setup")[0].source, namespace)
    return [
        (cell, eval(cell.source, namespace)) for cell in find_tagged_cells(NOTEBOOKS[name], tag)
    ]


def list_questions(name):
    return [
        question for page in get_lessons() if page.link == name for question, _ in page.questions
    ]


def test_every_number_in_the_prose_is_computed(name):
    stops = [
        stop.text
        for _, demo in evaluate_tagged_cells(name, "demo")
        if demo.guided
        for stop in demo.stops
    ]
    text = unclaimed = "\n".join([get_markdown(name), *stops])
    for claim in sorted(import_lesson_tests(name).list_claims(), key=len, reverse=True):
        assert claim in text
        unclaimed = unclaimed.replace(claim, "…")
    unclaimed = re.sub(STATEMENT_LABEL, "…", unclaimed)
    assert re.findall(r".{0,30}(?:\d\.\d|\d\\?%).{0,20}", unclaimed) == []


def test_each_numerical_answer_is_worked_independently(name):
    number_questions = {
        q.key.split(".")[1]: q for q in list_questions(name) if isinstance(q, Number)
    }
    answers = getattr(import_lesson_tests(name), "ANSWERS", {})
    assert {key: question.answer for key, question in number_questions.items()} == pytest.approx(
        answers, rel=1e-3
    )
    for key, question in number_questions.items():
        assert f"{answers[key]:g}" in question.solution
        assert question.mark(str(answers[key])).status == "right"


def test_the_stored_outputs_are_those_of_the_current_code(name):
    for tag in ("demo", "prediction", "exercise"):
        for cell, displayable in evaluate_tagged_cells(name, tag):
            assert isinstance(displayable, Displayable)
            assert cell.outputs[-1].data["text/markdown"].startswith(displayable.as_markdown()), (
                cell.source
            )
            assert "Run All Cells" in cell.outputs[-1].data["text/markdown"]
            if isinstance(displayable, Demo):
                assert cell.outputs[0].metadata["image/png"]["scene"] == compute_scene_digest(
                    displayable.scene()
                )


def test_every_formula_can_be_typeset(name):
    assert (
        re.findall(r'sgd-bad-maths" title="(.*?)"', markdown.render_markdown(get_markdown(name)))
        == []
    )
    assert "$" not in markdown.render_markdown(get_markdown(name))


def test_stored_lesson_reads_without_a_kernel(name):
    notebook = NOTEBOOKS[name]
    assert "widget-view" not in str(notebook)
    assert "widgets" not in notebook.metadata
    assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)
    for cell in find_tagged_cells(notebook, "attempt"):
        assert "Not attempted" in cell.outputs[0].data["text/plain"]
    for link in re.findall(r"\]\(([^)]*?\.ipynb)", get_markdown(name)):
        assert link in (*NOTEBOOKS, "reference.ipynb")


def test_the_main_path_has_tours_and_the_rest_is_folded(name):
    cells = NOTEBOOKS[name].cells
    fold_index = next(
        (i for i, c in enumerate(cells) if "## Going further" in c.source), len(cells)
    )
    assert [
        c.source
        for c, demo in evaluate_tagged_cells(name, "demo")
        if c in cells[:fold_index] and not demo.guided
    ] == []
    assert "What to notice" not in get_markdown(name)
    for heading in cells[fold_index : fold_index + 1]:
        assert heading.source == "## Going further"
        assert heading.metadata["jp-MarkdownHeadingCollapsed"]
    assert not re.search(
        r"^(Next: |## )", "\n".join(c.source for c in cells[fold_index + 1 :]), re.M
    )


def test_every_mention_of_a_lesson_is_a_link(name):
    unlinked = re.sub(r"\[[^\]]*\]\([^)]*\)", "", get_markdown(name))
    assert re.findall(r".{0,20}\b[Ll]essons? \d+", unlinked) == []


def test_display_cells_give_the_same_output_in_another_lesson(name):
    namespace = {}
    exec(find_tagged_cells(NOTEBOOKS["03_the_theorem.ipynb"], "setup")[0].source, namespace)
    for cell, displayable in (
        evaluate_tagged_cells(name, "demo")
        + evaluate_tagged_cells(name, "prediction")
        + evaluate_tagged_cells(name, "exercise")
    ):
        assert eval(cell.source, namespace).as_markdown() == displayable.as_markdown()


def test_lesson_has_the_required_sections(name):
    notebook, number = NOTEBOOKS[name], int(name[:2])
    assert notebook.cells[0].source.startswith(f"# {number}. ")
    if number not in (0, 11):
        assert find_tagged_cells(notebook, "prediction")
        assert len(find_tagged_cells(notebook, "demo")) >= 2
        assert len(find_tagged_cells(notebook, "exercise")) >= 3
    assert any(isinstance(q, Proof) for q in list_questions(name)) or number in (0, 1, 10, 11)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ModuleNotFoundError) as missing:
        patch.setitem(importlib.sys.modules, "course_lib", None)
        exec(find_tagged_cells(notebook, "setup")[0].source, {})
    assert "python3 run.py" in " ".join(missing.value.__notes__)
