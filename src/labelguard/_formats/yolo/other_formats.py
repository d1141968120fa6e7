"""Tells folders of other formats' rows, such as KITTI's, from folders of broken YOLO labels."""

from labelguard._discover.folders import with_split_open
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._formats.unsupported import kind_of_most
from labelguard._model.config import Config
from labelguard._storage import join


def without_other_formats(labels: Files, tree: Tree, config: Config) -> Files:
    """Return the text files, less the folders of a format that is not checked.

    Such a folder stays if a YOLO trainer would read it: where it is one split among splits of YOLO labels,
    or where the user insists on YOLO and there is nothing else.
    """
    foreign = {
        folder: names
        for folder, names in labels.items()
        if kind_of_most(tree, [join(folder, name) for name in names])
    }
    own = subtract(labels, foreign)
    insists = config.label_format == "yolo" and config.is_given("label_format")
    # A trainer's file leads to its labels by their paths, whatever they hold.
    if not own and insists and not config.trainer:
        return labels
    places = set(map(with_split_open, own))
    return {folder: names for folder, names in labels.items() if with_split_open(folder) in places}
