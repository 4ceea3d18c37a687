"""Lesson 8: from stability to generalization."""

from collections.abc import Iterator

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Arguments, Code
from course_lib.practice.marking import Number, Ordering, Prediction, Proof, Step, false_step

longer = Prediction(
    id="generalization.longer",
    title="Recall, and predict",
    prompt="SGD fits a flexible curve to 15 noisy points. The longer it runs, the lower its "
    "empirical risk becomes. What does its population risk do?",
    right="It falls at first, and later rises again.",
    wrong={
        "It falls for as long as the empirical risk does.": (
            "The empirical risk also rewards fitting the noise, which new points do not share."
        ),
        "It rises from the very first step.": "The first steps learn what all the points share.",
    },
    solution="The early steps find the broad shape, which helps on every point. The later ones fit "
    "the noise of these 15 points, and that bends the curve away from the truth in between.",
    option_ids="34406596 1733182a 5a780ff0",
)

unseen = Prediction(
    id="generalization.unseen",
    prompt="Train on $S^k$, in which $Z_k$ has been replaced by the ghost point $Z'_k$. On "
    "average, what is that model's loss on the discarded $Z_k$?",
    right="The expected population risk.",
    wrong={
        "The expected empirical risk.": "This model was not trained on $Z_k$.",
        "Something strictly between the two.": "No trace of $Z_k$ is left in $S^k$.",
    },
    solution="To this model, $Z_k$ is an independent draw from the population: a test point.",
    option_ids="b06fa36b d7ade98d be6b5ec5",
)

skew = Prediction(
    id="generalization.skew",
    prompt="A sampler draws observation 1 far more often than the others, so the bound on "
    r"$\beta_{\mathrm{rep}}$ rises. Take the loss $yw$ on the whole line, with no constraint. "
    "What happens to the expected gap itself?",
    right="It does not change at all.",
    wrong={
        "It rises along with that bound.": "That bound follows the worst observation, not the average.",
        "It falls, as most points are ignored.": "The favoured point makes up the difference.",
    },
    solution="The expected gap is an average of one term for each observation $k$. On the whole "
    r"line that term is proportional to $\sum_t \eta_t\,p_{t,k}$, where $p_{t,k}$ is the "
    "probability of drawing $k$ at step $t$. At every step these probabilities sum to 1, so the "
    "average is the same for every sampler.",
    option_ids="0c69f4a9 325e9a5d bd9ade88",
)

_BOUND = cl.constant_steps_bound(L=3, n=60, eta=0.05, T=40)
compute = Number(
    id="generalization.compute",
    title="Warm-up",
    prompt=r"The loss is $yw$ on the whole line, with $y = \pm 3$ equally likely. Let $n = 60$, "
    r"$\eta = 0.05$ and $T = 40$. What is the expected gap, exactly?",
    answer=_BOUND / 2,
    mistakes=[
        (_BOUND, "That is the bound. The exact gap is smaller."),
        (_BOUND / 6, "The variance of $y$ is $3^2$, not 3."),
        (0, "The population risk is 0, but the empirical risk is not."),
    ],
    hints=["Use the formula for linear losses.", "The variance of $y$ is 9, and the budget is 2."],
    solution=r"$9 \cdot 2/60 = 0.3$, which is half the bound.",
)

