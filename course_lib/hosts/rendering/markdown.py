"""Rendering Markdown with $math$ as HTML, with the same syntax as JupyterLab."""

import html
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import mistune
from mistune.plugins.math import math, parse_inline_math

from course_lib.display import macros
from course_lib.display.html import render_html

type Converter = Callable[[str], str]  # from a formula with its dollar signs, to HTML
formula_cache: dict[str, str] = {}  # the HTML of each formula that `render_markdown` has seen

# JupyterLab accepts more than the plugin's own pattern does: spaces and line breaks inside $…$, a
# bare environment, and \\(…\\) or \\[…\\]. It has no formulas in backticks.
DOLLAR_MATH_PATTERN = (
    r"\$\$(?P<display_math_text>[\s\S]+?)\$\$"
    r"|\$(?P<math_text>(?:\\(?:text|mbox)\{[^{}]*\}|[^$\\]|\\[\s\S])++)\$"
    r"|(?P<backtick_math_text>(?!))"
)
OTHER_MATH_PATTERN = (
    r"(?P<bare>\\begin\{(?P<name>[a-zA-Z]+\*?)\}[\s\S]*?\\end\{(?P=name)\})"
    r"|\\\\\[(?P<display>[\s\S]+?)\\\\\]|\\\\\((?P<inline>[\s\S]+?)\\\\\)"
)
# In JupyterLab, Markdown turns \\$ into \$, which MathJax shows as a dollar sign.
ESCAPED_DOLLAR_PATTERN = r"\\{2,3}\$"
# Private-use characters: two delimit a formula, and two replace "|" and a newline inside one.
MATH_START, MATH_END, MASKED_BAR, MASKED_NEWLINE = "\ue000", "\ue001", "\ue002", "\ue003"


def render_markdown(markdown: str, convert: Converter | None = None) -> str:
    """Return the HTML of a question's or demo's text. Its formulas are independent, and cached."""

    def convert_with_cache(formula: str) -> str:
        formula = macros.expand_macros(formula)  # so that the key is valid for every notebook
        if formula not in formula_cache:
            formula_cache[formula] = (convert or _get_typesetter())(formula)
        return formula_cache[formula]

    return render_with_formulas(markdown, convert_with_cache)


def render_with_formulas(markdown: str, convert: Converter) -> str:
    """Return the HTML of `markdown`, passing each formula to `convert` in document order."""
    return _typeset_formulas(_parse_markdown(markdown), convert)


def _typeset_formulas(fragment: str, convert: Converter) -> str:
    def convert_match(match: re.Match[str]) -> str:
        # A line may break after a formula, but not between it and its comma.
        start, separator, end = convert(html.unescape(match[1])).rpartition("<wbr>")
        if match[2]:
            end = render_html(t'<span class="sgd-unbroken">{end:safe}{match[2]}</span>')
        return start + separator + end

    return re.sub(f"{MATH_START}(.*?){MATH_END}([.,;:?)]*)", convert_match, fragment, flags=re.S)


def extract_title(markdown: str) -> str | None:
    """Return the plain text of the first level-1 heading in `markdown`, or None."""
    heading = re.search("<h1.*?</h1>", _parse_markdown(markdown), re.S)
    return strip_tags(_typeset_formulas(heading[0], _get_typesetter())).strip() if heading else None


def strip_tags(fragment: str) -> str:
    return html.unescape(re.sub("<.*?>", "", fragment))


def find_macros(markdown: str) -> list[str]:
    """Return the source of each macro declaration in the formulas of `markdown`."""
    if not macros.DECLARATION.search(markdown):
        return []
    sources = re.findall(f"{MATH_START}(.*?){MATH_END}", _parse_markdown(markdown), re.S)
    return [
        declaration
        for tex in sources
        for declaration in macros.find_declarations(html.unescape(tex))
    ]


@lru_cache(maxsize=256)
def _parse_markdown(markdown: str) -> str:
    """Return HTML in which each formula is still TeX, between `MATH_START` and `MATH_END`."""
    markdown = re.sub(f"[{MATH_START}-{MASKED_NEWLINE}]", "", markdown)
    markdown = "\n\n".join(map(_mask_formulas, markdown.split("\n\n")))
    fragment = str(_get_parser()(markdown)).replace(MASKED_BAR, "|").replace(MASKED_NEWLINE, "\n")
    return fragment.replace("<code", '<code translate="no"')


def _mask_formulas(paragraph: str) -> str:
    """Mask the characters in formulas that the block parser would read as a table or a list."""

    def mask_match(match: re.Match[str]) -> str:
        return match["code"] or re.sub(
            r"\n(?=\s*[-+*=])", MASKED_NEWLINE, match[0].replace("|", MASKED_BAR)
        )

    return re.sub(
        rf"(?P<code>`+[^`]*`+|\\\$)|{DOLLAR_MATH_PATTERN}|{OTHER_MATH_PATTERN}",
        mask_match,
        paragraph,
    )


@cache
def _get_parser() -> mistune.Markdown:
    def parse_other_math(_: Any, match: re.Match[str], state: Any) -> int:
        kind = "inline_math" if match["inline"] else "block_math"
        tex = match["bare"] or match["display"] or match["inline"]
        state.append_token({"type": kind, "raw": tex})
        return match.end()

    def delimit_formula(formula: str) -> str:
        return MATH_START + html.escape(formula) + MATH_END

    def render_html_block(block: str) -> str:
        def convert_match(match: re.Match[str]) -> str:
            if match["comment"]:  # its formulas are not typeset, and declare nothing
                return ""
            return match["code"] or match["dollar"] or delimit_formula(match[0])

        return re.sub(
            r"(?s)(?P<comment><!--.*?(?:-->|\Z))|\\(?P<dollar>\$)"
            rf"|(?P<code><(?P<tag>pre|code|script|style)\b.*?</(?P=tag)>|<\w[^<>]*>)|{DOLLAR_MATH_PATTERN}",
            convert_match,
            block,
        )

    def parse_escaped_dollar(_: Any, match: re.Match[str], state: Any) -> int:
        state.append_token({"type": "text", "raw": "$"})
        return match.end()

    # An author may write any HTML. Mistune's own check would also refuse a link to "#Step-1:-start".
    renderer = mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True)
    renderer.block_html = render_html_block  # type: ignore[assignment]
    markdown = mistune.create_markdown(
        renderer=renderer, plugins=["table", "strikethrough", "url", math]
    )
    markdown.block.rules.remove("block_math")  # a displayed formula stays in its sentence
    markdown.inline.register("inline_math", DOLLAR_MATH_PATTERN, parse_inline_math)
    markdown.inline.register("no_dollars", OTHER_MATH_PATTERN, parse_other_math, before="escape")
    markdown.inline.register(
        "dollar", ESCAPED_DOLLAR_PATTERN, parse_escaped_dollar, before="escape"
    )
    # Mistune's own pattern would show a comment that contains "--" as text.
    markdown.inline.register(
        "comment", r"<!--[\s\S]*?-->", lambda _, match, state: match.end(), before="auto_link"
    )
    renderer.register("inline_math", lambda _, tex: delimit_formula(f"${tex}$"))
    renderer.register("block_math", lambda _, tex: delimit_formula(f"$${tex}$$"))
    return markdown


@cache
def _get_typesetter() -> Converter:
    # Imported late: math-core is a compiled extension, so the live site passes its own converter.
    from course_lib.hosts.rendering.mathml import Typesetter

    return Typesetter()
