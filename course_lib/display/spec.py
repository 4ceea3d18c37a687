"""A demo's declarations, and the rendering of its settings as a scene and a read-out."""

import inspect
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from course_lib.display.controls import Control, Handle, Settings, Timeline
from course_lib.display.labels import position_labels
from course_lib.display.panels import WIDE, Panel, Size, create_pens
from course_lib.display.readout import Readout
from course_lib.display.scene import HandlePosition, Legend, Mark, Scene
from course_lib.display.style import Role
from course_lib.display.text import punctuate_title
from course_lib.display.tour import Stop

DEFAULT_SEED = 13  # its single runs have a typical number of hits, evenly spread


@dataclass(frozen=True, eq=False)
class DemoSpec:
    """The drawing function `draw`, and the arguments of `demo`, which documents each field."""

    draw: Callable[..., Readout]
    title: str
    panels: Sequence[Panel]
    legend: Legend
    controls: dict[str, Control]
    presets: dict[str, Settings] = field(default_factory=dict)
    handles: Sequence[Handle] = ()
    actions: dict[str, Callable[..., Settings]] = field(default_factory=dict)
    memory: Settings = field(default_factory=dict)
    ahead: Sequence[Settings] = ()
    folded: Sequence[str] = ()
    headline: Sequence[str] = ()
    stops: Sequence[Stop] = ()

    def __post_init__(self) -> None:
        _validate_legend(self.legend)
        moved_names = [name for handle in self.handles for name in handle.moves]
        for parameter, names in (("folded", self.folded), ("moves", moved_names)):
            for name in set(names) - self.controls.keys():
                raise ValueError(
                    f"`{parameter}` must be control names from {list(self.controls)}; got {name!r}."
                )

    @property
    def description(self) -> str:
        """The docstring of `draw`, on one line."""
        return " ".join((self.draw.__doc__ or "").split())

    @property
    def alternative_text(self) -> str:
        """The title, followed by the description."""
        return f"{punctuate_title(self.title)} {self.description}"

    @cached_property
    def defaults(self) -> Settings:
        """The default value of every setting."""
        seed = {"seed": DEFAULT_SEED} if "seed" in inspect.signature(self.draw).parameters else {}
        return {name: control.start for name, control in self.controls.items()} | self.memory | seed

    @cached_property
    def buttons(self) -> list[str]:
        """The labels of the buttons in the title bar."""
        labels = [*self.actions, *self.presets]
        if "seed" in self.defaults.keys() - self.controls.keys() and not self.actions:
            labels.append("Draw again")
        return [*labels, "Reset"] if self.defaults else labels

    @cached_property
    def timeline(self) -> str | None:
        """The name of the `Timeline` control, if there is one."""
        return next((name for name, c in self.controls.items() if isinstance(c, Timeline)), None)

    def resolve_settings(self, changes: Settings) -> Settings:
        """Validate `changes`, and merge them into the defaults. A control's 5 replaces a 5.0."""
        for name in changes.keys() - self.defaults.keys():
            raise ValueError(f"There is no control {name!r}. Choose from {list(self.defaults)}.")
        settings = self.defaults | changes
        for name in sorted(self.controls, key=lambda name: name == self.timeline):
            values, value = self.controls[name].get_values(settings), settings[name]
            if value is None and name == self.timeline:
                value = values[-1]
            try:
                settings[name] = self.controls[name].find_value(value, settings)
            except LookupError:
                expected = list(values) if len(values) < 80 else f"{values[0]} to {values[-1]}"
                raise ValueError(f"`{name}` must be one of {expected}; got {value!r}.") from None
        return settings

    def render_frame(self, settings: Settings, size: Size = WIDE) -> tuple[Scene, Readout]:
        """Return the scene, with its labels positioned, and the read-out."""
        scene, readout = self.draw_frame(settings, size)
        return position_labels(scene), readout

    def draw_frame(
        self,
        settings: Settings,
        size: Size,
        panel_indices: Sequence[int] = (),
        reference_scene: Scene | None = None,
    ) -> tuple[Scene, Readout]:
        """Call `draw`, and return the scene before label layout, and the read-out.

        The scene has the panels in `panel_indices`, or all if that is empty. Each adjustable axis
        contains at least the range that it has in `reference_scene`.
        """
        visible_indices = tuple(panel_indices or range(len(self.panels)))
        pens = create_pens(self.panels, size, visible_indices)
        if reference_scene:
            for i, plot in zip(visible_indices, reference_scene.plots, strict=True):
                pens[i].minimum_scales = plot.x, plot.y
        readout = self.draw(*pens, **settings)
        if not isinstance(readout, Readout):
            raise ValueError(
                "A demo's function must end with `return Readout(numbers, note)`; "
                f"got {type(readout).__name__}."
            )
        handle_positions = []
        for i, handle in enumerate(self.handles):
            if handle.panel in visible_indices:
                x, y = handle.compute_positions(
                    settings, [np.array([settings[name]]) for name in handle.moves]
                )
                plot_index = visible_indices.index(handle.panel)
                handle_positions.append(HandlePosition(i, plot_index, float(x[0]), float(y[0])))
        backdrops = self._get_backdrops(size, visible_indices)
        plots = tuple(self.panels[i].create_plot(pens[i], backdrops[i]) for i in visible_indices)
        height = size.compute_height(len(plots))
        return Scene(size.width, height, plots, self.legend, tuple(handle_positions)), readout

    @cached_property
    def _get_backdrops(self) -> Callable[[Size, tuple[int, ...]], list[tuple[Mark, ...]]]:
        @lru_cache(maxsize=4)
        def draw_backdrops(size: Size, visible_indices: tuple[int, ...]) -> list[tuple[Mark, ...]]:
            pens = create_pens(self.panels, size, visible_indices)
            for panel, pen in zip(self.panels, pens, strict=True):
                if panel.backdrop:
                    panel.backdrop(pen)
            return [tuple(pen.marks) for pen in pens]

        return draw_backdrops


def _validate_legend(legend: object) -> None:
    expected = (
        '`legend` must map each label to (role, kind), as in {"bound": (style.BOUND, "line")}'
    )
    if not isinstance(legend, Mapping):
        raise ValueError(f"{expected}, or be {{}}; got {type(legend).__name__}.")
    for label, entry in legend.items():
        match label, entry:
            case str(), (Role(), str(kind)):
                if not kind or set(kind.split()) - {"line", "dots", "area"}:
                    raise ValueError(
                        f'The kind of `legend[{label!r}]` must be "line", "dots", "line dots" or '
                        f'"area"; got {kind!r}.'
                    )
            case _:
                raise ValueError(f"{expected}; got {label!r}: {reprlib.repr(entry)}.")
