"""Lesson 5: reshuffling, nonuniform sampling and minibatches."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Arguments, Code, convert_to_float_array
from course_lib.practice.formula import Formula
from course_lib.practice.generated.common_errors import list_bound_errors
from course_lib.practice.marking import Number, Prediction, Proof, false_step

reshuffling = Prediction(
    id="sampling.reshuffling",
    prompt="Reshuffling uses each observation exactly once in each epoch. Compared with sampling "
    r"with replacement, what happens to the bound on $\mathbb{E}\,\Delta$?",
    right="It stays exactly the same.",
    wrong={
        "It falls, as hits cannot bunch.": "Bunching affects the spread of the hits, not their mean.",
        "It is lost, as draws are dependent.": "The proof never uses independence.",
    },
    solution="Every step still hits with probability $1/n$, and that is all the proof uses. What "
    r"changes is the spread of $\Delta$ around its mean.",
    option_ids="1da89286 7ec97872 f8762f3a",
)

batches = Prediction(
    id="sampling.batches",
    prompt="Keep the number of steps and their sizes, but let each step average 8 proxes in place "
    r"of taking one. What happens to the bound on $\mathbb{E}\,\Delta$?",
    right="It does not change at all.",
    wrong={
        "It is divided by 8.": "Each hit counts for an eighth, but there are eight times as many.",
        "It is multiplied by 8.": "There are eight times as many hits, but each counts for an eighth.",
        r"It is divided by $\sqrt{8}$.": "That happens to the standard deviation of the pathwise bound.",
    },
    solution="The replaced point is drawn 8 times as often, and each draw has an eighth of the "
    "weight. The two effects cancel in the mean.",
    option_ids="0c69f4a9 84cb6a84 8b974a33 dd8462da",
)

_WARM_UP_BOUND = float(cl.coordinate_bounds(3, [0.2, 0.1], [[0.5, 0.5], [0.1, 0.9]])[0])
compute = Number(
    id="sampling.compute",
    title="Warm-up",
    prompt=r"Let $L = 3$, $\eta_1 = 0.2$ and $\eta_2 = 0.1$. Observation $k$ is drawn with probability "
    "$0.5$ at step 1 and $0.1$ at step 2. What is the bound for replacing it?",
    answer=_WARM_UP_BOUND,
    mistakes=[
        *list_bound_errors(_WARM_UP_BOUND, 3),
        (2 * 9 * 0.3 * 0.3, "Do not average the probabilities. Weight each by its own step size."),
    ],
    hints=["Pair each step size with its own probability.", r"Find $\sum_t \eta_t p_{t,k}$ first."],
    solution=r"$2 \cdot 3^2 \cdot (0.2 \cdot 0.5 + 0.1 \cdot 0.1) = 1.98$.",
)

nonuniform = Formula(
    id="sampling.nonuniform",
    title="One observation drawn more often",
    prompt=r"Each of $T$ steps has size $\eta$, and the losses are $L$-Lipschitz. Every step draws the "
    "first of $n$ observations with probability $p > 1/n$, and the others with equal probabilities. "
    r"What is the bound on $\beta_{\mathrm{rep}}$?",
    answer="2 L^2 eta T p",
    variables=["L", "eta", "T", "n", "p"],
    mistakes=[
        ("2 L^2 eta T / n", "That is the average of the $n$ bounds. Stability needs the largest."),
        ("2 L^2 eta T p / n", "The probability $p$ takes the place of $1/n$."),
        ("2 L^2 eta T (1 - p) / (n - 1)", "That covers the other observations, but not the first."),
        ("2 L eta T p", "That bounds the distance. A second $L$ turns distance into loss."),
    ],
    hints=["Each observation has a bound of its own.", "Which of these bounds is the largest?"],
    solution=r"By [Theorem 5.3](05_other_samplers.ipynb#Theorem-5.3), replacing the first observation "
    r"has the bound $2L^2\eta Tp$. Each of the others has probability less than $1/n$, and so a smaller "
    r"bound. The largest, $2L^2\eta Tp$, bounds $\beta_{\mathrm{rep}}$.",
)


def bound_for(k: int, L: float, etas: np.ndarray, p: np.ndarray) -> float:
    return 2 * L**2 * np.sum(etas * p[:, k])


def _generate_bound_cases(rng: np.random.Generator) -> Iterator[Arguments]:
    """Yield (k, L, etas, p) for `bound_for`: the warm-up's values, then random ones."""
    yield 0, 3.0, np.array([0.2, 0.1]), np.array([[0.5, 0.5], [0.1, 0.9]])
    for T, n in [(1, 3), (3, 3), (4, 2), (2, 5), (10, 6), (30, 4)]:
        p = rng.dirichlet(np.ones(n), T)
        yield int(rng.integers(n)), float(rng.integers(2, 6)), rng.uniform(0.1, 1, T).round(1), p


