"""Tours on the site: while Python loads, without Python, from a settings URL, and in print."""

import subprocess

import pytest
from playwright.sync_api import expect

from course_lib.demos.start import one_label_flipped
from course_lib.editions import lessons
from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.demo_helpers import get_stop_state

VIEWPORT_SIZES = {"laptop": (1280, 720), "phone": (390, 800)}


@pytest.fixture(scope="module")
def reading_url(tmp_path_factory):
    return export_site(tmp_path_factory.mktemp("reading"), [lessons.find_lesson("0")]).as_uri()


def count_paths(demo):
    return demo.locator(".sgd-front path").count()


@pytest.mark.parametrize("device", VIEWPORT_SIZES)
def test_tour_works_from_a_file_url_without_moving_the_pointer(page, reading_url, device):
    page.set_viewport_size(dict(zip(("width", "height"), VIEWPORT_SIZES[device], strict=True)))
    page.goto(reading_url)
    page.evaluate("document.fonts.ready")
    demo = page.locator(".sgd-demo").first
    demo.evaluate("e => e.scrollIntoView()")
    button_center = driver.get_center(demo.get_by_role("button", name="Continue"))
    for stop in range(1, 7):
        expect(demo.locator(".sgd-count")).to_have_text(f"{stop} of 6")
        expect(demo).to_be_in_viewport(ratio=0.99)
        expected = get_stop_state(one_label_flipped, stop).render_view()["front"].count("<path")
        assert count_paths(demo) == expected
        page.mouse.click(*button_center)
    expect(demo.get_by_role("slider", name="sample size n")).to_be_disabled()
    demo.get_by_role("button", name="Back to the tour").click()
    expect(demo.locator(".sgd-count")).to_be_visible()
    assert driver.find_accessibility_violations(page, ".sgd") == []


def test_keyboard_focus_is_kept_at_the_first_and_last_stop(page, reading_url):
    page.goto(reading_url)
    demo = page.locator(".sgd-demo").first
    demo.get_by_role("button", name="Continue").press("Enter")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(demo.get_by_role("button", name="Continue")).to_be_focused()
    for _ in range(6):
        page.keyboard.press("Enter")
    expect(demo.get_by_role("button", name="Back to the tour")).to_be_focused()


def test_python_resumes_at_the_current_stop(page, site):
    pending_routes = []
    page.context.route("**/*.wasm", lambda route: pending_routes.append(route))
    page.goto(site.get_url(0))
    demo = page.locator(".sgd-demo").first
    for _ in range(3):
        demo.get_by_role("button", name="Continue").click()
    expect(demo.locator(".sgd-count")).to_have_text("4 of 6")
    expect(demo.get_by_role("slider")).to_be_disabled()
    while not pending_routes:
        page.wait_for_timeout(50)
    pending_routes[0].continue_()
    page.context.unroute("**/*.wasm")
    page.locator("body.live").wait_for()
    demo.get_by_role("slider").press("ArrowRight")
    expect(demo.locator(".sgd-front text", has_text="bound")).to_have_text(f"bound {8 * 2 * 0.5:g}")
    expect(demo.locator(".sgd-count")).to_have_text("4 of 6")

    page.get_by_role("button", name="Copy a link").first.click()
    assert page.url.endswith("?stop=4&eta=0.5")
    page.reload()
    expect(demo.locator(".sgd-front text", has_text="bound")).to_have_text(
        "bound 8", timeout=60_000
    )
    expect(demo.locator(".sgd-count")).to_have_text("4 of 6")


def test_released_url_opens_the_explore_view_with_its_settings(page, site):
    driver.open_live_page(
        page, f"{site.get_url(0)}#cell-00-03?T=70&n=20&eta=0.4&star=130&test=55&seed=14"
    )
    demo = page.locator(".sgd-demo").first
    expect(demo.locator("[type=text][data-name=T]")).to_have_value("70")
    expect(demo.locator("[data-event=drag]")).to_have_count(2)


def test_print_shows_all_plots_and_stops_at_phone_width(page, reading_url, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(reading_url)
    page.pdf(path=tmp_path / "lesson.pdf")
    pdf_text = subprocess.check_output(["pdftotext", tmp_path / "lesson.pdf", "-"], text=True)
    (page_text,) = (
        " ".join(text.split()) for text in pdf_text.split("\f") if "One label flipped" in text
    )
    for expected_text in (
        "line learned",
        "How far apart",
        "bound 6.4",
        "SGD learns",
        "the whole proof",
    ):
        assert expected_text in page_text
    assert "Continue" not in page_text
