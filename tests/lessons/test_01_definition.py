"""Tests of lesson 1: the numbers in its Markdown, and its statements about the demos."""

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from course_lib.demos.common import create_regression_sample
from course_lib.demos.definition import (
    DISTANT_TEST_SAMPLE,
    ETAS,
    move_one_point,
    shared_or_independent,
    worst_and_average,
)
from course_lib.display.style import MEASURED, ON_S, ON_S_PRIME, REPLACED, TEST_POINT
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
)

ANSWERS = {"expectation": (0.6 + 0.2 + 0 + 0) / 4}


def list_claims():
    sizes = worst_and_average.controls["n"].values
    yield f"Raise $n$ from {sizes[0]} to {sizes[-1]}"
    yield f"(#Move-one-point), $d = {DISTANT_TEST_SAMPLE.d}$"
    yield f"both have the target {DISTANT_TEST_SAMPLE.targets[0]:g}"


def simulate_reference_paths(n, replacement, seed, trial_count):
    """Return both runs' paths and the mask of hits, from a loop over the library's indices."""
    pair = create_regression_sample(n).neighbors(0, ([1.0, replacement[0]], replacement[1]))
    index_sequences = cl.simulate_runs(
        cl.Absolute(), pair, ETAS, trials=trial_count, seed=seed
    ).indices
    paths = np.zeros((2, trial_count, len(ETAS) + 1, 2))
    for w, S in zip(paths, (pair.S, pair.S_prime), strict=True):
        for t, i in enumerate(index_sequences.T):
            a, y = S.features[i], S.targets[i]
            step_to_kink = (np.sum(a * w[:, t], axis=1) - y) / np.sum(a * a, axis=1)
            w[:, t + 1] = w[:, t] - np.clip(step_to_kink, -0.1, 0.1)[:, None] * a
    return paths, index_sequences == 0


def find_lines(scene, name):
    return find_named_marks(scene, name, "line")


def get_axis_limits(demo):
    return [(plot.x.low, plot.x.high, plot.y.low, plot.y.high) for plot in demo.scene().plots]


def test_losses_equal_vertical_distances_to_plotted_lines():
    for demo in iterate_settings(move_one_point, max_count=12):
        fit_plot, loss_plot = demo.scene().plots
        (test_point,) = find_marks(fit_plot, "dots", TEST_POINT)
        (*readout_losses, difference, hit_count) = get_readout_values(demo)
        curves = []
        for role, loss in zip((ON_S, ON_S_PRIME), readout_losses, strict=True):
            (line,), (curve,) = (
                find_marks(fit_plot, "line", role),
                find_marks(loss_plot, "line", role),
            )
            assert abs(np.interp(test_point.x, line.x, line.y) - test_point.y) == approx(loss)
            assert curve.y[-1] == approx(loss)
            assert curve.y.max() < loss_plot.y.high
            curves.append(curve.y)
        (hit_markers,) = find_marks(loss_plot, "dots", REPLACED)
        (bar,) = find_marks(loss_plot, "line", MEASURED)
        assert (len(hit_markers.x), np.ptp(bar.y)) == approx((hit_count, difference))
        first_hit = int(min(hit_markers.x, default=len(curves[0])))
        assert curves[0][:first_hit] == approx(curves[1][:first_hit])


@pytest.mark.parametrize("stop", [2, 3, 4, 5])
def test_lines_losses_and_hits_match_reference_paths(stop):
    for state in iterate_stop_interactions(move_one_point, stop):
        scene, settings = state.scene, state.settings
        paths, hits = simulate_reference_paths(
            settings["n"], (settings["across"], settings["up"]), settings["seed"], trial_count=1
        )
        losses = np.abs(paths[:, 0] @ [1, settings["test_across"]] - settings["test_up"])
        for name, (intercept, slope), loss in zip(
            ("run", "twin"), paths[:, 0, -1], losses, strict=True
        ):
            line, *curves = find_lines(scene, name)
            assert line.y == approx(intercept + slope * line.x)
            assert all(curve.y == approx(loss) for curve in curves)
        bar_lengths = [np.ptp(bar.y) for bar in find_lines(scene, "measured")]
        assert bar_lengths == approx([np.ptp(losses[:, -1])] * min(stop - 2, 2))
        if stop > 3:
            assert find_named_marks(scene, "replaced", "dots")[-1].x == approx(
                np.flatnonzero(hits) + 1
            )


def test_first_stop_shows_one_sample_of_size_eight():
    scene = get_stop_state(move_one_point, 1).scene
    assert [len(mark.x) for mark in scene.list_marks() if mark.kind == "dots"] == [7, 1]
    assert not find_lines(scene, "twin")


def test_difference_depends_on_replacement_test_point_and_sample_size():
    for seed in range(5):
        assert get_readout_values(move_one_point(up=4, seed=seed)) == get_readout_values(
            move_one_point(seed=seed)
        )
    difference = get_readout_values(move_one_point)[2]
    assert get_readout_values(move_one_point(up=0.1))[2] < 0.1 * difference
    assert get_readout_values(move_one_point(test_across=-1))[2] < 0.2 * difference
    means_at_small_n, means_at_large_n = (
        np.mean(
            [get_readout_values(move_one_point(n=n, seed=seed))[2:] for seed in range(10)], axis=0
        )
        for n in (8, 60)
    )
    assert np.all(means_at_large_n < means_at_small_n / 2)


