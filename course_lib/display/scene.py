"""A picture as plain data. Layout, ticks and labels are final; the renderers only draw it.

Marks are in data coordinates. Everything else is in pixels, from the top left corner.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from course_lib.display.style import Role
from course_lib.theory.arrays import Array

# A legend entry is a role and how it is drawn: "line", "dots", "line dots" or "area".
type Legend = dict[str, tuple[Role, str]]


@dataclass(frozen=True)
class Scale:
    """A laid-out axis: `low` is at the pixel `start`, and `high` at the pixel `end`."""

    label: str
    low: float
    high: float
    start: float
    end: float
    log: bool = False
    ticks: tuple[tuple[float, str], ...] = ()

    def to_pixels(self, values: ArrayLike) -> Array:
        values, low, high = np.asarray(values, dtype=float), self.low, self.high
        if self.log:
            values, low, high = np.log(np.maximum(values, 1e-300)), np.log(low), np.log(high)
        return self.start + (values - low) * ((self.end - self.start) / (high - low))

    @property
    def length(self) -> float:
        return abs(self.end - self.start)


@dataclass(frozen=True, eq=False)
class Mark:
    """A plotted shape. NaN leaves a gap in a line. For a "head", x and y are the whole arrow."""

    kind: Literal["line", "dots", "area", "head", "text"]
    x: Array
    y: Array
    role: Role
    text: str = ""
    side: tuple[int, int] = (0, 0)  # the text's direction east and north, each −1, 0 or 1
    gap: float = 7  # pixels between the point and its text
    is_label: bool = False  # if so, label layout may change `side` to avoid overlaps


@dataclass(frozen=True, eq=False)
class Plot:
    """One panel. Later marks cover earlier ones, and all of them cover the backdrop."""

    title: str
    x: Scale
    y: Scale
    backdrop: tuple[Mark, ...]
    marks: tuple[Mark, ...]

    def list_captions(self) -> list[tuple[str, float, float]]:
        """Return the title, the x label and the y label, each with the pixel at its center."""
        center_x, center_y = (self.x.start + self.x.end) / 2, (self.y.start + self.y.end) / 2
        return [
            (self.title, center_x, self.y.end - 16),
            (self.x.label, center_x, self.y.start + 37),
            (self.y.label, self.x.start - 66, center_y),
        ]

    def compute_arrowhead(self, arrow: Mark) -> Array:
        """Return the head's vertices in pixels, one in each row, or no rows for a short arrow."""
        tail, tip = np.column_stack([self.x.to_pixels(arrow.x), self.y.to_pixels(arrow.y)])
        if (length := np.hypot(*(tip - tail))) < 8:
            return np.empty((0, 2))
        cos, sin = (tip - tail) / length
        return tip + np.array([[1, 0], [-11, 4.5], [-11, -4.5]]) @ [[cos, sin], [-sin, cos]]


@dataclass(frozen=True)
class HandlePosition:
    """A handle's current position, in the data coordinates of its panel."""

    handle: int  # index in `DemoSpec.handles`
    panel: int  # index in `Scene.plots`
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Scene:
    width: float
    height: float
    plots: tuple[Plot, ...]
    legend: Legend
    handle_positions: tuple[HandlePosition, ...] = ()

    def list_marks(self) -> list[Mark]:
        return [mark for plot in self.plots for mark in (*plot.backdrop, *plot.marks)]

    def get_handle_pixel(self, position: HandlePosition) -> tuple[float, float]:
        plot = self.plots[position.panel]
        return float(plot.x.to_pixels(position.x)), float(plot.y.to_pixels(position.y))
