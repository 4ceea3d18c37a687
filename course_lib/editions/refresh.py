"""Storing a shipped lesson's outputs. The same packages give the same file, byte for byte."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from course_lib.editions import lessons
from course_lib.editions.reference import read_statements, update_reference
from course_lib.practice.storage.answers import ANSWERS_ENV_VAR


def refresh_outputs(lesson: Path) -> None:
    """Execute `lesson` without saved answers, and store its outputs in place."""
    notebook = nbformat.read(lesson, as_version=4)
    client = NotebookClient(
        notebook, store_widget_state=False, record_timing=False, coalesce_streams=True
    )
    client.execute(env=os.environ | {ANSWERS_ENV_VAR: "off"})
    notebook.metadata.language_info = {"name": "python"}
    _write_notebook(notebook, lesson)


def refresh_reference() -> None:
    """Store current copies of the lessons' numbered statements in the reference notebook."""
    path, statements = lessons.get_reference_path(), read_statements(lessons.list_shipped_lessons())
    _write_notebook(update_reference(nbformat.read(path, as_version=4), statements), path)


def _write_notebook(notebook: nbformat.NotebookNode, path: Path) -> None:
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
