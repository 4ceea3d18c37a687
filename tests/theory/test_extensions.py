"""Weight decay, batches, averages, tails and privacy."""

import math
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats

import course_lib as cl
from course_lib.theory.tails import compute_binomial_pmf
from tests.catalogue import LOSSES, SETS, create_random_pair, create_random_sample


def enumerate_opposite_slopes(n, etas, **options):
    example = cl.examples.opposite_slopes(n)
    runs = cl.enumerate_runs(example.loss, example.pair, etas, **options)
    return runs, runs.loss_difference(example.z)


@pytest.mark.parametrize(
    ("mu", "expected"), [(2, [0.1, 0.15, 0.175, 0.1875]), (-1, [0.4, 1.2, 2.8, 6])]
)
def test_decay_bound_is_attained_on_opposite_slopes(mu, expected):
    for T, value in enumerate(expected, start=1):
        runs, difference = enumerate_opposite_slopes(5, [0.5] * T, decay=mu)
        assert difference.mean == approx(value) == runs.guarantee().value
        assert cl.stability_bound(1, 5, runs.etas, decay=mu) == approx(value)
        assert cl.constant_steps_bound(1, 5, 0.5, T, decay=mu) == approx(value)
        assert cl.distance_bounds(1, runs.etas, runs.hits, decay=mu) == approx(runs.distances)


@pytest.mark.parametrize("mu", [1.5, -0.8])
def test_decay_step_matches_cvxpy(mu, cp):
    a, w1, u = np.array([1.0, -2.0]), np.array([0.5, 0.6]), cp.Variable(2)
    objective = cp.abs(a @ u - 3) + (mu + 2) / 2 * cp.sum_squares(u) - 2 * w1 @ u
    cp.Problem(cp.Minimize(objective), [cp.norm(u) <= 1]).solve("CLARABEL")
    path = cl.train_many(
        cl.Absolute(), cl.Sample([a], [3]), [[0]], [0.5], C=cl.Ball(1), w1=w1, decay=mu
    )
    assert path[0, 1] == approx(u.value, abs=1e-4)


@pytest.mark.parametrize("mu", [0, 1e-300, 1e-18, -1e-13, 1e-7, 0.3, -0.3])
def test_bounds_are_accurate_as_the_decay_vanishes(mu):
    distance = Fraction(0)
    for _ in range(20):
        distance = (distance + Fraction(2, 70)) / (1 + Fraction(mu) / 10)
    assert cl.stability_bound(1, 7, [0.1] * 20, decay=mu) == approx(float(distance), rel=1e-13)
    assert cl.constant_steps_bound(1, 7, 0.1, 20, decay=mu) == approx(float(distance), rel=1e-13)
    for name in ("harmonic", "horizon", "inverse_sqrt"):
        bound = cl.stability_bound(1, 7, getattr(cl, f"{name}_steps")(1, 30), decay=mu)
        assert (
            bound * (1 - 1e-12)
            <= getattr(cl, f"{name}_steps_bound")(1, 7, 1, 30, decay=mu)
            < 2.5 * bound
        )


@pytest.mark.parametrize("C", SETS, ids=repr)
@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_pathwise_bound_holds_for_all_options(loss, C):
    rng = np.random.default_rng(0)
    for decay, batch, average in [(0.7, 1, False), (-0.6, 3, False), (0, 2, True), (-0.3, 1, True)]:
        pair, z, etas = (
            create_random_pair(rng, 4, 3),
            create_random_sample(rng, 1, 3)[0],
            rng.uniform(0.1, 1, 8),
        )
        runs = cl.simulate_runs(
            loss, pair, etas, C=C, decay=decay, batch=batch, average=average, trials=60
        )
        L = loss.lipschitz(pair.S, pair.S_prime, z)
        limit = cl.pathwise_bound(L, etas, runs.hits, decay=decay, average=average)
        assert np.all(runs.loss_difference(z).values <= limit + 1e-9)


