"""Problems on the stability bound: evaluating it, and solving it for one parameter."""

import math

import course_lib as cl
from course_lib.practice.generated.common_errors import list_bound_errors
from course_lib.practice.generated.formatting import format_decimal, format_fixed
from course_lib.practice.generated.parameters import ProblemRandom, draw_parameters
from course_lib.practice.marking import Number

THEOREM_HINT = r"The theorem gives $\beta_{\mathrm{rep}} \le 2L^2\sum_t\eta_t/n$."


def generate_bound_problem(rng: ProblemRandom) -> Number:
    L, n, eta, T, bound = draw_parameters(rng)
    return Number(
        title="The bound",
        prompt=rf"Proximal SGD samples uniformly, with $n = {n}$, $L = {L}$, $\eta = {eta}$ and "
        rf"$T = {T}$. What bound on $\beta_{{\mathrm{{rep}}}}$ does the theorem give?",
        answer=bound,
        mistakes=list_bound_errors(bound, L, n=n, T=T),
        hints=[r"Find the step-size budget $\sum_t\eta_t$ first.", THEOREM_HINT],
        solution=rf"The budget is ${T} \cdot {eta} = {eta * T:g}$, so the bound is "
        rf"$2 \cdot {L}^2 \cdot {eta * T:g} / {n} = {format_fixed(bound)}$.",
    )


def generate_sample_size_problem(rng: ProblemRandom) -> Number:
    L, n, eta, T, target = draw_parameters(rng)
    return Number(
        title="How much data",
        prompt=rf"With $L = {L}$, $\eta = {eta}$ and $T = {T}$, what is the smallest $n$ for which "
        rf"the theorem's bound is at most ${format_fixed(target)}$?",
        answer=n,
        whole=True,
        mistakes=[
            (math.ceil(round(value, 9)), feedback)
            for value, feedback in list_bound_errors(n, L, T=T)
        ],
        hints=["Set the bound equal to the target, and solve.", THEOREM_HINT],
        solution=rf"$n \ge 2 \cdot {L}^2 \cdot {eta} \cdot {T} / {format_fixed(target)} = {n}$.",
    )


def generate_step_size_problem(rng: ProblemRandom) -> Number:
    L, n, eta, T, target = draw_parameters(rng)
    return Number(
        title="How large a step",
        prompt=rf"With $n = {n}$, $L = {L}$ and $T = {T}$, what is the largest constant step $\eta$ "
        rf"for which the theorem's bound is at most ${format_fixed(target)}$?",
        answer=eta,
        # An error that scales the bound by some factor divides the largest step by it.
        mistakes=[
            (eta / factor, feedback) for factor, feedback in list_bound_errors(1, L, n=n, T=T)
        ],
        hints=["Set the bound equal to the target, and solve.", THEOREM_HINT],
        solution=rf"$\eta \le {format_fixed(target)} \cdot {n} / (2 \cdot {L}^2 \cdot {T}) = {eta}$.",
    )


def generate_step_count_problem(rng: ProblemRandom) -> Number:
    L, n, eta, T, target = draw_parameters(rng)
    return Number(
        title="How many steps",
        prompt=rf"With $n = {n}$, $L = {L}$ and $\eta = {eta}$, what is the largest $T$ for which "
        rf"the theorem's bound is at most ${format_fixed(target)}$?",
        answer=T,
        whole=True,
        mistakes=[
            (math.floor(round(T / factor, 9)), feedback)
            for factor, feedback in list_bound_errors(1, L, n=n)
        ],
        hints=["Set the bound equal to the target, and solve.", THEOREM_HINT],
        solution=rf"$T \le {format_fixed(target)} \cdot {n} / (2 \cdot {L}^2 \cdot {eta}) = {T}$.",
    )


def generate_schedule_problem(rng: ProblemRandom) -> Number:
    L, n = rng.choose_item(rng.lipschitz_constants), rng.choose_item(rng.sample_sizes)
    eta0, T = rng.choose_item((0.06, 0.12, 0.3, 0.6, 1.2)), rng.choose_item((3, 4, 5, 6))
    etas = cl.harmonic_steps(eta0, T)
    bound = cl.stability_bound(L, n, etas)
    return Number(
        title="A decaying schedule",
        prompt=rf"With $n = {n}$, $L = {L}$, $\eta_t = {eta0}/t$ and $T = {T}$, what bound does "
        "the theorem give? Add up the steps exactly.",
        answer=bound,
        mistakes=[
            *list_bound_errors(bound, L, n=n),
            (cl.stability_bound(L, n, [eta0]), "That counts the first step only. Add them all."),
            (
                cl.constant_steps_bound(L, n, eta0, T),
                "That keeps the step size constant. It decays.",
            ),
            (
                cl.harmonic_steps_bound(L, n, eta0, T),
                r"That uses $1 + \log T$, which is only an upper bound on the sum.",
            ),
        ],
        hints=[rf"Write out the {T} step sizes.", THEOREM_HINT],
        solution=rf"The budget is ${' + '.join(f'{eta:g}' for eta in etas)} = {etas.sum():g}$, so "
        rf"the bound is $2 \cdot {L}^2 \cdot {etas.sum():g} / {n} = {format_fixed(bound)}$.",
    )


def generate_weight_decay_problem(rng: ProblemRandom) -> Number:
    L, n, T = (
        rng.choose_item(rng.lipschitz_constants),
        rng.choose_item(rng.sample_sizes),
        rng.choose_item((2, 3, 4)),
    )
    mu, product = rng.choose_item((0.5, 1, 2, 2.5, 4, 5)), rng.choose_item((0.25, 0.5, 1))
    eta = product / mu
    etas, limit = cl.constant_steps(eta, T), 2 * L**2 / (mu * n)
    bound = cl.stability_bound(L, n, etas, decay=mu)
    return Number(
        title="Weight decay",
        prompt=rf"Proximal SGD with weight decay $\mu = {mu}$ samples uniformly, with $n = {n}$, "
        rf"$L = {L}$, $\eta = {eta:g}$ and $T = {T}$. What is the smallest bound on "
        r"$\beta_{\mathrm{rep}}$ that the theorem with weight decay gives after these steps?",
        answer=bound,
        mistakes=[
            *list_bound_errors(bound, L, n=n),
            (
                limit,
                r"That is the limit $2L^2/(\mu n)$, which the bound only approaches as $T$ grows.",
            ),
            (cl.stability_bound(L, n, etas), "That is the bound without regularization."),
        ],
        hints=[
            r"Weight decay is $\ell_2$ regularization. By strong convexity, each step contracts the "
            r"distance between the coupled runs by the factor $\rho = 1/(1 + \eta\mu)$.",
            r"The bound is $\frac{2L^2}{\mu n}(1 - \rho^T)$.",
        ],
        solution=rf"$\rho = 1/{1 + product:g}$, so the bound is $\frac{{2 \cdot {L}^2}}{{{mu} \cdot {n}}}"
        rf"(1 - {1 + product:g}^{{-{T}}}) \approx {format_decimal(bound, 4)}$.",
    )
