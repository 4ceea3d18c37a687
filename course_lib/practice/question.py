"""The base classes of questions, and the result of grading. All text is Markdown with $math$."""

import hashlib
import importlib
import pkgutil
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from course_lib.display.html import render_html
from course_lib.display.session import MarkdownRenderer
from course_lib.display.text import punctuate_title
from course_lib.practice.storage.answers import get_answer_store
from course_lib.practice.storage.fingerprint import Fingerprint, Option
from course_lib.practice.storage.location import CellLocation, get_current_cell

type VerdictStatus = Literal[
    "not attempted", "unreadable", "stopped", "incomplete", "wrong", "right"
]
type Disclosure = tuple[str, str]  # the summary text and the HTML content of a <details> element

HEADLINES = {
    "not attempted": "○ Not attempted.",
    "unreadable": "? Not marked.",
    "stopped": "? Not marked.",
    "incomplete": "◐ Not complete.",
    "wrong": "✗ Not right.",
    "right": "✓ Right.",
}
HINT_LABELS = ("Hint", "Stronger hint")
LESSON_TOPICS = [
    module.name for module in pkgutil.iter_modules([Path(__file__).with_name("lessons")])
]


@dataclass(frozen=True)
class Verdict:
    """The result of grading an answer.

    Parameters
    ----------
    status : str
        One of the keys of `HEADLINES`, such as "right" or "wrong".
    message : str
        The feedback, in Markdown. It must not contain the learner's input.
    evidence : str, optional
        The learner's input and its results. It is always displayed as plain text.
    note : str, optional
        Plain text that says whether an earlier answer still counts.
    warning : str, optional
        Plain text that says why the answer was not saved.
    """

    status: VerdictStatus
    message: str
    evidence: str = ""
    note: str = ""
    warning: str = ""

    @property
    def headline(self) -> str:
        """The status as the learner reads it."""
        return HEADLINES[self.status]

    def __repr__(self) -> str:
        lines = [f"{self.headline} {self.message}", self.evidence, self.note, self.warning]
        return "\n".join(filter(None, lines)).strip()

    def _repr_markdown_(self) -> str:
        # An indented block is always literal, whereas `literal` could close a fenced one.
        literal = "\n".join(filter(None, [self.evidence, self.note, self.warning]))
        block = "".join(f"\n    {line}" for line in literal.splitlines())
        return f"**{self.headline}** {self.message}\n{block}"

    def as_html(self, render_markdown: MarkdownRenderer, answer_text: str = "") -> str:
        """Render the verdict, with `answer_text` echoed above it if that is not empty."""
        echo = t"<p>Your answer: <code>{answer_text}</code></p>" if answer_text else ""
        message = render_markdown(f"**{self.headline}** {self.message}")
        evidence = t'<pre tabindex="0">{self.evidence}</pre>' if self.evidence else ""
        note = t"<p>{self.note}</p>" if self.note else ""
        warning = t'<p class="sgd-objection">{self.warning}</p>' if self.warning else ""
        content = t"{echo}{message:safe}{evidence}{note}{warning}"
        classes = f"sgd-verdict sgd-{self.status.replace(' ', '-')}"
        return render_html(t'<div role="status" class="{classes}">{content}</div>')


