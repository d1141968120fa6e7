"""In PASCAL VOC, most images have boxes only, and need no mask."""

import posixpath

from labelguard._discover.lists import apply_lists
from labelguard._discover.names import split_extension, stem_of
from labelguard._discover.tree import Files, Tree, is_under
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._storage import join


def excuse_detection_images(dataset: Dataset, labels: Files, tree: Tree, config: Config) -> None:
    for folder in labels:
        base, name = posixpath.split(folder)
        list_folder = join(base, "ImageSets/Segmentation")
        if not name.startswith("SegmentationClass") and list_folder not in tree.files:
            continue
        lists = [
            tree.shown(join(list_folder, file))
            for file in tree.files.get(list_folder, ())
            # The augmented lists name SBD's masks, which lie in SegmentationClassAug.
            if file.endswith(".txt") and ("aug" not in file.lower() or name != "SegmentationClass")
        ]
        if apply_lists(dataset, lists, tree, config, base):
            continue
        annotated = {split_extension(file)[0] for file in tree.files.get(join(base, "Annotations"), ())}
        for image in dataset.lone_images:
            stem = stem_of(image.path)
            if stem in annotated and is_under(image.path, tree.shown(base) if base else ""):
                image.needs_label = False
