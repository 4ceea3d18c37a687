"""The panel state of each kind of question. Answers are read from the store, so panels agree."""

from dataclasses import replace
from typing import Any

from course_lib.display.events import Event
from course_lib.display.html import render_html
from course_lib.display.markup import render_button
from course_lib.display.session import MarkdownRenderer, View
from course_lib.practice.question import (
    OptionsQuestion,
    Question,
    Verdict,
    compute_text_digest,
    get_option_letter,
    render_nested_details,
)
from course_lib.practice.storage.answers import DRAFT_PREFIX, get_answer_store
from course_lib.practice.storage.saved_answers import (
    get_removed_options,
    load_answer,
    register_question,
    save_answer,
)

MAX_INPUT_LENGTH = 200  # characters; longer input is truncated
MAX_ECHO_LENGTH = 80  # characters of the input that a verdict repeats
NO_VERDICT = '<div role="status"></div>'  # a live region must exist before its content changes


def render_option_button(option_id: str, badge: str, label_html: str, is_selected: bool) -> str:
    """Render the button of an option, whose label `label_html` is one paragraph."""
    label = label_html.strip().removeprefix("<p>").removesuffix("</p>")
    attributes = t' class="sgd-option" aria-pressed="{str(is_selected).lower()}"'
    content = render_html(t"<b>{badge}</b> <span>{label:safe}</span>")
    return render_button("choose", option_id, content, attributes)


class QuestionState:
    """A panel with the prompt, the help and the verdict. Subclasses add the input elements."""

    kind = "question"

    def __init__(self, question: Question, render_markdown: MarkdownRenderer) -> None:
        self.question, self.render_markdown = question.bind_location(), render_markdown
        register_question(self.question)

    def load_answer(self, prefix: str = "") -> Any:
        """Return the saved answer, or the draft if `prefix` is `DRAFT_PREFIX`."""
        return load_answer(self.question, prefix)

    def save_answer(self, answer: Any, prefix: str = "") -> None:
        """Save `answer`, as a draft if `prefix` is `DRAFT_PREFIX`. None withdraws it."""
        save_answer(self.question, answer, prefix)

    @property
    def answer(self) -> Any:
        """The parsed saved answer, or None."""
        return self.question.parse_saved_answer(self.load_answer())

    def handle_event(self, event: Event) -> None:
        pass

    def render_view(self) -> View:
        # A new key replaces the element, which collapses the help when the problem changes.
        key = compute_text_digest(self.question.prompt)
        return {
            "prompt": self.render_markdown(self.question.heading),
            "entry": self.render_entry(),
            "feedback": self.render_feedback(),
            "help": render_html(t'<div data-key="{key}">{self.render_help():safe}</div>'),
        }

    def render_entry(self) -> str:
        """Render the input elements."""
        return ""

    def render_help(self) -> str:
        return self.question.render_help(self.render_markdown)

    def format_answer(self) -> str:
        """Return the saved answer as plain text, for the verdict to echo."""
        return ""

    def render_feedback(self) -> str:
        verdict = None if self.answer is None else self.question.grade_answer(self.answer)
        return self._render_verdict(verdict, self.format_answer()) if verdict else NO_VERDICT

    def _render_verdict(self, verdict: Verdict, answer_text: str) -> str:
        verdict = replace(verdict, warning=get_answer_store().save_error)
        return verdict.as_html(self.render_markdown, answer_text)


class CodeState(QuestionState):
    """Displays only a saved pass. Every other verdict is the output of the cell with `check`."""

    def render_feedback(self) -> str:
        return super().render_feedback() if self.answer == "right" else NO_VERDICT


