import os
import shutil
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from course_lib.cli import main
from course_lib.editions import lessons, refresh, stills, workspace
from course_lib.editions.lecture import server
from course_lib.editions.widget_state import get_models
from course_lib.hosts import OUTPUT_METADATA_KEY, WIDGET_VIEW_MIME_TYPE
from tests.browser.driver import Server
from tests.catalogue import NOTEBOOKS, find_tagged_cells
from tests.editions.own_course import write_notebook

THEOREM_FILE_NAME = "03_the_theorem.ipynb"


def run_git(directory, *arguments):
    return subprocess.check_output(
        ["git", *arguments], cwd=directory, encoding="utf-8"
    ).splitlines()


@pytest.fixture
def shipped_directory(tmp_path, monkeypatch):
    """A copy of the shipped lessons that a test may change."""
    directory = shutil.copytree(lessons.NOTEBOOK_DIRECTORY, tmp_path / "shipped")
    monkeypatch.setattr(lessons, "NOTEBOOK_DIRECTORY", directory)
    return directory


def test_copy_adds_missing_lessons_and_never_overwrites(tmp_path):
    workspace_directory = tmp_path / "mes leçons"
    assert main(["copy", str(workspace_directory)]) == 0
    (workspace_directory / THEOREM_FILE_NAME).write_bytes(b"my work")
    (workspace_directory / "00_start_here.ipynb").unlink()
    for fresh in (["3"], ["3", "4"]):
        assert main(["copy", str(workspace_directory), "--fresh", *fresh]) == 0
    assert (workspace_directory / THEOREM_FILE_NAME).read_bytes() == b"my work"
    assert (
        workspace_directory / "03_the_theorem-fresh-2.ipynb"
    ).read_bytes() == lessons.find_lesson("3").read_bytes()
    assert (
        len(list(workspace_directory.glob("*.ipynb"))) == len(lessons.list_shipped_notebooks()) + 3
    )


@pytest.mark.parametrize("name", ["mine", "lab", "a/b"])
def test_fresh_lessons_may_precede_the_directory_argument(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert main(["copy", name]) == main(["copy", "--fresh", "3", "lemma", name]) == 0
    assert len(list((tmp_path / name).glob("*-fresh-1.ipynb"))) == 2


@pytest.mark.parametrize("content", [b"", b'{"cells": [', b"[]"])
def test_a_damaged_lesson_is_reported_and_kept(tmp_path, content):
    workspace.copy_lessons(tmp_path)
    (tmp_path / THEOREM_FILE_NAME).write_bytes(content)
    assert "empty or damaged" in workspace.copy_lessons(tmp_path)[1]
    assert (tmp_path / THEOREM_FILE_NAME).read_bytes() == content


def test_save_hook_strips_only_course_widgets():
    def create_output(model, **metadata):
        return {
            "data": {"text/plain": "x", WIDGET_VIEW_MIME_TYPE: {"model_id": model}},
            "metadata": metadata,
        }

    course_model = {"state": {"_dom_classes": [OUTPUT_METADATA_KEY], "layout": "IPY_MODEL_layout"}}
    states = {
        "ours": course_model,
        "of an earlier run": course_model,
        "layout": {},
        "theirs": {"outputs": ["their text"]},
    }
    widget_metadata = {"application/vnd.jupyter.widget-state+json": {"state": states}}
    outputs = [
        create_output("theirs"),
        create_output("ours", **{OUTPUT_METADATA_KEY: True}),
        {"text": "printed"},
    ]
    content = {"metadata": {"widgets": widget_metadata}, "cells": [{"outputs": outputs}]}
    stills.strip_on_save({"type": "notebook", "content": content})
    still = {"data": {"text/plain": "x"}, "metadata": {}}
    assert outputs == [create_output("theirs"), still, {"text": "printed"}]
    assert content["metadata"]["widgets"] == widget_metadata
    assert get_models(content) == {"theirs": {"outputs": ["their text"]}}


@pytest.mark.slow
def test_nbconvert_preserves_stills(tmp_path):
    lesson = shutil.copy(lessons.find_lesson("4"), tmp_path)
    subprocess.run(
        [sys.executable, "-m", "nbconvert", "--execute", "--to", "html", lesson], check=True
    )
    page = Path(lesson).with_suffix(".html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == sum(
        len(find_tagged_cells(NOTEBOOKS[Path(lesson).name], tag)) for tag in ("demo", "algorithm")
    )
    assert "model_id" not in page


def test_workspace_is_not_ignored_by_git(tmp_path):
    run_git(tmp_path, "init")
    shutil.copy(
        lessons.NOTEBOOK_DIRECTORY.parent / ".gitignore", tmp_path
    )  # as in a fork of the course
    assert main(["copy", str(tmp_path / "hw")]) == 0
    (tmp_path / "hw/answers.jsonl").touch()
    run_git(tmp_path, "add", "-A")
    assert {f"hw/{THEOREM_FILE_NAME}", "hw/answers.jsonl"} <= set(run_git(tmp_path, "ls-files"))


@pytest.mark.parametrize(
    "arguments", ["copy --fresh 3 --dir X", "copy --dir X --fresh 3", "--dir X copy --fresh 3"]
)
def test_dir_option_is_accepted_in_any_position(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert main(["copy", "X"]) == main(arguments.split()) == 0
    assert (tmp_path / "X/03_the_theorem-fresh-1.ipynb").exists()


def test_a_revised_lesson_is_reported_until_it_is_copied(tmp_path, shipped_directory):
    workspace_directory, lesson = tmp_path / "mine", shipped_directory / THEOREM_FILE_NAME
    workspace.copy_lessons(workspace_directory)
    lesson.write_bytes(
        lesson.read_bytes().replace(b'"execution_count": 1,', b'"execution_count": 9,')
    )
    assert len(workspace.copy_lessons(workspace_directory)) == 1
    lesson.write_bytes(lesson.read_bytes().replace(b"Summary", b"In short"))
    assert "--fresh 03" in workspace.copy_lessons(workspace_directory)[1]
    workspace.copy_lessons(workspace_directory, [lesson])
    assert len(workspace.copy_lessons(workspace_directory)) == 1


@pytest.mark.parametrize(
    "name", ["3", "03", "theorem", "The Theorem", f"notebooks/{THEOREM_FILE_NAME}"]
)
def test_find_lesson_accepts_number_name_or_path(name):
    assert lessons.find_lesson(name).name == THEOREM_FILE_NAME


def test_invalid_arguments_print_one_error_line_and_change_no_file(tmp_path, capsys, monkeypatch):
    (tmp_path / "index.html").write_bytes(b"my page")
    monkeypatch.setattr(server.importlib.util, "find_spec", lambda *_: None)
    for arguments, message in [
        (["export", tmp_path], "holds other files"),
        (["copy", tmp_path / "index.html" / "below"], "that you can write to"),
        (["copy", lessons.NOTEBOOK_DIRECTORY], "holds the shipped lessons"),
        (["lecture", "99"], "Choose from"),
        (["lecture", "the"], "exactly one lesson"),
        (["lecture"], "pip install voila"),
        (["lecture", tmp_path / THEOREM_FILE_NAME], "no notebook at"),
        (["copy", "3"], "copy --fresh 3"),
        (["lecture", "reference"], "has no slides"),
        (["worksheet", tmp_path, "--proof", "reference"], "no proof problem reference"),
        (["worksheet", tmp_path, "--students", "0"], "from 1 to 1000"),
        (["worksheet", tmp_path, "--families", "bonds"], "no family 'bonds'"),
    ]:
        assert main(list(map(str, arguments))) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
    assert (tmp_path / "index.html").read_bytes() == b"my page"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "export 0 3",
            "export 0,3",
            "export 03_the_theorem",
            "export theorem",
            "export reference",
        ),
        *("export week1.ipynb", "export week1 3", "export a/week2.ipynb --live"),
        *("worksheet 3", "worksheet week1.ipynb", "copy reference", "copy 03_the_theorem.ipynb"),
    ],
)
def test_notebook_in_place_of_the_directory_is_refused(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    notebook = write_notebook(tmp_path / "week1.ipynb", "# Week 1")
    assert main(command.split()) == 1
    assert "DIR must be a directory" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [notebook]


@pytest.mark.parametrize("directory", ["0/", "./0", "2027", "week1", "theorem/", "gen"])
def test_directory_may_resemble_a_notebook_name(tmp_path, monkeypatch, directory):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path / "week1.ipynb", "# Week 1")
    assert main(["export", directory, "week1.ipynb"]) == 0
    assert (tmp_path / directory / "index.html").exists()


