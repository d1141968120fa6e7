"""Finds Cityscapes train ids that went through the dataset's table again on disk.

A second pass keeps only the six train ids that are also raw ids of classes, and renumbers them 0 to 5.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from labelguard._model.dataset import Sample
from labelguard._model.value_map import Status
from labelguard._survey import Survey
from labelguard._survey.groups import Group

_CLASSES = 19
_ROAD = 0
_CAR_AFTER_TWO_PASSES = 4
_LAST_SURVIVOR = 5
_ENOUGH_CLASSES = 3
_VOID = -1
_WHOLE_SCENES = 0.9
"""The share of sound masks that must show a whole street, before single masks are judged."""
_LEAST_VOID = 0.25
"""A second pass makes void of road, sidewalk, buildings and sky, which cover more than this of a scene."""
_MOST_SIGNS = 0.1
"""The share of a scene that traffic signs may cover. A second pass gives them the id of the road."""


class ConvertedTwice(Struct, frozen=True):
    """Where the masks are converted twice: everywhere, or in these splits and these further files."""

    everywhere: bool = False
    splits: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class _Mask(NamedTuple):
    sample: Sample
    pixels: Counter[int]
    """By class id, with all void under _VOID."""


def find_converted_twice(survey: Survey) -> ConvertedTwice | None:
    """Return the masks that were converted twice, if there are any."""
    if not survey.masks or not survey.dataset.whole or not _may_be_cityscapes(survey):
        return None
    groups = {group: _ids(group) for group in survey.groups_of_ids if group.legal}
    # Where void is 19, a second pass takes it for the raw id of traffic lights, and makes it 6.
    highest = _LAST_SURVIVOR + 1 if survey.config.n_classes == _CLASSES + 1 else _LAST_SURVIVOR
    low_groups = {group: ids for group, ids in groups.items() if max(ids, default=0) <= highest}
    # Every verdict needs cars among the low ids, and a mask that is mostly void. Most datasets end here.
    if not {_CAR_AFTER_TWO_PASSES, _VOID} <= set().union(*low_groups.values()):
        return None
    low = list(_masks(survey, low_groups))
    if not any(2 * mask.pixels[_VOID] > mask.pixels.total() for mask in low):
        return None
    sound = list(_masks(survey, {group: ids for group, ids in groups.items() if group not in low_groups}))
    if not sound and _look_converted_twice(low):
        return ConvertedTwice(everywhere=True)
    splits = _whole_splits(low, sound)
    files = _among_sound_masks([mask for mask in low if mask.sample.split not in splits], sound)
    if not splits and not files:
        return None
    return ConvertedTwice(splits=tuple(splits), files=tuple(files))


def _may_be_cityscapes(survey: Survey) -> bool:
    """True if the classes or the files' names are those of train ids, and the loader keeps the ids."""
    config = survey.config
    first_class = config.class_name(_ROAD).lower()
    if config.remap or first_class not in ("0", "road"):
        return False
    if config.n_classes == _CLASSES:
        return True
    if config.n_classes == _CLASSES + 1 and (first_class == "road" or _CLASSES in config.ignore_index):
        return True
    # Whoever names fewer classes has made train ids of their own.
    return first_class == "0" and all("_labelTrainIds." in sample.label for sample, _ in survey.masks)


def _ids(group: Group) -> list[int]:
    """Return the class id of each column, or _VOID. Loaders without an ignore index make void class 19."""
    return [
        _VOID if status is Status.IGNORED or value == _CLASSES else int(value)
        for value, status in zip(group.values, group.statuses)
    ]


def _masks(survey: Survey, groups: dict[Group, list[int]]) -> Iterator[_Mask]:
    """Yield the members of these groups that lie outside `unlabeled_splits`."""
    for group, ids in groups.items():
        for sample, facts in group.members:
            if not survey.config.is_unlabeled(sample.split):
                pixels: Counter[int] = Counter()
                for class_id, count in zip(ids, facts.counts):
                    pixels[class_id] += count
                yield _Mask(sample, pixels)


def _look_converted_twice(masks: Sequence[_Mask]) -> bool:
    """True if the masks together are mostly void, with the ids of signs, plants, people and cars."""
    pixels: Counter[int] = Counter()
    for mask in masks:
        pixels.update(mask.pixels)
    void = pixels.pop(_VOID, 0)
    return (
        void > pixels.total()
        and len(pixels) >= _ENOUGH_CLASSES
        and _CAR_AFTER_TWO_PASSES in pixels
        and 2 * pixels[_ROAD] < pixels.total()
    )


def _whole_splits(low: Sequence[_Mask], sound: Sequence[_Mask]) -> list[str]:
    """Return the splits that have only masks of low ids, which look converted twice."""
    candidates = {mask.sample.split for mask in low} - {mask.sample.split for mask in sound}
    return [
        name
        for name in sorted(filter(None, candidates))
        if _look_converted_twice([mask for mask in low if mask.sample.split == name])
    ]


def _among_sound_masks(low: Sequence[_Mask], sound: Sequence[_Mask]) -> list[str]:
    """Return the paths of the masks of low ids that were converted twice.

    A crop or a sparse label may look the same, so the other masks must be whole streets, fully labeled.
    """
    suspects = [mask for mask in low if _has_lost_its_street(mask.pixels)]
    others = [*sound, *(mask for mask in low if mask.pixels[_VOID] <= _LEAST_VOID * mask.pixels.total())]
    scenes = sum(_ROAD in mask.pixels and 2 * mask.pixels[_VOID] < mask.pixels.total() for mask in sound)
    if not scenes or scenes < _WHOLE_SCENES * len(others):
        return []
    if not _look_converted_twice(suspects) or not any(_look_converted_twice([mask]) for mask in suspects):
        return []
    return sorted(mask.sample.label for mask in suspects)


def _has_lost_its_street(pixels: Counter[int]) -> bool:
    """True if a mask has much void and hardly any road, but still some other class."""
    total = pixels.total()
    return pixels[_VOID] > _LEAST_VOID * total and pixels[_ROAD] < _MOST_SIGNS * total and max(pixels) > _ROAD
