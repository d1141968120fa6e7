"""Adds to the labels what makes a dataset to train on: images, side files and configs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from labelguard._base.wording import inflected
from labelguard._fix.plan import Plan, WholePlan
from labelguard._fix.planning.output_names import refuse_shared_names
from labelguard._fix.planning.realigned import rearranged
from labelguard._fix.writing.new_config import is_found_whole, write_fitting_config
from labelguard._fix.writing.one_file import ImageJob, put_image
from labelguard._fix.writing.parallel import in_parallel
from labelguard._fix.writing.side_files import Account, SideFiles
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


@dataclass
class Additions:
    """What lies in the output besides the labels."""

    images: dict[str, str] = field(default_factory=dict)
    """The name in the output of each image."""
    account: Account = field(default_factory=Account)
    trainer_name: str | None = None
    notes: list[str] = field(default_factory=list)


def add_dataset_files(whole: WholePlan, folder: Path, out: str, options: Options) -> Additions:
    """Add the images, the side files and the configs. The store must show the folder as `out`."""
    store, how = whole.source.store, whole.task.with_images
    images = (image for plan in whole.plans for image in _kept_images(plan))
    added = Additions({image: whole.layout.name(image) for image in images})
    # An image in a class folder is its own label, and goes where its class says.
    added.images |= {one.label: one.name for one in whole.outputs if one.sample.class_name}
    labels = {one.label: one.name for one in whole.outputs}
    refuse_shared_names(list((labels | added.images).items()))

    jobs = [ImageJob(path, f"{folder}/{name}", how) for path, name in added.images.items()]
    in_parallel("adding images", put_image, jobs, store, options)
    all_files = [
        SideFiles(plan, _fates(plan, added.images), folder, out, added.account) for plan in whole.plans
    ]
    places = list(map(write_splits, whole.plans, all_files))
    if not whole.is_merge:
        added.trainer_name = write_own_file(whole.plans[0], all_files[0], places[0], out)
    for files in all_files:
        files.write()
    lists = [name for files in all_files for name in files.list_names]
    module = whole.plans[0].survey.config.traits.merged_by
    if whole.is_merge and module:
        splits = _merged_splits(whole, all_files, places, folder, added)
        added.trainer_name = write_merged_file(whole, folder, splits, module)
        write_fitting_config(whole, folder, out, added.images, lists, added.trainer_name)
        if splits and not is_found_whole(whole, folder, out, added.images):
            write_merged_file(whole, folder, {}, module)
            added.notes = [
                f"{added.trainer_name} names no splits, because its trainer would not find these labels."
            ]
    write_fitting_config(whole, folder, out, added.images, lists, added.trainer_name)
    return added


def account_for_masks(plan: Plan, folder: Path, out: str) -> Additions:
    """Add the notes and licenses to labels that were drawn as masks."""
    added = Additions()
    images = {image: image for output in plan.outputs for image in output.sample.images}
    SideFiles(plan, _fates(plan, images), folder, out, added.account).write()
    return added


def _kept_images(plan: Plan) -> Iterator[str]:
    """Yield the images of the samples that stay. Those that no loader would open are left behind."""
    for sample in rearranged(plan.survey.dataset, plan.realignment).samples:
        is_spare = not sample.label and sample.missing_label is MissingLabel.ALLOWED
        is_unused = is_spare and not plan.config.is_unlabeled(sample.split)
        if sample.path not in plan.drops.files and not is_unused:
            yield from plan.drops.without_images(sample).images


def _fates(plan: Plan, images: Mapping[str, str]) -> dict[str, str | None]:
    """Return the name in the output of each label and image, or None for those that are dropped."""
    fates: dict[str, str | None] = {}
    for sample in plan.survey.dataset.samples:
        if sample.label:
            fates[sample.label] = None
        if sample.label or sample.path in plan.drops.files:
            fates |= dict.fromkeys(sample.images)
    fates |= {image: images[image] for image in plan.survey.dataset.image_paths() if image in images}
    # A list names the label of an image, and so the one that takes its place.
    return fates | {output.replaces or output.place.label: output.name for output in plan.outputs}


def _merged_splits(
    whole: WholePlan,
    all_files: Sequence[SideFiles],
    own_places: Sequence[Mapping[SplitEntry, str]],
    folder: Path,
    added: Additions,
) -> dict[str, list[str]]:
    """Return the folders and lists of each split of a merge, or nothing if it lacks train or val."""
    splits: dict[str, list[str]] = defaultdict(list)
    notes = []
    for plan, files, places in zip(whole.plans, all_files, own_places):
        for split, place in places.items():
            if (folder / place).exists():
                splits[usual_split(split.name)].append(place)
        for root in () if places else plan.origin.source.paths:
            images = splits_by_samples(plan, root, files)
            unsplit = images.get("", [])
            if unsplit and len(images) == 1:
                images = {"train": unsplit}
                notes.append(f"{root} has no splits, and is all in `train`.")
            elif unsplit:
                count = inflected("# <image is|images are>", len(unsplit))
                notes.append(f"{count} in no split, as in {root}, such as {unsplit[0]}.")
            for name, its_places in places_of(images, folder, files.name(root).replace("/", "-")).items():
                splits[name] += its_places
    if not {"train", "val"} <= splits.keys():
        added.notes.append(
            "The sources have no training split or no validation split: add `train` and `val` to data.yaml."
        )
        return {}
    added.notes += notes
    return {name: list(dict.fromkeys(splits[name])) for name in ("train", "val", "test") if name in splits}
