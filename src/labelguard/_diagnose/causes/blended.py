"""Many rare values between a few common ones, invented by resizing, anti-aliasing or JPEG."""

import math
from bisect import bisect
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, pairwise
from statistics import median

from labelguard._diagnose.advice import CRASH, by_fix, by_setting, subject
from labelguard._diagnose.evidence import (
    Case,
    Evidence,
    count_files,
    illegal_values,
    make_cause,
    pixels_by_value,
)
from labelguard._model.results import Cause
from labelguard._model.value_map import Status, Value, unpack
from labelguard._survey.palettes import shown_colors

_REAL_FACTOR = 6
"""A value with so many times the pixels of the typical invented one is real."""
_MIN_RAMP_VALUES = 3
_MAX_RAMP_SHARE = 0.4
_MIN_BLENDED_COLORS = 8
_MAX_BLENDED_COLOR_SHARE = 0.2
_MIN_VALUES_AGAINST_BLENDING = 4
"""A mask with so many of the invented values and no ramp suggests that they are real classes."""
_ROUNDING = 2
_MAX_DETOUR = 0.1
_MAX_UNIT_OVERSHOOT = 4
"""Blending 0 and 1 is taken to give no higher value than this."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks:
        return
    faulty = evidence.faulty
    lossy = [case for case in faulty if case.facts.lossy]
    lossless = [case for case in faulty if not case.facts.lossy]
    smoothed = _smoothed_cases(evidence, lossless)
    cases = lossy + smoothed
    if not cases:
        return

    origin = "JPEG compression"
    if smoothed:
        origin = "resizing, smoothing or JPEG compression"
    message = f"{subject(evidence, cases)} values that {origin} invented along class borders."
    threshold = None
    if all(map(_holds_intensities, cases)):
        threshold = _binary_threshold(evidence, cases)
    if threshold is None:
        message += " The loss crashes on the illegal ones, and the legal ones mark the wrong class."
        if evidence.survey.dataset.probed:
            advice = ["In the loader, resize and rotate masks with nearest-neighbor."]
        else:
            advice = ["Make the masks again from their source, as PNG and with nearest-neighbor resizing."]
        evidence.set_aside(cases)
    else:
        message += f" {CRASH}"
        advice = _advise_threshold(evidence, threshold)
        _apply_threshold(evidence, cases, threshold)
    yield make_cause("blended", cases, message, advice)


def _holds_intensities(case: Case) -> bool:
    """False for palette indices that are not their own gray levels: a threshold would cut them anywhere."""
    colors = shown_colors(case.group)
    if case.true_ids or not colors:
        return True
    return [unpack(color) for color in colors] == [(index, index, index) for index in case.group.stored]


def _advise_threshold(evidence: Evidence, threshold: float) -> list[str]:
    if threshold > 1:
        threshold = int(threshold)
    return [
        *by_fix(evidence, f"Make values above {threshold} class 1, and the rest class 0"),
        *by_setting(evidence, "or, if your loader does that", threshold=threshold),
    ]


def _apply_threshold(evidence: Evidence, cases: list[Case], threshold: float) -> None:
    for case in cases:
        case.threshold = threshold
        table = {value: 1 if float(value) > threshold else 0 for value in case.unexplained}
        evidence.repair([case], table, "blended")


def _smoothed_cases(evidence: Evidence, faulty: list[Case]) -> list[Case]:
    """Return those of the faulty masks whose values show blending."""
    if evidence.config.read_as == "color":
        return [case for case in faulty if _has_blended_colors(case)]
    cases = [case for case in faulty if has_ramp(case.unexplained, case.illegal) or _has_many_fractions(case)]
    invented = illegal_values(cases)
    has_few_values = len(pixels_by_value(cases)) <= evidence.n_classes + 2
    if has_few_values and all(isinstance(value, int) for value in invented):
        return []
    taken = set(cases)
    without_ramp = [case for case in faulty if case not in taken and case.illegal <= invented]
    return _weigh_ramps(cases, without_ramp)


def _weigh_ramps(with_ramp: list[Case], without_ramp: list[Case]) -> list[Case]:
    """Return the blended masks, given those with a ramp and those that hold its values without one.

    Small real classes look like a ramp in some masks. Blending does in nearly all that hold its values.
    """
    against = [case for case in without_ramp if len(case.illegal) >= _MIN_VALUES_AGAINST_BLENDING]
    if count_files(against) > count_files(with_ramp) / 2:
        return []
    if count_files(without_ramp) >= count_files(with_ramp):
        return with_ramp
    return with_ramp + [case for case in without_ramp if len(case.illegal) > 1]


def _has_blended_colors(case: Case) -> bool:
    """True if the mask's unknown colors cover little area, and are many or lie between two known ones."""
    area = sum(case.unexplained[color] for color in case.illegal)
    if area >= _MAX_BLENDED_COLOR_SHARE * sum(case.pixels):
        return False
    if len(case.illegal) >= _MIN_BLENDED_COLORS:
        return True
    known = [unpack(int(color)) for color in case.unexplained.keys() - case.illegal]
    mixtures = (
        any(_is_between(unpack(int(color)), *ends) for ends in combinations(known, 2))
        for color in case.illegal
    )
    return all(mixtures)


