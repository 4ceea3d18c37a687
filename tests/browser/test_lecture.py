"""The lecture view, with the network blocked."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from course_lib.editions import lessons
from course_lib.editions.content import notebooks
from course_lib.editions.lecture.server import build_deck
from tests.browser import driver
from tests.catalogue import NOTEBOOKS, find_tagged_cells

expect.set_options(timeout=30_000)
VIEWPORT_SIZES = [(1024, 768), (1280, 720), (1920, 1080)]
WAIT_TWO_FRAMES_JS = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser):
    with driver.Server(tmp_path_factory.mktemp("lecture"), "lecture", "0", "3") as server:
        yield server


def wait_for_deck(page, *paths):
    cells = build_deck(paths).cells
    expected_panel_count = sum(
        cell.cell_type == "code" and cell.metadata.get("asked_for", False) for cell in cells
    )
    expect(page.locator(".current")).to_be_visible()
    expect(page.locator(".slide .sgd")).to_have_count(expected_panel_count)
    page.evaluate("document.fonts.ready")


def assert_slide_fits(page, slide_number):
    for width, height in VIEWPORT_SIZES:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate(WAIT_TWO_FRAMES_JS)
        for slide in page.locator(".current, .companion").all():
            overflow = slide.evaluate(
                "e => [e.scrollHeight - e.clientHeight, e.scrollWidth - e.clientWidth]"
            )
            assert max(overflow) <= 2, (slide_number, width)
            if slide.locator(".sgd-demo").count():
                driver.wait_for_panel_idle(slide.locator(".sgd-demo"))
                assert slide.locator(".sgd-front").bounding_box()["height"] > 0.3 * height, (
                    slide_number,
                    width,
                )
                assert driver.find_clipped_elements(slide) == []
            else:
                font_size = slide.evaluate("e => parseFloat(getComputedStyle(e).fontSize)")
                assert font_size >= height / 44, (slide_number, width)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name[:2] == "03" else pytest.mark.slow) for name in NOTEBOOKS],
)
def test_every_slide_fits_with_answers_shown_and_details_open(page, server, name):
    page.goto(server.url(f"/voila/render/{name}"))
    wait_for_deck(page, lessons.NOTEBOOK_DIRECTORY / name)
    assert driver.find_raw_tex(page.locator("#rendered_cells")) == []
    slide_count = page.locator(".slide").count()
    for slide_number in range(1, slide_count + 1):
        expect(page.locator("#position")).to_have_text(f"{slide_number} / {slide_count}")
        slide = page.locator(".current")
        for summary in slide.locator("summary").all():
            summary.click()
        for option in slide.locator(".sgd-option").all():
            option.click()
            driver.wait_for_panel_idle(slide.locator(".sgd"))
            assert_slide_fits(page, slide_number)
        for answer_input in slide.locator("[data-event=answer]").all():
            answer_input.fill("1")
            slide.locator("[data-event=check]").click()
            expect(slide.locator(".sgd-verdict")).to_be_visible()
        assert_slide_fits(page, slide_number)
        while slide.locator("[data-turn='1']").count():
            page.keyboard.press("PageDown")
            driver.wait_for_panel_idle(slide.locator(".sgd"))
            assert_slide_fits(page, slide_number)
        page.keyboard.press("PageDown")
    page.goto("about:blank")  # leaving the page stops its kernel


def test_slide_navigation_and_sliders_do_not_conflict(page, server):
    lesson_paths = lessons.find_lesson("0"), lessons.find_lesson("3")
    page.goto(server.url(server.first_page))
    wait_for_deck(page, *lesson_paths)
    position, demo = page.locator("#position"), page.locator(".sgd-demo").first
    slider = demo.get_by_role("slider", name="sample size n")
    n_input = demo.locator("[type=text][data-name=n]")
    page.locator("#forward").click()
    expect(position).to_contain_text("2 /")
    driver.open_explore_view(demo)
    n_input.click()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(n_input).to_have_value("20")
    page.keyboard.press("PageDown")
    expect(position).to_contain_text("3 /")
    page.locator("#back").click()
    slider.click(position={"x": 3, "y": 8})
    page.keyboard.press("ArrowRight")
    expect(position).to_contain_text("3 /")
    expect(n_input).to_have_value("5")

    lesson_select = page.locator("#lesson")
    lesson_select.click()  # open and close it without selecting
    lesson_select.click()
    page.keyboard.press("ArrowLeft")
    expect(position).to_contain_text("2 /")
    lesson_select.select_option(index=1)
    expect(page.locator(".current h1")).to_contain_text("The theorem")
    lesson_select.select_option(label=notebooks.read_notebook(lessons.find_lesson("6")).title)
    wait_for_deck(page, lessons.find_lesson("6"))
    page.go_back()
    wait_for_deck(page, *lesson_paths)
    expect(lesson_select.locator("option:checked")).to_have_text("3. The theorem")
    page.goto("about:blank")


@pytest.mark.slow
def test_user_notebook_shows_errors_saves_no_answers_and_uses_one_kernel(page, tmp_path):
    notebook = nbformat.read(lessons.find_lesson("4"), 4)
    exercise = next(
        cell
        for cell in find_tagged_cells(notebook, "exercise")
        if cell.source == "questions.tightness.compute"
    )
    exercise.metadata.tags.append("slide")
    user_sources = ["size = int(open('n.txt').read())", "1 / 0  # <b>", "demos.one_step(n=size)"]
    notebook.cells = [
        *find_tagged_cells(notebook, "setup"),
        *map(new_code_cell, user_sources),
        exercise,
    ]
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    (tmp_path / "n.txt").write_bytes(b"10")
    saved_answers = b'{"version": 1, "id": "tightness.compute", "answer": "7", "time": 1}'
    (tmp_path / "answers.jsonl").write_bytes(saved_answers)
    with driver.Server(tmp_path, "lecture", "mine.ipynb") as server:
        for _ in range(3):
            page.goto(server.url(server.first_page))
            expect(page.locator(".sgd")).to_have_count(2)
        expect(page.locator(".current")).to_contain_text(
            re.compile(r"mine.ipynb, cell 3.*ZeroDiv.*# <b>", re.S)
        )
        expect(page.locator(".sgd-numbers b").last).to_have_text("0.04")
        page.keyboard.press("End")
        expect(page.locator(".current input")).to_have_value("")
        page.locator(".current input").fill("0.225")
        page.keyboard.press("Enter")
        expect(page.locator(".sgd-right")).to_be_visible()
        assert (tmp_path / "answers.jsonl").read_bytes() == saved_answers
        assert len(page.request.get(server.url("/api/kernels")).json()) == 1
        page.keyboard.press("PageUp")
    expect(page.locator(".current .sgd-warning")).to_contain_text(re.compile("stopped"))


def test_deck_reloads_when_widget_state_is_missing(page, server):
    page.add_init_script(
        """const parse = JSON.parse;
        JSON.parse = (...args) => {
            const message = parse(...args), data = (message?.content ?? message)?.data;
            if (data?.method === "update_states" && !history.state) data.states = {};
            return message;
        };"""
    )
    page.goto(server.url(server.first_page) + "#2")
    page.locator(".current").get_by_role("button", name="Continue").click()
    expect(page.locator(".current .sgd-count")).to_contain_text("2 of")
    assert page.evaluate("history.state") == {"reloadCount": 1}
    page.goto("about:blank")
