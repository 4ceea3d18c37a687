"""User-defined losses."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit

import course_lib as cl
from tests.catalogue import LOSSES, SETS, create_random_sample


class LogCosh(cl.Loss):
    def phi(self, p, y):
        return np.logaddexp(p - y, y - p) - np.log(2)

    def slope(self, p, y):
        return np.tanh(p - y)


def make_user_loss(phi, slope, base=cl.Loss, slopes=None, **attributes):
    if slopes:
        attributes["slope_range"] = lambda self, y: slopes
    return type(
        "Own", (base,), {"phi": staticmethod(phi), "slope": staticmethod(slope)} | attributes
    )()


@pytest.mark.parametrize(
    "loss", [LogCosh(), make_user_loss(LogCosh().phi, LogCosh().slope, cl.Huber)]
)
def test_log_cosh_prox_matches_root_finder(loss):
    root = brentq(lambda u: u - 1 + math.tanh(u), 0, 1, xtol=1e-14)
    assert (
        cl.prox_step(loss, ([1], 0), [1], 1)[0]
        == approx(root, abs=1e-12)
        == approx(0.5213, abs=5e-5)
    )
    assert loss.lipschitz(([3, 4], 2)) == math.inf


@pytest.mark.parametrize("C", SETS, ids=repr)
@pytest.mark.parametrize("reference", [*LOSSES, cl.Squared()], ids=repr)
def test_generic_prox_matches_built_in_prox(reference, C):
    rng = np.random.default_rng(0)
    loss = make_user_loss(reference.phi, reference.slope)
    S = create_random_sample(rng, 50, 3)
    w = rng.normal(size=(50, 3))
    for eta in (1e-6, 0.3, 40, 1e30):
        expected = cl.prox_step(reference, S, w, eta, C)
        np.testing.assert_allclose(cl.prox_step(loss, S, w, eta, C), expected, rtol=1e-7, atol=1e-7)


def test_non_lipschitz_loss_has_no_bound():
    squared = make_user_loss(lambda p, y: (p - y) ** 2 / 2, lambda p, y: p - y)
    pair, z = cl.Sample(np.ones(5), [3, 0, 0, 0, 0]).neighbors(0, ([1], -3)), ([1], 3)
    assert cl.enumerate_runs(squared, pair, [1]).loss_difference(z).mean == approx(9 / 5)
    runs = cl.simulate_runs(squared, pair, [1])
    assert runs.loss_difference(z).low < 9 / 5 < runs.loss_difference(z).high < 2.2
    assert "not Lipschitz" in repr(runs.guarantee(z))


@pytest.mark.parametrize(
    ("phi", "slope", "message"),
    [
        (LogCosh().phi, lambda p, y: np.tanh(y - p), "slope its derivative"),
        (LogCosh().phi, lambda p, y: 2 * np.tanh(p - y), "slope its derivative"),
        (LogCosh().phi, lambda p, y: 1.1 * np.tanh(p - y), "slope its derivative"),
        (LogCosh().phi, lambda p, y: 0.99 * np.tanh(p - y), "slope its derivative"),
        (lambda p, y: (p - y) ** 2 / 2, lambda p, y: 0.9 * (p - y), "slope its derivative"),
        (lambda p, y: 1e-7 * np.abs(p - y), lambda p, y: 0.9e-7 * np.sign(p - y), "its derivative"),
        (lambda p, y: np.cos(p), lambda p, y: -np.sin(p), "must be convex"),
        (LogCosh().phi, lambda p, y: math.tanh(p - y), "must take arrays"),
    ],
)
def test_inconsistent_loss_is_rejected(phi, slope, message):
    with pytest.raises(ValueError, match=message):
        cl.prox_step(make_user_loss(phi, slope), ([1], 0), [1], 1)


def test_loss_without_slope_is_rejected():
    with pytest.raises(TypeError, match="slope"):
        type("Old", (cl.Loss,), {"phi": LogCosh.phi, "slope_range": lambda self, y: (-1, 1)})()


def make_capped_loss(cap, **declared):
    return make_user_loss(
        lambda p, y: np.minimum(np.abs(p - y), cap),
        lambda p, y: np.sign(p - y) * (np.abs(p - y) < cap),
        **declared,
    )


def make_wide_log_cosh(**declared):
    return make_user_loss(
        lambda p, y: 100 * np.log(np.cosh((p - y) / 100)),
        lambda p, y: np.sinh((p - y) / 100) / np.cosh((p - y) / 100),
        **declared,
    )


def make_opposite_targets(size):
    return cl.Sample(np.ones(5), np.full(5, size)).neighbors(0, ([1], -size)), ([1], size)


@pytest.mark.parametrize("cap", [0.5, 50, 1e6])
@pytest.mark.parametrize("declared", [{}, {"slopes": (-1, 1)}])
def test_nonconvex_loss_allows_only_explicit_steps_without_bound(cap, declared):
    loss = make_capped_loss(cap, **declared)
    (pair, z) = make_opposite_targets(0.4 * cap)
    etas = [cap / 250] * 3
    runs = cl.enumerate_runs(loss, pair, etas, update=cl.subgradient_step)
    assert runs.loss_difference(z).mean == approx(0.24 * cap / 50)
    assert runs.guarantee(z) == (math.inf, "no bound is proved for a loss that is not convex")
    assert cl.subgradient_step(loss, z, [0], 0.1) == approx([0.1])
    for proximal in (
        lambda: cl.simulate_runs(loss, pair, etas),
        lambda: cl.prox_step(loss, z, 0, 1),
    ):
        with pytest.raises(ValueError, match=r"must be convex.*subgradient_step"):
            proximal()


def test_bound_requires_slope_range():
    pair, z = make_opposite_targets(500)
    runs = cl.enumerate_runs(make_wide_log_cosh(), pair, [0.2] * 3)
    assert runs.loss_difference(z).mean == approx(0.24, rel=1e-3)
    assert runs.guarantee(z).value == make_wide_log_cosh().lipschitz(z) == math.inf
    assert "slope_range" in repr(runs.guarantee(z))
    with pytest.raises(ValueError, match="slope_range"):
        cl.stability_bound(make_wide_log_cosh().lipschitz(z), 5, [0.2])
    guarantee = cl.enumerate_runs(make_wide_log_cosh(slopes=(-1, 1)), pair, [0.2] * 3).guarantee(z)
    assert guarantee.value == approx(0.24)
    assert "provided that" in guarantee.name


def test_interval_is_unbounded_without_L_or_hits():
    pair = cl.Sample(np.ones(10**5), np.ones(10**5)).neighbors(0, ([1], -1))
    estimate = cl.simulate_runs(LogCosh(), pair, [0.1], trials=10).loss_difference(([1], 1))
    assert (estimate.mean, estimate.high) == (0, math.inf)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"slopes": (-0.9, 1)}, "slope_range gives -0.9"),
        ({"slopes": (np.nan, 1)}, "slope_range gives nan"),
        ({"slopes": (-1, 1), "curvature": 0.005}, "curvature is 0.005"),
    ],
)
def test_incorrect_declaration_is_rejected(declared, message):
    with pytest.raises(ValueError, match=message):
        make_wide_log_cosh(**declared).lipschitz(([1], 500))


def compute_cross_entropy(p, y):
    probability = 1 / (1 + np.exp(-p))
    return -y * np.log(probability) - (1 - y) * np.log(1 - probability)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("phi", "slope"),
    [
        (compute_cross_entropy, lambda p, y: expit(p) - y),
        (lambda p, y: np.log(1 + np.exp(-y * p)), lambda p, y: -y / (1 + np.exp(y * p))),
        (lambda p, y: np.exp(p) - y * p, lambda p, y: np.exp(p) - y),
        (lambda p, y: np.sqrt(1 + (p - y) ** 2) - 1, lambda p, y: (p - y) / np.hypot(1, p - y)),
        (lambda p, y: 1e9 + np.abs(p - y), lambda p, y: np.sign(p - y)),
        (
            lambda p, y: np.maximum(0, np.abs(p - y) - 0.1),
            lambda p, y: np.sign(p - y) * (abs(p - y) > 0.1),
        ),
        (lambda p, y: (p - y) ** 4, lambda p, y: 4 * (p - y) ** 3),
        (lambda p, y: np.abs(p - y) ** 1.5, lambda p, y: 1.5 * np.sign(p - y) * abs(p - y) ** 0.5),
    ],
)
def test_valid_user_loss_prox_matches_root_finder(phi, slope):
    rng = np.random.default_rng(0)
    S, w = cl.Sample(np.ones(20), rng.integers(2, size=20)), 3 * rng.normal(size=(20, 1))
    for eta in (0.01, 1, 30):
        roots = [
            brentq(lambda u, x=x, y=y, eta=eta: u - x + eta * slope(u, y), -50, 50, xtol=1e-13)
            for x, y in zip(w[:, 0], S.targets, strict=True)
        ]
        assert cl.prox_step(make_user_loss(phi, slope), S, w, eta)[:, 0] == approx(roots, abs=1e-10)


class Doubling:
    def phi(self, p, y):
        return 2 * super().phi(p, y)

    def slope(self, p, y):
        return 2 * super().slope(p, y)


@pytest.mark.parametrize("C", SETS, ids=repr)
@pytest.mark.parametrize("reference", [*LOSSES, cl.Squared()], ids=repr)
def test_a_subclass_of_a_built_in_loss_may_call_super(reference, C):
    class Doubled(Doubling, type(reference)):
        pass

    class Declared(Doubled):
        def slope_range(self, y):
            low, high = reference.slope_range(y)
            return 2 * low, 2 * high

    rng = np.random.default_rng(0)
    S, w = create_random_sample(rng, 30, 3), rng.normal(size=(30, 3))
    for loss in (Doubled(**vars(reference)), Declared(**vars(reference))):
        assert loss.value(w, S) == approx(2 * reference.value(w, S))
        for step in (cl.prox_step, cl.subgradient_step):
            assert step(loss, S, w, 0.3, C) == approx(step(reference, S, w, 0.6, C), abs=1e-9)
    assert Doubled(**vars(reference)).lipschitz(S) == math.inf
    assert Declared(**vars(reference)).lipschitz(S) == approx(2 * reference.lipschitz(S))


@pytest.mark.parametrize("base", [cl.Hinge, cl.Logistic])
def test_subclass_inherits_label_validation(base):
    with pytest.raises(ValueError, match=r"needs labels -1 and \+1"):
        cl.prox_step(type("Doubled", (Doubling, base), {})(), ([1], 0), [0], 1)
