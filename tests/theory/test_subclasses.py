"""Bounds and exact values are claimed only for sets, samplers and targets that the library knows."""

import math

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from course_lib.lab import study

EXAMPLE = cl.examples.opposite_slopes(5)
ARGUMENTS = EXAMPLE.loss, EXAMPLE.pair, [1.0]
SAMPLER_BASES = [
    (cl.WithReplacement, ()),
    (cl.Reshuffling, ()),
    (cl.Weighted, ([0.2] * 5,)),
    (cl.Weighted, ([[0.2] * 5],)),
]


class ThreePoints:
    """The nonconvex set {−1.9, 0, 1.9}."""

    def project_unchecked(self, w):
        return 1.9 * np.clip(np.round(w / 1.9), -1, 1)

    def is_outside(self, w):
        return (self.project_unchecked(w) != w).any(axis=-1)

    def compute_projected_prediction(self, v, a):
        return (a * self.project_unchecked(v)).sum(axis=-1), np.zeros(len(v))


class AlwaysFirst:
    def draw(self, n, T, trials=1, seed=0):
        return np.zeros((trials, T), dtype=int)


@pytest.mark.parametrize(
    ("base", "arguments"), [(cl.Constraint, ()), (cl.Reals, ()), (cl.Ball, (2,)), (cl.Box, (-2, 2))]
)
@pytest.mark.parametrize("update", [cl.prox_step, cl.subgradient_step])
def test_constraint_subclass_has_no_bound(base, arguments, update):
    C = type("Grid", (ThreePoints, base), {})(*arguments)
    runs = cl.enumerate_runs(*ARGUMENTS, C=C, update=update)
    assert runs.loss_difference(EXAMPLE.z).mean == approx(0.76)  # the theorem would give 0.4
    assert runs.guarantee(EXAMPLE.z).value == math.inf
    assert "the set Grid" in runs.guarantee(EXAMPLE.z).name
    assert study([1, 1], [1, -1], cl.Linear(), [1.0], C=C, update=update).bound == math.inf


@pytest.mark.parametrize(("base", "arguments"), SAMPLER_BASES)
@pytest.mark.parametrize("batch", [1, 2])
def test_sampler_subclass_is_simulated_without_bound_or_exact_value(base, arguments, batch):
    sampler = type("First", (AlwaysFirst, base), {})(*arguments)
    runs = cl.simulate_runs(*ARGUMENTS, sampler=sampler, batch=batch, trials=20)
    assert runs.loss_difference(EXAMPLE.z).mean == approx(2)
    assert runs.guarantee(EXAMPLE.z).value == math.inf
    assert "the sampler First" in runs.guarantee(EXAMPLE.z).name
    for call in (
        lambda: cl.enumerate_runs(*ARGUMENTS, sampler=sampler, batch=batch),
        lambda: sampler.outcomes(5, 1),
        lambda: sampler.marginals(5, 1),
    ):
        with pytest.raises(ValueError, match=r"subclass First.*simulate_runs"):
            call()
    S, members = cl.Sample(np.arange(1, 6), np.ones(5)), [range(5)] * 20
    paths = cl.train_many(cl.Linear(), S, members, [1.0], sampler=sampler, batch=batch)
    assert (paths[:, -1] == -1).all()
    result = study(S.features, S.targets, cl.Linear(), [1.0], sampler=sampler)
    assert (result.rows[0], result.worst.mean, result.bound) == (0, approx(5), math.inf)


@pytest.mark.parametrize(
    ("indices", "message"),
    [([[-1]], "from 0 to 4"), ([[5]], "from 0 to 4"), ([0], "shape"), ([[0.0]], "integers")],
)
def test_invalid_indices_from_sampler_subclass_are_rejected(indices, message):
    sampler = type("Invalid", (cl.WithReplacement,), {"draw": lambda *_: indices})()
    with pytest.raises(ValueError, match=message):
        cl.simulate_runs(*ARGUMENTS, sampler=sampler, trials=1)


@pytest.mark.parametrize("target", [1, 301, 598])
def test_slope_range_is_checked_at_each_distinct_target(target):
    class SteepAtOneTarget(cl.Loss):
        def phi(self, p, y):
            return np.where(y == target, 9, 1) * np.abs(p - y)

        def slope(self, p, y):
            return np.where(y == target, 9, 1) * np.sign(p - y)

        def slope_range(self, y):
            return -1, 1

    pair = cl.Sample(np.ones(600), np.arange(600)).neighbors(0, ([1], -1))
    with pytest.raises(ValueError, match=f"y = {target} .*slope_range"):
        cl.simulate_runs(SteepAtOneTarget(), pair, [1.0], trials=2).guarantee()


@pytest.mark.parametrize("z", [([1, 0], 1), cl.Sample(np.eye(2), [1, 1])])
def test_test_point_of_wrong_dimension_is_rejected(z):
    with pytest.raises(ValueError, match="d = 1"):
        cl.enumerate_runs(*ARGUMENTS).guarantee(z)
    with pytest.raises(ValueError, match="d = 1"):
        EXAMPLE.loss.lipschitz(EXAMPLE.pair.S, z)
