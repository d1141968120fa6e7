"""Masks that hold a few distinct colors in place of class ids."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from labelguard._base.wording import inflected, listed, spelled
from labelguard._meaning.advice import by_fix, by_setting, repair_tool, subject
from labelguard._meaning.evidence import Case, Evidence, make_cause
from labelguard._meaning.grays import grays_of
from labelguard._meaning.palettes import declared_colors, palette_colors, voc_colors
from labelguard._meaning.shades import (
    BLACK,
    alike,
    black_and_one,
    colors_under_shades,
    merged,
    pixels_by_color,
)
from labelguard._model.results import Cause
from labelguard._model.value_map import unpack
from labelguard._survey.groups import gray_levels

_FEW_COLORS = 64
_MIN_SHARE_OF_FEW_COLORS = 0.9
_MAX_SHARE_OF_A_SHADE = 0.002
_MIN_SOFT_ALPHAS = 8
_RULES = ("multi-channel",)

_Shaded = Mapping[Case, Counter[int]]
"""The masks with blended colors, and the true colors of each."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    gray, crisp, shaded = _sort_masks(evidence)
    has_colored = bool(crisp or shaded)
    declared = bool(evidence.config.colors() or evidence.mapped_colors)
    table = declared_colors(evidence) if declared else _guessed_colors(evidence)
    unknown = _unknown_colors(crisp, shaded, table, declared=declared)
    as_binary = {}
    if unknown and not declared and (as_binary := _binary_colors(evidence, crisp, shaded)):
        table, unknown = as_binary, []
    crisp += _take_gray_masks(evidence, gray, table, has_colored=has_colored, declared=declared)
    if unknown and not declared:
        crisp += _in_colors(gray, unknown, taken=set(crisp))
    cases = [*crisp, *shaded]
    if not cases:
        return

    if unknown and not declared:
        # The table is only a guess, which one color outside it refutes.
        evidence.set_aside(cases)
    else:
        _look_up_colors(evidence, crisp, table)
        for case in shaded:
            case.snap_to = table
        evidence.set_aside(shaded)
    message = (
        f"{subject(evidence, cases)} colors where class ids belong. The loss crashes on the channel axis, "
        "and converting to gray gives brightness, not ids."
    )
    if not unknown and table and not any(case.true_ids or case.snap_to for case in cases):
        advice = [_why_not_looked_up(crisp)]
    elif as_binary:
        advice = by_fix(evidence, "Make black class 0, and the one other color class 1")
    else:
        advice = _advice(evidence, declared, unknown)
    yield make_cause("color-mask", cases, message, advice, _RULES)
    if shaded:
        yield _blending(evidence, shaded, has_ids=not unknown)


def _sort_masks(evidence: Evidence) -> tuple[list[Case], list[Case], _Shaded]:
    """Return the RGB masks that are gray, those of a few crisp colors, and those of blended colors."""
    candidates = [case for case in evidence.multi_channel if case.group.channels > 2]
    gray = [case for case in candidates if gray_levels(case.group) and case.facts.complete]
    in_color = [case for case in candidates if not grays_of(evidence, case)]
    shaded = {case: found for case in in_color if (found := _colors_under_blending(evidence, case))}
    crisp = [case for case in in_color if case not in shaded and _has_few_colors(evidence, case)]
    return gray, crisp, shaded


def _colors_under_blending(evidence: Evidence, case: Case) -> Counter[int] | None:
    """Return a mask's true colors if smoothing or compression has added others, and else None."""
    colors = rgb_values(case)
    if len(set(colors)) < min(len(colors), evidence.n_classes + 2):
        # Only alpha is soft.
        return None
    # Ids in one channel, such as (0, 0, 1), look like shades of black.
    found = _declared_under_shades(evidence, case, colors) or colors_under_shades(
        case, colors, evidence.n_classes
    )
    if found and list(found) == [BLACK] and not case.facts.lossy:
        return None
    return found


