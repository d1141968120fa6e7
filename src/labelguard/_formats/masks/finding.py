"""Finds segmentation masks and their images."""

from dataclasses import dataclass, field
from functools import partial

from labelguard._base.errors import Ambiguity, ScanError
from labelguard._base.wording import listed
from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.folders import is_predicted, roles_in
from labelguard._discover.list_notes import notes_on_unused_lists
from labelguard._discover.list_paths import find_lists
from labelguard._discover.lists import Lists
from labelguard._discover.names import PICTURE_EXTENSIONS, SAMPLE_EXTENSIONS
from labelguard._discover.pairing.layout import Layout
from labelguard._discover.samples import assemble, without_excluded_partners
from labelguard._discover.selection import select
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.trainer_paths import pair_as_the_trainer_does
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._formats.claims import Claim, Strength, are_mostly_photos, are_photos
from labelguard._formats.masks.name_files import with_name_files
from labelguard._formats.masks.sorting import rasters_in, sort_and_pair
from labelguard._formats.masks.voc_lists import excuse_detection_images
from labelguard._formats.unsupported import refuse_images_of_unsupported, unsupported_beside
from labelguard._formats.unsupported_points import refuse_point_clouds
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.trainer import Trainer

_REASON = "pictures or arrays"
_MOST_IMAGES_PER_MASK = 10


@dataclass(frozen=True)
class _MaskClaim(Claim):
    """Claiming masks takes pairing them, which `find` need not do again."""

    layout: Layout = field(kw_only=True)
    config: Config = field(kw_only=True)
    """The one that gave the layout. A format may have named the labels in it."""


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
    try:
        layout = sort_and_pair(tree, config)
    except ScanError as error:
        return Claim({}, Strength.NONE, error=str(error))
    masks = layout.label_files
    is_declared = config.is_given("labels")
    doubtful = masks if not is_declared and (not layout.images or are_photos(masks)) else {}
    strength = Strength.CONVINCING if is_declared and masks else _strength(layout)
    pictures = layout.image_files if layout.partners and strength is not Strength.LAST_RESORT else None
    return _MaskClaim(
        masks, strength, _REASON, doubtful, None, bool(layout.images), pictures, layout=layout, config=config
    )


def _strength(layout: Layout) -> Strength:
    """Beside other labels, pictures are images unless they pair like masks or lie in a folder for masks."""
    if not layout.labels:
        return Strength.NONE
    if layout.choices or (layout.is_in_demo_folder and layout.partners):
        return Strength.PLAUSIBLE
    if layout.is_named and layout.images and not layout.partners:
        return Strength.PLAUSIBLE
    if any("label" in roles_in(folder) for folder in layout.label_files):
        return Strength.CONVINCING
    masks = len(layout.labels)
    # Photos on a white ground are plain, and some have the names of other photos.
    if (
        not layout.is_named
        and are_mostly_photos(layout.label_files)
        and len(layout.images) > 2 * len(layout.partners)
    ):
        return Strength.LAST_RESORT
    pair_well = 2 * len(layout.partners) > masks and len(layout.images) <= _MOST_IMAGES_PER_MASK * masks
    if pair_well and (layout.is_named or are_photos(layout.image_files)):
        return Strength.CONVINCING
    return Strength.PLAUSIBLE if layout.partners else Strength.LAST_RESORT


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    if trainer := _pairing_trainer(config):
        if dataset := pair_as_the_trainer_does(tree, config, trainer, claim.files):
            return with_name_files(dataset, tree, config)
        claim = _claim_by_sorting(tree, config)
    if not isinstance(claim, _MaskClaim):
        return Dataset()
    layout = claim.layout
    refuse_point_clouds(tree, layout.label_files, layout.image_files)
    if layout.choices:
        raise Ambiguity(tree.root, layout.choices)
    if not layout.labels:
        return Dataset().with_notes(_notes_on_pictures(tree))
    masks, images = layout.label_files, layout.image_files
    if config.labels is None:
        _refuse_predictions(masks, tree)
    dataset = assemble(layout, tree, config)
    dataset = without_excluded_partners(dataset, tree, partial(sort_and_pair, config=claim.config))
    if config.lists:
        dataset = _with_lists(dataset, tree, config)
    else:
        dataset = excuse_detection_images(dataset, masks, tree, config)
    dataset = dataset.with_notes(notes_on_unused_lists(tree, config, dataset))
    left_out = describe_left_out(subtract(rasters_in(tree), masks, images), tree)
    for place in describe(unsupported_beside(masks, tree), tree):
        left_out.append(f"{place}, which are not supported")
    dataset = dataset.described(
        labels=describe(masks, tree), images=describe(images, tree), left_out=left_out
    )
    dataset = with_name_files(_with_trainer(dataset, tree, config), tree, config)
    if config.labels is None and dataset.labeled and not dataset.description.images:
        refuse_images_of_unsupported(tree, masks)
    return dataset


def _refuse_predictions(masks: Files, tree: Tree) -> None:
    """Raise ScanError if the only masks are a model's output. They must not stand in for lost labels."""
    if masks and all(any(map(is_predicted, folder.split("/"))) for folder in masks):
        raise ScanError(
            f"the only masks under {tree.root} are {listed(describe(masks, tree), 2)}, which are named as "
            "predictions. If you train on these, name their folder with --labels."
        )


def _notes_on_pictures(tree: Tree) -> list[str]:
    places = describe(tree.having(PICTURE_EXTENSIONS), tree)
    return [f"{listed(places, 3)} look like photographs, or pair with no image"] if places else []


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
