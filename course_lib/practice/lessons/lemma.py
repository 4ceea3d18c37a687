"""Lesson 2: the proximal lemma."""

from collections.abc import Iterator

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Arguments, Code
from course_lib.practice.marking import Number, Ordering, Prediction, Proof, Step, false_step

distance = Prediction(
    id="lemma.distance",
    prompt="Two different points take a proximal step on the same convex loss. What can happen to "
    "the distance between them?",
    right="It can shrink or stay the same.",
    wrong={
        "It always shrinks, if only a little.": "Both points may move by the same vector.",
        "It can grow if the step is large.": "An explicit step can overshoot, but the prox cannot.",
    },
    solution="The distance never grows, at any step size. It is kept exactly when both points move "
    "by the same vector.",
    option_ids="720cf31b 9ff882d8 c2cf4ed8",
)

by_hand = Number(
    id="lemma.by_hand",
    title="Warm-up",
    prompt=r"Let $f(w) = 3\lvert w \rvert$, $C = \mathbb{R}$ and $\eta = 0.4$. What is $P_f(2)$?",
    answer=float(cl.prox_step(cl.Absolute(), ([3], 0), [2], 0.4)[0]),
    mistakes=[
        (2 - 0.4, r"The slope is 3, so the step has length $3\eta$."),
        (0, r"The kink is more than $\eta L$ away, so the step cannot reach it."),
        (2 + 3 * 0.4, "That step goes uphill."),
    ],
    hints=[
        "Is the kink within reach?",
        r"For $u > 0$, set the derivative $3 + (u - 2)/\eta$ to 0.",
    ],
    solution=r"$u = 2 - 0.4 \cdot 3 = 0.8$. It is positive, so the slope there is indeed 3.",
)


def soft_threshold(x: float, eta: float) -> float:
    return np.sign(x) * max(abs(x) - eta, 0.0)


def _generate_threshold_cases(rng: np.random.Generator) -> Iterator[Arguments]:
    """Yield (x, eta) for `soft_threshold`: fixed cases on all three pieces, then random ones."""
    yield from [(2.0, 1.0), (-2.0, 0.5), (0.5, 1.0), (-0.5, 2.0), (0.0, 1.0), (1.0, 1.0)]
    yield from zip(rng.normal(0, 3, 30).tolist(), rng.uniform(0.1, 4, 30).tolist(), strict=True)


threshold = Code(
    id="lemma.threshold",
    title="Write a prox",
    prompt=r"Write `soft_threshold`, the prox of $f(w) = \lvert w \rvert$ on the whole line. Both "
    "arguments are single numbers.",
    reference=soft_threshold,
    cases=_generate_threshold_cases,
    mistakes=[
        (lambda x, eta: x - eta * np.sign(x), "That is the explicit step. It jumps over the kink."),
        (
            lambda x, eta: max(x - eta, 0),
            "That is right for $x \\ge 0$ only. Mirror it for $x < 0$.",
        ),
        (lambda x, eta: x * (abs(x) > eta), "Points outside the flat part must move too."),
    ],
    hints=[
        "Look at the whole map in “Loss plus quadratic”. Its graph has three pieces.",
        r"Move $\eta$ towards 0, but stop at 0 if you reach it.",
    ],
    solution=r"If $\lvert x \rvert \le \eta$, the objective rises on both sides of 0.",
)

order = Ordering(
    id="lemma.order",
    title="Rebuild the proof",
    prompt=r"Put in order this proof that $\lVert u - u' \rVert \le \lVert x - x' \rVert$.",
    steps=[
        Step("Let $u = P_f(x)$ and $u' = P_f(x')$."),
        Step(r"The optimality condition at $u$ is $x - u = \eta\,(g + q)$.", [0], "It uses $u$."),
        Step(
            r"The optimality condition at $u'$ is $x' - u' = \eta\,(g' + q')$.",
            [0],
            "It uses $u'$.",
        ),
        Step(
            "Subtract, and take the inner product with $u - u'$. By monotonicity, "
            r"$\lVert u-u' \rVert^2 \le \langle x-x', u-u' \rangle$.",
            [1, 2],
            "It needs both optimality conditions.",
        ),
        Step(
            r"Apply Cauchy–Schwarz, and divide by $\lVert u - u' \rVert$ unless it is 0.",
            [3],
            "It needs an inner product to act on.",
        ),
    ],
    hints=["Which step introduces the names?", "Two of the steps may come in either order."],
    option_ids="6753f3a5 9ca79bc3 07500146 35904e60 b28adfc1",
)

