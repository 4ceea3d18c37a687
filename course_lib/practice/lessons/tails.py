"""Lesson 13: from the mean to one run."""

import math
from collections.abc import Iterator

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Arguments, Code
from course_lib.practice.marking import Number, Ordering, Prediction, Proof, Step, false_step

four_times = Prediction(
    id="tails.four_times",
    prompt="With $n = 100$ and $T = 500$ independent draws, a run has 5 hits on average. About how "
    "many runs have 20 hits or more?",
    right="Fewer than one in a million.",
    wrong={
        "One in four.": "That is Markov's bound, which knows only the mean.",
        "One in a hundred.": "That would be so if the first index drawn were reused for ever.",
    },
    in_order=["One in four.", "One in a hundred.", "Fewer than one in a million."],
    solution="About three runs in ten million do. Many independent draws must all go the same way, "
    "and their small probabilities multiply.",
    option_ids="c7f0d820 705e7865 03119f1b",
)

unluckiest = Prediction(
    id="tails.unluckiest",
    prompt="Draw one sequence of $T = 500$ indices from $n = 100$, with replacement. How often "
    "does the most frequent index typically appear in it?",
    right="About 11 times.",
    wrong={
        "About 5 times.": "That is the average over the indices. The largest count is above it.",
        "About 50 times.": "The tail falls far too fast for that, even with 100 indices to try.",
    },
    in_order=["About 5 times.", "About 11 times.", "About 50 times."],
    solution="A given index appears 11 times or more in only about one sequence in 75. But there "
    "are 100 indices, so usually one of them does.",
    option_ids="6ac60aa9 b3d74640 7ef94453",
)

hiding = Prediction(
    id="tails.hiding",
    prompt=r"Two known models are a distance $D$ apart. You see one of them, plus Gaussian noise of "
    r"standard deviation $\sigma = D$ in each coordinate. How often can you tell which it was?",
    right="About 7 times in 10.",
    wrong={
        "Half the time, like a coin.": "The release is still more often nearer to its own model.",
        "Almost every time.": "Noise of $D/2$ in the wrong direction is enough to mislead you.",
    },
    in_order=["Half the time, like a coin.", "About 7 times in 10.", "Almost every time."],
    solution=r"Name the nearer model. You are wrong only if the noise carries the release past the "
    r"midpoint, which is $\sigma/2$ away. That has probability $0.31$.",
    option_ids="708180d6 21abbc99 1513566f",
)

_ETAS = cl.constant_steps(0.01, 400)
one_run = Number(
    id="tails.one_run",
    title="Warm-up",
    prompt=r"Take $L = 2$, $n = 200$, $\eta = 0.01$ and $T = 400$, with independent draws. What "
    r"bound on $\Delta$ does the second formula of "
    "[Theorem 13.1](13_from_the_mean_to_one_run.ipynb#Theorem-13.1) give, for a probability of at "
    "least $0.999$?",
    answer=cl.high_probability_bound(2, 200, _ETAS, 0.001),
    mistakes=[
        (cl.stability_bound(2, 200, _ETAS), "That is the bound on the mean."),
        (
            cl.stability_bound(2, 200, _ETAS) / 0.001,
            "That is Markov's bound. We can do far better.",
        ),
        (0.08 * ((math.e - 1) * 2 + 3), "The logarithm is the natural one."),
        (
            cl.high_probability_bound(2, 200, _ETAS, 0.999),
            r"$\delta$ is the probability of failure.",
        ),
    ],
    hints=[
        r"Here $\delta = 0.001$ and $\bar H = 2$.",
        r"Each hit costs $2L^2\eta = 0.08$, and $\log 1000 \approx 6.908$.",
    ],
    solution=r"The bracket is $2(e - 1) + \log 1000$, or about $10.344$ hits. Each costs $0.08$, "
    "so the bound is about $0.8275$.",
)

