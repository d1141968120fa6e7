"""Where a trainer looks for the label of an image."""

from collections.abc import Iterable
from typing import NamedTuple

from labelguard._config.trainers.paths import shared_folder
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.names import stem_of
from labelguard._discover.tree import Tree, is_under
from labelguard._model.trainer import Habits
from labelguard._storage import join
from labelguard._storage.base import as_prefix


def dataset_folder(image_folders: Iterable[str], habits: Habits) -> str:
    """Return the deepest folder that holds these folders of images, and those of their labels."""
    tops = set()
    for folder in image_folders:
        names = folder.split("/")
        tops.add("/".join(names[: _last_of_images(names, habits)]))
    return shared_folder(sorted(tops)) or "."


def _last_of_images(names: list[str], habits: Habits) -> int | None:
    return max((i for i, name in enumerate(names) if name in habits.image_folders), default=None)


class _Lookup(NamedTuple):
    """How the labels of one folder's images are looked for."""

    tries: list[tuple[str, set[str], str]]
    """In their order: the start of a label's path, the names in that folder, and the label's ending."""
    first_folder: str
    is_diverted: bool


class LabelPaths:
    """Leads from images to labels, by putting the folder of labels for that of images in their paths.

    A trainer may spell an image's folder otherwise than reports do, such as by its real, absolute path. That
    is `spelled`. Without it, the result is the label that the layout suggests.
    """

    def __init__(self, tree: Tree, index: FolderIndex, habits: Habits) -> None:
        self._tree = tree
        self._index = index
        self._habits = habits
        self._lookups: dict[tuple[str, str | None], _Lookup] = {}

    def find(self, image: str, spelled: str | None = None) -> tuple[str | None, bool]:
        """Return the image's label if it is there, and whether `spelled` leads to another folder."""
        folder, _, name = image.rpartition("/")
        lookup = self._lookups.get((folder, spelled)) or self._new_lookup(folder, spelled)
        stem = name.rpartition(".")[0]
        for prefix, names, ending in lookup.tries:
            if (label := stem + ending) in names:
                return prefix + label, lookup.is_diverted
        return None, lookup.is_diverted

    def sought(self, image: str, spelled: str | None = None) -> str:
        """Return the path at which the trainer first looks."""
        key = image.rpartition("/")[0], spelled
        lookup = self._lookups.get(key) or self._new_lookup(*key)
        return join(lookup.first_folder, f"{stem_of(image)}.{self._habits.label_extensions[0]}")

    def misspelled_folder(self, image: str) -> str | None:
        """Return the name in the image's path that is that of a folder of images but for its letter case."""
        names, known = image.split("/")[:-1], self._habits.image_folders
        if set(names).isdisjoint(known):
            return next((name for name in reversed(names) if name.lower() in known), None)
        return None

    def _new_lookup(self, folder: str, spelled: str | None) -> _Lookup:
        habits = self._habits
        places = [self._tree.store.resolve(place or ".") for place in self._replaced(folder.split("/"))]
        suggested = places[0]
        if spelled is not None:
            # It looks for the name between two slashes, so never at the start of a relative path.
            top, *names = (spelled or ".").split("/")
            places = [self._shown(f"{top}/{self._replaced(names)[0]}", suggested)]
        tries = [
            (as_prefix(place), self._index.names(place), f".{extension}")
            for place in places
            for extension in habits.label_extensions
            # Among the images, a mask is taken for an image too.
            if place != (folder or ".") or extension not in habits.image_extensions
        ]
        self._lookups[folder, spelled] = _Lookup(tries, places[0], places[0] != suggested)
        return self._lookups[folder, spelled]

    def _replaced(self, names: list[str]) -> list[str]:
        habits = self._habits
        last = _last_of_images(names, habits)
        if last is None:
            return ["/".join(names)]
        apart = "/".join([*names[:last], habits.label_folder, *names[last + 1 :]])
        if names[last] in habits.labels_also_beside:
            return [apart, "/".join(names)]
        return [apart]

    def _shown(self, folder: str, suggested: str) -> str:
        """Return the folder as reports show it, which is `suggested` if the two are one."""
        tree = self._tree
        real, root = tree.store.real(folder), tree.store.real(tree.root)
        if real == tree.store.real(suggested):
            return suggested
        if is_under(real, root):
            return tree.shown(real[len(root) + 1 :])
        return tree.store.resolve(real)
