"""Reads and rewrites a list or a table with a row for each image and its class."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import BinaryIO, NamedTuple

from labelguard._base.text import label_encoding, letters_and_digits
from labelguard._discover.list_files import MAX_BYTES
from labelguard._discover.list_tables import read_table
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._formats.objects import Collector, Outline, read_all, whole_image
from labelguard._model.change import Change
from labelguard._model.facts import ROW_FLAG_BITS, NamedImage, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.splits import SPLIT_WORDS
from labelguard._model.value_map import Value

_ROWS_LOOKED_AT = 50
# Headings without letter case and gaps. The first that a table has counts.
_CLASS_HEADINGS = (
    *("label", "labels", "labelid", "classid", "classidx", "classindex", "class", "categoryid", "category"),
    *("target", "classname", "labelname", "breed", "species", "diagnosis"),
)
_IMAGE_HEADINGS = ("image", "imageid", "imagename", "filename", "file", "img", "id")
# What pandas, spreadsheets and databases write for a missing value. `none` and `NA` are often true classes.
_MISSING = frozenset(["nan", "null", "n/a", "#n/a", "<na>"])
_TOO_LONG = "has more fields than the heading: give one class, and quote a field that holds the separator"
_SEPARATORS = "\t,;"
_ID = re.compile(r"[+-]?\d{1,18}")
_NUMBERS = re.compile(r"[-+\d.e]+(?:[ ,;|]+[-+\d.e]+)*|\[.*")
_SPACED = re.compile(r"\s*(.*?\.\w{3,4}|\S+)(?:\s+(\S.*?))?\s*")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class ClassRow(NamedTuple):
    line: int
    image: str
    label: str
    """With the spaces around it, as `csv` and pandas read it."""
    is_too_long: bool = False
    """It has filled cells beyond the heading's. Its label is then empty."""


@dataclass(frozen=True)
class ClassTable:
    """How a file's rows are laid out."""

    separator: str
    """Empty for spaces."""
    image_column: int
    class_column: int
    heading_line: int = 0
    """The last line of the heading, or 0 where there is none."""
    has_ids: bool = False
    is_plain: bool = False
    """It can hardly be anything but one class for each image."""
    first_names: Sequence[str] = ()
    width: int = 2
    """How many cells a row may fill."""

    def rows(self, text: str) -> Iterator[ClassRow]:
        for number, line in _filled_lines(text):
            if number > self.heading_line:
                yield self.row(number, line)

    def row(self, number: int, line: str) -> ClassRow:
        cells = _cells(line, self.separator)
        image = _unquoted(cells[self.image_column]) if self.image_column < len(cells) else ""
        label = _unquoted(cells[self.class_column]) if self.class_column < len(cells) else ""
        # A further cell is a further class, or the rest of a name that was cut at a separator.
        if len(cells) > self.width and any(_unquoted(cell).strip() for cell in cells[self.width :]):
            return ClassRow(number, image.strip(), "", is_too_long=bool(self.heading_line))
        return ClassRow(number, image.strip(), label)

    def stored(self, label: str) -> Value | None:
        """Return the id or the name in a cell, or None if it holds none."""
        label = label.strip()
        if not self.has_ids:
            return None if not label or label.lower() in _MISSING else label
        return int(label) if _ID.fullmatch(label) else None


def _filled_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, match in enumerate(_LINE.finditer(text), 1):
        if match[0].strip(" \t\r\n,;"):
            yield number, match[0].rstrip("\r\n")


def _cells(line: str, separator: str) -> list[str]:
    """Return the cells as they are written, with their quotes."""
    if not separator:
        match = _SPACED.fullmatch(line)
        return list(match.groups("")) if match else []
    if '"' not in line:
        return line.split(separator)
    return re.findall(rf'(?:^|{separator})(\s*"(?:[^"]|"")*"\s*|[^{separator}]*)', line)


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1].replace('""', '"') if len(bare) > 1 and bare[0] == bare[-1] == '"' else cell