_SENSITIVITY = cl.sensitivity(2, 1000, cl.constant_steps(0.005, 2500))
_NOISE_MULTIPLIER = cl.gaussian_sigma(1, 0.5, 1e-5)
noise = Number(
    id="tails.noise",
    title="Set the noise",
    prompt=r"For $\varepsilon = 0.5$ and $\delta = 10^{-5}$, the Gaussian mechanism needs "
    rf"$\sigma = {_NOISE_MULTIPLIER:.2f}\,s$. You take $T = 2500$ steps of reshuffling on $n = 1000$ "
    r"observations, with $L = 2$ and $\eta = 0.005$. What is $\sigma$?",
    answer=_NOISE_MULTIPLIER * _SENSITIVITY,
    mistakes=[
        (
            _NOISE_MULTIPLIER * _SENSITIVITY * 2,
            "The sensitivity is a distance, so it has $L$, not $L^2$.",
        ),
        (
            _NOISE_MULTIPLIER * _SENSITIVITY * 2.5 / 3,
            "That counts the mean number of hits. We need the largest.",
        ),
        (
            _NOISE_MULTIPLIER * _SENSITIVITY * 2 / 3,
            "The unfinished third epoch can hold a hit too.",
        ),
    ],
    hints=["How many hits can a run have, at most?", r"Three, and each adds at most $2\eta L$."],
    solution=r"$s = 2 \cdot 2 \cdot 0.005 \cdot 3 = 0.06$, so $\sigma = 7.03 \cdot 0.06 = 0.4218$.",
)


def sensitivity(L: float, n: int, etas: list[float]) -> float:
    epochs = [etas[start : start + n] for start in range(0, len(etas), n)]
    return 2 * L * sum(max(epoch) for epoch in epochs)


def _generate_sensitivity_cases(rng: np.random.Generator) -> Iterator[Arguments]:
    yield from [(1, 2, [0.5, 0.5]), (1, 2, [0.5, 0.5, 0.5]), (2, 2, [0.1, 0.3, 0.2, 0.1])]
    for T in range(1, 25):
        etas = rng.uniform(0.05, 1, T).round(2).tolist()
        yield int(rng.integers(1, 4)), int(rng.integers(2, 7)), etas


