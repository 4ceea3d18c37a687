"""The kinds of question, and how each is graded. All text is Markdown with $math$."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

from course_lib.display.expressions.parser import read_arithmetic
from course_lib.display.expressions.tree import convert_to_tex
from course_lib.display.number_parser import format_answer
from course_lib.display.session import Displayable, MarkdownRenderer
from course_lib.practice.question import (
    OptionsQuestion,
    Question,
    Verdict,
    get_option_letter,
    render_nested_details,
)
from course_lib.practice.state import (
    ChoiceState,
    NumberState,
    OrderState,
    ProofState,
    QuestionState,
)
from course_lib.practice.storage.fingerprint import Option

TOLERANCE = 0.01  # relative
MAX_ROUNDING_ERROR = 1e-6  # absolute, in a whole number that was computed in floating point


class DisplayableQuestion(Question, Displayable):
    """A question that is displayed as a panel when it is the value of a cell."""

    def create_state(self, render_markdown: MarkdownRenderer = str) -> QuestionState:
        """Create the state of a new panel."""
        return QuestionState(self, render_markdown)

    def _ipython_display_(self) -> None:
        # A host may call `create_state` after the cell has finished, when its location is unknown.
        Displayable._ipython_display_(self.bind_location())

    def as_markdown(self) -> str:
        """Return the static version of the question, for a reader without a kernel."""
        options = [f"**{get_option_letter(i)}.** {text}" for i, text in enumerate(self.options)]
        return "\n\n".join([self.heading, *options, self.render_help(pad_markdown)])


@dataclass(frozen=True, kw_only=True)
class Number(DisplayableQuestion):
    """A question whose answer is one number, which the learner types.

    A value x is right if |x - answer| <= 0.01 |answer|, or if it equals `answer` rounded to two
    significant figures.

    Parameters
    ----------
    title, prompt, solution : str
        The question's name, what it asks, and the worked solution.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    answer : float
        The expected value.
    mistakes : sequence of (float, str), optional
        The value that each common error gives, and its feedback.
    whole : bool, default False
        Whether the answer is an integer, which must be exact.
    also : sequence of float, optional
        Other forms of the answer that are accepted, such as a percentage of the bound.

    Examples
    --------
    >>> from course_lib.practice.marking import Number
    >>> budget = Number(
    ...     title="Budget",
    ...     prompt="What is the sum of 20 steps of size $0.1$?",
    ...     answer=2,
    ...     mistakes=[(0.1, "That is one step.")],
    ...     solution="Multiply 20 by 0.1.",
    ... )
    >>> budget.mark("1/10")
    ✗ Not right. That is one step.
    """

    answer: float
    mistakes: Sequence[tuple[float, str]] = ()
    whole: bool = False
    also: Sequence[float] = ()

    kind = "number"

    def describe_answer(self) -> str:
        """Return the expected answer as text, for the fingerprint."""
        return format_answer(self.answer)  # further digits can differ between platforms

    def create_state(self, render_markdown: MarkdownRenderer = str) -> NumberState:
        """Create the state of a new panel."""
        return NumberState(self, render_markdown)

    def grade_answer(self, answer: str) -> Verdict:
        """Grade the saved text `answer`."""
        return self.mark(answer)

    @property
    def tolerance(self) -> str:
        """A sentence that tells the learner how exact an answer must be."""
        if self.whole:
            return "The answer is a whole number."
        return f"Within {TOLERANCE:.0%} counts, and so does rounding to two significant figures."

    def mark(self, typed: str | float) -> Verdict:
        """Grade an answer, without saving it.

        Parameters
        ----------
        typed : str or float
            The learner's input, in any form that `read_number` accepts, or arithmetic such as
            `2*3^2*0.2/40`.

        Returns
        -------
        Verdict
            Its `status` is "right", "wrong", "unreadable" or "not attempted".
        """
        text = str(typed)
        if not text.strip():
            return Verdict("not attempted", "Type a number first.")
        try:
            value, expression = read_arithmetic(text)
        except ValueError as error:
            return Verdict("unreadable", str(error))
        verdict = self._grade_value(Fraction(value) if self.whole else float(value))
        if expression is None:
            return verdict
        tex = f"\\displaystyle {convert_to_tex(expression)}"
        reading = f"Your calculation reads ${tex}$, which is {format_answer(float(value))}."
        return replace(verdict, message=f"{reading} {verdict.message}")

    def _grade_value(self, value: Any) -> Verdict:
        if any(self._is_match(value, expected) for expected in (self.answer, *self.also)):
            return Verdict("right", f"The answer is {format_answer(self.answer)}.")
        for mistake, diagnosis in self.mistakes:
            if self._is_match(value, mistake):
                return Verdict("wrong", diagnosis)
        if self.whole and not value.is_integer():  # it may be an unrounded answer or mistake
            advice = "The answer is a whole number. Which way must you round?"
            target, diagnosis = min(
                [(self.answer, advice), *self.mistakes],
                key=lambda candidate: _compute_distance(value, candidate[0]),
            )
            if _compute_distance(value, target) < 1:
                return Verdict("wrong", diagnosis)
        direction = "large" if value > _convert_to_builtin(self.answer) else "small"
        return Verdict("wrong", f"That is too {direction}. Check your working, or open a hint.")

    def is_diagnostic(self) -> bool:
        """Return whether `answer` and all `mistakes` remain distinct after rounding."""
        values = sorted([self.answer, *(mistake for mistake, _ in self.mistakes)])
        if self.whole:
            return all(b - a > MAX_ROUNDING_ERROR for a, b in pairwise(values))
        return not any(math.isclose(a, b, rel_tol=0.1) for a, b in pairwise(values))

    def _is_match(self, value: Any, target: float) -> bool:
        if self.whole:
            error_bound = max(MAX_ROUNDING_ERROR, min(4 * math.ulp(target), 0.25))
            if isinstance(target, Integral):
                error_bound = MAX_ROUNDING_ERROR
            return _compute_distance(value, target) <= error_bound
        # Perturb `target` in both directions, so that 0.125 may be rounded to 0.12 or to 0.13.
        rounded = [float(f"{target * factor:.2g}") for factor in (1 - 1e-9, 1 + 1e-9)]
        is_near = abs(value - target) <= TOLERANCE * abs(target) * (1 + 1e-9)
        return is_near or any(math.isclose(value, r) for r in rounded)


@dataclass(frozen=True, kw_only=True)
class MultipleChoice(OptionsQuestion, DisplayableQuestion):
    """A question with one right option, and feedback for each wrong one.

    Parameters
    ----------
    title, prompt, solution : str
        The question's name, what it asks, and the worked solution.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    right : str
        The text of the right option.
    wrong : dict of str to str
        The text of each wrong option, and its feedback.
    in_order : sequence of str, optional
        All options in display order. By default they are shuffled, with `prompt` as the seed.
    option_ids : str, optional
        One stable id for each option (those of `in_order`, or else `right` and then `wrong`),
        in that order, separated by spaces.

    Raises
    ------
    ValueError
        If `option_ids` does not have one distinct id for each option.

    Examples
    --------
    >>> from course_lib.practice.marking import MultipleChoice
    >>> halving = MultipleChoice(
    ...     title="Halving",
    ...     prompt="Which change halves the bound?",
    ...     right="Twice the data",
    ...     wrong={"Twice the steps": "That doubles the budget."},
    ...     solution="The bound is proportional to $1/n$.",
    ... )
    >>> halving.mark("Twice the steps")
    ✗ Not right. That doubles the budget.
    """

    right: str
    wrong: dict[str, str]
    in_order: Sequence[str] = ()

    kind = "choice"

    def describe_answer(self) -> str:
        """Return the expected answer as text, for the fingerprint."""
        return self.right

    def describe_options(self) -> tuple[Option, ...]:
        """Return the options with their roles and feedback, for the fingerprint."""
        return tuple(
            Option(option_id, text, "right", self.solution)
            if text == self.right
            else Option(option_id, text, "wrong", self.wrong.get(text, ""))
            for option_id, text in self.options_by_id.items()
        )

    def create_state(self, render_markdown: MarkdownRenderer = str) -> ChoiceState:
        """Create the state of a new panel."""
        return ChoiceState(self, render_markdown)

    def parse_saved_answer(self, saved: Any) -> str | None:
        """Convert `saved` to an option id, or to None if it names no option."""
        option_ids = super().parse_saved_answer([saved])
        return option_ids[0] if option_ids else None

    def grade_answer(self, answer: str) -> Verdict:
        """Grade the option whose id is `answer`."""
        return self.mark(self.options_by_id[answer])

    @property
    def source_options(self) -> list[str]:
        """The text of each option, in source order."""
        return list(self.in_order) or [self.right, *self.wrong]

    @cached_property
    def options(self) -> list[str]:
        """The text of each option, in display order."""
        return list(self.in_order) or _shuffle_items(self.source_options, self.prompt)

    def mark(self, option: str) -> Verdict:
        """Grade an answer, without saving it.

        Parameters
        ----------
        option : str
            The text of the selected option.

        Returns
        -------
        Verdict
            Its `message` is the solution, or the feedback for `option`.
        """
        if option == self.right:
            return Verdict("right", self.solution)
        return Verdict("wrong", self.wrong[option])

    def format_solution(self) -> str:
        """Return the solution with the options' letters, in Markdown."""
        return f"**{get_option_letter(self.options.index(self.right))}.** {self.solution}"


