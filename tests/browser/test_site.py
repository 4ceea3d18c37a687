"""The site, live and as a reading edition. A request that leaves loopback fails the test."""

import inspect
import json
import re
import shutil
import subprocess
from html import unescape

import pytest
from playwright.sync_api import expect

from course_lib.display import text
from course_lib.editions.site.export import export_site, get_page_name
from course_lib.practice.code_checks import Code
from tests.browser import driver
from tests.catalogue import NOTEBOOKS, find_tagged_cells

expect.set_options(timeout=30_000)
PHONE_OPTIONS = {"width": 375, "height": 700, "has_touch": True, "is_mobile": True}
GET_CELL_TOPS_JS = (
    "[...document.querySelectorAll('.cell')].map(e => Math.round(e.getBoundingClientRect().top))"
)


def run_cell(cell, source=None):
    if source is not None:
        cell.locator("textarea").fill(source)
    cell.get_by_role("button", name="Run").click()
    expect(cell.get_by_role("button", name="Run")).to_be_enabled()
    return cell.locator(".output")


def submit_answer(page, answer_text):
    question = page.locator(".sgd-question:has([data-event=answer])").first
    question.locator("[data-event=answer]").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(f"{answer_text}\n")
    return question.locator(".sgd-verdict")


def assert_buttons_match_cpython(panel, demo):
    """Press each button of `demo`; assert that the plot and readout text equal CPython's."""
    state = demo.create_state()
    if demo.guided:
        state.handle_event({"type": "stop", "name": "all"})
    driver.open_explore_view(panel)
    for button in reversed(demo.buttons):
        state.handle_event({"type": "press", "name": button})
        panel.get_by_role("button", name=text.convert_to_plain_text(button), exact=True).click()
        for part in ("front", "readout"):
            expected = unescape(re.sub("<.*?>", "", state.render_view()[part]))
            expect(driver.wait_for_panel_idle(panel).locator(f".sgd-{part}")).to_have_text(expected)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name[:2] == "02" else pytest.mark.slow) for name in NOTEBOOKS],
)
def test_lesson_outputs_match_cpython(page, site, name):
    notebook, namespace = NOTEBOOKS[name], {}
    exec(find_tagged_cells(notebook, "setup")[0].source, namespace)
    driver.open_live_page(page, site.get_url(name))
    driver.expand_going_further(page)
    for cell in notebook.cells:
        tags = set(cell.metadata.get("tags", ()))
        cell_element = page.locator(f"[id='cell-{cell.id}']")
        if "demo" in tags:
            assert_buttons_match_cpython(cell_element.locator(".sgd"), eval(cell.source, namespace))
        elif "attempt" in tags:
            call = cell.source.splitlines()[-1]
            question = eval(call.split(".check")[0], namespace)
            assert isinstance(question, Code)
            expect(
                run_cell(cell_element, f"{inspect.getsource(question.reference)}\n{call}")
            ).to_contain_text("✓ Right")
        elif tags & {"prediction", "exercise"}:
            for option in cell_element.locator(".sgd-option:visible").all():
                option.click()
                assert (
                    driver.find_raw_tex(driver.wait_for_panel_idle(cell_element.locator(".sgd")))
                    == []
                )
        elif cell.cell_type == "code" and not tags:
            exported_text = cell_element.locator(".printed").all_inner_texts()
            assert run_cell(cell_element).locator(".printed").all_inner_texts() == exported_text
    assert page.locator(".error, .sgd-stale, merror, .temml-error").count() == 0


