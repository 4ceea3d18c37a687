"""Tests of lesson 4: the numbers in its Markdown, its demos and its grading."""

import itertools

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from course_lib.demos import tightness as demos
from course_lib.display.style import BOUND, MEASURED, REPLACED, TEST_POINT
from course_lib.practice.lessons import tightness as questions
from tests.catalogue import NOTEBOOKS
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
    press_buttons,
)
from tests.lessons.algorithm_cells import get_suggested_change, run_algorithm_cell

NOTEBOOK_NAME = "04_when_the_bound_is_exact.ipynb"
ANSWERS = {"compute": 3 * (2 * 0.1 * 3) / 8}
WORST_CASE_DEMO = press_buttons(demos.beat_the_bound, "Best possible")


def compute_score(**settings):
    return get_readout_values(WORST_CASE_DEMO(**settings))[2]


def compute_polygon_area(mark):
    return abs(mark.x @ np.roll(mark.y, 1) - mark.y @ np.roll(mark.x, 1)) / 2


def list_claims():
    n, eta = (demos.one_step.start[name] for name in ("n", "eta"))
    example = cl.examples.opposite_slopes(n)
    runs = cl.enumerate_runs(example.loss, example.pair, [eta])
    hit_difference, _, mean, bound = get_readout_values(demos.one_step)
    yield rf"$n = {n}$, and one step of size $\eta = {eta}$"
    for i, (w, w_prime) in enumerate(zip(runs.w[:, 0], runs.w_prime[:, 0], strict=True), start=1):
        outcome = "1, the hit" if i == 1 else i
        yield f"| {outcome} | ${w:g}$ | ${w_prime:g}$ | ${abs(w - w_prime):g}$ |"
    yield rf"\Delta = {hit_difference:g}/{n} = {mean:g}$"
    yield rf"$2 \cdot 1^2 \cdot {eta}/{n} = {bound:g}$"
    yield rf"At first $n = {demos.every_horizon.start['n']}$"
    attaining_etas = [
        eta
        for eta in WORST_CASE_DEMO.controls["eta"].values
        if compute_score(loss="hinge", eta=eta) == 1
    ]
    yield f"At {max(attaining_etas)} or less"


def test_prediction_answer_is_not_revealed_before_first_demo():
    cells = [cell.source for cell in NOTEBOOKS[NOTEBOOK_NAME].cells]
    assert "linear" not in "".join(cells[: cells.index("demos.tightness.one_step.tour()")]).lower()


def test_readouts_match_worked_examples():
    assert get_readout_values(demos.one_step) == approx([0.4, 0.2, 0.08, 0.08])
    assert get_readout_values(demos.one_step(L=2)) == approx([1.6, 0.2, 0.32, 0.32])
    assert get_readout_values(demos.one_step(n=20))[0] == approx(0.4)
    assert get_readout_values(demos.every_horizon) == approx([81, 25 / 36, 25 / 36])


def test_areas_equal_expectation_and_bound():
    for demo in iterate_settings(demos.one_step, max_count=10):
        n, eta, L = (demo.start[name] for name in ("n", "eta", "L"))
        plot = demo.scene().plots[1]
        areas = [
            compute_polygon_area(find_marks(plot, "area", role)[0]) for role in (MEASURED, BOUND)
        ]
        assert areas + get_readout_values(demo)[2:] == approx([2 * L**2 * eta / n] * 4)


@pytest.mark.parametrize("stop", [3, 4, 5])
def test_runs_differ_only_at_hit_and_bar_area_equals_bound(stop):
    for state in iterate_stop_interactions(demos.one_step, stop):
        scene, (n, eta, L) = state.scene, (state.settings[name] for name in ("n", "eta", "L"))
        assert find_named_marks(scene, "run", "dots")[0].y == approx([-eta * L] * n)
        assert find_named_marks(scene, "twin", "dots")[0].y == approx(
            [eta * L] + [-eta * L] * (n - 1)
        )
        (bar,), (rectangle,) = (
            find_named_marks(scene, "bar", "area"),
            find_named_marks(scene, "bound", "area"),
        )
        assert (bar.y.max(), bar.x[bar.y > 0].max()) == approx((2 * eta * L**2, 1 / n))
        assert (
            compute_polygon_area(rectangle) == approx(compute_polygon_area(bar))
            and np.ptp(rectangle.x) == 1
        )


