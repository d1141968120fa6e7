"""Pairs images with label files that are no pictures, one for each image."""

from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.list_paths import find_lists
from labelguard._discover.lists import Lists
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.pairing import pair_objects
from labelguard._discover.pairing.layout import Layout
from labelguard._discover.samples import assemble, without_excluded_partners
from labelguard._discover.selection import Selection, select_own
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset


def pair_with_images(tree: Tree, config: Config, labels: Files, extension: str) -> Dataset:
    """Return the samples of these labels, which have this extension, and of the images that have none."""
    passed_over = subtract(tree.having([extension]), labels)

    def pair(tree: Tree) -> Layout:
        pictures, texts = tree.having(PICTURE_EXTENSIONS), subtract(tree.having([extension]), passed_over)
        named_images = select_own("images", config, tree, pictures)
        named_labels = select_own("labels", config, tree, texts) or Selection(texts)
        return pair_objects(tree, config, pictures, named_labels, named_images and named_images.require())

    layout = pair(tree)
    images = layout.image_files
    dataset = without_excluded_partners(assemble(layout, tree, config), tree, pair)
    if config.lists:
        dataset = Lists(dataset, find_lists(tree, config), tree, config).apply()
    return dataset.described(
        labels=describe(labels, tree),
        images=describe(images, tree),
        left_out=describe_left_out(subtract(tree.having(PICTURE_EXTENSIONS), images), tree),
    )
