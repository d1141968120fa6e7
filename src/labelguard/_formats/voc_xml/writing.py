"""VOC XML. Only the bytes of class names, of clipped sides, and of the objects that are left out, change."""

from collections.abc import Iterator
from html import escape
from typing import BinaryIO
from xml.etree.ElementTree import Element

from labelguard._formats.objects import Malformed
from labelguard._formats.voc_xml.elements import line_of, parse, span_of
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
    for element in objects:
        name = element.find("name")
        if element.findtext("name") in change.left_out or not change.dropped.isdisjoint(lines_of(element)):
            output.write(content[done : span_of(element)[0]])
            done = _end_of(element, content, encoding)
        elif name is not None:
            for (start, end), tag, text in sorted(_new_texts(element, name, change)):
                # Character references are right in any encoding that the file may declare.
                opening = f"<{tag}>{escape(text, quote=False)}".encode(encoding, "xmlcharrefreplace")
                output.write(content[done:start] + opening)
                done = end
    output.write(content[done:])


def _new_texts(element: Element, name: Element, change: Change) -> Iterator[tuple[tuple[int, int], str, str]]:
    """Yield each part of an object that changes: its span, its tag and its new text."""
    old = name.text or ""
    if (new := change.table.get(old, old)) != old:
        yield span_of(name), "name", str(new)
    for tag, side in zip(SIDES, change.tidying.clipped.get(line_of(name), ())):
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


def lines_of(element: Element) -> set[int]:
    """Return the lines at which an element and those inside it start."""
    return set(map(line_of, element.iter()))


def object_at(file: BinaryIO, line: Value) -> int | None:
    """Return the line by which facts know the object at a line, unless that is not one object's alone."""
    try:
        objects = parse(file.read()).findall("object")
    except Malformed:
        return None
    lines = list(map(lines_of, objects))
    places = [
        line_of(next(one.iterfind("name"), one))
        for one, its_lines in zip(objects, lines)
        if line in its_lines
    ]
    if len(places) != 1 or sum(places[0] in its_lines for its_lines in lines) != 1:
        return None
    return places[0]


def _name_encoding(content: bytes) -> str:
    """Return the encoding to write names in. ASCII fits every encoding of single bytes."""
    if content.startswith((b"\xff\xfe", b"<\0")):
        return "utf-16-le"
    return "utf-16-be" if content.startswith((b"\xfe\xff", b"\0<")) else "ascii"
