"""YOLO rows. Only class ids, wrong separators and the coordinates of clipped or turned rows change."""

from decimal import Decimal
from typing import BinaryIO

from labelguard._formats.yolo.reading import FIRST_FIELD, decode, mended, numbers_in, with_plain_id
from labelguard._model.change import Change, Sides
from labelguard._model.facts import ObjectFacts
from labelguard._model.turns import Turn
from labelguard._model.value_map import Value, plain_float


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    text, encoding = decode(original.read())
    assert isinstance(change.facts, ObjectFacts)
    mendable = {flaw.line for flaw in change.facts.flaws if flaw.mendable}
    rows = []
    for line, row in enumerate(text.splitlines(keepends=True), 1):
        if line in mendable:
            row = with_plain_id(_mended(row))
        if sides := change.tidying.clipped.get(line):
            row = _with_box(row, sides)
        if line not in change.dropped and _class_in(row) not in change.left_out:
            rows.append(_renumbered(row, change))
    if change.turn:
        rows = [_turned(row, change.turn) for row in rows]
    output.write("".join(rows).encode(encoding if encoding == "utf-8-sig" else "utf-8", "surrogateescape"))


def _mended(row: str) -> str:
    """Return the row with its separators put right."""
    body = row.rstrip("\r\n")
    if numbers_in(body) is None and (repair := mended(body)):
        return repair.row + row[len(body) :]
    return row


def _with_box(row: str, sides: Sides) -> str:
    """Return the row with another box. Rounding the sides first keeps them within the image."""
    left, top, right, bottom = (round(side, 6) for side in sides)
    box = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    fields = row.split()
    fields[1:5] = (f"{number:.7f}".rstrip("0").rstrip(".") for number in box)
    return " ".join(fields) + row[len(row.rstrip()) :]


def _class_in(row: str) -> Value | None:
    """Return the number that a row starts with, if it does."""
    field = FIRST_FIELD.match(row)
    numbers = numbers_in(field[2]) if field else None
    return plain_float(numbers[0]) if numbers else None


def _renumbered(row: str, change: Change) -> str:
    """Return the row with its new class id."""
    old, field = _class_in(row), FIRST_FIELD.match(row)
    if old is None or field is None or change.table.get(old, old) == old:
        return row
    return f"{field[1]}{change.table[old]}{row[field.end() :]}"


def _turned(row: str, turn: Turn) -> str:
    """Return the row of a box or a polygon after a turn. A mirrored number keeps its count of digits."""
    if not row.strip():
        return row
    class_id, *fields = row.split()
    is_box = len(fields) == 4
    turned = [class_id]
    for start in range(0, len(fields), 2):
        # A turn counts rows before columns.
        y_and_x = fields[start + 1], fields[start]
        pair = [y_and_x[axis] for axis in turn.axes]
        is_size = is_box and start == 2
        for axis in () if is_size else turn.flipped:
            pair[axis] = f"{1 - Decimal(pair[axis]):f}"
        turned += reversed(pair)
    return " ".join(turned) + row[len(row.rstrip()) :]
