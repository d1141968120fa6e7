"""One channel for each class, of which exactly one is set."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import Case, Evidence
from labelguard._model.results import Cause
from labelguard._model.shapes import WITH_BANDS
from labelguard._model.value_map import unpack


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = [case for case in evidence.layered if case.facts.form.one_hot]
    for case in cases:
        evidence.flatten(case, case.group.stored, "one-hot")
    for case in evidence.layered:
        if bands := _bands(case):
            if all(sum(pixel) == 1 for pixel in bands):
                evidence.flatten(case, (pixel.index(1) for pixel in bands), "one-hot")
                cases.append(case)
            else:
                # Overlaps and gaps have no one id, and these are no colors either.
                evidence.settle([case])
    for case in cases:
        case.true_ids = True
    if cases:
        message = (
            f"{subject(evidence, cases, '<is|are>')} one-hot, with a channel for each class. A loss that "
            "takes class ids crashes on the channel axis."
        )
        advice = by_fix(evidence, "Turn the channels into ids")
        yield evidence.conclude("one-hot", cases, message, advice, ("multi-channel",))


def _bands(case: Case) -> list[tuple[int, ...]] | None:
    """The channels of each distinct pixel, if they look like one band of 0 and 1 for each class."""
    pixels = [unpack(int(value), case.group.channels) for value in case.group.stored]
    binary = case.facts.file_type in WITH_BANDS and max(map(max, pixels)) == 1
    return pixels if binary and any(0 in pixel and 1 in pixel for pixel in pixels) else None