def _bare_cells(line: str, separator: str) -> list[str]:
    return [_unquoted(cell).strip() for cell in _cells(line, separator)]


def _is_picture(name: str) -> bool:
    return split_extension(name)[1] in PICTURE_EXTENSIONS


def _most(flags: Sequence[object]) -> bool:
    return 2 * sum(map(bool, flags)) > len(flags)


def table_of(text: str) -> ClassTable | None:
    """Return the layout of a file that starts with this text, or None if it gives no images a class."""
    lines = list(islice(_filled_lines(text), _ROWS_LOOKED_AT))
    texts = [line for _, line in lines]
    separator = _separator(texts)
    rows = [_bare_cells(line, separator) for line in texts]
    top, first_entry = _place_of_heading(texts, rows)
    if not rows or len(rows[top]) < 2:
        return None
    headings = _headings(rows[top])
    has_heading = bool(headings)
    heading_line = 0
    if has_heading:
        rows, heading_line = rows[first_entry:], lines[first_entry - 1][0]
    columns = _columns(headings, rows)
    if columns is None or not (has_heading or _most([len(row) == 2 for row in rows])):
        return None
    names, labels = ([row[i] for row in rows if i < len(row)] for i in columns)
    has_ids = _most(list(map(_ID.fullmatch, labels)))
    if not _most(labels) or not (has_ids or _are_class_names(labels)):
        return None
    is_named = headings[columns[1]] in _CLASS_HEADINGS if has_heading else has_ids or _repeat(labels)
    # Rows of objects name an image again and again.
    is_plain = is_named and 2 * len(set(names)) > len(names)
    return ClassTable(separator, *columns, heading_line, has_ids, is_plain, names, len(headings) or 2)


