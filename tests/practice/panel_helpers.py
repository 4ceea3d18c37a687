"""Sending front-end events to a panel's state, and reading the rendered HTML."""

import html
import re


def send_events(state, *events):
    """Send each (type, payload) of `events` to `state`, and return the HTML of the whole view."""
    for event_type, payload in events:
        state.handle_event({"type": event_type, "name": payload, "value": payload})
    return " ".join(state.render_view().values())


def render_panel(displayable, *events):
    """Create a new state, as a reload does, send it `events`, and return its HTML."""
    return send_events(displayable.create_state(str), *events)


def build_choose_events(question, *options):
    return [("choose", question.get_option_id(option)) for option in options]


def get_input_value(panel_html):
    return html.unescape(re.search(r'data-event="answer" value="(.*?)"', panel_html)[1])
