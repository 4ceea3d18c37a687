"""The SVG and matplotlib renderers."""

import io
import re

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pytest
from PIL import Image

from course_lib.demos.tightness import one_step
from course_lib.display import (
    svg,
)
from tests.display.helpers import dot


def test_svg_and_png_draw_a_mark_at_its_scene_position():
    scene = dot(T=5).scene()
    (plot,) = scene.plots
    center = (plot.x.start + plot.x.end) / 2, (plot.y.start + plot.y.end) / 2
    marker, line = re.findall(r' d="(.*?)"', svg.render_foreground(scene))
    assert marker.startswith("M{:.1f},{:.1f}m".format(*center))
    assert line.count("M") == 2
    pixels = np.asarray(Image.open(io.BytesIO(dot(T=5).still())).convert("RGB"), dtype=int)
    rows, columns = np.nonzero(pixels[..., 2] - pixels[..., 0] > 100)
    assert np.array([columns.mean(), rows.mean()]) * scene.width / pixels.shape[1] == pytest.approx(
        center, abs=1
    )


@pytest.mark.parametrize(
    "user_style",
    ["ggplot", "classic", "dark_background", {"savefig.bbox": "tight", "font.family": "serif"}],
)
def test_figure_is_isolated_from_user_rcparams(user_style):
    def render_files():
        file = io.BytesIO()
        one_step.figure().savefig(file, format="pdf", metadata={"CreationDate": None})
        return file.getvalue(), one_step.still()

    expected = render_files()
    with mpl.style.context(user_style):
        before = dict(mpl.rcParams)
        assert render_files() == expected
        assert dict(mpl.rcParams) == before
    assert [axes.get_title() for axes in one_step.figure().axes] == [
        p.title for p in one_step.panels
    ]
