"""Every published notebook on one page, to print as a set of notes."""

from urllib.parse import quote, unquote

from turbohtml import Element

from course_lib.editions import assets
from course_lib.editions.site.printing.instructions import remove_instructions
from course_lib.editions.site.rendered_page import RenderedPage

NOTES_PAGE_NAME = "all.notes.html"  # no notebook's page has a second dot, so none can collide
SCREEN_ONLY_SELECTOR = """
    .setup, .cell:has(.sgd-progress), .attempt .output, .sgd-demo > :not(.sgd-print),
    .sgd-question > :not(.sgd-prompt, .sgd-entry), .sgd-entry > :not(.sgd-option),
    button:not(.sgd-option), input, select, textarea
"""


def render_notes(pages: list[RenderedPage], course_title: str) -> str:
    """Return the HTML of the notes: a table of contents, then a chapter for each of `pages`."""
    page_names = {page.name for page in pages}
    chapters = [(page, _render_chapter(page, page_names)) for page in pages]
    template = assets.get_template("site/templates/notes.html.j2")
    return template.render(course_title=course_title, chapters=chapters)


def _render_chapter(page: RenderedPage, page_names: set[str]) -> str:
    content = page.parse_content()
    content.remove(SCREEN_ONLY_SELECTOR)
    for option in content.select("button.sgd-option"):
        option.insert_adjacent_html("afterend", f'<p class="sgd-option">{option.inner_html}</p>')
        option.extract()
    for element in content.select("details#further, details#further > summary"):
        if element.tag == "summary":
            element.tag = "div"
        else:
            element.unwrap()
    for details in content.select("details"):
        details.attrs["open"] = ""
    for scroll_container in content.select(".shown:has(table), .table, .code, pre.printed"):
        scroll_container.attrs["tabindex"] = "0"
    remove_instructions(content)
    _qualify_anchors(content, page.name, page_names)
    return content.inner_html


def _qualify_anchors(content: Element, page_name: str, page_names: set[str]) -> None:
    """Prefix each id with "PAGE/", and point links between pages at their targets in the notes."""
    for attribute, selector in (("id", "[id]:not(svg *)"), ("name", "a[name]")):
        for element in content.select(selector):
            element.attrs[attribute] = f"{page_name}/{element.attr(attribute)}"
    for link in content.select("a[href]"):
        path, _, fragment = (link.attr("href") or "").partition("#")
        if (target_name := unquote(path) or page_name) in page_names:
            anchor = fragment.partition("?")[0] if fragment.startswith("cell-") else fragment
            link.attrs["href"] = f"#{quote(target_name)}/{anchor}"
