"""Lesson 7: explicit steps, and where the bound fails for them."""

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Code
from course_lib.practice.marking import Number, Prediction, Proof, false_step

kink = Prediction(
    id="pitfalls.kink",
    prompt=r"On $f(w) = \lvert w \rvert$, two runs stand at $0.01$ and $-0.01$. Each takes an "
    r"explicit step with $\eta = 1$. How far apart are they now?",
    right="$1.98$",
    wrong={
        "$0$": "That is what the prox gives. The explicit step does not stop at the kink.",
        "$0.02$": "That would need both runs to move the same way.",
        "$2.02$": "Each run moves towards the kink, not away from it.",
    },
    solution="The runs cross over, to $-0.99$ and $0.99$. The distance has grown 99-fold in a shared step.",
    option_ids="e5932c63 04059783 c4576c43 86253001",
)

plane = Prediction(
    id="pitfalls.plane",
    prompt="In the plane, with convex Lipschitz losses and a constant step, how large can explicit "
    r"SGD make $\mathbb{E}\,\Delta$, as a multiple of the theorem's bound?",
    right="Any multiple, for $n$ large enough.",
    wrong={
        "At most 1: only the proof is lost.": "That holds on the line, but not in the plane.",
        "At most 2, from one overshoot.": "Overshoots can add up, one at every other step.",
    },
    solution=r"In the wedge below, the multiple grows like $\sqrt{n}$.",
    option_ids="b3a36435 3c1fa659 e1a73d75",
)

_NEXT_ITERATES = cl.subgradient_step(cl.Absolute(), ([2], 0), [[0.1], [-0.3]], 0.5)
compute = Number(
    id="pitfalls.compute",
    title="Warm-up",
    prompt=r"On $f(w) = 2\lvert w \rvert$, two runs stand at $0.1$ and $-0.3$. How far apart are they "
    r"after an explicit step with $\eta = 0.5$?",
    answer=float(np.ptp(_NEXT_ITERATES)),
    mistakes=[
        (0, "That is the prox. The explicit step goes its full length."),
        (0.6, r"The slope is $\pm 2$, so each run moves $2\eta$."),
        (2.4, "The runs move towards each other, and cross."),
    ],
    hints=["Find the slope at each start.", "They move by $-1$ and by $+1$."],
    solution="They land at $-0.9$ and $0.7$, which are $1.6$ apart.",
)

flaw = false_step(
    id="pitfalls.flaw",
    title="Find the false step",
    claim="Here is a proof that an explicit step on a convex $L$-Lipschitz loss keeps nearby points "
    r"nearby. Let $g$ and $g'$ be subgradients at $x$ and $x'$, and let $D = \lVert x - x' \rVert$.",
    steps={
        r"The new squared distance is at most $D^2 - 2\eta\langle g - g', x - x'\rangle "
        r"+ \eta^2 \lVert g - g' \rVert^2$.": "It expands a square, and projecting does no harm.",
        r"By monotonicity, $\langle g - g', x - x' \rangle \ge 0$.": "It holds for any convex $f$.",
        r"As $f$ is $L$-Lipschitz, $\lVert g - g' \rVert \le LD$.": None,
        r"So the new distance is at most $D\sqrt{1 + \eta^2 L^2}$.": "It would follow from the others.",
    },
    hints=[
        r"Test each line on $\lvert w \rvert$ at $\pm 0.01$.",
        "What is Lipschitz here: $f$, or $g$?",
    ],
    solution=r"A Lipschitz loss gives only $\lVert g - g' \rVert \le 2L$, however close the points are. "
    "A Lipschitz gradient is a different assumption: smoothness.",
    option_ids="1557cdab 58669ad4 e9a00435 068b22b2",
)


def worst_expansion(eta: float, beta: float) -> float:
    return max(1.0, eta * beta - 1)


expansion = Code(
    id="pitfalls.expansion",
    title="The worst expansion",
    prompt=r"On the line, let $f$ have a second derivative that takes every value from $0$ to $\beta$, "
    r"and no others. Write `worst_expansion`: the largest factor by which $w \mapsto w - \eta f'(w)$ "
    "can stretch a small distance.",
    reference=worst_expansion,
    cases=lambda rng: [
        (1.0, 1.0),
        (3.0, 1.0),
        (0.5, 6.0),
        *map(tuple, rng.uniform(0.1, 3, (20, 2)).tolist()),
    ],
    mistakes=[
        (lambda eta, beta: abs(1 - eta * beta), "Where $f'' = 0$, the map keeps distances."),
        (lambda eta, beta: 1.0, "A slope below $-1$ stretches too. Take absolute values."),
        (lambda eta, beta: 1 + eta * beta, "That would need $f''$ to be negative somewhere."),
    ],
    hints=["Differentiate the map.", r"Its slope runs from $1 - \eta\beta$ to $1$."],
    solution=r"The factor is $\max(1, \lvert 1 - \eta\beta \rvert)$, which is 1 until $\eta\beta = 2$.",
)

