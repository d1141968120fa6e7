"""Writes one label or image. Helper processes import this, so it knows nothing of plans."""

import os
import posixpath
import shutil
from pathlib import Path
from typing import BinaryIO, NamedTuple

from labelguard._base.errors import ScanError
from labelguard._formats import module_of
from labelguard._model.change import Change
from labelguard._model.fix_task import LINK
from labelguard._model.label_formats import LabelFormat
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._rasters.detached import (
    DataFileNeeded,
    may_be_detached,
    open_data,
    open_sample,
    with_data_name,
)
from labelguard._rasters.readers import reader_for
from labelguard._storage import FileProblem, Storage, Store, join

SIDECARS = {
    ".tif": (".tfw", ".prj"),
    ".tiff": (".tfw", ".prj"),
    ".png": (".pgw", ".prj"),
    ".jpg": (".jgw", ".prj"),
}


class LabelJob(NamedTuple):
    label: str
    target: str
    label_format: LabelFormat
    change: Change | None
    data_file: str | None
    """The file that holds the pixels, if the label is a detached header."""
    new_data_file: str | None
    is_realigned: bool


def write_label(store: Store, job: LabelJob) -> bool:
    """Return False for a label that cannot even be opened."""
    label, target, change = job.label, job.target, job.change
    try:
        with open_sample(store, label) as original:
            with create(target) as file:
                if change:
                    module_of(job.label_format).rewrite(original, file, change)
                else:
                    shutil.copyfileobj(original, file)
            if job.data_file and not change:
                with create(_beside(target, job.new_data_file or job.data_file)) as file:
                    shutil.copyfileobj(open_data(original, job.data_file), file)
        if job.new_data_file:
            Path(target).write_bytes(with_data_name(Path(target).read_bytes(), job.new_data_file))
        if _copy_georeferencing(store, label, target) and change and change.size:
            raise Unreadable("has a world file, which would no longer hold for another size")
    except FileProblem as problem:
        # The rest of its set or chain must not be written without it.
        if job.is_realigned:
            raise ScanError(f"{label} {problem}, so nothing was written.") from None
        return False
    except Unreadable as problem:
        raise ScanError(f"{label} {problem}, so nothing was written.") from None
    return True


def _beside(target: str, name: str) -> str:
    return os.path.join(os.path.dirname(target), name)


def create(target: str) -> BinaryIO:
    """Open a file that must be new, and make its folder if that is missing."""
    try:
        return open(target, "x+b")
    except FileNotFoundError:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        return open(target, "x+b")


def _copy_georeferencing(store: Store, path: str, target: str) -> bool:
    """Copy the world file and the projection file that lie beside a file. Return True if it has any."""
    stem, extension = posixpath.splitext(path)
    endings = [one for one in SIDECARS.get(extension.lower(), ()) if store.kind(stem + one) == "file"]
    for ending in endings:
        with store.open(stem + ending) as sidecar, open(os.path.splitext(target)[0] + ending, "wb") as copy:
            shutil.copyfileobj(sidecar, copy)
    return bool(endings)


class ImageJob(NamedTuple):
    image: str
    target: str
    how: str | None
    """LINK or COPY."""


def put_image(store: Storage, job: ImageJob) -> None:
    """Link or copy an image, with its data file and its georeferencing, unless it cannot be opened."""
    path, target, how = job
    try:
        _put(store, path, target, how)
        if data_file := _data_file(store, path):
            _put(store, join(posixpath.dirname(path), data_file), _beside(target, data_file), how)
        _copy_georeferencing(store, path, target)
    except FileProblem:
        # The scan of the result reports its label.
        return


def _put(store: Storage, path: str, target: str, how: str | None) -> None:
    with store.open(path) as original:
        if how == LINK:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            _link(os.path.realpath(store.local.absolute(path)), target)
        else:
            with create(target) as copy:
                shutil.copyfileobj(original, copy)


def _link(original: str, target: str) -> None:
    try:
        os.symlink(original, target)
    except FileExistsError:
        raise
    except OSError as error:
        raise ScanError(
            f"no link can be made here ({error.strerror}), so nothing was written. Use --with-images copy."
        ) from None


def _data_file(store: Storage, path: str) -> str | None:
    """Return the name of the file in which a detached header keeps its pixels."""
    if may_be_detached(path):
        try:
            with open_sample(store, path, companions=()) as header:
                reader_for(header).read_header(header, Request("image"))
        except DataFileNeeded as need:
            return need.name
        except (Unreadable, TooLarge):
            pass
    return None
