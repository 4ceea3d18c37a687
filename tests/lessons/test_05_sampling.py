"""Tests of lesson 5: the numbers in its Markdown, its demos and its grading."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

import course_lib as cl
from course_lib.demos import sampling as demos
from course_lib.demos.common import SAMPLERS
from course_lib.demos.sampling.weighted_sampling import SAMPLE_SIZE, STEP_COUNT
from course_lib.display.expressions.parser import parse_expression
from course_lib.display.expressions.tree import evaluate_expression
from course_lib.display.style import AREA_OPACITY
from course_lib.practice.lessons import sampling as questions
from tests.demo_helpers import (
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
    press_buttons,
)
from tests.lessons.algorithm_cells import get_suggested_change, run_algorithm_cell

NOTEBOOK_NAME = "05_other_samplers.ipynb"
ANSWERS = {
    "compute": 2 * 3**2 * (0.2 * 0.5 + 0.1 * 0.1),
    "batch_size": next(
        b
        for b in range(1, 99)
        if 2 * binom.std(20 * b, 1 / 101) <= binom.mean(20 * b, 1 / 101) + 1e-9
    ),
}
FIXED_ORDER = "fixed order 1, 2, …, 8"


def list_claims():
    yield f"{binom.sf(5, 500, 0.01):.1%} of trials lie"
    yield f"{0.99**100:.1%} of trials never"
    yield "trial of {T} steps, drawn with replacement from $n$ = {n}".format(**demos.tails.start)
    yield f"counts its hits, with $n$ = {demos.dependence.start['n']}"
    yield f"$n = {SAMPLE_SIZE}$, $T = {STEP_COUNT}$"
    upweighted_bound, other_bound, *_ = cl.coordinate_bounds(1, [1], [[1 / 2] + [1 / 18] * 9])
    uniform_bound = cl.stability_bound(1, 10, [1])
    assert upweighted_bound == approx(5 * uniform_bound)
    yield f"Uniform sampling has the bound ${10 * uniform_bound:g}/10$"
    yield f"falls to $1/{1 / other_bound:g}$"
    yield f"the first is ${upweighted_bound:g}$, so the guarantee is five times"
    yield f"trains {run_algorithm_cell(NOTEBOOK_NAME)['trials']} pairs"
    S = cl.Sample(np.ones(3), [0, 0, 3])
    yield "land at {:g}, {:g} and {:g}".format(*cl.prox_step(cl.Absolute(), S, [0], 1).ravel())
    path = [0.0]
    for _ in range(40):
        path.append(cl.prox_step(cl.Absolute(), S, path[-1:], 1).mean())
    assert cl.Huber(1).subgradient(path[-1:], S).sum() == approx(0, abs=1e-9)
    yield f"moves to $1/{1 / path[1]:g}$. If we repeat it, it settles at $1/{1 / path[-1]:g}$"


def test_tail_readouts_match_worked_examples():
    assert get_readout_values(demos.tails) == approx([5, 5, 0.384, 0.007])
    assert get_readout_values(press_buttons(demos.tails, "One epoch")) == approx(
        [1, 1, 0.264, 0.366]
    )
    assert get_readout_values(press_buttons(demos.tails, "Half an epoch")) == approx(
        [0.5, 1, 0.089, 0.605]
    )


def get_label_texts(scene):
    return [mark.text for mark in scene.list_marks() if mark.kind == "text"]


def split_curves(mark):
    """Split a NaN-separated `mark` into x and y arrays with one row per curve."""
    curve_count = np.isnan(mark.y).sum()
    return mark.x.reshape(curve_count, -1)[:, :-1], mark.y.reshape(curve_count, -1)[:, :-1]


def test_hits_per_epoch_vary_with_replacement_and_equal_one_under_reshuffling():
    assert not find_named_marks(get_stop_state(demos.tails, 1).scene, "rival", "dots")
    for state in iterate_stop_interactions(demos.tails, 2, max_count=3):
        (independent,), (reshuffled,) = (
            find_named_marks(state.scene, name, "dots") for name in ("measured", "rival")
        )
        independent_counts, reshuffled_counts = (
            np.histogram2d(
                hits.y - first_row, hits.x, [np.arange(9), np.arange(1, 502, 100) - 0.5]
            )[0]
            for hits, first_row in ((independent, 12), (reshuffled, 1))
        )
        assert np.all(reshuffled_counts == 1)
        assert independent_counts.min() == 0 and independent_counts.max() > 1
        assert independent_counts.sum() == approx(40, abs=18)
        assert split_curves(find_named_marks(state.scene, "epoch", "line")[0])[0][:, 0] == approx(
            np.arange(6) * 100 + 0.5
        )


@pytest.mark.parametrize("stop", [3, 4, 5])
def test_both_hit_count_distributions_are_normalised_with_equal_means(stop):
    for state in iterate_stop_interactions(demos.tails, stop):
        scene, T = state.scene, state.settings["T"]
        independent, reshuffled = (
            find_named_marks(scene, name, "dots")[1] for name in ("measured", "rival")
        )
        assert independent.y == approx(binom.pmf(independent.x.round(), T, 0.01))
        for distribution, name in ((independent, "measured"), (reshuffled, "rival")):
            assert (distribution.y.sum(), distribution.y @ distribution.x.round()) == approx(
                (1, T / 100), rel=5e-3
            )
            assert split_curves(find_named_marks(scene, name, "line")[1])[1][:, 1] == approx(
                distribution.y
            )
        max_reshuffled_hits = round(reshuffled.x.max())
        assert (
            np.all(np.abs(reshuffled.x.round() - T / 100) < 1)
            and independent.x.max() > max_reshuffled_hits + 0.5
        )
        if stop == 4:  # this stop discusses P(no hit), so it shows no other percentage
            assert not any("%" in label for label in get_label_texts(scene))
            continue
        assert find_named_marks(scene, "tail", "area")[0].x.min() == max_reshuffled_hits + 0.5
        assert (
            f"over {max_reshuffled_hits}: {binom.sf(max_reshuffled_hits, T, 0.01):.1%}"
            in get_label_texts(scene)
        )
        if stop == 5:
            assert find_named_marks(scene, "bound", "line")[0].x == approx(T / 100)


def get_cumulative_hits(state):
    """Return each trial's cumulative hit count, without its plotting offset."""
    heights = split_curves(find_named_marks(state.scene, "context", "line")[0])[1]
    return (heights - heights[:, :1]).round(9)


