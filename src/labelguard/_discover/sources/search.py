"""Resolves a trainer's paths under PATH, and records what is wrong with them."""

import os
import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from labelguard._base.paths import absolute_path
from labelguard._config.trainers.paths import has_drive, under, with_slashes
from labelguard._config.trainers.settings import flaw_at
from labelguard._discover.exclusions import Exclusions
from labelguard._discover.list_files import WINDOWS_ONLY
from labelguard._model.config import Config
from labelguard._model.flaws import Flaw
from labelguard._model.trainer_sources import Key, SampleSource, SampleSources, Stated
from labelguard._storage import Store, join
from labelguard._storage.base import MAX_DEPTH, as_prefix, names_in, top_of_archive


class TrainerPair(NamedTuple):
    """A label that the trainer reads, with its image and the key that leads to them."""

    image: str
    """Empty if the image is missing."""
    label: str
    split: str
    key: Key


class SourceSearch:
    """The state of looking for one trainer's samples under one PATH."""

    def __init__(self, store: Store, root: str, sources: SampleSources, config: Config) -> None:
        self.store = store
        self.root = root
        self.config = config
        self.flaws: list[Flaw] = []
        self.orphans: list[Flaw] = []
        """Labels without an image, unless another source turns out to use them."""
        self.unlisted: set[str] = set()
        """Labels beside those that a list names."""
        self.notes: list[str] = []
        self._working_folder = sources.working_folder
        self._trainers_root = self._absolute(sources.root.path if sources.root else ".")
        stated_root = sources.root.path if sources.root else ""
        self.is_for_windows = os.sep == "\\" or has_drive(stated_root) or "\\" in stated_root
        self._exclusions = Exclusions(config.exclude, root, ())
        self._is_archived = store.is_archived(root)
        self._folders: dict[str, tuple[str, set[str]]] = {}
        for base in self._possible_bases():
            self._base = base
            if any(map(self._is_present, sources.entries)):
                break
        else:
            self._base = root

    def _possible_bases(self) -> Iterator[str]:
        """Yield what PATH may mean: the trainer's root itself, or a folder or an archive that holds it."""
        yield self.root
        if self._trainers_root.startswith(as_prefix(_absolute(self.root))):
            yield self.store.resolve(self._trainers_root)
        yield join(self.root, posixpath.basename(self._trainers_root))
        if self._is_archived:
            wrappers = [folder for folder in top_of_archive(self.store, self.root) if folder]
            if len(wrappers) == 1:
                yield join(self.root, wrappers[0])

    def _absolute(self, path: str) -> str:
        return _absolute(self.store.resolve(under(self._working_folder, with_slashes(path))))

    def _is_present(self, source: SampleSource) -> bool:
        """True if the source's labels, or their list, exist below the root."""
        path = self.locate(source.listing or source.labels)
        return _absolute(path).startswith(_absolute(self._base)) and bool(self.store.kind(path))

    def locate(self, stated: Stated) -> str:
        """Return a path of the trainer's as reports show it. Below its root, it moves with PATH."""
        path = self._absolute(stated.path)
        if path == self._trainers_root:
            return self._base
        prefix = as_prefix(self._trainers_root)
        if path.startswith(prefix):
            return join(self._base, path.removeprefix(prefix))
        return self.store.resolve(path)

    def require(self, stated: Stated, kind: str) -> str | None:
        """Return the path of a "file" or a "folder", or None after recording that it is missing."""
        path = self.locate(stated)
        if "\\" in stated.path and not self.is_for_windows:
            self.complain(
                stated.key, f"has a backslash in `{stated.key.name}`, {WINDOWS_ONLY}", "config-conflict"
            )
        if self.store.kind(path) == kind:
            return path
        self.complain(stated.key, f"points with `{stated.key.name}` to the {kind} {path}, which is not there")
        return None

    def complain(self, key: Key, complaint: str, rule: str = "missing-file") -> None:
        self.flaws.append(flaw_at(key, complaint, rule))

    def files_under(self, folder: str, source: SampleSource) -> list[str]:
        """Return the sorted paths, relative to the folder, of the files that the trainer sees in it."""
        deepest = MAX_DEPTH if source.depth is None else source.depth
        listing = self.store.walk(folder, lambda inner: inner.count("/") < deepest)
        for path, reason in listing.problems.items():
            self.flaws.append(Flaw(join(folder, path), reason, rule="unreadable"))
        for path, what in listing.skipped.items():
            self.notes.append(f"not entered: {join(folder, path)} ({what})")
        files = []
        for inner, names in listing.folders.items():
            depth = inner.count("/") + 1 if inner else 0
            if source.depth in (None, depth):
                files += [join(inner, name) for name in names if source.sees_hidden_files or name[0] != "."]
        return sorted(files)

    def find(self, folder: str, spelled: str) -> tuple[str, bool]:
        """Return the path of a file that a list names, and whether it exists. Folders are listed once."""
        parent, name = posixpath.split(under(folder, with_slashes(spelled)))
        shown, names = self.folder(parent)
        path = join(shown, name)
        # Some file systems ignore case, which a listing does not show.
        return path, name in names or (bool(names) and self.store.kind(path) == "file")

    def folder(self, spelled: str) -> tuple[str, set[str]]:
        """Return a folder as reports show it, with the names of its files."""
        if spelled not in self._folders:
            shown = self.store.resolve(spelled or ".")
            names: list[str] = []
            # An archive must not be completed by files that happen to lie outside it.
            is_reachable = not self._is_archived or self.store.is_archived(shown)
            if is_reachable and self.store.kind(shown) == "folder":
                names = names_in(self.store, shown)
            self._folders[spelled] = (shown, set(names))
        return self._folders[spelled]

    def is_excluded(self, *paths: str) -> bool:
        if not self.config.exclude:
            return False
        prefix = as_prefix(self.root)
        return any(self._exclusions.covers(path.removeprefix(prefix)) for path in paths if path)


def _absolute(path: str) -> str:
    if "://" in path:
        return path.rstrip("/")
    return absolute_path(path)
