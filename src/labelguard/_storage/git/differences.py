"""Lists how a commit or the index differs from the working tree, without reading any file."""

import os
from collections.abc import Iterator

from msgspec import Struct, field

from labelguard._base.errors import ScanError
from labelguard._storage.git.blobs import LINK_MODE, Blob
from labelguard._storage.git.repository import Repository

_NO_FILE = "000000"
_SUBMODULE = "160000"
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

        prefix = os.path.join(repository.top, "").replace(os.sep, "/")
        # A name that ends in a slash is another repository, which this one knows nothing of.
        self.untracked.update(prefix + name for name in untracked if not name.endswith("/"))
        changed = {prefix + name: record[1:].split() for record, name in zip(compared[0::2], compared[1::2])}
        submodules = self._add_tracked(repository, commit, prefix, tracked, changed)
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
                self.restored[path] = _blob(repository, object_id, mode, commit, may_be_unchanged)
        for path, its_commit in submodules.items():
            self._add_submodule(path, its_commit if commit else None)

    def _add_tracked(
        self,
        repository: Repository,
        commit: str | None,
        prefix: str,
        entries: list[str],
        changed: dict[str, list[str]],
    ) -> dict[str, str]:
        """Record the entries of the index, and return the commit of each submodule among them."""
        self.tracked.update([prefix + entry.partition("\t")[2] for entry in entries])
        submodules = {}
        for tag, mode, object_id, path in _unusual(entries, prefix):
            if mode == _SUBMODULE:
                submodules[path] = object_id
            elif mode == LINK_MODE:
                self.links.add(path)
            if tag in "Ss" and not os.path.lexists(path):
                if path in changed:
                    self.sparse.add(path)
            elif (tag == "S" or tag.islower()) and mode != _SUBMODULE:
                # `assume-unchanged` and `skip-worktree` make git overlook any change.
                self.restored[path] = _blob(repository, object_id, mode, commit, may_be_unchanged=True)
        return submodules

    def _add_submodule(self, path: str, commit: str | None) -> None:
        if not os.path.exists(os.path.join(path, ".git")):
            return
        repository = Repository(path)
        if commit and not repository.commit(commit):
            raise ScanError(
                f"the submodule at {path} lacks the commit that it was at. Run "
                f"`git fetch {repository.remote} {commit}` in it."
            )
        self.add(repository, commit)


def _unusual(entries: list[str], prefix: str) -> Iterator[tuple[str, str, str, str]]:
    """Yield the tag, mode, id and path of the entries that are not plain files."""
    for entry in entries:
        if not entry.startswith("H 100"):
            record, _, name = entry.partition("\t")
            tag, mode, object_id, _ = record.split()
            yield tag, mode, object_id, prefix + name


def _blob(
    repository: Repository, object_id: str, mode: str, commit: str | None, may_be_unchanged: bool
) -> Blob:
    return Blob(os.fsencode(repository.top), object_id, mode, commit or "", may_be_unchanged)
