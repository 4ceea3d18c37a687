"""Coupled runs on random index sequences, or on every possible index sequence."""

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array, Indices
from course_lib.theory.constraints import UNCONSTRAINED, Constraint
from course_lib.theory.coupling import iter_coupled_iterates
from course_lib.theory.experiments.runs import Runs
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.memory import check_memory_limit
from course_lib.theory.losses import Loss
from course_lib.theory.numerics import divergence
from course_lib.theory.numerics.vectors import dot, optimize_layout
from course_lib.theory.samplers import UNIFORM, Sampler, Seed, create_generator
from course_lib.theory.samples import Neighbors
from course_lib.theory.training import SGD
from course_lib.theory.updates import Update, prox_step
from course_lib.theory.user_code import independence, update_adapter


def simulate_runs(
    loss: Loss,
    pair: Neighbors,
    etas: ArrayLike,
    *,
    sampler: Sampler = UNIFORM,
    update: Update = prox_step,
    C: Constraint = UNCONSTRAINED,
    w1: ArrayLike | None = None,
    decay: float = 0.0,
    batch: int = 1,
    average: bool = False,
    trials: int = 2000,
    seed: Seed = 0,
    keep_paths: bool = False,
) -> Runs:
    """Simulate independent trials of SGD on S and S', coupled by a shared index sequence.

    The same `seed` gives the same indices.

    Parameters
    ----------
    loss : Loss
        The loss ℓ, such as ``Hinge()``.
    pair : Neighbors
        The samples S and S', from `Sample.neighbors`.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    sampler : Sampler, default WithReplacement()
        Distribution of the index sequence.
    update : callable, default prox_step
        Function ``(loss, z, w, eta, C)`` that returns the next iterate. See `batched` for the
        optional parameters ``state`` and ``rng``.
    C : Constraint, default Reals()
        The closed convex feasible set.
    w1 : array_like of shape (d,), optional
        Initial iterate, in `C`. The default is the projection of 0.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.
        `update` is called with w and η_t multiplied by ρ = 1/(1 + η_t μ). An explicit step is thus
        ρw − ρη∇ℓ(ρw), and not the usual (1 − ημ)w − η∇ℓ(w), which can exceed the bound with decay.
    batch : int, default 1
        Batch size b. Each step is the mean of b single steps from the same iterate.
    average : bool, default False
        Use the mean of w_1, …, w_T as the model, instead of w_{T+1}.
    trials : int, default 2000
        Number of independent trials.
    seed : int, Generator or None, default 0
        Seed of the random number generator.
    keep_paths : bool, default False
        Store every iterate in `Runs.paths`.

    Returns
    -------
    Runs
        The indices, distances and final models of every trial.

    Notes
    -----
    Raises `ValueError` if an argument is invalid, or the trials would exceed the memory limit.

    Examples
    --------
    >>> import course_lib as cl
    >>> example = cl.examples.opposite_slopes(5)
    >>> cl.simulate_runs(example.loss, example.pair, [0.2] * 3, trials=100)
    Runs(100 simulated, T=3)
    """
    sgd = SGD(loss, validation.validate_schedule(etas), sampler, update, C, w1, decay, batch)
    trials, rng = validation.validate_positive_integer(trials, "trials"), create_generator(seed)
    validation.check_instance(pair, Neighbors, "pair", "S.neighbors(k, z)")
    _check_memory(sgd, trials, pair.S.d, keep_paths)
    step_indices = sgd.draw_indices(pair.S.n, trials, rng)
    return _record_runs(
        sgd, pair, step_indices, noise_seed=rng, average=average, keep_paths=keep_paths
    )


