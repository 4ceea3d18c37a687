"""Tests of lesson 6: the numbers in its Markdown, and its demos."""

import itertools
import math
import re

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from course_lib.demos import step_sizes as demos
from course_lib.display.expressions.parser import parse_expression
from course_lib.display.expressions.tree import evaluate_expression
from course_lib.practice.lessons import step_sizes as questions
from tests.demo_helpers import (
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
)

ANSWERS = {"compute": 2 * 3**2 * 400 * (0.5 / 20) / 600}


def list_claims():
    budget_10, budget_1000 = (sum(1 / t for t in range(1, T + 1)) for T in (10, 1000))
    yield f"From $T$ = 10 to $T$ = 1000, it goes from {budget_10:.2f} to {budget_1000:.2f}"
    trial_count, n = demos.BUDGET_TRIAL_COUNT, demos.BUDGET_SAMPLE_SIZE
    yield f"has {trial_count} trials and {n} observations"
    yield f"to exactly {trial_count // n} trials"
    yield f"with $n = {n}$ and $L = 1$"
    yield f"a budget of {demos.one_budget.start['budget']:g}"
    yield f"in {demos.FIT_STEP_COUNT} steps"


def get_label_texts(scene):
    return [mark.text for mark in scene.list_marks() if mark.kind == "text"]


def get_bar_heights(scene):
    """Return the heights of the shaded bars, and assert that each has width 1."""
    (bars,) = find_named_marks(scene, "bars", "area")
    assert np.all(np.diff(bars.x[::2]) == 1)
    return bars.y[1:-1:2]


def compute_reference_step_sizes(schedule, T):
    t = np.arange(1, T + 1)
    return 1 / {"constant": t**0, "η₀/t": t, "η₀/√t": t**0.5, "η₀/√T": t**0 * T**0.5}[schedule]


def test_budget_readouts_match_worked_examples():
    readout_10, readout_1000 = (get_readout_values(demos.budget_area(T=T)) for T in (10, 1000))
    assert readout_10 == approx([2.929, 1 + math.log(10), 0.05858], rel=1e-4)
    assert readout_1000 == approx([7.4855, 1 + math.log(1000), 0.14971], rel=1e-4)
    assert 2 < readout_1000[0] / readout_10[0] < 3
    assert (
        rf"from ${readout_10[0]:.2f}\,\eta_0$ to ${readout_1000[0]:.2f}\,\eta_0$"
        in questions.longer.solution
    )
    assert readout_10[0] > math.log(11) and readout_1000[0] > math.log(1001)


@pytest.mark.parametrize("stop", [1, 2, 3, 4, 5])
def test_bar_heights_equal_step_sizes_and_area_equals_budget(stop):
    for state in iterate_stop_interactions(demos.budget_area, stop):
        etas = compute_reference_step_sizes(state.settings["schedule"], state.settings["T"])
        assert get_bar_heights(state.scene) == approx(etas)
        (label,) = (label for label in get_label_texts(state.scene) if label.startswith("budget"))
        assert float(label.split()[1].replace(",", "")) == approx(etas.sum(), rel=5e-3)


def test_harmonic_budget_matches_partial_sums_and_grows_slowest():
    for state in iterate_stop_interactions(demos.budget_area, 4):
        (dot,), T = find_named_marks(state.scene, "measured", "dots"), state.settings["T"]
        assert (dot.x[0], dot.y[0]) == approx((T, compute_reference_step_sizes("η₀/t", T).sum()))
    curves = [
        *find_named_marks(state.scene, "measured", "line"),
        *find_named_marks(state.scene, "context", "line"),
    ]
    for curve, schedule in zip(curves, ["η₀/t", "constant", "η₀/√t", "η₀/√T"], strict=True):
        assert curve.y == approx(
            [compute_reference_step_sizes(schedule, int(T)).sum() for T in curve.x]
        )
    assert all(other.y[-1] > 4 * curves[0].y[-1] for other in curves[1:])


def test_curve_dominates_bars_and_its_area_equals_closed_form():
    for state in iterate_stop_interactions(demos.budget_area, 5):
        (curve,), etas = (
            find_named_marks(state.scene, "bound", "line"),
            get_bar_heights(state.scene),
        )
        assert etas.sum() - 1e-9 <= np.trapezoid(curve.y, curve.x) < 1.15 * etas.sum()
    for demo in iterate_settings(demos.budget_area, max_count=10):
        scene, (budget, closed_form, _) = demo.scene(), get_readout_values(demo)
        (bars,), (curve, growth_curve) = (
            find_named_marks(scene, "bars", "area"),
            find_named_marks(scene, "bound", "line"),
        )
        assert np.trapezoid(bars.y, bars.x) == approx(budget)
        assert np.trapezoid(curve.y, curve.x) == approx(closed_form, rel=2e-3)
        assert np.all(bars.y <= np.interp(bars.x, curve.x, curve.y) + 1e-12)
        assert growth_curve.y[growth_curve.x == demo.start["T"]] == approx(closed_form)


