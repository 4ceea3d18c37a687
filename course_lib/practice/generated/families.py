"""The registry of problem families, and the generation of a problem from a seed."""

from collections.abc import Callable
from dataclasses import replace

from course_lib.display.number_parser import format_answer
from course_lib.practice.generated import generalization, sampling, single_steps, stability_bound
from course_lib.practice.generated.parameters import ProblemRandom
from course_lib.practice.marking import Number
from course_lib.theory.inputs import validation

SEED_COUNT = 1_000_000
SETTING = (
    "Unless stated, every loss is convex and $L$-Lipschitz, and the algorithm is proximal SGD: "
    r"$T$ steps of size $\eta_t$ on $n$ observations, drawn uniformly."
)

FAMILIES: dict[str, Callable[[ProblemRandom], Number]] = {
    "bound": stability_bound.generate_bound_problem,
    "solve for n": stability_bound.generate_sample_size_problem,
    "solve for eta": stability_bound.generate_step_size_problem,
    "solve for T": stability_bound.generate_step_count_problem,
    "decaying schedule": stability_bound.generate_schedule_problem,
    "weighted sampler": sampling.generate_weighted_sampler_problem,
    "prox by hand": single_steps.generate_prox_problem,
    "no hit": sampling.generate_no_hit_problem,
    "weight decay": stability_bound.generate_weight_decay_problem,
    "tail bound": sampling.generate_tail_bound_problem,
    "expected gap": generalization.generate_expected_gap_problem,
    "balanced step": generalization.generate_balanced_step_problem,
    "across a kink": single_steps.generate_explicit_step_problem,
}
# The families that cover a lesson's topic, or a review question's id.
FAMILIES_BY_TOPIC = {
    "lemma": ["prox by hand"],
    "theorem": ["bound", "solve for n"],
    "tightness": ["bound"],
    "sampling": ["weighted sampler", "no hit"],
    "step_sizes": ["decaying schedule", "solve for eta", "solve for T"],
    "pitfalls": ["across a kink", "prox by hand"],
    "generalization": ["expected gap", "balanced step"],
    "curvature": ["weight decay"],
    "tails": ["tail bound"],
    "review": ["prox by hand"],
    "review.bound": ["bound"],
    "review.coordinate": ["weighted sampler"],
    "review.explicit": ["across a kink"],
    "review.state_theorem": ["bound"],
    "review.horizon": ["decaying schedule"],
    "review.weighted": ["weighted sampler"],
}


def problem(family: str, seed: int) -> Number:
    """Generate one problem. Equal arguments give the same problem on every platform.

    Parameters
    ----------
    family : str
        The kind of problem, a key of `FAMILIES`.
    seed : int
        An integer from 0 to 999999.

    Returns
    -------
    Number
        The question. Its `mark` method grades an answer.

    Raises
    ------
    ValueError
        If `family` is unknown, or `seed` is not an integer in that range.

    Examples
    --------
    >>> from course_lib import practice
    >>> practice.problem("bound", seed=1).mark("0.18")
    ✓ Right. The answer is 0.18.
    """
    if family not in FAMILIES:
        raise ValueError(f"`family` must be one of {list(FAMILIES)}; got {family!r}.")
    number = validation.validate_number(seed, "seed")
    if not (number.is_integer() and 0 <= number < SEED_COUNT):
        raise ValueError(
            f"`seed` must be an integer from 0 to {SEED_COUNT - 1}; got {format_answer(number)}."
        )
    question = generate_problem(family, ProblemRandom(f"{family} {int(number)}"))
    return replace(question, title=f"{question.title} (seed {int(number)})")


def generate_problem(family: str, rng: ProblemRandom) -> Number:
    """Draw problems from `rng` until the answer and all listed mistakes are distinguishable."""
    while not (question := FAMILIES[family](rng)).is_diagnostic():
        pass
    return question
