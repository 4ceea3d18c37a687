"""A tour is a sequence of stops over one drawing function. Each stop only filters the scene."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from course_lib.display.controls import Settings
from course_lib.display.html import render_html
from course_lib.display.scene import Mark, Scene
from course_lib.display.text import render_label

EXPLORE_STOP_NAME = "all"  # in links and events, where the stops are named by their numbers
STEP_BUTTONS = "Next"  # as a value of `Stop.touch`: a timeline's Back and Next buttons
INLINE_MARKUP = re.compile(r"\[([^\[\]]+)\]\(([\w -]+)\)|\*\*(.+?)\*\*")


@dataclass(frozen=True)
class Stop:
    """One step of a tour: a short text, the marks that are visible, and one enabled input.

    Parameters
    ----------
    text : str
        Two or three sentences that hold at every value of the enabled input. `[the star](replaced)`
        is a term, with the color and symbol of the marks whose role is named "replaced", and
        `**Play**` is bold.
    settings : dict, optional
        The settings that differ from the demo's initial ones.
    adds : sequence of str, optional
        Role names of the marks that are hidden before this stop.
    drops : sequence of str, optional
        Role names of the marks that are hidden from this stop on.
    panels : sequence of int, optional
        Indices of the visible panels. By default, all.
    touch : str or tuple of str, optional
        The enabled input: a control's name, a handle's label, "Next" for a timeline's step buttons,
        or the labels of buttons.
    numbers : sequence of str, optional
        Labels of the read-out's numbers to show.
    note : bool, default False
        Whether to show the read-out's note.
    plays : bool, default False
        Whether the timeline starts playing when the stop opens.
    room : dict, optional
        Other settings, whose picture the axis limits must also contain. The axes then stay fixed
        during that change, which rescaling would hide.

    Examples
    --------
    >>> from course_lib.display import Stop
    >>> stop = Stop("Raise $n$, and the [dotted line](bound) falls.", {"n": 5}, touch="n")
    >>> stop.terms, stop.active_controls
    (['bound'], ('n',))
    """

    text: str
    settings: Settings = field(default_factory=dict)
    adds: Sequence[str] = ()
    drops: Sequence[str] = ()
    panels: Sequence[int] = ()
    touch: str | tuple[str, ...] = ""
    numbers: Sequence[str] = ()
    note: bool = False
    plays: bool = False
    room: Settings = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("adds", "drops", "panels", "numbers"):
            if isinstance(value := getattr(self, name), str | int):  # one item, without its list
                object.__setattr__(self, name, [value])

    @property
    def active_controls(self) -> tuple[str, ...]:
        """The names in `touch`, as a tuple."""
        return tuple(
            filter(None, [self.touch] if isinstance(self.touch, str) else self.touch or ())
        )

    @property
    def terms(self) -> list[str]:
        """The role names that `text` refers to."""
        return [match[2] for match in INLINE_MARKUP.finditer(self.text) if match[2]]

    def as_html(self, render_term: Callable[[str, str], str] = lambda html, name: html) -> str:
        """Return `text` as HTML. `render_term` takes a term's HTML and its role name."""
        parts, offset = [], 0
        for match in INLINE_MARKUP.finditer(self.text):
            parts.append(render_label(self.text[offset : match.start()]))
            content, offset = render_label(match[1] or match[3]), match.end()
            if match[2]:
                parts.append(render_term(content, match[2]))
            else:
                parts.append(render_html(t"<b>{content:safe}</b>"))
        html = "".join(parts) + render_label(self.text[offset:])
        return html.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")


def find_hidden_roles(stops: Sequence[Stop], stop_index: int) -> set[str]:
    """Return the role names that are not yet added, or already dropped, at `stop_index`."""
    hidden: set[str] = set()
    for stop in reversed(stops):  # a role starts hidden if its first occurrence is in `adds`
        hidden = (hidden - set(stop.drops)) | set(stop.adds)
    for stop in stops[: stop_index + 1]:
        hidden = (hidden - set(stop.adds)) | set(stop.drops)
    return hidden


def filter_scene(
    scene: Scene, hidden_roles: set[str], handle_indices: Sequence[int], terms: Sequence[str]
) -> Scene:
    """Remove hidden marks and other handles. The legend keeps the visible roles not in `terms`."""

    def filter_marks(marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
        return tuple(mark for mark in marks if mark.role.name not in hidden_roles)

    plots = tuple(
        replace(plot, backdrop=filter_marks(plot.backdrop), marks=filter_marks(plot.marks))
        for plot in scene.plots
    )
    positions = tuple(p for p in scene.handle_positions if p.handle in handle_indices)
    scene = replace(scene, plots=plots, handle_positions=positions)
    roles = {mark.role.name for mark in scene.list_marks() if mark.kind != "text"} - set(terms)
    return replace(scene, legend={k: v for k, v in scene.legend.items() if v[0].name in roles})
