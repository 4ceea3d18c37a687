"""The graph of widget models that a notebook stores in `metadata.widgets`."""

from collections.abc import Iterator, Mapping
from typing import Any

WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
REFERENCE_PREFIXES = ("IPY_MODEL_", "anywidget:")
VIEW_KEYS = {"model_id", "version_major", "version_minor"}
LINK_MODEL_NAMES = ("LinkModel", "DirectionalLinkModel")  # created by `jslink` and `jsdlink`

type Models = dict[str, dict[str, Any]]  # serialized models, with their buffers, by model id


def get_models(notebook: Mapping[str, Any]) -> Models:
    """Return the models that `notebook` stores."""
    return notebook.get("metadata", {}).get("widgets", {}).get(WIDGET_STATE, {}).get("state", {})


def iterate_references(value: Any) -> Iterator[str]:
    """Yield the id of each model that the JSON `value` displays or refers to, at any depth."""
    match value:
        case {"model_id": str(model_id)} if value.keys() <= VIEW_KEYS:
            if model_id:  # JupyterLab empties the id when the widget is closed
                yield model_id
        case dict():
            yield from iterate_references(list(value.values()))
        case list():
            for item in value:
                yield from iterate_references(item)
        case str():
            yield from (value.removeprefix(p) for p in REFERENCE_PREFIXES if value.startswith(p))


def find_reachable_ids(outputs: list[Any], models: Models) -> set[str]:
    """Return the ids that `outputs` need, directly or through `models`, even if not in `models`."""
    reachable_ids: set[str] = set()
    pending_ids = list(iterate_references(outputs))
    while pending_ids:
        model_id = pending_ids.pop()
        if model_id not in reachable_ids:
            reachable_ids.add(model_id)
            pending_ids.extend(iterate_references(models.get(model_id)))
    return reachable_ids


def find_link_ids(models: Models, endpoint_ids: set[str]) -> set[str]:
    """Return the ids of the links between `endpoint_ids`. No other model refers to a link."""
    return {
        model_id
        for model_id, model in models.items()
        if model.get("model_name") in LINK_MODEL_NAMES
        and endpoint_ids.issuperset(iterate_references(model))
    }
