"""Running a lesson's `algorithm` cell, as shipped or with the change that the lesson suggests."""

from tests.catalogue import NOTEBOOKS, find_tagged_cells

PLAIN_TAGS = ([], ["setup"])


def run_algorithm_cell(notebook_name, old_text="", new_text=""):
    """Execute the cell with `old_text` replaced by `new_text`, and return its namespace.

    The lesson's other plain cells run too, as under Run All, since they share its global names.
    In that namespace, `plot_lines` returns `(x, curves)` and `plot_histogram` returns its samples,
    so a call of the cell's plotting function returns the values that it would plot.
    """
    (cell,) = find_tagged_cells(NOTEBOOKS[notebook_name], "algorithm")
    assert "cl." not in cell.source
    assert not old_text or cell.source.count(old_text) == 1
    namespace = {}
    for other_cell in NOTEBOOKS[notebook_name].cells:
        if other_cell is cell:
            exec(cell.source.replace(old_text, new_text), namespace)
        elif other_cell.cell_type == "code" and other_cell.metadata.get("tags", []) in PLAIN_TAGS:
            exec(other_cell.source, namespace)
    namespace["plot_lines"] = lambda x, curves, **options: (x, curves)
    namespace["plot_histogram"] = lambda samples, **options: samples
    return namespace


def get_suggested_change(notebook_name):
    """Return the code spans in the prompt of the cell that follows the `algorithm` cell."""
    notebook = NOTEBOOKS[notebook_name]
    (cell,) = find_tagged_cells(notebook, "algorithm")
    prompt, _ = notebook.cells[notebook.cells.index(cell) + 1].source.split("<details>")
    return prompt.split("`")[1::2]
