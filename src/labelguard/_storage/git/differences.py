"""Lists how a commit or the index differs from the working tree, without reading any file."""

import os
from collections.abc import Container, Iterable

from msgspec import Struct, field

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._storage.git.blobs import LINK_MODE, Blob
from labelguard._storage.git.places import holder_of
from labelguard._storage.git.repository import Repository

_NO_FILE = "000000"
_SUBMODULE = "160000"
_PLAIN_FILE = "H 100"
_RAW = ("--raw", "-z", "--no-renames", "--no-abbrev")


class Differences(Struct):
    """What turns the working tree into another version. Paths are real and absolute."""

    restored: dict[str, Blob] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)
    """Files, and the folders of submodules."""
    untracked: set[str] = field(default_factory=set)
    """Those that git does not ignore. They count as absent once they are moved there."""
    tracked: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)
    """The tracked symbolic links of the working tree."""
    sparse: set[str] = field(default_factory=set)
    """Files that differ, and that a sparse checkout leaves out of the working tree."""
    unfetched: dict[str, str] = field(default_factory=dict)
    """The submodules that lack their commit, with that commit."""
    unregistered: set[str] = field(default_factory=set)
    """The folders of inner repositories that git neither ignores nor has as submodules in .gitmodules."""

    def is_cloned(self, place: str) -> bool:
        """True if a clone of this version, with its submodules, gets the file."""
        is_recorded = place in self.restored or (place in self.tracked and place not in self.absent)
        return is_recorded and not (self.unregistered and holder_of(place, self.unregistered))

    def add(self, repository: Repository, commit: str | None) -> None:
        """Add the differences of one repository's commit or, for None, of its index."""
        if commit is None:
            comparing = repository.start("diff-files", *_RAW, "--ignore-submodules=all")
        else:
            comparing = repository.start("diff-index", *_RAW, "--ignore-submodules=dirty", commit, "--")
        listing_tracked = repository.start("ls-files", "-z", "--stage", "-v")
        listing_untracked = repository.start("ls-files", "-z", "--others", "--exclude-standard")
        with comparing, listing_tracked, listing_untracked:
            outputs = [repository.finish(one) for one in (comparing, listing_tracked, listing_untracked)]
        compared, tracked, untracked = (output.split("\0")[:-1] for output in outputs)

        prefix = repository.prefix
        # A name that ends in a slash is another repository, which this one knows nothing of.
        inner = {prefix + name.removesuffix("/") for name in untracked if name.endswith("/")}
        self.untracked.update(prefix + name for name in untracked if not name.endswith("/"))
        changed = _by_path(compared, prefix)
        submodules = self._add_tracked(repository, commit, tracked, changed)
        for path, (mode, _, object_id, working_id, status) in changed.items():
            if status == "U":
                continue
            if mode == _NO_FILE:
                self.absent.add(path)
                submodules.pop(path, None)
            elif mode == _SUBMODULE:
                submodules[path] = object_id
            elif path not in self.sparse:
                # Git gives no id for a file that was touched since it last looked.
                may_be_unchanged = status == "M" and not working_id.strip("0")
                self.restored[path] = _blob(repository, path, object_id, mode, commit, may_be_unchanged)
        self.unregistered |= inner - submodules.keys()
        if submodules:
            self._add_submodules(repository, repository.submodule_names(commit), submodules)

    def _add_submodules(self, repository: Repository, names: dict[str, str], commits: dict[str, str]) -> None:
        self.unregistered |= commits.keys() - names.keys()
        for path, commit in commits.items():
            submodule = _submodule_at(path)
            if submodule and submodule.commit(commit):
                self.add(submodule, commit)
            elif submodule:
                self.unfetched[path] = commit
            elif path in names and path not in self.tracked:
                self._restore_submodule(repository.removed_submodule(names[path]), path, commit)

    def _add_tracked(
        self, repository: Repository, commit: str | None, entries: list[str], changed: Container[str]
    ) -> dict[str, str]:
        """Record the entries of the index, and return the commit of each submodule among them."""
        prefix = repository.prefix
        self.tracked.update([prefix + entry.partition("\t")[2] for entry in entries])
        submodules = {}
        for entry in [entry for entry in entries if not entry.startswith(_PLAIN_FILE)]:
            record, _, name = entry.partition("\t")
            (tag, mode, object_id, _), path = record.split(), prefix + name
            if mode == _SUBMODULE:
                submodules[path] = object_id
            elif mode == LINK_MODE:
                self.links.add(path)
            if tag in "Ss" and not os.path.lexists(path):
                if path in changed:
                    self.sparse.add(path)
            elif (tag == "S" or tag.islower()) and mode != _SUBMODULE:
                # `assume-unchanged` and `skip-worktree` make git overlook any change.
                self.restored[path] = _blob(repository, path, object_id, mode, commit, may_be_unchanged=True)
        return submodules

    def _restore_submodule(self, stored: Repository | None, path: str, commit: str) -> None:
        if stored and stored.commit(commit):
            for entry in stored.fields("ls-tree", "-r", "-z", commit):
                record, _, name = entry.partition("\t")
                mode, _, object_id = record.split()
                if mode != _SUBMODULE:
                    self.restored[f"{path}/{name}"] = _blob(stored, name, object_id, mode, commit)

    def require_fetched(self, submodules: Iterable[str]) -> None:
        """Raise ScanError if there are any of these `unfetched` submodules."""
        for path in submodules:
            raise ScanError(
                f"the submodule at {relative_path(path)} lacks the commit that git names for it. Run "
                f"`git fetch {Repository(path).remote} {self.unfetched[path]}` in it."
            )


def changes_since(repository: Repository, old: str | None, new: str | None = None) -> dict[str, bool]:
    """Return the paths that differ between two commits, each with True if a file may be lost by it.

    Without `new`, it is the index. Without `old`, or where that is not here, every path is new.
    """
    old = (old and repository.commit(old)) or repository.empty_tree
    compared = (
        ("diff-tree", "-r", old, new) if new else ("diff-index", "--cached", "--ita-invisible-in-index", old)
    )
    fields = repository.fields(compared[0], *_RAW, "--ignore-submodules=none", *compared[1:], "--")
    changes = {}
    for path, (old_mode, mode, old_id, new_id, _) in _by_path(fields, repository.prefix).items():
        leads_to_files = old_mode == LINK_MODE or path.endswith("/.gitmodules")
        changes[path] = old_mode != _NO_FILE and (mode != old_mode or leads_to_files)
        if mode == _SUBMODULE and (submodule := _submodule_at(path)) and submodule.commit(new_id):
            changes |= changes_since(submodule, old_id if old_mode == _SUBMODULE else None, new_id)
    return changes


def _submodule_at(path: str) -> Repository | None:
    return Repository(path) if os.path.exists(os.path.join(path, ".git")) else None


def _by_path(fields: list[str], prefix: str) -> dict[str, list[str]]:
    """Return the two modes, the two ids and the status of each path in a raw diff."""
    return {prefix + name: record[1:].split() for record, name in zip(fields[0::2], fields[1::2])}


def _blob(
    repository: Repository,
    path: str,
    object_id: str,
    mode: str,
    commit: str | None,
    may_be_unchanged: bool = False,
) -> Blob:
    name = os.fsencode(path.removeprefix(repository.prefix))
    return Blob(os.fsencode(repository.top), name, object_id, mode, commit or "", may_be_unchanged)
