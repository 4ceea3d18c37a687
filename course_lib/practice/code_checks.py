"""Code exercises: the learner's function is graded by calling it on test cases."""

import builtins
import copy
import inspect
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from course_lib.display.demo import Demo
from course_lib.display.number_parser import format_answer
from course_lib.display.session import MarkdownRenderer
from course_lib.display.watchdog import ResourceLimitExceeded, TruncatedOutput, call_with_limits
from course_lib.practice.code_plots import Comparison, plot_comparison
from course_lib.practice.marking import DisplayableQuestion
from course_lib.practice.question import Verdict
from course_lib.practice.state import CodeState
from course_lib.practice.storage.answers import get_answer_store
from course_lib.practice.storage.saved_answers import load_answer, save_answer
from course_lib.theory.samples import Sample

type Function = Callable[..., Any]
type Arguments = tuple[Any, ...]

INTERRUPTIONS = ResourceLimitExceeded, KeyboardInterrupt, MemoryError


@dataclass(frozen=True, repr=False)
class PlottedVerdict(Verdict):
    """A verdict that is displayed with `plot` below it."""

    plot: Demo = field(kw_only=True, compare=False)

    def _ipython_display_(self) -> None:
        verdict = Verdict(**{name: value for name, value in vars(self).items() if name != "plot"})
        vars(builtins)["display"](verdict, self.plot)  # both IPython and the site define it


