"""One run of a notebook from the top: its `__main__`, its working directory and its modules."""

import builtins
import os
import random
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from course_lib.display.macros import set_macros
from course_lib.hosts.browser.cell_execution import CellResult, execute_source
from course_lib.hosts.rendering.outputs import format_warning
from course_lib.practice.storage.location import CellLocation, set_current_cell


@dataclass(frozen=True)
class NotebookContext:
    """What a notebook's code depends on, besides its cells."""

    name: str = ""
    macros: Sequence[str] = ()
    data_directory: Path | None = None  # the published files; code only ever gets a copy


class Namespace:
    """The state that cells build up, kept apart from every other run in this interpreter.

    NumPy's print options and error state, and the `decimal` context, are context variables, so they
    belong to the namespace too.
    """

    def __init__(self, notebook: NotebookContext) -> None:
        self.notebook = notebook
        self.main_module = ModuleType("__main__")
        self.context_variables = Context()
        self.local_modules: dict[str, ModuleType] = {}  # imported from `directory`
        self.directory: Path | None = None
        self.working_directory = Path.cwd()
        self.search_path = list(sys.path)
        self.warning_filters = list(warnings.filters)

    def reset_process_state(self) -> None:
        """Start from a new copy of the published files, and unseed the global random generators."""
        import shutil  # a page that only shows shipped demos never needs these two
        import tempfile

        self._temporary_directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.directory = self.working_directory = Path(self._temporary_directory.name, "notebook")
        self.directory.mkdir()
        if self.notebook.data_directory:
            shutil.copytree(self.notebook.data_directory, self.directory, dirs_exist_ok=True)
        self.search_path.append(str(self.directory))
        random.seed()
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()

    @property
    def variables(self) -> dict[str, Any]:
        return vars(self.main_module)

    def execute_cell(self, cell_id: str, source: str) -> CellResult:
        """Execute `source` as the cell `cell_id`."""
        set_current_cell(CellLocation(self.notebook.name, cell_id))
        try:
            return self.execute_source(cell_id, source)
        finally:
            set_current_cell(None)

    def execute_source(self, cell_id: str, source: str) -> CellResult:
        """Execute `source`, which is all or part of the cell `cell_id`."""
        return self.call(lambda: execute_source(source, f"<cell {cell_id}>", self.variables))

    def delete_variables(self, names: Sequence[str]) -> None:
        for name in names:
            self.variables.pop(name, None)

    def call[Result](self, function: Callable[[], Result]) -> Result:
        """Call `function` with this namespace active."""
        set_macros(self.notebook.macros)
        with self._activate():
            return self.context_variables.run(function)

    @contextmanager
    def _activate(self) -> Iterator[None]:
        outer = sys.modules["__main__"], sys.path, builtins.input, warnings.formatwarning
        outer_filters, warnings.filters = warnings.filters, self.warning_filters
        sys.modules.update(self.local_modules, __main__=self.main_module)
        sys.path, builtins.input = self.search_path, _reject_input
        warnings.formatwarning = format_warning
        module_names = set(sys.modules)
        try:
            with chdir(self.working_directory):
                try:
                    yield
                finally:
                    self.working_directory = Path.cwd()
        finally:
            self._unload_local_modules(sys.modules.keys() - module_names)
            sys.modules["__main__"], sys.path, builtins.input, warnings.formatwarning = outer
            warnings.filters = outer_filters

    def _unload_local_modules(self, new_names: set[str]) -> None:
        """Take the modules of `directory` out of `sys.modules`, so that no other run sees them."""
        for name in new_names if self.directory else ():
            module = sys.modules[name]
            paths = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
            if any(os.fspath(path).startswith(str(self.directory)) for path in paths):
                self.local_modules[name] = module
        for name in self.local_modules:
            sys.modules.pop(name, None)


def _reject_input(prompt: object = "") -> str:
    raise RuntimeError("input() is not available on this page. Write the value in the code.")