_ETAS = cl.constant_steps(0.3, 4)
_LAST_ITERATE_BOUND, _AVERAGED_BOUND = (
    cl.stability_bound(1, 3, _ETAS, average=average) for average in (False, True)
)
averaged = Number(
    id="generalization.averaged",
    title="The averaged iterate",
    prompt=r"Let $n = 3$, $L = 1$, $\eta = 0.3$ and $T = 4$, with uniform sampling. SGD returns the "
    r"average of $w_1, \ldots, w_4$. What bound on its stability do you get by averaging the bounds "
    r"on $\mathbb{E}\,D_1, \ldots, \mathbb{E}\,D_4$?",
    answer=_AVERAGED_BOUND,
    mistakes=[
        (_LAST_ITERATE_BOUND, "That is the bound for the last iterate, $w_5$."),
        (
            _LAST_ITERATE_BOUND / 2,
            "Averaging gains a little more than a half here. Write out the four bounds.",
        ),
        (
            _AVERAGED_BOUND + _LAST_ITERATE_BOUND / 4,
            "That is the average of $w_2, \\ldots, w_5$. Start from $D_1 = 0$.",
        ),
    ],
    hints=[
        "The two averages are at most the average of the distances apart.",
        r"The iterate $w_t$ comes after $t - 1$ steps, so $\mathbb{E}\,D_t \le 2L\eta\,(t - 1)/n$.",
    ],
    solution="The four bounds are $0$, $0.2$, $0.4$ and $0.6$. Their average, times $L = 1$, is "
    r"$0.3$. This is $\eta L^2 (T - 1)/n$, the stability term of "
    "[Theorem 8.4](08_generalization.ipynb#Theorem-8.4). The last iterate has $0.8$.",
)

weighted_average = Proof(
    id="generalization.weighted_average",
    title="Prove it: any average of the iterates",
    prompt=r"Fix weights $\alpha_1, \ldots, \alpha_{T+1} \ge 0$ that sum to 1, and let proximal "
    r"SGD with uniform sampling return $\bar w = \sum_s \alpha_s w_s$. Write "
    r"$r_t = \sum_{s > t} \alpha_s$ for the weight of the iterates that come after step $t$. Prove "
    r"that $\beta_{\mathrm{rep}} \le \frac{2L^2}{n}\sum_{t=1}^{T} \eta_t\, r_t$.",
    hints=[
        r"Couple the runs, and bound $\lVert \bar w - \bar w' \rVert$ by the distances $D_s$.",
        "Bound each $D_s$ by the pathwise bound, "
        "[Proposition 3.4](03_the_theorem.ipynb#Proposition-3.4). Then sum over $s$ first, for "
        "each fixed $t$.",
    ],
    solution="Take neighbors that differ at index $k$, and give both runs the same indices. The "
    "weights are nonnegative, so the triangle inequality gives "
    r"$\lVert \bar w - \bar w' \rVert \le \sum_s \alpha_s D_s$."
    "\n\n"
    "Only the steps $t < s$ come before $w_s$. So in every run, "
    r"$D_s \le 2L \sum_{t < s} \eta_t \mathbf{1}\{I_t = k\}$. Insert this and exchange the two "
    r"sums. Step $t$ appears once for each $s > t$, with weight $\alpha_s$, so $\lVert \bar w - "
    r"\bar w' \rVert \le 2L \sum_t \eta_t\, r_t \mathbf{1}\{I_t = k\}$."
    "\n\n"
    r"The loss at any test point is $L$-Lipschitz, so $\Delta$ is at most $L$ times this. The "
    "$r_t$ are not random, and each indicator has mean $1/n$. Hence "
    r"$\mathbb{E}\,\Delta \le \frac{2L^2}{n}\sum_t \eta_t\, r_t$, whatever the neighbors and the "
    "test point. ∎"
    "\n\n"
    r"For the plain average of $w_1, \ldots, w_T$ we have $r_t = (T - t)/T$. With a constant step "
    r"the bound is then $\eta L^2 (T - 1)/n$: about half that of the last iterate, and still "
    "linear in $T$.",
    rubric=[
        r"The triangle inequality bounds $\lVert \bar w - \bar w' \rVert$ by $\sum_s \alpha_s D_s$.",
        "Each $D_s$ is bounded by the hits at steps $t < s$, and by no later ones.",
        "Exchanging the sums gives step $t$ the weight $r_t$.",
        "The Lipschitz property gives the second $L$, and the expectation gives $1/n$.",
    ],
    option_ids="166fb4e9 f85be214 676891ed 61f862a7",
)

