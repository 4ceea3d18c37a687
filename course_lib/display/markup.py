"""The parts of a demo as HTML. The front end reports any use of an element that has `data-event`."""

from collections.abc import Sequence
from functools import lru_cache
from string.templatelib import Template

from course_lib.display import svg
from course_lib.display.controls import Control, Settings, Slider
from course_lib.display.html import render_html
from course_lib.display.macros import cache_per_macros
from course_lib.display.readout import Readout
from course_lib.display.scene import Legend, Scene
from course_lib.display.spec import DemoSpec
from course_lib.display.text import convert_to_plain_text, render_label

ICON_PATHS = {
    "first": "M2 2h2v12H2zM14 2v12L5 8z",
    "back": "M11 2 5 8l6 6 1.5-1.5L8 8l4.5-4.5z",
    "play": "M4 2v12l10-6z",
    "pause": "M3 2h4v12H3zM9 2h4v12H9z",
    "next": "M5 2l6 6-6 6-1.5-1.5L8 8 3.5 3.5z",
}
PLAYBACK_LABELS = {"first": "First step", "back": "Back", "play": "Play", "next": "Next"}
REPEATS_ATTRIBUTE = t" data-repeats"  # on a button without it, a double click sends one event


def render_button(event_type: str, name: str, content: str, attributes: Template = t"") -> str:
    """Render a button that sends an event. `content` is HTML."""
    return render_html(
        t'<button type="button" data-event="{event_type}" data-name="{name}"{attributes}>'
        t"{content:safe}</button>"
    )


def render_icon(name: str) -> str:
    return render_html(
        t'<svg viewBox="0 0 16 16" aria-hidden="true"><path d="{ICON_PATHS[name]}"/></svg>'
    )


def render_select(
    event_type: str, name: str, label: str, options: Sequence[str], selected_index: int
) -> str:
    options_html = "".join(
        render_html(
            t'<option value="{i}"{" selected" if i == selected_index else ""}>{option}</option>'
        )
        for i, option in enumerate(options)
    )
    return render_html(
        t'<label class="sgd-choice"><span>{render_label(label):safe}</span>'
        t'<select data-event="{event_type}" data-name="{name}">{options_html:safe}</select></label>'
    )


@cache_per_macros(maxsize=256)
def render_number_box(name: str, label: str, value: str, error: str = "") -> str:
    return render_html(
        t'<div class="sgd-value"><label><span>{render_label(label):safe}</span>'
        t'<input type="text" data-event="input" data-name="{name}" value="{value}" '
        t'style="--digits:{max(4, len(value))}" autocomplete="off" spellcheck="false"></label>'
        t'<small role="status" class="sgd-objection">{error}</small></div>'
    )


def render_action_buttons(labels: Sequence[str]) -> str:
    return "".join(
        render_button(
            "press", label, render_label(label), REPEATS_ATTRIBUTE if label == "Draw again" else t""
        )
        for label in labels
    )


def render_title_bar(title: str, buttons_html: str) -> str:
    return render_html(t"<b>{render_label(title):safe}</b>{buttons_html:safe}")


def render_controls(
    spec: DemoSpec, settings: Settings, frame_delay_ms: int | None, errors: dict[str, str]
) -> str:
    """Render every control. `frame_delay_ms` is None unless the timeline is playing."""
    dragged_names, html_by_name = [name for handle in spec.handles for name in handle.moves], {}
    for name, control in spec.controls.items():
        if not isinstance(control, Slider):
            html_by_name[name] = render_choice(name, control, settings)
            continue
        value = control.format_value(settings[name])
        html = render_number_box(name, control.label, value, errors.get(name, ""))
        if name not in dragged_names:
            html = render_slider(name, control, settings, html)
        if name == spec.timeline:
            html = render_playback_buttons(tuple(PLAYBACK_LABELS), frame_delay_ms) + html
        html_by_name[name] = html
    collapsed_names = list(dict.fromkeys([*spec.folded, *dragged_names]))
    collapsed_html = "".join(html_by_name.pop(name) for name in collapsed_names)
    visible_html = "".join(html_by_name.values())
    if not collapsed_names:
        return visible_html
    # The summary lists each collapsed control that differs from its default, so no change is hidden.
    changes = "".join(
        f"; {spec.controls[name].label} = {spec.controls[name].format_value(settings[name])}"
        for name in spec.folded
        if settings[name] != spec.defaults[name]
    )
    return visible_html + render_html(
        t'<details class="sgd-more"><summary>More settings<span>{render_label(changes):safe}</span>'
        t"</summary><div>{collapsed_html:safe}</div></details>"
    )


