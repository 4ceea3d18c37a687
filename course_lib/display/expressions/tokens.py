"""Splitting a typed formula into tokens. Plain text, Python, Unicode and TeX give the same ones."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

GREEK_LETTERS = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK_LETTERS |= {name.title(): GREEK_LETTERS[name].upper() for name in ("gamma", "delta", "pi")}
FUNCTION_NAMES = "sqrt", "log", "ln", "exp", "abs", "ceil", "floor", "min", "max", "frac"
CONSTANT_NAMES = "e", "pi"

_SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿᵀ", "0123456789-nT", strict=True))
_SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉ₜₖᵢ", "0123456789tki", strict=True))
_CHARACTER_SPELLINGS = str.maketrans(
    dict.fromkeys("−‐‑‒–—", "-")
    | dict.fromkeys("·×⋅∗•", "*")
    | dict.fromkeys("÷⁄∕", "/")
    | dict.fromkeys("$\u200b\u200e\u200f\ufeff", "")
    | {"√": " sqrt ", "⌈": " ceil(", "⌉": ")", "⌊": " floor(", "⌋": ")", "∣": "|"}
    | {"½": "(1/2)", "¼": "(1/4)", "¾": "(3/4)", "ϵ": "ε", "µ": "μ"}
)
_TEXT_SPELLINGS = [
    (r"\\(?:left|right|[bB]igg?[lr]?|displaystyle|quad)(?![a-zA-Z])|\\[,;:! ]", " "),
    (r"\\(?:mathrm|operatorname|text)\{(\w*)\}", r"\1"),
    (r"\\(?:cdot|times)", "*"),
    (r"\\[dt]frac", r"\\frac"),
    (r"\\frac *(\d) *(\d)", r"\\frac{\1}{\2}"),
    (r"\\l(ceil|floor)", r" \1("),
    (r"\\r(?:ceil|floor)", ")"),
    (r"\\[lr]?vert", "|"),
    (r"\\var(?=epsilon|phi)|\b(?:np|numpy|math)\.|\\(?=[a-zA-Z{}%])", " "),
    (r"\*\*", "^"),
    (r" +_", "_"),
    (r"_ *\{ *([\w, ]+?) *\}", lambda match: "_" + re.sub("[, ]", "", match[1]) + " "),
]
_RELATION = re.compile(r"<=|[≤⩽=≈]|\\leq?(?![a-zA-Z])")


class Token(NamedTuple):
    kind: Literal["number", "name", "function", "symbol", "end"]
    text: str


def tokenize(text: str, variable_names: Sequence[str]) -> list[Token]:
    """Return the tokens of `text`, or raise a ValueError that tells the learner what to change."""
    text = _normalize_spelling(text)
    # A comma separates the arguments of min and max. Otherwise it belongs to a number.
    digits = r"\d+\.?\d*|\.\d+" if re.search("min|max", text) else r"[.,]?\d[\d.,]*"
    pattern = rf"(?P<number>(?:{digits})(?:[eE][-+]?\d+)?)|(?P<word>[a-zA-Z]\w*)|(?P<symbol>\S)"
    tokens: list[Token] = []
    for match in re.finditer(pattern, text, re.ASCII):
        if match["word"]:
            tokens += _split_word(match[0], variable_names)
        elif match["number"]:
            tokens.append(Token("number", match[0]))
        elif match[0] in "+-*/^%,|()[]{}":
            tokens.append(Token("symbol", match[0]))
        elif match[0] in "Σ∑":
            raise ValueError("A sum sign is not read. Write the terms out, or their total.")
        else:
            name = unicodedata.name(match[0], "unnamed").lower()
            raise ValueError(f"One character ({name}) has no meaning in a formula. Remove it.")
    return [*tokens, Token("end", "")]


def _normalize_spelling(text: str) -> str:
    *left_sides, text = _RELATION.split(text)  # as in "β ≤ 2L²ηT/n"
    if len(left_sides) > 1:
        raise ValueError("That has several equality or inequality signs. Type just the result.")
    for characters, template in ((_SUPERSCRIPTS, "^({})"), (_SUBSCRIPTS, "_{{{}}}")):
        for run in sorted(re.findall(f"[{''.join(characters)}]+", text), key=len, reverse=True):
            text = text.replace(run, template.format(run.translate(str.maketrans(characters))))
    # NFKC comes after the scripts, which it would turn into ordinary digits.
    text = unicodedata.normalize("NFKC", text.translate(_CHARACTER_SPELLINGS))
    for name, letter in GREEK_LETTERS.items():
        text = text.replace(letter, f" {name}")
    for pattern, replacement in _TEXT_SPELLINGS:
        text = re.sub(pattern, replacement, text)  # type: ignore[call-overload]
    return " ".join(text.split()).removesuffix(".")


def _split_word(word: str, variable_names: Sequence[str]) -> Iterator[Token]:
    """Split letters that were typed without spaces, such as "etaT", taking the longest names first."""
    known = {name: Token("function", name) for name in FUNCTION_NAMES}
    known |= {name: Token("name", name) for name in (*CONSTANT_NAMES, *variable_names)}
    known |= {name.replace("_", ""): Token("name", name) for name in variable_names}
    remainder, previous = word, None
    while remainder:
        if spelling := max(filter(remainder.startswith, known), key=len, default=""):
            yield (previous := known[spelling])
            remainder = remainder.removeprefix(spelling)
        elif remainder.isdecimal() and previous and previous.kind == "function":
            raise ValueError(f"`{word}` is ambiguous. Use parentheses, as in `{previous.text}(2)`.")
        elif remainder[0].isdecimal() and previous and previous.text in variable_names:
            name, digit = previous.text, remainder[0]
            raise ValueError(f"`{word}` is ambiguous. Type `{name}^{digit}` or `{name}*{digit}`.")
        elif variable_names:
            offered = ", ".join(f"`{name}`" for name in variable_names)
            raise ValueError(
                f"`{word}` is not made of this question's symbols, which are {offered}."
            )
        else:
            raise ValueError(f"`{word}` is not a number. Put in the value of each symbol.")
