"""The pre-save hook: store the course's widgets as stills, and keep the learner's own widgets.

JupyterLab sends only the models that are connected to a kernel. After a reopening or a restart,
the models of the outputs on screen are therefore missing, and the hook restores them from disk.
Installing the package enables this module as an extension of every Jupyter server.
"""

import json
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from course_lib.editions.widget_state import (
    WIDGET_STATE,
    Models,
    find_link_ids,
    find_reachable_ids,
    get_models,
)
from course_lib.hosts import OUTPUT_METADATA_KEY, WIDGET_VIEW_MIME_TYPE

# The models that recent saves removed, oldest first. An undo or a paste can need them again.
_removed_models: deque[Models] = deque(maxlen=20)


def strip_on_save(
    model: dict[str, Any], path: str = "", contents_manager: Any = None, **_: Any
) -> None:
    """Update a notebook in place before Jupyter saves it. Running the hook twice is harmless.

    Parameters
    ----------
    model : dict
        The contents model to be saved. Anything other than a notebook is left unchanged.
    path : str
        The destination, relative to the root directory of `contents_manager`.
    contents_manager : jupyter_server.services.contents.manager.ContentsManager, optional
        The caller of the hook. Without it, no model is restored from disk.
    """
    if model.get("type") != "notebook" or not (notebook := model.get("content")):
        return
    outputs = [output for cell in notebook.get("cells", []) for output in cell.get("outputs", [])]
    _strip_course_views(outputs)
    widgets = notebook.get("metadata", {}).get("widgets", {})
    if "state" not in widgets.get(WIDGET_STATE, {}):
        return
    file = Path(contents_manager.root_dir, path.strip("/")) if contents_manager else None
    if models := _select_models(outputs, _strip_course_models(get_models(notebook)), file):
        widgets[WIDGET_STATE]["state"] = models
    else:
        del notebook["metadata"]["widgets"]


def _strip_course_views(outputs: list[Any]) -> None:
    """Remove the widget view from each of the course's `outputs`, which leaves its still."""
    for output in outputs:
        if isinstance(output, dict) and output.get("metadata", {}).pop(OUTPUT_METADATA_KEY, False):
            output["data"].pop(WIDGET_VIEW_MIME_TYPE, None)


def _strip_course_models(models: Models) -> Models:
    """Return the learner's `models`, with stills in place of the course's views inside them."""
    for model in models.values():
        if model.get("model_name") == "OutputModel":
            _strip_course_views(model["state"].get("outputs", []))
    return {
        model_id: model
        for model_id, model in models.items()
        if OUTPUT_METADATA_KEY not in model.get("state", {}).get("_dom_classes", ())
    }


def _select_models(outputs: list[Any], sent_models: Models, file: Path | None) -> Models:
    """Return the models that `outputs` need, each in its latest known state, and no others."""
    stored_models = _read_models(file) if file else {}
    models = stored_models | sent_models
    required_ids = find_reachable_ids(outputs, models)
    if not required_ids <= models.keys():
        for other_models in _iterate_other_sources(file):
            models = other_models | models
            required_ids = find_reachable_ids(outputs, models)
            if required_ids <= models.keys():
                break
    # Between connected models, a link that was not sent has been unlinked.
    required_ids |= find_link_ids(sent_models, required_ids)
    required_ids |= find_link_ids(models, required_ids - sent_models.keys())
    if removed_ids := stored_models.keys() - required_ids:
        _removed_models.append({model_id: models[model_id] for model_id in removed_ids})
    return {model_id: model for model_id, model in models.items() if model_id in required_ids}


def _iterate_other_sources(file: Path | None) -> Iterator[Models]:
    """Yield the recently removed models, then, for Save As, those of the notebooks beside `file`."""
    yield from reversed(_removed_models)
    if file:
        yield from map(_read_models, file.parent.glob("*.ipynb"))


def _read_models(file: Path) -> Models:
    """Return the learner's models in `file`, or none if it is missing or not a valid notebook."""
    try:
        content = file.read_bytes()
        if WIDGET_STATE.encode() not in content:
            return {}
        return _strip_course_models(get_models(json.loads(content)))
    except OSError, ValueError, AttributeError:
        return {}


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(strip_on_save)
