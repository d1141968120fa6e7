"""One channel for each class. If exactly one is set in each pixel, that gives the id."""

from collections.abc import Iterator

from labelguard._meaning.advice import by_fix, subject
from labelguard._meaning.evidence import Case, Evidence, make_cause
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Cause
from labelguard._model.shapes import WITH_BANDS
from labelguard._model.value_map import unpack

_RULES = ("multi-channel",)


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    # The facts of these masks already hold the index of the channel that is set.
    one_hot = {case: list(case.group.stored) for case in evidence.multi_channel if case.facts.form.one_hot}
    others = [case for case in evidence.cases if case.facts.form.binary_bands]
    for case in evidence.multi_channel:
        pixels = None if case in one_hot else _binary_pixels(case)
        if pixels and all(sum(pixel) == 1 for pixel in pixels):
            one_hot[case] = [pixel.index(1) for pixel in pixels]
        elif pixels:
            others.append(case)
    # With a band fewer than classes, the background has none, and a band's number is not its id.
    if others and evidence.n_classes == others[0].group.channels + 1:
        others += one_hot
        one_hot = {}

    if one_hot:
        for case, ids in one_hot.items():
            evidence.replace_values(case, ids, "one-hot")
            case.true_ids = True
        message = (
            f"{subject(evidence, list(one_hot), '<is|are>')} one-hot, with a channel for each class. "
            "A loss that takes class ids crashes on the channel axis."
        )
        advice = by_fix(evidence, "Turn the channels into ids")
        yield make_cause("one-hot", list(one_hot), message, advice, _RULES)
    if others:
        evidence.set_aside(others)
        yield _class_bands(evidence, others)


def _class_bands(evidence: Evidence, cases: list[Case]) -> Cause:
    """Return the cause for masks of binary bands in which some pixel has no single id."""
    message = (
        f"{subject(evidence, cases, '<has|have>')} a band for each class, and pixels that are set in several "
        "bands or in none. Those have no single id, and a loss that takes ids crashes on the channel axis."
    )
    advice = [
        "If classes may overlap, train with a sigmoid for each band, on targets of 0 and 1. labelguard "
        "checks such a band as a two-class mask, once it is a file of its own.",
        "If not, decide which class wins an overlap and which id an empty pixel gets, and save the ids.",
    ]
    return make_cause("class-bands", cases, message, advice, _RULES)


def _binary_pixels(case: Case) -> list[tuple[int, ...]] | None:
    """Return the channels of each distinct pixel as 0 and 1, if they look like one band for each class."""
    if case.facts.file_type not in WITH_BANDS or not case.facts.complete:
        return None
    pixels = [unpack(int(value), case.group.channels) for value in case.group.stored]
    values = {value for pixel in pixels for value in pixel}
    if values != {0, 1} and (values != {0, 255} or _may_be_colors(case.facts)):
        return None
    if all(min(pixel) == max(pixel) for pixel in pixels):
        return None
    return [tuple(min(value, 1) for value in pixel) for pixel in pixels]


def _may_be_colors(facts: LabelFacts) -> bool:
    """True if channels of 0 and 255 may be pure colors, or gray and alpha. A TIFF's pages are neither."""
    axis = facts.form.channel_axis
    if axis is None:
        return True
    return facts.file_type != "TIFF" and (facts.channels == 3 or (facts.channels == 4 and axis > 0))