def enumerate_runs(
    loss: Loss,
    pair: Neighbors,
    etas: ArrayLike,
    *,
    sampler: Sampler = UNIFORM,
    update: Update = prox_step,
    C: Constraint = UNCONSTRAINED,
    w1: ArrayLike | None = None,
    decay: float = 0.0,
    batch: int = 1,
    average: bool = False,
    keep_paths: bool = False,
) -> Runs:
    """Run the coupling on every possible index sequence, so that expectations are exact.

    Parameters
    ----------
    loss : Loss
        The loss ℓ, such as ``Hinge()``.
    pair : Neighbors
        The samples S and S', from `Sample.neighbors`.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    sampler : Sampler, default WithReplacement()
        Distribution of the index sequence.
    update : callable, default prox_step
        Function ``(loss, z, w, eta, C)`` that returns the next iterate. See `batched` for the
        optional parameters ``state`` and ``rng``.
    C : Constraint, default Reals()
        The closed convex feasible set.
    w1 : array_like of shape (d,), optional
        Initial iterate, in `C`. The default is the projection of 0.
    decay : float, default 0
        Weight decay μ, which adds (μ/2)‖w‖² to the loss of each step. Requires 1 + η_t μ > 0.
        `update` is called with w and η_t multiplied by ρ = 1/(1 + η_t μ). An explicit step is thus
        ρw − ρη∇ℓ(ρw), and not the usual (1 − ημ)w − η∇ℓ(w), which can exceed the bound with decay.
    batch : int, default 1
        Batch size b. Each step is the mean of b single steps from the same iterate.
    average : bool, default False
        Use the mean of w_1, …, w_T as the model, instead of w_{T+1}.
    keep_paths : bool, default False
        Store every iterate in `Runs.paths`.

    Returns
    -------
    Runs
        The indices, distances and final models of every trial.

    Raises
    ------
    ValueError
        If there are more than 2,000,000 sequences, `update` takes ``rng``, `sampler` is a
        user-defined subclass, or an argument is invalid.

    Examples
    --------
    >>> import course_lib as cl
    >>> example = cl.examples.opposite_slopes(5)
    >>> runs = cl.enumerate_runs(example.loss, example.pair, [0.2])
    >>> runs.loss_difference(example.z)
    0.08 (exact)
    """
    sgd = SGD(loss, validation.validate_schedule(etas), sampler, update, C, w1, decay, batch)
    validation.check_instance(pair, Neighbors, "pair", "S.neighbors(k, z)")
    if "rng" in update_adapter.get_injected_parameters(update):
        raise ValueError(
            "update has a parameter rng, whose noise cannot be enumerated. Use simulate_runs."
        )
    batch_sampler, size = sgd.get_batch_sampler(pair.S.n), (pair.S.n, sgd.T * sgd.batch)
    _check_memory(sgd, batch_sampler.count_outcomes(*size), pair.S.d, keep_paths)
    outcomes, probabilities = batch_sampler.outcomes(*size)
    step_indices = outcomes.T.reshape(sgd.T, sgd.batch, -1)
    return _record_runs(
        sgd, pair, step_indices, probabilities=probabilities, average=average, keep_paths=keep_paths
    )


@divergence.allow_overflow()
def _record_runs(
    sgd: SGD,
    pair: Neighbors,
    step_indices: Indices,
    *,
    average: bool,
    keep_paths: bool,
    probabilities: Array | None = None,
    noise_seed: Seed = 0,
) -> Runs:
    """Run the coupling on `step_indices`, of shape (T, b, trials), and collect the results."""
    trials, d = step_indices.shape[-1], pair.S.d
    squared_distances = np.empty((sgd.T + 1, trials))
    paths = np.empty((2, trials, sgd.T + 1, d)) if keep_paths else None
    total, total_prime = (optimize_layout(np.zeros((trials, d))) for _ in range(2))
    for t, (w, w_prime) in enumerate(iter_coupled_iterates(sgd, pair, step_indices, noise_seed)):
        difference = w - w_prime
        squared_distances[t] = dot(difference, difference)
        if paths is not None:
            paths[0, :, t], paths[1, :, t] = w, w_prime
        if average and t < sgd.T:
            total += w
            total_prime += w_prime
    distances = np.sqrt(squared_distances, out=squared_distances).T
    if not sgd.is_built_in:
        independence.check_equal_before_first_hit(
            distances, (step_indices == pair.k).any(axis=1).T, w
        )
    if average:
        w, w_prime = total / sgd.T, total_prime / sgd.T
    for iterates in (w, w_prime) if paths is None else (w, w_prime, paths):
        divergence.flag_diverged(iterates)
    if (diverged := np.isinf(w[:, 0] + w_prime[:, 0])).any():
        distances[np.isnan(distances)] = distances[diverged, -1] = np.inf
    indices = step_indices[:, 0].T if sgd.batch == 1 else step_indices.transpose(2, 0, 1)
    return Runs(sgd, pair, indices, probabilities, distances, w, w_prime, paths, bool(average))


def _check_memory(sgd: SGD, trials: int, d: int, keep_paths: bool) -> None:
    history = (sgd.T + 1) * (1.5 + 1.5 * sgd.batch + 2 * d * keep_paths)
    workspace = 14 * d + 12 + 3 * sgd.batch
    operation = f"{trials:,} coupled runs of {sgd.T:,} steps in dimension {d:,}"
    check_memory_limit(trials * (history + workspace), operation, "Use fewer trials or steps.")
