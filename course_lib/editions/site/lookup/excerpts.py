"""Excerpts: the numbered statements and glossary terms that a link opens in a pop-up."""

from collections.abc import Iterable
from typing import TypedDict

from turbohtml import Element

from course_lib.editions.content.html_fragments import HEADING_SELECTOR
from course_lib.editions.site.lookup.plain_text import extract_text
from course_lib.editions.site.rendered_page import RenderedPage

EXCERPT_SELECTOR = ".markdown-cell:is(.numbered, .term)"


class Excerpt(TypedDict):
    label: str  # such as "Lemma 2.5" or "Coupling"
    pageTitle: str
    html: str


def extract_excerpts(pages: Iterable[RenderedPage]) -> dict[str, Excerpt]:
    """Return the excerpts by the key "PAGE#ANCHOR", in which the anchor is not URL-encoded."""
    excerpts: dict[str, Excerpt] = {}
    for page in pages:
        for cell in page.parse_content().select(EXCERPT_SELECTOR):
            if heading := cell.select_one(HEADING_SELECTOR):
                key = f"{page.name}#{heading.attr('id')}"
                html = _make_portable(cell, page.name)
                excerpt = Excerpt(label=extract_text(heading), pageTitle=page.title, html=html)
                excerpts.setdefault(key, excerpt)  # a browser also takes the first of equal ids
    return excerpts


def _make_portable(cell: Element, page_name: str) -> str:
    """Return the content of `cell` for use on any page: with no ids or page-relative links."""
    for link in cell.select('a[href^="#"]'):
        link.attrs["href"] = f"{page_name}{link.attr('href')}"
    for element in cell.select("[id]:not(svg *)"):
        del element.attrs["id"]
    return cell.inner_html
