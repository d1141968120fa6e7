"""Two classes, with the foreground saved as white."""

from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Case, Evidence, count_files, make_cause, ordered, pixels_by_value
from labelguard._diagnose.numbering import objection_to
from labelguard._model.results import Cause
from labelguard._model.value_map import Value
from labelguard._survey.palettes import shown_colors

_BLACK, _WHITE = 0x000000, 0xFFFFFF
_FAINT = 8
_SILENT_RULES = ("single-class", "foreground-ignored")
"""The rules that report such masks when 255 is ignored, and nothing crashes."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if evidence.n_classes != 2 or not evidence.loader_keeps_values or not evidence.masks:
        return
    binary, mixed = _masks_with_255(evidence)
    if not _is_foreground(evidence, binary, mixed):
        return

    cases = binary + mixed
    if objection := objection_to(evidence, cases, {0: 0, 255: 1}):
        advice = [f"`fix` leaves them alone, because {objection}. Say what they mean with --map."]
        evidence.set_aside(cases)
    elif sign := _sign_of_inversion(evidence, cases):
        advice = [
            f"`fix` leaves them alone, because {sign}, so one part may be inverted. Look at a few. Then "
            "put these in a folder of their own, and run `labelguard fix` on it."
        ]
        evidence.set_aside(cases)
    elif any(1 in case.unexplained for case in mixed):
        action = "Some also hold a few pixels of 1. If those may count as foreground too, change 255 to 1"
        advice = by_fix(evidence, action, {255: 1})
        evidence.set_aside(cases, [255])
    else:
        faint = _faint_values(evidence, binary, mixed)
        advice = _advice(evidence, cases, faint)
        evidence.repair(cases, {255: 1, **faint}, "binary-255")
    if 255 in evidence.config.ignore_index:
        effect = "255 is ignored, so the model silently learns no foreground from them."
    else:
        effect = "Cross entropy crashes on 255, and BCEWithLogitsLoss takes it and silently learns nonsense."
    message = f"{subject(evidence, cases, '<marks its|mark their>')} foreground with 255, not 1. {effect}"
    yield make_cause("binary-255", cases, message, advice, ("out-of-range", *_SILENT_RULES))


def _masks_with_255(evidence: Evidence) -> tuple[list[Case], list[Case]]:
    """Return the masks that hold 255 and at most 0 beside it, and those that hold 255 among other values."""
    config = evidence.config
    with_255 = [case for case in evidence.cases if 255 in case.unexplained]
    binary = [case for case in with_255 if case.unexplained.keys() <= {0, 255} and not case.true_ids]
    if 255 in config.ignore_index:
        binary = [case for case in binary if not case.group.is_unlabeled(config)]
    mixed = [case for case in with_255 if case.unexplained.keys() - {0, 255}]
    return binary, mixed


def _is_foreground(evidence: Evidence, binary: list[Case], mixed: list[Case]) -> bool:
    """True if 255 stands for class 1 in these masks, and not for void."""
    if not any(0 in case.unexplained for case in binary + mixed):
        return False
    if not _are_strays(evidence, binary, mixed):
        return False
    if 255 not in evidence.config.ignore_index:
        return True
    # An ignored 255 is legal, so it takes some other sign of trouble.
    if mixed or evidence.causes:
        return True
    return any(rule in evidence.reported_rules for rule in _SILENT_RULES)


def _are_strays(evidence: Evidence, binary: list[Case], mixed: list[Case]) -> bool:
    """True if the other values beside 0 and 255 are slips, and no third class."""
    others = pixels_by_value(mixed).keys() - {0, 255}
    if 1 not in others:
        is_rare = count_files(mixed) <= min(evidence.few_files, count_files(binary))
        return is_rare or evidence.is_speck(mixed, others) or bool(_faint_values(evidence, binary, mixed))
    # Beside a real class 1, 255 is void. A real class is more than a speck in a minority of the masks.
    with_1 = [case for case in evidence.cases if 1 in case.unexplained]
    return (
        count_files(with_1) < count_files(binary)
        and evidence.is_speck(with_1, [1])
        and evidence.is_speck(mixed, others)
    )


def _faint_values(evidence: Evidence, binary: list[Case], mixed: list[Case]) -> dict[Value, int]:
    """Return the class of each value that no eye tells from black or white, if few masks hold such values.

    A loader that divides by 255 or thresholds takes them for those, so nobody noticed them.
    """
    if 255 in evidence.config.ignore_index or 4 * count_files(mixed) > count_files(binary):
        return {}
    others = pixels_by_value(mixed).keys() - {0, 255}
    # In a mask without white, such a value may be the foreground.
    elsewhere = pixels_by_value(case for case in evidence.faulty if 255 not in case.unexplained)
    faint: dict[Value, int] = {}
    for value in others:
        if not isinstance(value, int) or value in elsewhere:
            return {}
        if not (1 < value <= _FAINT or 255 - _FAINT <= value < 255):
            return {}
        faint[value] = int(value > _FAINT)
    return faint


def _sign_of_inversion(evidence: Evidence, cases: list[Case]) -> str | None:
    """Return, as a clause, a sign that 255 in these masks is the opposite of 1 in the others, or None."""
    others = [case for case in evidence.sound if 1 in case.unexplained and 255 not in case.unexplained]
    for case in others:
        if shown_colors(case.group) == [_WHITE, _BLACK] and not case.true_ids:
            return f"white is class 0 in {case.group.members[0][0].label}"
    ours, theirs = pixels_by_value(cases), pixels_by_value(others)
    if others and ours[255] > ours[0] and theirs[1] < theirs[0]:
        share, other_share = ours[255] / ours.total(), theirs[1] / theirs.total()
        if share > 2 * other_share:
            return f"255 covers {share:.0%} of them, and 1 only {other_share:.0%} of the other masks"
    return None


def _mostly_255(cases: list[Case]) -> list[str]:
    """Return the masks in which 255 covers most of the area."""
    return [
        sample.label
        for case in cases
        if case.current and 255 in case.current
        for sample, facts in case.group.members
        if 2 * facts.counts[case.current.index(255)] > sum(facts.counts)
    ]


def _advice(evidence: Evidence, cases: list[Case], faint: dict[Value, int]) -> list[str]:
    action = "Change 255 to 1"
    if faint:
        action += f", and count {listed(ordered(faint))} as the black or white that they look like"
    advice = by_fix(evidence, action)
    pixels = pixels_by_value(cases)
    has_ones = any(1 in case.unexplained for case in evidence.cases)
    # `--map` applies to every mask, so it would also invert those that hold 0 and 1.
    if pixels[255] > pixels[0] and not has_ones:
        condition = "or, as 255 covers most of the area: if it is the background, invert the masks"
        advice += by_fix(evidence, condition, {255: 0, 0: 1} | {v: 1 - new for v, new in faint.items()})
    if has_ones:
        advice += by_setting(evidence, "or, if your loader takes all but 0 as foreground", threshold=0)
    else:
        advice += by_setting(evidence, "or, if your loader divides by 255 or thresholds", threshold=127)
    mostly_255 = _mostly_255(cases)
    if 0 < len(mostly_255) < count_files(cases):
        advice.append(
            f"255 covers most of {counted(len(mostly_255), 'mask')}, such as {min(mostly_255)}. "
            "Check that it is not the background there."
        )
    return advice
