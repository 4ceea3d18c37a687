"""An export changes only the files that an export wrote."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from course_lib.editions.site import output_directory

SITE = {"index.html": b"1", "a.html": b"1", "fonts/a.woff2": b"1"}


def read_files(directory):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def read_site(directory):
    return {
        name: data
        for name, data in read_files(directory).items()
        if name != output_directory.MANIFEST_NAME
    }


@pytest.mark.parametrize("name", ["index.html", "b.html", "B.HTML", ".nojekyll", "files"])
def test_a_users_file_is_not_overwritten(tmp_path, name):
    output_directory.replace_site(tmp_path, SITE)
    (tmp_path / name).write_bytes(b"mine")
    expected = read_files(tmp_path)
    with pytest.raises(ValueError, match=f"would overwrite {name} in"):
        output_directory.replace_site(
            tmp_path, SITE | {"b.html": b"", ".nojekyll": b"", "files/c": b""}
        )
    assert read_files(tmp_path) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="creating a symlink requires a privilege")
@pytest.mark.parametrize("name", ["index.html", "fonts", output_directory.STAGING_NAME])
def test_a_symlink_is_neither_followed_nor_replaced(tmp_path, name):
    output_directory.replace_site(tmp_path / "site", {"a.html": b"0"})
    (tmp_path / "mine").mkdir()
    (tmp_path / "site" / name).symlink_to(tmp_path / "mine")
    with pytest.raises(ValueError, match=f"would overwrite {name} in"):
        output_directory.replace_site(tmp_path / "site", SITE)
    assert list((tmp_path / "mine").iterdir()) == []


def test_only_unchanged_exported_files_are_deleted(tmp_path):
    (tmp_path / ".nojekyll").touch()
    output_directory.replace_site(tmp_path, SITE | {".nojekyll": b""})
    (tmp_path / "a.html").write_bytes(b"mine")
    output_directory.replace_site(tmp_path, {"Index.html": b"2"})
    assert read_site(tmp_path) == {".nojekyll": b"", "a.html": b"mine", "Index.html": b"2"}


def test_a_manifest_without_digests_is_accepted(tmp_path):
    output_directory.replace_site(tmp_path, SITE)
    (tmp_path / output_directory.MANIFEST_NAME).write_text("\n".join(SITE), encoding="utf-8")
    output_directory.replace_site(tmp_path, {"index.html": b"2"})
    assert read_site(tmp_path) == {"index.html": b"2"}


def test_concurrent_exports_leave_one_complete_site(tmp_path):
    sites = [{f"{i + j}.html": bytes([j]) for i in range(100)} for j in range(4)]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(output_directory.replace_site, [tmp_path] * 4, sites))
    assert read_site(tmp_path) in sites


def test_a_killed_export_does_not_block_the_next(tmp_path):
    output_directory.replace_site(tmp_path, SITE)
    script = (
        "import os, pathlib, sys; from course_lib.editions.site import output_directory;"
        "output_directory._delete_files = lambda _, names: names and os._exit(9);"
        "output_directory.replace_site(pathlib.Path(sys.argv[1]), {'index.html': b'2', 'b.html': b'2'})"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    output_directory.replace_site(tmp_path, SITE)
    assert read_site(tmp_path) == SITE
