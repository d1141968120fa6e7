from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from operator import sub
from typing import cast

from labelguard._base.wording import counted
from labelguard._model.dataset import MissingLabel
from labelguard._model.facts import ObjectFacts
from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import blank_splits
from labelguard._survey.splits import FEWEST_OBJECTS, is_most

_FEWEST_IMAGES = 5


@dataclass
class _Tally:
    """What the labels of one split, or of all, hold."""

    images: int = 0
    objects: int = 0
    ignored: int = 0
    """The objects that the class map ignores."""
    trained: int = 0
    blank_poses: int = 0


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.object_labels or not survey.is_whole_split:
        return
    total, by_split = _tallies(survey)
    if not total.trained:
        if not survey.partly_read_splits and by_split and total.images != 1:
            reason, words = _why_empty(survey, total)
            yield Flaw(None, f"the dataset has nothing to learn: {words}", offenders=(reason,))
        return
    if all_are_background(survey):
        message = (
            f"all {total.objects:,} objects are of class 0, which is the background for a model with "
            f"{survey.config.n_classes} classes and raw category ids. Number the categories from 1"
        )
        yield Flaw(None, message, offenders=("class 0",))
    yield from _flaws_of_splits(survey, by_split)


def _flaws_of_splits(survey: Survey, by_split: dict[str | None, _Tally]) -> Iterator[Flaw]:
    unread = survey.partly_read_splits
    blank = {one.split for one in blank_splits(survey)}
    for split, tally in by_split.items():
        wanted = tally.objects - tally.ignored
        skipped = wanted - tally.trained
        if tally.trained and skipped >= FEWEST_OBJECTS and is_most(skipped, wanted):
            message = (
                f"loaders leave out {skipped:,} of the {wanted:,} objects of "
                f"{split or 'the dataset'}: each {_why_skipped(survey, split)}"
            )
            yield Flaw(None, message, offenders=(f"{split or 'all'}: most skipped",))
        if tally.blank_poses == tally.objects >= FEWEST_OBJECTS:
            message = (
                f"every keypoint of all {tally.objects:,} objects of {split or 'the dataset'} is marked as "
                "absent, so there is no pose to learn or score"
            )
            yield Flaw(None, message, offenders=(f"{split or 'all'}: no keypoints",))
        if not split or split in unread or tally.trained or tally.images < _FEWEST_IMAGES:
            continue
        if tally.objects or split in blank:
            reason, words = _why_empty(survey, tally, split)
            yield Flaw(
                None,
                f"the split {split} has nothing to learn or score: {words}",
                offenders=(f"{split}: {reason}",),
            )


def all_are_background(survey: Survey) -> bool:
    """True if raw ids make every object class 0, in a model with a class to spare for the background."""
    config = survey.config
    if config.traits.classes_by != "category" or config.category_ids != "raw":
        return False
    if survey.totals.counts.keys() != {0} or survey.totals.counts[0] < _FEWEST_IMAGES or survey.faulty_labels:
        return False
    declared = {category.id for _, facts in survey.object_labels for category in facts.categories}
    return config.names_found and declared == {0} and (config.n_classes or 0) > 1


def _tallies(survey: Survey) -> tuple[_Tally, dict[str | None, _Tally]]:
    """Return what all labels outside `unlabeled_splits` hold, and what those of each split do."""
    by_split: dict[str | None, _Tally] = defaultdict(_Tally)
    per_image = survey.config.traits.per_image
    # With many classes nearly each label is a group, so those that are tallied alike are joined.
    alike = defaultdict(list)
    for group in survey.groups:
        ignored_columns: tuple[int, ...] = ()
        if Status.IGNORED in group.status_set:
            ignored_columns = tuple(i for i, status in enumerate(group.statuses) if status is Status.IGNORED)
        for sample, facts in group.members:
            alike[sample.split, ignored_columns].append(facts)
    for (split, ignored_columns), labels in alike.items():
        _add(by_split[split], cast(list[ObjectFacts], labels), ignored_columns, per_image)
    for sample in survey.dataset.unlabeled:
        if sample.missing_label is MissingLabel.BACKGROUND and sample.split in by_split:
            by_split[sample.split].images += 1
    labeled = {split: tally for split, tally in by_split.items() if not survey.config.is_unlabeled(split)}
    total = _Tally(*map(sum, zip(*map(astuple, labeled.values()))))
    return total, labeled


def _why_empty(survey: Survey, tally: _Tally, split: str | None = None) -> tuple[str, str]:
    """Return why nothing is left, as a baseline knows it and in words."""
    if not tally.objects:
        return "empty", f"its labels are empty, with no object in {tally.images:,} images"
    objects = counted(tally.objects, "object")
    if tally.ignored == tally.objects:
        return "ignored", f"the class map ignores all of its {objects}"
    return "skipped", f"each of its {objects} {_why_skipped(survey, split)}"


def _why_skipped(survey: Survey, split: str | None) -> str:
    labels = [facts for sample, facts in survey.object_labels if split in (None, sample.split)]
    reasons = sorted({reason for facts in labels for reason in facts.skip_reasons})
    if any(survey.groups_with(Status.IGNORED)):
        reasons.append("is of an ignored class")
    return ", or ".join(reasons)


def _add(tally: _Tally, labels: list[ObjectFacts], ignored_columns: tuple[int, ...], per_image: bool) -> None:
    objects = [len(facts.places) for facts in labels]
    images = [1] * len(labels) if per_image else [len(facts.images) for facts in labels]
    left_out = [facts.skipped for facts in labels]
    if ignored_columns:
        ignored = [sum(facts.counts[column] for column in ignored_columns) for facts in labels]
        tally.ignored += sum(ignored)
        # The two kinds may overlap, so this errs towards silence.
        left_out = list(map(max, ignored, left_out))
    trained = list(map(sub, objects, left_out))
    tally.images += sum(images)
    tally.objects += sum(objects)
    tally.trained += sum(trained)
    tally.blank_poses += sum(facts.blank_poses for facts in labels)


RULE = Rule(
    name="no-objects",
    severity="error",
    check=check,
    headline="# <part of the dataset has|parts of the dataset have> few or no objects to learn",
    summary=(
        "A detection dataset of several images, or a labeled split of five or more, with no object, or with "
        "objects of which loaders leave out more than half. Also a split whose keypoints are all absent."
    ),
    why="Training runs, the loss falls, and the model predicts nothing. Every score is 0 or NaN.",
    example="A converter knew none of the class names, and wrote an empty file for each image.",
    remedy=(
        "Check the export or the converter that wrote the labels. A split that is meant to have no objects "
        "belongs in `unlabeled_splits`."
    ),
)
