"""Copying the lessons' numbered statements into the reference notebook.

A statement is written once, in a lesson's cell that is tagged `numbered`. In the reference, a cell
whose metadata has `statements` is followed by copies of the statements that it lists. The value
"others" stands for all that no other cell lists.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

COPY_TAG = "copy"


@dataclass(frozen=True)
class Statement:
    label: str  # such as "Lemma 2.8"
    body: str
    lesson_path: Path
    lesson_title: str

    @property
    def url(self) -> str:
        return f"{self.lesson_path.name}#{self.label.replace(' ', '-')}"


def read_statements(lesson_paths: list[Path]) -> list[Statement]:
    statements = []
    for path in lesson_paths:
        cells = nbformat.read(path, as_version=4).cells
        title = cells[0].source.partition("\n")[0].removeprefix("# ")
        for cell in cells:
            if "numbered" in cell.metadata.get("tags", ()):
                heading, _, body = cell.source.partition("\n\n")
                body = body.replace("](#", f"]({path.name}#")
                statements.append(Statement(heading.removeprefix("#### "), body, path, title))
    return statements


def update_reference(reference: NotebookNode, statements: list[Statement]) -> NotebookNode:
    """Return `reference` with current copies of `statements` in place of its earlier ones."""
    written_cells = [
        cell for cell in reference.cells if COPY_TAG not in cell.metadata.get("tags", ())
    ]
    by_label = {statement.label: statement for statement in statements}
    remaining = dict(by_label)
    cells = []
    for cell in written_cells:
        cells.append(cell)
        labels = cell.metadata.get("statements", [])
        if labels == "others":
            cells += _copy_by_lesson(list(remaining.values()))
            continue
        for label in labels:
            if label not in remaining:
                raise ValueError(
                    f"`statements` of cell {cell.id} must list each label once, from {list(by_label)}; "
                    f"got {label!r}."
                )
            cells.append(_copy_statement(remaining.pop(label), cell.metadata.get("tags", [])))
    return NotebookNode(reference | {"cells": cells})


def _copy_by_lesson(statements: list[Statement]) -> Iterator[NotebookNode]:
    title = None
    for statement in statements:
        if statement.lesson_title != title:
            title = statement.lesson_title
            yield _create_copy_cell(statement.lesson_path.name[:2], f"### {title}", [])
        yield _copy_statement(statement, [])


def _copy_statement(statement: Statement, tags: list[str]) -> NotebookNode:
    """The heading links to the lesson, which has the proof."""
    source = f"#### [{statement.label}]({statement.url})\n\n{statement.body}"
    return _create_copy_cell(statement.label, source, ["statement", *tags])


def _create_copy_cell(name: str, source: str, tags: list[str]) -> NotebookNode:
    cell_id = "copy-" + re.sub(r"\W", "-", name.lower())
    return new_markdown_cell(source, id=cell_id, metadata={"tags": [*tags, COPY_TAG]})
