"""A cell's HTML as a tree. Its serialization is balanced, so it cannot affect the rest of a page."""

import re

import turbohtml
from turbohtml import Comment, Element, ProcessingInstruction

HEADING_SELECTOR = "h1, h2, h3, h4, h5, h6"
RAW_TEXT_SELECTOR = "iframe, script, style, textarea, title, noembed, noframes, xmp"


def parse_html(html: str) -> Element:
    """Return an element whose children are the nodes of `html`, without its comments."""
    html = html.replace("\r\n", "\n")  # the parser's offsets count it as one character
    root = turbohtml.parse_fragment(html, source_locations=True)
    # HTML ignores the slash in <iframe … />, and would take the rest of the cell as its content.
    for element in root.select(RAW_TEXT_SELECTOR):
        if element.text and (location := element.source_location):
            end = location.start_tag.end_offset
            if html.endswith("/>", 0, end) and not html.startswith(f"</{element.tag}>", end):
                return parse_html(f"{html[:end]}</{element.tag}>{html[end:]}")
    for element in root.select("iframe"):  # its content is never rendered, and may hold comments
        element.clear()
    for element in root.select("plaintext"):  # it has no end tag
        element.tag = "pre"
    for node in list(root.descendants):
        if isinstance(node, Comment | ProcessingInstruction):
            node.extract()
    return root


def wrap_tables(html: str) -> str:
    """Put each table that has no attributes, as Markdown's have none, in a scrolling container."""
    root = parse_html(html)
    for table in root.select("table"):
        if not table.attrs:
            table.wrap(Element("div", {"class": "table"}))
    return root.inner_html


def remove_next_link(html: str) -> str:
    """Remove each paragraph that consists of "Next:" and a link to a notebook."""
    root = parse_html(html)
    for link in root.select('p > a[href$=".ipynb"]'):
        paragraph = link.parent
        if paragraph and re.fullmatch(
            rf"Next: (back to )?{re.escape(link.text)}\.?", paragraph.text
        ):
            paragraph.extract()
    return root.inner_html


def split_heading(html: str) -> tuple[str, str]:
    """Return the HTML of the first heading, or "" if there is none, and the remaining HTML."""
    root = parse_html(html)
    heading = root.select_one(HEADING_SELECTOR)
    return (heading.extract().html if heading else ""), root.inner_html
