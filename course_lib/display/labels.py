"""Label layout: keep each label inside its panel, and off other labels, handles and marks."""

from dataclasses import replace

import numpy as np

from course_lib.display import text
from course_lib.display.macros import cache_per_macros
from course_lib.display.scene import Mark, Plot, Scene
from course_lib.theory.arrays import Array

CHARACTER_WIDTH, LINE_HEIGHT, HANDLE_RADIUS = 8.2, 17, 19  # pixels
# The candidate positions: a direction east and north of the anchor, and pixels added to the gap.
EAST, NORTH, EXTRA_GAP = np.transpose(
    [(e, n, gap) for gap in (0, 14) for n in (1, 0, -1) for e in (1, 0, -1) if e or n]
)
SAMPLE_SPACING_PX, MAX_SAMPLE_COUNT = 6, 600  # for the points that approximate a panel's marks


def position_labels(scene: Scene) -> Scene:
    """Return `scene` with each label moved to its best candidate position."""
    plots = []
    for index, plot in enumerate(scene.plots):
        if labels := [mark for mark in plot.marks if mark.is_label]:
            handle_pixels = [
                scene.get_handle_pixel(position)
                for position in scene.handle_positions
                if position.panel == index
            ]
            layout = LabelLayout(plot, handle_pixels)
            other_marks = [mark for mark in plot.marks if not mark.is_label]
            plot = replace(plot, marks=(*other_marks, *map(layout.position_label, labels)))
        plots.append(plot)
    return replace(scene, plots=tuple(plots))


class LabelLayout:
    """The obstacles in one panel. A box is its left, top, right and bottom, in pixels."""

    def __init__(self, plot: Plot, handle_pixels: list[tuple[float, float]]) -> None:
        self.plot, self.handle_pixels, self.mark_pixels = plot, handle_pixels, _sample_marks(plot)
        r = HANDLE_RADIUS
        self.occupied_boxes = [(x - r, y - r, x + r, y + r) for x, y in handle_pixels]

    def position_label(self, label: Mark) -> Mark:
        """Return `label` at the candidate with the least overlap, and record its box as occupied."""
        scale_x, scale_y = self.plot.x, self.plot.y
        anchor_x = min(max(label.x[0], scale_x.low), scale_x.high)
        anchor_y = min(max(label.y[0], scale_y.low), scale_y.high)
        x, y = float(scale_x.to_pixels(anchor_x)), float(scale_y.to_pixels(anchor_y))
        is_on_handle = any(
            abs(x - handle_x) + abs(y - handle_y) < HANDLE_RADIUS
            for handle_x, handle_y in self.handle_pixels
        )
        gaps = EXTRA_GAP + (HANDLE_RADIUS + 3 if is_on_handle else label.gap)
        width = _estimate_width(label.text)
        left = x + EAST * gaps + (EAST - 1) * width / 2
        top = y - NORTH * gaps - (NORTH + 1) * LINE_HEIGHT / 2
        right, bottom = left + width, top + LINE_HEIGHT
        boxes = np.array([left, top, right, bottom])

        panel_box = scale_x.start, scale_y.end, scale_x.end, scale_y.start
        inside, *overlaps = _compute_overlaps(boxes, np.array([panel_box, *self.occupied_boxes]))
        mark_x, mark_y = self.mark_pixels
        is_covered = (left < mark_x) & (mark_x < right) & (top < mark_y) & (mark_y < bottom)
        side_change = np.abs(EAST - label.side[0]) + np.abs(NORTH - label.side[1])
        cost = 50 * (width * LINE_HEIGHT - inside) + 3 * sum(overlaps) + 12 * is_covered.sum(axis=0)
        best = np.argmin(cost + 14 * side_change + 2 * EXTRA_GAP)

        self.occupied_boxes.append(tuple(boxes[:, best]))
        side = int(EAST[best]), int(NORTH[best])
        return replace(
            label, x=np.array([anchor_x]), y=np.array([anchor_y]), side=side, gap=gaps[best]
        )


def _sample_marks(plot: Plot) -> Array:
    """Return the pixels, of shape (2, m, 1), of opaque dots and text, and along opaque lines."""
    marks = [m for m in plot.marks if m.kind != "area" and m.role.opacity > 0.6 and not m.is_label]
    counts = [len(mark.x) for mark in marks]
    if not sum(counts):
        return np.empty((2, 0, 1))
    x = plot.x.to_pixels(np.concatenate([mark.x for mark in marks])).clip(-2000, 3000)
    y = plot.y.to_pixels(np.concatenate([mark.y for mark in marks])).clip(-2000, 3000)
    is_connected = np.repeat([mark.kind == "line" for mark in marks], counts)
    dot_indices = np.flatnonzero(~is_connected)
    is_connected[np.cumsum(counts) - 1] = False  # no segment connects one mark to the next
    lengths = np.hypot(np.diff(x), np.diff(y))
    arc_lengths = np.r_[0, np.cumsum(np.where(is_connected[:-1] & (lengths > 0), lengths, 0))]
    spacing = max(SAMPLE_SPACING_PX, arc_lengths[-1] / MAX_SAMPLE_COUNT)
    samples = np.arange(SAMPLE_SPACING_PX / 2, arc_lengths[-1], spacing)
    # Covering a dot costs three times as much as covering one sample of a line.
    dot_indices = np.tile(dot_indices[:: 1 + len(dot_indices) // MAX_SAMPLE_COUNT], 3)
    pixels = [np.r_[np.interp(samples, arc_lengths, v), v[dot_indices]] for v in (x, y)]
    return np.array(pixels)[..., None]


@cache_per_macros(maxsize=512)
def _estimate_width(label: str) -> float:
    return CHARACTER_WIDTH * sum(
        len(run.text) * (0.75 if run.script else 1) for run in text.parse_label(label)
    )


def _compute_overlaps(boxes: Array, other_boxes: Array) -> Array:
    """Return the area that each row of `other_boxes` shares with each column of `boxes`."""
    others = other_boxes[..., None]
    sides = np.minimum(boxes[2:], others[:, 2:]) - np.maximum(boxes[:2], others[:, :2])
    return np.maximum(sides, 0).prod(axis=1)
