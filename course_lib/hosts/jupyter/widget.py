"""Displaying a demo or question in a notebook: a widget, and a static fallback for no kernel."""

import hashlib
import json
import os
import uuid
from functools import cache
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from course_lib.data import NOTEBOOKS
from course_lib.display import markup, svg
from course_lib.display.demo import Demo
from course_lib.display.events import Event
from course_lib.display.macros import get_macros, set_macros
from course_lib.display.scene import Scene
from course_lib.display.session import Displayable, Session
from course_lib.hosts import (
    HOSTS_DIRECTORY,
    OUTPUT_METADATA_KEY,
    WIDGET_VIEW_MIME_TYPE,
    read_assets,
    read_panel_script,
)
from course_lib.hosts.jupyter.session_macros import load_session_macros
from course_lib.hosts.rendering import markdown
from course_lib.hosts.rendering.panel_html import render_panel

RUN_ALL_HINT = "*{} To bring it to life in Jupyter, choose **Run → Run All Cells**.*"

# By cell id: the id of the last request that displayed widgets, and those widgets.
widgets_by_cell: dict[str, tuple[str, list[Widget]]] = {}


class Widget(anywidget.AnyWidget):
    _esm = read_panel_script("jupyter/widget.js")
    _css = read_assets("rendering/view.css", "rendering/math.css")
    frame = traitlets.Unicode().tag(sync=True)
    view = traitlets.Dict().tag(sync=True)
    own_model_id = traitlets.Unicode().tag(sync=True)  # anywidget does not pass it to widget.js

    def __init__(self, session: Session) -> None:
        # The session updates its view in place, so a front end that joins later gets the latest.
        empty_frame = render_panel(session.state.kind, dict.fromkeys(session.view, ""))
        model_id = uuid.uuid4().hex
        super().__init__(
            model_id=model_id,
            own_model_id=model_id,
            frame=empty_frame,
            view=session.view,
            layout=_get_blank_widget().layout,
            _dom_classes=[OUTPUT_METADATA_KEY],
        )
        self.session, self.macros = session, get_macros()
        self.on_msg(Widget.handle_event)

    def handle_event(self, event: Event, _buffers: object) -> None:
        if event["type"] == "font":
            return self.send(
                {"font": True},
                [(HOSTS_DIRECTORY / "rendering/fonts/STIXTwoMath.woff2").read_bytes()],
            )
        set_macros(self.macros)  # a lecture can hold several notebooks
        try:
            self.send(self.session.handle_event(event))
        except Exception as error:  # a lecturer's own demo may fail at some setting
            self.send({"error": f"{type(error).__name__}: {error}"})


def display_in_jupyter(displayable: Displayable) -> None:
    """Display a demo or question as a widget if a user is attached, with its static fallback."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    is_voila = "VOILA_KERNEL_ID" in os.environ
    if not is_voila:
        load_session_macros()
    widget = None
    # A notebook that is run by a program, such as nbconvert, allows no input and gets no widgets.
    if is_voila or request.get("content", {}).get("allow_stdin", False):
        widget = Widget(Session(displayable.create_state(markdown.render_markdown)))
        _register_widget(widget, request)
    if is_voila:
        _publish_output(widget, {"text/plain": repr(displayable)[:80]})
    elif isinstance(displayable, Demo):
        _publish_demo(displayable, widget)
    else:
        hint = RUN_ALL_HINT.format("This copy marks nothing.")
        _publish_output(widget, {"text/markdown": f"{displayable.as_markdown()}\n\n{hint}"})


def _publish_demo(demo: Demo, widget: Widget | None) -> None:
    """Publish two outputs, whose fallbacks are the still and its caption."""
    scene, readout = demo.render_frame(demo.start)
    digest = compute_scene_digest(scene)
    png = _load_shipped_stills().get(digest) if widget else None
    still = {"image/png": png or demo.still(), "text/plain": repr(demo)}
    image_metadata = {"width": 960, "alt": demo.alternative_text, "scene": digest}
    _publish_output(widget, still, {"image/png": image_metadata})
    hint = f"\n\n{RUN_ALL_HINT.format('This is a still.')}" if demo.controls else ""
    caption = {"text/markdown": demo.as_markdown(readout) + hint}
    _publish_output(widget and _get_blank_widget(), caption)


def _publish_output(
    widget: Any, fallback: dict[str, Any], metadata: dict[str, Any] | None = None
) -> None:
    """Display the MIME bundle `fallback`, together with a view of `widget` unless that is None."""
    bundle, metadata = fallback, metadata or {}
    if widget:
        view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
        bundle = fallback | {WIDGET_VIEW_MIME_TYPE: view}
        metadata = metadata | {OUTPUT_METADATA_KEY: True}
    display(bundle, metadata=metadata, raw=True)


def compute_scene_digest(scene: Scene) -> str:
    """Return a hash of the SVG and legend of `scene`, which identifies its still."""
    html = (
        svg.render_background(scene)
        + svg.render_foreground(scene)
        + markup.render_legend(scene.legend)
    )
    return hashlib.sha256(html.encode()).hexdigest()[:16]


@cache
def _load_shipped_stills() -> dict[str, str]:
    """Return the shipped lessons' PNGs by scene digest. Rendering them again would slow Run All."""
    return {
        output["metadata"]["image/png"].get("scene"): output["data"]["image/png"]
        for lesson in NOTEBOOKS.glob("*.ipynb")
        for cell in json.loads(lesson.read_bytes())["cells"]
        for output in cell.get("outputs", ())
        if "image/png" in output.get("metadata", ())
    }


@cache
def _get_blank_widget() -> ipywidgets.Box:
    """Return the empty widget that hides a still's caption while the demo is live."""
    return ipywidgets.Box(_dom_classes=[OUTPUT_METADATA_KEY, "sgd-blank"])


def _register_widget(widget: Widget, request: dict[str, Any]) -> None:
    """Record `widget`, and close those of the cell's previous run, which ipywidgets would retain."""
    if cell_id := request.get("metadata", {}).get("cellId"):
        request_id = request["header"]["msg_id"]
        previous_request_id, widgets = widgets_by_cell.get(cell_id, (request_id, []))
        while widgets and previous_request_id != request_id:
            widgets.pop().close()
        widgets_by_cell[cell_id] = request_id, [*widgets, widget]
