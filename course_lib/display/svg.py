"""A scene as SVG, in two layers: the axes, which seldom change, and the marks."""

import math
import re
from functools import lru_cache

import numpy as np

from course_lib.display import text
from course_lib.display.html import render_html
from course_lib.display.macros import cache_per_macros
from course_lib.display.scene import Mark, Plot, Scale, Scene
from course_lib.display.style import (
    AREA_OPACITY,
    AXIS,
    FONT_SIZE,
    INK,
    PIXELS_PER_POINT,
    SMALL_FONT_SIZE,
    Role,
)
from course_lib.theory.arrays import Array


def render_background(scene: Scene) -> str:
    axes = "".join(_render_axes(p.title, p.x, p.y, p.backdrop) for p in scene.plots)
    return _render_layer(scene, axes)


def render_foreground(scene: Scene) -> str:
    return _render_layer(scene, "".join(_render_marks(plot, plot.marks) for plot in scene.plots))


def render_scene(scene: Scene) -> str:
    """Render both layers as one static image."""
    return _render_layer(scene, render_background(scene) + render_foreground(scene))


@lru_cache(maxsize=64)
def render_swatch(role: Role, kind: str) -> str:
    """Render the symbol of a legend entry."""
    plot = Plot("", Scale("", 0, 1, 0, 30), Scale("", 0, 1, 20, 0), (), ())
    marks = {
        "area": Mark("area", np.array([0, 1, 1, 0]), np.array([0.15, 0.15, 0.85, 0.85]), role),
        "line": Mark("line", np.array([0, 1]), np.array([0.5, 0.5]), role),
        "dots": Mark("dots", np.array([0.5]), np.array([0.5]), role),
    }
    shapes = "".join(_render_mark(plot, marks[mark_kind]) for mark_kind in kind.split())
    return render_html(t'<svg viewBox="0 0 30 20" aria-hidden="true">{shapes:safe}</svg>')


def _render_layer(scene: Scene, content: str) -> str:
    return render_html(
        t'<svg viewBox="0 0 {scene.width:g} {scene.height:g}" font-size="{SMALL_FONT_SIZE}" '
        t'aria-hidden="true">{content:safe}</svg>'
    )


@cache_per_macros(maxsize=32)
def _render_axes(title: str, x: Scale, y: Scale, backdrop: tuple[Mark, ...]) -> str:
    plot, segments, labels = Plot(title, x, y, backdrop, ()), [], []
    for value, label in x.ticks:
        pixel = float(x.to_pixels(value))
        segments.append(f"M{pixel:.1f},{y.start:.1f}v5")
        labels.append(_render_text(label, pixel, y.start + 2, AXIS, (0, -1)))
    for value, label in y.ticks:
        pixel = float(y.to_pixels(value))
        segments.append(f"M{x.start:.1f},{pixel:.1f}h-5")
        labels.append(_render_text(label, x.start - 2, pixel, AXIS, (-1, 0)))
    origin = f"M{x.start:.1f},{y.start:.1f}"
    if x.ticks:
        segments.append(f"{origin}H{x.end:.1f}")
    if y.ticks:
        segments.append(f"{origin}V{y.end:.1f}")
    captions = plot.list_captions()
    _, pivot_x, pivot_y = captions[-1]
    styles = [t'font-weight="600"', t"", t'transform="rotate(-90 {pivot_x:.1f} {pivot_y:.1f})"']
    for (label, center_x, center_y), attributes in zip(captions, styles, strict=True):
        caption = _render_text(label, center_x, center_y, INK.color)
        labels.append(render_html(t'<g font-size="{FONT_SIZE}" {attributes}>{caption:safe}</g>'))
    path = render_html(t'<path d="{"".join(segments)}" style="stroke:{format_css_color(AXIS)}"/>')
    return path + "".join(labels) + _render_marks(plot, backdrop)


def _render_marks(plot: Plot, marks: tuple[Mark, ...]) -> str:
    """Render `marks` in a nested <svg>, which clips them to the panel."""
    box = plot.x.start, plot.y.end, plot.x.length, plot.y.length
    left, top, width, height = (f"{value:.1f}" for value in box)
    content = "".join(_render_mark(plot, mark) for mark in marks)
    return render_html(
        t'<svg x="{left}" y="{top}" width="{width}" height="{height}" '
        t'viewBox="{left} {top} {width} {height}">{content:safe}</svg>'
    )