def test_score_equals_projection_length_over_diameter():
    for state in iterate_stop_interactions(demos.beat_the_bound, 3):
        projection = find_named_marks(state.scene, "projection", "line")[0]
        replacement = find_named_marks(state.scene, "replaced", "dots")[0]
        assert [*projection.x, *projection.y] == approx([1, replacement.x[0], 0, 0])
        assert state.readout.numbers["your score"] == f"{np.ptp(projection.x) / 2:.1%}"
        assert get_readout_values(demos.beat_the_bound(**state.settings))[0] == approx(
            0.5 * np.ptp(projection.x)
        )
    scene = get_stop_state(demos.beat_the_bound, 2).scene
    (curve,), (bound,) = (
        find_named_marks(scene, "measured", "line"),
        find_named_marks(scene, "bound", "line"),
    )
    segment = 1 - 0.8 * np.exp(1j * np.radians(demos.beat_the_bound.start["angle"]))
    assert curve.y == approx(0.5 * np.abs((segment * np.exp(-1j * np.radians(curve.x))).real))
    assert curve.y.max() < 0.8 * bound.y[0] == approx(0.8)


def compute_reference_hinge_difference(eta):
    """Return E Δ at the worst-case settings, by enumeration with the closed-form hinge prox."""
    shared_features, total = [[0.2, 0.6], [-0.5, 0.3], [0.3, -0.6]], 0
    for index_sequence in itertools.product(range(4), repeat=4):
        losses = []
        for replaced_features in ([1, 0], [-1, 0]):
            w = np.zeros(2)
            for a in np.array([replaced_features, *shared_features])[list(index_sequence)]:
                w += min(max((1 - a @ w) / (a @ a), 0), eta) * a
            losses.append(max(0, 1 - w[0]))
        total += abs(losses[0] - losses[1])
    return total / 4**4


def test_other_losses_attain_bound_only_on_linear_piece():
    for stop in (4, 5):
        for state in iterate_stop_interactions(demos.beat_the_bound, stop):
            loss, eta = state.settings["loss"], state.settings["eta"]
            (curve,), (bound,) = (
                find_named_marks(state.scene, name, "line") for name in ("measured", "bound")
            )
            assert bound.y == approx(2 * eta)
            assert (curve.y.max() == approx(2 * eta)) == (loss == "linear" or eta <= 0.2)
            if stop == 5:
                assert curve.y[0] == approx(compute_reference_hinge_difference(eta))


def test_arrow_key_moves_replacement_in_its_direction_from_interior_points():
    for angle, length in itertools.product(range(0, 360, 45), (0, 0.3, 0.8)):
        for key in ([1, 0], [-1, 0], [0, 1], [0, -1]):
            state = demos.beat_the_bound(angle=angle, length=length).create_state()
            initial_position = np.array(
                state.scene.get_handle_pixel(state.scene.handle_positions[0])
            )
            state.handle_event({"type": "nudge", "name": "0", "value": key})
            displacement = (
                state.scene.get_handle_pixel(state.scene.handle_positions[0]) - initial_position
            )
            assert displacement @ key >= 0.7 * np.hypot(*displacement) > 0


