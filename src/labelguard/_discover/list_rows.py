"""Reads the rows of a sample list, and finds the files that a row of several paths names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from labelguard._base.paths import absolute_path, shared_names
from labelguard._discover.folders import read_segment, roles_in
from labelguard._discover.list_tables import (
    DELIMITERS,
    LONGEST_ROW,
    ROWS_THAT_VOTE,
    TEXT_EXTENSIONS,
    cells_of,
    is_path,
)
from labelguard._discover.names import PHOTO_EXTENSIONS, endings, marks_a_label, split_extension
from labelguard._discover.tree import Tree, grouped
from labelguard._storage import join

_SEPARATORS = re.compile(r"""[\s;,|"']+""")
_MOST_WORDS_IN_A_NAME = 32
_SCORE_OF_ROLE = {"label": 2, "image": -2, "other": -3}


class Cell(NamedTuple):
    """A path as a row spells it, and the files that it may mean, relative to the root."""

    name: str
    files: tuple[str, ...]


class ListRow(NamedTuple):
    """One line of a list. It has cells only if it holds several paths."""

    number: int
    line: str
    cells: tuple[Cell, ...] = ()
    """The image, then the label if `has_label`, then any other paths."""
    has_label: bool = False
    spaced_name: str | None = None
    """A name that holds a space, where spaces also separate the columns."""


def read_rows(lines: Sequence[tuple[int, str]], list_path: str, tree: Tree) -> list[ListRow]:
    """Return the rows of a list's numbered lines."""
    finder = _Finder(tree, list_path)
    split_lines = [_paths_in(line, finder) for _, line in lines]
    several = [names for names, _ in split_lines if names]
    finder.learn_root(name for names in several for name in names)
    label_column = _label_column(several)
    rows = []
    for (number, line), (names, spaced_name) in zip(lines, split_lines):
        cells = [Cell(name, finder.find(name)) for name in names]
        has_label = False
        if label_column is not None and label_column < len(cells):
            cells.insert(1, cells.pop(label_column))
            has_label = True
        rows.append(ListRow(number, line, tuple(cells), has_label, spaced_name))
    return rows


def names_if_joined(row: ListRow, is_only_row: bool) -> list[str]:
    """Return the words of a line that may be a whole list without its line breaks, or nothing."""
    if not is_only_row and len(row.line) <= LONGEST_ROW:
        return []
    line = row.line
    # Rows that were written with nothing between them part after their extension.
    if is_path(line):
        ending = line[line.rindex(".") :]
        line = line.replace(ending, ending + " ")
    words = list(filter(None, _SEPARATORS.split(line)))
    if is_only_row:
        return words
    # A long row may hold a run-length code, whose numbers look like stems.
    return list(filter(is_path, words))


def _paths_in(line: str, finder: "_Finder") -> tuple[list[str], str | None]:
    """Return the paths in a line if it has several, and a name that splitting at spaces would cut."""
    if line.count(".") < 2 or len(line) > LONGEST_ROW:
        return [], None
    for delimiter in DELIMITERS:
        if delimiter in line:
            names = list(filter(is_path, cells_of(line, delimiter)))
            if len(names) > 1:
                return names, None
    # One file may be called `a.jpg copy.jpg`.
    inner_words = line.rpartition("/")[2].split(" ")[:-1]
    if " " not in line or (any(map(is_path, inner_words)) and finder.knows_name(line)):
        return [], None
    names = []
    spaced_name = None
    words: list[str] = []
    for word in cells_of(line, " "):
        words.append(word)
        if is_path(word):
            names.append(_name_ending(words[-_MOST_WORDS_IN_A_NAME:], finder))
            if names[-1] != word:
                spaced_name = spaced_name or names[-1]
            words = []
    if len(names) < 2:
        return [], None
    return names, spaced_name


def _name_ending(words: list[str], finder: "_Finder") -> str:
    """Return the path that ends with the last word. Earlier words are part of it, or columns of their own."""
    if len(words) == 1:
        return words[0]
    readings = [" ".join(words[start:]).strip() for start in range(len(words))]
    # A path's first word usually holds a slash, and a column such as an id does not.
    from_a_slash = [reading for reading, word in zip(readings, words) if "/" in word]
    for reading in readings:
        if finder.is_exact(reading):
            return reading
    if from_a_slash:
        return from_a_slash[0]
    return next(filter(finder.knows_name, readings), words[-1])


def _names_a_part(name: str) -> bool:
    """True for the name of a split, or one that is only a role."""
    segment = read_segment(name)
    return bool(segment.split or (segment.role and not segment.rest))


