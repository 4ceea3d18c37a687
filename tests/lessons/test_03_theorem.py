"""Tests of lesson 3: the numbers in its Markdown, and its demos of the proof."""

import math
import re
from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from course_lib.demos.theorem import STEP_COUNT, TRIAL_COUNT, many_runs, twin_paths
from course_lib.display.expressions.parser import parse_expression
from course_lib.display.expressions.tree import evaluate_expression
from course_lib.display.style import BOUND, MEASURED, ON_S, ON_S_PRIME, RIVAL
from course_lib.practice.lessons import theorem as questions
from tests.catalogue import NOTEBOOKS, find_tagged_cells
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

N, L, T, ETA = (many_runs.start[name] for name in ("n", "L", "T", "eta"))
EXAMPLE_BOUND = float(2 * Fraction(L) ** 2 * Fraction(str(ETA)) * T / N)
NO_HIT_PROBABILITY = (1 - 1 / N) ** T
NOTEBOOK_NAME = "03_the_theorem.ipynb"
ANSWERS = {"compute": 2 * 9 * 40 * 0.05 / 200, "markov": EXAMPLE_BOUND / 0.25}


def list_claims():
    yield rf"$n = {N}$, $L = {L:g}$, $T = {T}$ and $\eta = {ETA}$, the steps sum to ${ETA * T:g}$"
    yield rf"$2 \cdot {L:g}^2 \cdot {ETA * T:g}/{N} = {EXAMPLE_BOUND:g}$"
    yield f"by at most ${EXAMPLE_BOUND:g}$ on average"
    yield "is its 95% interval"
    yield f"all {T} steps miss the replaced point is $(1 - 1/{N})^{{{T}}}$, or {NO_HIT_PROBABILITY:.1%}"
    yield f"runs {TRIAL_COUNT} trials"
    yield "arxiv.org/abs/1509.01240"
    yield "eta=(0.05, 1.0, 0.05)"  # executed by the test of the matplotlib cell


def test_example_bound_is_consistent_across_demo_questions_and_notebook():
    assert EXAMPLE_BOUND == 0.04 == approx(get_readout_values(many_runs)[1])
    assert find_marks(many_runs.scene().plots[0], "line", BOUND)[0].y[-1] == approx(EXAMPLE_BOUND)
    assert questions.single_runs.prompt.count(f"${EXAMPLE_BOUND:g}$") == 2
    assert f"{NO_HIT_PROBABILITY:.1%}" in questions.single_runs.solution
    assert rf"\le {EXAMPLE_BOUND:g}$" in questions.markov.prompt
    assert f"{EXAMPLE_BOUND:g}/0.25" in questions.markov.solution
    (cell,) = (cell for cell in NOTEBOOKS[NOTEBOOK_NAME].cells if "stability_bound" in cell.source)
    assert f"L, n, etas = {L:g}, {N}, cl.constant_steps({ETA}, T={T})" in cell.source
    assert cell.outputs[0].text.split() == [f"{EXAMPLE_BOUND:g}"] * 2


def test_distance_matches_paths_and_obeys_pathwise_bound():
    for demo in iterate_settings(twin_paths, max_count=20):
        (path_plot, plot) = demo.scene().plots
        (index, before, after, step_bound, final_bound) = get_readout_values(demo)
        (D,), (pathwise_bound,) = (
            find_marks(plot, "line", MEASURED),
            find_marks(plot, "line", BOUND),
        )
        index_sequence = np.array(
            [int(mark.text) for mark in find_marks(plot, "text") if mark.text.isdigit()]
        )
        hit_increment = 2 * demo.start["eta"]
        assert pathwise_bound.y == approx(hit_increment * np.r_[0, np.cumsum(index_sequence == 1)])
        assert np.all(np.diff(D.y) <= np.diff(pathwise_bound.y) + 1e-9)
        assert (index_sequence[-1], *D.y[-2:], pathwise_bound.y[-1]) == approx(
            (index, before, after, final_bound)
        )
        arrow, arrow_prime = (find_marks(path_plot, "head", role)[0] for role in (ON_S, ON_S_PRIME))
        assert np.hypot(arrow.x - arrow_prime.x, arrow.y - arrow_prime.y) == approx([before, after])
        assert (
            find_marks(plot, "dots", RIVAL)[0].y[0]
            == step_bound
            == approx(before + hit_increment * (index == 1))
        )
        if demo.start["loss"] == "linear":
            assert D.y == approx(pathwise_bound.y)


