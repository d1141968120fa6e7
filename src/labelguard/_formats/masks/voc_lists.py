"""In PASCAL VOC, most images have boxes only, and need no mask."""

import posixpath
from dataclasses import replace

from labelguard._discover.list_index import sample_stem
from labelguard._discover.list_rows import read_rows
from labelguard._discover.lists import Lists
from labelguard._discover.names import split_extension, stem_of
from labelguard._discover.samples import excused
from labelguard._discover.tree import Files, Tree, is_under
from labelguard._discover.voc_entries import read_voc_list
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.flaws import Flaw, missing_file
from labelguard._storage import FileProblem, join

_AUGMENTED_MASKS = "SegmentationClassAug"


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
            if file.endswith(".txt")
        ]
        # The augmented lists name SBD's masks, which are not the ones that are checked.
        augmented = [one for one in paths if name == "SegmentationClass" and "aug" in stem_of(one).lower()]
        lists = Lists(dataset, [path for path in paths if path not in augmented], tree, config, base)
        dataset = lists.apply()
        for path in augmented:
            dataset = _with_augmented_list(dataset, path, tree, base)
        if not lists.entries:
            dataset = _excuse_annotated(dataset, tree, base)
    return dataset


def _with_augmented_list(dataset: Dataset, path: str, tree: Tree, base: str) -> Dataset:
    """Report the entries that lack a file. A folder that is absent altogether is not trained on here."""
    try:
        lines, flaws = read_voc_list(tree.store, path)
    except FileProblem as problem:
        return dataset.with_flaws([Flaw(path, str(problem), rule="unreadable")])
    files = tree.with_excluded().files
    folders = [join(base, name) for name in ("JPEGImages", _AUGMENTED_MASKS)]
    stems = {folder: set(map(stem_of, files[folder])) for folder in folders if files.get(folder)}
    for row in read_rows(lines, path, tree):
        name = sample_stem(row.cells[0].name) if row.cells else row.line
        if lacking := [tree.shown(folder) for folder, held in stems.items() if name not in held]:
            flaws.append(missing_file(path, name, f"names {name}, which is not in {lacking[0]}", row.number))
    note = f"{path} is for the masks in {_AUGMENTED_MASKS}, which were not checked"
    return dataset.with_flaws(flaws).with_notes([note])


def _excuse_annotated(dataset: Dataset, tree: Tree, base: str) -> Dataset:
    annotated = {split_extension(file)[0] for file in tree.files.get(join(base, "Annotations"), ())}
    folder = tree.shown(base) if base else ""
    samples = []
    for sample in dataset.samples:
        if not sample.label and stem_of(sample.path) in annotated and is_under(sample.path, folder):
            sample = excused(sample)
        samples.append(sample)
    return replace(dataset, samples=samples)