def _folder_of(name: str) -> str:
    folder = posixpath.normpath(name).rpartition("/")[0]
    return folder.lstrip("/")


def _label_score(name: str) -> int:
    """Return how much a path looks like a label's. Below 0, it looks like something else."""
    folder, _, file = name.rpartition("/")
    stem, extension = split_extension(file)
    roles = roles_in(folder)
    score = 0
    if roles:
        score = _SCORE_OF_ROLE[roles[-1]]
    if extension in TEXT_EXTENSIONS or marks_a_label(stem):
        score += 3
    if extension in PHOTO_EXTENSIONS:
        score -= 1
    return score


def _label_column(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the column of the labels: the second, unless the names say otherwise. None if all are images."""
    scores: dict[int, int] = defaultdict(int)
    for names in rows[:ROWS_THAT_VOTE]:
        for column, name in enumerate(names):
            scores[column] += _label_score(name)
    if not scores:
        return None
    best = max(range(1, len(scores)), key=scores.__getitem__)
    if scores[0] > 0 >= scores[best]:
        return 0
    if scores[best] < 0 and scores[best] <= scores[0]:
        return None
    return best


class _Finder:
    """Finds files by the paths in one list, which may be those of the machine that wrote it."""

    def __init__(self, tree: Tree, list_path: str) -> None:
        self._tree = tree
        self._shared_folders: list[str] = []
        self._old_root = ""
        self._bases = [""]
        if tree.holds(list_path):
            above = tree.relative(list_path).split("/")[:-1]
            self._bases = ["/".join(above[:depth]) for depth in range(len(above), -1, -1)]
        self._meanings: dict[str, Collection[str]] = {}

    @cached_property
    def _files(self) -> dict[str, set[str]]:
        """The names in each folder. Excluded files are there too."""
        return {folder: set(names) for folder, names in self._tree.with_excluded().files.items()}

    @cached_property
    def _folders_by_file(self) -> dict[str, tuple[str, ...]]:
        return grouped((name, folder) for folder, names in self._files.items() for name in names)

    @cached_property
    def _folders_by_ending(self) -> dict[str, tuple[str, ...]]:
        return grouped((ending, folder) for folder in self._files for ending in endings(folder))

    def learn_root(self, paths: Iterable[str]) -> None:
        """Note the folders that all the paths start with. Those above any split or role are their root."""
        one_for_each_folder = {path.rpartition("/")[0]: path for path in paths}
        self._shared_folders = shared_names(map(_folder_of, one_for_each_folder.values()))
        self._old_root = "/".join(takewhile(lambda name: not _names_a_part(name), self._shared_folders))

    def knows_name(self, path: str) -> bool:
        """True if a file in any folder has this path's name."""
        return posixpath.basename(path) in self._folders_by_file

    def is_exact(self, path: str) -> bool:
        """True if the path leads to a file from the list's folder or from one above it."""
        name = posixpath.basename(path)
        return any(name in self._files[folder] for folder in self._from_bases(_folder_of(path)))

    def find(self, path: str) -> tuple[str, ...]:
        """Return the files that a path may mean."""
        spelled, _, name = path.rpartition("/")
        if spelled not in self._meanings:
            self._meanings[spelled] = self._folders_meant(_folder_of(path))
        folders = self._meanings[spelled]
        if not folders and _folder_of(path) in ("", self._old_root):
            folders = self._folders_by_file.get(name, ())
        files = [join(folder, name) for folder in folders if name in self._files[folder]]
        return tuple(sorted(files))

    def _from_bases(self, folder: str) -> list[str]:
        """Return the folders that this path leads to from the list's folder and from those above it."""
        places = [posixpath.normpath(posixpath.join(base, folder)) for base in self._bases]
        places = ["" if place == "." else place for place in places]
        return [place for place in places if place in self._files]

    def _folders_meant(self, folder: str) -> Collection[str]:
        """Return the folders that a path's folder may be. Where it exists as spelled, no other counts."""
        if not folder:
            return set()
        if exact := self._from_bases(folder):
            return {next((place for place in exact if self._files[place]), exact[0])}
        if deeper := self._folders_by_ending.get(folder):
            return deeper
        own_root = absolute_path(self._tree.root).strip("/") + "/"
        if folder.startswith(own_root) and folder.removeprefix(own_root) in self._files:
            return {folder.removeprefix(own_root)}
        # Only folders that every path starts with can be the root of another machine.
        for ending in endings(folder)[: len(self._shared_folders) + 1]:
            if ending in self._files:
                return {ending}
        return self._folders_by_ending.get(folder.removeprefix(self._old_root + "/"), set())
