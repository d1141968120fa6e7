"""Rewrites a list of samples. A row changes only where it names a file beyond doubt."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from labelguard._discover.folders import split_of
from labelguard._discover.list_tables import SAMPLE_HEADING, columns_of_samples, read_table
from labelguard._discover.names import stem_of
from labelguard._discover.tree import Tree
from labelguard._fix.planning.output_names import absolute
from labelguard._fix.writing.list_rows import (
    FileIndex,
    Mention,
    RowReader,
    cells_of,
    holds_a_path,
    is_absolute,
)
from labelguard._model.dataset import Sample

_FOLDER_OF_SPLITS = re.compile(r"split|fold", re.IGNORECASE)


def lines_of(text: str) -> list[str]:
    """Return the lines with their endings, numbered as a scan numbers them."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


class NewList(NamedTuple):
    text: str
    files: set[str]
    """Those that its rows name."""


class ListWriter:
    """Knows the files under one PATH, and where each went."""

    def __init__(
        self, tree: Tree, samples: Sequence[Sample], fates: Mapping[str, str | None], out: str
    ) -> None:
        """`fates` has the name in the output of each sample's file, or None for a file that is gone."""
        self._index = FileIndex(tree, samples, {path for path, name in fates.items() if name is None})
        self._samples = self._index.samples
        self._fates = fates
        self._out = out

    def rewritten(
        self, path: str, text: str, dropped: Collection[object], *, is_known: bool
    ) -> NewList | None:
        """Return the list for the output, or None if most rows name no sample and it is no `known` list."""
        lines = lines_of(text)
        rows = {number: line for number, line in enumerate(lines, 1) if _says_something(line)}
        split = split_of(stem_of(path)) or split_of(posixpath.basename(posixpath.dirname(path)))
        finder = RowReader(self._index, path, split)
        column = _column_of_bare_names(path, list(rows.values()), finder, is_known=is_known)
        listed: set[str] = set()
        of_samples = 0
        for number, line in rows.items():
            mentions = list(finder.mentions(line))
            named = [mention.files for mention in mentions]
            if column is not None and not any(len(files) == 1 for files in named):
                named += filter(None, [finder.by_bare_name(line, column)])
            of_samples += any(files[0] in self._samples or self._are_gone(files) for files in named)
            if number in dropped or any(map(self._are_gone, named)):
                lines[number - 1] = ""
            else:
                lines[number - 1] = self._line(line, mentions)
                listed.update(file for files in named if self._is_one_sample(files) for file in files)
        if not is_known and (not of_samples or 2 * of_samples < len(rows)):
            return None
        return NewList("".join(lines), listed)

    def may_misread(self, path: str, text: str, dropped: Collection[object]) -> bool:
        """True if a row of text in a guessed encoding names no file, and may be one that has to change."""
        finder = RowReader(self._index, path, None)
        has_changes = any(
            not file.isascii() and posixpath.basename(file) != posixpath.basename(name or "")
            for file, name in self._fates.items()
        )
        return any(
            (number in dropped or (has_changes and (holds_a_path(line) or split_of(stem_of(path)))))
            and not (any(finder.mentions(line)) or finder.by_bare_name(line, 0))
            for number, line in enumerate(lines_of(text), 1)
            if not line.isascii() and _says_something(line)
        )

    def _are_gone(self, files: Sequence[str]) -> bool:
        return all(self._fates.get(file, file) is None for file in files)

    def _is_one_sample(self, files: Sequence[str]) -> bool:
        first = self._samples.get(files[0])
        return len(files) == 1 or (
            first is not None and all(self._samples.get(one) is first for one in files)
        )

    def _line(self, line: str, mentions: Sequence[Mention]) -> str:
        for position, (start, end, files, follows_the_list) in reversed(list(enumerate(mentions))):
            if len(files) > 1 and self._is_one_sample(files):
                # An image and its label have one name, and rows give the image first.
                sample = self._samples[files[0]]
                files = [file for file in files if (file == sample.label) == (position > 0)] or files
            name = self._fates.get(files[0]) if len(files) == 1 else None
            spelled = line[start:end]
            if name is None:
                continue
            if follows_the_list:
                new = spelled.removesuffix(posixpath.basename(files[0])) + posixpath.basename(name)
            else:
                new = self.spelled_from_outside(name, spelled, files[0])
            line = line[:start] + new + line[end:]
        return line

    def spelled_from_outside(self, name: str, spelled: str, file: str) -> str:
        """Return a path to a name in the output: from the top if the old one was, and else from here."""
        is_from_the_top = is_absolute(spelled) and absolute(spelled) == absolute(file)
        return posixpath.join(absolute(self._out) if is_from_the_top else self._out, name)


def _says_something(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def _column_of_bare_names(path: str, rows: Sequence[str], finder: RowReader, *, is_known: bool) -> int | None:
    """Return the column that may name samples without their extension, if that is beyond doubt."""
    rows = rows[read_table([row.strip().lstrip("\ufeff") for row in rows], path).header :]
    table = list(map(cells_of, rows))
    if not table:
        return None
    stem = stem_of(path)
    is_a_list = is_known or "ImageSets" in path.split("/") or split_of(stem) == stem.lower()
    is_a_list |= bool(SAMPLE_HEADING.match(table[0][0]))
    if all(len(row) == 1 for row in table):
        return 0 if is_a_list or _may_be_samples(path, [row[0] for row in table]) else None
    for column in columns_of_samples(table[0], is_a_list=is_a_list):
        if not finder.by_bare_name(rows[0], column):
            return column
    # pandas writes the number of each row first, under an empty heading or none.
    is_numbered = not table[0][0] or all(row[0] == str(number) for number, row in enumerate(table))
    return 0 if is_a_list and not is_numbered else None


def _may_be_samples(path: str, names: Sequence[str]) -> bool:
    """False for plain numbers such as `2`, which may as well be classes, unless the file is of a split."""
    folder = posixpath.basename(posixpath.dirname(path))
    if split_of(stem_of(path)) or _FOLDER_OF_SPLITS.match(folder):
        return True
    return not any(re.fullmatch("0|[1-9][0-9]*", name) for name in names)
