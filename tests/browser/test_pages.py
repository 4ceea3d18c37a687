"""Page features that need no Python: navigation, the collapsed section, and math layout."""

import io

import numpy as np
import pytest
from nbformat.v4 import new_markdown_cell
from PIL import Image
from playwright.sync_api import expect

from course_lib.editions import assets
from course_lib.editions.site.export import export_site
from course_lib.hosts.rendering.markdown import render_markdown
from tests.editions.own_course import write_notebook


@pytest.fixture(scope="module")
def index_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    proof = new_markdown_cell("Words", metadata={"tags": ["proof", "beside-picture"]})
    demo = ["from course_lib import demos\ndemos.theorem.twin_paths()"]
    first_notebook = write_notebook(
        directory / "a.ipynb", "# A\n[there](b.ipynb#A-last-word,-or-η)", *demo
    )
    cells = "# B", proof, "## Going further" + "\n\nMore." * 60, "## A last word, or η"
    return export_site(
        directory / "site", [first_notebook, write_notebook(directory / "b.ipynb", *cells)]
    )


def test_link_expands_going_further(page, index_path):
    page.goto(index_path.as_uri())
    page.get_by_role("link", name="there").click()
    heading = page.get_by_role("heading", name="A last word")
    expect(heading).to_be_in_viewport()
    page.locator("#further > summary").click()
    expect(heading).to_be_hidden()
    page.get_by_role("link", name="A last word").click()
    expect(heading).to_be_in_viewport()


def test_proof_slide_has_no_companion_from_another_notebook(page, index_path):
    page.goto(index_path.with_name("slides.html").as_uri())
    page.keyboard.press("End")
    expect(page.locator(".current")).to_contain_text("Words")
    assert page.locator(".companion, .beside").count() == 0


def test_drawer_closes_on_escape_outside_click_and_link_click(page, index_path):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(index_path.with_name("b.html").as_uri())
    drawer = page.locator("#contents")
    for close_drawer in (
        lambda: page.keyboard.press("Escape"),
        lambda: page.mouse.click(370, 500),
        drawer.get_by_role("link", name="Going further").click,
    ):
        page.get_by_role("button", name="Contents").click()
        expect(drawer).to_be_visible()
        close_drawer()
        expect(drawer).to_be_hidden()


def load_markdown(page, markdown, font_size=100):
    style_element = f"<style>{assets.build_stylesheet()} math {{ font-size: 1em }}</style>"
    page.set_content(
        f"<!DOCTYPE html>{style_element}<div style='font-size:{font_size}px'>{render_markdown(markdown)}"
    )
    page.evaluate("document.body.offsetWidth, document.fonts.ready")


def capture_dark_pixels(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("L")) < 128


def test_subscripts_roots_brackets_and_bars_are_laid_out_correctly(page):
    load_markdown(page, r"$w_t \eta_t \rho_t$")
    assert np.ptp([t.bounding_box()["y"] for t in page.locator("msub > :last-child").all()]) <= 2

    load_markdown(page, r"$\sqrt{n}x$")
    n, x = (letter.bounding_box() for letter in page.locator("mi").all())
    assert 0 <= x["x"] - n["x"] - n["width"] < 10

    load_markdown(page, r"$$\Bigl(a\Bigr)^2$$")
    opening_height, closing_height = (
        bracket.bounding_box()["height"] for bracket in page.locator("mo").all()
    )
    assert opening_height == closing_height > 150

    load_markdown(page, r"$\bar H$", font_size=19)
    rows = capture_dark_pixels(page.locator("p")).any(axis=1)
    assert np.count_nonzero(np.diff(rows, prepend=False, append=False)) == 4  # two separate bands


def test_long_underbrace_is_painted_at_full_width(page):
    page.set_viewport_size({"width": 1920, "height": 1080})
    load_markdown(page, r"$$\underbrace{\phantom{a + b + c + d + e + f + g}}$$", font_size=55)
    columns = capture_dark_pixels(page.locator(".sgd-display")).any(axis=0)
    assert columns.sum() > 0.95 * page.locator("mphantom").bounding_box()["width"]


def test_long_formula_wraps_on_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 600})
    load_markdown(
        page, r"$0.08\,[(e - 1) \cdot 2 + \log 1000] \approx 0.08 \cdot 10.344 \approx 0.8275$.", 18
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 320
