"""A question that the learner answers in their own words, and then grades against a rubric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from course_lib.display.events import Event
from course_lib.display.html import render_html
from course_lib.display.markup import render_button
from course_lib.display.session import MarkdownRenderer
from course_lib.practice.marking import DisplayableQuestion, pad_markdown
from course_lib.practice.question import Verdict, assign_option_ids
from course_lib.practice.state import QuestionState, render_option_button
from course_lib.practice.storage.answers import DRAFT_PREFIX

MAX_TEXT_LENGTH = 10_000  # characters


class WrittenAnswer(NamedTuple):
    """What the learner has saved: text and rubric points, or else a former option."""

    text: str = ""
    point_ids: tuple[str, ...] = ()
    former_option_id: str = ""


@dataclass(frozen=True, kw_only=True)
class OpenAnswer(DisplayableQuestion):
    """An open question. The learner saves an answer, and then compares it with a model and a rubric.

    It is right once the learner has ticked every point of the rubric.

    Parameters
    ----------
    title, prompt, solution : str
        The question's name, what it asks, and the model answer.
    hints : sequence of str, optional
        A hint, and then a stronger one.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    rubric : sequence of str
        The points that a complete answer makes.
    option_ids : str, optional
        One stable id for each point, separated by spaces. Without them, rewording a point unticks it.
    former_options : dict of str to (str, bool), optional
        If this replaces a `MultipleChoice` with the same `id`, the text of each of its options and
        whether it was right, by option id, so that a saved choice keeps its verdict.

    Raises
    ------
    ValueError
        If `rubric` is empty, or `option_ids` does not have one distinct id for each point.

    Examples
    --------
    >>> from course_lib.practice import OpenAnswer
    >>> closed = OpenAnswer(
    ...     title="Closedness",
    ...     prompt="Why must $C$ be closed?",
    ...     rubric=["The minimum is attained.", "It can fail on an open interval."],
    ...     option_ids="attained example",
    ...     solution="Otherwise the proximal step may not exist.",
    ... )
    >>> saved = {"text": "So that the prox exists.", "points": ["attained"]}
    >>> closed.grade_answer(closed.parse_saved_answer(saved)).status
    'incomplete'
    """

    rubric: Sequence[str]
    option_ids: str = ""
    former_options: Mapping[str, tuple[str, bool]] = field(default_factory=dict)

    kind = "open"

    def __post_init__(self) -> None:
        """Validate `rubric` and `option_ids`."""
        super().__post_init__()
        if isinstance(self.rubric, str) or not self.points_by_id:
            raise ValueError(f"`rubric` must be a list of at least one point; got {self.rubric!r}.")

    @cached_property
    def points_by_id(self) -> dict[str, str]:
        """The text of each point of the rubric."""
        return assign_option_ids(self.option_ids, self.rubric)

    def create_state(self, render_markdown: MarkdownRenderer = str) -> OpenAnswerState:
        """Create the state of a new panel."""
        return OpenAnswerState(self, render_markdown)

    def format_solution(self) -> str:
        """Return the model answer and the rubric, in Markdown."""
        points = "".join(f"\n- {point}" for point in self.rubric)
        return f"{self.solution}\n\nA full answer makes these points.\n{points}"

    def as_markdown(self) -> str:
        """Return the static version of the question, for a reader without a kernel."""
        instruction = "Write your answer before you unfold the solution."
        return "\n\n".join([self.heading, instruction, self.render_help(pad_markdown)])

    def parse_saved_answer(self, saved: Any) -> WrittenAnswer | None:
        """Convert `saved`, which is {"text": …, "points": […]} or a former option's id."""
        match saved:
            case {"text": str(text), "points": list(point_ids)}:
                return WrittenAnswer(
                    text, tuple(name for name in self.points_by_id if name in point_ids)
                )
            case str(option_id) if option_id in self.former_options:
                return WrittenAnswer(former_option_id=option_id)
        return None

    def grade_answer(self, answer: WrittenAnswer) -> Verdict:
        """Grade a result of `parse_saved_answer`, by the points that the learner has ticked."""
        if answer.former_option_id:
            text, is_right = self.former_options[answer.former_option_id]
            message = f"You chose this from a list: “{text}” Now answer in your own words."
            return Verdict("right" if is_right else "wrong", message)
        ticked_count, point_count = len(answer.point_ids), len(self.rubric)
        if ticked_count == point_count:
            return Verdict("right", "By your own marking, the answer is complete.")
        return Verdict(
            "incomplete",
            f"You have ticked {ticked_count} of the {point_count} points. "
            "Add any that are missing to your answer, and save it again.",
        )


class OpenAnswerState(QuestionState):
    """A text area. Saving it reveals the model answer, and a toggle for each point of the rubric."""

    question: OpenAnswer
    rejection: Verdict | None = None  # why the last submission was not saved

    @property
    def written(self) -> WrittenAnswer:
        """The saved answer, or an empty one."""
        return self.answer or WrittenAnswer()

    def handle_event(self, event: Event) -> None:
        """Save a draft, the text, or a tick."""
        if event["type"] == "choose" and self.written.text:
            self._save_written(self.written.text, set(self.written.point_ids) ^ {event["name"]})
        elif event["type"] in ("draft", "answer"):
            text = str(event["value"])
            if event["type"] == "answer":
                self._submit_text(text.strip())
            self.save_answer(None if text.strip() == self.written.text else text, DRAFT_PREFIX)

    def _submit_text(self, text: str) -> None:
        self.rejection = None
        if not text:
            self.rejection = Verdict("not attempted", "Write your answer first.")
        elif len(text) > MAX_TEXT_LENGTH:
            message = (
                f"That is longer than {MAX_TEXT_LENGTH} characters. Shorten it, and save again."
            )
            self.rejection = Verdict("unreadable", message)
        else:
            self._save_written(text, set(self.written.point_ids))

    def _save_written(self, text: str, point_ids: set[str]) -> None:
        points = [name for name in self.question.points_by_id if name in point_ids]
        self.save_answer({"text": text, "points": points})

    def render_entry(self) -> str:
        """Render the text area and, once an answer is saved, the model answer and the rubric."""
        draft = self.load_answer(DRAFT_PREFIX)
        text = draft if isinstance(draft, str) else self.written.text
        # HTML drops a newline directly after the start tag, so one is added to keep the text's own.
        area = t'<textarea data-event="answer" rows="6">\n{text}</textarea>'
        button = render_button("check", "", "Save and compare")
        advice = "Plain words will do. If you work on paper, outline your steps here."
        entry = t"<label>Your answer {area}</label><div>{button:safe}</div><small>{advice}</small>"
        return render_html(entry) + (self._render_rubric() if self.written.text else "")

    def _render_rubric(self) -> str:
        model = self.render_markdown(f"**A model answer.** {self.question.solution}")
        toggles = "".join(
            render_option_button(
                point_id,
                "✓" if point_id in self.written.point_ids else "",
                self.render_markdown(text),
                is_selected=point_id in self.written.point_ids,
            )
            for point_id, text in self.question.points_by_id.items()
        )
        instruction = "Tick each point that your own answer makes."
        return render_html(t"<section>{model:safe}</section><p>{instruction}</p>{toggles:safe}")

    def render_feedback(self) -> str:
        """Render why the text was not saved, or else the verdict."""
        return (
            self._render_verdict(self.rejection, "")
            if self.rejection
            else super().render_feedback()
        )

    def render_help(self) -> str:
        """Render the hints and the solution, until the model answer is in view."""
        return "" if self.written.text else super().render_help()
