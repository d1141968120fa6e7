"""Looks through a project for the training configs that lead to a dataset."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from labelguard._base.errors import ScanError
from labelguard._config.textfiles import read_text
from labelguard._config.trainers import MODEL_FILE, is_training_config, trainer_layer
from labelguard._config.trainers.paths import lies_under
from labelguard._model.trainer import Trainer
from labelguard._storage import Store

_DEEPEST = 4
_MOST_FOLDERS = 2000
_MOST_FILES_READ = 300
_MOST_CONFIGS_LOADED = 40
_SKIPPED_FOLDERS = ("_base_", "__pycache__", "node_modules", "site-packages", "vis_data")


def configs_for(store: Store, root: str) -> list[str]:
    """Return the training configs under the working directory that fit the dataset, the newest first."""
    found = []
    for file, text in islice(_training_configs(store, root), _MOST_CONFIGS_LOADED):
        with suppress(ScanError):
            layer = trainer_layer(store, file, text)
            if layer and _fits(layer.values["trainer"], layer.values.get("root"), root):
                found.append(file)
    return found


def _fits(trainer: Trainer, its_root: str | None, root: str) -> bool:
    """True if the config describes a whole training, and names this data or, like a model's, none at all."""
    if trainer.sources is None or "n_classes" in trainer.unknowns:
        return False
    if its_root is None:
        return not trainer.unknowns
    its_root, root = os.path.realpath(its_root), os.path.realpath(root)
    return os.path.isdir(its_root) and (lies_under(its_root, root) or lies_under(root, its_root))


def _training_configs(store: Store, root: str) -> Iterator[tuple[str, str]]:
    """Yield each config with its text. A checkout ships hundreds, and the user's own are the newest."""
    files = sorted(_candidates(root), key=lambda file: (-os.path.getmtime(file), file))
    for file in files[:_MOST_FILES_READ]:
        with suppress(ScanError):
            text = read_text(store, file)
            if is_training_config(text):
                yield store.resolve(file), text


def _candidates(root: str) -> Iterator[str]:
    """Yield the files that may be configs by their extension. Of the dataset, only the top is looked at."""
    for folder, children, names in islice(os.walk("."), _MOST_FOLDERS):
        is_dataset = folder != "." and os.path.realpath(folder) == os.path.realpath(root)
        if is_dataset or folder.count(os.sep) >= _DEEPEST:
            children.clear()
        children[:] = sorted(name for name in children if name[0] != "." and name not in _SKIPPED_FOLDERS)
        for name in names:
            may_be_config = name == MODEL_FILE or name.endswith((".py", ".yaml", ".yml"))
            if may_be_config and os.path.isfile(file := posixpath.join(folder, name)):
                yield file
