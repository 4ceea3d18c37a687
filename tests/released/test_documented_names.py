"""The names, keywords and server settings that each release's docs show keep working."""

import asyncio
import inspect
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
import pytest
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

import course_lib as cl
from course_lib import data, demos, display, lab, practice
from course_lib.display import style
from course_lib.hosts import OUTPUT_METADATA_KEY, WIDGET_VIEW_MIME_TYPE
from course_lib.practice import code_checks, lessons, marking
from tests.browser.driver import Server

RELEASES = {
    file.stem: json.loads(file.read_bytes())
    for file in sorted(Path(__file__).parent.glob("*.json"))
}


def parametrize_section(section, argument_names):
    cases = [
        pytest.param(key, value, id=f"{version} {key}")
        for version, release in RELEASES.items()
        for key, value in release.get(section, {}).items()
    ]
    return pytest.mark.parametrize(argument_names, cases)


@pytest.fixture(scope="module")
def namespace():
    """The variables that the expressions in a release's "names" section may use."""
    example = cl.examples.opposite_slopes(2)
    runs = cl.enumerate_runs(example.loss, example.pair, [0.1], keep_paths=True)
    modules = (code_checks, data, demos, display, lab, marking, practice, style)
    variables = {"cl": cl, "questions": lessons, "example": example, "runs": runs}
    return variables | {module.__name__.rpartition(".")[2]: module for module in modules}


@parametrize_section("names", ("expression", "lines"))
def test_documented_attributes_and_keywords_exist(expression, lines, namespace):
    """Each entry of `lines` is `attribute` or `attribute(keyword keyword ...)`."""
    owner = eval(expression, dict(namespace))
    for name, keywords in re.findall(r"(\w+)(?:\((.*?)\))?", " ".join(lines)):
        attribute = getattr(owner, name)
        if keywords:
            inspect.signature(attribute).bind_partial(**dict.fromkeys(keywords.split()))


def send_request(server, method, path, body):
    request = Request(server.url(path), json.dumps(body).encode(), method=method)
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)


async def evaluate_in_kernel(server, kernel_id, code):
    """Return the text of the result of `code`, received over the server's WebSocket."""
    url = server.url(f"/api/kernels/{kernel_id}/channels").replace("http", "ws", 1)
    connection = await websocket_connect(HTTPRequest(url, request_timeout=90))
    header = {"msg_id": "1", "msg_type": "execute_request", "session": "test", "version": "5.3"}
    message = {"channel": "shell", "header": header, "parent_header": {}, "metadata": {}}
    await connection.write_message(
        json.dumps(message | {"content": {"code": code, "silent": False}})
    )
    while (reply := json.loads(await connection.read_message()))["msg_type"] != "execute_result":
        pass
    connection.close()
    return reply["content"]["data"]["text/plain"]


@parametrize_section("server settings", ("page", "settings"))
def test_documented_server_settings_work_in_a_stock_server(page, settings, tmp_path):
    config_file = tmp_path / "server_config.py"
    # The installed extension would register the same save hook, and hide a broken setting.
    config_file.write_text(
        f"{settings}c.ServerApp.jpserver_extensions = {{'course_lib.editions.stills': False}}\n",
        encoding="utf-8",
    )
    output = nbformat.v4.new_output(
        "display_data",
        {"text/plain": "still", WIDGET_VIEW_MIME_TYPE: {}},
        metadata={OUTPUT_METADATA_KEY: True},
    )
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])
    arguments = (f"--config={config_file}", "--ip=127.0.0.1", "--allow-root")
    with Server(tmp_path, *arguments, command=(sys.executable, "-m", "jupyter_server")) as server:
        send_request(
            server, "PUT", "/api/contents/saved.ipynb", {"type": "notebook", "content": notebook}
        )
        kernel_id = send_request(server, "POST", "/api/kernels", {})["id"]
        evaluation = asyncio.wait_for(evaluate_in_kernel(server, kernel_id, "6 * 7"), timeout=120)
        with ThreadPoolExecutor() as executor:  # Playwright may own this thread's event loop
            result = executor.submit(asyncio.run, evaluation).result()
    assert result == "42"
    saved_output = nbformat.read(tmp_path / "saved.ipynb", 4).cells[0].outputs[0]
    assert saved_output.data == {"text/plain": "still"}
