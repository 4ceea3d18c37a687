"""Finding which cells are live: those that give the kernel's result in the site's own Pyodide.

The check makes passes over the notebook, each from the top and on copies of its files.

1. `explore` executes one statement at a time. A cell whose outputs differ is a still. Its
   statements that succeed are kept for the cells below, unless they read data or draw unseeded
   random numbers, and variables that then differ from the kernel's are deleted.
2. `minimize` drops the hidden code and local modules that nothing live needs.
3. `verify` executes exactly what the site will, with only the files that it will have.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from course_lib.editions.content.notebooks import Cell, Notebook
from course_lib.editions.site.execution import still_reasons
from course_lib.editions.site.execution.comparison import (
    compare_outputs,
    compare_panels,
    find_difference,
)
from course_lib.editions.site.execution.kernel_run import KernelRun, hides_input, hides_output
from course_lib.editions.site.execution.pyodide_process import PyodideProcess, PyodideStoppedError
from course_lib.editions.site.execution.statements import (
    is_import,
    join_statements,
    split_statements,
)
from course_lib.editions.site.execution.still_reasons import StillReason
from course_lib.hosts.rendering.outputs import Output

type StatementKey = tuple[str, int]  # a cell's id, and the index of a statement in it

BASE_TIMEOUT_SECONDS = 30
MAX_SLOWDOWN = 50  # of Pyodide against the kernel


@dataclass
class CellPlan:
    """What the site executes for one cell."""

    source: str
    still_reason: StillReason | None = None
    stale_names: list[str] = field(default_factory=list)
    read_files: list[str] = field(default_factory=list)
    panel_failure: StillReason | None = None  # why its demo or question cannot be live


type Plan = dict[str, CellPlan]


@dataclass
class Exclusions:
    """What earlier passes have ruled out. They only grow, so the passes come to an end."""

    still_reasons: dict[str, StillReason] = field(default_factory=dict)  # by cell id
    statements: dict[StatementKey, StillReason] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)

    def exclude_statement(self, key: StatementKey, reason: StillReason) -> None:
        self.statements.setdefault(key, reason)
        self.still_reasons.setdefault(key[0], reason)


class BrowserCheck:
    def __init__(
        self, notebook: Notebook, notebook_name: str, kernel_run: KernelRun, pyodide: PyodideProcess
    ) -> None:
        self.notebook, self.notebook_name = notebook, notebook_name
        self.kernel_run, self.pyodide = kernel_run, pyodide
        self.cells = {cell.id: cell for cell in notebook.cells if cell.is_code}
        self.statements = {name: split_statements(cell.source) for name, cell in self.cells.items()}
        self.exclusions = Exclusions()
        # The files that each statement of a still read, in the latest pass that executed it.
        self.still_reads: dict[StatementKey, list[str]] = {}
        for cell in self.cells.values():
            if "notebook-only" in cell.tags:
                self._exclude_cell(cell.id, still_reasons.NOTEBOOK_ONLY)
            elif hides_input(cell):
                self.exclusions.still_reasons[cell.id] = still_reasons.HIDDEN_CODE

    def create_plan(self) -> Plan:
        """Raise a ValueError if a demo or question cannot be live."""
        while self.cells:
            plan = self.explore(self.exclusions)
            for cell_id, cell_plan in plan.items():
                if cell_plan.panel_failure:
                    raise ValueError(
                        f"{self.cells[cell_id].location} shows a demo or question that "
                        f"{cell_plan.panel_failure}, so it cannot be live. Remove the cause, or tag "
                        "the cell notebook-only to publish a still."
                    )
            plan = self.minimize(plan)
            if self.verify(plan):
                return plan
        return {}

    def explore(self, exclusions: Exclusions) -> Plan:
        """Repeat a pass until it adds nothing to `exclusions`."""
        while True:
            before = len(exclusions.statements), len(exclusions.files)
            self._start_run(self.kernel_run.files.keys() - exclusions.files)
            missing_names: dict[str, StillReason] = {}
            try:
                plan = {
                    cell.id: self._explore_cell(cell, exclusions, missing_names)
                    for cell in self.cells.values()
                }
            except PyodideStoppedError:
                if before[0] == len(exclusions.statements):
                    raise
                continue
            if before == (len(exclusions.statements), len(exclusions.files)):
                return plan

    def _explore_cell(
        self, cell: Cell, exclusions: Exclusions, missing_names: dict[str, StillReason]
    ) -> CellPlan:
        record, statements = self.kernel_run.cells[cell.id], self.statements[cell.id]
        kept: dict[int, list[str]] = {}  # the files read by each statement that succeeded
        failures: list[StillReason] = []
        outputs: list[Output] = []
        read_files: list[str] = []
        for index, statement in enumerate(statements):
            key = cell.id, index
            if key in exclusions.statements:
                failures.append(exclusions.statements[key])
                continue
            try:
                result = self._execute(
                    cell, join_statements([statement], index == len(statements) - 1)
                )
            except PyodideStoppedError as error:
                exclusions.exclude_statement(key, still_reasons.explain_failure(str(error)))
                raise
            outputs += result["outputs"]
            read_files += result["read_files"]
            if result["is_random"]:
                exclusions.exclude_statement(key, still_reasons.UNSEEDED_RANDOM)
            if not result["error"]:
                kept[index] = result["read_files"]
            elif any(output.get("ename") == result["error"]["type"] for output in record.outputs):
                break  # the cell ended here in the kernel too
            else:
                failures.append(still_reasons.explain_error(result["error"], missing_names))

        cause = next(iter(failures), None)
        difference = self._compare_cell(cell, outputs)
        cause = cause or (still_reasons.explain_difference(difference) if difference else None)
        reason = exclusions.still_reasons.get(cell.id) or cause
        if reason is None:
            return CellPlan(cell.source, read_files=read_files)

        self._withhold_data(cell, kept, reason, exclusions)
        source = join_statements([statements[index] for index in kept], len(statements) - 1 in kept)
        stale_names = self._delete_stale_variables(cell, exclusions, cause or reason, missing_names)
        read_files = [name for names in kept.values() for name in names]
        cell_plan = CellPlan(source, reason, stale_names, read_files)
        if difference := self._compare_published_panels(cell, outputs):
            cell_plan.panel_failure = (
                cause if failures else still_reasons.explain_difference(difference)
            )
        return cell_plan

    def _withhold_data(
        self, still: Cell, reads: dict[int, list[str]], reason: StillReason, exclusions: Exclusions
    ) -> None:
        """Exclude the files that a still wrote, and its statements that read data."""
        exclusions.files |= (
            self.kernel_run.files.keys() & self.kernel_run.cells[still.id].written_files
        )
        for index, names in reads.items():
            self.still_reads[still.id, index] = names
            if (data_files := _select_data_files(names)) and not self._has_published_panels(still):
                exclusions.still_reasons.setdefault(still.id, reason)
                exclusions.exclude_statement(
                    (still.id, index),
                    still_reasons.explain_unpublished_data(data_files, still.location),
                )

    def _delete_stale_variables(
        self,
        still: Cell,
        exclusions: Exclusions,
        reason: StillReason,
        missing_names: dict[str, StillReason],
    ) -> list[str]:
        """Delete the variables that differ from the kernel's, so that no cell computes with them."""
        expected = self.kernel_run.cells[still.id].variables
        actual = self.pyodide.call("summarize_variables", source=still.source)
        stale_names = [name for name in actual if find_difference(expected.get(name), actual[name])]
        self.pyodide.call("delete_variables", names=stale_names)
        for name in stale_names:
            missing_names[name] = reason
        for name in expected.keys() - actual.keys():
            missing_names.setdefault(
                name, self._explain_missing_name(still, name, exclusions) or reason
            )
        return stale_names

    def _explain_missing_name(
        self, still: Cell, name: str, exclusions: Exclusions
    ) -> StillReason | None:
        """Return why the first excluded statement that mentions `name` was excluded."""
        for index, statement in enumerate(self.statements[still.id]):
            if (still.id, index) in exclusions.statements and name in statement:
                return exclusions.statements[still.id, index]
        return None

    def minimize(self, plan: Plan) -> Plan:
        """Drop what would be published only by accident.

        Hidden code and a still's data stay only if a demo or question needs them. Hidden imports
        and a still's local modules stay if any live cell needs them.
        """
        for_panels, for_cells = [], []
        for key, names in self.still_reads.items():
            if key in self.exclusions.statements or not plan[key[0]].still_reason:
                continue
            is_hidden = hides_input(self.cells[key[0]])
            if _select_data_files(names) or (
                is_hidden and not is_import(self.statements[key[0]][key[1]])
            ):
                for_panels.append(key)
            elif names or is_hidden:
                for_cells.append(key)

        def keeps_panels(candidate: Plan, _: Plan) -> bool:
            return not any(cell_plan.panel_failure for cell_plan in candidate.values())

        def keeps_cells(candidate: Plan, current: Plan) -> bool:
            return keeps_panels(candidate, current) and all(
                current[name].still_reason or not candidate[name].still_reason for name in current
            )

        plan = self._drop_statements(for_panels, plan, keeps_panels)
        return self._drop_statements(for_cells, plan, keeps_cells)

    def _drop_statements(
        self, keys: list[StatementKey], plan: Plan, is_acceptable: Callable[[Plan, Plan], bool]
    ) -> Plan:
        """Exclude as many of `keys` as `is_acceptable` allows, by bisection."""
        if not keys:
            return plan
        exclusions = deepcopy(self.exclusions)
        for key in keys:
            exclusions.exclude_statement(
                key, plan[key[0]].still_reason or still_reasons.HIDDEN_CODE
            )
        if is_acceptable(candidate := self.explore(exclusions), plan):
            self.exclusions = exclusions
            return candidate
        middle = len(keys) // 2
        for half in (keys[middle:], keys[:middle]) if middle else ():
            plan = self._drop_statements(half, plan, is_acceptable)
        return plan

    def verify(self, plan: Plan) -> bool:
        """Return whether `plan` gives the kernel's results. If not, exclude the first failure."""
        self._start_run(
            list_read_files(plan) & self.kernel_run.files.keys() - self.exclusions.files
        )
        for cell_id, cell_plan in plan.items():
            if failure := self._verify_cell(self.cells[cell_id], cell_plan):
                if cell_plan.still_reason:
                    self._exclude_cell(cell_id, failure)
                self.exclusions.still_reasons.setdefault(cell_id, failure)
                return False
        return True

    def _verify_cell(self, cell: Cell, cell_plan: CellPlan) -> StillReason | None:
        try:
            result = self._execute(cell, cell_plan.source)
        except PyodideStoppedError as error:
            return still_reasons.explain_failure(str(error))
        self.pyodide.call("delete_variables", names=cell_plan.stale_names)
        if cell_plan.still_reason:
            difference = result["error"] or self._compare_published_panels(cell, result["outputs"])
        else:
            difference = self._compare_cell(cell, result["outputs"])
        if difference and result["error"]:
            return still_reasons.explain_error(result["error"], {})
        return still_reasons.explain_difference(difference) if difference else None

    def _exclude_cell(self, cell_id: str, reason: StillReason) -> None:
        self.exclusions.still_reasons.setdefault(cell_id, reason)
        for index in range(len(self.statements[cell_id])):
            self.exclusions.exclude_statement((cell_id, index), reason)

    def _start_run(self, file_names: set[str]) -> None:
        files = {name: self.kernel_run.files[name] for name in sorted(file_names)}
        self.pyodide.start_run(self.notebook_name, self.notebook.macros, files)

    def _execute(self, cell: Cell, source: str) -> dict[str, Any]:
        timeout = BASE_TIMEOUT_SECONDS + MAX_SLOWDOWN * self.kernel_run.cells[cell.id].seconds
        return self.pyodide.call("execute", timeout, cell_id=cell.id, source=source)

    def _has_published_panels(self, cell: Cell) -> bool:
        is_published = not hides_output(cell) and "notebook-only" not in cell.tags
        return is_published and bool(self.kernel_run.cells[cell.id].panels)

    def _compare_published_panels(self, cell: Cell, outputs: list[Output]) -> str | None:
        if not self._has_published_panels(cell):
            return None
        return compare_panels(self.kernel_run.cells[cell.id].outputs, outputs)

    def _compare_cell(self, cell: Cell, outputs: list[Output]) -> str | None:
        expected = self.kernel_run.cells[cell.id].outputs
        return self._compare_published_panels(cell, outputs) or compare_outputs(expected, outputs)


def list_read_files(plan: Plan) -> set[str]:
    return {name for cell_plan in plan.values() for name in cell_plan.read_files}


def _select_data_files(names: list[str]) -> list[str]:
    return [name for name in names if not name.endswith(".py")]
