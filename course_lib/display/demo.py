"""A demo: controls, and a function that computes and draws one frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from course_lib.display import tour_checks
from course_lib.display.controls import Control, Handle, Settings
from course_lib.display.panels import WIDE, Panel, Size
from course_lib.display.readout import Readout
from course_lib.display.scene import Legend, Scene
from course_lib.display.session import Displayable, MarkdownRenderer
from course_lib.display.spec import DemoSpec
from course_lib.display.state import DemoState
from course_lib.display.text import punctuate_title, render_label
from course_lib.display.tour import Stop
from course_lib.display.tour_state import TourState


@dataclass(frozen=True, eq=False)
class Demo(DemoSpec, Displayable):
    """An immutable interactive figure. Create one with `demo`, and end a cell with it to show it.

    Attributes
    ----------
    changes : dict
        The initial settings that differ from the controls' defaults.
    guided : bool
        Whether it opens on its tour.

    Examples
    --------
    >>> from course_lib import demos
    >>> demos.one_step(n=10).start["n"]
    10
    """

    changes: Settings = field(default_factory=dict)
    guided: bool = False

    def __call__(self, **settings: Any) -> Demo:
        """Return a copy with other initial settings.

        Parameters
        ----------
        **settings
            A value for each control to change. An unknown name or an unavailable value raises
            `ValueError`.

        Returns
        -------
        Demo
            The copy.
        """
        resolved = self.resolve_settings(self.changes | settings)
        return replace(self, changes={name: resolved[name] for name in self.changes | settings})

    @property
    def start(self) -> Settings:
        """The initial value of every setting."""
        return self.resolve_settings(self.changes)

    def readout(self) -> Readout:
        """Return the `Readout` at the initial settings."""
        return self.render_frame(self.start)[1]

    def scene(self, size: Size = WIDE) -> Scene:
        """Return the picture at the initial settings as plain data, laid out for `size`."""
        return self.render_frame(self.start, size)[0]

    def figure(self) -> Any:
        """Return the picture at the initial settings as a matplotlib `Figure`."""
        from course_lib.hosts.rendering import figures  # imported late: it needs matplotlib

        return figures.create_figure(self.scene())

    def still(self) -> bytes:
        """Return the picture at the initial settings as a static PNG image."""
        from course_lib.hosts.rendering import figures  # imported late: it needs matplotlib

        return figures.render_png(self.render_frame(self.start)[0])

    def tour(self, *stops: Stop) -> Demo:
        """Return a copy that opens on a tour: a step-by-step walkthrough.

        Parameters
        ----------
        *stops : Stop
            The steps. If omitted, they are the demo's own `stops`.

        Returns
        -------
        Demo
            The copy.

        Raises
        ------
        ValueError
            If there are no stops, or a stop refers to something that the demo lacks.

        Examples
        --------
        >>> from course_lib import demos
        >>> from course_lib.display import Stop
        >>> demos.one_step.tour(Stop("Raise $n$.", touch="n")).guided
        True
        """
        guided = replace(self, stops=stops or self.stops, guided=True)
        if not guided.stops:
            raise ValueError(f"{self.title!r} has no tour of its own. Pass at least one `Stop`.")
        tour_checks.validate_declared_names(guided, self.changes)
        # Drawing every stop would delay a lesson, so the test suite does it for the shipped tours.
        if stops or not getattr(self.draw, "__module__", "").startswith("course_lib.demos."):
            tour_checks.validate_drawn_names(guided, self.changes)
        return guided

    def create_state(self, render_markdown: MarkdownRenderer = str) -> DemoState:
        """Return the state of a new view of this demo."""
        return TourState(self, self.changes) if self.guided else DemoState(self, self.start)

    def as_markdown(self, readout: Readout | None = None) -> str:
        """Return the caption of the static image: the stops, or the settings and `readout`."""
        start, readout = self.start, readout or self.readout()
        heading = (
            f"**{render_label(punctuate_title(self.title))}** {render_label(self.description)}"
        )
        if self.guided:
            stops = (f"{i}. {stop.as_html()}" for i, stop in enumerate(self.stops, start=1))
            return f"{heading}\n\n" + "\n".join(stops)
        settings = "; ".join(
            f"{render_label(control.label)}: {render_label(control.format_value(start[name]))}"
            for name, control in self.controls.items()
        )
        numbers = "\n".join(
            f"- {render_label(label)}: **{render_label(value)}**"
            for label, value in readout.format_numbers().items()
        )
        note = render_label(readout.note)
        paragraphs = [heading, settings and f"Shown at {settings}.", numbers, note]
        return "\n\n".join(filter(None, paragraphs))

    def __repr__(self) -> str:
        return f"Demo({self.title!r})"


def demo(
    title: str,
    *,
    panels: Sequence[Panel],
    legend: Legend,
    controls: dict[str, Control],
    presets: dict[str, Settings] | None = None,
    handles: Sequence[Handle] = (),
    actions: dict[str, Callable[..., Settings]] | None = None,
    memory: Settings | None = None,
    ahead: Sequence[Settings] = (),
    folded: Sequence[str] = (),
    headline: Sequence[str] = (),
    stops: Sequence[Stop] = (),
) -> Callable[[Callable[..., Readout]], Demo]:
    """Return a decorator that turns a drawing function into a `Demo`.

    The function takes one `Pen` for each panel and one keyword for each setting, and returns a
    `Readout`. If it takes `seed`, the demo gets a "Draw again" button, which increments that. Its
    docstring is the picture's alternative text.

    Parameters
    ----------
    title : str
        Heading above the picture.
    panels : sequence of Panel
        The subplots, from left to right.
    legend : dict
        Maps each label to `(role, kind)`, where `kind` is "line", "dots", "line dots" or "area".
    controls : dict
        Maps each setting's name to its `Slider`, `Choice` or `Timeline`.
    presets : dict, optional
        Maps a button's label to the settings that it applies. It resets the other controls.
    handles : sequence of Handle, optional
        Draggable points.
    actions : dict, optional
        Maps a button's label to a function, which takes the settings that its parameters name and
        returns a dict of those to change.
    memory : dict, optional
        Initial values of the settings that have no control, and that only `actions` change.
    ahead : sequence of dict, optional
        Settings to draw when the demo scrolls into view, to warm the function's own caches.
    folded : sequence of str, optional
        Names of the controls to collapse under "More settings".
    headline : sequence of str, optional
        Labels of the read-out's numbers to show on screen. By default, all.
    stops : sequence of Stop, optional
        The steps of its tour, which `Demo.tour` opens.

    Returns
    -------
    callable
        The decorator.

    Examples
    --------
    >>> from course_lib.display import Axis, Panel, Readout, Slider, demo, style
    >>> @demo(
    ...     "More data",
    ...     panels=[Panel("The bound", Axis("$n$", 0, 21), Axis("bound", 0, 2.1))],
    ...     legend={"bound": (style.BOUND, "dots")},
    ...     controls={"n": Slider("sample size n", range(1, 21), 5)},
    ... )
    ... def more_data(pen, *, n):
    ...     pen.dots(n, 2 / n, style.BOUND)
    ...     return Readout({"bound": 2 / n}, "Twice the data, half the bound.")
    >>> more_data(n=4).readout().numbers
    {'bound': 0.5}
    """
    return lambda draw: Demo(
        draw,
        title,
        panels=panels,
        legend=legend,
        controls=controls,
        presets=presets or {},
        handles=handles,
        actions=actions or {},
        memory=memory or {},
        ahead=ahead,
        folded=folded,
        headline=headline,
        stops=stops,
    )
