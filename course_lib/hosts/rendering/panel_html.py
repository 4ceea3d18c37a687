"""The HTML around a view's parts, and the views that an export prerenders."""

import json
import re

from course_lib.display import markup, svg, text
from course_lib.display.demo import Demo
from course_lib.display.html import render_html
from course_lib.display.panels import NARROW, WIDE, Size
from course_lib.display.session import Session, View
from course_lib.display.state import DemoState
from course_lib.display.tour import EXPLORE_STOP_NAME
from course_lib.display.tour_state import TourState


def render_panel(kind: str, view: View, panel_id: str = "") -> str:
    """Return the root element of a panel, with a child for each part of `view`."""
    parts = "".join(
        render_html(t'<div class="sgd-{part}">{html:safe}</div>') for part, html in view.items()
    )
    warning = t'<div class="sgd-warning" role="alert"></div>'
    id_attribute = t' data-widget="{panel_id}"' if panel_id else ""
    return render_html(t'<div class="sgd sgd-{kind}"{id_attribute}>{parts:safe}{warning}</div>')


def render_exported_panel(session: Session, panel_id: str) -> str:
    """Return a panel with disabled controls, which panel.js enables, and a demo's prerendered views."""
    state = session.state
    html = render_panel(state.kind, session.view, panel_id)
    html = re.sub(r"<(button|input|select|textarea)(?=[^>]* data-event=)", r"<\1 disabled", html)
    if isinstance(state, DemoState) and isinstance(state.spec, Demo):
        extra_html = _render_view_script(state.spec) + _render_print_view(state.spec)
        return html.replace(">", f">{extra_html}", 1)
    return html


def _render_view_script(demo: Demo) -> str:
    """Return a JSON script with the view of every stop in both layouts, for prerendered.js."""
    part_indices: dict[str, int] = {}  # by HTML; most parts repeat, and each is stored once
    views = {}
    for layout, size in (("wide", WIDE), ("narrow", NARROW)):
        for stop, view in _render_stop_views(demo, size).items():
            views[f"{layout} {stop}"] = {
                part: part_indices.setdefault(html, len(part_indices))
                for part, html in view.items()
            }
    payload = json.dumps({"views": views, "parts": list(part_indices)}, ensure_ascii=False)
    payload = payload.replace("<", r"\u003c")  # so that it cannot close the script element
    return render_html(t'<script type="application/json" class="sgd-drawn">{payload:safe}</script>')


def _render_stop_views(demo: Demo, size: Size) -> dict[str, View]:
    state, views = demo.create_state(), {}
    state.handle_event({"type": "resize", "value": (size.width, None)})
    if isinstance(state, TourState):
        for stop in state.stop_names[:-1]:
            state.go_to_stop(stop)
            views[stop] = state.render_view()
        state.go_to_stop("1")  # the target of "Back to the tour"
        state.go_to_stop(EXPLORE_STOP_NAME)
        state.update_settings(demo.start)
    return views | {EXPLORE_STOP_NAME: state.render_view()}


def _render_print_view(demo: Demo) -> str:
    """Return the element that replaces `demo` in print: its picture, and its stops or read-out."""
    scene, readout = demo.render_frame(demo.start)
    legend = t'<div class="sgd-legend">{markup.render_legend(scene.legend):safe}</div>'
    if demo.guided:
        items = "".join(render_html(t"<li>{stop.as_html():safe}</li>") for stop in demo.stops)
        caption = t"<ol>{items:safe}</ol>"
    else:
        numbers = (f"{label}: {value}" for label, value in readout.format_numbers().items())
        numbers_html = text.render_label("; ".join(numbers))
        caption = t"<p>{numbers_html:safe}</p><p>{text.render_label(readout.note):safe}</p>"
    return render_html(
        t'<div class="sgd-print"><b>{text.render_label(demo.title):safe}</b>'
        t"{svg.render_scene(scene):safe}{legend}{caption}</div>"
    )
