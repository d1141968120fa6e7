"""How much of each mask is void, and which classes it really shows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from labelguard._model.dataset import Sample
from labelguard._model.value_map import Status
from labelguard._survey import Survey

VOID = -1
_SPECK = 0.01
"""Resizing invents ids along the borders of void, each with less than this share of the labeled pixels."""


class MaskPixels(NamedTuple):
    sample: Sample
    pixels: Counter[int]
    """By class id, with all void under VOID. Classes that are only a speck are left out."""


def class_pixels(survey: Survey, void_ids: Collection[int] = ()) -> Iterator[MaskPixels]:
    """Yield the legal masks outside `unlabeled_splits`. `void_ids` are classes that stand for void."""
    for group in survey.groups_of_ids:
        if not group.legal:
            continue
        ids = [
            VOID if status is Status.IGNORED or value in void_ids else int(value)
            for value, status in zip(group.values, group.statuses)
        ]
        for sample, facts in group.members:
            if not survey.config.is_unlabeled(sample.split):
                pixels: Counter[int] = Counter()
                for class_id, count in zip(ids, facts.counts):
                    pixels[class_id] += count
                fewest = _SPECK * (pixels.total() - pixels[VOID])
                yield MaskPixels(
                    sample, Counter({i: n for i, n in pixels.items() if n >= fewest or i == VOID})
                )


def summed(masks: Iterable[MaskPixels]) -> Counter[int]:
    pixels: Counter[int] = Counter()
    for mask in masks:
        pixels.update(mask.pixels)
    return pixels


def has_much_void(survey: Survey, void_ids: Collection[int] = ()) -> bool:
    """True if any mask is mostly void. It is quick, and most datasets end here."""
    for group in survey.groups_of_ids:
        columns = [i for i, status in enumerate(group.statuses) if status is Status.IGNORED]
        columns += [i for i, value in enumerate(group.values) if value in void_ids and i not in columns]
        for facts in group.members.facts if columns else ():
            counts = facts.counts
            if 2 * sum(map(counts.__getitem__, columns)) > sum(counts):
                return True
    return False
