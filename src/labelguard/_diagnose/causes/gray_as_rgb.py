"""Gray masks that were saved as color, with equal channels."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Case, Evidence, make_cause
from labelguard._model.results import Cause
from labelguard._model.value_map import Value, unpack


def gray_levels(case: Case) -> list[Value] | None:
    """Return the gray level of each stored color, or None unless all are grays and alpha adds nothing."""
    channels = case.group.channels
    color_channels = 3 if channels > 2 else 1
    colors = [unpack(int(value), channels)[:color_channels] for value in case.group.stored]
    if any(min(color) != max(color) for color in colors) or len(set(colors)) < len(colors):
        return None
    return [color[0] for color in colors]


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = []
    for case in evidence.multi_channel:
        if levels := gray_levels(case):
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
