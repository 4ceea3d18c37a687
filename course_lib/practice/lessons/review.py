"""Lesson 11: check your understanding."""

import course_lib as cl
from course_lib.practice.formula import Formula
from course_lib.practice.generated.common_errors import list_bound_errors
from course_lib.practice.marking import Number
from course_lib.practice.open_answer import OpenAnswer

_BOUND = cl.constant_steps_bound(L=3, n=40, eta=0.02, T=10)
bound = Number(
    id="review.bound",
    title="Question 1",
    prompt=r"Proximal SGD takes 10 steps of size $0.02$ on $n = 40$ observations, with $L = 3$ and "
    "uniform sampling. What does the theorem guarantee about its stability?",
    answer=_BOUND,
    mistakes=list_bound_errors(_BOUND, 3, n=40, T=10),
    hints=[r"Find the step-size budget $\sum_t \eta_t$.", r"Multiply the budget by $2L^2/n$."],
    solution=r"The budget is $10 \cdot 0.02 = 0.2$. So $\beta_{\mathrm{rep}} \le 2 \cdot 3^2 \cdot 0.2/40 "
    r"= 0.09$. This bounds the expected loss difference; the true value may be smaller.",
)

shared_step = OpenAnswer(
    id="review.shared_step",
    title="Question 2",
    prompt="Two coupled runs of proximal SGD draw an observation that their samples share. Explain "
    "why that step cannot increase the distance between their iterates.",
    hints=[
        r"Which part of the proximal lemma is used when $I_t \ne k$?",
        "It is the part without $L$. Which property of subgradients and normal vectors proves it?",
    ],
    solution="The runs use the same loss $f$, the same step size and the same set $C$, so they apply "
    "the same map $P_f$. As $f$ and $C$ are convex, that map is nonexpansive, by "
    r"[Lemma 2.8](02_the_proximal_lemma.ipynb#Lemma-2.8). So $D_{t+1} \le D_t$."
    "\n\nHere is the reason. Let $P_f$ send $x, x'$ to $u, u'$. Subtract the two optimality "
    "conditions, and take the inner product with $u - u'$. The subdifferential and the normal cone "
    r"are monotone, so $\lVert u - u' \rVert^2 \le \langle x - x', u - u' \rangle$. By "
    r"Cauchy–Schwarz, $\lVert u - u' \rVert \le \lVert x - x' \rVert$.",
    rubric=[
        "Both runs apply the same proximal operator, because they use the same loss.",
        r"The prox of a convex loss on a closed convex set is nonexpansive, so $D_{t+1} \le D_t$.",
        "Nonexpansiveness follows from the optimality condition, and the monotonicity of the "
        "subdifferential and of the normal cone.",
    ],
    option_ids="same-map nonexpansive monotonicity",
    former_options={
        "4890ba8b": ("They apply one prox of a convex loss, and that map is nonexpansive.", True),
        "817e2953": ("They use the same loss, so both of them move by the same vector.", False),
        "2279d103": (
            r"The loss is Lipschitz, so neither of them moves by more than $\eta L$.",
            False,
        ),
        "c546bdbc": (
            "Both of them lower the same loss, so both approach the same minimiser.",
            False,
        ),
    },
)

