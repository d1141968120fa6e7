"""The Python face of `labelguard scan`."""

import os
from collections.abc import Iterable
from contextlib import closing

from labelguard._base.errors import ScanError
from labelguard._commands.scan import Task, run_scan
from labelguard._config.overrides import from_keywords
from labelguard._measure.meter import Options
from labelguard._model.results import Report
from labelguard._pipeline.source import open_source

_Path = str | os.PathLike[str]


def scan(
    path: _Path | Iterable[_Path] | None = None,
    config: _Path | None = None,
    *,
    strict: bool = False,
    deep: bool = False,
    baseline: _Path | None = None,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    **settings: object,
) -> Report:
    """Check the labels under one path or several: folders, label files, zip files or URLs.

    `config` is a file or a preset. Other keywords are config keys, and override it:
    `scan("data", n_classes=19, ignore_index=255)`.

    Faults in the labels come back in the report. ScanError means that they could not be checked.
    """
    if jobs is not None and jobs < 1:
        raise ScanError(f"`jobs` must be at least 1, not {jobs}.")
    paths = [path] if isinstance(path, str | os.PathLike) else list(path or ())
    if path is not None and not paths:
        raise ScanError("the list of paths is empty, so there are no labels to check.")
    named = None if config is None else os.fspath(config)
    source = open_source([os.fspath(one) for one in paths], named, from_keywords(settings))
    known = None if baseline is None else os.fspath(baseline)
    with closing(source.store):
        return run_scan(source, Options(jobs, cache=cache, scheduler=scheduler), Task(strict, deep, known))
