"""The state of one view of a tour: at a stop, or with every control enabled after Explore."""

from itertools import pairwise

import numpy as np

from course_lib.display import markup, svg
from course_lib.display.controls import Settings, Slider
from course_lib.display.events import Event
from course_lib.display.html import render_html
from course_lib.display.labels import position_labels
from course_lib.display.panels import NARROW, Size
from course_lib.display.readout import Readout
from course_lib.display.scene import Scene
from course_lib.display.session import View
from course_lib.display.spec import DemoSpec
from course_lib.display.state import DemoState
from course_lib.display.style import Role
from course_lib.display.tour import (
    EXPLORE_STOP_NAME,
    STEP_BUTTONS,
    Stop,
    filter_scene,
    find_hidden_roles,
)

NARROW_TOUR = NARROW._replace(height=500, max_panel_height=380)  # leaves space for the stop's text


class TourState(DemoState):
    def __init__(self, spec: DemoSpec, changes: Settings) -> None:
        self.changes, self.stop_index, self.is_exploring = changes, 0, False
        self.stop_names = [*(str(i + 1) for i in range(len(spec.stops))), EXPLORE_STOP_NAME]
        self.reference_scenes: dict[tuple[int, Size], Scene] = {}  # a cache, which copies may share
        super().__init__(spec, spec.resolve_settings(changes | spec.stops[0].settings))
        self.start, self.symbols = spec.resolve_settings(changes), self._find_symbols()

    @property
    def stop(self) -> Stop:
        return self.spec.stops[self.stop_index]

    @property
    def stop_settings(self) -> Settings:
        """The current stop's initial settings."""
        return self.spec.resolve_settings(self.changes | self.stop.settings)

    def handle_event(self, event: Event) -> None:
        super().handle_event(event)
        if event["type"] == "stop":
            self.go_to_stop(event["name"])
            if self.stop.plays and not self.is_exploring:
                self.is_playing = True
                self.update_settings({str(self.spec.timeline): 1})

    def go_to_stop(self, name: str) -> None:
        """Open the stop numbered `name`. `EXPLORE_STOP_NAME` keeps the current settings."""
        self.is_playing, self.is_exploring = False, name == EXPLORE_STOP_NAME
        if not self.is_exploring:
            self.stop_index = self.stop_names.index(name)
            self.settings = self.stop_settings
        self.scene, self.readout = self.render_frame(self.settings, self.size)
        self.symbols = {} if self.is_exploring else self._find_symbols()

    def apply_query(self, query: dict[str, str]) -> None:
        name, return_name = query.pop("stop", EXPLORE_STOP_NAME), query.pop("from", "1")
        if name not in self.stop_names or return_name not in self.stop_names[:-1]:
            raise ValueError(
                f"Invalid URL parameter `stop` or `from`: expected one of {self.stop_names}."
            )
        self.stop_index = self.stop_names.index(return_name)
        self.go_to_stop(name)
        if self.is_exploring:
            return super().apply_query(query)
        self.update_settings(self.stop_settings | self.parse_query(query))

    def get_query(self) -> Settings:
        query = super().get_query()
        if self.is_exploring:
            # `from` is where "Back to the tour" leads. No control can have a Python keyword's name.
            return_stop = {"from": self.stop_index + 1} if self.stop_index else {}
            return {"stop": EXPLORE_STOP_NAME} | return_stop | query
        initial = self.stop_settings
        changes = {name: value for name, value in query.items() if value != initial[name]}
        return {"stop": self.stop_index + 1} | changes

    def get_preset(self, label: str) -> Settings:
        if self.is_exploring:
            return super().get_preset(label)
        return self.stop_settings | self.spec.presets[label]

    def render_frame(self, settings: Settings, size: Size) -> tuple[Scene, Readout]:
        if self.is_exploring:
            return super().render_frame(settings, size)
        spec, stop, size = self.spec, self.stop, NARROW_TOUR if size == NARROW else size
        reference_scene = self._get_reference_scene(size)
        scene, readout = spec.draw_frame(settings, size, stop.panels, reference_scene)
        handle_indices = [i for i, h in enumerate(spec.handles) if h.label in stop.active_controls]
        hidden_roles = find_hidden_roles(spec.stops, self.stop_index)
        scene = filter_scene(scene, hidden_roles, handle_indices, stop.terms)
        note = readout.note if stop.note else ""
        return position_labels(scene), Readout(readout.select_numbers(stop.numbers).numbers, note)

    def _get_reference_scene(self, size: Size) -> Scene | None:
        """Return the cached scene at the settings `stop.room`, which the axes must also contain."""
        stop, key = self.stop, (self.stop_index, size)
        if stop.room and key not in self.reference_scenes:
            settings = self.stop_settings | stop.room
            self.reference_scenes[key], _ = self.spec.draw_frame(settings, size, stop.panels)
        return self.reference_scenes.get(key)

    def render_interface(self) -> View:
        if self.is_exploring:
            back = markup.render_button(
                "stop", self.stop_names[self.stop_index], "Back to the tour"
            )
            parts = super().render_interface()
            return parts | {"bar": parts["bar"] + back}
        return {
            "bar": markup.render_title_bar(self.spec.title, self._render_navigation()),
            "words": self._render_stop_text(),
            "controls": self._render_active_controls(),
        }

    def _render_navigation(self) -> str:
        number, stop_count = self.stop_index + 1, len(self.spec.stops)
        counter = render_html(t'<span class="sgd-count">{number} of {stop_count}</span>')
        attributes = t'{markup.REPEATS_ATTRIBUTE} data-turn="-1" aria-label="Previous stop"'
        back = markup.render_button(
            "stop",
            str(number - 1),
            markup.render_icon("back"),
            attributes if number > 1 else t" hidden",
        )
        explore = markup.render_button(
            "stop", EXPLORE_STOP_NAME, "Explore", t" hidden" if number == stop_count else t""
        )
        attributes = t' class="sgd-onward"'
        if number == stop_count:  # Explore replaces Continue, so it is under the pointer
            forward = markup.render_button("stop", EXPLORE_STOP_NAME, "Explore", attributes)
        else:
            attributes = t'{markup.REPEATS_ATTRIBUTE} data-turn="1"{attributes}'
            forward = markup.render_button("stop", str(number + 1), "Continue", attributes)
        return counter + explore + back + forward

    def _render_stop_text(self) -> str:
        """Render the text over invisible copies of every stop's, which prevent a layout shift."""

        def render_term(html: str, name: str) -> str:
            role, kind = self.symbols[name]
            return render_html(
                t'<b class="sgd-term" style="--term:{svg.format_css_color(role.color)}">'
                t"{svg.render_swatch(role, kind):safe}{html:safe}</b>"
            )

        def render_placeholder(html: str, name: str) -> str:
            return render_html(t'<b class="sgd-term"><svg></svg>{html:safe}</b>')

        spacers = "".join(
            render_html(t"<div>{stop.as_html(render_placeholder):safe}</div>")
            for stop in self.spec.stops
        )
        return render_html(t'<p role="status">{self.stop.as_html(render_term):safe}</p>') + spacers

    def _render_active_controls(self) -> str:
        spec, active_names = self.spec, self.stop.active_controls
        if STEP_BUTTONS in active_names:
            return markup.render_playback_buttons(("back", "next"), None)
        for name in spec.controls.keys() & active_names:
            control = spec.controls[name]
            if not isinstance(control, Slider):
                return markup.render_choice(name, control, self.settings)
            slider = markup.render_slider(name, control, self.settings)
            if name == spec.timeline:
                return markup.render_playback_buttons(("play",), self.frame_delay_ms) + slider
            return slider
        return markup.render_action_buttons([name for name in active_names if name in spec.buttons])

    def _find_symbols(self) -> dict[str, tuple[Role, str]]:
        """Map each role name to its legend entry, or else its outlined area or most opaque mark."""
        marks = [mark for mark in self.scene.list_marks() if mark.kind in ("line", "dots", "area")]
        outlined_areas = [
            area
            for area, outline in pairwise(marks)
            if area.kind == "area" and np.array_equal(area.y, outline.y)
        ]
        marks.sort(key=lambda mark: (-mark.role.opacity, mark.kind == "area"))
        candidates = [
            *self.spec.legend.values(),
            *((mark.role, mark.kind) for mark in outlined_areas + marks),
        ]
        symbols = {role.name: (role, kind) for role, kind in reversed(candidates)}
        for name in set(self.stop.terms) - symbols.keys():
            raise ValueError(
                f"A term `[text](name)` must name a role that is visible at its stop, one of "
                f"{sorted(symbols.keys() - {''})}; got {name!r}."
            )
        return symbols
