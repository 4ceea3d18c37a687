"""Lesson 4: examples that attain the stability bound."""

import math
from typing import Any

import course_lib as cl
from course_lib.practice.code_checks import Code
from course_lib.practice.generated.common_errors import list_bound_errors
from course_lib.practice.marking import MultipleChoice, Number, Prediction, Proof

slack = Prediction(
    id="tightness.slack",
    prompt="You want two runs to drift exactly as far apart as the theorem allows, over many steps "
    "and with no constraint. Which losses serve you best?",
    right="Linear losses, whatever the steps are.",
    wrong={
        "Absolute losses, with every target close by.": "A run stops when it reaches a kink, so "
        "later hits add less than the theorem allows. Distant targets would work, because the "
        "absolute loss is linear away from its kink.",
        "Logistic losses, with small steps.": "The logistic loss never has its full slope.",
    },
    solution="A linear loss has its full slope everywhere. With no constraint it moves both "
    "runs alike at a shared step, so it never pulls them together.",
    option_ids="43a1464e 2c88a6df 6118bc12",
)

_EXAMPLE = cl.examples.opposite_slopes(n=8, L=3)
_EXACT_MEAN_DIFFERENCE = (
    cl.enumerate_runs(_EXAMPLE.loss, _EXAMPLE.pair, [0.1]).loss_difference(_EXAMPLE.z).mean
)
compute = Number(
    id="tightness.compute",
    title="Warm-up",
    prompt=r"On $C = \mathbb{R}$, take one step of size $0.1$ from $w_1 = 0$, with $n = 8$. "
    r"The replaced loss is $3w$ in $S$ and $-3w$ in $S'$. The test loss is $3w$. "
    r"What is $\mathbb{E}\,\Delta$?",
    answer=_EXACT_MEAN_DIFFERENCE,
    mistakes=list_bound_errors(_EXACT_MEAN_DIFFERENCE, 3, n=8),
    hints=[
        "Where do the two runs land at a hit?",
        r"They land at $\mp 0.3$. A hit has probability $1/8$.",
    ],
    solution=r"A hit gives distance $0.6$ and $\Delta = 1.8$. So $\mathbb{E}\,\Delta = 1.8/8 = 0.225$.",
)

spoiler = MultipleChoice(
    id="tightness.spoiler",
    title="What spoils equality",
    prompt=r"Start from opposite linear losses on $C = \mathbb{R}$, with $L = 1$, $T = 10$ and "
    r"$\eta = 0.2$. Which one change puts $\mathbb{E}\,\Delta$ strictly below the bound?",
    right=r"Confine both runs to $C = [-0.1, 0.1]$.",
    wrong={
        r"Change every shared loss from $w$ to $-w/2$.": "Any shared linear loss moves both alike.",
        r"Start both runs at $w_1 = 7$, not at 0.": "That shifts both runs, but not their distance.",
        r"Let the steps decay, as $\eta_t = 0.2/t$.": "Both sides change, by the same factor.",
    },
    hints=["Which change can make a hit add less than $2\\eta L$?", "How far apart can they get?"],
    solution=r"In that interval the runs are never more than $0.2$ apart, while the bound charges "
    "$0.4$ for every hit.",
    option_ids="29b8e37c bbae40a5 216344c4 390c31a3",
)

