"""Two classes, with the foreground saved as white."""

from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._meaning.advice import by_fix, by_setting, subject
from labelguard._meaning.evidence import Case, Evidence, count_files, make_cause, ordered, pixels_by_value
from labelguard._meaning.numbering import objection_to
from labelguard._meaning.regions import MIN_AREA, leave_values, pixels_of_each_mask
from labelguard._model.results import Cause
from labelguard._model.value_map import Value
from labelguard._survey.palettes import shown_colors

WHITES = (255, 65535)
"""White in 8 and in 16 bits."""
_BLACK_COLOR, _WHITE_COLOR = 0x000000, 0xFFFFFF
_FAINT = 8
_THIRD_REGION = 3
_SILENT_RULES = ("single-class", "foreground-ignored")
"""The rules that report such masks when 255 is ignored, and nothing crashes."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if evidence.n_classes != 2 or not evidence.loader_keeps_values or not evidence.masks:
        return
    yield from _diagnose_white(255, evidence)
    # Where all the masks have 16 bits, `id-gaps` explains them.
    if any(not case.unexplained.keys() <= {0, 65535} or case.repairs for case in evidence.cases):
        yield from _diagnose_white(65535, evidence)


def _diagnose_white(white: int, evidence: Evidence) -> Iterator[Cause]:
    binary, mixed = _masks_with_white(white, evidence)
    if not _is_foreground(white, evidence, binary, mixed):
        return

    cases = binary + mixed
    if objection := objection_to(evidence, cases, {0: 0, white: 1}):
        advice = [f"`fix` leaves them alone, because {objection}. Say what they mean with --map."]
        evidence.set_aside(cases)
    elif sign := _sign_of_inversion(white, evidence, cases):
        advice = [
            f"`fix` leaves them alone, because {sign}, so one part may be inverted. Look at a few. Then "
            "put these in a folder of their own, and run `labelguard fix` on it."
        ]
        evidence.set_aside(cases)
    elif any(1 in case.unexplained for case in mixed):
        action = (
            f"Some also hold a few pixels of 1. If those may count as foreground too, change {white} to 1"
        )
        advice = by_fix(evidence, action, {white: 1})
        evidence.set_aside(cases, [white])
    else:
        faint = _meaningless(_faint_values(white, evidence, binary, mixed), evidence, mixed)
        advice = _advice(white, evidence, cases, faint)
        of_areas = _caution_of_faint_areas(faint, mixed)
        advice += of_areas
        evidence.cautions += [*_caution_of_inversion(white, cases), *of_areas]
        evidence.repair(cases, {white: 1, **faint}, "binary-255")
    if white in evidence.config.ignore_index:
        effect = f"{white} is ignored, so the model silently learns no foreground from them."
    else:
        effect = (
            f"Cross entropy crashes on {white}, and BCEWithLogitsLoss takes it and silently learns nonsense."
        )
    message = f"{subject(evidence, cases, '<marks its|mark their>')} foreground with {white}, not 1. {effect}"
    yield make_cause("binary-255", cases, message, advice, ("out-of-range", *_SILENT_RULES))
    # White has taken class 1, so a later cause that numbered another value would merge the two.
    if held := {case: set(case.illegal) for case in mixed if case.illegal and "binary-255" in case.repairs}:
        yield leave_values(evidence, held)
        evidence.set_aside(held)


def _masks_with_white(white: int, evidence: Evidence) -> tuple[list[Case], list[Case]]:
    """Return the masks that hold white and at most 0, and those that hold white among other values."""
    config = evidence.config
    with_white = [case for case in evidence.cases if white in case.unexplained]
    binary = [case for case in with_white if case.unexplained.keys() <= {0, white} and not case.true_ids]
    if white in config.ignore_index:
        binary = [case for case in binary if not case.group.is_unlabeled(config)]
    mixed = [case for case in with_white if case.unexplained.keys() - {0, white}]
    return binary, mixed


def _is_foreground(white: int, evidence: Evidence, binary: list[Case], mixed: list[Case]) -> bool:
    """True if white stands for class 1 in these masks, and not for void."""
    if not any(0 in case.unexplained for case in binary + mixed):
        return False
    if not _are_strays(white, evidence, binary, mixed):
        return False
    if white not in evidence.config.ignore_index:
        return True
    # An ignored white is legal, so it takes some other sign of trouble.
    if mixed or evidence.causes:
        return True
    return any(rule in evidence.reported_rules for rule in _SILENT_RULES)


def _are_strays(white: int, evidence: Evidence, binary: list[Case], mixed: list[Case]) -> bool:
    """True if the other values beside 0 and white are slips, and no third class."""
    others = pixels_by_value(mixed).keys() - {0, white}
    if 1 not in others:
        is_rare = count_files(mixed) <= min(evidence.few_files, count_files(binary))
        return (
            is_rare or evidence.is_speck(mixed, others) or bool(_faint_values(white, evidence, binary, mixed))
        )
    # Beside a real class 1, white is void. A real class is more than a speck in a minority of the masks.
    with_1 = [case for case in evidence.cases if 1 in case.unexplained]
    return (
        count_files(with_1) < count_files(binary)
        and evidence.is_speck(with_1, [1])
        and evidence.is_speck(mixed, others)
    )


def _faint_values(white: int, evidence: Evidence, binary: list[Case], mixed: list[Case]) -> dict[Value, int]:
    """Return the class of each value that no eye tells from black or white, if few masks hold such values.

    A loader that divides by 255 or thresholds takes them for those, so nobody noticed them.
    """
    if white in evidence.config.ignore_index or 4 * count_files(mixed) > count_files(binary):
        return {}
    others = pixels_by_value(mixed).keys() - {0, white}
    # In a mask without white, such a value may be the foreground.
    elsewhere = pixels_by_value(case for case in evidence.faulty if white not in case.unexplained)
    faint: dict[Value, int] = {}
    for value in others:
        if not isinstance(value, int) or value in elsewhere:
            return {}
        if not (1 < value <= _FAINT or white - _FAINT <= value < white):
            return {}
        faint[value] = int(value > _FAINT)
    return faint


def _meaningless(faint: dict[Value, int], evidence: Evidence, mixed: list[Case]) -> dict[Value, int]:
    """Return those of the faint values that are no class: specks, or the numbers of regions."""
    if faint and _are_region_numbers(evidence, mixed):
        return faint
    masks = [pixels for case in mixed for pixels in pixels_of_each_mask(case)]
    return {value: new for value, new in faint.items() if all(pixels[value] < MIN_AREA for pixels in masks)}


def _are_region_numbers(evidence: Evidence, mixed: list[Case]) -> bool:
    """True if each of many masks counts on from 3 without a gap, and some count further than others.

    Such masks numbered their connected regions. The first two became black and white, and the further ones
    are background that the foreground has cut off.
    """
    runs = {tuple(ordered(case.unexplained.keys() - {0, *WHITES})) for case in mixed}
    count_on = all(run == tuple(range(_THIRD_REGION, _THIRD_REGION + len(run))) for run in runs)
    return count_on and len(runs) > 1 and count_files(mixed) > evidence.few_files


def _sign_of_inversion(white: int, evidence: Evidence, cases: list[Case]) -> str | None:
    """Return, as a clause, a sign that white in these masks is the opposite of 1 in the others, or None."""
    others = [case for case in evidence.sound if 1 in case.unexplained and white not in case.unexplained]
    for case in others:
        if shown_colors(case.group) == [_WHITE_COLOR, _BLACK_COLOR] and not case.true_ids:
            return f"white is class 0 in {case.group.members[0][0].label}"
    ours, theirs = pixels_by_value(cases), pixels_by_value(others)
    if others and ours[white] > ours[0] and theirs[1] < theirs[0]:
        share, other_share = ours[white] / ours.total(), theirs[1] / theirs.total()
        if share > 2 * other_share:
            return f"{white} covers {share:.0%} of them, and 1 only {other_share:.0%} of the other masks"
    return None


def _mostly_white(white: int, cases: list[Case]) -> list[str]:
    """Return the masks in which white covers most of the area."""
    return [
        sample.label
        for case in cases
        if case.current and white in case.current
        for sample, facts in case.group.members
        if 2 * facts.counts[case.current.index(white)] > sum(facts.counts)
    ]


def _advice(white: int, evidence: Evidence, cases: list[Case], faint: dict[Value, int]) -> list[str]:
    action = f"Change {white} to 1"
    if faint:
        action += f", and count {listed(ordered(faint))} as the black or white that they look like"
    advice = by_fix(evidence, action)
    pixels = pixels_by_value(cases)
    has_ones = any(1 in case.unexplained for case in evidence.cases)
    # `--map` applies to every mask, so it would also invert those that hold 0 and 1.
    if pixels[white] > pixels[0] and not has_ones:
        condition = f"or, as {white} covers most of the area: if it is the background, invert the masks"
        advice += by_fix(evidence, condition, {white: 0, 0: 1} | {v: 1 - new for v, new in faint.items()})
    if has_ones:
        advice += by_setting(evidence, "or, if your loader takes all but 0 as foreground", threshold=0)
    else:
        advice += by_setting(
            evidence, f"or, if your loader divides by {white} or thresholds", threshold=white // 2
        )
    if 0 < len(_mostly_white(white, cases)) < count_files(cases):
        advice += _caution_of_inversion(white, cases)
    return advice


def _caution_of_inversion(white: int, cases: list[Case]) -> list[str]:
    """Return a sentence on the masks that are mostly white, if there are any."""
    mostly_white = _mostly_white(white, cases)
    if not mostly_white:
        return []
    return [
        f"{white} covers most of {counted(len(mostly_white), 'mask')}, such as {min(mostly_white)}. "
        "Check that it is not the background there."
    ]


def _caution_of_faint_areas(faint: dict[Value, int], mixed: list[Case]) -> list[str]:
    """Return a sentence on the masks in which a faint value that is repaired fills an area, if any."""
    paths = [
        sample.label
        for case in mixed
        for (sample, _), pixels in zip(case.group.members, pixels_of_each_mask(case))
        if any(pixels[value] >= MIN_AREA for value in faint)
    ]
    if not paths:
        return []
    return [
        f"The regions of {listed(ordered(faint))} in {counted(len(paths), 'mask')}, such as {min(paths)}, "
        "become background. Check that they are no class."
    ]
