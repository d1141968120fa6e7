"""Palette masks whose indices are not the ids that their colors have."""

from collections.abc import Iterator

from labelguard._base.wording import listed, spelled
from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import (
    VALUE_RULES,
    Evidence,
    make_cause,
)
from labelguard._diagnose.palettes import declared_colors
from labelguard._model.results import Cause
from labelguard._model.value_map import unpack
from labelguard._survey.palettes import shown_colors


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    conflicts = evidence.survey.palette_conflicts
    cases = [case for case in evidence.cases if case.group in conflicts]
    if not cases:
        return
    table = declared_colors(evidence)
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
    yield make_cause(
        "palette-order", cases, message, _advice(evidence, unknown), ("palette-mismatch", *VALUE_RULES)
    )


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
        "and `labelguard fix` then renumbers the masks by color."
    ]
