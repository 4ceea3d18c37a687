"""The panels that a demo declares, and their layout."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from course_lib.display import ticks
from course_lib.display.pen import Pen
from course_lib.display.scene import Mark, Plot, Scale

LEFT_MARGIN, RIGHT_MARGIN, TOP_MARGIN, BOTTOM_MARGIN = 78, 18, 30, 50  # pixels
HIDDEN_AXIS_MARGIN = 8
SINGLE_PANEL_WIDTH = 680  # when a tour shows only one of several panels


class Size(NamedTuple):
    """The size of a scene in pixels. If `stacked`, its panels form a column and share `height`."""

    width: float
    height: float
    stacked: bool = False
    max_panel_height: float = math.inf

    def compute_height(self, panel_count: int) -> float:
        """Return the height of a scene with `panel_count` panels."""
        return min(self.height, panel_count * self.max_panel_height)


WIDE, NARROW = Size(960, 400), Size(420, 900, stacked=True, max_panel_height=300)


@dataclass(frozen=True)
class Axis:
    """One axis of a panel.

    Parameters
    ----------
    label : str
        Text beside the axis. It may contain simple TeX between dollar signs.
    low, high : float, optional
        Fixed limits. Omit both to set them in each frame, with `Pen.xlim` or `Pen.ylim`.
    log : bool, default False
        Whether the scale is logarithmic.
    whole : bool, default False
        Whether ticks are restricted to integers.
    ticks : dict, optional
        Maps each tick's value to its label. By default, ticks are at round numbers.

    Examples
    --------
    >>> from course_lib.display import Axis
    >>> Axis("sample size $n$", 1, 1000, log=True).is_hidden, Axis("", 0, 1, ticks={}).is_hidden
    (False, True)
    """

    label: str
    low: float | None = None
    high: float | None = None
    log: bool = False
    whole: bool = False
    ticks: dict[float, str] | None = None

    @property
    def is_hidden(self) -> bool:
        """Whether it has no label and no ticks, as in a geometric figure."""
        return not self.label and self.ticks == {}

    def create_scale(self, start: float, end: float) -> Scale:
        """Return the scale that maps the limits to the pixels `start` and `end`."""
        low, high = (1, 10) if self.low is None or self.high is None else (self.low, self.high)
        return Scale(self.label, low, high, start, end, self.log)

    def add_ticks(self, scale: Scale) -> Scale:
        """Return `scale` with the ticks that lie within its limits."""
        if self.ticks is None:
            return replace(
                scale, ticks=ticks.compute_ticks(scale.low, scale.high, self.log, self.whole)
            )
        visible = [tick for tick in self.ticks.items() if scale.low <= tick[0] <= scale.high]
        return replace(scale, ticks=tuple(visible))


@dataclass(frozen=True)
class Panel:
    """One subplot of a demo.

    Parameters
    ----------
    title : str
        Heading above the panel.
    x, y : Axis
        The horizontal and vertical axes.
    width : float, default 1.0
        Width relative to the other panels.
    to_scale : bool, default False
        Whether to widen one axis for an equal aspect ratio, which preserves distances and angles.
    backdrop : callable, optional
        Takes a `Pen` and draws the marks that no control changes. Its result is cached.

    Examples
    --------
    >>> from course_lib.display import Axis, Panel
    >>> panel = Panel("The plane", Axis("$w_1$", -1, 1), Axis("$w_2$", -1, 1), to_scale=True)
    >>> pen = panel.create_pen(left=0, right=400, bottom=200, top=0)
    >>> pen.x.low, pen.x.high
    (-2.0, 2.0)
    """

    title: str
    x: Axis
    y: Axis
    width: float = 1.0
    to_scale: bool = False
    backdrop: Callable[[Pen], None] | None = None

    @property
    def left_margin(self) -> float:
        """The pixels reserved for the y axis."""
        return RIGHT_MARGIN if self.y.is_hidden else LEFT_MARGIN

    @property
    def bottom_margin(self) -> float:
        """The pixels reserved for the x axis."""
        return HIDDEN_AXIS_MARGIN if self.x.is_hidden else BOTTOM_MARGIN

    def create_pen(self, left: float, right: float, bottom: float, top: float) -> Pen:
        """Return an empty pen for the plotting area with these edges, in pixels."""
        x, y = self.x.create_scale(left, right), self.y.create_scale(bottom, top)
        if self.to_scale:
            units_per_pixel = max((s.high - s.low) / s.length for s in (x, y))
            x, y = (_resize_scale(s, units_per_pixel * s.length / 2) for s in (x, y))
        return Pen(x, y, is_adjustable=(self.x.low is None, self.y.low is None))

    def create_plot(self, pen: Pen, backdrop: tuple[Mark, ...]) -> Plot:
        """Return the plot with the marks and limits of `pen`, over `backdrop`."""
        x, y = self.x.add_ticks(pen.x), self.y.add_ticks(pen.y)
        return Plot(self.title, x, y, backdrop, tuple(pen.marks))


def create_pens(panels: Sequence[Panel], size: Size, visible_indices: Sequence[int]) -> list[Pen]:
    """Return an empty pen for each panel. The visible panels share `size`; the rest are discarded."""
    visible_panels = [panels[i] for i in visible_indices]
    boxes = dict(
        zip(visible_indices, _compute_boxes(visible_panels, size, len(panels)), strict=True)
    )
    return [panel.create_pen(*boxes.get(i, (0, 400, 300, 0))) for i, panel in enumerate(panels)]


def _compute_boxes(
    panels: Sequence[Panel], size: Size, declared_count: int
) -> Iterator[tuple[float, ...]]:
    """Yield the left, right, bottom and top of each panel's plotting area."""
    if size.stacked:
        height = size.compute_height(len(panels)) / len(panels)
        for i, panel in enumerate(panels):
            bottom, top = (i + 1) * height - panel.bottom_margin, i * height + TOP_MARGIN
            yield panel.left_margin, size.width - RIGHT_MARGIN, bottom, top
        return
    width = min(size.width, SINGLE_PANEL_WIDTH) if len(panels) == 1 < declared_count else size.width
    available_width = width - sum(panel.left_margin + RIGHT_MARGIN for panel in panels)
    unit, left = available_width / sum(panel.width for panel in panels), (size.width - width) / 2
    for panel in panels:
        left += panel.left_margin
        yield left, left + unit * panel.width, size.height - panel.bottom_margin, TOP_MARGIN
        left += unit * panel.width + RIGHT_MARGIN


def _resize_scale(scale: Scale, half_range: float) -> Scale:
    center = (scale.low + scale.high) / 2
    return replace(scale, low=center - half_range, high=center + half_range)
