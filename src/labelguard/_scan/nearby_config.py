"""Finds a config that lies with the labels, and that did not apply because PATH is another folder."""

import posixpath
from dataclasses import replace

from labelguard._base.errors import ScanError
from labelguard._config.command_lines import CommandLines
from labelguard._config.loading import FILE_NAMES, load_config
from labelguard._config.trainers import USUAL_NAMES
from labelguard._config.trainers.paths import lies_under, shared_folder
from labelguard._model.dataset import Dataset
from labelguard._scan.source import Source
from labelguard._storage import join

# As from dataset/labels/train/city up to the dataset.
_MOST_FOLDERS_UP = 3


def with_nearby_config(source: Source, dataset: Dataset) -> CommandLines | None:
    """Return the commands that name the nearest config above all the labels, if one gives their classes."""
    store = source.store
    folder = shared_folder(list({posixpath.dirname(sample.path) for sample in dataset.labeled})) or "."
    # In a bucket, the user may have no right to look outside PATH.
    if source.config.file or source.config.notes or "://" in folder:
        return None
    for _ in range(_MOST_FOLDERS_UP + 1):
        for name in (*FILE_NAMES, *USUAL_NAMES):
            file = join(folder, name)
            if store.kind(file) == "file" and _gives_classes(source, file, dataset):
                is_below = any(lies_under(folder, path) for path in source.paths)
                return replace(source.commands, paths=[folder] if is_below else source.paths, config=file)
        folder = store.resolve(join(folder, ".."))
    return None


def _gives_classes(source: Source, file: str, dataset: Dataset) -> bool:
    try:
        config = load_config(file, {}, source.store, source.paths, search=False)
    except ScanError:
        return False
    return bool(config.n_classes) and config.label_format in (None, dataset.label_format.name)