@dataclass(frozen=True, kw_only=True)
class Prediction(MultipleChoice):
    """A multiple choice that precedes a demo. The solution follows any answer, right or wrong.

    It takes the parameters of `MultipleChoice`, and `title` defaults to "Predict".

    Examples
    --------
    >>> from course_lib.practice.marking import Prediction
    >>> doubling = Prediction(
    ...     prompt="What does doubling $n$ do to the bound?",
    ...     right="It halves",
    ...     wrong={"Nothing": "A hit becomes less likely."},
    ...     in_order=["Nothing", "It halves"],
    ...     solution="The bound is proportional to $1/n$.",
    ... )
    >>> print(doubling.mark("Nothing").message)
    A hit becomes less likely.
    <BLANKLINE>
    The answer is **B**. The bound is proportional to $1/n$.
    """

    title: str = "Predict"

    def mark(self, option: str) -> Verdict:
        """Grade the text `option`, and append the solution to the feedback of a wrong one."""
        verdict = super().mark(option)
        if verdict.status == "right":
            return verdict
        letter = get_option_letter(self.options.index(self.right))
        return Verdict("wrong", f"{verdict.message}\n\nThe answer is **{letter}**. {self.solution}")


@dataclass(frozen=True)
class Step:
    """One step of an `Ordering`.

    Parameters
    ----------
    text : str
        What the step says.
    needs : sequence of int, optional
        The indices of the steps that it depends on, from 0.
    why : str, optional
        The feedback when it is placed before one of those.

    Examples
    --------
    >>> from course_lib.practice.marking import Step
    >>> Step("Take expectations.", needs=[0], why="There must be a bound to average.").needs
    [0]
    """

    text: str
    needs: Sequence[int] = ()
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class Ordering(OptionsQuestion, DisplayableQuestion):
    """Shuffled steps to sort. An order is right if each step follows those that it depends on.

    Parameters
    ----------
    title, prompt : str
        The question's name, and what it asks.
    steps : sequence of Step
        The steps in a right order, which is displayed as the solution.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    option_ids : str, optional
        One stable id for each step, separated by spaces.

    Raises
    ------
    ValueError
        If `option_ids` does not have one distinct id for each step.

    Examples
    --------
    >>> from course_lib.practice.marking import Ordering, Step
    >>> steps = [Step("Couple"), Step("Sum", needs=[0]), Step("Average", needs=[1])]
    >>> outline = Ordering(title="Outline", prompt="Sort the steps.", steps=steps)
    >>> outline.mark(["Couple", "Sum", "Average"])
    ✓ Right. Every step follows the steps that it uses.
    """

    steps: Sequence[Step]
    solution: str = ""

    kind = "ordering"

    def create_state(self, render_markdown: MarkdownRenderer = str) -> OrderState:
        """Create the state of a new panel."""
        return OrderState(self, render_markdown)

    def grade_answer(self, answer: list[str]) -> Verdict | None:
        """Grade the list of step ids `answer`. Return None until it has every step."""
        if len(answer) < len(self.steps):
            return None
        return self.mark([self.options_by_id[step_id] for step_id in answer])

    @property
    def source_options(self) -> list[str]:
        """The text of each option, in source order."""
        return [step.text for step in self.steps]

    @cached_property
    def options(self) -> list[str]:
        """The text of each option, in display order."""
        texts = self.source_options
        for attempt in range(100):
            options = _shuffle_items(texts, f"{self.prompt}{attempt}")
            preserved_pairs = set(pairwise(options)) & set(pairwise(texts))
            if self._find_misplaced_step(options) and not preserved_pairs:
                return options
        raise ValueError(
            f"`steps` must have a wrong order in which no step is followed by its successor; got "
            f"{len(texts)} steps without one. Add steps, or add to some step's `needs`."
        )

    def mark(self, order: Sequence[str]) -> Verdict:
        """Grade an answer, without saving it.

        Parameters
        ----------
        order : sequence of str
            The text of every step, in the learner's order.

        Returns
        -------
        Verdict
            If it is wrong, its `message` names the first step that precedes a dependency.
        """
        if sorted(order) != sorted(self.options):
            return Verdict("not attempted", "Use every step once.")
        if step := self._find_misplaced_step(order):
            letter = get_option_letter(self.options.index(step.text))
            return Verdict("wrong", f"Step {letter} comes too early. {step.why}")
        return Verdict("right", "Every step follows the steps that it uses.")

    def format_solution(self) -> str:
        """Return the solution with the options' letters, in Markdown."""
        return "\n".join(
            f"1. ({get_option_letter(self.options.index(s.text))}) {s.text}" for s in self.steps
        )

    def _find_misplaced_step(self, order: Sequence[str]) -> Step | None:
        steps_by_text = {step.text: step for step in self.steps}
        for index, text in enumerate(order):
            if any(self.steps[i].text not in order[:index] for i in steps_by_text[text].needs):
                return steps_by_text[text]
        return None


