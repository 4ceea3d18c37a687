"""Lesson 8, against enumeration, closed forms and reference implementations of SGD."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.stats import binom

import course_lib as cl
from course_lib.demos import generalization as demos
from course_lib.demos.generalization import symmetrization
from course_lib.demos.generalization.experiments import NOISY_CLASSES, RADEMACHER, SAMPLE_COUNT
from course_lib.demos.overfitting import early_stopping
from course_lib.display.style import BOUND, CONTEXT, INK, RIVAL
from course_lib.practice.lessons import generalization as questions
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
    press_buttons,
)
from tests.lessons.marks import get_last_mark

TRADE_OFF = demos.trade_off(chance=0.8)


def enumerate_weighted_difference(weights, etas, n):
    """Return E Δ of Σ α_s w_s on opposite slopes, by enumerating the index sequences."""
    example = cl.examples.opposite_slopes(n)
    runs = cl.enumerate_runs(example.loss, example.pair, etas, keep_paths=True)
    return np.abs((runs.paths[0] - runs.paths[1])[..., 0] @ weights) @ runs.probabilities


ANSWERS = {
    "compute": binom.pmf(range(61), 60, 0.5) @ np.linspace(-3, 3, 61) ** 2 * 0.05 * 40,
    "averaged": enumerate_weighted_difference([0.25] * 4 + [0], [0.3] * 4, n=3),
}


def compute_mean_iterates(positive_probability, eta, T):
    """Return the exact E w_1, …, E w_{T+1} on [−1, 1] from 0, for each Pr(slope = +1)."""
    positive_probability = np.asarray(positive_probability, dtype=float)
    distribution, means = {0.0: 1.0}, []
    for _ in range(T + 1):
        means.append(sum(w * p for w, p in distribution.items()) + 0 * positive_probability)
        previous, distribution = distribution, {}
        for (w, p), (y, q) in itertools.product(
            previous.items(), [(1, positive_probability), (-1, 1 - positive_probability)]
        ):
            next_w = round(min(1, max(-1, w - eta * y)), 9)
            distribution[next_w] = distribution.get(next_w, 0) + p * q
    return np.array(means)


def compute_exact_excess_risk(eta, n=50, positive_probability=0.8):
    averaged = compute_mean_iterates(np.arange(n + 1) / n, eta, n)[:-1].mean(axis=0)
    return (2 * positive_probability - 1) * (
        binom.pmf(range(n + 1), n, positive_probability) @ averaged + 1
    )


def compute_excess_risk_bound(eta, n):
    return 1 / (2 * eta * n) + eta / 2 + eta * (n - 1) / n


def find_optimal_step_size(n):
    return minimize_scalar(compute_excess_risk_bound, bounds=(0.01, 1), args=(n,)).x


def compute_constrained_gaps():
    """Return the gap on Rademacher targets in [−1, 1], for uniform and first-row sampling."""
    positive_fraction = np.arange(11) / 10
    uniform = binom.pmf(range(11), 10, 0.5) @ (
        (1 - 2 * positive_fraction) * compute_mean_iterates(positive_fraction, 0.1, 100)[-1]
    )
    sample_indices = np.array(list(itertools.product([0, 1], repeat=10)))
    first_row_sampler, constraint = cl.Weighted(np.eye(10)[0]), cl.Box(-1, 1)
    w = cl.train_many(
        cl.Linear(),
        RADEMACHER,
        sample_indices,
        [0.1] * 100,
        sampler=first_row_sampler,
        C=constraint,
    )
    return uniform, np.mean(-RADEMACHER.targets[sample_indices].mean(axis=1) * w[:, -1, 0])


def list_claims():
    yield from ("Theorem 13.2 of", "doi.org/10.1017", "arxiv.org/abs/1509.01240")  # citations
    *_, gap, bound = get_readout_values(early_stopping)
    yield f"the bound is ${bound:g}$, against a gap of about ${gap:.1f}$"
    yield f"{NOISY_CLASSES.n} labelled points"
    start = demos.signed_gap.start
    yield f"from $w_1 = {start['w1']:g}$, on a sample of {start['n']} slopes"
    yield f"we take $n = T = {TRADE_OFF.start['n']}$"
    eta = round(find_optimal_step_size(50), 3)
    yield (
        rf"\approx {eta}$. There the bound is ${compute_excess_risk_bound(eta, 50):.3f}$, "
        f"and the mean excess risk is about ${compute_exact_excess_risk(eta):.2f}$"
    )
    yield f"a mean gap of ${2 * binom.pmf(range(11), 10, 0.5) @ np.linspace(-1, 1, 11) ** 2:g}$"
    uniform_gap, first_row_gap = compute_constrained_gaps()
    yield (
        r"$n = 10$, $T = 100$ and $\eta = 0.1$. An exact calculation gives uniform sampling an "
        f"expected gap of ${uniform_gap:.4f}$"
    )
    yield f"= 1/n = {first_row_gap:g}$"


def test_constrained_gap_depends_on_sampler():
    assert compute_constrained_gaps() == approx((0.2186, 0.1), abs=5e-5)
    assert "no constraint" in questions.skew.prompt


def test_early_stopping_and_larger_sample_reduce_gap_and_bound():
    for button in ("Stop early", "More data"):
        gap_and_bound = get_readout_values(press_buttons(early_stopping, button))[2:]
        assert np.all(np.less(gap_and_bound, np.divide(get_readout_values(early_stopping)[2:], 2)))


def train_reference_models(sample_indices, index_sequences, eta):
    """Run proximal SGD on the absolute loss without the library, with one run in each row."""
    w = np.zeros((len(sample_indices), 6))
    for i in index_sequences.T:
        drawn = sample_indices[np.arange(len(sample_indices)), i]
        a, y = symmetrization.POPULATION.features[drawn], symmetrization.POPULATION.targets[drawn]
        w += np.clip(y - (a * w).sum(axis=1), -eta, eta)[:, None] * a
    return w


def test_swap_models_share_index_sequence():
    for demo in iterate_settings(demos.swap, max_count=4):
        k, eta, seed = (demo.start[name] for name in ("k", "eta", "seed"))
        scene, draw_indices = demo.scene(), symmetrization.sample_draws(seed)[0]
        index_sequence = cl.WithReplacement().draw(
            5, 20, symmetrization.DRAW_COUNT, np.random.default_rng(seed)
        )[:1]
        swapped = np.where(np.arange(5) == k - 1, draw_indices[5], draw_indices[:5])
        for name, sample_indices in (
            ("run", draw_indices[:5]),
            ("first", draw_indices[:5]),
            ("twin", swapped),
        ):
            curve = get_last_mark(scene, name)
            w = train_reference_models(sample_indices[None], index_sequence, eta)[0]
            assert curve.y == approx(symmetrization.compute_rbf_features(curve.x) @ w)
        assert get_last_mark(scene, "context", "dots").y == approx(
            symmetrization.POPULATION.targets[np.delete(draw_indices, [k - 1, 5])]
        )
        assert get_last_mark(scene, "apart", "area").y == approx(
            np.r_[get_last_mark(scene, "first").y, get_last_mark(scene, "twin").y[::-1]]
        )


@pytest.mark.parametrize(
    ("stop", "loss", "point", "model"),
    [
        (1, "seen", "replaced", "run"),
        (2, "unseen", "test", "run"),
        (3, "swapped", "replaced", "twin"),
        (5, "beside", "replaced", "first"),
    ],
)
def test_loss_segments_join_observation_to_model(stop, loss, point, model):
    for state in iterate_stop_interactions(demos.swap, stop):
        stem, curve = get_last_mark(state.scene, loss), get_last_mark(state.scene, model)
        dot = get_last_mark(state.scene, point, "dots")
        assert stem.x[0] == approx(dot.x[0], abs=0.08)
        assert stem.y[:2] == approx([dot.y[0], np.interp(dot.x[0], curve.x, curve.y)], abs=0.01)


def test_swap_exchanges_two_observations_and_changes_model():
    for state in iterate_stop_interactions(demos.swap, 3):
        before, after = state.scene.plots
        assert [(*m.x, *m.y) for m in find_marks(before, "dots")] == [
            (*m.x, *m.y) for m in find_marks(after, "dots")
        ]
        assert "$Z'_k$, left out" in [m.text for m in before.marks]
        assert "$Z_k$, left out" in [m.text for m in after.marks]
    scene = get_stop_state(demos.swap, 5).scene
    assert np.abs(get_last_mark(scene, "first").y - get_last_mark(scene, "twin").y).max() > 0.5


def test_swap_bars_match_risks_and_converge_for_small_steps():
    rng, population, measurements = np.random.default_rng(1), symmetrization.POPULATION, []
    sample_indices = rng.integers(200, size=(2000, 5))
    index_sequences = rng.integers(5, size=(2000, 20))
    for state in iterate_stop_interactions(demos.swap, 6):
        w = train_reference_models(sample_indices, index_sequences, state.settings["eta"])
        losses = np.abs(w @ population.features.T - population.targets)
        risks = [np.take_along_axis(losses, sample_indices, 1).mean(), losses.mean()]
        seen, unseen, swapped = (
            get_last_mark(state.scene, n).y[0] for n in ("seen", "unseen", "swapped")
        )
        assert [seen, unseen] == approx(risks, abs=0.035) and unseen == approx(swapped)
        assert set(get_last_mark(state.scene, "seen", "area").y) == {0, seen}
        assert set(get_last_mark(state.scene, "measured", "area").y) == {seen, swapped}
        max_separation = np.abs(
            get_last_mark(state.scene, "first").y - get_last_mark(state.scene, "twin").y
        ).max()
        assert swapped > seen
        measurements.append((state.settings["eta"], swapped - seen, max_separation))
    assert np.all(np.less(min(measurements), np.divide(measurements[0], 5)))


def simulate_hinge_risks(n, eta):
    """Return the mean empirical and population risk after 0, 8, …, 48 steps, on new samples."""
    rng, signed = np.random.default_rng(1), NOISY_CLASSES.features * NOISY_CLASSES.targets[:, None]
    sample_indices, w, risks = rng.integers(120, size=(1500, n)), np.zeros((1500, 10)), []
    for t in range(49):
        if t % 8 == 0:
            losses = np.maximum(0, 1 - w @ signed.T)
            risks.append([np.take_along_axis(losses, sample_indices, 1).mean(), losses.mean()])
        a = signed[sample_indices[np.arange(1500), rng.integers(n, size=1500)]]
        w += np.clip(1 - (a * w).sum(axis=1), 0, eta)[:, None] * a
    return np.transpose(risks)


@pytest.mark.parametrize("stop", [2, 3])
def test_mean_gap_equals_risk_difference_and_obeys_bound(stop):
    final_gaps = {}
    for state in iterate_stop_interactions(demos.gap, stop, max_count=4):
        n, eta = state.settings["n"], state.settings["eta"]
        names = ("rival", "population risk", "measured", "bound")
        empirical, population_risk, gap, bound = (
            get_last_mark(state.scene, name) for name in names
        )
        assert [empirical.y, population_risk.y] == approx(
            simulate_hinge_risks(n, eta), abs=0.5 / np.sqrt(SAMPLE_COUNT)
        )
        assert gap.x == approx(eta * np.arange(0, 49, 8))
        assert gap.y == approx(population_risk.y - empirical.y)
        assert find_named_marks(state.scene, "measured", "area")[0].y == approx(
            np.r_[empirical.y, population_risk.y[::-1]]
        )
        assert bound.y == approx(2 * bound.x / n) and bound.x[-1] == gap.x[-1]
        assert np.all((gap.y[1:] > 0) & (gap.y[1:] < 2 * gap.x[1:] / n))
        if eta >= 0.15:
            assert gap.y[-1] - gap.y[-2] < 0.6 * gap.y[1]
        final_gaps[n] = gap.y[-1]
    assert np.all(np.diff([final_gaps[n] for n in sorted(final_gaps)]) < 0)


def test_rademacher_mean_gap_is_half_the_bound():
    for state in iterate_stop_interactions(demos.gap, 4):
        gap, bound = get_last_mark(state.scene, "measured"), get_last_mark(state.scene, "bound")
        assert gap.y == approx(gap.x / state.settings["n"]) and bound.y[-1] == approx(2 * gap.y[-1])


def test_gap_plot_matches_readout():
    for demo in iterate_settings(demos.gap, max_count=2):
        (risks, gaps), (gap, bound, ratio) = demo.scene().plots, get_readout_values(demo)
        population_risk, empirical = (
            find_marks(risks, "line", role)[0].y[-1] for role in (INK, RIVAL)
        )
        assert [gap, bound] == approx(
            [population_risk - empirical, find_marks(gaps, "line", BOUND)[0].y[-1]]
        )
        assert float(ratio) == approx(gap / bound, abs=0.005)


def get_stems(demo):
    plot = demo.scene().plots[0]
    (mark,) = find_marks(plot, "line", CONTEXT)
    return mark.x[1::3], mark.y[1::3], plot


def test_equal_gap_values_share_one_stem():
    positions, heights, _ = get_stems(demos.signed_gap(n=4, w1=0, eta=0.01))
    assert positions == approx([-0.005, 0, 0.005, 0.01])
    assert heights == approx([0.125, 0.375, 0.375, 0.125])


def test_stems_are_distinct_and_sum_to_one():
    for demo in iterate_settings(demos.signed_gap, max_count=20):
        (positions, heights, plot), (mean, bound, _) = get_stems(demo), get_readout_values(demo)
        assert heights.sum() == approx(1) and heights.max() < plot.y.high
        assert np.diff(plot.x.to_pixels(positions)).min() > 0.5
        assert positions @ heights == approx(mean) == demo.start["eta"] / demo.start["n"]
        assert mean == approx(bound / 2)


def compute_mean_absolute_gap(n):
    return binom.pmf(range(n + 1), n, 0.5) @ np.abs(np.linspace(-1, 1, n + 1))


def test_step_size_changes_mean_gap_but_not_mean_absolute_gap():
    for state in iterate_stop_interactions(demos.signed_gap, 3):
        eta = state.settings["eta"]
        assert get_last_mark(state.scene, "measured").x == approx([eta / 100] * 2)
        assert get_last_mark(state.scene, "rival").x == approx([compute_mean_absolute_gap(100)] * 2)
        assert state.readout.numbers["stability bound"] == approx(2 * eta / 100)


def test_mean_absolute_gap_decays_as_inverse_square_root():
    for state in iterate_stop_interactions(demos.signed_gap, 4):
        mean, size, bound = (
            get_last_mark(state.scene, name) for name in ("measured", "rival", "bound")
        )
        assert mean.y == approx(0.01 / mean.x) and bound.y == approx(0.02 / bound.x)
        assert size.y == approx([compute_mean_absolute_gap(int(n)) for n in size.x])
        assert size.y == approx(np.sqrt(2 / np.pi / size.x), rel=0.07)
        assert get_last_mark(state.scene, "rival", "dots").y == approx(
            [compute_mean_absolute_gap(state.settings["n"])]
        )


def test_weighted_sampler_changes_terms_but_not_their_mean():
    signs = np.array(list(itertools.product([1, -1], repeat=10)))
    assert get_last_mark(get_stop_state(demos.skewed, 1).scene, "measured", "dots").y == approx(
        [0.1] * 10
    )
    for state in iterate_stop_interactions(demos.skewed, 4, max_count=3):
        p_1, scene = state.settings["chance"], state.scene
        p = np.r_[p_1, np.full(9, (1 - p_1) / 9)]
        terms = (signs * (signs @ p)[:, None]).mean(axis=0)  # given the sample, E w = −Σ p_k Y_k
        assert get_last_mark(scene, "measured", "dots").y == approx(terms)
        assert get_last_mark(scene, "context").y[1:-1:2] == approx(2 * p)
        assert get_last_mark(scene, "rival").y == approx(2 * get_last_mark(scene, "rival").x)
        assert get_last_mark(scene, "rival", "dots").y == approx([2 * p_1])
        assert [get_last_mark(scene, "bound").y[0], get_last_mark(scene, "gap").y[0]] == approx(
            [0.2, terms.mean()]
        )
        simulated_terms, average = find_named_marks(scene, "simulated", "dots")
        assert simulated_terms.y == approx(terms, abs=0.05)
        assert average.y == approx([0.1], abs=0.015)


@pytest.mark.parametrize("n", [20, 50, 100])
def test_optimal_step_sizes_are_slider_values(n):
    *_, eta_for_bound, measured = get_readout_values(TRADE_OFF(n=n))
    assert eta_for_bound == f"{find_optimal_step_size(n):.2g}"
    assert get_readout_values(TRADE_OFF(n=n, eta=float(eta_for_bound)))[1] <= np.sqrt(1 / n + 2 / n)
    assert (
        get_readout_values(TRADE_OFF(n=n, eta=measured))[0]
        < get_readout_values(TRADE_OFF(n=n, eta=float(eta_for_bound)))[0]
    )


def test_excess_risk_has_interior_minimum_and_obeys_bound():
    terms, scene = get_stop_state(TRADE_OFF, 5).scene, get_stop_state(TRADE_OFF, 6).scene
    measured, bound = get_last_mark(scene, "measured"), get_last_mark(scene, "bound")
    assert bound.y == approx(compute_excess_risk_bound(bound.x, 50))
    assert get_last_mark(terms, "stability").y == approx(bound.x * 49 / 50)
    assert get_last_mark(terms, "rival").y + get_last_mark(terms, "stability").y == approx(bound.y)
    assert np.all(measured.y < compute_excess_risk_bound(measured.x, 50))
    assert measured.y[-7:] == approx(
        [compute_exact_excess_risk(eta) for eta in measured.x[-7:]], abs=0.008
    )
    assert measured.y[0] == approx(0.6 * (1 - 0.6 * 0.005 * 49 / 2), abs=0.002)  # C is inactive
    assert min(measured.y[0], measured.y[-1]) > 2 * measured.y.min()
    for demo, excess in ((TRADE_OFF, 0.154), (demos.trade_off, 0.13)):
        assert get_readout_values(demo)[:2] == approx([excess, 0.243], abs=0.006)
        assert 2 * 0.082 < get_readout_values(demo)[3] < 5 * 0.082
    for state in iterate_stop_interactions(TRADE_OFF, 4):
        dot = get_last_mark(state.scene, "measured", "dots")
        assert dot.y == approx(np.interp(dot.x, measured.x, measured.y))


@pytest.mark.parametrize(("stop", "eta"), [(1, 0.082), (2, 0.01), (3, 1)])
def test_runs_take_proximal_steps_and_reach_optimum_unless_step_is_small(stop, eta):
    for state in iterate_stop_interactions(TRADE_OFF, stop):
        w = np.concatenate(
            [m.y[~np.isnan(m.y)] for m in find_named_marks(state.scene, "run", "line")]
        )
        w = w.reshape(5, 50)
        assert set(get_last_mark(state.scene, "best").y) == {-1}
        down, up = (np.isclose(w[:, 1:], np.clip(w[:, :-1] + s, -1, 1)) for s in (-eta, eta))
        assert np.all(down | up) and down.mean() > 0.65 and not w[:, 0].any()
        assert np.all(w.min(axis=1) > -0.5 if stop == 2 else w.min(axis=1) == -1)


def test_step_size_buttons_preserve_other_settings():
    for button, eta in (("Barely moves", 0.01), ("Overreacts", 1)):
        assert press_buttons(TRADE_OFF, button).start == TRADE_OFF(eta=eta).start


def test_weighted_average_bound_is_attained():
    weights, etas = np.array([0.1, 0.4, 0, 0.2, 0.3]), np.array([0.5, 0.1, 0.3, 0.2])
    tail_weights = 1 - weights.cumsum()[:-1]
    assert enumerate_weighted_difference(weights, etas, n=3) == approx(2 * etas @ tail_weights / 3)
    assert [wrong_answer for wrong_answer, _ in questions.averaged.mistakes] == approx(
        [0.8, 0.4, 0.5]
    )
