"""Exported outputs, outputs of Run on the page, and a plain kernel's outputs are equal."""

import random
from types import SimpleNamespace

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_notebook
from playwright.sync_api import expect

from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.editions.corpus import CORPUS, SECRET, generate_case

CASES = CORPUS | {f"random-{seed}": generate_case(seed) for seed in range(3)}


def write_case(root, name):
    directory = root / name / "notebook"
    directory.mkdir(parents=True)
    for file_name, text in CASES[name].files.items():
        (directory / file_name).parent.mkdir(exist_ok=True)
        (directory / file_name).write_text(text, encoding="utf-8")
    nbformat.write(new_notebook(cells=CASES[name].create_nodes()), directory / f"{name}.ipynb")
    return directory / f"{name}.ipynb"


def run_in_plain_kernel(path):
    """Return the whitespace-separated tokens that each cell prints or displays as text."""
    notebook = NotebookClient(nbformat.read(path, 4)).execute(cwd=path.parent)
    return [
        " ".join(
            output.get("text") or output.data["text/plain"]
            for output in cell.outputs
            if output.get("name") != "stderr" and "image/png" not in output.get("data", ())
        ).split()
        for cell in notebook.cells
    ]


def read_data_files(directory):
    return {
        path.relative_to(directory): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and path.suffix != ".ipynb"
    }


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    sources, directory = tmp_path_factory.mktemp("sources"), tmp_path_factory.mktemp("site")
    export_site(directory, [write_case(sources, name) for name in CASES], live=True)
    with driver.serve_directory(directory) as (origin, _):
        yield SimpleNamespace(origin=origin, directory=directory, sources=sources)


@pytest.mark.parametrize("name", CASES)
def test_page_and_run_agree_with_a_plain_kernel(page, site, tmp_path, name):
    expected = run_in_plain_kernel(write_case(tmp_path, name))
    assert read_data_files(site.sources / name) == read_data_files(tmp_path / name)
    driver.open_live_page(page, f"{site.origin}/{name}.html")
    cells = page.locator(".code-cell").all()
    assert [cell.locator(".output").inner_text().split() for cell in cells] == expected

    for cell, (source, still_reason) in zip(cells, CASES[name].cells, strict=True):
        if still_reason is not None:
            notice = f"This cell {still_reason}, so" if still_reason else "Run"
            assert cell.locator(".tools").first.inner_text().startswith(notice), source
    live_indices = [index for index, cell in enumerate(cells) if cell.locator(".run").count()]
    assert live_indices
    for index in random.Random(name).sample(live_indices * 2, 2 * len(live_indices)):
        output, button = cells[index].locator(".output"), cells[index].locator(".run")
        output.evaluate("element => element.textContent = 'not run'")
        button.click()
        expect(output).not_to_have_text("not run", timeout=60_000)
        assert output.inner_text().split() == expected[index], CASES[name].cells[index]


def test_only_the_files_that_live_cells_read_are_published(site):
    files = read_data_files(site.directory)
    expected = {name for case in CASES.values() for name in case.published_files}
    assert {path.name for path in files if path.parts[0] == "files"} == expected
    assert [path for path, content in files.items() if SECRET.encode() in content] == []
