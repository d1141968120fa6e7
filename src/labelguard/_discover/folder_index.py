"""Looks files up by folder, also outside PATH."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from labelguard._discover.tree import Tree, is_under, paths_of, walk
from labelguard._model.config import Config
from labelguard._storage import join
from labelguard._storage.base import names_in


class FolderIndex:
    """The names in any folder. Those under PATH come from its one walk, and others are listed on demand."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._known = {tree.shown(folder): set(names) for folder, names in tree.files.items()}
        self.excluded = set(map(tree.shown, paths_of(tree.excluded)))

    def names(self, folder: str) -> set[str]:
        if folder not in self._known:
            store = self._tree.store
            self._known[folder] = set()
            if store.kind(folder) == "folder":
                self._known[folder].update(names_in(store, folder))
        return self._known[folder]

    def pictures_under(self, folder: str, config: Config, extensions: Collection[str]) -> Iterator[str]:
        """Yield the path of each file with one of these extensions in the folder or below it."""
        tree = self._tree
        if folder not in self._known or not tree.holds(folder):
            tree = walk(tree.store, folder, replace(config, exclude=()))
        for relative, names in tree.having(extensions).items():
            shown = tree.shown(relative)
            if folder == "." or is_under(shown, folder):
                yield from (join(shown, name) for name in names)
