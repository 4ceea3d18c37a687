"""Time and memory limits on the learner's function."""

import itertools
import sys
import time

import numpy as np
import pytest

from course_lib.display import watchdog
from course_lib.practice.lessons import lemma, pitfalls


def print_forever(x, eta):
    for i in itertools.count():
        print("iteration", i)


def loop_forever(x, eta):
    while True: pass  # fmt: skip  # noqa: E701


def catch_every_exception(x, eta):
    while True:
        try:  # noqa: SIM105
            x = abs(x)
        except BaseException:
            pass


def catch_every_exception_while_sleeping(x, eta):
    while True:
        try:  # noqa: SIM105
            time.sleep(0.03)
        except BaseException:
            pass


def recurse_exponentially(x, eta, depth=80):
    return depth and recurse_exponentially(x, eta, depth - 1) + recurse_exponentially(
        x, eta, depth - 1
    )


def double_list_forever(x, eta):
    items = [x]
    while True:
        items += items


def raise_keyboard_interrupt(x, eta):
    print("iteration 0")
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (print_forever, "still running"),
        (loop_forever, "still running"),
        (catch_every_exception, "still running"),
        (catch_every_exception_while_sleeping, "still running"),
        (recurse_exponentially, "still running"),
        (double_list_forever, "memory|still running"),
        (raise_keyboard_interrupt, "interrupted"),
    ],
)
def test_nonterminating_function_is_stopped_and_not_graded(
    monkeypatch, answer_store, function, cause
):
    monkeypatch.setattr(watchdog, "TIMEOUT_SECONDS", 0.3)
    tracer = sys.gettrace()
    verdict = lemma.threshold.check(function)
    assert (verdict.status, answer_store.read()) == ("stopped", {})
    assert any(text in verdict.message for text in cause.split("|"))
    assert "x = 2" in verdict.evidence
    assert ("printed   iteration 0" in verdict.evidence) == (
        function in (print_forever, raise_keyboard_interrupt)
    )
    assert len(verdict.evidence) < 1000
    assert sys.gettrace() is tracer


def test_memory_limit_stops_allocation(monkeypatch):
    def allocate_arrays(x, eta):
        paths = []
        while len(paths) < 100_000:
            paths.append(np.ones(1000))

    monkeypatch.setattr(watchdog, "TIMEOUT_SECONDS", 60)
    assert "more than 150 MB" in lemma.threshold.check(allocate_arrays).message


def search_grid(eta, beta):
    worst = 0.0
    for i in range(100_001):
        worst = max(worst, abs(1 - eta * beta * i / 100_000))
    return worst


def test_slow_correct_function_passes():
    assert pitfalls.expansion.check(search_grid).status == "right"


def test_watchdog_overhead_is_small():
    def measure_cpu_seconds(call):
        start = time.process_time()
        call()
        return time.process_time() - start

    unlimited_seconds = min(measure_cpu_seconds(lambda: search_grid(1, 3)) for _ in range(5))
    limited_seconds = min(
        measure_cpu_seconds(lambda: watchdog.call_with_limits(search_grid, 1, 3)) for _ in range(5)
    )
    assert limited_seconds < 2 * unlimited_seconds