@pytest.mark.parametrize(
    ("sampler", "batch", "variance"),
    [
        (cl.WithReplacement(), 1, 3 / 8),
        (cl.WithReplacement(), 2, 3 / 16),
        (cl.WithReplacement(), 4, 3 / 32),
        (cl.Reshuffling(), 4, 0),
    ],
)
def test_batching_preserves_mean_and_reduces_variance(sampler, batch, variance):
    runs, difference = enumerate_opposite_slopes(4, [0.5, 0.5], sampler=sampler, batch=batch)
    assert difference.mean == approx(0.5)
    assert runs.probabilities @ (difference.values - 0.5) ** 2 == approx(variance)


def test_batch_step_is_mean_of_single_steps():
    S = cl.Sample(np.ones(3), [0, 0, 3])
    assert cl.train_many(cl.Absolute(), S, [[0, 1, 2]], [1], sampler=cl.Reshuffling(), batch=3)[
        0, 1
    ] == approx(1 / 3)
    p = [[0.9, 0.1], [0.2, 0.8]]
    assert enumerate_opposite_slopes(2, [1, 0.1], sampler=cl.Weighted(p), batch=2)[
        1
    ].mean == approx(2 * (0.9 + 0.02))


def test_averaged_iterate_attains_bound():
    runs, difference = enumerate_opposite_slopes(3, [0.3] * 4, average=True, keep_paths=True)
    assert runs.w == approx(runs.paths[0, :, :-1].mean(axis=1))
    assert difference.mean == approx(0.3) == cl.stability_bound(1, 3, runs.etas, average=True)
    runs, difference = enumerate_opposite_slopes(3, [0.3, 0.1, 0.2, 0.4], average=True, decay=0.8)
    assert difference.mean == approx(runs.guarantee().value)
    estimate = cl.simulate_runs(cl.Linear(), runs.pair, [0.3] * 4, average=True).final_distance()
    assert estimate.low < 0.3 < estimate.high < 0.33


@pytest.mark.parametrize(
    ("loss", "eta", "options", "bound", "name"),
    [
        (cl.Hinge(), 9, {"update": cl.prox_step}, cl.stability_bound, "the theorem"),
        (cl.Hinge(), 0.001, {}, cl.explicit_bound, "explicit"),
        (cl.Huber(1), 0.5, {}, cl.stability_bound, "smooth"),
        (cl.Huber(1), 0.51, {}, cl.explicit_bound, "explicit"),
        (cl.Logistic(), 2, {"batch": 2}, cl.stability_bound, "smooth"),
        (cl.Hinge(), 1, {"batch": 2}, None, "no bound"),
        (cl.Hinge(), 0.1, {"decay": 1}, None, "no bound"),
        (cl.Huber(1), 0.5, {"decay": -0.1}, None, "no bound"),
        (cl.Huber(1), 1, {"decay": 1}, lambda *_: 1.75, "smooth losses, with decay"),
        (cl.Squared(), 0.1, {"update": cl.prox_step}, None, "not Lipschitz"),
        (cl.Hinge(), 1, {"update": lambda *arguments: cl.prox_step(*arguments)}, None, "no bound"),
        (
            cl.Hinge(),
            1,
            {"update": cl.prox_step, "sampler": cl.Weighted([0.7, 0.1, 0.1, 0.1])},
            lambda *_: 16.8,
            "coordinate",
        ),
    ],
)
def test_guarantee_selects_applicable_bound(loss, eta, options, bound, name):
    pair, etas = cl.Sample([2, 1, 1, 1], np.ones(4)).neighbors(0, ([1], -1)), np.full(3, eta)
    guarantee = cl.simulate_runs(
        loss, pair, etas, trials=2, **{"update": cl.subgradient_step} | options
    ).guarantee()
    assert guarantee.value == approx(bound(2, 4, etas) if bound else math.inf)
    assert name in repr(guarantee)


