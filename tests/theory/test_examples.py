import math

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

import course_lib as cl

EXACT = {8: 1.853983, 10: 2.230516, 16: 3.366551, 32: 6.333534, 64: 12.232562}


@pytest.mark.parametrize("m", EXACT)
def test_the_wedge_matches_its_binomial_formula(m):
    n, K = m * m + 1, math.ceil((4 * m * m - 6 * m - 5) / 8)
    q, r, s = (n - 1) / (2 * n), 1 - 1 / n, np.arange(n - 1)
    formula = 0.75 * (1 - r**n) + q / m * np.sum((1 - r ** (n - 1 - s)) * binom.cdf(K - 1, s, q))
    assert cl.examples.wedge_difference(m) == approx(formula) == approx(EXACT[m], abs=1e-6)


@pytest.mark.parametrize(("m", "eta"), [(4, 1.0), (10, 0.3), (32, 1.0)])
def test_wedge_simulation_matches_exact_difference(m, eta):
    example, etas = cl.examples.wedge(m, eta), cl.constant_steps(eta, m * m + 1)
    assert approx(1) == example.L
    explicit = cl.simulate_runs(example.loss, example.pair, etas, update=cl.subgradient_step)
    estimate = explicit.loss_difference(example.z)
    assert not explicit.w_prime.any()
    assert estimate.mean == approx(cl.examples.wedge_difference(m, eta), rel=0.06)
    assert estimate.high < cl.explicit_bound(1, m * m + 1, etas)
    prox = cl.simulate_runs(example.loss, example.pair, etas).loss_difference(example.z)
    assert prox.values.max() <= 2 * eta / 3


def test_the_wedge_ratio_grows_like_root_n_over_4e():
    assert cl.examples.wedge_difference(128) / 2 == approx(128 / (4 * math.e), rel=0.03)


def test_two_clouds_smaller_sample_is_prefix_of_larger():
    small, large = cl.examples.two_clouds(5, L=2), cl.examples.two_clouds(50, L=2)
    np.testing.assert_array_equal(large.pair.S.features[:5], small.pair.S.features)
    assert approx(2) == large.L