@pytest.mark.parametrize("stop", [1, 2, 3, 4])
def test_plotted_paths_enumerate_all_hit_patterns(stop):
    for state in iterate_stop_interactions(demos.every_horizon, stop, max_count=4):
        scene, settings, times = state.scene, state.settings, np.arange(1, 5)
        divisors = {"constant": np.ones(4), "η₀/t": times, "η₀/√t": times**0.5, "η₀/√T": [2] * 4}
        hit_increments = (2 * 0.5 / np.array(divisors[settings["schedule"]]))[: settings["t"]]
        patterns = itertools.product((0, 1), repeat=settings["t"])
        expected = np.array(
            sorted(tuple(np.cumsum([0, *(hit_increments * hits)])) for hits in patterns)
        )
        for name in ("measured", "bound") if stop > 2 else ("measured",):
            plotted = find_named_marks(scene, name, "line")[0].y.reshape(-1, settings["t"] + 2)[
                :, :-1
            ]
            assert np.array(sorted(map(tuple, plotted.round(12)))) == approx(expected)
        probability_labels = [
            mark.text for mark in scene.list_marks() if mark.text.startswith("probability")
        ]
        assert probability_labels == [
            f"probability {p ** settings['t']:.2g}"
            for p in (1 / settings["n"], 1 - 1 / settings["n"])
        ]
        if stop == 4:
            mean, bound = (
                find_named_marks(scene, "mean", "dots")[0],
                find_named_marks(scene, "bound", "line")[1],
            )
            assert mean.y == approx(np.cumsum([0, *hit_increments]) / settings["n"]) == bound.y


def test_curve_obeys_bound_and_handles_match_their_points():
    for demo in iterate_settings(demos.beat_the_bound, max_count=20):
        scene, (mean, bound, _), settings = demo.scene(), get_readout_values(demo), demo.start
        disc_plot, curve_plot = scene.plots
        assert find_marks(curve_plot, "line", MEASURED)[0].y.max() <= bound + 1e-12
        assert find_marks(curve_plot, "dots", TEST_POINT)[0].y == approx(mean)
        for handle_position, role in zip(
            scene.handle_positions, (REPLACED, TEST_POINT), strict=True
        ):
            (point,) = (
                mark for mark in disc_plot.marks if mark.kind == "dots" and mark.role == role
            )
            assert (handle_position.x, handle_position.y) == approx((point.x[0], point.y[0]))
        if settings["loss"] == "linear":  # the expected hit count is 1, and a hit adds η(a − a′)
            replacement_angle, test_angle = np.radians([settings["angle"], settings["test"]])
            assert mean == approx(
                settings["eta"]
                * abs(
                    np.cos(test_angle) - settings["length"] * np.cos(replacement_angle - test_angle)
                )
            )


def test_full_score_requires_every_equality_condition():
    assert (
        compute_score()
        == compute_score(loss="hinge", eta=0.2)
        == compute_score(loss="hinge", eta=0.1)
        == 1
    )
    assert max(compute_score(loss="logistic"), compute_score(loss="hinge", eta=1.5)) < 0.9
    assert max(compute_score(angle=150), compute_score(length=0.9), compute_score(test=20)) < 1


def test_distances_equal_pathwise_bounds_and_mean_equals_bound():
    for demo in iterate_settings(demos.every_horizon, max_count=16):
        (path_plot, mean_plot), t = demo.scene().plots, demo.start["t"]
        distances, pathwise_bounds = (
            find_marks(path_plot, "line", role)[0].y for role in (MEASURED, BOUND)
        )
        assert distances == approx(pathwise_bounds, nan_ok=True)
        assert np.nanmax(distances) <= path_plot.y.high
        means = find_marks(mean_plot, "dots", MEASURED)[0].y
        assert means == approx(find_marks(mean_plot, "line", BOUND)[0].y[: t + 1])
        assert get_readout_values(demo)[1:] == approx([means[-1]] * 2)
        # The mean's label has the same precision as the bound.
        assert find_marks(mean_plot, "text", MEASURED)[0].text == f"mean {means[-1]:.4g}"
        assert [plot.y for plot in demo(t=1).scene().plots] == [path_plot.y, mean_plot.y]


