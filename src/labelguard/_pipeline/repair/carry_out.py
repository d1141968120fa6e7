"""Writes a plan's files, records what changed, and scans the result."""

import math
import os
import posixpath
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._base.json_text import dump
from labelguard._base.version import VERSION
from labelguard._diagnose.plan import Job, Plan
from labelguard._measure.cpus import default_jobs
from labelguard._measure.meter import Options
from labelguard._measure.workers import HEAVY_BUDGET
from labelguard._model.change import MANIFEST
from labelguard._model.request import Unreadable
from labelguard._model.results import Report
from labelguard._pipeline.collect import measure
from labelguard._pipeline.judge import build_report, find
from labelguard._pipeline.repair.staging import destination, staged
from labelguard._pipeline.source import Source
from labelguard._rasters.detached import open_data, open_sample
from labelguard._rasters.writers import writer_for
from labelguard._storage import FileProblem, Store, join

MANIFEST_VERSION = 1
_BYTES_PER_PIXEL = 8
_SIDECARS = {".tif": (".tfw", ".prj"), ".tiff": (".tfw", ".prj"), ".png": (".pgw", ".prj")}


def carry_out(plan: Plan, source: Source, out: str, options: Options) -> Report:
    dataset = plan.survey.dataset
    # Linked folders may lead anywhere, so each folder that holds a sample counts as the dataset.
    folders = {
        posixpath.dirname(path) for path in (*(job.sample.label for job in plan.jobs), *plan.survey.images)
    }
    target = destination(out, [*dataset.roots, *sorted(folders - {""})])
    largest = max((math.prod(job.change.facts.shape) for job in plan.jobs if job.change), default=1)
    lanes = max(1, min(options.jobs or default_jobs(), HEAVY_BUDGET // (_BYTES_PER_PIXEL * largest)))
    try:
        with staged(target) as folder, options.progress("writing", len(plan.jobs)) as advance:
            pool = ThreadPoolExecutor(lanes)
            try:
                written = []
                for done in pool.map(lambda job: _write(source.store, job, folder), plan.jobs):
                    written.append(done)
                    advance(1)
            finally:
                pool.shutdown(cancel_futures=True)
            (folder / MANIFEST).write_text(_manifest(plan, source, written), encoding="utf-8")
    except OSError as error:
        raise ScanError(
            f"{out} could not be written, and nothing was kept: {error.strerror or error}."
        ) from None
    return _scan_result(plan, source, source.store.resolve(out), written, options)


def _write(store: Store, job: Job, folder: Path) -> bool:
    """False for a label that cannot even be opened."""
    target = folder / job.name
    try:
        with open_sample(store, job.sample.label) as original:
            target.parent.mkdir(parents=True, exist_ok=True)
            with open(target, "x+b") as output:
                if job.change:
                    writer_for(job.change.facts).rewrite(original, output, job.change)
                else:
                    shutil.copyfileobj(original, output)
            if job.data_file and not job.change:
                with open(target.with_name(job.data_file), "xb") as output:
                    shutil.copyfileobj(open_data(original, job.data_file), output)
        _copy_georeferencing(store, job.sample.label, target)
    except FileProblem:
        return False
    except Unreadable as problem:
        raise ScanError(f"{job.sample.label} {problem}, so nothing was written.") from None
    return True


def _copy_georeferencing(store: Store, path: str, target: Path) -> None:
    stem, extension = posixpath.splitext(path)
    for ending in _SIDECARS.get(extension.lower(), ()):
        if store.kind(stem + ending) == "file":
            with (
                store.open(stem + ending) as sidecar,
                open(target.with_name(target.stem + ending), "wb") as copy,
            ):
                shutil.copyfileobj(sidecar, copy)


def _manifest(plan: Plan, source: Source, written: list[bool]) -> str:
    changed = [
        {
            "path": job.name,
            "source": job.sample.label,
            "repairs": job.change.repairs,
            "changed": job.change.changed,
            "map": [[old, new] for old, new in job.change.table.items() if old != new],
        }
        for job, done in zip(plan.jobs, written)
        if job.change and done
    ]
    return dump(
        {
            "version": MANIFEST_VERSION,
            "labelguard": VERSION,
            "source": source.paths,
            "config": source.config.origin,
            "copied": sum(written) - len(changed),
            "left_out": [job.sample.label for job, done in zip(plan.jobs, written) if not done],
            "files": changed,
        }
    )


def _scan_result(plan: Plan, source: Source, out: str, written: list[bool], options: Options) -> Report:
    """The new labels keep their old images, so faults of pairing still show."""
    labels = [
        replace_fields(job.sample, label=join(out, job.name)) if done else job.sample
        for job, done in zip(plan.jobs, written)
    ]
    places = [f"{out}{os.sep} ({sum(written):,})"]
    dataset = replace(plan.survey.dataset, labels=labels, label_places=places, left_out=[], junk=[])
    moved = {job.sample.label: sample.label for job, sample in zip(plan.jobs, labels)}
    dataset.linked = {moved[path]: images for path, images in dataset.linked.items()}
    config = replace(source.config, label_format=dataset.label_format)
    survey = measure(source, dataset, config, options)
    return build_report(survey, find(survey), source.commands.after_fix(out), strict=False)