@dataclass(frozen=True, kw_only=True)
class Proof(OptionsQuestion, DisplayableQuestion):
    """A proof that the learner writes on paper, and grades against the solution and a rubric.

    Parameters
    ----------
    title, prompt, solution : str
        The question's name, what it asks, and the worked solution.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    rubric : sequence of str
        The points that a complete proof makes.
    option_ids : str, optional
        One stable id for each point, separated by spaces.

    Raises
    ------
    ValueError
        If `option_ids` does not have one distinct id for each point.

    Examples
    --------
    >>> from course_lib.practice.marking import Proof
    >>> induction = Proof(
    ...     title="Induction",
    ...     prompt="Prove the pathwise bound.",
    ...     rubric=["The base case", "The inductive step"],
    ...     option_ids="base step",
    ...     solution="The distance starts at 0, and grows only at a hit.",
    ... )
    >>> induction.grade_answer(["base"]).status
    'incomplete'
    """

    rubric: Sequence[str]

    kind = "proof"

    def create_state(self, render_markdown: MarkdownRenderer = str) -> ProofState:
        """Create the state of a new panel."""
        return ProofState(self, render_markdown)

    def as_markdown(self) -> str:
        """Return the static version of the question, for a reader without a kernel."""
        points = "".join(f"- {point}\n" for point in self.rubric)
        rubric = f"A full proof makes these points.\n\n{points}\n"
        return f"{self.heading}\n\n{self.render_help(pad_markdown, rubric)}"

    def render_help(self, render_markdown: MarkdownRenderer, suffix_html: str = "") -> str:
        """Render the solution beside the hints and not inside them, since grading requires it."""
        solution = "Solution and rubric", render_markdown(self.solution) + suffix_html
        hints = render_nested_details(self.render_hints(render_markdown))
        return hints + render_nested_details([solution])

    @property
    def source_options(self) -> list[str]:
        """The text of each option, in source order."""
        return list(self.rubric)

    @property
    def options(self) -> list[str]:
        """The text of each option, in display order."""
        return self.source_options

    @property
    def heading(self) -> str:
        """The title, the prompt and the instructions, in Markdown."""
        return f"{super().heading}\n\nWrite your proof on paper. Then unfold the solution, and mark it."

    def grade_answer(self, answer: list[str]) -> Verdict | None:
        """Grade the ids of the selected rubric points. Return None if there are none."""
        selected_count, point_count = len(set(answer)), len(self.rubric)
        if selected_count == point_count:
            return Verdict("right", "By your own marking, the proof is complete.")
        message = (
            f"You have {selected_count} of the {point_count} points. "
            "Add the others, or come back to it later."
        )
        return Verdict("incomplete", message) if selected_count else None


