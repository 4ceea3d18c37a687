"""Executing the source of one cell, and capturing its outputs in the notebook format."""

import ast
import builtins
import linecache
import re
import traceback
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from typing import Any

from course_lib.display import session
from course_lib.display.session import Displayable
from course_lib.display.watchdog import TruncatedOutput
from course_lib.hosts.rendering.outputs import Output
from course_lib.practice.question import Verdict

NOTEBOOK_ONLY_MESSAGE = "This cell needs {}, so it is for the notebook. This page has NumPy alone."
IPYTHON_SYNTAX = re.compile(r"\s*(\w+\s*=\s*)?[%!?]|.*\?\s*$")
REPR_METHODS = {
    "image/svg+xml": "_repr_svg_",
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
}
MAX_TRACEBACK_FRAMES, MAX_ERROR_LENGTH = 5, 4000


@dataclass
class CellResult:
    """The outputs of a cell, and the exception that ended it, if any.

    The output for a demo or question holds that object under "displayable", and the output for a
    verdict holds it under "verdict". The caller renders them.
    """

    outputs: list[Output] = field(default_factory=list)
    error: BaseException | None = None


class OutputCapture:
    """Collects what a cell prints and displays, in order."""

    def __init__(self) -> None:
        self.outputs: list[Output] = []
        self.streams = {"stdout": TruncatedOutput(), "stderr": TruncatedOutput()}

    def flush(self) -> None:
        for name, stream in self.streams.items():
            if text := stream.getvalue():
                self.outputs.append({"output_type": "stream", "name": name, "text": text})
                stream.seek(0)
                stream.truncate()

    def append(self, output: Output) -> None:
        self.flush()
        self.outputs.append(output)

    def capture_panel(self, displayable: Displayable) -> None:
        self.append({"output_type": "display_data", "displayable": displayable})

    def display(self, *values: Any, **_: Any) -> None:
        """Replace IPython's `display`, which is a builtin in every notebook."""
        for value in values:
            if hasattr(type(value), "_ipython_display_"):
                value._ipython_display_()
                continue
            output = {"output_type": "display_data", "data": _build_bundle(value), "metadata": {}}
            self.append(output | {"verdict": value} if isinstance(value, Verdict) else output)


def execute_source(source: str, filename: str, variables: dict[str, Any]) -> CellResult:
    """Execute `source` in the globals `variables`, and display the value of its last expression."""
    capture, result = OutputCapture(), CellResult()
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    session.display_hooks.append(capture.capture_panel)
    vars(builtins)["display"] = capture.display
    try:
        with redirect_stdout(capture.streams["stdout"]), redirect_stderr(capture.streams["stderr"]):
            if (value := _evaluate_source(source, filename, variables)) is not None:
                capture.display(value)
    except KeyboardInterrupt, MemoryError:
        raise
    except BaseException as error:
        result.error = error
        capture.append(
            {
                "output_type": "error",
                "ename": type(error).__name__,
                "evalue": str(error),
                "explanation": _explain_error(error),
            }
        )
    finally:
        session.display_hooks.pop()
        vars(builtins).pop("display", None)
    capture.flush()
    result.outputs = capture.outputs
    return result


def _evaluate_source(source: str, filename: str, variables: dict[str, Any]) -> Any:
    """Execute `source`, and return the value of a final expression that no semicolon hides."""
    module = ast.parse(source, filename)
    last = module.body[-1] if module.body else None
    if not isinstance(last, ast.Expr) or _ends_with_semicolon(source, last):
        return exec(compile(module, filename, "exec"), variables)
    exec(compile(ast.Module(module.body[:-1], []), filename, "exec"), variables)
    return eval(compile(ast.Expression(last.value), filename, "eval"), variables)


def _ends_with_semicolon(source: str, statement: ast.stmt) -> bool:
    last_line = source.encode().splitlines()[(statement.end_lineno or 1) - 1]
    return last_line[statement.end_col_offset :].lstrip().startswith(b";")


def _build_bundle(value: Any) -> dict[str, str]:
    """Return the representations of `value`, by MIME type."""
    bundle = {"text/plain": repr(value)}
    for mime_type, method_name in REPR_METHODS.items():
        if hasattr(type(value), method_name) and (content := getattr(value, method_name)()):
            bundle[mime_type] = content
    return bundle


def _explain_error(error: BaseException) -> str:
    """Return the lines of the learner's code that led to `error`, and its message."""
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return NOTEBOOK_ONLY_MESSAGE.format(error.name)
    if isinstance(error, SyntaxError) and IPYTHON_SYNTAX.match(error.text or ""):
        return NOTEBOOK_ONLY_MESSAGE.format("Jupyter")
    frames = traceback.extract_tb(error.__traceback__)
    cell_frames = [frame for frame in frames if frame.filename.startswith("<cell")]
    lines = [
        f"line {frame.lineno}    {frame.line}\n" for frame in cell_frames[-MAX_TRACEBACK_FRAMES:]
    ]
    return "".join(lines + traceback.format_exception_only(error))[:MAX_ERROR_LENGTH]
