"""A diverged run is reported as infinite, and does not affect other runs."""

import numpy as np
import pytest
from pytest import approx

import course_lib as cl

pytestmark = pytest.mark.filterwarnings("error")

# With η = 1/2, an explicit step multiplies w − 1 by 1/2 on the first row, and by −49 on the second.
SAMPLE = cl.Sample([1, 10], [1, 10])


def apply_explicit_step(loss, z, w, eta, C):
    return C.project(w - eta * loss.subgradient(w, z))


def apply_stateful_step(loss, z, w, eta, C, state):
    state["g"] = 0 * state.get("g", 0) + loss.subgradient(w, z)
    return C.project(w - eta * state["g"])


UPDATES = [
    cl.subgradient_step,
    apply_explicit_step,
    cl.batched(apply_explicit_step),
    cl.batched(apply_stateful_step),
]


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("T", [40, 400])
def test_diverged_run_does_not_affect_other_runs(update, T):
    arguments = cl.Squared(), SAMPLE, [[0], [1], [0]], [0.5] * T
    paths = cl.train_many(*arguments, update=update)
    assert paths[[0, 2], :, 0] == approx(np.tile(1 - 0.5 ** np.arange(T + 1), (2, 1)))
    assert paths[1, :30, 0] == approx(1 - (-49.0) ** np.arange(30))
    assert (paths[1, 30:] == np.inf).all()
    final_iterates = cl.train_many(*arguments, update=update, keep_paths=False)
    assert (final_iterates == paths[:, -1]).all()
    assert cl.Squared().table(final_iterates, SAMPLE).mean(axis=1) == approx([0, np.inf, 0])
    assert cl.Squared().value(final_iterates, SAMPLE[0]) == approx([0, np.inf, 0])
    assert cl.train_many(*arguments, keep_paths=False) == approx(np.ones((3, 1)))


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("options", [{}, {"average": True, "keep_paths": True}])
def test_simulation_counts_diverged_runs(update, options):
    pair = cl.Sample(np.ones(30), np.zeros(30)).neighbors(0, ([1e40], 0))
    runs = cl.simulate_runs(
        cl.Squared(), pair, [0.5] * 20, update=update, w1=[1], trials=40, **options
    )
    hit = runs.hits[:, : 19 if options else 20].any(axis=1)
    assert 0 < hit.sum() < 40
    assert (runs.diverged == hit).all()
    assert not np.isnan(runs.distances).any()
    for estimate in (runs.loss_difference(([1], 0)), runs.final_distance()):
        assert (estimate.mean, estimate.diverged) == (np.inf, hit.sum())
        assert (estimate.values == np.where(hit, np.inf, 0)).all()
        assert repr(estimate) == f"not finite: {hit.sum()} of 40 runs diverged"
    assert (runs.mean_differences(SAMPLE) == np.inf).all()


def test_enumeration_counts_diverged_runs():
    pair = cl.Sample([1e40, 1], [0, 0]).neighbors(1, ([1], 1))
    runs = cl.enumerate_runs(cl.Squared(), pair, [0.5] * 5, update=cl.subgradient_step, w1=[1])
    assert repr(runs.loss_difference(([1], 0))) == "not finite: 31 of 32 runs diverged"


def test_finite_validation_is_restored_after_exception():
    with pytest.raises(ValueError, match="returned None"):
        cl.train_many(cl.Squared(), SAMPLE, [[0]], [1], update=lambda *_: None)
    with pytest.raises(ValueError, match="NaN"):
        cl.Squared().value([np.nan], SAMPLE[0])
