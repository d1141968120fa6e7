"""YOLO rows. Only class ids and wrong separators change."""

import re
from contextlib import suppress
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
    body = row.rstrip("\r\n")
    if numbers_in(body) is None and (repair := mended(body)):
        row = repair[0] + row[len(body) :]
    with suppress(ValueError):
        if (field := _FIRST_FIELD.match(row)) and change.table.get(
            old := plain_float(float(field[2])), old
        ) != old:
            return f"{field[1]}{change.table[old]}{row[field.end() :]}"
    return row