coordinate = OpenAnswer(
    id="review.coordinate",
    title="Question 3",
    prompt="Under nonuniform sampling, step $t$ draws coordinate $k$ with probability $p_{t,k}$. Give "
    "the coordinate-specific bound for replacing that coordinate, and say why it holds. What must "
    r"the sampler satisfy, and what follows for $\beta_{\mathrm{rep}}$?",
    hints=[
        "Start from the pathwise bound.",
        r"What is the expectation of $\mathbf{1}\{I_t = k\}$?",
    ],
    solution="Let the sampling rule be the same for both samples, and independent of the data. Then "
    "the runs can share their index sequence, and on every sequence "
    r"$\Delta \le 2L^2\sum_t \eta_t \mathbf{1}\{I_t = k\}$. Each indicator has expectation "
    "$p_{t,k}$. By linearity of expectation, which needs no independence between the steps,"
    "\n\n$$\n"
    r"\mathbb{E}\,\Delta \le 2L^2\sum_{t=1}^T \eta_t\, p_{t,k} ."
    "\n$$\n\n"
    r"The largest of these bounds over $k$ is a bound on $\beta_{\mathrm{rep}}$. This is "
    "[Theorem 5.3](05_other_samplers.ipynb#Theorem-5.3). Uniform sampling has $p_{t,k} = 1/n$, and "
    "a coordinate that is drawn more often has a larger bound.",
    rubric=[
        r"The bound is $2L^2\sum_t \eta_t\, p_{t,k}$, with no further factor $1/n$.",
        r"It is the expectation of the pathwise bound, as $\mathbb{E}\,\mathbf{1}\{I_t = k\} = p_{t,k}$.",
        "The sampling rule is the same for both samples, and does not depend on the data.",
        r"The maximum over $k$ bounds $\beta_{\mathrm{rep}}$.",
    ],
    option_ids="formula expectation data-independent maximum",
    former_options={
        "9e62cc30": (r"$2L^2 \sum_t \eta_t\, p_{t,k}$", True),
        "726f72df": (r"$\frac{2L^2}{n} \sum_t \eta_t\, p_{t,k}$", False),
        "f32accdf": (r"$2L \sum_t \eta_t\, p_{t,k}$", False),
        "ea0d63f3": (r"$2L^2 \sum_t \eta_t / p_{t,k}$", False),
    },
)

closed = OpenAnswer(
    id="review.closed",
    title="Question 4",
    prompt="Why does the proximal step assume that $C$ is closed? Say what could go wrong otherwise, "
    "and whether closedness is also what makes the step unique.",
    hints=[
        "What goes wrong on an open interval?",
        r"Try $f(u) = u$ on $(0, 1)$, from $x = 0.5$ with $\eta = 1$.",
    ],
    solution="Closedness ensures that the step exists. The objective "
    r"$f(u) + \lVert u - x \rVert^2/(2\eta)$ is continuous and coercive, so it attains its minimum "
    "on a nonempty closed set. On a set that is not closed, the infimum, or greatest lower "
    "bound, may be approached only at a missing boundary point. "
    r"With $C = (0, 1)$, $f(u) = u$, $x = 0.5$ and $\eta = 1$, it is "
    "approached at 0, and there is no next iterate.\n\nUniqueness has another source: the quadratic "
    "term makes the objective strictly convex, and $C$ is convex. Both facts are in "
    "[Proposition 2.3](02_the_proximal_lemma.ipynb#Proposition-2.3).",
    rubric=[
        "Closedness ensures that a minimiser exists, so that the step is defined.",
        "The objective is continuous and coercive, so it attains its minimum on a nonempty closed set.",
        "Otherwise the infimum may be approached only at a boundary point that is not in $C$.",
        "Uniqueness comes from strict convexity on a convex set, not from closedness.",
    ],
    option_ids="existence coercive boundary uniqueness",
    former_options={
        "acd9e0d1": ("It ensures that the proximal problem has a minimiser.", True),
        "fae9024a": ("It ensures that there are never two different minimisers.", False),
        "fb95c08c": ("It ensures that the iterates stay in a bounded region.", False),
        "d58ce5e3": ("It ensures that the loss is Lipschitz on all of $C$.", False),
    },
)

