"""Helpers that start the course's servers and drive them in Chromium. Also used by benchmarks."""

import contextlib
import http.server
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

CHROMIUM_EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, CHROMIUM_EXECUTABLE_NAMES)), None
)
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """A `sgd-stability` subprocess run with `arguments`, with Jupyter state in `home_directory`."""

    def __init__(
        self, home_directory, *arguments, port=None, command=(sys.executable, "-m", "course_lib")
    ):
        self.log_file = home_directory / "server.log"
        directory_variables = (
            "JUPYTER_CONFIG_DIR",
            "JUPYTER_DATA_DIR",
            "JUPYTER_RUNTIME_DIR",
            "IPYTHONDIR",
        )
        env = os.environ | {name: str(home_directory / name) for name in directory_variables}
        with self.log_file.open("wb") as log_file:
            self.process = subprocess.Popen(
                [
                    *command,
                    *map(str, arguments),
                    "--no-browser",
                    f"--port={port or find_free_port()}",
                ],
                env=env,
                cwd=home_directory,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
            )

    def __enter__(self):
        deadline = time.monotonic() + 90
        while not (
            match := re.search(r"(http://127.0.0.1:\d+)(\S*)\?token=([\w.]+)\s", self.output)
        ):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"The server did not start:\n{self.output}")
            time.sleep(0.1)
        self.origin, self.first_page, printed_token = match.groups()
        # A preset token is masked in the log.
        self.token = os.environ.get("JUPYTER_TOKEN", printed_token)
        while not is_listening(urlsplit(self.origin).port) and time.monotonic() < deadline:
            time.sleep(0.1)  # the URL is logged shortly before the port opens
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    @property
    def output(self):
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def url(self, path):
        return f"{self.origin}{path}?token={self.token}"

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)


@contextlib.contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


def create_offline_page(browser, width=1280, height=900, **options):
    """Create a page that aborts non-loopback requests and records them in `page.blocked_urls`."""
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.blocked_urls = []

    def block_request(route):
        page.blocked_urls.append(route.request.url)
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), block_request)
    return page


def open_notebook(page, server, name):
    page.goto(server.url(f"/lab/workspaces/w{time.monotonic_ns()}/tree/{name}"))
    page.locator(".jp-Notebook .jp-Cell").first.wait_for()
    wait_until_idle(page)


def wait_until_idle(page):
    page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]:visible").wait_for()
    page.locator(".jp-StatusBar-Widget", has_text="| Idle").wait_for()


def click_menu(page, *labels):
    page.get_by_role("menuitem", name=labels[0], exact=True).click()
    for label in labels[1:]:
        page.locator(".lm-Menu-itemLabel").get_by_text(label, exact=True).click()


def get_active_notebook(page):
    """Return the locator of the notebook in JupyterLab's current tab."""
    return page.locator(".jp-WindowedPanel-outer:visible")


def run_all(page):
    click_menu(page, "Run", "Run All Cells")
    get_active_notebook(page).locator(".sgd, .jupyter-widgets").first.wait_for(state="attached")
    # JupyterLab renders cells in idle callbacks, and scrolls to the last one once it is attached.
    cell_position = (
        page.locator(".jp-StatusBar-Widget").get_by_text(re.compile(r"Cell \d+/")).inner_text()
    )
    last_cell_selector = f"[data-windowed-list-index='{int(cell_position.split('/')[1]) - 1}']"
    get_active_notebook(page).locator(last_cell_selector).wait_for(state="attached")
    get_active_notebook(page).locator(".jp-InputPrompt", has_text="*").first.wait_for(
        state="detached"
    )
    wait_until_idle(page)


def scroll_to(page, selector, index=0):
    """Scroll until match `index` of `selector` exists: JupyterLab renders only nearby cells."""
    scroll_container = get_active_notebook(page)
    target = (scroll_container if scroll_container.count() else page).locator(selector).nth(index)
    for _ in range(300):
        if target.count():
            break
        scroll_container.evaluate(
            "e => e.scrollTop + e.clientHeight + 5 < e.scrollHeight ? e.scrollTop += 600 : e.scrollTop = 0"
        )
        page.wait_for_timeout(100)
    for _ in range(2):  # cells above the target may change height after the first scroll
        target.evaluate("e => e.scrollIntoView({block: 'center'})")
        page.wait_for_timeout(200)
    return target


