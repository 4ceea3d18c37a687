"""Rendering a scene with matplotlib, for stills and for figures that a lecturer saves."""

import io
import math
import re
import string
from contextlib import AbstractContextManager
from itertools import groupby
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from matplotlib.text import Text
from matplotlib.transforms import offset_copy
from PIL import Image

from course_lib.display import text
from course_lib.display.scene import Mark, Plot, Scene
from course_lib.display.style import (
    AREA_OPACITY,
    AXIS,
    FONT_SIZE,
    INK,
    PAPER,
    PIXELS_PER_POINT,
    SMALL_FONT_SIZE,
    Role,
)
from course_lib.display.tex_symbols import ALPHABETS, apply_alphabet

STILL_DPI = 130
# matplotlib's text font lacks most styled letters, so they are drawn by mathtext's commands.
STYLED_LETTERS = {
    styled: f"{command}{{{letter}}}"
    for command in (r"\mathcal", r"\mathbb", r"\mathfrak", r"\mathbf", r"\boldsymbol")
    for letter in string.ascii_letters + string.digits + "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    if (styled := apply_alphabet(letter, ALPHABETS[command])) != letter
}
RC_PARAMS: dict[Any, Any] = {
    "font.size": SMALL_FONT_SIZE / PIXELS_PER_POINT,
    "text.color": INK.color,
    "axes.edgecolor": AXIS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": AXIS,
    "ytick.color": AXIS,
    "pdf.fonttype": 42,
}


def use_course_style() -> AbstractContextManager[None]:
    """Return a context with matplotlib's defaults and `RC_PARAMS`, overriding the user's style."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    overridden = {
        key: value
        for key, value in defaults.items()
        if dict.__getitem__(mpl.rcParams, key) != value
    }
    return mpl.rc_context(overridden | RC_PARAMS)


class StyledFigure(Figure):
    """A figure that applies the course's style in `draw` and `savefig`, which read rcParams again."""

    def draw(self, renderer: Any) -> None:
        with use_course_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with use_course_style():
            super().savefig(*arguments, **keywords)

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


def create_figure(scene: Scene) -> Figure:
    """Return a matplotlib figure of `scene`, with its legend below the plots."""
    legend_length = sum(len(text.convert_to_plain_text(label)) + 8 for label in scene.legend)
    legend_row_count = math.ceil(legend_length / round(scene.width / 8.4))
    width, height = scene.width, scene.height + 26 * legend_row_count + 4
    with use_course_style():
        figure = StyledFigure(figsize=(width / 100, height / 100), dpi=100)
        for plot in scene.plots:
            x, y = plot.x, plot.y
            box = x.start / width, 1 - y.start / height, x.length / width, y.length / height
            _draw_plot(figure.add_axes(box), plot)
        if scene.legend:
            figure.legend(
                [_create_legend_handle(role, kind) for role, kind in scene.legend.values()],
                list(map(_convert_to_mathtext, scene.legend)),
                loc="lower center",
                ncols=math.ceil(len(scene.legend) / legend_row_count),
                frameon=False,
                borderaxespad=0.1,
                columnspacing=1.3,
                handletextpad=0.5,
            )
    return figure


def render_png(scene: Scene) -> bytes:
    """Return `scene` as a palette PNG at `STILL_DPI`."""
    canvas, file = FigureCanvasAgg(create_figure(scene)), io.BytesIO()
    canvas.figure.set_dpi(STILL_DPI)
    canvas.draw()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba()))
    # A palette makes the file a third of the size, and quicker to write.
    quantized = pixels.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    palette = np.reshape(quantized.getpalette() or (), (-1, 3))
    palette[palette.min(axis=1) > 244] = 255  # quantization must leave the background white
    quantized.putpalette(palette.ravel().tolist())
    quantized.save(file, "png")
    return file.getvalue()


