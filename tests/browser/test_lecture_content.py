"""`lecture` runs hidden cells without showing them, and applies the notebook's macros."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from tests.browser import driver

DEMO_SOURCE = r"""from dataclasses import replace
from course_lib import demos
replace(demos.theorem.twin_paths, title=r"Data $\D, \mathbb{R}, \hat{\mathbf{w}}$ " + str(n + m))"""
QUESTION_SOURCE = r"""from course_lib.practice.marking import Number
Number(title="Size", prompt=r"What is $|\D|$?", solution="One.", answer=1)"""
HTML_OUTPUT_SOURCE = """from IPython.display import HTML
HTML("<iframe /><b>shown</b><!-- secret")"""


@pytest.mark.slow
def test_hidden_cells_run_and_macros_apply(page, tmp_path):
    notes_metadata = {"slideshow": {"slide_type": "notes"}}
    cells = [
        new_markdown_cell("# secret\n$\\newcommand{\\D}{\\mathcal{D}}$", metadata=notes_metadata),
        new_code_cell("n = 40; print('secret')", metadata=notes_metadata),
        new_code_cell("m = 2; print('secret')", metadata={"tags": ["remove_output"]}),
        new_code_cell(DEMO_SOURCE),
        new_markdown_cell("# Week 1\n\n</div><textarea>"),
        new_code_cell(HTML_OUTPUT_SOURCE, metadata={"tags": ["remove-input"]}),
        new_code_cell(QUESTION_SOURCE),
        new_code_cell("raise KeyError('secret')", metadata=notes_metadata),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "mine.ipynb")
    with driver.Server(tmp_path, "lecture", "mine.ipynb") as server:
        response = page.goto(server.url(server.first_page))
        expect(page.locator(".current .sgd-bar")).to_contain_text("Data 𝒟, ℝ, 𝐰\u0302 42")
        expect(page.locator(".sgd-prompt math")).to_contain_text("𝒟")
        expect(page.locator(".slide.output b", has_text="shown")).to_have_count(1)
        expect(page.locator(".slide")).to_have_count(5)
        expect(page.locator(".failure")).to_contain_text("KeyError")
        assert "secret" not in response.text()
        page.goto("about:blank")
