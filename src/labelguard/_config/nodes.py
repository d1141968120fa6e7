"""YAML as a tree of plain text that remembers its lines.

YAML's own typing would turn a class named `no` into False and `007` into 7, so scalars stay
text until the key that they belong to says what they are.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from labelguard._base.errors import ScanError
from labelguard._base.wording import printable

MAX_BYTES = 8 << 20
MAX_DEPTH = 32
MAX_NODES = 1_000_000

_NULLS = ("", "~", "null", "Null", "NULL")
_ODD_INDENT = re.compile(r"^[ \t\xa0]+", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    where: str
    quoted: bool = False
    size: int = 1
    """Nodes in this tree with aliases written out, which a few lines can push into the billions."""

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.value in _NULLS

    @property
    def line(self) -> int | None:
        number = self.where.rpartition(", line ")[2]
        return int(number) if number.isdecimal() else None

    def fail(self, message: str) -> NoReturn:
        raise ScanError(f"{self.where}: {message}")


def parse_yaml(text: str, name: str, *, numbered: bool = True) -> Node:
    import yaml

    # Tabs, and the no-break spaces of text copied from a web page, are meant as indentation.
    text = _ODD_INDENT.sub(lambda m: m.group().replace("\xa0", " ").expandtabs(4), text)
    text = text.replace(":\xa0", ": ").replace("-\xa0", "- ")
    try:
        events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return _Builder(iter(events), name, numbered).document()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        where = f"{name}, line {mark.line + 1}" if mark and numbered else name
        problem = " ".join(filter(None, [error.problem, error.context]))
        hint = (
            " Put quotes around a pattern or a name with `{`, `*` or `:`." if re.search("[{*]", text) else ""
        )
        raise ScanError(f"{where}: this is not valid YAML: {problem}.{hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise ScanError(f"{name}: this is not a YAML text file.") from None


class _Builder:
    def __init__(self, events: Iterator[Any], name: str, numbered: bool) -> None:
        self._events = events
        self._name = name
        self._numbered = numbered
        self._anchors: dict[str, Node] = {}
        self._built = 0

    def document(self) -> Node:
        found = []
        for event in self._events:
            if type(event).__name__ == "DocumentStartEvent":
                found.append(self._node(next(self._events), 0))
        found = [node for node in found if not node.is_null]
        if len(found) > 1:
            found[1].fail("a second YAML document starts here. Remove the `---` above it.")
        return found[0] if found else Node("", self._name)

    def _node(self, event: Any, depth: int) -> Node:
        where = f"{self._name}, line {event.start_mark.line + 1}" if self._numbered else self._name
        kind = type(event).__name__
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise ScanError(f"{where}: `*{event.anchor}` names no anchor. Put quotes around a pattern.")
            return self._anchors[event.anchor]
        if depth > MAX_DEPTH:
            raise ScanError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels.")
        if kind == "ScalarEvent":
            node = Node(event.value, where, quoted=bool(event.style))
        else:
            children = list(self._children(depth))
            size = 1 + sum(child.size for child in children)
            node = Node(children if kind == "SequenceStartEvent" else _mapping(children), where, size=size)
        self._built += 1
        if max(node.size, self._built) > MAX_NODES:
            node.fail(f"more than the limit of {MAX_NODES:,} values, counting aliases.")
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        for event in self._events:
            if type(event).__name__.endswith("EndEvent"):
                return
            yield self._node(event, depth + 1)


def _mapping(children: list[Node]) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, value in zip(children[0::2], children[1::2]):
        if not isinstance(key.value, str):
            key.fail("a key must be a name or a number. Put quotes around a pattern that starts with `{`.")
        if key.value == "<<" and not key.quoted:
            for source in reversed(value.value if isinstance(value.value, list) else [value]):
                if not isinstance(source.value, dict):
                    key.fail("`<<` takes a mapping.")
                merged.update(source.value)
        elif key.value in own:
            key.fail(f"`{key.value}` is given twice; the first is at {own[key.value].where}.")
        else:
            # The key's line is the one to show: a block value starts on the next.
            own[key.value] = Node(value.value, key.where, value.quoted, value.size)
    return merged | own


def from_python(value: object, where: str) -> Node:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None:
        return Node("", where)
    if isinstance(value, bool):
        return Node(str(value).lower(), where)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, Mapping):
        return Node({str(key): from_python(item, where) for key, item in value.items()}, where)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return Node([from_python(item, where) for item in value], where)
    return Node(str(value), where, quoted=isinstance(value, str))


def yaml_scalar(text: str) -> str:
    """The text as YAML that reads back the same."""
    if re.fullmatch(r"-?\w[\w./-]*( [\w./-]+)*", text, re.ASCII) and text not in _NULLS:
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'
