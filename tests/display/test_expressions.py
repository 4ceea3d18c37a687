"""The parser of typed arithmetic and formulas, against Python's own arithmetic."""

import math
import random
from fractions import Fraction

import pytest

from course_lib.display.expressions.parser import (
    MAX_FORMULA_LENGTH,
    parse_expression,
    read_arithmetic,
)
from course_lib.display.expressions.tree import (
    UndefinedValueError,
    convert_to_tex,
    evaluate_expression,
)
from course_lib.hosts.rendering.markdown import render_markdown

VALUES = {"L": 3.0, "eta": 0.02, "T": 10.0, "n": 40.0, "eta_0": 0.5, "mu": 2.0, "p_k": 0.3}


def evaluate_text(text):
    return evaluate_expression(parse_expression(text, list(VALUES)), VALUES)


@pytest.mark.parametrize(
    "text",
    [
        "2L^2 ηT/n",
        "2*L**2*eta*T/n",
        r"\frac{2L^2\eta T}{n}",
        r"$\dfrac{2 \cdot L^{2}}{n} \, \eta T$",
        "2L²ηT/n",
        "2L^2etaT/n",
        "(2/n) T eta L L",
        "β_rep ≤ 2 × L² × η × T ÷ n.",
        r"\beta_{\mathrm{rep}} \le \frac12 \cdot 4L^2\eta T n^{-1}",
        "２𝐿^2 𝜂𝑇/𝑛",
        "eta T L^2/(0,5 n)",
    ],
)
def test_spellings_of_the_bound_have_its_value(text):
    assert evaluate_text(text) == pytest.approx(0.09)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("η₀(1 + log T)", 0.5 * (1 + math.log(10))),
        (r"\eta_{0}\left(1+\ln(T)\right)", 0.5 * (1 + math.log(10))),
        ("eta0*np.sqrt(T)/n", 0.5 * math.sqrt(10) / 40),
        ("η_0√T/n", 0.5 * math.sqrt(10) / 40),
        ("1 − (1 − 1/n)^T", 1 - (39 / 40) ** 10),
        ("min(1,2) + max{T, n, 3}", 41),
        (r"⌈T/n⌉ + \lceil T/n \rceil + 2|1 - L|", 6),
        ("-L^2 + 2^3^2 + e^-1", -9 + 512 + 1 / math.e),
        ("T pₖ/(µn)", 3 / 80),
        ("T/n*L", 0.75),
    ],
)
def test_functions_and_precedence(text, expected):
    assert evaluate_text(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "ambiguous") for text in ["1/2n", "L/mu n", "2L^2/n ηT", "1/(2)(n)", "T^1/2"]),
        *((text, "ambiguous") for text in ["2^nT", "√2n", "log 2T", "2L2", "log2(n)", "1,000n"]),
        ("2 3", "side by side"),
        ("2 L^2 eta t/n", "`t` is not made of this question's symbols"),
        ("Σ η", "sum sign"),
        ("(L", "no matching"),
        ("L)", "does not belong"),
        ("L +", "missing at the end"),
        ("", "missing at the end"),
        ("min(L)", "two values"),
        ("L<b>", "less-than sign"),
        ("__import__('os')", "low line"),
        ("(" * 21 + "1" + ")" * 21, "nested more than 20"),
        ("1+" * 100 + "1", "longer than 150"),
        ("9^9^9", "Exponents beyond"),
        ("(9^9999)^9999", "too large"),
        ("1/(T - 10)", "divides by zero"),
        ("sqrt(-L)", "no real value"),
    ],
)
def test_unreadable_formula_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        evaluate_text(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2*3^2*0.2/40", Fraction(9, 100)),
        ("2 × 3² × 0,2 ÷ 40", Fraction(9, 100)),
        ("1 - 91%", Fraction(9, 100)),
        ("1 000", 1000),
        ("2*10^18 + 1", 2 * 10**18 + 1),
    ],
)
def test_arithmetic_is_exact(text, expected):
    assert read_arithmetic(text)[0] == expected


def generate_python_source(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*VALUES, "2", "0.5", "17"])
    left, right = (generate_python_source(rng, depth - 1) for _ in range(2))
    templates = ["{} + {}", "{} - {}", "{} * {}", "{} / {}", "({}) * ({})", "-({}) ** 2 + {}"]
    return rng.choice([*templates, "sqrt({}) / ({})", "max({}, {})"]).format(left, right)


def test_random_formulas_agree_with_python_and_with_their_own_tex():
    rng, compared_count = random.Random(0), 0
    for _ in range(1500):
        source = generate_python_source(rng, 3)
        try:
            expected = eval(source, {"sqrt": math.sqrt}, VALUES)
        except ValueError, ZeroDivisionError:
            continue
        assert evaluate_text(source) == pytest.approx(expected, abs=1e-9), source
        tex = convert_to_tex(parse_expression(source, list(VALUES)))
        if len(tex) <= MAX_FORMULA_LENGTH:
            assert evaluate_text(tex) == pytest.approx(expected, abs=1e-9), tex
            compared_count += 1
    assert compared_count > 1000


def test_any_text_gives_a_finite_value_or_a_value_error():
    pieces = [*"0129.,+-*/^()[]{}|%\\_ eLTnη²₀√<`$=", "**", "\\frac", "log", "min", "999", "e9"]
    rng, expressions = random.Random(0), []
    for _ in range(20_000):
        text = "".join(rng.choices(pieces, k=rng.choice([2, 3, 5, 8, 40])))
        try:
            expression = parse_expression(text, list(VALUES))
            assert math.isfinite(evaluate_expression(expression, VALUES))
            expressions.append(expression)
        except UndefinedValueError:
            pass
        except ValueError as error:
            assert "<" not in str(error)
    assert len(expressions) > 500
    for expression in expressions[:300]:
        assert "sgd-bad-maths" not in render_markdown(f"${convert_to_tex(expression)}$")
