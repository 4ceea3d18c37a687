"""Plots of a learner's function beside the reference, for the verdict of a code exercise."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from course_lib.display import Demo, plot_lines
from course_lib.display.number_parser import format_answer

type Arguments = tuple[Any, ...]
type Evaluator = Callable[[Arguments], np.ndarray]  # the result as floats, or NaN if there is none

LEARNER_LABEL, REFERENCE_LABEL = "yours", "expected"
PREFERRED_PARAMETERS = ("etas", "x")  # the course's names for a schedule and for a prox's input
POINT_COUNTS = (7, 13, 25, 49)  # each grid contains the previous one
TIME_BUDGET_SECONDS = 0.5  # after which the grid is not refined
MIN_SEQUENCE_LENGTH = 4  # a shorter sequence is easier to read as numbers


@dataclass(frozen=True)
class Comparison:
    """The test cases of an exercise, and the two functions to evaluate on variations of them."""

    names: list[str]  # of the parameters
    cases: Sequence[Arguments]
    failing_cases: Sequence[Arguments]
    evaluate_learner: Evaluator
    evaluate_reference: Evaluator

    @property
    def candidate_cases(self) -> Sequence[Arguments]:
        return self.failing_cases or self.cases


def plot_comparison(comparison: Comparison, parameter: str = "") -> Demo | None:
    """Plot both functions, or return None if no plot suits the exercise.

    A sequence result is plotted against its index. A scalar result is plotted against `parameter`,
    which by default is chosen from the reference's signature.
    """
    if comparison.evaluate_reference(comparison.cases[-1]).size != 1:
        return _plot_sequences(comparison)
    parameter = parameter or _choose_parameter(comparison)
    if not parameter:
        return None
    index = comparison.names.index(parameter)
    values = [case[index] for case in comparison.cases]
    if all(map(_is_sequence, values)):
        return _plot_prefixes(comparison, index)
    if all(map(_is_number, values)):
        return _plot_sweep(comparison, index)
    return None


def _is_number(value: object) -> bool:
    return isinstance(value, (int, float, np.integer, np.floating))


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _choose_parameter(comparison: Comparison) -> str:
    """Return a preferred parameter, or else the first that takes varying non-integer values."""
    if preferred := [name for name in PREFERRED_PARAMETERS if name in comparison.names]:
        return preferred[0]
    for name, values in zip(comparison.names, zip(*comparison.cases, strict=True), strict=True):
        is_numeric = all(map(_is_number, values))
        if is_numeric and len(set(values)) > 1 and any(value % 1 for value in values):
            return name
    return ""


def _plot_sequences(comparison: Comparison) -> Demo | None:
    case = max(comparison.candidate_cases, key=lambda c: comparison.evaluate_reference(c).size)
    expected, actual = comparison.evaluate_reference(case), comparison.evaluate_learner(case)
    if expected.ndim != 1 or len(expected) < MIN_SEQUENCE_LENGTH or actual.shape != expected.shape:
        return None
    title = _format_title(comparison, case)
    return _draw_curves(np.arange(len(expected)), actual, expected, "index in the result", title)


def _plot_prefixes(comparison: Comparison, index: int) -> Demo | None:
    """Plot the result for each prefix of argument `index`, and of all that always have its length."""
    case = max(comparison.candidate_cases, key=lambda case: len(case[index]))
    if len(case[index]) < MIN_SEQUENCE_LENGTH:
        return None
    is_truncated = [
        all(_is_sequence(c[i]) and len(c[i]) == len(c[index]) for c in comparison.cases)
        for i in range(len(case))
    ]

    def build_arguments(length: float) -> Arguments:
        pairs = zip(case, is_truncated, strict=True)
        return tuple(value[: int(length)] if is_cut else value for value, is_cut in pairs)

    grids = [np.linspace(1, len(case[index]), count).round() for count in POINT_COUNTS]
    xlabel = f"number of entries of {comparison.names[index]} used"
    return _plot_on_grids(
        comparison, build_arguments, grids, xlabel, _format_title(comparison, case)
    )


def _plot_sweep(comparison: Comparison, index: int) -> Demo | None:
    """Plot the result as argument `index` varies over the range that the cases cover."""
    case, values = comparison.candidate_cases[0], [case[index] for case in comparison.cases]
    low, high = float(min(values)), float(max(values))
    if not 0 < high - low < np.inf:
        return None
    is_integer = all(isinstance(value, Integral) for value in values)

    def build_arguments(x: float) -> Arguments:
        return *case[:index], int(x) if is_integer else x, *case[index + 1 :]

    # The case's own value is included, since the function may be wrong at that point alone.
    grids = [np.append(np.linspace(low, high, count), case[index]) for count in POINT_COUNTS]
    grids = [grid.round() if is_integer else grid for grid in grids]
    title = _format_title(comparison, case, varying_index=index)
    return _plot_on_grids(comparison, build_arguments, grids, comparison.names[index], title)


def _plot_on_grids(
    comparison: Comparison,
    build_arguments: Callable[[float], Arguments],
    grids: list[np.ndarray],
    xlabel: str,
    title: str,
) -> Demo | None:
    """Evaluate both functions on each of `grids` in turn, until the time budget is spent."""
    points: dict[float, tuple[float, float]] = {}
    deadline = time.monotonic() + TIME_BUDGET_SECONDS
    for grid in grids:
        for x in sorted(set(grid.tolist()) - points.keys()):
            expected = _get_scalar(comparison.evaluate_reference(build_arguments(x)))
            if np.isfinite(expected):  # otherwise `x` is outside the exercise's domain
                points[x] = _get_scalar(comparison.evaluate_learner(build_arguments(x))), expected
        if time.monotonic() > deadline:
            break
    if len(points) < 2:
        return None
    xs = sorted(points)
    actual_values, expected_values = np.transpose([points[x] for x in xs])
    return _draw_curves(np.array(xs), actual_values, expected_values, xlabel, title)


def _get_scalar(result: np.ndarray) -> float:
    return result.item() if result.size == 1 else np.nan


def _format_title(comparison: Comparison, case: Arguments, varying_index: int | None = None) -> str:
    """Return a title that names the scalar arguments of `case` that the plot holds fixed."""
    fixed = [
        f"{name} = {format_answer(case[index])}"
        for index, name in enumerate(comparison.names)
        if index != varying_index and _is_number(case[index])
    ]
    scope = "on a long test input"
    if varying_index is not None:
        scope = f"as {comparison.names[varying_index]} varies"
    return f"Your function {scope}" + (f", with {', '.join(fixed)}" if fixed else "")


def _draw_curves(
    x: np.ndarray, actual: np.ndarray, expected: np.ndarray, xlabel: str, title: str
) -> Demo | None:
    if not np.isfinite(actual).any():
        return None
    curves = {REFERENCE_LABEL: expected, LEARNER_LABEL: actual}
    return plot_lines(x, curves, xlabel=xlabel, ylabel="result", title=title, dots=[LEARNER_LABEL])
