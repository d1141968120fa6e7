"""Opens the old version of a dataset at a git revision."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import NoLabels, ScanError
from labelguard._base.paths import spelled_like
from labelguard._base.wording import inflected, listed
from labelguard._diff.opening import survey_old
from labelguard._diff.versions import Version, Versions, differing_in
from labelguard._measure.meter import Options
from labelguard._measure.shared import SharedFacts
from labelguard._model.dataset import Dataset
from labelguard._model.facts import Failure
from labelguard._scan.collect import collect
from labelguard._scan.dvc.outputs import outputs_in
from labelguard._scan.source import Source, reopened
from labelguard._storage import FileProblem, Storage
from labelguard._storage.git.blobs import NotFetched
from labelguard._storage.git.differences import Differences
from labelguard._storage.git.places import overlaps
from labelguard._storage.git.revisions import Revision, find_revision, repository_for
from labelguard._storage.git.store import GitStore
from labelguard._survey import Survey

_TRIED = 20
"""So many labels are looked for under another root."""


def since(new: Source, spelled: str, options: Options, *, deep: bool) -> Versions:
    """Survey a dataset in a working tree, and the same dataset at a revision."""
    revision, git = _open_revision(new, spelled)
    shared = SharedFacts()
    options = replace_fields(options, shared=shared)
    new_version = Version(new, collect(new, options, deep=deep))
    unversioned = _unversioned(new_version, git)
    notes = _notes_on_gaps(unversioned, git, new.paths)

    store = Storage(local=git)
    shared.lend(partial(differing_in, git, store))
    try:
        old = reopened(new, store)
    except ScanError as error:
        old = replace_fields(new, store=store)
        if revision.commit and not _lacks_named_config(new, store):
            notes.append(f"the old version is read with the new config, because its own fails: {error}")
    if former := _former_root(new_version, old, git):
        notes.append(f"{new.paths[0]} was {former} then")
        old = replace_fields(old, paths=(former,), commands=replace(old.commands, paths=[former]))
        with suppress(ScanError):
            old = reopened(old, store)
    try:
        old_version = survey_old(old, new, options, notes, deep=deep)
    except NoLabels:
        empty = Dataset(label_format=new_version.survey.dataset.label_format)
        old_version = Version(old, Survey(new_version.survey.config, empty, []))
        if revision.commit:
            notes.append(f"{listed(old.paths)} had no labels then, so every sample and finding is new")
    except ScanError as error:
        raise ScanError(f"the version at {revision.title} cannot be read: {error}") from None
    _require_fetched(old_version, revision)
    return Versions(old_version, new_version, revision.title, notes, git, unversioned)


def _open_revision(source: Source, spelled: str) -> tuple[Revision, GitStore]:
    roots = [source.store.container(path) for path in source.paths]
    if remote := next((root for root in roots if "://" in root), None):
        raise ScanError(
            f"{remote} has no git revisions. To compare two places, run `labelguard diff OLD NEW`."
        )
    base = source.store.local.base
    repository = repository_for(roots[0], base)
    revision = find_revision(repository, spelled)
    differences = Differences()
    differences.add(repository, revision.commit or repository.empty_tree)
    differences.require_fetched(differences.unfetched)
    differences.absent |= differences.untracked
    git = GitStore(base, differences)
    for root in roots:
        git.add_root(git.resolve(root))
    return revision, git


def _former_root(new: Version, old: Source, git: GitStore) -> str | None:
    """Return the folder that PATH was renamed from: one that has lost labels of the same names."""
    labels = new.survey.dataset.labeled
    if len(old.paths) > 1 or not labels or any(old.store.kind(sample.label) for sample in labels[:_TRIED]):
        return None
    if old.paths != new.source.paths:
        return None
    endings = tuple(f"/{sample.key}" for sample in labels[:_TRIED] if sample.key)
    for path in git.differences.restored:
        if path.endswith(endings) and not os.path.lexists(path):
            ending = max(filter(path.endswith, endings), key=len)
            return git.resolve(spelled_like(path.removesuffix(ending), old.paths[0]))
    return None


def _lacks_named_config(new: Source, old_store: Storage) -> bool:
    file = new.config.file
    return file is not None and old_store.kind(file) is None


def _unversioned(version: Version, git: GitStore) -> frozenset[str]:
    """Return the labels that git ignores or that lie outside it. Raise ScanError if those are all."""
    known = git.differences.tracked | git.differences.untracked
    working = GitStore(git.base, Differences(links=git.differences.links))
    labels = [sample.label for sample in version.survey.dataset.labeled]
    places = map(working.real, version.store.containers(labels))
    found = frozenset(label for label, place in zip(labels, places) if place not in known)
    if labels and len(found) == len(labels):
        raise ScanError(
            f"git has no history of the labels, such as {labels[0]}: it ignores them, as with DVC, or they "
            "lie outside the repository. Put the old version into a folder (`dvc get . PATH --rev REV -o "
            "OLD`), and run `labelguard diff OLD NEW`."
        )
    return found


def _notes_on_gaps(unversioned: frozenset[str], git: GitStore, roots: Sequence[str]) -> list[str]:
    notes = []
    if unversioned:
        labels = inflected("# <label|labels>", len(unversioned))
        notes.append(f"not compared: {labels} that git ignores, such as {min(unversioned)}")
    folders = tuple(os.path.join(git.real(root), "") for root in roots)
    if sparse := [path for path in git.differences.sparse if path.startswith(folders)]:
        files = inflected("# changed <file|files>", len(sparse))
        notes.append(f"not compared: {files} outside the sparse checkout, such as {git.resolve(min(sparse))}")
    pointers = git.differences.restored
    old, new = (set(outputs_in(store, pointers)) for store in (Storage(local=git), Storage()))
    if in_dvc := sorted({one.place for one in old ^ new if overlaps(one.place, folders)}):
        notes.append(f"not compared: {listed(list(map(git.resolve, in_dvc)))}, which has changed in DVC")
    return notes


def _require_fetched(version: Version, revision: Revision) -> None:
    """Raise ScanError if the content of an old label is not in the repository."""
    missing: list[tuple[str, NotFetched]] = []
    for sample, _ in version.survey.having(Failure):
        try:
            version.store.open(sample.label).close()
        except NotFetched as problem:
            missing.append((sample.label, problem))
        except FileProblem:
            pass
    if missing:
        label, first = missing[0]
        others = inflected(", like # more,", len(missing) - 1) if len(missing) > 1 else ""
        raise ScanError(
            f"{label} at {revision.title}{others} {first.reason}, so it cannot be compared. "
            f"Run this{first.where}:\n  {first.command}"
        )
