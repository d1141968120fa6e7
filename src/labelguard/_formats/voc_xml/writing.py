"""VOC XML. Only the bytes of class names, of clipped sides, and of the objects that are left out, change."""

from collections.abc import Iterator
from html import escape
from typing import BinaryIO

from labelguard._formats.objects import Malformed
from labelguard._formats.voc_xml.reading import SIDES, Element, parse
from labelguard._model.change import Change
from labelguard._model.request import Unreadable
from labelguard._model.value_map import Value


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    content, done = original.read(), 0
    encoding = _name_encoding(content)
    try:
        objects = parse(content).children.get("object", ())
    except Malformed:
        raise Unreadable("has changed since it was checked") from None
    for element in objects:
        name = element.first("name")
        if (name and name.text in change.left_out) or not change.dropped.isdisjoint(lines_of(element)):
            output.write(content[done : element.start])
            done = _end_of(element, content, encoding)
        elif name:
            for tag, child, text in sorted(_new_texts(element, name, change), key=lambda new: new[1].start):
                # Character references are right in any encoding that the file may declare.
                opening = f"<{tag}>{escape(text, quote=False)}".encode(encoding, "xmlcharrefreplace")
                output.write(content[done : child.start] + opening)
                done = child.end
    output.write(content[done:])


def _new_texts(element: Element, name: Element, change: Change) -> Iterator[tuple[str, Element, str]]:
    """Yield each part of an object that changes: its tag, its element and its new text."""
    if (new := change.table.get(name.text, name.text)) != name.text:
        yield "name", name, str(new)
    for tag, side in zip(SIDES, change.tidying.clipped.get(name.line, ())):
        if (child := element.first("bndbox", tag)) and float(child.text) != side:
            # VOC counts pixels from 1, and loaders subtract that.
            yield tag, child, str(max(int(side), 1))


def _end_of(element: Element, content: bytes, encoding: str) -> int:
    """Return the byte after an element. For `<object/>`, the parser's end is that already."""
    closing = ">".encode(encoding)
    if not content.startswith("</object".encode(encoding), element.end):
        return element.end
    return content.index(closing, element.end) + len(closing)


def lines_of(element: Element) -> set[int]:
    """Return the lines at which an element and those inside it start."""
    inner = (child for children in element.children.values() for child in children)
    return {element.line}.union(*map(lines_of, inner))


def object_at(file: BinaryIO, line: Value) -> int | None:
    """Return the line by which facts know the object at a line, unless that is not one object's alone."""
    try:
        objects = parse(file.read()).children.get("object", ())
    except Malformed:
        return None
    lines = list(map(lines_of, objects))
    places = [(one.first("name") or one).line for one, its_lines in zip(objects, lines) if line in its_lines]
    if len(places) != 1 or sum(places[0] in its_lines for its_lines in lines) != 1:
        return None
    return places[0]


def _name_encoding(content: bytes) -> str:
    """Return the encoding to write names in. ASCII fits every encoding of single bytes."""
    if content.startswith((b"\xff\xfe", b"<\0")):
        return "utf-16-le"
    return "utf-16-be" if content.startswith((b"\xfe\xff", b"\0<")) else "ascii"
