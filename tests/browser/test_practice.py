"""Answers, drafts, code checks and the progress table, with real keyboard and mouse input."""

import json

import nbformat
import pytest
from playwright.sync_api import expect

from course_lib.editions import lessons
from tests.browser import driver

expect.set_options(timeout=30_000)
REVIEW_LESSON = lessons.find_lesson("11").name

GRID_SEARCH_SOURCE = """def worst_expansion(eta, beta):
    worst = 0.0
    for i in range(100_001):
        worst = max(worst, abs(1 - eta * beta * i / 100_000))
    return worst

questions.pitfalls.expansion.check(worst_expansion)"""
INFINITE_LOOP_SOURCE = GRID_SEARCH_SOURCE.replace("for i in range(100_001)", "while i := 1")


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser):
    home_directory = tmp_path_factory.mktemp("practice")
    with driver.Server(home_directory, "--dir", home_directory / "lessons") as server:
        server.lesson_directory = home_directory / "lessons"
        yield server


def test_jupyter_saves_a_code_check_when_no_panel_is_displayed(page, server):
    sources = [
        "from course_lib.practice import lessons as questions",
        INFINITE_LOOP_SOURCE,
        GRID_SEARCH_SOURCE,
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    notebook = nbformat.read(lessons.find_lesson("7"), 4)
    notebook.cells = cells
    nbformat.write(notebook, server.lesson_directory / "checks.ipynb")
    driver.open_notebook(page, server, "checks.ipynb")
    driver.click_menu(page, "Run", "Run All Cells")
    expect(page.locator(".jp-OutputArea-output")).to_contain_text(["Not marked", "Right"])
    lines = (server.lesson_directory / "answers.jsonl").read_text(encoding="utf-8").splitlines()
    records = [json.loads(line) for line in lines if line]
    assert [record["answer"] for record in records if record["id"] == "pitfalls.expansion"] == [
        "right"
    ]
    driver.stop_kernels(page, server)


@pytest.mark.slow
def test_jupyter_restores_a_draft_and_progress_links_to_a_question(page, server):
    wrong_record = {"version": 1, "id": "theorem.markov", "answer": "7", "time": 5}
    (server.lesson_directory / "answers.jsonl").write_text(
        json.dumps(wrong_record), encoding="utf-8"
    )
    driver.open_notebook(page, server, REVIEW_LESSON)
    driver.run_all(page)
    question = driver.scroll_to(page, ".sgd-question")
    question.get_by_label("Your answer").press_sequentially("0.09")
    driver.wait_for_panel_idle(question)
    driver.open_notebook(page, server, REVIEW_LESSON)
    driver.run_all(page)
    question = driver.scroll_to(page, ".sgd-question")
    expect(question.get_by_label("Your answer")).to_have_value("0.09")
    expect(question.locator(".sgd-verdict")).to_have_count(0)

    driver.scroll_to(page, ".sgd-progress").locator("li a").click()
    target_cell = page.locator(".jp-Notebook:visible .jp-Cell", has_text="questions.theorem.markov")
    expect(target_cell).to_be_in_viewport()
    driver.stop_kernels(page, server)


def test_site_grades_slow_code_but_not_an_infinite_loop(page, site):
    driver.open_live_page(page, site.get_url(7))
    cell = page.locator("#cell-07-24")
    for source, verdict in ((INFINITE_LOOP_SOURCE, "Not marked"), (GRID_SEARCH_SOURCE, "Right")):
        cell.locator("textarea").fill(source)
        cell.get_by_role("button", name="Run", exact=True).click()
        expect(cell.locator(".sgd-verdict")).to_contain_text(verdict)
    driver.open_live_page(page, site.get_url(7))
    exercise = page.locator(".sgd-question", has_text="worst_expansion")
    exercise.scroll_into_view_if_needed()
    expect(exercise.locator(".sgd-verdict")).to_contain_text("Right")


def test_site_restores_drafts_and_progress_links_to_a_question(page, site):
    driver.open_live_page(page, site.get_url(11))
    quiz = page.locator(".sgd-question").first
    generated_question = page.locator(".sgd-question").last
    quiz.get_by_label("Your answer").press_sequentially("7")
    quiz.get_by_role("button", name="Check").click()
    generated_question.get_by_role("button", name="New problem").click()
    prompt = driver.wait_for_panel_idle(generated_question).locator(".sgd-prompt").text_content()
    generated_question.get_by_label("Your answer").press_sequentially("0.5")
    driver.wait_for_panel_idle(generated_question)
    page.reload()
    generated_question.scroll_into_view_if_needed()
    expect(generated_question.get_by_label("Your answer")).to_have_value("0.5")
    expect(generated_question.locator(".sgd-prompt")).to_have_text(prompt)

    page.locator(".sgd-progress").scroll_into_view_if_needed()
    page.locator(".sgd-progress li a").click()
    expect(quiz).to_be_in_viewport()
