"""The example notebook of the authoring guide runs, and has every kind of mark and question."""

import inspect
import re
from pathlib import Path

import nbformat

from course_lib import practice
from course_lib.display import Pen
from course_lib.hosts.browser.cell_execution import execute_source
from course_lib.practice.question import Question

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
CODE_CELLS = [
    cell
    for cell in nbformat.read(DOCS_DIRECTORY / "authoring_example.ipynb", 4).cells
    if cell.cell_type == "code"
]


def test_example_runs_and_renders_every_kind_of_question():
    variables, kinds = {"__name__": "__main__"}, set()
    for cell in CODE_CELLS:
        if "attempt" in cell.metadata.get("tags", ()):  # `check` would save an answer
            continue
        result = execute_source(cell.source, f"<cell {cell.id}>", variables)
        assert result.error is None, result.outputs
        for output in result.outputs:
            view = output["displayable"].create_state(str).render_view()
            assert "sgd-objection" not in view.get("note", "")
            kinds.add(type(output["displayable"]))
    exported = [getattr(practice, name) for name in practice.__all__]
    assert {k for k in exported if inspect.isclass(k) and issubclass(k, Question)} <= kinds


def test_example_and_guide_use_every_kind_of_mark():
    methods = {name for name in vars(Pen) if name[0] != "_"} - {"xlim", "ylim", "fit_limits"}
    guide = (DOCS_DIRECTORY / "authoring.md").read_text(encoding="utf-8")
    for source in (guide, "\n".join(cell.source for cell in CODE_CELLS)):
        assert methods <= set(re.findall(r"pen\.(\w+)\(", source))
