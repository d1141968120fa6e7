"""The fast path for a label of sound boxes. It gives the same facts as `read`, or leaves the file to that."""

import zlib
from array import array

from labelguard._formats.objects import Box, Collector
from labelguard._formats.overlapping_boxes import close_pairs
from labelguard._formats.yolo.geometry import CORNER, HIGH
from labelguard._formats.yolo.odd_rows import judge_pixels
from labelguard._formats.yolo.reading import report_row
from labelguard._model.facts import ROW_FLAG_BITS, ObjectFacts, as_table
from labelguard._model.flaws import Flaw
from labelguard._model.request import Request

_ROUNDING = 0.01
_CHARACTERS = b"0123456789. \r\n"


def read_plain(content: bytes, request: Request) -> ObjectFacts | None:
    """Return the facts of a label whose rows are each an integer and a box that lies within the image."""
    if request.keypoints or content.translate(None, _CHARACTERS):
        return None
    columns: dict[int, int] = {}
    counts: list[int] = []
    objects: list[int] = []
    boxes = []
    no_corner_and_size = no_two_corners = 0
    heights, widths = [1.0], [1.0]
    rows = content.splitlines()
    for row in rows:
        try:
            first, second, third, fourth, fifth = row.split(b" ")
            class_id = int(first)
            x, y, width, height = float(second), float(third), float(fourth), float(fifth)
        except ValueError:
            return None
        # Rounding may put a side a hair outside. All that is further out is for `read` to judge.
        if not (0 < width <= 2 * x + _ROUNDING and 0 < height <= 2 * y + _ROUNDING):
            return None
        if 2 * x + width > 2 + _ROUNDING or 2 * y + height > 2 + _ROUNDING or not (0 < x < 1 and 0 < y < 1):
            return None
        if len(first) > 9 or x + y <= 2 * CORNER or width > 1 or height > 1:
            return None
        boxes.append((x, y, width, height))
        heights.append(height)
        widths.append(width)
        column = columns.setdefault(class_id, len(counts))
        if column == len(counts):
            counts.append(0)
        counts[column] += 1
        objects += column, zlib.crc32(row) << ROW_FLAG_BITS
        no_corner_and_size += x + width > HIGH or y + height > HIGH
        no_two_corners += width <= x or height <= y
    if any(close_pairs(boxes)):
        return None
    return ObjectFacts(
        (),
        "text",
        1,
        "text",
        tuple(columns),
        as_table(counts),
        object_bytes=array("q", objects).tobytes(),
        places=tuple(range(1, len(boxes) + 1)),
        flaws=_tiny_boxes(rows, boxes, request.image_shape) if request.image_shape else (),
        corner_misfits=(no_corner_and_size, no_two_corners),
        least_sides=(min(heights), min(widths)),
        row_kinds=(len(boxes), 0, 0),
    )


def _tiny_boxes(rows: list[bytes], boxes: list[Box], image_shape: tuple[int, ...]) -> tuple[Flaw, ...]:
    found = Collector()
    for line, (row, box) in enumerate(zip(rows, boxes), 1):
        if complaint := judge_pixels(box, image_shape):
            report_row(found, complaint, row, line)
    return tuple(found.flaws)
