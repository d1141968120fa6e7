"""Tells the values that cover areas of a mask from those that blending invented along their borders."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from labelguard._meaning.evidence import Case, count_files, pixels_by_value
from labelguard._meaning.regions import pixels_of_each_mask
from labelguard._model.value_map import Value

Point = tuple[int, ...]
"""A gray level or a color, as its channels."""

MANY_VALUES = 32
"""A mask with no more values than this may simply show many classes."""
_MUCH = 0.05
"""A value that covers this share of one mask is no slip."""
_NEAR = 1 / 16
"""Ringing and JPEG noise stay within this share of the range around a real value."""
_BAND_VALUES = 16
_BAND_SHARE = 0.1
"""Of at least _BAND_VALUES invented values, hardly any has this share of the pixels of the rarer ones."""
_FEWEST_PIXELS = 16
_LEADING = 32
_FEWEST_STEPS = 3
_SPREAD_OF_STEPS = 5
_SPIKE = 4
_DETOUR = 0.005
_MIRROR_TOLERANCE = 0.1
_COMPARED_CASES = 50
_MOST = 0.6
_MOST_VALUES_OF_A_SHARP_MASK = 3


@dataclass
class _Standing:
    """The values that stand out in at least one mask, by how they do."""

    leading: set[Value] = field(default_factory=set)
    """Among the commonest of the mask."""
    large: set[Value] = field(default_factory=set)
    """They fill much of it."""
    prominent: set[Value] = field(default_factory=set)
    """They have far more pixels than one of many invented values does."""
    solid: set[Value] = field(default_factory=set)
    """They have more pixels than all the rarer ones together, in a file type that adds no noise."""


def _masks(case: Case) -> Iterator[tuple[Counter[Value], int]]:
    """Yield the pixels of each value, and the size, for each mask of the case."""
    for (_, facts), pixels in zip(case.group.members, pixels_of_each_mask(case)):
        yield pixels, math.prod(facts.shape)


def filling_much(cases: Sequence[Case], values: Collection[Value]) -> set[Value]:
    """Return those of the values that fill much of at least one mask."""
    found: set[Value] = set()
    for case in cases:
        if held := (case.unexplained.keys() & values) - found:
            for pixels, size in _masks(case):
                found.update(value for value in held if pixels[value] >= _MUCH * size)
    return found


def split_off_blended(cases: Sequence[Case], evident: Collection[Case]) -> tuple[list[Case], list[Case]]:
    """Return the sharp masks and the blended ones, given those in which the blending is evident.

    Where most are blended, so are those whose objects are too small to show it.
    """
    varied = {case for case in cases if len(case.unexplained) > _MOST_VALUES_OF_A_SHARP_MASK}
    blended = set(evident)
    if 2 * count_files(blended) > count_files(varied):
        blended |= varied
    return [case for case in cases if case not in blended], [case for case in cases if case in blended]


def real_values(blended: Sequence[Case], point_of: Callable[[int], Point]) -> set[int]:
    """Return the values from which these masks were blended."""
    pixels = {value: count for value, count in pixels_by_value(blended).items() if isinstance(value, int)}
    standing = _standing_out(blended)
    large = {value for value in pixels if value in standing.large}
    # JPEG noise around low ids gives the neighboring ids, so only their areas tell.
    are_ids = len(large) > 1 and max(large) <= MANY_VALUES and len(point_of(0)) == 1
    if are_ids and all(case.facts.lossy for case in blended):
        return large
    peaks = _peaks(pixels, standing, point_of)
    real = set(peaks)
    for value in peaks.keys() - standing.large - standing.solid:
        others = [point for other, point in peaks.items() if other != value]
        ends = [pair for pair in combinations(others, 2) if is_mixture(peaks[value], *pair)]
        # A class that lies between two others must show that it is more than their border.
        if ends and (value not in standing.prominent or _is_mirrored(value, ends, blended, point_of)):
            real.remove(value)
    return real - _steps_of_a_border({value: peaks[value] for value in real}, large, pixels)


def _steps_of_a_border(real: dict[int, Point], large: set[int], pixels: dict[int, int]) -> set[int]:
    """Return the values such as 64, 128 and 192 that shrinking by a whole factor leaves between two classes.

    Each is about as common as its opposite, and none fills much of any mask.
    """
    for start, end in combinations(large & real.keys(), 2):
        steps = {value for value in real.keys() - large if is_mixture(real[value], real[start], real[end])}
        counts = [pixels[value] for value in sorted(steps)]
        is_symmetric = all(one <= 2 * opposite for one, opposite in zip(counts, reversed(counts)))
        if len(steps) >= _FEWEST_STEPS and is_symmetric and max(counts) <= _SPREAD_OF_STEPS * min(counts):
            return steps
    return set()


def _peaks(pixels: dict[int, int], standing: _Standing, point_of: Callable[[int], Point]) -> dict[int, Point]:
    """Return the values that tower over their neighbors, or that cover areas of their own beside them."""
    by_area = sorted(pixels, key=lambda value: (-pixels[value], value))
    counts = {point_of(value): pixels[value] for value in by_area}
    radius = _NEAR * max(map(max, counts), default=0)
    peaks: dict[int, Point] = {}
    are_close_ids = False
    for value in filter(standing.leading.__contains__, by_area):
        point = point_of(value)
        if any(_distance(point, other) <= radius for other in peaks.values()):
            is_peak = value in standing.solid or (are_close_ids and value in standing.large)
            are_close_ids = are_close_ids or is_peak
        else:
            is_peak = value in standing.large or _is_spike(point, counts, radius)
        if is_peak:
            peaks[value] = point
    return peaks


def _standing_out(blended: Sequence[Case]) -> _Standing:
    standing = _Standing()
    for case in blended:
        for pixels, size in _masks(case):
            rarer = size
            for rank, (value, count) in enumerate(pixels.most_common(_LEADING), 1):
                if count < _FEWEST_PIXELS:
                    break
                rarer -= count
                has_band = len(pixels) - rank >= _BAND_VALUES
                standing.leading.add(value)
                if count >= _MUCH * size:
                    standing.large.add(value)
                if has_band and count >= _BAND_SHARE * rarer:
                    standing.prominent.add(value)
                if count >= rarer and not case.facts.lossy and (has_band or count >= _MUCH * size):
                    standing.solid.add(value)
    return standing


def _distance(point: Point, other: Point) -> int:
    return max(abs(ours - theirs) for ours, theirs in zip(point, other))


def _is_spike(point: Point, counts: dict[Point, int], radius: float) -> bool:
    """True if the point is the commonest around, and far commoner than all but its closest neighbors."""
    own = counts[point]
    # The commonest values come first, and settle it for most points.
    for other, count in counts.items():
        if _SPIKE * count <= own:
            break
        distance = _distance(point, other)
        if distance <= 2 * radius and (count > own or distance > radius):
            return False
    return True


def has_many_shades(points: Sequence[Point]) -> bool:
    """True if a good part of these colors, commonest first, look like a commoner one."""
    points = points[:_LEADING]
    radius = 1.5 * _NEAR * max(map(max, points), default=0)
    shades = [p for i, p in enumerate(points) if any(_distance(p, other) <= radius for other in points[:i])]
    # Dark colors may be ids in one channel.
    return max(map(max, points), default=0) > MANY_VALUES and len(shades) >= max(4, len(points) / 3)


def is_mixture(point: Point, start: Point, end: Point) -> bool:
    """True if a point lies between two others, to within the noise of resizing."""
    length = math.dist(start, end)
    to_start, to_end = math.dist(start, point), math.dist(point, end)
    return max(to_start, to_end) < length and to_start + to_end < (1 + _DETOUR) * length


def _is_mirrored(
    value: int, ends: Sequence[tuple[Point, Point]], blended: Sequence[Case], point_of: Callable[[int], Point]
) -> bool:
    """True if the opposite mixture is as common in mask after mask, as resizing by a whole factor leaves."""
    point = point_of(value)
    images = [tuple(low + high - own for low, high, own in zip(*pair, point)) for pair in ends]
    images = [image for image in images if _distance(image, point) > 2]
    holders = [case for case in blended if value in case.unexplained][:_COMPARED_CASES]
    mirrored = 0
    for case in holders:
        own = case.unexplained[value]
        alike = [v for v, count in case.unexplained.items() if abs(count - own) <= _MIRROR_TOLERANCE * own]
        points = [point_of(other) for other in alike if isinstance(other, int)]
        if any(_distance(other, image) <= 1 for other in points for image in images):
            mirrored += 1
    return mirrored > _MOST * len(holders)
