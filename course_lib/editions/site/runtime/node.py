"""Running a script under Node.js, beside the files of Pyodide."""

import shutil
from pathlib import Path

from course_lib.editions.archives import Files


def prepare_node_command(directory: Path, script: bytes, files: Files) -> list[str]:
    """Write the module `script` and `files` into `directory`, and return the command that runs it."""
    if not (node := shutil.which("node")):
        raise ValueError("--live needs Node.js 26. Install it, and try again.")
    package = {"main.js": script, "package.json": b'{"type": "module"}'}
    for name, content in (files | package).items():
        (directory / name).write_bytes(content)
    return [node, str(directory / "main.js")]
