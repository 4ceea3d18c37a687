"""Lesson 12, against enumeration, closed forms and general-purpose solvers."""

import itertools
from functools import cache

import numpy as np
import pytest
from scipy import optimize

import course_lib as cl
from course_lib.demos import curvature as demos
from course_lib.demos.curvature import regularized_median
from course_lib.demos.curvature import tanh_network as network
from course_lib.demos.curvature.bias_variance import DECAYS
from course_lib.demos.curvature.distance_growth import ETA, FINAL_MEAN_LABEL, STEP_COUNT, N
from course_lib.demos.curvature.weight_decay_step import START
from course_lib.display.style import BOUND, MEASURED, ON_S, ON_S_PRIME, REPLACED
from course_lib.practice.lessons import curvature as questions
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
    press_buttons,
)


def enumerate_mean_difference(n, etas, mu):
    """Return E Δ on opposite slopes. Each step solves y + μu + (u − w)/η = 0."""
    total = 0.0
    for hits in itertools.product([0, 1], repeat=len(etas)):
        w = np.zeros(2)
        for eta, hit in zip(etas, hits, strict=True):
            w = (w / eta - [1, 1 - 2 * hit]) / (mu + 1 / eta)
        total += abs(w[0] - w[1]) * np.prod(np.where(hits, 1 / n, 1 - 1 / n))
    return total


def enumerate_usual_weight_decay(n, etas, mu):
    """Return E Δ on opposite slopes for the update w ← (1 − ημ)w − η∇ℓ(w)."""

    def take_step(loss, z, w, eta, C):
        return (1 - eta * mu) * w - eta * loss.subgradient(w, z)

    example = cl.examples.opposite_slopes(n)
    runs = cl.enumerate_runs(example.loss, example.pair, etas, update=take_step)
    return runs.loss_difference(example.z).mean


def compute_closed_form_mean(mu, T):
    return 2 / (10 * mu) * (1 - (1 + 0.1 * mu) ** -T) if mu else 0.02 * T


ANSWERS = {
    "three_steps": round(enumerate_mean_difference(5, [0.5] * 3, 2), 9),
    "for_ever": round(
        optimize.brentq(lambda mu: cl.stability_bound(3, 400, [9] * 99, decay=mu) - 0.05, 0.1, 5), 6
    ),
}


def list_claims():
    yield from ("Corollary 13.6 of", "doi.org/10.1017", "arxiv.org/abs/1509.01240")  # citations
    yield r"$n = 5$, $\mu = 2$ and one step of $\eta = 0.5$"
    yield rf"so $\mathbb{{E}}\,\Delta = {enumerate_usual_weight_decay(5, [0.5], 2):g}$"
    yield f"the formula gives ${enumerate_mean_difference(5, [0.5], 2):g}$"
    yield rf"$n = {N}$, $\eta = {ETA}$ and $L = 1$"
    mu = demos.bend.stops[-1].settings["mu"]
    yield (
        rf"At $\mu = {mu}$ a step stretches the distance by only {1 / (1 + 0.1 * mu) - 1:.0%}, yet "
        f"after {STEP_COUNT} steps the mean is ${compute_closed_form_mean(mu, 100):.2f}$, "
        f"where the straight line gave {compute_closed_form_mean(0, 100):g}"
    )
    optimum, half_width = regularized_median.OPTIMUM, regularized_median.HALF_WIDTH
    yield f"between ${optimum - half_width:g}$ and ${optimum + half_width:g}$"
    yield f"Each sample of {get_stop_state(demos.price, 1).settings['n']} targets"
    yield f"{network.UNIT_COUNT} tanh units"
    yield f"{len(network.INPUTS)} points with a Huber loss, for {network.EPOCH_COUNT} epochs"


def get_line_y(scene, name):
    """Return the y coordinates of the last line with this role name."""
    return find_named_marks(scene, name, "line")[-1].y


