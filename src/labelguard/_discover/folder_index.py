"""Looks files up by folder, also outside PATH."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from labelguard._discover.tree import Tree, is_under, walk
from labelguard._model.config import Config
from labelguard._storage.base import names_in


class FolderIndex:
    """The names in any folder. Those under PATH come from its one walk, and others are listed on demand."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._known = {tree.shown(folder): set(names) for folder, names in tree.files.items()}
        self.excluded = set(tree.shown_paths(tree.excluded))

    def names(self, folder: str) -> set[str]:
        if folder not in self._known:
            store = self._tree.store
            self._known[folder] = set()
            if store.kind(folder) == "folder":
                self._known[folder].update(names_in(store, folder))
        return self._known[folder]

    def pictures_under(
        self, folder: str, config: Config, extensions: Collection[str], *, of_tools_too: bool = False
    ) -> Iterator[str]:
        """Yield the path of each file with one of these extensions in the folder or below it.

        `of_tools_too` adds those in the visible folders of other tools, such as a NAS's thumbnails.
        """
        tree = self._tree
        if folder not in self._known or not tree.holds(folder):
            tree = walk(tree.store, folder, replace(config, exclude=()))
        for relative, names in tree.having(extensions).items():
            if folder == "." or is_under(tree.shown(relative), folder):
                yield from tree.shown_paths({relative: names})
        for inner in map(tree.shown, tree.tool_folders if of_tools_too else ()):
            if (folder == "." or is_under(inner, folder)) and not inner.rpartition("/")[2].startswith("."):
                yield from self.pictures_under(inner, config, extensions, of_tools_too=True)
