"""How far blending and compression move a mask's colors."""

import math
from collections.abc import Collection
from itertools import combinations

from labelguard._model.value_map import unpack

NOISE = 48
"""Compression and ringing move a color by up to this distance."""
_MARGIN = 1.05


def mixtures_stay_apart(colors: Collection[int]) -> bool:
    """True if every mixture of two of these colors is nearer to one of the two than to a third."""
    points = [unpack(color) for color in colors]
    for first, second in combinations(points, 2):
        if math.dist(first, second) <= 2 * NOISE:
            return False
        # If a third color is nearest to any of the mixtures, it is nearest to the even one.
        middle = [(a + b) / 2 for a, b in zip(first, second)]
        reach = _MARGIN * math.dist(first, middle)
        if any(math.dist(third, middle) < reach for third in points if third not in (first, second)):
            return False
    return True
