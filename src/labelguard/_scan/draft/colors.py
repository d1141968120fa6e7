"""Infers the classes of masks that mark them by color, in RGB or through palettes."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, listed, spelled
from labelguard._formats.class_files import Classes
from labelguard._meaning.causes.color_mask import rgb_values
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    few_files_among,
    files_by_value,
    pixels_by_value,
)
from labelguard._meaning.shades import alike
from labelguard._model.colors import voc_color
from labelguard._model.config import ClassInfo, Color
from labelguard._model.value_map import Value, pack, unpack
from labelguard._scan.draft.areas import (
    MANY_VALUES,
    filling_much,
    has_many_shades,
    is_mixture,
    real_values,
    split_off_blended,
)
from labelguard._scan.draft.document import Draft
from labelguard._scan.draft.trials import count_usable
from labelguard._survey.palettes import look_alike, shown_colors

_MAX_COLORS = 256
_VOID_INDEX = 255
_VOC_CLASSES = 21
_BLACK = 0x000000
_FEW_COLORS = 64
_MIN_SHARE_OF_FEW_COLORS = 0.6
"""In a photograph, the _FEW_COLORS commonest colors cover less than this."""
_FEWEST_PIXELS = 16
_MIN_MIXTURES = 3
_MAX_MIXED_COLORS = 16
_INDICES_PER_COLOR = 4
_CLEAR_MAJORITY = 0.7
_FAR = 0.7
_SCARCE_SHARE = 0.1


def cases_in_color(evidence: Evidence, known: Classes) -> list[Case]:
    """Return the RGB and palette masks if their colors, and not their stored values, tell the classes."""
    if evidence.config.read_as == "color":
        return [case for case in evidence.cases if case.unexplained]
    paletted = [case for case in evidence.cases if shown_colors(case.group)]
    colored, gray = _rgb_cases(evidence, known)
    is_mixed_up = evidence.survey.palette_conflicts or any(map(_repeats_colors, paletted))
    if not colored and not is_mixed_up:
        return []
    # Among masks in color, a gray one is blank or shows only gray classes.
    voters = {*colored, *paletted, *gray} if colored else set(paletted)
    telling = {case for case in evidence.cases if case.unexplained.keys() != {0}}
    if 2 * count_files(voters & telling) > count_files(telling):
        return colored + gray + paletted
    return []


def _rgb_cases(evidence: Evidence, known: Classes) -> tuple[list[Case], list[Case]]:
    """Return the RGB masks that are in color, and the gray ones whose grays may be class colors."""
    rgb = [case for case in evidence.cases if case.group.channels > 2 and not case.facts.form.one_hot]
    colored = [case for case in rgb if case.group.stored and not case.repairs]
    return colored, [case for case in rgb if case.repairs and _may_be_colors(case, known)]


def _may_be_colors(case: Case, known: Classes) -> bool:
    """True unless a gray mask holds levels so dark that they can only be ids."""
    declared = {pack(info.color) for info in known.values() if info.color}
    colors = set(rgb_values(case)) - declared
    return not colors or max(colors) == _BLACK or max(unpack(max(colors))) > MANY_VALUES


def _repeats_colors(case: Case) -> bool:
    """True if the mask has many indices for each color. Black does not count, because it pads palettes."""
    colors = [color for color in shown_colors(case.group) or () if color != _BLACK]
    return len(colors) > _INDICES_PER_COLOR * len(set(colors))


def settings_from_colors(
    draft: Draft, evidence: Evidence, cases: list[Case], known: list[ClassInfo]
) -> dict[str, Any]:
    """Return the settings for such masks. The known classes are used only if each has a color."""
    indices = _usual_indices(cases)
    is_known = bool(known) and all(info.color for info in known)
    infos = known
    if not is_known:
        infos = _unnamed_classes(draft, evidence, cases)
        indices = indices or _voc_indices(infos)
    infos, void = _split_off_void(infos, indices)
    # Where palettes disagree, a class file knows better than the majority.
    disagree = bool(evidence.survey.palette_conflicts)
    is_binary = not is_known and not void and _are_black_and_white(infos)
    if not (is_known and disagree) and not is_binary:
        infos = _in_palette_order(infos, indices)
    settings: dict[str, Any] = {"n_classes": len(infos), "classes": dict(enumerate(infos))}
    if void:
        settings |= {"ignore_index": (_VOID_INDEX,), "ignore_colors": tuple(void)}
    if is_binary and count_usable(evidence.survey, n_classes=2) > count_usable(evidence.survey, **settings):
        draft.notes.append("The masks are white on black, and a loss needs 0 and 1. A scan says what to do.")
        return {"n_classes": 2}
    all_placed = all(pack(info.color) in indices for info in infos if info.color)
    if not is_known and not is_binary and (disagree or not all_placed):
        draft.notes.append(
            "The masks are in color, and the order of the classes is a guess. Give them your ids."
        )
    if evidence.config.read_as != "color":
        draft.notes.append(
            "A loader needs ids, and `labelguard fix` turns the colors into them. Only if your loader looks "
            "the colors up itself, add `read_as: color`."
        )
    return settings


def _unnamed_classes(draft: Draft, evidence: Evidence, cases: list[Case]) -> list[ClassInfo]:
    """Return a class for each real color. Raise ScanError if the files have no such colors."""
    colors = _real_colors(draft, evidence, cases)
    if len(colors) < 2:
        raise ScanError(f"the files under {draft.root} do not look like masks. Name the masks with --labels.")
    return [ClassInfo(None, _as_color(color)) for color in colors]


def colors_of_palettes(
    draft: Draft, evidence: Evidence, paletted: list[Case], settings: dict[str, Any]
) -> dict[str, Any]:
    """Return the settings that give the classes of plain masks the colors of the palette masks."""
    plain = pixels_by_value(evidence.cases)
    n_classes = settings["n_classes"]
    indices = _usual_indices(paletted)
    found = [ClassInfo(None, _as_color(color)) for color in _real_colors(draft, evidence, paletted)]
    infos, void = _split_off_void(found, indices)
    colors = [pack(info.color) for info in infos if info.color]
    voc = _voc_indices(infos)
    if voc and all(voc[color] < n_classes for color in colors):
        ids = voc
    elif _mostly_agree(paletted, indices) and all(indices.get(c, n_classes) < n_classes for c in colors):
        ids = indices
    elif len(colors) == n_classes:
        # The indices say nothing, so the largest color goes with the largest class, and so on.
        areas = pixels_by_value(paletted)
        by_area = sorted(range(n_classes), key=lambda class_id: -plain[class_id])
        ids = dict(zip(sorted(colors, key=lambda color: -areas[color]), by_area))
    else:
        shown = listed([spelled(unpack(color)) for color in colors], 8)
        draft.notes.append(f"Some masks have palettes that disagree. Give each class its color: {shown}.")
        return {}
    classes = {i: settings["classes"].get(i, ClassInfo()) for i in range(n_classes)}
    for color in colors:
        classes[ids[color]] = replace(classes[ids[color]], color=_as_color(color))
    draft.notes.append(
        "Some masks have palettes that disagree, and `labelguard fix` renumbers them by these colors. Which "
        "id has which color is a guess: check it against a mask without a palette."
    )
    if void:
        voids = tuple(dict.fromkeys([*settings["ignore_index"], _VOID_INDEX]))
        return {"classes": classes, "ignore_index": voids, "ignore_colors": tuple(void)}
    return {"classes": classes}


def _mostly_agree(paletted: list[Case], indices: dict[int, int]) -> bool:
    """True if a clear majority of the palette masks give their colors these indices."""
    agreeing = [
        case
        for case in paletted
        if [indices.get(color) for color in shown_colors(case.group) or ()] == list(case.group.stored)
    ]
    return count_files(agreeing) >= _CLEAR_MAJORITY * count_files(paletted)


def _as_color(packed: int) -> Color:
    red, green, blue = unpack(packed)
    return red, green, blue


def _are_black_and_white(infos: list[ClassInfo]) -> bool:
    colors = [info.color for info in infos if info.color]
    return len(colors) == 2 and colors[0] == (0, 0, 0) and look_alike(pack(colors[1]), 0xFFFFFF)


def _voc_indices(infos: list[ClassInfo]) -> dict[int, int]:
    """Return the index of each packed color in PASCAL VOC's palette, if that has them all."""
    indices = [*range(min(_VOC_CLASSES + len(infos), _VOID_INDEX)), _VOID_INDEX]
    voc = {pack(voc_color(index)): index for index in indices}
    colors = [pack(info.color) for info in infos if info.color]
    if not voc.keys() >= set(colors):
        return {}
    return {color: voc[color] for color in colors}


