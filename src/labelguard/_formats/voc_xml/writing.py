"""VOC XML. Only the bytes of class names change."""

from html import escape
from typing import BinaryIO

from labelguard._formats.voc_xml.reading import Malformed, parse
from labelguard._model.change import Change
from labelguard._model.request import Unreadable


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    content, done = original.read(), 0
    encoding = _name_encoding(content)
    try:
        objects = parse(content).children.get("object", ())
    except Malformed:
        raise Unreadable("has changed since it was checked") from None
    for name in filter(None, (element.first("name") for element in objects)):
        if (new := change.table.get(name.text, name.text)) != name.text:
            # Character references are right in any encoding that the file may declare.
            opening = f"<name>{escape(str(new), quote=False)}".encode(encoding, "xmlcharrefreplace")
            output.write(content[done : name.start] + opening)
            done = name.end
    output.write(content[done:])


def _name_encoding(content: bytes) -> str:
    """Return the encoding to write names in. ASCII fits every encoding of single bytes."""
    if content.startswith((b"\xff\xfe", b"<\0")):
        return "utf-16-le"
    return "utf-16-be" if content.startswith((b"\xfe\xff", b"\0<")) else "ascii"
