"""Gray masks that were saved as color, with equal channels."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Evidence, make_cause
from labelguard._model.results import Cause
from labelguard._survey.groups import gray_levels


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = []
    for case in evidence.multi_channel:
        if levels := gray_levels(case.group):
            evidence.replace_values(case, levels, "gray-as-rgb")
            cases.append(case)
    if not cases:
        return
    message = (
        f"{subject(evidence, cases, '<is|are>')} gray, but saved as color with equal channels. "
        "The loss crashes on the channel axis."
    )
    advice = [
        *by_fix(evidence, "Keep one channel"),
        *by_setting(evidence, "or, if your loader converts masks to gray", read_as="pillow-gray"),
    ]
    yield make_cause("gray-as-rgb", cases, message, advice, ("multi-channel",))
