"""The SGD training loop, vectorized over any number of runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory import updates
from course_lib.theory.arrays import Array, Indices
from course_lib.theory.constraints import UNCONSTRAINED, Constraint
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.initial_iterate import get_initial_iterate
from course_lib.theory.losses import Loss
from course_lib.theory.numerics.batches import Observations, wrap_in_chunks
from course_lib.theory.numerics.vectors import optimize_layout
from course_lib.theory.samplers import UNIFORM, Sampler, Seed, create_generator
from course_lib.theory.samples import Sample
from course_lib.theory.updates import BatchStep, Update, prox_step, subgradient_step
from course_lib.theory.user_code.update_adapter import UserUpdateAdapter, check_update

type Batch = (
    Indices | Sequence[Indices]
)  # the b indices of one step, for every run: shape (b, runs)


@dataclass(eq=False)
class SGD:
    """The hyperparameters of SGD: everything that defines training except the data."""

    loss: Loss
    etas: Array
    sampler: Sampler = UNIFORM
    update: Update = prox_step
    C: Constraint = UNCONSTRAINED
    w1: ArrayLike | None = None  # by default, the point of C nearest 0
    decay: float = 0.0  # μ: each step's loss gains (μ/2)‖w‖²
    batch: int = 1  # b: each step is the mean of b single steps from one point

    def iterates(
        self,
        pool: Sample,
        index_batches: Iterable[Batch],
        w: Array | None = None,
        *,
        runs_per_trial: int = 1,
        noise_seed: Seed = 0,
    ) -> Iterator[Array]:
        """Yield w_1, …, w_{T+1}, each of shape (runs, d). If `w` is None, there is one run.

        For each step, `index_batches` gives the row indices into `pool` of every run, so runs on
        different samples differ only in their indices. The runs form `runs_per_trial` equal
        blocks, which receive identical noise from `noise_seed`.
        """
        w = self.initialize_iterates(pool) if w is None else w
        step = self._build_step(w, runs_per_trial, noise_seed)
        z = Observations.from_arrays(optimize_layout(pool.features), pool.targets)
        yield w
        for eta, batch in zip(map(float, self.etas), index_batches, strict=True):
            if self.decay:  # completing the square: the penalty scales w and eta by rho
                rho = 1 / (1 + eta * self.decay)
                w, eta = rho * w, rho * eta
            if self.batch == 1:
                w = step(self.loss, z.take_rows(batch[0]), w, eta, self.C)
            else:  # the mean of the steps on each of the batch's observations
                total = np.zeros_like(w)
                for i in batch:
                    total += step(self.loss, z.take_rows(i), w, eta, self.C)
                w = total / self.batch
            yield w

    def initialize_iterates(self, pool: Sample, runs: int = 1) -> Array:
        """Validate the loss against `pool`, and return w_1 with shape (runs, d)."""
        self.loss.validate(pool.targets, convex=self.update is prox_step)
        return optimize_layout(np.tile(get_initial_iterate(self.w1, self.C, pool.d), (runs, 1)))

    def draw_indices(self, n: int, trials: int, seed: Seed) -> Indices:
        """Draw indices in the order that `iterates` reads them: shape (T, b, trials)."""
        indices = self.get_batch_sampler(n).draw_validated(n, self.T * self.batch, trials, seed)
        return indices.T.reshape(self.T, self.batch, trials)

    def get_batch_sampler(self, n: int) -> Sampler:
        """Return the sampler of all T·b indices."""
        self.sampler.get_compact_marginals(n, self.T)  # validates the shape of the weights
        return self.sampler.expand_for_batch(self.batch)

    @property
    def T(self) -> int:
        """The number of steps."""
        return len(self.etas)

    @property
    def is_built_in(self) -> bool:
        """Whether `update` is `prox_step` or `subgradient_step`."""
        return self.update is prox_step or self.update is subgradient_step

    def _build_step(self, w: Array, runs_per_trial: int, noise_seed: Seed) -> BatchStep:
        """Return the batch step function for `self.update` on iterates shaped like `w`."""
        if not self.is_built_in:
            return UserUpdateAdapter(
                self.update, len(w), runs_per_trial, create_generator(noise_seed)
            )
        return wrap_in_chunks(
            updates.compute_proximal_update
            if self.update is prox_step
            else updates.compute_explicit_update,
            w.size,
        )

    def __post_init__(self) -> None:
        validation.check_instance(self.loss, Loss, "loss", "Hinge()")
        validation.check_instance(self.sampler, Sampler, "sampler", "Reshuffling()")
        self.etas = validation.validate_schedule(self.etas).copy()
        self.decay = validation.validate_decay(self.decay, self.etas)
        self.batch = validation.validate_positive_integer(self.batch, "batch")
        check_update(self.update, self.batch)
