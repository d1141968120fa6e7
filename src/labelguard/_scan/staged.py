"""Turns a dataset in a working tree into the one that `git commit` would record."""

import os

from msgspec.structs import replace

from labelguard._base.wording import inflected, listed
from labelguard._scan.source import Source, reopened
from labelguard._storage import Storage
from labelguard._storage.git.differences import Differences
from labelguard._storage.git.repository import Repository
from labelguard._storage.git.store import GitStore


def as_staged(source: Source) -> Source:
    """Return the source as git's index has it. What git ignores, or tracks nothing of, stays as it is."""
    base = source.store.local.base
    differences = Differences()
    for top in {repository.top for repository in map(Repository.around, _local_roots(source)) if repository}:
        repository = Repository(top)
        repository.use_index_of_hook()
        differences.add(repository, None)
    # The config is read before untracked files are hidden, because it may well be one of them.
    with_index = Storage(local=GitStore(base, differences))
    source = reopened(source, with_index)
    with_index.close()

    notes = []
    hidden: list[str] = []
    for root in _local_roots(source):
        real = os.path.realpath(root).replace(os.sep, "/")
        inside = real.removesuffix("/") + "/"
        if real in differences.tracked or any(path.startswith(inside) for path in differences.tracked):
            hidden += [root + path[len(real) :] for path in differences.untracked if path.startswith(inside)]
        else:
            notes.append(f"git tracks nothing of {root}, so it is checked as it lies on disk")
            differences.untracked = {
                path for path in differences.untracked if not f"{path}/".startswith(inside)
            }
    differences.absent |= differences.untracked
    if hidden:
        count = inflected("# untracked <file counts|files count> as absent", len(hidden))
        shown = sorted(map(source.store.resolve, hidden))
        notes.append(f"{count}, until `git add`: {listed(shown, 2)}")
    return replace(
        source, store=_with_trust(Storage(local=GitStore(base, differences)), source), notes=tuple(notes)
    )


def _local_roots(source: Source) -> list[str]:
    return [source.store.container(path) for path in source.paths if "://" not in path]


def _with_trust(store: Storage, source: Source) -> Storage:
    for path in source.paths:
        store.trust_root(path)
    return store
