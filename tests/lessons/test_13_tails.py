"""Lesson 13, against SciPy's distributions, quadrature and enumeration."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, stats

import course_lib as cl
from course_lib.demos import tails as demos
from course_lib.demos.common import SAMPLERS
from course_lib.demos.tails import distinguishing_game
from course_lib.demos.tails.privacy import SENSITIVITY
from course_lib.display.style import BOUND, MEASURED, ON_S, ON_S_PRIME, RIVAL, TEST_POINT
from course_lib.practice.lessons import tails as questions
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
    press_buttons,
)

HIT_DISTRIBUTION = stats.binom(500, 0.01)


def integrate_delta(sigma, epsilon, shifts=(0.1,), probabilities=(1,)):
    """Return ∫(p − e^ε p')₊, with p a mixture of Gaussians and p' a Gaussian at 0."""
    x = np.linspace(-10 * sigma, max(shifts) + 10 * sigma, 40_001)
    p = np.dot(probabilities, stats.norm.pdf(x, np.c_[list(shifts)], sigma))
    return np.trapezoid(np.maximum(0, p - math.exp(epsilon) * stats.norm.pdf(x, 0, sigma)), x)


def compute_advantage(sigma):
    return 2 * stats.norm.cdf(0.05 / sigma) - 1


def format_scientific(value):
    mantissa, exponent = f"{value:.1e}".split("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}"


SIGMA = optimize.brentq(lambda sigma: integrate_delta(sigma, 0.5) - 1e-5, 0.1, 2)
ANSWERS = {
    "one_run": round(2 * 2**2 * 0.01 * ((math.e - 1) * 400 / 200 + math.log(1000)), 4),
    "noise": round(round(SIGMA / 0.1, 2) * 2 * 2 * 0.005 * math.ceil(2500 / 1000), 4),
}


def list_claims():
    yield from (
        f"arxiv.org/abs/{paper}"
        for paper in ("1902.10710", "1910.07833", "1606.04722", "1805.06530")
    )
    yield f"A run has {HIT_DISTRIBUTION.mean():g} hits on average"
    yield (
        rf"$\delta = 0.01$. Markov's inequality allows {HIT_DISTRIBUTION.mean() / 0.01:g} hits, "
        f"and the theorem allows ${(math.e - 1) * 5 + math.log(100):.1f}$. "
        f"The truth is that 99% of runs have at most {HIT_DISTRIBUTION.ppf(0.99):g}"
    )
    index_sequences = list(itertools.product([1, 2], repeat=2))
    table = np.array([[t.count(1), t.count(2), max(map(t.count, t))] for t in index_sequences])
    for index_sequence, row in zip(index_sequences, table, strict=True):
        yield "| {}, {} | {} | {} | {} |".format(*index_sequence, *row)
    yield "| Mean | {:g} | {:g} | {:g} |".format(*table.mean(axis=0))
    yield r"$L = 1$ and $\eta = 0.01$, trained for five epochs"  # checked on the bars below
    yield "at least 99% of sequences"
    separation = np.linalg.norm(np.subtract(*distinguishing_game.train_candidate_models()))
    yield rf"$\eta = {distinguishing_game.ETAS[0]}$. The two models end ${separation:g}$ apart"
    assert separation == pytest.approx(SENSITIVITY)
    yield f"which are ${separation:g}$ apart"
    yield f"right about {10 * stats.norm.cdf(0.5):.0f} times in 10"
    yield (
        f"At $σ = {7 * separation:g}$, seven times the distance between the models, $ε = 0.5$ has $δ$ near "
        f"$10^{{{math.log10(integrate_delta(0.7, 0.5)):.0f}}}$"
    )
    yield (
        rf"$s = {2 * 0.05:g}$. To reach $\varepsilon = 0.5$ and $\delta = 10^{{-5}}$ we need "
        rf"$\sigma = {SIGMA:.3f}$"
    )
    yield f"length is about ${np.linalg.norm(distinguishing_game.train_candidate_models()[0]):.1f}$"
    yield rf"$\eta = 0.05$, and add noise with $\sigma = {SIGMA:.3f}$"
    yield rf"$\varepsilon = 0.5$ gives $\delta = 10^{{{math.log10(integrate_delta(SIGMA, 0.5)):.0f}}}$"
    shifts, probabilities = 0.1 * np.arange(21), stats.binom.pmf(range(21), 20, 0.05)
    averaged = probabilities @ [integrate_delta(SIGMA, 0.5, [shift]) for shift in shifts]
    yield rf"The result is $\delta = {format_scientific(averaged)}$"
    yield f"It is ${format_scientific(integrate_delta(SIGMA, 0.5, shifts, probabilities))}$"
    yield r"\log(1.25/\delta)"
    yield f"${0.1 * math.sqrt(2 * math.log(1.25e5)) / 0.5:.3f}$ in our example, against ${SIGMA:.3f}$"


def test_prediction_numbers_match_binomial_distribution():
    assert round(HIT_DISTRIBUTION.sf(19) * 1e7) == 3
    assert 1 / HIT_DISTRIBUTION.sf(10) == pytest.approx(75, abs=1)
    max_hit_counts = np.random.default_rng(0).multinomial(500, [0.01] * 100, 4000).max(axis=1)
    assert np.median(max_hit_counts) == 11
    assert np.mean(max_hit_counts >= 10) > 0.9
    assert f"{stats.norm.sf(0.5):.2f}" in questions.hiding.solution


@pytest.mark.parametrize("mu", [-0.5, 0, 2])
def test_tail_bounds_and_sensitivity_match_enumeration(mu):
    example, etas = cl.examples.opposite_slopes(3, L=2), [0.3, 0.5, 0.1, 0.2, 0.1, 0.6, 0.4]
    runs = cl.enumerate_runs(example.loss, example.pair, etas, decay=mu)
    differences = runs.loss_difference(example.z).values
    for level in np.linspace(0.01, differences.max(), 20):
        probability = runs.probabilities @ (differences >= level)
        assert probability <= cl.tail_bound(2, 3, etas, level, decay=mu) + 1e-12
    for delta in (0.9, 0.5, 0.1, 0.01):
        limit = cl.high_probability_bound(2, 3, etas, delta, decay=mu)
        assert runs.probabilities @ (differences > limit) <= delta
    shuffled = cl.enumerate_runs(
        example.loss, example.pair, etas, decay=mu, sampler=cl.Reshuffling()
    )
    assert cl.sensitivity(2, 3, etas, decay=mu) == pytest.approx(shuffled.distances[:, -1].max())
    assert questions.sensitivity(2, 3, etas) == pytest.approx(cl.sensitivity(2, 3, etas))


@pytest.mark.parametrize(("loss", "smoothness"), [(cl.Huber(1.0), 1), (cl.Logistic(), 1 / 4)])
@pytest.mark.parametrize("C", [cl.Reals(), cl.Ball(0.7)])
def test_bounds_hold_for_short_explicit_steps_on_smooth_losses(loss, smoothness, C):
    rng = np.random.default_rng(0)
    for eta in np.array([0.1, 1, 2]) / smoothness:
        angles, y = rng.uniform(0, 2 * np.pi, 5), rng.choice([-1, 1], 5)
        a = np.c_[np.cos(angles), np.sin(angles)]  # unit rows, so L = 1
        pair, z, etas = cl.Sample(a[:3], y[:3]).neighbors(0, (a[3], y[3])), (a[4], y[4]), [eta] * 5
        options = {"update": cl.subgradient_step, "C": C}
        runs = cl.enumerate_runs(loss, pair, etas, **options)
        assert np.all(runs.distances[:, -1] <= 2 * eta * runs.hits.sum(axis=1) + 1e-12)
        bound = cl.high_probability_bound(1, 3, etas, delta=0.5)
        assert runs.probabilities @ (runs.loss_difference(z).values > bound) <= 0.5
        shuffled = cl.enumerate_runs(loss, pair, etas, sampler=cl.Reshuffling(), **options)
        assert shuffled.distances[:, -1].max() <= cl.sensitivity(1, 3, etas) + 1e-12


@pytest.mark.parametrize(
    ("loss", "eta"), [(cl.Absolute(), 1), (cl.Huber(1.0), 4)], ids=["nonsmooth", "long steps"]
)
def test_other_explicit_steps_can_exceed_sensitivity(loss, eta):
    # The hit separates the runs along one axis, and a shared step overshoots along the other.
    pair = cl.Sample([[0.96, 0.28], [0, 1]], [9, 0]).neighbors(0, ([0.96, 0.28], -9))
    runs = cl.enumerate_runs(
        loss, pair, [eta] * 2, sampler=cl.Reshuffling(), update=cl.subgradient_step
    )
    assert runs.distances[:, -1].max() > 1.1 * cl.sensitivity(1, 2, [eta] * 2)


def test_gaussian_calibration_matches_quadrature():
    for epsilon, delta in itertools.product([0, 0.1, 1, 8], [0.3, 1e-3, 1e-9]):
        if epsilon or delta > 1e-6:
            sigma = cl.gaussian_sigma(0.1, epsilon, delta)
            assert integrate_delta(sigma, epsilon) == pytest.approx(delta, rel=1e-3)
            assert cl.gaussian_delta(0.1, sigma, epsilon) == pytest.approx(delta)
            advantage_bound = (math.expm1(epsilon) + 2 * delta) / (math.exp(epsilon) + 1)
            assert advantage_bound >= compute_advantage(sigma) - 1e-12


def test_chernoff_bound_holds_only_for_independent_indices():
    for demo in iterate_settings(demos.tail, max_count=10):
        T, j, (pmf_plot, tail_plot) = demo.start["T"], demo.start["j"], demo.scene().plots
        exact, markov, chernoff = (
            find_marks(tail_plot, "line", r)[0] for r in (MEASURED, RIVAL, BOUND)
        )
        thresholds = np.maximum(exact.x, T / 100)
        assert chernoff.y == pytest.approx(
            np.exp(thresholds - T / 100) * (T / 100 / thresholds) ** thresholds, rel=1e-9, abs=0
        )
        assert markov.y == pytest.approx(T / 100 / thresholds)
        assert np.all(exact.y <= markov.y + 1e-9)
        if demo.start["sampler"] == "with replacement":
            assert exact.y == pytest.approx(stats.binom.sf(exact.x - 1, T, 0.01), rel=1e-6, abs=0)
            assert np.all(exact.y <= chernoff.y * (1 + 1e-9))
            assert find_marks(pmf_plot, "area", MEASURED)[0].y.sum() / 2 == pytest.approx(
                exact.y[j], abs=1e-3
            )
        else:
            assert exact.y[1:] == pytest.approx(0.01)
            assert exact.y[-1] > chernoff.y[-1]
        assert get_readout_values(demo)[1] == (exact.y[j] if exact.y[j] > 1e-10 else "below 1e−10")


def test_tail_tour_reveals_exact_tail_after_markov_bound():
    for state in iterate_stop_interactions(demos.tail, 1):
        assert not find_named_marks(state.scene, "measured", "line") + find_named_marks(
            state.scene, "bound", "line"
        )
        assert find_named_marks(state.scene, "rival", "dots")[0].y == pytest.approx(
            min(1, 5 / state.settings["j"])
        )
    for state in iterate_stop_interactions(demos.tail, 2):
        body, tail = (
            find_named_marks(state.scene, name, "area")[0].y[1:-1:2]
            for name in ("context", "shaded")
        )
        assert len(body) == state.settings["j"]
        assert np.r_[body, tail] == pytest.approx(HIT_DISTRIBUTION.pmf(range(31)))
    for state in iterate_stop_interactions(demos.tail, 3):
        assert np.all(
            np.diff(np.log(find_named_marks(state.scene, "measured", "line")[0].y), 2) < 0
        )
        for dot in find_named_marks(state.scene, "measured", "dots"):
            assert dot.y == pytest.approx(HIT_DISTRIBUTION.sf(state.settings["j"] - 1))
    for state in itertools.chain(
        iterate_stop_interactions(demos.tail, 4), iterate_stop_interactions(demos.tail, 5)
    ):
        exact_tail, bound = (
            find_named_marks(state.scene, name, "line")[0].y for name in ("measured", "bound")
        )
        assert np.all(exact_tail <= bound * (1 + 1e-9)) == (
            state.settings["sampler"] == "with replacement"
        )


def get_bar_heights(scene, name):
    """Map the one-based index of each bar with this role name to its height."""
    (area,) = find_named_marks(scene, name, "area")
    return dict(zip(np.rint(area.x[1::4] + 0.4).astype(int), area.y[1::4], strict=True))


def compute_reference_differences(n, epochs, sampler, seed):
    """Return Δ for each replaced index, from SGD on opposite slopes with the demo's indices."""
    index_sequence = SAMPLERS[sampler].draw(n, epochs * n, seed=seed)[0]
    w, w_prime = 0.0, np.zeros(n)
    for i in index_sequence:
        w, w_prime = w - 0.01, w_prime - 0.01 * np.where(np.arange(n) == i, -1, 1)
    return np.abs(w - w_prime)


@pytest.mark.parametrize("stop", range(1, 7))
def test_bars_average_to_bound_and_gamma_is_their_maximum(stop):
    for state in iterate_stop_interactions(demos.every_index, stop):
        scene, n, epochs = state.scene, state.settings["n"], state.settings["epochs"]
        expected = compute_reference_differences(**state.settings)
        assert find_named_marks(scene, "bound", "line")[0].y == pytest.approx(expected.mean())
        assert stop == 6 or epochs == 5
        if stop <= 2:
            assert get_bar_heights(scene, "first") == pytest.approx({1: expected[0]})
        if stop >= 2:
            assert get_bar_heights(scene, "measured") == pytest.approx(
                dict(enumerate(expected, start=1))
            )
        if stop >= 3:
            ((k, gamma),) = get_bar_heights(scene, "replaced").items()
            assert [gamma, expected[k - 1]] == pytest.approx([expected.max()] * 2)
            assert get_readout_values(demos.every_index(**state.settings))[:2] == pytest.approx(
                [expected.mean(), gamma]
            )
        if stop == 5:
            limit = find_named_marks(scene, "rival", "line")[0].y[0]
            assert limit == pytest.approx(0.02 * ((math.e - 1) * epochs + math.log(100 * n)))
            assert n * stats.binom.sf(limit / 0.02, epochs * n, 1 / n) <= 0.01
        if stop == 6:
            assert expected == pytest.approx(0.02 * epochs)


def test_typical_index_sequence_has_median_maximum_hit_count():
    assert [
        *get_bar_heights(get_stop_state(demos.every_index, 4).scene, "replaced").values()
    ] == pytest.approx([0.22])


@pytest.mark.parametrize(("stop", "ratio"), [(2, 1 / 5), (3, 5), (4, 1)])
def test_game_circles_and_bisector_match_stop_text(stop, ratio):
    (separation,) = find_named_marks(get_stop_state(demos.guess, 1).scene, "apart", "line")
    models = np.c_[separation.x, separation.y]
    D = np.hypot(np.ptp(separation.x), np.ptp(separation.y))
    assert models == pytest.approx(distinguishing_game.train_candidate_models())
    for state in iterate_stop_interactions(demos.guess, stop, max_count=2):
        for model, circle in zip(
            models, find_named_marks(state.scene, "noise", "line"), strict=True
        ):
            assert np.hypot(circle.x - model[0], circle.y - model[1]) == pytest.approx(
                2 * ratio * D
            )
        lines = find_named_marks(state.scene, "halfway", "line")
        assert len(lines) == (stop == 4)
        for line in lines:
            distances_to_S, distances_to_S_prime = (
                np.hypot(line.x - x, line.y - y) for x, y in models
            )
            assert distances_to_S == pytest.approx(distances_to_S_prime)
    rounds = [
        distinguishing_game.sample_round(0, state.settings["sigma"], round_index)
        for round_index in range(500)
    ]
    inside = [math.dist(models[secret], release) < 2 * ratio * D for secret, release in rounds]
    assert np.mean(inside) == pytest.approx(stats.chi2.cdf(4, 2), abs=0.05)


def test_game_models_do_not_depend_on_index_order():
    example = cl.examples.two_clouds(distinguishing_game.N)
    runs = cl.simulate_runs(
        example.loss, example.pair, distinguishing_game.ETAS, sampler=cl.Reshuffling()
    )
    assert np.allclose(
        np.stack([runs.w, runs.w_prime], axis=1), distinguishing_game.train_candidate_models()
    )


def test_only_released_point_depends_on_secret(monkeypatch):
    views, sample_round = [], distinguishing_game.sample_round
    for secret in (0, 1):

        def sample_round_with_fixed_secret(seed, sigma, round_index, secret=secret):
            original_secret, released = sample_round(seed, sigma, round_index)
            return secret if round_index == 2 else original_secret, released

        monkeypatch.setattr(distinguishing_game, "sample_round", sample_round_with_fixed_secret)
        views.append(press_buttons(demos.guess, "Guess S", "Guess S′").create_state().render_view())
    assert views[0] == views[1]


def test_secrets_are_independent_across_noise_levels():
    secrets_match = [
        distinguishing_game.sample_round(13, 0.01, round_index)[0]
        == distinguishing_game.sample_round(13, 0.5, round_index)[0]
        for round_index in range(400)
    ]
    assert np.mean(secrets_match) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("sigma", [0.02, 0.05, 0.5])
def test_nearest_model_rule_attains_optimal_advantage(sigma):
    secrets, released = zip(
        *(distinguishing_game.sample_round(0, sigma, round_index) for round_index in range(3000)),
        strict=True,
    )
    nearer = np.linalg.norm(
        np.array(released)[:, None] - distinguishing_game.train_candidate_models(), axis=2
    ).argmin(axis=1)
    assert 2 * np.mean(nearer == secrets) - 1 == pytest.approx(compute_advantage(sigma), abs=0.06)
    (curve,) = find_marks(demos.guess(sigma=sigma).scene().plots[1], "line", BOUND)
    assert curve.y == pytest.approx(compute_advantage(curve.x))
    assert get_readout_values(demos.guess(sigma=sigma))[2] == pytest.approx(
        compute_advantage(sigma)
    )


def test_score_is_stored_per_noise_level():
    game = demos.guess(sigma=0.01)
    for round_index in range(8):  # at σ = 0.01, the release's y coordinate identifies the sample
        (release,) = find_marks(game.scene().plots[0], "dots", TEST_POINT)
        is_guess_S = (release.y[0] > distinguishing_game.train_candidate_models()[:, 1].mean()) == (
            round_index > 1
        )
        game = press_buttons(game, "Guess S" if is_guess_S else "Guess S′")
        assert game.readout().note.startswith("Correct" if round_index > 1 else "Wrong")
    assert get_readout_values(game)[:2] == ["6 of 8", 0.5]
    interval = stats.binomtest(6, 8).proportion_ci(method="wilson")
    (stem,) = find_marks(game.scene().plots[1], "line", MEASURED)
    assert stem.y[:2] == pytest.approx(2 * np.array(interval) - 1, abs=1e-4)
    assert get_readout_values(game(sigma=0.5))[0] == "0 of 0"
    assert get_readout_values(press_buttons(demos.guess, "Guess S", "Reset"))[0] == "0 of 0"


def test_shaded_area_equals_delta():
    for demo in iterate_settings(demos.excess_area, max_count=10):
        densities = demo.scene().plots[0]
        delta = integrate_delta(demo.start["sigma"], demo.start["epsilon"])
        for role in (ON_S, ON_S_PRIME):
            (line,) = find_marks(densities, "line", role)
            assert np.trapezoid(line.y, line.x) == pytest.approx(1, abs=1e-3)
        shaded = sum(-np.trapezoid(area.y, area.x) for area in find_marks(densities, "area"))
        assert shaded == pytest.approx(delta, abs=1e-3)
        assert get_readout_values(demo)[1] == (
            pytest.approx(delta, rel=1e-3) if delta > 1e-10 else "below 1e−10"
        )


@pytest.mark.parametrize("stop", range(1, 6))
def test_privacy_tour_matches_densities_and_delta(stop):
    for state in iterate_stop_interactions(demos.excess_area, stop, max_count=4):
        scene, sigma, epsilon = state.scene, state.settings["sigma"], state.settings["epsilon"]
        curves = [("run", 0.1, 1), ("twin", 0, 1), ("bound", 0, math.exp(epsilon))]
        for name, center, factor in curves[: 2 if stop < 3 else 3]:
            (line,) = find_named_marks(scene, name, "line")
            assert line.y == pytest.approx(factor * stats.norm.pdf(line.x, center, sigma))
        if stop >= 2:
            (area,) = find_named_marks(scene, "shaded", "area")
            delta = compute_advantage(sigma) if stop == 2 else integrate_delta(sigma, epsilon)
            assert -np.trapezoid(area.y, area.x) == pytest.approx(delta, abs=1e-3)
        if stop >= 4:
            (curve,) = find_named_marks(scene, "measured", "line")
            expected_deltas = [integrate_delta(sigma, x) for x in curve.x[::20]]
            assert curve.y[::20] == pytest.approx(expected_deltas, rel=1e-3, abs=1e-11)
            for dot in find_named_marks(scene, "measured", "dots"):
                assert [*dot.x, *dot.y] == pytest.approx([epsilon, delta], rel=1e-3)