def _render_mark(plot: Plot, mark: Mark) -> str:
    if mark.kind == "head":
        xy = plot.compute_arrowhead(mark)
    else:
        xy = np.column_stack([plot.x.to_pixels(mark.x), plot.y.to_pixels(mark.y)]).clip(-1e6, 1e6)
    if mark.kind == "text":
        element = _render_text(mark.text, xy[0, 0], xy[0, 1], mark.role.color, mark.side, mark.gap)
        return render_html(t'<g class="sgd-label">{element:safe}</g>') if mark.is_label else element
    if mark.kind == "dots":
        shape = _format_marker_path(mark.role.marker, mark.role.size * PIXELS_PER_POINT / 2)
        path = _format_points(f"M%.1f,%.1f{shape}", xy[~np.isnan(xy).any(axis=1)])
    else:
        xy[np.isnan(xy).any(axis=1)] = np.nan
        coordinates = _format_points("%.1f,%.1f ", xy).replace("nan,nan", "M")
        path = re.sub(r"M[M ]*", "M", "M" + coordinates)
    # `path` has only numbers and path commands, so its many characters need no escaping.
    css = _format_style(mark.kind, mark.role)
    return render_html(t'<path d="{path.rstrip("M "):safe}" style="{css}"/>')


def _format_points(pattern: str, points: Array) -> str:
    return (pattern * len(points)) % tuple(points.ravel().tolist())


@lru_cache(maxsize=256)
def _format_style(kind: str, role: Role) -> str:
    color = format_css_color(role.color)
    opacity = role.opacity * (AREA_OPACITY if kind == "area" else 1)
    if kind != "line" and not (kind == "dots" and role.hollow):
        return f"fill:{color};fill-opacity:{opacity:.3g}"
    width = PIXELS_PER_POINT * (role.width if kind == "line" else role.edge_width)
    dashes = " ".join(f"{length * width:.1f}" for length in role.dash_pattern if kind == "line")
    stroke = f"stroke:{color};stroke-width:{width:.1f};stroke-opacity:{opacity:.3g}"
    return f"fill:none;{stroke};stroke-dasharray:{dashes or 'none'}"


def format_css_color(color: str) -> str:
    """Return `color` as the fallback of a CSS variable, which view.css sets in the dark theme."""
    return f"var(--sgd-{color.removeprefix('#')},{color})"


@lru_cache(maxsize=64)
def _format_marker_path(marker: str, radius: float) -> str:
    """Return relative path commands that draw `marker` around the current point."""
    if marker == "o":
        arc, diameter = f"a{radius:.1f},{radius:.1f} 0 1 0", 2 * round(radius, 1)
        return f"m{-radius:.1f},0{arc} {diameter:.1f},0{arc} {-diameter:.1f},0z"
    # The vertex count, and the first vertex's angle in turns.
    polygons = {"s": (4, 1 / 8), "D": (4, 0), "^": (3, 0), "v": (3, 1 / 2), "*": (10, 0)}
    if marker in polygons:
        count, phase = polygons[marker]
        radii = np.resize({"*": [1, 0.4], "s": [2**0.5], "D": [2**0.5]}.get(marker, [1.15]), count)
        vertices = -1j * radii * np.exp(2j * math.pi * (phase + np.arange(count) / count))
    elif marker in ("P", "X"):
        rotation = 1 if marker == "P" else 0.78 + 0.78j
        arm = np.array([1 - 1j / 3, 1 + 1j / 3, (1 + 1j) / 3]) * rotation
        vertices = np.outer(1j ** np.arange(4), arm).ravel()
    else:
        raise ValueError(f"`marker` must be one of o, s, D, ^, v, *, X and P; got {marker!r}.")
    offsets = np.diff(radius * vertices, prepend=0)
    return "m" + " ".join(f"{offset.real:.2f},{offset.imag:.2f}" for offset in offsets) + "z"


def _render_text(
    label: str, x: float, y: float, color: str, side: tuple[int, int] = (0, 0), gap: float = 7
) -> str:
    east, north = side
    anchor = ("end", "middle", "start")[east + 1]
    return render_html(
        t'<text x="{x + gap * east:.1f}" y="{y + 5 - (gap + 6) * north:.1f}" text-anchor="{anchor}" '
        t'style="fill:{format_css_color(color)}">{_render_spans(label):safe}</text>'
    )


@cache_per_macros(maxsize=1024)
def _render_spans(label: str) -> str:
    spans, previous_baseline = [], 0.0
    for run in text.parse_label(label):
        baseline = {"": 0.0, "sub": 3.5, "sup": -5.5}[run.script]
        slant = t' font-style="italic"' if run.italic else t""
        size = t' font-size="75%"' if run.script else t""
        dy, previous_baseline = baseline - previous_baseline, baseline
        spans.append(render_html(t'<tspan dy="{dy:g}"{slant}{size}>{run.text}</tspan>'))
    return "".join(spans)
