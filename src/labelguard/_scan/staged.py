"""Turns a dataset in a working tree into the one that `git commit` would record."""

import dataclasses
from collections.abc import Callable
from contextlib import closing, suppress

from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._base.wording import inflected, listed
from labelguard._scan.dvc.data import DvcData
from labelguard._scan.source import Source, open_source
from labelguard._storage import Storage
from labelguard._storage.git.places import lies_in, overlaps
from labelguard._storage.git.staging import Staging
from labelguard._storage.git.store import GitStore


def as_staged(staging: Staging, dvc: DvcData, open_in: Callable[..., Source]) -> Source:
    """Return the source as git's index has it. What git ignores, or never tracked, stays as it is."""
    differences = staging.differences
    first = _with_any_config(staging, open_in)
    roots = real_roots(first)
    differences.require_fetched(place for place in differences.unfetched if overlaps(place, list(roots)))
    notes = []
    hidden = differences.untracked | dvc.dropped
    in_dvc = [*dvc.dropped, *(output.place for output in dvc.outputs)]
    for real, root in roots.items():
        is_in_git = any(lies_in(place, [real]) for place in (*differences.tracked, *staging.changes))
        if not is_in_git and not overlaps(real, in_dvc):
            notes.append(f"git tracks nothing of {root}, so it is checked as it is on disk")
            hidden = {place for place in hidden if not lies_in(place, [real])}
    shown = [
        first.store.resolve(root + place[len(real) :])
        for real, root in roots.items()
        for place in hidden - dvc.dropped
        if lies_in(place, [real])
    ]
    if shown:
        count = inflected("# untracked <file counts|files count> as absent", len(shown))
        notes.append(f"{count}, until `git add`: {listed(sorted(shown), 2)}")

    git = staging.without(hidden)
    if first.config.file and place_of(first, first.config.file) in hidden:
        source = _with_untracked_config(in_store(first, git))
    else:
        source = open_in(store=Storage(local=git))
    return replace(source, notes=(*notes, *source.notes))


def _with_any_config(staging: Staging, open_in: Callable[..., Source]) -> Source:
    """Return the source under the commit's own config or, if it has none, under an untracked one."""
    with suppress(ScanError), closing(Storage(local=staging.without(staging.differences.untracked))) as store:
        if (source := open_in(store=store, below=False)).config.file:
            return source
    with closing(Storage(local=staging.without(set()))) as store:
        return open_in(store=store, below=False)


def _with_untracked_config(source: Source) -> Source:
    """Take from a config that the commit lacks only what cannot be done without, so that it hides nothing."""
    config, commands = source.config, source.commands
    bare = open_source(source.paths, None, commands.overrides, search=False, store=source.store).config
    if bare.n_classes and not commands.config:
        return replace(source, config=bare, notes=(f"{config.file} is not used, until `git add`",))
    exclude = config.exclude if "exclude" in config.preset_keys else bare.exclude
    return replace(
        source,
        config=dataclasses.replace(config, rules=bare.rules, exclude=exclude),
        notes=(f"{config.file} is untracked, so its `rules` and `exclude` do not count, until `git add`",),
    )


def git_of(source: Source) -> GitStore:
    assert isinstance(source.store.local, GitStore)
    return source.store.local


def place_of(source: Source, path: str) -> str:
    """Return the real path of the file that holds this one."""
    return git_of(source).real(source.store.container(path))


def real_roots(source: Source) -> dict[str, str]:
    """Return the local roots by their real paths."""
    roots = (source.store.container(path) for path in source.paths if "://" not in path)
    return {git_of(source).real(f"{root}/"): root for root in roots}


def in_store(source: Source, git: GitStore) -> Source:
    """Return the same paths and config in another version."""
    store = Storage(local=git)
    for path in source.paths:
        store.trust_root(path)
    return replace(source, store=store, notes=())
