"""Tick positions and labels for an axis."""

import math

from course_lib.display import text


def compute_ticks(low: float, high: float, log: bool, whole: bool) -> tuple[tuple[float, str], ...]:
    """Return each tick's value and label. If `whole`, the ticks of a linear axis are integers."""
    values = _compute_log_ticks(low, high) if log else _compute_linear_ticks(low, high, whole)
    if log and len(values) < 2:  # the range is much less than a decade
        values = _compute_linear_ticks(low, high, whole)
    return tuple((value, _format_tick(value)) for value in values)


def _compute_linear_ticks(low: float, high: float, whole: bool) -> list[float]:
    min_step = max((high - low) / 6, whole)
    decade = 10.0 ** math.floor(math.log10(min_step))
    step = decade * next(m for m in (1, 2, 5, 10) if m * decade >= min_step * (1 - 1e-9))
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [i * step for i in range(first, last + 1)]


def _compute_log_ticks(low: float, high: float) -> list[float]:
    first, last = math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9)
    if last - first < 2:
        candidates = (m * 10.0**e for e in range(first - 1, last + 1) for m in (1, 2, 5))
        return [value for value in candidates if low <= value <= high]
    stride = 1 + (last - first) // 6
    return [10.0**e for e in range(first, last + 1) if e % stride == 0]


def _format_tick(value: float) -> str:
    decimal = text.format_number(value, 6)
    if len(decimal) > 5 or 0 < abs(value) < 1e-8:  # too wide for the margin, or rounded too much
        mantissa, exponent = f"{value:.5e}".split("e")
        scientific = f"{text.format_number(float(mantissa), 6)}e{text.format_number(int(exponent))}"
        return scientific if abs(value) < 1e-8 else min(decimal, scientific, key=len)
    return decimal
