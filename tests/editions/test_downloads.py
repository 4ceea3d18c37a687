"""The notebook and the wheel that each page offers."""

import base64
import csv
import hashlib
import random
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from course_lib.cli import main
from course_lib.editions import lessons
from course_lib.editions.archives import read_zip
from course_lib.editions.content.comments import strip_markdown_comments, strip_python_comments
from course_lib.editions.site.downloads import public_notebook
from course_lib.editions.site.downloads.wheel import SERVER_CONFIG_PATH, build_wheel
from course_lib.editions.widget_state import WIDGET_STATE
from tests.editions.corpus import NUMBER_IMPORT, SECRET, write_question
from tests.editions.test_commands import run_git

ROOT = Path(__file__).parents[2]


def create_private_markdown_cells():
    attachments = {"a.png": {"image/png": "c2hvd24="}, "b.png": {"image/png": SECRET}}
    return [
        new_markdown_cell(
            f"# Week 1 <!-- {SECRET} ![](attachment:b.png) -->\n\n![](attachment:a.png)",
            attachments=attachments,
            metadata={"author": SECRET},
        ),
        new_markdown_cell(
            f"{SECRET} $\\def\\n{{7}}$", metadata={"slideshow": {"slide_type": "notes"}}
        ),
        new_markdown_cell(SECRET, metadata={"tags": ["remove_cell"]}),
        new_raw_cell(SECRET),
        new_code_cell(f"key = '{SECRET}'", metadata={"slideshow": {"slide_type": "skip"}}),
    ]


def export_private_notebook(directory, *options):
    """Export a notebook that has every kind of private content, and return its download."""
    cells = [
        *create_private_markdown_cells(),
        new_markdown_cell(SECRET, metadata={"tags": ["notebook-only"]}),
        new_code_cell(NUMBER_IMPORT, outputs=[new_output("stream", text=SECRET)]),
        new_code_cell(f"count = 7654  # {SECRET}", metadata={"tags": ["remove-cell"]}),
        new_code_cell(f"print(len('{SECRET}'))", metadata={"tags": ["remove-input"]}),
        new_code_cell("print('s3c' + 'r3t')", metadata={"tags": ["remove-output"]}),
        new_code_cell(f"mine = {write_question('count + 1111')}"),
        new_code_cell("mine", metadata={"tags": ["exercise"]}, id="question"),
    ]
    metadata = {"grades": SECRET, "widgets": {WIDGET_STATE: {"state": {SECRET: {}}}}}
    nbformat.write(new_notebook(cells=cells, metadata=metadata), directory / "week 1.ipynb")
    assert main(["export", str(directory / "site"), str(directory / "week 1.ipynb"), *options]) == 0
    text = (directory / "site/downloads/week-1.ipynb").read_text(encoding="utf-8")
    assert SECRET not in text
    notebook = nbformat.reads(text, 4)
    nbformat.validate(notebook)
    return notebook


