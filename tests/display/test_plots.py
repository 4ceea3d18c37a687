"""`plot_lines` and `plot_histogram`, on the data that learners pass."""

import io
import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from course_lib.display import plot_histogram, plot_lines, style, svg, text
from course_lib.display.panels import NARROW
from tests.demo_helpers import find_named_marks

pytestmark = pytest.mark.filterwarnings("error")


def assert_renders_within_limits(demo):
    for scene in (demo.scene(), demo.scene(NARROW)):
        markup = svg.render_scene(scene)
        ElementTree.fromstring(markup)
        assert not re.search(r"nan|inf\b", markup)
        (plot,) = scene.plots
        for scale, coordinate in ((plot.x, "x"), (plot.y, "y")):
            min_count = 1 if scale.high - scale.low < 2 and not scale.log else 2  # one integer
            assert min_count <= len(scale.ticks) == len({label for _, label in scale.ticks}) <= 9
            for mark in plot.marks:
                pixels = scale.to_pixels(getattr(mark, coordinate))
                assert not (
                    np.abs(pixels - (scale.start + scale.end) / 2) > scale.length / 2 + 1
                ).any()


@pytest.mark.parametrize(
    "convert",
    [list, tuple, iter, np.array, np.int8, np.float32, np.ma.array, lambda v: np.c_[v],
     lambda v: dict(enumerate(v)).values(), lambda v: range(v[0], v[-1] + 1)],
)  # fmt: skip
def test_every_container_gives_the_same_plot(convert):
    expected = plot_lines([1.0, 2.0, 3.0], {"a": [4.0, 5.0, 6.0]}).scene()
    actual = plot_lines(convert([1, 2, 3]), {"a": convert([4, 5, 6])}).scene()
    assert svg.render_scene(actual) == svg.render_scene(expected)


def test_pandas_objects_are_read_by_position():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"a": pandas.array([1, None, 3], dtype="Int64")}, index=[7, 5, 9])
    for curves in (frame, frame["a"], {"a": frame["a"]}):
        line = plot_lines(frame.index, curves).scene().list_marks()[0]
        np.testing.assert_equal([line.x, line.y], [[7, np.nan, 9], [1, np.nan, 3]])


def test_later_changes_to_the_data_do_not_change_the_plot():
    y = np.ones(3)
    plot = plot_lines(range(3), y)
    y[:] = 5
    assert plot.scene().list_marks()[0].y.tolist() == [1, 1, 1]


def test_number_is_a_level_and_matrix_is_several_curves():
    runs = np.arange(6).reshape(2, 3)
    for matrix in (runs, runs.T):
        scene = plot_lines([0, 1, 2], {"runs": matrix, "the bound": 7}).scene()
        curves, level = scene.list_marks()
        np.testing.assert_equal(curves.y, [0, 1, 2, np.nan, 3, 4, 5])
        assert (level.y.tolist(), level.role.color) == ([7, 7, 7], style.BOUND.color)


def test_nonfinite_values_leave_gaps_with_crosses_and_a_note():
    plot = plot_lines(range(1, 8), {"D": [1, 2, np.inf, 3, None, 0, -np.inf]}, log_y=True)
    scene = plot.scene()
    np.testing.assert_equal(find_named_marks(scene, "D", "line")[0].y, [1, 2, np.nan, 3])
    assert find_named_marks(scene, "D", "dots")[0].x.tolist() == [4]  # it has no neighbor
    above, below = find_named_marks(scene, "off the axis", "dots")
    assert (above.x.tolist(), below.x.tolist()) == ([3], [5, 6, 7])
    assert above.y[0] > 3 and below.y[0] < 1
    assert "3 of 7 not finite, first at 3" in plot.readout().note
    assert "1 of 7 zero or negative on a logarithmic axis, first at 6" in plot.readout().note


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("dots", [False, True])
def test_degenerate_and_extreme_data_render_within_limits(log, dots):
    rng = np.random.default_rng(0)
    samples = [[], [0], [5], [2, 2], [0.3, 0.1 + 0.2], [1e6, 1e6 + 1], [3, 3.1], [np.nan] * 2]
    samples += [
        [-1, -2],
        [-1.7e308, 1.7e308],
        [5e-324, 1e-320],
        [0, 3e-13],
        [np.inf, 1],
        [1e-300, 1e300],
    ]
    for center, spread in 10 ** rng.uniform(-25, 25, (40, 2)):
        samples.append(center + spread * rng.normal(size=5))
    for values in samples:
        assert_renders_within_limits(plot_lines(values, values, log_x=log, log_y=log, dots=dots))
        assert_renders_within_limits(plot_histogram(values, bins=7 if dots else None))


