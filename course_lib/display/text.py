"""Formatting of the numbers and labels in pictures, controls and read-outs.

A label may have subscripts, D_t or D_{t+1}, and simple TeX between dollar signs: Greek letters,
the commands in `tex_symbols`, scripts, fonts, accents, \\frac and the notebook's macros.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from course_lib.display.html import render_html
from course_lib.display.macros import cache_per_macros, expand_macros
from course_lib.display.tex_symbols import ALPHABETS, apply_alphabet, get_symbol

LABEL_SEGMENT = re.compile(r"\\([\\$_])|\$([^$]+)\$|_\{(.+?)\}|_(\w)|([^\\$_]+|.)", re.S)
CHARACTER_REPLACEMENTS = {
    "'": "\u200a′",
    "-": "−",
}  # the hair space keeps an italic letter off its prime
ACCENTS = {r"\bar": "\u0304", r"\hat": "\u0302", r"\tilde": "\u0303"}
ACCENTS |= {r"\dot": "\u0307", r"\ddot": "\u0308", r"\vec": "\u20d7"}
UPRIGHT = {r"\mathrm", r"\mathsf", r"\mathtt", r"\text", r"\textrm", r"\mbox", r"\operatorname"}
ITALIC = {r"\mathit", r"\textit"}
SPACING_CLASSES = {r"\mathop", r"\mathbin", r"\mathrel", r"\mathord"}
SYNONYMS = {r"\overline": r"\bar", r"\widehat": r"\hat", r"\widetilde": r"\tilde"}
SYNONYMS |= {r"\dfrac": r"\frac", r"\tfrac": r"\frac", r"\operatorname*": r"\operatorname"}
COMMANDS = {*ACCENTS, *UPRIGHT, *ITALIC, *SPACING_CLASSES, *ALPHABETS, r"\frac"}

# In a learner's text: a formula as Pandoc delimits one, a subscript on a single letter, or a literal.
USER_TEXT_SEGMENT = re.compile(
    r"(?P<formula>\$(?!\s)[^$]+(?<!\s)\$(?!\d))"
    r"|(?P<subscript>(?<=\b[^\W\d_])_(?:\{[^{}]+\}|[^\W_]\b))|[\\$_]"
)


class TextRun(NamedTuple):
    """A span of text in one style. `script` is "", "sub" or "sup"."""

    text: str
    italic: bool = False
    script: str = ""


def format_number(value: float, digits: int = 4) -> str:
    """Format `value` to `digits` significant figures, but keep the integer part below 1e12."""
    value = round(float(value), 13) + 0.0  # so that rounding error such as 2e-17 shows as 0
    is_large = 10**digits <= abs(value) < 1e12
    formatted = f"{value:,.0f}" if is_large else f"{value:.{digits}g}"
    return re.sub(r"e\+?(-?)0?", r"e\1", formatted).replace("-", "−").replace("inf", "∞")


def escape_label(value: object) -> str:
    """Return `str(value)` as a label in which nothing is parsed as math or as a subscript."""
    return re.sub(r"[\\$_]", r"\\\g<0>", str(value))


def convert_to_label(value: object) -> str:
    """Return a learner's text or number as a label. Only valid `$…$` and subscripts such as D_t are math.

    >>> convert_to_plain_text(convert_to_label("step_size from $5 to $10"))
    'step_size from $5 to $10'
    """

    def convert_segment(match: re.Match[str]) -> str:
        is_math = match["subscript"] or (match["formula"] and not find_label_error(match[0]))
        return match[0] if is_math else escape_label(match[0])

    source = f"{value:.10g}" if isinstance(value, float) else str(value)
    return USER_TEXT_SEGMENT.sub(convert_segment, source)


@cache_per_macros(maxsize=1024)
def parse_label(label: str) -> tuple[TextRun, ...]:
    merged: list[TextRun] = []
    for run in _iterate_runs(label):
        if merged and merged[-1][1:] == run[1:]:
            run = run._replace(text=merged.pop().text + run.text)
        merged.append(run)
    return tuple(merged)


@cache_per_macros(maxsize=1024)
def render_label(label: str) -> str:
    """Return `label` as escaped HTML."""
    parts = []
    for run in parse_label(label):
        content = t"<i>{run.text}</i>" if run.italic else t"{run.text}"
        parts.append(
            render_html(t"<{run.script}>{content}</{run.script}>" if run.script else content)
        )
    return "".join(parts)


def convert_to_plain_text(label: str) -> str:
    """Return `label` without markup, for screen readers."""
    return "".join(f" {run.text}" if run.script else run.text for run in parse_label(label))


def punctuate_title(title: str) -> str:
    """Return `title` with a final period, unless it already ends a sentence."""
    return title if title.endswith((".", "?", "!", "…")) else f"{title}."


def find_label_error(label: str) -> str | None:
    """Return a message about the first formula in `label` that cannot be typeset, or None."""
    for _, tex, *_ in LABEL_SEGMENT.findall(label):
        tokens = _tokenize_tex(tex)
        for token in tokens:
            if token[0] == "\\" and token not in COMMANDS and get_symbol(token[1:]) is None:
                return f"${tex}$ cannot be set. A demo's text does not support the command {token}."
        if tokens.count("{") != tokens.count("}"):
            return f"${tex}$ cannot be set. Its braces are unbalanced."
    return None


def _tokenize_tex(tex: str) -> list[str]:
    tokens = re.findall(r"\\operatorname\*|\\[a-zA-Z]+|\\.|.", expand_macros(tex))
    return [SYNONYMS.get(token, token) for token in tokens]


def _iterate_runs(label: str) -> Iterator[TextRun]:
    for escaped, tex, braced_subscript, single_subscript, plain in LABEL_SEGMENT.findall(label):
        if tex:
            tokens = _tokenize_tex(tex)
            while tokens:
                yield from _parse_atom(tokens, True, "")
        else:
            subscript = braced_subscript or single_subscript
            yield TextRun(escaped or plain or subscript, script="sub" if subscript else "")


def _parse_atom(tokens: list[str], italic: bool, script: str) -> list[TextRun]:
    """Pop one symbol or group from the front of `tokens`, and return its runs."""
    token = tokens.pop(0) if tokens else ""
    if token == "{":
        group = []
        while tokens and tokens[0] != "}":
            group += _parse_atom(tokens, italic, script)
        del tokens[:1]
        return group
    if token in ("_", "^"):
        return _parse_argument(tokens, italic, "sub" if token == "_" else "sup")
    if token == r"\frac":
        numerator = _parse_argument(tokens, italic, script)
        denominator = _parse_argument(tokens, italic, script)
        left, middle, right = (TextRun(text, script=script) for text in ("(", ")/(", ")"))
        return [left, *numerator, middle, *denominator, right]
    if token in COMMANDS:
        is_upright = token in UPRIGHT or token in ALPHABETS
        argument = _parse_argument(tokens, token in ITALIC or (italic and not is_upright), script)
        if token in ALPHABETS:
            return [r._replace(text=apply_alphabet(r.text, ALPHABETS[token])) for r in argument]
        return [r._replace(text=r.text + ACCENTS.get(token, "")) for r in argument]
    symbol = (
        get_symbol(token[1:]) if token[:1] == "\\" else CHARACTER_REPLACEMENTS.get(token, token)
    )
    if symbol is None:  # shown as typed, and reported by `find_label_error`
        return [TextRun(token, script=script)]
    is_variable = len(symbol) == 1 and (symbol.islower() or (symbol.isupper() and symbol.isascii()))
    if (
        token[:1] == "\\"
        and symbol.isalpha()
        and len(symbol) == 1
        and "".join(tokens[:2])[1:].isalpha()
    ):
        del tokens[: tokens[0] == " "]  # in \eta L, the space only ends the command
    return [TextRun(symbol, italic and is_variable, script)]


def _parse_argument(tokens: list[str], italic: bool, script: str) -> list[TextRun]:
    while tokens[:1] == [" "]:
        del tokens[0]
    return _parse_atom(tokens, italic, script)
