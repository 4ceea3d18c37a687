"""A package that is fetched once, by npm or pip, and checked against its hash."""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

PIP_OPTIONS = (
    "--no-deps --only-binary=:all: --python-version 3.14 --platform pyemscripten_2026_0_wasm32"
)


@dataclass(frozen=True)
class PinnedPackage:
    client: str  # "npm" or "pip"
    name: str  # with its version, in the syntax of `client`
    sha256: str

    def fetch(self) -> bytes:
        """Return the archive from the cache if its hash matches, or else download and cache it."""
        cache_path = get_cache_directory() / self.sha256
        if cache_path.is_file() and self._has_expected_hash(content := cache_path.read_bytes()):
            return content
        print(f"Fetching {self.name} with {self.client}", flush=True)
        if not self._has_expected_hash(content := self._download_archive()):
            raise ValueError(
                f"{self.name} does not have the expected hash, so it was not used. "
                f"Check which registry {self.client} is set to use."
            )
        write_atomically(cache_path, content)
        return content

    def _has_expected_hash(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def _download_archive(self) -> bytes:
        command = _build_npm_command() if self.client == "npm" else _build_pip_command()
        with tempfile.TemporaryDirectory() as directory:
            result = subprocess.run([*command, self.name], cwd=directory, capture_output=True)
            if result.returncode or not (files := list(Path(directory).iterdir())):
                output = (result.stderr or result.stdout or b"").decode(errors="replace").strip()
                message = f"{self.client} could not fetch {self.name}."
                raise ValueError(f"{message} Its output:\n{output}" if output else message)
            return files[0].read_bytes()


def _build_npm_command() -> list[str]:
    if not (npm := shutil.which("npm")):
        raise ValueError("The export needs npm. Install Node.js, which includes it, and try again.")
    return [npm, "pack", "--ignore-scripts", "--fetch-retries=0"]


def _build_pip_command() -> list[str]:
    """Return the download command. An environment created by uv has no pip, but uv can run it."""
    if importlib.util.find_spec("pip"):
        pip = [sys.executable, "-m", "pip"]
    elif uv := os.environ.get("UV") or shutil.which("uv"):
        pip = [uv, "tool", "run", "--python", sys.executable, "pip"]
    else:
        raise ValueError(
            f"--live needs pip or uv. Run {sys.executable} -m ensurepip, and try again."
        )
    return [*pip, "download", "--retries=1", *PIP_OPTIONS.split()]


def get_cache_directory() -> Path:
    return user_cache_path("sgd-stability")


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path` by renaming, since another export may be reading `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"new-{os.getpid()}-{threading.get_ident()}")
    temporary_path.write_bytes(content)
    temporary_path.replace(path)
