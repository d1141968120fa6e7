"""Finds the levels that blended gray masks were made from, where those settle each pixel's class."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from statistics import median

from labelguard._meaning.evidence import Case, Evidence, count_files, pixels_by_value
from labelguard._model.facts import NEARLY_WHOLE, MaskFacts
from labelguard._model.value_map import Value
from labelguard._survey.palettes import shown_colors

REAL_FACTOR = 6
"""A value with so many times the pixels of the typical invented one is real."""
_MIN_FILLED_SHARE = 0.2
"""A class fills areas if it has this share of the pixels that lie between whole numbers."""
_MAX_UNIT_OVERSHOOT = 4
"""Blending 0 and 1 is taken to give no higher value than this."""
_WHITE = 255
_MAX_FAINT_SHARE = 0.01
"""The most that one invented value covers of a mask that is too faintly blended to show a ramp."""
_MIN_LEVEL_GAP = 40
_MAX_DOUBTFUL_SHARE = 0.002
"""Of the pixels of the smaller of two levels, so many may lie about midway between them."""


def near_whole(case: Case) -> Counter[Value]:
    """Return how many of the case's pixels lie at or near each whole number."""
    pixels: Counter[Value] = Counter()
    if not case.facts.complete:
        for _, facts in case.group.members:
            if isinstance(facts, MaskFacts):
                pixels.update(dict(facts.near_whole))
        return pixels
    for value, count in case.unexplained.items():
        if not isinstance(value, str) and abs(value - round(value)) <= NEARLY_WHOLE:
            pixels[round(value)] += count
    return pixels


def _numbers(cases: Iterable[Case]) -> dict[float, int] | None:
    """Return the pixels of each value, or None if one is not a number."""
    pixels: Counter[Value] = Counter()
    for case in cases:
        held = case.unexplained
        if any(isinstance(value, str) for value in held):
            return None
        # Splines leave hardly a value whole, and an incomplete record lists too few of the others.
        if any(isinstance(value, float) for value in held):
            wholes = near_whole(case)
            held = {v: n for v, n in held.items() if abs(float(v) - round(float(v))) > NEARLY_WHOLE} | wholes
        pixels.update(held)
    return {float(value): count for value, count in pixels.items()}


def binary_threshold(evidence: Evidence, cases: list[Case]) -> float | None:
    """Return the threshold that undoes the blending, if the masks were made from 0 and one other value."""
    if evidence.n_classes != 2 or not evidence.loader_keeps_values:
        return None
    pixels = _numbers(cases)
    if not pixels or 0 not in pixels:
        return None
    if max(pixels) <= _MAX_UNIT_OVERSHOOT:
        return 0.5 if _is_0_and_1(pixels, cases) else None
    foreground = _foreground(pixels)
    if foreground is None or _has_third_value(evidence, pixels, foreground):
        return None
    if any(case.facts.lossy for case in cases) and _has_lone_gray(pixels, foreground):
        return None
    return foreground / 2


def _is_0_and_1(pixels: Mapping[float, int], cases: list[Case]) -> bool:
    """True if 1 fills areas, as it does not in an image that was scaled to it, and no higher value does."""
    ones = pixels.get(1, 0)
    overshoot = sum(count for value, count in pixels.items() if value > 1.5)
    area = sum(case.n_files * math.prod(case.facts.shape) for case in cases)
    return overshoot < ones / 4 and ones > _MIN_FILLED_SHARE * (area - pixels[0] - ones)


def _foreground(pixels: Mapping[float, int]) -> float | None:
    """Return the value that the foreground had before the blending, or None if nothing shows it."""
    highest = max(pixels)
    high = {value: count for value, count in pixels.items() if value >= 0.4 * highest}
    commonest = max(high, key=high.__getitem__)
    fills_areas = high[commonest] > sum(high.values()) / 2
    # A thin line hardly ever keeps its full brightness, so it takes a flat area to overrule white.
    if 0.9 * _WHITE < highest <= _WHITE:
        is_other = fills_areas and 0.8 * highest < commonest <= 0.9 * _WHITE
        return commonest if is_other else _WHITE
    stands_out = high[commonest] > REAL_FACTOR * median(high.values())
    if fills_areas or (stands_out and commonest > 0.7 * highest):
        return commonest
    return None


