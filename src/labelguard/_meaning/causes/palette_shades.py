"""Palette masks that spread each class over many indices, of one color or of its shades."""

from collections import Counter
from collections.abc import Iterator, Mapping

from labelguard._base.wording import listed, spelled
from labelguard._meaning.advice import by_fix, repair_tool, subject
from labelguard._meaning.evidence import VALUE_RULES, Case, Evidence, make_cause
from labelguard._meaning.palettes import declared_colors
from labelguard._meaning.shades import BLACK, alike, black_and_one, colors_under_shades, merged
from labelguard._meaning.snapping import colors_to_snap_to, left_alone, snap
from labelguard._model.results import Cause
from labelguard._model.value_map import Status, unpack
from labelguard._survey.palettes import shown_colors

_GRAY = 0x010101


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks or not evidence.loader_keeps_values:
        return
    shaded = {case: found for case in evidence.faulty if (found := _true_colors(evidence, case))}
    colors = merged(shaded.values())
    if not 2 <= len(colors) <= evidence.n_classes + 1:
        return
    shown = {case: own for case in evidence.cases if (own := shown_colors(case.group))}
    table = declared_colors(evidence) or _guessed_colors(evidence, colors, shown)

    if table:
        cases = [case for case in shown if case in shaded or _goes_along(evidence, case, shown[case], table)]
    else:
        cases = [case for case in shown if case in shaded or _conflicts_in(evidence, case, colors)]
    targets = {case: colors_to_snap_to(case, shown[case], shaded.get(case, ()), table) for case in cases}
    for case, target in targets.items():
        if target:
            snap(evidence, case, shown[case], target, "palette-shades")
        else:
            evidence.set_aside([case])
    names = listed([spelled(unpack(color)) for color in sorted(colors)], 4)
    message = (
        f"{subject(evidence, cases, '<spreads|spread>')} the colors {names} over many palette indices, as "
        "when a picture with soft edges is saved with a palette. A loader reads the indices, not the colors."
    )
    advice = _advice(evidence, cases, colors, table)
    yield make_cause("palette-shades", cases, message, advice, ("palette-mismatch", *VALUE_RULES))


def _advice(evidence: Evidence, cases: list[Case], colors: list[int], table: Mapping[int, int]) -> list[str]:
    if all(case.true_ids for case in cases):
        return by_fix(evidence, "Give each index the class of its color")
    if all(alike(color, table) is not None for color in colors):
        return [f"{left_alone(cases)} Export the masks without smoothing."]
    tool = repair_tool(evidence)
    return [f"Give each class its color in `classes`, and {tool} then numbers the masks by color."]


def _true_colors(evidence: Evidence, case: Case) -> Counter[int] | None:
    """Return the few colors that a mask shows through many indices, or None if the indices mean more."""
    colors = shown_colors(case.group)
    if not colors:
        return None
    indices = [int(index) for index in case.group.stored]
    # Under a ramp of grays, in either direction, the indices are the intensities.
    if colors in ([_GRAY * i for i in indices], [_GRAY * (255 - i) for i in indices]):
        return None
    # So they are under any color map, if they run from a real 0 to a real 255.
    commonest = sorted(zip(case.pixels, indices))[-2:]
    if {index for _, index in commonest} == {0, 255}:
        return None
    # Black pads palettes, and stands for indices past their end.
    if 2 * colors.count(BLACK) > len(colors):
        return None
    # An ignored index that stands apart from the others was chosen to be void.
    if Status.IGNORED in case.group.status_set and 2 * len(indices) < max(indices):
        return None
    return colors_under_shades(case, colors, evidence.n_classes)


def _guessed_colors(evidence: Evidence, colors: list[int], shown: Mapping[Case, list[int]]) -> dict[int, int]:
    """Return the ids that these colors must have without `classes`, or nothing."""
    if evidence.config.colors() or evidence.survey.dataset.description.class_files:
        return {}
    votes: Counter[tuple[int, int]] = Counter()
    for case, own in shown.items():
        if not case.illegal and len(own) > 1:
            votes.update({(color, int(index)): case.n_files for color, index in zip(own, case.group.stored)})
    if evidence.n_classes == 2:
        # Where most legal masks make black class 1, that may be meant.
        return black_and_one(colors) if votes[BLACK, 1] <= votes[BLACK, 0] else {}
    table = dict(votes.keys())
    is_one_to_one = len(votes) == len(table) == len(set(table.values()))
    # Palettes that are built for each file agree by chance, unless some mask shows all the classes.
    has_all = any(not case.illegal and len(own) >= evidence.n_classes for case, own in shown.items())
    return table if is_one_to_one and has_all else {}


def _conflicts_in(evidence: Evidence, case: Case, colors: list[int]) -> bool:
    """True if a mask shows only these colors, and gives them other indices than most masks do."""
    if case.group not in evidence.survey.palette_conflicts:
        return False
    return all(alike(color, colors) is not None for color in shown_colors(case.group) or ())


def _goes_along(evidence: Evidence, case: Case, colors: list[int], table: Mapping[int, int]) -> bool:
    """True for a mask with too few indices to tell by itself, which its colors would number otherwise."""
    matches = [alike(color, table) for color in colors]
    if colors.count(BLACK) > 1 or Status.IGNORED in case.group.status_set:
        return False
    if None in matches:
        # Between two classes, any other shade is of their border.
        others = sum(count for count, match in zip(case.pixels, matches) if match is None)
        return len(table) == 2 and bool(case.illegal) and others < sum(case.pixels) / 100
    return [table[match] for match in matches if match is not None] != list(case.group.stored)