def get_mean_and_bound(state):
    """Return the y values of the mean distance and of its bound."""
    return (find_named_marks(state.scene, name, "line")[0].y for name in ("measured", "bound"))


def test_every_shape_has_same_budget_and_final_bound():
    for state in iterate_stop_interactions(demos.one_budget, 2):
        etas, (bound,) = (
            get_bar_heights(state.scene),
            find_named_marks(state.scene, "bound", "line"),
        )
        assert (len(etas), etas.sum()) == approx((40, 20))
        assert bound.y == approx(2 / 20 * np.r_[0, etas.cumsum()])
        assert not find_named_marks(state.scene, "measured", "line")
        assert state.scene.plots[0].y.high == approx(11)


def test_mean_matches_independent_trials_and_depends_on_shape():
    example, final_means = cl.examples.two_clouds(20), {}
    for state in iterate_stop_interactions(demos.one_budget, 3, max_count=4):
        means, bound = get_mean_and_bound(state)
        runs = cl.simulate_runs(
            example.loss, example.pair, get_bar_heights(state.scene), trials=20_000
        )
        assert means == approx(runs.distances.mean(axis=0), abs=0.025)
        assert np.all(means <= bound + 1e-12)
        final_means[state.settings["shape"]] = means[-1]
    assert final_means["even"] > 1.3 * final_means["one big step"]


def test_largest_step_increases_mean_far_less_than_bound():
    state = get_stop_state(demos.one_budget, 4)
    largest_step_index = get_bar_heights(state.scene).argmax()
    (means, bound) = get_mean_and_bound(state)
    assert np.diff(means)[largest_step_index] < 0.1 * np.diff(bound)[largest_step_index]
    axes = [plot.y for plot in state.scene.plots]
    for frame_state in iterate_stop_interactions(demos.one_budget, 4):
        t, (dot,) = (
            frame_state.settings["t"],
            find_named_marks(frame_state.scene, "measured", "dots"),
        )
        assert (dot.x[0], dot.y[0]) == (t + 1, means[t])
        (remaining_steps,) = find_named_marks(frame_state.scene, "context", "line")
        assert np.r_[get_bar_heights(frame_state.scene), remaining_steps.y[1:-1:2]] == approx(
            get_bar_heights(state.scene)
        )
        assert len(get_bar_heights(frame_state.scene)) == t
        assert [plot.y for plot in frame_state.scene.plots] == axes


def test_linear_loss_mean_equals_bound_for_any_seed():
    for state in iterate_stop_interactions(demos.one_budget, 5, max_count=4):
        for seed in (0, 13):
            seeded_state = demos.one_budget(**state.settings | {"seed": seed}).create_state()
            means, bound = get_mean_and_bound(seeded_state)
            assert means == approx(bound, rel=1e-12)
            assert list(seeded_state.readout.format_numbers().values()) == ["2 [2, 2]", "2"]


@pytest.mark.parametrize("loss", ["hinge", "absolute", "linear"])
def test_displayed_mean_and_interval_never_exceed_bound(loss):
    # For small `t` or `budget`, the mean equals the bound up to rounding.
    for shape, budget, t in itertools.product(
        demos.SCHEDULE_SHAPES, (1, 7, 20), (1, 2, 3, 5, 8, 13, 40)
    ):
        demo = demos.one_budget(loss=loss, shape=shape, budget=budget, t=t)
        scene, readout = demo.render_frame(demo.start)
        labels = dict(label.split() for label in get_label_texts(scene))
        mean, bound = readout.format_numbers().values()
        assert max(map(float, re.findall(r"[\d.]+(?:e-\d+)?", mean.replace("−", "-")))) <= float(
            bound.replace("−", "-")
        )
        assert (labels["mean"], labels["bound"]) == (mean.split()[0], bound)


