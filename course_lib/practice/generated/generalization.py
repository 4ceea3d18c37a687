"""Problems on the generalization gap and the excess risk."""

import math

import course_lib as cl
from course_lib.practice.generated.formatting import format_decimal, format_fixed
from course_lib.practice.generated.parameters import ProblemRandom, draw_parameters
from course_lib.practice.marking import Number


def generate_expected_gap_problem(rng: ProblemRandom) -> Number:
    high, low = rng.choose_item((1, 2, 3, 4, 5, 6)), rng.choose_item((-4, -3, -2, -1))
    p, start = (
        rng.choose_item((0.1, 0.2, 0.25, 0.4, 0.5, 0.6, 0.75, 0.8)),
        rng.choose_item(rng.kinks),
    )
    _, n, eta, T, _ = draw_parameters(rng)
    mean, second_moment = p * high + (1 - p) * low, p * high**2 + (1 - p) * low**2
    variance, budget_over_n = second_moment - mean**2, eta * T / n
    return Number(
        title="The expected gap",
        prompt=rf"The loss is $yw$ on the whole line. In the population, $y = {high}$ with "
        rf"probability ${p}$, and otherwise $y = {low}$. Proximal SGD samples uniformly from "
        rf"$w_1 = {start}$, with $n = {n}$, $\eta = {eta}$ and $T = {T}$. What is the expected gap "
        "between the test and training risks? Give its true value, not a bound.",
        answer=variance * budget_over_n,
        mistakes=[
            (
                cl.stability_bound(max(high, -low), n, cl.constant_steps(eta, T)),
                "That is the theorem's bound. The exact generalization gap is smaller.",
            ),
            (
                second_moment * budget_over_n,
                "That uses the mean of $y^2$. The mean slope lowers the empirical risk and the "
                "population risk alike, so only the variance makes a gap.",
            ),
            (
                variance * budget_over_n * n,
                "The factor $1/n$ is missing. One slope is $1/n$ of the mean.",
            ),
            (0, "A fixed model has no expected gap. This one depends on the sample."),
        ],
        hints=[
            "The generalization gap is the population (test) risk minus the empirical (training) "
            r"risk. For a model $w$ it is $(\mathbb{E}\,y - \bar Y)\,w$, where $\bar Y$ is the "
            "sample's mean slope. Write $w$ as a sum of steps.",
            r"Each drawn slope has covariance $\sigma^2/n$ with $\bar Y$, where $\sigma^2$ is the "
            "variance of $y$.",
        ],
        solution=r"Each step adds $\eta\sigma^2/n$ to the expected gap, and the start adds nothing. "
        rf"The variance of $y$ is $\sigma^2 = {second_moment:g} - {format_fixed(mean**2)} = "
        rf"{variance:g}$, so the gap is ${variance:g} \cdot {eta} \cdot {T}/{n} \approx "
        rf"{format_decimal(variance * budget_over_n, 4)}$.",
    )


def generate_balanced_step_problem(rng: ProblemRandom) -> Number:
    B, L = rng.choose_item((0.5, 1, 2, 3, 4, 5, 10)), rng.choose_item(rng.lipschitz_constants)
    n, T = rng.choose_item(rng.sample_sizes), rng.choose_item(rng.step_counts)
    inverse_coefficient, stability = B**2 / (2 * T), L**2 * (T - 1) / n
    linear_coefficient = L**2 / 2 + stability
    best_eta = math.sqrt(inverse_coefficient / linear_coefficient)
    return Number(
        title="Optimisation against stability",
        prompt="The averaged iterate has an excess risk of at most "
        r"$B^2/(2\eta T) + \eta L^2/2 + \eta L^2(T - 1)/n$. "
        rf"With $B = {B}$, $L = {L}$, $n = {n}$ and $T = {T}$, which step $\eta$ makes this bound least?",
        answer=best_eta,
        mistakes=[
            (
                B / L / math.sqrt(T),
                "That minimises the optimisation error alone. Stability needs a smaller step size.",
            ),
            (
                math.sqrt(inverse_coefficient / stability),
                r"That leaves out $\eta L^2/2$, which grows too.",
            ),
            (best_eta**2, r"That is $\eta^2$. Take its square root."),
            (
                2 * linear_coefficient * best_eta,
                "That is the minimum of the bound, not the step size that attains it.",
            ),
        ],
        hints=[
            r"Which terms fall as $\eta$ grows, and which rise?",
            r"Write the bound as $c_1/\eta + c_2\eta$, and set its derivative to zero.",
        ],
        solution=rf"The bound is $c_1/\eta + c_2\eta$, with $c_1 = {B}^2/(2 \cdot {T})$ and "
        rf"$c_2 = {L}^2\,(1/2 + {T - 1}/{n})$. It is convex, and its derivative vanishes at "
        rf"$\eta = \sqrt{{c_1/c_2}} \approx {format_decimal(best_eta, 4)}$.",
    )