@pytest.mark.parametrize(("target", "attained"), [(100, True), (6.01, True), (1, False)])
def test_absolute_losses_attain_bound_with_distant_targets(target, attained):
    pair, etas = cl.Sample(np.ones(3), [-target] * 3).neighbors(0, ([1], target)), [3, 2, 1]
    mean = cl.enumerate_runs(cl.Absolute(), pair, etas).loss_difference(([1], -target)).mean
    assert (mean == approx(2 * 6 / 3)) == attained
    assert not any("large steps" in option for option in questions.slack.wrong)


def test_only_constraint_breaks_equality():
    def compute_ratio_to_bound(shared_target=1.0, etas=(0.2,) * 10, **options):
        pair = cl.Sample(np.ones(2), [1, shared_target]).neighbors(0, ([1], -1))
        runs = cl.enumerate_runs(cl.Linear(), pair, etas, **options)
        return runs.loss_difference(([1], 1)).mean / sum(etas)

    assert [
        compute_ratio_to_bound(shared_target=-0.5),
        compute_ratio_to_bound(w1=7),
        compute_ratio_to_bound(etas=0.2 / np.arange(1, 11)),
    ] == approx([1] * 3)
    assert compute_ratio_to_bound(C=cl.Box(-0.1, 0.1)) < 0.1


def test_build_exercise_rejects_samples_differing_in_every_row():
    def build_worst_case(n, L):
        S, S_prime = (cl.Sample([[1, 0]] * n, [sign * L] * n) for sign in (1, -1))
        return cl.Neighbors(S, S_prime, 0), ([1, 0], L)

    verdict = questions.build.check(build_worst_case)
    assert verdict.status == "wrong"
    assert "may differ only in row" in verdict.evidence


def test_build_exercise_accepts_any_row_and_direction():
    for use_last_row, a in itertools.product((0, 1), ([0, 1], [-0.8, 0.6])):

        def build_worst_case(n, L, use_last_row=use_last_row, a=a):
            return cl.Sample([a] * n, [L] * n).neighbors(use_last_row * (n - 1), (a, -L)), (a, -L)

        assert questions.build.check(build_worst_case).status == "right"


@pytest.mark.parametrize(("eta", "test_slope"), [(0.2, 1.0), (1.0, -1.0), (0.1, 0.25), (0.5, 0.0)])
def test_algorithm_cell_matches_library_enumeration(eta, test_slope):
    sizes, curves = run_algorithm_cell(NOTEBOOK_NAME)["plot_one_step"](eta, test_slope)
    for n, mean, bound in zip(sizes, curves["E Δ"], curves["bound"], strict=True):
        runs = cl.enumerate_runs(cl.Linear(), cl.examples.opposite_slopes(n).pair, [eta])
        assert mean == approx(runs.loss_difference(([1], test_slope)).mean)
        assert bound == approx(cl.stability_bound(1, n, [eta]))


def test_algorithm_cell_opens_on_worked_example():
    sizes, curves = run_algorithm_cell(NOTEBOOK_NAME)["plot_one_step"]()
    assert (sizes[4], curves["E Δ"][4], curves["bound"][4]) == approx((5, 0.08, 0.08))


def test_steeper_replacement_doubles_mean_and_multiplies_true_bound_by_nine():
    cell = run_algorithm_cell(NOTEBOOK_NAME, *get_suggested_change(NOTEBOOK_NAME))
    sizes, curves = cell["plot_one_step"]()
    for n, mean, plotted_bound in zip(sizes, curves["E Δ"], curves["bound"], strict=True):
        pair = cl.Sample(np.ones(n), np.ones(n)).neighbors(0, ([1], -3))
        expected = cl.enumerate_runs(cl.Linear(), pair, [0.2]).loss_difference(([1], 1)).mean
        assert mean == approx(expected) == 2 * plotted_bound
        L = cl.Linear().lipschitz(pair.S, pair.S_prime)
        assert cl.stability_bound(L, n, [0.2]) == approx(9 * plotted_bound)
