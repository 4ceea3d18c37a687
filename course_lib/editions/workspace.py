"""The workspace: the learner's copy of the lessons. An existing notebook is never overwritten."""

import hashlib
import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from course_lib.editions import lessons

ORIGINS_DIRECTORY_NAME = ".origins"  # for each lesson, the digest of the version last copied


def copy_lessons(directory: Path, fresh_lessons: Sequence[Path] = ()) -> list[str]:
    """Copy the missing lessons into `directory`, and add a second copy of `fresh_lessons`.

    Return the lines to print.
    """
    if directory.resolve() == lessons.NOTEBOOK_DIRECTORY:
        raise ValueError(
            f"{directory} holds the shipped lessons. Choose another directory for your copy."
        )
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=directory):  # fail now, not when the learner first saves
        pass
    (directory / ORIGINS_DIRECTORY_NAME).mkdir(exist_ok=True)

    messages = [f"Your lessons are in {directory}"]
    for lesson in lessons.list_shipped_notebooks():
        origin_file = directory / ORIGINS_DIRECTORY_NAME / lesson.stem
        digest = _compute_source_digest(lesson)
        short_name = lesson.stem.partition("_")[0]
        remedy = f'beside yours: {lessons.CLI_COMMAND} copy "{directory}" --fresh {short_name}'
        if _copy_if_absent(lesson, directory / lesson.name):
            origin_file.write_bytes(digest)
        elif lesson in fresh_lessons:
            names = (f"{lesson.stem}-fresh-{index}.ipynb" for index in itertools.count(1))
            name = next(name for name in names if _copy_if_absent(lesson, directory / name))
            origin_file.write_bytes(digest)
            messages.append(f"Added {name}. Your {lesson.name} is unchanged.")
        elif not _is_notebook(directory / lesson.name):
            messages.append(f"{lesson.name} is empty or damaged. To get a clean copy {remedy}")
        elif origin_file.exists() and origin_file.read_bytes() != digest:
            messages.append(
                f"{lesson.name} has been revised since you copied it. To get the new version {remedy}"
            )
    return messages


def _is_notebook(path: Path) -> bool:
    try:
        return bool(lessons.read_cell_sources(path))
    except OSError, ValueError, KeyError, TypeError:
        return False


def _copy_if_absent(source: Path, destination: Path) -> bool:
    """Copy `source` to `destination` and return True, or return False if `destination` exists."""
    try:
        file = destination.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(source.read_bytes())
    except BaseException:
        destination.unlink()  # a partial file would count as the learner's, and never be replaced
        raise
    return True


def _compute_source_digest(lesson: Path) -> bytes:
    """Hash the cell sources of `lesson`. Changed outputs alone are no reason to copy it again."""
    sources = lessons.read_cell_sources(lesson)
    return hashlib.sha256("\0".join(sources).encode()).hexdigest().encode()
