"""Finding the cells at the top of a notebook that print as a two-column summary sheet."""

from itertools import takewhile

from course_lib.editions.content.notebooks import Cell

MAX_HEADING_CELL_COUNT = 2  # the title and a section heading need no tag


def count_core_cells(cells: list[Cell]) -> int:
    """Return the length of the leading run of Markdown `cells` tagged "core", with its headings."""
    markdown_cells = list(takewhile(lambda cell: not cell.is_code, cells))
    for start_index in reversed(range(MAX_HEADING_CELL_COUNT + 1)):
        if run := list(takewhile(lambda cell: "core" in cell.tags, markdown_cells[start_index:])):
            return start_index + len(run)
    return 0