any_schedule = Code(
    id="tails.any_schedule",
    title="The sensitivity of any schedule",
    prompt="Write `sensitivity`: the greatest value that the pathwise bound "
    r"$2L\sum_t \eta_t\mathbf{1}\{I_t = k\}$ can reach under reshuffling, for a list of steps "
    "`etas`. The steps need not decrease, and the last epoch may be unfinished.",
    reference=sensitivity,
    cases=_generate_sensitivity_cases,
    mistakes=[
        (
            lambda L, n, etas: 2 * L * sum(etas) / n,
            "That is the mean value. We need the greatest.",
        ),
        (
            lambda L, n, etas: 2 * L * sum(etas[::n]),
            "An epoch's largest step need not be its first.",
        ),
        (lambda L, n, etas: L * sensitivity(L, n, etas), "A distance has $L$, not $L^2$."),
        (
            lambda L, n, etas: sensitivity(L, n, etas[: len(etas) // n * n]),
            "An unfinished epoch can hold a hit too.",
        ),
    ],
    hints=[
        "Each epoch has at most one hit. Where in the epoch would it do most?",
        "Cut `etas` into slices of length `n`, and take the largest step of each.",
    ],
    solution="The epochs are shuffled separately, so the hit can fall on the largest step of each.",
)

order = Ordering(
    id="tails.order",
    title="Rebuild the proof",
    prompt="Put the proof of Chernoff's bound in order.",
    steps=[
        Step(r"Write $e^{\lambda H}$ as a product, with one factor for each step."),
        Step(
            "By independence, the expectation of this product is the product of the expectations.",
            [0],
            "There is no product yet.",
        ),
        Step(
            r"Bounding each of those gives $\mathbb{E}\,e^{\lambda H} \le \exp(\bar H(e^\lambda - 1))$.",
            [1],
            "It bounds the expectations of the single factors.",
        ),
        Step(
            r"By Markov's inequality, $\Pr(H \ge j) \le \exp(\bar H(e^\lambda - 1) - \lambda j)$.",
            [2],
            r"It needs a bound on $\mathbb{E}\,e^{\lambda H}$.",
        ),
        Step(r"Choose $\lambda$ to make that probability small.", [3], "There is no bound yet."),
    ],
    hints=["First bound an expectation, and then a probability.", r"$\lambda$ is chosen last."],
    option_ids="656eb67d 7edc911e fd63b45e 12d39885 c662783a",
)

flaw = false_step(
    id="tails.flaw",
    title="Find the false step",
    claim="Here is a proof that [Theorem 13.5](13_from_the_mean_to_one_run.ipynb#Theorem-13.5) "
    r"holds for sampling *with replacement*, with $T = n$ and $s = 2\eta L$.",
    steps={
        r"For every index sequence, $D_{T+1} \le 2\eta L H$.": "It is the pathwise bound.",
        r"The mean of $H$ is 1, so $\mathbb{E}\,D_{T+1} \le s$.": "Each step hits with probability $1/n$.",
        "So for each sequence the two releases are Gaussians with centres at most $s$ apart.": None,
        "So each sequence satisfies the theorem's inequality, and we average over them.": "The "
        "averaging is sound, but sequences with several hits need not satisfy the inequality.",
    },
    hints=["Which lines are about every sequence, and which about the mean?", "Can $H$ be 3?"],
    solution="A mean is not a sensitivity. For a sequence with three hits the centres can be $3s$ "
    "apart, and the noise hides that far less well.",
    option_ids="2ddee4ae 288b6ce4 e9d01931 7363fa11",
)

unequal_steps = Proof(
    id="tails.unequal_steps",
    title="Tails for any schedule",
    prompt=r"Let the indices be independent and uniform, and let $\eta_{\max}$ be the largest of the "
    r"steps $\eta_t$. Prove that with probability at least $1 - \delta$, "
    r"$\Delta \le 2L^2\bigl[(e - 1)\sum_t\eta_t/n + \eta_{\max}\log(1/\delta)\bigr]$.",
    hints=[
        r"Count a hit at step $t$ with the weight $x_t = \eta_t/\eta_{\max}$, and take $\lambda = 1$.",
        r"The exponential lies below its chord: $e^x - 1 \le (e - 1)\,x$ for $0 \le x \le 1$.",
    ],
    solution=r"Put $x_t = \eta_t/\eta_{\max}$ and $X = \sum_t x_t\mathbf{1}\{I_t = k\}$, with mean "
    r"$\bar X = \sum_t x_t/n$. The pathwise bound says that $\Delta \le 2L^2\eta_{\max}X$."
    "\n\n"
    r"By independence, $\mathbb{E}\,e^X = \prod_t\bigl(1 + (e^{x_t} - 1)/n\bigr)$. The exponential "
    r"is convex and $0 \le x_t \le 1$, so $e^{x_t} - 1 \le (e - 1)\,x_t$. With $1 + x \le e^x$, "
    r"this gives $\mathbb{E}\,e^X \le \exp((e - 1)\bar X)$."
    "\n\n"
    r"By Markov's inequality, $\Pr(X \ge j) \le \exp((e - 1)\bar X - j)$, which equals $\delta$ at "
    r"$j = (e - 1)\bar X + \log(1/\delta)$. Multiply this $j$ by $2L^2\eta_{\max}$.",
    rubric=[
        r"It bounds $\Delta$ by a weighted count of hits, with weights between 0 and 1.",
        "It names independence where it splits the expectation into a product.",
        r"It justifies $e^x - 1 \le (e - 1)\,x$ on $[0, 1]$ by convexity.",
        "It applies Markov's inequality to $e^X$, and solves for the threshold.",
    ],
    option_ids="8a6049bb 155bfdc5 3a19f3f3 f8e20d79",
)

no_advantage = Proof(
    id="tails.no_advantage",
    title="Privacy limits every guesser",
    prompt="A fair coin chooses between neighbors $S$ and $S'$, and you see the output of an "
    r"$(\varepsilon, \delta)$-differentially private algorithm. Prove that any rule for guessing "
    "the sample from that output has an advantage of at most "
    r"$(e^\varepsilon - 1 + 2\delta)/(e^\varepsilon + 1)$.",
    hints=[
        "A rule is a set $E$ of outputs, those at which it says $S$. Express its advantage by the "
        "probabilities of $E$ under the two samples.",
        "Apply the definition to $E$, and then to its complement with the samples exchanged. Add.",
    ],
    solution="Let $E$ be the set of outputs at which the rule says $S$. Let it have probability "
    "$r$ under $S$, and $r'$ under $S'$. The rule is right with probability $(r + 1 - r')/2$, so "
    "its advantage is $r - r'$."
    "\n\n"
    "[Definition 13.4](13_from_the_mean_to_one_run.ipynb#Definition-13.4) gives "
    r"$r \le e^\varepsilon r' + \delta$. For the complement of $E$, with the samples exchanged, it "
    r"gives $1 - r' \le e^\varepsilon(1 - r) + \delta$. Adding the two, "
    r"$1 + (r - r') \le e^\varepsilon\bigl(1 - (r - r')\bigr) + 2\delta$. Collect the terms in "
    r"$r - r'$, and divide by $e^\varepsilon + 1$.",
    rubric=[
        "It describes the rule by a set $E$, and shows that the advantage is $r - r'$.",
        "It applies the definition of privacy to $E$.",
        "It applies it again to the complement, with $S$ and $S'$ exchanged.",
        "It adds the two inequalities, and solves for the advantage.",
    ],
    option_ids="9e7d7084 033742d7 9ddcb176 78bd9237",
)
