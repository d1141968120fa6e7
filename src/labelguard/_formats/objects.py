"""What the readers of labels with objects share."""

import io
import math
from array import array
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from labelguard._base.secrets import masked, may_hold_secret
from labelguard._model.change import Sides
from labelguard._model.facts import Category, NamedImage, ObjectFacts, as_table
from labelguard._model.flaws import Flaw
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.value_map import Value
from labelguard._storage.stand_ins import stand_in

MAX_TEXT_BYTES = 64 << 20
MAX_DEPTH = 64
PIXEL = 0.98
"""What rounding may leave of a side of one pixel."""

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")

Complaint = tuple[str, str]
"""The rule that an object breaks, and the message."""
Box = tuple[float, float, float, float]
"""The x and y of the center, the width and the height."""


class Malformed(Exception):
    """A label, or a part of it, is not written as its format says."""

    def __init__(self, message: str, line: int | None = None) -> None:
        self.message = message
        self.line = line


class Runs(NamedTuple):
    """An object's pixels as runs down the columns. The first run is background."""

    height: int
    width: int
    lengths: Sequence[float]


class Outline(NamedTuple):
    """One object, for drawing and for comparing."""

    place: Value
    stored: Value
    points: list[float]
    """x, y, x, y, ... around the object."""
    normalized: bool = False
    """The points are fractions of the image, not pixels."""
    polygons: Sequence[Sequence[float]] = ()
    """The object's parts, where `points` are only its box."""
    runs: Runs | None = None
    image: str = ""
    """In a label of many images, the name of the one that it is on."""
    further_numbers: Sequence[float] = ()
    """Those that a trainer takes besides its outline, such as keypoints."""
    details: tuple[object, ...] = ()
    """Whatever else a trainer takes from it."""
    is_skipped: bool = False
    """Loaders leave it out of training, as they do a crowd."""
    box_place: Value | None = None
    """Where its box is, if that is not at `place`."""
    is_void: bool = False
    """It marks an area to be ignored, and has no class."""
    has_box: bool = False
    """The label stores `points` as a box, which can be clipped."""
    keypoints: Sequence[float] = ()
    """x, y, x, y, ... of those that are labeled."""

    @property
    def is_box(self) -> bool:
        """True if the label gives no more of the object's shape than an upright rectangle."""
        if self.runs:
            return False
        shapes = self.polygons or [self.points]
        return all(map(_is_rectangle, shapes))

    @property
    def beyond_box(self) -> tuple[object, ...]:
        """All that a trainer takes from it besides its class and a plain box, for comparing."""
        parts = [list(part) for part in self.polygons if not _traces_box(part, self.points)]
        own_points = None if self.has_box else self.points
        return own_points, parts, self.runs, list(self.further_numbers), self.details, self.is_skipped


def _traces_box(shape: Sequence[float], box: Sequence[float]) -> bool:
    """True if a polygon only goes around the box, as those do that converters make up."""
    xs, ys = shape[0::2], shape[1::2]
    is_upright = all(xs[i - 1] == xs[i] or ys[i - 1] == ys[i] for i in range(len(ys)))
    # Polygons are kept in single precision.
    meets = (math.isclose(ours, its, rel_tol=1e-6) for ours, its in zip(sides_of(shape), sides_of(box)))
    return is_upright and _is_rectangle(shape) and all(meets)


def _is_rectangle(shape: Sequence[float]) -> bool:
    xs, ys = shape[0::2], shape[1::2]
    width, height = len(set(xs)), len(set(ys))
    return width <= 2 and height <= 2 and len(set(zip(xs, ys))) == width * height


def corners(left: float, top: float, right: float, bottom: float) -> list[float]:
    return [left, top, right, top, right, bottom, left, bottom]


def whole_image(stored: Value, place: Value = 0, image: str = "") -> Outline:
    """Return the class of an image as an object that fills it."""
    return Outline(place, stored, corners(0, 0, 1, 1), normalized=True, image=image)