@dataclass(frozen=True, kw_only=True)
class Code(DisplayableQuestion):
    """An exercise in which the learner writes a function, and passes it to `check`.

    Parameters
    ----------
    title, prompt, solution : str
        The question's name, what it asks, and the worked solution.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    reference : callable
        A right implementation, which gives the expected results. Its source is displayed as the
        solution, so the only global names that it may use are `np` and `cl`.
    cases : callable
        ``cases(rng)`` yields tuples of arguments, the simplest first.
    mistakes : sequence of (callable, str), optional
        Each common wrong implementation, and its feedback.
    judge : callable, optional
        Replaces the comparison with `reference` where many results are right.
        ``judge(result, *arguments)`` returns None for a right result, and otherwise a description
        of the expected one.
    plot : bool or str, default True
        Whether a check plots the learner's results beside the expected ones, or the name of the
        parameter to plot them against. A number varies over its range in `cases`, and a sequence
        grows by one entry at a time. By default that parameter is `etas`, or `x`, or else the first
        that takes fractional values. A function that returns a sequence is plotted against the
        index. An exercise with a `judge` has no plot.

    Raises
    ------
    ValueError
        If `plot` is a name that is not a parameter of `reference`.

    Examples
    --------
    >>> from course_lib.practice.code_checks import Code
    >>> def compute_budget(eta, T):
    ...     return eta * T
    >>> budget = Code(
    ...     title="Budget",
    ...     prompt="Return the sum of `T` steps of size `eta`.",
    ...     reference=compute_budget,
    ...     cases=lambda rng: [(0.5, 4), (rng.random(), 10)],
    ...     solution="The terms are equal.",
    ... )
    >>> budget.check(lambda eta, T: sum([eta] * T))
    ✓ Right. Your function passed on all 2 inputs.
    """

    reference: Function
    cases: Callable[[np.random.Generator], Iterable[Arguments]]
    mistakes: Sequence[tuple[Function, str]] = ()
    judge: Callable[..., str | None] | None = None
    plot: bool | str = True

    kind = "code"

    def __post_init__(self) -> None:
        """Validate `plot`."""
        super().__post_init__()
        if isinstance(self.plot, bool) or self.reference is None:  # None if built from JSON
            return
        if self.plot not in (names := list(inspect.signature(self.reference).parameters)):
            raise ValueError(f"`plot` must be True, False or one of {names}; got {self.plot!r}.")

    def create_state(self, render_markdown: MarkdownRenderer = str) -> CodeState:
        """Create the state of a new panel."""
        return CodeState(self, render_markdown)

    def grade_answer(self, answer: str) -> Verdict:
        """Grade `answer`, which is the saved status of a check: saved code is never executed."""
        if answer == "right":
            return Verdict("right", "Your function has passed its check.")
        return Verdict("wrong", "Your function has not passed its check yet.")

    def format_solution(self) -> str:
        """Return the source of `reference` and then `solution`, in Markdown."""
        return f"```python\n{inspect.getsource(self.reference)}```\n\n{self.solution}"

    def check(self, function: Function) -> Verdict:
        """Grade a function, and save the status. A later failure does not replace a pass.

        Parameters
        ----------
        function : callable
            The learner's implementation. Each call has a time limit and a memory limit.

        Returns
        -------
        Verdict
            If it is wrong, its `evidence` has the first failing input and both results. If it has
            a plot, that is its attribute `plot`.
        """
        cases = list(self.cases(np.random.default_rng(0)))
        verdict, results = self._grade_function(function, cases)
        if verdict.status != "right" and load_answer(self) == "right":
            verdict = replace(verdict, note="Your earlier pass still counts.")
        elif verdict.status in ("right", "wrong"):
            save_answer(self, verdict.status)
        verdict = replace(verdict, warning=get_answer_store().save_error)
        plot = self._plot_function(function, cases, results) if results else None
        return PlottedVerdict(**vars(verdict), plot=plot) if plot else verdict

    def _grade_function(
        self, function: Function, cases: list[Arguments]
    ) -> tuple[Verdict, list[Any]]:
        """Return the verdict, and the results for `cases` if they were all compared."""
        if not callable(function):
            message = "Pass the function itself: its name, with no parentheses."
            return Verdict("unreadable", message), []
        results, printed = [], []
        for arguments in cases:
            output = TruncatedOutput()  # otherwise every case would print above the verdict
            try:
                with redirect_stdout(output):
                    results.append(call_with_limits(_call_with_copies, function, arguments))
            except NotImplementedError:
                results.append(None)
            except (Exception, SystemExit, ResourceLimitExceeded, KeyboardInterrupt) as error:
                case_text = self._describe_case(arguments, output.getvalue())
                return _grade_error(error, case_text + _format_error_line(error, function)), []
            printed.append(output.getvalue())
        if all(result is None or result is ... for result in results):
            if printed[0]:
                message = "Your function prints, but returns no result. Use `return`."
                return Verdict("wrong", message, self._describe_case(cases[0], printed[0])), []
            message = "Make the function return its result, then run again."
            return Verdict("not attempted", message), []

        for arguments, result, text in zip(cases, results, printed, strict=True):
            if expected := self._describe_mismatch(result, arguments):
                evidence = self._describe_case(arguments, text)
                evidence += f"returned  {_format_value(result)}\nexpected  {expected}"
                return Verdict("wrong", self._diagnose_mistake(cases, results), evidence), results
        return Verdict("right", f"Your function passed on all {len(cases)} inputs."), results

    def _plot_function(
        self, function: Function, cases: list[Arguments], results: list[Any]
    ) -> Demo | None:
        if self.judge or not self.plot:  # with a judge, a right result may differ from `reference`
            return None
        pairs = zip(cases, results, strict=True)
        comparison = Comparison(
            names=list(inspect.signature(self.reference).parameters),
            cases=cases,
            failing_cases=[case for case, result in pairs if self._describe_mismatch(result, case)],
            evaluate_learner=partial(_evaluate_quietly, function),
            evaluate_reference=partial(_evaluate_quietly, self.reference),
        )
        try:
            return plot_comparison(comparison, "" if self.plot is True else self.plot)
        except INTERRUPTIONS:  # the verdict is already saved, and does not depend on the plot
            return None

    def _describe_mismatch(self, result: Any, arguments: Arguments) -> str | None:
        """Return a description of the expected result, or None if `result` is right."""
        if self.judge:
            return self.judge(result, *arguments)
        expected = _call_with_copies(self.reference, arguments)
        return None if are_close(result, expected) else _format_value(expected)

    def _diagnose_mistake(self, cases: list[Arguments], results: list[Any]) -> str:
        for mistake, diagnosis in self.mistakes:
            mistaken_results = (_call_with_copies(mistake, arguments) for arguments in cases)
            if all(map(are_close, results, mistaken_results, strict=True)):
                return diagnosis
        return "Here is an input on which it fails."

    def _describe_case(self, arguments: Arguments, printed: str) -> str:
        names = inspect.signature(self.reference).parameters
        pairs = (
            f"{name} = {_format_value(value)}" for name, value in zip(names, arguments, strict=True)
        )
        lines = ["input     " + "\n          ".join(pairs)]
        lines += [f"printed   {line[:200]}" for line in printed.splitlines()[:20]]
        return "\n".join(lines) + "\n"


