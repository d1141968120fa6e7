"""Rewrites a list of samples. A row changes only where it names a file beyond doubt."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from labelguard._discover.folders import split_of
from labelguard._discover.names import stem_of
from labelguard._fix.planning.output_names import absolute
from labelguard._fix.writing.list_rows import FIELD, FileIndex, Mention, RowReader, is_absolute
from labelguard._model.dataset import Sample

_HEADING_OF_SAMPLES = re.compile(r"(image|img|file|sample|case|stem)", re.IGNORECASE)


def lines_of(text: str) -> list[str]:
    """Return the lines with their endings, numbered as a scan numbers them."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


@dataclass
class NewList:
    text: str
    files: set[str] = field(default_factory=set)
    """Those that its rows name."""


class ListWriter:
    """Knows the files under one PATH, and where each went."""

    def __init__(
        self,
        root: str,
        files: Iterable[str],
        samples: Sequence[Sample],
        fates: Mapping[str, str | None],
        out: str,
    ) -> None:
        """`fates` has the name in the output of each sample's file, or None for a file that is gone."""
        gone = {path for path, name in fates.items() if name is None}
        self._index = FileIndex(root, files, samples, gone)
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
        takes_bare_names = is_known or _may_hold_bare_names(path, list(rows.values()))
        new = NewList("")
        of_samples = 0
        for number, line in rows.items():
            mentions = list(finder.mentions(line))
            named = [mention.files for mention in mentions]
            if takes_bare_names and not any(len(files) == 1 for files in named):
                named += filter(None, [finder.by_bare_name(line)])
            of_samples += any(files[0] in self._samples or self._are_gone(files) for files in named)
            if number in dropped or any(map(self._are_gone, named)):
                lines[number - 1] = ""
            else:
                lines[number - 1] = self._line(line, mentions)
                new.files.update(file for files in named if self._is_one_sample(files) for file in files)
        if not is_known and (not of_samples or 2 * of_samples < len(rows)):
            return None
        new.text = "".join(lines)
        return new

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


def _may_hold_bare_names(path: str, rows: Sequence[str]) -> bool:
    """True if the file says that it lists samples. In any other, `2` or `road` may as well be a class."""
    fields = [FIELD.findall(row) for row in rows]
    if "ImageSets" in path.split("/") or (fields and fields[0] and _HEADING_OF_SAMPLES.match(fields[0][0])):
        return True
    is_one_column = all(len(row) == 1 for row in fields)
    stem = stem_of(path)
    if split_of(stem) == stem.lower() or (is_one_column and split_of(stem)):
        return True
    in_splits = posixpath.basename(posixpath.dirname(path)).lower().startswith("split")
    return is_one_column and (in_splits or not any(row[0].isdigit() for row in fields))
