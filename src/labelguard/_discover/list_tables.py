"""Sees a sample list as a table: its columns, and the rows at its top that name no sample."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from labelguard._discover.names import SAMPLE_EXTENSIONS, split_extension

DELIMITERS = "\t;,|"
TEXT_EXTENSIONS = frozenset(["xml", "txt", "json"])
LONGEST_ROW = 4096
ROWS_THAT_VOTE = 200
SAMPLE_HEADING = re.compile(r"(image|img|file|sample|case|stem)s?[ _-]?(name|id|path)?", re.I)

_EXTENSIONS = SAMPLE_EXTENSIONS | TEXT_EXTENSIONS
_SEP_LINE = re.compile(r'"?sep=.?"?[,;]*', re.I)
_COLUMN_NAME = re.compile(
    r"(?:(?:image|img|mask|label|file|sample|case|name|path|id|stem|split)s?[\W_]*)+", re.I
)
_IMAGE_HEADING = re.compile(r"(image|img)s?([ _-]?path)?", re.I)
_MASK_HEADING = re.compile(r"masks?[ _-]?(name|id|path)?", re.I)
_VAGUE_HEADING = re.compile(r"name|id", re.I)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.I)
_CODE = re.compile(r"\S*[\d/]\S*")
_NO_VALUE = re.compile(r"\W*|nan|na|none|null", re.I)


class ListTable(NamedTuple):
    """The form of a list. Rows count from 0."""

    delimiter: str | None = None
    header: int | None = None
    """The row that names the columns."""
    first_entry: int = 0
    """Above this row are only a `sep=` line, titles, the header and units."""
    name_columns: tuple[int, ...] = ()
    """The columns that seem to name the samples, the likeliest first."""
    mask_column: int | None = None
    """The column that is headed like one of masks."""
    image_column: int | None = None

    def cell(self, line: str, column: int) -> str:
        return "".join(cells_of(line, self.delimiter)[column : column + 1])

    def is_for_mask_files(self, lines: Iterable[str]) -> bool:
        """True if there is a column of masks, and whatever it holds is a path."""
        if self.mask_column is None:
            return False
        cells = (self.cell(line, self.mask_column) for line in lines)
        return all(is_path(cell) or _NO_VALUE.fullmatch(cell) for cell in cells)


def cells_of(line: str, delimiter: str | None) -> list[str]:
    """Return a row's cells, without their quotes."""
    if not delimiter:
        return [line.strip('"')]
    cells = line.split(delimiter)
    if '"' in line:
        # The reader refuses a long cell, such as a run-length code, and in Python 3.10 a NUL.
        start = line[:LONGEST_ROW].replace("\0", "")
        cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def find_decisions_header(lines: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """Return the position of the line that heads a table of decisions, its delimiter, and its headings."""
    for position, line in enumerate(lines):
        for delimiter in DELIMITERS:
            headings = [cell.lower() for cell in cells_of(line, delimiter)]
            if "path" in headings and "decision" in headings:
                return position, delimiter, headings
    return None


def is_path(cell: str) -> bool:
    # A web address beside a file's name says where the file came from.
    return split_extension(cell)[1] in _EXTENSIONS and not cell.startswith(("http://", "https://"))


def columns_of_samples(header: Sequence[str], *, is_a_list: bool = True) -> list[int]:
    """Return the columns whose heading says that they name samples. `id` says so only in a list of them."""
    headings = (SAMPLE_HEADING, _VAGUE_HEADING) if is_a_list else (SAMPLE_HEADING,)
    return [column for one in headings for column, cell in enumerate(header) if one.fullmatch(cell)]


def read_table(lines: Sequence[str], path: str) -> ListTable:
    """Return the form of a list. A row that could as well be a lost sample is an entry."""
    start = int(bool(lines and _SEP_LINE.fullmatch(lines[0])))
    lines = lines[start : start + ROWS_THAT_VOTE]
    delimiter = next((one for one in DELIMITERS if _is_most([one in line for line in lines])), None)
    rows = [cells_of(line, delimiter) for line in lines]
    is_table = bool(delimiter or start) or split_extension(path)[1] in ("csv", "tsv")
    header = _header(rows, is_table=is_table)
    of_paths = [i for i, column in enumerate(_columns(rows[(header or 0) + 1 :])) if _holds_paths(column)]
    if header is None:
        titles = takewhile(lambda row: is_table and 0 in of_paths and _is_title(row), rows)
        return ListTable(delimiter, None, start + len(list(titles)), tuple(of_paths))
    name_columns = (*columns_of_samples(rows[header]), *of_paths)
    name_column = next(iter(name_columns), 0)
    units = takewhile(lambda row: _continues_header(row, name_column), rows[header + 1 :])
    first_entry = start + header + 1 + len(list(units))
    mask_column = next((i for i, cell in enumerate(rows[header]) if _MASK_HEADING.fullmatch(cell)), None)
    image_column = next((i for i, cell in enumerate(rows[header]) if _IMAGE_HEADING.fullmatch(cell)), None)
    return ListTable(delimiter, start + header, first_entry, name_columns, mask_column, image_column)


def _header(rows: Sequence[Sequence[str]], *, is_table: bool) -> int | None:
    """Return the row that names the columns. Only titles and names of groups of columns stand above it."""
    for number, row in enumerate(rows):
        if any(map(is_path, row)) or _CODE.fullmatch(row[0]):
            return None
        below = _columns(rows[number + 1 :])
        width = sum(_is_most(list(map(bool, column))) for column in below)
        # pandas leaves the heading of its first column empty.
        if len({row[0], *filter(None, row)}) < width:
            continue
        if _names_columns(row, below, is_table=is_table):
            return number
        # In a table of one column, only its spaces tell a title from a name.
        if not (is_table and width == 1 and " " in row[0]):
            return None
    return None


def _names_columns(row: Sequence[str], below: Sequence[Sequence[str]], *, is_table: bool) -> bool:
    """True if a row has a usual name of a column, or has words above all the columns of paths or numbers."""
    # A cell that comes again is a value, except in the next row, which may go on with the header.
    values = {cell for cell, column in zip(row, below) if cell and cell in column[1:]}
    if any(map(_COLUMN_NAME.fullmatch, set(row) - values)):
        return True
    # Among names that are numbers, a lone word may be a name too.
    typed = [
        cell
        for cell, column in zip(row, below)
        if cell and (_holds_paths(column) or (len(row) > 1 and _holds_numbers(column)))
    ]
    return is_table and not values and bool(typed) and all(map(_is_words, typed))


def _continues_header(row: Sequence[str], name_column: int) -> bool:
    """True for a second row of names, or a row of units."""
    if any(is_path(cell) or _NUMBER.fullmatch(cell) for cell in row):
        return False
    cells = {row[0], *row[name_column : name_column + 1]}
    return all(
        not cell or cell[0] + cell[-1] in ("()", "[]") or _COLUMN_NAME.fullmatch(cell) for cell in cells
    )


def _is_title(row: Sequence[str]) -> bool:
    return _is_words(row[0]) and not any(row[1:])


def _is_words(cell: str) -> bool:
    return not (is_path(cell) or _CODE.fullmatch(cell) or _NO_VALUE.fullmatch(cell))


def _columns(rows: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    return list(zip_longest(*rows, fillvalue=""))


def _holds_paths(column: Sequence[str]) -> bool:
    return _is_most(list(map(is_path, column)))


def _holds_numbers(column: Sequence[str]) -> bool:
    return _is_most([bool(_NUMBER.fullmatch(cell)) for cell in column])


def _is_most(votes: Sequence[bool]) -> bool:
    return any(votes) and 2 * sum(votes) >= len(votes)
