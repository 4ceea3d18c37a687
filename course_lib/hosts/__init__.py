"""The environments that display demos and questions: Jupyter, a web page and matplotlib."""

from pathlib import Path

HOSTS_DIRECTORY = Path(__file__).parent
WIDGET_VIEW_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
# Identifies the widgets and outputs that have a static fallback.
OUTPUT_METADATA_KEY = "sgd-stability"


def read_assets(*names: str) -> str:
    """Return the concatenated text of the files `names`, relative to `HOSTS_DIRECTORY`."""
    return "\n".join((HOSTS_DIRECTORY / name).read_text(encoding="utf-8") for name in names)


def read_panel_script(*host_scripts: str) -> str:
    """Return the front end's scripts as one, followed by the files `host_scripts`."""
    names = "rendering/request_queue.js", "rendering/prefetch.js", "rendering/panel.js"
    return read_assets(*names, *host_scripts)