def test_drag_answers_stop_and_reload_preserve_state(page, site):
    driver.open_live_page(page, site.get_url(1))
    demo = driver.open_explore_view(page.locator(".sgd-demo").first)
    cell = page.locator(".attempt").first
    up_input = demo.locator("[type=text][data-name=up]")
    driver.drag_handle(page, demo.locator("[data-event=drag]").first, -60, 80)
    state_after_drag = (
        driver.wait_for_panel_idle(demo).locator(".sgd-numbers").inner_text(),
        up_input.input_value(),
    )
    assert float(state_after_drag[1].replace("−", "-")) < 1.5
    expect(submit_answer(page, "0.1")).to_contain_text("✗ Not right")
    expect(submit_answer(page, "1/5")).to_contain_text("✓ Right")
    expect(page.locator("nav [aria-current=page]")).to_contain_text("1 of")

    infinite_loop_source = "def f(*job):\n    while True: pass\n"
    expect(
        run_cell(cell, f"{infinite_loop_source}questions.coupled_loop.check(f)")
    ).to_contain_text("Not marked")
    expect(run_cell(cell, "import pandas")).to_contain_text("for the notebook")
    cell.locator("textarea").fill("")
    page.keyboard.type("while True:\npass")
    page.keyboard.press("Shift+Enter")
    cell.get_by_role("button", name="Stop").click()
    expect(cell.locator(".output")).to_contain_text("Stopped")
    expect(cell.get_by_role("button", name="Run")).to_be_enabled()
    assert (
        driver.wait_for_panel_idle(demo).locator(".sgd-numbers").inner_text(),
        up_input.input_value(),
    ) == state_after_drag
    demo.locator("[data-event=drag]").first.press("ArrowUp")
    expect(up_input).not_to_have_value(state_after_drag[1])

    export_site(site.directory, live=True)
    driver.open_live_page(page, site.get_url(1))
    expect(cell.locator("textarea")).to_have_value("while True:\n    pass")
    page.locator("[data-event=answer]").first.scroll_into_view_if_needed()
    expect(page.locator(".sgd-right")).to_contain_text("1/5")
    assert driver.find_accessibility_violations(page, "body") == []
    page.get_by_role("button", name="Dark theme").click()
    assert driver.find_accessibility_violations(page, "body") == []


@pytest.mark.slow
def test_work_from_two_tabs_transfers_to_another_device(browser, page, site, tmp_path):
    second_tab = page.context.new_page()
    driver.open_live_page(page, site.get_url(3))
    driver.open_live_page(second_tab, site.get_url(4))
    expect(submit_answer(second_tab, "<img src=x>")).to_contain_text("<img src=x>")
    second_tab.locator(".attempt textarea").fill("print('</textarea><img src=x>')")
    page.bring_to_front()
    expect(submit_answer(page, "0.18")).to_contain_text("✓ Right")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my work").click()
    download.value.save_as(tmp_path / "answers.jsonl")
    records = [json.loads(line) for line in (tmp_path / "answers.jsonl").read_bytes().splitlines()]
    assert {record["id"].split(":")[0] for record in records} == {
        "theorem.compute",
        "draft",
        "code",
    }

    device_page = driver.create_offline_page(browser)
    driver.open_live_page(device_page, site.get_url(4))
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    for name, expected_status in (
        ("photo.png", "nothing was loaded"),
        ("answers.jsonl", "loaded: 3"),
    ):
        with device_page.expect_file_chooser() as chooser:
            device_page.get_by_role("button", name="Load work").click()
        chooser.value.set_files(tmp_path / name)
        expect(device_page.locator("#work-status")).to_contain_text(expected_status)
    expect(device_page.locator("[data-event=answer]").first).to_have_value("<img src=x>")
    expect(device_page.locator(".attempt textarea")).to_have_value(
        "print('</textarea><img src=x>')"
    )
    expect(device_page.locator("[data-done^='03']")).to_contain_text("1 of")
    assert device_page.locator("img, .attempt .printed").count() == 0
    device_page.context.close()


