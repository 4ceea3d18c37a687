"""Benchmark Run All against a baseline notebook, kernel memory, and 20 concurrent kernels."""

import contextlib
import os
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import psutil
from jupyter_client import KernelManager

from benchmarks.timing import format_duration, report_metric, time_interleaved
from course_lib.editions import lessons
from course_lib.practice.storage.answers import ANSWERS_ENV_VAR

MEMORY_LESSON_NUMBERS = "3", "10", "13"  # a typical lesson, and those with the most data
BASELINE_CELLS = [
    "import numpy, ipywidgets\nimport matplotlib.pyplot as plt",
    "plt.plot(numpy.arange(9))",
]
SLIDER_EVENTS_TEMPLATE = """
from course_lib.hosts.jupyter.widget import widgets_by_cell
sliders = [
    (widget, name, len(control.get_values(widget.session.state.start)))
    for _, widgets in widgets_by_cell.values() for widget in widgets if widget.session.state.kind == "demo"
    for name, control in widget.session.state.spec.controls.items()
]
for widget, _, _ in sliders:
    if widget.session.state.spec.guided:
        widget.handle_event(dict(type="stop", name="all"), [])
for move in range({} if sliders else 0):
    widget, name, count = sliders[move % len(sliders)]
    widget.handle_event(dict(type="slide", name=name, value=move // len(sliders) % count), [])
del sliders
"""


def read_code_cells(lesson):
    return [cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"]


class Kernel:
    def __enter__(self):
        self.manager = KernelManager()
        self.manager.start_kernel(
            stderr=subprocess.DEVNULL, env=os.environ | {ANSWERS_ENV_VAR: "off"}
        )
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)
        self.process = psutil.Process(self.manager.provisioner.pid)
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def run_cell(self, source, cell_id=None):
        """Execute `source` with `cell_id` in the metadata, as JupyterLab does. Return its stream text."""
        self.client.session.metadata = {"cellId": cell_id} if cell_id else {}
        messages = []
        reply = self.client.execute_interactive(
            source, allow_stdin=True, output_hook=messages.append, timeout=600
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(
            message["content"]["text"] for message in messages if message["msg_type"] == "stream"
        )

    def run_lesson(self, lesson):
        for cell in read_code_cells(lesson):
            self.run_cell(cell.source, cell.id)

    def get_rss_megabytes(self):
        return self.process.memory_info().rss / 1e6

    def get_peak_rss_megabytes(self):
        """Read VmHWM (Linux only). getrusage would report the parent process's peak instead."""
        status = Path(f"/proc/{self.process.pid}/status").read_text(encoding="utf-8")
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def benchmark_run_all():
    def time_in_new_kernel(action, durations):
        launch_time = time.perf_counter()
        with Kernel() as kernel:
            ready_time = time.perf_counter()
            action(kernel)
            durations.append([time.perf_counter() - start for start in (ready_time, launch_time)])

    for lesson in lessons.list_shipped_lessons():
        course_seconds, baseline_seconds = [], []
        for _ in range(2):
            time_in_new_kernel(partial(Kernel.run_lesson, lesson=lesson), course_seconds)
            time_in_new_kernel(
                lambda kernel: [kernel.run_cell(source) for source in BASELINE_CELLS],
                baseline_seconds,
            )
        course_seconds, baseline_seconds = (
            np.median(course_seconds, axis=0),
            np.median(baseline_seconds, axis=0),
        )
        detail = (
            f"{format_duration(course_seconds[0])} against {format_duration(baseline_seconds[0])}; "
            f"{course_seconds[1] / baseline_seconds[1]:.2f}× with kernel start-up"
        )
        report_metric(
            f"Run All, {lesson.stem}", course_seconds[0] / baseline_seconds[0], detail, at_most=2.5
        )


def benchmark_memory():
    for lesson in map(lessons.find_lesson, MEMORY_LESSON_NUMBERS):
        cells = read_code_cells(lesson)
        cell = next((cell for cell in cells if "demo" in cell.metadata.get("tags", ())), cells[-1])
        with Kernel() as kernel:
            kernel.run_lesson(lesson)
            rss_megabytes = [kernel.get_rss_megabytes()]
            for _ in range(2):
                kernel.run_cell(SLIDER_EVENTS_TEMPLATE.format(500))
                for _ in range(20):
                    kernel.run_cell(cell.source, cell.id)
                rss_megabytes.append(kernel.get_rss_megabytes())
            trend = " → ".join(f"{size:.0f}" for size in rss_megabytes)
            detail = f"{trend} MB over two rounds of 500 moves and 20 re-runs"
            report_metric(
                f"peak memory, {lesson.stem}",
                kernel.get_peak_rss_megabytes(),
                detail,
                at_most=250,
                unit=" MB",
            )


def benchmark_concurrent_kernels(kernel_count=20):
    lesson = lessons.find_lesson("3")
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(kernel_count) as pool:
        kernels = [stack.enter_context(Kernel()) for _ in range(kernel_count)]
        for name, action in (
            ("Run All", lambda kernel: kernel.run_lesson(lesson)),
            (
                "20 slider moves each",
                lambda kernel: kernel.run_cell(SLIDER_EVENTS_TEMPLATE.format(20)),
            ),
        ):
            (seconds,) = time_interleaved(
                lambda action=action: list(pool.map(action, kernels)), round_count=1
            )
            report_metric(f"{kernel_count} kernels at once, {name}", seconds, unit=" s")
        report_metric(
            f"{kernel_count} kernels at once, memory of each",
            statistics.mean(kernel.get_rss_megabytes() for kernel in kernels),
            unit=" MB",
        )


def main():
    benchmark_run_all()
    benchmark_memory()
    benchmark_concurrent_kernels()
