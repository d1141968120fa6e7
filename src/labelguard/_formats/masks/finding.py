"""Finds segmentation masks and their images."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from labelguard._base.errors import Ambiguity, ScanError
from labelguard._base.wording import listed
from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.folders import is_predicted, read_segment
from labelguard._discover.lists import Lists, find_lists
from labelguard._discover.names import SAMPLE_EXTENSIONS
from labelguard._discover.samples import assemble
from labelguard._discover.selection import select
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.trainer_paths import pair_as_the_trainer_does
from labelguard._discover.tree import Files, Tree, count, subtract
from labelguard._discover.unused_lists import notes_on_unused_lists
from labelguard._formats.claims import Claim, Strength, are_photos
from labelguard._formats.masks.name_files import with_name_files
from labelguard._formats.masks.sorting import Sorting, sort_and_pair
from labelguard._formats.masks.voc_lists import excuse_detection_images
from labelguard._formats.unsupported import refuse_images_of_unsupported, unsupported_beside
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.trainer import Trainer

_REASON = "pictures or arrays"
_MOST_IMAGES_PER_MASK = 10
_FEWEST_SOURCES = 4


@dataclass(frozen=True)
class _MaskClaim(Claim):
    """Claiming masks takes pairing them, which `find` need not do again."""

    sorting: Sorting = field(kw_only=True)


def _pairing_trainer(config: Config) -> Trainer | None:
    """Return the trainer if its file says where the masks lie, and no other setting does."""
    trainer = config.trainer
    if not trainer or not trainer.splits or config.images or config.lists:
        return None
    return trainer if config.labels and config.labels == trainer.labels else None


def claim(tree: Tree, config: Config) -> Claim:
    if _pairing_trainer(config) and (masks := select("labels", config, tree, tree.having(SAMPLE_EXTENSIONS))):
        return Claim(masks.files, Strength.CONVINCING, _REASON)
    return _claim_by_sorting(tree, config)


def _claim_by_sorting(tree: Tree, config: Config) -> Claim:
    sorting = sort_and_pair(tree, config)
    if exported := _exported(sorting, tree, config):
        return _MaskClaim(exported.labels, Strength.PLAUSIBLE, _REASON, sorting=exported)
    doubtful: Files = {}
    is_named = config.labels is not None and "labels" not in config.preferences
    if not is_named and (not sorting.images or are_photos(sorting.labels)):
        doubtful = sorting.labels
    strength = _strength(sorting, config)
    error = sorting.error if sorting.is_settled else None
    return _MaskClaim(
        sorting.labels, strength, _REASON, doubtful, error, bool(sorting.images), sorting=sorting
    )


def _exported(sorting: Sorting, tree: Tree, config: Config) -> Sorting | None:
    """Return the masks that lie beside an annotation tool's files, if only their contents tell them.

    Elsewhere the contents are looked at once masks have won.
    """
    if sorting.is_settled or sorting.images or sorting.error or are_photos(sorting.rasters):
        return None
    if count(tree.having(["json"])) < _FEWEST_SOURCES:
        return None
    try:
        weighed = _weighed(sorting, tree, config)
    except Ambiguity:
        return None
    if not weighed.pairing.count():
        return None
    return replace(weighed, is_settled=True)


def _strength(sorting: Sorting, config: Config) -> Strength:
    """Beside other labels, pictures are images unless they pair like masks or lie in a folder for masks."""
    if not sorting.labels:
        return Strength.NONE
    if sorting.error:
        return Strength.PLAUSIBLE
    folder_names = {name for folder in sorting.labels for name in folder.split("/")}
    if config.labels or any(read_segment(name).role == "label" for name in folder_names):
        return Strength.CONVINCING
    pairing, masks = sorting.pairing, count(sorting.labels)
    lone_images = len(pairing.images) - len(set().union(*pairing.partners))
    if 2 * pairing.count() > masks and lone_images <= _MOST_IMAGES_PER_MASK * masks:
        return Strength.CONVINCING
    return Strength.PLAUSIBLE if sorting.images else Strength.LAST_RESORT


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    if trainer := _pairing_trainer(config):
        if dataset := pair_as_the_trainer_does(tree, config, trainer, claim.files):
            return with_name_files(dataset, tree, config)
        claim = _claim_by_sorting(tree, config)
    if not isinstance(claim, _MaskClaim):
        return Dataset()
    sorting = _weighed(claim.sorting, tree, config)
    if sorting.error:
        raise ScanError(sorting.error)
    if sorting.remark:
        return Dataset().with_notes([sorting.remark])
    if config.labels is None:
        _refuse_predictions(sorting.labels, tree)
    dataset = assemble(sorting.pairing, tree, config)
    if tree.excluded:
        dataset = _without_excluded_partners(dataset, tree, config)
    if config.lists:
        dataset = _with_lists(dataset, tree, config)
    else:
        dataset = excuse_detection_images(dataset, sorting.labels, tree, config)
    dataset = dataset.with_notes(notes_on_unused_lists(tree, config))
    left_out = describe_left_out(subtract(sorting.rasters, sorting.labels, sorting.images), tree)
    for place in describe(unsupported_beside(sorting.labels, tree), tree):
        left_out.append(f"{place}, which are not supported")
    dataset = dataset.described(
        labels=describe(sorting.labels, tree), images=describe(sorting.images, tree), left_out=left_out
    )
    dataset = with_name_files(_with_trainer(dataset, tree, config), tree, config)
    if config.labels is None and dataset.labeled and not dataset.description.images:
        refuse_images_of_unsupported(tree, sorting.labels)
    return dataset


def _refuse_predictions(masks: Files, tree: Tree) -> None:
    """Raise ScanError if the only masks are a model's output. They must not stand in for lost labels."""
    if masks and all(any(map(is_predicted, folder.split("/"))) for folder in masks):
        raise ScanError(
            f"the only masks under {tree.root} are {listed(describe(masks, tree), 2)}, which are named as "
            "predictions. If you train on these, name their folder with --labels."
        )


