"""Splitting a cell into its top-level statements."""

import ast
import warnings

from IPython.core.inputtransformer2 import TransformerManager

_transformer = TransformerManager()


def split_statements(source: str) -> list[str]:
    """Return the source of each statement. IPython's syntax becomes calls of `get_ipython()`.

    The last statement keeps what follows it, since a semicolon there hides its value.
    """
    python_source = _transformer.transform_cell(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(python_source).body
    except SyntaxError:
        return [source]
    lines = python_source.encode().splitlines(keepends=True)  # offsets in a line count bytes
    statements = []
    for node in body:
        decorators = getattr(node, "decorator_list", [])
        first_line, column = (
            (decorators[0].lineno, 0) if decorators else (node.lineno, node.col_offset)
        )
        selected = lines[first_line - 1 : node.end_lineno]
        if node is not body[-1]:
            selected[-1] = selected[-1][: node.end_col_offset]
        statements.append(b"".join(selected)[column:].decode())
    return statements


def join_statements(statements: list[str], shows_value: bool) -> str:
    """Return one source. Unless `shows_value`, a final expression is not displayed."""
    return "\n".join(statements if shows_value or not statements else [*statements, "pass"])


def is_import(statement: str) -> bool:
    return statement.startswith(("import ", "from "))
