"""Writes a plan's labels."""

import math
import posixpath
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from labelguard._base.errors import ScanError
from labelguard._fix.plan import Output, Plan
from labelguard._fix.writing.texts import encoding_in_doubt, encoding_refusal
from labelguard._formats import FormatModule, module_of
from labelguard._measure.cpus import default_jobs
from labelguard._measure.meter import Options
from labelguard._measure.workers import HEAVY_BUDGET
from labelguard._model.facts import LabelFacts
from labelguard._model.request import Unreadable
from labelguard._rasters.detached import open_data, open_sample, with_data_name
from labelguard._storage import FileProblem, Store

_BYTES_PER_PIXEL = 16
SIDECARS = {
    ".tif": (".tfw", ".prj"),
    ".tiff": (".tfw", ".prj"),
    ".png": (".pgw", ".prj"),
    ".jpg": (".jgw", ".prj"),
}

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(
    stage: str,
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    outputs: Sequence[Output],
    options: Options,
) -> list[_Result]:
    """Do the work on so many items at once that even the largest of the labels fit the memory budget."""
    shapes = [output.facts.shape for output in outputs if isinstance(output.facts, LabelFacts)]
    shapes += [output.change.size for output in outputs if output.change and output.change.size]
    fitting = HEAVY_BUDGET // (_BYTES_PER_PIXEL * max(1, max(map(math.prod, shapes), default=1)))
    results = []
    with options.progress(stage, len(items)) as advance:
        pool = ThreadPoolExecutor(max(1, min(options.jobs or default_jobs(), fitting)))
        try:
            for result in pool.map(work, items):
                results.append(result)
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def write_labels(plan: Plan, store: Store, folder: Path, options: Options) -> list[str]:
    """Write the labels, and return those that could not be opened."""
    if plan.survey.dataset.class_folders:
        # They are written as images, which may be links.
        return []
    if any(output.change and output.change.categories for output in plan.outputs):
        _require_sure_names(plan, store)
    module = module_of(plan.survey.dataset.label_format)
    written = in_parallel(
        "writing", lambda one: _write(store, module, one, folder), plan.outputs, plan.outputs, options
    )
    for output in plan.unplaced:
        if not _write(store, module, output, folder):
            raise ScanError(f"{output.sample.label} can no longer be opened, so nothing was written.")
    return [output.sample.label for output, done in zip(plan.outputs, written) if not done]


def _require_sure_names(plan: Plan, store: Store) -> None:
    """Raise ScanError if names of a guessed encoding would go into labels, which are UTF-8."""
    if not "".join(plan.new_names).isascii() and encoding_in_doubt(store, plan.file_of_names):
        raise encoding_refusal(plan.file_of_names)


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
        has_moved_pixels = bool(output.change and output.change.size)
        if copy_georeferencing(store, output.sample.label, target) and has_moved_pixels:
            raise Unreadable("has a world file, which would no longer hold for another size")
    except FileProblem as problem:
        # The rest of its set or chain must not be written without it.
        if output.undo:
            raise ScanError(f"{output.sample.label} {problem}, so nothing was written.") from None
        return False
    except Unreadable as problem:
        raise ScanError(f"{output.sample.label} {problem}, so nothing was written.") from None
    return True


def copy_georeferencing(store: Store, path: str, target: Path) -> bool:
    """Copy the world file and the projection file that lie beside a file. Return True if it has any."""
    stem, extension = posixpath.splitext(path)
    endings = [one for one in SIDECARS.get(extension.lower(), ()) if store.kind(stem + one) == "file"]
    for ending in endings:
        with store.open(stem + ending) as sidecar, open(target.with_name(target.stem + ending), "wb") as copy:
            shutil.copyfileobj(sidecar, copy)
    return bool(endings)
