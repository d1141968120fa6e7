"""What the training loader does to a decoded value, and whether the loss can take the result."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct

from labelguard._model.config import Color, Config

Value = int | float | str
"""Whole numbers are always int, and NaN and the infinities are text, so that values compare and hash."""

UNDECLARED = "undeclared"
"""What a class name or a category id decodes to when nothing declares it."""


class Status(IntEnum):
    """What the loss makes of a value. Those after IGNORED are illegal."""

    CLASS = 0
    IGNORED = 1
    OUT_OF_RANGE = 2
    NON_INTEGER = 3
    UNKNOWN_COLOR = 4
    UNKNOWN_CLASS = 5


class Received(NamedTuple):
    """What the loss gets for a pixel or an object."""

    value: Value
    status: Status


class ValueMap(Struct, frozen=True):
    """The settings that turn a decoded value into the one that reaches the loss."""

    n_classes: int
    ignored: tuple[int, ...] = ()
    threshold: float | None = None
    reduce_zero_label: bool = False
    remap: dict[int, int] = {}
    remap_default: int | None = None
    colors: dict[int, int | None] | None = None
    """Under `read_as: color`, the class of each packed color, or None for a void one."""
    kept_byte: int | None = None
    reduced_zero: int = 255
    reduces_255: bool = False

    @classmethod
    def of(cls, config: Config) -> "ValueMap":
        colors = None
        if config.read_as == "color":
            colors = color_table(config)
        return cls(
            config.n_classes or 0,
            config.ignore_index,
            config.threshold,
            config.reduce_zero_label,
            dict(config.remap),
            config.remap_default,
            colors,
            config.habits.kept_byte,
            config.habits.reduced_zero,
            config.habits.reduces_255,
        )

    def before_remap(self, value: Value) -> Value:
        """Return the value after the trainer's cast, `threshold` and `reduce_zero_label`."""
        if self.kept_byte is not None and isinstance(value, int):
            value = (value >> 8 * self.kept_byte) & 0xFF
        if self.threshold is not None:
            value = int(float(value) > self.threshold)
        if self.reduce_zero_label and not isinstance(value, str):
            if value == 0:
                return self.reduced_zero
            if value == 255 and not self.reduces_255:
                return 255
            return value - 1
        return value

    def apply(self, decoded: Value) -> tuple[Value, Status]:
        """Return the value that reaches the loss, and its status."""
        if decoded == UNDECLARED:
            return decoded, Status.UNKNOWN_CLASS
        if self.colors is not None:
            if not isinstance(decoded, int) or decoded not in self.colors:
                return decoded, Status.UNKNOWN_COLOR
            class_id = self.colors[decoded]
            if class_id is None:
                void_id = self.ignored[0] if self.ignored else -1
                return void_id, Status.IGNORED
            decoded = class_id
        value = self.before_remap(decoded)
        if not isinstance(value, int):
            # Whole numbers past 64 bits stay floats.
            if isinstance(value, float) and value.is_integer():
                return value, Status.OUT_OF_RANGE
            return value, Status.NON_INTEGER
        if value in self.remap:
            value = self.remap[value]
        elif self.remap_default is not None:
            value = self.remap_default
        if value in self.ignored:
            return value, Status.IGNORED
        if 0 <= value < self.n_classes:
            return value, Status.CLASS
        return value, Status.OUT_OF_RANGE


def pack(color: Color) -> int:
    """Return a color as one number, with red in the highest byte."""
    return int.from_bytes(bytes(color), "big")


def unpack(packed: int, channels: int = 3) -> tuple[int, ...]:
    """Return the channels of a packed color."""
    return tuple(packed.to_bytes(channels, "big"))


def color_table(config: Config) -> dict[int, int | None]:
    """Return the class of each declared color, packed, or None for a color in `ignore_colors`."""
    table: dict[int, int | None] = {pack(color): None for color in config.ignore_colors}
    # Where the void id shares a class's color, the class comes later and wins.
    for class_id in sorted(config.classes, key=lambda i: i not in config.ignore_index):
        if color := config.classes[class_id].color:
            table[pack(color)] = class_id
    return table


def plain_float(value: float) -> Value:
    """Return a float as a Value: an int if it is whole and fits in 64 bits, and text if it is not finite."""
    if not math.isfinite(value):
        return str(value)
    if value.is_integer() and abs(value) < 2**63:
        return int(value)
    return value


def stands_for(stored: Value, config: Config) -> int | None:
    """Return the class or the ignore index that a stored id becomes, if it becomes either."""
    value, status = ValueMap.of(replace(config, read_as="raw")).apply(stored)
    return int(value) if status <= Status.IGNORED else None


def stored_values(ids: Sequence[int], config: Config) -> list[int]:
    """Return the values that the config turns into one of these ids, with the plainest first."""
    candidates = dict.fromkeys([*ids, *(class_id + 1 for class_id in ids), *config.remap, 0, 255])
    return [value for value in candidates if stands_for(value, config) in ids]
