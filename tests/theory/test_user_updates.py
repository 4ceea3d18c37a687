"""User-defined updates."""

from functools import partial

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from tests.catalogue import SETS, create_random_pair

EXAMPLE, ETAS = cl.examples.opposite_slopes(5), [0.2] * 3
ARGUMENTS = EXAMPLE.loss, EXAMPLE.pair, ETAS


def apply_momentum_step(loss, z, w, eta, C, state):
    velocity = w - state.get("last", w)
    state["last"] = w
    return cl.prox_step(loss, z, w + velocity / 2, eta, C)


def apply_noisy_step(loss, z, w, eta, C, rng):
    return cl.prox_step(loss, z, w, eta, C) + rng.normal(size=w.shape)


@pytest.mark.parametrize("decorate", [lambda update: update, cl.batched])
def test_state_is_per_run_and_coupled_runs_share_noise(decorate):
    for _ in range(2):  # no state persists between calls
        runs = cl.enumerate_runs(*ARGUMENTS, update=decorate(apply_momentum_step))
        assert runs.loss_difference(EXAMPLE.z).mean == approx(2 * 0.2 * (1.75 + 1.5 + 1) / 5)
    runs = cl.simulate_runs(*ARGUMENTS, update=decorate(apply_noisy_step), trials=300)
    assert runs.loss_difference(EXAMPLE.z).values == approx(cl.pathwise_bound(1, ETAS, runs.hits))
    assert runs.w.std() == approx(3**0.5, rel=0.15)
    assert (
        cl.simulate_runs(*ARGUMENTS, update=decorate(apply_noisy_step), trials=300).w == runs.w
    ).all()
    assert runs.guarantee().value == np.inf


def make_hidden_state_update():
    velocity = 0

    def update(loss, z, w, eta, C):
        nonlocal velocity
        velocity = 0.9 * velocity + loss.subgradient(w, z)
        return w - eta * velocity

    return update


def make_hidden_noise_update(probability=1.0):
    rng = np.random.default_rng(0)
    return lambda loss, z, w, eta, C: w - eta + rng.normal() * (rng.random() < probability)


@pytest.mark.parametrize("make_update", [make_hidden_state_update, make_hidden_noise_update])
def test_hidden_state_or_noise_is_rejected(make_update):
    for run_experiment in (
        partial(cl.simulate_runs, *ARGUMENTS, trials=20),
        partial(cl.enumerate_runs, *ARGUMENTS),
        partial(cl.train_many, EXAMPLE.loss, EXAMPLE.pair.S, [[0, 1]] * 2, ETAS),
    ):
        with pytest.raises(ValueError, match=r"named state.*named rng"):
            run_experiment(update=make_update())


def test_rare_hidden_noise_is_rejected():
    with pytest.raises(ValueError, match="named rng"):
        cl.simulate_runs(*ARGUMENTS, update=make_hidden_noise_update(probability=0.002))


def test_enumerated_noise_and_batched_state_are_rejected():
    with pytest.raises(ValueError, match="cannot be enumerated"):
        cl.enumerate_runs(*ARGUMENTS, update=apply_noisy_step)
    with pytest.raises(ValueError, match="batch=1"):
        cl.simulate_runs(*ARGUMENTS, update=apply_momentum_step, batch=2)


def make_clipping_update(axis):
    @cl.batched
    def update(loss, z, w, eta, C, rng):
        g = loss.subgradient(w, z)
        g /= np.maximum(1, np.linalg.norm(g, axis=axis, keepdims=True))
        return w - eta * (g + rng.normal(size=w.shape))

    return update


def test_rowwise_clipping_interval_covers_exact_mean():
    runs = cl.simulate_runs(
        EXAMPLE.loss, EXAMPLE.pair, [0.2] * 5, update=make_clipping_update(axis=1)
    )
    estimate = runs.loss_difference(EXAMPLE.z)
    assert estimate.low < 2 * 0.2 * 5 / 5 < estimate.high


def apply_shared_scale_step(loss, z, w, eta, C, state):
    g = loss.subgradient(w, z)
    state["squares"] = state.get("squares", 0) + (g**2).sum(axis=0)
    return w - eta * g / np.sqrt(state["squares"] + 1e-8)


def apply_delayed_mixing_step(loss, z, w, eta, C, state):
    g, last = loss.subgradient(w, z), state.get("mean", 0)
    state["mean"] = g.mean(axis=0)
    return w - eta * (g + last)


ROW_MIXING_UPDATES = {
    "clipping by the whole norm": make_clipping_update(axis=None).update,
    "one scale for all": apply_shared_scale_step,
    "a step later": apply_delayed_mixing_step,
    "no extras": lambda loss, z, w, eta, C: (w + z[0]) / np.linalg.norm(w + z[0]),
    "the number of rows": lambda loss, z, w, eta, C, state: w - z[0] / len(w),
    "the first row": lambda loss, z, w, eta, C, rng: w - z[0][0] + rng.normal(size=w.shape),
    "the targets": lambda loss, z, w, eta, C, rng: w - z[1].mean() + rng.normal(size=w.shape),
    "the iterates": lambda loss, z, w, eta, C, state: w - z[0] - np.median(w),
}


@pytest.mark.parametrize("name", ROW_MIXING_UPDATES)
def test_batched_update_that_mixes_rows_is_rejected(name):
    update, etas = cl.batched(ROW_MIXING_UPDATES[name]), [0.2] * 5
    with pytest.raises(ValueError, match=r"mixes its rows.*named state.*named rng"):
        cl.simulate_runs(EXAMPLE.loss, EXAMPLE.pair, etas, update=update)
    with pytest.raises(ValueError, match="mixes its rows"):
        cl.train_many(EXAMPLE.loss, EXAMPLE.pair.S_prime, [[0, 1]] * 4, etas, update=update)


def test_noise_shared_across_rows_is_rejected():
    update = cl.batched(lambda loss, z, w, eta, C, rng: w + rng.normal(size=w.shape[1]))
    with pytest.raises(ValueError, match="same noise"):
        cl.simulate_runs(*ARGUMENTS, update=update)


def apply_adam_step(loss, z, w, eta, C, state, rng):
    g = loss.subgradient(w, z) + rng.normal(size=w.shape)
    state["t"] = t = state.get("t", 0) + 1
    state["m"] = m = 0.9 * state.get("m", 0) + 0.1 * g
    state["v"] = v = 0.99 * state.get("v", 0) + 0.01 * g**2
    return C.project(w - eta * m / (1 - 0.9**t) / np.sqrt(v / (1 - 0.99**t)))


@pytest.mark.parametrize("C", SETS, ids=repr)
@pytest.mark.parametrize("loss", [cl.Logistic(), cl.Hinge(), cl.Squared()], ids=repr)
def test_valid_batched_updates_are_accepted_unchanged(loss, C):
    arguments = loss, create_random_pair(np.random.default_rng(0), 6, 3), cl.harmonic_steps(3, 20)
    for trials in (1, 2, 300):
        assert not cl.simulate_runs(
            *arguments, C=C, trials=trials, update=cl.batched(apply_adam_step)
        ).diverged.any()
        user_runs = cl.simulate_runs(
            *arguments, C=C, trials=trials, update=cl.batched(cl.prox_step)
        )
        assert user_runs.w == approx(cl.simulate_runs(*arguments, C=C, trials=trials).w)


def test_nan_from_finite_iterate_is_rejected():
    with pytest.raises(ValueError, match="0/0"):
        cl.simulate_runs(*ARGUMENTS, update=lambda loss, z, w, eta, C: w / np.linalg.norm(w))
