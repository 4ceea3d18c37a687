"""The layout of every demo and tour stop in Chromium, at laptop and phone widths."""

import pytest

from course_lib.hosts import read_assets
from course_lib.hosts.rendering.panel_html import render_panel
from tests.browser import driver
from tests.catalogue import DEMOS
from tests.demo_helpers import get_stop_state, iterate_settings

# The width of a demo, and the height available to it, in viewports of 1280 × 720 and at 390 × 800.
AVAILABLE_SIZES = {"laptop": (928, 590), "phone": (364, 745)}
PAGE_CSS = """.sgd { font-size: 0.92rem }
@media (width < 600px) { .sgd :is(button, select) { min-height: 2.5rem } }"""
FIND_CLIPPED_LABELS_JS = """root => [...root.querySelectorAll("text")].filter((label) => {
    const panel = label.ownerSVGElement, view = panel.viewBox.baseVal, scale = panel.getScreenCTM();
    const [low, high] = [[0, 0], [view.width, view.height]].map(([x, y]) =>
        new DOMPoint(view.x + x, view.y + y).matrixTransform(scale));
    const box = label.getBoundingClientRect();
    return box.width && (box.left < low.x - 2 || box.right > high.x + 2
        || box.top < low.y - 4 || box.bottom > high.y + 4);
}).map((label) => label.textContent)"""
FIND_OVERLAPPING_LABELS_JS = """root => {
    const labels = [...root.querySelectorAll("text")].map((e) => [e.textContent, e.getBoundingClientRect()]);
    const getOverlap = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
    return labels.flatMap(([text, a], i) => labels.slice(0, i)
        .filter(([, b]) => getOverlap(a, b, "left", "right") > 3 && getOverlap(a, b, "top", "bottom") > 6)
        .map(([otherText]) => [text, otherText]));
}"""


@pytest.fixture(scope="module", params=AVAILABLE_SIZES)
def render_state(request, browser):
    width, height = AVAILABLE_SIZES[request.param]
    page = driver.create_offline_page(browser, width, 800)
    page.set_content(
        f"<style>{read_assets('rendering/view.css')} body {{ margin: 0 }} {PAGE_CSS}</style><main></main>"
    )
    main = page.locator("main")

    def render_state(state):
        state.handle_event({"type": "resize", "value": [width, None]})
        main.evaluate(
            "(main, html) => { main.innerHTML = html }", render_panel("demo", state.render_view())
        )
        return main

    render_state.available_height = height
    yield render_state
    page.context.close()


@pytest.mark.parametrize("name", DEMOS)
def test_labels_are_never_clipped_and_do_not_overlap_at_the_defaults(render_state, name):
    assert render_state(DEMOS[name].create_state()).evaluate(FIND_OVERLAPPING_LABELS_JS) == []
    for demo in list(iterate_settings(DEMOS[name], max_count=0))[::2]:
        assert render_state(demo.create_state()).evaluate(FIND_CLIPPED_LABELS_JS) == [], demo.start


@pytest.mark.parametrize("name", [name for name, demo in DEMOS.items() if demo.stops])
def test_every_stop_fits_the_viewport_and_continue_does_not_move(render_state, name):
    button_centers = set()
    for stop_number in range(1, len(DEMOS[name].stops) + 1):
        container = render_state(get_stop_state(DEMOS[name], stop_number))
        assert container.bounding_box()["height"] <= render_state.available_height, stop_number
        assert (
            container.evaluate(FIND_CLIPPED_LABELS_JS)
            + container.evaluate(FIND_OVERLAPPING_LABELS_JS)
            == []
        ), stop_number
        assert container.evaluate("main => main.scrollWidth <= main.clientWidth"), stop_number
        button_centers.add(driver.get_center(container.locator(".sgd-onward")))
    assert len(button_centers) == 1
