"""Lesson 3: the theorem."""

import course_lib as cl
from course_lib.practice.formula import Formula
from course_lib.practice.generated.common_errors import list_bound_errors
from course_lib.practice.marking import Number, Ordering, Prediction, Proof, Step, false_step

# Parameters of the lesson's worked example.
_N, _L, _T, _ETA = 100, 2, 50, 0.01
_EXAMPLE_BOUND = cl.constant_steps_bound(_L, _N, _ETA, _T)
_THRESHOLD = 0.25

single_runs = Prediction(
    id="theorem.single_runs",
    prompt=rf"The theorem gives ${_EXAMPLE_BOUND:g}$ for $n = {_N}$, $L = {_L}$, $T = {_T}$ and "
    rf"$\eta = {_ETA}$. In how many single runs can $\Delta$ be above ${_EXAMPLE_BOUND:g}$?",
    right="In more than a third of them.",
    wrong={
        "In none: it is an upper bound.": "It is an upper bound on the expectation only.",
        "In at most 5% of them.": "The theorem has no confidence level in it.",
    },
    solution=rf"The probability of no hit is {(1 - 1 / _N) ** _T:.1%}, and then $\Delta = 0$. In the other "
    rf"runs, one hit can already add $2L^2\eta = {2 * _L**2 * _ETA:g}$. The zeros keep the mean low.",
    option_ids="fd7a5287 62092dbf 3e88b910",
)

_WARM_UP_BOUND = cl.constant_steps_bound(L=3, n=200, eta=0.05, T=40)
compute = Number(
    id="theorem.compute",
    title="Warm-up",
    prompt=r"What bound does the theorem give for $n = 200$, $L = 3$, $\eta = 0.05$ and $T = 40$?",
    answer=_WARM_UP_BOUND,
    mistakes=list_bound_errors(_WARM_UP_BOUND, 3, n=200, T=40),
    hints=["Add up the steps first.", r"The sum is 2. Multiply it by $2L^2/n$."],
    solution=r"$2 \cdot 3^2 \cdot (40 \cdot 0.05) / 200 = 0.18$.",
)

mean_distance = Formula(
    id="theorem.mean_distance",
    title="From memory",
    prompt=r"Take $T$ steps of a constant size $\eta$ on $n$ observations, with $L$-Lipschitz losses. "
    r"What bound does the proof give for the expected *distance*, $\mathbb{E}\,D_{T+1}$?",
    answer="2 L eta T / n",
    variables=["L", "eta", "T", "n"],
    mistakes=[
        (
            "2 L^2 eta T / n",
            "That bounds the loss difference. The second $L$ turns distance into loss.",
        ),
        ("L eta T / n", "At a hit, both runs move."),
        ("2 L eta T", "Only hits add to the distance, and a step hits with probability $1/n$."),
        ("2 L eta / n", "That is one step. Add up all $T$ of them."),
    ],
    hints=["How much can one hit add to the distance?", "How many hits are there, on average?"],
    solution=r"A hit adds at most $2\eta L$, and there are $T/n$ hits on average. So "
    r"$\mathbb{E}\,D_{T+1} \le 2L\eta T/n$.",
)

order = Ordering(
    id="theorem.order",
    title="Rebuild the proof",
    prompt="Put the steps of the coupling argument in order.",
    steps=[
        Step("Fix neighbors and a test point, and couple the runs by using the same indices."),
        Step(
            r"At every step, $D_{t+1} \le D_t + 2\eta_t L\,\mathbf{1}\{I_t = k\}$.",
            [0],
            "It is false without the coupling.",
        ),
        Step(
            r"Summing from $D_1 = 0$ gives $D_{T+1} \le 2L\sum_t \eta_t \mathbf{1}\{I_t = k\}$.",
            [1],
            "It adds up an inequality for one step.",
        ),
        Step(
            r"So $\mathbb{E}\,\Delta \le L\,\mathbb{E}\,D_{T+1} \le 2L^2\sum_t \eta_t/n$.",
            [2],
            "It takes the expectation of a bound on $D_{T+1}$.",
        ),
        Step(
            "Take the supremum over neighbors and test points.", [3], "It needs a bound for each."
        ),
    ],
    hints=["The coupling comes first.", "Go from one step to all steps, then to the mean."],
    option_ids="7683af8e fbface7b 10f92949 11f32ec4 33e24bd8",
)

