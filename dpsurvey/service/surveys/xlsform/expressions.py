"""Parsing the XPath of a form's conditions and constraints. pyxform only splits it into tokens."""

import math
import operator
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from lark import Lark, LarkError, Token, Tree
from pyxform.aliases import yes_no

Expression = Tree[Any]
MAX_LENGTH = 10_000

_GRAMMAR = r"""
?either: both ("or" both)*
?both: comparison ("and" comparison)*
?comparison: sum (COMPARE sum)?
?sum: value (ARITHMETIC value)*
?value: "(" either ")"
    | REFERENCE -> reference
    | STRING -> string
    | NUMBER -> number
    | "-" NUMBER -> negative
    | "." -> itself
    | NAME "(" (either ("," either)*)? ")" -> call
    | (NAME | PATH) -> path
COMPARE: "!=" | "<=" | ">=" | "=" | "<" | ">"
ARITHMETIC: "+" | "-" | "*" | "div" | "mod"
REFERENCE: /\$\{[^}]*\}/
STRING: /"[^"]*"|'[^']*'/
NUMBER: /[0-9]+\.?[0-9]*|\.[0-9]+/
NAME: /[A-Za-z_][\w:.-]*/
PATH: /(\.\.|\/)[\w\/.-]*/
%ignore /\s+/
"""
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    **{"=": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="either", parser="lalr")


@lru_cache(maxsize=64)
def parse(text: str) -> Expression:
    """Parse an expression. One that the grammar does not cover is a single "unknown" node."""
    if (constant := yes_no.get(text.lower())) is not None:
        text = "true()" if constant else "false()"
    try:
        if len(text) <= MAX_LENGTH:
            return _parser().parse(text)
    except LarkError:
        pass
    return Tree("unknown", [Token("TEXT", text)])


def parts(expression: Expression, joined_by: str) -> list[Expression]:
    """List the operands of a chain of "both" or of "either", through any parentheses."""
    if expression.data != joined_by:
        return [expression]
    return [part for child in expression.children for part in parts(child, joined_by)]


def literal(expression: Expression) -> str | float | None:
    if expression.data == "string":
        return str(expression.children[0])[1:-1]
    if expression.data in ("number", "negative"):
        return float(str(expression.children[0])) * (-1 if expression.data == "negative" else 1)
    return None


def referred_name(expression: Expression) -> str | None:
    return str(expression.children[0])[2:-1].strip() if expression.data == "reference" else None


def call(expression: Expression) -> tuple[str, list[Expression]]:
    """Return a function's name and its arguments, or an empty name for anything but a call."""
    if expression.data != "call":
        return "", []
    return str(expression.children[0]), expression.children[1:]


def against_literal(expression: Expression) -> tuple[Expression, str, str | float] | None:
    """Return a comparison with a string or a number, turned so that this is on the right."""
    if expression.data != "comparison":
        return None
    left, sign, right = expression.children
    if (value := literal(right)) is not None:
        return left, str(sign), value
    if (value := literal(left)) is not None:
        return right, _MIRRORED.get(str(sign), str(sign)), value
    return None


def as_number(value: str | float) -> float:
    if isinstance(value, str) and not re.fullmatch(r"\s*-?([0-9]+\.?[0-9]*|\.[0-9]+)\s*", value):
        return math.nan
    return float(value)


def compare(left: str | float, sign: str, right: str | float) -> bool:
    """Compare as XPath does: as text for the equality of two strings, and else as numbers."""
    if sign in ("=", "!=") and isinstance(left, str) and isinstance(right, str):
        return _OPERATORS[sign](left, right)
    return _OPERATORS[sign](as_number(left), as_number(right))
