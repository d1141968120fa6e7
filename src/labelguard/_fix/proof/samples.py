"""Proves that the output has the source's samples: each label with its images, in its split."""

from collections.abc import Iterator
from itertools import zip_longest

from labelguard._base.wording import listed
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan, WholePlan
from labelguard._fix.planning.output_names import split_of_path
from labelguard._model.dataset import MissingLabel, Sample
from labelguard._model.facts import Failure, ImageFacts
from labelguard._model.splits import usual_split
from labelguard._storage import join
from labelguard._survey import Survey


def sample_differences(whole: WholePlan, after: Survey, out: str) -> Iterator[str]:
    found = {sample.label: sample for sample in after.dataset.labeled}
    by_image = {image: sample for sample in after.dataset.samples for image in sample.images}
    for plan in whole.plans:
        outputs = {output.label: output for output in plan.outputs}
        for sample, facts in zip(plan.survey.dataset.labeled, plan.survey.facts):
            if sample.label in plan.drops.files or sample.label in plan.realignment.unplaced:
                continue
            output = outputs.get(sample.label)
            new = found.pop(join(out, output.name), None) if output else None
            if output and new:
                yield from _of_one(plan, output, new, after, out)
            elif isinstance(facts, Failure):
                # A label that cannot be opened is an error of the result.
                found.pop(sample.label, None)
            else:
                yield f"{sample.label} is missing, or a scan does not take it for a label"
        if whole.task.with_images and not whole.task.to_masks:
            yield from _of_backgrounds(plan, by_image, out)
    for label in found:
        yield f"{label} would count as a label, and was none in the source"
    yield from _emptied_splits(whole, after)


def _of_one(plan: Plan, output: Output, new: Sample, after: Survey, out: str) -> Iterator[str]:
    old = output.place
    split = old.split or (split_of_path(old.root) if plan.origin.is_merge and new.split else None)
    if not _is_same_split(split, new.split):
        yield f"{old.label} is in {split}, and would be in {new.split or 'no split'}"
    if plan.task.to_masks:
        if len(new.images) != 1:
            yield f"the mask of {old.label} would have {len(new.images)} images"
        return
    gone = plan.drops.image_names.get(old.label, ())
    images = [image for image, name in zip_longest(old.images, old.image_names) if name not in gone]
    places = {
        join(out, plan.layout.name(image)) if plan.task.with_images else image: image for image in images
    }
    if old.class_name:
        places = {join(out, output.name): old.label}
    readable = {place for place, image in places.items() if image in plan.survey.headers}
    if not readable <= set(new.images) <= places.keys():
        wrong = sorted(readable.symmetric_difference(new.images))
        yield f"{old.label} would not have the same images: {listed(wrong, 2)}"
        return
    for place in readable:
        header = after.images.get(place)
        if not isinstance(header, ImageFacts) or header != plan.survey.headers[places[place]]:
            yield f"{place} would not be the image {places[place]}"


def _is_same_split(old: str | None, new: str | None) -> bool:
    """A sample without a split may get one, as in the trainer's file of a merge."""
    return old is None or (new is not None and (old == new or usual_split(old) == usual_split(new)))


def _of_backgrounds(plan: Plan, by_image: dict[str, Sample], out: str) -> Iterator[str]:
    """Yield what has become of an image that trains without a label, unless it still does."""
    labeled = {image for output in plan.outputs for image in output.place.images}
    for sample in plan.survey.dataset.unlabeled:
        image = sample.images[0]
        is_kept = image not in plan.drops.files and image in plan.survey.headers
        if sample.missing_label is not MissingLabel.BACKGROUND or not is_kept or image in labeled:
            continue
        new = by_image.get(join(out, plan.layout.name(image)))
        if sample.split and not (new and _is_same_split(sample.split, new.split)):
            yield f"the background {image} would no longer be in {sample.split}"


def _emptied_splits(whole: WholePlan, after: Survey) -> Iterator[str]:
    left = {usual_split(sample.split) for sample in after.dataset.labeled if sample.split}
    for plan in whole.plans:
        labels = zip(plan.survey.dataset.labeled, plan.survey.facts)
        for split in {sample.split for sample, facts in labels if not isinstance(facts, Failure)}:
            if split and usual_split(split) not in left and not plan.config.is_unlabeled(split):
                yield f"the split {split} would have no label"