def _split_off_void(infos: list[ClassInfo], indices: dict[int, int]) -> tuple[list[ClassInfo], list[Color]]:
    """Return the real classes, and the colors that the palettes give the usual void index."""
    void = [info.color for info in infos if info.color and indices.get(pack(info.color)) == _VOID_INDEX]
    return [info for info in infos if info.color not in void], void


def _usual_indices(cases: list[Case]) -> dict[int, int]:
    """Return each packed color's index in the palette masks. The best attested pairs win, one to one."""
    votes: Counter[tuple[int, int]] = Counter()
    for case in cases:
        for color, index in zip(shown_colors(case.group) or (), case.group.stored):
            votes[color, int(index)] += case.n_files
    indices: dict[int, int] = {}
    for (color, index), _ in votes.most_common():
        if color not in indices and index not in indices.values():
            indices[color] = index
    return indices


def _in_palette_order(infos: list[ClassInfo], indices: dict[int, int]) -> list[ClassInfo]:
    """Put each class at the index that its color has in the palettes, and the others in the free places."""
    placed: dict[int, ClassInfo] = {}
    rest = []
    for info in infos:
        index = indices.get(pack(info.color or (0, 0, 0)), len(infos))
        if index < len(infos) and index not in placed:
            placed[index] = info
        else:
            rest.append(info)
    return [placed.get(index) or rest.pop(0) for index in range(len(infos))]


