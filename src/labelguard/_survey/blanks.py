"""Finds the splits whose masks give the loss little or nothing to learn from."""

from collections import Counter
from typing import NamedTuple

from labelguard._model.splits import training_splits
from labelguard._survey import Survey
from labelguard._survey.splits import SplitCounts, chance_at_most

_FEWEST_MASKS = 3
"""A held-out split of fewer masks may be blank by any chance."""
_TOO_UNLIKELY = 0.01


class Blanks(NamedTuple):
    """How often a split's masks show a class beside its commonest one, and how often all others do."""

    split: str | None
    background: int | None
    """None if the split has nothing but ignored pixels."""
    masks: int
    marked: int
    other_masks: int
    other_marked: int

    @property
    def chance(self) -> float:
        """The chance that a fair draw gives the split no more marked masks than it has."""
        all_marked, all_masks = self.marked + self.other_marked, self.masks + self.other_masks
        return chance_at_most(self.marked, all_marked, self.masks, all_masks)


def count_blanks(survey: Survey) -> list[Blanks]:
    """Return the counts of each labeled split. Without a training split, masks in no split are it."""
    if not survey.masks or not survey.dataset.whole or len(survey.all_splits) < 2:
        return []
    judged: list[str | None] = [*sorted(survey.splits)]
    if None in survey.all_splits and not training_splits(judged):
        judged.append(None)
    found = []
    for name in judged:
        split = survey.all_splits[name]
        shown = split.images_by_class()
        background = min(shown, key=lambda class_id: (-shown[class_id], class_id), default=None)
        # Masks in `unlabeled_splits` may be placeholders, so they say nothing of how common blank ones are.
        others = [survey.all_splits[other] for other in {*judged, None} & survey.all_splits.keys() - {name}]
        pooled = SplitCounts(sum((other.by_classes for other in others), Counter()))
        marked, other_marked = _marked(split, background), _marked(pooled, background)
        # Masks that are all void are not blank: they have a rule of their own.
        masks, other_masks = _marked(split, None) or split.images, _marked(pooled, None)
        found.append(Blanks(name, background, masks, marked, other_masks, other_marked))
    return found


def _marked(split: SplitCounts, background: int | None) -> int:
    """Return how many masks show a class other than this one."""
    return sum(images for classes, images in split.by_classes.items() if classes - {background})


def blank_splits(survey: Survey) -> list[Blanks]:
    """Return the splits with at most one class, where that is no chance or where they are trained on."""
    # With at most one class anywhere, it is the dataset that is blank.
    if len(survey.totals.counts) < 2:
        return []
    training = training_splits(survey.splits)
    return [
        one
        for one in count_blanks(survey)
        if not one.marked
        if one.split in training
        or not one.split
        or (one.masks >= _FEWEST_MASKS and one.chance < _TOO_UNLIKELY)
    ]
