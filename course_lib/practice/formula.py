"""The question that grades a typed formula, by its values at seeded points."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from course_lib.display.expressions.parser import parse_expression
from course_lib.display.expressions.tokens import GREEK_LETTERS
from course_lib.display.expressions.tree import (
    Expression,
    UndefinedValueError,
    Variable,
    convert_to_tex,
    evaluate_expression,
)
from course_lib.display.session import MarkdownRenderer
from course_lib.practice.marking import DisplayableQuestion
from course_lib.practice.question import Verdict
from course_lib.practice.state import NumberState

type Point = dict[str, float]  # a value for each variable

POINT_COUNT, MAX_DRAW_COUNT = 30, 1000
RELATIVE_TOLERANCE = 1e-9
COUNT_NAMES = "n", "T", "b", "d", "m"  # sampled above 1, as counts are
COUNT_RANGE, DEFAULT_RANGE = (1.5, 60.0), (0.05, 5.0)
VARIABLE_NAME = re.compile(rf"([a-zA-Z]|{'|'.join(GREEK_LETTERS)})(_[a-zA-Z0-9]+)?")


@dataclass(frozen=True, kw_only=True)
class Formula(DisplayableQuestion):
    r"""A question whose answer is a formula, which the learner types.

    Any form is right that equals `answer`, to a relative error of 1e-9, at 30 seeded points where
    `answer` is defined. The verdict shows how the input was read.

    Parameters
    ----------
    title, prompt, solution : str
        The question's name, what it asks, and the worked solution.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    answer : str
        The expected formula, in the syntax that learners type.
    variables : sequence of str
        The symbols that may occur: letters or names of Greek letters, with optional subscripts, such
        as "eta_0". The counts n, T, b, d and m range over [1.5, 60], and the others over [0.05, 5].
    mistakes : sequence of (str, str), optional
        The formula that each common error gives, and its feedback.
    former_options : dict of str to str, optional
        If this replaces a `MultipleChoice` with the same `id`, the formula for each of its option
        ids, so that a saved choice keeps its verdict.

    Raises
    ------
    ValueError
        If a variable's name is invalid, a formula cannot be read, or a mistake equals `answer`.

    Examples
    --------
    >>> from course_lib.practice import Formula
    >>> bound = Formula(
    ...     title="The bound",
    ...     prompt=r"Bound the stability of $T$ steps of size $\eta$.",
    ...     answer="2 L^2 eta T / n",
    ...     variables=["L", "eta", "T", "n"],
    ...     mistakes=[("2 L eta T / n", "That bounds the distance.")],
    ...     solution="Sum the steps.",
    ... )
    >>> [bound.mark(text).status for text in (r"\frac{2L^2\eta T}{n}", "2LηT/n", "1/2n")]
    ['right', 'wrong', 'unreadable']
    """

    answer: str
    variables: Sequence[str]
    mistakes: Sequence[tuple[str, str]] = ()
    former_options: Mapping[str, str] = field(default_factory=dict)

    kind = "formula"

    def __post_init__(self) -> None:
        """Validate the variables and the formulas."""
        super().__post_init__()
        if isinstance(self.variables, str) or not all(map(VARIABLE_NAME.fullmatch, self.variables)):
            raise ValueError(
                "`variables` must list letters or names of Greek letters, with optional subscripts, "
                f"as in ['L', 'eta_0']; got {self.variables!r}."
            )
        for text in (self.answer, *self.former_options.values()):
            self._parse_declared(text)
        for text, _ in self.mistakes:
            if self._is_equivalent(self._parse_declared(text), self._expected):
                raise ValueError(f"Each of `mistakes` must differ from `answer`; got {text!r}.")

    def _parse_declared(self, text: str) -> Expression:
        try:
            return parse_expression(text, self.variables)
        except ValueError as error:
            raise ValueError(
                f"Cannot read the formula {text!r} of {self.title!r}. {error}"
            ) from None

    @cached_property
    def _expected(self) -> Expression:
        return self._parse_declared(self.answer)

    @cached_property
    def _points(self) -> list[Point]:
        """Log-uniform points at which `answer` is defined."""
        rng, points = random.Random(0), []
        for _ in range(MAX_DRAW_COUNT):
            ranges = {
                name: COUNT_RANGE if name in COUNT_NAMES else DEFAULT_RANGE
                for name in self.variables
            }
            point = {
                name: low * (high / low) ** rng.random() for name, (low, high) in ranges.items()
            }
            if math.isfinite(_evaluate_or_nan(self._expected, point)):
                points.append(point)
            if len(points) == POINT_COUNT:
                return points
        raise ValueError(
            f"`answer` must be defined for typical positive values; got {self.answer!r}."
        )

    def describe_answer(self) -> str:
        """Return the expected answer as text, for the fingerprint."""
        return convert_to_tex(self._expected)

    def create_state(self, render_markdown: MarkdownRenderer = str) -> FormulaState:
        """Create the state of a new panel."""
        return FormulaState(self, render_markdown)

    @property
    def tolerance(self) -> str:
        """A sentence that tells the learner what to type."""
        symbols = ", ".join(self.variables)
        return f"Type a formula in {symbols}, with ^ for a power. Any equivalent form counts."

    def parse_saved_answer(self, saved: Any) -> str | None:
        """Convert `saved`, which is {"formula": text} or a former option's id, to a formula."""
        if isinstance(saved, dict) and isinstance(saved.get("formula"), str):
            return saved["formula"]
        return self.former_options.get(saved) if isinstance(saved, str) else None

    def grade_answer(self, answer: str) -> Verdict:
        """Grade the saved text `answer`."""
        return self.mark(answer)

    def mark(self, typed: str) -> Verdict:
        """Grade an answer, without saving it.

        Parameters
        ----------
        typed : str
            The learner's input: plain text, Python, Unicode or TeX.

        Returns
        -------
        Verdict
            Its `status` is "right", "wrong", "unreadable" or "not attempted".
        """
        if not typed.strip():
            return Verdict("not attempted", "Type a formula first.")
        try:
            expression = parse_expression(typed, self.variables)
        except ValueError as error:
            return Verdict("unreadable", str(error))
        reading = f"Your formula reads $\\displaystyle {convert_to_tex(expression)}$."
        if self._is_equivalent(expression, self._expected):
            return Verdict("right", reading)
        return Verdict("wrong", f"{reading} {self._diagnose_error(expression)}")

    def _is_equivalent(self, first: Expression, second: Expression) -> bool:
        pairs = [
            (_evaluate_or_nan(first, point), _evaluate_or_nan(second, point))
            for point in self._points
        ]
        defined = [(a, b) for a, b in pairs if math.isfinite(b)]
        return bool(defined) and all(_are_close(a, b) for a, b in defined)

    def _diagnose_error(self, expression: Expression) -> str:
        """Return the feedback for a declared mistake, or say which variables enter wrongly."""
        for text, feedback in self.mistakes:
            if self._is_equivalent(expression, self._parse_declared(text)):
                return feedback

        def compute_ratio(point: Point) -> float:
            return _evaluate_or_nan(expression, point) / (
                _evaluate_or_nan(self._expected, point) or math.nan
            )

        ratios = [compute_ratio(point) for point in self._points]
        if not all(math.isfinite(ratio) and ratio for ratio in ratios):
            return "Check your working, or open a hint."
        wrong_symbols = [
            f"${convert_to_tex(Variable(name)).strip()}$"
            for name in self.variables
            if not all(
                _are_close(compute_ratio(point | {name: 1.01 * point[name]}), ratio)
                for point, ratio in zip(self._points, ratios, strict=True)
            )
        ]
        if not wrong_symbols:
            return "Every symbol enters correctly, but the constant factor or its sign is wrong."
        if len(wrong_symbols) > 2:
            return "Check your working, or open a hint."
        return f"Check how it depends on {' and on '.join(wrong_symbols)}."


class FormulaState(NumberState):
    """Saves a formula in an object, so that it cannot be taken for a former option's id."""

    def save_answer(self, answer: Any, prefix: str = "") -> None:
        """Save `answer`, as a draft if there is a `prefix`."""
        super().save_answer(answer if prefix else {"formula": answer}, prefix)


def _evaluate_or_nan(expression: Expression, point: Point) -> float:
    try:
        return float(evaluate_expression(expression, point))
    except UndefinedValueError:
        return math.nan


def _are_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=RELATIVE_TOLERANCE, abs_tol=1e-13)