def test_cumulative_hits_have_each_samplers_structure():
    independent, reshuffled, constant_index = (
        get_cumulative_hits(get_stop_state(demos.dependence, stop)) for stop in (1, 2, 3)
    )
    assert set(np.diff(independent).ravel()) == {0, 1} and np.ptp(independent[:, -1]) > 4
    assert np.all(reshuffled[:, ::5] == np.arange(7))
    assert {tuple(trial) for trial in constant_index} == {(0,) * 31, tuple(range(31))}


def test_dependence_changes_distribution_but_not_mean():
    full_demo_states = (
        demo.create_state() for demo in iterate_settings(demos.dependence, max_count=6)
    )
    for states in (iterate_stop_interactions(demos.dependence, 4), full_demo_states):
        for state in states:
            scene, n, t = state.scene, state.settings["n"], state.settings["t"]
            (distribution,) = find_named_marks(scene, "law", "dots")
            (bound_line, bound_hline) = find_named_marks(scene, "bound", "line")
            assert (distribution.x.sum(), distribution.x @ distribution.y) == approx(
                (1, t / n), rel=1e-3
            )
            assert split_curves(find_named_marks(scene, "law", "line")[0])[0][:, 1] == approx(
                distribution.x
            )
            assert bound_line.y == approx(bound_line.x / n) and bound_hline.y == approx(t / n)
            assert [mean.y[0] for mean in find_named_marks(scene, "measured", "dots")] == approx(
                [t / n] * 2
            )
            assert set(get_cumulative_hits(state)[:, -1]) <= set(distribution.y)
            assert scene.plots[0].y.high == scene.plots[1].y.high
            std = get_readout_values(demos.dependence(**state.settings))[2]
            assert distribution.x @ (distribution.y - t / n) ** 2 == approx(std**2, rel=3e-3)


