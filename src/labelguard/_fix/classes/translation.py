"""Says which of the config's classes each class of a source becomes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, Literal, NamedTuple

from labelguard._model.config import Config
from labelguard._model.value_map import Value
from labelguard._survey.naming import loosely

LEFT_OUT: Final = "ignore"
AS_ID, AS_NAME = "id:", "name:"
"""They say that a number is a class's id or its name, where it could be another class too."""

Place = int | Literal["ignore"]
"""A class or an ignore index of the config, or LEFT_OUT for objects."""


class Meaning(NamedTuple):
    """What a stored value is in its own dataset, once it is repaired."""

    value: Value
    name: str | None = None
    """None if it is no class."""
    class_id: int | None = None
    is_ignored: bool = False

    def __str__(self) -> str:
        if self.name is not None:
            return f"`{self.name}`"
        return f"the ignored {self.value}" if self.is_ignored else f"the value {self.value}"


def as_name(name: str) -> str:
    """Return a class name as `--map` takes it."""
    return AS_NAME + name if name.isdecimal() else name


def meaning_of(value: Value, received: Value, config: Config) -> Meaning:
    """Return what a value is that reaches the loss as `received`."""
    if received in config.ignore_index:
        return Meaning(value, is_ignored=True)
    if not isinstance(received, int) or not 0 <= received < (config.n_classes or 0):
        return Meaning(value)
    # A class file may leave gaps between its ids.
    if config.classes and received not in config.classes and not config.names_found:
        return Meaning(value)
    return Meaning(value, config.class_name(received), received)


@dataclass(frozen=True)
class Translation:
    """The way from one source's classes to the config's."""

    file: str
    """It gives the source's names."""
    target: Config
    by_value: dict[Value, Place] = field(default_factory=dict)
    """What `--map` says of numbers, and of the stand-ins for colors."""
    by_name: dict[str, Place] = field(default_factory=dict)

    def asked_for(self, meaning: Meaning) -> Place | None:
        """Return what `--map` makes of it, if anything."""
        if meaning.value in self.by_value:
            return self.by_value[meaning.value]
        return None if meaning.name is None else self.by_name.get(meaning.name)

    def place_of(self, meaning: Meaning) -> Place | None:
        """Return what it becomes, or None if it has no place."""
        asked = self.asked_for(meaning)
        if asked is not None:
            return asked
        if meaning.is_ignored:
            voids = self.target.ignore_index
            return next((void for void in voids if void == meaning.value), voids[0] if voids else None)
        if meaning.name is None:
            return None
        alike = self._ids.get(loosely(meaning.name), [])
        ids = [one for one in alike if self.target.class_name(one) == meaning.name] or alike
        # Of several classes with one name, only the same id can be meant.
        if len(ids) > 1:
            return meaning.class_id if meaning.class_id in ids else None
        return ids[0] if ids else None

    @cached_property
    def _ids(self) -> dict[str, list[int]]:
        """The target's classes by their loose names."""
        ids: dict[str, list[int]] = {}
        for class_id in sorted({*range(self.target.n_classes or 0), *self.target.classes}):
            ids.setdefault(loosely(self.target.class_name(class_id)), []).append(class_id)
        return ids
