"""Cell outputs, in the notebook format, as HTML. A kernel and the browser both produce them."""

import base64
import re
from collections.abc import Callable, Iterable
from typing import Any

from course_lib.display.html import render_html
from course_lib.hosts import OUTPUT_METADATA_KEY, WIDGET_VIEW_MIME_TYPE

type Output = dict[str, Any]

IMAGE_TYPES = "image/png", "image/jpeg", "image/gif", "image/svg+xml"
MARKDOWN_TYPES = "text/markdown", "text/latex"
DISPLAY_PRIORITY = (*IMAGE_TYPES, "text/html", *MARKDOWN_TYPES, WIDGET_VIEW_MIME_TYPE, "text/plain")
JUPYTER_ONLY_NOTICE = '<p class="tools">This output works only in Jupyter.</p>'


def select_mime_type(output: Output) -> str | None:
    """Return the MIME type in which a display output is shown, or None if none is supported."""
    return next((mime_type for mime_type in DISPLAY_PRIORITY if mime_type in output["data"]), None)


def requires_jupyter(output: Output) -> bool:
    """Return whether `output` is another library's widget, or has no supported MIME type."""
    return "data" in output and select_mime_type(output) in (WIDGET_VIEW_MIME_TYPE, None)


def get_panel_metadata(output: Output) -> dict[str, Any] | None:
    """Return the metadata of an output that is a demo or a question, and None for any other."""
    return output.get("metadata", {}).get(OUTPUT_METADATA_KEY)


def merge_streams(outputs: Iterable[Output]) -> list[Output]:
    """Join adjacent outputs of the same stream."""
    merged: list[Output] = []
    for output in outputs:
        if "text" in output and merged and merged[-1].get("name") == output["name"]:
            merged[-1] = merged[-1] | {"text": merged[-1]["text"] + output["text"]}
        else:
            merged.append(output)
    return merged


def format_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> str:
    """Replace `warnings.formatwarning`, leaving out the path of the file that warned."""
    return f"{category.__name__}: {message}\n"


def render_outputs(outputs: Iterable[Output], render_markdown: Callable[[str], str]) -> str:
    """Return the HTML of `outputs`, in order."""
    return "".join(_render_output(output, render_markdown) for output in merge_streams(outputs))


def _render_output(output: Output, render_markdown: Callable[[str], str]) -> str:
    if output["output_type"] == "stream":
        return _render_text(output["text"])
    if output["output_type"] == "error":
        message = output.get("explanation") or f"{output['ename']}: {output['evalue']}"
        return render_html(t'<pre class="error">{message}</pre>')
    if "html" in output:  # our own markup, for a panel or a verdict
        return output["html"]
    mime_type = select_mime_type(output)
    if mime_type is None or mime_type == WIDGET_VIEW_MIME_TYPE:
        return JUPYTER_ONLY_NOTICE
    content = output["data"][mime_type]
    if mime_type in IMAGE_TYPES:
        return render_image(mime_type, content, output["metadata"].get(mime_type, {}).get("width"))
    if mime_type == "text/html":
        return render_html(t'<div class="shown">{content:safe}</div>')
    if mime_type in MARKDOWN_TYPES:
        return render_html(t'<div class="shown">{render_markdown(content):safe}</div>')
    return _render_text(content + "\n")


def render_image(mime_type: str, content: str, width: float | None = None) -> str:
    """Return an `<img>` for `content`, which is SVG source or else base64."""
    if mime_type == "image/svg+xml":
        content = base64.b64encode(content.encode()).decode()
    size = t' width="{int(width)}"' if width else ""
    source = f"data:{mime_type};base64,{content}"
    return render_html(t'<img alt="The picture that this cell draws"{size} src="{source}">')


def _render_text(text: str) -> str:
    without_colors = re.sub(r"\x1b\[[\d;]*m", "", text)
    without_overwritten_lines = re.sub(r"(?m)^.*\r(?=[^\n])", "", without_colors)
    return render_html(t'<pre class="printed">{without_overwritten_lines}</pre>')
