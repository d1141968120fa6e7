"""Words the choice between sets of masks as values of `labels`, each of which covers all the splits."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from os.path import commonprefix
from string import digits

from labelguard._discover.pairing.matching import LabelSet
from labelguard._discover.pairing.rivals import are_rivals
from labelguard._discover.pairing.series import Series, files_of
from labelguard._discover.selection import matching
from labelguard._discover.tree import Files, count
from labelguard._storage import join

_MOST_OFFERS = 8
_MOST_FOLDERS_SPELLED = 12
_UNSPELLABLE = re.compile("[{},]")
_PATTERN_SIGNS = frozenset("{},*?")


def readings(sets: Sequence[LabelSet]) -> list[list[LabelSet]]:
    """Return each way to choose among the rivals. Each has masks for every split and part."""
    in_order = sorted(sets, key=lambda one: (-len(one.labels), one.labels.series.entries[0].path))
    found: list[list[LabelSet]] = []
    for first in in_order:
        is_contested = any(are_rivals(first, other) for other in sets if other is not first)
        if is_contested and not any(first in reading for reading in found):
            found.append(_completed(first, in_order))
    found.sort(key=lambda reading: -sum(len(one.labels) for one in reading))
    return found[:_MOST_OFFERS]


def _completed(first: LabelSet, sets: Sequence[LabelSet]) -> list[LabelSet]:
    """Return the set, and for all other images the sets that are named most like it."""
    reading = [first]
    for one in sorted(sets, key=lambda one: len(one.labels.marks ^ first.labels.marks)):
        if one is not first and not any(are_rivals(one, other) for other in reading):
            reading.append(one)
    return reading


def offer(series: list[Series], rasters: Files) -> dict[str, int]:
    """Return the simplest pattern that matches these files and no others, with their number."""
    files = _files_of(series)
    for pattern in chain(_patterns(series), _joined_patterns(series, rasters)):
        if matching(pattern, rasters).files == files:
            return {pattern: count(files)}
    return {}


def _files_of(series: list[Series]) -> Files:
    return files_of(entry for one in series for entry in one.entries)


def _patterns(series: list[Series]) -> Iterator[str]:
    for folder in _folder_patterns(list(_files_of(series))):
        for names in _name_patterns(series):
            if pattern := join(folder, names).rstrip("/"):
                yield pattern


def _joined_patterns(series: list[Series], rasters: Files) -> Iterator[str]:
    """Yield a pattern with an alternative for each series, for parts that are laid out in different ways."""
    options = []
    for one in series:
        options += _plain_patterns(one, rasters)
    yield _either(sorted(options))


def _plain_patterns(series: Series, rasters: Files) -> list[str]:
    """Return patterns of files, without braces, that together match the series."""
    files = files_of(series.entries)
    stems = _wildcard(sorted({entry.stem for entry in series.entries}))
    endings = sorted({entry.name[len(entry.stem) :] for entry in series.entries})
    start, star, end = stems.partition("*")
    numbered = [f"{start}{star}{digit}{end}" for digit in digits]
    patterns = []
    for folders in ([_by_column(list(files), _wildcard)], list(files)):
        for names in (["*"], [stems], numbered):
            paths = [
                join(folder, name + ending) for folder in folders for name in names for ending in endings
            ]
            patterns = [_UNSPELLABLE.sub("?", path) for path in paths]
            if matching(_either(patterns), rasters).files == files:
                return patterns
    return patterns


def _either(paths: list[str]) -> str:
    """Return a pattern for any of these paths, with the folders that they share before the braces."""
    if len(paths) == 1:
        return paths[0]
    shared = commonprefix([path.split("/")[:-1] for path in paths])
    rests = ["/".join(path.split("/")[len(shared) :]) for path in paths]
    return join("/".join(shared), "{" + ",".join(rests) + "}")


def _folder_patterns(folders: list[str]) -> Iterator[str]:
    yield _by_column(folders, _wildcard)
    yield _by_column(folders, _alternatives)
    if len(folders) <= _MOST_FOLDERS_SPELLED:
        yield _either([_UNSPELLABLE.sub("?", folder) for folder in folders])


def _by_column(folders: list[str], pattern_of: Callable[[list[str]], str]) -> str:
    """Return one pattern for these folders, with a part for each level."""
    columns = [sorted(set(column)) for column in zip(*(folder.split("/") for folder in folders))]
    return "/".join(map(pattern_of, columns))


def _wildcard(names: list[str]) -> str:
    """Return the only name, or a pattern with the start and the end that the names share."""
    if len(names) == 1:
        return names[0]
    start = commonprefix(names)
    end = commonprefix([name.removeprefix(start)[::-1] for name in names])[::-1]
    # Splits such as train and test share a letter by chance.
    if len(start) < 2:
        start = ""
    return f"{start.rstrip('0123456789')}*{end.lstrip('0123456789')}"


def _alternatives(names: list[str]) -> str:
    if len(names) == 1 or any(_PATTERN_SIGNS.intersection(name) for name in names):
        return _wildcard(names)
    return "{" + ",".join(names) + "}"


def _name_patterns(series: list[Series]) -> Iterator[str]:
    """Yield nothing for the whole folder, then ever narrower patterns for the files' names."""
    yield ""
    entries = [entry for one in series for entry in one.entries]
    extension = _alternatives(sorted({entry.name[len(entry.stem) + 1 :] for entry in entries}))
    stems = sorted({entry.stem for entry in entries})
    yield f"*.{extension}"
    usual = _wildcard(stems)
    yield f"{usual}.{extension}"
    # Names such as 7.png and 7_mask.png are told from 7_old_mask.png by their digits.
    start, star, end = usual.partition("*")
    if star:
        yield f"{start}*{{0,1,2,3,4,5,6,7,8,9}}{end}.{extension}"
