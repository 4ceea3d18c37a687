"""The lessons in JupyterLab, including common failure modes of Jupyter widgets."""

import ast
import base64
import io
import os
import re
import signal
import sys

import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from course_lib.editions import lessons
from tests.browser import driver
from tests.catalogue import NOTEBOOKS, find_tagged_cells

expect.set_options(timeout=30_000)
# Under load, JupyterLab sometimes stays at "Connecting" to a new kernel. The summary lists reruns.
pytestmark = pytest.mark.flaky(reruns=1)
THEOREM_LESSON, REVIEW_LESSON = lessons.find_lesson("3").name, lessons.find_lesson("11").name
ERROR_SELECTOR = (
    "mjx-merror, .jupyter-widgets-error-widget, [data-mime-type*=stderr], .jp-mod-error"
)
BLOCKING_BUTTON_SOURCE = """import time, ipywidgets
button = ipywidgets.Button(description="Block kernel")
button.on_click(lambda _: time.sleep(2))
button"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser):
    home_directory = tmp_path_factory.mktemp("lab")
    with driver.Server(home_directory, "--dir", home_directory / "lessons") as server:
        server.lesson_directory = home_directory / "lessons"
        yield server


@pytest.fixture
def run_notebook(page, server):
    (server.lesson_directory / "answers.jsonl").unlink(missing_ok=True)

    def run_notebook(name):
        driver.open_notebook(page, server, name)
        driver.run_all(page)

    yield run_notebook
    driver.stop_kernels(page, server)


def capture_grayscale(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("L"), dtype=float)


def drag_slider(page, slider, fractions):
    """Press the mouse on `slider`, and move it through `fractions` of the track width."""
    slider.hover()
    box = slider.bounding_box()
    page.mouse.down()
    for fraction in fractions:
        page.mouse.move(box["x"] + fraction * box["width"], box["y"] + box["height"] / 2)
        page.wait_for_timeout(25)
    page.mouse.up()


def open_demo_explore_view(page, index=0):
    driver.open_explore_view(driver.scroll_to(page, ".sgd-demo", index))
    return driver.scroll_to(page, ".sgd-demo", index)


def get_value_input(demo, name):
    return demo.locator(f"[type=text][data-name={name}]")


def write_notebook(server, name, *sources):
    notebook = nbformat.read(lessons.find_lesson("4"), 4)
    notebook.cells = find_tagged_cells(notebook, "setup") + [
        nbformat.v4.new_code_cell(s) for s in sources
    ]
    nbformat.write(notebook, server.lesson_directory / name)
    return name


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_lesson_renders_all_panels_without_errors(page, run_notebook, name):
    run_notebook(name)
    driver.expand_going_further(page)
    notebook = NOTEBOOKS[name]
    question_count = len(
        find_tagged_cells(notebook, "prediction") + find_tagged_cells(notebook, "exercise")
    )
    expect(page.locator(".sgd-question, .sgd-progress")).to_have_count(question_count)
    for i in range(len(find_tagged_cells(notebook, "demo"))):
        assert driver.find_clipped_elements(driver.scroll_to(page, ".sgd-demo", i)) == []
    expect(page.locator(ERROR_SELECTOR)).to_have_count(0)


def test_demo_responds_to_keys_buttons_and_playback(page, run_notebook):
    run_notebook(THEOREM_LESSON)
    other_demo_html = page.locator(".sgd-front").nth(1).inner_html()
    demo = open_demo_explore_view(page)
    initial_pixels = capture_grayscale(demo.locator(".sgd-front"))
    slider = demo.get_by_role("slider", name="step t")
    slider.fill("15")
    for key, pathwise_bound in (("ArrowLeft", "1.6"), ("ArrowRight", "2.4"), ("Home", "0")):
        slider.press(key)
        expect(demo.locator("text", has_text="staircase")).to_have_text(
            f"staircase {pathwise_bound}"
        )
    assert np.abs(capture_grayscale(demo.locator(".sgd-front")) - initial_pixels).max() > 100
    assert page.locator(".sgd-front").nth(1).inner_html() == other_demo_html

    demo.locator("select").select_option(label="linear")
    demo.get_by_role("button", name="Play").click()
    expect(slider).to_have_attribute("aria-valuetext", "3")
    demo.get_by_role("button", name="Pause").click()
    expect(demo.get_by_role("button", name="Play")).to_be_visible()
    paused_step = int(get_value_input(demo, "t").input_value())
    page.wait_for_timeout(1200)
    for button, t in (("Next", paused_step + 1), ("Back", paused_step), ("First step", 1)):
        demo.get_by_role("button", name=button, exact=True).click()
        expect(get_value_input(demo, "t")).to_have_value(str(t))
    expect(demo.locator("option:checked")).to_have_text("linear")
    assert driver.find_accessibility_violations(page, ".sgd") == []


def test_handle_moves_by_mouse_and_keyboard(page, run_notebook):
    run_notebook(lessons.find_lesson("1").name)
    demo = open_demo_explore_view(page)
    handle = demo.locator("[data-event=drag]").first
    x, y = driver.get_center(handle)
    driver.drag_handle(page, handle, -120, 60)
    assert driver.get_center(
        driver.wait_for_panel_idle(demo).locator("[data-event=drag]").first
    ) == pytest.approx((x - 120, y + 60), abs=9)
    clip_region = {"width": 8, "height": 8} | dict(
        zip("xy", np.subtract(driver.get_center(handle), 4), strict=True)
    )
    red, green, _ = np.asarray(
        Image.open(io.BytesIO(page.screenshot(clip=clip_region))).convert("RGB")
    ).mean(axis=(0, 1))
    assert red > green + 60  # the star marker is at the handle
    up = float(get_value_input(demo, "up").input_value())
    page.keyboard.press("ArrowUp")
    expect(get_value_input(demo, "up")).to_have_value(f"{up + 0.1:g}")


def test_typed_value_is_validated_and_reset_restores_the_default(page, server, run_notebook):
    run_notebook(write_notebook(server, "typing.ipynb", "demos.one_step()"))
    demo = driver.scroll_to(page, ".sgd-demo")
    text_input, bound = get_value_input(demo, "L"), demo.locator(".sgd-numbers b").last
    for typed_text, expected_text, expected_note in (
        ("2", "2", ""),
        ("2.1", "2", "2 and 2.25"),
        ("2.1", "2", "2 and 2.25"),
    ):
        text_input.click()
        page.keyboard.press("Control+a")
        page.keyboard.type(f"{typed_text}\n")
        expect(text_input).to_have_value(expected_text)
        expect(bound).to_have_text("0.32")
        expect(
            text_input.locator("../..").get_by_role("status", include_hidden=True)
        ).to_contain_text(expected_note)
    text_input.fill("3")
    demo.get_by_role("button", name="Reset").click()
    expect(bound).to_have_text("0.08")
    expect(text_input).to_have_value("1")


@pytest.mark.slow
def test_new_mark_does_not_restyle_the_demo(page, run_notebook):
    run_notebook(THEOREM_LESSON)
    assert driver.count_restyled_elements(open_demo_explore_view(page)) < 10


@pytest.mark.slow
def test_tabbing_into_a_demo_scrolls_its_plot_into_view(page, run_notebook):
    run_notebook(THEOREM_LESSON)
    demo = driver.scroll_to(page, ".sgd-demo", 1)
    demo.evaluate(
        "e => e.closest('.jp-WindowedPanel-outer').scrollBy(0, e.getBoundingClientRect().top - 800)"
    )
    demo.locator(".sgd-bar > b").click()
    page.keyboard.press("Tab")
    expect(demo.locator(".sgd-front")).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_slider_drag_causes_no_blank_frame_or_layout_shift(page, run_notebook):
    run_notebook(THEOREM_LESSON)
    demo = open_demo_explore_view(page, 2)  # many_runs
    demo.locator("[type=range]").first.hover()
    page.wait_for_timeout(500)
    initial_box, plot_box = demo.bounding_box(), demo.locator(".sgd-front").bounding_box()
    frames, cdp_session = [], page.context.new_cdp_session(page)

    def record_frame(frame):
        frames.append((frame["data"], demo.bounding_box()))
        cdp_session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    cdp_session.on("Page.screencastFrame", record_frame)
    cdp_session.send("Page.startScreencast", {"format": "png"})
    drag_slider(
        page,
        demo.locator("[type=range]").first,
        [*np.linspace(0.5, 0.1, 20), *np.linspace(0.1, 0.7, 30)],
    )
    cdp_session.send("Page.stopScreencast")
    page.wait_for_timeout(500)

    x, y = plot_box["x"], plot_box["y"]
    above_legend = (x, y, x + plot_box["width"], y + 0.75 * plot_box["height"])
    green_pixel_counts = []
    for data, box in frames:
        image = Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB").crop(above_legend)
        red, green, _ = np.asarray(image, dtype=int).T
        # The green curve is the mean, which is drawn only in the front layer.
        green_pixel_counts.append(np.sum(green - red > 60))
        assert (box["x"], box["y"], box["width"]) == (
            initial_box["x"],
            initial_box["y"],
            initial_box["width"],
        )
    assert len(set(green_pixel_counts)) > 3
    assert min(green_pixel_counts) > 100


def test_prefetched_frames_show_while_the_kernel_is_busy(page, server, run_notebook):
    run_notebook(
        write_notebook(
            server, "prefetch.ipynb", "demos.start.one_label_flipped.tour()", BLOCKING_BUTTON_SOURCE
        )
    )
    demo = driver.scroll_to(page, ".sgd-demo")
    block_button = page.get_by_role("button", name="Block kernel")
    pathwise_bound = demo.locator(".sgd-front text", has_text="bound")
    for stop in (2, 3):
        demo.get_by_role("button", name="Continue").click()
        expect(demo.locator(".sgd-count")).to_have_text(f"{stop} of 6")

    def assert_updates_while_kernel_is_busy(control, key, expected_text):
        control.focus()
        page.wait_for_timeout(500)
        block_button.dispatch_event("click")  # a real click would take the focus
        expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Busy")
        page.keyboard.press(key)
        expect(pathwise_bound).to_have_text(expected_text, timeout=1000)
        expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Busy")
        driver.wait_for_panel_idle(demo)

    # The run has eight hits, and each adds 2η to the pathwise bound.
    assert_updates_while_kernel_is_busy(
        demo.get_by_role("button", name="Continue"), "Enter", "bound 6.4"
    )
    assert_updates_while_kernel_is_busy(demo.get_by_role("slider"), "ArrowRight", "bound 8")
    demo.get_by_role("button", name="Explore").click()
    expect(get_value_input(demo, "eta")).to_have_value("0.5")


@pytest.mark.slow
def test_fast_events_do_not_flicker_the_kernel_status(page, server, run_notebook):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    run_notebook(write_notebook(server, "quick.ipynb", "demos.one_step()"))
    demo = driver.wait_for_panel_idle(driver.scroll_to(page, ".sgd-demo"))
    frames.clear()
    for _ in range(5):
        demo.get_by_role("slider").first.press("ArrowRight")
        driver.wait_for_panel_idle(demo)
    execution_states = re.findall(r'"execution_state": "(\w+)"', str(frames))
    assert execution_states.count("idle") >= 4 > 2 * execution_states.count("busy")


@pytest.mark.slow
def test_slider_drag_during_run_all_is_applied_afterwards(page, server, run_notebook):
    busy_loop_source = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.1)"
    cells = "demos.one_step()", busy_loop_source, "demos.every_horizon()"
    driver.open_notebook(page, server, write_notebook(server, "slow.ipynb", *cells))
    driver.click_menu(page, "Run", "Run All Cells")
    demo = driver.scroll_to(page, ".sgd-demo")
    assert page.locator(".sgd-demo").count() == 1
    drag_slider(page, demo.locator("[type=range]").first, np.linspace(0.3, 1.1, 20))
    expect(demo.locator(".sgd-warning")).to_contain_text("busy")
    (server.lesson_directory / "go").touch()
    expect(page.locator(".sgd-demo")).to_have_count(2)
    expect(demo.locator(".sgd-numbers b").last).to_have_text("0.02")
    expect(demo.locator(".sgd-warning")).to_be_hidden()
    expect(page.locator(ERROR_SELECTOR)).to_have_count(0)


@pytest.mark.slow
def test_verdicts_and_plots_are_legible_in_the_dark_theme(page, run_notebook):
    run_notebook(REVIEW_LESSON)
    driver.click_menu(page, "Settings", "Theme", "JupyterLab Dark")
    page.locator("body[data-jp-theme-light=false]").wait_for(state="attached")
    page.locator("#jupyterlab-splash").wait_for(state="detached")
    question = driver.scroll_to(page, ".sgd-question")
    verdict = question.locator(".sgd-verdict")
    question.locator("input").fill("0,03")
    question.get_by_role("button", name="Check").click()
    expect(verdict).to_contain_text("✗ Not right")
    expect(verdict.locator("math").first).to_be_visible()
    luminance = capture_grayscale(verdict.locator("p").last)
    assert np.median(luminance) < 60 < 200 < luminance.max()
    question.locator("input").fill("9/100")
    question.get_by_text("Hint", exact=True).click()  # the first click after typing counts
    expect(question.get_by_text("Stronger hint")).to_be_visible()
    question.locator("input").press("Enter")
    expect(verdict).to_contain_text("✓ Right")

    run_notebook(THEOREM_LESSON)
    luminance = capture_grayscale(driver.scroll_to(page, ".sgd-front"))
    assert np.median(luminance) < 60 < 200 < luminance.max()
    assert driver.find_accessibility_violations(page, ".sgd") == []
    driver.click_menu(page, "Settings", "Theme", "JupyterLab Light")


@pytest.mark.slow
def test_answers_are_restored_in_a_new_kernel_and_counted_in_progress(page, server, run_notebook):
    run_notebook(THEOREM_LESSON)
    driver.scroll_to(page, ".sgd-question input").fill("0.18")
    page.keyboard.press("Enter")
    expect(page.locator(".sgd-right")).to_have_count(1)
    driver.stop_kernels(page, server)
    page.on("dialog", lambda dialog: dialog.accept())
    run_notebook(THEOREM_LESSON)
    expect(driver.scroll_to(page, ".sgd-right")).to_contain_text("0.18")
    run_notebook(REVIEW_LESSON)
    table = driver.scroll_to(page, ".sgd-progress")
    expect(table.get_by_role("row", name="3. The theorem")).to_contain_text("1 of")
    for button in ("Start afresh", "Clear them"):
        table.get_by_role("button", name=button).click()
    expect(table.get_by_role("row", name="3. The theorem")).to_contain_text("0 of")


def assert_shortcuts_are_suppressed(page, cell_count):
    """Type Jupyter shortcuts on panels; assert that no cell is collapsed, added or deleted."""
    expect(page.locator(".jp-Cell")).to_have_count(cell_count)
    demo = open_demo_explore_view(page)
    demo.locator("[type=range]").first.click(position={"x": 8, "y": 8})
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("xbdd")
    demo.locator(".sgd-front").click()
    page.keyboard.type("dd")
    question = driver.scroll_to(page, ".sgd-question")
    question.locator(".sgd-option > span").first.click()
    page.keyboard.type("bdd")
    expect(question.locator(".sgd-verdict")).to_be_visible()
    page.wait_for_timeout(1200)  # Jupyter's timeout for the second key of a shortcut
    assert page.locator(".jp-Cell").count() == cell_count
    assert page.locator(".jp-collapseHeadingButton.jp-mod-collapsed").count() <= 1  # Going further


def test_keys_on_a_control_do_not_trigger_jupyter_shortcuts(page, run_notebook):
    run_notebook(THEOREM_LESSON)
    assert_shortcuts_are_suppressed(page, len(NOTEBOOKS[THEOREM_LESSON].cells))


@pytest.mark.slow
def test_notebook_7_saves_static_images_and_user_widgets(page, tmp_path):
    notebook = nbformat.read(lessons.find_lesson("3"), 4)
    user_widget_source = (
        "import ipywidgets\nout = ipywidgets.Output()\nout.append_stdout('mine')\nout"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(user_widget_source))
    nbformat.write(notebook, tmp_path / THEOREM_LESSON)
    command = [sys.executable, "-m", "notebook", "--allow-root", "--ip=127.0.0.1"]
    with driver.Server(tmp_path, command=command) as server:
        page.goto(server.url(f"/notebooks/{THEOREM_LESSON}"))
        page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for(state="attached")
        driver.click_menu(page, "Run", "Run All Cells")
        page.locator(".sgd-demo").first.wait_for(state="attached")
        page.locator(".jp-InputPrompt", has_text="*").first.wait_for(state="detached")
        assert_shortcuts_are_suppressed(page, len(notebook.cells))
        driver.scroll_to(page, ".sgd-question input").fill("3")  # saving must work from here too
        with page.expect_response(lambda r: r.request.method == "PUT" and "contents" in r.url):
            page.keyboard.press("Control+s")
        saved = nbformat.read(tmp_path / THEOREM_LESSON, 4)
        assert str(saved).count("widget-view") == str(saved.cells[-1]).count("widget-view") == 1
        driver.stop_kernels(page, server)
        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
        expect(driver.scroll_to(page, ".jp-RenderedImage img")).to_be_visible()
        expect(page.get_by_text("This is a still.").first).to_be_visible()
        assert page.get_by_text("model not found").count() <= 1  # the user's widget


def restart_and_assert_recovery(page, demo):
    expect(demo.locator(".sgd-warning")).to_contain_text("Restart Kernel and Run All Cells")
    driver.click_menu(page, "Kernel", "Restart Kernel and Run All Cells…")
    accept_button = page.locator(".jp-Dialog .jp-mod-accept")
    live_panels = page.locator(".sgd:not(.sgd-stale)")
    while not live_panels.count():
        expect(accept_button.or_(live_panels).first).to_be_visible()
        if accept_button.count():
            accept_button.click()
    expect(live_panels).to_have_count(2)
    live_panels.last.get_by_role("button", name="Continue").click()
    expect(live_panels.last.locator(".sgd-count")).to_contain_text("2 of")


KERNEL_STOP_SOURCES = (
    "demos.theorem.many_runs.tour()",
    "import os; print(os.getpid())",
    "demos.twin_paths.tour()",
)


@pytest.mark.parametrize(
    "stop_method",
    [
        "shutdown",
        *(
            pytest.param(stop_method, marks=pytest.mark.slow)
            for stop_method in ("restart", "crash")
        ),
    ],
)
def test_demo_reports_a_stopped_kernel_and_recovers_on_restart(
    page, server, run_notebook, stop_method
):
    run_notebook(write_notebook(server, f"{stop_method}.ipynb", *KERNEL_STOP_SOURCES))
    demo = driver.scroll_to(page, ".sgd-demo")
    if stop_method == "restart":
        driver.click_menu(page, "Kernel", "Restart Kernel…")
        page.locator(".jp-Dialog .jp-mod-accept").click()
    elif stop_method == "shutdown":
        driver.click_menu(page, "Kernel", "Shut Down Kernel")
    else:
        os.kill(int(page.locator(".jp-OutputArea-output pre").last.inner_text()), signal.SIGTERM)
        page.locator(".jp-Dialog .jp-mod-accept").click()
    restart_and_assert_recovery(page, demo)


@pytest.mark.slow
def test_demo_recovers_after_a_server_restart(page, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_TOKEN", "same")
    port, arguments = driver.find_free_port(), (tmp_path, "--dir", tmp_path / "lessons")
    with driver.Server(*arguments, port=port) as server:
        server.lesson_directory = tmp_path / "lessons"
        driver.open_notebook(
            page, server, write_notebook(server, "stop.ipynb", *KERNEL_STOP_SOURCES)
        )
        driver.run_all(page)
    demo = page.locator(".sgd-demo").first
    expect(demo.locator(".sgd-warning")).not_to_be_empty()
    with driver.Server(*arguments, port=port):
        expect(demo.locator(".sgd-warning")).to_contain_text("Run All Cells", timeout=120_000)
        for close_button in page.locator(".jp-Dialog .jp-mod-accept").all():
            close_button.click()
        restart_and_assert_recovery(page, demo)


@pytest.mark.slow
def test_panels_initialize_despite_a_blocked_main_thread(page, server, run_notebook):
    page.add_init_script(
        """const createObjectURL = URL.createObjectURL;
        URL.createObjectURL = (blob) => {  // anywidget calls this to initialize each model
            if (blob.type === "text/javascript" && !window.hasBlocked) {
                window.hasBlocked = true;
                for (const end = Date.now() + 2300; Date.now() < end; );
            }
            return createObjectURL(blob);
        };"""
    )
    run_notebook(write_notebook(server, "frozen.ipynb", "questions.theorem.compute"))
    assert page.evaluate("window.hasBlocked")
    driver.scroll_to(page, ".sgd-question input").fill("0.18")
    page.keyboard.press("Enter")
    expect(page.locator(".sgd-right")).to_be_visible()
    assert "theorem.compute" in (server.lesson_directory / "answers.jsonl").read_text(
        encoding="utf-8"
    )


def get_guesses(demo):
    return ast.literal_eval(demo.locator("[data-memory]").get_attribute("data-memory"))["guesses"]


def test_ime_enter_shift_enter_and_double_click_preserve_input(page, server, run_notebook):
    run_notebook(
        write_notebook(server, "keys.ipynb", "questions.theorem.compute", "demos.tails.guess()")
    )
    question = driver.scroll_to(page, ".sgd-question")
    answer_input = page.locator("[data-event=answer]")
    answer_input.click()
    cdp_session = page.context.new_cdp_session(page)
    cdp_session.send(
        "Input.imeSetComposition", {"text": "0.1", "selectionStart": 3, "selectionEnd": 3}
    )
    page.keyboard.press("Enter")  # this only ends the composition
    cdp_session.send("Input.insertText", {"text": "0.1"})
    assert driver.wait_for_panel_idle(question).locator(".sgd-verdict").count() == 0
    page.keyboard.type("8")
    page.keyboard.press("Shift+Enter")
    expect(question.locator(".sgd-right")).to_contain_text("0.18")

    demo = driver.scroll_to(page, ".sgd-demo")
    demo.get_by_role("button", name="Guess S", exact=True).dblclick()
    assert len(get_guesses(driver.wait_for_panel_idle(demo))) == 1
    demo.get_by_text("More settings").click()
    get_value_input(demo, "sigma").fill("0.5")
    page.keyboard.press("Shift+Enter")
    expect(demo.locator("[data-link]")).to_have_attribute("data-link", re.compile("sigma=0.5"))
    assert len(get_guesses(demo)) == 1


@pytest.mark.slow
def test_user_widget_state_is_saved_and_course_widget_state_is_not(page, server, run_notebook):
    user_widget_source = (
        "import ipywidgets\nout = ipywidgets.Output()\nout.append_stdout('user text')\nout"
    )
    run_notebook(write_notebook(server, "own.ipynb", user_widget_source, "demos.twin_paths.tour()"))
    with page.expect_response(lambda r: r.request.method == "PUT" and "own.ipynb" in r.url):
        page.keyboard.press("Control+s")
    widget_metadata = nbformat.read(server.lesson_directory / "own.ipynb", 4).metadata.widgets
    assert "user text" in str(widget_metadata) and "anywidget" not in str(widget_metadata)
    driver.stop_kernels(page, server)
    page.on("dialog", lambda dialog: dialog.accept())
    driver.open_notebook(page, server, "own.ipynb")
    expect(page.locator(".jupyter-widgets .jp-OutputArea-output")).to_contain_text("user text")
    expect(page.get_by_text("model not found")).to_have_count(0)


def step_through_tour(page, demo):
    """Assert that every stop fits the viewport and that Continue stays at the same position."""
    demo.evaluate("e => e.scrollIntoView({block: 'start'})")
    page.wait_for_timeout(300)
    demo.evaluate("e => e.scrollIntoView({block: 'start'})")
    button_center = driver.get_center(demo.locator(".sgd-onward"))
    stop_count = int(demo.locator(".sgd-count").inner_text()[-1])
    for stop in range(1, stop_count + 1):
        expect(demo.locator(".sgd-count")).to_have_text(f"{stop} of {stop_count}")
        for element in demo.locator(".sgd-words, .sgd-front, .sgd-controls > *").all():
            expect(element).to_be_in_viewport(ratio=0.99)
        page.mouse.click(*button_center)
    expect(demo.get_by_role("button", name="Back to the tour")).to_be_visible()


@pytest.mark.parametrize(
    ("lesson_count", "throttle_rate"),
    [
        (2, 1),
        pytest.param(14, 1, marks=pytest.mark.slow),
        pytest.param(1, 6, marks=pytest.mark.slow),
    ],
)
def test_next_links_and_tours_work_from_the_first_lesson(
    page, server, run_notebook, lesson_count, throttle_rate
):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.context.new_cdp_session(page).send(
        "Emulation.setCPUThrottlingRate", {"rate": throttle_rate}
    )
    page.goto(server.url(f"{server.first_page}").replace("?", "?reset&"))
    for index, name in enumerate(list(NOTEBOOKS)[:lesson_count]):
        expect(page.locator(".lm-DockPanel-tabBar .jp-mod-current")).to_have_text(
            name, timeout=90_000
        )
        if index and index % 3 == 0:  # JupyterLab slows down with each lesson that is open
            expect(page.locator(ERROR_SELECTOR)).to_have_count(0)
            driver.stop_kernels(page, server)
            driver.open_notebook(page, server, name)
        driver.wait_until_idle(page)
        driver.run_all(page)
        for i in range(driver.get_active_notebook(page).locator(".sgd-demo").count()):
            demo = driver.scroll_to(page, ".sgd-demo", i)
            if demo.locator(".sgd-onward").is_visible():
                step_through_tour(page, demo)
        if name != list(NOTEBOOKS)[-1]:
            driver.scroll_to(page, "p:text-matches('^Next:') a").click()
            expect(page.locator(".lm-DockPanel-tabBar .jp-mod-current")).not_to_have_text(name)
    expect(page.locator(ERROR_SELECTOR)).to_have_count(0)


@pytest.mark.slow
def test_escape_returns_the_keyboard_to_jupyter(page, server, run_notebook):
    run_notebook(write_notebook(server, "escape.ipynb", "demos.one_step()"))
    cell_count = page.locator(".jp-Cell").count()
    driver.scroll_to(page, ".sgd-demo").get_by_role("slider").first.press("ArrowRight")
    page.keyboard.press("Escape")
    expect(page.locator(".jp-Cell:has(.sgd-demo)")).to_be_focused()
    page.keyboard.press("b")  # Jupyter's shortcut for a new cell
    expect(page.locator(".jp-Cell")).to_have_count(cell_count + 1)
