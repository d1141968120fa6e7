"""The channels are equal."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Case, Evidence
from labelguard._model.results import Cause
from labelguard._model.value_map import Value, unpack


def grays(case: Case) -> list[Value] | None:
    """The gray level of each stored color, if all are grays and alpha adds nothing to them."""
    channels = case.group.channels
    colors = [unpack(int(value), channels)[: 3 if channels > 2 else 1] for value in case.group.stored]
    if any(min(color) != max(color) for color in colors) or len(set(colors)) < len(colors):
        return None
    return [color[0] for color in colors]


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = []
    for case in evidence.layered:
        if levels := grays(case):
            evidence.flatten(case, levels, "gray-as-rgb")
            cases.append(case)
    if cases:
        yield evidence.conclude(
            "gray-as-rgb",
            cases,
            f"{subject(evidence, cases, '<is|are>')} gray, but saved as color with equal channels. The loss "
            "crashes on the channel axis.",
            [
                *by_fix(evidence, "Keep one channel"),
                *by_setting(evidence, "or, if your loader converts masks to gray", read_as="pillow-gray"),
            ],
            ("multi-channel",),
        )
