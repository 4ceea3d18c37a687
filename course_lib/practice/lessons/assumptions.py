"""Lesson 9: break each assumption."""

import numpy as np

from course_lib.practice.code_checks import Code
from course_lib.practice.marking import MultipleChoice, Number, Prediction, Proof

_PROX_EXISTS = "(i) The proximal step exists."
_SAME_LOSS = "(ii) If neither run draws $k$, both use the same loss."
_NONEXPANSIVE = "(iii) A step on the same loss does not increase the distance."
_DISPLACEMENT_BOUND = r"(iv) A step moves a run by at most $\eta L$."
_LIPSCHITZ_BOUND = "(v) The test losses differ by at most $L$ times the distance."
_PROOF_LINES = _PROX_EXISTS, _SAME_LOSS, _NONEXPANSIVE, _DISPLACEMENT_BOUND, _LIPSCHITZ_BOUND


def _build_failing_line_question(
    id: str,
    case: str,
    failing_line: str,
    earlier_feedback: list[str],
    hints: list[str],
    solution: str,
) -> MultipleChoice:
    """Build a question that asks for the first of `_PROOF_LINES` to fail in `case`.

    `earlier_feedback` says, for each line before `failing_line`, why that line holds.
    """
    earlier_lines = _PROOF_LINES[: _PROOF_LINES.index(failing_line)]
    later_feedback = dict.fromkeys(
        _PROOF_LINES[len(earlier_lines) + 1 :], "An earlier line has already failed."
    )
    return MultipleChoice(
        id=id,
        title="Find the line",
        prompt=f"Which is the first line of the proof that fails in the runs {case}?",
        right=failing_line,
        wrong=dict(zip(earlier_lines, earlier_feedback, strict=True)) | later_feedback,
        in_order=_PROOF_LINES,
        hints=hints,
        solution=solution,
        option_ids="7d64471d e5d2460a 1f30233a 9caa1083 bf5a1168",
    )


_MINIMUM_FEEDBACK = "The objective does attain its minimum here."
_SHARED_INDICES_FEEDBACK = "The runs share their indices, so this holds."
_SAME_START_FEEDBACK = (
    "There is one step, from one start. On the same loss, the runs stay together."
)

closed = Prediction(
    id="assumptions.closed",
    title="Recall, and predict",
    prompt=r"Let $C = (0, 1)$, $f(u) = u$, $x = 0.5$ and $\eta = 1$. Where does the prox go?",
    right="Nowhere: it is undefined.",
    wrong={
        "To the end of the interval, 0.": "0 is not in $C$.",
        r"To $x - \eta$, which is $-0.5$.": "That point is not in $C$.",
    },
    solution="The objective falls all the way to 0, and every point of $C$ has a better one to its left.",
    option_ids="093a8831 50acce4e 7485e683",
)
closed_line = _build_failing_line_question(
    "assumptions.closed_line",
    "on the open interval",
    _PROX_EXISTS,
    [],
    ["Can you compute $w_2$?", "The other lines all speak of the next iterate."],
    "There is no minimiser, so the algorithm is not defined.",
)

convex_set = Prediction(
    id="assumptions.convex_set",
    prompt=r"Let $C = \{-1.9, 0, 1.9\}$, $f(u) = u$, $x = 0$ and $\eta = 1$. How far does the prox move?",
    right=r"By $1.9$, which exceeds $\eta L$.",
    wrong={
        r"By 1, which is exactly $\eta L$.": "$-1$ is not in $C$.",
        "By 0, as $1.9$ is out of reach.": "Compare the objective at 0 and at $-1.9$.",
    },
    solution="The objective is least at $-1$, and $-1.9$ is the point of $C$ nearest to that.",
    option_ids="6c371ec3 57201a68 f72afd8d",
)
convex_set_line = _build_failing_line_question(
    "assumptions.convex_set_line",
    "on three points",
    _DISPLACEMENT_BOUND,
    [_MINIMUM_FEEDBACK, _SHARED_INDICES_FEEDBACK, _SAME_START_FEEDBACK],
    ["Look at the arrows in the picture.", r"Compare the length of a step with $\eta L$."],
    "The displacement bound comes from the first-order optimality condition, "
    "[Proposition 2.6](02_the_proximal_lemma.ipynb#Proposition-2.6), which needs $C$ to be "
    r"convex. Here the step has length $1.9$, although $\eta L = 1$.",
)

