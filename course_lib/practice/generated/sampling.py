"""Problems on the sampler: nonuniform probabilities, and the distribution of the hits."""

import math

import numpy as np

import course_lib as cl
from course_lib.practice.generated.common_errors import list_bound_errors
from course_lib.practice.generated.formatting import format_decimal, format_fixed
from course_lib.practice.generated.parameters import ProblemRandom, draw_parameters
from course_lib.practice.marking import Number


def generate_weighted_sampler_problem(rng: ProblemRandom) -> Number:
    L, _, eta, T, _ = draw_parameters(rng)
    weights = [rng.choose_item((1, 2, 3)) for _ in range(3)]
    weights.insert(rng.choose_item(range(4)), 20 - sum(weights))
    p, k = [weight / 20 for weight in weights], rng.choose_item(range(4))
    # Keep this order of summing: the last bit decides how a tie rounds, and so a seed's worksheets.
    sums = np.einsum("t,tk->k", cl.constant_steps(eta, T), np.broadcast_to(p, (T, 4)))
    bound = 2 * L**2 * float(sums[k])
    return Number(
        title="A weighted sampler",
        prompt=rf"Every step draws observations 1 to 4 with probabilities ${str(p)[1:-1]}$. With "
        rf"$L = {L}$, $\eta = {eta}$ and $T = {T}$, what is the bound for replacing observation "
        f"{k + 1}?",
        answer=bound,
        mistakes=[
            *list_bound_errors(bound, L, T=T),
            (bound / p[k], "The probability of drawing the replaced observation is missing."),
            (
                bound / p[k] / 4,
                "That is the bound for uniform sampling. Under nonuniform sampling, the probability "
                "of a hit is not $1/n$.",
            ),
        ],
        hints=[
            "Where does the $1/n$ of the theorem come from?",
            r"The coordinate-specific bound for observation $k$ is $2L^2\sum_t\eta_t\,p_{t,k}$.",
        ],
        solution=rf"$2 \cdot {L}^2 \cdot {T} \cdot {eta} \cdot {p[k]} = {format_fixed(bound)}$.",
    )


def generate_no_hit_problem(rng: ProblemRandom) -> Number:
    n = rng.choose_item((4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100))
    T = rng.choose_item([T for T in (*range(2, 10), *range(10, 201, 5)) if 2 * n >= T])
    probability = float((1 - cl.WithReplacement().marginals(n, T)[:, 0]).prod())
    return Number(
        title="The chance of no hit",
        prompt=f"Sampling is uniform with replacement, with $n = {n}$ and $T = {T}$. What is the "
        "probability that the replaced observation is never drawn?",
        answer=probability,
        mistakes=[
            (1 - probability, "That is the probability of at least one hit."),
            (1 - T / n, "$1 - T/n$ ignores that one run can have several hits."),
            (1 - 1 / n, "That is the probability of a miss at one step. All $T$ steps must miss."),
        ],
        hints=[
            "What is the probability that one step misses?",
            "The indices are i.i.d., so the probabilities multiply.",
        ],
        solution=rf"$(1 - 1/{n})^{{{T}}} \approx {probability:.4g}$.",
    )


def generate_tail_bound_problem(rng: ProblemRandom) -> Number:
    n, c = rng.choose_item(rng.sample_sizes), rng.choose_item((1.5, 2, 2.5, 3, 4))
    expected_hits = rng.choose_item(
        [m for m in (1, 1.2, 1.4, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10, 12) if m * (c - 1) <= 8]
    )
    T = round(expected_hits * n)
    etas, rate = cl.constant_steps(1, T), c * math.log(c) - c + 1
    bound = cl.tail_bound(1, n, etas, c * cl.stability_bound(1, n, etas))
    return Number(
        title="A tail bound",
        prompt=rf"Proximal SGD takes $T = {T}$ equal steps, drawing independently and uniformly from "
        rf"$n = {n}$ observations. What does Chernoff's bound give for the probability that $\Delta$ "
        rf"is at least $c = {c}$ times the theorem's bound?",
        answer=bound,
        mistakes=[
            (1 / c, "That is Markov's inequality, which does not use independence."),
            (
                expected_hits * rate,
                "That is the size of the exponent. The bound is $e$ to minus that.",
            ),
        ],
        hints=[
            "Find the expected number of hits first.",
            r"For a constant step size the bound is $\exp(-(T/n)(c \log c - c + 1))$.",
        ],
        solution=rf"We expect ${T}/{n} = {expected_hits}$ hits, and "
        rf"$c \log c - c + 1 \approx {rate:.4g}$. So the bound is "
        rf"$e^{{-{expected_hits} \cdot {rate:.4g}}} \approx {format_decimal(bound, 3)}$.",
    )