def _place_of_heading(lines: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """Return the row that would be the heading, and the first entry below it. Titles may stand above."""
    form = read_table(lines, "")
    if form.header is None:
        return 0, 1
    # A row with a gap may be an entry that has lost its image.
    further = takewhile(lambda i: all(rows[i]), range(form.header + 1, form.first_entry))
    tops = [form.header, *further]
    named = (i for i in tops if not set(_headings(rows[i])).isdisjoint(_CLASS_HEADINGS))
    return next(named, form.header), tops[-1] + 1


def _separator(lines: Sequence[str]) -> str:
    return next((one for one in _SEPARATORS if _most([one in line for line in lines])), "")


def _headings(first_row: Sequence[str]) -> list[str]:
    """Return none if the row is an image's."""
    if any(map(_is_picture, first_row)):
        return []
    return list(map(letters_and_digits, first_row))


def _columns(headings: list[str], rows: list[list[str]]) -> tuple[int, int] | None:
    """Return the column of the images, and that of the classes."""
    width = len(headings) or 1
    of_pictures = (i for i in range(width) if _most([i < len(r) and _is_picture(r[i]) for r in rows]))
    by_heading = (headings.index(one) for one in _IMAGE_HEADINGS if one in headings)
    image = next(of_pictures, next(by_heading, None))
    if image is None:
        return None
    label = next((headings.index(one) for one in _CLASS_HEADINGS if one in headings), None)
    if label is None and len(headings) in (0, 2):
        label = 1 - image
    return None if label is None or label == image else (image, label)


def _are_class_names(labels: Sequence[str]) -> bool:
    """False for scores, boxes, further columns, splits and the paths of other files."""
    return not _most(
        [
            _NUMBERS.fullmatch(label.partition(" ")[0])
            or label.lower() in SPLIT_WORDS
            or re.search(r"\.\w{3,4}(\s|$)", label)
            for label in labels
        ]
    )


def _repeat(labels: Sequence[str]) -> bool:
    """True unless most occur once, as captions do."""
    return 2 * len(set(labels)) <= len(labels)


def _parse(content: bytes) -> tuple[str, str, ClassTable]:
    """Return a file's text, its encoding and its layout."""
    encoding = label_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise Unreadable("is not in UTF-8: save it again in that encoding") from None
    table = table_of(text)
    if table is None:
        raise Unreadable("is empty, or most of its rows lack an image or a class")
    return text, encoding, table


def read(file: BinaryIO, request: Request) -> ObjectFacts:
    text, encoding, table = _parse(read_all(file, request, MAX_BYTES))
    collector = Collector()
    if not encoding.startswith("utf-8"):
        collector.flaw("malformed", f"is in {encoding.upper()}, and loaders read UTF-8", "encoding")
    numbers: dict[str, int] = {}
    firsts: list[tuple[int, Value]] = []
    spellings: dict[str, list[int]] = defaultdict(list)
    for line, image, written, is_too_long in table.rows(text):
        label, stored = written.strip(), table.stored(written)
        if stored is None or not image:
            message = _TOO_LONG if is_too_long else _why_malformed(image, label)
            collector.flaw("malformed", message, image or label, line=line)
            continue
        if not table.has_ids:
            spellings[written].append(line)
        number = numbers.setdefault(image, len(numbers) + 1)
        if number > len(firsts):
            firsts.append((line, stored))
        elif (first := firsts[number - 1])[1] == stored:
            collector.flaw("duplicate-row", f"repeats line {first[0]}", image, line=line, image=number)
        else:
            message = f"gives {image} the class {stored}, and line {first[0]} gives it {first[1]}"
            collector.flaw("conflicting-class", message, image, line=line, image=number)
        collector.add(stored, line, number << ROW_FLAG_BITS)
        collector.checksums.append(zlib.crc32(label.encode()))
    _report_stray_spaces(spellings, collector)
    return collector.facts(images=tuple(NamedImage(name, 0, 0) for name in numbers))


def _report_stray_spaces(lines_by_spelling: dict[str, list[int]], collector: Collector) -> None:
    """Record the rows that have other spaces around a name than its shortest spelling has."""
    usual: dict[str, str] = {}
    for written in sorted(lines_by_spelling, key=len):
        if (other := usual.setdefault(written.strip(), written)) != written:
            message = f'has a stray space: to `csv` and pandas, "{written}" is not the class "{other}"'
            for line in lines_by_spelling[written]:
                collector.flaw("malformed", message, written, line=line)


def _why_malformed(image: str, label: str) -> str:
    if not image:
        return "names no image"
    if not label:
        return f"does not give {image} one class"
    if label.lower() in _MISSING:
        return f"gives {image} no class: `{label}` stands for a missing value"
    return f"gives {image} the class `{label[:40]}`, and the other rows have whole numbers"


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> Iterator[Outline]:
    text, _, table = _parse(read_all(file, request, MAX_BYTES))
    for line, image, label, _ in table.rows(text):
        if image in images and (stored := table.stored(label)) is not None:
            yield whole_image(stored, line, image)


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    """Write the list with its new classes. All else keeps its bytes."""
    text, encoding, table = _parse(original.read())
    lines: list[str] = _LINE.findall(text)
    for number, image, label, _ in table.rows(text):
        stored = table.stored(label)
        if number in change.dropped or image in change.dropped_images or stored in change.left_out:
            lines[number - 1] = ""
        elif stored is not None:
            new = change.by_image.get(image, {}).get(stored, change.table.get(stored, stored))
            if new != stored:
                lines[number - 1] = _with_class(lines[number - 1], table, str(new))
    output.write("".join(lines).encode(encoding))


def _with_class(line: str, table: ClassTable, label: str) -> str:
    body = line.rstrip("\r\n")
    cells = _cells(body, table.separator)
    old = cells[table.class_column].strip()
    if old.startswith('"') or '"' in label or (table.separator and table.separator in label):
        label = '"' + label.replace('"', '""') + '"'
    if not table.separator:
        before, _, after = line.rpartition(old)
        return before + label + after
    cells[table.class_column] = cells[table.class_column].replace(old, label)
    return table.separator.join(cells) + line[len(body) :]