@pytest.mark.parametrize("C", SETS, ids=repr)
@pytest.mark.parametrize("loss", [cl.Linear(), cl.Logistic(), cl.Huber(0.7)], ids=repr)
def test_explicit_steps_on_smooth_losses_obey_the_bound_with_decay(loss, C):
    rng, bounded_count = np.random.default_rng(0), 0
    for decay, batch, average in [(2, 1, False), (-0.5, 1, False), (1, 2, True)] * 4:
        pair, z, etas = (
            create_random_pair(rng, 3, 3),
            create_random_sample(rng, 1, 3)[0],
            rng.uniform(0, 0.5, 3),
        )
        options = {"decay": decay, "average": average}
        runs = cl.enumerate_runs(
            loss, pair, etas, update=cl.subgradient_step, C=C, batch=batch, **options
        )
        if (bound := runs.guarantee(z).value) < math.inf:
            limits = cl.pathwise_bound(
                loss.lipschitz(pair.S, pair.S_prime, z), etas, runs.hits, **options
            )
            assert np.all(runs.loss_difference(z).values <= limits + 1e-9)
            assert bound == approx(runs.probabilities @ limits)
            bounded_count += 1
    assert bounded_count >= 3


def test_explicit_steps_can_exceed_the_sensitivity():
    example = cl.examples.wedge(16)
    arguments = example.loss, example.pair, np.ones(257)
    limit = cl.sensitivity(example.L, 257, arguments[2])
    for update, exceeds in ((cl.prox_step, False), (cl.subgradient_step, True)):
        runs = cl.simulate_runs(*arguments, sampler=cl.Reshuffling(), update=update, trials=50)
        assert (runs.distances[:, -1].max() > limit) == exceeds


def test_binomial_pmf_matches_scipy():
    assert compute_binomial_pmf(500, 0.01) == approx(
        stats.binom.pmf(np.arange(501), 500, 0.01), rel=1e-9
    )


def test_tail_bounds_dominate_binomial_tail():
    etas = np.full(500, 0.5)  # so that Δ counts the hits
    chernoff = [cl.tail_bound(1, 100, etas, hits) for hits in (1, 10, 15, 20)]
    assert chernoff == approx([1, 0.144935, 1.5351e-3, 2.9732e-6], rel=1e-4)
    assert all(
        cl.tail_bound(1, 100, etas, j) >= stats.binom.sf(j - 1, 500, 0.01) for j in range(1, 40)
    )
    assert (
        stats.binom.ppf(0.99, 500, 0.01)
        < cl.high_probability_bound(1, 100, etas, 0.01)
        == approx(13.2, abs=0.005)
    )


@pytest.mark.parametrize("decay", [0, 0.7])
def test_the_sensitivity_is_the_largest_distance_under_reshuffling(decay):
    etas = [0.3, 0.5, 0.1, 0.2, 0.1, 0.4, 0.25]
    runs, _ = enumerate_opposite_slopes(3, etas, sampler=cl.Reshuffling(), decay=decay)
    assert cl.sensitivity(1, 3, etas, decay=decay) == approx(runs.distances[:, -1].max())


@pytest.mark.parametrize(("epsilon", "delta"), [(0.5, 1e-5), (0, 0.01), (0.01, 1e-9), (8, 1e-12)])
def test_gaussian_calibration_matches_numerical_integral(epsilon, delta):
    sigma = cl.gaussian_sigma(0.1, epsilon, delta)
    start = 0.05 / sigma + epsilon * sigma / 0.1  # where one density passes e^ε times the other

    def compute_density_excess(x):
        return stats.norm.pdf(x - 0.1 / sigma) - math.exp(epsilon) * stats.norm.pdf(x)

    assert integrate.quad(compute_density_excess, start, start + 20, epsabs=0)[0] == approx(
        delta, rel=1e-6
    )
    assert delta * (1 - 1e-9) < cl.gaussian_delta(0.1, sigma, epsilon) <= delta * (1 + 1e-9)
    assert cl.gaussian_sigma(0.1, 0.5, 1e-5) == approx(0.703183, abs=1e-6)
