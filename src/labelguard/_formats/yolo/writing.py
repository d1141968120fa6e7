"""YOLO rows. Only class ids and wrong separators change."""

from typing import BinaryIO

from labelguard._formats.yolo.reading import FIRST_FIELD, decode, mended, numbers_in, with_plain_id
from labelguard._model.change import Change
from labelguard._model.facts import ObjectFacts
from labelguard._model.value_map import plain_float


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    text, encoding = decode(original.read())
    assert isinstance(change.facts, ObjectFacts)
    mendable = {flaw.line for flaw in change.facts.flaws if flaw.mendable}
    rows = []
    for line, row in enumerate(text.splitlines(keepends=True), 1):
        if line in mendable:
            rows.append(_renumbered(with_plain_id(_mended(row)), change))
        else:
            rows.append(_renumbered(row, change))
    output.write("".join(rows).encode(encoding if encoding == "utf-8-sig" else "utf-8", "surrogateescape"))


def _mended(row: str) -> str:
    """Return the row with its separators put right."""
    body = row.rstrip("\r\n")
    if numbers_in(body) is None and (repair := mended(body)):
        return repair.row + row[len(body) :]
    return row


def _renumbered(row: str, change: Change) -> str:
    """Return the row with its new class id."""
    field = FIRST_FIELD.match(row)
    numbers = numbers_in(field[2]) if field else None
    if not field or not numbers:
        return row
    old = plain_float(numbers[0])
    if change.table.get(old, old) == old:
        return row
    return f"{field[1]}{change.table[old]}{row[field.end() :]}"
