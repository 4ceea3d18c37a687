"""Validation of a tour's stops against the demo that they describe."""

from collections.abc import Iterator
from contextlib import contextmanager

from course_lib.display.controls import Settings, call_with_settings
from course_lib.display.panels import WIDE
from course_lib.display.spec import DemoSpec
from course_lib.display.tour import STEP_BUTTONS
from course_lib.display.tour_state import TourState

MAX_SAMPLE_COUNT = 8  # values of a control, or presses of a button, in the search for a role


def validate_declared_names(spec: DemoSpec, changes: Settings) -> None:
    """Check each stop's settings, `touch`, `panels` and `plays`. This draws nothing."""
    input_names = [*spec.controls, *(handle.label for handle in spec.handles), *spec.buttons]
    if spec.timeline:
        input_names.append(STEP_BUTTONS)
    panel_indices = list(range(len(spec.panels)))
    for number, stop in enumerate(spec.stops, start=1):
        with _prefix_errors(number):
            for settings in (stop.settings, stop.settings | stop.room):
                spec.resolve_settings(changes | settings)
            for name in set(stop.active_controls) - set(input_names):
                raise ValueError(f"`touch` must be one of {input_names}; got {name!r}.")
            for index in set(stop.panels) - set(panel_indices):
                raise ValueError(f"`panels` must be indices from {panel_indices}; got {index!r}.")
            if stop.plays and not spec.timeline:
                raise ValueError("`plays=True` needs a `Timeline` among the demo's controls.")


def validate_drawn_names(spec: DemoSpec, changes: Settings) -> None:
    """Check each stop's terms, `numbers`, `adds` and `drops`, by drawing the demo."""
    with _prefix_errors(1):
        state = TourState(spec, changes)
    role_names = {role.name for role, _ in spec.legend.values()}
    remaining_settings = _sample_settings(spec, changes)
    for number, stop in enumerate(spec.stops, start=1):
        with _prefix_errors(number):
            for parameter, names in (("adds", stop.adds), ("drops", stop.drops)):
                while unknown_names := [name for name in names if name not in role_names]:
                    if (settings := next(remaining_settings, None)) is None:
                        raise ValueError(
                            f"`{parameter}` must be role names from {sorted(role_names - {''})}; got "
                            f"{unknown_names[0]!r}. Name a role as in `style.INK.but(name=...)`."
                        )
                    scene, _ = spec.draw_frame(settings, WIDE)
                    role_names |= {mark.role.name for mark in scene.list_marks()}
            state.go_to_stop(str(number))


def _sample_settings(spec: DemoSpec, changes: Settings) -> Iterator[Settings]:
    """Yield each stop's settings, and then others, since a mark may be drawn only at some."""
    initial_settings = [spec.resolve_settings(changes | stop.settings) for stop in spec.stops]
    yield from initial_settings
    yield from map(spec.resolve_settings, spec.presets.values())
    for stop, settings in zip(spec.stops, initial_settings, strict=True):
        for name, control in spec.controls.items():
            values = control.get_values(settings)
            for value in [values[-1], *values[:: 1 + len(values) // MAX_SAMPLE_COUNT]]:
                last_step = {spec.timeline: None} if spec.timeline else {}
                yield spec.resolve_settings(settings | last_step | {name: value})
        for label in [label for label in stop.active_controls if label in spec.actions]:
            for _ in range(MAX_SAMPLE_COUNT):
                settings = settings | call_with_settings(spec.actions[label], settings)
                yield spec.resolve_settings(settings)


@contextmanager
def _prefix_errors(stop_number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Stop {stop_number}: {error}").with_traceback(
            error.__traceback__
        ) from None
