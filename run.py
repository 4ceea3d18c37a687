"""Create or update .venv when needed, then run the requested command in it.

python3 run.py              open the course in JupyterLab
python3 run.py test         run the tests; further arguments go to pytest
python3 run.py benchmark    compare speed and memory with baseline libraries
python3 run.py --help       everything else: arguments go to the sgd-stability command

On Windows, type py for python3.
"""

import sys

# This file must parse on Python 3.6, and this check must precede any import that 3.6 lacks.
if sys.version_info < (3, 14):
    sys.exit(
        f"The course needs Python 3.14 or newer, but this is {sys.version.split()[0]}. "
        "Run this file with a newer Python."
    )

import hashlib
import os
import shutil
import signal
import subprocess
import venv
from importlib.metadata import distributions
from pathlib import Path

ROOT_DIRECTORY = Path(__file__).resolve().parent
VENV_DIRECTORY = ROOT_DIRECTORY / ".venv"
VENV_PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TOOL_COMMANDS = {"test": ["pytest", "-n", "2", "--dist", "loadfile"], "benchmark": ["benchmarks"]}
# Switching to 3.15 keeps a working 3.14 environment, which alone can have cvxpy.
REUSABLE_VERSIONS = {"3.14", f"{sys.version_info.major}.{sys.version_info.minor}"}


def is_venv_reusable() -> bool:
    """Check that VENV_PYTHON starts, finds its packages, and has one of the REUSABLE_VERSIONS."""
    probe = "import pip, sys; print(*sys.version_info[:2], sep='.')"
    try:
        result = subprocess.run([VENV_PYTHON, "-I", "-c", probe], capture_output=True, check=False)
    except OSError:
        return False
    return result.stdout.decode().strip() in REUSABLE_VERSIONS


def remove_venv_packages() -> None:
    """Remove the interpreter and packages from .venv. Keep other files, such as Jupyter settings."""
    for stamp_file in VENV_DIRECTORY.glob("installed-*"):
        stamp_file.unlink()
    site_directories = [
        *VENV_DIRECTORY.glob("lib/*/site-packages"),
        VENV_DIRECTORY / "Lib/site-packages",
    ]
    packages = list(distributions(path=[str(directory) for directory in site_directories]))
    requested_names = {
        package.name for package in packages if package.read_text("REQUESTED") is not None
    }
    added_names = sorted(requested_names - {"pip", "setuptools", "sgd-stability"})
    if added_names:
        print(
            f"You had added {', '.join(added_names)} to .venv. To add them again afterwards, run:"
        )
        print(f"  {VENV_PYTHON} -m pip install {' '.join(added_names)}", flush=True)
    for package in packages:
        for file in package.files or ():
            path = Path(os.path.normpath(str(file.locate())))
            if path.is_relative_to(VENV_DIRECTORY / "etc") or path.is_relative_to(
                VENV_DIRECTORY / "share"
            ):
                path.unlink(missing_ok=True)
    for name in ("bin", "Scripts", "lib", "Lib"):
        if (VENV_DIRECTORY / name).exists():
            shutil.rmtree(VENV_DIRECTORY / name)


def install_package(extra: str) -> None:
    """Install the package with `extra`, unless its stamp file matches the dependency files."""
    dependency_files = b"".join(
        (ROOT_DIRECTORY / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")
    )
    expected_digest = (
        hashlib.sha256(os.fsencode(ROOT_DIRECTORY) + dependency_files).hexdigest().encode()
    )
    stamp_file = VENV_DIRECTORY / f"installed-{extra or 'course'}"
    is_reusable = is_venv_reusable()
    if is_reusable and stamp_file.exists() and stamp_file.read_bytes() == expected_digest:
        return
    print("Setting up .venv. The first time, this takes a few minutes.", flush=True)
    if not is_reusable:
        remove_venv_packages()
        venv.create(VENV_DIRECTORY, symlinks=os.name != "nt", with_pip=True)
    requirement = f".[{extra}]" if extra else "."
    subprocess.run(
        [str(VENV_PYTHON), "-m", "pip", "install", "-q", "-e", requirement],
        cwd=ROOT_DIRECTORY,
        check=True,
    )
    stamp_file.write_bytes(expected_digest)


def main(arguments: list[str]) -> int:
    subcommand = arguments[0] if arguments else ""
    try:
        install_package(subcommand if subcommand in (*TOOL_COMMANDS, "lecture") else "")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Setting up failed: {error}\nFix the cause shown above, then run this again.")
    except KeyboardInterrupt:
        sys.exit("Setting up was interrupted. Run this again to finish it.")
    command = [str(VENV_PYTHON), "-P", "-m", "course_lib", *arguments]
    if subcommand in TOOL_COMMANDS:
        os.chdir(ROOT_DIRECTORY)
        command = [str(VENV_PYTHON), "-m", *TOOL_COMMANDS[subcommand], *arguments[1:]]
    if os.name != "nt":
        os.execv(VENV_PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the child process handles SIGINT
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
