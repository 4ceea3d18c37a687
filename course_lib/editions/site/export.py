"""Notebooks as a static site: a page and a deck of slides for each, and one deck of them all."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_lib.editions import assets, lessons
from course_lib.editions.archives import Files
from course_lib.editions.content.html_fragments import remove_next_link, split_heading, wrap_tables
from course_lib.editions.content.links import LinkResolver, rewrite_slide_links
from course_lib.editions.content.notebooks import Cell, Notebook, read_notebook
from course_lib.editions.deck.slides import Slide, iterate_slides
from course_lib.editions.site import output_directory
from course_lib.editions.site.downloads.files import Downloads, report_withheld_code
from course_lib.editions.site.execution.executed_notebook import execute_notebooks
from course_lib.editions.site.lookup.scripts import build_lookup_scripts
from course_lib.editions.site.printing.core_sheet import count_core_cells
from course_lib.editions.site.printing.instructions import remove_stop_instructions
from course_lib.editions.site.printing.notes import NOTES_PAGE_NAME, render_notes
from course_lib.editions.site.rendered_page import RenderedPage
from course_lib.editions.site.runtime import build
from course_lib.editions.site.runtime.build_cache import compute_digest
from course_lib.editions.site.scratch_cell import describe_scratch_cells, get_scratch_cell
from course_lib.hosts import read_panel_script
from course_lib.practice import syllabus

COMBINED_DECK_NAME = "slides.html"


def export_site(
    directory: Path,
    paths: Sequence[Path] = (),
    live: bool = False,
    title: str = lessons.COURSE_TITLE,
) -> Path:
    """Write the notebooks at `paths`, or all the shipped ones, to `directory`, and return its index page.

    If anything fails, an earlier site in `directory` is left unchanged.
    """
    output_directory.validate_directory(directory)
    links = LinkResolver(_assign_page_names(paths or lessons.list_shipped_notebooks()))
    files, runtime_config = build.build_live_files() if live else ({}, None)
    site = SiteRenderer(
        links, title, runtime_config, {Path(name).name: content for name, content in files.items()}
    )
    files |= _build_static_files() | {name: html.encode() for name, html in site.render_pages()}
    files |= {name: file.read_bytes() for file, name in links.files.items()} | site.data_files
    output_directory.replace_site(directory, files | site.downloads.files)
    for line in site.iterate_messages():
        print(line)
    return directory / "index.html"


def get_page_name(name: str) -> str:
    """Return the file name of the page for the notebook whose file name is `name`."""
    return re.sub(r"[^\w-]+", "-", Path(name).stem) + ".html"


def _assign_page_names(paths: Sequence[Path]) -> dict[Notebook, str]:
    page_names, used_names = {}, {"index.html", COMBINED_DECK_NAME}
    for path in dict.fromkeys(paths):
        name = get_page_name(path.name)
        while name.lower() in used_names:  # some file systems ignore case
            name = name.replace(".html", "-2.html")
        used_names.add(name.lower())
        page_names[read_notebook(path)] = name
    return page_names


class SiteRenderer:
    """Renders pages and decks. `runtime_config` locates Pyodide, and is None if the site is not live."""

    def __init__(
        self,
        links: LinkResolver,
        title: str,
        runtime_config: dict[str, Any] | None,
        runtime_files: Files,
    ) -> None:
        self.links, self.title, self.runtime_config = links, title, runtime_config
        self.page_stems = {
            notebook: page.removesuffix(".html") for notebook, page in links.pages.items()
        }
        self.executed = execute_notebooks(self.page_stems, runtime_files)
        self.downloads = Downloads(self.executed, self.page_stems)
        self.deck_names = {
            notebook: page.replace(".html", ".slides.html")
            for notebook, page in links.pages.items()
            if not notebook.is_reference
        }
        self.data_files: Files = {}  # what live cells read, by its path in the site
        self.syllabus = [
            {
                "page": page,
                "title": notebook.title,
                "questions": self.executed[notebook].list_questions(page),
            }
            for notebook, page in links.pages.items()
            if not notebook.is_reference
        ]
        syllabus.publish_syllabus(self.syllabus)
        try:
            self.outputs = {
                (notebook, cell.id): links.rewrite_links(
                    remove_stop_instructions(executed.render_output(cell)), cell, notebook
                )
                for notebook, executed in self.executed.items()
                for cell in executed.code_cells
            }
        finally:
            syllabus.publish_syllabus(None)

    def render_pages(self) -> Iterator[tuple[str, str]]:
        """Yield the name and text of each page and deck, and of each file derived from the pages."""
        pages = []
        for index, (notebook, name) in enumerate(self.links.pages.items()):
            html = self._render_page(notebook)
            pages.append(RenderedPage(name, notebook.title, html))
            yield name, html
            if index == 0:
                yield "index.html", html
            if notebook in self.deck_names:
                yield self.deck_names[notebook], self._render_deck([notebook], notebook.title, name)
        yield COMBINED_DECK_NAME, self._render_deck(list(self.deck_names), self.title, "index.html")
        yield NOTES_PAGE_NAME, render_notes(pages, self.title)
        yield from build_lookup_scripts(pages).items()

    def iterate_messages(self) -> Iterator[str]:
        for notebook, executed in self.executed.items():
            if notebook.is_custom:
                yield f"Published {notebook.path}"
                yield from (f"  {line}" for line in executed.report_cells())
                yield from (f"  {line}" for line in report_withheld_code(executed))
            yield from (
                f"Published {notebook.path.parent / name}" for name in executed.published_files
            )
        yield from (f"Published {file}" for file in self.links.files)
        yield from (
            f"A link that leads nowhere was left out. {link}" for link in self.links.broken_links
        )

    def _render_page(self, notebook: Notebook) -> str:
        cells = [
            cell for cell in notebook.cells if cell.is_code or "notebook-only" not in cell.tags
        ]
        fold_index = next(
            (index for index, cell in enumerate(cells) if cell.starts_going_further), len(cells)
        )

        def render_cell(cell: Cell) -> str:
            if cell.is_code:
                return self.outputs[notebook, cell.id]
            without_next = remove_next_link(cell.html)  # the page has a Next link of its own
            return wrap_tables(self.links.rewrite_links(without_next, cell, notebook))

        def highlight_source(cell: Cell) -> str:
            return highlight(cell.source, PythonLexer(), HtmlFormatter(nowrap=True))

        return assets.get_template("site/templates/page.html.j2").render(
            site=self,
            notebook=notebook,
            main_cells=cells[:fold_index],
            core_count=count_core_cells(cells[:fold_index]),
            further_cells=cells[fold_index:],
            sections=[heading for cell in cells for heading in cell.headings if heading.level == 2],
            render_cell=render_cell,
            highlight_source=highlight_source,
            split_heading=split_heading,
            scratch_cell=self.runtime_config and get_scratch_cell(notebook),
            data_urls=self._publish_data_files(notebook),
            executed=self.executed[notebook],
            boot=self._build_boot_config({notebook: ""}, saves_work=True),
            get_url_map=self.links.get_url_map,  # called last, after the cells have added images
        )

    def _render_deck(self, notebooks: list[Notebook], title: str, exit_url: str) -> str:
        prefixes = {notebook: f"{index}-" for index, notebook in enumerate(notebooks)}

        def render_slide(slide: Slide, notebook: Notebook) -> str:
            if not slide.cell.is_code:
                return self.links.rewrite_links(
                    rewrite_slide_links(slide.html), slide.cell, notebook
                )
            output = rewrite_slide_links(self.outputs[notebook, slide.cell.id])
            if not (slide.is_selected or "data-widget" in output):
                return ""
            return output.replace('data-widget="', f'data-widget="{prefixes[notebook]}')

        rendered_slides = [
            (index, notebook, slide, content)
            for index, notebook in enumerate(notebooks)
            for slide in iterate_slides(notebook)
            if (content := render_slide(slide, notebook))
        ]
        other_decks = {COMBINED_DECK_NAME: "All the slides"} | {
            name: notebook.title for notebook, name in self.deck_names.items()
        }
        return assets.get_template("site/templates/deck.html.j2").render(
            title=title,
            rendered_slides=rendered_slides,
            exit_url=exit_url,
            other_decks={} if exit_url == "index.html" else other_decks,
            boot=self._build_boot_config(prefixes, saves_work=False),
            get_url_map=self.links.embedded_urls.copy,
        )

    def _build_boot_config(
        self, prefixes: dict[Notebook, str], saves_work: bool
    ) -> dict[str, Any] | None:
        """Return the boot JSON of a page or deck. `prefixes` has each notebook's widget id prefix."""
        if not self.runtime_config:
            return None
        notebooks, formulas = [], dict[str, str]()
        for notebook, prefix in prefixes.items():
            executed = self.executed[notebook]
            formulas |= executed.kernel_run.formulas
            scratch_cells = describe_scratch_cells(notebook) if saves_work else []
            notebooks.append(
                {
                    "lesson": self.page_stems[notebook],
                    "own": notebook.is_custom,
                    "prefix": prefix,
                    "macros": notebook.macros,
                    "cells": executed.describe_cells() + scratch_cells,
                    "files": self._publish_data_files(notebook),
                }
            )
        return self.runtime_config | {
            "name": self.title if any(notebook.is_custom for notebook in self.executed) else "",
            "saves": saves_work,
            "syllabus": self.syllabus,
            "formulas": formulas,
            "notebooks": notebooks,
        }

    def _publish_data_files(self, notebook: Notebook) -> dict[str, str]:
        """Add the files that the live cells of `notebook` read, and return their URLs by name."""
        files = self.executed[notebook].published_files
        return {name: self._publish_data(name, content) for name, content in files.items()}

    def _publish_data(self, name: str, content: bytes) -> str:
        """Add a data file to the site, and return its URL."""
        path = f"files/{compute_digest({name: content})[:10]}/{Path(name).name}"
        self.data_files[path] = content
        return quote(path)


def _build_static_files() -> dict[str, bytes]:
    shared_css = assets.build_stylesheet(lambda font: f"fonts/{font}")
    highlighting_rules = [
        line
        for theme, style in (("light", "xcode"), ("dark", "github-dark"))
        for line in HtmlFormatter(style=style)
        .get_style_defs(f'[data-theme="{theme}"] .code')
        .splitlines()
        if ".code ." in line
    ]
    page_css = [
        assets.read_template_file(f"site/static/{name}.css") for name in ("site", "lookup", "print")
    ]
    texts = {
        "site.css": "\n".join([shared_css, *highlighting_rules, *page_css]),
        "slides.css": shared_css + assets.read_template_file("deck/deck.css"),
        "panel.js": read_panel_script("browser/prerendered.js"),
        "site.js": assets.read_template_file("site/static/site.js"),
        ".nojekyll": "",
    }
    texts["site.css"] += assets.read_template_file("site/static/downloads.css")
    fonts = {f"fonts/{font.name}": font.read_bytes() for font in assets.FONT_DIRECTORY.iterdir()}
    return fonts | {name: text.encode() for name, text in texts.items()}