def _real_colors(draft: Draft, evidence: Evidence, cases: list[Case]) -> list[int]:
    """Return the packed colors that these masks mean as classes, with the likely background first."""
    if evidence.config.read_as != "color":
        for case in cases:
            evidence.replace_values(case, shown_colors(case.group) or rgb_values(case), cause="")
    cases = [case for case in cases if not _is_photograph(case)]
    sharp, soft = split_off_blended(cases, [case for case in cases if _is_blended(case)])
    files = files_by_value(sharp)
    large = filling_much(sharp, files)
    common = {color for color, count in files.items() if count > few_files_among(count_files(cases))}
    real = {int(color) for color in large | common} | real_values(soft, unpack)
    real |= _scarce_classes(sharp, real)
    pixels = pixels_by_value(cases)
    by_area = sorted(real, key=lambda color: (-pixels[color], color))
    real -= _mixtures(cases, by_area, large) | _second_spellings(cases, by_area)
    real -= _second_blacks(soft, [color for color in by_area if color in real])
    if len(real) == 1:
        real |= _small_foreground(pixels, min(real))
    if len(real) > _MAX_COLORS:
        return []
    if soft:
        draft.notes.append(
            f"The shades that resizing or JPEG made in {counted(count_files(soft), 'mask')} are no classes."
        )
    if rare := sorted(map(int, files.keys() - real)):
        examples = listed([spelled(unpack(color)) for color in rare])
        draft.notes.append(f"Rare colors are left out, so a scan reports them: {examples}.")
    background = _BLACK if _BLACK in real else max(sorted(real), key=pixels.__getitem__, default=None)
    return sorted(real, key=lambda color: (color != background, color))


def _scarce_classes(sharp: list[Case], real: set[int]) -> set[int]:
    """Return the colors of their own that several masks of a small dataset show."""
    fewest = max(2, _SCARCE_SHARE * count_files(sharp))
    scarce = {int(color) for color, count in files_by_value(sharp).items() if count >= fewest} - real
    return {color for color in scarce if not _is_tiny(sharp, color) and alike(color, real) is None}


def _second_blacks(soft: list[Case], by_area: list[int]) -> set[int]:
    """Return the nearly black colors that stand in for the commonest one in some blended masks."""
    blacks = [color for color in by_area if alike(color, [_BLACK]) is not None]
    # With no bright color at all, the dark ones are ids.
    if len(blacks) < 2 or blacks == by_area:
        return set()
    if any(len(filling_much([case], blacks)) > 1 for case in soft):
        return set()
    return {int(color) for color in filling_much(soft, blacks[1:])}


def _small_foreground(pixels: Counter[Value], background: int) -> set[int]:
    """Return the color of a foreground too small to stand out: the commonest far one, if there is any."""
    distances = {int(color): math.dist(unpack(int(color)), unpack(background)) for color in pixels}
    reach = _FAR * max(distances.values())
    far = [color for color, distance in distances.items() if distance > reach]
    return set(sorted(far, key=lambda color: (-pixels[color], color))[:1])


def _is_photograph(case: Case) -> bool:
    largest = sorted(case.unexplained.values(), reverse=True)[:_FEW_COLORS]
    return sum(largest) < _MIN_SHARE_OF_FEW_COLORS * case.n_files * math.prod(case.facts.shape)


def _is_blended(case: Case) -> bool:
    by_area = sorted(case.unexplained, key=lambda color: -case.unexplained[color])
    return case.facts.lossy or has_many_shades([unpack(int(color)) for color in by_area[:MANY_VALUES]])


def _mixtures(cases: list[Case], by_area: list[int], large: Collection[Value]) -> set[int]:
    """Return the colors of anti-aliased borders, if there are enough of them to rule chance out.

    Such a color lies between two larger ones, and never fills much of a mask or occurs without both.
    """
    holders = {color: {case for case in cases if color in case.unexplained} for color in by_area}
    pure: list[int] = []
    mixtures = set()
    for color in by_area:
        companions = [other for other in pure if holders[color] <= holders[other]][:_MAX_MIXED_COLORS]
        ends = combinations(map(unpack, companions), 2)
        if color not in large and any(is_mixture(unpack(color), *pair) for pair in ends):
            mixtures.add(color)
        else:
            pure.append(color)
    if len(mixtures) < max(_MIN_MIXTURES, len(by_area) // 4):
        return set()
    # Where three classes meet, the mixture is of all three, and rarer than those of two.
    last = max(by_area.index(color) for color in mixtures)
    return mixtures | {color for color in by_area[last:] if color not in large and _is_tiny(cases, color)}


def _is_tiny(cases: list[Case], color: int) -> bool:
    return all(case.unexplained.get(color, 0) < _FEWEST_PIXELS * case.n_files for case in cases)


def _second_spellings(cases: list[Case], by_area: list[int]) -> set[int]:
    """Return the colors that look like a larger one, and never share a mask with it."""
    found = set()
    for larger, color in combinations(by_area[:_MAX_COLORS], 2):
        # Dark colors may be ids in one channel.
        if max(unpack(color)) <= MANY_VALUES or not look_alike(color, larger):
            continue
        if not any(color in case.unexplained and larger in case.unexplained for case in cases):
            found.add(color)
    return found
