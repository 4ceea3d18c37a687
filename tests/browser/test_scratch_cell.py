"""The end of a page: the scratch cell, the highlighting of edited code, and the downloads."""

import zipfile
from types import SimpleNamespace

import nbformat
import pytest
from playwright.sync_api import expect

from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.editions.own_course import write_notebook

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def small_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("scratch")
    notebook = write_notebook(
        directory / "week 1.ipynb", "# Week 1", "for k in [6]:\n    n = 7 * k"
    )
    export_site(directory / "site", [notebook], live=True)
    with driver.serve_directory(directory / "site") as (url, request_log):
        yield SimpleNamespace(
            url=url, request_log=request_log, notebook=notebook, directory=directory / "site"
        )


def replace_code(cell, source):
    cell.locator("textarea").click()
    cell.page.keyboard.press("Control+a")
    cell.page.keyboard.insert_text(source)


def test_scratch_cell_plots_after_the_cells_above_and_is_saved(page, small_site):
    driver.open_live_page(page, small_site.url)
    cell = page.locator("#cell-sgd-scratch")
    cell.get_by_role("button", name="Run").click()
    expect(cell.get_by_role("slider")).to_be_enabled()
    source = "print(n)\nplot_lines(np.arange(3), {'mine': [1, n, 2]})"
    replace_code(cell, source)
    driver.open_live_page(page, small_site.url)
    expect(cell.locator("textarea")).to_have_value(source)
    expect(cell.locator(".code .nb")).to_have_text("print")
    cell.get_by_role("button", name="Run").click()
    expect(cell.locator(".printed")).to_have_text("42")
    expect(cell.locator(".sgd-demo")).to_contain_text("mine")
    assert driver.find_accessibility_violations(page, ".scratch, footer") == []


def test_edited_code_keeps_its_colors_and_stays_text(page, small_site):
    small_site.request_log.clear()
    driver.open_live_page(page, small_site.url)
    assert not any("/highlight.js" in path for path, _ in small_site.request_log)
    cell = page.locator(".code-cell").first
    keyword, read_color = cell.locator(".code .k").first, "e => getComputedStyle(e).color"
    expected_color = keyword.evaluate(read_color)
    source = "while '<img src=x>' < '&amp;': 0.00001 ** 2"
    replace_code(cell, source)
    expect(keyword).to_have_text("while")
    assert keyword.evaluate(read_color) == expected_color != cell.evaluate(read_color)
    assert cell.locator(".code > pre").text_content() == f"{source}\n"
    expect(cell.get_by_text("32 bits")).to_be_hidden()
    replace_code(cell, "np.arange(100_000).sum()")
    expect(cell.get_by_text("32 bits")).to_be_visible()


@pytest.mark.parametrize("is_live", [True, False], ids=["served", "from a file"])
def test_links_download_the_notebook_and_the_wheel(page, small_site, tmp_path, is_live):
    page.goto(small_site.url if is_live else export_site(tmp_path, [small_site.notebook]).as_uri())
    downloads = []
    for name in ("Download this notebook", "the course's package"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        downloads.append(download.value)
    notebook, wheel = downloads
    assert notebook.suggested_filename == "week 1.ipynb"
    assert nbformat.read(notebook.path(), 4).cells[0].source == "# Week 1"
    expect(page.locator("footer pre")).to_have_text(
        f"python -m pip install {wheel.suggested_filename}"
    )
    assert zipfile.ZipFile(wheel.path()).read("course_lib/__init__.py")
    assert page.locator(".scratch").count() == is_live


def test_scratch_cell_is_not_in_the_slides_or_the_notes(small_site):
    for name in ("slides.html", "all.notes.html"):
        assert "sgd-scratch" not in (small_site.directory / name).read_text(encoding="utf-8")
