"""Pairs images with label files that are no pictures, one for each image."""

from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.lists import Lists, find_lists
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.pairing import pair_objects
from labelguard._discover.samples import assemble, without_excluded_partners
from labelguard._discover.selection import Selection, select_own
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset


def pair_with_images(tree: Tree, config: Config, labels: Files) -> Dataset:
    """Return the samples of these labels, and of the images that have none."""
    pictures = tree.having(PICTURE_EXTENSIONS)
    named_images = select_own("images", config, tree, pictures)
    named_labels = select_own("labels", config, tree, labels) or Selection(labels)
    layout = pair_objects(tree, config, pictures, named_labels, named_images and named_images.require())
    images = layout.image_files
    dataset = without_excluded_partners(assemble(layout, tree, config), tree)
    if config.lists:
        dataset = Lists(dataset, find_lists(tree, config), tree, config).apply()
    return dataset.described(
        labels=describe(labels, tree),
        images=describe(images, tree),
        left_out=describe_left_out(subtract(pictures, images), tree),
    )
