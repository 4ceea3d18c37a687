"""A parsed formula: its value, and its TeX."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from course_lib.display.expressions.tokens import GREEK_LETTERS

type Value = Fraction | float  # a Fraction for as long as the arithmetic is exact
type Expression = Constant | Variable | Operation

MAX_POWER = 10_000  # the largest absolute value of an exponent
MAX_MAGNITUDE = 1e300
MAX_EXACT_BITS = 10_000  # a power with more bits is computed as a float
CONSTANTS = {"e": math.e, "pi": math.pi}


@dataclass(frozen=True)
class Constant:
    value: Fraction


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Operation:
    operator: str  # a key of OPERATIONS
    operands: tuple[Expression, ...]


class UndefinedValueError(ValueError):
    """A formula has no finite real value at the given values of its variables."""


def _raise_to_power(base: Value, exponent: Value) -> Value:
    if not -MAX_POWER <= exponent <= MAX_POWER:
        raise UndefinedValueError(f"Exponents beyond ±{MAX_POWER} are not read.")
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.is_integer():
        bit_count = max(base.numerator.bit_length(), base.denominator.bit_length())
        if bit_count * abs(exponent) <= MAX_EXACT_BITS:
            return base ** int(exponent)
    return math.pow(base, exponent)


OPERATIONS: dict[str, Callable[..., Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _raise_to_power,
    "negate": operator.neg,
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "abs": abs,
    "ceil": lambda value: Fraction(math.ceil(value)),
    "floor": lambda value: Fraction(math.floor(value)),
    "min": min,
    "max": max,
}


def evaluate_expression(expression: Expression, values: Mapping[str, Value]) -> Value:
    """Return the value of `expression`, or raise an UndefinedValueError that says why it has none."""
    if isinstance(expression, Constant):
        return expression.value
    if isinstance(expression, Variable):
        return {**CONSTANTS, **values}[expression.name]
    operands = [evaluate_expression(operand, values) for operand in expression.operands]
    try:
        result = OPERATIONS[expression.operator](*operands)
    except UndefinedValueError:
        raise
    except ZeroDivisionError:
        raise UndefinedValueError("That divides by zero.") from None
    except ValueError:
        raise UndefinedValueError("A root, power or logarithm in it has no real value.") from None
    except OverflowError:
        result = math.inf
    if not -MAX_MAGNITUDE <= result <= MAX_MAGNITUDE:
        raise UndefinedValueError("Part of it is too large to compute.")
    return result


_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly an expression binds
_TEX_DELIMITERS = {
    "sqrt": (r"\sqrt{", "}"),
    "abs": (r"\left|", r"\right|"),
    "ceil": (r"\left\lceil ", r"\right\rceil "),
    "floor": (r"\left\lfloor ", r"\right\rfloor "),
}


def convert_to_tex(expression: Expression, min_precedence: int = _SUM) -> str:
    """Return `expression` as TeX, in parentheses if it binds less tightly than `min_precedence`."""
    tex, precedence = _format_expression(expression)
    return tex if precedence >= min_precedence else rf"\left({tex}\right)"


def _format_expression(expression: Expression) -> tuple[str, int]:
    match expression:
        case Constant(value):
            mantissa, _, exponent = f"{float(value):.15g}".partition("e")
            if exponent:
                return rf"{mantissa} \cdot 10^{{{int(exponent)}}}", _PRODUCT
            return mantissa, _ATOM
        case Variable(name):
            letter, _, subscript = name.partition("_")
            letter = rf"\{letter} " if letter in GREEK_LETTERS else letter
            return (f"{letter}_{{{subscript}}}" if subscript else letter), _ATOM
        case Operation("+" | "-" as sign, (left, right)):
            return f"{convert_to_tex(left)} {sign} {convert_to_tex(right, _PRODUCT)}", _SUM
        case Operation("negate", (operand,)):
            return f"-{convert_to_tex(operand, _PRODUCT)}", _SUM
        case Operation("*", (left, right)):
            first, second = convert_to_tex(left, _PRODUCT), convert_to_tex(right, _PRODUCT)
            needs_dot = second.lstrip("{")[0].isdecimal() or second.startswith(r"\frac")
            return first + (r" \cdot " if needs_dot else r"\, ") + second, _PRODUCT
        case Operation("/", (left, right)):
            return rf"\frac{{{convert_to_tex(left)}}}{{{convert_to_tex(right)}}}", _PRODUCT
        case Operation("^", (base, power)):
            return f"{{{convert_to_tex(base, _ATOM)}}}^{{{convert_to_tex(power)}}}", _POWER
        case _:
            name = expression.operator
            opening, closing = _TEX_DELIMITERS.get(name, (rf"\{name}\left(", r"\right)"))
            return opening + ", ".join(map(convert_to_tex, expression.operands)) + closing, _POWER
