"""YAML as a tree of plain text that remembers its lines.

YAML's own typing would turn a class named `no` into False and `007` into 7, so scalars stay
text until the key that they belong to says what they are.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

from msgspec import Struct, field

from labelguard._base.errors import ScanError
from labelguard._base.wording import printable

MAX_BYTES = 8 << 20
MAX_DEPTH = 32
MAX_NODES = 1_000_000

_NULLS = ("", "~", "null", "Null", "NULL")
_TAB_PROBLEM = "the line is indented with a tab. Indent it with spaces, like the lines around it."


class Node(Struct, frozen=True):
    """A scalar's text, a list or a mapping, with `where` it was given, for messages."""

    value: "str | list[Node] | dict[str, Node]"
    where: str
    quoted: bool = False
    size: int = 1
    """The number of nodes in this tree with aliases expanded. A few lines can push it into the billions."""
    line: int | None = None

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.value in _NULLS

    def fail(self, message: str) -> NoReturn:
        """Raise a ScanError that says where this node was given."""
        raise ScanError(f"{self.where}: {message}")


def parse_yaml(text: str, name: str, *, numbered: bool = True, last_wins: bool = False) -> Node:
    """Parse one YAML document. Messages call it `name`, and add line numbers if `numbered`.

    A key that is given twice is an error, unless `last_wins`, as it does in PyYAML.
    """
    import yaml

    lines = enumerate(text.split("\n"), 1)
    tabbed = {number for number, line in lines if "\t" in line and re.match(r" *\t\s*[^\s#]", line)}
    # Tabs, and the no-break spaces of text copied from a web page, are meant as indentation.
    text = re.sub(r"(?m)^[ \t\xa0]+", lambda indent: indent[0].replace("\xa0", " ").expandtabs(4), text)
    text = re.sub(r"(?m)^( *-)\t", r"\1 ", text.replace(":\xa0", ": ").replace("-\xa0", "- "))
    try:
        return _Builder(yaml_events(text), name, numbered, tabbed, last_wins).document()
    except yaml.MarkedYAMLError as error:
        line, problem = _explain(error, text, tabbed)
        where = f"{name}, line {line}" if line and numbered else name
        # In some encodings, a part of a letter reads as a bracket.
        if not text.isascii():
            problem += " If the file is not UTF-8, save it as that."
        raise ScanError(f"{where}: this is not valid YAML: {problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise ScanError(f"{name}: this is not a YAML text file.") from None


def yaml_events(text: str) -> Iterator[Any]:
    import yaml

    return iter(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))


def _explain(error: Any, text: str, tabbed: set[int]) -> tuple[int | None, str]:
    """Return the line to look at, and what is wrong there, for an error of PyYAML's."""
    mark = error.context_mark or error.problem_mark
    # A block starts many lines above its fault. An open quote or bracket is itself the fault.
    if "block" in (error.context or ""):
        mark = error.problem_mark or mark
    line = mark.line + 1 if mark else None
    # A tab that is wider than the spaces around it shows only at the next line that has spaces.
    if line and (near := tabbed & {line - 1, line}):
        return max(near), _TAB_PROBLEM
    problem = " ".join(filter(None, [error.problem, error.context])) + "."
    if "{" in text or "*" in text:
        problem += " Put quotes around a pattern or a name with `{`, `*` or `:`."
    return line, problem


class _Builder(Struct):
    """Builds nodes from PyYAML's events, within the limits on depth and size."""

    events: Iterator[Any]
    name: str
    numbered: bool
    tabbed: set[int]
    last_wins: bool
    anchors: dict[str, Node] = field(default_factory=dict)
    built: int = 0

    def document(self) -> Node:
        """Return the only document that is not empty, or a null node if there is none."""
        starts = (event for event in self.events if type(event).__name__ == "DocumentStartEvent")
        documents = [self._node(next(self.events), 0) for _ in starts]
        found = [node for node in documents if not node.is_null]
        if len(found) > 1:
            found[1].fail("a second YAML document starts here. Remove the `---` above it.")
        return found[0] if found else Node("", self.name)

    def _node(self, event: Any, depth: int) -> Node:
        """Return the node that starts with this event, consuming the events of its children."""
        where = self.name
        if self.numbered:
            where = f"{self.name}, line {event.start_mark.line + 1}"
        kind = type(event).__name__
        if kind == "AliasEvent":
            if event.anchor not in self.anchors:
                raise ScanError(
                    f"{where}: `*{event.anchor}` is read as a YAML alias, and there is no such anchor. Put "
                    "quotes around a pattern."
                )
            return self.anchors[event.anchor]
        if depth > MAX_DEPTH:
            raise ScanError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels.")
        if kind == "ScalarEvent":
            self._refuse_joined_entries(event)
            node = Node(event.value, where, quoted=bool(event.style), line=event.start_mark.line + 1)
        else:
            children = list(self._children(depth))
            size = 1 + sum(child.size for child in children)
            if kind == "SequenceStartEvent":
                node = Node(children, where, size=size)
            else:
                node = Node(_mapping(children, self.last_wins), where, size=size)
        self.built += 1
        if max(node.size, self.built) > MAX_NODES:
            node.fail(f"more than the limit of {MAX_NODES:,} values, counting aliases.")
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _refuse_joined_entries(self, event: Any) -> None:
        """Raise ScanError where a tab has made a list's entry the second line of the entry before it."""
        if self.tabbed and not event.style and " - " in event.value:
            for line in range(event.start_mark.line + 2, event.end_mark.line + 2):
                if line in self.tabbed:
                    raise ScanError(f"{self.name}, line {line}: this is not valid YAML: {_TAB_PROBLEM}")

    def _children(self, depth: int) -> Iterator[Node]:
        """Yield the nodes up to the end of the current list or mapping."""
        for event in self.events:
            if type(event).__name__.endswith("EndEvent"):
                return
            yield self._node(event, depth + 1)


def _mapping(children: list[Node], last_wins: bool) -> dict[str, Node]:
    """Return the mapping of alternating keys and values. Its own keys override those merged with `<<`."""
    merged: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, value in zip(children[0::2], children[1::2]):
        if not isinstance(key.value, str):
            key.fail("a key must be a name or a number. Put quotes around a pattern that starts with `{`.")
        if key.value == "<<" and not key.quoted:
            sources = value.value if isinstance(value.value, list) else [value]
            # Of several sources, the first wins.
            for source in reversed(sources):
                if not isinstance(source.value, dict):
                    key.fail("`<<` takes a mapping.")
                merged.update(source.value)
        elif key.value in own and not last_wins:
            key.fail(f"`{key.value}` is given twice; the first is at {own[key.value].where}.")
        else:
            # The key's line is the one to show: a block value starts on the next.
            own[key.value] = Node(value.value, key.where, value.quoted, value.size, key.line)
    return merged | own


def from_python(value: object, where: str) -> Node:
    """Return a Python value as the nodes that the same value in YAML would give."""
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
    """Return the text as YAML that reads back the same, quoted only if it has to be."""
    if re.fullmatch(r"-?\w[\w./-]*( [\w./-]+)*", text, re.ASCII) and text not in _NULLS:
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'