def _has_third_value(evidence: Evidence, pixels: Mapping[float, int], foreground: float) -> bool:
    """True if the masks seem to have a real value besides 0 and `foreground`."""
    between = [count for value, count in pixels.items() if 0.15 * foreground < value < 0.85 * foreground]
    bright = sum(count for value, count in pixels.items() if value >= 0.85 * foreground)
    typical = median(between or [0])
    # Resizing a thin line repeats the few weights of its filter, but no one of them prevails.
    if max(between, default=0) > max(REAL_FACTOR * typical, bright / 10, sum(between) / 5):
        return True
    # Beside a real class 1, the high value is void. Noise gives the high value a neighbor too.
    noise = pixels.get(2, 0) + pixels.get(3, 0) + pixels.get(foreground - 1, 0) + typical
    if pixels.get(1, 0) > REAL_FACTOR * noise:
        return True
    return any({1, foreground} <= case.unexplained.keys() for case in evidence.sound)


def _has_lone_gray(pixels: Mapping[float, int], foreground: float) -> bool:
    """True if some tenth of the way to the foreground has far more pixels than others on both its sides.

    JPEG spreads a third class over so many values that none of them stands out.
    """
    tenths = [0] * 10
    for value, count in pixels.items():
        if 0 <= value < foreground:
            tenths[int(10 * value / foreground)] += count
    least = sum(count for value, count in pixels.items() if value >= 0.85 * foreground) / 10
    return any(
        tenths[i] > max(least, REAL_FACTOR * min(tenths[:i]), REAL_FACTOR * min(tenths[i + 1 :]))
        for i in range(2, 8)
    )


def faintly_blended(evidence: Evidence, blended: list[Case], threshold: float) -> list[Case]:
    """Return the other masks that the same blending has touched, though too lightly to show a ramp."""
    if threshold <= 1:
        return []
    taken = set(blended)
    foreground = 2 * threshold
    # Where blending is the exception, a gray speck is more likely a slip of another kind.
    is_common = count_files(blended) > evidence.few_files
    has_lossy = any(case.facts.lossy for case in blended)
    found = []
    for case in evidence.cases:
        others = {value: n for value, n in case.unexplained.items() if value not in (0, foreground)}
        if case in taken or case.true_ids or not others or shown_colors(case.group):
            continue
        # The other JPEGs are blended, so in one that is legal, 1 is noise on a blank mask.
        if case.facts.lossy and has_lossy:
            found.append(case)
            continue
        if not all(isinstance(value, int) and 0 < value <= _WHITE for value in others):
            continue
        if not is_common or max(others.values()) > _MAX_FAINT_SHARE * sum(case.pixels):
            continue
        # One value alone may be a small object: on black in another encoding, or as class 1 beside void.
        if len(others) > 1 or (foreground in case.unexplained and 1 not in others):
            found.append(case)
    return found


def separate_levels(evidence: Evidence, cases: list[Case]) -> list[int] | None:
    """Return a gray level for each of three or more classes, if every value stays close to one of them.

    Noise from compression does. Smoothing does not, and takes a border through the levels in between.
    """
    if evidence.n_classes < 3 or not evidence.loader_keeps_values or evidence.config.ignore_index:
        return None
    if not all(isinstance(value, int) and 0 <= value <= _WHITE for value in pixels_by_value(evidence.cases)):
        return None
    pixels = {int(value): count for value, count in pixels_by_value(evidence.cases).items()}
    levels: list[int] = []
    for value in sorted(pixels, key=pixels.__getitem__, reverse=True):
        if len(levels) < evidence.n_classes and all(abs(value - level) >= _MIN_LEVEL_GAP for level in levels):
            levels.append(value)
    levels.sort()
    if len(levels) < evidence.n_classes or not _are_only_peaks(pixels, levels):
        return None
    # A lossless mask off the levels, such as one of plain ids, follows another numbering.
    taken = set(cases)
    if any(case.unexplained.keys() - {*levels} for case in evidence.cases if case not in taken):
        return None
    return levels


def _are_only_peaks(pixels: Mapping[int, int], levels: list[int]) -> bool:
    """True if next to no pixels lie midway between these sorted levels, or far beyond them."""
    for low, high in pairwise(levels):
        middle, margin = (low + high) / 2, (high - low) / 8
        doubtful = sum(count for value, count in pixels.items() if abs(value - middle) <= margin)
        if doubtful > _MAX_DOUBTFUL_SHARE * min(pixels[low], pixels[high]):
            return False
    reach = range(levels[0] - _MIN_LEVEL_GAP, levels[-1] + _MIN_LEVEL_GAP)
    beyond = sum(count for value, count in pixels.items() if value not in reach)
    return beyond <= _MAX_DOUBTFUL_SHARE * min(pixels[level] for level in levels)
