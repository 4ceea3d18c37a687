"""A recursive-descent parser for typed formulas. Where readers would disagree, it refuses to guess.

sum     = product {("+" | "-") product}
product = factor {("*" | "/" | nothing) factor}
factor  = ("+" | "-") factor | atom ["^" factor] ["%"]
atom    = number | name | function argument | "(" sum ")" | "|" sum "|"
"""

import re
from collections.abc import Sequence
from fractions import Fraction

from course_lib.display.expressions.tokens import Token, tokenize
from course_lib.display.expressions.tree import (
    Constant,
    Expression,
    Operation,
    Value,
    Variable,
    evaluate_expression,
)
from course_lib.display.number_parser import read_exact_number

MAX_FORMULA_LENGTH = 150  # characters
MAX_NESTING_DEPTH = 20
CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}", "|": "|"}
HAS_OPERATION = re.compile(r"[*×·⋅^√(\\²³]|[\d%] *[-−+] *[\d.]|/.*/|[a-z]{2}")


def parse_expression(text: str, variable_names: Sequence[str] = ()) -> Expression:
    """Parse `text`, or raise a ValueError that tells the learner what to change."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise ValueError(f"That is longer than {MAX_FORMULA_LENGTH} characters. Simplify it first.")
    parser = _Parser(tokenize(text, variable_names))
    expression = parser.parse_sum()
    if parser.next_token.kind != "end":
        raise ValueError(
            f"The `{parser.next_token.text}` does not belong there. Check the brackets."
        )
    return expression


def read_arithmetic(text: str) -> tuple[Value, Expression | None]:
    """Return the value of a typed number or calculation, and the parsed form of a calculation."""
    try:
        return read_exact_number(text), None
    except ValueError:
        if not HAS_OPERATION.search(text):  # one number was meant, so its own message is better
            raise
    expression = parse_expression(text)
    return evaluate_expression(expression, {}), expression


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self.index = tokens, 0
        self.depth = 0
        self.open_brackets: list[str] = []

    @property
    def next_token(self) -> Token:
        return self.tokens[self.index]

    def _accept(self, *symbols: str) -> str | None:
        """Consume and return the next token's text if it is one of `symbols`."""
        if self.next_token.kind != "symbol" or self.next_token.text not in symbols:
            return None
        self.index += 1
        return self.tokens[self.index - 1].text

    def _is_at_operand(self) -> bool:
        token = self.next_token
        if token.text == "|":
            return self.open_brackets[-1:] != ["|"]
        return token.kind in ("number", "name", "function") or token.text in CLOSING_BRACKETS

    def parse_sum(self) -> Expression:
        expression = self._parse_product()
        while sign := self._accept("+", "-"):
            expression = Operation(sign, (expression, self._parse_product()))
        return expression

    def _parse_product(self) -> Expression:
        expression, operator = self._parse_factor(), None
        while True:
            follows_division = operator == "/"
            operator = self._accept("*", "/")
            if not operator and not self._is_at_operand():
                return expression
            if not operator and follows_division:
                raise ValueError(
                    "That is ambiguous: is the factor after the denominator above or below the line? "
                    "Use parentheses, as in `1/(2n)` or `(1/2)n`."
                )
            if not operator and self.next_token.kind == "number":
                self._check_implicit_number()
            expression = Operation(operator or "*", (expression, self._parse_factor()))

    def _check_implicit_number(self) -> None:
        if self.tokens[self.index - 1].kind == "number":
            raise ValueError(
                "Two numbers stand side by side. Put `*` or another sign between them."
            )

    def _parse_factor(self) -> Expression:
        self.depth += 1
        if self.depth > MAX_NESTING_DEPTH:
            raise ValueError(
                f"That is nested more than {MAX_NESTING_DEPTH} deep. Simplify it first."
            )
        if sign := self._accept("+", "-"):
            operand = self._parse_factor()
            expression = Operation("negate", (operand,)) if sign == "-" else operand
        else:
            expression = self._parse_atom()
            if self._accept("^"):
                expression = Operation("^", (expression, self._parse_exponent()))
            if self._accept("%"):
                expression = Operation("/", (expression, Constant(Fraction(100))))
        self.depth -= 1
        return expression

    def _parse_exponent(self) -> Expression:
        """A number ends the exponent, so that `L^2 T` is L² times T."""
        exponent = self._parse_factor()
        last, following = self.tokens[self.index - 1], self.tokens[self.index : self.index + 2]
        is_fraction = (
            last.text == "1" and following[0].text == "/" and following[1].kind == "number"
        )
        if is_fraction or (last.kind == "name" and self._is_at_operand()):
            raise ValueError(
                "That is ambiguous: where does the exponent end? "
                "Put it in parentheses, as in `T^(1/2)` or `e^(x)y`."
            )
        return exponent

    def _parse_atom(self) -> Expression:
        token = self.next_token
        if token.text in CLOSING_BRACKETS:
            (inner,) = self._parse_arguments(max_count=1)
            return Operation("abs", (inner,)) if token.text == "|" else inner
        if token.kind in ("symbol", "end"):
            position = f"before `{token.text}`" if token.text else "at the end"
            raise ValueError(f"A number or a symbol is missing {position}.")
        self.index += 1
        if token.kind == "number":
            return Constant(read_exact_number(token.text))
        return Variable(token.text) if token.kind == "name" else self._parse_call(token.text)

    def _parse_call(self, name: str) -> Expression:
        has_brackets = self.next_token.text in ("(", "[", "{")
        if name == "frac":
            if not has_brackets:
                raise ValueError(r"A fraction needs braces, as in `\frac{1}{n}`.")
            numerator = self._parse_atom()
            if self.next_token.kind == "function":
                raise ValueError(r"A fraction needs braces, as in `\frac{1}{n}`.")
            return Operation("/", (numerator, self._parse_atom()))
        if name in ("min", "max"):
            operands = self._parse_arguments(max_count=MAX_FORMULA_LENGTH) if has_brackets else ()
            if len(operands) < 2:
                raise ValueError(f"`{name}` needs two values, as in `{name}(1, n)`.")
            return Operation(name, operands)
        if name == "sqrt" and self.next_token.text == "[":
            raise ValueError("For a higher root, use a power, as in `n^(1/3)`.")
        operand = self._parse_atom() if has_brackets else self._parse_factor()
        if not has_brackets and self._is_at_operand():
            raise ValueError(f"That is ambiguous: where does `{name}` end? Write `{name}(…)`.")
        return Operation("log" if name == "ln" else name, (operand,))

    def _parse_arguments(self, max_count: int) -> tuple[Expression, ...]:
        """Parse an opening bracket, up to `max_count` sums between commas, and the closing one."""
        opening = self.next_token.text
        self.index += 1
        self.open_brackets.append(opening)
        arguments = [self.parse_sum()]
        while len(arguments) < max_count and self._accept(","):
            arguments.append(self.parse_sum())
        if not self._accept(CLOSING_BRACKETS[opening]):
            raise ValueError(f"A `{opening}` has no matching `{CLOSING_BRACKETS[opening]}`.")
        self.open_brackets.pop()
        return tuple(arguments)