@pytest.mark.parametrize("sampler", ["with replacement", "reshuffling"])
def test_hit_count_distribution_matches_sampler_enumeration(sampler):
    indices, probabilities = SAMPLERS[sampler].outcomes(3, 7)
    expected = np.bincount((indices == 0).sum(axis=1), probabilities)
    (distribution,) = find_named_marks(
        demos.dependence(sampler=sampler, n=3, t=7).scene(), "law", "dots"
    )
    assert distribution.x == approx(expected[expected > 0])


def read_heatmap_probabilities(scene):
    """Return p[t, k], recovered from the opacity of the heatmap's cells."""
    p = np.zeros((24, 8))
    for cell in find_named_marks(scene, "run", "area"):
        step_range = slice(int(cell.x.min()), int(cell.x.max()))
        p[step_range, int(cell.y.min())] = cell.role.opacity * AREA_OPACITY
    return p


def get_bar_lengths(scene):
    return split_curves(find_named_marks(scene, "bar", "line")[0])[0][:, 1]


def compute_reference_step_sizes(schedule):
    t = np.arange(1, 25)
    return 0.1 / {"constant": t**0, "η₀/t": t, "η₀/√t": t**0.5, "η₀/√T": t**0 * 24**0.5}[schedule]


def test_heatmap_shows_probabilities_and_sampled_indices_are_in_their_support():
    for state in iterate_stop_interactions(demos.heat_map, 1):
        p = read_heatmap_probabilities(state.scene)
        (sampled_indices,) = find_named_marks(state.scene, "ink", "dots")
        assert p.sum(axis=1) == approx(1)
        assert np.all(p[np.arange(24), sampled_indices.y.astype(int) - 1] > 0)
        assert p[0, 2] == approx(
            {"uniform": 1 / 8, FIXED_ORDER: 0}.get(state.settings["design"], 0.6)
        )


@pytest.mark.parametrize("stop", [2, 3, 4, 5])
def test_each_bar_equals_step_size_weighted_row_sum(stop):
    for state in iterate_stop_interactions(demos.heat_map, stop):
        scene = state.scene
        k = state.settings["k"]
        etas = compute_reference_step_sizes(state.settings["schedule"])
        lengths, (step_size_area,) = (
            get_bar_lengths(scene),
            find_named_marks(scene, "steps", "area"),
        )
        assert lengths == approx(2 * etas @ read_heatmap_probabilities(scene))
        assert step_size_area.y[:47:-2] - step_size_area.y[0] == approx(15 * etas)
        (replaced_marker,), (row_borders, replaced_bar) = (
            find_named_marks(scene, "replaced", kind) for kind in ("dots", "line")
        )
        assert replaced_marker.y == k and split_curves(row_borders)[1][:, 0] == approx(
            [k - 0.5, k + 0.5]
        )
        assert (replaced_bar.x[1], replaced_bar.y[1]) == approx((lengths[k - 1], k))
        is_decaying = etas[0] > etas[-1]
        if stop == 3:
            assert lengths[2] > lengths[5] if is_decaying else lengths[2] == approx(lengths[5])
        if stop == 4:
            assert np.all(np.diff(lengths) < 0) if is_decaying else lengths == approx(lengths[0])
        if stop == 5:
            assert find_named_marks(scene, "bound", "line")[0].x == approx(lengths.mean())
            assert (lengths == approx(lengths.mean())) == (state.settings["chance"] == 1 / 8)


def test_heat_map_readout_matches_bars_and_plotted_trial():
    for demo in iterate_settings(demos.heat_map, max_count=4):
        scene = demo.scene()
        k = demo.start["k"]
        etas = compute_reference_step_sizes(demo.start["schedule"])
        lengths, hits = get_bar_lengths(scene), find_named_marks(scene, "ink", "dots")[0].y == k
        assert get_readout_values(demo) == approx(
            [lengths[k - 1], 2 * etas @ hits, lengths.max(), lengths.mean()]
        )


@pytest.mark.parametrize(
    "settings", [{"design": FIXED_ORDER}, {"chance": 1}, {"chance": 1, "k": 1}]
)
def test_note_reports_exact_value_when_hits_are_deterministic(settings):
    demo = demos.heat_map(**settings)
    assert get_readout_values(demo)[1] == approx(get_readout_values(demo)[0])
    assert "exactly" in demo.readout().note
    assert "varies" in demos.heat_map.readout().note