@pytest.mark.slow
def test_settings_url_restores_the_demo_and_the_runtime_is_cached(browser, site, tmp_path):
    # A persistent profile: incognito contexts cache no large file, and routing disables caching.
    launch_context = browser.browser_type.launch_persistent_context
    page = launch_context(
        tmp_path, executable_path=driver.CHROMIUM, args=driver.CHROMIUM_FLAGS
    ).new_page()
    driver.open_live_page(page, site.get_url(3))
    cell = page.locator(".demo").nth(1)
    driver.open_explore_view(cell.locator(".sgd"))
    for button in ("Many hits", "Draw again"):
        cell.get_by_role("button", name=button).click()
    expected_readout = (
        driver.wait_for_panel_idle(cell.locator(".sgd")).locator(".sgd-numbers").inner_text()
    )
    cell.get_by_role("button", name="Copy a link").click()
    settings_url = page.url
    site.request_log.clear()
    driver.open_live_page(page, site.get_url(4))
    assert [path for path, status in site.request_log if "runtime" in path and status != 304] == []
    driver.open_live_page(page, settings_url)
    expect(cell.locator(".sgd-numbers")).to_have_text(expected_readout, use_inner_text=True)
    expect(cell.locator(".sgd-front")).to_be_in_viewport()
    page.context.close()


@pytest.mark.parametrize("device", [{}, PHONE_OPTIONS], ids=["desktop", "phone"])
def test_python_startup_causes_no_layout_shift(browser, site, device):
    page, pending_routes = driver.create_offline_page(browser, **device), []
    page.context.route("**/course.pack", lambda route: pending_routes.append(route))
    page.goto(site.get_url(0))
    expect(page.locator("#loading")).to_be_visible()
    page.evaluate("document.fonts.ready")
    while not pending_routes:
        page.wait_for_timeout(50)
    initial_tops = page.evaluate(GET_CELL_TOPS_JS)
    expect(page.locator("[type=range]").first).to_be_disabled()
    pending_routes[0].continue_()
    expect(page.locator("[type=range]").first).to_be_enabled()
    driver.wait_for_panel_idle(page.locator(".sgd-demo").first)
    assert page.evaluate(GET_CELL_TOPS_JS) == pytest.approx(initial_tops, abs=2)
    page.context.close()


def test_touch_drags_a_handle_and_scrolls_elsewhere(browser, site):
    page = driver.create_offline_page(browser, **PHONE_OPTIONS)
    driver.open_live_page(page, site.get_url(1))
    demo = driver.open_explore_view(page.locator(".sgd-demo").first)
    cdp_session = page.context.new_cdp_session(page)
    handle = demo.locator("[data-event=drag]").first
    handle.evaluate("e => e.scrollIntoView({block: 'center'})")

    def dispatch_swipe(x, y, dx, dy):
        for i in range(9):
            point = {"x": x + dx * i / 8, "y": y + dy * i / 8}
            cdp_session.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if i else "touchStart", "touchPoints": [point]},
            )
        cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        driver.wait_for_panel_idle(demo)

    (x, y), initial_scroll_y = driver.get_center(handle), page.evaluate("scrollY")
    dispatch_swipe(x, y, -80, 70)
    assert driver.get_center(handle) == pytest.approx((x - 80, y + 70), abs=9)
    assert page.evaluate("scrollY") == initial_scroll_y
    assert handle.bounding_box()["width"] >= 44
    dispatch_swipe(100, y + 200, 0, -150)
    page.wait_for_function(f"scrollY > {initial_scroll_y + 50}")
    assert demo.locator(".sgd-front").bounding_box()["height"] > 450  # two stacked plots
    page.context.close()


@pytest.mark.parametrize(
    "fault", ["file", "WebAssembly", "text/plain", "cut", "missing", "garbled"]
)
def test_python_load_failure_shows_the_cause_and_keeps_static_content(page, site, fault):
    if fault == "WebAssembly":
        page.add_init_script("delete window.WebAssembly")
    if fault == "text/plain":
        page.context.route(
            "**/course-*/*.js", lambda route: route.fulfill(content_type=fault, body="0")
        )
    wasm_size = next(site.directory.glob("runtime-*/*.wasm")).stat().st_size
    broken_responses = {
        "cut": {"body": b"\0asm"},
        "missing": {"status": 404},
        "garbled": {"body": bytes(wasm_size)},
    }
    if fault in broken_responses:
        page.context.route("**/*.wasm", lambda route: route.fulfill(**broken_responses[fault]))
    page.goto((site.directory / "index.html").as_uri() if fault == "file" else site.get_url(0))
    expect(page.locator("#status")).to_contain_text(
        "download" if fault in broken_responses else fault
    )
    expect(page.locator("#loading")).to_be_hidden()
    expect(page.locator(".sgd-front svg").first).to_be_visible()
    expect(page.locator("[type=range]").first).to_be_disabled()


