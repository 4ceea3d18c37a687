"""The course's wheel, repacked from the running package, so it needs no checkout and no network."""

import base64
import hashlib
from importlib import metadata
from pathlib import Path

import course_lib
from course_lib.editions import assets, lessons
from course_lib.editions.archives import Files, create_zip
from course_lib.editions.content.notebooks import read_notebook
from course_lib.editions.site.downloads.public_notebook import (
    create_code_node,
    create_markdown_node,
    serialize_notebook,
)
from course_lib.editions.site.execution.kernel_run import hides_input
from course_lib.editions.site.runtime.build_cache import load_or_build

DISTRIBUTION_NAME = "sgd_stability"
# An allowlist, so that a stray notebook or answers.jsonl in a checkout is not published.
PACKAGE_SUFFIXES = {".py", ".typed", ".js", ".css", ".j2", ".json", ".csv", ".woff2", ".md", ".txt"}
WHEEL_FILE = (
    "Wheel-Version: 1.0\nGenerator: sgd-stability\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)
SERVER_CONFIG_PATH = (
    "etc/jupyter/jupyter_server_config.d/sgd-stability.json"  # as in pyproject.toml
)


def build_wheel() -> tuple[str, bytes]:
    """Return the wheel's file name and content."""
    distribution = metadata.distribution(DISTRIBUTION_NAME)
    stem = f"{DISTRIBUTION_NAME}-{distribution.version}"
    server_config = assets.read_template_file("jupyter_config/sgd-stability.json")
    files = _read_package_files() | {
        f"{stem}.data/data/{SERVER_CONFIG_PATH}": server_config.encode()
    }
    for name in ("METADATA", "entry_points.txt"):
        files[f"{stem}.dist-info/{name}"] = (distribution.read_text(name) or "").encode()
    files[f"{stem}.dist-info/WHEEL"] = WHEEL_FILE.encode()
    paths = {f"course_lib/notebooks/{path.name}": path for path in lessons.list_shipped_notebooks()}

    def pack_files() -> Files:
        contents = {name: _strip_private_content(path) for name, path in paths.items()} | files
        record_name = f"{stem}.dist-info/RECORD"
        return {"wheel": create_zip(contents | {record_name: _build_record(contents, record_name)})}

    inputs = files | {name: path.read_bytes() for name, path in paths.items()}
    return f"{stem}-py3-none-any.whl", load_or_build(inputs, pack_files)["wheel"]


def _read_package_files() -> Files:
    root = Path(course_lib.__file__).parents[1]
    paths = (path.relative_to(root) for path in sorted((root / "course_lib").rglob("*")))
    return {
        path.as_posix(): (root / path).read_bytes()
        for path in paths
        if path.suffix in PACKAGE_SUFFIXES and not any(part.startswith(".") for part in path.parts)
    }


def _strip_private_content(path: Path) -> bytes:
    """Return a shipped notebook with its stills, but without any notes that a lecturer has added."""
    notebook, nodes = read_notebook(path), []
    for cell in notebook.cells:
        if not cell.is_code:
            nodes.append(create_markdown_node(cell))
        elif not hides_input(cell):
            nodes.append(create_code_node(cell, cell.source))
            nodes[-1].outputs = [] if "remove-output" in cell.tags else cell.outputs
    return serialize_notebook(notebook, nodes)


def _build_record(files: Files, record_name: str) -> bytes:
    lines = []
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        lines.append(f'"{name}",sha256={digest},{len(content)}\n')
    return "".join([*lines, f"{record_name},,\n"]).encode()
