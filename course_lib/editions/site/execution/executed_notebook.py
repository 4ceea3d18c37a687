"""A notebook after its kernel run and browser check: its outputs, and what the browser is given."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import course_lib
from course_lib.display.macros import set_macros
from course_lib.display.session import Session
from course_lib.editions.archives import Files
from course_lib.editions.content.notebooks import Cell, Notebook
from course_lib.editions.site.execution.browser_check import (
    BrowserCheck,
    CellPlan,
    Plan,
    list_read_files,
)
from course_lib.editions.site.execution.kernel_run import (
    CellRecord,
    KernelRun,
    hides_input,
    hides_output,
    run_in_kernel,
)
from course_lib.editions.site.execution.pyodide_process import PyodideProcess, PyodideStoppedError
from course_lib.editions.site.execution.still_reasons import StillReason
from course_lib.editions.site.runtime.build_cache import (
    compute_digest,
    load_or_build,
    read_package_sources,
)
from course_lib.hosts.browser.runner import PublishedCell
from course_lib.hosts.rendering import markdown
from course_lib.hosts.rendering.outputs import Output, get_panel_metadata, render_outputs
from course_lib.hosts.rendering.panel_html import render_exported_panel
from course_lib.practice import progress, syllabus

DISPLAY_TAGS = {"demo", "prediction", "exercise"}  # of the cells that only display a panel
OUTPUT_LIBRARIES = "numpy", "matplotlib", "pandas", "ipython", "mistune", "math-core"
MAX_KERNEL_COUNT = 4


@dataclass(frozen=True)
class ExecutedNotebook:
    notebook: Notebook
    kernel_run: KernelRun
    plan: Plan  # empty in the reading edition

    @property
    def code_cells(self) -> list[Cell]:
        return [cell for cell in self.notebook.cells if cell.is_code]

    @property
    def published_files(self) -> Files:
        names = list_read_files(self.plan)
        return {name: content for name, content in self.kernel_run.files.items() if name in names}

    def shows_source(self, cell: Cell) -> bool:
        """Return False for hidden code, a question's definition, and a tagged panel's one line."""
        record = self.kernel_run.cells[cell.id]
        is_panel_only = DISPLAY_TAGS & set(cell.tags) and record.panels
        return not (hides_input(cell) or record.defines_question or is_panel_only)

    def get_still_reason(self, cell: Cell) -> StillReason | None:
        return self.plan[cell.id].still_reason if self.plan else None

    def render_output(self, cell: Cell) -> str:
        """Return the cell's output as HTML. A progress table needs the syllabus to be published."""
        if hides_output(cell):
            return ""
        set_macros(self.notebook.macros)
        return render_outputs(
            map(_add_panel_html, self.kernel_run.cells[cell.id].outputs), markdown.render_markdown
        )

    def list_questions(self, page_name: str) -> list[syllabus.QuestionEntry]:
        return [
            panel["question"] | {"link": f"{page_name}#cell-{cell_id}"}
            for cell_id, record in self.kernel_run.cells.items()
            for panel in record.panels
            if panel.get("question")
        ]

    def describe_cells(self) -> list[dict[str, Any]]:
        """Return the fields of a `PublishedCell` for each cell that the browser executes."""
        cells = (
            PublishedCell(
                cell.id,
                self.plan[cell.id].source,
                cell.tags,
                self.plan[cell.id].stale_names,
                is_editable=self.shows_source(cell) and not self.get_still_reason(cell),
                # Tests hold the shipped lessons to this. A lecturer's cell may need any above it.
                is_independent=not self.notebook.is_custom and bool(DISPLAY_TAGS & set(cell.tags)),
            )
            for cell in self.code_cells
        )
        return [asdict(cell) for cell in cells if cell.source or cell.stale_names]

    def report_cells(self) -> Iterator[str]:
        """Yield a line for each still, and for each hidden cell whose code had to be published."""
        for cell in self.code_cells if self.plan else ():
            if hides_input(cell):
                if self.plan[cell.id].source:
                    yield (
                        f"{cell.location} is hidden, but the page's source has the lines that "
                        "live cells need."
                    )
            elif reason := self.get_still_reason(cell):
                yield f"{cell.location} is a still: it {reason}."


