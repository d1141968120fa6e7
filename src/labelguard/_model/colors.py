"""Colors for classes that the config gives none."""

import colorsys
from collections.abc import Mapping

Color = tuple[int, int, int]

_GOLDEN_RATIO = 0.618034


def voc_color(index: int) -> Color:
    """The bits of the index are dealt out to red, green and blue, from their top bits down."""
    red, green, blue = (
        sum((index >> (3 * level + channel) & 1) << (7 - level) for level in range(3)) for channel in range(3)
    )
    return red, green, blue


def class_color(class_id: int, declared: Mapping[int, Color]) -> Color:
    """Neighboring ids get distant hues. Red is kept for marking faults."""
    if class_id in declared:
        return declared[class_id]
    hue = 0.1 + 0.7 * ((0.7 + class_id * _GOLDEN_RATIO) % 1)
    shade = colorsys.hsv_to_rgb(
        hue, 0.55 if class_id else 0.25, (0.85, 0.65)[class_id % 2] if class_id else 0.35
    )
    red, green, blue = (round(255 * part) for part in shade)
    return red, green, blue