def _declared_under_shades(evidence: Evidence, case: Case, colors: list[int]) -> Counter[int] | None:
    """Return the declared colors that a mask of very many colors mostly consists of, if it does."""
    table = declared_colors(evidence)
    if len(table) < 2 or not (case.facts.lossy or len(colors) > max(_FEW_COLORS, 2 * len(table))):
        return None
    found: Counter[int] = Counter()
    for color, count in pixels_by_color(colors, case).most_common(_FEW_COLORS):
        if (match := alike(color, table)) is not None:
            found[match] += count
        elif count > _MAX_SHARE_OF_A_SHADE * sum(case.pixels):
            return None
    return found if 2 * found.total() > case.n_files * math.prod(case.facts.shape) else None


def _unknown_colors(
    crisp: list[Case], shaded: _Shaded, table: dict[int, int], *, declared: bool
) -> list[int]:
    """Return the true colors of these masks that the table lacks."""
    exact = {color for case in crisp for color in rgb_values(case)}
    rough = [color for color in merged(shaded.values()) if alike(color, exact) is None]
    if declared:
        rough = [color for color in rough if alike(color, table) is None]
    return sorted({*exact, *rough} - table.keys())


def _binary_colors(evidence: Evidence, crisp: list[Case], shaded: _Shaded) -> dict[int, int]:
    """Return the ids of two classes, if the masks show nothing but black and one other color."""
    dataset = evidence.survey.dataset
    if evidence.n_classes != 2 or not evidence.loader_keeps_values:
        return {}
    if dataset.description.class_files or not dataset.whole:
        return {}
    # Any other mask that is not blank may hold another foreground, or give these colors other ids.
    colored = {*crisp, *shaded}
    if any(len(case.group.stored) > 1 for case in evidence.cases if case not in colored):
        return {}
    return black_and_one(_unknown_colors(crisp, shaded, {}, declared=False))


def _blending(evidence: Evidence, shaded: _Shaded, *, has_ids: bool) -> Cause:
    """Return the cause for the masks with blended colors."""
    cases = list(shaded)
    names = listed([spelled(unpack(color)) for color in sorted(merged(shaded.values()))], 6)
    message = (
        f"{subject(evidence, cases)} colors that resizing, smoothing or JPEG compression invented along "
        f"class borders. The true ones are about {names}."
    )
    again = "Make the masks again from their source, as PNG and with nearest-neighbor resizing."
    if has_ids and all(case.snap_to for case in cases):
        advice = by_fix(evidence, "Give each pixel the class of the nearest color")
    else:
        advice = [f"{again} Or declare the colors: {repair_tool(evidence)} takes the nearest where it can."]
    return make_cause("blended", cases, message, advice, _RULES)


def _guessed_colors(evidence: Evidence) -> dict[int, int]:
    """Return the ids that colors most likely have without `classes`: those in the palettes, or else VOC's."""
    # A class file may give VOC's colors to other ids.
    if evidence.survey.dataset.description.class_files or evidence.survey.palette_conflicts:
        return {}
    in_palettes = palette_colors(evidence)
    voc = voc_colors(evidence)
    if all(voc.get(color) == index for color, index in in_palettes.items()):
        return voc
    return in_palettes


def rgb_values(case: Case) -> list[int]:
    """Return each stored value as a packed color without alpha."""
    alpha_bits = 8 * (case.group.channels - 3)
    return [int(value) >> alpha_bits for value in case.group.stored]


def _has_few_colors(evidence: Evidence, case: Case) -> bool:
    """True if a few colors cover nearly all of the mask.

    Smoothed edges add many colors, but little area. A photo has neither few colors nor large areas.
    """
    largest = sorted(case.pixels, reverse=True)[: max(_FEW_COLORS, evidence.n_classes)]
    return case.facts.complete and sum(largest) >= _MIN_SHARE_OF_FEW_COLORS * sum(case.pixels)