@pytest.mark.parametrize("mu", [-0.9, -1e-12, 0, 1e-12, 0.3, 5])
def test_bound_is_attained_for_either_sign_of_decay(mu):
    etas, example = [0.5, 1.0, 0.2, 0.7], cl.examples.opposite_slopes(3)
    runs = cl.enumerate_runs(example.loss, example.pair, etas, decay=mu)
    exact = enumerate_mean_difference(3, etas, mu)
    assert runs.loss_difference(example.z).mean == pytest.approx(exact)
    assert cl.stability_bound(1, 3, etas, decay=mu) == pytest.approx(exact)
    assert questions.decayed_bound(1, 3, etas, mu) == pytest.approx(exact)
    assert cl.distance_bounds(1, etas, runs.hits, decay=mu) == pytest.approx(runs.distances)
    assert cl.pathwise_bound(1, etas, runs.hits, decay=mu) == pytest.approx(runs.distances[:, -1])
    assert cl.constant_steps_bound(1, 3, 0.5, 4, decay=mu) == pytest.approx(
        enumerate_mean_difference(3, [0.5] * 4, mu)
    )
    for bound, schedule in [
        (cl.harmonic_steps_bound, cl.harmonic_steps),
        (cl.inverse_sqrt_steps_bound, cl.inverse_sqrt_steps),
    ]:
        assert bound(1, 3, 0.9, 6, decay=mu) >= enumerate_mean_difference(3, schedule(0.9, 6), mu)


def test_harmonic_schedule_weights_all_hits_equally():
    weights = cl.pathwise_bound(1, cl.harmonic_steps(1 / 3, 6), np.eye(6), decay=3) / 2
    assert weights == pytest.approx(1 / (3 * 7))


def test_lemma_holds_for_weakly_convex_losses_and_infeasible_starts():
    rng, grid = np.random.default_rng(0), np.linspace(-1, 2, 6001)
    for _ in range(100):
        eta, starts, shifts = rng.uniform(0.05, 0.9), rng.uniform(-3, 4, 2), rng.uniform(0, 7, 2)
        objectives = np.cos(grid + shifts[:, None]) + (grid - starts[:, None]) ** 2 / (2 * eta)
        G = 2 * abs(np.sin(np.ptp(shifts) / 2))  # and κ = 1
        assert (1 - eta) * np.ptp(grid[objectives.argmin(axis=1)]) <= np.ptp(
            starts
        ) + eta * G + 1e-3


@pytest.mark.parametrize("mu", [-0.4, 0.5, 3])
def test_explicit_steps_on_smooth_losses_obey_same_recursion(mu):
    rng, loss = np.random.default_rng(1), cl.Huber(1.0)
    for _ in range(20):
        a = rng.normal(size=(4, 2))
        a, y = a / np.linalg.norm(a, axis=1, keepdims=True), rng.normal(size=4)  # so L = β = 1
        etas, index_sequence = rng.uniform(0.1, 1.1, 6), rng.integers(3, size=6)  # so ρη ≤ 2
        w, D = np.zeros((2, 2)), 0.0
        for eta, i in zip(etas, index_sequence, strict=True):
            rho, row_indices = 1 / (1 + eta * mu), [i, i or 3]  # S' has row 3 in place of row 0
            slopes = np.clip((rho * w * a[row_indices]).sum(axis=1) - y[row_indices], -1, 1)
            w = np.clip(rho * w - rho * eta * slopes[:, None] * a[row_indices], -1, 1)
            before, D = D, np.linalg.norm(w[0] - w[1])
            assert D - rho * before <= 2 * rho * eta * (i == 0) + 1e-12
    pair = cl.Sample(a[:3], y[:3]).neighbors(0, (a[3], y[3]))
    runs = cl.enumerate_runs(loss, pair, etas, decay=mu, update=cl.subgradient_step)
    assert runs.loss_difference((a[1], y[1])).mean <= enumerate_mean_difference(3, etas, mu)


def test_usual_weight_decay_exceeds_bound_that_library_decay_attains():
    example = cl.examples.opposite_slopes(5)
    runs = cl.enumerate_runs(example.loss, example.pair, [0.5], decay=2, update=cl.subgradient_step)
    assert runs.loss_difference(example.z).mean == pytest.approx(0.1)
    assert runs.guarantee(example.z).value == pytest.approx(0.1)
    assert enumerate_usual_weight_decay(5, [0.5], 2) == pytest.approx(0.2)


def test_mean_distance_matches_closed_form():
    for demo in iterate_settings(demos.bend, max_count=10):
        mu, (run_plot, mean_plot) = demo.start["mu"], demo.scene().plots
        (bound,), (dots,) = (
            find_marks(mean_plot, "line", BOUND),
            find_marks(mean_plot, "dots", MEASURED),
        )
        for mark in (bound, dots):
            assert mark.y == pytest.approx(compute_closed_form_mean(mu, mark.x))
        assert get_readout_values(demo)[1:3] == pytest.approx(
            [compute_closed_form_mean(mu, 100)] * 2
        )
        uniform_bounds = [mark.y[0] for mark in find_named_marks(demo.scene(), "limit", "line")]
        assert uniform_bounds == pytest.approx(
            [compute_closed_form_mean(mu, 1e6)] * 2 if mu > 0 else []
        )
        assert get_line_y(demo.scene(), "no decay") == pytest.approx(0.02 * np.arange(101))

        example, (run,) = cl.examples.opposite_slopes(10), find_marks(run_plot, "line", MEASURED)
        runs = cl.simulate_runs(
            example.loss, example.pair, [0.1] * 100, decay=mu, trials=1, seed=demo.start["seed"]
        )
        assert run.y == pytest.approx(runs.distances[0])
        assert runs.hits[0, find_marks(run_plot, "dots", REPLACED)[0].x.astype(int) - 1].all()


