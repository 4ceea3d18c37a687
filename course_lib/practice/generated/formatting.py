"""Number formats for the text of generated problems, which has no exponents."""

from decimal import Decimal

from course_lib.display.number_parser import format_answer


def format_fixed(value: float) -> str:
    """Format `value` with up to ten decimal places, and no trailing zeros."""
    return f"{value:z.10f}".rstrip("0").rstrip(".")


def format_decimal(value: float, figures: int | None = None) -> str:
    """Format `value` without an exponent, to `figures` significant figures or as `format_answer`."""
    rounded = format_answer(value) if figures is None else f"{value:z.{figures}g}"
    return format(Decimal(rounded), "f")
