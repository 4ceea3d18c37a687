"""The controls that a demo can declare."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from course_lib.display import text
from course_lib.display.expressions.parser import read_arithmetic
from course_lib.theory.arrays import Array

type Settings = dict[str, Any]  # the keyword arguments of a demo's drawing function


@dataclass(frozen=True)
class Control:
    """An input with a finite list of values, so that each worked example is reached exactly."""

    label: str
    values: Any  # any iterable, which becomes a sequence
    start: Any

    def __post_init__(self) -> None:
        if isinstance(self.values, np.ndarray):
            object.__setattr__(self, "values", remove_rounding_noise(self.values.tolist()))
        elif not isinstance(self.values, Sequence):
            object.__setattr__(self, "values", list(self.values))

    def get_values(self, settings: Settings) -> Sequence[Any]:
        """Return the values that are available at `settings`."""
        return self.values

    def find_value(self, value: Any, settings: Settings) -> Any:
        """Return the available value that equals `value` up to rounding, or raise LookupError."""
        values = self.get_values(settings)
        if value in values:
            return values[values.index(value)]
        for option in values if isinstance(value, float) else ():
            if isinstance(option, int | float) and math.isclose(option, value):
                return option
        raise LookupError

    def format_value(self, value: Any) -> str:
        """Return `value` as a label."""
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        return text.format_number(value, 8) if is_number else str(value)


class Slider(Control):
    """A slider over a list of numbers, with a box in which to type one.

    Parameters
    ----------
    label : str
        Text above the slider.
    values : sequence or ndarray of numbers
        The value at each position, from left to right.
    start : number
        The default, which is one of `values`.

    Examples
    --------
    >>> from course_lib.display import Slider
    >>> Slider("step size η", [0.1, 0.25, 0.5], 0.1).parse_value("1/4", {})
    0.25
    """

    def parse_value(self, input_text: str, settings: Settings) -> Any:
        """Return the available value that `input_text` denotes.

        Parameters
        ----------
        input_text : str
            The content of the number box: a number, or arithmetic such as `1/sqrt(16)`.
        settings : dict
            The demo's current settings.

        Returns
        -------
        number
            One of the slider's values.

        Raises
        ------
        ValueError
            If no value matches. The message is for the learner, and names the nearest values.
        """
        value, values = float(read_arithmetic(input_text)[0]), self.get_values(settings)
        nearest = min(values, key=lambda option: abs(option - value))
        if math.isclose(nearest, value) or self.format_value(nearest) == self.format_value(value):
            return nearest
        if min(values) < value < max(values):
            below = self.format_value(max(option for option in values if option < value))
            above = self.format_value(min(option for option in values if option > value))
            advice = f"The nearest values on offer are {below} and {above}"
        else:
            low, high = self.format_value(min(values)), self.format_value(max(values))
            advice = f"It runs from {low} to {high}"
        raise ValueError(f"It cannot be {self.format_value(value)}. {advice}.")


class Choice(Control):
    """A drop-down list.

    Parameters
    ----------
    label : str
        Text beside the list.
    values : sequence of str, bool or numbers
        The options, in order.
    start : str, bool or number
        The default, which is one of `values`.

    Examples
    --------
    >>> from course_lib.display import Choice
    >>> Choice("loss", ["hinge", "logistic"], "hinge").start
    'hinge'
    """


class Timeline(Slider):
    """A slider over the steps 1 to `last`, with playback buttons.

    Parameters
    ----------
    label : str
        Text above the slider.
    last : int or callable
        The last step, or a function that computes it from the settings that its parameters name.
    start : int, optional
        The default step. If omitted, it is the last.

    Examples
    --------
    >>> from course_lib.display import Timeline
    >>> Timeline("step t", lambda T: T).get_values({"T": 20})
    range(1, 21)
    """

    def __init__(
        self, label: str, last: int | Callable[..., int], start: int | None = None
    ) -> None:
        super().__init__(label, (), start)
        self.last = last

    def get_values(self, settings: Settings) -> Sequence[int]:
        """Return the steps that are available at `settings`."""
        last = call_with_settings(self.last, settings) if callable(self.last) else self.last
        return range(1, last + 1)


@dataclass(frozen=True)
class Handle:
    """A draggable point, which replaces the sliders of the settings that it changes.

    A drag selects the sliders' values whose position is nearest to the pointer, so worked examples
    are still reached exactly.

    Parameters
    ----------
    label : str
        Accessible name, by which a `Stop` also refers to the handle.
    moves : tuple of str
        Names of the one or two sliders that it changes.
    at : callable, optional
        Computes the position (x, y) from the settings that its parameters name. Those in `moves`
        are passed as arrays. If omitted, the two settings in `moves` are the coordinates.
    panel : int, default 0
        Index of its panel.
    picks : bool, default False
        Whether a click anywhere in the panel moves the handle there.

    Examples
    --------
    >>> import numpy as np
    >>> from course_lib.display import Handle
    >>> handle = Handle("the start", ("w",), at=lambda w: (w, w**2))
    >>> handle.compute_positions({}, [np.array([1, 2, 3])])
    (array([1, 2, 3]), array([1, 4, 9]))
    """

    label: str
    moves: tuple[str, ...]
    at: Callable[..., Any] | None = None
    panel: int = 0
    picks: bool = False

    def compute_positions(self, settings: Settings, values: Sequence[Array]) -> tuple[Array, ...]:
        """Return the arrays x and y for `values`, which has one array for each name in `moves`."""
        changes = dict(zip(self.moves, values, strict=True))
        x, y = call_with_settings(self.at, settings | changes) if self.at else values
        return tuple(np.broadcast_arrays(x, y, values[0])[:2])


def call_with_settings(function: Callable[..., Any], settings: Settings) -> Any:
    """Call `function` with the entries of `settings` that its parameters name."""
    return function(**{name: settings[name] for name in inspect.signature(function).parameters})


def remove_rounding_noise(values: Sequence[Any]) -> list[Any]:
    """Replace each float that is a short decimal but for rounding error, such as 0.1 + 0.2, by that."""
    cleaned = list(values)
    for i, value in enumerate(values):
        if not isinstance(value, float):
            continue
        if math.isclose(rounded := float(f"{value:.8g}"), value, rel_tol=1e-11):
            cleaned[i] = rounded + 0.0
        if 0 < i < len(values) - 1 and value * value < -1e-22 * values[i - 1] * values[i + 1]:
            cleaned[i] = 0.0  # it is negligible, and between values of opposite signs
    return cleaned


def create_linear_values(low: float, high: float, step: float) -> list[float]:
    """Return low, low + step, …, high, without floating-point rounding error.

    Parameters
    ----------
    low, high : float
        The first and last values.
    step : float
        The difference between consecutive values.

    Returns
    -------
    list of float
        The values, each rounded to ten decimal places.

    Examples
    --------
    >>> from course_lib.display import create_linear_values
    >>> create_linear_values(0.1, 0.4, 0.1)
    [0.1, 0.2, 0.3, 0.4]
    """
    return [round(low + i * step, 10) + 0.0 for i in range(round((high - low) / step) + 1)]


def create_log_values(low: float, high: float) -> list[Any]:
    """Return round numbers that are spaced about evenly on a logarithmic scale.

    Parameters
    ----------
    low, high : int or float
        Positive, inclusive limits.

    Returns
    -------
    list of int or float
        Powers of ten times 1, 1.5, 2, 3, 4, 5 and 7. Only the integers, if `low` is an `int`.

    Examples
    --------
    >>> from course_lib.display import create_log_values
    >>> create_log_values(1, 20)
    [1, 2, 3, 4, 5, 7, 10, 15, 20]
    """
    exponents = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    candidates = [float(f"{m}e{e}") for e in exponents for m in (1, 1.5, 2, 3, 4, 5, 7)]
    values = [value for value in candidates if low <= value <= high]
    if isinstance(low, int):
        return [int(value) for value in values if value.is_integer()]
    return values
