"""User-created widgets survive repeated saving and reopening in JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect

from course_lib.editions.widget_state import get_models
from tests.browser import driver

SOURCES = [
    """import io, ipywidgets as w, PIL.Image
from course_lib import demos
inner = w.Output(layout={"border": "3px solid rgb(1, 2, 3)"})
inner.append_stdout("nested text")
button = w.Button(description="Styled", style={"button_color": "rgb(4, 5, 6)"})
png = io.BytesIO()
PIL.Image.new("RGB", (17, 9)).save(png, "png")
first, second = w.IntText(3), w.IntText(3)
w.jslink((first, "value"), (second, "value"))
w.VBox([w.HBox([inner, button, w.Image(value=png.getvalue())]), w.HBox([first, second])])""",
    "w.interact(lambda x: print('square', x * x), x=7);",
    """holder = w.Output()
display(holder)
with holder:
    display(demos.one_step())""",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser):
    home_directory = tmp_path_factory.mktemp("saved-widgets")
    with driver.Server(home_directory, "--dir", home_directory / "lessons") as server:
        server.lesson_directory = home_directory / "lessons"
        yield server


def save_notebook(page, server, name):
    with page.expect_response(lambda r: r.request.method == "PUT" and name in r.url):
        page.keyboard.press("Control+s")
    return get_models(nbformat.read(server.lesson_directory / name, 4))


def reopen_with_new_kernel(page, server, name):
    page.goto("about:blank")
    driver.stop_kernels(page, server)
    driver.open_notebook(page, server, name)


def assert_widgets_restored(page):
    inner_output = page.locator(".widget-hbox > .widget-output")
    expect(inner_output).to_contain_text("nested text", timeout=30_000)
    expect(inner_output).to_have_css("border-top-color", "rgb(1, 2, 3)")
    expect(page.get_by_role("button", name="Styled")).to_have_css(
        "background-color", "rgb(4, 5, 6)"
    )
    expect(page.locator(".widget-image")).to_have_js_property("naturalWidth", 17)
    expect(page.locator(".widget-interact")).to_contain_text("square 49")
    expect(page.locator(".widget-output .jp-RenderedImage img")).to_be_visible()
    expect(page.locator(".widget-output").get_by_text("This is a still.")).to_be_visible()
    expect(page.get_by_text("model not found")).to_have_count(0)


def test_widget_state_survives_two_saves_and_is_cleared_with_the_outputs(page, server):
    name = "own.ipynb"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in SOURCES])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, server.lesson_directory / name)
    page.set_viewport_size({"width": 1280, "height": 1800})
    page.on("dialog", lambda dialog: dialog.accept())
    driver.open_notebook(page, server, name)
    driver.run_all(page)
    page.locator(".widget-output .sgd-demo").wait_for()
    first_models = save_notebook(page, server, name)

    reopen_with_new_kernel(page, server, name)
    assert_widgets_restored(page)
    assert save_notebook(page, server, name) == first_models

    page.keyboard.press("Control+Shift+s")
    page.locator(".jp-Dialog input").fill("copy.ipynb")
    with page.expect_response(lambda r: r.request.method == "PUT" and "copy.ipynb" in r.url):
        page.keyboard.press("Enter")
    assert get_models(nbformat.read(server.lesson_directory / "copy.ipynb", 4)) == first_models

    reopen_with_new_kernel(page, server, name)
    assert_widgets_restored(page)
    first, second = page.locator(".widget-text input").all()
    first.fill("8")
    first.press("Enter")
    expect(second).to_have_value("8")

    driver.click_menu(page, "Edit", "Clear Outputs of All Cells")
    assert save_notebook(page, server, name) == {}
