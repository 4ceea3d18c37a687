"""Deciding whether Pyodide's outputs are the kernel's."""

import math
import re
from typing import Any

from course_lib.hosts.rendering.outputs import (
    Output,
    get_panel_metadata,
    merge_streams,
    select_mime_type,
)

# Two maths libraries may round the last digits of a float differently. Integers must be equal.
RELATIVE_TOLERANCE = 1e-12
SIGNATURE_TOLERANCE = 1e-9  # for floats that are not printed, relative and absolute
DECIMAL = re.compile(r"(\d+\.\d+(?:e[-+]?\d+)?)")
MAX_EXCERPT_LENGTH = 60


def compare_outputs(expected: list[Output], actual: list[Output]) -> str | None:
    """Describe the first difference in what is not a panel, or return None. Stderr is ignored."""
    return find_difference(_extract_contents(expected), _extract_contents(actual))


def compare_panels(expected: list[Output], actual: list[Output]) -> str | None:
    """Describe the first difference in the demos and questions, or return None."""
    expected_signatures, actual_signatures = (
        [panel.get("signature") for panel in map(get_panel_metadata, outputs) if panel]
        for outputs in (expected, actual)
    )
    return find_difference(expected_signatures, actual_signatures)


def find_difference(expected: Any, actual: Any) -> str | None:
    """Describe the first difference between two JSON values, or return None."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys():
        expected, actual = list(expected.values()), [actual[key] for key in expected]
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return next(filter(None, map(find_difference, expected, actual, strict=True)), None)
    if isinstance(expected, str) and isinstance(actual, str):
        return _compare_texts(expected, actual)
    if isinstance(expected, float) and isinstance(actual, float):
        is_close = math.isclose(
            expected, actual, rel_tol=SIGNATURE_TOLERANCE, abs_tol=SIGNATURE_TOLERANCE**2
        )
        if is_close or (math.isnan(expected) and math.isnan(actual)):
            return None
    return None if expected == actual else _describe_difference(expected, actual)


def _extract_contents(outputs: list[Output]) -> str:
    contents = []
    for output in merge_streams(output for output in outputs if output.get("name") != "stderr"):
        if output["output_type"] == "stream":
            contents.append(output["text"])
        elif output["output_type"] == "error":
            contents.append(f"{output['ename']}: {output['evalue']}")
        elif not get_panel_metadata(output):
            contents.append(str(output["data"].get(select_mime_type(output))))
    return "\n".join(contents)


def _compare_texts(expected: str, actual: str) -> str | None:
    """Compare word by word, since IPython wraps a long list over several lines."""
    expected_words, actual_words = expected.split(), actual.split()
    for expected_word, actual_word in zip(expected_words, actual_words, strict=False):
        if expected_word != actual_word and not _differ_by_rounding(expected_word, actual_word):
            return _describe_difference(expected_word, actual_word)
    return (
        None if len(expected_words) == len(actual_words) else _describe_difference(expected, actual)
    )


def _differ_by_rounding(expected: str, actual: str) -> bool:
    expected_parts, actual_parts = DECIMAL.split(expected), DECIMAL.split(actual)
    return expected_parts[::2] == actual_parts[::2] and all(
        math.isclose(float(first), float(second), rel_tol=RELATIVE_TOLERANCE)
        for first, second in zip(expected_parts[1::2], actual_parts[1::2], strict=True)
    )


def _describe_difference(expected: Any, actual: Any) -> str:
    first, second = (
        " ".join(str(value).split())[:MAX_EXCERPT_LENGTH] for value in (expected, actual)
    )
    return f"{first or 'nothing'} in the kernel, {second or 'nothing'} in the browser"
