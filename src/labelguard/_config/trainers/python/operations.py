"""The operators, functions and methods that a Python config may use. All are pure, and bounded in size."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any

from labelguard._config.trainers.entries import Opaque, Table, gap_in
from labelguard._config.trainers.python.values import MAX_LENGTH, Budget, NotFollowed

_SCALARS = (str, int, float, type(None))
_MAX_EXPONENT = 128
_WIDE_FIELD = re.compile(r"[%:][^{}%a-zA-Z]{0,9}(?:\d{4}|[*{])")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_OF_PLAIN_VALUES: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "bool": bool,
    "float": float,
    "int": int,
    "max": max,
    "min": min,
    "range": range,
    "round": lambda number: round(number),
    "sorted": sorted,
    "str": str,
    "sum": sum,
    "os.path.join": posixpath.join,
    "os.path.dirname": posixpath.dirname,
    "os.path.expanduser": posixpath.expanduser,
}
_OF_ITEMS: dict[str, Callable[..., Any]] = {
    "list": list,
    "tuple": tuple,
    "len": len,
    "enumerate": lambda items: list(enumerate(items)),
    "reversed": lambda items: items[::-1],
    "zip": lambda *columns: list(zip(*columns)),
}
_TEXT_METHODS = ("lower", "upper", "strip", "lstrip", "rstrip", "split", "startswith", "endswith")
FUNCTIONS = frozenset([*_OF_PLAIN_VALUES, *_OF_ITEMS])


def known(value: Any, budget: Budget) -> Any:
    """Return the value, or raise NotFollowed if it, its keys or its length are not known."""
    if isinstance(value, list | tuple):
        budget.spend(len(value) // 16)
    doubt = value.doubt if isinstance(value, Table) else gap_in(value)
    if isinstance(value, Opaque):
        doubt = value
    if doubt:
        raise NotFollowed(Opaque(doubt.reason, doubt.place))
    return value


def items_of(value: Any, budget: Budget) -> list[Any]:
    """Return what a loop over the value yields."""
    return list(budget.admit(known(value, budget)))


def plain(value: Any, budget: Budget) -> Any:
    """Return a scalar or a flat list of them. Nested values are refused: they can hide any amount of work."""
    for item in value if isinstance(value, list | tuple) else [value]:
        if not isinstance(known(item, budget), (*_SCALARS, range)):
            raise NotFollowed
        budget.admit(item)
        budget.spend()
    return value


def operate(symbol: ast.AST, operands: Sequence[Any], budget: Budget) -> Any:
    """Apply an operator to one operand or two."""
    kind = type(symbol)
    left, right = known(operands[0], budget), known(operands[-1], budget)
    if kind is ast.Not:
        return not left
    if kind in (ast.Is, ast.IsNot):
        return (left is right) == (kind is ast.Is)
    if kind not in _OPERATORS:
        raise NotFollowed
    if kind in (ast.In, ast.NotIn) and isinstance(right, Table):
        operands = [left, list(right)]
    if kind not in (ast.Add, ast.Mult):
        operands = [plain(operand, budget) for operand in operands]
    _check_growth(kind, left, right)
    return budget.admit(_OPERATORS[kind](*operands))


def _check_growth(kind: type, left: Any, right: Any) -> None:
    """Raise NotFollowed before an operator makes a huge value out of small ones."""
    if kind is ast.Pow and abs(right) > _MAX_EXPONENT:
        raise NotFollowed
    if kind is ast.Mod and isinstance(left, str):
        check_template(left)
    if kind is ast.Mult:
        for items, times in ((left, right), (right, left)):
            if isinstance(items, str | list | tuple) and len(items) * operator.index(times) > MAX_LENGTH:
                raise NotFollowed


def check_template(template: str) -> None:
    """Raise NotFollowed if a format string asks for a very wide field."""
    if _WIDE_FIELD.search(template):
        raise NotFollowed


def call_function(name: str, arguments: Sequence[Any], budget: Budget) -> Any:
    """Call one of FUNCTIONS."""
    if name in _OF_ITEMS:
        return budget.admit(_OF_ITEMS[name](*(items_of(argument, budget) for argument in arguments)))
    return budget.admit(_OF_PLAIN_VALUES[name](*(plain(argument, budget) for argument in arguments)))


def call_text_method(text: str, name: str, arguments: Sequence[Any], keywords: Table, budget: Budget) -> Any:
    arguments = [plain(argument, budget) for argument in arguments]
    named = {key: plain(value, budget) for key, value in known(keywords, budget).items()}
    budget.admit(text)
    if name == "format":
        # A field such as {0.real} reaches into objects.
        if re.search(r"\{[^{}:]*[.\[]", text):
            raise NotFollowed
        check_template(text)
        budget.spend(text.count("{") * len(str([arguments, named])))
    elif name == "join":
        budget.spend(len(text) * len(arguments[0]))
    elif name == "replace":
        budget.spend(text.count(arguments[0]) * len(arguments[1]))
    elif name not in _TEXT_METHODS:
        raise NotFollowed
    return budget.admit(getattr(text, name)(*arguments, **named))
