"""Observations z = (a, y), training samples S, and replace-one neighbors (S, S')."""

import reprlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.tables import get_frame_index

type Observation = tuple[ArrayLike, ArrayLike]


def validate_observations(z: Observation | Sample, d: int | None = None) -> tuple[Array, Array]:
    """Return z = (a, y) as arrays of shapes (..., d) and (...), checking `d` if given."""
    if isinstance(z, Sample):
        z = z.features, z.targets
    if not isinstance(z, tuple | list) or len(z) != 2:
        raise ValueError(
            f"z must be a pair (features, target); got {reprlib.repr(z)}. Write z = ([1.0], -1.0)."
        )
    a = np.atleast_1d(validation.validate_finite_array(z[0], "The feature vector of z"))
    y = validation.validate_finite_array(z[1], "The target of z")
    if a.shape[:-1] != y.shape:
        raise ValueError(
            f"z has features of shape {a.shape} and targets of shape {y.shape}. "
            "Give one target for each feature vector."
        )
    if d is not None and a.shape[-1] != d:
        raise ValueError(
            f"z has {a.shape[-1]} features, but the dimension is d = {d}. Give it {d} features."
        )
    return a, y


def validate_single_observation(z: Observation, d: int) -> tuple[Array, Array]:
    """Return z = (a, y) as arrays of shapes (d,) and (), rejecting a batch."""
    a, y = validate_observations(z, d)
    if y.ndim:
        raise ValueError(f"z must be one pair (features, target); got a batch of shape {y.shape}.")
    return a, y


class Sample:
    """A sample of n observations z_i = (a_i, y_i), stored as read-only copies.

    ``S[i]`` is the observation (a_i, y_i).

    Parameters
    ----------
    features : array_like of shape (n, d) or (n,)
        Feature vectors a_i. A flat array means d = 1.
    targets : array_like of shape (n,)
        Targets y_i.

    Attributes
    ----------
    features : ndarray of shape (n, d)
        The feature vectors.
    targets : ndarray of shape (n,)
        The targets.
    n, d : int
        The sample size and the dimension.

    Raises
    ------
    ValueError
        If the shapes or row labels disagree, or an entry is missing or not a number.

    Examples
    --------
    >>> import course_lib as cl
    >>> S = cl.Sample([[1, 0], [0, 1], [1, 1]], [1, -1, 1])
    >>> S
    Sample(n=3, d=2)
    """

    def __init__(self, features: ArrayLike, targets: ArrayLike) -> None:
        a = validation.validate_finite_array(features, "features")
        y = validation.validate_finite_array(targets, "targets")
        if a.ndim not in (1, 2) or a.size == 0 or y.shape not in ((len(a),), (len(a), 1)):
            raise ValueError(
                f"features have shape {a.shape} and targets have shape {y.shape}. Give shapes "
                "(n, d) and (n,): one row and one target for each observation, and at least one."
            )
        feature_index, target_index = get_frame_index(features), get_frame_index(targets)
        if (
            feature_index is not None
            and target_index is not None
            and not feature_index.equals(target_index)
        ):
            raise ValueError(
                "features and targets have different row labels, so their rows may not match. "
                "Take both from the same data frame, after any sorting or filtering."
            )
        self.features, self.targets = a.reshape(len(a), -1).copy(), y.flatten()
        self.features.flags.writeable = self.targets.flags.writeable = False
        self.n, self.d = self.features.shape

    def __len__(self) -> int:
        return self.n

    def __getitem__(self, i: int) -> tuple[Array, Array]:
        return self.features[i], self.targets[i]

    def __repr__(self) -> str:
        return f"Sample(n={self.n}, d={self.d})"

    def append_observation(self, z: Observation) -> Sample:
        """Return a new sample with `z` as its last row."""
        a, y = validate_single_observation(z, self.d)
        return Sample(np.vstack([self.features, a]), np.append(self.targets, y))

    def neighbors(self, k: int, z: Observation) -> Neighbors:
        """Pair this sample with a copy in which observation `k` is replaced by `z`.

        Parameters
        ----------
        k : int
            Zero-based index of the replaced observation.
        z : tuple
            One observation (a, y), with a of shape (d,).

        Returns
        -------
        Neighbors
            The samples S and S', and the index k.

        Notes
        -----
        Raises `ValueError` if `k` is out of range, or `z` has the wrong dimension.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.Sample([1, 2], [1, 1]).neighbors(0, ([1], -1)).S_prime.targets
        array([-1.,  1.])
        """
        k = _validate_index(k, self.n)
        features, targets = self.features.copy(), self.targets.copy()
        features[k], targets[k] = validate_single_observation(z, self.d)
        return Neighbors(self, Sample(features, targets), k)


@dataclass(frozen=True)
class Neighbors:
    """Two samples that are equal except at index `k`. Create them with `Sample.neighbors`.

    Parameters
    ----------
    S : Sample
        The original sample.
    S_prime : Sample
        The sample after replacement.
    k : int
        Zero-based index of the replaced observation.

    Raises
    ------
    ValueError
        If the samples differ in size, or at an index other than `k`.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.Sample([1, 2], [1, 1]).neighbors(0, ([1], -1))
    Neighbors(S=Sample(n=2, d=1), S_prime=Sample(n=2, d=1), k=0)
    """

    S: Sample
    S_prime: Sample
    k: int

    def __post_init__(self) -> None:
        for sample in (self.S, self.S_prime):
            validation.check_instance(sample, Sample, "Each neighbor", "Sample(features, targets)")
        object.__setattr__(self, "k", _validate_index(self.k, self.S.n))
        remedy = "Make neighbors with S.neighbors(k, z)."
        if self.S.features.shape != self.S_prime.features.shape:
            raise ValueError(f"{self.S} and {self.S_prime} differ in size. {remedy}")
        differs = (self.S.features != self.S_prime.features).any(axis=1)
        differs |= self.S.targets != self.S_prime.targets
        differs[self.k] = False
        if differs.any():
            raise ValueError(
                f"Neighbors may differ only in row k = {self.k}, but these differ in row "
                f"{differs.argmax()}. {remedy}"
            )


def _validate_index(k: int, n: int) -> int:
    index = validation.validate_number(k, "k")
    if not (index.is_integer() and 0 <= index < n):
        raise ValueError(f"k must be an integer from 0 to {n - 1}; got {index:g}.")
    return int(index)