def _draw_plot(axes: Axes, plot: Plot) -> None:
    for axis, scale, spine in ((axes.xaxis, plot.x, "bottom"), (axes.yaxis, plot.y, "left")):
        if scale.log:
            axes.set(**{f"{axis.axis_name}scale": "log"})
            axis.minorticks_off()
        axis.set_ticks(
            [value for value, _ in scale.ticks],
            [_convert_to_mathtext(label) for _, label in scale.ticks],
        )
        axes.spines[spine].set_visible(bool(scale.ticks))
    axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high))
    caption_artists = axes.title, axes.xaxis.label, axes.yaxis.label
    caption_positions = [
        ((pixel_x - plot.x.start) / plot.x.length, (plot.y.start - pixel_y) / plot.y.length)
        for _, pixel_x, pixel_y in plot.list_captions()
    ]
    axes.set_title("", y=caption_positions[0][1], pad=0, weight="bold")
    axes.xaxis.set_label_coords(*caption_positions[1])
    axes.yaxis.set_label_coords(*caption_positions[2])
    for caption_artist, (label, *_) in zip(caption_artists, plot.list_captions(), strict=True):
        caption_artist.set(
            text=_convert_to_mathtext(label),
            size=(FONT_SIZE - 0.5) / PIXELS_PER_POINT,
            va="center",
            color=INK.color,
        )
    for mark in (*plot.backdrop, *plot.marks):
        if artist := _create_artist(axes, plot, mark):
            axes.add_artist(artist).set(zorder=3, clip_on=True)


def _create_artist(axes: Axes, plot: Plot, mark: Mark) -> Artist | None:
    role = mark.role
    if mark.kind == "text":
        side_x, side_y = mark.side
        gap, figure = mark.gap / PIXELS_PER_POINT, axes.get_figure(root=True)
        transform = offset_copy(axes.transData, figure, gap * side_x, gap * side_y, "points")
        label = Text(
            mark.x[0],
            mark.y[0],
            _convert_to_mathtext(mark.text),
            color=role.color,
            transform=transform,
        )
        label.set_horizontalalignment(("right", "center", "left")[side_x + 1])
        label.set_verticalalignment(("top", "center", "bottom")[side_y + 1])
        if mark.is_label:
            label.set_bbox({"facecolor": PAPER, "alpha": 0.7, "linewidth": 0, "pad": 0.5})
        return label
    if mark.kind == "head":
        corners = (plot.compute_arrowhead(mark) - [plot.x.start, plot.y.start]) / [
            plot.x.length,
            -plot.y.length,
        ]
        properties = {
            "color": role.color,
            "alpha": role.opacity,
            "linewidth": 0,
            "transform": axes.transAxes,
        }
        return Polygon(corners, **properties) if len(corners) else None  # type: ignore[arg-type]
    if mark.kind == "area":
        return Polygon(np.column_stack([mark.x, mark.y]), **_get_artist_properties(role, "area"))
    return Line2D(mark.x, mark.y, **_get_artist_properties(role, mark.kind))


def _create_legend_handle(role: Role, kind: str) -> Artist:
    properties = _get_artist_properties(role, kind)
    return Patch(**properties) if kind == "area" else Line2D([], [], **properties)


def _get_artist_properties(role: Role, kind: str) -> dict[str, Any]:
    if kind == "area":
        return {"facecolor": role.color, "linewidth": 0, "alpha": AREA_OPACITY * role.opacity}
    return {
        "color": role.color,
        "alpha": role.opacity,
        "linestyle": role.dashes if "line" in kind else "none",
        "linewidth": role.width,
        "solid_capstyle": "butt",
        "marker": role.marker if "dots" in kind else "",
        "markersize": role.size,
        "markerfacecolor": "none" if role.hollow else role.color,
        "markeredgewidth": role.edge_width,
    }


def _convert_to_mathtext(label: str) -> str:
    """Convert `label` from the course's TeX subset to matplotlib's mathtext."""
    pieces = []
    for script, runs in groupby(text.parse_label(label), key=lambda run: run.script):
        if script:
            pieces.append(
                f"${'_' if script == 'sub' else '^'}{{{''.join(map(_convert_run, runs))}}}$"
            )
        else:
            pieces += [
                f"${_convert_run(run)}$" if run.italic else _convert_upright(run.text)
                for run in runs
            ]
    return re.sub(r"(?<!\\)\$\$", "", "".join(pieces))


def _convert_upright(content: str) -> str:
    def convert_character(match: re.Match[str]) -> str:
        is_styled = match[0][0] in STYLED_LETTERS
        return (
            f"${_convert_run(text.TextRun(match[0]))}$"
            if is_styled
            else match[0].replace("$", r"\$")
        )

    return re.sub(f".[{''.join(text.ACCENTS.values())}]*", convert_character, content)


def _convert_run(run: text.TextRun) -> str:
    content = re.sub(r"[%#$_{}]", r"\\\g<0>", run.text.replace("\\", r"\backslash "))
    for command, accent in text.ACCENTS.items():
        content = re.sub(f"(.){accent}", rf"\{command}{{\1}}", content)
    content = content.translate(str.maketrans(STYLED_LETTERS))
    return content if run.italic else rf"\mathrm{{{content}}}"
