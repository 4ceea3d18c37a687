"""The demos, in one module or package per lesson. Each is imported on first access."""

from typing import Any

from course_lib.display.registry import resolve_name


def __getattr__(name: str) -> Any:
    return resolve_name(__name__, name)
