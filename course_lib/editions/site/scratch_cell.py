"""The scratch cell that ends a live page. Its code is saved like that of any edited cell."""

from dataclasses import asdict
from typing import Any

from course_lib.editions.content.notebooks import Notebook
from course_lib.hosts.browser.runner import PublishedCell

# A cell of their own, so that the names stay defined when the learner replaces the example.
IMPORTS_CELL = PublishedCell(
    "sgd-scratch-imports",
    "import numpy as np\nfrom course_lib.display import add_sliders, plot_histogram, plot_lines",
    is_editable=False,
)
# Learners store this id. If the source changes, each who has edited it is asked which to keep.
SCRATCH_CELL = PublishedCell(
    "sgd-scratch",
    """\
def plot_steps(power):
    t = np.arange(1, 51)
    return plot_lines(t, {"step size": 1 / t**power}, xlabel="t")


add_sliders(plot_steps, power=np.linspace(0, 1, 11))""",
)


def get_scratch_cell(notebook: Notebook) -> PublishedCell | None:
    """Return the scratch cell, or None if `notebook` has no code."""
    return SCRATCH_CELL if any(cell.is_code for cell in notebook.cells) else None


def describe_scratch_cells(notebook: Notebook) -> list[dict[str, Any]]:
    """Return the cells that follow those of `notebook` in its page's boot JSON."""
    return [asdict(IMPORTS_CELL), asdict(SCRATCH_CELL)] if get_scratch_cell(notebook) else []
