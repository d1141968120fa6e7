"""Adds to the labels what makes a dataset to train on: images, side files and configs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from labelguard._base.wording import inflected
from labelguard._fix.plan import Plan, WholePlan
from labelguard._fix.planning.output_names import refuse_shared_names
from labelguard._fix.planning.realigned import rearranged
from labelguard._fix.writing.contents import Contents
from labelguard._fix.writing.new_config import is_found_whole, write_fitting_config
from labelguard._fix.writing.one_file import ImageJob, put_image
from labelguard._fix.writing.parallel import in_parallel
from labelguard._fix.writing.side_files import SideFiles
from labelguard._fix.writing.trainer_files import (
    places_of,
    splits_by_samples,
    write_merged_file,
    write_own_file,
    write_splits,
)
from labelguard._measure.meter import Options
from labelguard._model.dataset import MissingLabel
from labelguard._model.splits import usual_split
from labelguard._model.trainer import SplitEntry


def add_dataset_files(whole: WholePlan, contents: Contents, options: Options) -> None:
    images = {image: whole.layout.name(image) for plan in whole.plans for image in _kept_images(plan)}
    # An image in a class folder is its own label, and goes where its class says.
    images |= {one.label: one.name for one in whole.outputs if one.sample.class_name}
    refuse_shared_names(list(({one.label: one.name for one in whole.outputs} | images).items()))
    jobs = [
        ImageJob(path, f"{contents.folder}/{name}", whole.task.with_images) for path, name in images.items()
    ]
    in_parallel("adding images", put_image, jobs, whole.source.store, options)
    contents.images = images

    all_files = [SideFiles(plan, contents, images) for plan in whole.plans]
    places = list(map(write_splits, all_files))
    if not whole.is_merge:
        write_own_file(all_files[0], places[0])
    for files in all_files:
        files.write()
    module = whole.plans[0].config.traits.merged_by
    if whole.is_merge and module:
        splits = _merged_splits(all_files, places, contents)
        write_merged_file(whole, contents, splits, module)
        write_fitting_config(whole, contents)
        if not splits or is_found_whole(whole, contents):
            return
        write_merged_file(whole, contents, {}, module)
        contents.notes = [
            f"{contents.trainer_name} names no splits, because its trainer would not find these labels."
        ]
    write_fitting_config(whole, contents)


def _kept_images(plan: Plan) -> Iterator[str]:
    """Yield the images of the samples that stay. Those that no loader would open are left behind."""
    for sample in rearranged(plan.survey.dataset, plan.realignment).samples:
        is_spare = not sample.label and sample.missing_label is MissingLabel.ALLOWED
        is_unused = is_spare and not plan.config.is_unlabeled(sample.split)
        if sample.path not in plan.drops.files and not is_unused:
            yield from plan.drops.without_images(sample).images


def _merged_splits(
    all_files: Sequence[SideFiles], own_places: Sequence[Mapping[SplitEntry, str]], contents: Contents
) -> dict[str, list[str]]:
    """Return the folders and lists of each split of a merge, or nothing if it lacks train or val."""
    splits: dict[str, list[str]] = defaultdict(list)
    notes = []
    for files, places in zip(all_files, own_places):
        for split, place in places.items():
            if (contents.folder / place).exists():
                splits[usual_split(split.name)].append(place)
        for root in () if places else files.plan.origin.source.paths:
            images = splits_by_samples(files, root)
            unsplit = images.get("", [])
            if unsplit and len(images) == 1:
                images = {"train": unsplit}
                notes.append(f"{root} has no splits, and is all in `train`.")
            elif unsplit:
                count = inflected("# <image is|images are>", len(unsplit))
                notes.append(f"{count} in no split, as in {root}, such as {unsplit[0]}.")
            for name, its_places in places_of(images, files, root).items():
                splits[name] += its_places
    if not {"train", "val"} <= splits.keys():
        contents.notes.append(
            "The sources have no training split or no validation split: add `train` and `val` to data.yaml."
        )
        return {}
    contents.notes += notes
    return {name: list(dict.fromkeys(splits[name])) for name in ("train", "val", "test") if name in splits}
