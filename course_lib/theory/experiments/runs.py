"""The result of coupled runs, and expectations computed from it."""

from dataclasses import dataclass

import numpy as np

from course_lib.theory.arrays import Array, Indices
from course_lib.theory.bounds import compute_hit_weights
from course_lib.theory.estimates import Estimate, compute_exact_mean, estimate_rare_event_mean
from course_lib.theory.experiments.guarantees import Guarantee, find_guarantee
from course_lib.theory.numerics import divergence
from course_lib.theory.numerics.vectors import iter_chunks, norm
from course_lib.theory.samples import Neighbors, Observation, Sample, validate_single_observation
from course_lib.theory.training import SGD


@dataclass(frozen=True, eq=False)
class Runs:
    """The result of `simulate_runs` or `enumerate_runs`: one pair of coupled runs per trial.

    Attributes
    ----------
    sgd : SGD
        The hyperparameters.
    pair : Neighbors
        The samples S and S'.
    indices : ndarray of shape (trials, T), or (trials, T, b) with batches
        The index sequences.
    probabilities : ndarray of shape (trials,) or None
        The probability of each enumerated sequence; None for a simulation.
    distances : ndarray of shape (trials, T + 1)
        D_1, …, D_{T+1}.
    w, w_prime : ndarray of shape (trials, d)
        The models trained on S and on S'.
    paths : ndarray of shape (2, trials, T + 1, d) or None
        With ``keep_paths=True``, the iterates on S and then on S'.
    averaged : bool
        Whether a model is the mean of w_1, …, w_T instead of w_{T+1}.

    Examples
    --------
    >>> import course_lib as cl
    >>> example = cl.examples.opposite_slopes(5)
    >>> runs = cl.enumerate_runs(example.loss, example.pair, [0.2])
    >>> runs
    Runs(5 enumerated, T=1)
    """

    sgd: SGD
    pair: Neighbors
    indices: Indices
    probabilities: Array | None
    distances: Array
    w: Array
    w_prime: Array
    paths: Array | None
    averaged: bool

    def __repr__(self) -> str:
        kind = "simulated" if self.probabilities is None else "enumerated"
        return f"Runs({len(self.indices):,} {kind}, T={self.sgd.T})"

    @property
    def etas(self) -> Array:
        """The step sizes, of shape (T,)."""
        return self.sgd.etas

    @property
    def hits(self) -> np.ndarray:
        """Whether I_t = k, of shape (trials, T); with batches, the fraction equal to k."""
        hits = self.indices == self.pair.k
        return hits if self.sgd.batch == 1 else hits.mean(axis=2)

    @property
    def diverged(self) -> np.ndarray:
        """For each trial, whether either of its runs diverged."""
        return divergence.is_diverged(self.w) | divergence.is_diverged(self.w_prime)

    def loss_difference(self, z: Observation) -> Estimate:
        """Estimate E Δ = E|ℓ(w, z) − ℓ(w', z)|, a lower bound on β_rep.

        Parameters
        ----------
        z : tuple
            One observation (a, y), with a of shape (d,).

        Returns
        -------
        Estimate
            The exact expectation, or the sample mean with its 95% interval.

        Notes
        -----
        Raises `ValueError` if `z` is not one valid observation of dimension d.

        Examples
        --------
        >>> import course_lib as cl
        >>> example = cl.examples.opposite_slopes(5)
        >>> runs = cl.enumerate_runs(example.loss, example.pair, [0.2])
        >>> runs.loss_difference(example.z)
        0.08 (exact)
        """
        z, loss = validate_single_observation(z, self.pair.S.d), self.sgd.loss
        differences = divergence.compute_absolute_difference(
            loss.value(self.w, z), loss.value(self.w_prime, z)
        )
        return self._estimate_expectation(differences, loss.lipschitz(z))

    def mean_differences(self, tests: Sample) -> Array:
        """Return the mean of `loss_difference` at each of many test points.

        Parameters
        ----------
        tests : Sample
            The test points.

        Returns
        -------
        ndarray of shape (tests.n,)
            The mean loss difference at each test point.

        Notes
        -----
        Raises `ValueError` if `tests` has the wrong dimension or an invalid target.

        Examples
        --------
        >>> import course_lib as cl
        >>> example = cl.examples.opposite_slopes(5)
        >>> runs = cl.enumerate_runs(example.loss, example.pair, [0.2])
        >>> runs.mean_differences(cl.Sample([1, 2], [1, 1]))
        array([0.08, 0.16])
        """
        trials = len(self.w)
        weights = np.full(trials, 1 / trials) if self.probabilities is None else self.probabilities
        means = np.zeros(tests.n)
        for chunk in iter_chunks(trials, tests.n):
            losses, losses_prime = (
                self.sgd.loss.table(w[chunk], tests) for w in (self.w, self.w_prime)
            )
            means += weights[chunk] @ divergence.compute_absolute_difference(losses, losses_prime)
        return means

    def final_distance(self) -> Estimate:
        """Estimate E‖w − w'‖, which is E D_{T+1} unless the models are averaged.

        Returns
        -------
        Estimate
            The exact expectation, or the sample mean with its 95% interval.

        Examples
        --------
        >>> import course_lib as cl
        >>> example = cl.examples.opposite_slopes(5)
        >>> runs = cl.enumerate_runs(example.loss, example.pair, [0.2])
        >>> runs.final_distance()
        0.08 (exact)
        """
        return self._estimate_expectation(
            norm(divergence.compute_absolute_difference(self.w, self.w_prime)), 1.0
        )

    def guarantee(self, *tests: Observation | Sample) -> Guarantee:
        """Return the proved bound on E Δ that applies to these runs.

        Parameters
        ----------
        *tests : tuple or Sample
            Test points to cover, in addition to the observations of S and S'.

        Returns
        -------
        Guarantee
            The bound as ``value`` and its source as ``name``. If none applies, ``value`` is
            infinite and ``name`` gives the reason.

        Notes
        -----
        Raises `ValueError` if a test point has the wrong dimension, or a spot check refutes a
        declaration of the loss.

        Examples
        --------
        >>> import course_lib as cl
        >>> example = cl.examples.opposite_slopes(5)
        >>> runs = cl.enumerate_runs(example.loss, example.pair, [0.2])
        >>> runs.guarantee(example.z)
        0.08 (the theorem)
        """
        pair = self.pair
        return find_guarantee(self.sgd, pair.S, pair.k, pair.S_prime, *tests, average=self.averaged)

    def _estimate_expectation(self, values: Array, lipschitz_constant: float) -> Estimate:
        """Return the mean of `values`, which are `lipschitz_constant`-Lipschitz in the model."""
        if self.probabilities is not None:
            return compute_exact_mean(values, self.probabilities)
        unobserved_value = (
            compute_unobserved_hit_distance(self.sgd, self.pair, len(values), self.averaged)
            * lipschitz_constant
        )
        return estimate_rare_event_mean(values, unobserved_value)


def compute_unobserved_hit_distance(
    sgd: SGD, pair: Neighbors, trials: int, average: bool = False
) -> float:
    """Return the distance that the interval must allow for a hit that no trial sampled.

    This is the largest effect of one hit, reduced where more than 5 hits are expected at its step.

    Returns
    -------
    float
        A distance between the two models.
    """
    p = sgd.sampler.get_hit_probabilities(pair.S.n, sgd.T, pair.k)
    max_displacement = sum(sgd.loss.lipschitz(S[pair.k]) for S in (pair.S, pair.S_prime))
    weights = compute_hit_weights(sgd.etas, sgd.decay, average) / sgd.batch
    if not sgd.sampler.is_built_in:  # p is unknown, and one trial may hit at every step
        return max_displacement * float(weights.sum()) * sgd.batch
    return max_displacement * float(
        np.max(weights * (p > 0) / np.maximum(1, trials * sgd.batch * p - 4))
    )
