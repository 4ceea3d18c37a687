"""Samplers of the index sequence I_1, …, I_T. All are independent of the data."""

import copy
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array, Indices
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.memory import check_memory_limit

type Seed = int | np.random.Generator | None

OUTCOME_LIMIT = 2_000_000


class Sampler(ABC):
    """Base class of the index samplers `WithReplacement`, `Reshuffling` and `Weighted`.

    Indices are zero-based. For another distribution, subclass `WithReplacement` and override
    `draw`; do not subclass `Sampler` directly, since its abstract methods are private. A subclass
    can be simulated, but its distribution is unknown to the library: no bound is reported, and
    `marginals`, `outcomes` and `enumerate_runs` raise `ValueError`.

    Examples
    --------
    >>> import numpy as np
    >>> import course_lib as cl
    >>> class Cyclic(cl.WithReplacement):
    ...     def draw(self, n, T, trials=1, seed=0):
    ...         return np.tile(np.arange(T) % n, (trials, 1))
    >>> example = cl.examples.opposite_slopes(2)
    >>> cl.simulate_runs(example.loss, example.pair, [1] * 3, sampler=Cyclic()).indices[0]
    array([0, 1, 0])
    """

    @property
    def is_built_in(self) -> bool:
        """Whether the library knows the distribution of `draw`. A subclass may change it."""
        return type(self) in (WithReplacement, Reshuffling, Weighted)

    def draw(self, n: int, T: int, trials: int = 1, seed: Seed = 0) -> Indices:
        """Draw random index sequences.

        Parameters
        ----------
        n : int
            Sample size.
        T : int
            Number of steps.
        trials : int
            Number of independent trials.
        seed : int, Generator or None, default 0
            Seed of the random number generator.

        Returns
        -------
        ndarray of shape (trials, T)
            Integers from 0 to n − 1.

        Notes
        -----
        Raises `ValueError` if a size is not a positive integer, or the result would exceed the
        memory limit.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.WithReplacement().draw(n=5, T=3, trials=2).shape
        (2, 3)
        """
        n, T = self._validate_sizes(n, T)
        trials = validation.validate_positive_integer(trials, "trials")
        check_memory_limit(
            3 * trials * T, f"Drawing {trials:,} × {T:,} indices", "Lower trials or T."
        )
        # Step-major order makes a shorter draw a prefix of a longer one with the same seed.
        return self._draw_steps(n, range(T), trials, create_generator(seed)).T

    def draw_validated(self, n: int, T: int, trials: int, seed: Seed) -> Indices:
        """Call `draw`, and validate the indices if a subclass may have produced them."""
        indices = np.asarray(self.draw(n, T, trials, seed))
        if self.is_built_in:
            return indices
        method = f"{type(self).__name__}.draw"
        if indices.shape != (trials, T) or indices.dtype.kind not in "iu":
            raise ValueError(
                f"{method} must return integers of shape (trials, T) = {(trials, T)}; "
                f"got {indices.dtype} of shape {indices.shape}."
            )
        if indices.min() < 0 or indices.max() >= n:
            raise ValueError(
                f"{method} must return indices from 0 to {n - 1}; "
                f"got {indices.min()} to {indices.max()}."
            )
        return indices.astype(np.intp, copy=False)

    def iter_index_blocks(
        self, n: int, T: int, trials: int, rng: np.random.Generator
    ) -> Iterator[Indices]:
        """Yield the indices of `draw` in blocks of whole epochs, of shape (steps, trials)."""
        if not self.is_built_in:  # an overridden `draw` cannot be resumed at a later step
            yield self.draw_validated(n, T, trials, rng).T
            return
        block_size = n * math.ceil(2**16 / (n * trials))
        for start in range(0, T, block_size):
            yield self._draw_steps(n, range(start, min(start + block_size, T)), trials, rng)

    def marginals(self, n: int, T: int) -> Array:
        """Return the probabilities p[t, k] = Pr(I_t = k).

        Parameters
        ----------
        n : int
            Sample size.
        T : int
            Number of steps.

        Returns
        -------
        ndarray of shape (T, n)
            A read-only array whose rows sum to 1.

        Notes
        -----
        Raises `ValueError` if a size is invalid, or the sampler is a user-defined subclass.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.Reshuffling().marginals(n=4, T=1)
        array([[0.25, 0.25, 0.25, 0.25]])
        """
        self._require_known_distribution()
        n, T = self._validate_sizes(n, T)
        return np.broadcast_to(self.get_compact_marginals(n, T), (T, n))

    def get_compact_marginals(self, n: int, T: int) -> Array:
        """Return the marginals with shape (T, n), or (1, n) if they are equal at all steps."""
        return np.broadcast_to(1 / n, (1, n))

    def get_hit_probabilities(self, n: int, T: int, k: int) -> Array:
        """Return Pr(I_t = k) for each step t."""
        return np.broadcast_to(self.get_compact_marginals(n, T)[:, k], T)

    def compute_any_hit_probabilities(self, n: int, T: int) -> Array:
        """Return Pr(I_t = k for some t) for each k, assuming independent steps."""
        p = self.get_compact_marginals(n, T)
        return 1 - np.prod(1 - p, axis=0) ** (T // len(p))

    def outcomes(self, n: int, T: int) -> tuple[Indices, Array]:
        """Enumerate every possible index sequence with its probability.

        Parameters
        ----------
        n : int
            Sample size.
        T : int
            Number of steps.

        Returns
        -------
        tuple of ndarray
            The sequences, of shape (count, T), and their probabilities, of shape (count,).

        Notes
        -----
        Raises `ValueError` if there are more than 2,000,000 sequences, or the sampler is a
        user-defined subclass.

        Examples
        --------
        >>> import course_lib as cl
        >>> indices, probabilities = cl.Reshuffling().outcomes(n=2, T=2)
        >>> indices.tolist(), probabilities.tolist()
        ([[0, 1], [1, 0]], [0.5, 0.5])
        """
        n, T = self._validate_sizes(n, T)
        count = self.count_outcomes(n, T)
        check_memory_limit(
            2 * count * T, f"Listing {count:,} outcomes of {T:,} steps", "Lower n or T."
        )
        indices, probabilities = np.empty((T, count), dtype=np.intp), np.ones(count)
        t, repeats = 0, count
        for block_values, block_probabilities in self._list_blocks(n, T):
            # Mixed-radix enumeration: the last block varies fastest.
            repeats //= len(block_values)
            selected = np.arange(count) // repeats % len(block_values)
            indices[t : t + block_values.shape[1]] = block_values[selected].T
            probabilities *= block_probabilities[selected]
            t += block_values.shape[1]
        return indices.T, probabilities

    def count_outcomes(self, n: int, T: int) -> int:
        """Return the number of index sequences, or raise ValueError above `OUTCOME_LIMIT`."""
        self._require_known_distribution()
        digits = self._compute_log_outcome_count(*self._validate_sizes(n, T)) / math.log(10)
        count = round(10 ** min(digits, 15))
        if count > OUTCOME_LIMIT:
            size = f"{count:,}" if digits < 12 else f"about 10^{digits:.0f}"
            raise ValueError(
                f"There are {size} outcomes to enumerate; the limit is {OUTCOME_LIMIT:,}. "
                "Lower n or T, or use simulate_runs."
            )
        return count

    def expand_for_batch(self, batch: int) -> Sampler:
        """Return the sampler of the T·b indices of T consecutive batches of size `batch`."""
        return self

    def get_resizable_sampler(self) -> Sampler:
        """Return a sampler that accepts any n and T, to estimate the cost of other sizes."""
        return self

    def _require_known_distribution(self) -> None:
        if not self.is_built_in:
            raise ValueError(
                "sampler must be WithReplacement, Reshuffling or Weighted for exact probabilities; "
                f"got the subclass {type(self).__name__}, whose distribution is unknown. "
                "Use simulate_runs."
            )

    def _validate_sizes(self, n: int, T: int) -> tuple[int, int]:
        return validation.validate_positive_integer(n, "n"), validation.validate_positive_integer(
            T, "T"
        )

    @abstractmethod
    def _draw_steps(self, n: int, steps: range, trials: int, rng: np.random.Generator) -> Indices:
        """Draw indices of shape (len(steps), trials). `steps` starts at an epoch boundary."""

    @abstractmethod
    def _compute_log_outcome_count(self, n: int, T: int) -> float: ...

    def _list_blocks(self, n: int, T: int) -> list[tuple[Indices, Array]]:
        """Return each independent block's values and probabilities; by default, one per step."""
        blocks: list[tuple[Indices, Array]] = [
            (np.flatnonzero(p)[:, None], p[p > 0]) for p in self.get_compact_marginals(n, T)
        ]
        return blocks * T if len(blocks) == 1 else blocks


@dataclass(frozen=True)
class WithReplacement(Sampler):
    """Independent uniform sampling: Pr(I_t = k) = 1/n at every step.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.WithReplacement().outcomes(n=2, T=2)[1]
    array([0.25, 0.25, 0.25, 0.25])
    """

    @override
    def _draw_steps(self, n: int, steps: range, trials: int, rng: np.random.Generator) -> Indices:
        return rng.integers(n, size=(len(steps), trials))

    @override
    def _compute_log_outcome_count(self, n: int, T: int) -> float:
        return T * math.log(n)


@dataclass(frozen=True)
class Reshuffling(Sampler):
    """Random reshuffling: each epoch of n steps is an independent uniform permutation.

    The last epoch may be incomplete.

    Examples
    --------
    >>> import course_lib as cl
    >>> sorted(cl.Reshuffling().draw(n=3, T=3)[0].tolist())
    [0, 1, 2]
    """

    @override
    def compute_any_hit_probabilities(self, n: int, T: int) -> Array:
        return np.full(n, min(1, T / n))

    @override
    def _draw_steps(self, n: int, steps: range, trials: int, rng: np.random.Generator) -> Indices:
        T = len(steps)
        if n > max(1000, 2 * steps.stop):  # avoid permuting n indices when T is much smaller
            return np.stack([rng.choice(n, T, replace=False) for _ in range(trials)], axis=1)
        check_memory_limit(
            trials * (2 * n + 3 * T), f"Shuffling {n:,} indices {trials:,} times", "Lower trials."
        )
        epochs = np.tile(np.arange(n), (math.ceil(T / n), trials, 1))
        rng.permuted(epochs, axis=2, out=epochs)
        return np.concatenate(epochs.transpose(0, 2, 1)[:, :T])[:T]

    @override
    def _compute_log_outcome_count(self, n: int, T: int) -> float:
        epochs, remainder = divmod(T, n)
        return (epochs + 1) * math.lgamma(n + 1) - math.lgamma(n - remainder + 1)

    @override
    def _list_blocks(self, n: int, T: int) -> list[tuple[Indices, Array]]:
        blocks = []
        for start in range(0, T, n):
            length = min(n, T - start)
            permutations = np.fromiter(
                itertools.permutations(range(n), length), (np.intp, (length,))
            )
            blocks.append((permutations, np.full(len(permutations), 1 / len(permutations))))
        return blocks


class Weighted(Sampler):
    """Independent nonuniform sampling: Pr(I_t = k) is p[k], or p[t, k].

    Parameters
    ----------
    p : array_like of shape (n,) or (T, n)
        Probability p[k] or p[t, k] that step t draws index k. Each row sums to 1.

    Raises
    ------
    ValueError
        If `p` has a negative entry, or a row that does not sum to 1.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Weighted([0, 1]).draw(n=2, T=3)
    array([[1, 1, 1]])
    """

    def __init__(self, p: ArrayLike) -> None:
        self.p = validation.validate_distributions(p)

    def __repr__(self) -> str:
        return f"Weighted(p of shape {self.p.shape})"

    @override
    def expand_for_batch(self, batch: int) -> Sampler:
        if self.p.ndim == 1 or batch == 1:
            return self
        check_memory_limit(4 * self.p.size * batch, "These weights", "Use a smaller batch.")
        expanded = copy.copy(self)  # preserves a subclass
        expanded.p = validation.validate_distributions(self.p.repeat(batch, axis=0))
        return expanded

    @override
    def get_resizable_sampler(self) -> Sampler:
        """Return the uniform sampler, since `p` fixes n."""
        return UNIFORM

    @override
    def _validate_sizes(self, n: int, T: int) -> tuple[int, int]:
        n, T = super()._validate_sizes(n, T)
        if self.p.shape not in ((n,), (T, n)):
            raise ValueError(
                f"The weights p have shape {self.p.shape}, but n = {n} and T = {T}. "
                f"Give shape ({n},) or ({T}, {n})."
            )
        return n, T

    @override
    def get_compact_marginals(self, n: int, T: int) -> Array:
        self._validate_sizes(n, T)
        return np.atleast_2d(self.p)

    @override
    def _draw_steps(self, n: int, steps: range, trials: int, rng: np.random.Generator) -> Indices:
        indices = np.empty((len(steps), trials), dtype=np.intp)
        for row, t in enumerate(steps):
            if row == 0 or self.p.ndim == 2:
                cumulative = (self.p[t] if self.p.ndim == 2 else self.p).cumsum()
                cumulative /= cumulative[-1]  # ends at exactly 1, so every index is below n
            indices[row] = cumulative.searchsorted(rng.random(trials), side="right")
        return indices

    @override
    def _compute_log_outcome_count(self, n: int, T: int) -> float:
        return T * float(np.mean(np.log(np.count_nonzero(self.p, axis=-1))))


UNIFORM = WithReplacement()


def create_generator(seed: Seed) -> np.random.Generator:
    """Return a NumPy generator for `seed`, or raise ValueError if it is invalid."""
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise ValueError(f"seed must be a nonnegative integer; got {seed!r}.") from None
