"""Lesson 12: curvature."""

from collections.abc import Iterator

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Arguments, Code
from course_lib.practice.marking import Number, Ordering, Prediction, Proof, Step, false_step

long_run = Prediction(
    id="curvature.long_run",
    prompt=r"We train on opposite linear losses with a constant step and weight decay $\mu > 0$. "
    r"What does $\mathbb{E}\,\Delta$ do as the number of steps grows?",
    right="It rises, and levels off at a positive value.",
    wrong={
        "It rises along a straight line, only less steeply.": "That would be so if each hit left a "
        "smaller but permanent mark. Here every later step wears the mark down.",
        "It rises at first, and then falls back to zero.": "Old hits fade, but new ones keep coming.",
    },
    solution="Each step removes a fixed fraction of the distance, and hits add a fixed amount on "
    "average. The mean settles where the two balance.",
    option_ids="e10238f0 374e5c4c 74e0e720",
)

more_decay = Prediction(
    id="curvature.more_decay",
    prompt=r"The bound $2L^2/(\mu n)$ tends to 0 as $\mu$ grows. What happens to the model $\hat w$, "
    "on the whole line?",
    right="It approaches 0, whatever the data say.",
    wrong={
        "It approaches the model of least population risk.": "Stability compares two trained models with "
        "each other. Both may be poor.",
        "It approaches the model of least empirical risk.": r"That is the other end, $\mu \to 0$.",
    },
    solution="The regularizer overwhelms the losses. The model becomes stable by ignoring the "
    "sample, and its risk tends to that of the model 0.",
    option_ids="1df7fc62 8872571b 3d97cc86",
)

network = Prediction(
    id="curvature.network",
    prompt="Two copies of a neural network have different weights. Both take a small gradient step "
    "on the same observation. Can that move them further apart?",
    right="Yes, however small the step is.",
    wrong={
        "No: a shared step is nonexpansive.": "The proof of that used convexity.",
        "Only if the step is large enough to overshoot.": "That is how it is for a smooth convex "
        "loss. A network's loss is not convex in its weights.",
    },
    solution="Where the loss curves downwards, as on a ridge, two nearby points slide off in "
    "different directions. A smaller step separates them by less, but it still separates them.",
    option_ids="f5cab337 8ba279e3 ddfae143",
)

_ETAS = cl.constant_steps(0.5, 3)
three_steps = Number(
    id="curvature.three_steps",
    title="Warm-up",
    prompt=r"Take $n = 5$, $L = 1$, $\eta = 0.5$ and $\mu = 2$. What bound does "
    "[Theorem 12.4](12_curvature.ipynb#Theorem-12.4) give after $T = 3$ steps?",
    answer=cl.stability_bound(1, 5, _ETAS, decay=2),
    mistakes=[
        (cl.stability_bound(1, 5, _ETAS), "That is the bound without decay."),
        (
            2 / (2 * 5),
            r"That is the limit as $T$ grows. Three steps reach only $1 - \rho^3$ of it.",
        ),
        (
            2 * cl.stability_bound(1, 5, _ETAS, decay=2),
            r"A hit is shrunk at its own step too: it adds $2\rho\eta L$, not $2\eta L$.",
        ),
    ],
    hints=[r"Find $\rho$ first.", r"$\rho = 1/2$, and $2L^2/(\mu n) = 0.2$."],
    solution=r"$\rho = 1/(1 + 0.5 \cdot 2) = 1/2$, so the bound of "
    r"[Theorem 12.4](12_curvature.ipynb#Theorem-12.4) is $0.2\,(1 - 1/8) = 0.175$.",
)

for_ever = Number(
    id="curvature.for_ever",
    title="Train for ever",
    prompt=r"You have $n = 400$ observations and $L = 3$. What is the least $\mu$ for which "
    r"[Theorem 12.4](12_curvature.ipynb#Theorem-12.4) guarantees $\beta_{\mathrm{rep}} \le 0.05$, "
    "for every schedule and every $T$?",
    answer=2 * 3**2 / (400 * 0.05),
    mistakes=[
        (2 * 3 / (400 * 0.05), "That bounds the distance. The loss difference has a second $L$."),
        (3**2 / (400 * 0.05), "At a hit both runs move, which gives a factor 2."),
    ],
    hints=["Use the bound that does not depend on $T$.", r"Solve $2L^2/(\mu n) = 0.05$."],
    solution=r"$\mu = 2 \cdot 3^2/(400 \cdot 0.05) = 0.9$.",
)


def decayed_bound(L: float, n: int, etas: list[float], mu: float) -> float:
    distance = 0.0
    for eta in etas:
        distance = (distance + 2 * eta * L / n) / (1 + eta * mu)
    return L * distance


def _generate_bound_cases(rng: np.random.Generator) -> Iterator[Arguments]:
    yield from [(1, 5, [0.5], 2.0), (1, 5, [0.5, 0.5], 0.0), (2, 5, [0.5, 0.25], -1.0)]
    for T in range(2, 20):
        etas = rng.uniform(0.05, 1, T).round(2).tolist()
        yield int(rng.integers(1, 4)), 10 * T, etas, round(rng.uniform(-0.5, 2), 1)