@pytest.mark.parametrize(("shape", "t"), [("early", 3), ("even", 3), ("one big step", 4)])
def test_interval_covers_exact_mean(shape, t):
    example = cl.examples.two_clouds(20)
    etas = get_bar_heights(demos.one_budget(shape=shape, t=t).scene())
    exact_mean = cl.enumerate_runs(example.loss, example.pair, etas).final_distance().mean
    coverage_count = 0
    for seed in range(40):
        (band,) = find_named_marks(
            demos.one_budget(shape=shape, t=t, seed=seed).scene(), "measured", "area"
        )
        low, high = band.y[band.x == t + 1]
        assert high - low < 0.2 * exact_mean
        coverage_count += low - 1e-12 <= exact_mean <= high + 1e-12
    assert coverage_count >= 36


def train_reference_model(eta, indices):
    w = np.zeros(2)
    for i in indices:
        a, y = demos.REGRESSION_SAMPLE[i]
        w -= a * np.clip((a @ w - y) / (a @ a), -eta, eta)
    return w


def test_fitted_lines_match_reference_and_vary_more_with_step_size():
    for state in iterate_stop_interactions(demos.stable_or_good, 1, max_count=3):
        assert np.nanmax(np.abs(find_named_marks(state.scene, "run", "line")[0].y)) < 0.2
    index_sequences = cl.WithReplacement().draw(30, 60, demos.FIT_TRIAL_COUNT, 13)[:12]
    std_by_eta = {}
    for state in iterate_stop_interactions(demos.stable_or_good, 2):
        eta = state.settings["eta"]
        endpoint_values = find_named_marks(state.scene, "run", "line")[0].y.reshape(12, 3)[:, :2]
        models = np.array(
            [train_reference_model(eta, index_sequence) for index_sequence in index_sequences]
        )
        assert endpoint_values == approx(models @ [[1, 1], [-1.1, 1.1]])
        std_by_eta[eta] = endpoint_values.std(axis=0).sum()
    assert std_by_eta[5] > 2 * std_by_eta[0.02]


def test_smallest_step_minimises_bound_but_not_empirical_risk():
    initial_state = get_stop_state(demos.stable_or_good, 4)
    (risks,), (bounds,) = (
        find_named_marks(initial_state.scene, name, "line") for name in ("rival", "bound")
    )
    (points,), best_index = (
        find_named_marks(initial_state.scene, "context", "dots"),
        risks.y.argmin(),
    )
    features, targets = np.column_stack([np.ones(30), points.x]), points.y
    assert (
        risks.x[best_index]
        == initial_state.settings["eta"]
        == get_readout_values(demos.stable_or_good)[2]
    )
    assert min(risks.y[0], risks.y[-1]) > 1.2 * risks.y[best_index]
    assert bounds.y == approx(2 * np.sum(features**2, axis=1).max() * bounds.x * 60 / 30)
    assert bounds.y[best_index] > risks.y[best_index]
    index_sequences = cl.WithReplacement().draw(30, 60, demos.FIT_TRIAL_COUNT, 13)
    for state in iterate_stop_interactions(demos.stable_or_good, 4, max_count=3):
        eta, (dot,) = state.settings["eta"], find_named_marks(state.scene, "rival", "dots")
        models = np.array(
            [train_reference_model(eta, index_sequence) for index_sequence in index_sequences]
        )
        assert (
            dot.y[0]
            == risks.y[risks.x == eta]
            == approx(np.abs(models @ features.T - targets).mean())
        )
        assert find_named_marks(state.scene, "context", "line")[0].x == approx(eta)
        for bound in find_named_marks(state.scene, "bound", "dots"):
            assert bound.y == bounds.y[bounds.x == eta]


@pytest.mark.parametrize("T", [1, 2, 10, 1000])
def test_tabulated_bounds_dominate_theorem_bound(T):
    tabulated_budgets = {
        "constant": T,
        "η₀/√T": math.sqrt(T),
        "η₀/√t": 2 * math.sqrt(T),
        "η₀/t": 1 + math.log(T),
    }
    for schedule, budget in tabulated_budgets.items():
        bound = cl.stability_bound(3, 7, 0.5 * compute_reference_step_sizes(schedule, T))
        assert bound <= 2 * 3**2 * 0.5 * budget / 7 + 1e-9 <= 2 * bound + 2e-9


def test_four_epochs_formula_equals_theorem_bound():
    formula = parse_expression(questions.four_epochs.answer, questions.four_epochs.variables)
    assert evaluate_expression(formula, {"L": 3, "eta_0": 0.2, "n": 7}) == approx(
        cl.stability_bound(3, 7, cl.horizon_steps(0.2, 28))
    )
