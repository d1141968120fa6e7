"""Reads the objects of PASCAL VOC's XML."""

import math
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from labelguard._base.secrets import masked
from labelguard._base.wording import dimensions
from labelguard._formats.objects import (
    Collector,
    Complaint,
    Malformed,
    Outline,
    box_with,
    corners,
    judge_size,
    overshoot,
    read_all,
)
from labelguard._formats.overlapping_boxes import judge_overlaps
from labelguard._formats.voc_xml.elements import line_of, parse, places_of
from labelguard._model.facts import ROW_FLAG_BITS, NamedImage, ObjectFacts
from labelguard._model.flaws import checksum
from labelguard._model.request import Request, Unreadable
from labelguard._model.value_map import Value

SIDES = ("xmin", "ymin", "xmax", "ymax")
_LENGTHS = ("height", "width")


def _numbers(parent: Element, group: str, tags: tuple[str, ...]) -> list[float]:
    """Return the numbers under these tags in a child of the parent, or raise Malformed."""
    holder = parent.find(group)
    if holder is None:
        raise Malformed(f"has no <{group}>", line_of(parent))
    numbers = []
    for tag in tags:
        try:
            number = float(holder.findtext(tag, ""))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise _no_number(parent, holder, tag)
        numbers.append(number)
    return numbers


def _no_number(parent: Element, holder: Element, tag: str) -> Malformed:
    element = holder.find(tag)
    if element is None:
        return Malformed(f"has no <{tag}>", line_of(parent))
    text = element.text or ""
    slip = "which has a decimal comma" if "," in text else "which is no number"
    return Malformed(f"has `{masked(text.strip())[:40]}` in <{tag}>, {slip}", line_of(element))


def _size(root: Element, found: Collector) -> tuple[int, ...]:
    """Return the height and width that the file gives its image, or nothing."""
    size = root.find("size")
    if size is None:
        message = (
            "has no <size>, which Detectron2 and converters to YOLO need, and by which boxes are checked"
        )
        found.flaw("annotation-field", message, "no size", line=line_of(root))
        return ()
    try:
        sides = _numbers(root, "size", _LENGTHS)
    except Malformed as error:
        found.flaw("malformed", error.message, line=error.line, identity=f"size {_checksum(size)}")
        return ()
    for tag in _LENGTHS:
        text = size.findtext(tag, "").strip()
        if not text.lstrip("+-").isdecimal():
            message = f"has `{text[:40]}` in <{tag}>, which loaders read with int(): write a whole number"
            found.flaw("annotation-field", message, "size no integer", line=line_of(size), is_fatal=True)
            break
    return tuple(map(round, sides))


def read(file: BinaryIO, request: Request) -> ObjectFacts:
    content = read_all(file, request)
    if not content:
        raise Unreadable("is empty (0 bytes)")
    found = Collector()
    try:
        root = parse(content)
    except Malformed as error:
        # Nothing in such a file is checked, so a baseline must not hide it once it has changed.
        identity = f"file {checksum(content.split())}"
        found.flaw("malformed", error.message, line=error.line, identity=identity)
        return found.facts()
    size = _size(root, found)
    sound: list[tuple[Element, Value, list[float]]] = []
    objects = root.findall("object")
    for element, place in zip(objects, places_of(objects)):
        name = element.find("name")
        try:
            if name is None or not name.text or name.text.isspace():
                raise Malformed("has an <object> with no <name>", line_of(element))
            box = _sides(element)
        except Malformed as error:
            found.flaw(
                "malformed",
                error.message,
                error.message,
                line=error.line,
                annotation_id=_beyond_line(place),
                identity=f"object {_checksum(element)}",
            )
            continue
        row = _row(name.text, box)
        found.add(name.text, place, zlib.crc32(row.encode()) << ROW_FLAG_BITS)
        if _is_difficult(element, row, found):
            found.skipped.append("is marked as <difficult>")
        if complaint := _judge(box, size):
            _report(found, element, place, complaint, size)
        if not complaint or complaint[0] != "bad-box":
            sound.append((element, place, box))
    boxes = [box_with(*box) for _, _, box in sound]
    for i, complaint in judge_overlaps(boxes, lambda i: _outline(*sound[i][:2]), "the object on line"):
        element, place, _ = sound[i]
        _report(found, element, place, complaint, size)
    # Counting the tags spares nearly every file a walk through all its elements.
    if not objects or not content.count(b"<object") == content.count(b"<bndbox") == len(objects):
        for element, message in _unread(root):
            found.flaw("malformed", message, f"unread {_checksum(element)}", line=line_of(element))
    without_difficult = sum(element.find("difficult") is None for element in objects)
    return replace(found.facts(size, _named_image(root, size)), without_difficult=without_difficult)