def _weighed(sorting: Sorting, tree: Tree, config: Config) -> Sorting:
    """Return the sorting by names if that leaves no doubt, and else the one by evidence."""
    if sorting.is_settled:
        return sorting
    from labelguard._formats.masks.evidence import by_evidence

    return by_evidence(sorting, tree, config)


def _with_lists(dataset: Dataset, tree: Tree, config: Config) -> Dataset:
    lists = Lists(dataset, find_lists(tree, config), tree, config)
    if not lists.entries and not lists.flaws:
        raise ScanError(f"`lists` names no samples: {', '.join(config.lists)} has no entries.")
    return lists.apply()


def _with_trainer(dataset: Dataset, tree: Tree, config: Config) -> Dataset:
    """Check the splits and cases that a trainer's file names."""
    trainer = config.trainer
    if trainer is None:
        return dataset
    if trainer.cases:
        from labelguard._formats.masks.cases import check_cases

        dataset = check_cases(dataset, tree, trainer.file, trainer.cases)
    splits = TrainerSplits(tree, trainer)
    for split in trainer.splits:
        splits.locate(split)
    return dataset.with_flaws(splits.flaws)


def _without_excluded_partners(dataset: Dataset, tree: Tree, config: Config) -> Dataset:
    """Drop the files whose partner is excluded.

    Excluded files take no part in detection, so it takes a second pairing with them to tell.
    """
    if all(sample.label and sample.images for sample in dataset.samples):
        return dataset
    whole = tree.with_excluded()
    sorting = sort_and_pair(whole, config)
    # To exclude one of two sets of masks is a way to choose the other.
    with suppress(Ambiguity):
        sorting = _weighed(sorting, whole, config)
    pairing = sorting.pairing
    paired: set[str] = set()
    for label, images in zip(pairing.labels, pairing.partners):
        if images:
            paired.update(map(tree.shown, (label.path, *images)))
    kept = [s for s in dataset.samples if (s.label and s.images) or s.path not in paired]
    return replace(dataset, samples=kept)
