"""Reading a notebook, shipped or custom, for the site and the slides."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode

from course_lib.editions import lessons
from course_lib.editions.content.html_fragments import HEADING_SELECTOR, parse_html
from course_lib.hosts.rendering import markdown
from course_lib.hosts.rendering.mathml import Typesetter

REMOVAL_TAGS = {"remove-cell", "remove-input", "remove-output"}
HIDDEN_SLIDE_TYPES = "notes", "skip"
KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
RETINA_PLOTS_MAGIC = "%config InlineBackend.figure_formats = ['retina']"  # slides enlarge plots

type Attachments = dict[str, dict[str, str]]  # base64 data, by file name and MIME type


@dataclass(frozen=True)
class Heading:
    level: int
    html: str
    anchor: str  # the id that JupyterLab generates, so that one link works in every edition


@dataclass(frozen=True)
class Cell:
    id: str
    location: str  # the file name and cell number, for messages
    is_code: bool
    source: str
    tags: list[str]
    stops: list[int]  # for each step of a proof, the tour's stop to display beside it
    outputs: list[NotebookNode]  # as stored in the file
    html: str  # the rendered Markdown; empty for code
    headings: list[Heading]
    attachments: Attachments  # only those that its Markdown refers to

    @property
    def starts_going_further(self) -> bool:
        return not self.is_code and self.source.lstrip().lower().startswith("## going further")


@dataclass(frozen=True, eq=False)
class Notebook:
    path: Path
    cells: list[Cell]
    title: str
    is_custom: bool  # True for a lecturer's notebook, False for a shipped one
    macros: list[str] = field(default_factory=list)  # TeX declarations in its Markdown

    @property
    def is_reference(self) -> bool:
        return self.path == lessons.get_reference_path()

    @cached_property
    def anchors(self) -> set[str | None]:
        """The `id` and `name` attributes in its Markdown."""
        return {
            element.attr(attribute)
            for cell in self.cells
            for element in parse_html(cell.html).select("[id], [name]")
            for attribute in ("id", "name")
        }

    @cached_property
    def cell_anchors(self) -> set[str]:
        """The `id` attribute of each cell's element on the page."""
        return {f"cell-{cell.id}" for cell in self.cells}


def read_notebook(path: Path) -> Notebook:
    """Parse the notebook at `path`, dropping raw cells and removed Markdown cells."""
    cells, id_counts, typesetter = list[Cell](), Counter[str](), Typesetter()
    macros: list[str] = []
    for cell_number, node in enumerate(_read_nodes(path), start=1):
        if node.cell_type == "raw":
            continue
        # Older notebooks have no ids. Saved code is keyed by id, so the fallback is deterministic.
        cell_id = node.get("id") or hashlib.sha256(node.source.encode()).hexdigest()[:8]
        id_counts[cell_id] += 1
        html, headings, attachments = (
            _render_markdown_cell(node, typesetter)
            if node.cell_type == "markdown"
            else ("", [], {})
        )
        tags = _normalize_tags(node)
        if node.cell_type == "markdown":
            macros += markdown.find_macros(node.source)
            if "remove-cell" in tags or "remove-input" in tags:
                continue
        cells.append(
            Cell(
                id=cell_id if id_counts[cell_id] == 1 else f"{cell_id}-{id_counts[cell_id]}",
                location=f"{path.name}, cell {cell_number}",
                is_code=node.cell_type == "code",
                source=node.source,
                tags=tags,
                stops=list(node.metadata.get("stops", [])),
                outputs=node.get("outputs", []),
                html=html,
                headings=headings,
                attachments=attachments,
            )
        )
    headings = [heading for cell in cells for heading in cell.headings if heading.level == 1]
    titles = filter(None, (parse_html(heading.html).text.strip() for heading in headings))
    return Notebook(
        path, cells, next(titles, path.stem), path not in lessons.list_shipped_notebooks(), macros
    )


def _normalize_tags(node: NotebookNode) -> list[str]:
    """Spell removal tags with hyphens, and tag speaker notes and skipped slides "remove-cell"."""
    spellings = {tag.replace("-", "_"): tag for tag in REMOVAL_TAGS}
    tags = [spellings.get(tag, tag) for tag in node.metadata.get("tags", [])]
    if (node.metadata.get("slideshow") or {}).get("slide_type") in HIDDEN_SLIDE_TYPES:
        tags.append("remove-cell")
    return list(dict.fromkeys(tags))


def _read_nodes(path: Path) -> list[NotebookNode]:
    try:
        notebook = nbformat.reader.reads(path.read_text(encoding="utf-8-sig"))
        nodes = nbformat.convert(notebook, 4).cells
        if all(isinstance(node.source, str) and node.cell_type for node in nodes):
            return nodes
    except FileNotFoundError:
        raise ValueError(f"There is no notebook at {path}. Check the path.") from None
    except ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError:
        pass
    raise ValueError(f"{path} is not a notebook, or is damaged. Open and save it in JupyterLab.")


def _render_markdown_cell(
    node: NotebookNode, typesetter: Typesetter
) -> tuple[str, list[Heading], Attachments]:
    """Return the HTML of `node`, its headings, and the attachments that the HTML inlines."""
    attachments: Attachments = {}
    root = parse_html(markdown.render_with_formulas(node.source, typesetter))
    for element in root.select("[src], [href], [poster]"):
        for attribute in ("src", "href", "poster"):
            scheme, _, name = (element.attr(attribute) or "").partition(":")
            if scheme == "attachment":
                for mime_type, data in node.get("attachments", {}).get(unquote(name), {}).items():
                    element.attrs[attribute] = f"data:{mime_type};base64,{data}"
                    attachments[unquote(name)] = {mime_type: data}
    headings = []
    # JupyterLab derives an anchor from the heading's text with its TeX source, not typeset.
    source_root = parse_html(markdown.render_with_formulas(node.source, escape))
    for element, source_heading in zip(
        root.select(HEADING_SELECTOR), source_root.select(HEADING_SELECTOR), strict=True
    ):
        anchor = element.attrs["id"] = element.attr("id") or source_heading.text.replace(" ", "-")
        headings.append(Heading(int(element.tag[1]), element.inner_html, anchor))
    return root.inner_html, headings, attachments
