import itertools

import numpy as np
import pytest
from pytest import approx

import course_lib as cl

SIGN_POPULATION = cl.Sample([1, 1], [1, -1])


def compute_exact_terms(loss, population, n, etas, sampler):
    """Return the exact generalization gap and the terms of the replace-one identity."""
    members = np.array(list(itertools.product(range(population.n), repeat=n + 1)))
    gap, terms = 0.0, np.zeros(n)
    for indices, probability in zip(*sampler.outcomes(n, len(etas)), strict=True):
        fixed = cl.Weighted(np.eye(n)[indices])

        def compute_losses(rows, fixed=fixed):
            w = cl.train_many(loss, population, rows, etas, sampler=fixed)[:, -1]
            table = loss.table(w, population)
            return table.mean(), np.take_along_axis(table, members[:, :n], axis=1).mean(axis=0)

        population_risk, training_losses = compute_losses(members[:, :n])
        gap += probability * (population_risk - training_losses.mean())
        for k in range(n):
            replaced = np.where(np.arange(n) == k, members[:, n:], members[:, :n])
            terms[k] += probability * (compute_losses(replaced)[1][k] - training_losses[k])
    return gap, terms


@pytest.mark.parametrize(
    "sampler", [cl.WithReplacement(), cl.Reshuffling(), cl.Weighted([0.8, 0.15, 0.05])], ids=repr
)
def test_exact_generalization_gap_matches_identities(sampler):
    etas = [0.5, 0.2, 0.4]
    bound = cl.stability_bound(1, 3, etas)
    assert compute_exact_terms(cl.Linear(), SIGN_POPULATION, 3, etas, sampler)[0] == approx(
        bound / 2
    )

    population = cl.Sample([[1, 0], [0.6, 0.8], [0, -1]], [1, -1, 1])
    gap, terms = compute_exact_terms(cl.Hinge(), population, 3, etas, sampler)
    assert 0 < gap == approx(terms.mean())
    assert np.all(np.abs(terms) <= cl.coordinate_bounds(1, etas, sampler.marginals(3, 3)))
    linear = compute_exact_terms(cl.Linear(), population, 3, etas, sampler)[0]
    variance = np.var(population.features * population.targets[:, None], axis=0).sum()
    assert linear == approx(variance * sum(etas) / 3)


@pytest.mark.parametrize(
    ("eta", "excess", "bound"),
    [(0.01, 0.190, 1.015), (0.082, 0.133, 0.243), (0.3, 0.123, 0.477), (1, 0.150, 1.490)],
)
def test_excess_risk_is_below_bound(eta, excess, bound):
    members = (np.random.default_rng(5).random((20_000, 50)) > 0.6).astype(int)
    paths = cl.train_many(
        cl.Linear(), SIGN_POPULATION, members, cl.constant_steps(eta, 50), C=cl.Box(-1, 1)
    )
    measured = 0.2 * (paths[:, :-1].mean() + 1)
    assert measured == approx(excess, abs=0.003)
    assert measured < 1 / (100 * eta) + eta / 2 + eta * 49 / 50 == approx(bound, abs=5e-4)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("n", [7, 1001])
def test_train_many_uses_sampler_indices(n, batch):
    rng, T, runs = np.random.default_rng(0), 1100, 70  # several index blocks, the last partial
    S, members = cl.Sample(rng.normal(size=n), np.ones(n)), np.tile(np.arange(n), (runs, 1))
    weighted = cl.Weighted(rng.dirichlet(np.ones(n), T))
    for sampler in (cl.WithReplacement(), cl.Reshuffling(), weighted):
        indices = sampler.expand_for_batch(batch).draw(n, T * batch, runs, seed=5)
        options = {"sampler": sampler, "batch": batch, "seed": 5, "keep_paths": False}
        final_iterates = cl.train_many(cl.Linear(), S, members, np.ones(T), **options)
        np.testing.assert_allclose(
            final_iterates, -S.features[indices].sum(axis=1) / batch, atol=1e-9
        )