@pytest.mark.parametrize("seed", [13, 14])
def test_only_shared_indices_isolate_effect_of_replacement(seed):
    demo = shared_or_independent(seed=seed)
    assert get_readout_values(demo(change="S itself"))[0] == approx(
        get_readout_values(demo)[0], rel=0.15
    )
    assert get_readout_values(demo(change="S itself", indices="shared")) == [0, 1]
    assert (
        get_readout_values(demo(n=400, indices="shared"))[0]
        < 0.1 * get_readout_values(demo(n=400))[0]
    )
    assert get_readout_values(demo(n=400))[0] > 0.7 * get_readout_values(demo)[0]


def test_coupling_tour_mean_differences_depend_on_index_sharing():
    def iterate_scatter_plots(stop):
        for state in iterate_stop_interactions(shared_or_independent, stop, max_count=10):
            (dots,) = find_named_marks(state.scene, "trial", "dots")
            yield state.settings, dots, np.abs(dots.x - dots.y).mean()

    mean_differences = [mean_difference for *_, mean_difference in iterate_scatter_plots(2)]
    assert 0.1 < min(mean_differences) <= max(mean_differences) < 1.1 * min(mean_differences)
    for settings, _, mean_difference in iterate_scatter_plots(3):
        assert (mean_difference == 0) == (settings["indices"] == "shared")
    shared, independent = (
        {
            settings["n"]: mean_difference
            for settings, _, mean_difference in iterate_scatter_plots(stop)
        }
        for stop in (4, 5)
    )
    assert all(1 < n * mean_difference < 4 for n, mean_difference in shared.items())
    assert min(independent.values()) > 0.8 * independent[15]
    settings, dots, _ = next(iterate_scatter_plots(4))
    paths, _ = simulate_reference_paths(
        settings["n"], (0.8, 3.0), settings["seed"], trial_count=300
    )
    expected_losses = np.abs(paths[:, :, -1] @ [1, 0.5] - 2.2)
    assert [dots.x.mean(), dots.y.mean()] == approx(expected_losses.mean(axis=1), abs=0.04)


def test_scatter_plot_and_histogram_include_every_trial():
    for demo in iterate_settings(shared_or_independent, max_count=12):
        scatter, histogram = demo.scene().plots
        (dots,), (bars,) = find_marks(scatter, "dots"), find_marks(histogram, "area")
        assert scatter.x.low < min(*dots.x, *dots.y) < max(*dots.x, *dots.y) < scatter.x.high
        assert bars.y.sum() / 2 == approx(1)
        assert bars.y.max() <= histogram.y.high
        mean = np.abs(dots.x - dots.y).mean()
        assert (
            get_readout_values(demo)[0]
            == approx(mean)
            == find_marks(histogram, "line", MEASURED)[0].x[0]
        )


def test_mean_difference_depends_on_test_point_and_replacement():
    mean, max_mean, max_difference = get_readout_values(worst_and_average(test=-0.5))
    assert min(max_mean, max_difference) > 3 * mean
    assert get_readout_values(worst_and_average(across=-1))[1] < 0.5 * max_mean


def test_mean_curve_and_trials_match_reference_paths():
    for stop in (2, 4):
        for state in iterate_stop_interactions(worst_and_average, stop, max_count=2):
            # Stop 4 hides the curve, so read it from the full demo at the same settings.
            settings = state.settings
            curve = find_lines(
                state.scene if stop == 2 else worst_and_average(**settings).scene(), "measured"
            )[0]
            paths, _ = simulate_reference_paths(
                settings["n"], (settings["across"], 3.0), settings["seed"], trial_count=500
            )
            losses = np.abs(paths[:, :, -1] @ [np.ones(21), curve.x] - 3)
            differences = np.abs(losses[0] - losses[1])
            assert curve.y == approx(differences.mean(axis=0))
            if stop == 4:
                (expected_differences,) = differences.T[curve.x == settings["test"]]
                (mean,) = find_lines(state.scene, "measured")
                assert find_lines(state.scene, "trial")[0].y[1::3] == approx(
                    expected_differences[:100]
                )
                assert mean.y == approx(expected_differences.mean())


def test_maximum_difference_decreases_more_slowly_with_n_than_mean():
    scene = get_stop_state(worst_and_average, 3).scene
    trials, mean = find_lines(scene, "trial")[0].y[1::3], find_lines(scene, "measured")[1].y[0]
    assert np.mean(trials < mean) > 0.6 and trials.max() > 5 * mean
    mean, _, max_ratio = np.divide(*(get_readout_values(worst_and_average(n=n)) for n in (4, 60)))
    assert mean > 20 and round(max_ratio) == 4
    difference_after_two_hits = 2 * 2 * 0.1 * np.dot([1, 0.8], [1, 0.5])
    assert get_readout_values(worst_and_average(n=60))[2] == approx(difference_after_two_hits)


def test_handle_lies_on_curve_and_matches_readout():
    for demo in iterate_settings(worst_and_average, max_count=6):
        scene, (mean, max_mean, _) = demo.scene(), get_readout_values(demo)
        (curve,), handle_position = (
            find_marks(scene.plots[0], "line", MEASURED),
            scene.handle_positions[0],
        )
        assert (handle_position.y, curve.y.max()) == approx((mean, max_mean))
        assert np.interp(handle_position.x, curve.x, curve.y) == approx(mean)


def test_axis_limits_are_constant_during_drag():
    for position in (-1, -0.5, 0, 0.5, 1):
        assert get_axis_limits(
            worst_and_average(across=position, test=-position)
        ) == get_axis_limits(worst_and_average)
