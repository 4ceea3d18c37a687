"""What an export withholds from a lecturer's notebook, and what stops it."""

import re
import sys

import pytest
from nbformat.v4 import new_code_cell

from course_lib.cli import main
from course_lib.editions.content.html_fragments import parse_html
from course_lib.editions.content.notebooks import read_notebook
from course_lib.editions.site.execution import browser_check, kernel_run
from course_lib.editions.site.execution.comparison import find_difference
from course_lib.editions.site.runtime import build
from tests.editions.corpus import NUMBER_IMPORT, SECRET, mark_slow, write_question
from tests.editions.own_course import write_notebook

DEMO_ON_SCALE = """from course_lib.display import Axis, Panel, Readout, Slider, demo
@demo("D", panels=[Panel("P", Axis("x", 0, 1), Axis("y", 0, 1))], legend={},
      controls={"n": Slider("n", [10, 100000], 10)})
def total(pen, *, n):
    return Readout({"sum": float(np.arange(n).sum())}, "")
total"""


def create_cell(source, *tags, **metadata):
    return new_code_cell(source, metadata={"tags": list(tags), **metadata})


def export_cells(tmp_path, *cells):
    notebook = write_notebook(tmp_path / "mine.ipynb", *cells)
    return main(["export", str(tmp_path / "site"), str(notebook), "--live"])


def read_visible_text(page_path):
    root = parse_html(page_path.read_text(encoding="utf-8"))
    for script in root.select("script"):
        script.extract()
    return root.text


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([write_question("np.arange(100000).sum()")], "4999950000 in the kernel, 704982704 in"),
        *mark_slow(
            (["steps = 10", "%%time\nsteps = 50", write_question("steps")], "needs Jupyter"),
            (["k = np.random.default_rng().integers(1)", write_question("k")], "unseeded random"),
            ([DEMO_ON_SCALE], "another result in a browser"),
            ([write_question("1").replace("So.", r"$\\nosuch$")], "cannot be set"),
            (["import os\nos._exit(1)"], "the kernel died"),
        ),
    ],
)
def test_unpublishable_cell_stops_the_export_with_its_cause(tmp_path, capsys, cells, cause):
    assert export_cells(tmp_path, f"import numpy as np\n{NUMBER_IMPORT}", *cells) == 1
    assert re.search(f"mine.ipynb, cell {len(cells) + 1}.*{cause}", capsys.readouterr().err)
    assert not (tmp_path / "site/index.html").exists()


def test_hidden_content_is_not_published(tmp_path, capsys):
    cells = [
        create_cell(
            f"import numpy as np\n{NUMBER_IMPORT}\ncount = 7654\nkey = '{SECRET}'", "remove-cell"
        ),
        create_cell(f"print('shown output')  # {SECRET}", "remove-input"),
        create_cell("print('s3c' + 'r3t')", "remove-output"),
        create_cell(
            write_question("1").replace("How", f"${SECRET}$"), slideshow={"slide_type": "skip"}
        ),
        f"mine = {write_question('count + 1111')}",
        "mine",
        "print(len(key))",
        "print(np.log(0.0))\nimport sys\nprint('a note', file=sys.stderr)",
    ]
    assert export_cells(tmp_path, *cells) == 0
    pages = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.glob("site/*.html")}
    for private_text in (SECRET, str(tmp_path), sys.prefix, "ipykernel"):
        assert [name for name, html in pages.items() if private_text in html] == []
    text = read_visible_text(tmp_path / "site/mine.html")
    for expected in ("shown output", "How many?", "RuntimeWarning: divide by zero", "a note"):
        assert expected in text
    assert not re.search("7654|1111", text)
    report = capsys.readouterr().out
    assert re.findall(r"cell (\d) is (hidden|a still)", report) == [
        ("1", "hidden"),
        ("7", "a still"),
    ]


@pytest.mark.slow
def test_cell_that_never_ends_in_pyodide_is_a_still(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(browser_check, "BASE_TIMEOUT_SECONDS", 3)
    monkeypatch.setattr(browser_check, "MAX_SLOWDOWN", 0)
    assert (
        export_cells(tmp_path, "x = 5\nwhile __import__('sys').platform == 'emscripten': pass", "x")
        == 0
    )
    assert re.findall(r"cell (\d) is a still: .*no reply", capsys.readouterr().out) == ["1"]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="the kernel must be newer than Pyodide")
def test_syntax_that_is_newer_than_pyodide_is_a_still(tmp_path, capsys):
    assert export_cells(tmp_path, "rows = [[1], [2]]", "[*row for row in rows]") == 0
    assert re.search("cell 2 is a still: .*SyntaxError", capsys.readouterr().out)
    assert "[1, 2]" in read_visible_text(tmp_path / "site/mine.html")


@pytest.mark.slow
def test_module_that_pyodide_cannot_compile_fails_with_its_error():
    with pytest.raises(ValueError, match=r'(?s)broken\.py", line 2.*SyntaxError'):
        build._compile_bytecode({"course_lib/broken.py": b"rows = []\n[*row for row in rows]"})


@pytest.mark.parametrize(
    ("expected", "actual", "is_equal"),
    [
        ("x = 1.3498588075760032", "x = 1.3498588075760034", True),
        ("[0,\n 1]", "[0, 1]", True),
        ("0.272214", "0.272215", False),
        ("20000000000000001", "20000000000000000", False),
        ({"answer": 2_000_000_001}, {"answer": 2_000_000_000}, False),
        ([float("nan"), 0.1 + 0.2], [float("nan"), 0.3], True),
        ([1], [1, 2], False),
    ],
)
def test_comparison_tolerates_only_rounding_and_line_breaks(expected, actual, is_equal):
    assert (find_difference(expected, actual) is None) == is_equal


def test_wake_up_requests_do_not_disturb_a_slow_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_run, "WAKE_UP_INTERVAL_SECONDS", 0.01)
    path = write_notebook(
        tmp_path / "a.ipynb", "import time\nprint(1)\ntime.sleep(0.3)\nprint(2)", "print(3)"
    )
    records = kernel_run.run_in_kernel(read_notebook(path), "a").cells.values()
    assert [[output["text"] for output in record.outputs] for record in records] == [
        ["1\n2\n"],
        ["3\n"],
    ]
