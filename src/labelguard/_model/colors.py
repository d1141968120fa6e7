"""Colors for classes that the config gives none."""

import colorsys
from collections.abc import Mapping

from labelguard._model.config import Color

_GOLDEN_RATIO = 0.618034


def voc_color(index: int) -> Color:
    """Return the color of an index in the PASCAL VOC palette.

    The bits of the index go to red, green and blue in turn, and fill each from its top bit down.
    """
    red = green = blue = 0
    for position in (7, 6, 5):
        red |= (index & 1) << position
        green |= ((index >> 1) & 1) << position
        blue |= ((index >> 2) & 1) << position
        index >>= 3
    return red, green, blue


def class_color(class_id: int, declared: Mapping[int, Color]) -> Color:
    """Return a class's declared color, or else one made from its id.

    Neighboring ids get distant hues. Red is kept for marking flaws.
    """
    if class_id in declared:
        return declared[class_id]
    hue = 0.1 + 0.7 * ((0.7 + class_id * _GOLDEN_RATIO) % 1)
    if class_id == 0:
        shade = colorsys.hsv_to_rgb(hue, s=0.25, v=0.35)
    elif class_id % 2 == 0:
        shade = colorsys.hsv_to_rgb(hue, s=0.55, v=0.85)
    else:
        shade = colorsys.hsv_to_rgb(hue, s=0.55, v=0.65)
    red, green, blue = (round(255 * part) for part in shade)
    return red, green, blue
