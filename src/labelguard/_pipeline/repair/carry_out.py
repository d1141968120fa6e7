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
from labelguard._diagnose.plan import Output, Plan
from labelguard._formats import FormatModule, module_of
from labelguard._measure.cpus import default_jobs
from labelguard._measure.meter import Options
from labelguard._measure.workers import HEAVY_BUDGET
from labelguard._model.change import MANIFEST
from labelguard._model.request import Unreadable
from labelguard._model.results import Report
from labelguard._pipeline.collect import measure
from labelguard._pipeline.discovery import Part
from labelguard._pipeline.judge import build_report, judge
from labelguard._pipeline.repair.realigned import rearranged
from labelguard._pipeline.repair.staging import destination, staged
from labelguard._pipeline.source import Source
from labelguard._rasters.detached import open_data, open_sample, with_data_name
from labelguard._storage import FileProblem, Store, join

MANIFEST_VERSION = 1
_BYTES_PER_PIXEL = 8
_SIDECARS = {".tif": (".tfw", ".prj"), ".tiff": (".tfw", ".prj"), ".png": (".pgw", ".prj")}


def carry_out(plan: Plan, source: Source, out: str, options: Options, *, deep: bool = False) -> Report:
    """Write the plan's labels to the folder `out`, and return the report of a scan of them."""
    dataset = plan.survey.dataset
    # Linked folders may lead anywhere, so each folder that holds a sample counts as the dataset.
    folders = {
        posixpath.dirname(path)
        for path in (*(sample.label for sample in dataset.labeled), *plan.survey.images)
    }
    target = destination(out, [*dataset.roots, *sorted(folders - {""})])
    try:
        with staged(target) as folder:
            written = _write_all(plan, source.store, folder, options)
            _write_unplaced(plan, source.store, folder)
            (folder / MANIFEST).write_text(_manifest(plan, source, written), encoding="utf-8")
    except OSError as error:
        raise ScanError(
            f"{out} could not be written, and nothing was kept: {error.strerror or error}."
        ) from None
    return _scan_result(plan, source, source.store.resolve(out), written, options, deep=deep)


def _write_all(plan: Plan, store: Store, folder: Path, options: Options) -> list[bool]:
    """Write the labels in parallel, and return for each whether it was written."""
    module = module_of(plan.survey.dataset.label_format)
    written = []
    with options.progress("writing", len(plan.outputs)) as advance:
        pool = ThreadPoolExecutor(_thread_count(plan, options))
        try:
            for done in pool.map(lambda output: _write(store, module, output, folder), plan.outputs):
                written.append(done)
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
    return written


def _write_unplaced(plan: Plan, store: Store, folder: Path) -> None:
    module = module_of(plan.survey.dataset.label_format)
    for output in plan.unplaced:
        if not _write(store, module, output, folder):
            raise ScanError(f"{output.sample.label} can no longer be opened, so nothing was written.")


def _thread_count(plan: Plan, options: Options) -> int:
    """Return how many labels to write at once, so that even the largest fit the memory budget together."""
    sizes = [math.prod(output.change.facts.shape) for output in plan.outputs if output.change]
    fitting = HEAVY_BUDGET // (_BYTES_PER_PIXEL * max(sizes, default=1))
    return max(1, min(options.jobs or default_jobs(), fitting))


def _write(store: Store, module: FormatModule, output: Output, folder: Path) -> bool:
    """Write one label into the folder. Return False for a label that cannot even be opened."""
    target = folder / output.name
    new_data_file = output.undo.data_file if output.undo else None
    try:
        with open_sample(store, output.sample.label) as original:
            target.parent.mkdir(parents=True, exist_ok=True)
            with open(target, "x+b") as file:
                if output.change:
                    module.rewrite(original, file, output.change)
                else:
                    shutil.copyfileobj(original, file)
            if output.data_file and not output.change:
                with open(target.with_name(new_data_file or output.data_file), "xb") as file:
                    shutil.copyfileobj(open_data(original, output.data_file), file)
        if new_data_file:
            target.write_bytes(with_data_name(target.read_bytes(), new_data_file))
        _copy_georeferencing(store, output.sample.label, target)
    except FileProblem as problem:
        # The rest of its set or chain must not be written without it.
        if output.undo:
            raise ScanError(f"{output.sample.label} {problem}, so nothing was written.") from None
        return False
    except Unreadable as problem:
        raise ScanError(f"{output.sample.label} {problem}, so nothing was written.") from None
    return True


def _copy_georeferencing(store: Store, path: str, target: Path) -> None:
    """Copy the world file and the projection file that lie beside a label, if it has any."""
    stem, extension = posixpath.splitext(path)
    for ending in _SIDECARS.get(extension.lower(), ()):
        if store.kind(stem + ending) == "file":
            with (
                store.open(stem + ending) as sidecar,
                open(target.with_name(target.stem + ending), "wb") as copy,
            ):
                shutil.copyfileobj(sidecar, copy)


def _manifest(plan: Plan, source: Source, written: list[bool]) -> str:
    """Return the JSON text that lists every change."""
    changed = [
        _entry(output)
        for output, done in zip(plan.outputs, written)
        if done and (output.change or output.undo)
    ]
    manifest = {
        "version": MANIFEST_VERSION,
        "labelguard": VERSION,
        "source": source.paths,
        "config": source.config.origin,
        "copied": sum(written) - len(changed),
        "left_out": [output.sample.label for output, done in zip(plan.outputs, written) if not done],
        "files": changed,
    }
    if plan.unplaced:
        manifest["unplaced"] = [{"path": one.name, "source": one.sample.label} for one in plan.unplaced]
    if declined := plan.realignment.declined:
        manifest["declined"] = [{"source": label, "reason": declined[label]} for label in sorted(declined)]
    return dump(manifest)


def _entry(output: Output) -> dict[str, object]:
    """Return what the manifest says of a label that was changed or moved."""
    change, undo = output.change, output.undo
    repairs = list(change.repairs) if change else []
    entry: dict[str, object] = {
        "path": output.name,
        "source": output.sample.label,
        "repairs": repairs,
        "changed": 0,
        "map": [],
    }
    if change:
        entry["changed"] = change.changed
        entry["map"] = [[old, new] for old, new in change.table.items() if old != new]
    if undo:
        repairs.append("turn" if undo.turn else "move")
        entry["fits"] = undo.fits
    return entry


def _scan_result(
    plan: Plan, source: Source, out: str, written: list[bool], options: Options, *, deep: bool
) -> Report:
    """Scan the new labels. Unless they moved, they keep their old images, so flaws of pairing still show."""
    dataset = rearranged(plan.survey.dataset, plan.realignment)
    samples = []
    for sample, output, done in zip(dataset.labeled, plan.outputs, written):
        samples.append(replace_fields(sample, label=join(out, output.name)) if done else sample)
    dataset = replace(dataset, samples=samples + dataset.unlabeled)
    dataset = dataset.described(labels=[f"{out}{os.sep} ({sum(written):,})"], left_out=[], junk=[])
    config = replace(source.config, label_format=dataset.label_format.name)
    if config.unit == "pixel":
        # The class map may have come from a class file.
        config = plan.survey.config
    survey = measure(source, [Part(dataset)], config, options)
    if deep:
        from labelguard._pipeline.deep import measure_deep

        measure_deep(source.store, survey, options)
    return build_report(survey, judge(survey), source.commands.after_fix(out))