distant_targets = Proof(
    id="tightness.distant_targets",
    title="Prove it: a loss with a minimum can be as bad",
    prompt=r"Linear losses are unbounded below, so you may suspect them of being a special case. Let "
    r"$C = \mathbb{R}$ and $w_1 = 0$, and choose a number $M > \sum_t \eta_t$. Every loss in $S$ is "
    r"$\lvert w + M \rvert$, and so is the test loss. In $S'$, one is replaced by $\lvert w - M \rvert$. "
    r"Prove that $\mathbb{E}\,\Delta$ equals the theorem's bound with $L = 1$.",
    hints=[
        "What do these losses look like between $-M$ and $M$? Can a run leave that interval?",
        r"Show by induction that $\lvert w_t \rvert \le \sum_{s < t} \eta_s$, and that each step is the "
        "same as for a linear loss. Then use "
        "[Proposition 4.2](04_when_the_bound_is_exact.ipynb#Proposition-4.2).",
    ],
    solution=r"**The runs stay between the kinks.** Each loss is 1-Lipschitz, so by "
    r"[Lemma 2.8](02_the_proximal_lemma.ipynb#Lemma-2.8) step $t$ "
    r"moves a run by at most $\eta_t$. Both runs start at 0, so every iterate has absolute value at "
    r"most $\sum_t \eta_t < M$."
    "\n\n"
    r"**There the losses are linear.** On $(-M, M)$ they are $M + w$ and $M - w$, with slopes $y = +1$ "
    r"and $y = -1$. The new iterate $u$ minimises the prox's objective and lies in that interval, so "
    r"the derivative $y + (u - w_t)/\eta_t$ is zero. Hence $u = w_t - \eta_t y$, as for the loss $yw$."
    "\n\n"
    r"**So the bound is attained.** The runs are those of opposite linear losses, and "
    r"$D_{T+1} = 2\sum_t \eta_t \mathbf{1}\{I_t = k\}$. Both end where the test loss is $M + w$, so "
    r"$\Delta = D_{T+1}$. Each step hits with probability $1/n$, which gives "
    r"$\mathbb{E}\,\Delta = 2\sum_t \eta_t/n$.",
    rubric=[
        r"Every iterate of both runs lies in $(-M, M)$, because step $t$ has length at most $\eta_t$.",
        r"In that interval, a step is $w_t - \eta_t y$ with $y = \pm 1$, as for a linear loss.",
        r"The test loss has slope 1 between the two final points, so $\Delta = D_{T+1}$.",
        r"Each hit adds exactly $2\eta_t$, no shared step loses any, and a hit has probability $1/n$.",
    ],
    option_ids="33ad31af f3418a5f d50421bb 4b886dc3",
)


def worst_case(n: int, L: float) -> tuple:
    a = [0.6, 0.8]  # any unit vector will do
    S = cl.Sample([a] * n, [L] * n)
    return S.neighbors(0, (a, -L)), (a, L)


def _check_bound_attained(result: Any, n: int, L: float) -> str | None:
    """Return None if `result` is a (pair, z) that attains the bound, or else what was expected."""
    if not (isinstance(result, tuple | list) and len(result) == 2):
        return "two things: pair, z"
    pair, z = result
    if not isinstance(pair, cl.Neighbors) or (pair.S.n, pair.S.d) != (n, 2):
        return f"a pair made by S.neighbors, with n = {n} and d = 2"
    loss, etas = cl.Linear(), [0.3, 0.2, 0.1]
    try:
        mean_difference = cl.enumerate_runs(loss, pair, etas).loss_difference(z).mean
    except ValueError as error:
        return f"a valid test point. {error}"
    if (lipschitz_constant := loss.lipschitz(pair.S, pair.S_prime, z)) > L * (1 + 1e-6):
        return f"losses that are all {L:g}-Lipschitz, but one has constant {lipschitz_constant:.6g}"
    if not math.isclose(mean_difference, bound := cl.stability_bound(L, n, etas), rel_tol=1e-5):
        return f"E Δ = {bound:.6g} for the steps {etas}, but yours gives {mean_difference:.6g}"
    return None


build = Code(
    id="tightness.build",
    title="Challenge: attain the bound",
    prompt="Write `worst_case`. It returns `pair, z`: neighbors of size `n` with two features, and a "
    "test point. Make the pair with `cl.Sample(features, targets).neighbors(k, (a, y))`. "
    r"With the linear loss $y\langle a, w\rangle$, every loss must be $L$-Lipschitz, "
    r"and $\mathbb{E}\,\Delta$ must equal the bound.",
    reference=worst_case,
    cases=lambda _: [(2, 1.0), (3, 2.0), (1, 0.5), (7, 3.0)],
    judge=_check_bound_attained,
    hints=[
        "The gradient of the loss is $ya$. Which three gradients matter?",
        "The old and new gradients must be opposite, of length $L$, and parallel to the test's.",
    ],
    solution="The shared observations are free, as long as their losses are $L$-Lipschitz.",
)
