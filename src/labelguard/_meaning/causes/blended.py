"""Many rare values between a few common ones, invented by resizing, anti-aliasing or JPEG."""

import math
from bisect import bisect
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, pairwise
from statistics import median

from labelguard._base.wording import listed
from labelguard._meaning.advice import CRASH, by_fix, by_setting, subject
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    illegal_values,
    make_cause,
    pixels_by_value,
)
from labelguard._meaning.levels import (
    REAL_FACTOR,
    binary_threshold,
    faintly_blended,
    near_whole,
    separate_levels,
)
from labelguard._meaning.palettes import declared_colors
from labelguard._meaning.regions import leave_photographs, leave_values, photographs, split_off_areas
from labelguard._model.results import Cause
from labelguard._model.value_map import Status, Value, unpack
from labelguard._survey.palettes import shown_colors

_MIN_RAMP_VALUES = 3
_MAX_RAMP_SHARE = 0.4
_MIN_BLENDED_COLORS = 8
_MAX_BLENDED_COLOR_SHARE = 0.2
_MIN_VALUES_AGAINST_BLENDING = 4
"""A mask with so many of the invented values and no ramp suggests that they are real classes."""
_ROUNDING = 2
_MAX_DETOUR = 0.1
_MIN_SECOND_SHARE = 0.1
_MIN_SIXTEENTHS = 6
_MIN_GRAYS_OF_LINES = 32
_PIXELS_PER_GRAY = 4
_NOISE = 16


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks:
        return
    if photos := [case for case in photographs(evidence) if case.illegal]:
        yield leave_photographs(evidence, photos)
        evidence.set_aside(photos)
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
    invented = f"values that {origin} invented along class borders."
    if all(map(_holds_intensities, cases)):
        if (threshold := binary_threshold(evidence, cases)) is not None:
            cases += faintly_blended(evidence, cases, threshold)
            yield from _undo(evidence, cases, invented, threshold, [])
            return
        if levels := separate_levels(evidence, cases):
            yield from _undo(evidence, cases, invented, None, levels)
            return
    message = (
        f"{subject(evidence, cases)} {invented} "
        "The loss crashes on the illegal ones, and the legal ones mark the wrong class."
    )
    if evidence.survey.dataset.probed:
        advice = ["In the loader, resize and rotate masks with nearest-neighbor."]
    else:
        advice = ["Make the masks again from their source, as PNG and with nearest-neighbor resizing."]
        advice += _snap_to_ids(evidence, cases)
    evidence.set_aside(cases)
    yield make_cause("blended", cases, message, advice)


def _snap_to_ids(evidence: Evidence, cases: list[Case]) -> list[str]:
    """Have masks that are read as colors snapped, if `fix` is to write ids. Return the advice to do so."""
    in_color = [case for case in cases if case.group.channels > 2]
    if evidence.config.read_as != "color" or not in_color:
        return []
    if evidence.applies_config:
        for case in in_color:
            case.snap_to = declared_colors(evidence)
    command = evidence.commands.fix(also=["--apply-config"])
    return (
        ["Or write ids, each pixel with the class of the nearest color:", f"  {command}"] if command else []
    )


def _undo(
    evidence: Evidence, cases: list[Case], invented: str, threshold: float | None, levels: list[int]
) -> Iterator[Cause]:
    """Repair by the threshold or else by the levels, except the masks in which another value fills areas."""
    real = levels if threshold is None else [0, 2 * threshold]
    held = split_off_areas(evidence, cases, real)
    if cases := [case for case in cases if case not in held]:
        if threshold is None:
            advice = by_fix(evidence, f"Move each value to the nearest of {listed(levels, 8)}")
            _move_to_levels(evidence, cases, levels)
        else:
            advice = _advise_threshold(evidence, threshold)
            _apply_threshold(evidence, cases, threshold)
        yield make_cause("blended", cases, f"{subject(evidence, cases)} {invented} {CRASH}", advice)
    if held:
        yield leave_values(evidence, held)
        evidence.set_aside(held)


def _move_to_levels(evidence: Evidence, cases: list[Case], levels: list[int]) -> None:
    """Replace each value with the nearest level, and leave the numbering of those to later causes."""
    nearest = [min(levels, key=lambda level: abs(level - value)) for value in range(256)]
    for case in cases:
        values = [
            value if column in case.closed else nearest[int(value)]
            for column, value in enumerate(case.current or ())
        ]
        evidence.replace_values(case, values, "blended")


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
    cases = [case for case in faulty if _shows_blending(evidence, case)]
    invented = illegal_values(cases)
    has_few_values = len(pixels_by_value(cases)) <= evidence.n_classes + 2
    is_noise = evidence.n_classes == 2 and any(map(_has_noise_at_both_ends, cases))
    if has_few_values and not is_noise and all(isinstance(value, int) for value in invented):
        return []
    taken = set(cases)
    without_ramp = [case for case in faulty if case not in taken and case.illegal <= invented]
    return _weigh_ramps(cases, without_ramp)


