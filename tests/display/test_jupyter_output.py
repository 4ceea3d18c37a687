"""The outputs that displaying a demo produces in Jupyter."""

import gc
import re
import weakref
from types import SimpleNamespace

import pytest

from course_lib.demos.tightness import one_step
from course_lib.hosts import WIDGET_VIEW_MIME_TYPE
from course_lib.hosts.jupyter import widget
from tests.display.helpers import dot


def mock_notebook(monkeypatch, cell="a", run="1", allow_stdin=True):
    outputs, request = [], {"metadata": {"cellId": cell}, "header": {"msg_id": run}}
    shell = SimpleNamespace(parent_header=request | {"content": {"allow_stdin": allow_stdin}})
    monkeypatch.setattr(widget, "get_ipython", lambda: shell)
    monkeypatch.setattr(widget, "display", lambda data, **_: outputs.append(data))
    return outputs


def test_rerunning_a_cell_releases_only_its_own_session(monkeypatch):
    def run_cell(cell, request):
        mock_notebook(monkeypatch, cell, request)
        widget.display_in_jupyter(dot)
        return weakref.ref(widget.widgets_by_cell[cell][1][-1].session)

    sessions = [run_cell("a", "1"), run_cell("b", "2"), run_cell("a", "3"), run_cell("a", "3")]
    gc.collect()
    assert [session() is not None for session in sessions] == [False, True, True, True]


@pytest.mark.parametrize("live", [True, False])
def test_output_has_a_static_fallback_and_a_widget_only_when_live(monkeypatch, live):
    outputs = mock_notebook(monkeypatch, allow_stdin=live)
    widget.display_in_jupyter(one_step(n=10))
    assert outputs[0]["image/png"] == one_step(n=10).still()
    assert re.search(r"n: 10.*\*\*0.04\*\*.*Run All", outputs[1]["text/markdown"], re.S)
    assert [WIDGET_VIEW_MIME_TYPE in output for output in outputs] == [live, live]