def false_step(
    *,
    title: str,
    claim: str,
    steps: dict[str, str | None],
    hints: Sequence[str] = (),
    solution: str,
    id: str = "",
    option_ids: str = "",
) -> MultipleChoice:
    """Create a multiple choice that asks for the first false step of an argument.

    Parameters
    ----------
    title : str
        The question's name.
    claim : str
        What the argument claims to show.
    steps : dict of str to str or None
        The text of each step, in order, and its feedback. The first false step has None.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    solution : str
        Why that step is false.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    option_ids : str, optional
        One stable id for each step, separated by spaces.

    Returns
    -------
    MultipleChoice
        Its options are the steps, in order.

    Examples
    --------
    >>> from course_lib.practice.marking import false_step
    >>> flaw = false_step(
    ...     title="Find the flaw",
    ...     claim="Squares determine numbers.",
    ...     steps={"1 and -1 have equal squares.": "Both are 1.", "So they are equal.": None},
    ...     hints=["Is squaring injective?"],
    ...     solution="Squaring loses the sign.",
    ... )
    >>> flaw.mark("So they are equal.")
    ✓ Right. Squaring loses the sign.
    """
    lines = list(steps)
    index = list(steps.values()).index(None)
    earlier = {line: f"That step is sound. {steps[line]}" for line in lines[:index]}
    later = {
        line: f"That is false, but not the first. {steps[line]}" for line in lines[index + 1 :]
    }
    return MultipleChoice(
        id=id,
        title=title,
        prompt=f"{claim} Which is the first false step?",
        right=lines[index],
        wrong=earlier | later,
        in_order=lines,
        hints=hints,
        solution=solution,
        option_ids=option_ids,
    )


def _convert_to_builtin(value: float) -> float:
    """Convert `value` to int or float, since `Fraction` rejects NumPy's scalars."""
    return int(value) if isinstance(value, Integral) else float(value)


def _compute_distance(value: Fraction, target: float) -> Fraction | float:
    """Return the exact distance between `value` and `target`."""
    return abs(value - Fraction(_convert_to_builtin(target))) if math.isfinite(target) else math.inf


def pad_markdown(markdown: str) -> str:
    """Surround `markdown` with blank lines, without which it is not parsed inside HTML."""
    return f"\n\n{markdown}\n\n"


def _shuffle_items(items: list[str], seed: str) -> list[str]:
    """Return `items` in an order determined by `seed`, so that stored outputs are reproducible."""
    rng = random.Random(seed)
    return sorted(items, key=lambda _: rng.random())
