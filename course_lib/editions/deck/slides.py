"""Selecting the cells that become slides, both for `lecture` and for the site's Present."""

from collections.abc import Iterator
from dataclasses import dataclass

from turbohtml import Element

from course_lib.display.html import render_html
from course_lib.editions.content.html_fragments import HEADING_SELECTOR, parse_html
from course_lib.editions.content.notebooks import Cell, Notebook

SLIDE_TAGS = {"statement", "prediction", "demo", "proof", "slide"}
OUTPUT_REMOVAL_TAGS = {"remove-cell", "remove-output"}
SKIPPED_CODE_TAGS = {"exercise", "attempt"}  # not executed, unless the cell has a slide tag too


@dataclass(frozen=True)
class Slide:
    """Rendered Markdown, or a code cell. Unless `is_selected`, code shows only if it has a panel."""

    cell: Cell
    is_selected: bool = True
    html: str = ""
    stop: int | None = None  # the number of the tour's stop that is displayed beside the slide

    @property
    def attributes(self) -> str:
        """The HTML attributes of the slide's element, which deck.css and deck.js read."""
        kind = "output" if self.cell.is_code else "words"
        if "beside-picture" in self.cell.tags:
            return render_html(t'class="slide {kind}" data-beside="stop={self.stop or "all"}"')
        return render_html(t'class="slide {kind}"')


def iterate_slides(notebook: Notebook) -> Iterator[Slide]:
    """Yield the slides of `notebook`. If no cell has a slide tag, every cell is selected."""
    if notebook.is_reference:
        return
    is_untagged = not any(SLIDE_TAGS & set(cell.tags) for cell in notebook.cells)
    subject = ""  # the latest section heading that is not a proof's
    for cell in notebook.cells:
        tags = set(cell.tags)
        is_selected = is_untagged or bool(tags & SLIDE_TAGS)
        if cell.is_code:
            # A shipped lesson's demos need only its imports. A lecturer's may need any of their cells.
            may_be_needed = notebook.is_custom and not tags & SKIPPED_CODE_TAGS
            if is_selected or "setup" in tags or may_be_needed:
                yield Slide(cell, is_selected and not tags & OUTPUT_REMOVAL_TAGS)
        elif is_selected and cell.html.strip():
            steps = _split_proof(cell, subject) if "proof" in tags else [cell.html]
            stops = iter(cell.stops)
            yield from (Slide(cell, html=step, stop=next(stops, None)) for step in steps)
        for heading in cell.headings:
            if heading.level > 1 and not heading.html.startswith("Proof"):
                subject = heading.html


def _split_proof(proof: Cell, subject: str) -> list[str]:
    """Return the HTML of each step of `proof`, under a heading that names what is being proved."""
    nodes, heading = list(parse_html(proof.html.strip()).children), "Proof"
    if isinstance(nodes[0], Element) and nodes[0].matches(HEADING_SELECTOR):
        heading = nodes.pop(0).inner_html
    if heading == "Proof" and subject:
        heading = f"Proof · {subject}"
    steps = [""]
    for node in nodes:
        if node.html.startswith("<p><strong>Step"):
            steps.append("")
        steps[-1] += node.html
    return [
        render_html(t'<h3 class="proving">{heading:safe}</h3>{step:safe}')
        for step in steps
        if step.strip()
    ]
