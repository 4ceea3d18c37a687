"""`add_sliders`: a live demo of a learner's function, which may be slow, fail or never return."""

import inspect
import linecache
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from course_lib.display import markup, plot_data
from course_lib.display.controls import Control, Settings
from course_lib.display.demo import Demo
from course_lib.display.html import render_html
from course_lib.display.panels import WIDE, Axis, Size
from course_lib.display.parameters import ObjectChoice, create_control
from course_lib.display.plots import PlotDemo, plot_lines
from course_lib.display.readout import Readout
from course_lib.display.scene import Scene
from course_lib.display.session import MarkdownRenderer, PrefetchCancelled, View, is_prefetching
from course_lib.display.state import DemoState
from course_lib.display.text import convert_to_label, escape_label
from course_lib.display.watchdog import ResourceLimitExceeded, TruncatedOutput, call_with_limits

TIMEOUT_SECONDS, MEMORY_LIMIT_MB = 5, 500
# A real event may wait behind a prefetch. So only a fast function is prefetched, and only briefly.
MAX_PREFETCHED_SECONDS, PREFETCH_TIMEOUT_SECONDS = 0.05, 0.2
MAX_AXIS_STRETCH = 5  # the factor by which an axis may exceed its data in order to stay fixed
MAX_ERROR_LENGTH = 400


@dataclass(frozen=True)
class CallResult:
    """One call of the learner's function. It has either a `plot` or an `error`."""

    settings: Settings
    plot: PlotDemo | None
    error: Exception | None
    printed_text: str
    seconds: float


@dataclass(frozen=True)
class CallReadout(Readout):
    """A read-out with the parts of a frame that a declared demo does not have."""

    title: str
    printed_text: str
    is_error: bool
    error_location: str  # not part of `note`, which must be the same in every runtime


class FunctionRunner:
    """Calls the function within limits. It caches the last result, which a host requests repeatedly."""

    def __init__(self, function: Callable[..., Any], controls: dict[str, Control]) -> None:
        self.function, self.controls = function, controls
        self.last_result = self._call_function({name: c.start for name, c in controls.items()})
        self.initial_plot = self.last_result.plot or plot_lines([0, 1], {}, title="Plot")
        self.has_initial_limits = self.last_result.plot is not None

    def get_result(self, settings: Settings) -> CallResult:
        """Return the result at `settings`, and call the function unless that is cached."""
        if settings != self.last_result.settings:
            if is_prefetching.get() and self.last_result.seconds > MAX_PREFETCHED_SECONDS:
                raise PrefetchCancelled
            self.last_result = self._call_function(settings)
        return self.last_result

    def _call_function(self, settings: Settings) -> CallResult:
        arguments = {
            name: control.objects[settings[name]]
            for name, control in self.controls.items()
            if isinstance(control, ObjectChoice)
        }
        timeout = PREFETCH_TIMEOUT_SECONDS if is_prefetching.get() else TIMEOUT_SECONDS
        output, start_time = TruncatedOutput(), time.monotonic()
        plot: PlotDemo | None = None
        error: Exception | None = None
        # The plot reports overflow and NaN, so NumPy's warnings about them are redundant.
        silenced: Any = {kind: "ignore" for kind, mode in np.geterr().items() if mode == "warn"}
        try:
            with redirect_stdout(output), np.errstate(**silenced):
                result = call_with_limits(
                    partial(self.function, **settings | arguments),
                    timeout_seconds=timeout,
                    memory_limit_mb=MEMORY_LIMIT_MB,
                )
            if not isinstance(result, PlotDemo):
                raise TypeError(
                    "The function must end with `return plot_lines(...)` or "
                    f"`return plot_histogram(...)`; got {type(result).__name__}."
                )
            plot = result
        except ResourceLimitExceeded as cause:
            if is_prefetching.get():
                raise PrefetchCancelled from None
            error = RuntimeError(f"The function {cause}, so it was stopped.")
            error = error.with_traceback(cause.__traceback__)
        except SystemExit as cause:
            error = RuntimeError("The function called exit().").with_traceback(cause.__traceback__)
        except Exception as cause:
            error = cause
        if error:
            traceback.clear_frames(error.__traceback__)  # frees the function's arrays
        return CallResult(settings, plot, error, output.getvalue(), time.monotonic() - start_time)

    def locate_error(self, error: Exception) -> str:
        """Return the innermost line of the learner's code that led to `error`, or ""."""
        modules = "__main__", getattr(self.function, "__module__", None)
        for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_globals.get("__name__") in modules and number:
                source = linecache.getline(frame.f_code.co_filename, number).strip()
                return f"Line {number}: {source}"
        return ""


