"""The Python face of the commands. In each, further keywords are config keys, and override the config."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Literal

from labelguard._base.errors import NoClassMap, NoLabels, ScanError
from labelguard._base.progress import silent
from labelguard._base.wording import listed
from labelguard._commands.scan import Task, request_for_classes, run_scan, write_reports
from labelguard._config.overrides import from_keywords
from labelguard._measure.meter import Options
from labelguard._model.choices import Assumption
from labelguard._model.fix_task import COPY, FOLLOW, KEEP, LINK, FixTask
from labelguard._model.label_formats import MASKS
from labelguard._report.report import Report
from labelguard._scan.source import Source, open_source

if TYPE_CHECKING:
    from labelguard._commands.results import DiffResult, FixResult, StatsResult

_Path = str | os.PathLike[str]
_Paths = _Path | Iterable[_Path] | None
_LOADERS = ("Dataset", "DataLoader", "IterableDataset", "DatasetDict")


@contextmanager
def _as_scan_error() -> Iterator[None]:
    """Raise ScanError itself in place of its kinds, which are not public."""
    try:
        yield
    except (NoLabels, NoClassMap) as error:
        raise ScanError(*error.args) from None


@_as_scan_error()
def scan(
    path: _Paths = None,
    config: _Path | None = None,
    *,
    strict: bool = False,
    deep: bool = False,
    model: _Path | None = None,
    baseline: _Path | None = None,
    report: _Paths = None,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    **settings: object,
) -> Report:
    """Check the labels under one path or several: folders, label files, zip files or URLs.

    `config` is a file or a preset. Other keywords are config keys, and override it:
    `scan("data", n_classes=19, ignore_index=255)`. `report` names files to write, as `--report` does.

    Faults in the labels come back in the report. ScanError means that they could not be checked, as
    without a class map.
    """
    options = _options(jobs, cache, scheduler, model)
    task = Task(strict, deep or model is not None, _text(baseline)).with_reports(_files(report))
    source = _source(path, config, settings)
    with closing(source.store):
        result = run_scan(source, options, task)
    # A caller who acts on the findings would take the other labels for sound.
    if request_for_classes(result):
        raise ScanError(f"there is no class map to check against. Pass `n_classes` or `config`.\n\n{result}")
    write_reports(result, task)
    return result


@_as_scan_error()
def fix(
    path: _Paths = None,
    config: _Path | None = None,
    *,
    out: _Path | None = None,
    with_images: Literal["link", "copy"] | None = None,
    map: Mapping[object, object] | None = None,
    apply_config: bool = False,
    resize: bool = False,
    drop: bool = False,
    decisions: _Path | None = None,
    to: Literal["masks"] | None = None,
    deep: bool = False,
    model: _Path | None = None,
    faint: Literal["follow", "keep"] | None = None,
    assume: str | Sequence[str] = (),
    jobs: int | None = None,
    cache: bool = True,
    **settings: object,
) -> "FixResult":
    """Write repaired copies of the labels to the new folder `out` or, without one, only plan that.

    The keywords mirror the flags of `labelguard fix`. `map` is a dict, such as `{255: 1, "#ff0000": "car"}`.
    """
    from labelguard._commands.fix import run_fix
    from labelguard._commands.results import FixResult

    if with_images not in (None, LINK, COPY):
        raise ScanError(f'`with_images` must be "link" or "copy", not {with_images!r}.')
    if faint not in (None, FOLLOW, KEEP):
        raise ScanError(f'`faint` must be "follow" or "keep", not {faint!r}.')
    assumed = [assume] if isinstance(assume, str) else list(assume)
    if unknown := [word for word in assumed if word not in [one.value for one in Assumption]]:
        raise ScanError(
            f"`assume` takes {listed([one.value for one in Assumption], 20)}, not {unknown[0]!r}."
        )
    if to not in (None, MASKS.name):
        raise ScanError(f'`to` must be "masks", not {to!r}.')
    if not isinstance(map, Mapping | None):
        raise ScanError('`map` must be a dict from old to new, such as {255: 1, "#ff0000": "car"}.')
    task = FixTask(
        maps=[f"{_as_word(old)}={new}" for old, new in (map or {}).items()],
        with_images=with_images,
        apply_config=apply_config,
        resize=resize,
        drop=drop,
        to_masks=to is not None,
        deep=deep or model is not None,
        faint=faint,
        assumed=[Assumption(word) for word in assumed],
        decisions=_text(decisions),
    )
    options = _options(jobs, cache, model=model)
    source = _source(path, config, settings)
    with closing(source.store):
        return FixResult(run_fix(source, options, task, _text(out)))


@_as_scan_error()
def stats(
    path: _Paths = None,
    config: _Path | None = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    **settings: object,
) -> "StatsResult":
    """Count the classes of each split, and weigh them. Without a class map, count the stored values."""
    from labelguard._commands.results import StatsResult
    from labelguard._commands.stats import run_stats

    options = _options(jobs, cache)
    source = _source(path, config, settings)
    with closing(source.store):
        return StatsResult(*run_stats(source, options))


@_as_scan_error()
def diff(
    old: _Paths = None,
    new: _Path | None = None,
    config: _Path | None = None,
    *,
    since: str | None = None,
    strict: bool = False,
    deep: bool = False,
    report: _Paths = None,
    jobs: int | None = None,
    cache: bool = True,
    **settings: object,
) -> "DiffResult":
    """Compare two datasets, `diff("v1", "v2")`, or one with its past, `diff("data", since="HEAD")`."""
    from labelguard._commands.diff import DiffTask, run_diff
    from labelguard._commands.results import DiffResult

    if since is not None and new is not None:
        raise ScanError("give either two datasets, or one and `since`.")
    paths = [*_paths(old), *_paths(new)]
    task = DiffTask(paths, since, _text(config), from_keywords(settings), strict, deep, _files(report))
    return DiffResult(run_diff(task, _options(jobs, cache)))


@_as_scan_error()
def probe(
    data: object,
    config: _Path | None = None,
    *,
    target: str | int | None = None,
    limit: int | None = None,
    **settings: object,
) -> Report:
    """Check the targets that a Dataset, a DataLoader or any iterable yields.

    `target` is their key or position in a sample, such as "mask", 1 or "1.labels".
    """
    from labelguard._commands.probe import run_probe

    if isinstance(data, str | os.PathLike):
        raise ScanError(
            f"`probe` takes a dataset or a loader. For files, use labelguard.scan({os.fspath(data)!r})."
        )
    if isinstance(data, Mapping) or not (isinstance(data, Iterable) or hasattr(data, "__getitem__")):
        raise ScanError(f"`probe` takes one dataset, loader or other iterable, not a {type(data).__name__}.")
    if limit is not None and limit < 1:
        raise ScanError(f"`limit` must be at least 1, not {limit}.")
    route = None if target is None else str(target)
    return run_probe(type(data).__name__, route, limit, _text(config), from_keywords(settings), silent, data)


def _text(path: _Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def _files(report: _Paths) -> list[str]:
    files = [report] if isinstance(report, str | os.PathLike) else report
    if not isinstance(files, Iterable | None):
        raise ScanError(f'`report` takes a file such as "report.html", or a list of files, not {report!r}.')
    return [os.fspath(file) for file in files or ()]


def _as_word(old: object) -> str:
    if isinstance(old, tuple) and len(old) == 3 and all(part in range(256) for part in old):
        return "#" + bytes(int(part) for part in old).hex()
    return str(old)


def _options(
    jobs: int | None, cache: bool, scheduler: str | None = None, model: _Path | None = None
) -> Options:
    if jobs is not None and jobs < 1:
        raise ScanError(f"`jobs` must be at least 1, not {jobs}.")
    return Options(jobs, cache=cache, scheduler=scheduler, model=_text(model))


def _source(path: _Paths, config: _Path | None, settings: Mapping[str, object]) -> Source:
    return open_source(_paths(path), _text(config), from_keywords(settings))


def _paths(path: _Paths) -> list[str]:
    if path is None:
        return []
    if isinstance(path, str | os.PathLike):
        return [os.fspath(path)]
    not_paths = ScanError(
        f"this takes the paths of files, and a {type(path).__name__} of samples is none. To check what a "
        "dataset or a loader yields, use labelguard.probe(dataset, n_classes=N)."
    )
    # To go through a loader would run the user's code, and may start its workers.
    if any(base.__name__ in _LOADERS for base in type(path).__mro__):
        raise not_paths
    paths = []
    for one in path:
        if not isinstance(one, str | os.PathLike):
            raise not_paths
        paths.append(os.fspath(one))
    if not paths:
        raise ScanError("the list of paths is empty, so there are no labels to check.")
    return paths
