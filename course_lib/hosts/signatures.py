"""Signatures: JSON summaries of demos, questions and variables, for comparing two runtimes.

The export computes them once in a kernel and once in Pyodide.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from course_lib.display.controls import Choice, Settings
from course_lib.display.demo import Demo
from course_lib.display.session import Displayable
from course_lib.practice import syllabus
from course_lib.practice.code_checks import Code

MAX_ITEM_COUNT = 64  # items summarized in each container
MAX_DEPTH = 3
MAX_TEXT_LENGTH = 200  # longer strings are hashed


def compute_panel_signature(displayable: Displayable) -> dict[str, Any]:
    """Return what a demo computes, or what a question asks and accepts."""
    if isinstance(displayable, Demo):
        frames = [
            _summarize_frame(displayable, settings) for settings in _sample_settings(displayable)
        ]
        return {"title": displayable.title, "read-outs": frames}
    signature = {
        "question": syllabus.serialize_question(displayable, ""),
        "text": displayable.as_markdown(),
    }
    if isinstance(displayable, Code) and not displayable.judge:
        cases = displayable.cases(np.random.default_rng(0))
        results = [displayable.reference(*case) for case in islice(cases, MAX_ITEM_COUNT)]
        signature["results"] = summarize_value(results)
    return signature


def _is_shipped(demo: Demo) -> bool:
    return getattr(demo.draw, "__module__", "").startswith("course_lib.demos")


def _sample_settings(demo: Demo) -> Iterator[Settings]:
    """Yield the start and, for a lecturer's demo, its stops, presets and each control's extremes."""
    yield {}
    if _is_shipped(demo):
        return
    yield from (stop.settings for stop in demo.stops)
    yield from demo.presets.values()
    for name, control in demo.controls.items():
        values = control.get_values(demo.start)
        extremes = (
            values[:MAX_ITEM_COUNT] if isinstance(control, Choice) else (values[0], values[-1])
        )
        yield from ({name: value} for value in extremes)


def _summarize_frame(demo: Demo, changes: Settings) -> dict[str, Any]:
    try:
        scene, readout = demo.render_frame(demo(**changes).start)
    except Exception as error:  # it may fail at the same settings in both runtimes
        return {"error": f"{type(error).__name__}: {error}"}
    summary: dict[str, Any] = {"numbers": readout.format_numbers(), "note": readout.note}
    if not _is_shipped(demo):
        summary["marks"] = [summarize_value([mark.x, mark.y]) for mark in scene.list_marks()]
    return summary


def summarize_variables(variables: dict[str, Any], source: str) -> dict[str, Any]:
    """Summarize each of the global `variables` whose name occurs in `source`."""
    names = set(re.findall(r"[^\W\d]\w*", source)) & variables.keys()
    return {name: summarize_value(variables[name]) for name in sorted(names)}


def summarize_value(value: Any, depth: int = 0) -> Any:
    """Return a summary of bounded size. An object of an unknown type gives only its type's name."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if isinstance(value, str):
        digest = hashlib.sha256(ascii(value).encode()).hexdigest()
        return value if len(value) <= MAX_TEXT_LENGTH else digest
    if value is None or isinstance(value, (int, float)):
        return hex(value) if isinstance(value, int) and value.bit_length() > 64 else value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return _summarize_array(np.asarray(value))
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if depth < MAX_DEPTH and isinstance(value, (list, tuple, dict)):
        items = islice(value.items() if isinstance(value, dict) else value, MAX_ITEM_COUNT)
        return [len(value), *(summarize_value(item, depth + 1) for item in items)]
    return type(value).__name__


def _summarize_array(array: np.ndarray) -> list[Any]:
    stride = max(1, array.size // MAX_ITEM_COUNT)
    with np.errstate(all="ignore"):
        total = float(np.sum(np.abs(array), where=np.isfinite(array), dtype=float))
    return [list(array.shape), total, array.flat[::stride].tolist()]
