"""The lecture view: a deck of slides with live demos, served by Voilà."""

import importlib.util
import mimetypes
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import nbformat
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from tornado.ioloop import IOLoop
from traitlets.config import Config

from course_lib.display.html import render_html
from course_lib.editions import assets, lessons
from course_lib.editions.content import links, notebooks
from course_lib.editions.content.html_fragments import parse_html
from course_lib.editions.deck.slides import OUTPUT_REMOVAL_TAGS, iterate_slides
from course_lib.editions.servers import append_to_search_path, build_server_arguments
from course_lib.practice.storage.answers import ANSWERS_ENV_VAR

CUSTOM_DECK_NAME = "lecture.ipynb"
NO_MATHJAX_CONFIG = {"fullMathjaxUrl": "null", "mathjaxConfig": "null"}  # formulas are MathML

CONNECT_TIMEOUT_SECONDS = 300  # from sending a page until it must have connected to its kernel
_current_request: ContextVar[Any] = ContextVar(
    "request"
)  # the handler of the page load in progress


class DeckKernelManager(AsyncMappingKernelManager):
    """Shuts down the kernel of a page that was closed while loading, and so could not do that."""

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        kernel_id = await super().start_kernel(**options)

        async def shut_down_if_unused() -> None:
            if kernel_id in self and not self.kernel_model(kernel_id)["connections"]:
                await self.shutdown_kernel(kernel_id, now=True)

        if request := _current_request.get(None):
            stream = request.request.connection.stream
            request.on_finish = lambda: IOLoop.current().call_later(
                0 if stream.closed() else CONNECT_TIMEOUT_SECONDS, shut_down_if_unused
            )
        return kernel_id


def build_deck(paths: Sequence[Path]) -> NotebookNode:
    """Return a notebook for Voilà with the slides of `paths`. The template reads its metadata."""
    cells = [
        cell
        for notebook_index, path in enumerate(paths)
        for cell in _create_cells(notebook_index, path)
    ]
    return new_notebook(cells=cells, metadata={"kernelspec": notebooks.KERNELSPEC})


def _create_cells(notebook_index: int, path: Path) -> Iterator[NotebookNode]:
    def render_notebook_attributes(title: str) -> str:
        return render_html(t'data-notebook="{notebook_index}" data-title="{title}"')

    def inline_file(file: Path, _: str) -> str:  # the server's root is another directory
        content = file.read_bytes() if file.is_file() else b""
        return assets.create_data_url(content, mimetypes.guess_type(file)[0])

    try:
        notebook = notebooks.read_notebook(path)
    except (ValueError, OSError) as error:  # the file changed after the server started
        html = render_html(t"<h2>No slides</h2><p>{error} Then reload this page.</p>")
        metadata = {
            "slide_attributes": 'class="slide words failure"',
            "notebook_attributes": render_notebook_attributes(path.name),
            "html": html,
        }
        yield new_markdown_cell(metadata=metadata)
        return
    setup_lines = []
    if notebook.macros or notebook_index > 0:  # one kernel runs all the notebooks of a deck
        module = "__import__('course_lib.display.macros', fromlist='_')"
        setup_lines.append(f"{module}.set_macros({notebook.macros!r})")
    if notebook.is_custom:  # as in JupyterLab, its code runs in the notebook's directory
        setup_lines += [
            f"__import__('os').chdir({str(path.parent)!r})",
            notebooks.RETINA_PLOTS_MAGIC,
        ]
    if setup_lines:
        metadata = {
            "notebook_attributes": render_notebook_attributes(notebook.title),
            "location": path.name,
        }
        yield new_code_cell("\n".join(setup_lines), metadata=metadata)
    for slide in iterate_slides(notebook):
        metadata = {
            "slide_attributes": slide.attributes,
            "notebook_attributes": render_notebook_attributes(notebook.title),
            "location": slide.cell.location,
        }
        if slide.cell.is_code:
            tags = set(slide.cell.tags)
            visibility = {
                "is_selected": slide.is_selected,
                "remove_output": bool(tags & OUTPUT_REMOVAL_TAGS),
                "remove_traceback": bool(tags & notebooks.REMOVAL_TAGS),  # it quotes the source
            }
            yield new_code_cell(slide.cell.source, metadata=metadata | visibility)
        else:
            html = links.rewrite_embedded_files(
                links.rewrite_slide_links(slide.html), notebook, inline_file
            )
            yield new_markdown_cell(metadata=metadata | {"html": html})


