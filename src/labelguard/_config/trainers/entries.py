"""A trainer's config as plain values that remember their key, file and line."""

import re
from collections.abc import Iterator
from typing import Any, NoReturn

from msgspec import Struct

from labelguard._base.secrets import masked
from labelguard._config.nodes import Node, parse_yaml
from labelguard._model.config import Color
from labelguard._model.trainer_sources import Key

Place = tuple[str, int | None]
"""A file and a line."""

_YAML_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class NotKnown(Exception):
    """A value that is needed is opaque, missing or of the wrong type."""

    def __init__(self, key: Key, reason: str) -> None:
        super().__init__(f"{key.place}: `{key.name}` {reason}")


class Opaque(Struct, frozen=True):
    """A value that cannot be known without running code."""

    reason: str
    """It continues a sentence whose subject is the key that holds the value."""
    place: Place
    name: str = ""
    """The dotted name, if the value is something imported."""

    def reject(self, key: Key) -> NoReturn:
        """Raise NotKnown for the key that needs this value."""
        raise NotKnown(Key(key.name, *self.place), self.reason)


class Gap(Opaque, frozen=True):
    """Stands in a list for any number of items that are not known."""


def gap_in(items: Any) -> Gap | None:
    """Return why the length of a list is not known, or None if it is."""
    if not isinstance(items, list | tuple):
        return None
    return next((item for item in items if isinstance(item, Gap)), None)


class Table(dict[Any, Any]):
    """A mapping that knows where each of its keys was set."""

    def __init__(self, doubt: Opaque | None = None) -> None:
        self.places: dict[Any, Place] = {}
        self.doubt = doubt
        """If set, the table may have more keys than are known."""
        self.is_inherited = False

    def put(self, key: Any, value: Any, place: Place) -> None:
        self[key] = value
        self.places[key] = place

    def take_over(self, other: "Table") -> None:
        """Add the other's keys, also those that are not known."""
        self.update(other)
        self.places.update(other.places)
        self.doubt = self.doubt or other.doubt

    def clone(self) -> "Table":
        """Return a shallow copy."""
        table = Table()
        table.take_over(self)
        table.is_inherited = self.is_inherited
        return table


class Entry(Struct, frozen=True):
    """A value with its key. The value of a key that is left out is None."""

    value: Any
    key: Key

    def __getitem__(self, name: str) -> "Entry":
        place: Place = (self.key.file, self.key.line)
        value = None
        if isinstance(self.value, Opaque):
            value = self.value
        elif isinstance(self.value, Table):
            value = self.value.get(name, self.value.doubt)
            place = self.value.places.get(name, place)
        return Entry(value, Key(f"{self.key.name}.{name}".removeprefix("."), *place))

    @property
    def is_given(self) -> bool:
        return self.value is not None

    @property
    def is_known(self) -> bool:
        """True if the key is given, with a value that could be worked out."""
        return self.is_given and not self.is_opaque

    @property
    def is_opaque(self) -> bool:
        return isinstance(self.value, Opaque)

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list | tuple)

    def each(self) -> Iterator["Entry"]:
        """Yield the items of a list. Any other value stands for a list of one, and None for an empty one."""
        if not self.is_list:
            if self.is_given:
                yield self
            return
        for index, item in enumerate(self.value):
            place: Place = (self.key.file, self.key.line)
            if isinstance(item, Table):
                place = next(iter(item.places.values()), place)
            yield Entry(item, Key(f"{self.key.name}[{index}]", *place))

    def length(self) -> int:
        """Return the number of items in a list."""
        if gap := gap_in(self.value):
            gap.reject(self.key)
        if not self.is_list:
            self.reject("a list")
        return len(self.value)

    def table(self) -> Table:
        if not isinstance(self.value, Table):
            self.reject("a mapping")
        return self.value

    def integer(self, default: int | None = None, low: int = -(2**63), high: int = 2**63 - 1) -> int:
        value = default if self.value is None else self.value
        if not isinstance(value, int) or isinstance(value, bool):
            self.reject("a whole number")
        if not low <= value <= high:
            self.reject(f"from {low:,} to {high:,}")
        return value

    def number(self) -> float:
        if not isinstance(self.value, int | float):
            self.reject("a number")
        return self.value

    def text(self, default: str | None = None) -> str:
        value = default if self.value is None else self.value
        if not isinstance(value, str) or "\0" in value:
            self.reject("text")
        return value

    def truth(self) -> bool:
        if not isinstance(self.value, int | None):
            self.reject("true or false")
        return bool(self.value)

    def texts(self) -> tuple[str, ...]:
        """Return a list of names. Numbers count as names too."""
        self.length()
        return tuple(item.name() for item in self.each())

    def color(self) -> Color:
        """Return a list of three bytes, in its own order."""
        if self.length() != 3:
            self.reject("three numbers")
        first, second, third = (part.integer(low=0, high=255) for part in self.each())
        return first, second, third

    def name(self) -> str:
        """Return a scalar as the name of a class."""
        if not isinstance(self.value, str | int | float):
            self.reject("a name")
        return str(self.value)

    def reject(self, expected: str) -> NoReturn:
        """Raise NotKnown, with what stands here instead of the expected value."""
        value = self.value
        if isinstance(value, Opaque):
            value.reject(self.key)
        if value is None:
            raise NotKnown(self.key, "is not given")
        if isinstance(value, Table):
            found = "a mapping"
        elif self.is_list:
            found = "a list"
        else:
            found = masked(repr(value))[:60]
        raise NotKnown(self.key, f"must be {expected}, not {found}")


def read_yaml(text: str, file: str) -> Entry:
    """Return a YAML document, typed as PyYAML types it. Its keys stay text."""
    return Entry(_typed(parse_yaml(text, file, last_wins=True), file), Key("", file))


def _typed(node: Node, file: str) -> Any:
    if isinstance(node.value, list):
        return [_typed(item, file) for item in node.value]
    if isinstance(node.value, dict):
        table = Table()
        for name, item in node.value.items():
            table.put(name, _typed(item, file), (file, item.line))
        return table
    if node.quoted:
        return node.value
    if node.is_null:
        return None
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,18})", node.value):
        return int(node.value)
    return _YAML_TRUTHS.get(node.value.lower(), node.value)
