"""A user-authored course, exported as pages and as slides."""

import pytest
from playwright.sync_api import expect

from course_lib.editions import lessons
from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.editions.own_course import create_week_one

expect.set_options(timeout=60_000)
ARE_IMAGES_LOADED_JS = "[...document.images].every((image) => image.naturalWidth)"


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """Serve two courses on one origin, whose custom questions share an id and a title."""
    root, source_directory = tmp_path_factory.mktemp("host"), tmp_path_factory.mktemp("mine")
    export_site(
        root / "a", [lessons.find_lesson("3"), create_week_one(source_directory / "a")], live=True
    )
    export_site(root / "b", [create_week_one(source_directory / "b")], live=True)
    with driver.serve_directory(root) as (server_origin, _):
        yield server_origin


def submit_answer(question, answer_text):
    question.get_by_role("textbox").fill(answer_text)
    question.get_by_role("button", name="Check").click()


def test_user_notebook_is_interactive_and_stores_answers_per_site(page, origin):
    page.goto(f"{origin}/a/")
    page.locator("[rel=next]").click()
    page.locator("body.live").wait_for()
    demo, question = page.locator(".sgd-demo"), page.locator(".sgd-question")
    demo.get_by_role("slider").press("End")
    expect(demo.locator(".sgd-numbers b")).to_have_text("3")  # 2 (10 + 20) / 20, from the CSV
    submit_answer(question, "7")
    expect(question.locator(".sgd-right")).to_be_visible()
    expect(page.locator("nav [aria-current=page]")).to_contain_text("done")
    page.locator(".sgd-progress").scroll_into_view_if_needed()
    expect(page.locator(".sgd-progress tbody tr")).to_contain_text(["3. The theorem", "1 of 1"])
    page.wait_for_function(ARE_IMAGES_LOADED_JS)
    question.get_by_role("link", name="the theorem").click()
    expect(page.locator("h1")).to_have_text("3. The theorem")
    expect(page.locator("nav a", has_text="Week 1")).to_contain_text("done")

    for other_path in ("b/", "a/week-1.slides.html#3"):
        driver.open_live_page(page, f"{origin}/{other_path}")
        question.get_by_text("Hint", exact=True).click()
        expect(driver.wait_for_panel_idle(question).get_by_role("textbox")).to_have_value("")
    submit_answer(question, "8")
    expect(question.locator(".sgd-wrong")).to_be_visible()
    driver.open_live_page(page, f"{origin}/a/week-1.html")
    question.scroll_into_view_if_needed()
    expect(question.locator(".sgd-right")).to_be_visible()


def test_deck_shows_companion_demos_and_records_jumps_in_history(page, origin):
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.goto(f"{origin}/a/")
    page.get_by_role("link", name="Present").click()
    page.locator("#lesson").select_option(label="All the slides")
    page.wait_for_url("**/slides.html#1")
    page.locator("body.live").wait_for()
    tour, position = page.locator(".sgd-demo").first, page.locator("#position")
    tour_slide_index = page.locator(".slide").evaluate_all(
        "slides => slides.findIndex(s => s.querySelector('.sgd-demo'))"
    )
    for _ in range(tour_slide_index + 2):  # without waiting: to the tour, then two stops
        page.keyboard.press("PageDown")
    expect(tour.locator(".sgd-count")).to_contain_text("3 of")

    page.locator("#lesson").select_option(label="Week 1")
    expect(page.locator(".current h1")).to_have_text("Week 1")
    page.go_back()
    expect(position).to_contain_text(f"{tour_slide_index + 1} /")

    proof_slide_index = page.locator(".slide").evaluate_all(
        "slides => slides.findIndex(s => s.dataset.beside)"
    )
    page.goto(f"{origin}/a/slides.html#{proof_slide_index + 1}")
    expect(page.locator(".companion .sgd-front")).to_be_visible()
    expect(page.locator(".companion .sgd-words")).to_be_hidden()
    driver.wait_for_panel_idle(tour)
    font_sizes = tour.locator("svg text").evaluate_all(
        """labels => labels.filter(e => e.checkVisibility())
            .map(e => parseFloat(getComputedStyle(e).fontSize) * e.ownerSVGElement.getScreenCTM().a)"""
    )
    assert min(font_sizes) > 20
    page.go_back()
    expect(tour.locator(".sgd-count")).to_contain_text("3 of")

    tour.get_by_role("button", name="Explore").click()
    tour.get_by_role("button", name="Play").click()
    expect(tour.locator("[data-tick]")).to_be_attached()
    step_slider = tour.locator("[type=range][data-name=t]")
    page.keyboard.press("End")
    expect(tour.locator("[data-tick]")).not_to_be_attached()
    assert step_slider.input_value() != step_slider.get_attribute("max")

    page.keyboard.press("PageUp")
    page.keyboard.press("PageUp")
    plot = page.locator(".current img")
    expect(plot).to_be_visible()
    assert plot.bounding_box()["height"] > 800
    assert page.locator(".current").inner_text().strip() == ""