def _row(name: str, box: list[float]) -> str:
    """Return the words by which a baseline knows an object."""
    left, top, right, bottom = box
    return f"{name} {left:g} {top:g} {right:g} {bottom:g}"


def _beyond_line(place: Value) -> Value | None:
    """Return an object's place for a finding to carry, unless its line says it all."""
    return place if isinstance(place, str) else None


def _report(
    found: Collector, element: Element, place: Value, complaint: Complaint, size: tuple[int, ...]
) -> None:
    """Record a flaw of an object that has a name and a box."""
    row = _row(element.findtext("name", ""), _sides(element))
    line = line_of(element.findall("bndbox")[0])
    identity = f"{row} in {dimensions(size)}" if size else row
    found.flaw(*complaint, row, line=line, annotation_id=_beyond_line(place), identity=identity)


def _sides(element: Element) -> list[float]:
    return _numbers(element, "bndbox", SIDES)


def _is_difficult(element: Element, row: str, found: Collector) -> bool:
    """True if an object is marked as difficult. A mark that is no integer is recorded as a flaw."""
    difficult = element.find("difficult")
    if difficult is None:
        return False
    text = difficult.text or ""
    try:
        return int(text) != 0
    except ValueError:
        mark = masked(text.strip())[:40]
        held = f"`{mark}`" if mark else "nothing"
        message = f"has {held} in <difficult>, which loaders read with int(): write 0 or 1"
        found.flaw("malformed", message, f"{row} difficult {mark}", line=line_of(difficult))
        return False


def _checksum(element: Element | None) -> str:
    """Return a checksum of all that an element holds, without its layout."""
    if element is None:
        return ""
    children = [(tag, list(map(_checksum, elements))) for tag, elements in _by_tag(element).items()]
    return checksum(((element.text or "").strip(), children))


def _by_tag(parent: Element) -> dict[str, list[Element]]:
    children: dict[str, list[Element]] = {}
    for child in parent:
        children.setdefault(child.tag, []).append(child)
    return children


def _named_image(root: Element, size: tuple[int, ...]) -> tuple[NamedImage, ...]:
    filename = root.findtext("filename", "").strip()
    if not filename:
        return ()
    height, width = size or (0, 0)
    return (NamedImage(filename, height, width),)


def _unread(parent: Element, path: tuple[str, ...] = ()) -> Iterator[tuple[Element, str]]:
    """Yield the objects and boxes that lie where loaders do not look, each with its message."""
    inside = f"<{path[-1] if path else 'annotation'}>"
    for tag, elements in _by_tag(parent).items():
        for number, element in enumerate(elements):
            if tag == "object" and path:
                yield (
                    element,
                    f"has an <object> inside {inside}, and loaders read only those right under <annotation>",
                )
            elif tag == "bndbox" and path[:1] != ("object",):
                yield element, f"has a <bndbox> inside {inside}, and loaders read only those of an <object>"
            elif tag == "bndbox" and number and path == ("object",):
                yield element, "has a further <bndbox> in one <object>, and loaders read only the first"
            else:
                yield from _unread(element, (*path, tag))


def _judge(box: list[float], size: tuple[int, ...]) -> Complaint | None:
    left, top, right, bottom = box
    if right <= left:
        return "bad-box", f"has a box with a width of {right - left:g}: xmin is {left:g}, xmax is {right:g}"
    if bottom <= top:
        return "bad-box", f"has a box with a height of {bottom - top:g}: ymin is {top:g}, ymax is {bottom:g}"
    if right <= 1 and bottom <= 1 and right - left < 1:
        return "bad-box", "has a box within the first pixel: VOC takes pixels, not fractions of the image"
    beyond = overshoot((left, top, right, bottom), size)
    if beyond > 1:
        return "out-of-bounds", f"has a box that leaves the image by {beyond:g} pixels"
    return judge_size(right - left, bottom - top)


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> Iterator[Outline]:
    with suppress(Malformed):
        objects = parse(file.read()).findall("object")
        for element, place in zip(objects, places_of(objects)):
            with suppress(Malformed):
                if element.find("name") is not None:
                    yield _outline(element, place)


def _outline(element: Element, place: Value) -> Outline:
    """Return the outline of an object that has a name, or raise Malformed."""
    name, box = element.findall("name")[0], corners(*_sides(element))
    return Outline(
        place,
        name.text or "",
        box,
        is_skipped=_is_difficult(element, "", Collector()),
        box_place=_beyond_line(place) or line_of(element.findall("bndbox")[0]),
        has_box=True,
    )