def test_bend_tour_shows_distance_without_and_with_decay():
    for state in iterate_stop_interactions(demos.bend, 1):
        assert {mark.role.name for mark in state.scene.list_marks()} == {"no decay", "replaced"}
        hits = np.isin(np.arange(1, 101), find_named_marks(state.scene, "replaced", "dots")[0].x)
        assert np.diff(get_line_y(state.scene, "no decay")) == pytest.approx(0.2 * hits)
    for state in iterate_stop_interactions(demos.bend, 2):
        D = get_line_y(state.scene, "measured")
        increments = np.diff(get_line_y(state.scene, "no decay"))
        assert D[1:] == pytest.approx((D[:-1] + increments) / (1 + 0.1 * state.settings["mu"]))


def test_bend_tour_shows_uniform_bound_and_all_curvature_signs():
    means = find_named_marks(get_stop_state(demos.bend, 3).scene, "means", "dots")[0].y
    assert np.all(np.diff(means) > 0) and means[-1] == pytest.approx(means[-2], rel=0.01)
    scene = get_stop_state(demos.bend, 4).scene
    assert (
        get_line_y(scene, "bound").max()
        < get_line_y(scene, "limit")[0]
        < get_line_y(scene, "measured").max()
    )
    curvature_signs = set()
    for state in iterate_stop_interactions(demos.bend, 5, max_count=7):
        (curvature_sign,) = set(np.sign(np.diff(get_line_y(state.scene, "bound"), 2).round(10)))
        assert curvature_sign == -np.sign(state.settings["mu"])
        curvature_signs.add(curvature_sign)
    assert curvature_signs == {-1, 0, 1}


@pytest.mark.parametrize("mu", [0.85, 0.9])
def test_formatted_uniform_bound_is_at_least_formatted_mean(mu):
    demo = demos.bend(mu=mu)
    (label,) = find_named_marks(demo.scene(), "limit", "text")
    assert float(demo.readout().format_numbers()[FINAL_MEAN_LABEL]) <= float(label.text.split()[-1])


def test_hit_attains_bound_for_vertically_aligned_starts():
    *_, after, bound = get_readout_values(
        demos.shrink_then_step(kind="hit", across=START[0], up=0.0)
    )
    assert after == pytest.approx(bound) == 0.5 * (1 + 2)


def test_scaling_then_prox_solves_regularized_problem():
    for demo in iterate_settings(demos.shrink_then_step, max_count=12):
        settings, plane_plot = demo.start, demo.scene().plots[0]
        starts = [START, [settings["across"], settings["up"]]]
        targets = [1, 1 - 2 * (settings["kind"] == "hit")]
        ends = []
        for role, start, y in zip((ON_S, ON_S_PRIME), starts, targets, strict=True):
            grids = np.linspace([1, -1.5], [3.5, 1.5], 30001)  # the objective is separable
            objective = (
                np.abs(grids - y) * [0, 1] + (settings["mu"] * grids**2 + (grids - start) ** 2) / 2
            )
            ends.append(grids[objective.argmin(axis=0), [0, 1]])
            (head,) = find_marks(plane_plot, "head", role)
            assert [head.x[1], head.y[1]] == pytest.approx(ends[-1], abs=1e-3)
        rho, before, shrunk, after, bound = get_readout_values(demo)
        assert shrunk == pytest.approx(rho * before)
        assert after == pytest.approx(np.linalg.norm(ends[0] - ends[1]), abs=1e-3)
        assert after <= bound + 1e-12 < demo.scene().plots[1].y.high
    *_, after, bound = get_readout_values(press_buttons(demos.shrink_then_step, "Equality"))
    assert after == pytest.approx(bound)


def get_segment_length(scene, name):
    """Return the Euclidean length of the segment with this role name."""
    segment = find_named_marks(scene, name, "line")[0]
    return np.hypot(np.ptp(segment.x), np.ptp(segment.y))


