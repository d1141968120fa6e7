from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._model.flaws import Flaw
from labelguard._model.splits import is_training
from labelguard._rules import class_map_mismatch
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import (
    Blanks,
    blank_splits,
    count_binarized,
    count_blanks,
    count_copies,
    masks_are_fully_labeled,
)
from labelguard._survey.splits import is_most, is_small_subset

_TOO_UNLIKELY = 0.001
_FEW = 1 / 3
"""Honest splits differ in their share of marked images, but seldom by more than this factor."""
_NEXT_TO_NONE = 1 / 10
_FEWEST_SCENES = 3
"""Fewer rich masks do not show what the dataset is like."""
_FEWEST_IMAGES = 10
"""A smaller split may be one short clip."""
_FEWEST_DISTINCT = 5


def check(survey: Survey) -> Iterator[Flaw]:
    # Values that the loss cannot take are a foreground too, which other rules report.
    if any(group.has_ids and not group.legal for group in survey.groups):
        return
    blank = blank_splits(survey)
    for one in count_blanks(survey):
        if one in blank or one.split in survey.partly_read_splits or (survey.masks and not one.plain):
            continue
        if flaw := max(_flaws(survey, one), key=lambda flaw: flaw.is_fatal, default=None):
            yield flaw
    if survey.masks and len(survey.splits) > 1:
        yield from _copies_of_one_mask(survey)


def _copies_of_one_mask(survey: Survey) -> Iterator[Flaw]:
    """Yield the splits of one repeated mask. A fixed camera gives those too, but then in every split."""
    copies = count_copies(survey)
    varied = [
        split
        for split, counts in copies.items()
        if len(counts) >= _FEWEST_DISTINCT and is_most(len(counts), sum(counts))
    ]
    for split, (most, *_) in copies.items():
        masks = survey.splits[split].images
        if varied and most >= _FEWEST_IMAGES and masks - most <= _NEXT_TO_NONE * masks:
            message = (
                f"{most:,} of the {masks:,} masks of {split} are copies of one mask, while those of "
                f"{min(varied)} differ"
            )
            yield Flaw(None, message, offenders=(f"{split}: copies",), is_fatal=True)


def _flaws(survey: Survey, blanks: Blanks) -> Iterator[Flaw]:
    """Yield the ways in which a split is poor, the most telling first."""
    binarized = count_binarized(survey, blanks, with_blanks=True)
    scenes = []
    if any(
        is_most(one.images - one.marked, one.images) for one in (blanks, binarized)
    ) and masks_are_fully_labeled(survey):
        scenes = [blanks, binarized]
    for one in scenes:
        if _has_lost_most(one) and one.chance < _TOO_UNLIKELY:
            yield _flaw(survey, one, is_fatal=True)
    if _has_too_few_marked(blanks):
        yield _flaw(survey, blanks, is_fatal=_has_lost_nearly_all(blanks))
    yield from _with_one_foreground(survey, count_binarized(survey, blanks, with_blanks=False))
    for one in scenes:
        if is_most(one.images - one.marked, one.images):
            images, marked = one.images + one.other_images, one.marked + one.other_marked
            yield _flaw(survey, one, is_fatal=marked >= _FEWEST_SCENES and is_most(images - marked, images))
    if objects := _objects_on_one_image(survey, blanks):
        flaw = _flaw(survey, blanks, is_fatal=True)
        yield replace(flaw, message=f"{flaw.message}. All its {objects:,} objects lie on one image")
    if _is_all_or_nothing(survey, blanks):
        yield _flaw(survey, blanks)


def _with_one_foreground(survey: Survey, one: Blanks) -> Iterator[Flaw]:
    """Yield a flaw if the marked images of a split lack the further classes that most others have."""
    classes = len(survey.totals.counts)
    if not _has_lost_most(one) or not _has_too_few_marked(one) or is_small_subset(one.images, classes):
        return
    # Ids cannot be compared between files that disagree on them.
    if any(class_map_mismatch.check(survey)):
        return
    # One class or two can be rare by nature.
    is_fatal = _has_lost_nearly_all(one) and is_most(classes - len(one.plain), classes)
    is_untrained_class = is_training(one.split) and not one.marked
    if is_fatal or not is_untrained_class:
        yield _flaw(survey, one, is_fatal=is_fatal)


def _has_too_few_marked(one: Blanks) -> bool:
    # The share of a rare foreground varies more.
    factor = _FEW if 2 * one.other_marked >= one.other_images else _NEXT_TO_NONE
    return one.marked <= factor * one.expected and one.chance < _TOO_UNLIKELY


def _has_lost_most(one: Blanks) -> bool:
    return is_most(one.expected - one.marked, one.images)


def _has_lost_nearly_all(one: Blanks) -> bool:
    # However many backgrounds were added to it, a split that holds most of the marked images has lost none.
    return (
        _has_lost_most(one) and one.marked <= _NEXT_TO_NONE * one.expected and one.marked < one.other_marked
    )


def _is_trained(one: Blanks) -> bool:
    return is_training(one.split) or not one.split


def _objects_on_one_image(survey: Survey, one: Blanks) -> int:
    """Return the number of training objects, if one image has them all, and they outnumber the images."""
    if one.marked != 1 or one.images < _FEWEST_IMAGES or not _is_trained(one):
        return 0
    objects = sum(len(facts.places) for sample, facts in survey.object_labels if sample.split == one.split)
    return objects if objects >= one.images else 0


def _is_all_or_nothing(survey: Survey, one: Blanks) -> bool:
    """True if next to no image is marked, and each of those shows several classes. Rare finds come singly."""
    shown = survey.all_splits[one.split].by_classes
    is_rare = 0 < one.marked <= _NEXT_TO_NONE * one.images
    return _is_trained(one) and is_rare and all(len(classes - one.plain) != 1 for classes in shown)


def _flaw(survey: Survey, one: Blanks, *, is_fatal: bool = False) -> Flaw:
    noun = "masks" if survey.masks else "images"
    place = f" of {one.split}" if one.split else ""
    if survey.splits and not one.split:
        place = " in no split"
    lack = "have no object"
    if one.plain:
        lack = f"hold no class but {' and '.join(map(survey.config.class_label, sorted(one.plain)))}"
    message = f"{one.images - one.marked:,} of the {one.images:,} {noun}{place} {lack}"
    if one.other_images:
        message += (
            f", against {one.other_images - one.other_marked:,} of {one.other_images:,} in the other splits"
        )
    return Flaw(None, message, offenders=(one.split or "no split",), is_fatal=is_fatal)


RULE = Rule(
    name="sparse-split",
    severity="warning",
    check=check,
    headline="# <split has|splits have> too many blank or identical labels",
    summary=(
        "A split with many more blank or binarized labels than the rest of the dataset suggests. It is an "
        "error if most of its labels seem to be lost, if all training objects are on one image, or if all "
        "masks of one split are copies of one mask."
    ),
    why=(
        "In training, the model hardly sees the classes. In validation, a model that misses them still "
        "scores well."
    ),
    example="An export failed after the first label of `train`, and wrote the others blank.",
    remedy=(
        "Export that split again. If its labels are right, as with backgrounds that were added on purpose, "
        "set `rules: {sparse-split: off}`."
    ),
)
