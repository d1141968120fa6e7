"""YOLO and Darknet rows: boxes, polygons, oriented boxes and keypoints."""

import math
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from msgspec.structs import replace

from labelguard._base.secrets import masked
from labelguard._base.text import label_encoding
from labelguard._formats.keypoints import labeled_points
from labelguard._formats.objects import Collector, Complaint, Outline, corners, read_all
from labelguard._formats.overlapping_boxes import judge_overlaps
from labelguard._formats.unsupported_kinds import kind_of
from labelguard._formats.yolo.geometry import NOT_FINITE, count_misfits, judge, judge_scale
from labelguard._formats.yolo.odd_rows import box_of, is_outline, judge_plausibility
from labelguard._model.facts import MALFORMED, POLYGON, ROW_FLAG_BITS, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.value_map import plain_float

FIRST_FIELD = re.compile(r"(\s*)(\S+)")
_PLAIN_BOX = re.compile(r"\s*[-+]?\d+(?:\s+[-+.\deE]+){4}\s*", re.ASCII)
_SEPARATORS = re.compile(r"\s*[,;\uff0c]\s*")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


class MendedRow(NamedTuple):
    """A row with its spelling put right, and what was wrong with it."""

    row: str
    slip: str


def decode(content: bytes) -> tuple[str, str]:
    """Return a label's text and its encoding. Bytes that are no UTF-8 are kept, for `fix` to write back."""
    encoding = label_encoding(content)
    if encoding == "utf-8" and b"\0" in content[:512]:
        raise Unreadable("is not a text file")
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return content.decode(encoding, errors), encoding


def numbers_in(row: str) -> list[float] | None:
    """Return the row's fields as numbers, or None if one is no number."""
    try:
        return list(map(float, row.split()))
    except ValueError:
        return None


def mended(row: str) -> MendedRow | None:
    """Return the repair of a row with another locale's separators, if there is only one way to read it."""
    with_points = _DECIMAL_COMMA.sub(".", row)
    attempts = [MendedRow(with_points, "decimal commas")]
    if ";" in row:
        attempts.append(MendedRow(with_points.replace(";", " "), "semicolons between its fields"))
    with_spaces = _SEPARATORS.sub(" ", row)
    # In 0,0,5,0,5,0,2,0,2 nobody can tell which commas part the fields.
    if "." in row or len(with_spaces.split()) == 5:
        attempts.append(MendedRow(with_spaces, "commas between its fields"))
    return next((attempt for attempt in attempts if len(numbers_in(attempt.row) or ()) >= 5), None)


