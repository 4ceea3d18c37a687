"""The control that `add_sliders` creates for each parameter, from any sequence of values."""

import math
import re
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from course_lib.display.controls import Choice, Control, Slider, remove_rounding_noise
from course_lib.display.text import convert_to_label, escape_label

MAX_VALUE_COUNT = 10_000
MAX_NAME_LENGTH = 40


@dataclass(frozen=True)
class NumberSlider(Slider):
    """A slider that shows its values to `digits` significant figures."""

    digits: int = 4

    def format_value(self, value: Any) -> str:
        is_integer = isinstance(value, int) or (value.is_integer() and abs(value) < 1e9)
        return (str(int(value)) if is_integer else f"{value:.{self.digits}g}").replace("-", "−")


@dataclass(frozen=True)
class ObjectChoice(Choice):
    """A list of arbitrary `objects`. Settings and links hold their names, which are the `values`."""

    objects: dict[str, Any] = field(default_factory=dict)

    def format_value(self, value: Any) -> str:
        return convert_to_label(value)

    def find_value(self, value: Any, settings: dict[str, Any]) -> Any:
        """Return the name of `value`, which is a name or an object, or raise LookupError."""
        if isinstance(value, str) and value in self.objects:
            return value
        return _find_name(self.objects, value)


def create_control(name: str, values: Any, default: Any) -> Control:
    """Return a slider for numbers, or a list for other `values`, that starts at `default` if it can."""
    if isinstance(values, str | bytes) or not np.iterable(values):
        raise ValueError(
            f"`{name}` must be a sequence of values, such as [1, 2, 5] or np.linspace(0, 1, 11); got "
            f"{reprlib.repr(values)}. To fix its value, make it the function's default."
        )
    items = [_convert_scalar(item) for item in islice(values, MAX_VALUE_COUNT + 1)]
    if not 1 <= len(items) <= MAX_VALUE_COUNT:
        count = "more" if items else "none"
        raise ValueError(f"`{name}` must have 1 to {MAX_VALUE_COUNT:,} values; got {count}.")
    label, default = escape_label(name), _convert_scalar(default)
    if isinstance(values, Mapping):
        objects = _assign_names(items, values.values())
    elif len(items) > 1 and all(map(_is_finite_number, items)):
        if isinstance(values, tuple) and len(items) == 3 and 0 < items[2] < items[1] > items[0]:
            raise ValueError(
                f"`{name}={values}` is ambiguous. For a range write np.arange{values}, and for "
                f"these three values write {items}."
            )
        is_unordered = isinstance(values, set | frozenset)
        return _create_slider(label, sorted(items) if is_unordered else items, default)
    else:
        if isinstance(values, set | frozenset):  # the order of iteration differs between runs
            items.sort(key=_format_name)
        objects = _assign_names(items, items)
    try:
        start = _find_name(objects, default)
    except LookupError:
        start = next(iter(objects))
    return ObjectChoice(label, list(objects), start, objects)


def _create_slider(label: str, numbers: list[float], default: Any) -> Slider:
    numbers = list(dict.fromkeys(remove_rounding_noise(numbers)))
    start = numbers[(len(numbers) - 1) // 2]
    if _is_finite_number(default):
        start = next((number for number in numbers if math.isclose(number, default)), default)
        if start not in numbers:
            numbers = sorted([*numbers, start], reverse=numbers[0] > numbers[-1])
    # The fewest digits that distinguish the values, and that show each one's integer part.
    min_digits = min(9, max(4, len(str(int(max(map(abs, numbers)))))))
    for digits in range(min_digits, 18):
        slider = NumberSlider(label, numbers, start, digits)
        if len(set(map(slider.format_value, numbers))) == len(numbers):
            break
    return slider


def _convert_scalar(value: Any) -> Any:
    """Convert a NumPy scalar to Python's type, whose integers cannot overflow."""
    if isinstance(value, np.floating):
        return float(str(value))  # a float32's 0.1 stays 0.1
    return value.item() if isinstance(value, np.generic) else value


def _is_finite_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308


def _assign_names(keys: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    objects: dict[str, Any] = {}
    for number, (key, value) in enumerate(zip(keys, values, strict=True), start=1):
        name = _format_name(key)
        objects[f"{name} ({number})" if name in objects else name] = value
    return objects


def _find_name(objects: dict[str, Any], target: Any) -> str:
    """Return the name of the object that is `target`, or else of one that prints the same."""
    for name, value in objects.items():
        if value is target:
            return name
    for name, value in objects.items():
        if _format_name(value) == _format_name(target) != "<lambda>":
            return name
    raise LookupError


def _format_name(value: Any) -> str:
    """Return a name that is the same in every run and runtime, so that links can hold it."""
    value = _convert_scalar(value)
    if isinstance(value, str):
        return value
    if isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim):
        name = f"({', '.join(map(_format_name, value[:MAX_NAME_LENGTH]))})"
    elif isinstance(value, float):
        name = f"{value:.6g}"
    else:
        name = " ".join(str(getattr(value, "__name__", value)).split())
        if re.search(r"\b0x[0-9a-fA-F]+", name):  # a memory address
            name = type(value).__name__
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[: MAX_NAME_LENGTH - 1]}…"
