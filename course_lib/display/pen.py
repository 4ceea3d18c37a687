"""The drawing API. Each frame starts with an empty `Pen`, so no stale mark remains."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from course_lib.display.scene import Mark, Scale
from course_lib.display.style import AREA_OPACITY, INK, ON_S, Role


class Pen:
    """A recorder of marks (plotted shapes) on one panel, in data coordinates.

    A demo's function receives one for each panel. Later marks cover earlier ones.

    Attributes
    ----------
    x, y : Scale
        The panel's axes, whose `low` and `high` are the current limits.
    marks : list of Mark
        What has been drawn.
    """

    def __init__(self, x: Scale, y: Scale, is_adjustable: tuple[bool, bool]) -> None:
        self.x, self.y, self._is_adjustable = x, y, is_adjustable
        self.marks: list[Mark] = []
        # The ranges that the axes must still contain after `xlim` and `ylim`.
        self.minimum_scales: tuple[Scale | None, Scale | None] = None, None

    def line(self, x: ArrayLike, y: ArrayLike, role: Role) -> None:
        """Draw a polyline. NaN leaves a gap.

        Parameters
        ----------
        x, y : array_like of shape (m,)
            Coordinates, which are broadcast together.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.line([0, 1, 2], [0, 1, 4], style.ON_S)
        >>> pen.marks[0].y
        array([0., 1., 4.])
        """
        x, y = _broadcast_floats(x, y)
        self.marks.append(Mark("line", x, y, role))

    def path(self, points: ArrayLike, role: Role) -> None:
        """Draw a polyline through points of the plane.

        Parameters
        ----------
        points : array_like of shape (m, 2)
            The vertices.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.path([[0, 1], [2, 3]], style.ON_S)
        >>> pen.marks[0].x
        array([0., 2.])
        """
        x, y = np.transpose(points)
        self.line(x, y, role)

    def lines(self, x: ArrayLike, y: ArrayLike, role: Role) -> None:
        """Draw several polylines as a single mark.

        Parameters
        ----------
        x, y : array_like of shape (k, m)
            One row for each polyline. They are broadcast together.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.lines([0, 1], [[1, 2], [3, 4]], style.CONTEXT)
        >>> pen.marks[0].y
        array([ 1.,  2., nan,  3.,  4., nan])
        """
        x, y = (np.column_stack([v, np.full(len(v), np.nan)]) for v in _broadcast_floats(x, y))
        self.line(x.ravel(), y.ravel(), role)

    def stems(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, role: Role) -> None:
        """Draw vertical segments.

        Parameters
        ----------
        x, low, high : array_like of shape (m,)
            Horizontal positions, and the lower and upper y at each. They are broadcast together.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.stems([1], 0, [3], style.MEASURED)
        >>> pen.marks[0].y
        array([ 0.,  3., nan])
        """
        x, low, high = _broadcast_floats(x, low, high)
        self.lines(x[:, None], np.column_stack([low, high]), role)

    def dots(self, x: ArrayLike, y: ArrayLike, role: Role) -> None:
        """Draw markers, as in a scatter plot.

        Parameters
        ----------
        x, y : array_like of shape (m,)
            Coordinates, which are broadcast together.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.dots([1, 2], 3, style.MEASURED)
        >>> pen.marks[0].y
        array([3., 3.])
        """
        x, y = _broadcast_floats(x, y)
        self.marks.append(Mark("dots", x, y, role))

    def points(self, points: ArrayLike, role: Role) -> None:
        """Draw markers at points of the plane.

        Parameters
        ----------
        points : array_like of shape (2,) or (m, 2)
            One point, or one in each row.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.points([1, 2], style.REPLACED)
        >>> pen.marks[0].y
        array([2.])
        """
        x, y = np.transpose(points)
        self.dots(x, y, role)

    def hline(self, y: float, role: Role) -> None:
        """Draw a horizontal line across the panel.

        Parameters
        ----------
        y : float
            Its vertical position.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.hline(2, style.BOUND)
        >>> pen.marks[0].x
        array([0., 4.])
        """
        self.line([self.x.low, self.x.high], [y, y], role)

    def vline(self, x: float, role: Role) -> None:
        """Draw a vertical line across the panel.

        Parameters
        ----------
        x : float
            Its horizontal position.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.vline(2, style.BOUND)
        >>> pen.marks[0].y
        array([0., 4.])
        """
        self.line([x, x], [self.y.low, self.y.high], role)

    def boundary(self, normal: ArrayLike, offset: float, role: Role) -> None:
        """Draw the line ⟨normal, v⟩ = offset.

        Parameters
        ----------
        normal : array_like of shape (2,)
            The normal vector. If it is zero, nothing is drawn.
        offset : float
            The right-hand side.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.boundary([0, 2], 6, style.ON_S)
        >>> pen.marks[0].y
        array([3., 3.])
        """
        a = np.asarray(normal, dtype=float)
        if length := float(np.hypot(*a)):
            half_length = 2 * np.abs([self.x.low, self.x.high, self.y.low, self.y.high]).max()
            endpoints = (
                offset * a / length + np.outer([-half_length, half_length], [-a[1], a[0]])
            ) / length
            self.path(endpoints, role)

    def polygon(self, vertices: ArrayLike, role: Role) -> None:
        """Fill a polygon.

        Parameters
        ----------
        vertices : array_like of shape (m, 2)
            The vertices, in order.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.polygon([[0, 0], [2, 0], [1, 3]], style.CONTEXT)
        >>> pen.marks[0].kind
        'area'
        """
        x, y = np.transpose(vertices)
        self.region(x, y, role)

    def region(self, x: ArrayLike, y: ArrayLike, role: Role) -> None:
        """Fill the polygon whose vertices have these coordinates.

        Parameters
        ----------
        x, y : array_like of shape (m,)
            Coordinates, which are broadcast together.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.region([0, 2, 1], [0, 0, 3], style.CONTEXT)
        >>> pen.marks[0].kind
        'area'
        """
        x, y = _broadcast_floats(x, y)
        self.marks.append(Mark("area", x, y, role))

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, role: Role) -> None:
        """Fill the area between two curves.

        Parameters
        ----------
        x, low, high : array_like of shape (m,)
            Horizontal positions, and the lower and upper y at each. They are broadcast together.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.band([0, 4], 1, [2, 3], style.MEASURED)
        >>> pen.marks[0].y
        array([1., 1., 3., 2.])
        """
        x, low, high = _broadcast_floats(x, low, high)
        self.region(np.r_[x, x[::-1]], np.r_[low, high[::-1]], role)

    def bars(self, edges: ArrayLike, heights: ArrayLike, role: Role) -> None:
        """Draw a filled histogram with an outline.

        Parameters
        ----------
        edges : array_like of shape (m + 1,)
            The bins' edges.
        heights : array_like of shape (m,)
            The bars' heights.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.bars([0, 1, 2], [3, 1], style.MEASURED)
        >>> pen.marks[0].y
        array([0., 3., 3., 1., 1., 0.])
        """
        x, y = np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0]
        self.region(x, y, role)
        self.line(x, y, role.but(width=1.2))

    def arrow(self, start: ArrayLike, end: ArrayLike, role: Role) -> None:
        """Draw an arrow.

        Parameters
        ----------
        start, end : array_like of shape (2,)
            Its tail and its tip.
        role : Role
            Color and style.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.arrow([0, 0], [1, 2], style.INK)
        >>> [mark.kind for mark in pen.marks]
        ['line', 'head']
        """
        x, y = np.array([start, end], dtype=float).T
        self.marks += [Mark("line", x, y, role), Mark("head", x, y, role)]

    def heatmap(self, values: ArrayLike, extent: tuple[float, ...], top: float) -> None:
        """Draw a grid of cells whose opacity is proportional to their values.

        Parameters
        ----------
        values : array_like of shape (rows, columns)
            Nonnegative values, with row 0 at the bottom.
        extent : tuple of float
            The grid's left, right, bottom and top edges.
        top : float
            The value at which a cell is opaque.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.heatmap([[0, 1], [2, 3]], (0, 4, 0, 4), top=3)
        >>> len(pen.marks)
        4
        """
        opacities, (left, right, low, high) = np.asarray(values) / top, extent
        x_edges = np.linspace(left, right, opacities.shape[1] + 1)
        y_edges = np.linspace(low, high, opacities.shape[0] + 1)
        for i, row in enumerate(opacities):
            run_starts = np.flatnonzero(
                np.diff(row, prepend=np.nan, append=np.nan)
            )  # merges equal cells
            for first, last in pairwise(run_starts):
                role = ON_S.but(opacity=min(1, row[first]) / AREA_OPACITY)
                self.region(
                    x_edges[[first, last, last, first]], y_edges[[i, i, i + 1, i + 1]], role
                )

    def text(self, point: ArrayLike, words: str, role: Role = INK, side: str = "") -> None:
        """Draw text at a fixed position.

        Parameters
        ----------
        point : array_like of shape (2,)
            The anchor.
        words : str
            The text. It may contain simple TeX between dollar signs.
        role : Role, default `style.INK`
            Its color, and its name in a tour.
        side : str, optional
            A compass direction from `point`, such as "n" or "se". By default, it is centered.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.text([1, 2], "$w_0$", side="se")
        >>> pen.marks[0].side
        (1, -1)
        """
        east, north = ("e" in side) - ("w" in side), ("n" in side) - ("s" in side)
        x, y = np.asarray(point, dtype=float).reshape(2, 1)
        self.marks.append(Mark("text", x, y, role, words, (east, north)))

    def label(self, point: ArrayLike, words: str, role: Role = INK, side: str = "ne") -> None:
        """Draw text beside a point, on a side where it overlaps little and stays in the panel.

        Parameters
        ----------
        point : array_like of shape (2,)
            The anchor.
        words : str
            The text. It may contain simple TeX between dollar signs.
        role : Role, default `style.INK`
            Its color, and its name in a tour.
        side : str, default "ne"
            The preferred compass direction from `point`.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.label([1, 2], "$w_0$", style.ON_S)
        >>> pen.marks[0].is_label
        True
        """
        self.text(point, words, role, side)
        self.marks[-1] = replace(self.marks[-1], is_label=True)

    def label_curve(self, words: str, along: float = 1.0, side: str = "nw") -> None:
        """Label the most recently drawn line, in its color.

        Parameters
        ----------
        words : str
            The text.
        along : float, default 1.0
            Position along the line's visible part, from 0 at its start to 1 at its end.
        side : str, default "nw"
            The preferred compass direction from that position.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel, style
        >>> pen = Panel("", Axis("x", 0, 4), Axis("y", 0, 4)).create_pen(0, 400, 400, 0)
        >>> pen.hline(3, style.BOUND)
        >>> pen.label_curve("bound", along=0.5)
        >>> pen.marks[1].x
        array([2.])
        """
        curve = next(mark for mark in reversed(self.marks) if mark.kind == "line")
        indices = np.arange(len(curve.x))
        sample_positions = np.linspace(0, indices[-1], 201)
        x, y = (
            np.interp(sample_positions, indices, curve.x),
            np.interp(sample_positions, indices, curve.y),
        )
        is_visible = (self.x.low <= x) & (x <= self.x.high) & (self.y.low <= y) & (y <= self.y.high)
        if is_visible.any():
            i = np.flatnonzero(is_visible)[round(along * (is_visible.sum() - 1))]
            self.label([x[i], y[i]], words, curve.role, side)

    def xlim(self, low: float, high: float) -> None:
        """Set the limits of an x axis that was declared without any. Call it before drawing.

        Parameters
        ----------
        low, high : float
            Finite limits, positive on a logarithmic axis. Otherwise `ValueError` is raised.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel
        >>> pen = Panel("", Axis("x"), Axis("y")).create_pen(0, 400, 400, 0)
        >>> pen.xlim(0, 5)
        >>> pen.x.high
        5.0
        """
        self.x = _set_limits(self.x, low, high, self._is_adjustable[0], self.minimum_scales[0])

    def ylim(self, low: float, high: float) -> None:
        """Set the limits of a y axis that was declared without any. Call it before drawing.

        Parameters
        ----------
        low, high : float
            Finite limits, positive on a logarithmic axis. Otherwise `ValueError` is raised.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel
        >>> pen = Panel("", Axis("x"), Axis("y")).create_pen(0, 400, 400, 0)
        >>> pen.ylim(0, 5)
        >>> pen.y.high
        5.0
        """
        self.y = _set_limits(self.y, low, high, self._is_adjustable[1], self.minimum_scales[1])

    def fit_limits(self, points: np.ndarray) -> None:
        """Set both axes' limits to contain `points`, with a margin and an equal aspect ratio.

        Parameters
        ----------
        points : ndarray of shape (m, 2)
            The points to contain.

        Examples
        --------
        >>> from course_lib.display import Axis, Panel
        >>> pen = Panel("", Axis("x"), Axis("y")).create_pen(0, 400, 400, 0)
        >>> import numpy as np
        >>> pen.fit_limits(np.array([[0, 0], [10, 5]]))
        >>> pen.x.low, pen.x.high
        (-1.0, 11.0)
        """
        low, high = points.min(axis=0), points.max(axis=0)
        panel_size = np.array([self.x.length, self.y.length])
        half_ranges = 0.6 * panel_size * np.max((high - low) / panel_size)
        (left, bottom), (right, top) = (
            (low + high) / 2 - half_ranges,
            (low + high) / 2 + half_ranges,
        )
        self.xlim(left, right)
        self.ylim(bottom, top)


def _set_limits(
    scale: Scale, low: float, high: float, is_adjustable: bool, minimum: Scale | None
) -> Scale:
    if not is_adjustable:
        raise ValueError(
            f"The axis {scale.label!r} has fixed limits. Declare it as `Axis(label)` to set them in a frame."
        )
    if low == high:
        low, high = low - 0.5, high + 0.5
    if not (-math.inf < low < high < math.inf and (low > 0 or not scale.log)):
        raise ValueError(
            "`low` and `high` must be finite, in increasing order, and positive on a logarithmic "
            f"axis; got {low:g} and {high:g}."
        )
    if minimum:
        low, high = min(low, minimum.low), max(high, minimum.high)
    return replace(scale, low=float(low), high=float(high))


def compute_circle(center: ArrayLike, radius: float) -> np.ndarray:
    """Return points on a circle, of shape (91, 2), for `Pen.path` or `Pen.polygon`."""
    angles = np.linspace(0, 2 * np.pi, 91)
    return np.asarray(center) + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def round_up_limit(value: float) -> float:
    """Return a round number a little above `value`, so that an axis's limit seldom changes."""
    target = 1.08 * value if value > 1e-12 else 1.0
    decade = 10.0 ** math.floor(math.log10(target))
    return decade * next(m for m in (1, 1.5, 2, 3, 5, 7.5, 10) if m * decade >= target)


def _broadcast_floats(*arrays: ArrayLike) -> tuple[np.ndarray, ...]:
    return tuple(np.broadcast_arrays(*(np.atleast_1d(np.array(v, dtype=float)) for v in arrays)))
