"""Decks, the notes and the reference sheet, printed to PDF."""

import subprocess

import pytest
from playwright.sync_api import expect

from course_lib.editions import lessons
from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.browser.lookup_course import create_markdown
from tests.editions.own_course import write_notebook


@pytest.fixture
def print_pages(page, tmp_path):
    """A function that prints `page` on A4, or on the size in its CSS, and returns each page's text."""

    def print_pages():
        page.evaluate("document.fonts.ready")
        page.pdf(path=tmp_path / "printed.pdf", format="A4", prefer_css_page_size=True)
        command = ["pdftotext", "-raw", tmp_path / "printed.pdf", "-"]
        text = subprocess.check_output(command, encoding="utf-8")
        page_texts = (" ".join(page_text.split()) for page_text in text.split("\f")[:-1])
        return [
            page_text.removeprefix(f"{number} ") for number, page_text in enumerate(page_texts, 1)
        ]

    return print_pages


def assert_one_slide_per_page(page, print_pages):
    slide_count = page.locator(".slide").count()
    page.evaluate(
        """addEventListener("beforeprint", () => window.overflows = [...document.querySelectorAll(".slide")]
            .map((e) => Math.max(e.scrollHeight - e.clientHeight, e.scrollWidth - e.clientWidth)))"""
    )
    for _ in range(2):
        page.keyboard.press("PageDown")
        page_texts = print_pages()
        assert len(page_texts) == slide_count > 10
        assert min(map(len, page_texts)) > 20
        assert "The theorem" in page_texts[0]
        assert not [text for text in page_texts if "Continue" in text or "Check" in text.split()]
        assert max(page.evaluate("overflows")) <= 2
        expect(page.locator(".current")).to_be_in_viewport(ratio=1)


def test_present_prints_one_slide_per_page(page, print_pages, tmp_path):
    page.goto(export_site(tmp_path / "site", [lessons.find_lesson("3")]).as_uri())
    page.get_by_role("link", name="Present").click()
    page.set_viewport_size({"width": 390, "height": 800})
    assert_one_slide_per_page(page, print_pages)


@pytest.mark.slow
def test_lecture_prints_one_slide_per_page(page, print_pages, tmp_path):
    with driver.Server(tmp_path, "lecture", "3") as server:
        page.goto(server.url(server.first_page))
        expect(page.locator(".current")).to_be_visible(timeout=60_000)
        expect(page.locator(".slide.output:not(:has(.sgd))")).to_have_count(0, timeout=60_000)
        assert_one_slide_per_page(page, print_pages)
        page.goto("about:blank")


def test_notes_print_every_page_without_controls(page, print_pages, live_lookup_url):
    page.goto(live_lookup_url)
    page.get_by_role("link", name="Notes to print").click()
    page.get_by_role("link", name="nonexpansive").first.click()
    expect(page.locator(":target")).to_have_text("Nonexpansive")
    assert page.locator("main :is(button, input, select, textarea)").count() == 0
    assert driver.find_accessibility_violations(page, "body") == []
    page_texts = print_pages()
    assert page_texts[1].startswith("One") and page_texts[-1].startswith("Glossary")
    text = " ".join(page_texts)
    for expected_text in (
        "The curve is a hyperbola.",
        "half of a dozen",
        "Fifteen",
        "Take a subgradient",
    ):
        assert expected_text in text
    assert all(f"measurement_{letter}" in text.replace(" ", "") for letter in "abcdefghiz")
    for unexpected_text in ("Drag", "Press", "Click", "Your answer", "Run", "Scratch", "withheld"):
        assert unexpected_text not in text


def test_figure_drawn_by_run_on_a_phone_prints_on_one_page(page, print_pages, tmp_path):
    source = "from course_lib import demos\ndemos.start.one_label_flipped()"
    notebook = write_notebook(tmp_path / "page.ipynb", "# Title", source)
    export_site(tmp_path / "site", [notebook], live=True)
    page.set_viewport_size({"width": 390, "height": 800})
    with driver.serve_directory(tmp_path / "site") as (origin, _):
        driver.open_live_page(page, origin)
        page.locator(".code-cell").first.get_by_role("button", name="Run").click()
        expect(page.locator(".sgd-print")).to_have_count(0)
        assert driver.wait_for_panel_idle(page.locator(".sgd-demo")).bounding_box()["height"] > 600
        (page_text,) = (text for text in print_pages() if "One label flipped" in text)
        assert page.locator(".sgd-numbers b").last.inner_text() in page_text
        assert "line learned" in page_text and "How far apart" in page_text


def test_core_cells_print_in_two_columns_and_the_rest_on_a_new_page(page, print_pages, tmp_path):
    sentence = "A short line of the summary sheet.\n\n"
    core = [create_markdown(f"#### Item {i}\n\n{sentence * 4}", "core") for i in range(30)]
    notebook = write_notebook(tmp_path / "a.ipynb", "# Sheet", "## The core", *core, "## The rest")
    page.goto(export_site(tmp_path / "site", [notebook]).as_uri())
    first, second, third = print_pages()
    assert first.startswith("Sheet The core Item 0") and "Item 29" in second
    assert third.startswith("The rest")


def test_core_of_the_reference_fits_two_sides_of_a4(page, print_pages, tmp_path):
    path = lessons.get_reference_path()
    page.goto(export_site(tmp_path / "site", [path]).as_uri())
    labels = page.locator(".core > h4").all_inner_texts()
    assert len(labels) > 10
    page_texts = print_pages()
    assert [label for label in labels if label not in " ".join(page_texts[:2])] == []
    assert page_texts[2].startswith("Notation")
    page.set_viewport_size({"width": 710, "height": 1000})  # A4 less the margins
    page.emulate_media(media="print")
    find_overflowing_js = (
        "cells => cells.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.id)"
    )
    assert page.locator(".core").evaluate_all(find_overflowing_js) == []
