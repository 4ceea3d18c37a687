import itertools
from collections import Counter

import numpy as np
import pytest

import course_lib as cl

TIME_VARYING_WEIGHTS = np.array([[0.5, 0.5, 0], [0.1, 0.2, 0.7], [0, 0, 1], [0.3, 0.3, 0.4]])
SAMPLERS = [
    cl.WithReplacement(),
    cl.Reshuffling(),
    cl.Weighted(TIME_VARYING_WEIGHTS[1]),
    cl.Weighted(TIME_VARYING_WEIGHTS),
]


@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
def test_draws_marginals_and_outcomes_describe_one_distribution(sampler):
    outcomes, probabilities = sampler.outcomes(3, 4)
    assert probabilities.sum() == pytest.approx(1)
    marginals = np.einsum("o,otk->tk", probabilities, outcomes[..., None] == np.arange(3))
    np.testing.assert_allclose(marginals, sampler.marginals(3, 4), atol=1e-12)
    counts = Counter(map(tuple, sampler.draw(3, 4, 40_000, seed=1).tolist()))
    assert set(counts) <= set(map(tuple, outcomes.tolist()))
    frequencies = np.array([counts[tuple(outcome)] for outcome in outcomes]) / 40_000
    assert np.all(np.abs(frequencies - probabilities) < 4.5 * np.sqrt(probabilities / 40_000))


def test_reshuffling_outcomes_are_concatenated_permutations():
    permutations = list(itertools.permutations(range(3)))
    expected = {sum(epochs, ())[:7] for epochs in itertools.product(permutations, repeat=3)}
    outcomes, _ = cl.Reshuffling().outcomes(3, 7)
    assert sorted(map(tuple, outcomes.tolist())) == sorted(expected)


def test_reshuffling_large_sample_draws_distinct_indices():
    indices = cl.Reshuffling().draw(10**7, 500, trials=20)
    assert all(len(set(row)) == 500 for row in indices.tolist())
    assert indices.mean() == pytest.approx(5e6, rel=0.05)


@pytest.mark.parametrize("sampler", SAMPLERS[:3], ids=repr)
def test_shorter_draw_is_prefix_of_longer_draw(sampler):
    np.testing.assert_array_equal(sampler.draw(3, 20, 50)[:, :8], sampler.draw(3, 8, 50))
    assert not np.array_equal(sampler.draw(3, 8, 50, seed=1), sampler.draw(3, 8, 50))


def test_deterministic_sampler_enumerates_one_outcome():
    indices, probabilities = cl.Weighted([0, 1]).outcomes(2, 200)
    assert (indices.tolist(), probabilities.tolist()) == ([[1] * 200], [1])