coordinate_bound = Code(
    id="sampling.coordinate_bound",
    title="Write the bound",
    prompt="Write `bound_for`, the bound for replacing observation `k`. `etas` is an array of shape "
    "`(T,)`, and `p` an array of shape `(T, n)`.",
    reference=bound_for,
    cases=_generate_bound_cases,
    mistakes=[
        (lambda k, L, etas, p: bound_for(k, L, etas, p) / L, "You have $L$ where $L^2$ belongs."),
        (lambda k, L, etas, p: bound_for(k, L, etas, p) / 2, "The factor 2 is missing."),
        (
            lambda k, L, etas, p: bound_for(k, L, etas, p) / p.shape[1],
            "The probabilities $p_{t,k}$ take the place of $1/n$. Do not divide by $n$ as well.",
        ),
        (
            lambda k, L, etas, p: cl.worst_coordinate_bound(L, etas, p),
            "That is the largest bound over all observations, not the one for `k`.",
        ),
    ],
    hints=[
        "`p[:, k]` holds the probability of a hit at each step.",
        "Multiply it by `etas`, and sum.",
    ],
    solution="The library's `cl.coordinate_bounds` does this for every `k` at once.",
)


def reshuffled(n: int, T: int, rng: np.random.Generator) -> list[int]:
    indices: list[int] = []
    while len(indices) < T:
        indices.extend(rng.permutation(n))
    return indices[:T]


def _check_reshuffled_indices(result: Any, n: int, T: int, rng: np.random.Generator) -> str | None:
    """Return None if `result` is `T` indices from random reshuffling, or else what was expected."""
    indices = convert_to_float_array(result)
    if indices is None or indices.shape not in ((T,), (1, T)):  # `Sampler.draw` returns (1, T)
        return f"a flat list of exactly {T} indices"
    indices = indices.ravel()
    if not np.isin(indices, np.arange(n)).all():
        return f"whole numbers from 0 to {n - 1}"
    epochs = [tuple(indices[start : start + n]) for start in range(0, T, n)]
    if any(len(set(epoch)) < len(epoch) for epoch in epochs):
        return "no index twice within an epoch"
    # Each of the 6 permutations has expected count 1000. A correct sampler gives a count
    # outside (810, 1190) with probability about 1e-9.
    permutation_counts = Counter(epochs).values()
    if (n, T) == (3, 18_000) and (
        len(permutation_counts) < 6
        or not 810 < min(permutation_counts) <= max(permutation_counts) < 1190
    ):
        return "a fresh, uniformly random order in each epoch"
    last_epoch = np.array(epochs[-1])
    if n == 1000 and (
        abs(last_epoch.mean() - n / 2) > 70 or abs(np.mean(np.diff(last_epoch) > 0) - 0.5) > 0.1
    ):
        return "a random choice in a random order, in an unfinished epoch too"
    return None


sampler = Code(
    id="sampling.sampler",
    title="Write a sampler",
    prompt="Write `reshuffled`. It returns `T` indices from `0` to `n - 1`, with a fresh random order "
    "for each epoch. `T` need not be a multiple of `n`. `rng` is a NumPy random generator.",
    reference=reshuffled,
    cases=lambda rng: [
        (n, T, rng)
        for n, T in [
            (3, 3),
            (4, 2),
            (3, 7),
            (1, 3),
            (8, 40),
            (3, 18_000),
            (1000, 500),
            (1000, 1500),
        ]
    ],
    judge=_check_reshuffled_indices,
    hints=["`rng.permutation(n)` gives one epoch.", "Join enough epochs, then cut off the excess."],
    solution="The permutation is drawn inside the loop, so that each epoch gets its own.",
)