explicit = OpenAnswer(
    id="review.explicit",
    title="Question 5",
    prompt=r"Explicit subgradient SGD steps from $w$ to $w - \eta g$, with $g \in \partial f(w)$. Why "
    "does our proof not carry over to it when the losses are nonsmooth? What would be needed instead?",
    hints=[
        "Which part of the proximal lemma fails?",
        r"Try $\lvert w \rvert$ from $\pm 0.01$, with $\eta = 1$.",
    ],
    solution="Convexity alone does not make the explicit step nonexpansive. Two nearby points can have "
    "very different subgradients, because the slope jumps at a kink, and the step can then move them "
    r"apart. On $\lvert w \rvert$ with $\eta = 1$, it sends $\pm 0.01$ to $\mp 0.99$. No rule for "
    "choosing a subgradient at the kink prevents this."
    "\n\n"
    r"So we lose $D_{t+1} \le D_t$ at shared steps, on which the proof rests. Hits are not the "
    r"trouble: an explicit step has length at most $\eta L$ too. We need more assumptions, such as "
    "smooth losses and short steps ([Proposition 7.3](07_pitfalls.ipynb#Proposition-7.3)), or a "
    "different argument with a weaker bound ([Proposition 7.4](07_pitfalls.ipynb#Proposition-7.4)).",
    rubric=[
        "For a nonsmooth convex loss, the explicit step need not be nonexpansive.",
        "Nearby points can have very different subgradients, as on the two sides of a kink.",
        r"So a shared step can increase the distance, and the proof loses $D_{t+1} \le D_t$.",
        "One needs more assumptions, such as smoothness and short steps, or a different argument.",
    ],
    option_ids="expansive subgradients shared-step remedy",
    former_options={
        "307bcba1": ("A shared step can overshoot a kink, and so increase the distance.", True),
        "2e65b270": (r"A hit can now move one of the runs by much more than $\eta L$.", False),
        "f9be00dd": ("A run may land exactly on a kink, where there is no gradient to use.", False),
        "36e6d131": ("The chance of a hit now depends on the iterates, so it is not $1/n$.", False),
    },
)

state_lemma = OpenAnswer(
    id="review.state_lemma",
    title="State and prove the lemma",
    prompt="State the proximal lemma, with its hypotheses and both of its parts, and prove it. You may "
    "quote the first-order optimality condition, but write it out.",
    hints=[
        "One part bounds the length of a step, and the other compares two steps. Both start from "
        r"$x - u = \eta\,(g + q)$.",
        "For the first part, take the inner product with $x - u$. For the second, subtract two "
        "conditions, and take the inner product with $u - u'$.",
    ],
    solution=r"Let $f$ be convex and $L$-Lipschitz on $\mathbb{R}^d$, let $C$ be "
    r"nonempty, closed and convex, and let $\eta > 0$. Let $P_f(x)$ minimise "
    r"$f(u) + \lVert u - x \rVert^2/(2\eta)$ over $u \in C$. Then for all $x, x' \in C$, we have "
    r"$\lVert P_f(x) - x \rVert \le \eta L$ and "
    r"$\lVert P_f(x) - P_f(x') \rVert \le \lVert x - x' \rVert$."
    "\n\n**Displacement bound.** Let $u = P_f(x)$. The optimality condition gives "
    r"$x - u = \eta\,(g + q)$, with $g \in \partial f(u)$ and $q \in N_C(u)$. As $f$ is "
    r"$L$-Lipschitz, $\lVert g \rVert \le L$. As $x \in C$, $\langle q, x - u \rangle \le 0$. So"
    "\n\n$$\n"
    r"\lVert x - u \rVert^2 = \eta\,\langle g + q, x - u \rangle \le \eta L \lVert x - u \rVert ."
    "\n$$\n\n"
    r"If $u = x$ the bound is clear, and otherwise we divide by $\lVert x - u \rVert$."
    "\n\n**Nonexpansiveness.** Let $u' = P_f(x')$, with "
    r"$x' - u' = \eta\,(g' + q')$. By monotonicity, $\langle g - g', u - u' \rangle \ge 0$ and "
    r"$\langle q - q', u - u' \rangle \ge 0$. Subtract the two conditions, and take the inner "
    "product with $u - u'$:"
    "\n\n$$\n"
    r"\begin{aligned} &\langle x - x', u - u' \rangle \\ &\quad = \lVert u - u' \rVert^2 + "
    r"\eta\,\langle g - g' + q - q', u - u' \rangle \\ &\quad \ge \lVert u - u' \rVert^2 . "
    r"\end{aligned}"
    "\n$$\n\n"
    r"By Cauchy–Schwarz, the left side is at most $\lVert x - x' \rVert\,\lVert u - u' \rVert$. If "
    r"$u = u'$ the bound is clear, and otherwise we divide by $\lVert u - u' \rVert$.",
    rubric=[
        "Hypotheses: $f$ is convex and $L$-Lipschitz, $C$ is nonempty, closed and convex, and "
        r"$x, x' \in C$.",
        r"Claims: $\lVert P_f(x) - x \rVert \le \eta L$ and "
        r"$\lVert P_f(x) - P_f(x') \rVert \le \lVert x - x' \rVert$.",
        r"The optimality condition is $x - u = \eta\,(g + q)$, with $g \in \partial f(u)$ and "
        r"$q \in N_C(u)$.",
        r"The inner product with $x - u$ is bounded using $\lVert g \rVert \le L$, and "
        r"$\langle q, x - u \rangle \le 0$ because $x \in C$.",
        "Monotonicity of the subdifferential and of the normal cone gives "
        r"$\langle x - x', u - u' \rangle \ge \lVert u - u' \rVert^2$.",
        "Cauchy–Schwarz finishes the proof, and the cases $u = x$ and $u = u'$ are treated before "
        "dividing.",
    ],
    option_ids="hypotheses claims optimality displacement monotonicity cauchy-schwarz",
)

