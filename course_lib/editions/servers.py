"""Starting Jupyter: on the loopback interface only, with token authentication."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

from course_lib.editions import lessons

BUSY_DELAY_SECONDS = 0.25  # a widget's "busy" status is forwarded only if it lasts this long


class PromptConnection(ZMQChannelsWebsocketConnection):
    """A kernel WebSocket connection with low latency for widget messages.

    It sets TCP_NODELAY, and delays the "busy" status of widget messages. Enable it with
    ``c.ServerApp.kernel_websocket_connection_class``.
    """

    _busy_timer: asyncio.TimerHandle | None = None

    def connect(self) -> Any:
        """Disable Nagle's algorithm on the WebSocket, and connect to the kernel."""
        self.websocket_handler.set_nodelay(True)  # otherwise TCP delays each frame by 40 ms
        return super().connect()

    def disconnect(self) -> Any:
        """Drop any delayed status, and disconnect from the kernel."""
        self._cancel_busy_timer()
        return super().disconnect()

    def handle_outgoing_message(self, stream: str, outgoing_msg: list[Any]) -> None:
        """Forward `outgoing_msg`. Delay a widget's "busy", which costs as much to show as a frame."""
        send_message = super().handle_outgoing_message
        parts: Any = self.session.feed_identities(outgoing_msg)[1]
        header, parent, _, content = parts[1:5]
        if json.loads(header)["msg_type"] == "status":
            self._cancel_busy_timer()
            is_widget_message = json.loads(parent).get("msg_type") == "comm_msg"
            if is_widget_message and json.loads(content)["execution_state"] == "busy":
                call_later = asyncio.get_running_loop().call_later
                self._busy_timer = call_later(
                    BUSY_DELAY_SECONDS, send_message, stream, outgoing_msg
                )
                return
        send_message(stream, outgoing_msg)

    def _cancel_busy_timer(self) -> None:
        if self._busy_timer:
            self._busy_timer.cancel()


def build_server_arguments(root_directory: Path, port: int, open_browser: bool) -> list[str]:
    """Return the Jupyter Server options that JupyterLab and the lecture share."""
    return [
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.port={port}",
        "--ServerApp.port_retries=50",
        f"--ServerApp.root_dir={root_directory}",
        f"--ServerApp.open_browser={open_browser}",
        f"--ServerApp.kernel_websocket_connection_class={__name__}.PromptConnection",
        "--ServerApp.allow_root=True",  # in a container, root is often the only user
    ]


def append_to_search_path(variable_name: str, directory: Path) -> None:
    """Append `directory` to the list in the environment variable `variable_name`."""
    directories = [os.environ.get(variable_name), str(directory)]
    os.environ[variable_name] = os.pathsep.join(filter(None, directories))


def serve_lab(root_directory: Path, port: int, open_browser: bool) -> None:
    """Serve `root_directory` with JupyterLab, starting at lesson 0, until interrupted."""
    from jupyterlab.labapp import LabApp

    # This turns off the news pop-up, which covers the demos, and saves a learner's own widgets.
    append_to_search_path("JUPYTER_CONFIG_PATH", Path(__file__).with_name("jupyter_config"))
    LabApp.launch_instance(
        [
            *build_server_arguments(root_directory, port, open_browser),
            f"--LabApp.open_browser={open_browser}",
            f"--LabApp.default_url=/lab/tree/{lessons.list_shipped_lessons()[0].name}",
        ]
    )
