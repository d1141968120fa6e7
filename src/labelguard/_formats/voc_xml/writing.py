"""VOC XML. Only the bytes of class names, of clipped sides, and of the objects that are left out, change."""

from collections.abc import Iterator
from html import escape
from typing import BinaryIO
from xml.etree.ElementTree import Element

from labelguard._formats.objects import Malformed
from labelguard._formats.voc_xml.elements import line_of, parse, places_of, span_of
from labelguard._formats.voc_xml.reading import SIDES
from labelguard._model.change import Change
from labelguard._model.request import Unreadable
from labelguard._model.value_map import Value


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    content, done = original.read(), 0
    encoding = _name_encoding(content)
    try:
        objects = parse(content, with_spans=True).findall("object")
    except Malformed:
        raise Unreadable("has changed since it was checked") from None
    for element, place in zip(objects, places_of(objects)):
        name = element.find("name")
        if element.findtext("name") in change.left_out or place in change.dropped:
            output.write(content[done : span_of(element)[0]])
            done = _end_of(element, content, encoding)
        elif name is not None:
            for (start, end), tag, text in sorted(_new_texts(element, name, place, change)):
                # Character references are right in any encoding that the file may declare.
                opening = f"<{tag}>{escape(text, quote=False)}".encode(encoding, "xmlcharrefreplace")
                output.write(content[done:start] + opening)
                done = end
    output.write(content[done:])


def _new_texts(
    element: Element, name: Element, place: Value, change: Change
) -> Iterator[tuple[tuple[int, int], str, str]]:
    """Yield each part of an object that changes: its span, its tag and its new text."""
    old = name.text or ""
    if (new := change.table.get(old, old)) != old:
        yield span_of(name), "name", str(new)
    for tag, side in zip(SIDES, change.tidying.clipped.get(place, ())):
        child = element.find(f"bndbox[1]/{tag}")
        if child is not None and float(child.text or "") != side:
            # VOC counts pixels from 1, and loaders subtract that.
            yield span_of(child), tag, str(max(int(side), 1))


def _end_of(element: Element, content: bytes, encoding: str) -> int:
    """Return the byte after an element. For `<object/>`, the parser's end is that already."""
    closing = ">".encode(encoding)
    _, end = span_of(element)
    if not content.startswith("</object".encode(encoding), end):
        return end
    return content.index(closing, end) + len(closing)


def object_at(file: BinaryIO, line: Value) -> Value | None:
    """Return the place by which facts know the object at a line, unless that is not one object's alone."""
    try:
        objects = parse(file.read()).findall("object")
    except Malformed:
        return None
    places = [
        place
        for one, place in zip(objects, places_of(objects))
        if line == place or any(line == line_of(part) for part in one.iter())
    ]
    return places[0] if len(places) == 1 else None


def _name_encoding(content: bytes) -> str:
    """Return the encoding to write names in. ASCII fits every encoding of single bytes."""
    if content.startswith((b"\xff\xfe", b"<\0")):
        return "utf-16-le"
    return "utf-16-be" if content.startswith((b"\xfe\xff", b"\0<")) else "ascii"