any_steps = Proof(
    id="pitfalls.any_steps",
    title="Prove it: on the line, one overshoot is the worst",
    prompt=r"Run explicit SGD on the line, with convex $L$-Lipschitz losses and uniform marginals. The "
    r"steps may now increase; let $\hat\eta$ be the largest. Prove that "
    r"$\mathbb{E}\,\Delta \le 2L^2\bigl[\frac1n\sum_t \eta_t + \hat\eta\,(T - 1)/n\bigr]$. You may use "
    "the two one-step inequalities from the proof for the line.",
    hints=[
        r"Let $U_t$ be the pathwise bound. Show that $D_t \le U_t + 2\hat\eta L$ at every step.",
        "If none of the first $T - 1$ steps hits, is the extra term needed at all?",
    ],
    solution=r"Let $U_t$ be the sum of $2\eta_s L$ over the hits at steps $s < t$. We show by induction "
    r"that $D_t \le U_t + 2\hat\eta L$. It holds for $t = 1$, where $D_1 = 0$. A hit adds at most "
    r"$2\eta_t L$ to the left side, and exactly that to the right side. A shared step gives "
    r"$D_{t+1} \le \max(D_t, 2\eta_t L)$, and both of these are at most $U_t + 2\hat\eta L$."
    "\n\n"
    r"If none of the first $T - 1$ steps hits, then $D_T = 0$, and $D_{T+1} \le U_{T+1}$ with no extra "
    "term: a shared step keeps the runs together, and a hit is covered by $U_{T+1}$. The probability "
    "that one of those steps does hit is at most $(T - 1)/n$, by the union bound."
    "\n\n"
    r"So $\mathbb{E}\,D_{T+1} \le 2L\sum_t \eta_t/n + 2\hat\eta L\,(T - 1)/n$. The test loss is "
    "$L$-Lipschitz, so multiplying by $L$ gives the claim.",
    rubric=[
        r"An induction gives $D_t \le U_t + 2\hat\eta L$, and treats both hits and shared steps.",
        "The extra term is needed only if one of the first $T - 1$ steps hits.",
        "That event has probability at most $(T - 1)/n$, by the union bound.",
        r"The mean of $U_{T+1}$ is $2L\sum_t \eta_t/n$, and a factor $L$ turns distance into loss.",
    ],
    option_ids="95ce0082 f67385ae 917d8e2a 74535e9c",
)

_PAIR_1D = cl.Sample(np.ones(10), [10] + [0] * 9).neighbors(0, ([1], -10))
_RUNS_1D = cl.enumerate_runs(cl.Absolute(), _PAIR_1D, [0.1, 1], update=cl.subgradient_step)
pencil = Number(
    id="pitfalls.pencil",
    title="Challenge: break the bound by hand",
    prompt=r"On the line, nine shared losses are $\lvert w \rvert$, with subgradient 0 at 0. The tenth "
    r"is $\lvert w - 10 \rvert$ in $S$ and $\lvert w + 10 \rvert$ in $S'$. From $w_1 = 0$, take explicit "
    r"steps of size $0.1$ and then $1$, sampling with replacement. What is $\mathbb{E}\,\Delta$ for the "
    r"test loss $\lvert w - 10 \rvert$?",
    answer=_RUNS_1D.loss_difference(([1], 10)).mean,
    mistakes=[
        (cl.stability_bound(1, 10, [0.1, 1]), "That is the theorem's bound, which fails here.")
    ],
    hints=[
        "There are four cases: each step is a hit or is shared.",
        r"After a hit and then a shared step, the runs are at $\mp 0.9$.",
    ],
    solution=r"Hit, hit: probability $0.01$, $\Delta = 2.2$. Hit, shared: $0.09$, $\Delta = 1.8$. Shared, "
    r"hit: $0.09$, $\Delta = 2$. Otherwise $\Delta = 0$. The total is $0.364$, above the bound of "
    "$0.22$. On the line this takes increasing steps.",
)

_PAIR_2D = cl.Sample([[0.99, 0.1]] + [[0, 1]] * 9, [10] + [0] * 9).neighbors(0, ([0.99, 0.1], -10))
_RUNS_2D = cl.enumerate_runs(cl.Absolute(), _PAIR_2D, [1, 1], update=cl.subgradient_step)
_BOUND_2D = cl.stability_bound(1, 10, [1, 1])
_EXCESS_2D = _RUNS_2D.loss_difference(([0.9, -0.4], 10)).mean - _BOUND_2D
pencil_in_the_plane = Number(
    id="pitfalls.pencil_in_the_plane",
    title="Challenge: the same with a constant step",
    prompt="Use the absolute loss in the plane, with two explicit steps of size 1 from the origin, "
    "sampling with replacement. "
    r"Nine shared observations have $a = (0, 1)$ and $y = 0$, with subgradient 0 on the kink. The tenth "
    r"has $a = (0.99, 0.1)$, with $y = 10$ in $S$ and $-10$ in $S'$. The test point has $a = (0.9, -0.4)$ "
    r"and $y = 10$. By how much does $\mathbb{E}\,\Delta$ exceed the theorem's bound for $L = 1$?",
    answer=_EXCESS_2D,
    also=[_EXCESS_2D / _BOUND_2D],  # the relative excess, 3.1%
    mistakes=[(_BOUND_2D + _EXCESS_2D, r"That is $\mathbb{E}\,\Delta$. Subtract the bound.")],
    hints=[
        "The run on $S'$ mirrors the run on $S$. Follow one through the same four cases.",
        "After a hit and then a shared step, the run on $S$ is at $(0.99, -0.9)$.",
    ],
    solution=r"Hit, hit: probability $0.01$, $\Delta = 3.404$. Hit, shared: $0.09$, $\Delta = 2.502$. "
    r"Shared, hit: $0.09$, $\Delta = 1.702$. The total is $0.4124$, which exceeds the bound $0.4$ by "
    "$0.0124$, or by 3.1% of it.",
)
