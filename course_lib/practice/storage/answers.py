"""The learner's raw answers: a log with one line of JSON for each, of which the latest counts.

    {"version": 1, "id": "theorem.compute", "answer": "0.18", "time": 1800000000.5}

The answer to a lecturer's own question also has that question's fingerprint, as `question`.

The log is append-only. So two kernels can write concurrently, and a crash or a corrupt line loses no
other answer. Logs from two devices are merged by concatenation. Drafts change at every keystroke, so
they have a separate file, which holds only the latest record of each.
"""

import json
import os
import time
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from course_lib.hosts.jupyter import kernel
from course_lib.practice.storage.location import STARTUP_DIRECTORY

FORMAT_VERSION = 1
ANSWERS_FILE, DRAFTS_FILE = "answers.jsonl", ".drafts.jsonl"
ANSWERS_ENV_VAR = "SGD_STABILITY_ANSWERS"  # "off" in a kernel that must neither read nor write them

# The prefixes of record ids. The answer to a shipped question has none.
DRAFT_PREFIX = "draft:"  # typed, but not checked
CODE_PREFIX = "code:"  # a cell that was edited on the site
COURSE_PREFIX = "course:"  # a question of a lecturer's own site

type Record = dict[str, Any]


class AnswerStore:
    """The log of answers at `path`. If `path` is None, the log is kept in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.unsaved_lines: list[str] = []  # the records that are not in a file yet
        self.course = ""  # the namespace of a lecturer's own questions in a shared log
        self.save_error = ""

    def qualify_id(self, record_id: str) -> str:
        """Prefix `record_id` with the namespace of `course`, if there is one."""
        return f"{COURSE_PREFIX}{self.course}:{record_id}" if self.course else record_id

    def read(self) -> dict[str, Any]:
        """Return the answers by id, oldest first."""
        return {record["id"]: record["answer"] for record in self.get_records()}

    def get(self, record_id: str) -> Any:
        """Return the answer of `record_id`, or None."""
        return self._load_latest_records().get(record_id, {}).get("answer")

    def get_records(self) -> list[Record]:
        """Return the latest record of each id whose answer is not withdrawn, oldest first."""
        return [
            record
            for record in self._load_latest_records().values()
            if record["answer"] is not None
        ]

    def write(
        self,
        record_id: str,
        answer: Any,
        question: dict[str, Any] | None = None,
        timestamp: float | None = None,
    ) -> None:
        """Save `answer`, or with None, withdraw it. `timestamp` defaults to the current time."""
        previous = self._load_latest_records().get(record_id)
        self._append_record(record_id, answer, previous, question, timestamp)
        self._try_flush()

    def write_many(self, answers: dict[str, Any]) -> None:
        """Save or withdraw each of `answers` by its id, with one read of the log and one append."""
        records = self._load_latest_records()
        for record_id, answer in answers.items():
            self._append_record(record_id, answer, records.get(record_id))
        self._try_flush()

    def _append_record(
        self,
        record_id: str,
        answer: Any,
        previous: Record | None,
        question: dict[str, Any] | None = None,
        timestamp: float | None = None,
    ) -> None:
        """Add a line to `unsaved_lines`, unless `previous` already has `answer`."""
        previous = previous or {"answer": None, "time": 0}
        if previous["answer"] != answer:
            now = round(time.time(), 3) if timestamp is None else timestamp
            now = max(now, round(previous["time"] + 0.001, 3))  # the clock is not monotonic
            record = {"version": FORMAT_VERSION, "id": record_id, "answer": answer, "time": now}
            self.unsaved_lines.append(
                json.dumps(record | ({"question": question} if question else {}))
            )

    def _try_flush(self) -> None:
        """Move `unsaved_lines` to the files, or else keep them and set `save_error`."""
        if self.path and self.unsaved_lines:
            try:
                self._flush_lines(self.path)
                self.save_error = ""
            except OSError as error:
                self.save_error = (
                    f"Your answers cannot be saved in {self.path} ({error.strerror}). "
                    "They will last until the kernel stops."
                )

    @property
    def unreadable_line_count(self) -> int:
        """The number of lines that are not valid records. They are preserved and ignored."""
        return _parse_log(self._read_log())[1]

    def _flush_lines(self, path: Path) -> None:
        answer_lines: list[str] = []
        draft_lines: list[str] = []
        for line in self.unsaved_lines:
            is_draft = json.loads(line)["id"].startswith(DRAFT_PREFIX)
            (draft_lines if is_draft else answer_lines).append(line)
        if answer_lines:
            with path.open("ab") as log:
                # The leading newline separates a record from a partial line left by a crash.
                log.write("".join(f"\n{line}\n" for line in answer_lines).encode())
            self.unsaved_lines = draft_lines
        if draft_lines:
            records = self._load_latest_records().values()
            drafts = [record for record in records if record["id"].startswith(DRAFT_PREFIX)]
            temporary_path = path.with_name(f"{DRAFTS_FILE}.{os.getpid()}")
            temporary_path.write_text(
                "".join(f"{json.dumps(record)}\n" for record in drafts), encoding="utf-8"
            )
            temporary_path.replace(path.with_name(DRAFTS_FILE))
            self.unsaved_lines = []

    def _read_log(self) -> str:
        files = [self.path, self.path.with_name(DRAFTS_FILE)] if self.path else []
        return "\n".join([*map(_read_file, files), *self.unsaved_lines])

    def _load_latest_records(self) -> dict[str, Record]:
        return _parse_log(self._read_log())[0]


def _read_file(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


@lru_cache(maxsize=1)  # the log is read far more often than it changes
def _parse_log(text: str) -> tuple[dict[str, Record], int]:
    """Return the latest record of each id, oldest first, and the number of invalid lines."""
    lines = [line for line in text.split("\n") if line.strip()]
    records = sorted(filter(None, map(_parse_record, lines)), key=_get_timestamp)
    latest = {record["id"]: record for record in records}.values()
    records_by_id = {record["id"]: record for record in sorted(latest, key=_get_timestamp)}
    return records_by_id, len(lines) - len(records)


def _get_timestamp(record: Record) -> float:
    return record["time"]


def _parse_record(line: str) -> Record | None:
    try:
        record = json.loads(line)
        is_valid = (
            isinstance(record["id"], str) and 0 <= record["time"] < 1e12 and "answer" in record
        )
        return record if is_valid and record["version"] == FORMAT_VERSION else None
    except ValueError, TypeError, KeyError, RecursionError:
        return None


@cache
def get_answer_store() -> AnswerStore:
    """Return the process's store, whose file is in the kernel's work directory if there is one."""
    directory = (
        None
        if os.environ.get(ANSWERS_ENV_VAR) == "off"
        else kernel.find_work_directory(STARTUP_DIRECTORY)
    )
    return AnswerStore(directory / ANSWERS_FILE if directory else None)
