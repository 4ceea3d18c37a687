"""`strip_on_save` as the only hook of a real contents manager, on state that ipywidgets wrote."""

import json

import ipywidgets
import nbformat
import pytest
from ipywidgets.embed import _get_recursive_state
from jupyter_server.services.contents.filemanager import FileContentsManager
from traitlets.config import Config

from course_lib.editions.widget_state import WIDGET_STATE, get_models
from course_lib.hosts import OUTPUT_METADATA_KEY, WIDGET_VIEW_MIME_TYPE

HOOK = "course_lib.editions.stills.strip_on_save"


@pytest.fixture(params=[1, 2], ids=["setting", "setting and extension"])
def save(request, tmp_path, monkeypatch):
    """Save a notebook that displays `displayed`, sending the models of `connected` only."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    config = Config({"ContentsManager": {"pre_save_hook": HOOK}})
    manager = FileContentsManager(root_dir=str(tmp_path), config=config)
    if request.param == 2:
        manager.register_pre_save_hook(HOOK)

    def save_notebook(displayed, connected=(), name="work.ipynb"):
        cells = [nbformat.v4.new_code_cell(outputs=[create_output(widget)]) for widget in displayed]
        state = {"version_major": 2, "version_minor": 0, "state": serialize_widgets(*connected)}
        notebook = nbformat.v4.new_notebook(cells=cells)
        notebook.metadata.widgets = {WIDGET_STATE: state}
        manager.save({"type": "notebook", "content": json.loads(json.dumps(notebook))}, name)
        return get_models(json.loads((tmp_path / name).read_bytes()))

    yield save_notebook
    manager.notary.close()  # an open database would warn in some later test


def create_output(widget, **metadata):
    data = {"text/plain": "still", WIDGET_VIEW_MIME_TYPE: widget.get_view_spec()}
    return nbformat.v4.new_output("display_data", data, metadata=metadata)


def serialize_widgets(*widgets):
    models = {}
    for widget in widgets:
        _get_recursive_state(widget, models, drop_defaults=True)
    return json.loads(json.dumps(models))


def test_containers_layouts_styles_and_buffers_survive_every_save(save):
    row = ipywidgets.HBox([ipywidgets.Image(value=b"\0\xff"), ipywidgets.IntSlider(4)])
    tab = ipywidgets.Tab([row, ipywidgets.Output()])
    assert save([tab], [tab]) == save([tab]) == save([tab]) == serialize_widgets(tab)


def test_a_widget_displayed_inside_an_output_widget_survives(save):
    slider = ipywidgets.IntSlider(4)
    holder = ipywidgets.Output(outputs=[create_output(slider)])
    assert save([holder], [holder, slider]) == save([holder]) == serialize_widgets(holder, slider)


def test_a_demo_inside_an_output_widget_becomes_its_still(save):
    demo = ipywidgets.Box(_dom_classes=[OUTPUT_METADATA_KEY])
    holder = ipywidgets.Output(outputs=[create_output(demo, **{OUTPUT_METADATA_KEY: True})])
    models = save([holder], [holder, demo])
    assert models.keys() == {holder.model_id, holder.layout.model_id}
    assert models[holder.model_id]["state"]["outputs"][0]["data"] == {"text/plain": "still"}


def test_the_sent_state_replaces_the_stored_state(save):
    old, new = ipywidgets.Text("old"), ipywidgets.Text("before")
    save([old, new], [old, new])
    new.value = "after"
    assert save([old, new], [new]) == serialize_widgets(old, new)


@pytest.mark.parametrize("is_connected", [True, False])
def test_a_deleted_output_leaves_the_file_and_undo_restores_it(save, is_connected):
    kept, deleted = ipywidgets.Text("kept"), ipywidgets.Text("deleted")
    save([kept, deleted], [kept, deleted])
    assert save([kept], [kept, deleted] if is_connected else []) == serialize_widgets(kept)
    assert save([kept, deleted]) == serialize_widgets(kept, deleted)


def test_a_link_is_stored_until_it_is_unlinked_or_loses_an_endpoint(save):
    pair = [ipywidgets.IntText(), ipywidgets.IntText()]
    link = ipywidgets.jslink(*((widget, "value") for widget in pair))
    assert link.model_id in save(pair, [*pair, link])
    assert link.model_id not in save(pair, pair)
    save(pair, [*pair, link])
    assert link.model_id in save(pair)
    assert save(pair[:1]) == serialize_widgets(pair[0])


def test_save_as_takes_only_the_displayed_models_from_the_original(save):
    displayed, other = ipywidgets.Text("displayed"), ipywidgets.Text("other")
    save([displayed, other], [displayed, other])
    assert save([displayed], name="copy.ipynb") == serialize_widgets(displayed)


@pytest.mark.parametrize("content", ["", f'{{"{WIDGET_STATE}', f'["{WIDGET_STATE}"]'])
def test_a_damaged_file_does_not_stop_the_hook(save, tmp_path, content):
    (tmp_path / "work.ipynb").write_text(content, encoding="utf-8")
    text, unsaved, demo = (
        ipywidgets.Text(),
        ipywidgets.Text(),
        ipywidgets.Box(_dom_classes=[OUTPUT_METADATA_KEY]),
    )
    assert save([text, unsaved], [text, demo]) == serialize_widgets(text)