@pytest.mark.parametrize("stop", [1, 2, 4])
def test_each_minibatch_hit_adds_two_eta_over_b(stop):
    for state in iterate_stop_interactions(demos.minibatches, stop, max_count=5):
        b, seed = state.settings["b"], state.settings["seed"]
        T, eta = (16 // b, b / 4) if stop == 4 else (16, 1 / 4)
        indices = cl.WithReplacement().draw(10, T * b, 12, seed).reshape(12, T, b)
        distances = split_curves(find_named_marks(state.scene, "context", "line")[0])[1]
        assert np.diff(distances) == approx(2 * eta / b * (indices == 0).sum(axis=2))
        assert bool(find_named_marks(state.scene, "bound", "line")) == (stop == 4)


@pytest.mark.parametrize("stop", [3, 4])
def test_only_additional_draws_reduce_variance(stop):
    for state in iterate_stop_interactions(demos.minibatches, stop, max_count=5):
        scene, draw_count = state.scene, 16 * (state.settings["b"] if stop == 3 else 1)
        (distribution,) = find_named_marks(scene, "measured", "dots")
        (bound_line, bound_hline) = find_named_marks(scene, "bound", "line")
        assert distribution.x == approx(
            binom.pmf((distribution.y * draw_count / 8).round(), draw_count, 0.1)
        )
        assert (distribution.x.sum(), distribution.x @ distribution.y) == approx((1, 0.8), rel=6e-3)
        assert bound_line.y == approx([0, 0.8]) and bound_hline.y == approx(0.8)
        expected_mean = {"E Δ, exactly": 0.8} if stop == 3 else {}
        assert state.readout.numbers == approx(
            expected_mean | {"standard deviation": 0.8 * np.sqrt(9 / draw_count)}
        )
        if stop == 4:
            (unbatched,) = find_named_marks(scene, "rival", "dots")
            assert np.r_[distribution.x, distribution.y] == approx(np.r_[unbatched.x, unbatched.y])


def test_minibatch_mean_equals_bound_at_every_setting():
    for demo in iterate_settings(demos.minibatches, max_count=6):
        assert get_readout_values(demo)[:2] == approx([8 / demo.start["n"]] * 2)


def solve_minibatch_prox(cp, features, targets, x, eta, radius):
    """Solve for the prox of the batch's mean absolute loss on a ball, with CVXPY."""
    u = cp.Variable(len(x))
    objective = cp.mean(cp.abs(features @ u - targets)) + cp.sum_squares(u - x) / (2 * eta)
    cp.Problem(cp.Minimize(objective), [cp.norm(u) <= radius]).solve(solver=cp.CLARABEL)
    return u.value


def test_minibatch_prox_obeys_and_attains_one_step_bound(cp):
    rng, ratios_to_bound = np.random.default_rng(0), []
    for b, hit_count in [(1, 1), (2, 0), (2, 1), (3, 2), (5, 0), (5, 1), (5, 3), (4, 4)]:
        for radius, replaced_target, start_offset in ((0.8, 0.5, 0.3), (2, 3, 0.1), (9, 20, 0)):
            features, targets = rng.normal(size=(b, 2)), rng.normal(size=b)
            features /= np.linalg.norm(features, axis=1, keepdims=True)  # so L = 1
            features[:hit_count], is_hit = features[0], np.arange(b) < hit_count
            x, eta = 0.3 * rng.normal(size=2), rng.uniform(0.1, 1.5)
            x_prime = x + start_offset * rng.normal(size=2)
            u = solve_minibatch_prox(
                cp, features, np.where(is_hit, replaced_target, targets), x, eta, radius
            )
            v = solve_minibatch_prox(
                cp, features, np.where(is_hit, -replaced_target, targets), x_prime, eta, radius
            )
            growth = np.linalg.norm(u - v) - np.linalg.norm(x - x_prime)
            assert growth <= 2 * eta * hit_count / b + 1e-4
            if 0 < hit_count < b:
                ratios_to_bound.append(growth / (2 * eta * hit_count / b))
    assert max(ratios_to_bound) == approx(1, abs=1e-3)


def test_median_is_fixed_point_of_minibatch_prox(cp):
    assert solve_minibatch_prox(cp, np.ones((3, 1)), [0, 0, 3], [0.0], 1, 9) == approx(0, abs=1e-6)


def test_minibatch_pathwise_bound_holds_in_every_trial():
    example, etas = cl.examples.two_clouds(4), np.linspace(2, 0.1, 12)
    runs = cl.simulate_runs(example.loss, example.pair, etas, batch=3, C=cl.Ball(0.7), trials=200)
    assert np.all(np.diff(runs.distances) <= 2 * etas * (runs.indices == 0).mean(axis=2) + 1e-9)


def test_samplers_agree_on_linear_losses_only_without_constraint():
    example, etas = cl.examples.opposite_slopes(3), cl.harmonic_steps(0.5, 7)

    def compute_means(C):
        for sampler in SAMPLERS.values():
            runs = cl.enumerate_runs(example.loss, example.pair, etas, sampler=sampler, C=C)
            yield runs.loss_difference(example.z).mean

    assert list(compute_means(cl.Reals())) == approx([2 * etas.sum() / 3] * 2)
    low, high = sorted(compute_means(cl.Box(-0.5, 0.5)))
    assert 1.02 * low < high < 2 * etas.sum() / 3


def test_reshuffling_pathwise_bound_holds_for_nonincreasing_steps():
    indices, _ = cl.Reshuffling().outcomes(3, 8)
    for etas in np.sort(np.random.default_rng(0).exponential(size=(20, 8)))[:, ::-1]:
        assert ((indices == 0) @ etas).max() <= etas[0] + etas.sum() / 3


def test_sampler_exercise_accepts_one_library_trial_and_rejects_two():
    def get_status(trial_count):
        return questions.sampler.check(
            lambda n, T, rng: cl.Reshuffling().draw(n, T, trial_count, rng)
        ).status

    assert (get_status(1), get_status(2)) == ("right", "wrong")


def assert_binomial_sample(counts, draw_count):
    """Assert that the empirical CDF of 1000 `counts` is close to that of Bin(`draw_count`, 0.1)."""
    support = np.arange(draw_count + 1)
    assert counts == approx(counts.round(), abs=1e-9)
    assert np.mean(counts.round()[:, None] <= support, axis=0) == approx(
        binom.cdf(support, draw_count, 0.1), abs=0.05
    )


@pytest.mark.parametrize("epochs", [1, 3, 6])
def test_algorithm_cell_matches_library_samplers(epochs):
    differences = run_algorithm_cell(NOTEBOOK_NAME)["plot_samplers"](epochs)
    example, etas = cl.examples.opposite_slopes(10), cl.constant_steps(0.1, 10 * epochs)
    runs = cl.simulate_runs(example.loss, example.pair, etas, sampler=cl.Reshuffling(), trials=1000)
    assert differences["reshuffling"] == approx(runs.loss_difference(example.z).values)
    assert differences["reshuffling"] == approx(cl.stability_bound(1, 10, etas))
    assert_binomial_sample(differences["with replacement"] / 0.2, 10 * epochs)


def test_repeating_first_epoch_widens_only_distribution_with_replacement():
    original, changed = (
        run_algorithm_cell(NOTEBOOK_NAME, *change)["plot_samplers"](3)
        for change in ((), get_suggested_change(NOTEBOOK_NAME))
    )
    assert changed["reshuffling"] == approx(original["reshuffling"])
    assert_binomial_sample(changed["with replacement"] / (3 * 0.2), 10)
    assert changed["with replacement"].std() > 1.5 * original["with replacement"].std()
    assert changed["with replacement"].mean() == approx(
        cl.constant_steps_bound(1, 10, 0.1, 30), rel=0.1
    )


def test_nonuniform_formula_equals_largest_coordinate_bound():
    formula = parse_expression(questions.nonuniform.answer, questions.nonuniform.variables)
    assert evaluate_expression(formula, {"L": 3, "eta": 0.2, "T": 5, "n": 4, "p": 0.7}) == approx(
        cl.worst_coordinate_bound(3, [0.2] * 5, [[0.7, 0.1, 0.1, 0.1]] * 5)
    )
