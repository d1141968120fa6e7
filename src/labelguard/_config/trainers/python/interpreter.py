"""Follows the statements of a Python config. What one that is not followed may change is opaque."""

import ast
from collections.abc import Sequence
from typing import Any

from labelguard._config.trainers.entries import Opaque, Table
from labelguard._config.trainers.python.evaluator import FAILURES, HARMLESS_CALLS, HARMLESS_METHODS, Evaluator
from labelguard._config.trainers.python.operations import items_of, known, operate
from labelguard._config.trainers.python.values import Budget, NotFollowed, spoil


class Interpreter(Evaluator):
    """Follows the statements of one file, and leaves its variables in `names`."""

    def __init__(self, file: str, budget: Budget, *, sees_environment: bool = False) -> None:
        super().__init__(file, budget, sees_environment=sees_environment)
        self._functions: dict[str, ast.FunctionDef] = {}

    def follow(self, statement: ast.stmt) -> None:
        """Follow one statement at the top level of the file."""
        self.budget.renew()
        try:
            self._execute(statement)
        except FAILURES as failure:
            self._give_up(statement, self.opaque(statement, failure))
        self._give_up_on_own_functions(statement)

    def _execute(self, node: ast.stmt) -> None:
        self.budget.spend()
        match node:
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as given):
                self.assign(node.target, self.value(given))
            case ast.AugAssign():
                self._augment(node)
            case ast.Expr():
                # An expression whose value is dropped is there for what it changes.
                self.known(node.value)
            case ast.If():
                self._execute_all(node.body if self.known(node.test) else node.orelse)
            case ast.For(orelse=[]):
                for item in items_of(self.value(node.iter), self.budget):
                    self.assign(node.target, item)
                    self._execute_all(node.body)
            case ast.Delete():
                for owner, key in map(self.slot, node.targets):
                    del known(owner, self.budget)[key]
            case _:
                self._declare(node)

    def _execute_all(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._execute(statement)

    def _augment(self, node: ast.AugAssign) -> None:
        old = self.value(node.target)
        if isinstance(old, list) and isinstance(node.op, ast.Add):
            old += items_of(self.value(node.value), self.budget)
        elif isinstance(old, list | Table):
            raise NotFollowed
        else:
            self.assign(node.target, operate(node.op, [old, self.value(node.value)], self.budget))

    def _declare(self, node: ast.stmt) -> None:
        """Record the names that an import or a definition brings, without looking at what they are."""
        match node:
            case ast.Import():
                for alias in node.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    self._bind(alias.asname or module, module, node)
            case ast.ImportFrom():
                for alias in node.names:
                    self._bind(alias.asname or alias.name, f"{node.module}.{alias.name}", node)
            case ast.FunctionDef():
                self._functions[node.name] = node
                self._bind(node.name, "", node)
            case ast.ClassDef():
                self._bind(node.name, node.name, node)
            case ast.Pass() | ast.Assert():
                pass
            case _:
                raise NotFollowed

    def _bind(self, name: str, dotted: str, node: ast.stmt) -> None:
        self.names.put(name, self.opaque(node, name=dotted), self.place(node))

    def _give_up_on_own_functions(self, statement: ast.stmt) -> None:
        """Make opaque what the file's own functions may change when this statement calls them."""
        if not self._functions or isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and (function := self._functions.get(getattr(node.func, "id", ""))):
                doubt = self.opaque(node)
                self._give_up(node, doubt)
                rebinds = any(isinstance(inner, ast.Global) for inner in ast.walk(function))
                self._give_up(function, doubt, rebinds=rebinds)

    def _give_up(self, code: ast.AST, doubt: Opaque, *, rebinds: bool = True) -> None:
        """Make opaque the variables that the code sets, and the values that it may change in place."""
        doubt = Opaque(doubt.reason, doubt.place)
        nodes = list(ast.walk(code))
        stored = stored_names(code)
        changed = [part for node in nodes for part in _changed_in_place(node)]
        # A variable that the code sets itself may be another name for anything that the code mentions.
        if any(_root_name(part) in stored for part in changed):
            changed += [node for node in nodes if isinstance(node, ast.Name)]
        self.budget.spend_on_doubts(len(nodes), self.place(code))
        for part in changed:
            spoil(self._reached(part), doubt, self.budget)
        if rebinds:
            for name in stored:
                self.names.put(name, doubt, self.place(code))

    def _reached(self, node: ast.expr) -> Any:
        """Return the innermost value that a chain such as `model['head'].loss` is known to lead into."""
        keys: list[object] = []
        while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
            if isinstance(node, ast.Call):
                keys.clear()
                node = node.func
                continue
            keys.append(node.attr if isinstance(node, ast.Attribute) else getattr(node.slice, "value", None))
            node = node.value
        value = self.names.get(getattr(node, "id", None))
        for key in reversed(keys):
            if not isinstance(value, Table) or not isinstance(key, str) or key not in value:
                break
            value = value[key]
        return value


def stored_names(code: ast.AST) -> set[str]:
    """Return the variables that the code sets or deletes."""
    names = (node for node in ast.walk(code) if isinstance(node, ast.Name))
    return {name.id for name in names if not isinstance(name.ctx, ast.Load)}


def _changed_in_place(node: ast.AST) -> list[ast.expr]:
    """Return the expressions whose values this one node may change."""
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return [node.value]
    if isinstance(node, ast.AugAssign):
        return [node.target]
    if not isinstance(node, ast.Call):
        return []
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    if isinstance(node.func, ast.Attribute):
        if node.func.attr in HARMLESS_METHODS:
            return []
        return [node.func.value, *arguments]
    if getattr(node.func, "id", None) in HARMLESS_CALLS:
        return []
    return arguments


def _root_name(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return getattr(node, "id", None)
