"""Finds what no repair may merge into a class: a value that fills an area of its own, and a photograph.

The facts hold no pixels, so an area is told from a border by its count. Where both fit, it is an area.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from labelguard._base.wording import inflected, listed
from labelguard._meaning.advice import subject
from labelguard._meaning.evidence import Case, Evidence, count_files, label_paths, make_cause, ordered
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

Point = tuple[float, ...]
"""A gray level on a scale to 255, or a color as its channels."""

MIN_AREA = 16
"""Fewer pixels of one value in one mask are a speck."""
_TOWERS = 6
"""An area has so many times the pixels of the values that blending invented."""
_OUTLINE = 6
"""The outline of a compact shape is at most so many times its side."""
_ROUNDING = 1.5
_NOISE = 16
_MANY_SHADES = 16
_PHOTO_VALUES = 64
_PHOTO_LEADING = 8
_PHOTO_MAX_LEADING_SHARE = 0.3
_PHOTO_MIN_AREA_SHARE = 0.15


def pixels_of_each_mask(case: Case) -> Iterator[Counter[Value]]:
    """Yield the pixels of each unexplained value, for each mask of the case."""
    for _, facts in case.group.members:
        pixels: Counter[Value] = Counter()
        for column, (value, count) in enumerate(zip(case.current or (), facts.counts)):
            if column not in case.closed and value in case.unexplained:
                pixels[value] += count
        yield pixels


def split_off_areas(
    evidence: Evidence, cases: Sequence[Case], levels: Sequence[float]
) -> dict[Case, set[Value]]:
    """Return the blended masks in which values off these sorted levels fill areas, with those values."""
    held = {}
    for case in cases:
        by_mask = [_filling_areas(case, pixels, levels) for pixels in pixels_of_each_mask(case)]
        if any(by_mask):
            held[evidence.split_off(case, list(map(bool, by_mask)))] = set().union(*by_mask)
    return held


def _filling_areas(case: Case, pixels: Counter[Value], levels: Sequence[float]) -> set[Value]:
    # JPEG noise on 0 and 1 comes in flat patches of 2.
    if case.facts.lossy and levels[-1] <= 1:
        return set()
    scale = 1 if 1 < levels[-1] <= 255 else 255 / levels[-1]
    real: list[Point] = [(scale * level,) for level in levels]
    values: dict[Point, Value] = {(scale * float(v),): v for v in pixels if not isinstance(v, str)}
    by_point = {point: pixels[value] for point, value in values.items()}
    return {values[point] for point in areas_among(by_point, real, len(case.facts.shape))}


def areas_among(pixels: Mapping[Point, int], real: Collection[Point], n_axes: int) -> list[Point]:
    """Return the shades of one mask that have too many pixels for noise or for a border."""
    if all(count < MIN_AREA or point in real for point, count in pixels.items()):
        return []
    depths = {point: min(_distance(point, other) for other in real) for point in pixels}
    levels = _own_levels(pixels, real)
    shades = {point: n for point, n in pixels.items() if depths[point] > 0 and point not in levels}
    least: float = MIN_AREA
    if len(shades) > 2:
        # A straight border has one shade all along.
        objects = sum(sorted(pixels[level] for level in levels)[:-1])
        least = max(least, _OUTLINE * objects ** (1 - 1 / n_axes))
    return [
        point
        for point, count in shades.items()
        if count >= least and depths[point] > _ROUNDING and _towers(point, shades, depths.__getitem__, real)
    ]


def _distance(point: Point, other: Point) -> float:
    return max(abs(ours - theirs) for ours, theirs in zip(point, other))


def _own_levels(pixels: Mapping[Point, int], real: Collection[Point]) -> set[Point]:
    """Return what stands for each real value in this mask: itself, or an off-black that takes its place."""
    levels = set()
    for level in real:
        near = [point for point in pixels if _distance(point, level) <= _NOISE]
        if near:
            commonest = max(near, key=pixels.__getitem__)
            is_replaced = pixels[commonest] > _TOWERS * pixels.get(level, 0)
            levels.add(commonest if is_replaced else level)
    return levels


def _towers(
    point: Point, shades: Mapping[Point, int], depth_of: Callable[[Point], float], real: Collection[Point]
) -> bool:
    """True if the shade is far commoner than those that blending would make about as common."""
    count, depth = shades[point], depth_of(point)
    others = {other: n for other, n in shades.items() if other != point}
    if any(2 * n > count and _are_opposite(point, other, real) for other, n in others.items()):
        return False
    if len(shades) <= 2:
        return True
    # Noise thins out away from the real values, and JPEG spreads an area over its neighbors.
    if depth > _NOISE:
        apart = {other: n for other, n in others.items() if _distance(point, other) > 2}
        rivals = [n for other, n in apart.items() if depth_of(other) > _NOISE]
    else:
        rivals = [n for other, n in others.items() if depth_of(other) >= depth - _ROUNDING]
    rivals.sort(reverse=True)
    # The commonest rivals may be areas too.
    if len(shades) >= _MANY_SHADES and depth > _NOISE:
        del rivals[:2]
    return count > _TOWERS * max(rivals, default=0)


def _are_opposite(point: Point, other: Point, real: Collection[Point]) -> bool:
    """True for two shades such as 64 and 191, which lie on either side of one border."""
    total = tuple(ours + theirs for ours, theirs in zip(point, other))
    sums = (tuple(a + b for a, b in zip(start, end)) for start in real for end in real if start < end)
    return any(_distance(total, both) <= _ROUNDING for both in sums)


def photographs(evidence: Evidence) -> list[Case]:
    """Return the masks that hold a gray photograph, if they are a minority."""
    photos = [case for case in evidence.cases if _is_photograph(case)]
    if 2 * count_files(photos) < count_files(evidence.cases):
        return photos
    return []


def _is_photograph(case: Case) -> bool:
    """True if much of the mask, beside one background, is spread over many values of which none prevails."""
    if len(case.unexplained) <= _PHOTO_VALUES:
        return False
    background, *rest = sorted(case.unexplained.values(), reverse=True)
    area = sum(rest)
    is_spread = sum(rest[:_PHOTO_LEADING]) < _PHOTO_MAX_LEADING_SHARE * area
    return is_spread and area > _PHOTO_MIN_AREA_SHARE * (area + background)


def leave_values(evidence: Evidence, held: Mapping[Case, Collection[Value]]) -> Cause:
    """Return the cause for values beside the classes that may be a class of their own."""
    cases = list(held)
    values = ordered({value for own in held.values() for value in own})
    message = (
        f"{subject(evidence, cases)} {listed(values)} beside the classes: "
        f"{listed(sorted(label_paths(cases)), 3)}. That may be a class of its own, so `fix` does not guess."
    )
    template = "Correct <it|them> in your annotation tool, or leave <it|them> out with `exclude`."
    advice = [inflected(template, count_files(cases))]
    # `--map` takes stored values, and these may be decoded ones.
    if not evidence.survey.dataset.probed and all(case.facts.decoded is None for case in cases):
        advice.append(
            f"Once you know which class {values[0]} should be, "
            f"`labelguard fix --map {values[0]}=CLASS` changes it in every mask."
        )
    return make_cause("stray", cases, message, advice)


def leave_photographs(evidence: Evidence, cases: Sequence[Case]) -> Cause:
    """Return the cause for photographs among the masks."""
    opening = subject(evidence, cases, "<looks like a photograph|look like photographs>")
    message = f"{opening}: {listed(sorted(label_paths(cases)), 3)}."
    template = "Put the right <mask|masks> back, or leave <it|them> out with `exclude`."
    return make_cause("stray", cases, message, [inflected(template, count_files(cases))])


def marks_an_area(facts: LabelFacts) -> bool:
    """True if more than a speck of a mask has another value than its commonest."""
    return sum(facts.counts) - max(facts.counts, default=0) >= MIN_AREA
