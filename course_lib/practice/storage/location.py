"""The notebook and cell that are executing, for hosts that know them."""

from dataclasses import dataclass
from pathlib import Path

from course_lib.hosts.jupyter import kernel

STARTUP_DIRECTORY = Path.cwd()  # the notebook's directory, even after a later `chdir`


@dataclass(frozen=True)
class CellLocation:
    # On a site, the page's name without ".html". In Jupyter, the path from the directory of the
    # answers file, without ".ipynb". Empty if unknown.
    notebook_name: str
    cell_id: str


_current_cell: CellLocation | None = None
_execution_count = 0


def set_current_cell(location: CellLocation | None) -> None:
    """Record `location` as the cell whose code runs next."""
    global _current_cell, _execution_count
    _current_cell = location
    _execution_count += 1


def get_current_cell() -> CellLocation:
    """Return the location from `set_current_cell`, or else that of the kernel's current request."""
    return _current_cell or CellLocation(
        kernel.get_notebook_name(STARTUP_DIRECTORY), kernel.get_cell_id()
    )


def get_execution_id() -> str:
    """Return a value that differs between two executions of one cell."""
    return str(_execution_count) if _current_cell else kernel.get_request_id()