def test_scaling_is_exact_and_step_obeys_bound():
    for state in iterate_stop_interactions(demos.shrink_then_step, 2):
        rho = 1 / (1 + state.settings["mu"])
        assert get_segment_length(state.scene, "shrunk") == pytest.approx(
            rho * get_segment_length(state.scene, "before")
        )
    for stop, hit in ((3, 0), (4, 1)):
        for state in iterate_stop_interactions(demos.shrink_then_step, stop):
            lengths = [
                get_segment_length(state.scene, name) for name in ("before", "shrunk", "after")
            ]
            bars = [
                find_named_marks(state.scene, name, "area")[0].y.max()
                for name in ("before", "shrunk", "after")
            ]
            assert bars == pytest.approx(lengths)
            assert get_line_y(state.scene, "bound") == pytest.approx((lengths[0] + 2 * hit) / 2)
            assert lengths[2] <= get_line_y(state.scene, "bound")[0] + 1e-9
    (scaled_point,) = find_named_marks(
        get_stop_state(demos.shrink_then_step, 5).scene, "outside", "dots"
    )
    assert [*scaled_point.x, *scaled_point.y] == pytest.approx([1.4 / 2, -1.2 / 2])
    assert not find_named_marks(
        press_buttons(demos.shrink_then_step, "Equality").scene(), "outside", "dots"
    )


@cache
def sample_minimizers(n, mu):
    """Sample ŵ. The prox of a mean absolute loss is the median of the targets and n + 1 constants."""
    targets = np.random.default_rng(0).uniform(-3, 5, (10_000, n))
    fixed = np.broadcast_to(np.linspace(-1, 1, n + 1) / mu, (len(targets), n + 1))
    w = np.median(np.hstack([targets, fixed]), axis=1)
    solved = optimize.minimize_scalar(lambda u: np.abs(u - targets[0]).mean() + mu * u**2 / 2)
    assert w[0] == pytest.approx(solved.x, abs=1e-4)
    return w


def compute_excess_risk(w):
    """Return E|w − y| − E|1 − y| for y uniform on [−3, 5], from the areas of two triangles."""
    return ((w + 3) ** 2 + (5 - w) ** 2) / 16 - 2


def split_band_edges(band):
    low, high = np.split(band.y, 2)
    return low, high[::-1]


@pytest.mark.parametrize("n", [10, 25, 100])
def test_excess_risk_decomposition_matches_simulated_minimizers(n):
    for mu in (0.01, 0.1, 0.4, 5.0):
        demo, w, i = demos.price(n=n, mu=mu), sample_minimizers(n, mu), DECAYS.index(mu)
        scene = demo.scene()
        total = compute_excess_risk(w).mean()
        squared_bias = compute_excess_risk(w.mean())
        drawn = [
            get_line_y(scene, "measured")[i],
            *find_named_marks(scene, "chosen", "dots")[0].y,
            get_readout_values(demo)[3],
        ]
        assert drawn == pytest.approx([total] * 3, rel=0.06)
        for name, ends in (
            ("squared bias", [0, squared_bias]),
            ("variance", [squared_bias, total]),
        ):
            low, high = split_band_edges(find_named_marks(scene, name, "area")[0])
            assert [low[i], high[i]] == pytest.approx(ends, rel=0.05, abs=0.001)
        (bars,) = find_named_marks(scene, "models", "area")
        counts = np.histogram(w + 1e-9, bars.x[::2])[0]
        assert bars.y[1:-1:2] == pytest.approx(counts / len(w), abs=0.02)


def test_larger_decay_reduces_mean_and_variance_of_model():
    moments = {}
    for state in itertools.chain(
        [get_stop_state(demos.price, 1)], iterate_stop_interactions(demos.price, 2)
    ):
        (bars,) = find_named_marks(state.scene, "models", "area")
        centers, probabilities = (bars.x[:-2:2] + bars.x[2::2]) / 2, bars.y[1:-1:2]
        mean = centers @ probabilities
        moments[state.settings["mu"]] = mean, (centers - mean) ** 2 @ probabilities
        assert find_named_marks(state.scene, "best", "line")[0].x == pytest.approx(1)
    means, variances = np.transpose([moments[mu] for mu in sorted(moments)])
    assert np.all(np.diff(means) < 0) and np.all(np.diff(variances) < 0)
    assert means[[0, -1]] == pytest.approx([1, 0], abs=0.05) and variances[0] > 0.5
    assert not find_named_marks(get_stop_state(demos.price, 1).scene, "origin", "line")


