import math

import numpy as np
import pytest

import course_lib as cl
from tests.catalogue import LOSSES, create_random_sample


@pytest.mark.parametrize(
    ("loss", "y", "expected"),
    [
        (cl.Linear(), -2, -6),
        (cl.Absolute(), 5, 2),
        (cl.Hinge(), -1, 4),
        (cl.Hinge(), 1, 0),
        (cl.Logistic(), 1, math.log(1 + math.exp(-3))),
        (cl.Pinball(0.8), 5, 1.6),
        (cl.Pinball(0.8), 1, 0.4),
        (cl.Huber(1), 2.5, 0.125),
        (cl.Huber(1), 0, 2.5),
        (cl.Squared(), -1, 8),
    ],
)
def test_loss_values_match_formulas(loss, y, expected):
    assert loss.value([1, 1], ([1, 2], y)) == pytest.approx(expected)


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_subgradient_inequality_holds_and_norm_attains_L(loss):
    rng = np.random.default_rng(0)
    w, v = 20 * rng.normal(size=(2, 500, 3)) * rng.random((2, 500, 1)) ** 3
    for z in create_random_sample(rng, 10, 3):
        g = loss.subgradient(w, z)
        assert np.all(loss.value(v, z) >= loss.value(w, z) + np.sum(g * (v - w), axis=1) - 1e-9)
        assert np.linalg.norm(g, axis=1).max() == pytest.approx(loss.lipschitz(z), rel=1e-4)


@pytest.mark.parametrize("loss", [cl.Absolute(), cl.Hinge(), cl.Pinball(0.3)], ids=repr)
def test_the_subgradient_at_a_kink_is_zero(loss):
    assert loss.subgradient([1.0], ([1.0], 1.0)) == 0


@pytest.mark.parametrize(
    "loss", [cl.Linear(), cl.Huber(0.7), cl.Logistic(), cl.Squared()], ids=repr
)
def test_curvature_is_the_largest_second_derivative(loss):
    w = np.linspace(-4, 4, 2001)
    second = np.diff(loss.value(w[:, None], ([1], 1)), 2) / 0.004**2
    assert second.max() == pytest.approx(loss.curvature, abs=1e-5)


def test_table_matches_elementwise_values():
    rng = np.random.default_rng(1)
    S, w = create_random_sample(rng, 4, 2), rng.normal(size=(3, 2))
    expected = [[cl.Hinge().value(model, z) for z in S] for model in w]
    np.testing.assert_allclose(cl.Hinge().table(w, S), expected)
