"""panel.js on a blank page, with a stub in place of Python: text areas, Escape and the focus ring."""

import pytest
from playwright.sync_api import expect

from course_lib.hosts import read_assets, read_panel_script
from course_lib.hosts.rendering.panel_html import render_panel

ENTRY_HTML = (
    '<label>Your answer <textarea data-event="answer" rows="6">\n{}</textarea></label>'
    '<div><button data-event="check">Check</button></div>'
)
START_PANEL_JS = """(isLive) => {
  window.requests = [];
  const ask = (event) =>
    event.type === "visible" ? {} : new Promise((resolve) => requests.push({ event, resolve }));
  new PanelController(document.querySelector(".sgd"), async (event) => ask(event), isLive);
}"""


def open_panel(page, kind, view, is_live=True):
    page.set_content(f"{render_panel(kind, view)}<button>After the panel</button>")
    page.add_style_tag(content=read_assets("rendering/view.css"))
    page.add_script_tag(content=read_panel_script())
    page.evaluate(START_PANEL_JS, is_live)


def reply_with_text(page, text):
    """Reply to the oldest request with a view whose text area holds `text`, and return its event."""
    return page.evaluate(
        """(entry) => {
            const { event, resolve } = requests.shift();
            resolve({ view: { entry } });
            return event;
        }""",
        ENTRY_HTML.format(text),
    )


def test_text_area_keeps_typed_text_and_submits_only_on_check(page):
    open_panel(page, "question", {"entry": ENTRY_HTML.format("")})
    text_area = page.get_by_role("textbox")
    text_area.press_sequentially("a\nb")
    assert reply_with_text(page, "a") == {"type": "draft", "value": "a"}
    expect(text_area).to_have_value("a\nb")
    assert reply_with_text(page, "a\nb") == {"type": "draft", "value": "a\nb"}
    page.get_by_role("button", name="Check").click()
    event = reply_with_text(page, "\nPython's text")
    assert (event["type"], event["value"]) == ("answer", "a\nb")
    expect(text_area).to_have_value("\nPython's text")
    size = text_area.bounding_box()
    assert size["width"] > 900
    assert size["height"] > 6 * 20  # six lines, although the text has two


def test_text_area_is_disabled_without_python(page):
    open_panel(page, "question", {"entry": ENTRY_HTML.format("")}, is_live=False)
    expect(page.get_by_role("textbox")).to_be_disabled()


def test_text_area_keeps_editing_keys_from_the_host(page):
    open_panel(page, "question", {"entry": ENTRY_HTML.format("")})
    page.evaluate(
        "() => { window.keys = []; document.onkeydown = ({ key }) => void keys.push(key) }"
    )
    for key in ("d", "Shift+Enter", "Control+z", "Control+s"):
        page.get_by_role("textbox").press(key)
    assert [key for key in page.evaluate("keys") if key not in ("Shift", "Control")] == ["s"]


def test_tab_after_escape_continues_after_the_panel(page):
    open_panel(page, "question", {"entry": ENTRY_HTML.format("")})
    page.get_by_role("textbox").press_sequentially("kept")
    page.keyboard.press("Escape")
    expect(page.locator(".sgd:focus-within")).to_have_count(0)
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="After the panel")).to_be_focused()
    expect(page.get_by_role("textbox")).to_have_value("kept")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_focus_ring_of_continue_differs_from_the_button(page, theme):
    open_panel(page, "demo", {"bar": '<button class="sgd-onward">Continue</button>'})
    page.evaluate("(theme) => (document.body.dataset.theme = theme)", theme)
    page.keyboard.press("Tab")
    ring_color, button_color, text_color = page.locator(".sgd-onward:focus").evaluate(
        """(button) => [getComputedStyle(button).outlineColor, getComputedStyle(button).backgroundColor,
            getComputedStyle(button.parentElement).color]"""
    )
    assert ring_color == text_color != button_color
