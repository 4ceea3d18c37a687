"""The site's own Pyodide, running under Node. `hosts.browser.probe` answers the requests."""

import base64
import json
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any, Self

from course_lib.editions import assets
from course_lib.editions.archives import Files
from course_lib.editions.site.runtime.node import prepare_node_command

START_TIMEOUT_SECONDS = 120


class PyodideStoppedError(Exception):
    """Pyodide crashed or timed out. The next request starts it again."""


class PyodideProcess:
    """Starts on the first request. `runtime_files` are the site's, by their base names."""

    def __init__(self, runtime_files: Files) -> None:
        self.runtime_files = runtime_files
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start_run(self, notebook_name: str, macros: list[str], files: Files) -> None:
        """Begin a run from the top, in a directory that holds copies of `files`."""
        if self.process is None:
            self._start()
        encoded_files = {
            name: base64.b64encode(content).decode() for name, content in files.items()
        }
        request = {"method": "start_run", "arguments": {"name": notebook_name, "macros": macros}}
        self._send_request(request | {"files": encoded_files}, START_TIMEOUT_SECONDS)

    def call(self, method: str, timeout: float = START_TIMEOUT_SECONDS, **arguments: Any) -> Any:
        """Call a method of the `Probe`, and return its result."""
        return self._send_request({"method": method, "arguments": arguments}, timeout)

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def _start(self) -> None:
        names = "site/runtime/packs.js", "site/execution/probe.js"
        script = b"".join((assets.EDITIONS_DIRECTORY / name).read_bytes() for name in names)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            command = prepare_node_command(Path(directory), script, self.runtime_files)
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            try:
                self._read_reply(START_TIMEOUT_SECONDS)
            except PyodideStoppedError as error:
                raise ValueError(f"The site's Python cannot start under Node.js: {error}") from None

    def _send_request(self, request: dict[str, Any], timeout: float) -> Any:
        assert self.process
        assert self.process.stdin
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        return self._read_reply(timeout)

    def _read_reply(self, timeout: float) -> Any:
        assert self.process
        assert self.process.stdout
        timer = threading.Timer(timeout, self.process.kill)
        timer.start()
        try:
            line = self.process.stdout.readline()
        finally:
            timer.cancel()
        reply = json.loads(line) if line else {"error": f"no reply within {timeout:.0f} seconds"}
        if "error" in reply:
            self.stop()
            raise PyodideStoppedError(reply["error"])
        return reply["result"]
