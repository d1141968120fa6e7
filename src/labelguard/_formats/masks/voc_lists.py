"""In PASCAL VOC, most images have boxes only, and need no mask."""

import posixpath
from dataclasses import replace

from labelguard._discover.lists import Lists
from labelguard._discover.names import split_extension, stem_of
from labelguard._discover.samples import excused
from labelguard._discover.tree import Files, Tree, is_under
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._storage import join


def excuse_detection_images(dataset: Dataset, labels: Files, tree: Tree, config: Config) -> Dataset:
    """Let only the images in VOC's segmentation lists need a mask or, without lists, those with no XML."""
    for folder in labels:
        base, name = posixpath.split(folder)
        list_folder = join(base, "ImageSets/Segmentation")
        if not name.startswith("SegmentationClass") and list_folder not in tree.files:
            continue
        paths = [
            tree.shown(join(list_folder, file))
            for file in tree.files.get(list_folder, ())
            # The augmented lists name SBD's masks, which lie in SegmentationClassAug.
            if file.endswith(".txt") and ("aug" not in file.lower() or name != "SegmentationClass")
        ]
        lists = Lists(dataset, paths, tree, config, base)
        dataset = lists.apply()
        if not lists.entries:
            dataset = _excuse_annotated(dataset, tree, base)
    return dataset


def _excuse_annotated(dataset: Dataset, tree: Tree, base: str) -> Dataset:
    annotated = {split_extension(file)[0] for file in tree.files.get(join(base, "Annotations"), ())}
    folder = tree.shown(base) if base else ""
    samples = []
    for sample in dataset.samples:
        if not sample.label and stem_of(sample.path) in annotated and is_under(sample.path, folder):
            sample = excused(sample)
        samples.append(sample)
    return replace(dataset, samples=samples)
