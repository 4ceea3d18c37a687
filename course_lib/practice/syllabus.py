"""The course's pages and their questions: the shipped lessons, unless a host publishes others."""

import json
import re
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from course_lib.data import NOTEBOOKS
from course_lib.practice.code_checks import Code
from course_lib.practice.formula import Formula
from course_lib.practice.marking import MultipleChoice, Number, Ordering, Proof, Step
from course_lib.practice.open_answer import OpenAnswer
from course_lib.practice.question import Question, find_shipped_question
from course_lib.practice.storage.answers import get_answer_store
from course_lib.practice.storage.location import CellLocation
from course_lib.practice.storage.saved_answers import set_published_questions

type QuestionEntry = dict[str, Any]  # a question and its link, as JSON

_QUESTION_CLASSES = {
    kind.__name__: kind
    for kind in (Number, MultipleChoice, Ordering, Proof, Code, Formula, OpenAnswer)
}


@dataclass(frozen=True)
class LessonEntry:
    """One page of the course, with its questions."""

    title: str
    link: str
    questions: list[tuple[Question, str]]  # each with its link


_published_pages: list[dict[str, Any]] | None = None


@cache
def get_lessons() -> list[LessonEntry]:
    """Return the course's pages. The first call imports every lesson's questions."""
    pages = _read_shipped_pages() if _published_pages is None else _published_pages
    return [_build_lesson_entry(**page) for page in pages]


def publish_syllabus(syllabus: list[dict[str, Any]] | None, course: str = "") -> None:
    """Replace the course's pages with `syllabus`, or restore the shipped lessons if it is None.

    Each page is a dict of its URL (`page`), its `title` and its `questions`, which are results of
    `serialize_question`. `course` must be unique on the site's domain: it is the namespace of the
    saved answers to the lecturer's own questions.
    """
    global _published_pages
    _published_pages, get_answer_store().course = syllabus, course
    get_lessons.cache_clear()
    entries = [entry for page in syllabus or () for entry in page["questions"]]
    set_published_questions([_build_question(entry) for entry in entries if "id" not in entry])


def serialize_question(value: object, link: str) -> QuestionEntry | None:
    """Return the JSON from which another page can grade `value`, or None if it is no question."""
    if not isinstance(value, Question):
        return None
    if value.is_shipped:
        return {"link": link, "id": value.id}
    kind = next((kind for kind in _QUESTION_CLASSES.values() if isinstance(value, kind)), None)
    if kind is None:
        return None
    arguments = {field.name: getattr(value, field.name) for field in fields(kind) if field.init}
    if kind is Code:  # its saved answer is the verdict, so no function is needed
        arguments |= {"reference": None, "cases": None, "judge": None, "mistakes": ()}
    if kind is MultipleChoice:  # JavaScript and `sort_keys` reorder the keys of an object
        arguments["wrong"] = list(arguments["wrong"].items())
    json_fields = json.loads(json.dumps(arguments, default=_convert_to_json))
    fingerprint = value.fingerprint
    location = [fingerprint.notebook_name, fingerprint.cell_id]
    return {"link": link, "kind": kind.__name__, "declared": json_fields, "location": location}


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, Step):
        return vars(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _build_lesson_entry(page: str, title: str, questions: list[QuestionEntry]) -> LessonEntry:
    questions_by_key: dict[str, tuple[Question, str]] = {}
    for entry in questions:
        if question := _resolve_question(entry):
            questions_by_key.setdefault(
                question.key, (question, entry["link"])
            )  # a page may repeat it
    return LessonEntry(title, page, list(questions_by_key.values()))


def _resolve_question(entry: QuestionEntry) -> Question | None:
    return find_shipped_question(entry["id"]) if "id" in entry else _build_question(entry)


def _build_question(entry: QuestionEntry) -> Question:
    arguments = entry["declared"]
    if "steps" in arguments:
        arguments = arguments | {"steps": [Step(**step) for step in arguments["steps"]]}
    if "wrong" in arguments:
        arguments = arguments | {"wrong": dict(arguments["wrong"])}
    return _QUESTION_CLASSES[entry["kind"]](**arguments).bind_location(
        CellLocation(*entry["location"])
    )


def _read_shipped_pages() -> list[dict[str, Any]]:
    """Read from the shipped notebooks which cell displays each question."""
    from course_lib.hosts.rendering import markdown  # imported late: mistune is slow to import

    pages = []
    for notebook in sorted(NOTEBOOKS.glob("*.ipynb")):
        cells = json.loads(notebook.read_bytes())["cells"]
        entries = [
            {"id": match[1], "link": f"{notebook.name}#cell-id={cell['id']}"}
            for cell in cells
            if (match := re.fullmatch(r"questions\.(\w+\.\w+)", "".join(cell["source"])))
        ]
        title = markdown.extract_title("".join(cells[0]["source"]))
        pages.append({"page": notebook.name, "title": title, "questions": entries})
    return pages
