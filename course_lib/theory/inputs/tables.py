"""Conversion of arrays, lists and data frames to floats, with errors that locate the entry."""

import datetime
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.theory.arrays import Array

_TEMPORAL_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
MISSING_VALUE_REMEDY = "Remove the incomplete rows (in pandas, with dropna), or fill them in."


def to_real_array(values: ArrayLike, name: str) -> Array:
    """Return `values` as floats. Accept NaN and infinity; reject text, dates and the like."""
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix. Convert it with .toarray().")
    try:
        raw = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} is ragged. Give numbers in rows of equal length.") from None
    if hasattr(values, "mask") and np.ma.is_masked(values):  # np.ma is slow to import
        first = np.argwhere(np.ma.array(values).mask)[0]
        raise ValueError(
            f"{name} has a masked entry{describe_location(values, first)}. {MISSING_VALUE_REMEDY}"
        )
    if raw.dtype.kind in "biuf":
        return raw.astype(float, copy=False)
    numbers = np.empty(raw.shape)
    for index, cell in np.ndenumerate(raw):
        try:
            if isinstance(cell, (*_TEMPORAL_TYPES, complex, np.complexfloating)):
                raise TypeError
            numbers[index] = float(cell)
        except TypeError, ValueError, OverflowError:
            description, remedy = _diagnose_cell(cell)
            raise ValueError(
                f"{name} has {description}{describe_location(values, index)}. {remedy}"
            ) from None
    return numbers


def _diagnose_cell(cell: object) -> tuple[str, str]:
    """Return a description of the nonnumeric `cell`, and a remedy."""
    if cell is None or str(cell).strip() in ("", "<NA>", "NaT", "NA"):
        return "a missing value", MISSING_VALUE_REMEDY
    if isinstance(cell, _TEMPORAL_TYPES):
        return "a date or time", "Leave it out, or convert it to a count, such as days elapsed."
    if isinstance(cell, str):
        return (
            f"the text {reprlib.repr(str(cell))}",
            "Write numbers with a decimal point and no units, and turn categories into numbers, "
            "for example with np.where(column == label, 1, -1).",
        )
    return f"the value {reprlib.repr(cell)}", "Give real numbers of ordinary size."


def describe_location(table: object, index: Any) -> str:
    """Describe the entry at `index`, using the labels of `table` if it is a data frame."""
    if len(index) not in (1, 2):
        return f" at index {[int(i) for i in index]}" if len(index) else ""
    labels = get_frame_index(table)
    row = f"row {format_row_label(index[0], labels)}"
    if labels is None or not labels.is_unique:
        row += " (counted from 0)"
    if len(index) == 2:
        column = table.columns[index[1]] if hasattr(table, "columns") else int(index[1])
    else:
        column = getattr(table, "name", None)
    return f" in {row}" if column is None else f" in column {column!r}, {row}"


def format_row_label(row_index: int, labels: Any) -> str:
    """Return the row's label, or `row_index` if `labels` is None or not unique."""
    if labels is None or not labels.is_unique:
        return str(row_index)
    label = labels[row_index]
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def get_frame_index(*tables: object) -> Any:
    """Return the index of the first data frame or series in `tables`, or None."""
    indexes = (getattr(table, "index", None) for table in tables)
    # `list.index` is a method, so exclude callables.
    return next((index for index in indexes if index is not None and not callable(index)), None)
