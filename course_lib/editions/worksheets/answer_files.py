"""Writing files that hold answers, where neither git nor an exported site will publish them."""

import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from course_lib.editions.site.output_directory import MANIFEST_NAME

PACKAGE_DIRECTORY = (
    Path(__file__).resolve().parents[2]
)  # a live site publishes it, with its CSV files


def write_files(
    directory: Path, public_files: dict[str, bytes], private_files: dict[str, bytes]
) -> None:
    """Write all the files to `directory`, or none. An existing file is never changed."""
    _check_not_published(directory, private_files)
    missing_files = {}
    for name, content in (public_files | private_files).items():
        path = directory / name
        if not path.exists():
            missing_files[path] = content
        elif path.read_bytes() != content:
            raise ValueError(f"{path} exists, and was left as it is. Choose another directory.")
    directory.mkdir(parents=True, exist_ok=True)
    _add_to_gitignore(directory, private_files)
    created_paths = []
    try:
        for path, content in missing_files.items():
            with path.open("xb") as file:
                created_paths.append(path)
                file.write(content)
    except BaseException:
        for path in created_paths:  # sheets without their key are of no use
            path.unlink()
        raise


def _check_not_published(directory: Path, names: Collection[str]) -> None:
    for ancestor in (directory, *directory.parents):
        if (ancestor / MANIFEST_NAME).exists() or ancestor == PACKAGE_DIRECTORY:
            raise ValueError(
                f"{ancestor} is published with an exported site, and the answers would be too. "
                "Choose a directory outside it."
            )
    # Git goes on publishing a file that it tracks, ignored or not, and even after it was deleted.
    if shutil.which("git"):
        existing_ancestor = next(
            ancestor for ancestor in (directory, *directory.parents) if ancestor.is_dir()
        )
        paths = [str(directory / name) for name in names]
        command = ["git", "--literal-pathspecs", "ls-files", "--", *paths]
        if subprocess.run(command, cwd=existing_ancestor, capture_output=True, check=False).stdout:
            raise ValueError(
                f"Git tracks {' or '.join(names)} in {directory}, and would publish the answers. "
                "Choose another directory."
            )


def _add_to_gitignore(directory: Path, names: Collection[str]) -> None:
    """Ignore only `names`, because `directory` may also hold the lecturer's own files."""
    gitignore = directory / ".gitignore"
    rules = "".join(f"/{name}\n" for name in names).encode()
    existing_rules = gitignore.read_bytes() if gitignore.exists() else b""
    if not existing_rules.endswith(rules):  # the last rule that matches is the one that counts
        with gitignore.open("ab") as file:
            file.write(b"\n# These hold answers.\n" + rules)
