"""YOLO and Darknet rows: boxes, polygons, oriented boxes and keypoints."""

import math
import re
import zlib
from collections.abc import Collection
from typing import BinaryIO, NamedTuple

from labelguard._base.text import label_encoding
from labelguard._formats.objects import Collector, Complaint, Outline, corners, read_all
from labelguard._model.facts import MALFORMED, POLYGON, ROW_FLAG_BITS, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.value_map import plain_float

SLACK = 0.01
_LOW, _HIGH = -SLACK, 1 + SLACK + 1e-9
_SEPARATORS = re.compile(r"\s*[,;\uff0c]\s*")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


class Repair(NamedTuple):
    """A row with its separators put right, and what was wrong with them."""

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


def mended(row: str) -> Repair | None:
    """Return the repair of a row with another locale's separators, if there is only one way to read it."""
    with_points = _DECIMAL_COMMA.sub(".", row)
    attempts = [Repair(with_points, "decimal commas")]
    if ";" in row:
        attempts.append(Repair(with_points.replace(";", " "), "semicolons between its fields"))
    with_spaces = _SEPARATORS.sub(" ", row)
    # In 0,0,5,0,5,0,2,0,2 nobody can tell which commas part the fields.
    if "." in row or len(with_spaces.split()) == 5:
        attempts.append(Repair(with_spaces, "commas between its fields"))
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
    first_lines: dict[tuple[float, ...], int] = {}
    for line, row in enumerate(text.splitlines(), 1):
        numbers = numbers_in(row)
        if numbers is None:
            _add_unreadable_row(found, line, row)
        elif numbers:
            content = _content(row)
            flags = 0
            complaint = _judge(numbers, request.keypoints)
            if not complaint and (twin := first_lines.setdefault(tuple(numbers), line)) != line:
                complaint = "duplicate-row", f"repeats line {twin}"
            if complaint:
                found.flaw(*complaint, _known_by(content), line=line)
            if complaint and complaint[0] == "malformed":
                flags = MALFORMED
            elif len(numbers) > 5 and not request.keypoints:
                flags = POLYGON
            found.add(plain_float(numbers[0]), line, zlib.crc32(content) << ROW_FLAG_BITS | flags)
    return found.facts()


def _content(row: str) -> bytes:
    """Return the row without what an editor may change unseen."""
    return " ".join(row.split()).encode(errors="backslashreplace")


def _known_by(content: bytes) -> str:
    return content[:200].decode(errors="ignore")


def _add_unreadable_row(found: Collector, line: int, row: str) -> None:
    """Report a row that is not all numbers, and count its class if that can be told."""
    repair = mended(row)
    content = _content(row)
    found.flaw("malformed", _slip(row, repair), _known_by(content), line=line, mendable=repair is not None)
    if numbers := numbers_in(repair.row if repair else row.split()[0]):
        found.add(plain_float(numbers[0]), line, zlib.crc32(content) << ROW_FLAG_BITS | MALFORMED)


def _slip(row: str, repair: Repair | None) -> str:
    """Return the likeliest reason why a row is not all numbers."""
    if repair:
        return f"has {repair.slip}, and trainers need decimal points and spaces"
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
        return f"starts with the name `{shown}` where a class id belongs"
    return f"has `{shown}`, which is no number"


def _judge(numbers: list[float], keypoints: tuple[int, int] | None) -> Complaint | None:
    count = len(numbers)
    if not math.isfinite(sum(numbers)):
        return "malformed", "has NaN or infinity, as after dividing by an image size of 0"
    if keypoints:
        points, axes = keypoints
        if count != 5 + points * axes:
            return (
                "malformed",
                f"has {count} numbers, and `kpt_shape: [{points}, {axes}]` needs {5 + points * axes}",
            )
        return _unnormalized(numbers[5::axes] + numbers[6::axes]) or _judge_box(*numbers[1:5])
    if count == 5:
        return _judge_box(*numbers[1:])
    if count < 5:
        return "malformed", f"has only {count} of the 5 numbers class, x, y, width and height"
    if count == 6:
        return "malformed", "has 6 numbers where a box has 5: the last may be a prediction's confidence"
    if count % 2 == 0:
        return "bad-polygon", f"has an odd count of coordinates ({count - 1}). For keypoints, set `kpt_shape`"
    if count % 3 == 2 and 2 in numbers[7::3] and set(numbers[7::3]) <= {0, 1, 2}:
        return "malformed", f"looks like a pose, which needs `kpt_shape: [{(count - 5) // 3}, 3]`"
    xs, ys = numbers[1::2], numbers[2::2]
    if min(xs) == max(xs) or min(ys) == max(ys):
        return "bad-polygon", "has no area: its points lie on one line"
    return _unnormalized(numbers[1:])


def _unnormalized(coordinates: list[float]) -> Complaint | None:
    if min(coordinates) >= _LOW and max(coordinates) <= _HIGH:
        return None
    worst = max(coordinates, key=lambda value: abs(value - 0.5))
    hint = ": these look like pixels, so divide by the image's width and height" if worst > 2 else ""
    return "not-normalized", f"has the coordinate {worst:g}, outside 0 to 1{hint}"


def _judge_box(x: float, y: float, width: float, height: float) -> Complaint | None:
    if width <= 0:
        return "bad-box", f"has a width of {width:g}"
    if height <= 0:
        return "bad-box", f"has a height of {height:g}"
    beyond = max(abs(x - 0.5) + width / 2, abs(y - 0.5) + height / 2) - 0.5
    if beyond > SLACK + 1e-9:
        overshoot = "out-of-bounds", f"leaves the image by {beyond:.1%} of its size"
        return _unnormalized([x, y, width, height]) or overshoot
    if max(width, height) > 1:
        return _unnormalized([width, height])
    return None


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> dict[str, list[Outline]]:
    found = []
    for line, row in enumerate(decode(file.read())[0].splitlines(), 1):
        numbers = numbers_in(row)
        if numbers is None and (repair := mended(row)):
            numbers = numbers_in(repair.row)
        if numbers is None or len(numbers) < 5 or not math.isfinite(sum(numbers)):
            continue
        x, y, width, height = numbers[1:5]
        points = corners(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        if len(numbers) > 6 and len(numbers) % 2 == 1 and not request.keypoints:
            points = numbers[1:]
        found.append(Outline(line, plain_float(numbers[0]), points, normalized=True))
    return dict.fromkeys(images, found)
