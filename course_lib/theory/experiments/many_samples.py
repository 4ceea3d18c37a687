"""Training on many independent samples at once, to measure the generalization gap."""

import reprlib
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.constraints import UNCONSTRAINED, Constraint
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.memory import check_memory_limit
from course_lib.theory.losses import Loss
from course_lib.theory.numerics import divergence
from course_lib.theory.samplers import UNIFORM, Sampler, Seed, create_generator
from course_lib.theory.samples import Sample
from course_lib.theory.training import SGD
from course_lib.theory.updates import Update, prox_step


def train_many(
    loss: Loss,
    population: Sample,
    members: ArrayLike,
    etas: ArrayLike,
    *,
    sampler: Sampler = UNIFORM,
    update: Update = prox_step,
    C: Constraint = UNCONSTRAINED,
    w1: ArrayLike | None = None,
    decay: float = 0.0,
    batch: int = 1,
    seed: Seed = 0,
    keep_paths: bool = True,
) -> Array:
    """Run SGD once on each of many samples from a population.

    Parameters
    ----------
    loss : Loss
        The loss ℓ, such as ``Hinge()``.
    population : Sample
        The observations from which the samples are formed.
    members : array_like of shape (samples, n)
        For each sample, its row indices into `population`.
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
    seed : int, Generator or None, default 0
        Seed of the random number generator.
    keep_paths : bool, default True
        If false, return only w_{T+1}, using memory independent of T.

    Returns
    -------
    ndarray of shape (samples, T + 1, d) or (samples, d)
        All iterates, or only the final ones. A diverged iterate is infinite.

    Raises
    ------
    ValueError
        If `members` is not a matrix of valid row indices, another argument is invalid, or the runs
        would exceed the memory limit.

    Examples
    --------
    >>> import course_lib as cl
    >>> population = cl.Sample([1, 1], [1, -1])
    >>> cl.train_many(cl.Linear(), population, [[0], [1]], [0.5], keep_paths=False).tolist()
    [[-0.5], [0.5]]
    """
    validation.check_instance(population, Sample, "population", "Sample(features, targets)")
    sgd = SGD(loss, validation.validate_schedule(etas), sampler, update, C, w1, decay, batch)
    members, rng = np.asarray(members), create_generator(seed)
    is_integer_matrix = members.ndim == 2 and members.size and members.dtype.kind in "iu"
    if not (is_integer_matrix and members.min() >= 0 and members.max() < population.n):
        raise ValueError(
            "members must list rows of the population. Give an array of shape (samples, n) "
            f"that holds integers from 0 to {population.n - 1}; "
            f"got {reprlib.repr(members.tolist())} of shape {members.shape}."
        )
    (sample_count, n), T, d = members.shape, sgd.T, population.d
    operation = f"{sample_count:,} runs of {T:,} steps in dimension {d:,}"
    workspace = 7 * d + 3 * sgd.batch + 3 * min(n, T * sgd.batch)
    check_memory_limit(sample_count * workspace, operation, "Use fewer samples.")
    if keep_paths:
        remedy = "For the last iterate alone, pass keep_paths=False."
        check_memory_limit(sample_count * (workspace + 1.25 * (T + 1) * d), operation, remedy)

    blocks = sgd.get_batch_sampler(n).iter_index_blocks(n, T * sgd.batch, sample_count, rng)
    pool_rows = chain.from_iterable(members[np.arange(sample_count), block] for block in blocks)
    index_batches = ([next(pool_rows) for _ in range(sgd.batch)] for _ in range(T))
    (noise_rng,) = rng.spawn(1)  # so that an update's noise leaves the indices as they are
    iterates = sgd.iterates(
        population,
        index_batches,
        sgd.initialize_iterates(population, sample_count),
        noise_seed=noise_rng,
    )
    if not keep_paths:
        return divergence.compute_final_iterate(iterates)
    paths = np.empty((T + 1, sample_count, d))
    with divergence.allow_overflow():
        for t, w in enumerate(iterates):
            paths[t] = w
    return divergence.flag_diverged(paths).swapaxes(0, 1)