def get_step_endpoints(state):
    """Return the iterates of both runs, indexed by [before or after, run, coordinate]."""
    arrows = (find_named_marks(state.scene, name, "head")[0] for name in ("run", "twin"))
    return np.array([[arrow.x, arrow.y] for arrow in arrows]).transpose(2, 0, 1)


def test_tour_shows_identical_paths_then_hit_then_shared_step():
    first_scene = get_stop_state(twin_paths, 1).scene
    mark_on_S, mark_on_S_prime = (
        find_named_marks(first_scene, name, "line")[0] for name in ("run", "twin")
    )
    assert len(mark_on_S.x) == 4 and np.r_[mark_on_S.x, mark_on_S.y] == approx(
        np.r_[mark_on_S_prime.x, mark_on_S_prime.y]
    )
    for state in iterate_stop_interactions(twin_paths, 2):
        (before, after), eta = get_step_endpoints(state), state.settings["eta"]
        assert before[0] == approx(before[1])
        mark_on_S, mark_on_S_prime = find_named_marks(state.scene, "reach", "line")
        for circle in (mark_on_S, mark_on_S_prime):
            assert np.hypot(circle.x - before[0, 0], circle.y - before[0, 1]) == approx(eta)
        assert np.all(np.linalg.norm(after - before, axis=1) <= eta + 1e-9)
        assert list(state.readout.numbers.values()) == approx([math.dist(*after), 2 * eta])
    changes = []
    for state in iterate_stop_interactions(twin_paths, 3):
        before, after = (math.dist(*pair) for pair in get_step_endpoints(state))
        assert list(state.readout.numbers.values()) == approx([before, after])
        changes.append(after - before)
    assert min(changes) < -0.1 and max(changes) == approx(0, abs=1e-9)


@pytest.mark.parametrize("stop", [4, 5])
def test_tour_distance_obeys_pathwise_bound_and_attains_it_for_linear_loss(stop):
    for state in iterate_stop_interactions(twin_paths, stop):
        plot = state.scene.plots[-1]
        index_sequence = np.array(
            [int(mark.text) for mark in find_marks(plot, "text") if mark.text.isdigit()]
        )
        D, pathwise_bounds = (
            find_marks(plot, "line", MEASURED)[0].y,
            find_marks(plot, "line", BOUND)[0].y,
        )
        assert pathwise_bounds == approx(0.8 * np.r_[0, np.cumsum(index_sequence == 1)])
        assert D[-1] <= find_marks(plot, "dots", RIVAL)[0].y[0] + 1e-9 <= pathwise_bounds[-1] + 2e-9
        assert stop == 4 or D == approx(pathwise_bounds)  # noqa: SIM300


