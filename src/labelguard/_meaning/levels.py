"""Finds from their areas the levels that blended masks were drawn in."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations

from labelguard._meaning.areas import filling_areas
from labelguard._meaning.blending import LARGE_SHARE, Areas, find_blended
from labelguard._meaning.color_tables import declared_colors
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, count_files, files_by_value, larger_than_specks, marks_an_area
from labelguard._model.choices import Assumption, Choice
from labelguard._model.facts import AreaFacts
from labelguard._model.levels import AREA_PIXELS, SAME_LEVEL, WHITE, View, distance, scale_of
from labelguard._model.value_map import Value

_MOST_PEAKS = 2000
"""Noise has countless values. Only so many of the commonest are compared."""
AGAIN = "Make the masks again from their source, with nearest-neighbor resizing and no lossy compression."


def find_levels(reading: Interpretation, mapped: Collection[Value]) -> None:
    """Replace the values of blended masks with levels. The user's `mapped` values are levels too."""
    for in_color in (False, True):
        parts = [part for part in reading.parts if part.in_color == in_color and not part.true_ids]
        measured, soft = find_blended(reading, parts)
        if soft:
            view = _view_of(soft)
            blended = set(soft)
            sharp = [part for part in parts if part.illegal and part not in blended]
            levels = _levels(reading, measured, soft, sharp, view)
            _take_levels(reading, soft, sharp, measured, _with_mapped(levels, soft, mapped, view), view)


def _view_of(parts: Sequence[Part]) -> View:
    """Return the view in which the values of all these parts can be compared."""
    if parts[0].in_color:
        return "color"
    return "gray" if all(part.facts.dtype == "uint8" for part in parts) else "value"