def convert_to_float_array(result: Any) -> np.ndarray | None:
    """Return `result` as an array of floats, or None if it is not numeric and real."""
    try:
        array = np.asarray(result)
        return None if array.dtype.kind in "USc" else array.astype(float)
    except TypeError, ValueError, OverflowError:
        return None


def are_close(result: Any, expected: Any) -> bool:
    """Compare up to rounding error, ignoring the container type and axes of length 1."""
    actual_array, expected_array = convert_to_float_array(result), convert_to_float_array(expected)
    if (
        actual_array is None
        or expected_array is None
        or actual_array.squeeze().shape != expected_array.squeeze().shape
    ):
        return False
    if _has_integer_type(expected):
        # Compare Python integers, because a float holds integers exactly only up to 2**53.
        values = np.ravel(result if _has_integer_type(result) else actual_array).tolist()
        pairs = zip(values, np.ravel(expected).tolist(), strict=True)
        return all(abs(a - b) <= min(1e-6 + 1e-5 * abs(b), 0.01) for a, b in pairs)
    return np.allclose(actual_array.squeeze(), expected_array.squeeze(), rtol=1e-5, atol=1e-6)


def _has_integer_type(value: Any) -> bool:
    return all(isinstance(item, int) for item in np.ravel(value).tolist())


def _call_with_copies(function: Function, arguments: Arguments) -> Any:
    result = function(*copy.deepcopy(arguments))  # `function` may mutate its arguments
    return list(islice(result, 100_000)) if isinstance(result, Iterator) else result


def _evaluate_quietly(function: Function, arguments: Arguments) -> np.ndarray:
    """Call `function` within the limits, discarding its output. Return floats, or NaN on an error."""
    output = TruncatedOutput()
    try:
        with redirect_stdout(output), warnings.catch_warnings(action="ignore"):
            result = call_with_limits(_call_with_copies, function, arguments)
    except INTERRUPTIONS:
        raise
    except Exception, SystemExit:
        result = np.nan
    array = convert_to_float_array(result)
    return np.array(np.nan) if array is None else array.squeeze()


def _grade_error(error: BaseException, evidence: str) -> Verdict:
    if isinstance(error, INTERRUPTIONS):  # the function may be correct but slow, so not "wrong"
        advice = "Does every loop come to an end? If so, make it do less work."
        message = f"Your function {_describe_interruption(error)}. {advice}"
        return Verdict("stopped", message, evidence)
    evidence += f"{type(error).__name__}: {error}"[:400]
    return Verdict("wrong", "Your function raised an exception.", evidence)


def _describe_interruption(error: BaseException) -> str:
    if isinstance(error, ResourceLimitExceeded):
        return str(error)
    return "ran out of memory" if isinstance(error, MemoryError) else "was interrupted"


def _format_error_line(error: BaseException, function: Function) -> str:
    """Format the innermost line of the traceback that is in the source file of `function`."""
    source_file = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == source_file]
    return "".join(f"line {frame.lineno}    {frame.line}\n" for frame in frames[-1:])


def _format_value(value: Any) -> str:
    if isinstance(value, np.random.Generator):
        return "a NumPy random generator"
    if isinstance(value, Sample):
        return f"Sample({_format_value(value.features)}, {_format_value(value.targets)})"
    if isinstance(value, Integral) and abs(int(value)) < 10**200:
        return str(int(value))
    numbers = None if value is None else convert_to_float_array(value)
    if numbers is None:
        return repr(value)[:200]
    formatter: Any = {"float": format_answer}
    text = np.array2string(numbers, separator=", ", threshold=30, formatter=formatter)
    return " ".join(text.split())
