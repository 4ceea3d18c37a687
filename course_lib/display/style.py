"""One style for each role in the whole course. Roles differ in dash and marker as well as color."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Role:
    """An immutable named style, which says what a mark stands for.

    Parameters
    ----------
    color : str
        A CSS color that matplotlib also reads. Those of this module have dark-theme variants.
    dashes : str or tuple, default "-"
        A matplotlib line style: "-", "--", ":", "-." or `(0, (on, off, …))`.
    marker : str, default "o"
        A matplotlib marker: "o", "s", "D", "^", "v", "*", "X" or "P".
    width : float, default 2.2
        Line width in points.
    size : float, default 7
        Marker size in points.
    hollow : bool, default False
        Whether markers are unfilled.
    opacity : float, default 1.0
        From 0 to 1.
    name : str, optional
        The name by which a tour's stops refer to its marks.

    Examples
    --------
    >>> from course_lib.display import style
    >>> role = style.BOUND.but(dashes="--", name="lower bound")
    >>> role.color == style.BOUND.color, role.dash_pattern
    (True, (4, 1.6))
    """

    color: str
    dashes: Any = "-"
    marker: str = "o"
    width: float = 2.2
    size: float = 7
    hollow: bool = False
    opacity: float = 1.0
    name: str = ""

    def but(self, **changes: Any) -> Role:
        """Return a copy with the fields in `changes` replaced, as `dataclasses.replace` does."""
        return replace(self, **changes)

    @property
    def dash_pattern(self) -> tuple[float, ...]:
        """The lengths of dashes and gaps, in line widths. Empty for a solid line."""
        patterns = {"-": (), "--": (4, 1.6), ":": (1, 1.4), "-.": (5, 1.5, 1, 1.5)}
        return patterns[self.dashes] if isinstance(self.dashes, str) else tuple(self.dashes[1])

    @property
    def edge_width(self) -> float:
        """The width of a marker's outline."""
        return min(self.width, 1.8) if self.hollow else 0


ON_S = Role("#0072b2", name="run")
ON_S_PRIME = Role("#d55e00", dashes=(0, (4, 1.6)), marker="s", hollow=True, name="twin")
REPLACED = Role("#b8327f", dashes=(0, (2, 2)), marker="*", width=1.4, size=15, name="replaced")
BOUND = Role("#111111", dashes=(0, (1, 1.4)), width=2.4, name="bound")
MEASURED = Role("#00795c", marker="D", size=6, name="measured")
# The alternative under test.
RIVAL = Role("#7a4fbf", dashes=(0, (5, 1.5, 1, 1.5)), marker="^", name="rival")
TEST_POINT = Role("#111111", marker="X", size=10, width=1.2, name="test")
CONTEXT = Role("#7b848c", width=1.2, size=5, name="context")
INK = Role("#222222", width=1.4, size=5, name="ink")

POSITIVE = CONTEXT.but(marker="P", size=6, name="positive")
NEGATIVE = CONTEXT.but(hollow=True, name="negative")

PAPER = "#ffffff"
AXIS = "#555555"

# A scene is measured in pixels, 100 to the inch. A role's widths and sizes are in points.
PIXELS_PER_POINT = 100 / 72
FONT_SIZE, SMALL_FONT_SIZE = 15.5, 14.0
AREA_OPACITY = 0.2
