"""Measures one file. Whatever is wrong with it comes back as a record, and the scan goes on."""

import io
import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from itertools import repeat
from typing import BinaryIO

from labelguard._formats import module_of, optional
from labelguard._model.facts import Deferred, Facts, Failure, NeedsCompanion
from labelguard._model.jobs import Given, Jobs
from labelguard._model.label_formats import LABEL_FORMATS
from labelguard._model.request import NeedsKey, NeedsRoom, Request, TooLarge, Unreadable
from labelguard._rasters.detached import DataFileNeeded, may_be_detached, open_sample
from labelguard._rasters.readers import plain_header, reader_for
from labelguard._rasters.readers.ends import END_BYTES
from labelguard._storage import FileProblem, PastLimit, Storage, Store

# glibc hands freed memory back to the system until it has seen a block this large come and go.
# Faulting those pages in again for each file would double a scan's time.
bytes(30 << 20)

REQUESTS_IN_FLIGHT = 32
_HEADER_BYTES = 4 << 10
_OPEN = nullcontext()


def _image_header(file: BinaryIO, request: Request) -> Facts:
    return reader_for(file).read_header(file, request)


# The other kinds of request: a module and its function, which also takes what its job is given.
_MEASUREMENTS = {
    "pixels": ("_rasters.deep", "image_pixels"),
    "fits": ("_rasters.deep", "image_fits"),
    "small": ("_rasters.deep", "small_image"),
    "edges": ("_rasters.deep", "mask_edges"),
    "outlines": ("_formats.sketching", "sketch_outlines"),
    "digest": ("_measure.digests", "digest_of"),
    "middle": ("_measure.digests", "digest_of_middle"),
    "md5": ("_measure.digests", "md5_of"),
    "md5-dos2unix": ("_measure.digests", "md5_of"),
    "areas": ("_rasters.areas", "measure_areas"),
    "rim": ("_rasters.rim", "measure_rim"),
    "apart": ("_rasters.numbered", "measure_apart"),
    "restored": ("_rasters.restoring", "count_restored"),
    "nan": ("_rasters.nan", "count_nan"),
    "look": ("_rasters.roughness", "measure_roughness"),
}


@cache
def _measurement(kind: str) -> Callable[..., Facts]:
    """Return the function for a kind of request, which is imported on first use."""
    if kind == "image":
        return _image_header
    if kind in LABEL_FORMATS:
        return module_of(LABEL_FORMATS[kind]).read
    module, name = _MEASUREMENTS[kind]
    function: Callable[..., Facts] = getattr(import_module(f"labelguard.{module}"), name)
    return function


def _shortcut(storage: Storage, request: Request) -> Callable[[str], Facts | None] | None:
    """Return a function that measures the usual small file with less work, and gives None for any other."""
    store = storage.local
    if request.kind == "image":
        return lambda path: plain_header(*store.read_ends(path, _HEADER_BYTES, END_BYTES))
    label_format = LABEL_FORMATS.get(request.kind)
    if label_format is None and request.kind not in ("digest", "middle"):
        return None
    read_plain = optional(label_format, "read_plain") if label_format else None

    def read(path: str) -> Facts | None:
        content = store.read_small(path)
        facts: Facts | None = read_plain(content, request) if content and read_plain else None
        if facts or not content or may_be_detached(path):
            return facts
        return measure_file(storage, path, request, content=content)

    return read


def measure_files(storage: Storage, jobs: Jobs) -> list[Facts]:
    """Measure each job in this process."""
    request = jobs.request
    if jobs.contents:
        cells = zip(jobs.paths, jobs.given or repeat(()), jobs.contents)
        return [
            measure_file(storage, path, request, given=given, content=held) for path, given, held in cells
        ]
    work = zip(jobs.paths, jobs.companions or repeat(()), jobs.given or repeat(()))
    is_plain = storage.reads_directly and not (jobs.companions or jobs.given)
    if is_plain and (shortcut := _shortcut(storage, request)):
        return [shortcut(path) or measure_file(storage, path, request) for path in jobs.paths]
    if not storage.is_remote or len(jobs) < 2:
        return [measure_file(storage, path, request, companions, given) for path, companions, given in work]
    from concurrent.futures import ThreadPoolExecutor

    # Many files are on their way at once, but few are decoded at once, which bounds the memory.
    gate: AbstractContextManager[object] = _OPEN
    if request.kind != "image":
        gate = threading.Semaphore(1 if request.has_room else 2)
    pool = ThreadPoolExecutor(REQUESTS_IN_FLIGHT)
    try:
        futures = [
            pool.submit(measure_file, storage, path, request, companions, given, gate)
            for path, companions, given in work
        ]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def measure_file(
    store: Store,
    path: str,
    request: Request,
    companions: tuple[str, ...] = (),
    given: Given = (),
    gate: AbstractContextManager[object] = _OPEN,
    content: bytes | None = None,
) -> Facts:
    """Measure one file, which is decoded while `gate` is held. With its `content`, it is not opened."""
    try:
        if content is None:
            file = open_sample(store, path, header_only=request.kind == "image", companions=companions)
        else:
            file = io.BytesIO(content)
        with file, gate:
            return _measurement(request.kind)(file, request, *given)
    except (TooLarge, PastLimit) as problem:
        return Failure("too-large", str(problem))
    except NeedsKey as problem:
        return Failure("unreadable", str(problem), problem.shapes)
    except (FileProblem, Unreadable) as problem:
        return Failure("unreadable", str(problem).encode(errors="backslashreplace").decode())
    except OSError as error:
        return Failure("unreadable", f"cannot be read: {error.strerror or error}")
    except OverflowError:
        return Failure("too-large", "holds a number that is too large for 64 bits")
    except MemoryError:
        return Failure("too-large", "does not fit in this machine's memory")
    except NeedsRoom as need:
        return Deferred(need.needed_bytes)
    except DataFileNeeded as need:
        return NeedsCompanion(os.fsencode(need.name))
