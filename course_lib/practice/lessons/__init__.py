"""The predictions and exercises, in one module per lesson. Each is imported on first access."""

from typing import Any

from course_lib.display.shelf import look_up


def __getattr__(name: str) -> Any:
    return look_up(__name__, name)
