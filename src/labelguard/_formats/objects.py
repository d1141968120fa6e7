"""Detection labels. Each format's module has `measure`, for its facts, and `outlines`, for pictures."""

import io
from array import array
from typing import BinaryIO, NamedTuple

from labelguard._model.facts import Flaw, ObjectFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.value_map import Value
from labelguard._storage.stand_ins import stand_in

MAX_TEXT_BYTES = 64 << 20
MAX_DEPTH = 64


class Outline(NamedTuple):
    place: Value
    stored: Value
    points: list[float]
    """x, y, x, y, ... around the object, in pixels or as fractions of the image."""


def corners(left: float, top: float, right: float, bottom: float) -> list[float]:
    return [left, top, right, top, right, bottom, left, bottom]


def read_all(file: BinaryIO, request: Request, limit: int = MAX_TEXT_BYTES) -> bytes:
    if (size := file.seek(0, io.SEEK_END)) > limit:
        raise TooLarge(f"has {size:,} bytes, and the limit for this kind of label is {limit >> 20:,} MiB")
    request.reserve(3 * size)
    file.seek(0)
    content = file.read()
    if reason := stand_in(content[:512]):
        raise Unreadable(reason)
    return content


class Collector:
    """Gathers one file's objects and flaws."""

    def __init__(self) -> None:
        self.flaws: list[Flaw] = []
        self._columns: dict[Value, int] = {}
        self._counts, self._objects = array("q"), array("q")
        self._places: list[Value] = []

    def add(self, stored: Value, place: Value, mark: int) -> None:
        column = self._columns.setdefault(stored, len(self._columns))
        if column == len(self._counts):
            self._counts.append(0)
        self._counts[column] += 1
        self._objects.extend((column, mark))
        self._places.append(place)

    def facts(self, file_type: str, shape: tuple[int, ...] = ()) -> ObjectFacts:
        stored, counts = tuple(self._columns), self._counts.tobytes()
        return ObjectFacts(
            shape,
            "text",
            1,
            file_type,
            stored,
            counts,
            b"",
            object_bytes=self._objects.tobytes(),
            places=tuple(self._places),
            flaws=tuple(self.flaws),
        )