recursion = Code(
    id="curvature.recursion",
    title="One loop for all three shapes",
    prompt="Write `decayed_bound`, the first bound of "
    r"[Theorem 12.4](12_curvature.ipynb#Theorem-12.4) on $\beta_{\mathrm{rep}}$ for a list of "
    r"steps `etas`. It must work for positive $\mu$, for $\mu = 0$, and for negative $\mu$ with "
    r"$1 + \eta_t\mu > 0$.",
    reference=decayed_bound,
    cases=_generate_bound_cases,
    mistakes=[
        (lambda L, n, etas, mu: 2 * L**2 * sum(etas) / n, "That is the bound without decay."),
        (
            lambda L, n, etas, mu: decayed_bound(L, n, etas, mu) / L,
            "That bounds the distance. Multiply by $L$ to bound the loss difference.",
        ),
        (
            lambda L, n, etas, mu: 2 * L**2 * sum(eta / (1 + eta * mu) for eta in etas) / n,
            "Each step must also shrink the distance that earlier hits have left.",
        ),
    ],
    hints=[
        r"The closed form divides by $\mu$. The recursion in Step 2 of the proof does not.",
        r"Its expectation is $\mathbb{E}\,D_{t+1} \le \rho_t\,(\mathbb{E}\,D_t + 2\eta_t L/n)$.",
    ],
    solution=r"This is the recursion of Step 2, with each hit replaced by its probability $1/n$.",
)

order = Ordering(
    id="curvature.order",
    title="Rebuild the proof",
    prompt=r"Put in order the proof that weight decay gives $\mathbb{E}\,\Delta \le 2L^2/(\mu n)$.",
    steps=[
        Step(r"The step is an ordinary prox of size $\rho_t\eta_t$, taken from $\rho_t w_t$."),
        Step(
            r"By the two-loss lemma, $D_{t+1} \le \rho_t\,(D_t + 2\eta_t L\,\mathbf{1}\{I_t = k\})$.",
            [0],
            "The lemma is about ordinary proximal steps.",
        ),
        Step(
            r"Unrolling gives $D_{T+1} \le 2L\sum_t c_t\mathbf{1}\{I_t = k\}$, which defines the "
            "weights $c_t$.",
            [1],
            "It unrolls an inequality for one step.",
        ),
        Step(r"The weights sum to at most $1/\mu$.", [2], "The weights are not yet defined."),
        Step(
            r"Taking expectations, $\mathbb{E}\,\Delta \le 2L^2\sum_t c_t/n \le 2L^2/(\mu n)$.",
            [3],
            "Its last inequality uses the sum of the weights.",
        ),
    ],
    hints=["Begin by making the step look like an ordinary prox.", "Probability enters last."],
    option_ids="a5bb0fce 5a6661ab e740b662 4a7762e0 d689d75f",
)

flaw = false_step(
    id="curvature.flaw",
    title="Find the false step",
    claim=r"Here is a proof that with weight decay $\mu > 0$ and sampling with replacement, every "
    r"single run has $\Delta \le 2L^2/(\mu n)$.",
    steps={
        r"In every run, $\Delta \le 2L^2\sum_t c_t\mathbf{1}\{I_t = k\}$.": "It is the pathwise bound.",
        r"All the weights together sum to at most $1/\mu$.": "The sum telescopes.",
        r"In every run, the weights of the hits sum to at most $1/(\mu n)$.": None,
        r"So every run has $\Delta \le 2L^2/(\mu n)$.": "It would follow from the first and third.",
    },
    hints=["Where does the factor $1/n$ come from?", "What if every step is a hit?"],
    solution="The hits carry a fraction $1/n$ of the weight only on average. If every step is a "
    r"hit they carry all of it, so for every run we can promise only $\Delta \le 2L^2/\mu$.",
    option_ids="9fb6bd9a 85e6b4de ae236da7 8ea439c3",
)

equal_weights = Proof(
    id="curvature.equal_weights",
    title="A schedule that treats all hits alike",
    prompt=r"Take weight decay $\mu > 0$ and the steps $\eta_t = 1/(\mu t)$. Prove that all the "
    r"weights $c_t$ are equal. Deduce that after any whole number of epochs of reshuffling, "
    r"*every* run has $\Delta \le 2L^2/(\mu n)$.",
    hints=[
        r"Write $\rho_t$ as a fraction in $t$, and multiply a few consecutive ones.",
        r"$\rho_t\cdots\rho_T = t/(T + 1)$. How many hits are there in $T/n$ epochs?",
    ],
    solution=r"Since $\eta_t\mu = 1/t$, we have $\rho_t = t/(t + 1)$. In the product "
    r"$\rho_t\cdots\rho_T$ each denominator cancels the next numerator, leaving $t/(T + 1)$. So "
    r"$c_t = \eta_t\rho_t\cdots\rho_T = 1/(\mu(T + 1))$ for every $t$."
    "\n\n"
    r"The pathwise bound $\Delta \le 2L^2\sum_t c_t\mathbf{1}\{I_t = k\}$ holds for every index "
    "sequence, so it holds under reshuffling. Each epoch draws $k$ exactly once, which makes "
    r"$T/n$ hits. Therefore $\Delta \le 2L^2\,(T/n)/(\mu(T + 1)) \le 2L^2/(\mu n)$.",
    rubric=[
        r"It finds $\rho_t = t/(t + 1)$, and cancels the product to get $c_t = 1/(\mu(T + 1))$.",
        "It uses the pathwise bound, which holds for any sampler, and takes no expectation.",
        "It counts exactly $T/n$ hits, one in each epoch.",
        r"It concludes with $T/(T + 1) \le 1$.",
    ],
    option_ids="292aa1cd dd74a556 198b07d3 83510075",
)
