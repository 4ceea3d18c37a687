"""Fetching the packages of the live site, and caching what is built from them."""

import hashlib
import os
import subprocess
from pathlib import Path

import pytest

import course_lib
from course_lib.display import precomputed
from course_lib.editions.site.runtime import build, pinned_packages

EXPECTED_DIGEST = hashlib.sha256(b"archive").hexdigest()


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(pinned_packages, "get_cache_directory", lambda: tmp_path)


@pytest.fixture
def fake_client(monkeypatch):
    """A mock of npm, pip and uv, which fails if its `stderr` attribute is set."""

    def run_fake_client(command, cwd, **_):
        run_fake_client.commands.append(command)
        Path(cwd, "package").write_bytes(b"archive")
        return subprocess.CompletedProcess(
            command, len(run_fake_client.stderr), b"", run_fake_client.stderr
        )

    run_fake_client.commands, run_fake_client.stderr = [], b""
    monkeypatch.setattr(subprocess, "run", run_fake_client)
    monkeypatch.setattr(pinned_packages.shutil, "which", lambda name: name)
    return run_fake_client


def test_package_is_downloaded_once_unless_the_cache_is_corrupt(tmp_path, fake_client):
    package = pinned_packages.PinnedPackage("npm", "x", EXPECTED_DIGEST)
    assert (package.fetch(), package.fetch(), len(fake_client.commands)) == (
        b"archive",
        b"archive",
        1,
    )
    (tmp_path / EXPECTED_DIGEST).write_bytes(b"arch")
    assert (package.fetch(), len(fake_client.commands)) == (b"archive", 2)


@pytest.mark.parametrize("name", ["npm", "pip"])
def test_failed_fetch_reports_the_client_output(fake_client, name):
    fake_client.stderr = b"certificate verify failed\n"
    with pytest.raises(
        ValueError, match=f"(?s){name} could not fetch x.*certificate verify failed"
    ):
        pinned_packages.PinnedPackage(name, "x", EXPECTED_DIGEST).fetch()


def test_uv_runs_pip_when_pip_is_missing(fake_client, monkeypatch):
    monkeypatch.setattr(pinned_packages.importlib.util, "find_spec", lambda _: None)
    monkeypatch.delenv("UV", raising=False)
    assert pinned_packages.PinnedPackage("pip", "x", EXPECTED_DIGEST).fetch() == b"archive"
    assert fake_client.commands[0][:3] == ["uv", "tool", "run"]
    monkeypatch.setattr(pinned_packages.shutil, "which", lambda _: None)
    with pytest.raises(ValueError, match="needs pip or uv"):
        pinned_packages.PinnedPackage("pip", "y", "0").fetch()


def test_builds_are_cached_by_input_and_expired_builds_are_deleted(tmp_path):
    built_versions = []

    def build_files(files):
        built_versions.append(files["a.py"])
        return files

    (tmp_path / "build-old").touch()
    os.utime(tmp_path / "build-old", (0, 0))
    for version in (b"1", b"2", b"1", b"2"):
        assert build._load_or_build(build_files, {"a.py": version}) == {"a.py": version}
    assert built_versions == [b"1", b"2"]
    assert not (tmp_path / "build-old").exists()


def test_course_pack_has_precomputed_results_where_the_library_reads_them(monkeypatch):
    monkeypatch.setattr(build, "_compile_bytecode", lambda _: {})
    monkeypatch.setattr(build, "create_pack", dict)
    path = precomputed.RESULTS_FILE.relative_to(Path(course_lib.__file__).parents[1]).as_posix()
    expected = {path: precomputed.compute_site_results("course_lib.demos")}
    assert build._build_course_pack({})["course.pack"] == expected
