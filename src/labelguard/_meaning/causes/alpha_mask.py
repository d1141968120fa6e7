"""Masks that keep their labels in the alpha channel: no other channel varies."""

from collections.abc import Iterator

from labelguard._meaning.advice import by_fix, subject
from labelguard._meaning.evidence import Case, Evidence, count_files, make_cause
from labelguard._model.results import Cause

_CHANNELS_WITH_ALPHA = (2, 4)


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    with_alpha = [case for case in evidence.multi_channel if case.group.channels in _CHANNELS_WITH_ALPHA]
    with_alpha = [case for case in with_alpha if case.facts.complete]
    one_color = [case for case in with_alpha if _has_one_color(case)]
    cases = [case for case in one_color if len(case.group.stored) > 1]
    # Where most masks have gaps in their alpha and labels in their colors, these are just blank.
    with_gaps = [case for case in with_alpha if not _has_one_color(case) and _has_gaps(case)]
    if count_files(cases) <= count_files(with_gaps):
        return
    # A mask in which nothing varies goes with the others, unless some keep their ids in the colors.
    blank = [case for case in with_alpha if len(case.group.stored) == 1]
    if len(one_color) == len(with_alpha):
        cases += blank
    else:
        evidence.set_aside(case for case in blank if case.group.stored != (0,))
    for case in cases:
        evidence.replace_values(case, _alpha_values(case), "alpha-mask")
    message = (
        f"{subject(evidence, cases, '<keeps its|keep their>')} labels in the alpha channel. "
        "The loss crashes on the extra channels, and a loader that converts to gray sees an empty mask."
    )
    advice = by_fix(evidence, "Extract the alpha channel")
    yield make_cause("alpha-mask", cases, message, advice, ("multi-channel",))


def _has_one_color(case: Case) -> bool:
    """True if all the pixels are equal apart from their alpha."""
    return len({int(value) >> 8 for value in case.group.stored}) == 1


def _has_gaps(case: Case) -> bool:
    """True if some color occurs both opaque and fully transparent."""
    stored = set(case.group.stored)
    return any(int(value) & 0xFF == 0 and int(value) | 0xFF in stored for value in stored)


def _alpha_values(case: Case) -> list[int]:
    """Return the alpha of each stored value, which is its lowest byte."""
    return [int(value) & 0xFF for value in case.group.stored]
