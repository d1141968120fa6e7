"""`scan --staged`: a scan of what git would commit, judged with what the commit changes."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial

from msgspec.structs import replace

from labelguard._base.errors import NoLabels, ScanError
from labelguard._commands.scan import Task, run_scan
from labelguard._config.nodes import Node
from labelguard._diff import incomplete
from labelguard._diff.lost_files import LostFiles
from labelguard._diff.versions import Version, differing_in
from labelguard._measure.meter import Options
from labelguard._measure.shared import SharedFacts
from labelguard._model.flaws import Flaw
from labelguard._model.results import Inputs, Summary
from labelguard._report.report import Report
from labelguard._scan.clone import Clone
from labelguard._scan.collect import collect
from labelguard._scan.dvc.data import DvcData, NotOnDisk
from labelguard._scan.source import Source, open_source, reopened
from labelguard._scan.staged import as_staged, git_of, in_store, place_of, real_roots
from labelguard._storage import Storage
from labelguard._storage.git.places import holder_of
from labelguard._storage.git.staging import Staging
from labelguard._survey import Survey

_WITHOUT_IMAGES = dict.fromkeys(["missing-file", "stale-path", "orphan-label"], "off")
"""These rules would take images that are not pulled for lost ones."""


def run_staged(
    paths: Sequence[str], named: str | None, overrides: Mapping[str, Node], options: Options, task: Task
) -> Report:
    """Return the report of the commit. One that leaves alone what DVC keeps may have only a note."""

    open_in = partial(open_source, paths, named, overrides)
    with closing(Storage()) as disk:
        roots = paths
        # It may be only the working tree's config that fails.
        with suppress(ScanError):
            roots = open_in(store=disk, below=False).paths
        staging = Staging(disk.local.base, [disk.container(root) for root in roots if "://" not in root])
    dvc = DvcData.of(staging)
    try:
        source = as_staged(staging, dvc, open_in)
    except ScanError as error:
        if dvc.unpulled and not dvc.unpulled & dvc.changed and not dvc.changes_config():
            return _not_checked(f"the data that DVC keeps is not pulled, and {error}")
        raise
    with closing(source.store):
        return _scan(source, staging, dvc.within(list(real_roots(source))), options, task)


def _scan(source: Source, staging: Staging, dvc: DvcData, options: Options, task: Task) -> Report:
    source, task = _without_untracked_baseline(replace(source, notes=(*source.notes, *dvc.notes)), task)
    settings = [place_of(source, file) for file in (source.config.file, task.baseline) if file]
    is_left_alone = bool(dvc.outputs) and not (dvc.changed or dvc.replaced or dvc.changes_config(*settings))
    if is_left_alone and staging.changes and not dvc.changes_files_in(list(real_roots(source))):
        return _not_checked("DVC keeps the data, and this commit changes none of it")
    try:
        return run_scan(source, options, task, partial(_survey, staging, dvc))
    except NotOnDisk as error:
        if staging.changes:
            raise
        return _not_checked(str(error))
    except ScanError as error:
        if isinstance(error, NoLabels) and is_left_alone and dvc.unpulled:
            return _not_checked("the data that DVC keeps is not pulled. Run `dvc pull`")
        raise ScanError("\nnote: ".join([str(error), *source.notes])) from None


def _not_checked(reason: str) -> Report:
    inputs = Inputs("none", "none", (), (), (), (f"the labels were not checked: {reason}",))
    return Report((), (), (), Summary(0, 0, 0, 0, 0), inputs)


def _without_untracked_baseline(source: Source, task: Task) -> tuple[Source, Task]:
    file = task.baseline
    if not file or task.write_baseline or not os.path.isfile(file) or source.store.kind(file):
        return source, task
    note = f"{file} is untracked, so it hides nothing, until `git add`"
    return replace(source, notes=(*source.notes, note)), replace(task, baseline=None)


def _survey(staging: Staging, dvc: DvcData, source: Source, options: Options, **how: bool) -> Survey:
    """Survey the commit's dataset, with a flaw for each file of a sample that a clone would lack."""
    options = replace(options, shared=SharedFacts())
    survey = collect(source, options, **how)
    flaws = _incomplete_samples(Version(source, survey), staging, dvc, options)
    # A file that was only taken out of the index is both lost and left out.
    survey.dataset = survey.dataset.with_flaws({(one.path, one.offenders): one for one in flaws}.values())
    if dvc.unpulled and not survey.images:
        survey.config = dataclasses.replace(survey.config, rules={**survey.config.rules, **_WITHOUT_IMAGES})
    return survey


def _incomplete_samples(staged: Version, staging: Staging, dvc: DvcData, options: Options) -> Iterator[Flaw]:
    source, dataset = staged.source, staged.survey.dataset
    places = [place_of(source, file) for one in dataset.samples for file in (one.label, *one.images) if file]
    in_dvc = dvc.verified_files(places, replace(options, shared=None))
    if not staging.changes:
        return
    whole = in_store(source, staging.without(set()))
    with closing(whole.store):
        clone = Clone(staging, source, whole, in_dvc)
        are_whole = dataset.label_format.per_image and all(
            one.label and one.images for one in dataset.samples
        )
        # A link in the dataset may lead to a folder outside its roots.
        folders = {*real_roots(source), *(place.rpartition("/")[0] for place in places)}
        has_untracked = any(holder_of(place, folders) for place in staging.differences.untracked)
        may_lose = any(staging.changes.values()) or bool(dvc.former.keys() - in_dvc.keys())
        on_disk = _beside(source, whole, options) if has_untracked and (may_lose or not are_whole) else None
        yield from incomplete.left_out_files(None if are_whole else on_disk, staged, clone, options)
        if may_lose:
            yield from _lost_files(staged, on_disk, clone, dvc, options)


def _lost_files(
    staged: Version, on_disk: Version | None, clone: Clone, dvc: DvcData, options: Options
) -> Iterator[Flaw]:
    old = _with_own_config(in_store(staged.source, clone.staging.parent(dvc.removed)))

    def was_cloned(path: str) -> bool:
        place = place_of(old, path)
        return git_of(old).differences.is_cloned(place) or place in dvc.former

    with closing(old.store):
        if parent := _beside(staged.source, old, options):
            yield from LostFiles(parent, was_cloned, staged, clone, options).flaws(on_disk)


def _beside(staged: Source, other: Source, options: Options) -> Version | None:
    """Survey another version, with the facts of the files that both have. None if it is no dataset."""
    assert options.shared
    stores = git_of(staged), git_of(other)
    options.shared.lend(lambda paths: set().union(*(differing_in(git, other.store, paths) for git in stores)))
    with suppress(ScanError):
        return Version(other, collect(other, options, needs_classes=False))
    return None


def _with_own_config(parent: Source) -> Source:
    """Return the old version under the config that it had, if it had one."""
    with suppress(ScanError):
        if (own := reopened(parent, parent.store)).config.file:
            return own
    return parent
