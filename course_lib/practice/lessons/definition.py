"""Lesson 1: replace-one stability."""

from collections.abc import Iterator

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Arguments, Code
from course_lib.practice.marking import MultipleChoice, Number, Prediction

outlier = Prediction(
    id="definition.outlier",
    prompt="We fit a line with the absolute loss. One point sits well above the line. You drag it "
    "twice as far above. What happens to the fitted line?",
    right="It stays exactly where it was.",
    wrong={
        "It moves about twice as far.": "That is how the squared loss behaves.",
        "It moves a little further up.": "That would need a loss that keeps getting steeper.",
    },
    solution="A point moves the line through the slope of its loss, and the absolute loss has the "
    "same slope however far away the point is. A bound on that slope is called a Lipschitz constant.",
    option_ids="f6dba424 44753874 00a62a60",
)

coupling = Prediction(
    id="definition.coupling",
    prompt="Train twice on the very same sample, with independently drawn indices. What is the "
    "expected absolute difference between the two test losses?",
    right="Positive, even for large $n$.",
    wrong={
        "Zero, as the data are equal.": "The two losses have the same mean, but are rarely equal.",
        "Positive, but of order $1/n$.": "The runs differ at almost every step, not one in $n$.",
    },
    solution="Independent runs wander differently whatever the data. To see the effect of the data "
    "alone, couple the runs: give both the same indices.",
    option_ids="68d80ad8 cbfd6616 9245e4bb",
)

_SIGNED_DIFFERENCES = np.array([0.6, -0.2, 0.0, 0.0])
expectation = Number(
    id="definition.expectation",
    title="Warm-up",
    prompt=r"An algorithm has four equally likely outcomes. At one test point, the loss after "
    r"training on $S$ minus the loss after training on $S'$ is $0.6$, $-0.2$, $0$ and $0$. What is "
    r"$\mathbb{E}\,\Delta$?",
    answer=float(np.abs(_SIGNED_DIFFERENCES).mean()),
    mistakes=[
        (
            abs(_SIGNED_DIFFERENCES.mean()),
            "Take absolute values before averaging. Signs must not cancel.",
        ),
        (
            _SIGNED_DIFFERENCES.max(),
            "That is the worst outcome. The definition averages over outcomes.",
        ),
        (
            np.abs(_SIGNED_DIFFERENCES[:2]).mean(),
            "The two outcomes with no difference count as well.",
        ),
    ],
    hints=[r"$\Delta$ is an absolute difference.", "Average four numbers, none of them negative."],
    solution=r"$(0.6 + 0.2 + 0 + 0)/4 = 0.2$.",
)

measurement = MultipleChoice(
    id="definition.measurement",
    title="Reading a measurement",
    prompt=r"For one pair of neighbors and one test point, you compute $\mathbb{E}\,\Delta = 0.03$ "
    "exactly. What do you now know?",
    right=r"$\beta_{\mathrm{rep}} \ge 0.03$",
    wrong={
        r"$\beta_{\mathrm{rep}} \le 0.03$": "Another pair or test point may give more.",
        r"$\beta_{\mathrm{rep}} = 0.03$": "Only if you happened to choose the worst case.",
        r"$\Delta \le 0.03$ in every run": "An expectation does not limit each single run.",
    },
    hints=["Which choices does the supremum range over?", "You have computed one of its terms."],
    solution="A supremum is at least each of its terms. Experiments give lower bounds on the "
    "stability; an upper bound takes a proof.",
    option_ids="94265922 1388f97f 35605f41 5c6db61a",
)


def final_distance(
    loss: cl.Loss, S: cl.Sample, S_prime: cl.Sample, etas: list[float], indices: list[int]
) -> float:
    w = w_prime = np.zeros(S.d)
    for eta, i in zip(etas, indices, strict=True):
        w = cl.prox_step(loss, S[i], w, eta)
        w_prime = cl.prox_step(loss, S_prime[i], w_prime, eta)
    return float(np.linalg.norm(w - w_prime))


def _generate_coupled_run_cases(rng: np.random.Generator) -> Iterator[Arguments]:
    """Yield arguments for `final_distance`, smallest first. Each case starts with a hit."""
    for n, d, T in [(2, 1, 1), (2, 1, 2), (2, 2, 3), *[(3, 2, 6)] * 5, (5, 3, 20)]:
        S = cl.Sample(rng.integers(1, 4, (n, d)), rng.choice([-1, 1], n))
        pair = S.neighbors(0, (rng.integers(-3, 4, d), -S.targets[0]))
        etas, indices = rng.choice([0.1, 0.2, 0.5], T), [0, *rng.integers(n, size=T - 1).tolist()]
        yield (cl.Absolute() if T < 6 else cl.Logistic()), S, pair.S_prime, etas.tolist(), indices


def _compute_distance_with_first_step_size(
    loss: cl.Loss, S: cl.Sample, S_prime: cl.Sample, etas: list[float], indices: list[int]
) -> float:
    """Reproduce a common error in `final_distance`: using `etas[0]` at every step."""
    return final_distance(loss, S, S_prime, etas[:1] * len(etas), indices)


coupled_loop = Code(
    id="definition.coupled_loop",
    title="Challenge: couple two runs",
    prompt="Write `final_distance`. Start two runs at the zero vector of length `S.d`, one on `S` "
    "and one on `S_prime`. At each step, both use the next entry of `indices` and of `etas`. Return "
    "the Euclidean distance between their last iterates.",
    reference=final_distance,
    cases=_generate_coupled_run_cases,
    mistakes=[
        (
            lambda *arguments: 0.0,
            "Your runs never part. Does the second use `S_prime` and its own iterate?",
        ),
        (
            _compute_distance_with_first_step_size,
            "You use the first step size throughout. Step $t$ has its own.",
        ),
        (lambda *arguments: final_distance(*arguments) ** 2, "That is the squared distance."),
    ],
    hints=[
        "Start from `train` above, and keep two vectors in place of one.",
        "One loop, two calls of `cl.prox_step` with the same `i` and `eta`, then `np.linalg.norm`.",
    ],
    solution="The coupling is the single `i` that both lines use.",
)
