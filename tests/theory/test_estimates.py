import numpy as np
import pytest

import course_lib as cl
from course_lib.theory.estimates import estimate_normal_mean
from tests.catalogue import LOSSES, create_random_pair


def measure_coverage(loss, pair, z, etas, expected, **options):
    runs = (cl.simulate_runs(loss, pair, etas, trials=200, seed=s, **options) for s in range(400))
    return np.mean([e.low <= expected <= e.high for e in (r.loss_difference(z) for r in runs)])


@pytest.mark.parametrize(("n", "T"), [(1000, 5), (300, 5), (100, 5), (20, 5)])
def test_interval_coverage_on_linear_losses(n, T):
    example, etas = cl.examples.opposite_slopes(n), cl.harmonic_steps(0.1, T)
    assert measure_coverage(example.loss, example.pair, example.z, etas, 2 * etas.sum() / n) >= 0.93


def test_interval_coverage_when_only_last_hit_matters():
    pair = cl.Sample(np.ones(1000), [9] + [0] * 999).neighbors(0, ([1], -9))
    # A hit moves w by 1 and a shared step undoes it, so two observations suffice.
    reduced_pair = cl.Sample([1, 1], [9, 0]).neighbors(0, ([1], -9))
    exact = cl.enumerate_runs(
        cl.Absolute(), reduced_pair, [1] * 5, sampler=cl.Weighted([0.001, 0.999])
    )
    expected = exact.loss_difference(([1], 9)).mean
    assert measure_coverage(cl.Absolute(), pair, ([1], 9), [1] * 5, expected) >= 0.93


def test_interval_coverage_when_hits_are_almost_certain():
    example = cl.examples.opposite_slopes(2)
    sampler = cl.Weighted([0.999, 0.001])
    assert (
        measure_coverage(example.loss, example.pair, example.z, [1], 1.998, sampler=sampler) >= 0.93
    )


@pytest.mark.parametrize("sampler", [cl.WithReplacement(), cl.Reshuffling()], ids=repr)
@pytest.mark.parametrize("loss", LOSSES[1:], ids=repr)
def test_interval_is_at_most_twice_normal_width(loss, sampler):
    rng = np.random.default_rng(0)
    for eta in (0.1, 1):
        pair = create_random_pair(rng, 50, 2)
        runs = cl.simulate_runs(loss, pair, cl.constant_steps(eta, 200), sampler=sampler)
        estimate = runs.loss_difference(pair.S[pair.k])
        normal = estimate_normal_mean(estimate.values)
        assert estimate.low <= estimate.mean <= estimate.high
        assert estimate.high - estimate.low <= 2 * (normal.high - normal.low)


def test_one_trial_gives_a_wide_interval():
    example = cl.examples.opposite_slopes(1)
    estimate = cl.simulate_runs(example.loss, example.pair, [1], trials=1).loss_difference(
        example.z
    )
    assert estimate.low == 0 < estimate.mean == 2 < estimate.high
