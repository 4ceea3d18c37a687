"""Line plots and histograms of a learner's own data, each a demo without controls."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.display import plot_data, style
from course_lib.display.demo import Demo
from course_lib.display.panels import Axis, Panel
from course_lib.display.pen import Pen, round_up_limit
from course_lib.display.readout import Readout
from course_lib.display.scene import Legend
from course_lib.display.style import Role
from course_lib.display.text import convert_to_label, format_number
from course_lib.theory.arrays import Array

MAX_CURVE_COUNT, MAX_BIN_COUNT, MAX_NOTE_COUNT = 1000, 1000, 3
BASE_ROLES = [
    style.ON_S,
    style.ON_S_PRIME,
    style.MEASURED.but(dashes=(0, (8, 2))),
    style.RIVAL,
    style.REPLACED.but(width=2.2, size=10),
]
PALETTE = [*BASE_ROLES, *(role.but(dashes=(0, (1, 1)), marker="v") for role in BASE_ROLES)]
OFF_AXIS_ROLE = style.TEST_POINT.but(size=8, name="off the axis")


@dataclass(frozen=True, eq=False, repr=False)
class PlotDemo(Demo):
    """The result of `plot_lines` or `plot_histogram`: one panel, with fixed limits."""

    is_title_given: bool = False

    def figure(self) -> Any:
        """Return the picture as a matplotlib `Figure`, with the title if one was given."""
        panel = replace(self.panels[0], title=self.title if self.is_title_given else "")
        return Demo.figure(replace(self, panels=[panel]))


def plot_lines(
    x: ArrayLike,
    curves: Mapping[Any, ArrayLike] | ArrayLike,
    /,
    *,
    xlabel: str = "",
    ylabel: str = "",
    title: str = "",
    dots: bool | Collection[Any] = False,
    log_x: bool = False,
    log_y: bool = False,
) -> Demo:
    """Plot curves against `x`, with a legend and automatic limits.

    A value that is not finite, or not positive on a logarithmic axis, leaves a gap. A cross on the
    panel's edge shows where, and a note counts them. Long curves are downsampled, and keep their
    extremes. Labels may contain simple TeX between dollar signs.

    Parameters
    ----------
    x : array_like of shape (m,)
        The horizontal coordinates.
    curves : dict or array_like
        Maps each label to its y values: an array of shape (m,), a number for a horizontal line, or
        an array of shape (k, m) for k curves in one style. Values alone have no legend. A label with
        the word "bound" gets the course's dotted line.
    xlabel, ylabel, title : str, optional
        The axes' labels, and the heading.
    dots : bool or collection of labels, default False
        Which curves to draw as unconnected dots. True selects all.
    log_x, log_y : bool, default False
        Whether each axis is logarithmic.

    Returns
    -------
    Demo
        The plot. End a cell with it to show it, or call its `figure()` for matplotlib.

    Raises
    ------
    ValueError
        If the values are not real numbers, the lengths differ, `dots` has an unknown label, or there
        are more than 1,000 curves, or 10 million values in one array.

    Examples
    --------
    >>> import numpy as np
    >>> from course_lib.display import plot_lines
    >>> n = np.arange(1, 21)
    >>> plot = plot_lines(n, {"measured": 1 / n, "bound": 2 / n}, xlabel="n", dots=["measured"])
    >>> [(mark.role.name, mark.kind) for mark in plot.scene().list_marks()]
    [('measured', 'dots'), ('bound', 'line')]
    """
    x = np.atleast_1d(plot_data.convert_to_array(x, "`x`").squeeze())
    if x.ndim != 1:
        raise ValueError(f"`x` must be one-dimensional; got shape {x.shape}.")
    series = {
        key: _reshape_to_rows(y, len(x), _describe_argument("curves", key))
        for key, y in _convert_series(curves, "curves").items()
    }
    if (curve_count := sum(map(len, series.values()))) > MAX_CURVE_COUNT:
        raise ValueError(f"`curves` must have at most {MAX_CURVE_COUNT} curves; got {curve_count}.")
    if isinstance(dots, bool | np.bool):
        dots = list(series) if dots else []
    dots = [dots] if isinstance(dots, str) else list(dots)
    for key in dots:
        if key not in series:
            raise ValueError(f"`dots` must be True or labels from {list(series)}; got {key!r}.")

    notes = _describe_omissions("x", x, log_x)
    has_position = plot_data.is_plottable(x, log_x)
    bucket_count = min(800, max(20, 8000 // max(1, curve_count)))
    roles, kinds, marks, crosses = _assign_roles(series), {}, [], []
    for key, rows in series.items():
        role, label = roles[key], convert_to_label(key) or "y"
        if len(rows) > 1:
            role = roles[key] = role.but(width=1.2, size=4, opacity=0.6)
        elif len(x) > 200:
            role = roles[key] = role.but(size=4)
        notes += _describe_omissions(label, rows, log_y, x)
        kinds[key] = "dots" if key in dots or len(x) == 1 else "line"
        is_valid = plot_data.is_plottable(rows, log_y) & has_position
        if kinds[key] == "dots":
            dot_x, dot_y = np.broadcast_to(x, rows.shape)[is_valid], rows[is_valid]
            indices = plot_data.downsample_dots(dot_x, dot_y, log_x, log_y)
            marks.append((Pen.dots, dot_x[indices], dot_y[indices], role))
        else:
            line_x, line_y = _join_rows(x, rows, is_valid, log_x, bucket_count)
            marks.append((Pen.line, line_x, line_y, role))
            is_gap = np.isnan(np.r_[np.nan, line_x, np.nan])
            if (is_isolated := is_gap[:-2] & ~is_gap[1:-1] & is_gap[2:]).any():
                marks.append((Pen.dots, line_x[is_isolated], line_y[is_isolated], role.but(size=4)))
        is_above = rows == np.inf
        for is_off_axis, height in ((is_above, 0.98), (~is_valid & ~is_above, 0.02)):
            if (is_crossed := is_off_axis.any(axis=0)[has_position]).any():
                cross_x = plot_data.select_spaced_values(x[has_position], is_crossed, log_x)
                crosses.append((cross_x, height, OFF_AXIS_ROLE.but(color=role.color)))

    def draw_curves(pen: Pen) -> None:
        for draw_mark, *arguments in marks:
            draw_mark(pen, *arguments)  # type: ignore[arg-type]
        low, high = plot_data.linearize_values([pen.y.low, pen.y.high], log_y)
        for cross_x, height, role in crosses:
            y = low + height * (high - low)
            pen.dots(cross_x, 10**y if log_y else y, role)

    x_axis = plot_data.fit_axis(convert_to_label(xlabel), x, log_x)
    x_axis = replace(x_axis, whole=len(x) > 1 and bool(np.all(x == np.round(x))))
    all_y = np.concatenate([[], *(y for _, _, y, _ in marks)])
    y_axis = plot_data.fit_axis(convert_to_label(ylabel), all_y, log_y)
    legend = _create_legend(roles, kinds)
    default_title = f"{y_axis.label} against {x_axis.label}" if xlabel and ylabel else "Line plot"
    if crosses:
        notes.append("Crosses on the edge show where.")
    if not len(x):
        notes = ["x is empty, so there is nothing to plot."]
    return _create_plot(draw_curves, x_axis, y_axis, legend, notes, title, default_title)


def plot_histogram(
    values: Mapping[Any, ArrayLike] | ArrayLike,
    /,
    *,
    bins: int | ArrayLike | None = None,
    xlabel: str = "",
    title: str = "",
) -> Demo:
    """Plot the histograms of one or more samples, on shared bins.

    The heights are counts or, if the samples differ in size, fractions of each sample. A note
    counts the values that are not finite or are outside the bins.

    Parameters
    ----------
    values : dict or array_like
        Maps each label to its sample, or is one sample. Arrays of any shape are flattened.
    bins : int or array_like of shape (m + 1,), optional
        The number of bins, or their increasing edges. By default it depends on the sample size, and
        integers get bins of integer width.
    xlabel, title : str, optional
        The horizontal axis's label, and the heading.

    Returns
    -------
    Demo
        The plot. End a cell with it to show it, or call its `figure()` for matplotlib.

    Notes
    -----
    Raises `ValueError` if the values are not real numbers, or if `bins` does not describe 1 to 1,000
    bins.

    Examples
    --------
    >>> from course_lib.display import plot_histogram
    >>> plot = plot_histogram([0, 1, 1, 2, float("nan")], xlabel="hits")
    >>> plot.scene().list_marks()[0].y[1:-1:2]
    array([1., 2., 1.])
    >>> plot.readout().note
    'values: 1 of 5 not finite.'
    """
    samples = {key: sample.ravel() for key, sample in _convert_series(values, "values").items()}
    all_values = np.concatenate([[], *samples.values()])
    finite_values = all_values[np.isfinite(all_values)]
    is_integer = bool(np.all(finite_values == np.round(finite_values)))
    edges = _compute_bin_edges(finite_values, bins, is_integer)
    shows_counts = len({sample.size for sample in samples.values()}) <= 1
    roles, heights, notes = _assign_roles(samples), {}, []
    for key, sample in samples.items():
        label, finite_sample = convert_to_label(key) or "values", sample[np.isfinite(sample)]
        counts, _ = np.histogram(finite_sample, edges)
        heights[key] = counts / (1 if shows_counts else max(1, sample.size))
        notes += _describe_omissions(label, sample, log=False)
        if outside_count := finite_sample.size - int(counts.sum()):
            notes.append(f"{label}: {outside_count:,} of {sample.size:,} outside the bins.")

    def draw_bars(pen: Pen) -> None:
        for key, role in roles.items():
            pen.bars(edges, heights[key], role)

    x_axis = replace(plot_data.fit_axis(convert_to_label(xlabel), edges), whole=is_integer)
    top = round_up_limit(max((row.max() for row in heights.values()), default=0))
    y_axis = Axis("count" if shows_counts else "fraction of the sample", 0, top, whole=shows_counts)
    legend = _create_legend(roles, dict.fromkeys(roles, "area line"))
    if not all_values.size:
        notes = ["There are no values, so there is nothing to plot."]
    default_title = f"Histogram of {x_axis.label}" if xlabel else "Histogram"
    return _create_plot(draw_bars, x_axis, y_axis, legend, notes, title, default_title)


def _convert_series(series: Any, parameter: str) -> dict[Any, Array]:
    """Return the arrays in a mapping or a data frame by label, or else `series` under ""."""
    is_labeled = isinstance(series, Mapping) or hasattr(series, "columns")
    return {
        key: plot_data.convert_to_array(values, _describe_argument(parameter, key))
        for key, values in (series.items() if is_labeled else [("", series)])
    }


def _describe_argument(parameter: str, key: Any) -> str:
    return f"`{parameter}`" if key == "" else f"`{parameter}[{key!r}]`"


def _reshape_to_rows(y: Array, length: int, name: str) -> Array:
    """Return `y` with one curve of `length` values in each row."""
    if y.ndim == 0:
        return np.full((1, length), y)
    if y.ndim <= 2 and y.shape[-1] == length:
        return np.atleast_2d(y)
    if y.ndim == 2 and len(y) == length:
        return y.T
    size = f"{len(y)} values" if y.ndim == 1 else f"shape {y.shape}"
    raise ValueError(f"{name} must have one value for each of the {length} in `x`; got {size}.")


def _join_rows(
    x: Array, rows: Array, is_valid: np.ndarray, log_x: bool, bucket_count: int
) -> tuple[Array, Array]:
    """Return the downsampled `rows` as one polyline, with NaN between rows and at invalid points."""
    parts = [np.empty((2, 0))]
    for y, is_valid_point in zip(rows, is_valid, strict=True):
        indices = np.flatnonzero(is_valid_point)
        selected = plot_data.downsample_line(x[indices], y[indices], log_x, bucket_count)
        indices = indices[selected]
        # `indices - selected` counts the invalid points before each one.
        gap_indices = np.flatnonzero(np.diff(indices - selected)) + 1
        points = np.insert([x[indices], y[indices]], gap_indices, np.nan, axis=1)
        parts += [points, np.full((2, 1), np.nan)]
    line_x, line_y = np.hstack(parts)[:, :-1]
    return line_x, line_y


def _describe_omissions(label: str, values: Array, log: bool, x: Array | None = None) -> list[str]:
    """Return a sentence for each reason why some of `values` have no position on their axis."""
    is_finite, notes = np.isfinite(values), []
    reasons = {"not finite": ~is_finite}
    if log:
        reasons["zero or negative on a logarithmic axis"] = is_finite & (values <= 0)
    for reason, is_omitted in reasons.items():
        if count := np.count_nonzero(is_omitted):
            note = f"{label}: {count:,} of {values.size:,} {reason}"
            if x is not None:
                note += f", first at {format_number(x[is_omitted.any(axis=0).argmax()])}"
            notes.append(f"{note}.")
    return notes


def _compute_bin_edges(values: Array, bins: Any, is_integer: bool) -> Array:
    low, high = plot_data.compute_range(values)
    if bins is None:
        bins = min(61, max(5, math.ceil(2 * values.size ** (1 / 3)))) | 1  # the Rice rule, made odd
        if is_integer and values.size and max(abs(low), abs(high)) < 1e4:
            low, high = values.min(), values.max()
            width = 1 if high - low < 40 else math.ceil((high - low + 1) / bins)
            return np.arange(low, high + width + 0.5, width) - 0.5
    if isinstance(bins, Integral) and 1 <= int(bins) <= MAX_BIN_COUNT:
        return np.linspace(low, high, int(bins) + 1)
    edges = plot_data.convert_to_array(bins, "`bins`")
    is_valid = edges.ndim == 1 and 1 <= len(edges) - 1 <= MAX_BIN_COUNT and np.isfinite(edges).all()
    if not (is_valid and (np.diff(edges) > 0).all()):
        raise ValueError(
            f"`bins` must be an integer from 1 to {MAX_BIN_COUNT}, or the increasing edges of that "
            f"many bins; got {bins if edges.size < 10 else edges}."
        )
    return edges


def _assign_roles(keys: Collection[Any]) -> dict[Any, Role]:
    """Give the first bound the course's role, and the others the palette's in order, then gray."""
    bound_key = next((key for key in keys if re.search(r"\bbound\b", str(key), re.I)), object())
    palette = iter(PALETTE)
    return {
        key: (style.BOUND if key is bound_key else next(palette, style.CONTEXT)).but(name=str(key))
        for key in keys
    }


def _create_legend(roles: dict[Any, Role], kinds: dict[Any, str]) -> Legend:
    gray_keys = [key for key, role in roles.items() if role.color == style.CONTEXT.color]
    grouped_keys = gray_keys if len(gray_keys) > 1 else []
    legend = {
        convert_to_label(key): (role, kinds[key])
        for key, role in roles.items()
        if key != "" and key not in grouped_keys
    }
    if grouped_keys:
        legend[f"{len(grouped_keys)} others"] = roles[grouped_keys[0]], kinds[grouped_keys[0]]
    return legend


def _create_plot(
    draw_marks: Callable[[Pen], None],
    x_axis: Axis,
    y_axis: Axis,
    legend: Legend,
    notes: list[str],
    title: str,
    default_title: str,
) -> PlotDemo:
    if len(notes) > MAX_NOTE_COUNT + 1:
        notes = [*notes[: MAX_NOTE_COUNT - 1], "Others have values that are not shown too."]

    def draw_plot(pen: Pen) -> Readout:
        draw_marks(pen)
        return Readout({}, " ".join(notes))

    draw_plot.__doc__ = f"It shows {', '.join(legend)}." if legend else ""
    return PlotDemo(
        draw_plot,
        convert_to_label(title) or default_title,
        panels=[Panel("", x_axis, y_axis)],
        legend=legend,
        controls={},
        is_title_given=bool(title),
    )