def _is_between(color: tuple[int, ...], start: tuple[int, ...], end: tuple[int, ...]) -> bool:
    """True if a color is a mixture of two others, to within rounding, and is close to neither."""
    legs = math.dist(start, color), math.dist(color, end)
    return min(legs) > _ROUNDING and sum(legs) - math.dist(start, end) < _MAX_DETOUR


def _has_many_fractions(case: Case) -> bool:
    """True if the mask has more fractions than its facts can list, on a minority of its pixels.

    Incomplete facts keep too few of them to show a ramp.
    """
    omitted = sum(pixels for status, _, pixels in case.facts.omitted if status == Status.NON_INTEGER)
    return 0 < omitted < 0.5 * sum(case.facts.counts)


def has_ramp(pixels: Mapping[Value, int], doubtful: Collection[Value]) -> bool:
    """True if rare values among the `doubtful` ones fill the gap between two neighboring real values."""
    counts = {value: pixels[value] for value in doubtful if not isinstance(value, str)}
    if len(counts) < _MIN_RAMP_VALUES:
        return False
    limit = _REAL_FACTOR * median(counts.values())
    rare = sorted(value for value, count in counts.items() if count < limit)
    if sum(counts[value] for value in rare) > _MAX_RAMP_SHARE * sum(pixels.values()):
        return False
    real = sorted(value for value in pixels.keys() - set(rare) if not isinstance(value, str))
    for low, high in pairwise(real):
        inside = rare[bisect(rare, low) : bisect(rare, high)]
        if len(inside) >= _MIN_RAMP_VALUES and inside[0] < (low + high) / 2 < inside[-1]:
            return True
    return False


def _binary_threshold(evidence: Evidence, cases: list[Case]) -> float | None:
    """Return the threshold that undoes the blending, if the masks were made from 0 and one other value."""
    if evidence.n_classes != 2 or not evidence.loader_keeps_values:
        return None
    by_value = pixels_by_value(cases)
    pixels = {float(value): count for value, count in by_value.items() if not isinstance(value, str)}
    if len(pixels) < len(by_value) or 0 not in pixels:
        return None
    highest = max(pixels)
    if highest <= _MAX_UNIT_OVERSHOOT:
        overshoot = sum(count for value, count in pixels.items() if value > 1.5)
        if overshoot < pixels.get(1, 0) / 4:
            return 0.5
        return None
    high_values = [value for value in pixels if value >= 0.4 * highest]
    foreground = max(high_values, key=pixels.__getitem__)
    if _has_third_value(evidence, pixels, foreground):
        return None
    return foreground / 2


def _has_third_value(evidence: Evidence, pixels: Mapping[float, int], foreground: float) -> bool:
    """True if the masks seem to have a real value besides 0 and `foreground`."""
    between = [count for value, count in pixels.items() if 0.15 * foreground < value < 0.85 * foreground]
    typical = median(between or [0])
    if any(count > _REAL_FACTOR * typical and count > pixels[foreground] / 10 for count in between):
        return True
    # Beside a real class 1, the high value is void.
    if pixels.get(1, 0) > _REAL_FACTOR * (pixels.get(2, 0) + pixels.get(3, 0) + typical):
        return True
    return any({1, foreground} <= case.unexplained.keys() for case in evidence.sound)
