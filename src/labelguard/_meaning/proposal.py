"""Proposes a dataset's classes from its values. What looks like a slip is left for a scan to report."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import count, pairwise, takewhile
from typing import NamedTuple

from labelguard._meaning.areas import FIRST_LOOK, areas_in, filling_areas, some_masks
from labelguard._meaning.blending import LARGE_SHARE
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.markers import missing_data
from labelguard._meaning.numbering.readings import duplicate_grays
from labelguard._meaning.parts import (
    Part,
    are_levels,
    count_files,
    files_by_value,
    holds_grays,
    holds_ids,
    larger_than_specks,
    looks_black,
    looks_white,
    pixels_by_value,
    room_for_ids,
)
from labelguard._model.colors import voc_color
from labelguard._model.levels import ROUNDING, SAME_LEVEL, WHITE, WHITE_16, distance
from labelguard._model.value_map import Value, pack
from labelguard._survey.palettes import shown_colors

_USUAL_VOIDS = (WHITE, -1, -100)
MOST_COLORS = 256
"""A palette holds no more. Sharp pictures with more usual colors are no masks."""
_VOC_CLASSES = 21
_LONG_TAIL = 3
"""So many rare ids, or one in so many labels, are rare classes and no slips."""


class Ids(NamedTuple):
    """What the values of labels that hold no colors mean."""

    classes: list[Value]
    voids: list[int]
    markers: set[Value]
    """Values that mark missing data, and that no loss takes as its ignore index."""

    @property
    def n_classes(self) -> int:
        """Ids may leave gaps for classes that happen not to occur, and levels do not."""
        ids = [value for value in self.classes if isinstance(value, int)]
        is_one_based = len(ids) > 1 and ids == list(range(1, len(ids) + 1))
        if ids != self.classes or is_one_based or max(ids, default=0) >= room_for_ids(len(ids)):
            return len(self.classes)
        return max(ids, default=0) + 1


def is_in_color(reading: Interpretation) -> bool:
    """True if most masks that are not blank tell their classes by color."""
    telling = [part for part in reading.parts if part.unexplained.keys() - {0}]
    if not any(part.in_color for part in telling):
        return False
    colored = [part for part in telling if part.in_color or shown_colors(part.group)]
    return 2 * count_files(colored) > count_files(telling)


def proposed_ids(reading: Interpretation) -> Ids:
    parts = _in_one_encoding(reading)
    markers = missing_data(reading, parts)
    held: set[Value] = {value for value in pixels_by_value(parts) if not isinstance(value, str)}
    values = (_usual(reading, parts) & held) - duplicate_grays(parts).keys()
    rare_ids = _rare_class_ids(parts, held - values)
    if rare_ids and not _are_traces_among_levels(reading, parts, rare_ids, values):
        values |= rare_ids
    if reading.of_masks and reading.loader_keeps_values:
        values -= _near_black_and_white(parts, values)
    voids = [void for void in _USUAL_VOIDS if void in values and _is_void(void, parts, values)]
    classes = {
        value for value in values - markers - {*voids, *reading.config.ignore_index} if float(value) >= 0
    }
    # White that never meets a class is no void. Beside ids, it is no class of its own either.
    if {1, WHITE} <= classes and WHITE - 1 not in classes:
        classes.remove(1 if classes <= {0, 1, WHITE} else WHITE)
    if classes and _is_shifted(parts, max(classes, key=float), len(classes)):
        classes.remove(len(classes) - 1)
    return Ids(sorted(classes, key=float), voids, markers - {*voids})


def _in_one_encoding(reading: Interpretation) -> list[Part]:
    """Return the parts without colors. Where nearly all hold either ids or grays, only the commoner kind."""
    parts = [part for part in reading.parts if part.unexplained and not part.in_color]
    fewer, more = sorted(([*filter(kind, parts)] for kind in (holds_ids, holds_grays)), key=count_files)
    others = count_files(parts) - count_files([*fewer, *more])
    return more if reading.of_masks and fewer and others <= count_files(fewer) else parts


def _is_shifted(parts: Sequence[Part], highest: Value, count: int) -> bool:
    """True if the last id takes the place of 0: each label holds one of them, and none both."""
    files = files_by_value(parts)
    is_either = all((0 in part.unexplained) != (highest in part.unexplained) for part in parts)
    is_whole = all(len(part.unexplained) == count - 1 for part in parts)
    return highest == count - 1 > 1 and is_either and is_whole and min(files[0], files[highest]) >= _LONG_TAIL


def _usual(reading: Interpretation, parts: Sequence[Part]) -> set[Value]:
    """Return the values that are more than specks, and that many labels hold or that fill much of one."""
    files = files_by_value(parts)
    sizable = larger_than_specks(parts)
    in_color = any(part.in_color for part in parts)
    # Nobody picks the same wrong color twice by a slip.
    most_slips = min(1, reading.few_files) if in_color else reading.few_files
    usual = {value for value in sizable if files[value] > most_slips}
    usual.update(key for part in parts if part.is_soft for key in part.values)
    # Small classes continue the ids.
    usual.update(takewhile(lambda value: files[value] > reading.few_files, count()))
    if not reading.of_masks:
        return usual
    ids = [value for value in usual if isinstance(value, int) and value != WHITE]
    highest = max(ids, default=0)
    are_ids = not in_color and 0 < highest <= max(SAME_LEVEL, room_for_ids(len(ids)))
    # A far value among ids comes from another numbering.
    large = _large_values(parts, usual)
    usual.update(one for one in large if not are_ids or one in range(room_for_ids(highest + 1) + 1))
    return usual if len(usual) > 1 else sizable


def _large_values(parts: Sequence[Part], known: set[Value]) -> set[Value]:
    """Return the further values that fill much of some mask."""
    return {
        value
        for part in parts
        if not known.issuperset(part.unexplained)
        for value, most in part.most_pixels().items()
        if value in part.unexplained and most >= LARGE_SHARE * math.prod(part.facts.shape)
    }


def _rare_class_ids(parts: Sequence[Part], rare: set[Value]) -> set[Value]:
    """Return the rare ids that cover areas and stay close to the others."""
    files = files_by_value(parts)
    tail = {
        value for value in rare & larger_than_specks(parts) if value in range(room_for_ids(len(files)) + 1)
    }
    return tail if len(tail) >= _LONG_TAIL else {value for value in tail if files[value] >= _LONG_TAIL}


def _are_traces_among_levels(
    reading: Interpretation, parts: Sequence[Part], rare_ids: set[Value], usual: set[Value]
) -> bool:
    """True if the usual values are grays, and none of the rare ids fills an area."""
    if not reading.of_masks or len(usual) < 3 or not are_levels(usual):
        return False
    holders = [part for part in parts if not rare_ids.isdisjoint(part.unexplained)]
    measured = areas_in(reading.survey, some_masks(holders, FIRST_LOOK))
    return bool(measured) and rare_ids.isdisjoint(filling_areas(measured.values()))


def _near_black_and_white(parts: Sequence[Part], values: set[Value]) -> set[Value]:
    """Return the values that count as the black or the white of two classes."""
    white = WHITE if WHITE in values else WHITE_16
    others = values - {0, white}
    with_white = [part for part in parts if white in part.unexplained]
    files = files_by_value(with_white)
    if white not in values or not all(looks_black(value) or looks_white(value) for value in others):
        return set()
    has_ids = 1 in larger_than_specks(with_white) or {1, 2} <= values
    return set() if has_ids or any(2 * files[value] >= files[white] for value in others) else others


def _is_void(void: int, parts: Sequence[Part], values: set[Value]) -> bool:
    """True if a usual void value stands beside a class other than 0, and not among gray levels."""
    steps = [high - low for low, high in pairwise(sorted(map(float, values)))]
    is_even = max(steps, default=0) - min(steps, default=0) <= ROUNDING
    # Ids times 255 wrap around to 255, 254 and so on.
    is_wrapped = WHITE - 1 in values and WHITE // 2 not in values
    if void == WHITE and (is_even or are_levels(values) or is_wrapped):
        return False
    foreground = values - {0, *_USUAL_VOIDS}
    return void < 0 or any(
        void in part.unexplained and foreground & part.unexplained.keys() for part in parts
    )


def proposed_colors(reading: Interpretation) -> tuple[list[int], list[int]]:
    """Return the packed colors of the classes in their likeliest order, and those of void."""
    parts = [part for part in reading.parts if part.in_color and part.unexplained]
    colors = _distinct_colors(reading, parts)
    indices = {} if any("palette-shades" in part.steps for part in parts) else usual_indices(reading)
    voc = {pack(voc_color(index)): index for index in [*range(min(_VOC_CLASSES + len(colors), WHITE)), WHITE]}
    if not indices and voc.keys() >= set(colors):
        indices = voc
    voids = [color for color in colors if indices.get(color) == WHITE]
    colors = [color for color in colors if color not in voids]
    background = [color for color in colors if distance(color, 0, "color") <= SAME_LEVEL][:1] or colors[:1]
    return in_order_of([*background, *sorted(set(colors).difference(background))], indices), voids


def _distinct_colors(reading: Interpretation, parts: Sequence[Part]) -> list[int]:
    """Return the usual colors of these masks and of the sound palettes, the largest first."""
    pixels = pixels_by_value(parts)
    colors = set(map(int, _usual(reading, parts)))
    for part in reading.parts:
        if not part.in_color and not part.true_ids and not part.is_left:
            colors.update(shown_colors(part.group) or ())
    kept: list[int] = []
    for color in sorted(colors, key=lambda color: (-pixels[color], color))[: MOST_COLORS + 1]:
        if not any(_is_another_spelling(color, other, parts) for other in kept):
            kept.append(color)
    return kept


def _is_another_spelling(color: int, other: int, parts: Sequence[Part]) -> bool:
    """True for bright colors that look alike and never share a mask, as when one was picked by eye."""
    are_alike = distance(color, other, "color") <= SAME_LEVEL < distance(color, 0, "color")
    return are_alike and not any(color in part.unexplained and other in part.unexplained for part in parts)


def usual_indices(reading: Interpretation) -> dict[int, int]:
    """Return each packed color's index in the palette masks. The best attested pairs win, one to one."""
    votes: Counter[tuple[int, int]] = Counter()
    for group in reading.survey.groups:
        for color, index in zip(shown_colors(group) or (), group.stored):
            votes[color, int(index)] += len(group.members)
    indices: dict[int, int] = {}
    for (color, index), _ in votes.most_common():
        if color not in indices and index not in indices.values():
            indices[color] = index
    return indices


def in_order_of(colors: Sequence[int], indices: dict[int, int]) -> list[int]:
    """Put each color at its index, and the others in the free places."""
    placed = {indices[color]: color for color in colors if indices.get(color, len(colors)) < len(colors)}
    rest = iter([color for color in colors if color not in placed.values()])
    return [placed[index] if index in placed else next(rest) for index in range(len(colors))]
