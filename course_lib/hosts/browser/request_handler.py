"""The web worker's request handler. Requests from the page, and replies to it, are JSON."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course_lib.display.events import Event
from course_lib.hosts.browser.namespace import NotebookContext
from course_lib.hosts.browser.runner import NotebookRunner, PanelInstance, PublishedCell
from course_lib.practice import status, syllabus
from course_lib.practice.storage.answers import get_answer_store


class RequestHandler:
    """Serves one web page, which in a deck shows several notebooks.

    A request names a cell or panel as the page does: by its id, after its notebook's `prefix`.
    """

    def __init__(self, boot_json: str, convert_with_temml: Callable[[str], str]) -> None:
        boot = json.loads(boot_json)
        syllabus.publish_syllabus(boot.get("syllabus", []), boot.get("scope", ""))
        self.runners: dict[str, tuple[str, NotebookRunner]] = {}  # with the prefix, by cell
        self.synchronized_panels: dict[str, PanelInstance] = {}  # whole view already sent

        def convert_formula(formula: str) -> str:
            """Use the export's MathML for a formula that it has seen, and Temml for any other."""
            exported = boot.get("formulas", {})
            return exported[formula] if formula in exported else convert_with_temml(formula)

        for notebook in boot["notebooks"]:
            context = NotebookContext(
                notebook["lesson"], notebook["macros"], Path(notebook["directory"])
            )
            cells = [PublishedCell(**cell) for cell in notebook["cells"]]
            prefix, runner = notebook["prefix"], NotebookRunner(cells, context, convert_formula)
            self.runners |= {prefix + cell.id: (prefix, runner) for cell in cells}

    def handle_request(self, request_json: str) -> str:
        request, answers = json.loads(request_json), get_answer_store()
        if "answers" in request:
            answers.unsaved_lines = request["answers"]
            answers.save_error = request.get("save_error", "")
        known_line_count = len(answers.unsaved_lines)
        try:
            reply = self._dispatch_request(request)
        except MemoryError:
            if NotebookRunner.latest_execution:
                # Free memory for the reply.
                NotebookRunner.latest_execution.namespace.variables.clear()
            reply = {"exhausted": True}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        return json.dumps(reply | {"saved": answers.unsaved_lines[known_line_count:]})

    def _dispatch_request(self, request: dict[str, Any]) -> dict[str, Any]:
        if "event" in request:
            return self._handle_event(request["widget"], request["event"])
        if "run" in request:  # only a page has Run buttons, and a page has no prefix
            _, runner = self.runners[request["run"]]
            return {"outputs": runner.run_cell(request["run"], request["edits"])}
        return {"done": status.count_done_questions()}

    def _handle_event(self, widget_id: str, event: Event) -> dict[str, Any]:
        prefix, runner = self.runners[widget_id.rpartition("/")[0]]
        panel_id = widget_id.removeprefix(prefix)
        panel = runner.get_panel(panel_id)
        if panel is None:
            return {"error": "This needs the cells above it. Run them, and then this one."}
        reply = panel.namespace.call(lambda: panel.session.handle_event(event))
        if self.synchronized_panels.get(widget_id) is not panel and "view" in reply:
            reply["view"] = panel.session.view  # the page has so far shown the export's view
            self.synchronized_panels[widget_id] = panel
        return dict(reply)