def expand_going_further(page):
    """Expand the "Going further" section, on the site or in JupyterLab."""
    for summary in page.locator("#further > summary").all():
        summary.click()
    if get_active_notebook(page).count() and page.locator(".jp-showHiddenCellsButton").count():
        scroll_to(page, ".jp-showHiddenCellsButton").click()
        page.wait_for_timeout(1000)


def stop_kernels(page, server):
    for session in page.request.get(server.url("/api/sessions")).json():
        page.request.delete(server.url(f"/api/sessions/{session['id']}"))


def find_clipped_elements(locator):
    """Return the text of each label, button and readout in `locator` that overflows its box."""
    return locator.locator(
        "label, .sgd-numbers > div, .sgd-note, button:not([data-event=drag])"
    ).evaluate_all(
        """elements => elements
            .filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 6)
            .map(e => e.textContent)"""
    )


def get_center(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag_handle(page, handle, dx, dy):
    """Drag `handle` with the mouse by `dx` pixels to the right and `dy` pixels down."""
    handle.hover()
    x, y = get_center(handle)
    page.mouse.down()
    page.mouse.move(x + dx, y + dy, steps=8)
    page.mouse.up()


@contextlib.contextmanager
def serve_directory(directory):
    """Serve `directory` statically on loopback. Yield the origin and a list of (path, status)."""
    request_log = []

    class LoggingHandler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, code="-", size="-"):
            request_log.append((self.path, int(code)))

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(LoggingHandler, directory=directory)
    ) as http_server:
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http_server.server_port}", request_log
        http_server.shutdown()


def open_live_page(page, url):
    page.goto(url)
    page.locator("body.live").wait_for()


def wait_for_panel_idle(panel):
    """Wait until the demo or question `panel` has no pending events, and return it."""
    panel.page.wait_for_function("root => root.sgd && !root.sgd.busy", arg=panel.element_handle())
    return panel


def open_explore_view(demo):
    """Switch `demo` to the Explore view if it shows a tour, and return it."""
    if demo.locator(".sgd-count").count():
        demo.get_by_role("button", name="Explore").click()
        demo.get_by_role("button", name="Back to the tour").wait_for()
    return wait_for_panel_idle(demo)


def count_restyled_elements(demo):
    """Return how many elements Chromium restyles when a frame adds a mark to `demo`'s picture."""
    page = demo.page
    page.wait_for_timeout(500)  # lets the styles of earlier input settle
    page.context.browser.start_tracing(page=page, categories=["devtools.timeline"])
    demo.locator(".sgd-front svg").first.evaluate(
        """svg => {
            svg.append(document.createElementNS(svg.namespaceURI, "path"));
            svg.getBoundingClientRect();
        }"""
    )
    events = json.loads(page.context.browser.stop_tracing())["traceEvents"]
    return max(
        event["args"]["elementCount"] for event in events if event["name"] == "UpdateLayoutTree"
    )


def find_accessibility_violations(page, selector):
    """Return axe-core's serious and critical violations inside `selector`, as (id, HTML)."""
    violations = Axe().run(page, context=selector).response["violations"]
    return [
        (violation["id"], violation["nodes"][0]["html"][:200])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]


def find_raw_tex(locator):
    """Return snippets of unrendered TeX in `locator`, excluding code elements."""
    return locator.evaluate(
        r"""root => {
            const copy = root.cloneNode(true);
            const codeSelector = 'script, style, pre, code:not(.sgd-bad-maths), textarea';
            copy.querySelectorAll(codeSelector).forEach(e => e.remove());
            return copy.textContent.match(/.{0,20}(\$|\\[a-z(]).{0,20}/g) || [];
        }"""
    )
