"""Palette masks whose indices are not the ids that their colors have."""

from collections.abc import Iterator

from labelguard._base.wording import listed, spelled
from labelguard._meaning.advice import by_fix, repair_tool, subject
from labelguard._meaning.evidence import (
    VALUE_RULES,
    Case,
    Evidence,
    make_cause,
)
from labelguard._meaning.palettes import declared_colors, swap_red_and_blue
from labelguard._model.results import Cause
from labelguard._model.value_map import unpack
from labelguard._survey.palettes import shown_colors

_RULES = ("palette-mismatch", *VALUE_RULES)


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    conflicts = evidence.survey.palette_conflicts
    cases = [case for case in evidence.cases if case.group in conflicts and case.unexplained]
    cases = [case for case in cases if not case.true_ids]
    if not cases:
        return
    table = declared_colors(evidence)
    has_one_palette = len({case.facts.palette for case in evidence.cases}) == 1
    if has_one_palette and all(_fits_with_red_and_blue_swapped(case, table) for case in cases):
        evidence.set_aside(cases)
        yield _swapped_palette(evidence, cases)
        return
    unknown = {color for case in cases for color in shown_colors(case.group) or ()} - table.keys()
    for case in cases:
        colors = shown_colors(case.group) or []
        # Where the loader maps ids, the mapping may be what is wrong, and not the masks.
        if evidence.loader_keeps_values and set(colors) <= table.keys():
            evidence.replace_values(case, (table[color] for color in colors), "palette-order")
            case.true_ids = True
        else:
            evidence.set_aside([case])
    message = (
        f"{subject(evidence, cases, '<shows|show>')} the right colors over other indices, as when an editor "
        "or a converter builds a palette for each file. A loader reads the indices, so it mixes the "
        "classes up."
    )
    if has_one_palette:
        message = (
            f"{subject(evidence, cases, '<gives|give>')} the colors other ids than `classes` does. All share "
            "one palette: if that is only for display, the ids are right and `classes` needs its colors."
        )
    yield make_cause("palette-order", cases, message, _advice(evidence, unknown), _RULES)


def _fits_with_red_and_blue_swapped(case: Case, table: dict[int, int]) -> bool:
    colors = shown_colors(case.group) or ()
    return [table.get(swap_red_and_blue(color)) for color in colors] == list(case.group.stored)


def _swapped_palette(evidence: Evidence, cases: list[Case]) -> Cause:
    message = (
        f"{subject(evidence, cases, '<has|have>')} the palette of `classes` with red and blue swapped: "
        "OpenCV orders them BGR. The ids may well be right, so `fix` leaves them alone."
    )
    advice = [
        "Look at one mask. If its ids are right, write each color in `classes` as a viewer shows it. "
        "If its colors are right, exchange the ids of those classes in `classes`."
    ]
    return make_cause("swapped-channels", cases, message, advice, _RULES)


def _advice(evidence: Evidence, unknown: set[int]) -> list[str]:
    if not evidence.loader_keeps_values:
        return [
            "Check first that the loader's mapping is right. If it is, export these masks again with one "
            "palette."
        ]
    if not unknown:
        return by_fix(evidence, "Renumber them by their colors in `classes`")
    colors = listed([spelled(unpack(color)) for color in sorted(unknown)], 3)
    return [
        f"Give each class its color in `classes`, which lacks {colors}. `labelguard init` drafts that, "
        f"and {repair_tool(evidence)} then renumbers the masks by color."
    ]
