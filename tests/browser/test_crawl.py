"""Crawl each edition from its first page: links resolve, and every control kind has an effect."""

import pytest
from playwright.sync_api import expect

from course_lib.editions import lessons
from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.browser.crawler import IS_PAGE_IDLE_JS, ControlTester, check_links, throttle_cpu

expect.set_options(timeout=60_000)
TWO_LESSONS, ALL_LESSONS = ["3", "4"], [lesson.stem for lesson in lessons.list_shipped_lessons()]
COURSES = [
    pytest.param(TWO_LESSONS, id="short"),
    pytest.param(ALL_LESSONS, id="whole", marks=pytest.mark.slow),
]
TOUR_CONTROL_KINDS = {"sgd-demo button stop 1", "sgd-demo button stop -1"}
# anywidget reports this after 2 s, but still initializes the model. widget.js does not depend on
# that deadline: see test_lab.py::test_panels_initialize_despite_a_blocked_main_thread.
ANYWIDGET_TIMEOUT_MESSAGE = "[anywidget] Failed to initialize model."


@pytest.fixture(scope="module", params=COURSES)
def lesson_names(request):
    return request.param


@pytest.fixture(scope="module")
def live_url(lesson_names, tmp_path_factory):
    directory = tmp_path_factory.mktemp("live")
    export_site(directory, [lessons.find_lesson(name) for name in lesson_names], live=True)
    with driver.serve_directory(directory) as (origin, request_log):
        yield f"{origin}/"
    assert [path for path, status in request_log if status >= 400] == []


@pytest.fixture
def control_tester(page):
    error_messages, control_tester = set(), ControlTester(page)
    page.on("pageerror", lambda error: error_messages.add(error.message))
    yield control_tester
    assert control_tester.ineffective_kinds == set()
    assert error_messages <= {ANYWIDGET_TIMEOUT_MESSAGE}


def crawl_pages(page, control_tester, lesson_names, ready_selector):
    visited_urls = set()
    for index in range(len(lesson_names)):
        if index:
            page.locator("[rel=next]").click()
        expect(page.locator("h1")).to_contain_text(f"{int(lesson_names[index][:2])}. ")
        page.locator(ready_selector).wait_for()
        control_tester.operate_controls(page.locator("body"))
        # Each visit to a live page starts Python. The other crawls follow the excerpts' own links.
        is_whole_live_site = lesson_names == ALL_LESSONS and ready_selector == "body.live"
        check_links(page, visited_urls, follows_excerpts=not is_whole_live_site)
    assert not page.locator("[rel=next]").count()


def crawl_deck(page, control_tester):
    """Press PageDown to the last slide; each press must change the tour stop or the slide."""
    position_js = (
        "[location.hash, document.querySelector('.current [data-link]')?.dataset.link].join()"
    )
    last_slide_hash = f"#{page.locator('.slide').count()}"
    titles = set()
    while True:
        titles.add(page.locator(".current").get_attribute("data-title"))
        control_tester.operate_controls(page.locator(".current"))
        page.wait_for_function(IS_PAGE_IDLE_JS)
        if page.url.endswith(last_slide_hash):
            break
        previous_position = page.evaluate(position_js)
        page.keyboard.press("PageDown")
        page.wait_for_function(f"previous => {position_js} !== previous", arg=previous_position)
    control_tester.operate_controls(page.locator("#lecture-bar"))
    return titles


@pytest.mark.slow
def test_live_site_links_and_controls_work(page, control_tester, lesson_names, live_url):
    throttle_cpu(page, 6 if lesson_names == TWO_LESSONS else 1)
    page.goto(live_url)
    crawl_pages(page, control_tester, lesson_names, "body.live")
    assert control_tester.working_kinds >= TOUR_CONTROL_KINDS | {
        "button run",
        "button share",
        "button download",
    }
    assert any("check" in kind for kind in control_tester.working_kinds)


def test_reading_edition_links_and_controls_work_from_a_file_url(
    page, control_tester, lesson_names, tmp_path
):
    page.goto(export_site(tmp_path, [lessons.find_lesson(name) for name in lesson_names]).as_uri())
    crawl_pages(page, control_tester, lesson_names, "body.reading")
    assert control_tester.working_kinds >= TOUR_CONTROL_KINDS | {"button theme"}


def test_site_deck_controls_work_offline(page, control_tester, lesson_names, live_url):
    page.goto(live_url)
    page.get_by_role("link", name="All the slides").click()
    page.locator("body.live").wait_for()
    page.evaluate("document.fonts.ready")
    page.context.set_offline(True)
    assert len(crawl_deck(page, control_tester)) == len(lesson_names)
    assert control_tester.working_kinds >= TOUR_CONTROL_KINDS | {"button back", "button forward"}
    assert any(kind.startswith("sgd-question") for kind in control_tester.working_kinds)


@pytest.mark.slow
def test_lecture_controls_work_with_a_throttled_cpu(page, control_tester, lesson_names, tmp_path):
    with driver.Server(tmp_path, "lecture", *lesson_names) as server:
        throttle_cpu(page, 6)
        page.goto(server.url(server.first_page), timeout=300_000)
        outputs = page.locator(".slide.output")
        expect(outputs.filter(has=page.locator(".sgd"))).to_have_count(
            outputs.count(), timeout=300_000
        )
        assert len(crawl_deck(page, control_tester)) == len(lesson_names)
        page.goto("about:blank")
    assert control_tester.working_kinds >= TOUR_CONTROL_KINDS | {"button back", "button forward"}
