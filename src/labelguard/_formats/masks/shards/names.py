"""What a shard's name says: its split, and its place in a series such as `train-00001-of-00004`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from labelguard._base.wording import counted, listed
from labelguard._discover.folders import read_segment, split_in_name, split_of
from labelguard._model.config import Config
from labelguard._model.flaws import Flaw

# Older versions of `datasets` end the name with a fingerprint.
_NUMBERED = re.compile(r"(?P<series>.*)-(?P<number>[0-9]{1,6})-of-(?P<total>[0-9]{1,6})(-\w+)?\.parquet")
_NO_SPLITS = ("", "data", "dataset", "part", "shard", "chunk")


class ShardSeries(NamedTuple):
    """The shards that were written together."""

    start: str
    """Their paths up to the number."""
    total: str
    """As their names spell it."""


def series_of(path: str) -> ShardSeries | None:
    if match := _NUMBERED.fullmatch(path):
        return ShardSeries(match["series"], match["total"])
    return None


def split_of_shard(path: str, config: Config) -> str | None:
    """Return the split that the shard's name gives, or else its folder's."""
    folder, name = posixpath.split(path)
    series = series_of(name)
    stem = series.start if series else name.rpartition(".")[0]
    if config.is_unlabeled(stem):
        return stem
    if split := split_in_name(stem) or split_of(folder, config.unlabeled_splits):
        return split
    if series and stem not in _NO_SPLITS:
        return stem
    return None


def home_of(path: str) -> tuple[str, ...]:
    """Return a shard's folders other than those of splits. The splits of one dataset share them."""
    return tuple(name for name in path.split("/")[:-1] if not read_segment(name).split)


def missing_shards(paths: Iterable[str]) -> Iterator[tuple[ShardSeries, Flaw]]:
    """Yield a flaw for each series among the paths that lacks shards, at the first that it lacks."""
    numbers: dict[ShardSeries, set[int]] = defaultdict(set)
    for match in filter(None, map(_NUMBERED.fullmatch, paths)):
        numbers[ShardSeries(match["series"], match["total"])].add(int(match["number"]))
    for series, present in numbers.items():
        total = int(series.total)
        # `datasets` counts from 0, and some scripts from 1.
        first = int(total in present and 0 not in present)
        missing = [f"{n:0{len(series.total)}}" for n in range(first, first + total) if n not in present]
        if not missing:
            continue
        message = f"is missing from its series of {counted(total, 'shard')}"
        if len(missing) > 1:
            message += f", as well as {listed(missing[1:])}"
        path = f"{series.start}-{missing[0]}-of-{series.total}.parquet"
        yield series, Flaw(path, message, rule="missing-file", offenders=tuple(missing))