def test_many_runs_tour_hides_bound_at_first_and_matches_closed_forms():
    for state in iterate_stop_interactions(many_runs, 1, max_count=2):
        assert {mark.role.name for mark in state.scene.list_marks()} == {"context"}
        trials = find_named_marks(state.scene, "context", "line")[0].y.reshape(25, -1)[:, :-1]
        first_increments = np.array([trial[trial > 0][0] for trial in trials if trial.any()])
        assert first_increments == approx(0.6 * 2 * L**2 * ETA)  # 0.6 is the features' cosine
    (mean,) = find_named_marks(get_stop_state(many_runs, 2).scene, "measured", "line")
    assert np.all(np.diff(mean.y) > 0) and mean.y == approx(
        0.6 * EXAMPLE_BOUND * mean.x / T, abs=0.004
    )
    for state in (
        get_stop_state(many_runs, 3),
        *iterate_stop_interactions(many_runs, 4, max_count=4),
    ):
        n, zero_frequency = (
            state.settings["n"],
            find_named_marks(state.scene, "context", "area")[0].y[1],
        )
        assert zero_frequency == approx((1 - 1 / n) ** T, abs=0.05)
        assert find_named_marks(state.scene, "bound", "line")[1].x == approx(EXAMPLE_BOUND * N / n)
    final_values = (
        [find_named_marks(state.scene, name, "line")[0].y[-1] for name in ("measured", "bound")]
        for state in iterate_stop_interactions(many_runs, 5, max_count=10)
    )
    assert {mean > bound for mean, bound in final_values} == {True, False}


def test_rare_hits_y_limit_is_constant_and_near_bound():
    (y_max,) = {
        state.scene.plots[0].y.high
        for state in iterate_stop_interactions(many_runs, 5, max_count=20)
    }
    assert y_max < 4 * (2 * L**2 * ETA * 5 / 1000)


def test_each_step_has_correct_note_and_constant_axis_limits():
    limits, seen_verbs = set(), set()
    for t in range(1, STEP_COUNT + 1):
        scene, readout = twin_paths.render_frame(twin_paths(t=t).start)
        index, before, after, *_ = readout.numbers.values()
        limits.add(
            tuple((plot.x.low, plot.x.high, plot.y.low, plot.y.high) for plot in scene.plots)
        )
        assert ("D_t + 2ηL" in readout.note) == (index == 1)
        assert len(find_marks(scene.plots[0], "line", RIVAL)) == 2 * (index == 1)
        (verb,) = re.findall("together|same|rises|falls", readout.note)
        assert (verb == "rises", verb == "falls") == (after > before + 1e-9, after < before - 1e-9)
        seen_verbs.add(verb)
    assert len(limits) == 1
    assert seen_verbs == {"together", "same", "rises", "falls"}


@pytest.mark.parametrize("seed", range(13, 17))
def test_default_mean_is_visibly_below_bound(seed):
    demo = many_runs(seed=seed)
    plot = demo.scene().plots[0]
    (mean, bound, no_hit_fraction, above_bound_fraction) = get_readout_values(demo)
    assert plot.y.to_pixels(mean) - plot.y.to_pixels(bound) > 10
    # For this η, iterates stay on the hinge's linear piece. The features' cosine is 0.6.
    assert mean == approx(0.6 * EXAMPLE_BOUND, rel=0.15)
    assert no_hit_fraction == approx(
        NO_HIT_PROBABILITY,
        abs=4 * math.sqrt(NO_HIT_PROBABILITY * (1 - NO_HIT_PROBABILITY) / TRIAL_COUNT),
    )
    assert above_bound_fraction > max(1 / 3, 0.95 * (1 - no_hit_fraction))


def test_many_runs_marks_match_readout():
    for demo in iterate_settings(many_runs, max_count=4):
        scene, readout = demo.render_frame(demo.start)
        (path_plot, histogram), (estimate, bound, *_) = scene.plots, readout.numbers.values()
        (mean,), (band,) = (
            find_marks(path_plot, "line", MEASURED),
            find_marks(path_plot, "area", MEASURED),
        )
        assert (mean.x[-1], mean.y[-1]) == approx((demo.start["T"], estimate.mean))
        assert band.y[band.x == mean.x[-1]] == approx([estimate.low, estimate.high])
        assert find_marks(path_plot, "line", BOUND)[0].y[-1] == bound
        assert find_marks(histogram, "area")[0].y.sum() / 2 == approx(1)


def test_many_hits_preset_has_almost_no_zero_differences():
    estimate, *_ = press_buttons(many_runs, "Many hits").readout().numbers.values()
    assert np.mean(estimate.values == 0) < 0.01