order = Ordering(
    id="generalization.order",
    title="Rebuild the proof",
    prompt="Put in order the proof, by symmetrization, that stability bounds the expected gap.",
    steps=[
        Step("Draw a ghost point $Z'_k$, and let $S^k$ be $S$ with $Z'_k$ in place of $Z_k$."),
        Step(
            "The points are i.i.d., so exchanging $Z_k$ and $Z'_k$ shows that "
            r"$\mathbb{E}\,R(A(S)) = \mathbb{E}\,\ell(A(S^k), Z_k)$.",
            [0],
            "It uses $S^k$.",
        ),
        Step(
            r"So the expected gap is the average of $\mathbb{E}[\ell(A(S^k), Z_k) - \ell(A(S), Z_k)]$.",
            [1],
            "The population risk must first be written as a loss at $Z_k$.",
        ),
        Step(
            r"Each term compares two neighbors at one point, so its size is at most $\beta_{\mathrm{rep}}$.",
            [2],
            "There are no terms yet.",
        ),
    ],
    hints=["Stability is used last.", "The aim is to evaluate both models at the same point."],
    option_ids="a87bed6b b8ed7437 5c9c777e 6c861826",
)


def generalization_gap(loss: cl.Loss, w: np.ndarray, S: cl.Sample, population: cl.Sample) -> float:
    return float(loss.value(w, population).mean() - loss.value(w, S).mean())


def _generate_gap_cases(rng: np.random.Generator) -> Iterator[Arguments]:
    yield cl.Absolute(), np.ones(1), cl.Sample([1, 1], [1, 2]), cl.Sample([1, 1, 1], [1, 2, 6])
    for loss in [cl.Hinge(), cl.Logistic(), cl.Huber(1.0)] * 3:
        S, population = (cl.Sample(rng.normal(size=(n, 2)), rng.choice([-1, 1], n)) for n in (3, 8))
        yield loss, rng.normal(size=2), S, population


gap = Code(
    id="generalization.gap",
    title="Measure a gap",
    prompt="Write `generalization_gap` for a model `w`. The population is uniform on the observations "
    "of `population`. `loss.value(w, S)` gives the loss at every observation of a sample.",
    reference=generalization_gap,
    cases=_generate_gap_cases,
    mistakes=[
        (
            lambda *args: -generalization_gap(*args),
            "The sign is reversed: subtract the empirical risk.",
        ),
        (
            lambda *args: abs(generalization_gap(*args)),
            "Keep the sign. A single gap can be negative.",
        ),
    ],
    hints=["Each risk is a mean of losses.", "The gap is $R(w) - R_S(w)$."],
    solution="[Theorem 8.3](08_generalization.ipynb#Theorem-8.3) is about the mean of this number "
    "over samples and runs.",
)

flaw = false_step(
    id="generalization.flaw",
    title="Challenge: find the false step",
    claim=r"Here is a proof that $\mathbb{E}\lvert\mathrm{gap}\rvert \le \beta_{\mathrm{rep}}$. "
    r"Write $\bar G = \frac1n\sum_k [\ell(A(S^k), Z_k) - \ell(A(S), Z_k)]$, where all the runs use "
    "the same random choices.",
    steps={
        r"$\mathbb{E}\,\mathrm{gap} = \mathbb{E}\,\bar G$.": "It is symmetrization, "
        "[Lemma 8.2](08_generalization.ipynb#Lemma-8.2).",
        r"$\mathbb{E}\lvert \bar G \rvert \le \beta_{\mathrm{rep}}$.": "Bound each term's absolute value.",
        r"By the first step, $\mathbb{E}\lvert\mathrm{gap}\rvert = \mathbb{E}\lvert \bar G\rvert$.": None,
        r"So $\mathbb{E}\lvert\mathrm{gap}\rvert \le \beta_{\mathrm{rep}}$.": "It rests on the third.",
    },
    hints=[
        "Try an algorithm that ignores its data.",
        r"For it $\bar G = 0$ always. Is the gap always 0?",
    ],
    solution="Equal means do not give equal mean absolute values. An algorithm that ignores its "
    r"data has $\bar G = 0$, but its empirical risk still varies from sample to sample.",
    option_ids="5babd8c0 861ab1b4 1c887865 42192cb4",
)
