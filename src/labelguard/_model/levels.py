"""A level is the gray or the color that a class was drawn in. Blending puts other values around it."""

from collections.abc import Collection
from typing import Literal

from labelguard._model.value_map import Value, unpack

View = Literal["value", "gray", "alpha", "color"]
"""What is taken from each pixel: its one value, its brightness, its alpha, or its packed color."""

CLASS_STEP = 1000
"""Cityscapes and others store an object as its class times this, plus its number."""
WHITE = 255
WHITE_16 = 65535
GRAY = 0x010101
"""A gray level times this is its packed color."""
AREA_PIXELS = 16
"""So many pixels make an area. Fewer are a speck, which a slip of the hand or of a filter can leave."""
ROUNDING = 2
"""Evenly spaced grays differ in their steps by up to this, as programs round them."""
SAME_LEVEL = 24
"""On a scale to 255, the eye hardly tells values this close apart, and good JPEG noise stays within it."""
CLOSE = 12
"""Inside an area, noise keeps a pixel this close to its level and to its neighbors."""
COMMON_VALUES = 8
"""The values of a picture other than so many of its commonest are rare, and make it rough."""
PHOTO_ROUGHNESS = 0.5
"""Most photographs are rougher than this. Only a mask that is blurred or noisy all over is too."""


def scale_of(values: Collection[Value], view: View) -> float:
    """Return the factor that brings values to a scale to 255, as floats and 16 bits need."""
    numbers = [abs(value) for value in values if not isinstance(value, str)]
    is_bytes = SAME_LEVEL < max(numbers, default=0) <= WHITE
    return 1 if view != "value" or is_bytes else WHITE / (max(numbers, default=0) or WHITE)


def distance(value: Value, other: Value, view: View) -> float:
    """Return by how much two values differ. Colors do by their most different channel."""
    if view == "color":
        return max(abs(ours - theirs) for ours, theirs in zip(unpack(int(value)), unpack(int(other))))
    return abs(float(value) - float(other))
