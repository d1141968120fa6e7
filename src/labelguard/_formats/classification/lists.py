"""Turns lists of images and their classes into samples, and finds those images."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._discover.describe import describe
from labelguard._discover.folders import split_of_file
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension, stems_of
from labelguard._discover.tree import Tree, paths_of
from labelguard._formats.claims import Claim
from labelguard._formats.class_files import find_class_file
from labelguard._formats.classification.unlisted import with_unlisted
from labelguard._formats.coco import linking
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, ObjectFacts


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    splits = {path: split_of_file(path, config.unlabeled_splits) for path in paths_of(claim.files)}
    samples = [Sample(tree.shown(path), tree.root, split=split) for path, split in splits.items()]
    dataset = Dataset(samples).described(labels=describe(claim.files, tree))
    file = None if config.n_classes else find_class_file(tree, dataset)
    if file and file.names:
        return replace(dataset, class_lists={file.path: file.names})
    return dataset


def link(tree: Tree, config: Config, dataset: Dataset, facts: Sequence[Facts]) -> Dataset:
    """Find the images as those of COCO files are found. A table may leave out their extension."""
    pictures = tree.having(PICTURE_EXTENSIONS)
    files: dict[str, str] = {}
    spellings: list[dict[str, str]] = [{} for _ in facts]
    completed = list(facts)
    for i, record in enumerate(facts):
        if not isinstance(record, ObjectFacts) or not record.images:
            continue
        if split_extension(record.images[0].name)[1] not in PICTURE_EXTENSIONS:
            files = files or {s: n for names in pictures.values() for s, n in zip(stems_of(names), names)}
            images = tuple(image._replace(name=_with_extension(image.name, files)) for image in record.images)
            spellings[i] = {new.name: old.name for new, old in zip(images, record.images)}
            completed[i] = replace_fields(record, images=images)
    dataset = linking.link(tree, config, dataset, completed)
    samples = [
        replace_fields(sample, image_names=tuple(map(its.__getitem__, sample.image_names))) if its else sample
        for sample, its in zip(dataset.samples, spellings)
    ]
    return with_unlisted(replace(dataset, samples=samples), tree, config)


def _with_extension(name: str, files_by_stem: dict[str, str]) -> str:
    folder, slash, stem = name.rpartition("/")
    return folder + slash + files_by_stem.get(stem, stem)