def _take_gray_masks(
    evidence: Evidence, gray: list[Case], table: dict[int, int], *, has_colored: bool, declared: bool
) -> list[Case]:
    """Return the gray masks that count as color masks, and set aside those that could be read both ways.

    Black and gray can be class colors too. Such masks go with the colored ones, unless others hold ids as
    grays.
    """
    in_table = [case for case in gray if set(rgb_values(case)) <= table.keys()]
    illegal_as_gray = any(_has_illegal_gray(evidence, case) for case in gray)
    is_mapped = any(color in evidence.mapped_colors for case in gray for color in rgb_values(case))
    expects_colors = has_colored or is_mapped or (declared and illegal_as_gray)
    if expects_colors and len(in_table) == len(gray):
        return in_table
    if has_colored:
        for case in in_table:
            ids = [table[color] for color in rgb_values(case)]
            if ids != gray_levels(case.group):
                evidence.set_aside([case])
    return []


def _in_colors(gray: list[Case], colors: list[int], taken: set[Case]) -> list[Case]:
    """Return the other gray masks that show only these colors, such as a white background."""
    known = {BLACK, *colors}
    left = [case for case in gray if case not in taken and not case.closed]
    return [case for case in left if known.issuperset(rgb_values(case)) and any(rgb_values(case))]


def _has_illegal_gray(evidence: Evidence, case: Case) -> bool:
    return not all(evidence.is_legal(level) for level in gray_levels(case.group) or ())


def _look_up_colors(evidence: Evidence, cases: list[Case], table: dict[int, int]) -> None:
    """Turn colors into ids. Set aside masks with an unknown color, or with one that alpha splits."""
    for case in cases:
        colors = rgb_values(case)
        if set(colors) <= table.keys() and not _is_split_by_alpha(case):
            is_mapped = not evidence.mapped_colors.keys().isdisjoint(colors)
            evidence.replace_values(
                case, map(table.__getitem__, colors), "--map" if is_mapped else "color-mask"
            )
            case.true_ids = True
        else:
            evidence.set_aside([case])


def _is_split_by_alpha(case: Case) -> bool:
    """True if alpha may tell classes of one color apart. A soft edge has many alphas, and none is 0."""
    alphas: dict[int, set[int]] = defaultdict(set)
    for color, value in zip(rgb_values(case), case.group.stored):
        alphas[color].add(int(value) & 0xFF)
    return any(len(held) > 1 and (0 in held or len(held) < _MIN_SOFT_ALPHAS) for held in alphas.values())


def _why_not_looked_up(crisp: list[Case]) -> str:
    """Return the advice where every color is known, and `fix` can still convert no mask."""
    if any(map(_is_split_by_alpha, crisp)):
        return "Alpha may tell classes of one color apart, so `fix` leaves them alone. Remove it."
    return "`fix` cannot give every pixel a class. Export the masks again, as class ids or in exact colors."


def _advice(evidence: Evidence, declared: bool, unknown: list[int]) -> list[str]:
    class_files = evidence.survey.dataset.description.class_files
    if class_files and not declared:
        return [
            f"{class_files[0]} says which class has which color. `labelguard init` drafts a config from it, "
            f"and {repair_tool(evidence)} then converts the masks."
        ]
    if unknown:
        examples = listed([spelled(unpack(color)) for color in unknown], 3)
        return [
            f"No class has the {inflected('color<|s>', len(unknown))} {examples}. "
            "Give each class its color in the config, and list void colors in `ignore_colors`:",
            f"  classes: {{0: {{name: NAME, color: {list(unpack(unknown[0]))}}}, ...}}",
            f"Then {repair_tool(evidence)} converts the masks, or `read_as: color` describes a loader that "
            f'does. `fix` also takes colors itself, as in --map "#{unknown[0]:06x}=CLASS".',
        ]
    if not declared and palette_colors(evidence):
        return by_fix(evidence, "Give each color the index that it has in the palette masks")
    if not declared:
        return by_fix(evidence, "All the colors are in PASCAL VOC's palette. Turn them into its indices")
    return [
        *by_fix(evidence, "Look the colors up in `classes`"),
        *by_setting(evidence, "or, if your loader does that", read_as="color"),
    ]
