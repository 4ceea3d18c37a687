"""The copy of a notebook that its page offers: it has nothing that the page does not publish.

It is built from an allowlist, so it has no outputs, no widget state and no private metadata.
"""

import ast
import re

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_lib.editions.content.comments import strip_markdown_comments, strip_python_comments
from course_lib.editions.content.notebooks import KERNELSPEC, REMOVAL_TAGS, Cell, Notebook
from course_lib.editions.site.execution.executed_notebook import ExecutedNotebook
from course_lib.editions.site.execution.kernel_run import hides_input
from course_lib.hosts.rendering import markdown

WITHHELD_CODE = "# The code of this cell is not published."
VALID_CELL_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
DOTTED_NAME = re.compile(r"\w+(\.\w+)*")


def build_public_notebook(executed: ExecutedNotebook, wheel_name: str) -> bytes:
    """Return the .ipynb file. If its code needs the course, it says how to install `wheel_name`."""
    notebook, nodes = executed.notebook, []
    for cell in notebook.cells:
        if not cell.is_code:
            if "notebook-only" not in cell.tags:
                nodes.append(create_markdown_node(cell))
        elif (source := select_public_source(executed, cell)) or "remove-cell" not in cell.tags:
            if "setup" in cell.tags and source:
                source = _add_install_note(source, wheel_name)
            node = create_code_node(cell, WITHHELD_CODE if source is None else source)
            if source and _is_collapsed(executed, cell):
                node.metadata.jupyter = {"source_hidden": True}
            nodes.append(node)
    if any("course_lib" in node.source for node in nodes if node.cell_type == "code"):
        index = 1 if nodes[0].cell_type == "markdown" else 0  # after the title
        nodes.insert(index, _create_install_node(wheel_name))
    return serialize_notebook(notebook, nodes)


def select_public_source(executed: ExecutedNotebook, cell: Cell) -> str | None:
    """Return the code of `cell` that may be downloaded, or None if all of it is withheld.

    Of hidden code, that is what a live page has to carry anyway. A reading edition carries none,
    so its notebook never reveals the answer to a lecturer's question.
    """
    if executed.shows_source(cell) or not (hides_input(cell) or executed.notebook.is_custom):
        return cell.source
    if executed.plan and executed.plan[cell.id].source:
        return strip_python_comments(executed.plan[cell.id].source)
    if hides_input(cell) or not _is_expression(cell.source):
        return None
    # A cell that is tagged as a demo or an exercise, and only displays it.
    source, record = strip_python_comments(cell.source), executed.kernel_run.cells[cell.id]
    has_question = record.defines_question or any(panel.get("question") for panel in record.panels)
    return source if DOTTED_NAME.fullmatch(source.strip()) or not has_question else None


def _is_expression(source: str) -> bool:
    try:
        return bool(ast.parse(source, mode="eval"))
    except SyntaxError:
        return False


def _is_collapsed(executed: ExecutedNotebook, cell: Cell) -> bool:
    return hides_input(cell) or executed.kernel_run.cells[cell.id].defines_question


def create_markdown_node(cell: Cell) -> NotebookNode:
    """Return `cell` without its comments, and with only the attachments that it displays."""
    node = _copy_public_fields(cell, new_markdown_cell(strip_markdown_comments(cell.source)))
    if cell.attachments:
        node.attachments = cell.attachments
    return node


def create_code_node(cell: Cell, source: str) -> NotebookNode:
    return _copy_public_fields(cell, new_code_cell(source))


def _copy_public_fields(cell: Cell, node: NotebookNode) -> NotebookNode:
    node.id = cell.id
    if tags := [tag for tag in cell.tags if tag not in REMOVAL_TAGS]:
        node.metadata.tags = tags
    if cell.stops:
        node.metadata.stops = cell.stops
    if cell.starts_going_further:
        node.metadata["jp-MarkdownHeadingCollapsed"] = True
    return node


def serialize_notebook(notebook: Notebook, nodes: list[NotebookNode]) -> bytes:
    """Return an .ipynb file of `nodes`, after the macros that removed cells of `notebook` declare."""
    sources = (node.source for node in nodes if node.cell_type == "markdown")
    declared = {macro for source in sources for macro in markdown.find_macros(source)}
    if missing := [macro for macro in notebook.macros if macro not in declared]:
        nodes = [new_markdown_cell(f"${''.join(missing)}$", id="sgd-macros"), *nodes]
    used_ids = set()
    for index, node in enumerate(nodes):
        if node.id in used_ids or not VALID_CELL_ID.fullmatch(node.id):
            node.id = f"sgd-cell-{index}"
        used_ids.add(node.id)
    metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    return f"{nbformat.writes(new_notebook(cells=nodes, metadata=metadata))}\n".encode()


def _create_install_node(wheel_name: str) -> NotebookNode:
    return new_markdown_cell(
        "This notebook needs the course's package, and Python 3.14 or newer. If it is not installed, "
        "download it from the foot of the page that offered this notebook. Put it beside the "
        f"notebook, run `%pip install {wheel_name}` in a cell, and restart the kernel. "
        "Then choose **Run → Run All Cells**.",
        id="sgd-install",
    )


def _add_install_note(source: str, wheel_name: str) -> str:
    """Extend the notes that a lesson's `setup` cell adds to a ModuleNotFoundError."""
    notes = (
        '    error.add_note("Or download it from the foot of this lesson\'s web page, and run")\n'
        f'    error.add_note("`%pip install {wheel_name}` beside it.")\n'
    )
    return re.sub(r"(?m)^    error\.add_note\(.*\n(?=    raise$)", rf"\g<0>{notes}", source)
