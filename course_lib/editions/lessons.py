"""Resolving command-line arguments to the shipped lessons or to a lecturer's notebooks."""

import json
import os
from pathlib import Path

from course_lib.data import INSTALLED, NOTEBOOKS

COURSE_TITLE = "The stability of SGD"
NOTEBOOK_DIRECTORY = NOTEBOOKS
REFERENCE_NAME = "reference"
DEFAULT_WORKSPACE = Path.home() / "my-sgd-lessons" if INSTALLED else NOTEBOOKS.parent / "my-lessons"
PYTHON_COMMAND = "py" if os.name == "nt" else "python3"
CLI_COMMAND = "sgd-stability" if INSTALLED else f"{PYTHON_COMMAND} run.py"


def list_shipped_lessons() -> list[Path]:
    return sorted(NOTEBOOK_DIRECTORY.glob("[0-9][0-9]_*.ipynb"))


def get_reference_path() -> Path:
    """Return the notebook of statements, notation and glossary. It is shipped, but is no lesson."""
    return NOTEBOOK_DIRECTORY / f"{REFERENCE_NAME}.ipynb"


def list_shipped_notebooks() -> list[Path]:
    return [*list_shipped_lessons(), get_reference_path()]


def find_matching_lessons(name: str) -> list[Path]:
    """Return the lesson numbered `name`, the reference, or the lessons whose names contain `name`."""
    key = Path(name.strip()).stem.lower().replace(" ", "_").replace("-", "_")
    if key == REFERENCE_NAME:
        return [get_reference_path()]
    if key.isdecimal():
        return [lesson for lesson in list_shipped_lessons() if int(lesson.name[:2]) == int(key)]
    return [lesson for lesson in list_shipped_lessons() if key in lesson.stem]


def find_lesson(name: str) -> Path:
    """Return the lesson whose number, file name or unique substring is `name`, or the reference."""
    if len(matches := find_matching_lessons(name)) != 1:
        choices = ", ".join(lesson.stem for lesson in matches or list_shipped_notebooks())
        raise ValueError(f"{name!r} does not name exactly one lesson. Choose from: {choices}.")
    return matches[0]


def resolve_notebook(name: str) -> Path:
    """Return the notebook at the path `name` if it exists, or else the shipped lesson `name`."""
    path = Path(name).expanduser()
    is_bare_name = Path(name).name == name.strip()
    is_lesson_name = is_bare_name and find_matching_lessons(name)
    for candidate in [path] if is_lesson_name else [path, Path(f"{path}.ipynb")]:
        if candidate.is_file():
            return candidate.resolve()
    # A mistyped path must not silently resolve to the shipped lesson with the same file name.
    has_shipped_name = (NOTEBOOK_DIRECTORY / path.name).with_suffix(".ipynb").exists()
    if path.parent.name in ("", "notebooks") and has_shipped_name:
        return find_lesson(name)
    if path.suffix == ".ipynb" or not is_bare_name:
        raise ValueError(f"There is no notebook at {path.resolve()}. Check the path.")
    return find_lesson(name)


def read_cell_sources(path: Path) -> list[str]:
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
