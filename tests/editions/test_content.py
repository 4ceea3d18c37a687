"""What is published of a notebook's cells: removed content, malformed HTML, macros and errors."""

import random

import nbformat
import pytest
import turbohtml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_lib.display import macros
from course_lib.editions.content import html_fragments, notebooks
from course_lib.editions.content.links import LinkResolver
from course_lib.editions.lecture import server
from course_lib.hosts.jupyter.session_macros import load_session_macros

HIDING_METADATA = [
    {"slideshow": {"slide_type": "notes"}},
    {"slideshow": {"slide_type": "skip"}},
    {"tags": ["remove-cell"]},
    {"tags": ["remove_cell"]},
]
MALFORMED_HTML = [
    *("<!-- a", "<iframe src='https://example.org' />", "<iframe>", "<div>", "</div>", "</main>"),
    *("<script>", "<script><!--<script>", "<textarea>", "<style>", "<plaintext>", "<table><td>"),
    *("<b>", "<a href='https://example.org'>", "<select>", "<svg>", "<math>", "<template>"),
    *("<img alt='", "<title>", "<details>", "<noscript>", "<xmp>", "<button>", "<![CDATA["),
]


@pytest.fixture
def read_cells(tmp_path):
    def write_and_read(*cells):
        nodes = [new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        nbformat.write(new_notebook(cells=nodes), tmp_path / "a.ipynb")
        return notebooks.read_notebook(tmp_path / "a.ipynb")

    return write_and_read


def publish_html(notebook, html):
    return LinkResolver({notebook: "a.html"}).rewrite_links(html, notebook.cells[0], notebook)


@pytest.mark.parametrize("metadata", HIDING_METADATA)
def test_hidden_cells_are_removed_but_their_macros_apply(read_cells, metadata):
    notes = new_markdown_cell("# Secret\n$\\def\\n{7} secret$", metadata=metadata)
    notebook = read_cells(notes, r"# Week $\n$", new_code_cell("1", metadata=metadata))
    assert (notebook.title, notebook.macros) == ("Week 7", [r"\def\n{7}"])
    assert [(cell.location[-6:], cell.tags) for cell in notebook.cells] == [
        ("cell 2", []),
        ("cell 3", ["remove-cell"]),
    ]
    setup, _, code = server.build_deck([notebook.path]).cells
    assert repr(notebook.macros) in setup.source
    assert (code.source, code.metadata.remove_output) == ("1", True)


@pytest.mark.parametrize(
    "source",
    [
        "<!-- <h1>secret</h1> $\\def\\secret{1}$ -->\n\nshown",
        "shown <!-- secret -- $5 -->",
        "shown\n\n<!--\nsecret\n\n# secret",
        "<div>shown<!-- secret $ --> $x$</div>",
        "<iframe src='https://example.org' /><!-- secret -->\n\nshown",
    ],
)
def test_markdown_comments_are_removed(read_cells, source):
    notebook = read_cells(source)
    assert "secret" not in f"{notebook.cells[0].html}{notebook.title}{notebook.macros}"
    assert "shown" in notebook.cells[0].html


def test_output_comments_are_removed_and_code_is_kept(read_cells):
    notebook = read_cells("`<!-- a -->`")
    assert "&lt;!-- a --&gt;" in notebook.cells[0].html
    html = "é😀\r\n<!--a--><template><!--b--></template><iframe/><p>c<!--d"
    expected = "é😀\n<template></template><iframe></iframe><p>c</p>"
    assert publish_html(notebook, html) == expected


def test_malformed_html_does_not_affect_the_rest_of_the_page(read_cells):
    rng = random.Random(0)
    sources = MALFORMED_HTML + ["x".join(rng.choices(MALFORMED_HTML, k=3)) for _ in range(200)]
    notebook = read_cells(*sources)
    for source, cell in zip(sources, notebook.cells, strict=True):
        for html in (cell.html, source):
            content = publish_html(notebook, html)
            page = turbohtml.parse(f"<!DOCTYPE html><main><div>{content}</div><hr></main>")
            assert page.select_one("body > main > div + hr"), source


def test_svg_mathml_and_json_are_unchanged(read_cells):
    html = (
        '<svg viewBox="0 0 1 1"><text><tspan dy="1">a &lt; b</tspan></text></svg>'
        '<math><mspace width="1em"></mspace><mo>&lt;</mo></math>'
        '<script type="application/json">{"a": "\\u003ca href=\\"b\\">&amp;"}</script>'
    )
    assert publish_html(read_cells("a"), html) == html


@pytest.mark.parametrize("html", ["<img src=fig.png>", "<IMG data-src='b' SRC = 'fig.png'>"])
def test_an_image_is_found_however_its_tag_is_written(read_cells, tmp_path, html):
    (tmp_path / "fig.png").write_bytes(b"png")
    notebook = read_cells(html)
    image = turbohtml.parse(publish_html(notebook, notebook.cells[0].html)).select_one("img")
    assert image.attr("src").startswith("files/")


def test_an_invalid_formula_is_reported_with_its_cell(read_cells):
    notebook = read_cells(r"$\nosuch x$")
    with pytest.raises(ValueError, match=r"a.ipynb, cell 1: \$\\nosuch x\$ cannot be set"):
        publish_html(notebook, notebook.cells[0].html)


def test_tables_are_wrapped_next_links_removed_and_headings_split():
    table = "<table><tbody></tbody></table>"
    assert html_fragments.wrap_tables(table) == f'<div class="table">{table}</div>'
    paragraph = '<p>See <a href="b.ipynb">B</a>.</p>'
    assert (
        html_fragments.remove_next_link(paragraph + paragraph.replace("See", "Next:")) == paragraph
    )
    assert html_fragments.split_heading("<h2>A</h2>b &lt;") == ("<h2>A</h2>", "b &lt;")


def test_a_kernel_reads_the_macros_of_its_session(read_cells, monkeypatch):
    notebook = read_cells(r"$\def\n{7}$ `$\def\m{8}$`")
    monkeypatch.setenv("JPY_SESSION_NAME", str(notebook.path))
    try:
        load_session_macros()
        assert macros.expand_macros(r"\n\m") == r"7\m"
    finally:
        macros.set_macros([])
