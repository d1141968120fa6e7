"""What each split gives the loss, held against the other splits. It serves masks and objects alike."""

from collections import Counter
from typing import NamedTuple

from labelguard._model.splits import training_splits
from labelguard._survey import Survey
from labelguard._survey.groups import class_totals
from labelguard._survey.splits import SplitCounts, chance_at_most, is_most

_FEWEST_IMAGES = 3
"""A held-out split of fewer images may be blank by any chance."""
_TOO_UNLIKELY = 0.01
_CLASSES_OF_A_SCENE = 5


class Blanks(NamedTuple):
    """How many of a split's images are marked, and how many of all others are."""

    split: str | None
    plain: frozenset[int]
    """An image is marked if it shows a class other than these."""
    images: int
    marked: int
    other_images: int
    other_marked: int

    @property
    def expected(self) -> float:
        """How many images would be marked if the split were like the others."""
        return self.images * self.other_marked / (self.other_images or 1)

    @property
    def chance(self) -> float:
        """The chance that a fair draw gives the split no more marked images than it has."""
        all_marked, all_images = self.marked + self.other_marked, self.images + self.other_images
        return chance_at_most(self.marked, all_marked, self.images, all_images)


def count_blanks(survey: Survey) -> list[Blanks]:
    """Return how many images of each labeled split have an object, or a class beside its commonest one.

    Without a training split, the labels in no split are it.
    """
    if not survey.is_whole_split:
        return []
    judged: list[str | None] = [*sorted(survey.splits)]
    if None in survey.all_splits and not training_splits(judged):
        judged.append(None)
    found = []
    for name in judged:
        split, others = survey.all_splits[name], _others(survey, name)
        if survey.masks:
            shown = split.images_by_class()
            plain = frozenset(sorted(shown, key=lambda class_id: (-shown[class_id], class_id))[:1])
            # Masks that are all void are not blank: they have a rule of their own.
            images = split.images_beyond(frozenset()) or split.images
            other_images = others.images_beyond(frozenset())
        else:
            plain = frozenset()
            images, other_images = split.images, others.images + others.without_label
            # An image without a label file is as blank to the loss. Most of a split is another rule's error.
            if not is_most(split.without_label, images + split.without_label):
                images += split.without_label
        found.append(
            Blanks(name, plain, images, split.images_beyond(plain), other_images, others.images_beyond(plain))
        )
    return found


def count_binarized(survey: Survey, blanks: Blanks, *, with_blanks: bool) -> Blanks:
    """Count a split again, with only those images as marked that binarizing cannot have left."""
    plain = _binary_classes(survey)
    if with_blanks:
        images, other_images = blanks.images, blanks.other_images
    else:
        plain |= blanks.plain
        images, other_images = blanks.marked, blanks.other_marked
    split, others = survey.all_splits[blanks.split], _others(survey, blanks.split)
    return Blanks(
        blanks.split, plain, images, split.images_beyond(plain), other_images, others.images_beyond(plain)
    )


def _others(survey: Survey, name: str | None) -> SplitCounts:
    # Labels in `unlabeled_splits` may be placeholders, so they say nothing of how common blank ones are.
    names = {*survey.splits, None} & survey.all_splits.keys() - {name}
    others = [survey.all_splits[other] for other in names]
    return SplitCounts(
        sum((other.by_classes for other in others), Counter()), sum(other.without_label for other in others)
    )


def _binary_classes(survey: Survey) -> frozenset[int]:
    """Return the ids that are left when all foreground becomes one class."""
    return frozenset(sorted(survey.totals.counts)[: 2 if survey.masks else 1])


def masks_are_fully_labeled(survey: Survey) -> bool:
    """True if the intact masks show many classes each and have no background, so that none is truly blank."""
    if not survey.masks:
        return False
    binary = _binary_classes(survey)
    intact, masks, rich_masks = [], 0, 0
    for group in survey.groups:
        shown = group.class_ids()
        if len(shown) > 1 and shown != binary:
            intact.append(group)
            masks += len(group.members)
            if len(shown) >= _CLASSES_OF_A_SCENE:
                rich_masks += len(group.members)
    if not is_most(rich_masks, masks):
        return False
    pixels = class_totals(intact).counts
    return not is_most(max(pixels.values()), pixels.total())


def count_copies(survey: Survey) -> dict[str, list[int]]:
    """Return for each split how often each of its masks of several classes occurs, the commonest first.

    Masks count as copies if they agree in each value's count and first pixel.
    """
    copies: dict[str, Counter[object]] = {name: Counter() for name in survey.splits}
    for group in survey.groups:
        if len(group.class_ids()) > 1:
            for split, masks in group.by_split().items():
                if split in copies:
                    copies[split].update([(group, facts.table) for facts in masks])
    return {split: sorted(counts.values(), reverse=True) for split, counts in copies.items() if counts}


def blank_splits(survey: Survey) -> list[Blanks]:
    """Return the splits without a marked image, where that is no chance or where they are trained on."""
    # Where nothing is marked anywhere, it is the dataset that is blank.
    if len(survey.totals.counts) < (2 if survey.masks else 1):
        return []
    training = training_splits(survey.splits)
    return [
        one
        for one in count_blanks(survey)
        if one.images and not one.marked
        if one.split in training or not one.split or is_beyond_chance(one.images, one.chance)
    ]


def is_beyond_chance(images: int, chance: float) -> bool:
    """True if a fair draw does not explain what all these images of a split have in common."""
    return images >= _FEWEST_IMAGES and chance < _TOO_UNLIKELY
