"""Only the alpha channel varies."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import Evidence
from labelguard._model.results import Cause


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    with_alpha = [case for case in evidence.layered if case.group.channels in (2, 4)]
    inks = {case: {int(value) >> 8 for value in case.group.stored} for case in with_alpha}
    cases = [case for case in with_alpha if len(inks[case]) == 1 < len(case.group.stored)]
    if not cases:
        return
    # A mask in which nothing varies goes with the others, unless some keep their ids in the colors.
    blank = [case for case in with_alpha if len(case.group.stored) == 1]
    if all(len(ink) == 1 for ink in inks.values()):
        cases += blank
    else:
        evidence.settle(case for case in blank if case.group.stored != (0,))
    for case in cases:
        evidence.flatten(case, (int(value) & 255 for value in case.group.stored), "alpha-mask")
    yield evidence.conclude(
        "alpha-mask",
        cases,
        f"{subject(evidence, cases, '<keeps its|keep their>')} labels in the alpha channel. The loss "
        f"crashes on "
        "the extra channels, and a loader that converts to gray sees an empty mask.",
        by_fix(evidence, "Extract the alpha channel"),
        ("multi-channel",),
    )
