"""The site and the deck, as files."""

import re
import shutil
import signal
import subprocess
import sys
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.cli import main
from course_lib.editions import lessons
from course_lib.editions.content import links, notebooks
from course_lib.editions.deck import slides
from course_lib.editions.lecture import server
from course_lib.editions.site import export, output_directory
from course_lib.editions.site.execution.browser_check import BrowserCheck, CellPlan
from course_lib.editions.site.runtime import build, pinned_packages
from tests.editions.corpus import mark_slow
from tests.editions.own_course import create_week_one, write_notebook


def read_files(directory):
    return {
        path.relative_to(directory): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }


@pytest.fixture
def existing_site(tmp_path, monkeypatch):
    """A site of one lesson, with a file of the user's own in it."""
    write_notebook(tmp_path / "00_start.ipynb", "# 0. Start")
    write_notebook(tmp_path / "reference.ipynb", "# Reference")
    monkeypatch.setattr(lessons, "NOTEBOOK_DIRECTORY", tmp_path)
    monkeypatch.setattr(pinned_packages, "get_cache_directory", lambda: tmp_path / "cache")
    directory = export.export_site(tmp_path / "site").parent
    (directory / "CNAME").write_bytes(b"mine")
    return directory


@pytest.mark.parametrize("fault", ["needs npm", "could not fetch", "expected hash", "No space"])
def test_failed_export_reports_cause_and_preserves_existing_site(
    existing_site, monkeypatch, capsys, fault
):
    def run_fake_npm(command, cwd, **_):
        Path(cwd, "package.tgz").write_bytes(b"something else")
        return subprocess.CompletedProcess(command, fault == "could not fetch")

    def write_to_full_disk(path, content, write=Path.write_bytes):
        write(path, content[:10])
        if b"<html" in content:
            raise OSError(28, "No space left on device")

    expected_files = read_files(existing_site)
    monkeypatch.setattr(shutil, "which", lambda _: None if fault == "needs npm" else "npm")
    monkeypatch.setattr(subprocess, "run", run_fake_npm)
    monkeypatch.setattr(
        Path, "write_bytes", write_to_full_disk if fault == "No space" else Path.write_bytes
    )
    assert run_export(existing_site, *([] if fault == "No space" else ["--live"])) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert fault in line
    assert read_files(existing_site) == expected_files


def test_export_deletes_only_previously_exported_files(existing_site, monkeypatch):
    expected_files = read_files(existing_site)
    monkeypatch.setattr(
        build, "build_live_files", lambda: ({"runtime-1/engine.wasm": b"1"}, {"head": ""})
    )
    monkeypatch.setattr(
        BrowserCheck, "create_plan", lambda check: dict.fromkeys(check.cells, CellPlan(""))
    )
    export.export_site(existing_site, live=True)
    assert len(list(existing_site.glob("runtime-*/engine.wasm"))) == 1
    export.export_site(existing_site)
    assert read_files(existing_site) == expected_files
    assert not list(existing_site.glob("runtime-*"))


def run_export(directory, *arguments):
    return main(["export", str(directory), *map(str, arguments)])


def find_broken_links(directory):
    pages = {page.name: page.read_text(encoding="utf-8") for page in directory.glob("*.html")}
    for name, html in pages.items():
        html = re.sub("<script.*?</script>", "", html, flags=re.S)
        for href in re.findall(r'<(?:a|img|link)\s[^>]*?(?:href|src)="(.*?)"', html):
            url = urlsplit(unescape(href))
            path, anchor = unquote(url.path) or name, unquote(url.fragment)
            if url.scheme:
                continue
            if not (directory / path).is_file() or (anchor and f'id="{anchor}"' not in pages[path]):
                yield name, href


def test_every_link_in_the_shipped_notebooks_resolves():
    page_names = export._assign_page_names(lessons.list_shipped_notebooks())
    resolver = links.LinkResolver(page_names)
    for notebook in page_names:
        for cell in notebook.cells:
            assert resolver.rewrite_links(cell.html, cell, notebook).count(
                "<a "
            ) == cell.html.count("<a ")
    assert list(resolver.broken_links) == []


def test_reference_is_the_last_page_and_has_no_slides(existing_site, capsys):
    page = (existing_site / "reference.html").read_text(encoding="utf-8")
    assert re.findall(r'data-done="(.*?)"', page) == ["00_start.html", "reference.html"]
    assert 'id="present"' not in page
    assert [path.name for path in existing_site.glob("*.slides.html")] == ["00_start.slides.html"]
    for name in ("slides.html", "00_start.slides.html"):
        assert "Reference" not in (existing_site / name).read_text(encoding="utf-8")
    assert run_export(existing_site, "reference") == 0
    assert "Published" not in capsys.readouterr().out
    assert list(find_broken_links(existing_site)) == []


