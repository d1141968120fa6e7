"""Finds the files that name a dataset's classes from above PATH, or from a folder below it."""

import json
import os
import posixpath
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._config.layers import combine
from labelguard._config.loading import FILE_NAMES, load_config
from labelguard._config.textfiles import read_text
from labelguard._config.trainers import trainer_layer
from labelguard._discover.tree import Tree, is_under
from labelguard._fix.planning.output_names import absolute
from labelguard._formats.class_files import ClassFile, read_class_files
from labelguard._formats.class_scopes import is_part, scope_of
from labelguard._model.change import MANIFEST
from labelguard._model.config import ClassInfo, Config
from labelguard._model.dataset import Dataset
from labelguard._scan.class_file import loose_names
from labelguard._scan.source import Source
from labelguard._storage import FileProblem, Storage, join, read_limited
from labelguard._storage.base import names_in

_MANIFEST_BYTES = 1 << 30
# A folder with more has a file for each sample.
_MOST_CONFIGS = 20


class ParentFiles(NamedTuple):
    """What describes the dataset of which PATH is a part."""

    config: Config | None = None
    class_files: Sequence[ClassFile] = ()


def configs_in(source: Source, folder: str, names: Collection[str]) -> Iterator[Config]:
    """Yield the configs with class names among a folder's files. Its labelguard.yaml stands for all."""
    store = source.store
    if not set(FILE_NAMES).isdisjoint(names):
        with suppress(ScanError):
            if (config := load_config(None, {}, store, [folder], search=True)).names():
                yield config
                return
    files = [
        join(folder, name) for name in names if name.endswith((".yaml", ".yml", ".data", "dataset.json"))
    ]
    for file in sorted(files) if len(files) <= _MOST_CONFIGS else ():
        # A file that does not parse was most likely meant for something else.
        with suppress(ScanError):
            if layer := trainer_layer(store, file, read_text(store, file), named=False):
                config = combine([layer], file, file)
                yield from [config] if config.names() else []


def described_above(source: Source, root: str) -> ParentFiles | None:
    """Return the nearest files above PATH that name classes, or a trainer's file here that leads to PATH."""
    store = source.store
    here = store.local.base.replace(os.sep, "/")
    for folder in _folders_above(store, root):
        names = _names_in(store, folder)
        # The project's config is the one that --config replaces.
        is_project = is_under(here, absolute(folder)) and not is_under(here, absolute(root))
        is_replaced = is_project and not is_part(absolute(root))
        config = None if is_replaced else next(configs_in(source, folder, names), None)
        class_files = [
            *read_class_files(Tree(store, folder, {"": names})),
            *classes_in_manifest(store, folder),
        ]
        if config and is_under(absolute(root), absolute(config.root or folder)):
            return ParentFiles(config)
        if class_files:
            return ParentFiles(None, class_files)
    at_hand = configs_in(source, ".", [name for name in _names_in(store, ".") if name not in FILE_NAMES])
    return next((ParentFiles(config) for config in at_hand if config.root == root), None)


def _names_in(store: Storage, folder: str) -> list[str]:
    return names_in(store, folder) if store.kind(folder) == "folder" else []


def _folders_above(store: Storage, root: str) -> Iterator[str]:
    """Yield the folders up to the dataset's own, and the one that holds that."""
    folder = root
    # In a bucket, the user may have no right to look outside PATH.
    while "://" not in folder:
        was_part = is_part(absolute(folder))
        folder = store.resolve(join(folder, ".."))
        yield folder
        if not was_part:
            return


def manifest_in(store: Storage, folder: str) -> dict[str, object]:
    """Return what an earlier `fix` has recorded in the folder, if anything."""
    with suppress(FileProblem, ValueError, RecursionError):
        found = json.loads(read_limited(store, join(folder, MANIFEST), _MANIFEST_BYTES))
        return found if isinstance(found, dict) else {}
    return {}


def classes_in_manifest(store: Storage, folder: str) -> list[ClassFile]:
    """Return the classes under which an earlier `fix` wrote labels alone, which have no config with them."""
    names = manifest_in(store, folder).get("classes")
    if not isinstance(names, list) or not names:
        return []
    return [ClassFile(join(folder, MANIFEST), {i: ClassInfo(str(name)) for i, name in enumerate(names)})]


def refuse_inner_datasets(
    source: Source, root: str, configs: Sequence[Config], class_files: Sequence[ClassFile], dataset: Dataset
) -> None:
    """Raise ScanError if a folder below PATH is a dataset of its own, which PATH's reading would misname."""
    label_folders = {posixpath.dirname(sample.label) for sample in dataset.labeled}
    classes = {one.file or "": one.classes for one in configs}
    classes |= {one.path: one.classes for one in class_files if not one.problem}
    names = {file: tuple(loose_names(its).values()) for file, its in classes.items()}
    scopes = {file: scope_of(file, root, label_folders) for file in names}
    inner = sorted(set(scopes.values()) - {root})
    others = _folders_apart(root, inner, label_folders)
    covers_all = root in scopes.values() or not others
    is_one_dataset = covers_all and (len(set(scopes.values())) == 1 or len(set(names.values())) == 1)
    # A config also says where its dataset's files are, which only holds if its folder is PATH.
    suspects = [one.file or "" for one in configs] if is_one_dataset else list(names)
    for file in suspects:
        if scopes[file] != root and names[file] != tuple(loose_names(source.config.classes).values()):
            paths = [path for path in source.commands.paths if path != root] + inner + others
            raise ScanError(
                f"{file} gives the labels in {scopes[file]} classes of their own. Name each dataset's own "
                f"folder, so that they are read under those:\n  {replace(source.commands, paths=paths).fix()}"
            )


def _folders_apart(root: str, inner: Sequence[str], label_folders: Collection[str]) -> list[str]:
    """Return the folders right below PATH with labels that lie in none of the inner datasets."""
    start = len(join(root, "x")) - 1
    apart = (folder for folder in label_folders if not any(is_under(folder, scope) for scope in inner))
    return sorted({join(root, folder[start:].partition("/")[0]) for folder in apart})
