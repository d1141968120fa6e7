"""Stores repaired masks in one way.

Pillow gives the indices of a palette and 1 for a set bit, where OpenCV and torchvision give brightness and
255. So masks that mix palettes, bits and grays are one dataset to some loaders, and two to others.
"""

from collections.abc import Sequence

from labelguard._fix.output import Output
from labelguard._fix.plan import Plan
from labelguard._model.facts import MaskFacts
from labelguard._model.levels import GRAY
from labelguard._survey.palettes import palette_color

PLAIN_GRAY = "plain-gray"


def store_uniformly(plans: Sequence[Plan]) -> None:
    """Make all masks plain grays, unless they all show their ids in the same colors."""
    outputs = [output for plan in plans for output in _of_ids(plan)]
    is_repaired = any(output.change and output.change.repairs for output in outputs)
    if (
        not is_repaired
        or all(map(_is_plain, outputs))
        or any(plan.written_config.read_as != "raw" for plan in plans)
    ):
        return
    shown = list(map(_shown, outputs))
    pairs = set().union(*shown)
    if len(pairs) == len({class_id for class_id, _ in pairs}):
        return
    for output, own in zip(outputs, shown):
        if any(color != GRAY * value for value, color in own):
            if not (output.change and output.change.repairs):
                output.store({value: value for value, _ in sorted(own)}, PLAIN_GRAY)
            output.alter(palette=None)


def _of_ids(plan: Plan) -> list[Output]:
    """Return the masks that will hold legal ids."""
    faulty = {finding.path for finding in plan.remaining}.union(*(doubt.files for doubt in plan.doubts))
    masks = (one for one in plan.outputs if isinstance(one.facts, MaskFacts) and one.meanings is not None)
    return [output for output in masks if output.label not in faulty]


def _is_plain(output: Output) -> bool:
    return isinstance(output.facts, MaskFacts) and output.facts.dtype == "uint8" and not output.facts.palette


def _shown(output: Output) -> frozenset[tuple[int, int]]:
    """Return each id of a new mask, with the packed color in which a loader that reads colors gets it."""
    facts, change = output.facts, output.change
    assert isinstance(facts, MaskFacts)
    is_changed = change is not None and not change.keeps_values
    palette = change.palette if change and is_changed else facts.palette
    ids = [int(value) for value in (change.new_values if change and is_changed else facts.stored)]
    if palette:
        return frozenset((value, palette_color(palette, value)) for value in ids)
    # Pictures of 1 bit are widened to 255, and those of 16 bits lose their low byte.
    is_a_picture = not is_changed and facts.file_type in ("PNG", "BMP", "TIFF", "PPM")
    factor = 255 if facts.dtype == "bool" else 0 if (facts.dtype, facts.file_type) == ("uint16", "PNG") else 1
    return frozenset(
        (value, GRAY * value * (factor if is_a_picture and value <= 255 else 1)) for value in ids
    )
