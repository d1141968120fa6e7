"""Works out the value of an expression from its syntax tree. What cannot be known stays opaque."""

import ast
import os
from collections.abc import Iterator, Sequence
from typing import Any

from labelguard._config.trainers.entries import Opaque, Place, Table
from labelguard._config.trainers.python import operations
from labelguard._config.trainers.python.operations import items_of, known, operate, plain
from labelguard._config.trainers.python.values import (
    UNFOLLOWED,
    Budget,
    NotFollowed,
    deep_copy,
    merged,
    spoil,
    update,
)

FAILURES = (NotFollowed, RecursionError, ArithmeticError, LookupError, TypeError, ValueError)
"""What ends the work on one expression or statement. The last four would stop the trainer too."""
HARMLESS_CALLS = frozenset([*operations.FUNCTIONS, "print", "isinstance", "dict", "deepcopy"])
HARMLESS_METHODS = ("get", "keys", "values", "items", "index", "count", "copy", "deepcopy", "format", "join")
_DICTS = ("dict", "ConfigDict", "OrderedDict")
_LIST_METHODS = ("append", "insert", "pop", "reverse", "clear")


def dotted_name(value: object) -> str:
    """Return the last part of a name, which is text or something imported, or "" if it is neither."""
    if isinstance(value, Opaque):
        value = value.name
    return value.rpartition(".")[2] if isinstance(value, str) else ""


