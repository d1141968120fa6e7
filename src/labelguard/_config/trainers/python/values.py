"""Copies and merges the values of a Python config, within limits on work and size."""

from typing import Any

from labelguard._base.errors import ScanError
from labelguard._config.trainers.entries import Gap, Opaque, Place, Table

UNFOLLOWED = "cannot be known without running the file"
MAX_LENGTH = 100_000
_MAX_DEPTH = 40
_MAX_BITS = 128
_STEPS_IN_ALL = 2_000_000
_STEPS_AT_ONCE = 200_000
_STEPS_ON_DOUBTS = 300_000
_DELETE = "_delete_"


class NotFollowed(Exception):
    """The code is not mirrored, costs too much, or depends on a value that is not known: its `doubt`."""

    def __init__(self, doubt: Opaque | None = None) -> None:
        self.doubt = doubt


class Budget:
    """Counts steps, for one statement and for a config with all its bases. An item that is made is a step."""

    def __init__(self) -> None:
        self._left_in_all = _STEPS_IN_ALL
        self._left_for_doubts = _STEPS_ON_DOUBTS
        self._left = _STEPS_AT_ONCE

    def renew(self) -> None:
        """Start on the next statement, so that one costly value does not spoil the others."""
        self._left = _STEPS_AT_ONCE

    def spend(self, steps: int = 1) -> None:
        if steps > min(self._left, self._left_in_all):
            raise NotFollowed
        self._left -= steps
        self._left_in_all -= steps

    def spend_on_doubts(self, steps: int, place: Place) -> None:
        """Count the work of making values unknown. It cannot be cut short, so too much is refused."""
        self._left_for_doubts -= steps
        if self._left_for_doubts < 0:
            file, line = place
            raise ScanError(f"{file}, line {line}: this file is too complex to read without running it.")

    def admit(self, value: Any) -> Any:
        """Return a value that was just made, or raise NotFollowed if it is too large."""
        if isinstance(value, int) and value.bit_length() > _MAX_BITS:
            raise NotFollowed
        if isinstance(value, str | list | tuple | dict | range):
            if len(value) > MAX_LENGTH:
                raise NotFollowed
            self.spend(len(value))
        return value


def deep_copy(value: Any, budget: Budget, *, inherited: bool = False, depth: int = 0) -> Any:
    """Return a copy that shares nothing mutable. With `inherited`, its tables update recursively."""
    budget.spend()
    if depth > _MAX_DEPTH:
        raise NotFollowed
    if isinstance(value, Table):
        table = value.clone()
        table.is_inherited |= inherited
        for key, item in value.items():
            table[key] = deep_copy(item, budget, inherited=inherited, depth=depth + 1)
        return table
    if isinstance(value, list | tuple):
        return type(value)(deep_copy(item, budget, inherited=inherited, depth=depth + 1) for item in value)
    return value


def merged(child: Any, base: Any, budget: Budget) -> Any:
    """Return the child's value over the base's: tables merge unless `_delete_` is set, others replace."""
    if not isinstance(child, Table):
        return child
    if isinstance(child.get(_DELETE), Opaque):
        base = child[_DELETE]
    elif child.get(_DELETE):
        base = None
    if child.doubt:
        # The keys that are not known may replace any of the base's.
        base = child.doubt
    result = base.clone() if isinstance(base, Table) else Table(base if isinstance(base, Opaque) else None)
    budget.spend(1 + len(result) + len(child))
    for key, value in child.items():
        if key != _DELETE:
            result.put(key, merged(value, result.get(key, result.doubt), budget), child.places[key])
    return result


def update(table: Table, other: Table, budget: Budget) -> None:
    """Update a table in place. An inherited one is a ConfigDict, which updates its inner tables too."""
    budget.spend(len(other))
    if other.doubt:
        table.clear()
        table.doubt = other.doubt
    for key, value in list(other.items()):
        if table.is_inherited and isinstance(value, Table) and isinstance(table.get(key), Table):
            update(table[key], value, budget)
        else:
            table.put(key, value, other.places[key])


def spoil(value: Any, doubt: Opaque, budget: Budget) -> None:
    """Make all that is mutable in the value unknown, under every name that it goes by."""
    pending = [value]
    # The values are kept, so that no id is used twice.
    seen: dict[int, Any] = {}
    while pending:
        current = pending.pop()
        budget.spend_on_doubts(1, doubt.place)
        if not isinstance(current, Table | list | tuple) or id(current) in seen:
            continue
        seen[id(current)] = current
        if isinstance(current, Table):
            pending += current.values()
            current.clear()
            current.doubt = doubt
        else:
            pending += current
            if isinstance(current, list):
                current[:] = [Gap(doubt.reason, doubt.place)]
