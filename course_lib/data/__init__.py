"""The location of the notebooks, and the Palmer Penguins data set (credited in README.md)."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from course_lib.theory.arrays import Array
from course_lib.theory.samples import Sample

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
INSTALLED = (_PACKAGE_DIRECTORY / "notebooks").is_dir()  # a wheel installs them inside the package
NOTEBOOKS = (_PACKAGE_DIRECTORY if INSTALLED else _PACKAGE_DIRECTORY.parent) / "notebooks"

# Each measurement becomes (value − center)/unit. These are constants, not statistics of the
# sample: otherwise replacing one penguin would change the features of all the others.
SCALES = {
    "body_mass_g": (4000.0, 1000.0),
    "bill_depth_mm": (17.0, 2.5),
    "flipper_length_mm": (200.0, 20.0),
}


@dataclass(frozen=True)
class Task:
    """A prediction task on the Palmer Penguins.

    Attributes
    ----------
    sample : Sample
        The observations. The first feature is the constant 1, for the intercept.
    records : list of dict
        The CSV record of each observation.
    dropped : list of int
        The incomplete rows of the file, numbered from 1 after the header.
    """

    sample: Sample
    records: list[dict[str, str]]
    dropped: list[int]


@cache
def sex_task() -> Task:
    """Load the classification task: sex (+1 male, −1 female) from body mass and bill depth.

    Returns
    -------
    Task
        The complete records, with each measurement scaled by `SCALES`.

    Examples
    --------
    >>> from course_lib.data import sex_task
    >>> sex_task().sample
    Sample(n=333, d=3)
    """
    records, dropped = _read_complete_records("body_mass_g", "bill_depth_mm", "sex")
    labels = [1.0 if record["sex"] == "male" else -1.0 for record in records]
    return Task(
        Sample(_build_features(records, "body_mass_g", "bill_depth_mm"), labels), records, dropped
    )


@cache
def mass_task() -> Task:
    """Load the regression task: body mass from flipper length.

    Returns
    -------
    Task
        The complete records, with each measurement scaled by `SCALES`.

    Examples
    --------
    >>> from course_lib.data import mass_task
    >>> mass_task().sample
    Sample(n=342, d=2)
    """
    records, dropped = _read_complete_records("flipper_length_mm", "body_mass_g")
    sample = Sample(
        _build_features(records, "flipper_length_mm"), _scale_column(records, "body_mass_g")
    )
    return Task(sample, records, dropped)


def _read_complete_records(*columns: str) -> tuple[list[dict[str, str]], list[int]]:
    """Return the records with no NA in `columns`, and the row numbers of the others."""
    text = Path(__file__).with_name("penguins.csv").read_text(encoding="utf-8")
    records = dict(enumerate(csv.DictReader(text.splitlines()), start=1))
    dropped = [row for row, record in records.items() if any(record[c] == "NA" for c in columns)]
    return [record for row, record in records.items() if row not in dropped], dropped


def _build_features(records: list[dict[str, str]], *columns: str) -> Array:
    return np.column_stack([np.ones(len(records)), *(_scale_column(records, c) for c in columns)])


def _scale_column(records: list[dict[str, str]], column: str) -> Array:
    center, unit = SCALES[column]
    return (np.array([float(record[column]) for record in records]) - center) / unit