state_theorem = OpenAnswer(
    id="review.state_theorem",
    title="State and prove the theorem",
    prompt="State the bound on the expected replace-one stability of proximal SGD under uniform "
    "sampling with replacement, with its hypotheses, and prove it. You may use the proximal lemma.",
    hints=[
        r"Couple two runs, and follow their distance $D_t = \lVert w_t - w'_t \rVert$.",
        r"Treat $I_t \ne k$ and $I_t = k$ separately, and join the two cases with an indicator.",
    ],
    solution=r"Let every loss $\ell(\cdot, z)$ be convex and $L$-Lipschitz on "
    r"$\mathbb{R}^d$, and let $C$ be nonempty, closed and convex. Fix $w_1 \in C$ and the step sizes "
    r"$\eta_t > 0$ in advance. Draw $I_1, \ldots, I_T$ i.i.d. and uniformly from $\{1, \ldots, n\}$, "
    r"and let $w_{t+1}$ be the prox of size $\eta_t$ of $\ell(\cdot, z_{I_t})$ from $w_t$. Then the "
    "algorithm $A_T$ that returns $w_{T+1}$ has"
    "\n\n$$\n"
    r"\beta_{\mathrm{rep}}(A_T) \le \frac{2L^2}{n} \sum_{t=1}^T \eta_t ."
    "\n$$\n\n"
    "**Proof.** Fix neighbors that differ at $k$, and a test point $z$. Couple their runs by using "
    r"the same indices. Let $\Delta$ be the absolute difference of their final losses at $z$, and "
    r"let $D_t = \lVert w_t - w'_t \rVert$. If $I_t \ne k$, both runs use the same loss, and "
    r"nonexpansiveness gives $D_{t+1} \le D_t$. If $I_t = k$, each run moves by at most $\eta_t L$, "
    r"and the triangle inequality gives $D_{t+1} \le D_t + 2\eta_t L$. In both cases,"
    "\n\n$$\n"
    r"D_{t+1} \le D_t + 2\eta_t L\,\mathbf{1}\{I_t = k\} ."
    "\n$$\n\n"
    r"Sum over $t$, starting from $D_1 = 0$, and take expectations. As $\Pr(I_t = k) = 1/n$, we get "
    r"$\mathbb{E}\,D_{T+1} \le (2L/n)\sum_t \eta_t$. The loss at $z$ is $L$-Lipschitz, "
    r"so $\mathbb{E}\,\Delta \le L\,\mathbb{E}\,D_{T+1} \le (2L^2/n)\sum_t \eta_t$. This bound does "
    "not depend on the neighbors or on $z$, so it holds for the supremum over them.",
    rubric=[
        "Hypotheses: convex $L$-Lipschitz losses, a nonempty closed convex $C$, a fixed start in "
        "$C$, deterministic step sizes, and i.i.d. uniform indices.",
        r"Claim: $\beta_{\mathrm{rep}}(A_T) \le (2L^2/n)\sum_t \eta_t$.",
        "The runs are coupled: they have the same indices and the same start, so $D_1 = 0$.",
        r"If $I_t \ne k$, nonexpansiveness gives $D_{t+1} \le D_t$.",
        "If $I_t = k$, the displacement bound and the triangle inequality give "
        r"$D_{t+1} \le D_t + 2\eta_t L$.",
        r"Summing, and taking expectations with $\Pr(I_t = k) = 1/n$, gives "
        r"$\mathbb{E}\,D_{T+1} \le (2L/n)\sum_t \eta_t$.",
        r"The Lipschitz test loss gives $\Delta \le L D_{T+1}$, and the supremum over neighbors and "
        "test points comes last.",
    ],
    option_ids="hypotheses claim coupling shared-step hit expectation supremum",
)

