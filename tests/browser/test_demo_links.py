"""A URL with demo settings never shows the default settings' values as its result."""

import http.server
import threading
from functools import partial
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from course_lib.editions import lessons
from course_lib.editions.site.export import export_site
from tests.browser import driver

SETTINGS_HASH = "#cell-00-03?stop=4&eta=0.5"
PAGE_NAME = "00_start_here.html"


@pytest.fixture(scope="module")
def editions(tmp_path_factory):
    root = tmp_path_factory.mktemp("links")
    export_site(root / "live", [lessons.find_lesson("0"), lessons.find_lesson("3")], live=True)
    export_site(root / "reading", [lessons.find_lesson("0")])
    with driver.serve_directory(root) as (origin, _):
        yield SimpleNamespace(root=root, live=f"{origin}/live", reading=f"{origin}/reading")


@pytest.fixture
def get_python_request(page):
    """Intercept the WebAssembly download. The returned function waits for and returns its route."""
    routes = []
    page.context.route("**/*.wasm", lambda route: routes.append(route))

    def get_request():
        while not routes:
            page.wait_for_timeout(50)
        return routes[0]

    return get_request


def get_demo(page):
    return page.locator("#cell-00-03 .sgd-demo")


def assert_pending(page, message):
    expect(page.locator(".sgd-link-notice")).to_contain_text(message, timeout=30_000)
    expect(page.locator(".sgd-link-notice")).to_be_in_viewport(ratio=0.99)
    expect(get_demo(page).locator(".sgd-numbers")).to_be_hidden()
    expect(get_demo(page).locator(".sgd-front")).to_have_css("opacity", "0.25")


def assert_final(page):
    expect(page.locator(".sgd-link-notice")).to_have_count(0, timeout=60_000)
    expect(get_demo(page).locator(".sgd-readout")).to_have_css("visibility", "visible")
    expect(get_demo(page).locator(".sgd-front")).to_have_css("opacity", "1")


def test_notice_remains_until_the_url_settings_are_rendered(page, editions, get_python_request):
    page.goto(f"{editions.live}/{PAGE_NAME}{SETTINGS_HASH}")
    assert_pending(page, "Loading Python")
    page.set_viewport_size({"width": 390, "height": 800})
    get_demo(page).evaluate("e => e.scrollIntoView()")
    assert_pending(page, "Loading Python")
    assert driver.find_accessibility_violations(page, "#cell-00-03") == []
    page.get_by_role("button", name="Copy a link").first.click()
    assert page.url.endswith(SETTINGS_HASH)
    get_demo(page).evaluate(
        """root => new MutationObserver(() => {
            if (!root.querySelector(".sgd-link-notice")) {
                window.firstFinalPlotText ??= root.querySelector(".sgd-front").textContent;
            }
        }).observe(root, {childList: true})"""
    )
    get_python_request().continue_()
    assert_final(page)
    assert f"bound {8 * 2 * 0.5:g}" in page.evaluate("firstFinalPlotText")  # 8 hits of 2η


@pytest.mark.parametrize("marker", [b'class="sgd-note"', b"</main>"], ids=["inside", "after"])
def test_partially_downloaded_page_hides_default_values(page, editions, marker):
    content = (editions.root / "live" / PAGE_NAME).read_bytes()
    split_index = content.index(marker, content.index(b'id="cell-00-03"'))
    resume_event = threading.Event()

    class StallingHandler(http.server.SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            if self.path.endswith(PAGE_NAME):
                output.write(source.read(split_index))
                resume_event.wait(60)
            super().copyfile(source, output)

    page.context.route("**/*.wasm", lambda route: None)
    handler = partial(StallingHandler, directory=editions.root / "live")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as http_server:
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        try:
            page.goto(
                f"http://127.0.0.1:{http_server.server_port}/{PAGE_NAME}{SETTINGS_HASH}",
                wait_until="commit",
            )
            get_demo(page).locator(".sgd-numbers").wait_for(state="attached")
            expect(get_demo(page).locator(".sgd-readout")).to_have_css("visibility", "hidden")
            if marker == b"</main>":
                assert_pending(page, "Loading Python")
            assert page.evaluate("document.readyState") == "loading"
            resume_event.set()
            assert_pending(page, "Loading Python")
        finally:
            resume_event.set()
            http_server.shutdown()


@pytest.mark.parametrize("cause", ["reading edition", "could not be loaded"])
def test_unavailable_settings_show_the_cause_and_offer_the_defaults(
    page, editions, get_python_request, cause
):
    page.goto(
        f"{editions.reading if cause == 'reading edition' else editions.live}/{PAGE_NAME}{SETTINGS_HASH}"
    )
    if cause == "could not be loaded":
        assert_pending(page, "Loading Python")
        get_python_request().fulfill(status=404)
    assert_pending(page, cause)
    page.get_by_role("button", name="Show the default settings").click()
    assert_final(page)
    expect(get_demo(page).locator(".sgd-count")).to_have_text("4 of 6")
    page.evaluate("location.hash = '#cell-00-03?T=70'")
    assert_pending(page, cause)


def test_prerendered_view_shows_no_notice(page, editions, get_python_request):
    page.goto(f"{editions.live}/{PAGE_NAME}#cell-00-03?stop=3")
    expect(get_demo(page).locator(".sgd-count")).to_have_text("3 of 6")
    assert_final(page)
    driver.open_explore_view(get_demo(page))
    page.get_by_role("button", name="Copy a link").first.click()
    assert "eta=" in page.url
    page.reload()
    expect(get_demo(page).get_by_role("button", name="Back to the tour")).to_be_visible()
    assert_final(page)


def test_changing_the_stop_discards_the_url_settings(page, editions, get_python_request):
    page.goto(f"{editions.live}/{PAGE_NAME}{SETTINGS_HASH}")
    assert_pending(page, "Loading Python")
    get_demo(page).get_by_role("button", name="Continue").click()
    expect(get_demo(page).locator(".sgd-count")).to_have_text("5 of 6")
    assert_final(page)


def test_companion_demo_stops_show_no_notice(page, editions, get_python_request):
    page.goto(f"{editions.live}/slides.html")
    companion_settings = page.locator(".slide").evaluate_all(
        "slides => slides.map(slide => slide.dataset.beside)"
    )
    links = {slide_number: link for slide_number, link in enumerate(companion_settings, 1) if link}
    assert links
    for slide_number, link in links.items():
        page.evaluate(f"location.hash = '#{slide_number}'")
        expect(page.locator(".companion [data-link]")).to_have_attribute("data-link", link)
        expect(page.locator(".sgd-link-notice")).to_have_count(0)