def read(file: BinaryIO, request: Request) -> ObjectFacts:
    text, encoding = decode(read_all(file, request))
    found = Collector()
    if encoding == "utf-8-sig":
        found.flaw("byte-order-mark", "starts with a byte-order mark", line=1)
    elif encoding != "utf-8":
        found.flaw(
            "malformed", "is saved as UTF-16, and trainers read UTF-8", "UTF-16", line=1, mendable=True
        )
    plain_boxes = request.plain_boxes and not request.keypoints
    first_lines: dict[tuple[float, ...], int] = {}
    leaving: set[int] = set()
    boxes = []
    corner_counts = []
    for line, row in enumerate(text.splitlines(), 1):
        numbers = numbers_in(row)
        if numbers == []:
            continue
        if numbers is None or (plain_boxes and len(numbers) >= 5 and not _PLAIN_BOX.fullmatch(row)):
            _add_unreadable_row(found, line, masked(row), request)
            continue
        content = _content(row)
        complaint = judge(numbers, request.keypoints)
        if complaint:
            report_row(found, complaint, content, line)
            # The first number of a malformed row may be anything, such as a count or a coordinate.
            if complaint[0] == "malformed":
                continue
            if complaint[0] == "out-of-bounds":
                leaving.add(line)
        if not complaint or line in leaving:
            first_line = first_lines.setdefault(tuple(numbers), line)
            if first_line != line:
                report_row(found, ("duplicate-row", f"repeats line {first_line}"), content, line)
        found.blank_poses += _is_blank_pose(numbers, request.keypoints)
        flags = 0
        if is_outline(numbers, request):
            flags = POLYGON
            corner_counts.append(len(numbers) // 2)
        else:
            boxes.append(numbers[:5])
        found.add(plain_float(numbers[0]), line, zlib.crc32(content) << ROW_FLAG_BITS | flags)
    _report_odd_rows(found, first_lines, leaving, text, request)
    least_sides = tuple(min([1.0, *(box[side] for box in boxes if box[side] > 0)]) for side in (4, 3))
    return replace(
        found.facts(),
        corner_misfits=count_misfits(boxes),
        least_sides=least_sides,
        row_kinds=(len(boxes), len(corner_counts), corner_counts.count(4)),
    )


def _report_odd_rows(
    found: Collector,
    first_lines: dict[tuple[float, ...], int],
    leaving: set[int],
    text: str,
    request: Request,
) -> None:
    """Report the sound rows if all were normalized twice, and else those that cannot be meant.

    The rows on the lines `leaving` reach out of the image, and are only compared with the others.
    """
    rows, lines = list(first_lines), list(first_lines.values())
    sound = [(i, row) for i, row in enumerate(rows) if lines[i] not in leaving]
    # Among other objects, a small one in the corner may be real.
    if sound and all(judge_scale(row, is_outline(row, request)) for _, row in sound):
        complaints = [(i, judge_scale(row, is_outline(row, request))) for i, row in sound]
    else:
        boxes = [box_of(row, request) for row in rows]
        complaints = [(i, judge_plausibility(row, boxes[i], request)) for i, row in sound]
        complaints += judge_overlaps(boxes, lambda i: _outline(lines[i], rows[i], request), "line")
    texts = text.splitlines()
    for i, complaint in complaints:
        if complaint:
            report_row(found, complaint, _content(texts[lines[i] - 1]), lines[i])


def _is_blank_pose(numbers: list[float], keypoints: tuple[int, int] | None) -> bool:
    """True if no keypoint is visible or, without visibilities, if all lie at the origin."""
    return keypoints is not None and not any(numbers[7::3] if keypoints[1] == 3 else numbers[5:])


def _content(row: str) -> bytes:
    """Return the row without what an editor may change unseen."""
    return " ".join(row.split()).encode(errors="backslashreplace")


def report_row(
    found: Collector, complaint: Complaint, content: bytes, line: int, mendable: bool = False
) -> None:
    """Record a row's flaw. A baseline knows a row by its text, and a long one by its start and a checksum."""
    identity = ""
    if len(content) >= 200:
        identity = f"{content[:40].decode(errors='ignore')} ... {zlib.crc32(content):08x}"
    known_by = content[:200].decode(errors="ignore")
    found.flaw(*complaint, known_by, line=line, mendable=mendable, identity=identity)


def _add_unreadable_row(found: Collector, line: int, row: str, request: Request) -> None:
    """Report a row that the trainer cannot parse, and count its class if mending makes a sound row of it."""
    content = _content(row)
    repair = None
    numbers = numbers_in(row)
    if numbers is None:
        repair = mended(row)
        message = _why_not_numbers(row, repair)
    else:
        message, repair = _not_a_plain_box(row, numbers)
    report_row(found, ("malformed", message), content, line, mendable=repair is not None)
    if repair and (numbers := numbers_in(repair.row)):
        complaint = judge(numbers, request.keypoints)
        if not complaint or complaint[0] not in ("malformed", "not-normalized"):
            found.add(plain_float(numbers[0]), line, zlib.crc32(content) << ROW_FLAG_BITS | MALFORMED)


def _not_a_plain_box(row: str, numbers: list[float]) -> tuple[str, MendedRow | None]:
    """Return why a row of numbers is not an integer and four more, and its repair if it has one."""
    consequence = "so the trainer misreads the file from here on"
    if len(numbers) > 5:
        return f"has {len(numbers)} numbers where a box has 5, {consequence}", None
    if not math.isfinite(sum(numbers)):
        return NOT_FINITE, None
    with_integer = with_plain_id(row)
    message = f"has the id `{row.split()[0][:40]}`, which is not written as an integer, {consequence}"
    if _PLAIN_BOX.fullmatch(with_integer):
        return message, MendedRow(with_integer, "an id that is not written as an integer")
    if numbers[0].is_integer():
        return f"has characters other than plain digits and spaces, {consequence}", None
    return message, None


def with_plain_id(row: str) -> str:
    """Return the row with a whole id, such as `1.0`, written as an integer."""
    field = FIRST_FIELD.match(row)
    numbers = numbers_in(field[2]) if field else None
    if not field or not numbers or not numbers[0].is_integer():
        return row
    return f"{field[1]}{int(numbers[0])}{row[field.end() :]}"


def _why_not_numbers(row: str, repair: MendedRow | None) -> str:
    """Return the likeliest reason why a row is not all numbers."""
    if repair:
        return f"has {repair.slip}, and trainers need decimal points and spaces"
    if "\\n" in row and numbers_in(row.replace("\\r", " ").replace("\\n", " ")):
        return "has a backslash and an n instead of a line break: replace each `\\n` with a real one"
    if kind := kind_of("row.txt", row):
        return f"has a row of {kind.name}, which is not YOLO's format"
    fields = row.split()
    odd = next(field for field in fields if numbers_in(field) is None)
    shown = odd[:40].encode(errors="backslashreplace").decode()
    if odd.startswith(("#", "//")):
        return "has a comment, which trainers do not allow"
    if "\ufeff" in odd:
        return "has a byte-order mark inside the file, as after joining files"
    if "," in odd:
        return f"has commas, as in `{shown}`, and trainers need decimal points and spaces"
    if odd == fields[0] and len(fields) >= 5:
        return f"starts with the name `{shown}` instead of a class id"
    return f"has `{shown}`, which is not a number"


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> Iterator[Outline]:
    for line, row in enumerate(decode(file.read())[0].splitlines(), 1):
        numbers = numbers_in(row)
        if numbers is None and (repair := mended(row)):
            numbers = numbers_in(repair.row)
        if numbers is None or len(numbers) < 5 or not math.isfinite(sum(numbers)):
            continue
        yield _outline(line, numbers, request)


def _outline(line: int, numbers: Sequence[float], request: Request) -> Outline:
    stored, x, y, width, height, *further = numbers
    if is_outline(numbers, request) and len(numbers) % 2 == 1:
        return Outline(line, plain_float(stored), list(numbers[1:]), normalized=True)
    return Outline(
        line,
        plain_float(stored),
        corners(x - width / 2, y - height / 2, x + width / 2, y + height / 2),
        normalized=True,
        further_numbers=further,
        has_box=True,
        keypoints=labeled_points(further, request.keypoints[1]) if request.keypoints else (),
    )