@pytest.mark.parametrize("dots", [False, True])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_million_points_are_downsampled_and_keep_their_extremes(dots, is_sorted):
    x, y = np.random.default_rng(0).normal(size=(2, 10**6))
    x = np.sort(x) if is_sorted else x
    y[[123_457, 765_431]] = 50, -60
    (mark, *_) = plot_lines(x, y, dots=dots).scene().list_marks()
    assert len(mark.x) < 9000
    assert {(x[123_457], 50), (x[765_431], -60)} <= set(zip(mark.x, mark.y, strict=True))
    assert (mark.x.min(), mark.x.max()) == (x.min(), x.max())


def test_downsampling_keeps_the_start_of_a_logarithmic_axis():
    x = np.arange(1, 10**5)
    (mark,) = plot_lines(x, np.sin(x), log_x=True).scene().list_marks()
    assert mark.x[:50].tolist() == list(range(1, 51))


def test_many_curves_have_distinct_styles_and_a_short_legend():
    scene = plot_lines([0, 1], {i / 10: [0, i] for i in range(100)}).scene()
    assert len(scene.list_marks()) == 100
    assert list(scene.legend)[3::7] == ["0.3", "90 others"]
    assert len({(role.color, role.dashes) for role, _ in scene.legend.values()}) == 11


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("step_size", "step_size"),
        ("_hidden x_new", "_hidden x_new"),
        ("D_t and w_{t+1}", "D<sub>t</sub> and w<sub>t+1</sub>"),
        (r"$\eta_t$", "<i>η</i><sub><i>t</i></sub>"),
        ("$5 to $10", "$5 to $10"),
        (r"$\nosuch{$", r"$\nosuch{$"),
        ("<b>x < 1", "&lt;b&gt;x &lt; 1"),
    ],
)
def test_labels_are_text_except_for_valid_math(label, expected):
    plot = plot_lines([0, 1], {label: [0, 1]}, xlabel=label, title=label)
    view = plot.create_state().render_view()
    assert f"<span>{expected}</span>" in view["legend"]
    assert text.render_label(plot.scene().plots[0].x.label) == expected
    assert expected in view["bar"]
    plot.figure().savefig(io.BytesIO())


def test_figure_has_the_data_and_the_title():
    (axes,) = plot_lines([1, 10], [2, 3], title="Mine", log_x=True).figure().axes
    assert (axes.get_title(), axes.get_xscale()) == ("Mine", "log")
    assert axes.lines[0].get_ydata().tolist() == [2, 3]


@pytest.mark.parametrize(
    ("create_plot", "message"),
    [
        (
            lambda: plot_lines(range(3), {"D": range(4)}),
            r"curves\['D'\].* the 3 in `x`; got 4 values",
        ),
        (lambda: plot_lines(["a", "b"], [1, 2]), "`x` must be real numbers"),
        (lambda: plot_lines([1], {"D": None}), "real numbers.*got None"),
        (lambda: plot_lines([1], abs), "real numbers.*function"),
        (lambda: plot_lines([1], [1j]), "real numbers"),
        (lambda: plot_lines([1, 2], [[1], [2, 3]]), "real numbers"),
        (lambda: plot_lines(np.eye(2), [1, 2]), "one-dimensional"),
        (lambda: plot_lines([1], {"a": 1}, dots=["b"]), r"labels from \['a'\]; got 'b'"),
        (lambda: plot_lines([1, 2], np.ones((1001, 2))), "at most 1000 curves"),
        (lambda: plot_histogram(itertools.repeat(1.0)), "at most 10,000,000"),
        (lambda: plot_histogram([1], bins=0), "`bins` must"),
        (lambda: plot_histogram([1], bins=[2, 1]), "`bins` must"),
    ],
)
def test_invalid_arguments_are_named(create_plot, message):
    with pytest.raises(ValueError, match=message):
        create_plot()


def get_bars(plot, label=""):
    (area,) = find_named_marks(plot.scene(), label, "area")
    return area.x[::2].tolist(), area.y[1:-1:2].tolist()


def test_histogram_counts_integers_in_centered_bins():
    assert get_bars(plot_histogram([3, 1, 3, 3])) == ([0.5, 1.5, 2.5, 3.5], [1, 0, 3])
    assert get_bars(plot_histogram([True, False, True])) == ([-0.5, 0.5, 1.5], [1, 2])


def test_histogram_loses_no_value():
    rng = np.random.default_rng(0)
    for size in (1, 2, 50, 10**5):
        for values in (
            rng.standard_cauchy(size),
            rng.integers(-500, 500, size),
            np.full(size, 0.3),
        ):
            assert sum(get_bars(plot_histogram(values))[1]) == size


def test_histograms_of_unequal_samples_show_fractions_and_report_omissions():
    plot = plot_histogram({"a": [0.5, 1.5], "b": [0.5, 0.5, 9, np.inf]}, bins=[0, 1, 2])
    assert [get_bars(plot, label)[1] for label in "ab"] == [[0.5, 0.5], [0.5, 0]]
    assert plot.readout().note == "b: 1 of 4 not finite. b: 1 of 4 outside the bins."
