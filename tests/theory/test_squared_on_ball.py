"""The squared loss is Lipschitz on a ball, so the stability bounds apply there."""

import math

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from tests.catalogue import create_random_pair, create_random_sample


def enumerate_opposite_targets(target, etas, **options):
    pair = cl.Sample(np.ones(5), [target, 0, 0, 0, 0]).neighbors(0, ([1], -target))
    return cl.enumerate_runs(cl.Squared(), pair, etas, **{"C": cl.Ball(1)} | options)


@pytest.mark.parametrize(
    ("T", "difference", "bound"), [(1, 0.2, 1.6), (2, 0.3, 3.2), (3, 0.35, 4.8)]
)
def test_bound_matches_worked_example(T, difference, bound):
    runs, z = enumerate_opposite_targets(1, [1] * T), ([1], 1)
    assert runs.loss_difference(z).mean == approx(difference)
    assert runs.guarantee(z) == (approx(bound), "the theorem, where L = 2 on the ball")


def test_bound_is_nearly_attained_for_large_targets():
    runs, z = enumerate_opposite_targets(100, [0.001] * 3), ([1], 100)
    assert runs.loss_difference(z).mean / runs.guarantee(z).value == approx(0.978, abs=5e-4)


def test_lipschitz_constant_covers_test_points():
    assert enumerate_opposite_targets(1, [1]).guarantee(([2], -3)).value == approx(2 * 10**2 / 5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"decay": -0.5},
        {"decay": 1, "batch": 2},
        {"average": True},
        {"update": cl.subgradient_step},
    ],
)
def test_bound_dominates_exact_loss_difference(options):
    rng = np.random.default_rng(0)
    for _ in range(20):
        pair, z = create_random_pair(rng, 3, 2), create_random_sample(rng, 1, 2)[0]
        C, etas = cl.Ball(10 ** rng.uniform(-1, 1)), 10 ** rng.uniform(-3, 0, 3)
        runs = cl.enumerate_runs(cl.Squared(), pair, etas, C=C, **options)
        assert runs.loss_difference(z).mean <= runs.guarantee(z).value < math.inf


@pytest.mark.parametrize(
    "options",
    [
        {"C": cl.Reals()},
        {"C": type("UserBall", (cl.Ball,), {})(1)},
        {"update": cl.subgradient_step, "decay": -0.5},
    ],
)
def test_no_bound_when_iterates_may_leave_ball(options):
    assert enumerate_opposite_targets(1, [0.1], **options).guarantee().value == math.inf