@dataclass(frozen=True, eq=False, repr=False)
class SliderDemo(Demo):
    """The result of `add_sliders`. Each frame has the axes and legend of the plot that it returns."""

    runner: FunctionRunner = field(kw_only=True)

    def draw_frame(
        self, settings: Settings, size: Size, *_: Any, **__: Any
    ) -> tuple[Scene, Readout]:
        """Return the scene and the read-out, or raise the function's error."""
        result = self.runner.get_result(settings)
        if result.error:
            raise result.error
        return self.render_frame(settings, size)

    def render_frame(self, settings: Settings, size: Size = WIDE) -> tuple[Scene, Readout]:
        """Return the scene and the read-out. After an error, they are empty axes and its message."""
        result = self.runner.get_result(settings)
        plot = self._stabilize_axes(result.plot or self.runner.initial_plot)
        scene, readout = plot.draw_frame({}, size)
        note, error, location = readout.note, result.error, ""
        if error:
            scene = replace(scene, plots=(replace(scene.plots[0], marks=()),))
            note = escape_label(f"{type(error).__name__}: {error}"[:MAX_ERROR_LENGTH])
            location = escape_label(self.runner.locate_error(error))
        return scene, CallReadout({}, note, plot.title, result.printed_text, bool(error), location)

    def scene(self, size: Size = WIDE) -> Scene:
        """Return the picture at the initial settings as plain data, or raise the function's error."""
        return self.draw_frame(self.start, size)[0]

    def figure(self) -> Any:
        """Return the picture as a matplotlib `Figure`, or raise the function's error."""
        result = self.runner.get_result(self.start)
        if result.plot is None:
            raise result.error or AssertionError
        return self._stabilize_axes(result.plot).figure()

    def create_state(self, render_markdown: MarkdownRenderer = str) -> DemoState:
        """Return the state of a new view of this demo."""
        return super().create_state() if self.guided else SliderState(self, self.start)

    def as_markdown(self, readout: Readout | None = None) -> str:
        """Return the caption of the static image, followed by what the function printed."""
        printed_text = self.runner.get_result(self.start).printed_text
        code_block = "".join(f"\n    {line}" for line in printed_text.splitlines())
        return super().as_markdown(readout) + (code_block and f"\n{code_block}")

    def _stabilize_axes(self, plot: Demo) -> Demo:
        """Extend the axes to the initial plot's, so that rescaling does not hide a change."""
        if not self.runner.has_initial_limits:
            return plot
        (panel,), (initial,) = plot.panels, self.runner.initial_plot.panels
        x, y = _extend_axis(panel.x, initial.x), _extend_axis(panel.y, initial.y)
        return replace(plot, panels=[replace(panel, x=x, y=y)])


class SliderState(DemoState):
    """The state of one view of a `SliderDemo`."""

    def render_view(self) -> View:
        """Render the view with the frame's own title, error and printed text."""
        readout = self.readout
        assert isinstance(readout, CallReadout)
        error = f"{readout.note}\n{readout.error_location}" if readout.is_error else ""
        note = markup.render_note(readout.note, error)
        if link_error := self.errors.get(""):
            note = markup.render_note("", link_error) + note
        if readout.printed_text:
            note += render_html(t'<pre tabindex="0">{readout.printed_text}</pre>')
        buttons = markup.render_action_buttons(self.spec.buttons)
        bar = markup.render_title_bar(readout.title, buttons)
        return super().render_view() | {"bar": bar, "note": note}


def _extend_axis(axis: Axis, initial: Axis) -> Axis:
    """Return `axis` extended to contain `initial`, unless that would make its data too small."""
    if (axis.label, axis.log) != (initial.label, initial.log):
        return axis
    limits: Any = [axis.low, axis.high, initial.low, initial.high]
    positions = plot_data.linearize_values(limits, axis.log)
    if np.ptp(positions) > MAX_AXIS_STRETCH * np.ptp(positions[:2]):
        return axis
    return replace(axis, low=min(limits), high=max(limits))


def add_sliders(function: Callable[..., Demo], /, **parameters: Any) -> Demo:
    """Turn a function that returns a plot into a live demo, with a control for each keyword.

    The panel shows what the function prints, and reports an error or a call that exceeds 5 seconds
    or 500 MB. The function may be called in advance at neighboring values, so its result should
    depend only on its arguments: create any random generator inside it, with a seed.

    Parameters
    ----------
    function : callable
        Takes the keywords, and returns the result of `plot_lines` or `plot_histogram`.
    **parameters : iterable or dict
        The values of each keyword, at most 10,000. Numbers get a slider, and other objects get a
        drop-down list. A dict maps each option's name to its value. A control starts at the
        function's default, or else at the middle number or the first option.

    Returns
    -------
    Demo
        The demo. Call it with keywords to start from other values.

    Raises
    ------
    TypeError
        If `function` cannot be called with exactly these keywords.

    Examples
    --------
    >>> import numpy as np
    >>> from course_lib.display import add_sliders, plot_lines
    >>> def plot_bound(eta, T=100):
    ...     n = np.arange(10, 101)
    ...     return plot_lines(n, {"bound": 2 * eta * T / n}, xlabel="n")
    >>> demo = add_sliders(plot_bound, eta=np.linspace(0.1, 0.5, 5), T=[10, 100, 1000])
    >>> demo.start
    {'eta': 0.3, 'T': 100}
    >>> float(demo(eta=0.5).scene().list_marks()[0].y[0])
    10.0
    """
    if isinstance(function, Demo) or not callable(function):
        raise TypeError(
            f"`function` must be a function that returns a plot; got {type(function).__name__}. "
            "Pass its name without calling it, as in add_sliders(plot_bound, eta=[0.1, 0.2])."
        )
    signature = inspect.signature(function)
    try:
        signature.bind_partial(**parameters)  # reports a mistyped keyword before a missing one
        signature.bind(**parameters)
    except TypeError as error:
        raise TypeError(
            f"The keywords must match the function's parameters {list(signature.parameters)}: {error}."
        ) from None
    defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
    controls = {
        name: create_control(name, values, defaults.get(name, inspect.Parameter.empty))
        for name, values in parameters.items()
    }
    runner = FunctionRunner(function, controls)
    plot = runner.initial_plot
    docstring = function.__doc__ if inspect.isfunction(function) else None

    def draw_initial_plot(*pens: Any, **settings: Any) -> Readout:
        return plot.draw(*pens)

    draw_initial_plot.__doc__ = convert_to_label(docstring or "") or plot.description
    return SliderDemo(
        draw_initial_plot, plot.title, plot.panels, plot.legend, controls, runner=runner
    )
