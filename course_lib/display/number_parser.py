"""Parsing a number from user input. Nothing is evaluated, and only digits are ever echoed."""

import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral

MAX_LENGTH = 60
MAX_EXPONENT = 99
INPUT_HINT = "Type one number, such as 0.25, 1/4, 2.5e-1 or 25%."

# Not NFKC, which would read 10² as 102.
_TO_ASCII = str.maketrans(
    dict.fromkeys("−‐‑‒–—﹣－", "-")
    | dict.fromkeys("⁄∕／÷", "/")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff", "")
    | dict(zip("０１２３４５６７８９．，％＋", "0123456789.,%+", strict=True))
)
_SUPERSCRIPT_TO_ASCII = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_NUMBER = re.compile(
    r"(?P<sign>[+-]?) ?(?P<digits>[0-9.,][0-9., ]*?)"
    r"(?: ?(?:e|[x×*·] ?10 ?(?:\^|\*\*)) ?(?P<exponent>[+-]? ?[0-9]+))?"
)


def read_number(text: str) -> float:
    """Parse a decimal, a fraction or a percentage, or raise `ValueError`."""
    numerator, denominator, scale = _parse_quotient(text)
    return float(numerator) / (float(denominator) * scale)


def read_exact_number(text: str) -> Fraction:
    """Parse as `read_number` does, without rounding: a float holds integers exactly only up to 2**53."""
    numerator, denominator, scale = _parse_quotient(text)
    return Fraction(numerator) / (Fraction(denominator) * scale)


def format_answer(value: float) -> str:
    """Format `value` to six significant figures, but with every digit of its integer part."""
    return (
        str(round(value))
        if 1e5 <= abs(value) < 2**53 or isinstance(value, Integral)
        else f"{value:z.6g}"
    )


def _parse_quotient(text: str) -> tuple[Decimal, Decimal, int]:
    """Return the numerator, the denominator, and a further divisor that is 100 for a percentage."""
    if not isinstance(text, str):
        raise ValueError(f"The answer must be text. {INPUT_HINT}")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"That is longer than {MAX_LENGTH} characters. {INPUT_HINT}")
    text = " ".join(text.translate(_TO_ASCII).lower().split())
    text = re.sub(r"^[=≈≤~] ?|(?<=[0-9%])\.$", "", text)  # as in "= 0.18."
    text = re.sub(
        r"(?<=10)⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+$",
        lambda power: "^" + power[0].translate(_SUPERSCRIPT_TO_ASCII),
        text,
    )
    text = re.sub(r"(?:^|(?<=\^))\(([^()]*)\)$", r"\1", text)  # around the whole, or an exponent
    if not text:
        raise ValueError(f"The answer is empty. {INPUT_HINT}")
    if re.search(r"[0-9] [0-9]", text) and "/" in text:
        raise ValueError(
            "That may be a mixed number, or have spaces between its thousands. "
            "Type one number: a decimal, or a fraction without spaces."
        )
    numerator_text, slash, denominator_text = text.removesuffix("%").partition("/")
    numerator, denominator = (
        _parse_decimal(numerator_text),
        _parse_decimal(denominator_text) if slash else Decimal(1),
    )
    if denominator == 0:
        raise ValueError(f"That divides by zero. {INPUT_HINT}")
    return numerator, denominator, 100 if text.endswith("%") else 1


def _parse_decimal(text: str) -> Decimal:
    match = _NUMBER.fullmatch(text.strip())
    if not match:
        raise ValueError(f"That is not a number. {INPUT_HINT}")
    exponent = int((match["exponent"] or "0").replace(" ", ""))
    if abs(exponent) > MAX_EXPONENT:
        raise ValueError(f"Exponents beyond ±{MAX_EXPONENT} are not read. {INPUT_HINT}")
    return Decimal(f"{match['sign']}{_normalize_separators(match['digits'])}e{exponent}")


def _normalize_separators(digits: str) -> str:
    digits = re.sub(r" ?\. ?|(?<=^0) ?, ?", ".", digits)  # but "1, 2" may be two numbers
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", digits):
        thousands, decimal = digits.replace(",", ""), digits.replace(",", ".")
        raise ValueError(
            f"{digits} is ambiguous: the comma may mark thousands or decimals. "
            f"Type {thousands} or {decimal}."
        )
    if re.fullmatch(r"[0-9]+[.,]?[0-9]*|[.,][0-9]+", digits):
        return digits.replace(",", ".")
    grouped = re.fullmatch(
        r"([1-9][0-9]{0,2}([., ])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,]([0-9]*))?", digits
    )
    if grouped:
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    raise ValueError(f"The digits and separators do not make one number. {INPUT_HINT}")
