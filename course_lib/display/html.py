"""Building HTML and SVG from t-strings. Every interpolated value is escaped unless it is markup."""

from html import escape
from string.templatelib import Template, convert


def render_html(template: Template) -> str:
    """Return the markup that `template` describes.

    A value is formatted as in an f-string, and then escaped. There are two exceptions: a value with
    the format specification `safe` is markup already, and a nested t-string is rendered in place.

    >>> name, icon = "<b>", "<svg></svg>"
    >>> render_html(t'<a title="{name}">{icon:safe} {1 / 3:.2f}</a>')
    '<a title="&lt;b&gt;"><svg></svg> 0.33</a>'
    """
    parts = []
    for item in template:
        if isinstance(item, str):
            parts.append(item)
        elif isinstance(item.value, Template):
            parts.append(render_html(item.value))
        elif item.format_spec == "safe":
            parts.append(item.value)
        else:
            value = convert(item.value, item.conversion) if item.conversion else item.value
            parts.append(escape(format(value, item.format_spec)))
    return "".join(parts)
