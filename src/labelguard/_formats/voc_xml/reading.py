"""PASCAL VOC's XML, read with expat, which gives line numbers and can refuse entities."""

import math
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO
from xml.parsers import expat

from msgspec import Struct
from msgspec.structs import replace

from labelguard._base.secrets import masked
from labelguard._base.wording import dimensions
from labelguard._formats.objects import (
    MAX_DEPTH,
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
from labelguard._model.facts import ROW_FLAG_BITS, NamedImage, ObjectFacts
from labelguard._model.flaws import checksum
from labelguard._model.request import Request, TooLarge, Unreadable

SIDES = ("xmin", "ymin", "xmax", "ymax")


class Element(Struct, gc=False):
    """An XML element, with its place in the file."""

    line: int
    start: int
    end: int = 0
    """The byte at which its closing tag starts."""
    text: str = ""
    children: dict[str, list["Element"]] = {}

    def first(self, *tags: str) -> "Element | None":
        """Return the first child with the first tag, of that the first with the next, and so on."""
        element = self
        for tag in tags:
            if tag not in element.children:
                return None
            element = element.children[tag][0]
        return element


def parse(content: bytes) -> Element:
    """Return the <annotation> element, or raise Malformed."""
    parser, stack = expat.ParserCreate(), [Element(1, 0)]

    def start(tag: str, attributes: object) -> None:
        if len(stack) > MAX_DEPTH:
            raise TooLarge(f"is nested deeper than the limit of {MAX_DEPTH} levels")
        element = Element(parser.CurrentLineNumber, parser.CurrentByteIndex)
        stack[-1].children.setdefault(tag, []).append(element)
        stack.append(element)

    def end(tag: str) -> None:
        stack.pop().end = parser.CurrentByteIndex

    def text(data: str) -> None:
        if not stack[-1].children:
            stack[-1].text += data

    def refuse(*details: object) -> None:
        raise Malformed("declares XML entities, which are never expanded", parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise Malformed(f"is not valid XML: {_explain(error)}", error.lineno) from None
    except (ValueError, LookupError):
        raise Malformed(
            "declares an encoding that Python's XML parser cannot read: save it as UTF-8", 1
        ) from None
    finally:
        # The parser and its handlers refer to each other, and would stay until the next collection.
        parser.StartElementHandler = parser.EndElementHandler = None
        parser.EntityDeclHandler = parser.SkippedEntityHandler = None
    if (root := stack[0].first("annotation")) is None:
        raise Malformed(
            f"starts with <{next(iter(stack[0].children))}>, and a VOC file starts with <annotation>", 1
        )
    return root


def _explain(error: expat.ExpatError) -> str:
    said = expat.ErrorString(error.code)
    if said in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN):
        return "it ends before its closing tag"
    if said == expat.errors.XML_ERROR_INVALID_TOKEN:
        return f"column {error.offset + 1} has a bare & or <, or text that is not UTF-8"
    return said


def _numbers(parent: Element, group: str, tags: tuple[str, ...]) -> list[float]:
    """Return the numbers under these tags in a child of the parent, or raise Malformed."""
    numbers = []
    try:
        children = parent.children[group][0].children
        for tag in tags:
            element = children[tag][0]
            if not math.isfinite(number := float(element.text)):
                raise ValueError
            numbers.append(number)
    except KeyError as missing:
        raise Malformed(f"has no <{missing.args[0]}>", parent.line) from None
    except ValueError:
        slip = "which has a decimal comma" if "," in element.text else "which is no number"
        message = f"has `{masked(element.text.strip())[:40]}` in <{tag}>, {slip}"
        raise Malformed(message, element.line) from None
    return numbers


def _size(root: Element, found: Collector) -> tuple[int, ...]:
    """Return the height and width that the file gives its image, or nothing."""
    if not root.first("size"):
        return ()
    try:
        return tuple(map(round, _numbers(root, "size", ("height", "width"))))
    except Malformed as error:
        found.flaw(
            "malformed", error.message, line=error.line, identity=f"size {_checksum(root.first('size'))}"
        )
        return ()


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
    sound: list[tuple[Element, list[float]]] = []
    objects = root.children.get("object", ())
    for element in objects:
        name = element.first("name")
        try:
            if name is None or not name.text.strip():
                raise Malformed("has an <object> with no <name>", element.line)
            box = _sides(element)
        except Malformed as error:
            found.flaw(
                "malformed",
                error.message,
                error.message,
                line=error.line,
                identity=f"object {_checksum(element)}",
            )
            continue
        row = _row(name, box)
        found.add(name.text, name.line, zlib.crc32(row.encode()) << ROW_FLAG_BITS)
        if _is_difficult(element, row, found):
            found.skipped.append("is marked as <difficult>")
        if complaint := _judge(box, size):
            _report(found, element, complaint, size)
        if not complaint or complaint[0] != "bad-box":
            sound.append((element, box))
    boxes = [box_with(*box) for _, box in sound]
    for i, complaint in judge_overlaps(boxes, lambda i: _outline(sound[i][0]), "the object on line"):
        _report(found, sound[i][0], complaint, size)
    # Counting the tags spares nearly every file a walk through all its elements.
    if not objects or not content.count(b"<object") == content.count(b"<bndbox") == len(objects):
        for element, message in _unread(root):
            found.flaw("malformed", message, f"unread {_checksum(element)}", line=element.line)
    without_difficult = sum("difficult" not in element.children for element in objects)
    return replace(found.facts(size, _named_image(root, size)), without_difficult=without_difficult)


def _row(name: Element, box: list[float]) -> str:
    """Return the words by which a baseline knows an object."""
    left, top, right, bottom = box
    return f"{name.text} {left:g} {top:g} {right:g} {bottom:g}"


def _report(found: Collector, element: Element, complaint: Complaint, size: tuple[int, ...]) -> None:
    """Record a flaw of an object that has a name and a box."""
    row = _row(element.children["name"][0], _sides(element))
    line = element.children["bndbox"][0].line
    found.flaw(*complaint, row, line=line, identity=f"{row} in {dimensions(size)}" if size else row)


def _sides(element: Element) -> list[float]:
    return _numbers(element, "bndbox", SIDES)


def _is_difficult(element: Element, row: str, found: Collector) -> bool:
    """True if an object is marked as difficult. A mark that is no integer is recorded as a flaw."""
    difficult = element.first("difficult")
    if difficult is None:
        return False
    try:
        return int(difficult.text) != 0
    except ValueError:
        mark = masked(difficult.text.strip())[:40]
        held = f"`{mark}`" if mark else "nothing"
        message = f"has {held} in <difficult>, which loaders read with int(): write 0 or 1"
        found.flaw("malformed", message, f"{row} difficult {mark}", line=difficult.line)
        return False


def _checksum(element: Element | None) -> str:
    """Return a checksum of all that an element holds, without its layout."""
    if element is None:
        return ""
    children = [(tag, list(map(_checksum, elements))) for tag, elements in element.children.items()]
    return checksum((element.text.strip(), children))


def _named_image(root: Element, size: tuple[int, ...]) -> tuple[NamedImage, ...]:
    filename = root.first("filename")
    if filename is None or not filename.text.strip():
        return ()
    height, width = size or (0, 0)
    return (NamedImage(filename.text.strip(), height, width),)


def _unread(parent: Element, path: tuple[str, ...] = ()) -> Iterator[tuple[Element, str]]:
    """Yield the objects and boxes that lie where loaders do not look, each with its message."""
    inside = f"<{path[-1] if path else 'annotation'}>"
    for tag, elements in parent.children.items():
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
        for element in parse(file.read()).children.get("object", ()):
            with suppress(Malformed):
                if element.first("name"):
                    yield _outline(element)


def _outline(element: Element) -> Outline:
    """Return the outline of an object that has a name, or raise Malformed."""
    name, box = element.children["name"][0], corners(*_sides(element))
    return Outline(
        name.line,
        name.text,
        box,
        is_skipped=_is_difficult(element, "", Collector()),
        box_place=element.children["bndbox"][0].line,
        has_box=True,
    )