@dataclass(frozen=True, kw_only=True)
class Question:
    """The base class of every kind of question.

    A subclass sets `kind` and overrides `grade_answer`. If its saved answer is not a string, it
    also overrides `parse_saved_answer`.

    Parameters
    ----------
    title, prompt : str
        The question's name, and what it asks.
    hints : sequence of str, optional
        At most two: a hint, and then a stronger one.
    solution : str
        The worked solution.
    id : str, optional
        A stable name, with which the question keeps its saved answers when it is rewritten.
    """

    title: str
    prompt: str
    hints: Sequence[str] = ()
    solution: str
    id: str = ""
    location: CellLocation | None = field(default=None, init=False, repr=False, compare=False)

    kind: ClassVar[str] = "question"

    def __post_init__(self) -> None:
        """Validate `hints`."""
        if isinstance(self.hints, str):
            raise ValueError(
                f"`hints` must be a list of strings; got the string {self.hints!r}. "
                "Put it in square brackets."
            )
        if len(self.hints) > len(HINT_LABELS):
            raise ValueError(
                f"`hints` must have at most {len(HINT_LABELS)} items, a hint and a stronger one; got "
                f"{len(self.hints)} in {self.title!r}. Merge some, or move one to `solution`."
            )

    def bind_location(self, location: CellLocation | None = None) -> Self:
        """Return a copy that belongs to `location`, by default the running cell."""
        if self.is_shipped or self.location:
            return self
        bound = copy(self)
        object.__setattr__(bound, "location", location or get_current_cell())
        return bound

    @property
    def is_shipped(self) -> bool:
        """Whether this object is a question of one of the course's lessons."""
        return find_shipped_question(self.id) is self

    @property
    def _legacy_name(self) -> str:
        return self.id or compute_text_digest(
            " ".join([self.title, self.prompt, *self.options, self.solution])
        )

    @property
    def key(self) -> str:
        """The id of its saved answer. A lesson's question has the same one in every course."""
        if self.is_shipped:
            return self.id
        notebook_name = (self.location or get_current_cell()).notebook_name
        return get_answer_store().qualify_id(f"question:{notebook_name}:{self.content_digest}")

    @property
    def legacy_key(self) -> str:
        """The id of its records that have no fingerprint. Empty if a shipped question has that id."""
        if find_shipped_question(self.id):
            return ""
        topic, dot, _ = self.id.partition(".")
        return (
            self.id
            if dot and topic in LESSON_TOPICS
            else get_answer_store().qualify_id(self._legacy_name)
        )

    @property
    def fingerprint(self) -> Fingerprint:
        """The location and content that are saved with an answer."""
        location = self.location or get_current_cell()
        return Fingerprint(location.notebook_name, location.cell_id, *self._content)

    @cached_property
    def _content(self) -> tuple[str, str, str, str, str, str, tuple[Option, ...]]:
        texts = self.kind, self.id, self.title, self.prompt, self.solution
        return *texts, self.describe_answer(), self.describe_options()

    @cached_property
    def content_digest(self) -> str:
        """A digest of the content that does not depend on the options' ids or order."""
        return compute_text_digest(repr([*self._content[:-1], sorted(self.options)]))

    def describe_answer(self) -> str:
        """Return the expected answer as text, for the fingerprint."""
        return ""

    def describe_options(self) -> tuple[Option, ...]:
        """Return the options, for the fingerprint."""
        return ()

    @property
    def heading(self) -> str:
        """The title and the prompt, in Markdown."""
        return f"**{punctuate_title(self.title)}** {self.prompt}"

    @property
    def options(self) -> list[str]:
        """The text of each option, in display order."""
        return []

    @property
    def tolerance(self) -> str:
        """A sentence that tells the learner how exact an answer must be."""
        return ""

    def format_solution(self) -> str:
        """Return the solution as it is displayed, in Markdown."""
        return self.solution

    def render_hints(self, render_markdown: MarkdownRenderer) -> list[Disclosure]:
        """Return the summary and the HTML of each hint."""
        return list(zip(HINT_LABELS, map(render_markdown, self.hints), strict=False))

    def render_help(self, render_markdown: MarkdownRenderer, suffix_html: str = "") -> str:
        """Render the hints, then the solution and `suffix_html`, as nested <details> elements."""
        solution = "Solution", render_markdown(self.format_solution()) + suffix_html
        return render_nested_details([*self.render_hints(render_markdown), solution])

    def parse_saved_answer(self, saved: Any) -> Any:
        """Convert `saved` to the form that `grade_answer` takes, or to None if it is invalid."""
        return saved if isinstance(saved, str) else None

    def grade_answer(self, answer: Any) -> Verdict | None:
        """Grade a result of `parse_saved_answer`. Return None if `answer` is unfinished."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class OptionsQuestion(Question):
    """A question that is answered by selecting options, whose ids are saved.

    Parameters
    ----------
    option_ids : str, optional
        One id for each option, in source order, separated by spaces. By default, an option's id is
        the digest of its text.
    """

    option_ids: str = ""

    def __post_init__(self) -> None:
        """Validate `option_ids`."""
        super().__post_init__()
        assign_option_ids(self.option_ids, self.source_options)

    @property
    def source_options(self) -> list[str]:
        """The text of each option, in source order. `options` has them in display order."""
        raise NotImplementedError

    @cached_property
    def options_by_id(self) -> dict[str, str]:
        """The text of each option by its id, in source order."""
        return assign_option_ids(self.option_ids, self.source_options)

    def get_option_id(self, option: str) -> str:
        """Return the id of the option whose text is `option`."""
        return list(self.options_by_id)[self.source_options.index(option)]

    def describe_options(self) -> tuple[Option, ...]:
        """Return the options, for the fingerprint."""
        return tuple(Option(option_id, text) for option_id, text in self.options_by_id.items())

    def parse_saved_answer(self, saved: Any) -> Any:
        """Convert `saved` to a list of option ids, or to None if any item is unknown."""
        # A record may also name an option by the digest of its text, or by its 1-based index.
        ids = {
            compute_text_digest(text): option_id for option_id, text in self.options_by_id.items()
        }
        ids |= {
            str(i): self.get_option_id(text) for i, text in enumerate(self.source_options, start=1)
        }
        ids |= {option_id: option_id for option_id in self.options_by_id}
        if isinstance(saved, list) and all(isinstance(s, str) and s in ids for s in saved):
            return [ids[reference] for reference in saved]
        return None


def assign_option_ids(option_ids: str, texts: Sequence[str]) -> dict[str, str]:
    """Return each of `texts` by its id in `option_ids`, or by its digest if that is empty."""
    ids = option_ids.split()
    if ids and not len(ids) == len(set(ids)) == len(texts):
        raise ValueError(
            f"`option_ids` must be {len(texts)} distinct ids, separated by spaces; "
            f"got {option_ids!r}."
        )
    return dict(zip(ids or map(compute_text_digest, texts), texts, strict=True))


def find_shipped_question(question_id: str) -> Question | None:
    """Return the lesson's question whose id is `question_id`, or None."""
    topic, _, name = question_id.partition(".")
    if topic not in LESSON_TOPICS:
        return None
    question = getattr(importlib.import_module(f"course_lib.practice.lessons.{topic}"), name, None)
    return question if isinstance(question, Question) else None


def render_nested_details(disclosures: list[Disclosure]) -> str:
    """Render each of `disclosures` as a <details> element inside the previous one."""
    opening_tags = (
        render_html(t"<details><summary>{summary}</summary>{content:safe}")
        for summary, content in disclosures
    )
    return "".join(opening_tags) + "</details>" * len(disclosures)


def compute_text_digest(text: str) -> str:
    """Return eight hexadecimal digits that identify `text`, ignoring differences in whitespace."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:8]


def get_option_letter(index: int) -> str:
    """Return "A" for index 0, "B" for index 1, and so on."""
    return chr(ord("A") + index)
