"""The authoring example and a learner's sliders, on the live site and in JupyterLab."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from course_lib.editions.site.export import export_site
from tests.browser import driver

expect.set_options(timeout=30_000)
EXAMPLE = Path(__file__).parents[2] / "docs" / "authoring_example.ipynb"
FAULTY_SOURCE = """import numpy as np
from course_lib.display import add_sliders, plot_lines

def plot_growth(mode="fine"):
    print("mode", mode)
    while mode == "loop":
        pass
    t = np.arange(800)
    return plot_lines(t, {"D_t": {"fine": np.exp(t)}[mode], "bound": 1e9}, log_y=True)

add_sliders(plot_growth, mode=["fine", "loop", "error"])"""


@pytest.fixture(scope="module")
def example_url(tmp_path_factory, browser):
    root = tmp_path_factory.mktemp("authoring")
    index_page = export_site(root / "site", [Path(shutil.copy(EXAMPLE, root))], live=True)
    with driver.serve_directory(index_page.parent) as (origin, _):
        yield f"{origin}/authoring_example.html"


def assert_failures_leave_the_panel_usable(demo):
    note, choice = demo.locator(".sgd-note"), demo.locator("select")
    for mode, message in 2 * [
        ("loop", "still running after 5 seconds"),
        ("error", re.compile(r"KeyError: 'error'\s+Line 9: return plot_lines")),
        ("fine", "90 of 800 not finite"),
    ]:
        choice.focus()  # the focused control's neighboring values are prefetched
        choice.select_option(label=mode)
        expect(note).to_contain_text(message)
        expect(note.locator("pre")).to_have_text(f"mode {mode}")
    expect(demo.locator(".sgd-warning")).to_be_empty()


def test_example_is_live_at_phone_width(page, example_url):
    page.set_viewport_size({"width": 390, "height": 800})
    driver.open_live_page(page, f"{example_url}#cell-sliders?eta=0.3&step=proximal")
    demo = page.locator("#cell-sliders .sgd-demo")
    expect(demo.locator("[type=text]")).to_have_value("0.3")
    expect(demo.locator("option:checked")).to_have_text("proximal")
    demo.locator("[type=range]").press("ArrowRight")
    expect(demo.locator("[type=text]")).to_have_value("0.4")
    assert driver.find_clipped_elements(demo) == []
    expect(page.locator(".sgd-demo")).to_have_count(5)
    expect(page.locator(".sgd-question")).to_have_count(9)
    answer_box = page.locator("#cell-formula input")
    answer_box.fill("2TηL^2/n")
    answer_box.press("Enter")
    expect(page.locator("#cell-formula .sgd-right")).to_be_visible()


def test_back_to_the_tour_remembers_the_stop_before_and_after_python_loads(page, example_url):
    routes = []
    page.context.route("**/*.wasm", lambda route: routes.append(route))
    page.goto(f"{example_url}#cell-projection?stop=2")
    demo = page.locator("#cell-projection .sgd-demo")

    def assert_returns_to_stop_two():
        demo.get_by_role("button", name="Back to the tour").click()
        expect(demo.locator(".sgd-count")).to_have_text("2 of 3")
        driver.open_explore_view(demo)

    expect(demo.locator(".sgd-count")).to_have_text("2 of 3")
    driver.open_explore_view(demo)
    assert_returns_to_stop_two()
    link = demo.locator("[data-link]").get_attribute("data-link")
    while not routes:
        page.wait_for_timeout(50)
    routes[0].continue_()
    expect(demo.get_by_role("button", name="Reset")).to_be_enabled()
    assert_returns_to_stop_two()
    page.context.unroute("**/*.wasm")
    page.goto("about:blank")
    page.goto(f"{example_url}#cell-projection?{link}")
    assert_returns_to_stop_two()


@pytest.mark.slow
def test_failing_function_on_the_site(page, example_url):
    driver.open_live_page(page, example_url)
    cell = page.locator("#cell-sliders")
    cell.locator("textarea").fill(FAULTY_SOURCE)
    cell.get_by_role("button", name="Run").click()
    expect(cell.locator(".sgd-note pre")).to_have_text("mode fine")
    assert_failures_leave_the_panel_usable(cell.locator(".sgd-demo"))


@pytest.mark.slow
def test_failing_function_in_jupyterlab(page, tmp_path):
    with driver.Server(tmp_path, "--dir", tmp_path / "lessons") as server:
        notebook = nbformat.read(EXAMPLE, 4)
        notebook.cells = [nbformat.v4.new_code_cell(FAULTY_SOURCE)]
        nbformat.write(notebook, tmp_path / "lessons" / "sliders.ipynb")
        driver.open_notebook(page, server, "sliders.ipynb")
        driver.run_all(page)
        assert_failures_leave_the_panel_usable(driver.scroll_to(page, ".sgd-demo"))
