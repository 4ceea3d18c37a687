"""A question's content, saved with each answer so that an edited version can be recognized."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from course_lib.practice.storage.text_edits import (
    compute_similarity,
    has_conflict,
    is_extension,
    is_typo_fix,
)

MIN_PROMPT_SIMILARITY, MIN_STATEMENT_SIMILARITY = 0.8, 0.7
MIN_FEEDBACK_WORDS = 3  # shorter feedback, such as "Try again", does not identify an option


class Option(NamedTuple):
    id: str
    text: str
    role: str = "statement"  # of a proof; "right" or "wrong" in a multiple choice
    feedback: str = ""


@dataclass(frozen=True)
class Fingerprint:
    notebook_name: str
    cell_id: str
    kind: str
    id: str
    title: str
    prompt: str
    solution: str
    expected: str  # the right number or option, for the kinds that have one
    options: tuple[Option, ...]


class Match(IntEnum):
    """The evidence that two fingerprints are versions of one question, weakest first."""

    NONE = 0
    REWRITTEN = 1
    SAME_ID = 2
    TYPO_FIXES = 3
    SAME_PROMPT = 4  # as TYPO_FIXES, with an identical title and prompt


def parse_fingerprint(data: Any) -> Fingerprint | None:
    """Return the fingerprint in a record's JSON, or None if it is malformed."""
    try:
        texts = {name: data[name] for name in Fingerprint.__match_args__ if name != "options"}
        options = tuple(Option(*option) for option in data["options"])
    except TypeError, KeyError:
        return None
    values = [*texts.values(), *(value for option in options for value in option)]
    is_valid = all(isinstance(value, str) for value in values)
    return Fingerprint(**texts, options=options) if is_valid else None


@lru_cache(maxsize=4096)
def match_questions(old: Fingerprint, new: Fingerprint, is_old_removed: bool) -> Match:
    """Compare two fingerprints. `is_old_removed` means that no other cell displays `old`."""
    if old.kind != new.kind:
        return Match.NONE
    changed = {
        name
        for name in ("title", "prompt", "solution")
        if not is_typo_fix(getattr(old, name), getattr(new, name))
    }
    if not _has_same_answer(old, new):
        changed.add("answer")
    if not changed:
        is_identical = (old.title, old.prompt) == (new.title, new.prompt)
        return Match.SAME_PROMPT if is_identical else Match.TYPO_FIXES
    if old.notebook_name != new.notebook_name:
        return Match.NONE
    if old.id and old.id == new.id and (new.notebook_name or {"prompt", "solution"} - changed):
        return Match.SAME_ID
    is_same_cell = bool(old.cell_id) and old.cell_id == new.cell_id
    if not (is_same_cell or is_old_removed):
        return Match.NONE
    if "prompt" in changed:
        is_similar = compute_similarity(old.prompt, new.prompt) >= MIN_PROMPT_SIMILARITY
        return Match.REWRITTEN if is_similar and len(changed) == 1 else Match.NONE
    return Match.REWRITTEN if len(changed) <= (2 if is_same_cell else 1) else Match.NONE


def _has_same_answer(old: Fingerprint, new: Fingerprint) -> bool:
    if not old.options:
        return old.expected == new.expected
    new_ids = match_options(old, new)
    if right_ids := [option.id for option in old.options if option.role == "right"]:
        return any(o.role == "right" and o.id == new_ids.get(right_ids[0]) for o in new.options)
    return 2 * len(new_ids) >= len(old.options)


@lru_cache(maxsize=1024)
def match_options(old: Fingerprint, new: Fingerprint) -> dict[str, str]:
    """Map the id of each option of `old` that is still offered to its id in `new`."""

    def has_same_feedback(a: Option, b: Option) -> bool:
        is_unique = [option.feedback for option in old.options].count(a.feedback) == 1
        is_specific = is_unique and len(a.feedback.split()) >= MIN_FEEDBACK_WORDS
        return is_specific and is_typo_fix(a.feedback, b.feedback)

    def is_reworded(a: Option, b: Option) -> bool:
        if a.role != b.role or has_conflict(a.text, b.text):
            return False
        if a.role == "statement":
            return compute_similarity(a.text, b.text) >= MIN_STATEMENT_SIMILARITY
        return has_same_feedback(a, b) or (
            is_extension(a.text, b.text) and is_typo_fix(a.feedback, b.feedback)
        )

    rules: list[Callable[[Option, Option], bool]] = [
        lambda a, b: a.text.split() == b.text.split(),
        lambda a, b: a.id == b.id,
        lambda a, b: a.role == b.role and is_typo_fix(a.text, b.text),
        is_reworded,
    ]
    new_ids: dict[str, str] = {}
    for rule in rules:
        unmatched = [option for option in new.options if option.id not in new_ids.values()]
        pairs = [
            (a.id, b.id)
            for a in old.options
            if a.id not in new_ids
            for b in unmatched
            if rule(a, b)
        ]
        new_ids |= {a: b for a, b in pairs if sum(a == c or b == d for c, d in pairs) == 1}
    return _match_translation(old, new, new_ids) or new_ids


def _match_translation(
    old: Fingerprint, new: Fingerprint, new_ids: dict[str, str]
) -> dict[str, str]:
    """Match by index, if a question kept its `id` and solution and every option was reworded."""
    is_same_question = old.id and (old.id, old.solution) == (new.id, new.solution)
    if not is_same_question or len(old.options) != len(new.options):
        return {}
    pairs = list(zip(old.options, new.options, strict=True))
    is_consistent = all(
        a.role == b.role
        and not is_typo_fix(a.text, b.text)
        and new_ids.get(a.id, b.id) == b.id
        and not any(character.isdigit() for character in a.text + b.text)
        for a, b in pairs
    )
    return {a.id: b.id for a, b in pairs} if is_consistent else {}