def _levels(
    reading: Interpretation, measured: Areas, soft: Sequence[Part], sharp: Sequence[Part], view: View
) -> list[Value]:
    """Return the declared colors, or else the values that fill areas in many masks, or much of one."""
    if view == "color" and (declared := declared_colors(reading)):
        return list(declared)
    exact = [value for value, files in files_by_value(sharp).items() if files > reading.few_files]
    sizable = larger_than_specks(sharp)
    peaks = _peaks(measured.values(), [value for value in exact if value in sizable], view)
    files: Counter[Value] = Counter(dict.fromkeys(set(exact).intersection(peaks), reading.few_files + 1))
    large = set()
    # The measured masks stand for all.
    weight = max(1, count_files(soft) // max(1, len(measured)))
    for (part, _), facts in measured.items():
        for level, pixels in _pixels_by_level(facts, peaks, view).items():
            files[level] += weight
            large |= {level} if pixels >= LARGE_SHARE * math.prod(part.facts.shape) else set()
    is_room_for_all = len(files) <= (reading.n_classes or 2)
    levels = [peak for peak, count in files.items() if is_room_for_all or count > reading.few_files]
    levels = sorted({*levels, *(() if reading.n_classes else large)}, key=float)
    return levels if view == "color" else _with_thin_white(reading, _with_black(levels, view), soft)


def _with_black(levels: list[Value], view: View) -> list[Value]:
    """Return the levels with 0 in place of a lone one near it. Compression lifts black a little."""
    dark = [level for level in levels if float(level) * scale_of(levels, view) <= SAME_LEVEL]
    return [0, *levels[1:]] if len(dark) == 1 and float(dark[0]) > 0 else levels


def _peaks(measured: Collection[AreaFacts], known: Sequence[Value], view: View) -> list[Value]:
    """Return the commonest values of the areas. Near ones are one, unless they are solid side by side."""
    tolerance = SAME_LEVEL / scale_of([*known, *filling_areas(measured)], view)
    # A mask without a bright area may be in another encoding.
    bright = [
        one for one in measured if any(distance(value, 0, view) > tolerance for value in filling_areas([one]))
    ]
    pixels: Counter[Value] = Counter()
    solid_in: dict[Value, set[int]] = defaultdict(set)
    for number, facts in enumerate(bright or measured):
        for value, count, is_solid in facts.areas:
            pixels[value] += 0 if isinstance(value, str) else count
            solid_in[value].update([number] if is_solid and count >= AREA_PIXELS else [])
    peaks: list[Value] = []
    commonest = [value for value, _ in (+pixels).most_common(_MOST_PEAKS)]
    # What many masks agree on comes first, so that no single one sets a level.
    for value in dict.fromkeys([*known, *sorted(commonest, key=lambda value: -len(solid_in[value]))]):
        near = [peak for peak in peaks if distance(value, peak, view) <= tolerance]
        if all(_are_two_classes(value, peak, solid_in, len(measured)) for peak in near):
            peaks.append(value)
    return peaks


def _are_two_classes(value: Value, other: Value, solid_in: Mapping[Value, set[int]], n_masks: int) -> bool:
    """True if two near values are solid in the same masks: as ids, or in most masks. Else one is a slip."""
    together = len(solid_in[value] & solid_in[other])
    are_ids = any(solid_in[0] & solid_in[1]) and max(float(value), float(other)) <= WHITE
    return together > 0 and (are_ids or 2 * together > n_masks)


def _pixels_by_level(facts: AreaFacts, levels: Sequence[Value], view: View) -> dict[Value, int]:
    """Return the levels that fill areas in one mask, with their pixels."""
    tolerance = SAME_LEVEL / scale_of(levels, view)
    pixels: Counter[Value] = Counter()
    for value, count, _ in facts.areas:
        if levels and not isinstance(value, str):
            level = min(levels, key=lambda level: distance(level, value, view))
            pixels[level] += count if distance(level, value, view) <= tolerance else 0
    return {level: count for level, count in pixels.items() if count >= AREA_PIXELS}


def _with_thin_white(reading: Interpretation, levels: list[Value], soft: Sequence[Part]) -> list[Value]:
    """Add white to a lone black, if the masks reach it. Thin lines and dots fill no area."""
    if len(levels) != 1 or reading.n_classes > 2:
        return levels
    highest = max(map(_highest, soft))
    for white in (1, WHITE):
        if levels[0] == 0 and abs(highest - white) * WHITE / white <= SAME_LEVEL:
            return [0, white]
    return levels


def _highest(part: Part) -> float:
    return max((float(value) for value in part.unexplained if not isinstance(value, str)), default=0)


def _with_mapped(
    levels: list[Value], soft: Iterable[Part], mapped: Collection[Value], view: View
) -> list[Value]:
    tolerance = SAME_LEVEL / scale_of(levels, view)
    highest = max(map(_highest, soft)) if mapped else 0
    for value in mapped if view != "color" else ():
        if not isinstance(value, str) and 0 <= value <= highest + tolerance:
            # A level is known only to within the noise, but black is exact.
            near = [one for one in levels if distance(one, value, view) <= tolerance]
            if not any(one == 0 or one in mapped for one in near):
                levels = [*(one for one in levels if one not in near), value]
    return levels


def _take_levels(
    reading: Interpretation,
    soft: list[Part],
    sharp: list[Part],
    measured: Areas,
    levels: list[Value],
    view: View,
) -> None:
    if reading.n_classes and (obstacle := _why_levels_do_not_fit(reading, soft, levels, view)):
        _report_beyond_repair(reading, soft, obstacle)
        return
    # In a blended set, a speck off the levels is what blending left of something small.
    off_levels = (part for part in sharp if not part.illegal <= set(levels))
    specked = [part for part in off_levels if larger_than_specks([part]) <= set(levels)]
    areas = defaultdict(list)
    for (part, _), facts in measured.items():
        areas[part].append(facts)
    faint = []
    for part in [*soft, *specked]:
        own_levels = levels
        if levels and _is_faint(part, levels, view):
            if Assumption.FAINT_IS_FOREGROUND in reading.assumed and view != "color":
                own_levels = [0, 1]
            elif Assumption.FAINT_IS_BLANK not in reading.assumed:
                faint.append(part)
        pixels = _present_levels(part, areas[part], own_levels, view)
        part.shades, part.pixels = list(part.values.values()), pixels
        reading.take_values(part, own_levels, None if "palette-shades" in part.steps else "blended")
    _report_faint(reading, faint, view)


def _present_levels(
    part: Part, areas: Sequence[AreaFacts], levels: Sequence[Value], view: View
) -> dict[Value, int]:
    """Return about how many pixels each level has in a part, and 0 for those that it does not show."""
    pixels = dict.fromkeys(levels, 0)
    for facts in areas:
        for level, count in _pixels_by_level(facts, levels, view).items():
            pixels[level] = max(pixels[level], count * part.n_files)
    if not areas:
        pixels |= {level: part.unexplained.get(level, 0) for level in levels}
    if levels and view != "color":
        # The highest class may be too thin for an area.
        top = min(levels, key=lambda level: abs(float(level) - _highest(part)))
        pixels[top] = max(pixels[top], AREA_PIXELS * part.n_files)
    return pixels


def _why_levels_do_not_fit(
    reading: Interpretation, soft: Sequence[Part], levels: Sequence[Value], view: View
) -> str | None:
    """Return why the masks cannot be given these levels, as a sentence, or None."""
    if len(levels) < 2:
        return "Their shapes are too thin or too faint to show which values they were drawn in."
    has_fractions = all(part.facts.dtype.startswith("float") for part in soft)
    tolerance = SAME_LEVEL / scale_of(levels, view) if has_fractions else SAME_LEVEL
    are_close = any(distance(*pair, view) <= tolerance for pair in combinations(levels, 2))
    if are_close and not (view == "color" and declared_colors(reading)):
        return (
            "Their class values are so close that blending two gives a third, so the valid values are wrong "
            "too."
        )
    return None


def _report_beyond_repair(reading: Interpretation, soft: Sequence[Part], obstacle: str) -> None:
    parts = [part for part in soft if part.illegal or len(part.unexplained) > 1]
    message = f"{reading.subject(parts)} {invented_by(parts)}. {obstacle}"
    choices = []
    if reading.n_classes == 2 and reading.loader_keeps_values and not soft[0].in_color:
        highest = max(map(_highest, soft))
        threshold = 0.5 if highest <= SAME_LEVEL else highest // 2
        condition = f"Or, if every value above {threshold:g} is foreground"
        choices = [Choice(condition, flags=["--apply-config"], settings={"threshold": threshold})]
    advice = AGAIN
    if reading.survey.dataset.probed:
        advice = "In the loader, resize and rotate masks with nearest-neighbor."
    reading.report("blended", parts, message, choices, advice)
    reading.leave(parts)


def invented_by(parts: Iterable[Part]) -> str:
    are_lossy = all(part.facts.lossy for part in parts)
    origin = "JPEG compression" if are_lossy else "resizing, smoothing or JPEG compression"
    return f"values that {origin} invented along class borders"


def _is_faint(part: Part, levels: Sequence[Value], view: View) -> bool:
    """True if a mask marks something, but only with values that pass for black."""
    tolerance = SAME_LEVEL / scale_of(levels, view)
    is_black = all(distance(value, 0, view) <= tolerance for value in part.unexplained)
    return is_black and part.facts.complete and any(map(marks_an_area, part.group.members.facts))


def _report_faint(reading: Interpretation, parts: Sequence[Part], view: View) -> None:
    message = f"{reading.subject(parts)} only values near black, which the repair of the others would erase."
    choices = [Choice("If they are blank", flags=[Assumption.FAINT_IS_BLANK.flag])]
    if view != "color" and reading.n_classes == 2:
        choices.append(
            Choice("If they mark their foreground with 1", flags=[Assumption.FAINT_IS_FOREGROUND.flag])
        )
    reading.report("blended", parts, message, choices, is_doubt=True)
