"""The Pyodide end of the export's browser check. Only Node loads it, never a visitor's browser.

It executes source as the site would, and reports the outputs, the files read and any use of
unseeded random numbers. `editions.site.execution.pyodide_process` is the other end.
"""

import json
import os
import random
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from course_lib.hosts import OUTPUT_METADATA_KEY
from course_lib.hosts.browser.namespace import Namespace, NotebookContext
from course_lib.hosts.rendering.outputs import Output
from course_lib.hosts.signatures import compute_panel_signature, summarize_variables
from course_lib.practice.storage.location import CellLocation, set_current_cell


class RandomnessMonitor:
    """Detects results that would change from one visit to the next.

    Comparing with the kernel cannot do so alone: two draws from a small range often agree.
    """

    def __init__(self) -> None:
        self.entropy_read_count = 0
        self.seeded_modules: set[str] = set()
        self._count_entropy_reads()
        for module in (random, np.random):
            self._track_seeding(module)

    def _count_entropy_reads(self) -> None:
        monitor, urandom, seed_instance = self, os.urandom, random.Random.seed

        def read_entropy(size: int) -> bytes:
            # Copying a generator creates an unseeded one, and then overwrites its state.
            callers = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
            monitor.entropy_read_count += "numpy.random._pickle" not in callers
            return urandom(size)

        def seed_random_instance(instance: random.Random, a: Any = None, version: int = 2) -> None:
            monitor.entropy_read_count += a is None
            seed_instance(instance, a, version)

        class RandomState(np.random.RandomState):
            """NumPy's reads entropy even when it is given a seed."""

            def __init__(self, seed: Any = None) -> None:
                read_count = monitor.entropy_read_count
                super().__init__(seed)
                monitor.entropy_read_count = read_count + (seed is None)

        vars(os)["urandom"] = vars(random)["_urandom"] = read_entropy  # NumPy seeds from the second
        vars(np.random)["RandomState"] = RandomState
        random.Random.seed = seed_random_instance  # type: ignore[assignment]

    def _track_seeding(self, module: Any) -> None:
        seed_module = module.seed

        def seed(*arguments: Any, **keywords: Any) -> None:
            seed_module(*arguments, **keywords)
            self.seeded_modules.discard(module.__name__)
            if any(value is not None for value in (*arguments, *keywords.values())):
                self.seeded_modules.add(module.__name__)

        module.seed = seed

    def capture_state(self) -> dict[str, Any]:
        """Return the entropy count, and the state of each global generator that is not seeded."""
        _, key, *position = np.random.get_state()  # noqa: NPY002
        states = {"random": random.getstate(), "numpy.random": (bytes(key), position)}
        unseeded = {name: states[name] for name in states.keys() - self.seeded_modules}
        return unseeded | {"entropy": self.entropy_read_count}

    def has_drawn_since(self, earlier: dict[str, Any]) -> bool:
        return any(earlier.get(name) != state for name, state in self.capture_state().items())


class Probe:
    def __init__(self) -> None:
        self.namespace = Namespace(NotebookContext())
        self.cell_id, self.execution_count = "", 0
        self.randomness = RandomnessMonitor()
        self.read_files: set[str] = set()
        self.overwritten_files: set[str] = set()
        sys.addaudithook(self._record_file_access)

    def handle_request(self, request_json: str) -> str:
        request = json.loads(request_json)
        return json.dumps(getattr(self, request["method"])(**request["arguments"]))

    def start_run(self, name: str, macros: list[str], data_directory: str) -> None:
        self.namespace = Namespace(NotebookContext(name, macros, Path(data_directory)))
        self.namespace.reset_process_state()
        self.cell_id, self.overwritten_files = "", set()

    def execute(self, cell_id: str, source: str) -> dict[str, Any]:
        self.read_files, random_state = set(), self.randomness.capture_state()
        if cell_id != self.cell_id:  # consecutive statements of a cell are one execution of it
            self.cell_id = cell_id
            set_current_cell(CellLocation(self.namespace.notebook.name, cell_id))
        # Each statement gets its own file name, so that `inspect.getsource` still finds earlier ones.
        self.execution_count += 1
        result = self.namespace.execute_source(f"{cell_id} {self.execution_count}", source)
        outputs = self.namespace.call(lambda: list(map(_serialize_output, result.outputs)))
        error = result.error and {
            "type": type(result.error).__name__,
            "message": str(result.error),
            "name": getattr(result.error, "name", None),  # of the missing module or variable
        }
        return {
            "outputs": outputs,
            "error": error,
            "read_files": sorted(self.read_files),
            "is_random": self.randomness.has_drawn_since(random_state),
        }

    def summarize_variables(self, source: str) -> dict[str, Any]:
        return summarize_variables(self.namespace.variables, source)

    def delete_variables(self, names: list[str]) -> None:
        self.namespace.delete_variables(names)

    def _record_file_access(self, event: str, arguments: tuple[Any, ...]) -> None:
        directory = self.namespace.directory
        if event != "open" or directory is None or isinstance(arguments[0], int):
            return
        path, flags = Path(os.fsdecode(arguments[0])).resolve(), arguments[2]
        if not path.is_relative_to(directory):
            return
        name = path.relative_to(directory).as_posix()
        if flags & os.O_TRUNC:
            self.overwritten_files.add(name)
        elif not flags & os.O_WRONLY and name not in self.overwritten_files and path.is_file():
            self.read_files.add(name)


def _serialize_output(output: Output) -> Output:
    if "displayable" in output:
        try:
            signature = compute_panel_signature(output["displayable"])
        except Exception as error:
            signature = {"error": f"{type(error).__name__}: {error}"}
        return {
            "output_type": "display_data",
            "metadata": {OUTPUT_METADATA_KEY: {"signature": signature}},
        }
    return {key: value for key, value in output.items() if key != "verdict"}
