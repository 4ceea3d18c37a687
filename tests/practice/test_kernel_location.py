"""In a real kernel, answers are kept by notebook and follow edits of a cell."""

import os

from jupyter_client.manager import start_new_kernel

from course_lib.data import NOTEBOOKS

CELL = """from course_lib.practice.marking import Number
state = Number(id={id!r}, title="Sum", prompt={prompt!r}, answer=2, solution="Add.").create_state()
print(state.answer)
state.handle_event({{"type": "answer", "value": {typed!r}}})"""


def run_notebook(path, *cells):
    """Execute each (cell id, source) as JupyterLab does, and return the printed tokens."""
    path.parent.mkdir(exist_ok=True)
    path.touch()
    overrides = {"JPY_SESSION_NAME": str(path), "SGD_STABILITY_ANSWERS": "on"}
    environment = os.environ | overrides | {"PYTHONPATH": str(NOTEBOOKS.parent)}
    manager, client = start_new_kernel(cwd=path.parent, env=environment)
    printed = []
    try:
        for cell_id, source in cells:
            content = {"code": source, "silent": False}
            request = client.session.msg("execute_request", content, metadata={"cellId": cell_id})
            client.shell_channel.send(request)
            while True:
                message = client.get_iopub_msg(timeout=60)
                assert message["msg_type"] != "error", message["content"]
                printed += message["content"].get("text", "").split()
                is_reply = message["parent_header"].get("msg_id") == request["msg_id"]
                if is_reply and message["content"].get("execution_state") == "idle":
                    break
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return printed


def test_notebooks_that_share_an_answers_file_keep_their_own_answers(tmp_path):
    (tmp_path / ".origins").mkdir()
    first, second = tmp_path / "week.ipynb", tmp_path / "extra" / "week.ipynb"

    def build_cell(cell_id, question_id, prompt, typed):
        return cell_id, CELL.format(id=question_id, prompt=prompt, typed=typed)

    assert run_notebook(first, build_cell("a", "q1", "How many?", "1")) == ["None"]
    assert run_notebook(second, build_cell("a", "q1", "How many?", "2")) == ["None"]
    assert run_notebook(
        first,
        build_cell("a", "q1", "How many?", "1"),
        build_cell("b", "", "What is the sum of the steps?", "3"),
        build_cell("b", "", "What is the sum of all the steps?", "3"),
        build_cell("c", "", "What is the sum of half the steps?", "4"),
    ) == ["1", "None", "3", "None"]
