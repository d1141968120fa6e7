"""Finds the files that a row of a list names. A path must match whole, and never only best."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import PureWindowsPath
from typing import NamedTuple

from labelguard._discover.folders import split_of
from labelguard._discover.names import SAMPLE_EXTENSIONS, core, endings, split_extension
from labelguard._discover.tree import Tree, paths_of
from labelguard._fix.planning.output_names import absolute
from labelguard._model.dataset import Sample
from labelguard._model.splits import usual_split

_SEPARATORS = "\t,;|\"'"
_EXTENSIONS = "|".join(map(re.escape, sorted({*SAMPLE_EXTENSIONS, "txt", "xml", "json"}, reverse=True)))
_END_OF_PATH = re.compile(rf"\.(?:{_EXTENSIONS})(?![^\s{_SEPARATORS}])", re.IGNORECASE)


def is_absolute(path: str) -> bool:
    return path.startswith("/") or bool(PureWindowsPath(path).drive)


def cells_of(line: str) -> list[str]:
    """Return the columns of a row. Between commas, semicolons or tabs, one may be empty or hold spaces."""
    cells = re.split("[\t,;|]", line)
    return [cell.strip().strip("\ufeff\"'") for cell in (cells if cells[1:] else line.split())]


def holds_a_path(line: str) -> bool:
    return bool(_END_OF_PATH.search(line))


class Mention(NamedTuple):
    """A path in a row, and the files that it may mean."""

    start: int
    end: int
    files: Sequence[str]
    follows_the_list: bool
    """It starts from a folder of the dataset, and so holds in a copy too."""


class FileIndex:
    """The files under one PATH, by each way in which a list may name them."""

    def __init__(self, tree: Tree, samples: Sequence[Sample], gone: Collection[str]) -> None:
        self.root = absolute(tree.root)
        own = (sample for sample in samples if sample.root == tree.root)
        self.samples = {path: one for one in own for path in (one.label, *one.images) if path}
        self._tree = tree
        self._gone = gone

    @cached_property
    def by_place(self) -> dict[str, str]:
        files = map(self._tree.shown, paths_of(self._tree.with_excluded().files))
        return {absolute(path): path for path in dict.fromkeys([*self.samples, *files])}

    @cached_property
    def by_ending(self) -> dict[str, list[str]]:
        """The files by each way in which their path below the root ends."""
        found = defaultdict(list)
        for place, path in self.by_place.items():
            for ending in endings(place.removeprefix(self.root + "/")):
                found[ending].append(path)
        return dict(found)

    @cached_property
    def by_bare_name(self) -> dict[str, list[str]]:
        """The samples' files by their names without an extension: a stem, or the folder of one case."""
        found = defaultdict(list)
        for place, path in self.by_place.items():
            if path not in self.samples and path not in self._gone:
                continue
            folder, name = posixpath.split(place.removeprefix(self.root + "/"))
            stem = split_extension(name)[0]
            names = {ending for one in (stem, core(stem)) if one for ending in endings(f"{folder}/{one}")}
            for ending in names.union(endings(folder)):
                found[ending].append(path)
        return dict(found)


class RowReader:
    """Finds the files that the rows of one list name."""

    def __init__(self, index: FileIndex, path: str, split: str | None) -> None:
        self._index = index
        self._split = split and usual_split(split)
        self._bases = [index.root]
        folder = posixpath.dirname(absolute(path))
        while folder.startswith(index.root + "/"):
            self._bases.insert(-1, folder)
            folder = posixpath.dirname(folder)
        self._narrowed: dict[int, Sequence[str]] = {}

    def mentions(self, line: str) -> Iterator[Mention]:
        row = line.strip().lstrip("\ufeff")
        ends = [match.end() for match in _END_OF_PATH.finditer(line)]
        # A name may hold a comma or an apostrophe.
        if ends and (found := self._files(row, is_whole=True)):
            yield Mention(line.index(row), line.index(row) + len(row), *found)
            return
        for previous, end in zip([0, *ends], ends):
            after_separator = max(line.rfind(mark, previous, end) for mark in _SEPARATORS) + 1
            cell = line[max(previous, after_separator) : end].lstrip("\ufeff ")
            # A space may be in the name, or may part it from another column.
            for spelled, is_whole in ((cell, True), (cell.rpartition(" ")[2], False)):
                if found := self._files(spelled, is_whole=is_whole):
                    yield Mention(end - len(spelled), end, *found)
                    break

    def _files(self, spelled: str, *, is_whole: bool) -> tuple[Sequence[str], bool] | None:
        """Return the files that a path may mean, and whether it holds in a copy as it is."""
        index = self._index
        path = spelled.replace("\\", "/")
        if "://" in path:
            return None
        for base in self._bases:
            if file := index.by_place.get(posixpath.normpath(f"{base}/{path}")):
                return [file], True
        if file := index.by_place.get(absolute(path)):
            return [file], False
        if files := index.by_ending.get(posixpath.normpath(path).lstrip("/")):
            return self._of_the_split(files), True
        if is_whole:
            return None
        # The list may start from another root, but must then hold all of the path below ours.
        for ending in endings(path)[1:]:
            file = index.by_place.get(f"{index.root}/{ending}")
            if file and "/" in ending:
                return [file], not is_absolute(path)
        return None

    def by_bare_name(self, line: str, column: int) -> Sequence[str]:
        for name in (line.strip(), *cells_of(line)[column : column + 1]):
            name = name.lstrip("\ufeff").replace("\\", "/").removeprefix("./").rstrip("/")
            if files := self._index.by_bare_name.get(name):
                return self._of_the_split(files)
        return ()

    def _of_the_split(self, files: Sequence[str]) -> Sequence[str]:
        """Of files with one name, return those of the list's own split if there are any."""
        if len(files) > 1 and self._split and id(files) not in self._narrowed:
            own = [file for file in files if self._split_of(file) == self._split]
            self._narrowed[id(files)] = own or files
        return self._narrowed.get(id(files), files)

    def _split_of(self, file: str) -> str | None:
        sample = self._index.samples.get(file)
        split = sample.split if sample else split_of(absolute(file).removeprefix(self._index.root))
        return split and usual_split(split)
