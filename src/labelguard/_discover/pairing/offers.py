"""Words the choice between sets of masks as values of `labels`, each of which covers all the splits."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from os.path import commonprefix
from string import digits

from labelguard._discover.names import stems_of
from labelguard._discover.pairing.series import Series, files_of
from labelguard._discover.selection import matching
from labelguard._discover.tree import Files, count
from labelguard._storage import join

_UNSPELLABLE = re.compile("[{},]")
# Braces may begin or end at a slash, a dot or a wildcard, and after a digit that follows a wildcard.
_PIECE = re.compile(r"(?<=\*)\d|[^/.*]+|[/.*]")


def offer(series: Sequence[Series], rasters: Files) -> dict[str, int]:
    """Return the simplest pattern that matches these files and no others, with their number."""
    files = files_of(entry for one in series for entry in one.entries)
    paths = _exact_paths(files, rasters, may_be_folders=True)
    if not paths:
        # The parts of a dataset may be laid out in different ways.
        parts = [_exact_paths(files_of(one.entries), rasters, may_be_folders=False) for one in series]
        paths = sorted(path for part in parts for path in part)
    pattern = _either(paths)
    return {pattern: count(files)} if paths and matching(pattern, rasters).files == files else {}


def _exact_paths(files: Files, rasters: Files, *, may_be_folders: bool) -> list[str]:
    """Return patterns without braces that together match just these files, or nothing."""
    levels = zip(*(folder.split("/") for folder in files))
    folder_options = ["/".join(map(_wildcard, levels))], list(files)
    name_options = list(_name_patterns([name for names in files.values() for name in names]))
    if may_be_folders:
        name_options.insert(0, [""])
    for folders, names in product(folder_options, name_options):
        paths = [_UNSPELLABLE.sub("?", join(folder, name)) for folder in folders for name in names]
        if all(paths) and matching(_either(paths), rasters).files == files:
            return paths
    return []


def _name_patterns(names: list[str]) -> Iterator[list[str]]:
    """Yield ever narrower patterns for these file names."""
    stems = stems_of(names)
    endings = sorted({name.removeprefix(stem) for name, stem in zip(names, stems)})
    start, star, end = _wildcard(stems).partition("*")
    # Names such as 7.png and 7_mask.png are told from 7_old_mask.png by their digits.
    for patterns in (["*"], [start + star + end], [start + star + digit + end for digit in digits]):
        yield [pattern + ending for pattern in patterns for ending in endings]


def _wildcard(names: Sequence[str]) -> str:
    """Return the only name, or a pattern with the start and the end that the names share."""
    if len(set(names)) == 1:
        return names[0]
    start = commonprefix(names)
    end = commonprefix([name.removeprefix(start)[::-1] for name in names])[::-1]
    # Splits such as train and test share a letter by chance.
    if len(start) < 2:
        start = ""
    return f"{start.rstrip(digits)}*{end.lstrip(digits)}"


def _either(paths: list[str]) -> str:
    """Return a pattern for any of these paths, with the start and the end that they share outside braces."""
    if len(paths) < 2:
        return "".join(paths)
    pieces = list(map(_PIECE.findall, paths))
    start = commonprefix(pieces)
    end = commonprefix([its[len(start) :][::-1] for its in pieces])[::-1]
    middles = ("".join(its[len(start) : len(its) - len(end)]) for its in pieces)
    return "".join(start) + "{" + ",".join(middles) + "}" + "".join(end)
