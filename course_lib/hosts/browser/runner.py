"""Running a published notebook's cells, so that each gives what a fresh run from the top gives."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from course_lib.display.html import render_html
from course_lib.display.session import Displayable, MarkdownRenderer, Session
from course_lib.hosts.browser.cell_execution import CellResult
from course_lib.hosts.browser.namespace import Namespace, NotebookContext
from course_lib.hosts.rendering.outputs import Output, render_outputs
from course_lib.hosts.rendering.panel_html import render_panel

type Edits = dict[str, str]  # the learner's source, by cell id


@dataclass(frozen=True)
class PublishedCell:
    """A code cell, as the export describes it to the browser."""

    id: str
    source: str  # of a still, only the statements that run in a browser
    tags: Sequence[str] = ()
    stale_names: Sequence[str] = ()  # variables that would differ from the kernel's after it
    is_editable: bool = True
    is_independent: bool = False  # it needs only the `setup` cell, and no cell needs it


@dataclass
class PanelInstance:
    """A demo or question that a cell has displayed. Its first frame is drawn on first use."""

    displayable: Displayable
    namespace: Namespace
    render_markdown: MarkdownRenderer

    @cached_property
    def session(self) -> Session:
        return Session(self.displayable.create_state(self.render_markdown))


@dataclass
class ExecutionState:
    """The cells that have been executed in one namespace."""

    namespace: Namespace
    sources: list[tuple[str, str]] = field(default_factory=list)  # cell id and source, in order
    failed_cells: list[PublishedCell] = field(default_factory=list)
    has_handled_events: bool = False  # a panel's event may have changed the variables


class NotebookRunner:
    """Executes one notebook's cells on request, and holds the panels that they display."""

    # Only the latest execution can be continued, since all share the global random generators.
    latest_execution: ClassVar[ExecutionState | None] = None

    def __init__(
        self,
        cells: Sequence[PublishedCell],
        notebook: NotebookContext,
        convert_formula: Callable[[str], str] | None = None,
    ) -> None:
        self.cells = {cell.id: cell for cell in cells}
        self.notebook, self.convert_formula = notebook, convert_formula
        self.panels: dict[str, PanelInstance] = {}  # by "CELL_ID/INDEX"
        self.shown_edits: dict[str, Edits] = {}  # the edits behind each output on the page

    def render_markdown(self, markdown: str) -> str:
        # Imported late: it is slow to import, and a demo does not need it.
        from course_lib.hosts.rendering.markdown import render_markdown

        return render_markdown(markdown, self.convert_formula)

    def run_cell(self, cell_id: str, edits: Edits) -> dict[str, str]:
        """Run a cell with the learner's `edits`, after every cell above it.

        Return the HTML of its output, and of each output above that the edits have changed.
        """
        execution = self._prepare_execution(cell_id, edits, reuse_after_events=False)
        outputs = {}
        applied_edits = {name: source for name, source in execution.sources if name in edits}
        for cell, result in self._continue_execution(execution, cell_id, edits):
            if cell.id in edits:
                applied_edits = applied_edits | {cell.id: edits[cell.id]}
            is_outdated = cell.is_editable and applied_edits != self.shown_edits.get(cell.id, {})
            if cell.id == cell_id or is_outdated:
                self.shown_edits[cell.id] = applied_edits
                outputs[cell.id] = self._render_result(cell.id, result, execution.namespace)
        # A failed `attempt` cell above is expected, so report it only if this cell failed too.
        has_failed = self.cells[cell_id] in execution.failed_cells
        for cell in execution.failed_cells:
            if cell.id != cell_id and (has_failed or "attempt" not in cell.tags):
                outputs[cell_id] = _render_failure_notice(cell.id) + outputs[cell_id]
                break
        return outputs

    def get_panel(self, panel_id: str) -> PanelInstance | None:
        """Return a panel of the page, running the published cells that create it if need be."""
        cell_id = panel_id.rpartition("/")[0]
        if panel_id not in self.panels and cell_id not in self.shown_edits:
            if self.cells[cell_id].is_independent:
                execution = ExecutionState(Namespace(self.notebook))
            else:
                execution = self._prepare_execution(cell_id, {}, reuse_after_events=True)
            for cell, result in self._continue_execution(execution, cell_id, {}):
                if cell.id not in self.shown_edits:
                    new_panels = self._create_panels(cell.id, result, execution.namespace)
                    for new_id, new_panel in new_panels.items():
                        self.panels.setdefault(new_id, new_panel)
        panel, latest = self.panels.get(panel_id), NotebookRunner.latest_execution
        if panel and latest and panel.namespace is latest.namespace:
            latest.has_handled_events = True
        return panel

    def _list_sources(self, cell_id: str, edits: Edits) -> list[tuple[str, str]]:
        """Return the id and source of each cell that runs for `cell_id`, ending with its own."""
        target, sources = self.cells[cell_id], []
        for cell in self.cells.values():
            is_needed = "setup" in cell.tags if target.is_independent else not cell.is_independent
            if is_needed or cell is target:
                sources.append((cell.id, edits.get(cell.id, cell.source)))
            if cell is target:
                break
        return sources

    def _prepare_execution(
        self, cell_id: str, edits: Edits, reuse_after_events: bool
    ) -> ExecutionState:
        """Return the latest execution if it has only cells above `cell_id`, or else a new one."""
        execution, above = NotebookRunner.latest_execution, self._list_sources(cell_id, edits)[:-1]
        if (
            execution
            and execution.namespace.notebook is self.notebook
            and execution.sources == above[: len(execution.sources)]
            and (reuse_after_events or not execution.has_handled_events)
        ):
            return execution
        execution = NotebookRunner.latest_execution = ExecutionState(Namespace(self.notebook))
        gc.collect()  # the previous execution's arrays are held by reference cycles
        execution.namespace.reset_process_state()
        return execution

    def _continue_execution(
        self, execution: ExecutionState, cell_id: str, edits: Edits
    ) -> Iterator[tuple[PublishedCell, CellResult]]:
        for current_id, source in self._list_sources(cell_id, edits)[len(execution.sources) :]:
            cell = self.cells[current_id]
            result = execution.namespace.execute_cell(cell.id, source)
            execution.namespace.delete_variables(cell.stale_names)
            execution.sources.append((cell.id, source))
            if result.error and (cell.id in edits or "raises-exception" not in cell.tags):
                execution.failed_cells.append(cell)
            yield cell, result

    def _create_panels(
        self, cell_id: str, result: CellResult, namespace: Namespace
    ) -> dict[str, PanelInstance]:
        displayables = [
            output["displayable"] for output in result.outputs if "displayable" in output
        ]
        return {
            f"{cell_id}/{index}": PanelInstance(displayable, namespace, self.render_markdown)
            for index, displayable in enumerate(displayables)
        }

    def _render_result(self, cell_id: str, result: CellResult, namespace: Namespace) -> str:
        panels = self._create_panels(cell_id, result, namespace)
        self.panels |= panels
        remaining_panels = iter(panels.items())

        def add_html(output: Output) -> Output:
            if "displayable" in output:
                panel_id, panel = next(remaining_panels)
                session = panel.session
                return output | {"html": render_panel(session.state.kind, session.view, panel_id)}
            if "verdict" in output:
                verdict_html = output["verdict"].as_html(self.render_markdown)
                return output | {"html": render_html(t'<div class="sgd">{verdict_html:safe}</div>')}
            return output

        outputs = map(add_html, result.outputs)
        return namespace.call(lambda: render_outputs(outputs, self.render_markdown))


def _render_failure_notice(failed_cell_id: str) -> str:
    return render_html(
        t'<p class="above">A <a href="#cell-{failed_cell_id}">cell above</a> failed, so what it '
        t"defines may be missing or out of date. Mend it, or restore it.</p>"
    )
