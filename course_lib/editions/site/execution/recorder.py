"""The kernel's end of `kernel_run`. It renders demos and questions, and observes each cell.

Nothing here changes what a cell computes. `kernel_run` calls these functions between cells.
"""

import ast
import base64
import json
import os
import shutil
import sys
import warnings
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, Literal

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from course_lib.display import session
from course_lib.display.demo import Demo
from course_lib.display.macros import set_macros
from course_lib.display.session import Displayable, Session
from course_lib.hosts import OUTPUT_METADATA_KEY
from course_lib.hosts.rendering import markdown
from course_lib.hosts.rendering.math_check import find_invalid_math
from course_lib.hosts.rendering.outputs import format_warning, render_image
from course_lib.hosts.rendering.panel_html import render_exported_panel
from course_lib.hosts.signatures import compute_panel_signature, summarize_variables
from course_lib.practice import syllabus
from course_lib.practice.marking import false_step
from course_lib.practice.progress_table import Progress
from course_lib.practice.question import Question
from course_lib.practice.storage.location import CellLocation, set_current_cell

type PanelMode = Literal["interactive", "still", "hidden"]

MAX_DATA_FILE_BYTES = 50 * 10**6
RECORD_FILE, SNAPSHOT_DIRECTORY = "record.json", "files"
INSTALLATION_DIRECTORIES = Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[3]


class Recorder:
    """Writes its record, and a copy of each data file as first opened, in `output_directory`."""

    def __init__(self, notebook_name: str, macros: list[str], output_directory: str) -> None:
        self.notebook_name, self.output_directory = notebook_name, Path(output_directory)
        self.notebook_directory = Path.cwd()
        self.shell = InteractiveShell.instance()
        self.variables = self.shell.user_ns
        self.cell_records: dict[str, dict[str, Any]] = {}
        self.opened_files: set[Path] = set()
        self.start_cell("", "", "hidden")
        set_macros(macros)
        session.display_hooks.append(self._display_panel)
        warnings.formatwarning = format_warning
        sys.dont_write_bytecode = True
        sys.addaudithook(self._record_file_access)

    def start_cell(self, cell_id: str, source: str, panel_mode: PanelMode) -> None:
        self.cell_id, self.source, self.panel_mode = cell_id, source, panel_mode
        self.panel_count, self.written_files = 0, set[str]()
        set_current_cell(CellLocation(self.notebook_name, cell_id))

    def finish_cell(self) -> None:
        self.cell_records[self.cell_id] = {
            "variables": summarize_variables(self.variables, self.source),
            "written_files": sorted(self.written_files),
            "defines_question": self._is_question_defined(),
        }

    def write_record(self) -> None:
        record = {"cells": self.cell_records, "formulas": markdown.formula_cache}
        (self.output_directory / RECORD_FILE).write_text(json.dumps(record), encoding="utf-8")

    def _display_panel(self, displayable: Displayable) -> None:
        """Send one output, with the panel's HTML and signature in its metadata."""
        panel_id = f"{self.cell_id}/{self.panel_count}"
        self.panel_count += 1
        metadata: dict[str, Any] = {"id": panel_id, "html": ""}
        if self.panel_mode != "hidden" and (message := find_invalid_math(displayable)):
            metadata["invalid_math"] = message
        elif self.panel_mode == "still":
            metadata["html"] = _render_still(displayable)
        elif self.panel_mode == "interactive":
            # A progress table needs the questions of every page, so the export renders it last.
            metadata["is_progress"] = isinstance(displayable, Progress)
            if not metadata["is_progress"]:
                metadata["html"] = render_exported_panel(
                    Session(displayable.create_state(markdown.render_markdown)), panel_id
                )
            metadata["question"] = syllabus.serialize_question(displayable, "")
            metadata["signature"] = compute_panel_signature(displayable)
        # As a string, since a signature may hold NaN, which Jupyter's messages cannot.
        display({"text/plain": ""}, metadata={OUTPUT_METADATA_KEY: json.dumps(metadata)}, raw=True)

    def _is_question_defined(self) -> bool:
        """Return whether the cell's source calls a question's constructor, and so has its answer."""
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(self.shell.transform_cell(self.source))):
                callee = self._resolve_name(node.func) if isinstance(node, ast.Call) else None
                if callee is false_step or (
                    isinstance(callee, type) and issubclass(callee, Question)
                ):
                    return True
        return False

    def _resolve_name(self, node: ast.expr) -> Any:
        """Return the value of a dotted name, reading only dictionaries so that no code runs."""
        if isinstance(node, ast.Attribute):
            return getattr(self._resolve_name(node.value), "__dict__", {}).get(node.attr)
        return self.variables.get(node.id) if isinstance(node, ast.Name) else None

    def _record_file_access(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Copy a file of the notebook's directory before its first use, which may change it."""
        if event != "open" or isinstance(arguments[0], int):
            return
        # Not resolved: a symbolic link in the directory counts as a file there.
        path, flags = Path(os.path.abspath(os.fsdecode(arguments[0]))), arguments[2]  # noqa: PTH100
        excluded = *INSTALLATION_DIRECTORIES, self.output_directory
        if not path.is_relative_to(self.notebook_directory) or any(
            map(path.is_relative_to, excluded)
        ):
            return
        with suppress(ValueError):
            path = Path(source_from_cache(path))  # an import may open only the cached bytecode
        name = path.relative_to(self.notebook_directory)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self.written_files.add(name.as_posix())
        if name in self.opened_files:
            return
        self.opened_files.add(name)
        if not flags & os.O_TRUNC and path.is_file() and path.stat().st_size <= MAX_DATA_FILE_BYTES:
            copy = self.output_directory / SNAPSHOT_DIRECTORY / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _render_still(displayable: Displayable) -> str:
    html = markdown.render_markdown(displayable.as_markdown())
    if isinstance(displayable, Demo):
        html = render_image("image/png", base64.b64encode(displayable.still()).decode()) + html
    return f'<div class="shown">{html}</div>'


_recorder: Recorder | None = None


def start_recorder(notebook_name: str, macros: list[str], output_directory: str) -> None:
    global _recorder
    _recorder = Recorder(notebook_name, macros, output_directory)


def get_recorder() -> Recorder:
    assert _recorder, "start_recorder has not been called"
    return _recorder
