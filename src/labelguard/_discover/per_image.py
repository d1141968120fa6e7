"""Pairs images with label files of another kind, one for each image."""

from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.layouts import Layout
from labelguard._discover.lists import apply_lists, find_lists
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension, stem_of
from labelguard._discover.pairing import pair
from labelguard._discover.samples import assemble
from labelguard._discover.selection import select
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset


def chosen(tree: Tree, config: Config, candidates: Files) -> Files | None:
    """Those that `labels` names, if it is set."""
    selection = select("labels", config, tree, candidates)
    return selection.files if selection else None


def discover(tree: Tree, config: Config, labels: Files) -> Dataset:
    pictures = tree.having(PICTURE_EXTENSIONS)
    both = {
        folder: pictures.get(folder, []) + labels.get(folder, []) for folder in sorted({*pictures, *labels})
    }
    layout = Layout(both, config)
    named_images, named_labels = (
        select("images", config, tree, pictures),
        select("labels", config, tree, labels),
    )
    images = named_images.files if named_images else layout.images_for_boxes(pictures, labels)
    shared = (
        sorted(named_images.capture_names() & named_labels.capture_names())
        if named_images and named_labels
        else []
    )
    if named_images and named_labels and set(shared) - {"split"}:
        pairing = pair(named_labels.members(config, shared), named_images.members(config, shared), exact=True)
    else:
        sides = layout.members(labels), layout.members(images)
        # Trainers take the image's own name. Affixes count only where that pairs nothing.
        pairing = pair(*sides, exact=True)
        pairing = pairing if pairing.count() else pair(*sides)

    dataset = assemble(pairing, tree, config)
    dataset.backgrounds = True
    drop_excluded_partners(dataset, tree)
    if config.lists:
        apply_lists(dataset, find_lists(tree, config), tree, config)
    dataset.label_places, dataset.image_places = describe(labels, tree), describe(images, tree)
    dataset.left_out = describe_left_out(subtract(pictures, images), tree)
    return dataset


def drop_excluded_partners(dataset: Dataset, tree: Tree) -> None:
    gone = {split_extension(name)[0] for names in tree.excluded.values() for name in names}
    if gone:
        dataset.labels = [
            sample for sample in dataset.labels if sample.images or stem_of(sample.label) not in gone
        ]
        dataset.lone_images = [image for image in dataset.lone_images if stem_of(image.path) not in gone]
