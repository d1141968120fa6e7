"""YOLO rows. Only class ids and wrong separators change."""

import re
from typing import BinaryIO

from labelguard._formats.yolo.reading import decode, mended, numbers_in
from labelguard._model.change import Change
from labelguard._model.value_map import plain_float

_FIRST_FIELD = re.compile(r"(\s*)(\S+)")


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    text, encoding = decode(original.read())
    rows = (_row(row, change) for row in text.splitlines(keepends=True))
    output.write("".join(rows).encode(encoding if encoding == "utf-8-sig" else "utf-8", "surrogateescape"))


def _row(row: str, change: Change) -> str:
    """Return the row with its separators and its class id put right."""
    body = row.rstrip("\r\n")
    if numbers_in(body) is None and (repair := mended(body)):
        row = repair.row + row[len(body) :]
    field = _FIRST_FIELD.match(row)
    numbers = numbers_in(field[2]) if field else None
    if not field or not numbers:
        return row
    old = plain_float(numbers[0])
    if change.table.get(old, old) == old:
        return row
    return f"{field[1]}{change.table[old]}{row[field.end() :]}"
