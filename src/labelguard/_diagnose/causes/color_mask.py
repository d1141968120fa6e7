"""Masks that hold a few distinct colors in place of class ids."""

from collections.abc import Iterator

from labelguard._base.wording import inflected, listed, spelled
from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Case, Evidence, make_cause
from labelguard._diagnose.palettes import declared_colors, palette_colors, voc_colors
from labelguard._model.results import Cause
from labelguard._model.value_map import unpack
from labelguard._survey.groups import gray_levels

_FEW_COLORS = 64
_MIN_SHARE_OF_FEW_COLORS = 0.9


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    candidates = [case for case in evidence.multi_channel if case.group.channels > 2]
    gray = [case for case in candidates if gray_levels(case.group)]
    colored = [case for case in candidates if not gray_levels(case.group) and _has_few_colors(evidence, case)]
    declared = bool(evidence.config.colors())
    table = declared_colors(evidence) if declared else _guessed_colors(evidence)
    cases = colored + _take_gray_masks(evidence, gray, table, has_colored=bool(colored), declared=declared)
    if not cases:
        return

    unknown = sorted({color for case in cases for color in rgb_values(case)} - table.keys())
    if unknown and not declared:
        # The table is only a guess, which one color outside it refutes.
        evidence.set_aside(cases)
    else:
        _look_up_colors(evidence, cases, table)
    message = (
        f"{subject(evidence, cases)} colors where class ids belong. The loss crashes on the channel axis, "
        "and converting to gray gives brightness, not ids."
    )
    advice = _advice(evidence, declared, unknown)
    yield make_cause("color-mask", cases, message, advice, ("multi-channel",))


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
    return sum(largest) >= _MIN_SHARE_OF_FEW_COLORS * sum(case.pixels)


def _take_gray_masks(
    evidence: Evidence, gray: list[Case], table: dict[int, int], *, has_colored: bool, declared: bool
) -> list[Case]:
    """Return the gray masks that count as color masks, and set aside those that could be read both ways.

    Black and gray can be class colors too. Such masks go with the colored ones, unless others hold ids as
    grays.
    """
    in_table = [case for case in gray if set(rgb_values(case)) <= table.keys()]
    illegal_as_gray = any(_has_illegal_gray(evidence, case) for case in gray)
    expects_colors = has_colored or (declared and illegal_as_gray)
    if expects_colors and len(in_table) == len(gray):
        return in_table
    if has_colored:
        for case in in_table:
            ids = [table[color] for color in rgb_values(case)]
            if ids != gray_levels(case.group):
                evidence.set_aside([case])
    return []


def _has_illegal_gray(evidence: Evidence, case: Case) -> bool:
    return not all(evidence.is_legal(level) for level in gray_levels(case.group) or ())


def _look_up_colors(evidence: Evidence, cases: list[Case], table: dict[int, int]) -> None:
    """Turn colors into ids. Set aside masks with an unknown color, or with one color under several alphas."""
    for case in cases:
        colors = rgb_values(case)
        if set(colors) <= table.keys() and len(set(colors)) == len(colors):
            evidence.replace_values(case, (table[color] for color in colors), "color-mask")
            case.true_ids = True
        else:
            evidence.set_aside([case])


def _advice(evidence: Evidence, declared: bool, unknown: list[int]) -> list[str]:
    class_files = evidence.survey.dataset.description.class_files
    if class_files and not declared:
        return [
            f"{class_files[0]} says which class has which color. `labelguard init` drafts a config from it, "
            "and "
            "`labelguard fix` then converts the masks."
        ]
    if unknown:
        examples = listed([spelled(unpack(color)) for color in unknown], 3)
        return [
            f"No class has the {inflected('color<|s>', len(unknown))} {examples}. "
            "Give each class its color in the config, and list void colors in `ignore_colors`:",
            f"  classes: {{0: {{name: NAME, color: {list(unpack(unknown[0]))}}}, ...}}",
            "Then `labelguard fix` converts the masks, or `read_as: color` describes a loader that does.",
        ]
    if not declared and palette_colors(evidence):
        return by_fix(evidence, "Give each color the index that it has in the palette masks")
    if not declared:
        return by_fix(evidence, "All the colors are in PASCAL VOC's palette. Turn them into its indices")
    return [
        *by_fix(evidence, "Look the colors up in `classes`"),
        *by_setting(evidence, "or, if your loader does that", read_as="color"),
    ]