flaw = false_step(
    id="lemma.flaw",
    title="Challenge: find the false step",
    claim=r"Here is a proof that the prox shrinks every positive distance strictly. Let $x \ne x'$, "
    r"and write $e = x - x'$ and $e^+ = P_f(x) - P_f(x')$.",
    steps={
        r"$\lVert e^+ \rVert^2 \le \langle e, e^+ \rangle$.": "It follows from monotonicity.",
        r"Hence $\lVert e^+ \rVert^2 + \lVert e - e^+ \rVert^2 \le \lVert e \rVert^2$.": (
            "Expand the second square to check it."
        ),
        r"Since $e \ne 0$, we have $\lVert e - e^+ \rVert > 0$.": None,
        r"Hence $\lVert e^+ \rVert < \lVert e \rVert$.": "It would follow from the two before it.",
    },
    hints=["Try each line on a linear loss.", "On a linear loss, what is $e^+$?"],
    solution=r"On a linear loss with $C = \mathbb{R}^d$, both points move by the same vector. Then "
    "$e^+ = e$, and the distance is kept.",
    option_ids="3fa8deb7 857b707a 1468dba5 f9d7b4e8",
)

minimiser = Proof(
    id="lemma.minimiser",
    title="Prove it: the prox and the minimisers",
    prompt=r"Let $x^* \in C$. Prove that $P_f(x^*) = x^*$ if and only if $x^*$ minimises $f$ over "
    "$C$. Deduce that a proximal step never moves a point of $C$ away from a minimiser.",
    hints=[
        "For one direction, compare the prox objective at $x^*$ with its value at any other point "
        "of $C$. For the other, use the optimality condition.",
        "If $u = x$, the optimality condition says that $g = -q$. For the last part, use "
        "nonexpansiveness with $x' = x^*$.",
    ],
    solution="Suppose that $x^*$ minimises $f$ over $C$. It also minimises the quadratic term "
    r"$\lVert u - x^* \rVert^2/(2\eta)$, so it minimises their sum. The sum has only one minimiser, "
    "so $P_f(x^*) = x^*$.\n\n"
    "Conversely, suppose that $P_f(x^*) = x^*$. By "
    "[Proposition 2.6](02_the_proximal_lemma.ipynb#Proposition-2.6) with $x = u = x^*$, there are "
    r"$g \in \partial f(x^*)$ and $q \in N_C(x^*)$ with $g = -q$. So for every $v \in C$, "
    r"$f(v) - f(x^*) \ge \langle g, v - x^* \rangle = -\langle q, v - x^* \rangle \ge 0$."
    "\n\nFinally, let $x^*$ be a minimiser. By the first part and "
    "[Lemma 2.8](02_the_proximal_lemma.ipynb#Lemma-2.8), "
    r"$\lVert P_f(x) - x^* \rVert = \lVert P_f(x) - P_f(x^*) \rVert \le \lVert x - x^* \rVert$.",
    rubric=[
        "A minimiser of $f$ minimises both terms of the prox objective that starts from it.",
        "So it is the prox, because the objective has only one minimiser.",
        r"At a fixed point, the optimality condition gives $f(v) \ge f(x^*)$ for every $v \in C$.",
        "The last claim replaces $x^*$ by $P_f(x^*)$, and uses nonexpansiveness.",
    ],
    option_ids="d48b30e0 fb4f4032 81510a6a 0f0e5d17",
)