def test_reference_is_copied_and_tracked_like_a_lesson(tmp_path, shipped_directory):
    directory, reference = tmp_path / "mine", shipped_directory / "reference.ipynb"
    workspace.copy_lessons(directory)
    original = reference.read_bytes()
    reference.write_bytes(original.replace(b"Glossary", b"Terms"))
    assert workspace.copy_lessons(directory)[1].endswith("--fresh reference")
    assert main(["copy", "--fresh", "reference", str(directory)]) == 0
    assert (directory / "reference.ipynb").read_bytes() == original
    assert (directory / "reference-fresh-1.ipynb").read_bytes() == reference.read_bytes()
    assert len(lessons.list_shipped_lessons()) == 14


@pytest.mark.slow
def test_refresh_is_deterministic(shipped_directory):
    refresh.refresh_outputs(shipped_directory / THEOREM_FILE_NAME)
    first_result = (shipped_directory / THEOREM_FILE_NAME).read_bytes()
    refresh.refresh_outputs(shipped_directory / THEOREM_FILE_NAME)
    assert (shipped_directory / THEOREM_FILE_NAME).read_bytes() == first_result
    assert b"image/png" in first_result
    assert b"widget-view" not in first_result


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "arguments", [["--dir", "mes leçons"], ["lecture", "3"]], ids=["lab", "lecture"]
)
def test_server_skips_occupied_port_requires_token_and_exits_on_sigint(tmp_path, arguments):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        port = occupied_socket.getsockname()[1]
        with Server(tmp_path, *arguments, port=port) as server:
            assert not server.origin.endswith(f":{port}")
            assert server.first_page.endswith(
                THEOREM_FILE_NAME if "3" in arguments else "00_start_here.ipynb"
            )
            with urllib.request.urlopen(server.url("/api/contents")) as response:
                assert THEOREM_FILE_NAME.encode() in response.read()
            with pytest.raises(urllib.error.HTTPError, match="403"):
                urllib.request.urlopen(f"{server.origin}/api/contents")
            assert server.interrupt() in (0, 130)
            assert "KeyboardInterrupt" not in server.output
