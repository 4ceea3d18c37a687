import itertools

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from tests.catalogue import LOSSES, SETS, create_random_pair, create_random_sample

SAMPLERS = [cl.WithReplacement(), cl.Reshuffling(), cl.Weighted([0.5, 0.1, 0.1, 0.3])]


@pytest.mark.parametrize("C", SETS, ids=repr)
@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_pathwise_bound_holds_for_every_run(loss, C):
    rng = np.random.default_rng(0)
    for sampler in SAMPLERS:
        pair, z, etas = (
            create_random_pair(rng, 4, 3),
            create_random_sample(rng, 1, 3)[0],
            2 * rng.random(15) ** 2,
        )
        L = loss.lipschitz(pair.S, pair.S_prime, z)
        runs = cl.simulate_runs(loss, pair, etas, sampler=sampler, C=C, trials=100)
        assert np.all(np.diff(runs.distances) <= 2 * L * etas * runs.hits + 1e-9)
        assert np.all(
            runs.loss_difference(z).values <= cl.pathwise_bound(L, etas, runs.hits) + 1e-9
        )

        runs = cl.simulate_runs(
            loss, pair, etas, sampler=sampler, C=C, update=cl.subgradient_step, trials=100
        )
        later_shared = (runs.hits.cumsum(axis=1) > 0) & ~runs.hits
        distance_bound = 2 * L * (runs.hits @ etas + np.sqrt(later_shared @ etas**2))
        assert np.all(runs.distances[:, -1] <= distance_bound + 1e-9)


@pytest.mark.parametrize("d", [1, 2, 20])
@pytest.mark.parametrize("update", [cl.prox_step, cl.subgradient_step])
def test_enumeration_matches_reference_loop_and_simulation(update, d):
    rng = np.random.default_rng(1)
    loss, pair, etas, C = (
        cl.Logistic(),
        create_random_pair(rng, 3, d),
        [0.5, 1.0, 0.3],
        cl.Ball(0.7),
    )
    z, differences = create_random_sample(rng, 1, d)[0], []
    for indices in itertools.product(range(3), repeat=3):
        w = w_prime = np.zeros(d)
        for eta, i in zip(etas, indices, strict=True):
            w = update(loss, pair.S[i], w, eta, C)
            w_prime = update(loss, pair.S_prime[i], w_prime, eta, C)
        differences.append(abs(loss.value(w, z) - loss.value(w_prime, z)))
    exact = cl.enumerate_runs(loss, pair, etas, update=update, C=C, keep_paths=True)
    assert exact.loss_difference(z).values == approx(differences, abs=1e-10)
    assert exact.mean_differences(cl.Sample([z[0]], [z[1]])) == approx([np.mean(differences)])
    assert np.linalg.norm(exact.paths[0] - exact.paths[1], axis=-1) == approx(exact.distances)
    estimate = cl.simulate_runs(
        loss, pair, etas, update=update, C=C, trials=20_000
    ).loss_difference(z)
    assert estimate.mean == approx(np.mean(differences), rel=0.04)


@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
def test_opposite_slopes_attain_every_coordinate_bound(sampler):
    etas = cl.harmonic_steps(0.3, 6)
    for k, bound in enumerate(cl.coordinate_bounds(1.5, etas, sampler.marginals(4, 6))):
        example = cl.examples.opposite_slopes(4, 1.5, k)
        runs = cl.enumerate_runs(example.loss, example.pair, etas, sampler=sampler)
        assert runs.loss_difference(example.z).mean == approx(bound)


def test_unbatched_user_update_matches_built_in_update():
    def apply_clipped_step(loss, z, w, eta, C):
        w -= eta * loss.subgradient(w, z)  # in place, and with a norm that is wrong on a batch
        return w / max(1, np.linalg.norm(w))

    arguments = cl.Hinge(), create_random_pair(np.random.default_rng(2), 4, 2), [0.7] * 8
    actual = cl.simulate_runs(*arguments, update=apply_clipped_step, trials=30)
    expected = cl.simulate_runs(*arguments, update=cl.subgradient_step, C=cl.Ball(1), trials=30)
    np.testing.assert_allclose(actual.distances, expected.distances, atol=1e-12)


def test_default_w1_is_projection_of_origin():
    arguments = cl.Linear(), cl.examples.opposite_slopes(2).pair, [0.1]
    assert cl.enumerate_runs(*arguments, C=cl.Box(2, 3), keep_paths=True).paths[0, 0, 0] == [2]
    assert cl.enumerate_runs(*arguments, w1=[7], keep_paths=True).paths[0, 0, 0] == [7]


def test_nonincreasing_explicit_steps_satisfy_bound_in_one_dimension():
    rng = np.random.default_rng(3)
    for loss in LOSSES * 3:
        pair, etas = create_random_pair(rng, 3, 1), np.sort(3 * rng.random(7))[::-1]
        runs = cl.enumerate_runs(loss, pair, etas, update=cl.subgradient_step)
        distance_bounds = cl.distance_bounds(loss.lipschitz(pair.S, pair.S_prime), etas, runs.hits)
        assert np.all(runs.distances <= distance_bounds + 1e-9)


def test_explicit_steps_exceed_bound_in_two_dimensions():
    S = cl.Sample([[0.99, 0.1]] + [[0, 1]] * 9, [10] + [0] * 9)
    pair = S.neighbors(0, ([0.99, 0.1], -10))
    runs = cl.enumerate_runs(cl.Absolute(), pair, [1, 1], update=cl.subgradient_step)
    assert runs.loss_difference(([0.9, -0.4], 10)).mean == approx(0.4124)
