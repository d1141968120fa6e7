"""One channel for each class, of which exactly one is set."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import Case, Evidence, make_cause
from labelguard._model.results import Cause
from labelguard._model.shapes import WITH_BANDS
from labelguard._model.value_map import unpack


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    # The facts of these masks already hold the index of the channel that is set.
    cases = [case for case in evidence.multi_channel if case.facts.form.one_hot]
    for case in cases:
        evidence.replace_values(case, case.group.stored, "one-hot")
    cases += _convert_bands(evidence)
    if not cases:
        return
    for case in cases:
        case.true_ids = True
    message = (
        f"{subject(evidence, cases, '<is|are>')} one-hot, with a channel for each class. "
        "A loss that takes class ids crashes on the channel axis."
    )
    advice = by_fix(evidence, "Turn the channels into ids")
    yield make_cause("one-hot", cases, message, advice, ("multi-channel",))


def _convert_bands(evidence: Evidence) -> list[Case]:
    """Give ids to the masks whose packed channels are one-hot, and return them."""
    converted = []
    for case in evidence.multi_channel:
        pixels = _binary_pixels(case)
        if not pixels:
            continue
        if all(sum(pixel) == 1 for pixel in pixels):
            evidence.replace_values(case, (pixel.index(1) for pixel in pixels), "one-hot")
            converted.append(case)
        else:
            # A pixel with several channels set, or none, has no single id. Nor are these colors.
            evidence.set_aside([case])
    return converted


def _binary_pixels(case: Case) -> list[tuple[int, ...]] | None:
    """Return the channels of each distinct pixel, if they look like one band of 0 and 1 for each class."""
    pixels = [unpack(int(value), case.group.channels) for value in case.group.stored]
    if case.facts.file_type not in WITH_BANDS or max(map(max, pixels)) != 1:
        return None
    if not any(0 in pixel and 1 in pixel for pixel in pixels):
        return None
    return pixels
