"""Rewriting a notebook's links and embedded files to their URLs on the published site."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from turbohtml import Element

from course_lib.editions.content.html_fragments import parse_html
from course_lib.editions.content.notebooks import Cell, Notebook
from course_lib.hosts.rendering.math_check import find_typesetting_error

# For each attribute that embeds a file, the elements on which it does so.
EMBEDDING_ATTRIBUTES = {
    "src": "img, video, audio, source, track, iframe, embed",
    "poster": "video",
    "data": "object",
}


def resolve_local_path(url: str, notebook: Notebook) -> Path | None:
    """Return the file that `url` refers to in `notebook`, or None if it is remote or a fragment."""
    parts = urlsplit(url.strip())
    if parts.scheme or parts.netloc or not parts.path:
        return None
    return (notebook.path.parent / unquote(parts.path)).resolve()


def rewrite_embedded_files(
    html: str, notebook: Notebook, get_url: Callable[[Path, str], str]
) -> str:
    """Replace the URL of each local file embedded in `html` by `get_url(file, original_url)`."""
    root = parse_html(html)
    _rewrite_embedded_urls(root, notebook, get_url)
    return root.inner_html


def _rewrite_embedded_urls(
    root: Element, notebook: Notebook, get_url: Callable[[Path, str], str]
) -> None:
    for attribute, selector in EMBEDDING_ATTRIBUTES.items():
        for element in root.select(selector):
            url = element.attr(attribute) or ""
            if file := resolve_local_path(url, notebook):
                element.attrs[attribute] = get_url(file, url)


def rewrite_slide_links(html: str) -> str:
    """Turn the internal links of `html` into plain text, and open external ones in a new tab."""
    root = parse_html(html)
    for link in root.select("a[href]"):
        if urlsplit(link.attr("href") or "").netloc:
            link.attrs["target"] = "_blank"
        else:
            link.unwrap()
    return root.inner_html


class LinkResolver:
    """Resolves links between the `pages` of one site, and collects the files that they refer to."""

    def __init__(self, pages: dict[Notebook, str]) -> None:
        self.pages = pages
        self.files: dict[Path, str] = {}  # the path in the site, by the path on disk
        self.embedded_urls: dict[str, str] = {}  # the published URL, by the URL in the notebook
        self.broken_links: dict[str, None] = {}  # an ordered set of warnings for the author

    def get_url_map(self) -> dict[str, str]:
        """Return the table with which a page rewrites the URLs in output that Python sends later."""
        page_urls = {notebook.path.name: page for notebook, page in self.pages.items()}
        return self.embedded_urls | page_urls

    def publish_file(self, file: Path) -> str:
        """Add `file` to the site, and return its URL."""
        digest = hashlib.sha256(file.read_bytes()).hexdigest()[:10]
        return quote(self.files.setdefault(file, f"files/{digest}/{file.name}"))

    def rewrite_links(self, html: str, cell: Cell, notebook: Notebook) -> str:
        """Return `html` balanced, without comments, and with the URLs of the published site.

        A link to something that is not published becomes plain text. Raise ValueError for a formula
        that cannot be typeset, or an embedded file that does not exist.
        """
        root = parse_html(html)
        if error := find_typesetting_error(root):
            raise ValueError(f"{cell.location}: {error}")
        for link in root.select("a[href]"):
            target = self._resolve_link(link.attr("href") or "", cell, notebook)
            if target is None:
                link.unwrap()
            else:
                link.attrs["href"] = target

        def publish_embedded_file(file: Path, url: str) -> str:
            if not file.is_file():
                raise ValueError(f"{cell.location} shows {file}, but there is no such file.")
            self.embedded_urls[url] = self.publish_file(file)
            return self.embedded_urls[url]

        _rewrite_embedded_urls(root, notebook, publish_embedded_file)
        return root.inner_html

    def _resolve_link(self, url: str, cell: Cell, notebook: Notebook) -> str | None:
        """Return the published form of `url`, or None if its target is not published."""
        file, parts = resolve_local_path(url, notebook), urlsplit(url.strip())
        if parts.scheme or parts.netloc or parts.path in self.pages.values():
            return url
        if file and file.suffix != ".ipynb":
            if file.is_file():
                return self.publish_file(file) + (f"#{parts.fragment}" if parts.fragment else "")
            self.broken_links[f"{cell.location}: there is no file {unquote(parts.path)}"] = None
            return None
        target = self._find_notebook(file) if file else notebook
        if target is None:
            return None
        page = self.pages[target] if file else ""
        if parts.fragment and _has_anchor(target, unquote(parts.fragment)):
            return f"{page}#{parts.fragment}"
        if parts.fragment:
            self.broken_links[f"{cell.location}: there is no heading {unquote(url)}"] = None
        return page or None

    def _find_notebook(self, file: Path) -> Notebook | None:
        """Return the published notebook at `file`, or else one with the same file name.

        A link to the lecturer's copy of a lesson thus finds the shipped lesson, and vice versa.
        """
        same_path = [notebook for notebook in self.pages if notebook.path == file]
        same_name = [notebook for notebook in self.pages if notebook.path.name == file.name]
        return next(iter(same_path + same_name), None)


def _has_anchor(notebook: Notebook, anchor: str) -> bool:
    """Return whether `anchor` exists in `notebook`. A cell's anchor may end in a demo's settings."""
    return anchor in notebook.anchors or anchor.partition("?")[0] in notebook.cell_anchors
