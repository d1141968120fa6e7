"""A few distinct colors."""

from collections.abc import Iterator

from labelguard._base.wording import inflected, listed, spelled
from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.causes.gray_as_rgb import grays
from labelguard._diagnose.evidence import Case, Evidence
from labelguard._diagnose.palettes import declared_colors, voc_colors
from labelguard._model.results import Cause
from labelguard._model.value_map import Status, unpack

_FEW_COLORS = 64


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    layered = [case for case in evidence.layered if case.group.channels > 2]
    gray = [case for case in layered if grays(case)]
    cases = [case for case in layered if not grays(case) and _has_few_colors(evidence, case)]
    table = declared_colors(evidence)
    declared = bool(evidence.config.colors())
    if not declared:
        table = voc_colors(evidence)

    # Black and gray can be class colors too. Such masks go with the colored ones, unless others hold ids as
    # grays.
    doubtful = [case for case in gray if set(rgb_values(case)) <= table.keys()]
    illegal_as_gray = any(
        evidence.apply(level)[1] > Status.IGNORED for case in gray for level in grays(case) or ()
    )
    if len(doubtful) == len(gray) and (cases or (declared and illegal_as_gray)):
        cases += doubtful
    elif cases:
        evidence.settle(case for case in doubtful if [table[c] for c in rgb_values(case)] != grays(case))
    if not cases:
        return

    unknown = sorted({color for case in cases for color in rgb_values(case)} - table.keys())
    for case in cases:
        colors = rgb_values(case)
        if (declared or not unknown) and set(colors) <= table.keys() and len(set(colors)) == len(colors):
            evidence.flatten(case, (table[color] for color in colors), "color-mask")
            case.true_ids = True
        else:
            evidence.settle([case])
    message = (
        f"{subject(evidence, cases)} colors where class ids belong. The loss crashes on the channel axis, "
        "and converting to gray gives brightness, not ids."
    )
    yield evidence.conclude(
        "color-mask", cases, message, _advice(evidence, declared, unknown), ("multi-channel",)
    )


def rgb_values(case: Case) -> list[int]:
    return [int(value) >> 8 * (case.group.channels - 3) for value in case.group.stored]


def _has_few_colors(evidence: Evidence, case: Case) -> bool:
    """Smoothed edges add many colors, but little area. A photo has neither few colors nor large areas."""
    largest = sorted(case.pixels, reverse=True)[: max(_FEW_COLORS, evidence.n_classes)]
    return sum(largest) >= 0.9 * sum(case.pixels)


def _advice(evidence: Evidence, declared: bool, unknown: list[int]) -> list[str]:
    if unknown:
        return [
            f"No class has the {inflected('color<|s>', len(unknown))} "
            f"{listed([spelled(unpack(c)) for c in unknown], 3)}. "
            "Give each class its color in the config, and list void colors in `ignore_colors`:",
            f"  classes: {{0: {{name: NAME, color: {list(unpack(unknown[0]))}}}, ...}}",
            "Then `labelguard fix` converts the masks, or `read_as: color` describes a loader that does.",
        ]
    if not declared:
        return by_fix(evidence, "All the colors are in PASCAL VOC's palette. Turn them into its indices")
    return [
        *by_fix(evidence, "Look the colors up in `classes`"),
        *by_setting(evidence, "or, if your loader does that", read_as="color"),
    ]
