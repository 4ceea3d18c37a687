"""Writing a site to its output directory, changing only files that an earlier export wrote."""

import hashlib
import re
import shutil
from collections import defaultdict
from pathlib import Path, PurePosixPath

import platformdirs
from filelock import FileLock

MANIFEST_NAME = ".sgd-stability-site"  # a digest and a name for each exported file
STAGING_NAME = ".sgd-stability-staging"
ANY_DIGEST = ""  # of a manifest line that has only a name

type Manifest = set[tuple[str, str]]  # pairs of name and digest


def validate_directory(output_directory: Path) -> None:
    """Raise ValueError if `output_directory` has visible files but is not an earlier export."""
    has_visible_files = output_directory.exists() and any(
        not path.name.startswith(".") for path in output_directory.iterdir()
    )
    if has_visible_files and not (output_directory / MANIFEST_NAME).exists():
        raise ValueError(
            f"{output_directory} holds other files. Choose a new or empty directory for the site."
        )


def replace_site(output_directory: Path, files: dict[str, bytes]) -> None:
    """Replace the site in `output_directory` by `files`, after any concurrent export has finished.

    Raise ValueError, with nothing changed, if that would overwrite a file that no export wrote.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    with _create_lock(output_directory):
        validate_directory(output_directory)
        existing = {
            path.relative_to(output_directory).as_posix(): path
            for path in output_directory.rglob("*")
        }
        exported = _find_exported_files(output_directory, existing)
        exported_names = {name for name, _ in exported}
        foreign = {name: path for name, path in existing.items() if name not in exported_names}
        # A user's file that already has the required content, such as .nojekyll, stays the user's.
        files = {
            name: content
            for name, content in files.items()
            if not (name in foreign and _read_regular_file(foreign[name]) == content)
        }
        _check_conflicts(output_directory, files, foreign)
        _write_files(output_directory, files, exported)


def _create_lock(output_directory: Path) -> FileLock:
    """The operating system releases this lock when its process ends, even if that is killed."""
    status = output_directory.stat()  # identifies the directory under any spelling of its path
    lock_directory = platformdirs.user_cache_path("sgd-stability-locks", ensure_exists=True)
    return FileLock(lock_directory / f"{status.st_dev}-{status.st_ino}.lock")


def _find_exported_files(output_directory: Path, existing: dict[str, Path]) -> Manifest:
    """Return the manifest entries of the files that are still as an export wrote them."""
    digests = defaultdict[str, set[str]](set)
    for line in (_read_regular_file(output_directory / MANIFEST_NAME) or b"").decode().splitlines():
        match = re.fullmatch(r"([0-9a-f]{64})  (.+)", line)
        digest, name = match.groups() if match else (ANY_DIGEST, line)
        digests[name].add(digest)
    exported = set()
    for name in digests.keys() & existing.keys():
        if (content := _read_regular_file(existing[name])) is not None:
            digest = _compute_digest(content)
            if digests[name] & {digest, ANY_DIGEST}:
                exported.add((name, digest))
    return exported


def _check_conflicts(
    output_directory: Path, files: dict[str, bytes], foreign: dict[str, Path]
) -> None:
    """Names are compared without case, because some file systems and hosts ignore it."""
    file_names = {name.casefold() for name in files}
    directory_names = {
        str(parent) for name in file_names for parent in PurePosixPath(name).parents
    } | {STAGING_NAME}
    conflicts = [
        name
        for name, path in foreign.items()
        if name.casefold() in file_names
        or (name.casefold() in directory_names and not path.is_dir(follow_symlinks=False))
        or (name == MANIFEST_NAME and not path.is_file(follow_symlinks=False))
    ]
    if conflicts:
        raise ValueError(
            f"The export would overwrite {', '.join(sorted(conflicts))} in {output_directory}, "
            "which no export wrote or which changed since. Nothing was written. "
            "Move or delete each, or choose another output directory."
        )


def _write_files(output_directory: Path, files: dict[str, bytes], exported: Manifest) -> None:
    """Stage every file first, so that none is ever left half-written."""
    manifest = {(name, _compute_digest(content)) for name, content in files.items()}
    outdated = {name for name, _ in exported} - files.keys()
    file_names = {name.casefold() for name in files}
    renamed = {name for name in outdated if name.casefold() in file_names}
    # Not a temporary directory: on Windows, files would keep its private permissions. And with one
    # name, an export cleans up after any that was killed.
    staging = output_directory / STAGING_NAME
    staging.mkdir(exist_ok=True)
    try:
        for index, content in enumerate(files.values()):
            (staging / str(index)).write_bytes(content)
        _write_manifest(output_directory, exported | manifest)  # valid wherever this is killed
        _delete_files(output_directory, renamed)  # later, the name could match the new file
        for index, name in enumerate(files):
            (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / str(index)).replace(output_directory / name)
        _delete_files(output_directory, outdated - renamed)
        _write_manifest(output_directory, manifest)
    finally:
        shutil.rmtree(staging)


def _write_manifest(output_directory: Path, manifest: Manifest) -> None:
    staged = output_directory / STAGING_NAME / MANIFEST_NAME
    lines = (f"{digest}  {name}\n" for name, digest in sorted(manifest))
    staged.write_text("".join(lines), encoding="utf-8")
    staged.replace(output_directory / MANIFEST_NAME)


def _delete_files(output_directory: Path, names: set[str]) -> None:
    """Also delete the directories that become empty."""
    for name in names:
        path = output_directory / name
        path.unlink()
        while not any(path.parent.iterdir()):
            path = path.parent
            path.rmdir()


def _read_regular_file(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file(follow_symlinks=False) else None


def _compute_digest(content: bytes) -> str:
    """Line endings are ignored, because Git may convert them in a committed site."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
