"""YOLO and Darknet rows: boxes, polygons, oriented boxes and keypoints."""

import math
import re
import zlib
from collections.abc import Collection
from typing import BinaryIO

from labelguard._base.text import label_encoding
from labelguard._formats.objects import Collector, Outline, corners, read_all
from labelguard._model.facts import MALFORMED, POLYGON, ROW_FLAG_BITS, Flaw, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.value_map import plain_float

SLACK = 0.01
_LOW, _HIGH = -SLACK, 1 + SLACK + 1e-9
_SEPARATORS = re.compile(r"\s*[,;\uff0c]\s*")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")

_Fault = tuple[str, str]


def decode(content: bytes) -> tuple[str, str]:
    encoding = label_encoding(content)
    if encoding == "utf-8" and b"\0" in content[:512]:
        raise Unreadable("is not a text file")
    return content.decode(
        encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace"
    ), encoding


def numbers_in(row: str) -> list[float] | None:
    try:
        return list(map(float, row.split()))
    except ValueError:
        return None


def mended(row: str) -> tuple[str, str] | None:
    """The row with its separators put right, and what was wrong with them."""
    with_points = _DECIMAL_COMMA.sub(".", row)
    attempts = [(with_points, "decimal commas")]
    if ";" in row:
        attempts.append((with_points.replace(";", " "), "semicolons between its fields"))
    attempts.append((_SEPARATORS.sub(" ", row), "commas between its fields"))
    for attempt, slip in attempts:
        numbers = numbers_in(attempt)
        # In 0,0,5,0,5,0,2,0,2 nobody can tell which commas part the fields.
        if numbers and len(numbers) >= 5 and (slip[0] != "c" or len(numbers) == 5 or "." in row):
            return attempt, slip
    return None


def measure(file: BinaryIO, request: Request) -> ObjectFacts:
    text, encoding = decode(read_all(file, request))
    found = Collector()
    if encoding == "utf-8-sig":
        found.flaws.append(Flaw("byte-order-mark", 1, "starts with a byte-order mark"))
    elif encoding != "utf-8":
        found.flaws.append(
            Flaw("malformed", 1, "is saved as UTF-16, and trainers read UTF-8", "UTF-16", mendable=True)
        )
    seen: dict[tuple[float, ...], int] = {}
    for line, row in enumerate(text.splitlines(), 1):
        numbers = numbers_in(row)
        if numbers == []:
            continue
        repair = None if numbers else mended(row)
        fault = _judge(numbers, request.keypoints) if numbers else ("malformed", _slip(row, repair))
        content = " ".join(row.split()).encode(errors="backslashreplace")
        if numbers and not fault and (twin := seen.setdefault(tuple(numbers), line)) != line:
            fault = "duplicate-row", f"repeats line {twin}"
        if fault:
            found.flaws.append(
                Flaw(fault[0], line, fault[1], content[:200].decode(errors="ignore"), bool(repair))
            )
        if first := numbers or numbers_in(repair[0] if repair else row.split()[0]):
            flags = (
                MALFORMED
                if fault and fault[0] == "malformed"
                else POLYGON * (len(first) > 5 and not request.keypoints)
            )
            found.add(plain_float(first[0]), line, zlib.crc32(content) << ROW_FLAG_BITS | flags)
    return found.facts("YOLO")


def _slip(row: str, repair: tuple[str, str] | None) -> str:
    if repair:
        return f"has {repair[1]}, and trainers need decimal points and spaces"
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


def _judge(numbers: list[float], keypoints: tuple[int, int] | None) -> _Fault | None:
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


def _unnormalized(coordinates: list[float]) -> _Fault | None:
    if min(coordinates) >= _LOW and max(coordinates) <= _HIGH:
        return None
    worst = max(coordinates, key=lambda value: abs(value - 0.5))
    hint = ": these look like pixels, so divide by the image's width and height" if worst > 2 else ""
    return "not-normalized", f"has the coordinate {worst:g}, outside 0 to 1{hint}"


def _judge_box(x: float, y: float, width: float, height: float) -> _Fault | None:
    if width <= 0 or height <= 0:
        return (
            "bad-box",
            f"has a {'width' if width <= 0 else 'height'} of {width if width <= 0 else height:g}",
        )
    if (beyond := max(abs(x - 0.5) + width / 2, abs(y - 0.5) + height / 2) - 0.5) <= SLACK + 1e-9:
        return _unnormalized([width, height]) if max(width, height) > 1 else None
    return _unnormalized([x, y, width, height]) or (
        "out-of-bounds",
        f"leaves the image by {beyond:.1%} of its size",
    )


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> dict[str, list[Outline]]:
    found = []
    for line, row in enumerate(decode(file.read())[0].splitlines(), 1):
        numbers = numbers_in(row) or numbers_in((mended(row) or ("",))[0]) or []
        if len(numbers) >= 5 and math.isfinite(sum(numbers)):
            x, y, width, height = numbers[1:5]
            box = corners(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            is_polygon = len(numbers) > 6 and len(numbers) % 2 and not request.keypoints
            found.append(Outline(line, plain_float(numbers[0]), numbers[1:] if is_polygon else box))
    return dict.fromkeys(images, found)
