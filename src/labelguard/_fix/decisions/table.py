"""Reads the rows of a file of decisions."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_text
from labelguard._base.wording import did_you_mean, printable
from labelguard._discover.list_files import MAX_BYTES
from labelguard._discover.list_tables import find_decisions_header
from labelguard._storage import FileProblem, Store, read_limited

DECIDED = "--decisions"
KEEP, DROP, REPAIR = VERDICTS = "keep", "drop", "repair"

# An apostrophe keeps a spreadsheet from taking the cell for a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_PAIR = re.compile(r"[^\s=]+ ?= ?[^\s=]+")


class Row(NamedTuple):
    file: str
    line: int
    path: str
    verdict: str
    map: str
    """Empty unless the verdict is REPAIR."""

    def refusal(self, reason: str) -> ScanError:
        return ScanError(f"{self.file}, line {self.line}: {printable(reason)}")


def read_rows(store: Store, file: str) -> list[Row]:
    """Return the rows that have a decision, or raise ScanError."""
    try:
        lines = decode_text(read_limited(store, store.resolve(file), MAX_BYTES)).split("\n")
    except FileProblem as problem:
        raise ScanError(f"--decisions {file} {problem}.") from None
    top, delimiter, headings = _header(lines, file)
    rows = []
    for line, cells in _records(lines, top + 1, delimiter, file):
        by_heading = dict(zip(headings, cells))
        verdict = by_heading.get("decision", "").lower()
        row = Row(file, line, by_heading.get("path", ""), verdict, "")
        # Joining two files repeats the header.
        if verdict in ("", "decision"):
            continue
        if verdict not in VERDICTS:
            hint = did_you_mean(verdict, VERDICTS)
            raise row.refusal(f"the decision must be keep, drop or repair, not `{verdict}`.{hint}")
        if not row.path:
            raise row.refusal("the decision has no path.")
        rows.append(row._replace(map=_map_in(cells, headings, row)) if verdict == REPAIR else row)
    return rows


def _header(lines: Sequence[str], file: str) -> tuple[int, str, list[str]]:
    """Return the position of the line that names the columns, its delimiter, and the names."""
    header = find_decisions_header(lines)
    if header is None:
        raise ScanError(
            f"{file} has no header with the columns `path` and `decision`. Save it as CSV, with this first "
            "line: path,decision,map"
        )
    position, delimiter, headings = header
    for name in ("path", "decision", "map"):
        if headings.count(name) > 1:
            raise ScanError(f"{file}, line {position + 1}: two columns are named `{name}`.")
    while not headings[-1]:
        headings.pop()
    return position, delimiter, headings


def _records(lines: Sequence[str], start: int, delimiter: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each row, with the number of its first line. A quoted cell may span lines."""
    stripped = (line.rstrip(" ") + "\n" for line in lines[start:])
    reader = csv.reader(stripped, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [_FORMULA_GUARD.sub("", cell.strip()) for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error:
        raise ScanError(f"{file}, line {line}: a quotation mark is missing or out of place.") from None


def _map_in(cells: Sequence[str], headings: Sequence[str], row: Row) -> str:
    """Return the row's map. Without quotes, its commas have spread it over further cells."""
    if "map" not in headings:
        if any(map(_PAIR.fullmatch, cells)):
            raise row.refusal("this row has OLD=NEW, and the header has no column `map`.")
        return ""
    column = headings.index("map")
    if column == len(headings) - 1:
        return ",".join(filter(None, cells[column:]))
    if any(cells[len(headings) :]) or any(map(_PAIR.fullmatch, cells[column + 1 : column + 2])):
        raise row.refusal('put a map of several pairs in quotes, such as "1=2,2=1".')
    return "".join(cells[column : column + 1])
