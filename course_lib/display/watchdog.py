"""Time and memory limits on a call of the learner's function, without tracing every line."""

import io
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from course_lib.hosts import interrupt_timer

TIMEOUT_SECONDS = 3  # for each call
MEMORY_LIMIT_MB = 150


class ResourceLimitExceeded(BaseException):
    """A limit was exceeded. As a BaseException, it passes the learner's `except Exception`."""


class TruncatedOutput(io.StringIO):
    """A text buffer that keeps the first `LIMIT` characters, and discards the rest."""

    LIMIT = 20_000  # characters

    def write(self, text: str) -> int:
        if (remaining := self.LIMIT - self.tell()) >= 0:
            super().write(
                text if len(text) <= remaining else f"{text[:remaining]}\n… (the rest is left out)"
            )
        return len(text)


def call_with_limits(
    function: Callable[..., Any],
    *arguments: Any,
    timeout_seconds: float | None = None,
    memory_limit_mb: int = MEMORY_LIMIT_MB,
) -> Any:
    """Return `function(*arguments)`, or raise ResourceLimitExceeded if it exceeds a limit."""
    previous_tracer, timeout_seconds = sys.gettrace(), timeout_seconds or TIMEOUT_SECONDS
    memory_limit = interrupt_timer.get_memory_usage() + memory_limit_mb * 10**6
    deadline = time.monotonic() + timeout_seconds

    def call_function() -> Any:
        return function(*arguments)

    def check_limits(frame: FrameType | None) -> None:
        frames = []
        while frame and frame.f_code is not call_function.__code__:
            frames.append(frame)
            frame = frame.f_back
        if frame is None:  # `function` has not started, or has returned
            return
        if time.monotonic() > deadline:
            _abort_call(frames, f"was still running after {timeout_seconds} seconds")
        if interrupt_timer.get_memory_usage() > memory_limit:
            _abort_call(frames, f"took more than {memory_limit_mb} MB of memory")

    with interrupt_timer.run_periodic_callback(check_limits):
        try:
            return call_function()
        finally:
            sys.settrace(previous_tracer)


def _abort_call(frames: list[FrameType], cause: str) -> NoReturn:
    """Raise now, and on the next line of each of `frames`, in case a bare `except` catches it."""

    def raise_on_next_line(frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            raise ResourceLimitExceeded(cause)
        return raise_on_next_line

    for frame in frames:
        frame.f_trace = raise_on_next_line
    sys.settrace(lambda *_: None)
    raise ResourceLimitExceeded(cause)
