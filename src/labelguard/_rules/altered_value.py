from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import LOW_BYTE, PALETTE
from labelguard._model.value_map import Status
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_ALL_BITS_SET = (-1, 2**16 - 1, 2**32 - 1)
"""Void marks of wider types, which a cast turns into the void mark of a byte."""


def check(survey: Survey) -> Iterator[Flaw]:
    habits = survey.config.habits
    if habits.kept_byte == LOW_BYTE:
        yield from _wrapped(survey)
    if habits.misread_masks or any(decoder.misread for decoder in habits.decoders):
        yield from _misread(survey)
    if habits.highest_mask_value:
        yield from _too_high(survey, habits.highest_mask_value)


def _too_high(survey: Survey, highest: int) -> Iterator[Flaw]:
    """Yield the masks with a value that is legal once mapped, but that the loader does not get to map."""
    for group in survey.groups:
        high = [str(value) for value in group.decoded if isinstance(value, int) and value > highest]
        if high and group.legal:
            message = f"holds {listed(high, 3)}, and the trainer skips a mask with a value over {highest}"
            yield from (Flaw(sample.label, message, offenders=tuple(high)) for sample, _ in group.members)


def _wrapped(survey: Survey) -> Iterator[Flaw]:
    """Yield the masks with a value beyond a byte that the cast makes legal."""
    for group in survey.groups:
        changes = []
        for decoded, value, status in zip(group.decoded, group.values, group.statuses):
            if not isinstance(decoded, int) or 0 <= decoded <= 255:
                continue
            if status is Status.CLASS or (status is Status.IGNORED and decoded not in _ALL_BITS_SET):
                changes.append(f"{decoded} becomes {value}")
        if changes:
            message = f"holds values that the trainer casts to 8 bits: {listed(changes, 3)}"
            yield from (Flaw(sample.label, message, offenders=tuple(changes)) for sample, _ in group.members)


def _misread(survey: Survey) -> Iterator[Flaw]:
    habits = survey.config.habits
    decoders = habits.decoders_by_split({sample.split for sample, _ in survey.masks})
    for sample, facts in survey.masks:
        kinds = {kind for one in decoders[sample.split] for kind in one.misread}.union(habits.misread_masks)
        if facts.palette and PALETTE in kinds:
            yield Flaw(
                sample.label, "has a palette, and the trainer's loader reads colors instead of indices"
            )
        elif facts.dtype in kinds:
            depth = "1-bit" if facts.dtype == "bool" else facts.dtype
            yield Flaw(sample.label, f"holds {depth} values, and the trainer's loader is written for 8 bits")


RULE = Rule(
    name="altered-value",
    severity="error",
    check=check,
    headline="# <mask is|masks are> changed by the trainer's loader",
    summary=(
        "The loader of your trainer casts or converts a mask, and so changes its values. Needs the "
        "trainer's config."
    ),
    why="The loss receives another class than the stored one, often without any error.",
    example="mmsegmentation casts masks to uint8, so the id 256 in a 16-bit PNG trains as class 0.",
    remedy="Save the mask as 8-bit gray, with ids below 256.",
)