def test_custom_site_contains_only_selected_notebooks_and_linked_files(tmp_path, capsys):
    week = create_week_one(tmp_path / "mine")
    assert run_export(tmp_path / "site", week.with_suffix(""), "--title", "A <b> course", 3) == 0
    files, stdout = read_files(tmp_path / "site"), capsys.readouterr().out
    page = files[Path("index.html")].decode()
    assert page == files[Path("week-1.html")].decode()
    assert list(find_broken_links(tmp_path / "site")) == []
    assert "<title>Week 1 · A &lt;b&gt; course</title>" in page
    assert re.findall(r'data-done="(.*?)"', page) == ["week-1.html", "03_the_theorem.html"]
    assert 'href="03_the_theorem.html" rel="next"' in page
    assert 'rel="next"' not in files[Path("03_the_theorem.html")].decode()
    assert re.findall(r'<th scope="row">(?:<a.*?>)?(.*?)<', page) == ["Week 1", "3. The theorem"]

    published = {name.name for name in files if name.parts[0] == "files"}
    assert published == {"my square.png", "notes.txt"}
    assert all(name in stdout for name in published)
    assert not any(b"secret" in content for content in files.values())
    assert '<pre class="printed">44' in page
    assert page.count('src="data:image/png') == 2  # the pasted image and the plot
    assert "Text(0.5" not in page


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        *mark_slow(
            ("import pandas as pd\npd.read_csv('none.csv')", "FileNotFoundError"),
            ("import pandas as pd\ndemos.one_step(n=len(pd.Series(range(5))))", "needs pandas"),
            ("import ipywidgets\nipywidgets.IntSlider()", "only in Jupyter"),
            ("![a](none.png)", "no such file"),
            (r"## $\nosuch$", r"$\nosuch$ cannot be set"),
        ),
    ],
)
def test_failing_cell_aborts_export_with_its_location(tmp_path, capsys, cell, message):
    notebook_path = write_notebook(tmp_path / "mine.ipynb", "from course_lib import demos", cell)
    assert run_export(tmp_path / "site", notebook_path, "--live") == 1
    assert re.search(f"mine.ipynb, cell 2.*{re.escape(message)}", capsys.readouterr().err)
    assert not (tmp_path / "site").exists()


def test_notebooks_with_equal_names_get_distinct_pages(tmp_path):
    (tmp_path / "b").mkdir()
    paths = [
        write_notebook(tmp_path / name, f"# {name}") for name in ("index.ipynb", "b/index.ipynb")
    ]
    assert run_export(tmp_path / "site", *paths, paths[0]) == 0
    page = (tmp_path / "site/index.html").read_text(encoding="utf-8")
    assert len(set(re.findall(r'data-done="(.*?)"', page))) == 2
    assert list(find_broken_links(tmp_path / "site")) == []


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no such signal")
def test_sighup_removes_staging_directory(tmp_path):
    script = (
        "import os, pathlib, signal, sys; from course_lib.cli import main;"
        "pathlib.Path.write_bytes = lambda *_: os.kill(os.getpid(), signal.SIGHUP);"
        "sys.exit(main(sys.argv[1:]))"
    )
    arguments = ["export", tmp_path / "site", write_notebook(tmp_path / "a.ipynb", "# A")]
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == 130
    assert list((tmp_path / "site").iterdir()) == []
    (tmp_path / "site" / output_directory.STAGING_NAME).mkdir()  # as after a killed export
    assert run_export(*arguments[1:]) == 0
    assert not (tmp_path / "site" / output_directory.STAGING_NAME).exists()


def test_path_argument_never_resolves_to_a_shipped_lesson(tmp_path):
    notebook_path = tmp_path / "03_the_theorem"
    with pytest.raises(ValueError, match="no notebook at"):
        lessons.resolve_notebook(str(notebook_path))
    assert write_notebook(
        notebook_path.with_suffix(".ipynb"), "# Mine"
    ) == lessons.resolve_notebook(str(notebook_path))
    assert lessons.resolve_notebook("03_the_theorem") == lessons.find_lesson("3")


def test_each_step_of_a_proof_is_a_slide_that_names_its_statement(tmp_path):
    metadata = {"tags": ["proof", "beside-picture"], "stops": [2, 3]}
    proof = new_markdown_cell(
        "#### Proof\n\n**Step 1.** A\n\nB\n\n**Step 2.** C", metadata=metadata
    )
    unused = new_code_cell("0", metadata={"tags": ["exercise"]})
    notebook = notebooks.read_notebook(
        write_notebook(tmp_path / "a.ipynb", "## The wedge", "x = 1", unused, proof)
    )
    code, *steps = slides.iterate_slides(notebook)
    assert (code.cell.source, code.is_selected) == ("x = 1", False)
    assert [(re.sub("<.*?>|\n", "", step.html), step.stop) for step in steps] == [
        ("Proof · The wedgeStep 1. AB", 2),
        ("Proof · The wedgeStep 2. C", 3),
    ]


def test_untagged_notebook_selects_every_cell_and_inlines_images(tmp_path):
    (tmp_path / "my plot.png").write_bytes(b"png")
    notebook_path = write_notebook(tmp_path / "mine.ipynb", "![plot](my%20plot.png)", "print(1)")
    _, markdown_cell, code = server.build_deck([notebook_path]).cells
    assert "data:image/png;base64,cG5n" in markdown_cell.metadata.html
    assert code.metadata.is_selected


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff", b"{}", b'{"nbformat": 4, "cells": [{}]}'])
def test_invalid_notebook_error_names_the_file(tmp_path, content):
    (tmp_path / "mine.ipynb").write_bytes(content)
    with pytest.raises(ValueError, match=r"mine\.ipynb is not a notebook"):
        notebooks.read_notebook(tmp_path / "mine.ipynb")
    assert (
        "is not a notebook" in server.build_deck([tmp_path / "mine.ipynb"]).cells[0].metadata.html
    )