def _add_panel_html(output: Output) -> Output:
    panel = get_panel_metadata(output)
    if panel and panel.get("is_progress"):
        return output | {
            "html": render_exported_panel(
                Session(progress().create_state(markdown.render_markdown)), panel["id"]
            )
        }
    return output | {"html": panel["html"]} if panel else output


def execute_notebooks(
    names: dict[Notebook, str], runtime_files: Files | None
) -> dict[Notebook, ExecutedNotebook]:
    """Run each notebook under its name and, given `runtime_files`, check it in Pyodide.

    A lecturer's notebooks run one after another, since they may share files. The shipped lessons
    depend only on installed code, so they run concurrently and their results are cached.
    """
    kernel_runs = {
        notebook: run_in_kernel(notebook, names[notebook])
        for notebook in names
        if notebook.is_custom
    }
    shipped = [notebook for notebook in names if not notebook.is_custom]
    with ThreadPoolExecutor(min(MAX_KERNEL_COUNT, os.process_cpu_count() or 1)) as executor:
        runs = executor.map(lambda lesson: _load_lesson_run(lesson, names[lesson]), shipped)
        kernel_runs |= zip(shipped, runs, strict=True)
    plans: dict[Notebook, Plan] = {notebook: {} for notebook in names}
    if runtime_files:
        with PyodideProcess(runtime_files) as pyodide:
            for notebook in sorted(names, key=lambda notebook: notebook.is_custom):
                check = BrowserCheck(notebook, names[notebook], kernel_runs[notebook], pyodide)
                plans[notebook] = _create_plan(check)
    return {
        notebook: ExecutedNotebook(notebook, kernel_runs[notebook], plans[notebook])
        for notebook in names
    }


def _create_plan(check: BrowserCheck) -> Plan:
    try:
        if not check.notebook.is_custom:
            return _load_lesson_plan(check)
        check.pyodide.stop()  # another notebook may have changed the interpreter itself
        return check.create_plan()
    except PyodideStoppedError as error:
        raise ValueError(
            f"The site's Python stopped on {check.notebook.path.name}: {error}"
        ) from None


def _load_lesson_run(lesson: Notebook, name: str) -> KernelRun:
    def run_lesson() -> dict[str, Any]:
        run = run_in_kernel(lesson, name)
        return {
            "cells": {key: vars(record) for key, record in run.cells.items()},
            "formulas": run.formulas,
        }

    stored = _load_or_compute(lesson, f"kernel run of {name}", run_lesson)
    records = {cell_id: CellRecord(**fields) for cell_id, fields in stored["cells"].items()}
    return KernelRun(records, stored["formulas"], files={})


def _load_lesson_plan(check: BrowserCheck) -> Plan:
    stored = _load_or_compute(
        check.notebook,
        f"plan of {check.notebook_name}",
        lambda: {cell_id: asdict(cell_plan) for cell_id, cell_plan in check.create_plan().items()},
    )
    return {
        cell_id: CellPlan(
            **fields
            | {"still_reason": (reason := fields["still_reason"]) and StillReason(**reason)}
        )
        for cell_id, fields in stored.items()
    }


def _load_or_compute(lesson: Notebook, purpose: str, compute: Callable[[], Any]) -> Any:
    inputs = {purpose: lesson.path.read_bytes(), "code": _compute_installation_digest().encode()}
    return json.loads(
        load_or_build(inputs, lambda: {"json": json.dumps(compute()).encode()})["json"]
    )


@cache
def _compute_installation_digest() -> str:
    versions = {name: version(name).encode() for name in OUTPUT_LIBRARIES}
    return compute_digest(
        read_package_sources(course_lib) | versions | {"python": sys.version.encode()}
    )
