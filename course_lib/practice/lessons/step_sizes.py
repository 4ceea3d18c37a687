"""Lesson 6: the step-size budget."""

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Code
from course_lib.practice.formula import Formula
from course_lib.practice.generated.common_errors import list_bound_errors
from course_lib.practice.marking import MultipleChoice, Number, Prediction, Proof

longer = Prediction(
    id="step_sizes.longer",
    prompt=r"With $\eta_t = \eta_0/t$, you train for 1000 steps in place of 10. By what factor does "
    "the bound grow?",
    right="Between 2 and 3.",
    wrong={
        "Less than 1.1: it converges.": r"The steps tend to 0, but $\sum_t 1/t$ has no limit.",
        "About 10.": r"That is the factor for $\eta_0/\sqrt{T}$.",
        "About 100.": "That is the factor for a constant step.",
    },
    solution=r"The budget goes from $2.93\,\eta_0$ to $7.49\,\eta_0$. Each tenfold increase of $T$ "
    r"adds about $\eta_0 \log 10$.",
    option_ids="5545839c 4e3dbedf ee044cdf 0903daa7",
)

_WARM_UP_BOUND = cl.horizon_steps_bound(L=3, n=600, eta0=0.5, T=400)
compute = Number(
    id="step_sizes.compute",
    title="Warm-up",
    prompt=r"Let $n = 600$, $L = 3$, $T = 400$ and $\eta_t = 0.5/\sqrt{T}$. What is the bound?",
    answer=_WARM_UP_BOUND,
    mistakes=[
        *list_bound_errors(_WARM_UP_BOUND, 3, n=600, T=400),
        (cl.constant_steps_bound(3, 600, 0.5, 400), r"Each step is $0.5/\sqrt{400}$, not $0.5$."),
    ],
    hints=["Every step has the same size. What is it?", r"The budget is $\eta_0\sqrt{T}$."],
    solution=r"The budget is $0.5 \cdot 20 = 10$, so the bound is $2 \cdot 9 \cdot 10/600 = 0.3$.",
)

four_epochs = Formula(
    id="step_sizes.four_epochs",
    title="Four epochs",
    prompt=r"Take $T = 4n$ steps of size $\eta_0/\sqrt{T}$ on $n$ observations, with $L$-Lipschitz "
    r"losses. What is the bound, in terms of $L$, $\eta_0$ and $n$?",
    answer="4 L^2 eta_0 / sqrt(n)",
    variables=["L", "eta_0", "n"],
    mistakes=[
        ("8 L^2 eta_0", r"That is for steps of size $\eta_0$. These are smaller."),
        ("8 L^2 eta_0 / sqrt(n)", "The factor 4 is under the square root too."),
        ("2 L^2 eta_0 / sqrt(n)", "That is for one epoch, $T = n$."),
        ("4 L^2 eta_0 sqrt(n)", "Divide by $n$."),
    ],
    hints=["Find the budget in terms of $T$ first.", r"It is $\eta_0\sqrt{T} = 2\eta_0\sqrt{n}$."],
    solution=r"The budget is $\eta_0\sqrt{4n} = 2\eta_0\sqrt{n}$. Multiplying by $2L^2/n$ gives "
    r"$4L^2\eta_0/\sqrt{n}$. That is only twice the bound for one epoch, $T = n$.",
)

same_budget = MultipleChoice(
    id="step_sizes.same_budget",
    title="Equal budgets",
    prompt="Two schedules have the same budget. Under uniform sampling, what must they share?",
    right="The theorem's bound on stability.",
    wrong={
        r"The value of $\mathbb{E}\,\Delta$ on any given data.": "On the hinge loss, even steps and one "
        "big step give different values.",
        "The expected empirical risk at the end.": "One huge step fits one point. Small steps fit all.",
        "The number of steps that they take.": "Two steps of size 1 cost as much as twenty of $0.1$.",
    },
    hints=["What does the theorem's formula depend on?", "An equal bound is not an equal value."],
    solution="The bound sees the schedule only through its sum. Nothing else has to agree.",
    option_ids="becb5e90 8dd58f2a 61de6ce9 4dfa2bf2",
)

no_ceiling = Proof(
    id="step_sizes.no_ceiling",
    title="Prove it: vanishing steps are not enough",
    prompt=r"An upper bound that grows does not show that the truth grows. Let $\eta_t = \eta_0/t$. Prove "
    r"that for opposite linear losses on $C = \mathbb{R}$, sampled uniformly, "
    r"$\beta_{\mathrm{rep}}(A_T) \ge 2L^2\eta_0 \log(T + 1)/n$. Conclude that for a fixed $n$ it is "
    "unbounded in $T$, although the steps tend to 0.",
    hints=[
        "[Proposition 4.2](04_when_the_bound_is_exact.ipynb#Proposition-4.2) gives the stability of "
        "these losses exactly. You need a lower bound on the budget.",
        "Move each bar one unit to the right, so that bar $t$ stands between $t$ and $t + 1$. Is the "
        "curve $1/s$ now above it or below it?",
    ],
    solution=r"For $t \le s \le t + 1$ we have $1/s \le 1/t$. Integrating over this interval of length 1 "
    r"gives $\int_t^{t+1} ds/s \le 1/t$. The intervals for $t = 1, \ldots, T$ fit together, so"
    "\n\n$$\n"
    r"\sum_{t=1}^{T} \frac1t \ge \int_1^{T+1} \frac{ds}{s} = \log(T + 1) ."
    "\n$$\n\n"
    r"By [Proposition 4.2](04_when_the_bound_is_exact.ipynb#Proposition-4.2), these losses "
    r"have $\beta_{\mathrm{rep}}(A_T) = 2L^2\sum_t \eta_t/n$, with equality. "
    r"Hence $\beta_{\mathrm{rep}}(A_T) \ge 2L^2\eta_0\log(T + 1)/n$, which tends to infinity with $T$.",
    rubric=[
        "Each term $1/t$ is at least the integral of $1/s$ from $t$ to $t + 1$, as $1/s$ decreases.",
        r"The integrals add up to $\log(T + 1)$.",
        "The last step uses tightness, since the theorem alone gives no lower bound.",
    ],
    option_ids="7b965472 36195a13 fc0a6da9",
)


def largest_schedule(shape: np.ndarray, L: float, n: int, target: float) -> np.ndarray:
    budget = target * n / (2 * L**2)
    return budget * shape / shape.sum()


design = Code(
    id="step_sizes.design",
    title="Challenge: design a schedule",
    prompt="Write `largest_schedule`. It multiplies the positive array `shape` by a constant, so that "
    "the theorem's bound equals `target`, and returns the step sizes.",
    reference=largest_schedule,
    cases=lambda rng: [
        (np.ones(2), 3.0, 36, 0.5),
        (np.array([2.0, 1.0]), 0.5, 10, 0.3),
        *((rng.uniform(0.1, 2, T), 1.5, 20 * T, 0.1) for T in (1, 3, 10, 50)),
    ],
    mistakes=[
        (
            lambda shape, L, n, target: largest_schedule(shape, L, n, target) * L,
            "You have $L$ where $L^2$ belongs.",
        ),
        (
            lambda shape, L, n, target: largest_schedule(shape, L, n, target) * 2,
            "The factor 2 is missing.",
        ),
        (
            lambda shape, L, n, target: largest_schedule(shape, L, n, target) * shape.sum(),
            "`shape` does not sum to 1. Divide by its sum.",
        ),
    ],
    hints=["Solve the bound for the budget.", "Then scale `shape` so that it sums to that budget."],
    solution="The target fixes the budget, and leaves you free to choose how to spend it.",
)
