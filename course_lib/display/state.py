"""The state of one view of a demo: events change its settings, and each change renders a frame."""

import ast
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

from course_lib.display import markup
from course_lib.display.controls import Settings, Slider, call_with_settings
from course_lib.display.dragging import DragTargets
from course_lib.display.events import Event, HandleEvent
from course_lib.display.panels import NARROW, WIDE, Size
from course_lib.display.readout import Readout
from course_lib.display.scene import Scene
from course_lib.display.session import View
from course_lib.display.spec import DemoSpec
from course_lib.display.tour import EXPLORE_STOP_NAME

NARROW_BREAKPOINT_PX = 600  # view.css and panel.js have the same value
MAX_PLAYBACK_FRAMES, PLAYBACK_SECONDS = 80, 16


class DemoState:
    """A state machine. Events rebind attributes and mutate none, so a shallow copy can prefetch."""

    kind = "demo"

    def __init__(self, spec: DemoSpec, start: Settings) -> None:
        self.spec, self.start, self.settings = spec, start, start
        self.size, self.is_playing = WIDE, False
        self.errors: dict[str, str] = {}  # by the name of the control, or "" for a link
        self.scene, self.readout = self.render_frame(start, WIDE)

    def handle_event(self, event: Event) -> None:
        if event["type"] not in ("resize", "visible"):
            self.errors = {}
        match event["type"]:
            case "slide":
                values = self.spec.controls[event["name"]].get_values(self.settings)
                self._set_control(event["name"], values[min(int(event["value"]), len(values) - 1)])
            case "input":
                self._handle_text_input(event["name"], event["value"])
            case "drag" | "nudge":
                self._move_handle(event)
            case "press":
                self._press_button(event["name"])
            case "play":
                self._handle_playback(event["name"])
            case "resize":
                self._resize_scene(*event["value"])
            case "visible":
                for changes in self.spec.ahead:
                    self.spec.render_frame(self.settings | changes, self.size)
            case "open":
                if "viewport" in event:
                    self._resize_scene(*event["viewport"])
                self._open_link(event["value"])
                self._restore_memory(event.get("memory", "{}"))

    def render_frame(self, settings: Settings, size: Size) -> tuple[Scene, Readout]:
        scene, readout = self.spec.render_frame(settings, size)
        return scene, readout.select_numbers(self.spec.headline or list(readout.numbers))

    def render_view(self) -> View:
        spec, interface = self.spec, self.render_interface()
        memory = {name: self.settings[name] for name in spec.memory}
        return {
            "bar": interface["bar"],
            "words": interface["words"],
            **markup.render_layers(spec, self.scene),
            "handles": markup.render_handles(spec, self.scene, self.settings),
            "legend": markup.render_legend(self.scene.legend),
            "controls": interface["controls"],
            "readout": markup.render_readout(self.readout, self.format_link(), memory),
            "note": markup.render_note(self.readout.note, self.errors.get("", "")),
        }

    def render_interface(self) -> View:
        """Render the parts that a tour overrides."""
        spec = self.spec
        return {
            "bar": markup.render_title_bar(spec.title, markup.render_action_buttons(spec.buttons)),
            "words": "",
            "controls": markup.render_controls(
                spec, self.settings, self.frame_delay_ms, self.errors
            ),
        }

    @property
    def frame_delay_ms(self) -> int | None:
        """The delay until the next frame, or None unless the timeline is playing."""
        if not self.is_playing:
            return None
        frame_count = min(MAX_PLAYBACK_FRAMES, self._get_last_step(self.settings))
        return min(900, round(1000 * PLAYBACK_SECONDS / frame_count))

    def format_link(self) -> str:
        """Return the query string from which an "open" event restores this state."""
        return urlencode(self.get_query())

    def get_query(self) -> Settings:
        return {k: v for k, v in self.settings.items() if k not in self.spec.memory}

    def apply_query(self, query: dict[str, str]) -> None:
        if query.get("stop") == EXPLORE_STOP_NAME and "stop" not in self.spec.controls:
            del query["stop"]  # a slide beside the demo asks for it, whether or not there is a tour
        changes = self.parse_query(query)
        self.update_settings(self.spec.resolve_settings(changes) if changes else self.start)

    def parse_query(self, query: dict[str, str]) -> Settings:
        changes: Settings = {}
        for name, value in query.items():
            if control := self.spec.controls.get(name):
                matches = [option for option in control.values if str(option) == value]
                changes[name] = matches[0] if matches else float(value)
            elif name == "seed" and value.isdecimal():
                changes[name] = int(value)
            else:
                raise ValueError(f"Invalid URL parameter `{name}={value}`.")
        return changes

    def get_preset(self, label: str) -> Settings:
        seed = {name: self.settings[name] for name in self.settings.keys() & {"seed"}}
        return self.spec.defaults | seed | self.spec.presets[label]

    def update_settings(self, changes: Settings) -> None:
        """Apply `changes`, and render at most one frame."""
        settings, timeline = self.settings | changes, self.spec.timeline
        # A timeline at its last step stays at the last step when `changes` alter its length.
        if timeline and timeline not in changes:
            was_at_end = self.settings[timeline] == self._get_last_step(self.settings)
            last_step = self._get_last_step(settings)
            settings[timeline] = last_step if was_at_end else min(settings[timeline], last_step)
        settings = self.spec.resolve_settings(settings)
        if settings != self.settings:
            self.scene, self.readout = self.render_frame(settings, self.size)
            self.settings = settings

    def _set_control(self, name: str, value: Any) -> None:
        if name == self.spec.timeline:
            self.is_playing = False
        self.update_settings({name: value})

    def _handle_text_input(self, name: str, input_text: str) -> None:
        control = self.spec.controls[name]
        assert isinstance(control, Slider)
        try:
            value = control.parse_value(input_text, self.settings)
        except ValueError as error:
            # The parser quotes code in Markdown, but this message is shown as plain text.
            self.errors[name] = f"Not changed. {error}".replace("`", "")
        else:
            self._set_control(name, value)

    def _move_handle(self, event: HandleEvent) -> None:
        for position in self.scene.handle_positions:
            if position.handle == int(event["name"]):
                targets = DragTargets(self.spec, self.settings, self.scene, position)
                is_drag = event["type"] == "drag"
                find_target = targets.find_nearest if is_drag else targets.find_in_direction
                self.update_settings(find_target(*event["value"]))

    def _press_button(self, label: str) -> None:
        self.is_playing = False
        if label in self.spec.actions:
            self.update_settings(call_with_settings(self.spec.actions[label], self.settings))
        elif label in self.spec.presets:
            self.update_settings(self.get_preset(label))
        elif label == "Draw again":
            self.update_settings({"seed": self.settings["seed"] + 1})
        else:
            self.update_settings(self.start)

    def _handle_playback(self, command: str) -> None:
        timeline, last_step = str(self.spec.timeline), self._get_last_step(self.settings)
        t = self.settings[timeline]
        if command == "tick":
            t += -(-last_step // MAX_PLAYBACK_FRAMES) if self.is_playing else 0
        elif command == "play":
            self.is_playing = not self.is_playing
            t = 1 if self.is_playing and t == last_step else t
        else:
            self.is_playing = False
            t = {"first": 1, "back": t - 1, "next": t + 1, "pause": t}[command]
        self.is_playing &= t < last_step
        self.update_settings({timeline: min(max(t, 1), last_step)})

    def _get_last_step(self, settings: Settings) -> int:
        return self.spec.controls[str(self.spec.timeline)].get_values(settings)[-1]

    def _resize_scene(self, width: float, height: float | None) -> None:
        """Fit the viewport. `height` is None unless the picture must fill it, as on a slide."""
        size = NARROW if width < NARROW_BREAKPOINT_PX else WIDE
        if height:  # a narrower scene is magnified more, which keeps its text legible
            is_tall = height > width / 2
            scene_width = 620 if is_tall else min(WIDE.width, max(760, round(width / 1.4)))
            scene_height = max(200, round(scene_width * height / width))
            size = Size(scene_width, scene_height, stacked=height > 0.75 * width)
        if size != self.size:
            self.size = size
            self.scene, self.readout = self.render_frame(self.settings, size)

    def _open_link(self, link: str) -> None:
        try:
            self.apply_query(dict(parse_qsl(link, keep_blank_values=True)))
        except ValueError:
            self.errors[""] = "This link asks for settings that the demo does not offer."

    def _restore_memory(self, memory: str) -> None:
        """Apply the `data-memory` of a view from before a restart, if it is a Python literal."""
        with suppress(ValueError, SyntaxError):
            self.update_settings(ast.literal_eval(memory))
