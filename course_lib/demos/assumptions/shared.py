"""Roles and text shared by the counterexamples."""

from course_lib.display.style import MEASURED

SEPARATION_ROLE = MEASURED.but(name="apart")
DIFFERENCE_LABEL = r"$\mathrm{E}\,\Delta$"


def describe_comparison(difference: float, bound: float) -> str:
    """Return the readout note that says whether `difference` exceeds `bound`."""
    if difference > bound + 1e-12:
        return "The expectation is exact, and it is above the formula."
    return "At these settings the formula happens to hold."
