"""The kernel's notebook, cell and request. It imports no widget, since `.check` may precede any."""

import os
import sys
from pathlib import Path
from typing import Any


def find_work_directory(notebook_directory: Path) -> Path | None:
    """Return the learner's copy that contains `notebook_directory`, or else that directory.

    Return None outside a kernel.
    """
    if _get_kernel_shell() is None:
        return None
    candidates = (notebook_directory, *notebook_directory.parents)
    return next((path for path in candidates if (path / ".origins").is_dir()), notebook_directory)


def get_notebook_name(notebook_directory: Path) -> str:
    """Return the notebook's suffixless path relative to the work directory; empty if unknown."""
    root, session_name = find_work_directory(notebook_directory), os.environ.get("JPY_SESSION_NAME")
    if root is None or not session_name:
        return ""
    return (notebook_directory / Path(session_name).stem).relative_to(root).as_posix()


def get_cell_id() -> str:
    return _get_request().get("metadata", {}).get("cellId", "")


def get_request_id() -> str:
    return _get_request().get("header", {}).get("msg_id", "")


def _get_request() -> dict[str, Any]:
    return getattr(_get_kernel_shell(), "parent_header", None) or {}


def _get_kernel_shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None
