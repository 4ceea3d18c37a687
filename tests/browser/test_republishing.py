"""Answers on a live site survive a new export of the edited notebook, and a download and load."""

import nbformat
import pytest
from playwright.sync_api import expect

from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.editions.own_course import write_notebook

expect.set_options(timeout=30_000)
IMPORTS = """from course_lib import practice
from course_lib.practice.marking import MultipleChoice, Number"""
CHOICE_SOURCE = """MultipleChoice(
    title="Halving", prompt="Wich change halves the bound?", solution="It is proportionel to 1/n.",
    right="Twice the data", wrong={"A new seed": "No seed is in the bound."},
)"""
EDITED_CHOICE_SOURCE = (
    CHOICE_SOURCE.replace("Wich", "Which")
    .replace("proportionel", "proportional")
    .replace('{"A new seed"', '{"Half the data": "That doubles it.", "Another seed"')
)
NUMBER_TEMPLATE = (
    'Number(id="q1", title="Sum", prompt="What is {0} + {0}?", answer=2 * {0}, solution="Add.")'
)


def publish_notebooks(directory, *cells):
    first_path = write_notebook(
        directory / "one.ipynb", "# One", IMPORTS, *cells, "practice.progress()"
    )
    notebook = nbformat.read(first_path, 4)
    notebook.nbformat_minor = 4  # no cell ids, so the export derives them from the source
    for cell in notebook.cells:
        del cell["id"]
    nbformat.write(notebook, first_path)
    second_path = write_notebook(
        directory / "two.ipynb", "# Two", IMPORTS, NUMBER_TEMPLATE.format(1)
    )
    export_site(directory / "site", [first_path, second_path], live=True)


def find_question(page, text):
    question = page.locator(".sgd-question", has_text=text)
    question.scroll_into_view_if_needed()
    return question


def assert_answers_restored(page):
    choice_question = find_question(page, "Which change")
    expect(choice_question.locator("[aria-pressed=true] span")).to_have_text("Another seed")
    expect(choice_question.locator(".sgd-verdict")).to_contain_text("No seed is in the bound.")
    expect(find_question(page, "1 + 1").locator(".sgd-verdict")).to_contain_text("✓ Right")
    expect(
        driver.wait_for_panel_idle(find_question(page, "5 + 5")).get_by_role("textbox")
    ).to_have_value("")
    table = page.locator(".sgd-progress")
    table.scroll_into_view_if_needed()
    expect(table.locator("tbody td:has(meter)")).to_have_text(["1 of 3", "0 of 1"])


@pytest.mark.slow
def test_answers_survive_publishing_an_edited_notebook(page, tmp_path):
    publish_notebooks(tmp_path, CHOICE_SOURCE, NUMBER_TEMPLATE.format(1))
    with driver.serve_directory(tmp_path / "site") as (origin, _):
        driver.open_live_page(page, f"{origin}/one.html")
        choice_question = find_question(page, "Wich change")
        choice_question.get_by_role("button", name="A new seed").click()
        expect(choice_question.locator(".sgd-verdict")).to_contain_text("Not right")
        number_question = find_question(page, "1 + 1")
        number_question.get_by_role("textbox").fill("2")
        number_question.get_by_role("button", name="Check").click()
        expect(number_question.locator(".sgd-verdict")).to_contain_text("✓ Right")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download my work").click()
        download.value.save_as(tmp_path / "answers.jsonl")

        renumbered = NUMBER_TEMPLATE.format(1).replace("q1", "q2")
        publish_notebooks(tmp_path, NUMBER_TEMPLATE.format(5), renumbered, EDITED_CHOICE_SOURCE)
        driver.open_live_page(page, f"{origin}/one.html")
        assert_answers_restored(page)

        page.evaluate("localStorage.clear()")
        driver.open_live_page(page, f"{origin}/one.html")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Load work").click()
        chooser.value.set_files(tmp_path / "answers.jsonl")
        assert_answers_restored(page)
