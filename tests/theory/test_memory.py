"""Peak memory of accepted operations stays within the memory limit."""

import tracemalloc

import numpy as np
import pytest

import course_lib as cl
from course_lib.lab.screening import select_candidate_rows
from course_lib.theory.inputs import memory
from course_lib.theory.training import SGD
from tests.catalogue import create_random_pair

WORKSPACE_BYTES = 45e6  # for one chunk, independent of the input size


def measure_peak_memory(operation):
    tracemalloc.start()
    operation()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def test_mean_differences_has_bounded_peak_memory():
    pair = create_random_pair(np.random.default_rng(0), 20_000, 2)
    runs = cl.simulate_runs(cl.Logistic(), pair, [0.1] * 5, trials=1000)
    assert measure_peak_memory(lambda: runs.mean_differences(pair.S)) < 1.5 * WORKSPACE_BYTES


@pytest.mark.parametrize(
    ("d", "T", "options"),
    [
        (1, 2, {"C": cl.Ball(0.1)}),
        (30, 2, {"C": cl.Box(-0.01, 0.01), "average": True, "decay": 1}),
        (2, 3, {"batch": 4, "keep_paths": True}),
        (1, 60, {"sampler": cl.Reshuffling()}),
    ],
)
def test_largest_accepted_simulation_stays_within_memory_limit(monkeypatch, d, T, options):
    monkeypatch.setattr(memory, "MEMORY_LIMIT", 10**8)
    pair, trials = create_random_pair(np.random.default_rng(0), 5, d), 10**7

    def run_operation():
        cl.simulate_runs(cl.Logistic(), pair, [1.0] * T, trials=trials, **options).loss_difference(
            pair.S[0]
        )

    while True:
        try:
            assert measure_peak_memory(run_operation) < 1e8
            break
        except ValueError:
            tracemalloc.stop()
            trials = int(0.97 * trials)


@pytest.mark.parametrize("sampler", [cl.WithReplacement(), cl.Reshuffling()], ids=repr)
def test_marginals_are_not_materialized(sampler):
    n = 20_000
    etas, p = np.full(n, 0.1), sampler.marginals(n, n)

    def run_operation():
        assert cl.coordinate_bounds(1, etas, p) == pytest.approx(np.full(n, 0.2))
        assert cl.worst_coordinate_bound(1, etas, p[0]) == pytest.approx(0.2)
        assert cl.Weighted(p).draw(n, n).shape == (1, n)

    assert measure_peak_memory(run_operation) < WORKSPACE_BYTES


def test_screening_allocates_no_d_by_d_matrix():
    S = create_random_pair(np.random.default_rng(0), 60, 5000).S
    sgd, rng = SGD(cl.Hinge(), np.full(5, 0.1)), np.random.default_rng(0)
    assert measure_peak_memory(lambda: select_candidate_rows(sgd, S, 48, rng)) < WORKSPACE_BYTES


@pytest.mark.parametrize("sampler", [cl.WithReplacement(), cl.Reshuffling()], ids=repr)
def test_final_iterate_memory_is_independent_of_T(sampler):
    S, members = (
        create_random_pair(np.random.default_rng(0), 50, 3).S,
        np.tile(np.arange(50), (400, 1)),
    )

    def measure_training_memory(T):
        arguments = cl.Hinge(), S, members, np.full(T, 0.1)
        return measure_peak_memory(
            lambda: cl.train_many(*arguments, sampler=sampler, keep_paths=False)
        )

    assert measure_training_memory(3000) < 1.05 * measure_training_memory(600)
