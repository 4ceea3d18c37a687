"""Selection of the proved bound, if any, that applies to an algorithm and its data."""

import math
from typing import NamedTuple

import numpy as np

from course_lib.theory.bounds import compute_explicit_drift, compute_hit_weights
from course_lib.theory.constraints import Ball
from course_lib.theory.losses import Squared
from course_lib.theory.numerics.vectors import dot, norm
from course_lib.theory.samples import Observation, Sample, validate_observations
from course_lib.theory.training import SGD
from course_lib.theory.updates import prox_step
from course_lib.theory.user_code import loss_checks


class Guarantee(NamedTuple):
    """A bound and the result that it comes from, or infinity and the reason why there is none."""

    value: float
    name: str

    def __repr__(self) -> str:
        return f"{self.value:.3g} ({self.name})" if self.value < math.inf else self.name


def find_guarantee(
    sgd: SGD, S: Sample, k: int, *others: Observation | Sample, average: bool = False
) -> Guarantee:
    """Return the bound on E Δ for replacing z_k.

    The replacement and the test points may be any observations of `S` or `others`.
    """
    loss, data = sgd.loss, [validate_observations(z, S.d) for z in (S, *others)]
    L = compute_lipschitz_constant(sgd, S, *others)
    p = sgd.sampler.get_hit_probabilities(S.n, sgd.T, k)
    if not sgd.is_built_in:
        return _make_infinite_guarantee("this update")
    if not sgd.C.is_built_in:
        return _make_infinite_guarantee(
            f"the set {type(sgd.C).__name__}, which is not known to be convex"
        )
    if not sgd.sampler.is_built_in:
        return _make_infinite_guarantee(
            f"the sampler {type(sgd.sampler).__name__}, whose distribution is unknown"
        )
    if not (loss.is_built_in or all(loss_checks.passes_convexity_check(loss, y) for _, y in data)):
        return _make_infinite_guarantee("a loss that is not convex")
    if math.inf == L and loss.is_built_in:
        return _make_infinite_guarantee("a loss that is not Lipschitz")
    if math.inf == L:
        return _make_infinite_guarantee(
            "a loss that is not Lipschitz; if yours is, give it a method slope_range(y)"
        )

    bound = 2 * L**2 * float(compute_hit_weights(sgd.etas, sgd.decay, average) @ p)
    name = "the theorem" if np.allclose(p * S.n, 1) else "the coordinate bound"
    if average:
        name += " for the averaged iterate"
    if sgd.update is not prox_step:
        step = float(np.max(sgd.etas / (1 + sgd.etas * sgd.decay)))  # decay makes it ρ_tη_t
        if step * loss.curvature * max(float(dot(a, a).max()) for a, _ in data) <= 2:
            name += " for smooth losses"
        elif sgd.decay:
            return _make_infinite_guarantee("such explicit steps with decay")
        elif sgd.batch > 1:
            return _make_infinite_guarantee("batches of such explicit steps")
        else:
            bound += compute_explicit_drift(L, sgd.etas, float(p[:-1].sum()))
            name = "the result for explicit steps"
    if sgd.decay:
        name += ", with decay"
    if not loss.is_built_in:
        name += ", provided that your loss is convex and as it declares"
    if type(loss) is Squared:
        name += f", where L = {L:.3g} on the ball"
    return Guarantee(bound, name)


def compute_lipschitz_constant(sgd: SGD, S: Sample, *others: Observation | Sample) -> float:
    """Return L for the observations of `S` and `others`, wherever `sgd` evaluates a gradient.

    For `Squared` on a `Ball` of radius B, this is max ‖a‖(‖a‖B + |y|), the largest gradient norm
    on the ball. Otherwise it is the loss's Lipschitz constant on R^d.
    """
    # Negative decay scales w out of C, where an explicit step evaluates a larger gradient.
    stays_in_C = sgd.update is prox_step or (sgd.is_built_in and sgd.decay >= 0)
    if type(sgd.loss) is Squared and type(sgd.C) is Ball and stays_in_C:
        data, radius = [validate_observations(z, S.d) for z in (S, *others)], sgd.C.radius
        return max(float(np.max(norm(a) * (norm(a) * radius + np.abs(y)))) for a, y in data)
    return sgd.loss.lipschitz(S, *others)


def _make_infinite_guarantee(case: str) -> Guarantee:
    return Guarantee(math.inf, f"no bound is proved for {case}")
