"""The site's cell runner, tested here under CPython. test_agreement.py tests it in a browser."""

import builtins
import gc
import json
import random
import re
import sys
from dataclasses import asdict

import pytest

from course_lib.hosts.browser.namespace import NotebookContext
from course_lib.hosts.browser.request_handler import RequestHandler
from course_lib.hosts.browser.runner import NotebookRunner, PublishedCell
from course_lib.practice import syllabus
from tests.catalogue import NOTEBOOKS


def create_cells(*sources):
    """Give the cells the ids a, b, c, …. A source may be a pair, with a tag first."""
    pairs = [source if isinstance(source, tuple) else (None, source) for source in sources]
    return [
        PublishedCell(chr(ord("a") + index), source, [tag] if tag else [])
        for index, (tag, source) in enumerate(pairs)
    ]


def create_runner(*sources, data_directory=None):
    return NotebookRunner(create_cells(*sources), NotebookContext(data_directory=data_directory))


def strip_tags(html):
    return re.sub("<.*?>", "", html).strip()


def run_cell(runner, cell_id, **edits):
    return {name: strip_tags(html) for name, html in runner.run_cell(cell_id, edits).items()}


@pytest.fixture
def start_worker(tmp_path):
    def start_handler(*notebooks):
        described = [
            {
                "lesson": f"notebook-{index}",
                "prefix": f"{index}-" if len(notebooks) > 1 else "",
                "macros": [],
                "directory": str(tmp_path),
                "cells": list(map(asdict, cells)),
            }
            for index, cells in enumerate(notebooks)
        ]
        handler = RequestHandler(json.dumps({"notebooks": described}), str)
        return lambda **request: json.loads(handler.handle_request(json.dumps(request)))

    yield start_handler
    syllabus.publish_syllabus(None)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("print('<b>'); x + 1", "&lt;b&gt;\n42"),
        ("y = 1\nx / 0", "line 2    x / 0\nZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("import no_such_thing", "needs no_such_thing, so it is for the notebook"),
        ("%timeit x", "needs Jupyter"),
        ("!ls", "needs Jupyter"),
        ("%%time\nx", "needs Jupyter"),
        ("print?", "needs Jupyter"),
        ("input('n?')", "input() is not available"),
        ("(x\n% 7)", "6"),
        ("display(x, '<i>')", "41\n&#x27;&lt;i&gt;"),
        ("class A:\n    def _repr_markdown_(self): return f'**{x}**'\nA()", "<strong>41</strong>"),
        ("raise SystemExit('<i>')", "SystemExit: &lt;i&gt;"),
        ("print('x' * 10**7)", "the rest is left out"),
        ("import __main__\n__main__.x", "41"),
        (
            'def f():\n    """\n    >>> x\n    41\n    """\nimport doctest\ndoctest.testmod(verbose=False)',
            "attempted=1",
        ),
    ],
)
def test_edited_cell_runs_after_the_cells_above(source, expected):
    before = builtins.input, sys.modules["__main__"], list(sys.path)
    html = create_runner("x = 41", "").run_cell("b", {"b": source})["b"]
    assert expected in html.replace('</pre><pre class="printed">', "")
    assert len(html) < 30_000
    assert (builtins.input, sys.modules["__main__"], sys.path) == before


@pytest.mark.parametrize("source", ["1 + 1;", "'é' ;  # a comment"])
def test_semicolon_hides_the_value(source):
    assert create_runner(source).run_cell("a", {}) == {"a": ""}


def test_edits_take_effect_in_every_cell_below():
    runner = create_runner("x = 1", "y = 10 * x\ny", "y + 1")
    assert run_cell(runner, "c") == {"c": "11"}
    assert run_cell(runner, "c", a="x = 2") == {"a": "", "b": "20", "c": "21"}
    assert run_cell(runner, "c", a="x = 2") == {"c": "21"}
    assert run_cell(runner, "a", a="x = 3") == {"a": ""}
    assert run_cell(runner, "c", a="x = 3") == {"b": "30", "c": "31"}
    assert run_cell(runner, "c") == {"a": "", "b": "10", "c": "11"}
    assert 'href="#cell-a"' in runner.run_cell("c", {"a": "x = 1 / 0"})["c"]


def test_any_order_of_runs_gives_the_outputs_of_a_run_from_the_top(tmp_path, monkeypatch):
    monkeypatch.setattr(gc, "collect", lambda: 0)  # slow in a process that holds the whole suite
    (tmp_path / "counter.py").write_text("values = []", encoding="utf-8")
    (tmp_path / "log.txt").write_text("a", encoding="utf-8")
    sources_and_outputs = [
        (
            "import counter, random, numpy as np\nrandom.seed(1)\nx = 1\nnp.array([1 / 3])",
            "array([0.33333333])",
        ),
        ("x += 1\ncounter.values.append(x)\ncounter.values", "[2]"),
        (
            "with open('log.txt', 'a') as f: f.write('b')\nwith open('log.txt') as f: print(f.read())",
            "ab",
        ),
        (
            "np.set_printoptions(precision=2)\nrandom.randrange(1000)",
            str(random.Random(1).randrange(1000)),
        ),
        ("x *= 10\nprint(x, np.array([1 / 3]), 'late' in globals())", "20 [0.33] False"),
        ("late = True", ""),
    ]
    runner = create_runner(*(source for source, _ in sources_and_outputs), data_directory=tmp_path)
    for index in random.Random(0).choices(range(len(sources_and_outputs)), k=60):
        cell_id = "abcdef"[index]
        assert run_cell(runner, cell_id) == {cell_id: sources_and_outputs[index][1]}
    assert (tmp_path / "log.txt").read_text(encoding="utf-8") == "a"
    assert "counter" not in sys.modules


def test_lesson_5_keeps_its_numbers_when_an_earlier_cell_is_run_again():
    lesson = NOTEBOOKS["05_other_samplers.ipynb"]
    cells = [
        PublishedCell(cell.id, cell.source) for cell in lesson.cells if cell.cell_type == "code"
    ]
    runner = NotebookRunner(cells, NotebookContext())
    for cell_id in ("05-constrained", "05-batch-code", "05-constrained"):
        output = run_cell(runner, cell_id)[cell_id]
    assert re.findall(r"0\.\d+", output) == ["0.272214", "0.186508"]


def test_running_down_the_page_executes_each_cell_once(monkeypatch):
    monkeypatch.setattr(builtins, "executed", [], raising=False)
    runner = create_runner("executed.append(1)", "executed.append(2)", "executed.append(3)")
    for cell_id in "abc":
        runner.run_cell(cell_id, {})
    assert builtins.executed == [1, 2, 3]


@pytest.mark.parametrize("tag", [None, "demo"])
def test_demo_may_be_created_in_one_cell_and_shown_in_another(start_worker, tag):
    cells = create_cells(
        "from course_lib import demos", "mine = demos.twin_paths(seed=41)", (tag, "mine")
    )
    reply = start_worker(cells)(widget="c/0", event={"type": "visible"})
    assert "seed=41" in reply["view"]["readout"]


def test_notebooks_in_one_deck_share_no_variables(start_worker):
    first = create_cells("from course_lib import demos\nn = 10", "demos.one_step(n=n)")
    send_request = start_worker(first, create_cells("pass", "demos.one_step(n=n)"))
    assert "n=10" in send_request(widget="0-b/0", event={"type": "visible"})["view"]["readout"]
    assert "error" in send_request(widget="1-b/0", event={"type": "visible"})


def test_memory_error_requests_a_restart(start_worker):
    assert start_worker(create_cells("raise MemoryError"))(run="a", edits={})["exhausted"]
