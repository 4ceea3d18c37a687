"""The public API of `course_lib.theory`, which depends only on NumPy."""

from course_lib.theory.bounds import (
    constant_steps_bound,
    coordinate_bounds,
    distance_bounds,
    explicit_bound,
    harmonic_steps_bound,
    horizon_steps_bound,
    inverse_sqrt_steps_bound,
    pathwise_bound,
    stability_bound,
    worst_coordinate_bound,
)
from course_lib.theory.constraints import Ball, Box, Constraint, Reals
from course_lib.theory.estimates import Estimate
from course_lib.theory.experiments import examples
from course_lib.theory.experiments.coupled_runs import enumerate_runs, simulate_runs
from course_lib.theory.experiments.many_samples import train_many
from course_lib.theory.experiments.runs import Runs
from course_lib.theory.losses import (
    Absolute,
    Hinge,
    Huber,
    Linear,
    Logistic,
    Loss,
    Pinball,
    Squared,
)
from course_lib.theory.samplers import Reshuffling, Sampler, Weighted, WithReplacement
from course_lib.theory.samples import Neighbors, Sample
from course_lib.theory.schedules import (
    constant_steps,
    harmonic_steps,
    horizon_steps,
    inverse_sqrt_steps,
)
from course_lib.theory.tails import (
    gaussian_delta,
    gaussian_sigma,
    high_probability_bound,
    sensitivity,
    tail_bound,
)
from course_lib.theory.updates import prox_step, subgradient_step
from course_lib.theory.user_code.update_adapter import batched

__all__ = [
    "Absolute",
    "Ball",
    "Box",
    "Constraint",
    "Estimate",
    "Hinge",
    "Huber",
    "Linear",
    "Logistic",
    "Loss",
    "Neighbors",
    "Pinball",
    "Reals",
    "Reshuffling",
    "Runs",
    "Sample",
    "Sampler",
    "Squared",
    "Weighted",
    "WithReplacement",
    "batched",
    "constant_steps",
    "constant_steps_bound",
    "coordinate_bounds",
    "distance_bounds",
    "enumerate_runs",
    "examples",
    "explicit_bound",
    "gaussian_delta",
    "gaussian_sigma",
    "harmonic_steps",
    "harmonic_steps_bound",
    "high_probability_bound",
    "horizon_steps",
    "horizon_steps_bound",
    "inverse_sqrt_steps",
    "inverse_sqrt_steps_bound",
    "pathwise_bound",
    "prox_step",
    "sensitivity",
    "simulate_runs",
    "stability_bound",
    "subgradient_step",
    "tail_bound",
    "train_many",
    "worst_coordinate_bound",
]