convex_loss = Prediction(
    id="assumptions.convex_loss",
    prompt="Two runs stand on opposite sides of a hill, and take a proximal step on that same loss. What "
    "happens to their distance?",
    right="It grows, as they slide apart.",
    wrong={
        "It shrinks, as with any prox.": "Nonexpansiveness needs a convex loss.",
        "It stays, as the loss is shared.": "One loss can have opposite slopes in two places.",
    },
    solution="The slope of a convex loss is monotone, so a shared prox never separates two "
    "points. On a hill the slope decreases, and the step pushes them apart.",
    option_ids="cc229dab 1c0e3e87 d953cb44",
)
convex_loss_line = _build_failing_line_question(
    "assumptions.convex_loss_line",
    "on the plateau",
    _NONEXPANSIVE,
    [_MINIMUM_FEEDBACK, _SHARED_INDICES_FEEDBACK],
    ["Follow the outcome in which a hit comes first.", "What does the second step do to $D_t$?"],
    "The distance goes from 2 to 4 in a shared step.",
)

lipschitz = Prediction(
    id="assumptions.lipschitz",
    prompt=r"With the squared loss $(w - y)^2/2$, the replaced targets are $\pm M$ and the test target "
    r"is $M$. You double $M$. What happens to $\mathbb{E}\,\Delta$ after one step?",
    right="It quadruples.",
    wrong={
        "It doubles.": "The distance doubles, but the test loss gets steeper too.",
        "It stays the same.": "That needs a Lipschitz loss.",
    },
    solution="The size $M$ enters twice, just as $L$ does: in the step, and in the test loss.",
    option_ids="944be908 404e26e0 4fe6ace2",
)
lipschitz_line = _build_failing_line_question(
    "assumptions.lipschitz_line",
    "with the squared loss, for any fixed $L$ and large $M$",
    _DISPLACEMENT_BOUND,
    [_MINIMUM_FEEDBACK, _SHARED_INDICES_FEEDBACK, _SAME_START_FEEDBACK],
    ["Two lines mention $L$.", "How long is the step at a hit?"],
    "A hit moves each run by $M/2$, which no constant bounds. Line (v) then fails as well.",
)

start = Prediction(
    id="assumptions.start",
    prompt="Both runs start at the same point, outside $C$. What happens to the theorem's bound?",
    right="It still holds, unchanged.",
    wrong={
        "It grows by the distance to $C$.": "Both runs travel that distance, but together.",
        "It fails, and nothing replaces it.": "A line of the proof fails, but it can be mended.",
    },
    solution="This assumption is needed by the lemma, but not by the theorem.",
    option_ids="49af1fcc b8891904 68568d73",
)
start_line = _build_failing_line_question(
    "assumptions.start_line",
    "that start outside $C$",
    _DISPLACEMENT_BOUND,
    [
        _MINIMUM_FEEDBACK,
        _SHARED_INDICES_FEEDBACK,
        "Nonexpansiveness holds for any two starts, inside $C$ or not.",
    ],
    ["Which part of the lemma assumed $x \\in C$?", "The zero loss has $L = 0$."],
    "The proof of the displacement bound in [Lemma 2.8](02_the_proximal_lemma.ipynb#Lemma-2.8) "
    r"drops the term $\langle q, x - u\rangle$, where $q$ is a normal vector at $u$. That term is "
    r"at most 0 only because $x \in C$.",
)

peeking = Prediction(
    id="assumptions.peeking",
    prompt="A sampler reads observation $k$ to decide what to draw, but never draws $k$ itself. Can "
    "replacing that observation change the model?",
    right="Yes, and more with every step.",
    wrong={
        "No, since there is never a hit.": "Hits are the only route only if the sampler ignores "
        "the data.",
        "Yes, but by at most one step.": "The sampler can send the runs apart at every step.",
    },
    solution="The two runs are sent to different observations, so no step is shared.",
    option_ids="4dee6d67 b9e48cea 73e0ed35",
)
peeking_line = _build_failing_line_question(
    "assumptions.peeking_line",
    "whose sampler reads the data",
    _SAME_LOSS,
    [_MINIMUM_FEEDBACK],
    ["Look at the indices drawn.", "Neither run draws $k$. What do they draw?"],
    "One run uses observation 2 while the other uses observation 3.",
)

