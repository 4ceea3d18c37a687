"""The documents that search indexes: one for each cell or section, tour stop and collapsed block."""

from collections.abc import Iterable, Iterator
from typing import Literal, TypedDict
from urllib.parse import quote

from turbohtml import Element

from course_lib.display.text import punctuate_title
from course_lib.editions.content.html_fragments import HEADING_SELECTOR
from course_lib.editions.site.lookup.excerpts import EXCERPT_SELECTOR
from course_lib.editions.site.lookup.plain_text import extract_text
from course_lib.editions.site.rendered_page import RenderedPage

type Kind = Literal[
    "statement", "term", "section", "text", "code", "picture", "tour", "question", "help"
]

# A statement in the reference is tagged "copy", and its heading links to the original.
CELL_SELECTOR = ".cell:not(.setup, .copy:has(> h4 > a))"


class SearchDocument(TypedDict):
    """`url` is "PAGE#CELL", with "?stop=N", "?details=N" or "?heading=N" for a part of the cell."""

    kind: Kind
    title: str
    text: str
    url: str
    pageTitle: str


type _Entry = tuple[Kind, str, str, str]  # the kind, title, text and query string


def build_search_documents(pages: Iterable[RenderedPage]) -> list[SearchDocument]:
    """Return the documents of `pages`, in order."""
    documents: list[SearchDocument] = []
    for page in pages:
        section_title = page.title
        for cell in page.parse_content().select(CELL_SELECTOR):
            anchor = cell.attr("id") or "further"  # only the summary of #further has no id
            for kind, title, text, query in _list_entries(cell, section_title):
                if kind == "section":
                    section_title = title
                if text or kind == "section":
                    url = f"{page.name}#{quote(anchor)}{query}"
                    documents.append(
                        SearchDocument(
                            kind=kind, title=title, text=text, url=url, pageTitle=page.title
                        )
                    )
    return documents


def _list_entries(cell: Element, section_title: str) -> Iterator[_Entry]:
    """Yield the entries of `cell`, removing each part from the tree once it has been indexed."""
    details_elements = cell.select("details")  # numbered before any part is removed
    cell.remove(".sgd-progress")
    for index, demo in enumerate(cell.select(".sgd-demo")):
        yield from _list_demo_entries(demo.extract(), is_linkable=index == 0)
    question = cell.select_one(".sgd-question")
    title = _get_question_title(question) if question else section_title
    for index, details in reversed(list(enumerate(details_elements))):  # the innermost first
        if details.closest(".cell"):
            summary = details.select_one("summary")
            is_help = details.closest(".sgd-question")
            label = extract_text(summary.extract()) if summary and is_help else ""
            text = extract_text(details.extract())
            if is_help:
                yield "help", f"{label}: {title}", text, f"?details={index}"
            else:
                yield "text", title, text, f"?details={index}"
    if question:
        question.remove(".sgd-option > b")
        parts = cell.select(".sgd-prompt, .sgd-option")
        yield "question", title, " ".join(map(extract_text, parts)), ""
    elif cell.has_class("code-cell"):
        yield "code", title, extract_text(cell), ""
    elif cell.matches(EXCERPT_SELECTOR) and (heading := cell.select_one(HEADING_SELECTOR)):
        yield _create_excerpt_entry(cell, heading)
    else:
        yield from _list_section_entries(cell, section_title)


def _list_demo_entries(demo: Element, is_linkable: bool) -> Iterator[_Entry]:
    """Yield the picture and each stop. A URL can set the stop of only a cell's first demo."""
    title = " ".join(map(extract_text, demo.select(".sgd-bar > b")))
    picture = demo.select_one(".sgd-front [aria-label]")
    description = (picture and picture.attr("aria-label")) or title
    yield "picture", title, description.removeprefix(f"{punctuate_title(title)} "), ""
    for number, stop in enumerate(demo.select(".sgd-words > div"), start=1):
        query = f"?stop={number}" if is_linkable else ""
        yield "tour", f"{title}, stop {number}", extract_text(stop), query


def _get_question_title(question: Element) -> str:
    title = question.select_one(".sgd-prompt strong")
    return extract_text(title).removesuffix(".") if title else "Question"


def _create_excerpt_entry(cell: Element, heading: Element) -> _Entry:
    """Return the entry of a term, or of a statement, whose title includes its bold name."""
    title = extract_text(heading.extract())
    if cell.has_class("term"):
        return "term", title, extract_text(cell), ""
    name = cell.select_one("p > strong:first-child")
    if name and extract_text(cell).startswith(extract_text(name)):
        title += f": {extract_text(name.extract()).removesuffix('.')}"
    return "statement", title, extract_text(cell), ""


def _list_section_entries(cell: Element, section_title: str) -> Iterator[_Entry]:
    """Yield the text before the first top-level heading of `cell`, and the section of each."""
    titles, bodies = [section_title], [Element("div")]
    for node in list(cell.children):
        if isinstance(node, Element) and node.matches(HEADING_SELECTOR):
            titles.append(extract_text(node))
            bodies.append(Element("div"))
        else:
            bodies[-1].append(node.extract())
    yield "text", section_title, extract_text(bodies[0]), ""
    for index, (title, body) in enumerate(zip(titles[1:], bodies[1:], strict=True)):
        yield "section", title, extract_text(body), f"?heading={index}"