def _normalize_html_outputs(cell: NotebookNode) -> str:
    """Balance the HTML outputs of `cell` and remove their comments. This is a template filter."""
    for output in cell.outputs:
        if "text/html" in output.get("data", ()):
            output.data["text/html"] = parse_html(output.data["text/html"]).inner_html
    return ""


def serve_lecture(paths: Sequence[Path], port: int, open_browser: bool) -> None:
    if lessons.get_reference_path() in paths:
        raise ValueError("The reference has no slides. Name only lessons and your own notebooks.")
    if importlib.util.find_spec("voila") is None:
        raise ValueError(
            "The lecture view needs Voilà. Install it with: python -m pip install voila"
        )
    if not any(
        slide.is_selected
        for path in paths
        for slide in iterate_slides(notebooks.read_notebook(path))
    ):
        raise ValueError("There is nothing to show. Add a cell to the notebook, and save it.")
    decks = {lesson.name: [lesson] for lesson in lessons.list_shipped_lessons()}
    titles = {
        lesson.name: notebooks.read_notebook(lesson).title
        for lesson in lessons.list_shipped_lessons()
    }
    first_deck_name = paths[0].name
    if decks.get(first_deck_name) != list(paths):
        first_deck_name = CUSTOM_DECK_NAME
        decks[first_deck_name], titles = list(paths), {first_deck_name: "Your lecture"} | titles

    def build_requested_deck(request: Any, notebook: Any, cwd: str) -> NotebookNode:
        """Build the deck on every page load, so that a reload shows the latest saved notebooks."""
        request.xsrf_token  # noqa: B018  It sets the cookie with which the page stops its kernel.
        _current_request.set(request)
        deck_name = notebook.metadata.deck
        other_decks = {name: title for name, title in titles.items() if name != deck_name}
        deck_notebook = build_deck(decks[deck_name])
        deck_notebook.metadata.update(
            title=titles[deck_name],
            styles=assets.build_stylesheet() + assets.read_template_file("deck/deck.css"),
            bar=assets.get_template("deck/bar.html.j2").render(other_decks=other_decks),
        )
        return deck_notebook

    append_to_search_path("JUPYTER_PATH", Path(__file__).parent)
    os.environ[ANSWERS_ENV_VAR] = "off"  # a class must not see the lecturer's answers
    config = Config(
        VoilaConfiguration={
            "template": "lecture",
            "prelaunch_hook": build_requested_deck,
            "page_config_hook": lambda page_config, **_: page_config | NO_MATHJAX_CONFIG,
            "show_tracebacks": True,
        },
        ServerApp={"kernel_manager_class": DeckKernelManager},
        VoilaExporter={"filters": {"normalize_html_outputs": _normalize_html_outputs}},
        VoilaExecutor={"allow_errors": True},
        # For a page that closed without a shutdown request. Connected kernels are not culled.
        MappingKernelManager={"cull_idle_timeout": 3 * 3600},
    )
    with tempfile.TemporaryDirectory() as directory:
        for name in decks:
            placeholder = build_deck([])
            placeholder.metadata.deck = name
            nbformat.write(placeholder, Path(directory, name))
        ServerApp.launch_instance(
            [
                *build_server_arguments(Path(directory), port, open_browser),
                f"--ServerApp.default_url=/voila/render/{first_deck_name}",
                "--ServerApp.answer_yes=True",  # there is no unsaved work to ask about
            ],
            config=config,
        )