def list_code(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def test_reading_edition_withholds_hidden_code_and_answers(tmp_path, capsys):
    notebook = export_private_notebook(tmp_path)
    macros, title, install_note = notebook.cells[:3]
    assert (macros.source, list(title.attachments)) == (r"$\def\n{7}$", ["a.png"])
    (wheel,) = tmp_path.glob("site/downloads/*.whl")
    assert f"pip install {wheel.name}" in install_note.source
    withheld = public_notebook.WITHHELD_CODE
    assert list_code(notebook) == [
        NUMBER_IMPORT,
        withheld,
        "print('s3c' + 'r3t')",
        withheld,
        "mine",
    ]
    assert notebook.cells[-1].id == "question"
    assert capsys.readouterr().out.count("the notebook to download leaves out") == 4


def test_live_edition_includes_the_hidden_code_that_a_question_needs(tmp_path):
    notebook, variables = export_private_notebook(tmp_path, "--live"), {}
    exec("\n".join(list_code(notebook)), variables)
    assert variables["mine"].answer == 8765
    collapsed = [cell.source[:7] for cell in notebook.cells if "jupyter" in cell.metadata]
    assert collapsed == ["count =", "mine = "]


def test_lesson_keeps_its_code_and_names_the_wheel_when_the_import_fails(tmp_path):
    assert main(["export", str(tmp_path), "4"]) == 0
    lesson = lessons.find_lesson("4")
    setup, *code = list_code(nbformat.read(tmp_path / "downloads" / lesson.name, 4))
    assert code == list_code(nbformat.read(lesson, 4))[1:]
    result = subprocess.run([sys.executable, "-IS", "-c", setup], capture_output=True, text=True)
    assert f"%pip install {build_wheel()[0]}" in result.stderr


@pytest.mark.parametrize("lesson", lessons.list_shipped_lessons(), ids=lambda path: path.stem)
def test_install_note_is_added_to_every_setup_cell(lesson):
    setup = list_code(nbformat.read(lesson, 4))[0]
    assert "pip install a.whl" in public_notebook._add_install_note(setup, "a.whl")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a <!-- x --> b <!-- y -- $1 -->", "a  b "),
        ("a\n\n<!--\nx\n\n# y", "a\n\n"),
        ("`<!--` a <!-- x --> `<!-- b -->`", "`<!--` a  `<!-- b -->`"),
        ("```\n<!-- a -->\n[b]: c\n```", "```\n<!-- a -->\n[b]: c\n```"),
        ("<!-- x --> *a*", "<!-- --> *a*"),
        ("[//]: # (x y)\n\n[a][b]\n\n[b]: c.html", "\n\n[a][b]\n\n[b]: c.html"),
        ("<div><?x y?>a</div>", "<div>a</div>"),
        ("$[0, 1]: a$", "$[0, 1]: a$"),
    ],
)
def test_only_markdown_comments_are_stripped(source, expected):
    assert strip_markdown_comments(source) == expected


def test_no_comment_survives_among_random_blocks():
    rng = random.Random(0)
    blocks = [
        *(
            "text",
            "# a <!-- X -->",
            "<!-- X\n\nX -->",
            "- a <!--X--> b",
            "> <!-- X -->",
            "[c]: # 'X'",
        ),
        *("`<!-- shown -->`", "<div><!-- X -->a</div>", "$a <b$", "<!-- X --><!-- X -->b"),
    ]
    for _ in range(100):
        source = "\n\n".join(rng.choices(blocks, k=5))
        stripped = strip_markdown_comments(source)
        assert ("X" in stripped, stripped.count("shown")) == (False, source.count("shown")), source


def test_only_python_comments_are_stripped():
    assert strip_python_comments("# a\nx = '# b'  # c\ny = 1") == "x = '# b'\ny = 1"


def test_wheel_has_every_tracked_file_and_a_valid_record():
    name, content = build_wheel()
    files, stem = read_zip(content), name.removesuffix("-py3-none-any.whl")
    for path in run_git(ROOT, "ls-files", "course_lib"):
        assert files[path] == (ROOT / path).read_bytes()
    for path in lessons.list_shipped_notebooks():
        expected = lessons.read_cell_sources(path)
        packed = nbformat.reads(files[f"course_lib/notebooks/{path.name}"].decode(), 4)
        assert [cell.source for cell in packed.cells] == expected
    assert SERVER_CONFIG_PATH in (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    assert f"{stem}.data/data/{SERVER_CONFIG_PATH}" in files
    *rows, last_row = csv.reader(files.pop(f"{stem}.dist-info/RECORD").decode().splitlines())
    assert ({row[0] for row in rows}, last_row[1:]) == (files.keys(), ["", ""])
    for path, digest, size in rows:
        actual = base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
        assert (actual, int(size)) == (hashlib.sha256(files[path]).digest(), len(files[path]))


def test_wheel_omits_what_a_lecturer_added_to_the_shipped_notebooks(tmp_path, monkeypatch):
    shutil.copy(lessons.get_reference_path(), tmp_path)
    for name in ("00_start.ipynb", "exam.ipynb"):
        nbformat.write(new_notebook(cells=create_private_markdown_cells()), tmp_path / name)
    monkeypatch.setattr(lessons, "NOTEBOOK_DIRECTORY", tmp_path)
    files = read_zip(build_wheel()[1])
    notebook_names = {Path(name).name for name in files if name.endswith(".ipynb")}
    assert notebook_names == {"00_start.ipynb", "reference.ipynb"}
    assert not any(SECRET.encode() in content for content in files.values())
