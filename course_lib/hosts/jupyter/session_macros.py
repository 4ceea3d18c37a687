"""The macros of the notebook that a JupyterLab kernel belongs to, read from its saved file."""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from course_lib.display import macros
from course_lib.hosts.rendering import markdown


def load_session_macros() -> None:
    """Activate the macros of the notebook that `JPY_SESSION_NAME` names, if it can be read."""
    # A console has no notebook, and the variable is not updated when a notebook is renamed.
    with suppress(KeyError, OSError, ValueError):
        path = Path(os.environ["JPY_SESSION_NAME"])
        macros.set_macros(_read_macros(path, path.stat().st_mtime_ns))


@lru_cache(maxsize=1)
def _read_macros(path: Path, modification_time: int) -> list[str]:
    """`modification_time` is part of the cache key."""
    cells = json.loads(path.read_bytes())["cells"]
    sources = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return [declaration for source in sources for declaration in markdown.find_macros(source)]