independent = Prediction(
    id="assumptions.independent",
    prompt=r"Half the slopes are $+1$ and half are $-1$, and one is flipped in $S'$. The runs draw their "
    r"indices independently. What does $\mathbb{E}\,\Delta$ do as $n$ grows?",
    right="It stays the same.",
    wrong={
        "It falls like $1/n$.": "That is the probability of a hit, but the runs now part without "
        "one.",
        r"It falls like $1/\sqrt{n}$.": "One step uses one observation, so nothing is averaged.",
    },
    solution="The runs draw opposite slopes half the time, however large the sample is.",
    option_ids="4fe6ace2 a8cacfef b6383ab5",
)
independent_line = _build_failing_line_question(
    "assumptions.independent_line",
    "with independent indices",
    _SAME_LOSS,
    [_MINIMUM_FEEDBACK],
    ["Look away from the diagonal.", "Can the runs part when neither draws $k$?"],
    "Different indices give different losses. The coupling is part of what we mean by stability.",
)

momentum = Prediction(
    id="assumptions.momentum",
    prompt=r"With momentum $\nu = 1/2$, one hit leaves two runs a distance 2 apart. Every later step "
    "is shared, on a linear loss. What does their distance do?",
    right="It grows, and levels off at 4.",
    wrong={
        "It stays at 2, as steps are shared.": "The loss is shared, but each run repeats its own last move.",
        "It grows without any limit.": "Each step adds only half of what the step before added.",
        "It shrinks, by half at each step.": "What halves is the growth of the distance, not the distance.",
    },
    solution=r"The hit is repeated, half as large each time: $2 + 1 + \frac12 + \cdots = 4$.",
    option_ids="58907830 46a1b4f4 9d685b64 5968eb4d",
)
momentum_line = _build_failing_line_question(
    "assumptions.momentum_line",
    "with momentum",
    _NONEXPANSIVE,
    [_MINIMUM_FEEDBACK, _SHARED_INDICES_FEEDBACK],
    ["Look at the step just after the hit.", "Is that step shared? What does it do to $D_t$?"],
    "The prox is still nonexpansive, but momentum moves its two starting points apart first. Line "
    r"(iv) fails too, since a run that gathers speed moves by more than $\eta L$.",
)

on_a_ball = Number(
    id="assumptions.on_a_ball",
    title="The squared loss on a ball",
    prompt=r"Use the squared loss $(\langle a, w\rangle - y)^2/2$ on the ball "
    r"$\lVert w\rVert \le 1$. Every observation has $\lVert a\rVert \le 2$ and "
    r"$\lvert y\rvert \le 1$. What bound on the stability does proximal SGD have for $n = 100$ and "
    r"$\sum_t \eta_t = 0.5$?",
    answer=2 * (2 * (2 * 1 + 1)) ** 2 * 0.5 / 100,
    mistakes=[
        (2 * 3**2 * 0.5 / 100, "3 bounds the residual. The gradient is the residual times $a$."),
        (2 * 4**2 * 0.5 / 100, "The target adds to the residual too."),
        (2 * 6 * 0.5 / 100, "$L$ enters squared."),
        (6**2 * 0.5 / 100, "A hit moves both runs, which gives a factor of 2."),
    ],
    hints=[
        r"How large can the residual $\langle a, w\rangle - y$ be on the ball?",
        "The gradient is the residual times $a$. Its greatest length is $L$.",
    ],
    solution=r"The residual is at most $2 \cdot 1 + 1 = 3$, so $L = 2 \cdot 3 = 6$. The bound of "
    "[Proposition 9.1](09_break_each_assumption.ipynb#Proposition-9.1) is "
    r"$2 \cdot 36 \cdot 0.5/100 = 0.36$.",
)

