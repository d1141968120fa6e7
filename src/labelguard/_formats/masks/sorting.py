"""Sorts pictures and arrays into masks and images, as far as the settings leave that open."""

from labelguard._base.errors import ScanError
from labelguard._discover.folders import read_segment
from labelguard._discover.names import PICTURE_EXTENSIONS, SAMPLE_EXTENSIONS, split_extension
from labelguard._discover.pairing import pair_masks
from labelguard._discover.pairing.layout import Layout
from labelguard._discover.selection import Selection, select_own
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._model.config import Config

_SAME_FOLDER = (
    "`labels` and `images` name the same folder. Tell the files apart with patterns, "
    'such as labels: "{id}_mask.png" and images: "{id}.jpg".'
)


def sort_and_pair(tree: Tree, config: Config) -> Layout:
    """Take the masks and images that the config names, and find those that it does not.

    Raise ScanError if a setting matches nothing.
    """
    rasters = rasters_in(tree)
    labels, images = (select_own(key, config, tree, rasters) for key in ("labels", "images"))
    labels, images = labels and labels.require(), images and images.require()
    if labels and images:
        _keep_apart(labels, images)
    layout = pair_masks(tree, config, rasters, labels, images)
    if config.lists and rasters:
        from labelguard._formats.masks.listed_sides import sides_as_listed

        found = ({}, {}) if layout.choices else (layout.label_files, layout.image_files)
        if sides := sides_as_listed(tree, config, rasters, *found):
            return pair_masks(tree, config, {}, *map(Selection, sides))
    return layout


def rasters_in(tree: Tree) -> Files:
    """Return the pictures and arrays, less the decoded copies that Ultralytics leaves beside photos."""
    rasters = tree.having(SAMPLE_EXTENSIONS)
    for folder, arrays in tree.having(["npy"]).items():
        if read_segment(folder.rpartition("/")[2]).role == "image" or "/images/" in f"/{folder}/":
            stems = {
                stem for stem, kind in map(split_extension, rasters[folder]) if kind in PICTURE_EXTENSIONS
            }
            copies = {name for name in arrays if split_extension(name)[0] in stems}
            rasters[folder] = [name for name in rasters[folder] if name not in copies]
    return rasters


def _keep_apart(labels: Selection, images: Selection) -> None:
    """Give the files that both settings match to the one that names them more narrowly."""
    if labels.folder is not None:
        if labels.folder == images.folder:
            raise ScanError(_SAME_FOLDER)
        if images.folder is None or len(images.folder) > len(labels.folder):
            labels.files = subtract(labels.files, images.files)
    images.files = subtract(images.files, labels.files)
