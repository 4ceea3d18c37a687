"""Loading and saving the answer to a question, across edits of that question.

A shipped question has a fixed key. The key of any other is a digest of its content, so an edit
changes it and no question overwrites another's record. A record whose key no question has any more
belongs to the one question that best matches its fingerprint. In a tie it belongs to none.
"""

from dataclasses import asdict
from typing import Any

from course_lib.practice.question import Question
from course_lib.practice.storage.answers import Record, get_answer_store
from course_lib.practice.storage.fingerprint import (
    Fingerprint,
    Match,
    match_options,
    match_questions,
    parse_fingerprint,
)
from course_lib.practice.storage.location import CellLocation, get_execution_id

_published: dict[str, Question] = {}  # a site's own questions, by key
_displayed: dict[CellLocation, tuple[str, list[Question]]] = {}  # by each cell's last execution


def set_published_questions(questions: list[Question]) -> None:
    _displayed.clear()
    _published.clear()
    _published.update({question.key: question for question in reversed(questions)})


def register_question(question: Question) -> None:
    """Record that the running cell displays `question`, so that no other inherits its answer."""
    if question.location and question.location.cell_id:
        execution_id = get_execution_id()
        previous_id, questions = _displayed.get(question.location, (execution_id, []))
        earlier = questions if previous_id == execution_id else []
        _displayed[question.location] = execution_id, [*earlier, question]


def load_answer(question: Question, prefix: str = "") -> Any:
    """Return the saved answer in terms of the current options, or None."""
    if question.is_shipped:
        return get_answer_store().get(prefix + question.key)
    return _load_own_answer(question, prefix)[0]


def get_removed_options(question: Question) -> list[str]:
    """Return the text of each option in the saved answer that `question` no longer offers."""
    return [] if question.is_shipped else _load_own_answer(question, "")[1]


def save_answer(question: Question, answer: Any, prefix: str = "") -> None:
    """Save `answer`. None withdraws it, and those to earlier versions of `question`."""
    store, key = get_answer_store(), prefix + question.key
    if question.is_shipped:
        store.write(key, answer)
    elif answer is None:
        records = _find_records(question, prefix) + _find_legacy_records(question, prefix)
        for record_id in (key, *(record["id"] for record in records)):
            store.write(record_id, None)
    else:
        if any(record["id"] != key for record in _find_records(question, prefix)[-1:]):
            store.write(key, None)  # an unchanged answer also needs a new timestamp
        store.write(key, answer, question=_serialize_question(question))


def _load_own_answer(question: Question, prefix: str) -> tuple[Any, list[str]]:
    _migrate_legacy_records(question, prefix)
    records = _find_records(question, prefix)
    if not records:
        return None, []
    answer, old = records[-1]["answer"], parse_fingerprint(records[-1].get("question"))
    if old is None or not old.options:
        return answer, []
    new_ids = match_options(old, question.fingerprint)
    saved_ids = answer if isinstance(answer, list) else [answer]
    removed = [o.text for o in old.options if o.id in saved_ids and o.id not in new_ids]
    kept = [
        new_ids[old_id] for old_id in saved_ids if isinstance(old_id, str) and old_id in new_ids
    ]
    return (kept if isinstance(answer, list) else next(iter(kept), None)), removed


def _get_known_questions(question: Question) -> dict[str, Question]:
    displayed = {other.key: other for _, others in _displayed.values() for other in others}
    return {question.key: question} | displayed | _published


def _serialize_question(question: Question) -> dict[str, Any]:
    known = _get_known_questions(question)
    fingerprint = known.pop(question.key).fingerprint  # `.check` runs in another cell
    variants = [
        other.content_digest
        for other in known.values()
        if other.fingerprint.notebook_name == fingerprint.notebook_name
        and match_questions(fingerprint, other.fingerprint, is_old_removed=True)
    ]
    return asdict(fingerprint) | {"variants": variants, "legacy_key": question.legacy_key}


def _find_records(question: Question, prefix: str) -> list[Record]:
    """Return the records of every version of `question`, oldest first."""
    known, namespace = (
        _get_known_questions(question),
        prefix + get_answer_store().qualify_id("question:"),
    )

    def is_owned(record: Record) -> bool:
        key = record["id"].removeprefix(prefix)
        return question.key == (key if key in known else _find_successor(record, known))

    return [
        r for r in get_answer_store().get_records() if r["id"].startswith(namespace) and is_owned(r)
    ]


def _find_successor(record: Record, known: dict[str, Question]) -> str | None:
    """Return the key of the question that the question of `record` was edited into."""
    old = parse_fingerprint(record.get("question"))
    variants = old and record["question"].get("variants")
    if old is None or not isinstance(variants, list):
        return None
    # Among near-identical questions, such as a loop makes, a rewritten one is a different one.
    minimum = Match.TYPO_FIXES if variants else Match.REWRITTEN
    scores = {}
    for key, question in known.items():
        new = question.fingerprint
        if old.notebook_name == new.notebook_name or _is_renamed(old, new):
            match = match_questions(old, new, key in _published)
            if match >= minimum and question.content_digest not in variants:
                scores[key] = match, old.id == new.id, old.cell_id == new.cell_id
    best = [key for key, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _is_renamed(old: Fingerprint, new: Fingerprint) -> bool:
    """Return whether the notebook of `new` exists, and that of `old` does not."""
    path, names = (
        get_answer_store().path,
        {q.fingerprint.notebook_name for q in _published.values()},
    )
    if path and not names:
        candidates = old.notebook_name, new.notebook_name
        names = {name for name in candidates if (path.parent / f"{name}.ipynb").is_file()}
    return new.notebook_name in names and old.notebook_name not in names


def _find_legacy_records(question: Question, prefix: str) -> list[Record]:
    """Return the records without a fingerprint, which are keyed by `Question.legacy_key` alone."""
    key = question.legacy_key
    return [r for r in get_answer_store().get_records() if key and r["id"] == prefix + key]


def _migrate_legacy_records(question: Question, prefix: str) -> None:
    """Copy a legacy record to the current key, with its timestamp and a fingerprint."""
    store = get_answer_store()
    for legacy in _find_legacy_records(question, prefix):
        # The record names no notebook, so it opens in each question that has its key. A site does
        # that once, for all of its pages, so that a page which is published later starts empty.
        if _published and any(
            record["id"].startswith(prefix + store.qualify_id("question:"))
            and record["time"] >= legacy["time"]
            and isinstance(record.get("question"), dict)
            and record["question"].get("legacy_key") == question.legacy_key
            for record in store.get_records()
        ):
            return
        for owner in _get_known_questions(question).values():
            answer = owner.parse_saved_answer(legacy["answer"])
            if owner.legacy_key != question.legacy_key or answer is None:
                continue
            if all(record["time"] < legacy["time"] for record in _find_records(owner, prefix)):
                fingerprint = _serialize_question(owner)
                store.write(prefix + owner.key, answer, fingerprint, timestamp=legacy["time"])