_VARIANCE_RATIO = (101 - 1) / 20  # Var Δ / (E Δ)² without batches: (n − 1)/T
batch_size = Number(
    id="sampling.batch_size",
    title="Choose a batch size",
    prompt=r"Train on opposite linear losses, with $n = 101$ and $T = 20$ steps of one "
    "size. Each step averages $b$ proxes, drawn with replacement. What is the smallest $b$ for which "
    r"the standard deviation of $\Delta$ is at most half of its mean?",
    answer=math.ceil(4 * _VARIANCE_RATIO),
    whole=True,
    mistakes=[
        (2 * _VARIANCE_RATIO, "Half the standard deviation is a quarter of the variance."),
        (4 * _VARIANCE_RATIO * 20, "A run makes $Tb$ draws in all, not $b$."),
    ],
    hints=[
        r"$\Delta$ is a constant times the number of draws that hit. What is that number's distribution?",
        r"It is binomial, with mean $Tb/n$ and variance $Tb\,(n - 1)/n^2$.",
    ],
    solution=r"The standard deviation divided by the mean is $\sqrt{(n - 1)/(Tb)} = \sqrt{5/b}$. That "
    "is at most $1/2$ when $b$ is at least $20$.",
)

every_run = Proof(
    id="sampling.every_run",
    title="Prove it: reshuffling with decaying steps",
    prompt=r"Under reshuffling, let the steps never increase: $\eta_1 \ge \eta_2 \ge \dots \ge \eta_T$. "
    r"Prove that in *every* run, $\Delta \le 2L^2\bigl(\eta_1 + \frac1n \sum_t \eta_t\bigr)$. So no run "
    "exceeds the bound on the mean by more than the cost of one first step.",
    hints=[
        "Start from the pathwise bound. How many hits can one epoch hold?",
        "Compare the step size at a hit with the average step size of the epoch before it.",
    ],
    solution=r"By [Proposition 3.4](03_the_theorem.ipynb#Proposition-3.4), "
    r"$\Delta$ is at most $2L^2$ times the sum of the step sizes at the "
    "hits. An epoch uses each index at most once, so it holds at most one hit."
    "\n\n"
    r"A hit in the first epoch has a step of size at most $\eta_1$. Now take a hit in a later epoch. "
    "The epoch before it is complete, so it has $n$ steps. None of them is smaller than the step at the "
    "hit, because the steps never increase. So the step at the hit is at most their average, which is "
    "$1/n$ times their sum."
    "\n\n"
    "Different hits are compared with different epochs, so no step is counted twice. The later hits "
    r"therefore add up to at most $\frac1n \sum_t \eta_t$. Add $\eta_1$, and multiply by $2L^2$.",
    rubric=[
        "The pathwise bound reduces the claim to one about the step sizes at the hits.",
        r"Each epoch holds at most one hit, and the first epoch's costs at most $\eta_1$.",
        "A later hit's step is at most the average of the $n$ steps of the epoch before.",
        "No epoch is used twice when these averages are added up.",
    ],
    option_ids="7d806c56 4e9a9b04 a8c0ac89 563c47b4",
)

flaw = false_step(
    id="sampling.flaw",
    title="Challenge: find the false step",
    claim="Here is a proof that, within one epoch of reshuffling, late steps are likelier to hit.",
    steps={
        "If steps $1$ to $t - 1$ all missed, $n - t + 1$ indices remain, and $k$ is one.": (
            "Each miss uses up one other index."
        ),
        "Given those misses, step $t$ hits with probability $1/(n - t + 1)$.": "The rest are equally likely.",
        r"Therefore $p_{t,k} = 1/(n - t + 1)$.": None,
        "Therefore $p_{t,k}$ rises with $t$.": "It would follow from the step before it.",
    },
    hints=[
        "One of these probabilities is conditional.",
        "How likely is it that the earlier steps miss?",
    ],
    solution="$p_{t,k}$ is not conditional. The earlier steps all miss with probability $(n - t + 1)/n$, "
    "and the product of the two probabilities is $1/n$.",
    option_ids="c221c721 05b36f47 f9806433 dda5101f",
)
