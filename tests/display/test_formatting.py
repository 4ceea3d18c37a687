"""Formatting of slider values, ticks and labels."""

import numpy as np
import pytest

from course_lib.display import (
    create_linear_values,
    create_log_values,
    text,
    ticks,
)
from tests.display.helpers import dot


def test_slider_values_and_ticks_are_round_decimals():
    assert create_linear_values(-0.1, 0.3, 0.1) == [-0.1, 0, 0.1, 0.2, 0.3]
    assert create_log_values(1, 15) == [1, 2, 3, 4, 5, 7, 10, 15]
    assert [label for _, label in ticks.compute_ticks(-0.11, 0.31, False, False)] == [
        "−0.1",
        "0",
        "0.1",
        "0.2",
        "0.3",
    ]
    assert [label for _, label in ticks.compute_ticks(0.4, 2.6, False, True)] == ["1", "2"]
    for low, high in np.sort(10 ** np.random.default_rng(0).uniform(-20, 20, (200, 2))):
        for value, label in ticks.compute_ticks(low, high, True, False) + ticks.compute_ticks(
            0, high, False, False
        ):
            assert float(label.replace("−", "-").replace(",", "")) == pytest.approx(
                value, rel=1e-6, abs=0
            )


def test_labels_are_typeset_and_html_is_escaped():
    html = text.render_label(r"$\bar w_{t+1}^2 \leq \mathrm{E}\Delta$")
    assert html == "<i>w\u0304</i><sub><i>t</i></sub><sub>+1</sub><sup>2</sup> ≤ EΔ"
    html = "".join(dot.create_state().render_view().values())
    assert "D<sub>t+1</sub></span> <b>0</b>" in html
    assert "&lt;b&gt;η<sub>t</sub>" in html
    assert text.convert_to_plain_text(text.escape_label(r"a_b $5\$")) == r"a_b $5\$"
