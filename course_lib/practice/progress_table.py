"""The progress table: results of questions and generated problems, and a button to clear them."""

from string.templatelib import Template
from typing import Any

from course_lib.display.events import Event
from course_lib.display.html import render_html
from course_lib.display.markup import render_button
from course_lib.display.session import Displayable, MarkdownRenderer, View
from course_lib.practice.generated.attempts import PRACTICE_PREFIX, Attempt, list_attempts
from course_lib.practice.status import QuestionStatus, get_status
from course_lib.practice.storage.answers import (
    ANSWERS_FILE,
    CODE_PREFIX,
    COURSE_PREFIX,
    DRAFT_PREFIX,
    get_answer_store,
)
from course_lib.practice.syllabus import LessonEntry, get_lessons

MAX_LISTED_SEEDS = 3  # of a family's unsolved problems, the most recent first


class Progress(Displayable):
    """The displayable that `progress` returns."""

    def create_state(self, render_markdown: MarkdownRenderer) -> ProgressState:
        """Create the state of a new panel."""
        return ProgressState()

    def as_markdown(self) -> str:
        """Return the placeholder for a reader without a kernel."""
        return (
            "**Your progress.** This table lists the questions that are done, and those to revisit."
        )


def progress() -> Progress:
    """Create a table of the learner's results in every lesson, with a button that clears them.

    A second table has a row for each family of generated problems that the learner has tried.

    Returns
    -------
    Progress
        It is displayed as a panel when it is the value of a cell.

    Examples
    --------
    >>> from course_lib import practice
    >>> practice.progress().as_markdown()[:18]
    '**Your progress.**'
    """
    return Progress()


class ProgressState:
    """The panel state of the progress table."""

    kind = "progress"

    def __init__(self) -> None:
        self.is_confirming = False
        self.rendered_answers: dict[str, Any] | None = None  # the cache key of `table_html`
        self.table_html = ""

    def handle_event(self, event: Event) -> None:
        """Ask for confirmation, and clear the answers once it is given."""
        if event["type"] == "press":
            if self.is_confirming and event["name"] == "clear":
                _clear_answers()
            self.is_confirming = event["name"] == "ask"

    def render_view(self) -> View:
        """Render the table, the buttons and any storage error."""
        store = get_answer_store()
        answers = store.read()
        if answers != self.rendered_answers:  # a visible panel polls every few seconds
            self.rendered_answers, self.table_html = answers, _render_tables(answers)
        actions = render_button("press", "ask", "Start afresh")
        if self.is_confirming:
            actions = (
                render_button("press", "keep", "Keep my answers")
                + render_button("press", "clear", "Clear them")
                + "<span>This clears the answers in every lesson. Your code stays.</span>"
            )
        warning = store.save_error
        if line_count := store.unreadable_line_count:
            warning += f" Unreadable lines in {ANSWERS_FILE}, kept but not counted: {line_count}."
        entry = t'<div>{actions:safe}</div><p class="sgd-objection">{warning}</p>'
        return {"table": self.table_html, "entry": render_html(entry)}


def _render_tables(answers: dict[str, Any]) -> str:
    lesson_rows = [
        _render_lesson_row(lesson, answers) for lesson in get_lessons() if lesson.questions
    ]
    family_rows = [_render_family_row(*item) for item in list_attempts(answers).items()]
    html = _render_table(["Lesson", "Done", "To revisit", "Not tried"], lesson_rows)
    if family_rows:
        html += _render_table(["Generated problems", "Solved", "How it went"], family_rows)
    return html


def _render_table(columns: list[str], rows: list[str]) -> str:
    head = "".join(render_html(t'<th scope="col">{column}</th>') for column in columns)
    return render_html(
        t"<table><thead><tr>{head:safe}</tr></thead><tbody>{''.join(rows):safe}</tbody></table>"
    )


def _render_family_row(family: str, attempts: list[Attempt]) -> str:
    unsolved_seeds = [attempt.seed for attempt in reversed(attempts) if not attempt.is_right]
    sentences = []
    if first_time_count := sum(attempt.was_right_at_once for attempt in attempts):
        sentences.append(f"{first_time_count} right first time.")
    if unsolved_seeds:
        noun = "seed" if len(unsolved_seeds) == 1 else "seeds"
        seeds = ", ".join(map(str, unsolved_seeds[:MAX_LISTED_SEEDS]))
        hidden_count = len(unsolved_seeds) - MAX_LISTED_SEEDS
        suffix = f" and {hidden_count} more" if hidden_count > 0 else ""
        sentences.append(f"To revisit: {noun} {seeds}{suffix}.")
    count_cell = _build_count_cell(len(attempts) - len(unsolved_seeds), len(attempts))
    return render_html(
        t'<tr><th scope="row">{family}</th>{count_cell}<td>{" ".join(sentences)}</td></tr>'
    )


def _render_lesson_row(lesson: LessonEntry, answers: dict[str, Any]) -> str:
    links: dict[QuestionStatus, list[tuple[str, str]]] = {
        "done": [],
        "to revisit": [],
        "not tried": [],
    }
    titles = [question.title for question, _ in lesson.questions]
    for index, (question, url) in enumerate(lesson.questions):
        title = question.title
        if titles.count(title) > 1:
            title += f" ({titles[: index + 1].count(title)})"
        links[get_status(question, answers)].append((url, title))
    count_cell = _build_count_cell(len(links["done"]), len(lesson.questions))
    untried = links["not tried"]
    items = "".join(render_html(t"<li>{_build_link(*link)}</li>") for link in links["to revisit"])
    revisit_list = t"<ul>{items:safe}</ul>" if items else ""
    untried_link = _build_link(untried[0][0], f"{len(untried)} to go") if untried else ""
    return render_html(
        t'<tr><th scope="row">{_build_link(lesson.link, lesson.title)}</th>'
        t"{count_cell}<td>{revisit_list}</td><td>{untried_link}</td></tr>"
    )


def _build_count_cell(count: int, total: int) -> Template:
    meter = t'<meter aria-hidden="true" max="{total}" value="{count}"></meter>'
    return t"<td>{meter} {count} of {total}</td>"


def _build_link(url: str, text: str) -> Template:
    return t'<a href="{url}">{text}</a>'


def _clear_answers() -> None:
    """Withdraw this course's answers and drafts. Keep edited code and other courses' records."""
    store = get_answer_store()
    questions = [question for lesson in get_lessons() for question, _ in lesson.questions]
    keys = {key for question in questions for key in (question.key, question.legacy_key) if key}

    def is_in_course(record_id: str) -> bool:
        key = record_id.removeprefix(DRAFT_PREFIX)
        if store.course:
            return key in keys or key.startswith((store.qualify_id(""), PRACTICE_PREFIX))
        return key in keys or not key.startswith((CODE_PREFIX, COURSE_PREFIX))

    store.write_many(dict.fromkeys(filter(is_in_course, store.read())))