class NumberState(QuestionState):
    """A text box. Submitted input that parses is saved as the answer, and any other as a draft."""

    rejected: tuple[Verdict, str] | None = None  # the last submission, if it did not parse

    def handle_event(self, event: Event) -> None:
        if event["type"] not in ("draft", "answer"):
            return
        text = str(event["value"])[:MAX_INPUT_LENGTH]
        if event["type"] == "answer":
            verdict = self.question.grade_answer(text)
            if verdict and verdict.status in ("not attempted", "unreadable"):
                self.rejected = verdict, text.strip()
            else:
                self.rejected = None
                self.save_answer(text.strip())
        self.save_answer(None if text.strip() == (self.answer or "") else text, DRAFT_PREFIX)

    def render_entry(self) -> str:
        draft = self.load_answer(DRAFT_PREFIX)
        text = draft if isinstance(draft, str) else self.answer or ""
        attributes = t'value="{text}" autocomplete="off" spellcheck="false"'
        field = t'<label>Your answer <input type="text" data-event="answer" {attributes}></label>'
        button, key = render_button("check", "", "Check"), compute_text_digest(self.question.prompt)
        tolerance = t"<small>{self.question.tolerance}</small>"
        return render_html(t'<div data-key="{key}">{field}{button:safe}</div>{tolerance}')

    def format_answer(self) -> str:
        return (self.answer or "")[:MAX_ECHO_LENGTH]

    def render_feedback(self) -> str:
        if self.rejected is None:
            return super().render_feedback()
        verdict, text = self.rejected
        if self.answer:
            note = f"Your earlier answer, {self.format_answer()}, still stands."
            verdict = replace(verdict, note=note)
        return self._render_verdict(verdict, text[:MAX_ECHO_LENGTH])


class OptionsState(QuestionState):
    """A button for each option. Subclasses override `select_option`."""

    question: OptionsQuestion

    @property
    def selected_ids(self) -> list[str]:
        return self.answer or []

    def handle_event(self, event: Event) -> None:
        if event["type"] == "choose" and event["name"] in self.question.options_by_id:
            self.select_option(event["name"])

    def select_option(self, option_id: str) -> None:
        raise NotImplementedError

    def render_feedback(self) -> str:
        notice = "This option of your earlier answer has been changed or removed:"
        notices = [
            render_html(t"<p>{notice}</p><pre>{text}</pre>")
            for text in get_removed_options(self.question)
        ]
        return super().render_feedback() + "".join(notices)

    def get_badge(self, option_id: str) -> str:
        """Return the symbol that precedes the option's text."""
        text = self.question.options_by_id[option_id]
        return get_option_letter(self.question.options.index(text))

    def format_answer(self) -> str:
        return " → ".join(map(self.get_badge, self.selected_ids))

    def render_entry(self) -> str:
        buttons, selected_ids = [], self.selected_ids
        for option in self.question.options:
            option_id = self.question.get_option_id(option)
            badge, label_html = self.get_badge(option_id), self.render_markdown(option)
            buttons.append(
                render_option_button(option_id, badge, label_html, option_id in selected_ids)
            )
        return "".join(buttons)


class ChoiceState(OptionsState):
    """One option is selected at a time."""

    @property
    def selected_ids(self) -> list[str]:
        return [self.answer] if self.answer else []

    def select_option(self, option_id: str) -> None:
        self.save_answer(option_id)

    def render_help(self) -> str:
        """Render the help, without the solution if the verdict already includes it."""
        verdict = self.question.grade_answer(self.answer) if self.answer else None
        if verdict and verdict.message.endswith(self.question.solution):
            return render_nested_details(self.question.render_hints(self.render_markdown))
        return super().render_help()


class OrderState(OptionsState):
    """Each selected option is appended to the answer."""

    def handle_event(self, event: Event) -> None:
        if event["type"] == "undo":
            self.save_answer(self.selected_ids[:-1] or None)
        elif event["type"] == "restart":
            self.save_answer(None)
        else:
            super().handle_event(event)

    def select_option(self, option_id: str) -> None:
        if option_id not in self.selected_ids:
            self.save_answer([*self.selected_ids, option_id])

    def render_entry(self) -> str:
        order = t"<span>Press the steps in order. So far: <b>{self.format_answer()}</b></span>"
        buttons = render_button("undo", "", "Undo") + render_button("restart", "", "Start again")
        return super().render_entry() + render_html(t"<div>{order}{buttons:safe}</div>")


class ProofState(OptionsState):
    """Each rubric point is a toggle. The rubric reveals the proof, so it is inside the solution."""

    def select_option(self, option_id: str) -> None:
        selected_ids = set(self.selected_ids) ^ {option_id}
        self.save_answer([point for point in self.question.options_by_id if point in selected_ids])

    def get_badge(self, option_id: str) -> str:
        return "✓" if option_id in self.selected_ids else ""

    def format_answer(self) -> str:
        return ""

    def render_view(self) -> View:
        return super().render_view() | {"entry": "", "feedback": ""}

    def render_help(self) -> str:
        instruction = "<p>Tick each point that your proof makes.</p>"
        rubric = instruction + self.render_entry() + self.render_feedback()
        return self.question.render_help(self.render_markdown, rubric)
