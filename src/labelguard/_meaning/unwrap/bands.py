"""One channel for each class. If exactly one is set in each pixel, that gives the id."""

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part
from labelguard._model.facts import LabelFacts
from labelguard._model.shapes import WITH_BANDS
from labelguard._model.value_map import unpack


def read_bands(reading: Interpretation) -> None:
    # The facts of these masks already hold the index of the channel that is set.
    one_hot = {part: list(part.group.stored) for part in reading.with_channels if part.facts.form.one_hot}
    others = [part for part in reading.parts if part.facts.form.binary_bands]
    for part in reading.with_channels:
        pixels = None if part in one_hot else _binary_pixels(part)
        if pixels and all(sum(pixel) == 1 for pixel in pixels):
            one_hot[part] = [pixel.index(1) for pixel in pixels]
        elif pixels:
            others.append(part)
    # With a band fewer than classes, the background has none, and a band's number is not its id.
    if others and reading.n_classes == others[0].group.channels + 1:
        others += one_hot
        one_hot = {}
    for part, ids in one_hot.items():
        reading.take_values(part, ids, "one-hot")
        part.true_ids = True
    message = (
        f"{reading.subject(others, '<has|have>')} a band for each class, and pixels that are set in several "
        "bands or in none. Those have no single id, and a loss that takes ids crashes on the channel axis."
    )
    advice = (
        "If classes may overlap, train with a sigmoid for each band, on targets of 0 and 1. labelguard "
        "checks such a band as a two-class mask, once it is a file of its own.\n"
        "If not, decide which class wins an overlap and which id an empty pixel gets, and save the ids."
    )
    reading.report("class-bands", others, message, advice=advice)
    reading.leave(others)


def _binary_pixels(part: Part) -> list[tuple[int, ...]] | None:
    """Return the channels of each distinct pixel as 0 and 1, if they look like one band for each class."""
    if part.facts.file_type not in WITH_BANDS or not part.facts.complete:
        return None
    pixels = [unpack(int(value), part.group.channels) for value in part.group.stored]
    values = {value for pixel in pixels for value in pixel}
    if values != {0, 1} and (values != {0, 255} or _may_be_colors(part.facts)):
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
