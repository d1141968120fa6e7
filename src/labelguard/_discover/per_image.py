"""Pairs images with label files that are no pictures, one for each image."""

from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.layouts import Layout
from labelguard._discover.lists import Lists, find_lists
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.pairing import Pairing, pair
from labelguard._discover.samples import assemble, without_excluded_partners
from labelguard._discover.selection import select, shared_captures
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset


def pair_with_images(tree: Tree, config: Config, labels: Files) -> Dataset:
    """Return the samples of these labels, and of the images that have none."""
    pictures = tree.having(PICTURE_EXTENSIONS)
    images, pairing = _pair(tree, config, labels, pictures)
    dataset = without_excluded_partners(assemble(pairing, tree, config), tree)
    if config.lists:
        dataset = Lists(dataset, find_lists(tree, config), tree, config).apply()
    return dataset.described(
        labels=describe(labels, tree),
        images=describe(images, tree),
        left_out=describe_left_out(subtract(pictures, images), tree),
    )


def _pair(tree: Tree, config: Config, labels: Files, pictures: Files) -> tuple[Files, Pairing]:
    """Return the pictures that are the images, and their pairing with the labels."""
    folders = sorted({*pictures, *labels})
    layout = Layout({folder: pictures.get(folder, []) + labels.get(folder, []) for folder in folders}, config)
    named_images = select("images", config, tree, pictures)
    named_labels = select("labels", config, tree, labels)
    if named_images:
        images = named_images.require().files
    else:
        images = layout.images_for_objects(pictures, labels)
    if named_images and named_labels:
        shared = shared_captures(named_labels, named_images)
        if set(shared) - {"split"}:
            return images, pair(
                named_labels.members(config, shared), named_images.members(config, shared), exact=True
            )
    sides = layout.members(labels), layout.members(images)
    # Trainers take the image's own name. Affixes count only where that pairs nothing.
    pairing = pair(*sides, exact=True)
    if not pairing.count():
        pairing = pair(*sides)
    return images, pairing
