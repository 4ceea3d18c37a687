"""run.py checks the Python version, and creates, reuses or rebuilds .venv."""

import ast
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stub interpreters are shell scripts")
CURRENT_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def write_file(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_stub_interpreter(version):
    """Write an interpreter that prints `version` when probed, and logs each install target."""
    script = f"""#!/bin/sh
for target; do :; done
if [ "$1" = -m ]; then echo "$target" >> installs.log; else echo {version}; fi
"""
    write_file(run.VENV_PYTHON, script).chmod(0o755)


def read_install_targets():
    return (run.ROOT_DIRECTORY / "installs.log").read_text(encoding="utf-8").split()


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    for name in ("requirements.txt", "pyproject.toml"):
        write_file(tmp_path / name)
    monkeypatch.setattr(run, "ROOT_DIRECTORY", tmp_path)
    monkeypatch.setattr(run, "VENV_DIRECTORY", tmp_path / ".venv")
    monkeypatch.setattr(run, "VENV_PYTHON", tmp_path / ".venv/bin/python")
    monkeypatch.setattr(venv, "create", lambda *_, **__: write_stub_interpreter(CURRENT_VERSION))


def test_old_python_gets_the_version_message():
    source = Path(run.__file__).read_text(encoding="utf-8")
    ast.parse(source, feature_version=(3, 6))
    program = f"import sys; sys.version_info = (3, 13, 9); exec({source!r})"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    assert result.stderr.startswith("The course needs Python 3.14 or newer")


def test_install_runs_only_when_the_requirements_or_extra_change():
    for extra in ("", "", "lecture", "", "lecture"):
        run.install_package(extra)
    write_file(run.ROOT_DIRECTORY / "requirements.txt", "numpy")
    run.install_package("")
    assert read_install_targets() == [".", ".[lecture]", "."]


@pytest.mark.parametrize("version", sorted({"3.14", CURRENT_VERSION}))
def test_supported_venv_is_reused(version):
    write_stub_interpreter(version)
    module = write_file(run.VENV_DIRECTORY / f"lib/python{version}/site-packages/module.py")
    run.install_package("")
    assert module.exists()


@pytest.mark.parametrize("state", ["old", "missing", "upgraded without its packages"])
def test_unusable_venv_is_rebuilt_and_every_extra_is_installed_again(state):
    run.install_package("")
    run.install_package("lecture")
    module = write_file(run.VENV_DIRECTORY / "lib/python3.11/site-packages/module.py")
    if state == "missing":
        run.VENV_PYTHON.unlink()
        run.VENV_PYTHON.symlink_to(run.ROOT_DIRECTORY / "uninstalled/python3.11")
    else:
        write_stub_interpreter("3.11" if state == "old" else "; exit 1")
    run.install_package("")
    run.install_package("lecture")
    assert not module.exists()
    assert read_install_targets() == [".", ".[lecture]"] * 2


def test_rebuild_preserves_user_files_and_names_added_packages(capsys):
    write_stub_interpreter("3.11")
    site_packages = run.VENV_DIRECTORY / "lib/python3.11/site-packages"
    for name in ("seaborn", "pip", "voila"):
        write_file(site_packages / f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    for name in ("seaborn", "pip"):
        write_file(site_packages / f"{name}-1.dist-info/REQUESTED")
    write_file(site_packages / "voila-1.dist-info/RECORD", "../../../etc/jupyter/voila.json,,\n")
    package_file = write_file(run.VENV_DIRECTORY / "etc/jupyter/voila.json")
    user_files = [
        write_file(run.VENV_DIRECTORY / name) for name in ("tools/bin/a", "etc/jupyter/own.json")
    ]
    run.install_package("")
    assert all(file.exists() for file in user_files)
    assert not package_file.exists()
    assert "-m pip install seaborn\n" in capsys.readouterr().out
