"""Detection of formulas that cannot be typeset, so that an export can stop and name them."""

import dataclasses
import re
from collections.abc import Iterator, Mapping

import turbohtml

from course_lib.display import text
from course_lib.display.demo import Demo
from course_lib.display.panels import WIDE
from course_lib.hosts.rendering import markdown
from course_lib.practice.question import Question


def find_invalid_math(displayable: object) -> str | None:
    """Return a message about the first invalid formula of a demo or question, or None.

    A question is checked completely. A demo is drawn at its start, its tour's stops and its presets.
    """
    if isinstance(displayable, Demo):
        errors = map(text.find_label_error, _iterate_labels(displayable))
    elif isinstance(displayable, Question):
        fragments = map(markdown.render_markdown, _iterate_strings(displayable))
        errors = map(find_typesetting_error, map(turbohtml.parse_fragment, fragments))
    else:
        return None
    return next(filter(None, errors), None)


def find_typesetting_error(root: turbohtml.Element) -> str | None:
    """Return a message about the first formula under `root` that `Typesetter` rejected, or None."""
    formula = root.select_one(".sgd-bad-maths")
    if formula is None:
        return None
    reason = re.sub(r"^\d+: ", "", formula.attr("title") or "")  # removes the character offset
    return f"{formula.text} cannot be set. {reason}"


def _iterate_labels(demo: Demo) -> Iterator[str]:
    yield from (demo.title, demo.description, *demo.legend, *demo.buttons)
    yield from (stop.text for stop in demo.stops)
    yield from (handle.label for handle in demo.handles)
    for control in demo.controls.values():
        yield control.label
        yield from _iterate_strings(control.values)
    variants = [demo.changes, *(demo.changes | stop.settings for stop in demo.stops)]
    variants += demo.presets.values()
    for changes in {repr(changes): changes for changes in variants}.values():
        scene, readout = demo.draw_frame(demo.resolve_settings(changes), WIDE)
        yield from _iterate_strings([readout.numbers, readout.note])
        for plot in scene.plots:
            yield from (caption for caption, *_ in plot.list_captions())
            yield from (label for _, label in (*plot.x.ticks, *plot.y.ticks))
            yield from (mark.text for mark in (*plot.backdrop, *plot.marks) if mark.kind == "text")


def _iterate_strings(value: object) -> Iterator[str]:
    """Yield every string in `value`, descending into containers and dataclasses."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _iterate_strings(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _iterate_strings(item)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        for field in dataclasses.fields(value):
            yield from _iterate_strings(getattr(value, field.name))
