"""The text of an HTML element on one line, with its MathML in linear notation such as (a+b)/n."""

import re

from turbohtml import Element, Node, Text

INLINE_TAGS = {"a", "b", "code", "em", "i", "mark", "span", "strong", "sub", "sup", "u", "wbr"}
IGNORED_SELECTOR = "style, svg, annotation, mphantom, [hidden], [aria-hidden=true]"
# The text between the successive children of each MathML element.
MATH_SEPARATORS = {
    "mfrac": "/",
    "msub": "_",
    "msup": "^",
    "msubsup": "_^",
    "munder": "_",
    "munderover": "_^",
}
INVISIBLE_OPERATORS = "[\u2061-\u2064]"


def extract_text(element: Element) -> str:
    text = re.sub(INVISIBLE_OPERATORS, " ", _convert_node(element))
    return " ".join(text.replace("^′", "′").split())


def _convert_node(node: Node) -> str:
    if isinstance(node, Text):
        return node.text
    if not isinstance(node, Element) or node.matches(IGNORED_SELECTOR):
        return ""
    parts = [_convert_node(child) for child in node.children]
    if separators := MATH_SEPARATORS.get(node.tag):
        base, *scripts = parts or [""]
        base = _parenthesize(base) if node.tag == "mfrac" else base
        pairs = zip(separators, scripts, strict=False)
        return base + "".join(separator + _parenthesize(script) for separator, script in pairs)
    text = "".join(parts)
    if node.tag == "msqrt":
        return f"√{_parenthesize(text)}"
    if node.tag == "mspace" or (node.tag == "mo" and text in tuple("=≤≥<>≈∈")):
        return f" {text} "
    if node.tag in ("mtr", "mtext") or node.has_class("sgd-display"):
        return f" {text} "
    is_inline = node.tag in INLINE_TAGS or node.closest("math")
    return text if is_inline else f" {text} "


def _parenthesize(text: str) -> str:
    return f"({text.strip()})" if len(text) > 1 and not text.isalpha() else text
