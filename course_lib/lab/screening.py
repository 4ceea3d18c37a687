"""Heuristic preselection of influential rows. Only the later measurement is evidence."""

from itertools import islice

import numpy as np

from course_lib.theory.arrays import Indices
from course_lib.theory.numerics import divergence
from course_lib.theory.numerics.roots import MIN_KAPPA
from course_lib.theory.numerics.vectors import dot, norm
from course_lib.theory.samples import Sample
from course_lib.theory.training import SGD


@divergence.allow_overflow()
def select_candidate_rows(sgd: SGD, S: Sample, row_count: int, rng: np.random.Generator) -> Indices:
    """Return `row_count` rows to measure, ranked by their step lengths along four runs.

    A row ranks high if its steps are long, or if they persist because few other rows share their
    direction.
    """
    if row_count >= S.n:
        return np.arange(S.n)
    a, stride, displacement = S.features, -(-sgd.T // 16), np.zeros(S.n)
    squared_norms, p = dot(a, a), sgd.sampler.get_compact_marginals(S.n, sgd.T)
    runs = sgd.iterates(
        S, sgd.draw_indices(S.n, 4, rng), sgd.initialize_iterates(S, 4), noise_seed=rng
    )
    for t, models in islice(
        zip(range(sgd.T), runs, strict=False), (sgd.T - 1) % stride, None, stride
    ):
        eta, period = sgd.etas[t], slice(max(0, t - stride + 1), t + 1)
        expected_budget = (
            sgd.etas[period].sum() * p[0] if len(p) == 1 else sgd.etas[period] @ p[period]
        )
        for w in models:
            displacement += expected_budget * np.abs(
                sgd.loss.solve_prox_slope(a @ w, S.targets, eta * squared_norms + MIN_KAPPA)
            )
    # ‖(I + Ση·aᵀa/n)⁻¹a_k‖, without forming a d × d matrix.
    u, singular_values, _ = np.linalg.svd(a, full_matrices=False)
    persistence = norm(u * (singular_values / (1 + sgd.etas.sum() * singular_values**2 / S.n)))
    ranks = [
        np.argsort(np.argsort(-displacement * weight, kind="stable"))
        for weight in (squared_norms**0.5, persistence)
    ]
    return np.sort(np.argsort(np.minimum(*ranks), kind="stable")[:row_count])
