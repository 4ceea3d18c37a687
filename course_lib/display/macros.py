"""The TeX macros that a notebook's Markdown defines, for use in its demos and questions.

They are expanded as text, so labels, math-core and Temml all receive the same formula.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|#[1-9]|.", re.S)
DECLARATION = re.compile(
    r"\\(?P<kind>(?:new|renew|provide)command|DeclareMathOperator|g?def|let)(?![a-zA-Z])"
    r"(?P<star>\*?)\s*(?P<brace>\{)?\s*(?P<name>\\[a-zA-Z]+|\\.)\s*(?(brace)\})\s*=?"
    r"(?:\[(?P<count>\d)\]\s*(?:\[(?P<default>[^\]]*)\])?|(?P<parameters>(?:#\d)*))"
)
MAX_EXPANSIONS = 1000  # in one formula; more indicates a recursive definition


class Macro(NamedTuple):
    body: list[str]
    parameter_count: int = 0
    default: str | None = None  # of the first parameter, if that is optional


class BuiltinCommand(str):
    """A command that `\\let` has copied. Later definitions of its name do not apply to it."""


_definitions: tuple[str, ...] = ()
_macros: dict[str, Macro] = {}
_cache_clearers: list[Callable[[], None]] = []


def get_macros() -> tuple[str, ...]:
    return _definitions


def set_macros(definitions: Sequence[str]) -> None:
    """Replace the active macros by `definitions`, each the TeX source of one declaration."""
    global _definitions
    if tuple(definitions) == _definitions:
        return
    _definitions = tuple(definitions)
    _macros.clear()
    for definition in _definitions:
        for header, body in _parse_declarations(definition):
            _define_macro(header, body)
    for clear_cache in _cache_clearers:
        clear_cache()


def cache_per_macros[F: Callable[..., Any]](maxsize: int) -> Callable[[F], F]:
    """An `lru_cache` that is cleared whenever the active macros change."""

    def decorate(function: F) -> Any:
        cached_function = lru_cache(maxsize)(function)
        _cache_clearers.append(cached_function.cache_clear)
        return cached_function

    return decorate


def find_declarations(tex: str) -> list[str]:
    """Return the source of each macro declaration in `tex`, and nothing else of the formula."""
    return [f"{header[0]}{{{''.join(body)}}}" for header, body in _parse_declarations(tex)]


def expand_macros(tex: str) -> str:
    """Expand the active macros in `tex`. If one is recursive, return `tex` unchanged."""
    if not _macros:
        return tex
    local_names = {header["name"] for header, _ in _parse_declarations(tex)}
    pending, expanded, expansion_count = TOKEN.findall(tex), list[str](), 0
    while pending:
        token = pending.pop(0)
        if token in _macros and token not in local_names and not isinstance(token, BuiltinCommand):
            expansion_count += 1
            if expansion_count > MAX_EXPANSIONS:
                return tex
            body = _substitute_arguments(_macros[token], pending)
            is_script = "".join(expanded).rstrip().endswith(("_", "^"))
            pending[:0] = ["{", *body, "}"] if is_script else body
        else:
            if token.isalpha() and expanded and re.fullmatch(r"\\[a-zA-Z]+", expanded[-1]):
                expanded.append(" ")  # terminates the command's name
            expanded.append(token)
    return "".join(expanded)


def _parse_declarations(tex: str) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Yield the header and the body tokens of each declaration."""
    tex = re.sub(r"(\\.)|%.*", r"\1", tex)  # removes TeX comments
    while header := DECLARATION.search(tex):
        tokens = TOKEN.findall(tex, header.end())
        yield header, _pop_argument(tokens)
        tex = "".join(tokens)


def _define_macro(header: re.Match[str], body: list[str]) -> None:
    name, kind = header["name"], header["kind"]
    if kind == "let":
        original = "".join(body)
        _macros[name] = _macros.get(original, Macro([BuiltinCommand(original)]))
    elif kind == "DeclareMathOperator":
        _macros[name] = Macro([r"\operatorname", *header["star"], "{", *body, "}"])
    elif kind != "providecommand" or name not in _macros:
        parameter_count = int(header["count"] or header["parameters"].count("#"))
        _macros[name] = Macro(body, parameter_count, header["default"])


def _substitute_arguments(macro: Macro, tokens: list[str]) -> list[str]:
    """Pop the arguments of `macro` from `tokens`, and return its body with them substituted."""
    arguments = []
    if macro.default is not None:
        if "".join(tokens).lstrip().startswith("[") and "]" in tokens:
            end = tokens.index("]")
            arguments.append(tokens[tokens.index("[") + 1 : end])
            del tokens[: end + 1]
        else:
            arguments.append(TOKEN.findall(macro.default))
    while len(arguments) < macro.parameter_count:
        arguments.append(_pop_argument(tokens))
    values = {f"#{number}": argument for number, argument in enumerate(arguments, start=1)}
    return [result for token in macro.body for result in values.get(token, [token])]


def _pop_argument(tokens: list[str]) -> list[str]:
    """Pop one token or one group from the front of `tokens`, and return it without its braces."""
    while tokens and tokens[0].isspace():
        del tokens[0]
    argument, depth = [], 0
    while tokens:
        argument.append(tokens.pop(0))
        depth += {"{": 1, "}": -1}.get(argument[-1], 0)
        if depth <= 0:
            break
    return argument[1:-1] if argument[:1] == ["{"] else argument
