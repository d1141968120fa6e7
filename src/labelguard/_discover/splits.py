"""The images that a trainer's file names, split by split. They may lie outside PATH."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from labelguard._base.wording import closest
from labelguard._discover.folders import split_of
from labelguard._discover.lists import read_lines
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.tree import Tree, is_under, walk
from labelguard._model.config import Config, Split, Trainer
from labelguard._model.dataset import Dataset, MissingFile
from labelguard._storage import FileProblem, join


class FolderIndex:
    """The names in any folder. Those under PATH come from its one walk."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._known = {tree.shown(folder): set(names) for folder, names in tree.files.items()}
        self.excluded = {
            tree.shown(join(folder, name)) for folder, names in tree.excluded.items() for name in names
        }

    def names(self, folder: str) -> set[str]:
        if folder not in self._known:
            store = self._tree.store
            listing = store.walk(folder, lambda _: False).folders if store.kind(folder) == "folder" else {}
            self._known[folder] = set(listing.get("", ()))
        return self._known[folder]

    def pictures_under(self, folder: str, config: Config) -> Iterator[str]:
        tree = self._tree if folder in self._known and self._tree.holds(folder) else None
        tree = tree or walk(self._tree.store, folder, replace(config, exclude=()))
        for relative, names in tree.having(PICTURE_EXTENSIONS).items():
            if is_under(shown := tree.shown(relative), "" if folder == "." else folder):
                yield from (join(shown, name) for name in names)


def locate(split: Split, trainer: Trainer, tree: Tree, dataset: Dataset) -> str | None:
    """Where the split is. One that is nowhere becomes a finding."""
    # A config may describe a copy of the dataset, so what lies under PATH comes first.
    bases = (
        trainer.bases
        if tree.holds(trainer.bases[0]) or trainer.name == "darknet"
        else (tree.root, *trainer.bases)
    )
    # Roboflow's exports rely on a second try without the leading ../
    forms = [split.source, split.source.removeprefix("../")]
    if trainer.name == "darknet":
        forms.append(posixpath.basename(split.source))
    places = (tree.store.resolve(posixpath.join(base, form)) for base in bases for form in forms)
    if place := next(filter(tree.store.kind, tree.worth_trying(places)), None):
        return place
    folders = [folder for folder in tree.having(PICTURE_EXTENSIONS) if folder]
    alike = [folder for folder in folders if (split_of(folder) or "")[:3] == split.name[:3]]
    nearest = alike[0] if len(alike) == 1 else closest(forms[1], alike or folders)
    hint = f". The nearest folder is {nearest}" if nearest else ""
    message = f"names the {split.name} split {split.source}, which is not there{hint}"
    dataset.missing.append(MissingFile(trainer.file, split.line, split.source, message))
    return None


def images_by_split(
    tree: Tree, config: Config, trainer: Trainer, folder_index: FolderIndex, dataset: Dataset
) -> dict[str, str]:
    splits: dict[str, str] = {}
    for split in trainer.splits:
        if (place := locate(split, trainer, tree, dataset)) is None:
            continue
        if tree.store.kind(place) == "folder":
            images = list(folder_index.pictures_under(place, config))
            if not images and not any(is_under(path, place) for path in folder_index.excluded):
                message = f"names the {split.name} split {split.source}, which holds no images"
                dataset.missing.append(MissingFile(trainer.file, split.line, split.source, message))
        else:
            images = list(_listed(place, tree, trainer, folder_index, dataset))
        for image in images:
            if splits.setdefault(image, split.name) != split.name:
                dataset.relisted[image] = (splits[image], split.name)
    return splits


def _listed(
    file: str, tree: Tree, trainer: Trainer, folder_index: FolderIndex, dataset: Dataset
) -> Iterator[str]:
    home = posixpath.dirname(file) or "."
    places: dict[str, list[str]] = {}
    try:
        lines = list(read_lines(tree.store, file))
    except FileProblem as problem:
        dataset.unlistable[file] = str(problem)
        return
    if not lines:
        dataset.missing.append(MissingFile(file, None, "", "lists no images"))
    for number, line in lines:
        folder, name = posixpath.split(line)
        if folder not in places:
            bases = [home] * line.startswith("./") + [".", home, *trainer.bases, posixpath.join(home, "..")]
            resolved = (tree.store.resolve(posixpath.join(base, folder)) for base in bases)
            # CVAT's lists take the export's own folder to be called `data`.
            renamed = [tree.store.resolve(join(home, folder[5:]))] * f"{folder}/".startswith("data/")
            places[folder] = tree.worth_trying([*resolved, *renamed])
        if found := next((place for place in places[folder] if name in folder_index.names(place)), None):
            if split_extension(name)[1] in PICTURE_EXTENSIONS:
                yield join(found, name)
        elif not any(join(place, name) in folder_index.excluded for place in places[folder]):
            dataset.missing.append(MissingFile(file, number, line, f"names {line}, which is not there"))