flaw = false_step(
    id="theorem.flaw",
    title="Find the false step",
    claim=r"Here is a proof that every single run has $\Delta \le 2L^2\eta$ when $T = n$, with a "
    "constant step and sampling with replacement.",
    steps={
        r"In every run, $\Delta \le 2L^2\eta \times$ (the number of hits).": "It is the pathwise bound.",
        "The expected number of hits is $T/n = 1$.": "Each step hits with probability $1/n$.",
        "So every run has at most one hit.": None,
        r"So every run has $\Delta \le 2L^2\eta$.": "It would follow from the first and third.",
    },
    hints=["Which lines are about every run, and which about the mean?", "Can $I_1 = I_2 = k$?"],
    solution="A mean of 1 allows runs with two hits or more, balanced by runs with none.",
    option_ids="68bed7d3 73ca2730 b0b6249f ca32ecb6",
)

markov = Number(
    id="theorem.markov",
    title="Challenge: from the mean to a probability",
    prompt=rf"In the worked example, $\mathbb{{E}}\,\Delta \le {_EXAMPLE_BOUND:g}$. Using only that and "
    rf"$\Delta \ge 0$, what is the best upper bound on $\Pr(\Delta \ge {_THRESHOLD})$?",
    answer=_EXAMPLE_BOUND / _THRESHOLD,
    mistakes=[
        (_EXAMPLE_BOUND, "That is the bound on the mean. The threshold must enter too."),
        (_EXAMPLE_BOUND * _THRESHOLD, "A higher threshold should give a smaller probability."),
        (0, "Single runs can exceed the bound on the mean."),
    ],
    hints=[
        rf"If a share of the runs has $\Delta \ge {_THRESHOLD}$, how large must the mean be?",
        rf"$\mathbb{{E}}\,\Delta \ge {_THRESHOLD} \cdot \Pr(\Delta \ge {_THRESHOLD})$.",
    ],
    solution=rf"$\Pr(\Delta \ge {_THRESHOLD}) \le {_EXAMPLE_BOUND:g}/{_THRESHOLD} = "
    f"{_EXAMPLE_BOUND / _THRESHOLD:g}$. "
    f"This is Markov's inequality. A variable that is ${_THRESHOLD}$ with that probability, and "
    "otherwise 0, shows that nothing better follows.",
)

several = Proof(
    id="theorem.several",
    title="Prove it: several replacements, two starts",
    prompt="Keep the assumptions of the theorem, but let $S$ and $S'$ differ at $m$ indices, and let "
    "the runs start at two fixed points $w_1$ and $w'_1$ of $C$. They still use the same indices. "
    r"Prove that $\mathbb{E}\,\Delta \le L\lVert w_1 - w'_1 \rVert + (2mL^2/n)\sum_t \eta_t$.",
    hints=[
        "Follow the proof of the theorem. Which steps are hits now, and what is $D_1$?",
        r"Let $K$ be the set of indices at which the samples differ, and use $\mathbf{1}\{I_t \in K\}$.",
    ],
    solution=r"Let $K$ be the set of the $m$ indices. If $I_t \notin K$, both runs use one loss, and "
    r"[Lemma 2.8](02_the_proximal_lemma.ipynb#Lemma-2.8) gives $D_{t+1} \le D_t$. If "
    r"$I_t \in K$, [Corollary 2.9](02_the_proximal_lemma.ipynb#Corollary-2.9) gives "
    r"$D_{t+1} \le D_t + 2\eta_t L$. Both apply, because every iterate lies in $C$. Adding up,"
    "\n\n$$\n"
    r"D_{T+1} \le \lVert w_1 - w'_1 \rVert + 2L \sum_{t=1}^T \eta_t\,\mathbf{1}\{I_t \in K\} ."
    "\n$$\n\n"
    r"The test loss is $L$-Lipschitz, so $\Delta \le L D_{T+1}$. Each $I_t$ is uniform, so the "
    "indicator has expectation $m/n$. The steps and the starts are not random, so linearity of "
    "expectation gives the claim.",
    rubric=[
        r"A step outside the $m$ indices is nonexpansive, and any other adds at most $2\eta_t L$.",
        r"The sum over the steps starts from $D_1 = \lVert w_1 - w'_1 \rVert$, not from 0.",
        r"The Lipschitz test loss turns distance into loss: $\Delta \le L D_{T+1}$.",
        "A hit has probability $m/n$, and linearity of expectation finishes the proof.",
    ],
    option_ids="38d65ccf 6087fc10 37012350 d6486ae1",
)
