"""What `git commit` would record, and the versions around it."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from labelguard._storage.git.blobs import Blob
from labelguard._storage.git.differences import Differences, changes_since
from labelguard._storage.git.repository import Repository
from labelguard._storage.git.revisions import repository_for
from labelguard._storage.git.store import GitStore


class Staging:
    """The index of the repositories that hold the working directory and some further paths."""

    def __init__(self, base: str, paths: Sequence[str]) -> None:
        self._base = base
        self._heads: list[tuple[Repository, str | None]] = []
        self.differences = Differences()
        self.changes: dict[str, bool] = {}
        """The paths that the commit changes, each with True if a file may be lost by it."""
        tops = {repository_for(path, base).top for path in (base, *paths) if Repository.around(path)}
        for repository in map(Repository, sorted(tops)):
            place = repository.top.replace(os.sep, "/")
            if self.changes.get(place):
                # It was a submodule until this commit.
                self.differences.untracked.add(place)
                continue
            # A dataset that is a repository of its own is cloned on its own.
            self.differences.unregistered.discard(place)
            repository.use_index_of_hook()
            head = repository.commit("HEAD")
            self._heads.append((repository, head))
            self.differences.add(repository, None)
            self.changes |= changes_since(repository, head)
        # A file that is only announced, or lies in a later commit of a submodule, also waits for `git add`.
        unstaged, self.differences.absent = self.differences.absent, set()
        self.differences.untracked |= unstaged
        self.differences.tracked -= unstaged

    @property
    def tops(self) -> list[str]:
        return [repository.prefix for repository, _ in self._heads]

    def without(self, places: set[str]) -> GitStore:
        """Return the index, with the files that git does not track as they lie on disk, except these."""
        return GitStore(self._base, replace(self.differences, absent=self.differences.absent | places))

    def parent(self, elsewhere: Mapping[str, str]) -> GitStore:
        """Return the version before the commit, with further files that are read from other paths."""
        restored = self._to_parent.restored | {
            place: Blob.outside_git(path) for place, path in elsewhere.items()
        }
        return GitStore(self._base, replace(self._to_parent, restored=restored))

    @cached_property
    def _to_parent(self) -> Differences:
        differences = Differences()
        for repository, head in self._heads:
            differences.unregistered.discard(repository.prefix.removesuffix("/"))
            differences.add(repository, head or repository.empty_tree)
        differences.absent |= differences.untracked
        return differences
