"""Solve each generated problem again from its prompt alone, in exact fractions."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import binom

from course_lib import practice
from course_lib.theory.bounds import compute_excess_risk_terms


def solve_problem(family, prompt):
    values = {k: Fraction(x) for k, x in re.findall(r"(n|L|T|eta|eta_t) = ([\d.]+)", prompt)}
    n, L, T, eta = (values.get(name) for name in ("n", "L", "T", "eta"))
    if family.startswith("solve"):
        target = Fraction(re.search(r"at most \$([\d.]+)", prompt)[1])
    match family:
        case "bound":
            return 2 * L * L * eta * T / n
        case "solve for n":
            return math.ceil(2 * L * L * eta * T / target)
        case "solve for eta":
            return target * n / (2 * L * L * T)
        case "solve for T":
            return math.floor(target * n / (2 * L * L * eta))
        case "decaying schedule":
            return 2 * L * L * sum(values["eta_t"] / t for t in range(1, int(T) + 1)) / n
        case "weighted sampler":
            p = [Fraction(x) for x in re.search(r"probabilities \$(.*?)\$", prompt)[1].split(",")]
            assert sum(p) == 1
            return 2 * L * L * eta * T * p[int(prompt[-2]) - 1]
        case "prox by hand":
            shift, x = map(Fraction, re.search(r"w ([+-]\d).*P_f\((.*?)\)", prompt).groups())
            return min(
                [x - eta, x + eta, -shift], key=lambda u: abs(u + shift) + (u - x) ** 2 / 2 / eta
            )
        case "no hit":
            return (1 - 1 / n) ** T
        case "weight decay":
            mu, distance = Fraction(re.search(r"mu = ([\d.]+)", prompt)[1]), 0
            for _ in range(int(T)):
                distance = (distance + 2 * eta * L / n) / (1 + eta * mu)
            return L * distance
        case "tail bound":  # Markov's inequality for exp(λ·hits), at its best λ
            hits, c = float(T / n), float(re.search(r"c = ([\d.]+)", prompt)[1])
            return math.exp(minimize_scalar(lambda x: hits * (math.expm1(x) - c * x), (0, 1)).fun)
        case "expected gap":  # over the number of high slopes in the sample
            high, low = map(int, re.findall(r"y = (-?\d)", prompt))
            p = float(re.search(r"probability \$([\d.]+)", prompt)[1])
            start, count = int(re.search(r"w_1 = (-?\d)", prompt)[1]), np.arange(int(n) + 1)
            slope = (count * high + (int(n) - count) * low) / int(n)
            model = start - float(eta * T) * slope
            return binom.pmf(count, int(n), p) @ ((p * high + (1 - p) * low - slope) * model)
        case "balanced step":
            B = float(re.search(r"B = ([\d.]+)", prompt)[1])

            def compute_risk(log_eta):
                return sum(
                    compute_excess_risk_terms(B, float(L), int(n), math.exp(log_eta), int(T))
                )

            return math.exp(minimize_scalar(compute_risk, (-3, 0), tol=1e-10).x)
        case "across a kink":
            a, b, c, d = map(int, re.search(r"max\((\d)w (.\d+),. (.*) - (\d)w", prompt).groups())
            starts = map(Fraction, re.search(r"at \$(.*?)\$ and \$(.*?)\$", prompt).groups())
            one, other = (x - eta * (a if a * x + b > c - d * x else -d) for x in starts)
            return abs(one - other)


@pytest.mark.parametrize("family", practice.FAMILIES)
def test_generated_answers_match_independent_solution(family):
    prompts = set()
    for seed in range(300):
        problem = practice.problem(family, seed)
        answer = float(solve_problem(family, problem.prompt))
        assert problem.answer == pytest.approx(answer)
        assert problem.mark(f"{answer:.3g}" if not problem.whole else str(answer)).status == "right"
        for value, diagnosis in problem.mistakes:
            verdict = problem.mark(f"{value:.8g}")
            assert (verdict.status, verdict.message) == ("wrong", diagnosis)
        assert practice.problem(family, seed) == problem
        assert not re.search(r"\de[-+]\d|\d{12}|-0\$", problem.prompt + problem.solution)
        prompts.add(problem.prompt)
    assert len(prompts) > 40


def test_seed_determines_problem():
    assert "$n = 200$, $L = 6$, $\\eta = 0.01$ and $T = 50$" in practice.problem("bound", 1).prompt


@pytest.mark.parametrize(("family", "seed"), [("bonds", 1), ("bound", -1), ("bound", 0.5)])
def test_invalid_family_or_seed_raises(family, seed):
    with pytest.raises(ValueError, match=r"(family|seed)` must be"):
        practice.endless(family, seed)


def test_unrounded_mistake_is_diagnosed():
    problem = next(
        p for seed in range(999) if (p := practice.problem("solve for n", seed)).answer == 25
    )
    for typed in ("12.5", "13"):
        assert "factor 2 is missing" in problem.mark(typed).message
    assert "round" in problem.mark("24.6").message