def sides_of(points: Sequence[float]) -> Sides:
    xs, ys = points[0::2], points[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def area_of(sides: Sides) -> float:
    left, top, right, bottom = sides
    return max(right - left, 0) * max(bottom - top, 0)


def box_around(points: Sequence[float]) -> Box:
    return box_with(*sides_of(points))


def box_with(left: float, top: float, right: float, bottom: float) -> Box:
    return (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


def overshoot(sides: Sides, size: tuple[int, ...]) -> float:
    """Return how far a box leaves its image. `size` is the image's height and width, if they are known."""
    left, top, right, bottom = sides
    if size and size[0] > 0 and size[1] > 0:
        return max(-left, -top, right - size[1], bottom - size[0])
    return max(-left, -top)


def judge_size(width: float, height: float) -> Complaint | None:
    """Return a complaint if a side of a box, in pixels, is shorter than one."""
    if width >= PIXEL and height >= PIXEL:
        return None
    return "tiny-box", f"has a box of {width:.3g} by {height:.3g} pixels"


def read_all(file: BinaryIO, request: Request, limit: int = MAX_TEXT_BYTES) -> bytes:
    """Return a label's bytes, unless it is too large or only stands in for the real file."""
    size = file.seek(0, io.SEEK_END)
    if size > limit:
        raise TooLarge(f"has {size:,} bytes, and the limit for this kind of label is {limit >> 20:,} MiB")
    request.reserve(3 * size)
    file.seek(0)
    content = file.read()
    if reason := stand_in(content[:512]):
        raise Unreadable(reason)
    return content


def check_json_depth(content: bytes) -> None:
    """Raise TooLarge for JSON that is nested so deeply that it could overflow a parser's stack."""
    if b"\\" in content:
        content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = content.translate(_ONE_BRACKET, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    # Each round takes away the innermost level.
    for _ in range(MAX_DEPTH):
        brackets = brackets.replace(b"[]", b"")
        if not brackets:
            return
    if b"[]" in brackets or b"[" * MAX_DEPTH in brackets:
        raise TooLarge(f"is nested deeper than the limit of {MAX_DEPTH} levels")


def _with_masked_name(image: NamedImage) -> NamedImage:
    return image._replace(name=masked(image.name)) if may_hold_secret(image.name) else image


class Collector:
    """Gathers one file's objects and flaws."""

    def __init__(self) -> None:
        self.flaws: list[Flaw] = []
        self._columns: dict[Value, int] = {}
        self._counts: list[int] = []
        self._objects = array("q")
        self._places: list[Value] = []
        self.checksums = array("I")
        self.skipped: list[str] = []
        """For each object that loaders leave out of training, the reason."""
        self.outlines = 0
        self.blank_poses = 0
        self.corner_misfits: list[int] = []

    def add(self, stored: Value, place: Value, mark: int) -> None:
        """Count one object of the class `stored`."""
        column = self._columns.get(stored)
        if column is None:
            column = self._columns[stored] = len(self._counts)
            self._counts.append(0)
        self._counts[column] += 1
        self._objects.append(column)
        self._objects.append(mark)
        self._places.append(place)

    def flaw(
        self,
        rule: str,
        message: str,
        known_by: str = "",
        *,
        line: int | None = None,
        annotation_id: Value | None = None,
        image: int = 0,
        mendable: bool = False,
        identity: str = "",
        is_fatal: bool = False,
    ) -> None:
        """Record a flaw. `known_by` identifies it in a baseline when lines move.

        Where `known_by` could be another fault's too, `identity` takes its place in newer baselines.
        """
        offenders = (known_by,) if known_by else ()
        exact = (identity,) if identity else ()
        self.flaws.append(
            Flaw(
                None,
                message,
                line,
                rule,
                offenders,
                annotation_id,
                image,
                mendable,
                identity=exact,
                is_fatal=is_fatal,
            )
        )

    def facts(
        self,
        shape: tuple[int, ...] = (),
        images: tuple[NamedImage, ...] = (),
        categories: tuple[Category, ...] = (),
    ) -> ObjectFacts:
        return ObjectFacts(
            shape=shape,
            dtype="text",
            channels=1,
            file_type="text",
            stored=tuple(self._columns),
            table=as_table(self._counts),
            object_bytes=self._objects.tobytes(),
            places=tuple(self._places),
            flaws=tuple(self.flaws),
            images=tuple(map(_with_masked_name, images)),
            categories=categories,
            checksum_bytes=self.checksums.tobytes(),
            skipped=len(self.skipped),
            outlines=self.outlines,
            blank_poses=self.blank_poses,
            skip_reasons=tuple(dict.fromkeys(self.skipped)),
            corner_misfits=tuple(self.corner_misfits),
        )
