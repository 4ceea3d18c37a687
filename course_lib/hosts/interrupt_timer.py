"""A periodic callback that interrupts the main thread, without the overhead of tracing."""

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import FrameType

INTERVAL_SECONDS = 0.01

# The signal is simulated, so any otherwise unused signal number works.
if sys.platform == "win32":
    SIGNAL = signal.SIGBREAK
else:
    SIGNAL = signal.SIGVTALRM

# Pyodide has no threads, but it polls element 0 of its interrupt buffer for a signal number.
INTERRUPT_BUFFER_FACTORY_JS = """(signal, interval) => {
  let lastTime = Date.now();
  const isDue = () => Date.now() - lastTime >= interval && (lastTime = Date.now());
  return { get 0() { return isDue() ? signal : 0; }, set 0(_) {} };
}"""


@contextmanager
def run_periodic_callback(callback: Callable[[FrameType | None], None]) -> Iterator[None]:
    """Call `callback` with the executing frame every `INTERVAL_SECONDS`, on the main thread.

    An exception from `callback` is raised in that frame. On other threads this does nothing.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(SIGNAL, lambda _, frame: callback(frame))
    try:
        with _signal_from_pyodide() if sys.platform == "emscripten" else _signal_from_thread():
            yield
    finally:
        signal.signal(SIGNAL, previous_handler)


def get_memory_usage() -> int:
    """Return the memory that this process uses, in bytes."""
    if sys.platform == "emscripten":
        return import_module("pyodide_js")._module.HEAPU8.length
    import psutil  # not available in Pyodide

    return psutil.Process().memory_info().rss


@contextmanager
def _signal_from_thread() -> Iterator[None]:
    stop_event = threading.Event()

    def send_signals() -> None:
        while not stop_event.wait(INTERVAL_SECONDS):
            _thread.interrupt_main(SIGNAL)

    thread = threading.Thread(target=send_signals, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()


@contextmanager
def _signal_from_pyodide() -> Iterator[None]:
    js, pyodide_js = import_module("js"), import_module("pyodide_js")
    pyodide_js.setInterruptBuffer(
        js.eval(INTERRUPT_BUFFER_FACTORY_JS)(int(SIGNAL), 1000 * INTERVAL_SECONDS)
    )
    try:
        yield
    finally:
        pyodide_js.setInterruptBuffer(None)
