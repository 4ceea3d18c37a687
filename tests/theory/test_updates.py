import numpy as np
import pytest
from numpy.linalg import norm
from scipy.optimize import brentq
from scipy.special import expit

import course_lib as cl
from tests.catalogue import LOSSES, SETS, create_random_sample

parametrize_losses_and_sets = pytest.mark.parametrize(
    ("loss", "C"), [(loss, C) for loss in LOSSES for C in SETS], ids=repr
)


def minimize_with_cvxpy(cp, loss, z, x, eta, C):
    u = cp.Variable(len(x))
    p, y = z[0] @ u, float(z[1])
    phi = {
        cl.Linear: y * p,
        cl.Squared: cp.square(p - y) / 2,
        cl.Absolute: cp.abs(p - y),
        cl.Hinge: cp.pos(1 - y * p),
        cl.Logistic: cp.logistic(-y * p),
        cl.Pinball: cp.maximum(0.8 * (y - p), -0.2 * (y - p)),
        cl.Huber: cp.huber(p - y, 0.7) / 2,
    }[type(loss)]
    constraints = []
    if isinstance(C, cl.Ball):
        constraints = [cp.norm(u) <= C.radius]
    if isinstance(C, cl.Box):
        constraints = [u >= C.low, u[:2] <= C.high[:2]]
    return cp.Problem(cp.Minimize(phi + cp.sum_squares(u - x) / (2 * eta)), constraints).solve(
        "CLARABEL"
    )


@pytest.mark.parametrize("C", SETS, ids=repr)
@pytest.mark.parametrize("loss", [*LOSSES, cl.Squared()], ids=repr)
def test_prox_matches_cvxpy(loss, C, cp):
    rng = np.random.default_rng(0)
    for eta in [0.01, 0.3, 1, 1, 10, 100]:
        z, x = create_random_sample(rng, 1, 3)[0], rng.normal(size=3)
        u = cl.prox_step(loss, z, x, eta, C)
        assert norm(C.project(u) - u) < 1e-12
        objective = loss.value(u, z) + norm(u - x) ** 2 / (2 * eta)
        assert objective == pytest.approx(
            minimize_with_cvxpy(cp, loss, z, x, eta, C), rel=1e-6, abs=1e-6
        )


@parametrize_losses_and_sets
@pytest.mark.parametrize("eta", [1e-9, 0.05, 2, 1e3, 1e9])
def test_prox_matches_bisection_at_any_step_size(loss, C, eta):
    rng = np.random.default_rng(1)
    a = (
        rng.normal(size=(300, 3))
        * 10 ** rng.uniform(-2, 2, (300, 1))
        * (rng.random((300, 3)) > 0.2)
    )
    y, x = rng.choice([-1.0, 1.0], 300), C.project(rng.normal(size=(300, 3)))
    low, high = np.full(300, -1.0), np.full(300, 1.0)
    for _ in range(130):
        s = (low + high) / 2
        expected = C.project(x - eta * s[:, None] * a)
        below_root = loss.slope(np.sum(a * expected, axis=1), y) > s
        low, high = np.where(below_root, s, low), np.where(below_root, high, s)
    np.testing.assert_allclose(
        cl.prox_step(loss, (a, y), x, eta, C), expected, rtol=1e-8, atol=1e-8
    )


@parametrize_losses_and_sets
def test_prox_is_firmly_nonexpansive_with_bounded_displacement(loss, C):
    rng = np.random.default_rng(2)
    for eta in [0.01, 0.5, 5, 500]:
        S, other = create_random_sample(rng, 400, 3), create_random_sample(rng, 400, 3)
        x, x_prime = C.project(rng.normal(size=(2, 400, 3)))
        u, u_prime = cl.prox_step(loss, S, x, eta, C), cl.prox_step(loss, S, x_prime, eta, C)
        before, after = x - x_prime, u - u_prime
        max_displacement = eta * np.array([loss.lipschitz(z) for z in S])
        assert np.all(norm(u - x, axis=1) <= max_displacement + 1e-9)
        assert np.all(np.sum(after**2 + (before - after) ** 2 - before**2, axis=1) <= 1e-9)
        distances = norm(u - cl.prox_step(loss, other, x_prime, eta, C), axis=1)
        assert np.all(distances <= norm(before, axis=1) + 2 * eta * loss.lipschitz(S, other))


@pytest.mark.parametrize("eta", [1e-6, 1, 10, 1e4, 1e12])
@pytest.mark.parametrize("x", [-1000, -5, 0, 3, 1000])
def test_the_logistic_prox_solves_its_equation(eta, x):
    root = brentq(lambda u: u - x - eta * expit(-u), x - 1, x + eta + 1, xtol=1e-13, maxiter=500)
    assert cl.prox_step(cl.Logistic(), ([1], 1), [x], eta)[0] == pytest.approx(root, abs=1e-9)


def test_the_constrained_prox_is_not_the_projected_free_prox():
    arguments, C = (cl.Absolute(), ([1.0, 0.0], 0.6), [0.0, 1.0], 1.0), cl.Ball(1.0)
    assert cl.prox_step(*arguments, C=C) == pytest.approx([0.6, 0.8], abs=1e-11)
    assert C.project(cl.prox_step(*arguments)) == pytest.approx([0.5145, 0.8575], abs=5e-5)


def test_the_explicit_step_overshoots_and_is_projected():
    assert cl.subgradient_step(cl.Absolute(), ([1], 0), [0.01], 1) == pytest.approx([-0.99])
    assert cl.subgradient_step(cl.Absolute(), ([1], 0), [0.01], 1, cl.Box(-0.5, 1)) == [-0.5]


@parametrize_losses_and_sets
def test_step_does_not_mutate_arguments(loss, C):
    w, a = np.array([3.0, -1.0, 2.0]), np.array([1.0, 2.0, 3.0])
    for step in (cl.prox_step, cl.subgradient_step):
        step(loss, (a, 1), w, 0.5, C)
    assert (w.tolist(), a.tolist()) == ([3, -1, 2], [1, 2, 3])


@pytest.mark.parametrize("kappa", [1e-9, 0.1, 0.75, 3, 8, 8.001])
@pytest.mark.parametrize("row_count", [1999, 20_001])
def test_logistic_prox_matches_generic_solver_in_each_branch(kappa, row_count):
    p, loss = np.linspace(-40, 40, row_count), cl.Logistic()
    arguments = p, np.resize([1.0, -1.0], p.shape), np.full_like(p, kappa)
    np.testing.assert_allclose(
        loss.solve_prox_slope(*arguments),
        cl.Loss.solve_prox_slope(loss, *arguments),
        rtol=0,
        atol=1e-12,
    )
