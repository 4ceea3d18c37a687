"""The saved records of generated problems.

    practice.FAMILY                 [seed, text] of the family's latest answer
    practice.FAMILY:SEED            [first text, latest text] of one problem
    draft:practice.FAMILY           [seed, text] that was typed but not checked
    draft:practice.FAMILY:current   the seed of the problem that a panel displays, until it is answered

Each problem has its own id, because the site keeps only the latest record of an id, and because logs
from two devices then merge without losing a problem.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from course_lib.practice.generated.families import FAMILIES, SEED_COUNT, problem
from course_lib.practice.storage.answers import DRAFT_PREFIX, get_answer_store

PRACTICE_PREFIX = "practice."
_PROBLEM_ID = re.compile(rf"{re.escape(PRACTICE_PREFIX)}(.+):(0|[1-9][0-9]{{0,5}})")

type Answers = dict[str, Any]  # the result of `AnswerStore.read`


@dataclass(frozen=True)
class Attempt:
    """The learner's work on one generated problem."""

    family: str
    seed: int
    first_text: str | None  # None if the problem has only its family's record
    latest_text: str

    @property
    def is_right(self) -> bool:
        return _is_right_answer(self.family, self.seed, self.latest_text)

    @property
    def was_right_at_once(self) -> bool:
        """Whether the first answer was right, and the latest still is."""
        return self.is_right and _is_right_answer(self.family, self.seed, self.first_text or "")


@lru_cache(maxsize=16_384)  # the progress table grades every attempt after each new answer
def _is_right_answer(family: str, seed: int, text: str) -> bool:
    return problem(family, seed).mark(text).status == "right"


def _is_valid_seed(value: object) -> bool:
    return type(value) is int and 0 <= value < SEED_COUNT


def _parse_seed_and_text(saved: object) -> tuple[int, str] | None:
    match saved:
        case [int(seed), str(text)] if _is_valid_seed(seed):
            return seed, text
    return None


def _format_current_id(family: str) -> str:
    return f"{DRAFT_PREFIX}{PRACTICE_PREFIX}{family}:current"


def get_attempt(family: str, seed: int, answers: Answers) -> Attempt | None:
    """Return the attempt at one problem, or None if it has no answer."""
    first_text = latest_text = None
    match answers.get(f"{PRACTICE_PREFIX}{family}:{seed}"):
        case [str() | None as first, str(latest)]:
            first_text, latest_text = first, latest
    match _parse_seed_and_text(answers.get(PRACTICE_PREFIX + family)):
        case latest_seed, text if latest_seed == seed:
            latest_text = text
    return None if latest_text is None else Attempt(family, seed, first_text, latest_text)


def get_latest_attempt(family: str, answers: Answers) -> Attempt | None:
    """Return the most recently answered problem of `family`, or None."""
    latest = _parse_seed_and_text(answers.get(PRACTICE_PREFIX + family))
    return get_attempt(family, latest[0], answers) if latest else None


def list_attempts(answers: Answers) -> dict[str, list[Attempt]]:
    """Return the attempts, oldest first, of each family that has any."""
    attempts: dict[str, dict[int, Attempt]] = {family: {} for family in FAMILIES}
    for match in filter(None, map(_PROBLEM_ID.fullmatch, answers)):
        family, seed = match[1], int(match[2])
        if family in FAMILIES and (attempt := get_attempt(family, seed, answers)):
            attempts[family][seed] = attempt
    for family in FAMILIES:
        if attempt := get_latest_attempt(family, answers):
            attempts[family][attempt.seed] = attempt
    return {family: list(by_seed.values()) for family, by_seed in attempts.items() if by_seed}


def save_attempt(family: str, seed: int, text: str) -> None:
    """Save `text` as the latest answer to a problem, and as its first if it has none."""
    store = get_answer_store()
    answers = store.read()
    previous, displaced = get_attempt(family, seed, answers), get_latest_attempt(family, answers)
    attempt = Attempt(family, seed, previous.first_text if previous else text, text)
    # `displaced` may exist only in the family's record, which is about to be replaced.
    changes: Answers = {
        f"{PRACTICE_PREFIX}{family}:{item.seed}": [item.first_text, item.latest_text]
        for item in filter(None, [displaced, attempt])
    }
    changes |= {PRACTICE_PREFIX + family: [seed, text], _format_current_id(family): None}
    store.write_many(changes)


def get_draft(family: str, answers: Answers) -> tuple[int, str] | None:
    """Return the seed and the text of the draft in `family`, or None."""
    return _parse_seed_and_text(answers.get(DRAFT_PREFIX + PRACTICE_PREFIX + family))


def save_draft(family: str, seed: int, text: str | None) -> None:
    """Save `text` as the family's draft. None withdraws the draft only if it has this `seed`."""
    store, record_id = get_answer_store(), DRAFT_PREFIX + PRACTICE_PREFIX + family
    draft = _parse_seed_and_text(store.get(record_id))
    if text is not None:
        store.write(record_id, [seed, text])
    elif draft and draft[0] == seed:
        store.write(record_id, None)


def save_current_problem(family: str, seed: int, previous_family: str) -> None:
    """Record that a panel now displays this problem, instead of one of `previous_family`."""
    get_answer_store().write_many(
        {_format_current_id(previous_family): None, _format_current_id(family): seed}
    )


def list_unfinished_problems(answers: Answers) -> list[tuple[str, int]]:
    """Return the family and seed of each problem that is current or has a draft, newest first."""
    problems = {}
    for family in FAMILIES:
        if draft := get_draft(family, answers):
            problems[DRAFT_PREFIX + PRACTICE_PREFIX + family] = family, draft[0]
        if _is_valid_seed(seed := answers.get(_format_current_id(family), -1)):
            problems[_format_current_id(family)] = family, seed
    return [problems[record_id] for record_id in reversed(answers) if record_id in problems]
