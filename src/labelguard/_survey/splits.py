"""How the classes are spread over the splits."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from labelguard._model.config import Config
from labelguard._model.dataset import MissingLabel, Sample
from labelguard._model.facts import ROW_FLAG_BITS, ObjectFacts
from labelguard._survey.groups import Group

FEWEST_OBJECTS = 5
"""A fault in fewer objects than this says nothing of their split, however small that is."""
_IMAGES_PER_CLASS = 2


class SplitCounts(Struct):
    """The images of one split whose labels can be read as ids."""

    by_classes: Counter[frozenset[int]] = field(default_factory=Counter)
    """How many images show exactly these classes."""
    without_label: int = 0
    """How many further images have no label file, and train as backgrounds."""

    @property
    def images(self) -> int:
        return self.by_classes.total()

    def images_beyond(self, plain: frozenset[int]) -> int:
        """Return how many images show a class other than these."""
        return sum(images for classes, images in self.by_classes.items() if not classes <= plain)

    def images_by_class(self) -> Counter[int]:
        counts: Counter[int] = Counter()
        for classes, images in self.by_classes.items():
            counts.update(dict.fromkeys(classes, images))
        return counts


def is_most(part: float, whole: int) -> bool:
    """True if a fault reaches so much of a split that what is left is no longer that split."""
    return 2 * part > whole


def is_small_subset(images: int, classes: int) -> bool:
    """True for so few images that they may well lack most of the classes."""
    return images < _IMAGES_PER_CLASS * classes


def count_splits(
    groups: Iterable[Group], unlabeled: Iterable[Sample], config: Config
) -> dict[str | None, SplitCounts]:
    """Return the counts of each split, and under None those of the labels in no split."""
    per_image = config.traits.per_image
    images: dict[str | None, list[frozenset[int]]] = defaultdict(list)
    for group in groups:
        if not group.has_ids:
            continue
        if per_image:
            shown = group.class_ids()
            for sample in group.members.samples:
                images[sample.split].append(shown)
            continue
        classes = group.classes()
        for sample, facts in group.members:
            # A file in no split and without objects may be a mere list of images.
            if isinstance(facts, ObjectFacts) and (sample.split or facts.places):
                images[sample.split] += _classes_by_image(facts, classes)
    splits = {split: SplitCounts(Counter(its)) for split, its in images.items()}
    for sample in unlabeled:
        if sample.missing_label is MissingLabel.BACKGROUND and sample.split in splits:
            splits[sample.split].without_label += 1
    return splits


def _classes_by_image(facts: ObjectFacts, classes: dict[int, int]) -> Iterator[frozenset[int]]:
    """Yield the classes on each image of a label of many. `classes` has the id of each legal column."""
    shown: dict[int, set[int]] = defaultdict(set)
    for column, _, mark in facts.objects():
        if column in classes:
            shown[mark >> ROW_FLAG_BITS].add(classes[column])
    return (frozenset(shown.get(number, ())) for number in range(1, len(facts.images) + 1))


def chance_all_among(special: int, room: int, total: int) -> float:
    """Return the chance that all of `special` things among `total` land in `room` places, by a fair draw."""
    if special > room:
        return 0
    return math.exp(_log_choose(room, special) - _log_choose(total, special))


def chance_at_most(found: int, special: int, room: int, total: int) -> float:
    """Return the chance that at most `found` of `special` things among `total` land in `room` places."""
    fewest = max(0, room - (total - special))
    return sum(
        math.exp(_log_choose(special, n) + _log_choose(total - special, room - n) - _log_choose(total, room))
        for n in range(fewest, min(found, special, room) + 1)
    )


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