def render_choice(name: str, control: Control, settings: Settings) -> str:
    values = control.get_values(settings)
    options = [convert_to_plain_text(control.format_value(value)) for value in values]
    return render_select("slide", name, control.label, options, values.index(settings[name]))


def render_slider(name: str, control: Control, settings: Settings, number_box: str = "") -> str:
    """Render a range input under the HTML `number_box` or, without one, under its value."""
    values, value = control.get_values(settings), control.format_value(settings[name])
    heading = number_box or t"<span>{render_label(control.label):safe} = <b>{value}</b></span>"
    return render_html(
        t'<div class="sgd-slider">{heading:safe}'
        t'<input type="range" data-event="slide" data-name="{name}" '
        t'min="0" max="{len(values) - 1}" value="{values.index(settings[name])}" '
        t'aria-label="{convert_to_plain_text(control.label)}" aria-valuetext="{value}"></div>'
    )


@lru_cache(maxsize=32)
def render_playback_buttons(names: tuple[str, ...], frame_delay_ms: int | None) -> str:
    buttons = []
    for name in names:
        icon, label = name, PLAYBACK_LABELS[name]
        attributes = t"" if name == "play" else REPEATS_ATTRIBUTE
        if name == "play" and frame_delay_ms:
            icon, label, attributes = "pause", "Pause", t' data-tick="{frame_delay_ms}"'
        content = render_html(t"{render_icon(icon):safe}<span>{label}</span>")
        buttons.append(render_button("play", name, content, attributes))
    return render_html(t'<div class="sgd-player">{"".join(buttons):safe}</div>')


def render_layers(spec: DemoSpec, scene: Scene) -> dict[str, str]:
    """Render the background and the foreground, which are separate parts of a view."""
    label = convert_to_plain_text(spec.alternative_text)
    foreground = svg.render_foreground(scene)
    return {
        "back": svg.render_background(scene),
        "front": render_html(t'<div role="img" aria-label="{label}">{foreground:safe}</div>'),
    }


def render_handles(spec: DemoSpec, scene: Scene, settings: Settings) -> str:
    def format_position(x: float, y: float) -> str:
        return f"left:{x / scene.width:.3%};top:{y / scene.height:.3%}"

    click_areas, buttons = [], []
    for position in scene.handle_positions:
        handle, plot = spec.handles[position.handle], scene.plots[position.panel]
        if handle.picks:
            width, height = plot.x.length / scene.width, plot.y.length / scene.height
            css = (
                f"{format_position(plot.x.start, plot.y.end)};width:{width:.3%};height:{height:.3%}"
            )
            area = t'<div data-event="pick" data-name="{position.handle}" style="{css}"></div>'
            click_areas.append(render_html(area))
        values = ", ".join(
            spec.controls[name].format_value(settings[name]) for name in handle.moves
        )
        label = convert_to_plain_text(handle.label)
        attributes = (
            t' aria-label="{label}: {values}. Drag or use the arrow keys." title="Drag {label}"'
            t' style="{format_position(*scene.get_handle_pixel(position))}"'
        )
        buttons.append(render_button("drag", str(position.handle), "", attributes))
    return "".join(click_areas + buttons)


def render_legend(entries: Legend) -> str:
    return "".join(
        render_html(
            t"<span>{svg.render_swatch(role, kind):safe}<span>{render_label(label):safe}</span></span>"
        )
        for label, (role, kind) in entries.items()
    )


def render_readout(readout: Readout, link: str, memory: Settings) -> str:
    """Render the numbers, with the `link` and `memory` that restore the demo after a restart."""
    numbers_html = "".join(
        render_html(
            t"<div><span>{render_label(label):safe}</span> <b>{render_label(value):safe}</b></div>"
        )
        for label, value in readout.format_numbers().items()
    )
    return render_html(
        t'<div role="status" class="sgd-numbers" data-link="{link}" data-memory="{memory!r}">'
        t"{numbers_html:safe}</div>"
    )


def render_note(note: str, error: str) -> str:
    """Render `error` if there is one, and otherwise `note`."""
    attributes = t' class="sgd-objection"' if error else t""
    return render_html(t'<div role="status"{attributes}>{render_label(error or note):safe}</div>')