horizon = Formula(
    id="review.horizon",
    title="A step size that depends on the horizon",
    prompt=r"Proximal SGD takes $T$ steps, each of size $\eta_0/\sqrt{T}$, with uniform sampling. Give "
    r"the theorem's bound on its stability, in terms of $L$, $\eta_0$, $T$ and $n$.",
    answer="2 L^2 eta_0 sqrt(T) / n",
    variables=["L", "eta_0", "T", "n"],
    mistakes=[
        ("2 L^2 eta_0 T / n", r"Each step has size $\eta_0/\sqrt{T}$, not $\eta_0$."),
        ("2 L^2 eta_0 / (n sqrt(T))", "That is one step. Add up all $T$ of them."),
        ("2 L eta_0 sqrt(T) / n", "That bounds the distance. The loss costs another factor $L$."),
        ("L^2 eta_0 sqrt(T) / n", "At a hit both runs move, which gives a factor 2."),
        ("2 L^2 eta_0 sqrt(T)", "A step is a hit only with probability $1/n$."),
    ],
    hints=["Find the step-size budget first.", r"It has $T$ equal terms. Multiply it by $2L^2/n$."],
    solution=r"The budget is $T \cdot \eta_0/\sqrt{T} = \eta_0\sqrt{T}$, so the bound is "
    r"$2L^2\eta_0\sqrt{T}/n$.",
)

weighted = Formula(
    id="review.weighted",
    title="One observation drawn more often",
    prompt=r"Proximal SGD takes $T$ steps of size $\eta$. Each step draws the first of the $n$ "
    "observations with probability $p > 1/n$, and otherwise draws one of the others uniformly. Give "
    r"the coordinate-specific bound for replacing the *second* observation, in terms of $L$, $\eta$, "
    "$T$, $p$ and $n$.",
    answer="2 L^2 eta T (1 - p) / (n - 1)",
    variables=["L", "eta", "T", "p", "n"],
    mistakes=[
        ("2 L^2 eta T p", "That is the bound for replacing the first observation."),
        ("2 L^2 eta T / n", "That is the bound under uniform sampling."),
        ("2 L^2 eta T (1 - p) / n", "Only $n - 1$ observations share the probability $1 - p$."),
        ("2 L^2 eta T (1 - p)", "The probability $1 - p$ is shared by all the other observations."),
        (
            "2 L eta T (1 - p) / (n - 1)",
            "That bounds the distance. The loss costs another factor $L$.",
        ),
    ],
    hints=[
        "With what probability does a step draw the second observation?",
        "That probability takes the place of $1/n$ in the theorem's bound.",
    ],
    solution="Each step draws the second observation with probability $(1 - p)/(n - 1)$, so its bound "
    r"is $2L^2\eta T\,(1 - p)/(n - 1)$. A bound on $\beta_{\mathrm{rep}}$ must cover every "
    r"coordinate, so it is the larger bound $2L^2\eta T p$ of the first observation.",
)
