"""Stores repaired masks in one way.

Pillow gives the indices of a palette and 1 for a set bit, where OpenCV and torchvision give brightness and
255. So masks that mix palettes, bits and grays are one dataset to some loaders, and two to others.
"""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._fix.plan import Output, Plan
from labelguard._model.change import Change
from labelguard._model.facts import MaskFacts
from labelguard._model.levels import GRAY
from labelguard._survey.palettes import palette_color

PLAIN_GRAY = "plain-gray"


def with_uniform_storage(plans: Sequence[Plan]) -> list[Plan]:
    """Return the plans with all masks as plain grays, unless they all show their ids in the same colors."""
    outputs = [output for plan in plans for output in _of_ids(plan)]
    is_repaired = any(output.change and output.change.repairs for output in outputs)
    shown = set().union(*{_shown(output) for output in outputs}) if is_repaired else set()
    is_alike = len(shown) == len({class_id for class_id, _ in shown})
    if is_alike or any(plan.written_config.read_as != "raw" for plan in plans):
        return list(plans)
    plain = {id(output): _as_plain_gray(output) for output in outputs}
    return [replace(plan, outputs=[plain.get(id(one), one) for one in plan.outputs]) for plan in plans]


def _of_ids(plan: Plan) -> list[Output]:
    """Return the masks that will hold legal ids."""
    faulty = {finding.path for finding in plan.remaining} | {
        file for doubt in plan.doubts for file in doubt.files
    }
    masks = (
        one for one in plan.outputs if isinstance(one.facts, MaskFacts) and one.sample.label in plan.meanings
    )
    return [output for output in masks if output.sample.label not in faulty]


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


def _as_plain_gray(output: Output) -> Output:
    facts = output.facts
    assert isinstance(facts, MaskFacts)
    if all(color == GRAY * value for value, color in _shown(output)):
        return output
    change = output.change or Change.none(facts)
    if change.keeps_values:
        change = replace(change, repairs=(PLAIN_GRAY,), table={value: value for value in facts.stored})
    return replace(output, change=replace(change, palette=None))
