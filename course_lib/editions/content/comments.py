"""Removing from a cell's source the comments that its page does not show."""

import io
import re
import tokenize
from html import escape

from course_lib.editions.content.html_fragments import parse_html
from course_lib.hosts.rendering import markdown

# An HTML comment, a processing instruction, or a link definition, as in "[//]: # (a comment)".
COMMENT_CANDIDATE = re.compile(
    r"(?P<html><!--.*?(?:--!?>|\Z)|<\?.*?(?:>|\Z))"
    r"""|\[[^\[\]]+\]:\s*\S+(?:\s+(?:\(.*?\)|".*?"|'.*?')(?=[ \t]*$))?""",
    re.DOTALL | re.MULTILINE,
)


def strip_markdown_comments(source: str) -> str:
    """Return `source` without its comments. It renders as before.

    The renderer decides what is a comment, so the same characters in a code span are kept.
    """
    position = 0
    while match := COMMENT_CANDIDATE.search(source, position):
        position, expected = match.start() + 1, _render_normalized(source)
        # A comment that starts an HTML block must stay, but is emptied.
        for replacement in ("", "<!-- -->") if match["html"] else ("",):
            candidate = source[: match.start()] + replacement + source[match.end() :]
            if _render_normalized(candidate) == expected:
                source, position = candidate, match.start() + len(replacement)
                break
    return source


def _render_normalized(source: str) -> list[str]:
    html = parse_html(markdown.render_with_formulas(source, escape)).inner_html
    return re.findall(r"[<>]|[^\s<>]+", html)


def strip_python_comments(source: str) -> str:
    """Return `source`, which must be valid Python, without its comments."""
    lines = io.StringIO(source).readlines()
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            code = lines[row - 1][:column].rstrip()
            lines[row - 1] = f"{code}\n" if code else ""
    return "".join(lines).rstrip()
