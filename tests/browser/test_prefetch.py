"""Prefetching in panel.js, against a real `Session` whose replies each test releases by hand."""

import random

import pytest
from playwright.sync_api import expect

from course_lib.display import Axis, Panel, Readout, Slider, demo, style
from course_lib.display.session import Session
from course_lib.hosts import read_assets, read_panel_script
from course_lib.hosts.rendering.panel_html import render_panel

START_PANEL_JS = """() => {
  window.requests = [];
  const ask = (event) =>
    new Promise((resolve) => requests.push({ event: JSON.parse(JSON.stringify(event)), resolve }));
  new PanelController(document.querySelector(".sgd"), ask);
}"""
WAIT_FOR_SENDS_JS = """async () => {
  await document.querySelector(".sgd").sgd.requests.sendingAllowed;
  await new Promise((resolve) => setTimeout(resolve));
  return requests.map(({ event }) => event);
}"""
IDLE_WAIT_MS = 250  # longer than IDLE_DELAY_MS in panel.js


class ManualPython:
    """A demo on `page`, which shows 100 a + b. Its replies report `frame_ms` as the frame time."""

    def __init__(self, page, frame_ms=0.1, failing_value=None):
        self.page, self.frame_ms, self.drawn_values = page, frame_ms, []

        @demo(
            "Sum",
            panels=[Panel("", Axis("a", 0, 40), Axis("b", 0, 40))],
            legend={},
            controls={"a": Slider("a", range(41), 20), "b": Slider("b", range(41), 20)},
        )
        def draw_sum(pen, *, a, b):
            """One dot."""
            self.drawn_values.append(100 * a + b)
            if a == failing_value:
                raise ValueError("no frame here")
            pen.dots(a, b, style.BOUND)
            return Readout({"sum": str(100 * a + b)}, "")

        self.session = Session(draw_sum.create_state())
        page.set_content(render_panel("demo", self.session.view))
        page.add_style_tag(content=read_assets("rendering/view.css"))
        page.add_script_tag(content=read_panel_script())
        page.evaluate(START_PANEL_JS)
        self.sliders, self.readout = page.get_by_role("slider"), page.locator(".sgd-numbers b")
        self.sliders.first.focus()
        self.reply_until_idle()

    def list_requests(self):
        return self.page.evaluate(WAIT_FOR_SENDS_JS)

    def reply_once(self):
        try:
            reply = self.session.handle_event(self.list_requests()[0])
        except ValueError as error:
            reply = {"error": str(error)}
        if "milliseconds" in reply:
            reply["milliseconds"] = self.frame_ms
        self.page.evaluate("(reply) => requests.shift().resolve(reply)", reply)

    def reply_to_all(self):
        while self.list_requests():
            self.reply_once()

    def reply_until_idle(self):
        for _ in range(2):
            self.page.wait_for_timeout(IDLE_WAIT_MS)
            self.reply_to_all()


def test_keys_never_wait_for_python_and_each_frame_is_drawn_once(page):
    python = ManualPython(page)
    page.keyboard.press("ArrowRight")
    python.reply_to_all()
    for a in range(22, 34, 3):
        for value in (a, a + 1, a + 2):  # three keys for each round trip
            page.keyboard.press("ArrowRight")
            assert python.readout.inner_text() == f"{value}20"
        assert len(python.list_requests()) == 3  # one message for each key
        python.reply_to_all()
    assert python.session.state.settings["a"] == 33
    assert python.drawn_values.count(3320) == 1


def test_unpredicted_move_is_sent_while_a_prefetch_is_in_flight(page):
    python = ManualPython(page)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    *prefetches, last_request = python.list_requests()
    assert {request["type"] for request in prefetches} == {"prefetch"}
    assert last_request == {"type": "slide", "name": "a", "value": "40"}
    python.reply_to_all()
    expect(python.readout).to_have_text("4020")


def test_slow_frames_are_coalesced_with_no_prefetch_between_them(page):
    python = ManualPython(page, frame_ms=300)
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    assert [request["value"] for request in python.list_requests()] == ["21", "22"]
    python.reply_once()
    python.reply_once()
    assert [request["value"] for request in python.list_requests()] == ["26"]


def test_nothing_is_prefetched_during_a_drag(page):
    python = ManualPython(page)
    python.sliders.last.hover(position={"x": 20, "y": 8})
    page.mouse.down()
    python.reply_once()
    page.wait_for_timeout(IDLE_WAIT_MS)
    assert python.list_requests() == []
    page.mouse.up()
    page.wait_for_function("requests[0]?.event.type === 'prefetch'")


def test_error_in_a_prefetch_shows_only_when_the_slider_gets_there(page):
    python = ManualPython(page, failing_value=22)
    page.keyboard.press("ArrowRight")
    python.reply_until_idle()
    assert (python.readout.inner_text(), page.get_by_role("alert").count()) == ("2120", 0)
    page.keyboard.press("ArrowRight")
    python.reply_to_all()
    expect(page.get_by_role("alert")).to_have_text("no frame here")
    expect(python.sliders.first).to_have_value("21")


@pytest.mark.parametrize("seed", range(2))
def test_view_is_correct_for_any_order_of_keys_and_replies(page, seed):
    python, rng = ManualPython(page), random.Random(seed)
    values, slider_index, history = [20, 20], 0, ["2020"]
    for _ in range(60):
        action = rng.choice(["ArrowRight"] * 3 + ["ArrowLeft", "Home", "switch"] + ["reply"] * 6)
        if action == "switch":
            slider_index = 1 - slider_index
            python.sliders.nth(slider_index).focus()
        elif action != "reply":
            page.keyboard.press(action)
            step = {"ArrowRight": 1, "ArrowLeft": -1, "Home": -40}[action]
            values[slider_index] = min(40, max(0, values[slider_index] + step))
            history.append(str(100 * values[0] + values[1]))
        elif python.list_requests():
            python.reply_once()
        # The view may lag, but it never shows a state that did not occur, and never goes back.
        del history[: history.index(python.readout.inner_text())]
    python.reply_to_all()
    assert python.readout.inner_text() == history[-1]
    assert python.session.state.settings == {"a": values[0], "b": values[1]}
