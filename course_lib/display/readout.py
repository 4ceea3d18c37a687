"""The numbers and the note under a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

from course_lib.display import text
from course_lib.theory.estimates import Estimate

type Value = float | str | Estimate


@dataclass(frozen=True)
class Readout:
    """The result of a demo's function: labeled numbers, and a note on what they show.

    Parameters
    ----------
    numbers : dict
        Maps each label to a number, a string, or an `Estimate`, which shows its interval.
    note : str
        A sentence or two. Here and in labels, write a subscript as η_t.

    Examples
    --------
    >>> from course_lib.display import Readout
    >>> Readout({"bound": 2 / 3}, "It falls as n grows.").format_numbers()
    {'bound': '0.6667'}
    """

    numbers: dict[str, Value]
    note: str

    def format_numbers(self) -> dict[str, str]:
        """Return each number as text, by its label."""
        # Equal precision preserves order, so a mean below its bound never shows above it.
        is_simulated = any(isinstance(v, Estimate) and not v.exact for v in self.numbers.values())
        digits = 3 if is_simulated else 4
        return {label: _format_value(value, digits) for label, value in self.numbers.items()}

    def select_numbers(self, labels: Sequence[str]) -> Readout:
        """Return a copy with only the numbers in `labels`."""
        for label in set(labels) - self.numbers.keys():
            raise ValueError(
                f"`numbers` and `headline` must be read-out labels from {list(self.numbers)}; "
                f"got {label!r}."
            )
        return replace(self, numbers={label: self.numbers[label] for label in labels})


def _format_value(value: Value, digits: int) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Integral) and abs(int(value)) >= 10**digits:
        return f"{int(value):,}".replace("-", "−")
    if not isinstance(value, Estimate):
        return text.format_number(value, digits)
    if value.exact:
        return text.format_number(value.mean, digits)
    mean, low, high = (text.format_number(v, digits) for v in (value.mean, value.low, value.high))
    return f"{mean} [{low}, {high}]"