def _shows_blending(evidence: Evidence, case: Case) -> bool:
    """True if a mask's own values look blended."""
    if has_ramp(case.unexplained, case.illegal) or _has_many_fractions(case) or _is_resampled(case):
        return True
    if evidence.n_classes != 2:
        return False
    return _has_noise_at_both_ends(case) or _has_sixteenths(case) or _has_soft_lines(case)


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


def _is_resampled(case: Case) -> bool:
    """True if the mask has many fractions, but most of its pixels lie at or near a few whole numbers."""
    fractions = [value for value in case.illegal if isinstance(value, float)]
    if len(fractions) < _MIN_RAMP_VALUES:
        return False
    area = case.n_files * math.prod(case.facts.shape)
    wholes = near_whole(case)
    between = area - wholes.total()
    if len(wholes) < 2 or between > _MAX_RAMP_SHARE * area:
        return False
    # An image with an empty background is near 0 too, but fills no area with another whole number.
    second = wholes.most_common(2)[1][1]
    largest_fraction = max(case.unexplained[value] for value in fractions)
    return second > _MIN_SECOND_SHARE * between and (largest_fraction < second or not case.facts.complete)


def _has_many_fractions(case: Case) -> bool:
    """True if the mask has more fractions than its facts can list, on a minority of its pixels.

    Incomplete facts keep too few of them to show a ramp.
    """
    omitted = sum(pixels for status, _, pixels in case.facts.omitted if status == Status.NON_INTEGER)
    return 0 < omitted < 0.5 * sum(case.facts.counts)


def _has_noise_at_both_ends(case: Case) -> bool:
    """True if black and white each have a few rare neighbors, as in a PNG that was a good JPEG before."""
    pixels = case.unexplained
    dark = [pixels[value] for value in range(1, _NOISE) if value in pixels]
    bright = [pixels[value] for value in range(256 - _NOISE, 255) if value in pixels]
    if not dark or not bright or len(dark) + len(bright) + 2 != len(pixels):
        return False
    return 1 in pixels and 254 in pixels and sum(dark) < pixels.get(0, 0) and max(bright) < pixels.get(255, 0)


def _has_soft_lines(case: Case) -> bool:
    """True for lines on black that are so thin that resizing has left them no flat area of white.

    They hold many grays of a few pixels each. Numbered objects would hold every value up to the highest.
    """
    grays = {value: n for value, n in case.unexplained.items() if isinstance(value, int) and 0 < value <= 255}
    if len(grays) < _MIN_GRAYS_OF_LINES or len(grays) + 1 != len(case.unexplained):
        return False
    counts = list(grays.values())
    is_scattered = len(grays) < 0.9 * max(grays) and median(counts) <= _PIXELS_PER_GRAY * case.n_files
    is_uneven = max(counts) > 2 * min(counts)
    return is_scattered and is_uneven and max(grays) > 200 and 10 * sum(counts) < case.unexplained.get(0, 0)


def _has_sixteenths(case: Case) -> bool:
    """True if a mostly black mask holds many sixteenths of white, as linear resizing by two leaves them."""
    pixels = case.unexplained
    if len(pixels) < _MIN_SIXTEENTHS + 2 or 2 * pixels.get(0, 0) < sum(pixels.values()):
        return False
    in_steps = all(isinstance(value, int) and value % 16 in (0, 15) for value in pixels)
    return in_steps and 128 < max(map(int, pixels)) <= 255


def has_ramp(pixels: Mapping[Value, int], doubtful: Collection[Value]) -> bool:
    """True if rare values among the `doubtful` ones fill the gap between two neighboring real values."""
    counts = {value: pixels[value] for value in doubtful if not isinstance(value, str)}
    if len(counts) < _MIN_RAMP_VALUES:
        return False
    limit = REAL_FACTOR * median(counts.values())
    rare = sorted(value for value, count in counts.items() if count < limit)
    if sum(counts[value] for value in rare) > _MAX_RAMP_SHARE * sum(pixels.values()):
        return False
    real = sorted(value for value in pixels.keys() - set(rare) if not isinstance(value, str))
    for low, high in pairwise(real):
        inside = rare[bisect(rare, low) : bisect(rare, high)]
        if len(inside) >= _MIN_RAMP_VALUES and inside[0] < (low + high) / 2 < inside[-1]:
            return True
    return False