def test_rare_hits_interval_reaches_bound_when_mean_exceeds_it():
    demo, exceedance_count = press_buttons(many_runs, "Rare hits"), 0
    for seed in range(40):
        scene, readout = demo.render_frame(demo(seed=seed).start)
        estimate, bound, no_hit_percentage, _ = readout.numbers.values()
        (mean,), (band,) = (find_marks(scene.plots[0], kind, MEASURED) for kind in ("line", "area"))
        assert float(no_hit_percentage[:-1]) > 98
        assert np.all(band.y[: len(mean.x)] <= bound * mean.x / mean.x[-1])
        assert ("above the bound" in readout.note) == (estimate.mean > bound)
        exceedance_count += estimate.mean > bound
    assert exceedance_count


@pytest.mark.parametrize("eta", [0.05, 0.2, 1.0])
def test_algorithm_cell_matches_library_iterates_and_pathwise_bound(eta):
    cell = run_algorithm_cell(NOTEBOOK_NAME)
    samples = [cl.Sample(np.ones(6), cell[name]) for name in ("S", "S_prime")]
    assert np.flatnonzero(cell["S"] != cell["S_prime"]).tolist() == [0]
    for seed in range(10):
        indices = np.random.default_rng(seed).integers(6, size=30)
        iterates, expected_distances = [[0.0], [0.0]], [0.0]
        for i in indices:
            iterates = [
                cl.prox_step(cl.Absolute(), sample[i], w, eta)
                for sample, w in zip(samples, iterates, strict=True)
            ]
            expected_distances.append(math.dist(*iterates))
        _, curves = cell["plot_coupled_runs"](eta, seed)
        expected_bounds = cl.distance_bounds(1, np.full(30, eta), indices == 0)
        assert curves["distance"] == approx(expected_distances)
        assert curves["pathwise bound"] == approx(expected_bounds)
        assert np.all(curves["distance"] <= expected_bounds + 1e-12)


def test_uncoupled_runs_separate_before_first_hit():
    cell = run_algorithm_cell(NOTEBOOK_NAME, *get_suggested_change(NOTEBOOK_NAME))
    separates_early = []
    for seed in range(10):
        _, curves = cell["plot_coupled_runs"](seed=seed)
        distances_before_hit = np.array(curves["distance"])[np.equal(curves["pathwise bound"], 0)]
        separates_early.append(distances_before_hit.max() > 0.1)
    assert separates_early[0] and sum(separates_early) > 5


def test_matplotlib_cell_draws_same_curves_and_responds_to_interact(monkeypatch):
    cell, drawn_curves = run_algorithm_cell(NOTEBOOK_NAME), []

    def record_figure():
        drawn_curves.append({line.get_label(): list(line.get_ydata()) for line in plt.gca().lines})
        plt.close()

    monkeypatch.setattr(plt, "show", record_figure)
    notebook = NOTEBOOKS[NOTEBOOK_NAME]
    (matplotlib_cell,) = find_tagged_cells(notebook, "notebook-only")
    exec(matplotlib_cell.source, cell)
    assert drawn_curves == [cell["run_coupled"](0.2, 0)]
    following_markdown = notebook.cells[notebook.cells.index(matplotlib_cell) + 1].source
    exec(following_markdown.split("```")[1].removeprefix("python"), cell)
    cell["draw_coupled_runs"].widget.children[0].value = 0.5
    assert drawn_curves[-1] == cell["run_coupled"](0.5, 0)


def test_mean_distance_formula_equals_exact_mean_on_opposite_linear_losses():
    question, example = questions.mean_distance, cl.examples.opposite_slopes(4, L=3)
    formula = parse_expression(question.answer, question.variables)
    assert evaluate_expression(formula, {"L": 3, "eta": 0.2, "T": 5, "n": 4}) == approx(
        cl.enumerate_runs(example.loss, example.pair, [0.2] * 5).final_distance().mean
    )