class Evaluator:
    """Evaluates the expressions of one file against its variables."""

    def __init__(self, file: str, budget: Budget, *, sees_environment: bool = False) -> None:
        self._sees_environment = sees_environment
        self.file = file
        self.budget = budget
        self.names = Table()

    def place(self, node: ast.AST) -> Place:
        return self.file, getattr(node, "lineno", None)

    def opaque(self, node: ast.AST, failure: Exception | None = None, name: str = "") -> Opaque:
        """Return the value that stands for a node which could not be worked out."""
        return getattr(failure, "doubt", None) or Opaque(UNFOLLOWED, self.place(node), name)

    def value(self, node: ast.expr) -> Any:
        """Return the node's value. A part that is not known does not spoil the list or table around it."""
        try:
            self.budget.spend()
            return self._evaluate(node)
        except FAILURES as failure:
            return self.opaque(node, failure)

    def known(self, node: ast.expr) -> Any:
        return known(self.value(node), self.budget)

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=str() | int() | float() | None):
                return self.budget.admit(node.value)
            case ast.Name():
                return self.names.get(node.id, self.opaque(node, name=node.id))
            case ast.List():
                return self._items(node.elts)
            case ast.Tuple():
                return tuple(self._items(node.elts))
            case ast.Dict():
                return self._table(node)
            case ast.Set(elts=[ast.Set(elts=[inner])]):
                # To Python, {{_base_.name}} is a set in a set.
                return deep_copy(self.value(inner), self.budget)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Subscript():
                return self._item(self.value(node.value), self.index(node.slice))
            case ast.Call():
                return self._call(node)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.JoinedStr():
                return self.budget.admit("".join(map(self._formatted, node.values)))
        return self._operation(node)

    def _operation(self, node: ast.expr) -> Any:
        match node:
            case ast.BinOp():
                return operate(node.op, [self.value(node.left), self.value(node.right)], self.budget)
            case ast.UnaryOp():
                return operate(node.op, [self.value(node.operand)], self.budget)
            case ast.Compare():
                sides = list(map(self.value, [node.left, *node.comparators]))
                steps = enumerate(node.ops)
                return all(operate(symbol, sides[i : i + 2], self.budget) for i, symbol in steps)
            case ast.IfExp():
                return self.value(node.body if self.known(node.test) else node.orelse)
            case ast.BoolOp():
                for operand in node.values[:-1]:
                    value = self.known(operand)
                    if bool(value) == isinstance(node.op, ast.Or):
                        return value
                return self.value(node.values[-1])
        raise NotFollowed

    def _items(self, nodes: Sequence[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += items_of(self.value(node.value), self.budget)
            else:
                items.append(self.value(node))
        return items

    def _table(self, node: ast.Dict) -> Table:
        table = Table()
        for key, item in zip(node.keys, node.values):
            if key is None:
                self._absorb(table, self.value(item), item)
            else:
                table.put(self.index(key), self.value(item), self.place(key))
        return table

    def _absorb(self, table: Table, other: Any, node: ast.AST) -> None:
        """Add the entries of a table or of a list of pairs, as `**other` and `dict(other)` do."""
        if isinstance(other, Opaque | Table):
            update(table, Table(other) if isinstance(other, Opaque) else other, self.budget)
        else:
            for key, value in items_of(other, self.budget):
                table.put(plain(key, self.budget), value, self.place(node))

    def index(self, node: ast.expr) -> Any:
        """Return a key, an index or a slice."""
        if isinstance(node, ast.Slice):
            return slice(*(part and self.known(part) for part in (node.lower, node.upper, node.step)))
        return plain(self.value(node), self.budget)

    def _item(self, owner: Any, index: Any) -> Any:
        if isinstance(owner, Table) and index in owner:
            return owner[index]
        item = known(owner, self.budget)[index]
        return self.budget.admit(item) if isinstance(index, slice) else item

    def _attribute(self, node: ast.Attribute) -> Any:
        owner = self.value(node.value)
        if isinstance(owner, Opaque) and owner.name:
            return self.opaque(node, name=f"{owner.name}.{node.attr}")
        return self._item(owner, node.attr)

    def _formatted(self, node: ast.expr) -> str:
        if not isinstance(node, ast.FormattedValue):
            return str(self.known(node))
        if node.conversion not in (-1, ord("s")):
            raise NotFollowed
        layout = self.known(node.format_spec) if node.format_spec else ""
        operations.check_template(f":{layout}")
        return format(plain(self.value(node.value), self.budget), layout)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        outer = self.names
        self.budget.spend(len(outer) // 16)
        self.names = outer.clone()
        try:
            if not isinstance(node, ast.DictComp):
                return [self.value(node.elt) for _ in self._rounds(node.generators)]
            table = Table()
            for _ in self._rounds(node.generators):
                table.put(self.index(node.key), self.value(node.value), self.place(node))
            return table
        finally:
            self.names = outer

    def _rounds(self, loops: Sequence[ast.comprehension]) -> Iterator[None]:
        """Yield once for each round of nested loops, with their variables set."""
        if not loops:
            yield
            return
        for item in items_of(self.value(loops[0].iter), self.budget):
            self.assign(loops[0].target, item)
            if all(map(self.known, loops[0].ifs)):
                yield from self._rounds(loops[1:])

    def assign(self, target: ast.expr, value: Any) -> None:
        self.budget.spend()
        if isinstance(target, ast.Name):
            self.names.put(target.id, value, self.place(target))
        elif isinstance(target, ast.Tuple | ast.List):
            for inner, item in zip(target.elts, items_of(value, self.budget), strict=True):
                self.assign(inner, item)
        else:
            owner, index = self.slot(target)
            if isinstance(owner, Table):
                owner.put(index, value, self.place(target))
            elif isinstance(index, slice):
                known(owner, self.budget)[index] = items_of(value, self.budget)
            else:
                known(owner, self.budget)[index] = value

    def slot(self, target: ast.expr) -> tuple[Any, Any]:
        """Return the container and the key that an assignment or a `del` changes."""
        if isinstance(target, ast.Name):
            return self.names, target.id
        if isinstance(target, ast.Attribute):
            return self.value(target.value), target.attr
        if isinstance(target, ast.Subscript):
            return self.value(target.value), self.index(target.slice)
        raise NotFollowed

    def _call(self, node: ast.Call) -> Any:
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value)
            if not isinstance(owner, Opaque):
                return self._call_method(owner, node.func.attr, node)
            name = owner.name and f"{owner.name}.{node.func.attr}"
        else:
            name = getattr(self.value(node.func), "name", "")
        arguments = self._items(node.args)
        if name.rpartition(".")[2] in _DICTS:
            return self._keywords(node, arguments)
        if name == "copy.deepcopy":
            return deep_copy(arguments[0], self.budget)
        if name in ("os.getenv", "os.environ.get") and self._sees_environment and not node.keywords:
            return os.environ.get(plain(arguments[0], self.budget), *arguments[1:])
        if name in operations.FUNCTIONS and not node.keywords:
            return operations.call_function(name, arguments, self.budget)
        if name not in HARMLESS_CALLS:
            self._doubt_tables_in(
                [*arguments, *(self.value(keyword.value) for keyword in node.keywords)], node
            )
        raise NotFollowed

    def _doubt_tables_in(self, arguments: list[Any], call: ast.Call) -> None:
        """Make opaque the parts of the config that a function which is not followed may change."""
        for argument in arguments:
            items = argument if isinstance(argument, list | tuple) else [argument]
            if any(isinstance(item, Table) for item in items):
                spoil(argument, self.opaque(call), self.budget)

    def _keywords(self, node: ast.Call, mappings: Sequence[Any] = ()) -> Table:
        """Return the table that `dict` makes of these mappings and the call's keywords."""
        table = Table()
        for mapping in mappings:
            self._absorb(table, mapping, node)
        for keyword in node.keywords:
            if keyword.arg is None:
                self._absorb(table, self.value(keyword.value), keyword)
            else:
                table.put(keyword.arg, self.value(keyword.value), self.place(keyword))
        return table

    def _call_method(self, owner: Any, name: str, node: ast.Call) -> Any:
        if isinstance(owner, str):
            return operations.call_text_method(
                owner, name, self._items(node.args), self._keywords(node), self.budget
            )
        try:
            if isinstance(owner, Table):
                return self._call_table_method(owner, name, self._items(node.args), node)
            return self._call_list_method(owner, name, self._items(node.args))
        except FAILURES as failure:
            # A call that was not followed may have changed its owner in any way.
            if name not in HARMLESS_METHODS:
                spoil(owner, self.opaque(node, failure), self.budget)
            raise

    def _call_table_method(self, table: Table, name: str, arguments: list[Any], node: ast.Call) -> Any:
        if name in ("update", "merge"):
            new = self._keywords(node, arguments)
            if name == "merge":
                new = merged(new, table, self.budget)
                table.clear()
            return update(table, new, self.budget)
        if name == "copy":
            return self.budget.admit(table.clone())
        if name in ("keys", "values", "items"):
            return self.budget.admit(list(getattr(known(table, self.budget), name)()))
        if name not in ("get", "pop", "setdefault"):
            raise NotFollowed
        key = plain(arguments[0], self.budget)
        if key not in table:
            known(table, self.budget)
            table.places.setdefault(key, self.place(node))
        return getattr(table, name)(*arguments)

    def _call_list_method(self, items: Any, name: str, arguments: list[Any]) -> Any:
        if not isinstance(known(items, self.budget), list | tuple):
            raise NotFollowed
        if name in ("index", "count"):
            return getattr(plain(items, self.budget), name)(plain(arguments[0], self.budget))
        if name == "copy":
            return items_of(items, self.budget)
        if isinstance(items, list) and name == "extend":
            return items.extend(items_of(arguments[0], self.budget))
        if isinstance(items, list) and name in _LIST_METHODS:
            return getattr(items, name)(*arguments)
        raise NotFollowed
