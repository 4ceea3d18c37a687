"""Caching what an export builds from the package alone, in the user's cache directory."""

import hashlib
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from course_lib.editions.archives import Files, create_zip, read_zip
from course_lib.editions.site.runtime import pinned_packages

MAX_AGE_SECONDS = 14 * 24 * 3600


def load_or_build(inputs: Files, build: Callable[[], Files]) -> Files:
    """Return the result of `build`, from the cache if it has been called for the same `inputs`."""
    path = pinned_packages.get_cache_directory() / f"build-{compute_digest(inputs)}"
    if zipfile.is_zipfile(path):
        return read_zip(path.read_bytes())
    files = build()
    pinned_packages.write_atomically(path, create_zip(files, zipfile.ZIP_STORED))
    for cached_build in path.parent.glob("build-*"):
        with suppress(FileNotFoundError):  # another export may be deleting it too
            if cached_build.stat().st_mtime < time.time() - MAX_AGE_SECONDS:
                cached_build.unlink()
    return files


def compute_digest(files: Files) -> str:
    digest = hashlib.sha256()
    for name, content in files.items():
        digest.update(f"{name}:{len(content)}:".encode() + content)
    return digest.hexdigest()


@cache
def read_package_sources(package: ModuleType) -> Files:
    """Return the package's modules, scripts and data, by their paths from its parent directory."""
    directory = Path(str(package.__file__)).parent
    return {
        path.relative_to(directory.parent).as_posix(): path.read_bytes()
        for path in sorted(directory.rglob("*"))
        if path.suffix in (".py", ".csv", ".js")
    }
