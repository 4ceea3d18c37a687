"""Axis constants and formatting for very small probabilities."""

from course_lib.display.style import MEASURED
from course_lib.display.text import format_number

MIN_PROBABILITY = 1e-10  # the lower limit of the logarithmic axes
HANDLE_Y = 5 * MIN_PROBABILITY  # just above the bottom of the panel
LOG_TICKS = {1.0: "1"} | {10.0**-e: f"$10^{{-{e}}}$" for e in range(2, 11, 2)}
SHADED_ROLE = MEASURED.but(name="shaded")


def format_probability(value: float) -> float | str:
    """Return `value`, or "below …" if it is so small that a readout would round it to 0."""
    return value if value > MIN_PROBABILITY else f"below {format_number(MIN_PROBABILITY)}"
