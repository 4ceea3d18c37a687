"""Running a notebook once, in a kernel of its own. Every output on its page comes from this run."""

import asyncio
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat.v4 import new_code_cell, new_notebook

from course_lib.editions.archives import Files
from course_lib.editions.content.notebooks import RETINA_PLOTS_MAGIC, Cell, Notebook
from course_lib.editions.site.execution import recorder
from course_lib.hosts import OUTPUT_METADATA_KEY
from course_lib.hosts.rendering.outputs import (
    Output,
    get_panel_metadata,
    merge_streams,
    requires_jupyter,
)
from course_lib.practice.storage.answers import ANSWERS_ENV_VAR

WAKE_UP_INTERVAL_SECONDS = 5
RECORDER_MODULE = f"__import__({recorder.__name__!r}, fromlist='_')"
LINE_WITH_PATH = re.compile(r"(?m)^.*(?<![\w/.])(?:[A-Za-z]:\\|~?/)[^\s/\\]+[/\\].*\n?")
MATPLOTLIB_ARTIST = re.compile(r"<matplotlib\.|<Axes|<BarContainer|^Text\(")


@dataclass(frozen=True)
class CellRecord:
    """What one code cell did in the kernel."""

    outputs: list[Output]
    seconds: float
    variables: dict[str, Any]  # the summary of each global that the cell mentions, after it
    written_files: list[str]
    defines_question: bool

    @property
    def panels(self) -> list[dict[str, Any]]:
        return list(filter(None, map(get_panel_metadata, self.outputs)))


@dataclass(frozen=True)
class KernelRun:
    cells: dict[str, CellRecord]
    formulas: dict[str, str]  # the MathML of each formula in its panels
    files: Files  # what it opened in the notebook's directory, as it was before the run


def hides_input(cell: Cell) -> bool:
    return bool({"remove-cell", "remove-input"} & set(cell.tags))


def hides_output(cell: Cell) -> bool:
    """An `attempt` cell's output would only say that the learner has not attempted it."""
    return bool({"remove-cell", "remove-output", "attempt"} & set(cell.tags))


def run_in_kernel(notebook: Notebook, notebook_name: str) -> KernelRun:
    """Run every code cell from the top, in the notebook's directory.

    Raise a ValueError that names the first cell that fails or cannot be published.
    """
    cells = [cell for cell in notebook.cells if cell.is_code]
    if not cells:
        return KernelRun({}, {}, {})
    nodes = [new_code_cell(cell.source) for cell in cells]
    # With no directories to search, "python3" is this interpreter, whatever kernels are installed.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(new_notebook(cells=nodes), manager, allow_errors=True)
    client.reset_execution_trackers()
    launch_options = {"env": os.environ | {ANSWERS_ENV_VAR: "off"}, "stderr": subprocess.DEVNULL}
    with (
        tempfile.TemporaryDirectory() as directory,
        client.setup_kernel(cleanup_kc=True, cwd=notebook.path.parent, **launch_options),
    ):
        arguments = notebook_name, notebook.macros, directory
        _execute_silently(
            client, f"{RETINA_PLOTS_MAGIC}\n{RECORDER_MODULE}.start_recorder{arguments!r}"
        )
        durations = [_run_cell(client, cell, index) for index, cell in enumerate(cells)]
        _call_recorder(client, "write_record")
        record = json.loads(Path(directory, recorder.RECORD_FILE).read_bytes())
        snapshot = Path(directory, recorder.SNAPSHOT_DIRECTORY)
        paths = sorted(path for path in snapshot.rglob("*") if path.is_file())
        files = {path.relative_to(snapshot).as_posix(): path.read_bytes() for path in paths}
    # Read only now, since a later cell can update an earlier one's display.
    records = {
        cell.id: CellRecord(_clean_outputs(node.outputs), seconds, **record["cells"][cell.id])
        for cell, node, seconds in zip(cells, nodes, durations, strict=True)
    }
    return KernelRun(records, record["formulas"], files)


def _run_cell(client: NotebookClient, cell: Cell, index: int) -> float:
    """Run the cell at `index` of the client's notebook, and return its duration in seconds."""
    is_still = "notebook-only" in cell.tags
    panel_mode = "hidden" if hides_output(cell) else "still" if is_still else "interactive"
    _call_recorder(client, "start_cell", cell.id, cell.source, panel_mode)
    start_time = time.monotonic()
    try:
        outputs = _wait_for_kernel(
            client, client.async_execute_cell(client.nb.cells[index], index)
        ).outputs
    except DeadKernelError:
        raise ValueError(f"{cell.location} fails: the kernel died.") from None
    seconds = time.monotonic() - start_time
    for output in outputs:
        if output.output_type == "error" and not {"raises-exception", "attempt"} & set(cell.tags):
            raise ValueError(f"{cell.location} fails: {output.ename}: {output.evalue}")
        if message := json.loads(output.get("metadata", {}).get(OUTPUT_METADATA_KEY, "{}")).get(
            "invalid_math"
        ):
            raise ValueError(f"{cell.location}: {message}")
        if panel_mode == "interactive" and requires_jupyter(output):
            raise ValueError(
                f"{cell.location} shows a widget or plot that works only in Jupyter. Show a demo or a "
                "matplotlib figure instead, or tag the cell notebook-only."
            )
    _call_recorder(client, "finish_cell")
    return seconds


def _call_recorder(client: NotebookClient, method: str, *arguments: Any) -> None:
    _execute_silently(client, f"{RECORDER_MODULE}.get_recorder().{method}{arguments!r}")


def _execute_silently(client: NotebookClient, code: str) -> None:
    """Execute `code` without affecting the notebook's history, such as `_` and `Out`."""
    assert client.kc
    reply = _wait_for_kernel(
        client, client.async_wait_for_reply(client.kc.execute(code, silent=True))
    )
    assert reply
    content = reply["content"]
    if content["status"] != "ok":
        cause = f"{content.get('ename')}: {content.get('evalue')}"
        raise ValueError(f"The export's kernel could not record the notebook. {cause}")


@run_sync
async def _wait_for_kernel(client: NotebookClient, request: Awaitable[Any]) -> Any:
    """Return the result of `request`, sending a harmless request at intervals until it arrives.

    An idle ipykernel 7 can miss the arrival of a request, and reads it only when another follows.
    """
    assert client.kc
    task = asyncio.ensure_future(request)
    while not (await asyncio.wait([task], timeout=WAKE_UP_INTERVAL_SECONDS))[0]:
        client.kc.kernel_info()
    return task.result()


def _clean_outputs(outputs: list[Output]) -> list[Output]:
    """Decode each panel, and drop the author's paths in stderr and the value of a plotting call."""
    cleaned = []
    for output in merge_streams(outputs):
        if output.get("name") == "stderr":
            if text := LINE_WITH_PATH.sub("", output["text"]):
                cleaned.append(output | {"text": text})
        elif OUTPUT_METADATA_KEY in output.get("metadata", {}):
            panel = json.loads(output["metadata"][OUTPUT_METADATA_KEY])
            cleaned.append(
                {"output_type": "display_data", "metadata": {OUTPUT_METADATA_KEY: panel}}
            )
        elif not _is_artist_repr(output):
            cleaned.append(output)
    return cleaned


def _is_artist_repr(output: Output) -> bool:
    is_plain_result = output["output_type"] == "execute_result" and len(output["data"]) == 1
    return is_plain_result and bool(MATPLOTLIB_ARTIST.search(output["data"].get("text/plain", "")))