def test_excess_risk_has_visible_interior_minimum():
    scene = get_stop_state(demos.price, 3).scene
    squared_bias, total = split_band_edges(find_named_marks(scene, "variance", "area")[0])
    assert squared_bias[0] < total[0] / 10 and squared_bias[-1] > 0.9 * total[-1]
    axis = scene.plots[1].y
    assert np.all(axis.to_pixels(total.min()) - axis.to_pixels(total[[0, -1]]) > axis.length / 6)


def test_bound_exceeds_excess_risk_and_optimal_decay_decreases_with_n():
    minima = {}
    for state in itertools.chain(
        iterate_stop_interactions(demos.price, 4), iterate_stop_interactions(demos.price, 5)
    ):
        n, mu, scene = state.settings["n"], state.settings["mu"], state.scene
        risk_curve, bound = (
            find_named_marks(scene, name, "line")[0] for name in ("measured", "bound")
        )
        assert get_line_y(scene, "bias") == pytest.approx(bound.x / 2)
        assert get_line_y(scene, "stability") == pytest.approx(2 / (bound.x * n))
        assert bound.y == pytest.approx(bound.x / 2 + 2 / (bound.x * n))
        assert bound.y.min() == pytest.approx(2 / n**0.5, rel=0.01)
        assert np.all(4 * risk_curve.y < np.interp(risk_curve.x, bound.x, bound.y))
        assert risk_curve.y.max() < scene.plots[0].y.high
        for handle_position in scene.handle_positions:
            assert (handle_position.x, handle_position.y) == pytest.approx(
                (mu, mu / 2 + 2 / (mu * n))
            )
        minima[n] = [[curve.x[curve.y.argmin()], curve.y.min()] for curve in (risk_curve, bound)]
        if minimum_markers := find_named_marks(scene, "minimum", "dots"):
            assert np.array([[m.x[0], m.y[0]] for m in minimum_markers]) == pytest.approx(
                np.array(minima[n]), rel=0.06
            )
    assert len(minima) == 5 and minimum_markers
    assert np.all(np.diff([minima[n] for n in sorted(minima)], axis=0) < 0)


def compute_network_output(w, x):
    return sum(output_weight * np.tanh(slope * x + offset) for slope, offset, output_weight in w.T)


@pytest.mark.parametrize("both_layers", [True, False])
def test_network_update_matches_numerical_gradient(both_layers):
    index_sequence, w = network.train_coupled_networks(0, both_layers)
    for t in (0, 50, 399):

        def compute_loss(flat_weights, i=index_sequence[t]):
            r = abs(
                compute_network_output(flat_weights.reshape(3, -1), network.INPUTS[i])
                - network.TARGETS[1, i]
            )
            return r**2 / 2 if r < 0.5 else (r - 0.25) / 2

        gradient = optimize.approx_fprime(w[t, :, 1].ravel(), compute_loss).reshape(3, -1)
        gradient[:2] *= both_layers
        assert (w[t, :, 1] - w[t + 1, :, 1]) / network.ETA == pytest.approx(gradient, abs=1e-5)


def test_plotted_curves_match_network_outputs():
    _, w = network.train_coupled_networks(demos.twin_networks.start["seed"], True)
    for state in iterate_stop_interactions(demos.twin_networks, 1):
        for i, name in enumerate(("run", "twin")):
            (curve,) = find_named_marks(state.scene, name, "line")
            assert curve.y == pytest.approx(
                compute_network_output(w[10 * state.settings["epoch"], :, i], curve.x)
            )
        on_S, on_S_prime = find_named_marks(state.scene, "replaced", "dots")[0].y
        assert on_S == -on_S_prime > 0


@pytest.mark.parametrize("stop", [2, 3, 4])
def test_shared_steps_expand_only_without_convexity(stop):
    assert network.ETA * network.UNIT_COUNT < 2
    for state in iterate_stop_interactions(demos.twin_networks, stop):
        T = 10 * state.settings["epoch"]
        index_sequence, w = network.train_coupled_networks(state.settings["seed"], stop != 3)
        D = [np.linalg.norm(weights[:, 0] - weights[:, 1]) for weights in w[: T + 1]]
        assert get_line_y(state.scene, "measured") == pytest.approx(D)
        expansive_steps = [
            t + 1
            for t in range(T)
            if index_sequence[t] != network.REPLACED_INDEX and D[t + 1] > D[t] + 1e-12
        ]
        assert [
            x for mark in find_named_marks(state.scene, "rival", "line") for x in mark.x[::3]
        ] == expansive_steps
        assert list(state.readout.numbers.values()) == [0.9 * T, len(expansive_steps)]
        if stop == 3:
            assert not expansive_steps
        elif T == 400:
            assert 20 < len(expansive_steps) < 180 and D[-1] < 3