prove_momentum = Proof(
    id="assumptions.prove_momentum",
    title="Momentum, exactly",
    prompt=r"On the line, let every loss be $w$, except that the replaced loss in $S'$ is $-w$. Use momentum "
    r"$0 < \nu < 1$, any step sizes $\eta_t > 0$, and uniform draws. Prove that on every path"
    "\n\n$$\n"
    r"D_{T+1} = 2\sum_{t=1}^T \eta_t\,\mathbf{1}\{I_t = k\}\,\frac{1 - \nu^{T-t+1}}{1 - \nu} ."
    "\n$$\n\n"
    r"Deduce that, for the test loss $w$ and $T \ge 2$, $\mathbb{E}\,\Delta$ exceeds $2\sum_t \eta_t/n$.",
    hints=[
        "On a linear loss the prox is a translation. Write down both updates, and subtract.",
        r"Let $x_t = (w'_t - w'_{t-1}) - (w_t - w_{t-1})$. Express $x_{t+1}$ through $x_t$, "
        "and add up the $x_t$.",
    ],
    solution=r"The prox of the loss $\pm w$ subtracts $\pm\eta_t$. So "
    r"$w_{t+1} - w_t = \nu\,(w_t - w_{t-1}) - \eta_t$, and the same holds on $S'$, except that a hit "
    r"has $+\eta_t$. Let $x_t = (w'_t - w'_{t-1}) - (w_t - w_{t-1})$. Subtracting the two updates gives "
    r"$x_{t+1} = \nu x_t + 2\eta_t\mathbf{1}\{I_t = k\}$, with $x_1 = 0$."
    "\n\n"
    r"By induction, $x_{s+1} = 2\sum_{t \le s} \nu^{s-t}\eta_t\mathbf{1}\{I_t = k\}$. These are "
    r"nonnegative, and their sum over $s = 1, \dots, T$ telescopes to $w'_{T+1} - w_{T+1}$, which is "
    r"therefore $D_{T+1}$. Exchange the two sums. A hit at step $t$ is multiplied by "
    r"$1 + \nu + \dots + \nu^{T-t} = (1 - \nu^{T-t+1})/(1 - \nu)$, as claimed."
    "\n\n"
    r"For the test loss $w$ we have $\Delta = D_{T+1}$. Taking expectations replaces each indicator by "
    r"$1/n$. Every multiplier is at least 1, and for $T \ge 2$ the first is at least $1 + \nu$. So "
    r"$\mathbb{E}\,\Delta > 2\sum_t\eta_t/n$.",
    rubric=[
        r"The prox of a linear loss is a translation, so the two updates differ by $2\eta_t$ at a hit.",
        "A recursion for the difference of the moves, which starts at 0, is stated and solved.",
        "The moves add up to the distance, since all of their differences have one sign.",
        "The sums are exchanged, and the geometric series is summed.",
        "Each indicator has mean $1/n$; every multiplier is at least 1, and one is larger.",
    ],
    option_ids="7dbd8fc1 c1660030 53388999 345299fd c4291563",
)

compute = Number(
    id="assumptions.compute",
    title="A counterexample of your own",
    prompt=r"Let $C = \{-1.5, 0, 1.5\}$, $w_1 = 0$, $\eta = 1$, $T = 1$ and $n = 4$. The replaced loss is "
    r"$w$ in $S$ and $-w$ in $S'$, and the test loss is $w$. What is $\mathbb{E}\,\Delta$?",
    answer=2 * 1.5 / 4,
    mistakes=[
        (2 / 4, "That is the theorem's formula, which does not apply."),
        (2 * 1.5, r"That is $\Delta$ at a hit. How likely is a hit?"),
        (1.5 / 4, "Both runs move, in opposite directions."),
    ],
    hints=["Evaluate $u + u^2/2$ at the three points.", r"At a hit the runs go to $\mp 1.5$."],
    solution=r"A hit has probability $1/4$ and gives $\Delta = 3$, so $\mathbb{E}\,\Delta = 0.75$.",
)


def finite_prox(points: np.ndarray, slope: float, x: float, eta: float) -> float:
    return points[np.argmin(slope * points + (points - x) ** 2 / (2 * eta))]


finite_set = Code(
    id="assumptions.finite_set",
    title="Challenge: a prox without convexity",
    prompt="Write `finite_prox`: the prox of the loss `slope * u` from `x`, when $C$ is the finite array "
    "`points`. The inputs have no ties.",
    reference=finite_prox,
    cases=lambda rng: [
        (np.array([-1.9, 0, 1.9]), 1.0, 0.0, 1.0),
        *((rng.normal(0, 2, 6), *rng.normal(size=2), rng.uniform(0.2, 3)) for _ in range(30)),
    ],
    mistakes=[
        (lambda C, slope, x, eta: x - eta * slope, "That point need not be in $C$."),
        (
            lambda C, slope, x, eta: finite_prox(C, slope, x, eta / 2),
            r"The quadratic is over $2\eta$.",
        ),
        (lambda C, slope, x, eta: C[np.argmin(slope * C)], "The quadratic term is missing."),
    ],
    hints=[
        "There are finitely many candidates.",
        "Compute the objective at each; use `np.argmin`.",
    ],
    solution="As `x` moves, this map jumps from point to point, so it cannot be nonexpansive.",
)
