"""Test helpers that inspect a demo's marks and read-out, and iterate over its settings."""

import copy
import itertools
import random

import course_lib as cl
from course_lib.display import Choice
from course_lib.display.tour import STEP_BUTTONS


def press_buttons(demo, *buttons):
    """Return `demo` at the settings that result from pressing `buttons` in order."""
    state = demo.create_state()
    for label in buttons:
        assert label in demo.buttons
        state.handle_event({"type": "press", "name": label})
    return demo(**state.settings)


def get_readout_values(demo):
    """Return the read-out's values in order, with an estimate as its mean and "38.4%" as 0.384."""

    def convert_value(value):
        if isinstance(value, str) and value.endswith("%"):
            return float(value[:-1]) / 100
        return value.mean if isinstance(value, cl.Estimate) else value

    return [convert_value(value) for value in demo.readout().numbers.values()]


def find_marks(plot, kind, role=None):
    """Return the marks of `kind` in `plot`, backdrop included; with `role`, only of its color."""
    marks = (*plot.backdrop, *plot.marks)
    return [m for m in marks if m.kind == kind and (role is None or m.role.color == role.color)]


def get_stop_state(demo, number):
    """Return the tour's state at stop `number`, from 1. It has `scene`, `settings` and `readout`."""
    state = demo.tour().create_state()
    state.go_to_stop(str(number))
    return state


def iterate_stop_interactions(demo, number, max_count=6):
    """Yield the state at stop `number`, and then after each of about `max_count` uses of its input."""
    state, rng = get_stop_state(demo, number), random.Random(0)
    yield copy.copy(state)
    for name in state.stop.active_controls:
        if name in demo.controls:
            last = len(demo.controls[name].get_values(state.settings)) - 1
            indices = sorted({round(last * i / (max_count - 1)) for i in range(max_count)})
            events = [("slide", name, index) for index in indices]
        elif name in demo.buttons:
            events = [("press", name, "")] * max_count
        elif name == STEP_BUTTONS:
            events = [("play", "next", "")] * 2 * max_count + [("play", "back", "")] * 4 * max_count
        else:
            handle = str([handle.label for handle in demo.handles].index(name))
            corners = itertools.product((0, 1), repeat=2)
            positions = [*corners, *((rng.random(), rng.random()) for _ in range(max_count))]
            events = [("drag", handle, position) for position in positions]
        for event_type, name, value in events:
            state.handle_event({"type": event_type, "name": name, "value": value})
            yield copy.copy(state)


def find_named_marks(scene, name, kind):
    """Return the marks of `kind` whose role is named `name`, in every visible panel."""
    return [mark for mark in scene.list_marks() if (mark.role.name, mark.kind) == (name, kind)]


def iterate_settings(demo, max_count=40):
    """Yield `demo` at its start, presets, each control's extremes, and `max_count` random settings."""
    controls, rng = demo.controls, random.Random(0)

    def select_settings(select_value):
        settings = dict(demo.defaults)
        for name in sorted(controls, key=lambda name: name == demo.timeline):
            settings[name] = select_value(name, controls[name].get_values(settings))
        return demo(**settings)

    def get_extremes(name, values):
        return values if isinstance(controls[name], Choice) else [values[0], values[-1]]

    yield demo
    yield from (press_buttons(demo, label) for label in demo.presets)
    for name, control in controls.items():
        for value in get_extremes(name, control.get_values(demo.start)):
            state = demo.create_state()
            state.update_settings({name: value})
            yield demo(**state.settings)
    for i, get_candidates in zip(
        range(max_count), itertools.cycle([get_extremes, lambda _, values: values])
    ):
        variant = select_settings(
            lambda name, values, get_candidates=get_candidates: rng.choice(
                get_candidates(name, values)
            )
        )
        yield variant(seed=i) if "seed" in demo.defaults else variant
