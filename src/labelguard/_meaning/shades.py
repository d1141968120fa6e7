"""Tells the colors that a mask was drawn in from the shades that smoothing or JPEG put around them."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

from labelguard._meaning.evidence import Case
from labelguard._model.shades import NOISE
from labelguard._model.value_map import unpack

BLACK = 0x000000
_COMMONEST = 48
"""So many of a mask's colors are looked at."""
_MAX_TRUE_COLORS = 16
_MIN_SHADES = 8
_MIN_SHARE_OF_COMMONEST = 0.6
_AREA_SHARE = 0.15
"""A color with this share of the pixels of those that it lies between fills areas, not just their borders."""
_FRINGE_SHARE = 0.002
"""JPEG keeps hue more coarsely than brightness. The fringes that this gives cover less of a mask."""


def pixels_by_color(colors: Iterable[int], case: Case) -> Counter[int]:
    """Return each color's pixels, given the packed color of each of the case's stored values."""
    pixels: Counter[int] = Counter()
    for color, count in zip(colors, case.pixels):
        pixels[color] += count
    return pixels


def true_colors(pixels: Counter[int], *, lossy: bool) -> Counter[int]:
    """Return the colors that are no shade or mixture of commoner ones, with their pixels."""
    least = _FRINGE_SHARE * pixels.total() if lossy else 0
    found: Counter[int] = Counter()
    for color, count in pixels.most_common(_COMMONEST):
        if count < least or len(found) > _MAX_TRUE_COLORS:
            break
        if alike(color, found) is None and not _is_mixture(color, count, found, lossy):
            found[color] = count
    # A thin shape has more pixels in its soft edges than in its own color, so those came first.
    for color, count in list(found.items()):
        others = {other: n for other, n in found.items() if other != color}
        if _is_mixture(color, count, others, lossy):
            del found[color]
    return found


def colors_under_shades(case: Case, colors: Sequence[int], n_classes: int) -> Counter[int] | None:
    """Return a mask's true colors, or None unless its many values are shades or repeats of a few."""
    if len(colors) < max(_MIN_SHADES, n_classes + 2) and not case.facts.lossy:
        return None
    pixels = pixels_by_color(colors, case)
    area = case.n_files * math.prod(case.facts.shape)
    # A photo has no large areas of one color.
    if sum(count for _, count in pixels.most_common(_COMMONEST)) < _MIN_SHARE_OF_COMMONEST * area:
        return None
    # A mask with an incomplete record may have been a JPEG once.
    found = true_colors(pixels, lossy=case.facts.lossy or not case.facts.complete)
    if len(found) > _MAX_TRUE_COLORS or (3 * len(found) > len(colors) and not case.facts.lossy):
        return None
    return found


def merged(color_sets: Iterable[Mapping[int, int]]) -> list[int]:
    """Return the colors of several masks, commonest first, without those that look like a commoner one."""
    pixels: Counter[int] = Counter()
    for colors in color_sets:
        pixels.update(colors)
    kept: list[int] = []
    for color, _ in pixels.most_common():
        if alike(color, kept) is None:
            kept.append(color)
    return kept


def alike(color: int, others: Collection[int]) -> int | None:
    """Return the one of the other colors that this one is a slight shade of, or None."""
    if not others:
        return None
    closest = nearest(color, others)
    return closest if math.dist(_channels(color), _channels(closest)) <= NOISE else None


def nearest(color: int, others: Iterable[int]) -> int:
    """Return the nearest of the other colors. Of equally near ones, the first."""
    channels = _channels(color)
    return min(others, key=lambda other: math.dist(channels, _channels(other)))


def black_and_one(colors: Sequence[int]) -> dict[int, int]:
    """Return the ids 0 and 1 for two colors of which one is black. For any other colors, nothing."""
    dark = alike(BLACK, colors)
    if len(colors) != 2 or dark is None:
        return {}
    return {color: int(color != dark) for color in colors}


@lru_cache(maxsize=1 << 16)
def _channels(color: int) -> tuple[int, ...]:
    return unpack(color)


def _is_mixture(color: int, count: int, others: Mapping[int, int], lossy: bool) -> bool:
    """True if the color lies between two of the others, and has few enough pixels to be their border."""
    for start, end in combinations(others, 2):
        share = count / math.sqrt(others[start] * others[end])
        if share >= _AREA_SHARE:
            continue
        # A fringe has one color's brightness and some of the other's hue, so it lies further off the line.
        reach = NOISE if lossy and share < _AREA_SHARE / 3 else NOISE / 2
        if _distance_to_line(_channels(color), _channels(start), _channels(end)) <= reach:
            return True
    return False


def _distance_to_line(point: Sequence[int], start: Sequence[int], end: Sequence[int]) -> float:
    """Return the distance from a point to the nearest one between `start` and `end`."""
    along = sum((p - s) * (e - s) for p, s, e in zip(point, start, end)) / math.dist(start, end) ** 2
    along = min(max(along, 0), 1)
    return math.dist(point, [s + along * (e - s) for s, e in zip(start, end)])
