"""Installing outside the checkout. These tests fetch packages, so they need a package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from course_lib.editions.archives import read_zip
from tests.browser.driver import Server
from tests.editions import own_course

ROOT = Path(__file__).parents[2]
IGNORE_PATTERNS = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "my-lessons")


def run_command(*command, cwd):
    return subprocess.check_output(list(map(str, command)), cwd=cwd, encoding="utf-8")


@pytest.fixture(scope="module")
def scripts_directory(tmp_path_factory):
    """The scripts directory of a new environment that has the run-time packages and no others."""
    directory = tmp_path_factory.mktemp("plain")
    run_command(sys.executable, "-m", "venv", directory, cwd=directory)
    scripts = directory / ("Scripts" if os.name == "nt" else "bin")
    run_command(
        scripts / "pip",
        "install",
        "-q",
        "--no-compile",
        "-r",
        ROOT / "requirements.txt",
        cwd=directory,
    )
    return scripts


@pytest.mark.slow
@pytest.mark.parametrize("install_source", ["wheel", "git"])
def test_commands_work_when_installed(install_source, scripts_directory, tmp_path):
    source, pip = (
        shutil.copytree(ROOT, tmp_path / "source", ignore=IGNORE_PATTERNS),
        scripts_directory / "pip",
    )
    if install_source == "wheel":
        run_command(pip, "wheel", "-q", "--no-deps", source, cwd=tmp_path)
        (target,) = tmp_path.glob("sgd_stability-*.whl")
    else:
        git_config = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ]
        for step in (["init", "-q"], ["add", "."], [*git_config, "commit", "-qm", "Course"]):
            run_command("git", *step, cwd=source)
        target = f"git+{source.as_uri()}"
    run_command(pip, "install", "-q", "--force-reinstall", "--no-deps", target, cwd=tmp_path)
    source.rename(tmp_path / "gone")

    command = scripts_directory / "sgd-stability"
    run_command(command, "copy", "mine", cwd=tmp_path)
    run_command(command, "export", "site", cwd=tmp_path)
    run_command(command, "export", "live", "--live", cwd=tmp_path)
    for output_format in ("paper", "moodle", "canvas"):
        run_command(
            command, "worksheet", "sheets", "--students", "2", "--for", output_format, cwd=tmp_path
        )
    assert list((tmp_path / "live").glob("course-*/live.js"))
    for name in ("key.csv", "moodle.xml", "canvas.zip"):
        assert (tmp_path / "sheets" / name).exists()
    (site_wheel,) = (tmp_path / "site/downloads").glob("*.whl")
    if install_source == "wheel":
        assert read_zip(site_wheel.read_bytes()).keys() == read_zip(target.read_bytes()).keys()
    # The rest of this test runs on the wheel that the site offers.
    run_command(pip, "install", "-q", "--force-reinstall", "--no-deps", site_wheel, cwd=tmp_path)
    hook = scripts_directory.parent / "etc/jupyter/jupyter_server_config.d/sgd-stability.json"
    assert hook.exists()
    copies = sorted((tmp_path / "mine").glob("*.ipynb"))
    assert (
        len(copies)
        == len(list((tmp_path / "site").glob("*.slides.html"))) + 1  # the reference has no deck
        == len(list((ROOT / "notebooks").glob("*.ipynb")))
    )
    run_command(
        scripts_directory / "jupyter-execute",
        *(copies if install_source == "wheel" else copies[:1]),
        cwd=tmp_path,
    )
    with Server(tmp_path, "--dir", "mine", command=[command]) as server:
        assert server.first_page.endswith("00_start_here.ipynb")

    custom_notebook = own_course.write_notebook(
        tmp_path / "own.ipynb", "# Week 1", "print(6 * 7, 'points')"
    )
    run_command(command, "export", "own", "3", custom_notebook, "--live", cwd=tmp_path)
    assert "42 points" in (tmp_path / "own/own.html").read_text(encoding="utf-8")
    run_command(pip, "install", "-q", "--no-compile", "sgd-stability[lecture]", cwd=tmp_path)
    with Server(tmp_path, "lecture", "4", custom_notebook, command=[command]) as server:
        deck = build_opener(ProxyHandler({})).open(server.url(server.first_page)).read().decode()
    assert "42 points" in deck
    assert "widget-view" in deck

    installed = next(scripts_directory.parent.rglob("course_lib"))
    data_files = [
        path.relative_to(ROOT / "course_lib")
        for directory in ("editions", "hosts")
        for path in (ROOT / "course_lib" / directory).rglob("*.*")
        if path.suffix != ".pyc"
    ]
    assert data_files
    assert [path for path in data_files if not (installed / path).exists()] == []