@pytest.mark.slow
def test_reading_edition_fits_a_phone_and_prints_from_file_urls(page, tmp_path):
    directory = export_site(tmp_path / "the site").parent
    page_paths = [directory / get_page_name(name) for name in NOTEBOOKS]
    page.set_viewport_size({"width": 375, "height": 700})
    for page_path in page_paths:
        page.goto(page_path.as_uri())
        assert driver.find_raw_tex(page.locator("main")) == []
        assert page.locator("details[open]").count() == 0
        driver.expand_going_further(page)
        page.evaluate("document.fonts.ready")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, page_path.name
        find_overflowing_js = """elements => elements
            .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"""
        page.wait_for_timeout(100)  # wait for the expanded formulas to be scaled
        assert page.locator(".markdown-cell .sgd-display").evaluate_all(find_overflowing_js) == []
        # A formula in a table cell must not wrap.
        assert page.locator("td math").evaluate_all(
            "elements => elements.every(e => e.getClientRects().length == 1)"
        )
        if shutil.which("pdftotext") and page_path.name[:2] in ("00", "03"):
            page.pdf(path=tmp_path / "lesson.pdf")
            pdf_text = subprocess.check_output(
                ["pdftotext", "-layout", tmp_path / "lesson.pdf", "-"], encoding="utf-8"
            )
            page_tokens = [page_text.split() for page_text in pdf_text.split("\f")[:-1]]
            assert [tokens[-1] for tokens in page_tokens] == [
                str(i + 1) for i in range(len(page_tokens))
            ]
            assert len(page_tokens[-1]) > 5  # the last page is not blank


def test_nearest_of_two_overlapping_handles_is_dragged(browser, site):
    page = driver.create_offline_page(browser, **PHONE_OPTIONS)
    driver.open_live_page(page, site.get_url(10))
    demo = driver.open_explore_view(page.locator(".sgd-demo").first)
    k_input, other_input = (
        demo.locator(f"[type=text][data-name={name}]") for name in ("k", "other")
    )
    demo.locator(".sgd-front").scroll_into_view_if_needed()
    initial_other_value = other_input.input_value()
    (x, y) = driver.get_center(demo.locator("[data-event=drag]").first)
    page.mouse.move(x + 8, y - 6)
    page.mouse.down()
    page.mouse.move(x - 30, y + 50, steps=4)
    page.mouse.up()
    expect(k_input).not_to_have_value("109")
    k_after_drag = (
        driver.wait_for_panel_idle(demo).locator("[type=text][data-name=k]").input_value()
    )
    page.touchscreen.tap(x + 70, y + 130)  # a tap also selects a data point
    expect(k_input).not_to_have_value(k_after_drag)
    assert other_input.input_value() == initial_other_value
    page.context.close()


def test_only_notebook_only_cells_are_static(site):
    for name, notebook in NOTEBOOKS.items():
        html = (site.directory / name).with_suffix(".html").read_text(encoding="utf-8")
        expected = [
            cell
            for cell in find_tagged_cells(notebook, "notebook-only")
            if cell.cell_type == "code"
        ]
        assert html.count("can be run only in the notebook") == len(expected), name


@pytest.mark.parametrize("suffix", [".html", ".slides.html"])
def test_new_mark_does_not_restyle_the_demo(page, site, suffix):
    """A `:has()` selector on an ancestor of the picture can add milliseconds to every frame."""
    driver.open_live_page(page, site.get_url(3).removesuffix(".html") + suffix)
    demo = page.locator(".sgd-demo").first
    while not demo.is_visible():
        page.keyboard.press("ArrowRight")
    assert driver.count_restyled_elements(driver.open_explore_view(demo)) < 10
