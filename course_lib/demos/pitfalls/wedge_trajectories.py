"""The trajectories of SGD on lesson 7's wedge example, for step size 1.

At every iterate, at most one type of observation has a positive loss. So the sequence of vertices
is deterministic, and the indices determine only the step at which each vertex is reached.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

import course_lib as cl
from course_lib.theory.arrays import Array, Indices

HIT, UP, DOWN = 0, 1, 2  # observation types; each value is the type's first index in the sample
MAX_HIT_COUNT = 16  # the probability of more hits is below 1e-14


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The distinct iterates of a run, as `vertices` of shape (vertex count, 2)."""

    vertices: Array
    transition_types: list[int]  # per vertex, the observation type that advances the run

    def compute_vertex_indices(self, observation_types: Indices) -> Indices:
        """Return the run's vertex index at the start, and after each of `observation_types`."""
        vertex_indices = [0]
        for observation_type in observation_types.tolist():
            current_index = vertex_indices[-1]
            advances = (
                current_index < len(self.transition_types)
                and observation_type == self.transition_types[current_index]
            )
            vertex_indices.append(current_index + 1 if advances else current_index)
        return np.array(vertex_indices)


@cache
def compute_explicit_trajectory(m: int) -> Trajectory:
    """Return one hit, then crossings until the run is inside the wedge, as the lesson derives."""
    crossing_count = math.ceil((4 * m**2 - 6 * m - 5) / 8)
    M, c = np.arange(crossing_count + 1), math.sqrt(1 - 1 / m**2)
    crossing_vertices = np.column_stack([3 / 4 + M / m, (-1.0) ** M * c / 2])
    return Trajectory(
        np.vstack([[0, 0], crossing_vertices]),
        [HIT, *np.resize([DOWN, UP], crossing_count).tolist()],
    )


@cache
def compute_proximal_trajectory(m: int) -> Trajectory:
    """Return alternating steps: a hit leaves the wedge, and a shared step returns to its boundary."""
    example, transition_types = cl.examples.wedge(m), [HIT, DOWN] * MAX_HIT_COUNT
    vertices = [np.zeros(2)]
    for observation_type in transition_types:
        vertices.append(
            cl.prox_step(example.loss, example.pair.S[observation_type], vertices[-1], 1.0)
        )
    return Trajectory(np.array(vertices), transition_types)


@cache
def compute_mean_differences(m: int) -> tuple[float, float]:
    """Return the exact E Δ of explicit and of proximal SGD. Δ is the final first coordinate."""
    n, trajectory = m**2 + 1, compute_proximal_trajectory(m)
    advance_probabilities = np.where(
        np.equal(trajectory.transition_types, HIT), 1 / n, (n - 1) / (2 * n)
    )
    stay_probabilities = np.r_[1 - advance_probabilities, 1]
    transition_matrix = np.diag(stay_probabilities) + np.diag(advance_probabilities, k=1)
    final_probabilities = np.linalg.matrix_power(transition_matrix, n)[0]
    return cl.examples.wedge_difference(m), float(final_probabilities @ trajectory.vertices[:, 0])


def compute_bounds(m: int) -> tuple[float, float]:
    """Return the theorem's bound and the bound for explicit steps, with n = T = m² + 1."""
    n = m**2 + 1
    return cl.stability_bound(1, n, np.ones(n)), cl.explicit_bound(1, n, np.ones(n))


def sample_earliest_hit_trial(m: int, seed: int) -> Indices:
    """Sample 100 trials, and return the observation types of the one with the earliest hit."""
    n = m**2 + 1
    index_sequences = cl.WithReplacement().draw(n, n, 100, seed)
    hits = index_sequences == 0
    indices = index_sequences[np.where(hits.any(axis=1), hits.argmax(axis=1), n).argmin()]
    return np.select([indices == 0, indices % 2 == 1], [HIT, UP], DOWN)
