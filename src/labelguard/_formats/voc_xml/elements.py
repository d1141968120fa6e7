"""Parses VOC's XML with expat, which can refuse entities and tells where each element lies.

An element's attributes hold its place, and none of those that the file gives it.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from labelguard._formats.objects import MAX_DEPTH, Malformed
from labelguard._model.request import TooLarge
from labelguard._model.value_map import Value


def line_of(element: Element) -> int:
    return cast(int, element.get("line"))


def places_of(objects: Sequence[Element]) -> list[Value]:
    """Return the line of each object's name. Where that is shared, as on one long line, add its number."""
    names = (one.find("name") for one in objects)
    lines = [line_of(one if name is None else name) for one, name in zip(objects, names)]
    if len(set(lines)) == len(lines):
        return list(lines)
    uses = Counter(lines)
    return [line if uses[line] == 1 else f"{line}#{number}" for number, line in enumerate(lines, 1)]


def span_of(element: Element) -> tuple[int, int]:
    """Return the bytes at which its opening and its closing tag start. This takes `with_spans`."""
    return cast(tuple[int, int], (element.get("start"), element.get("end")))


def parse(content: bytes, *, with_spans: bool = False) -> Element:
    """Return the <annotation> element, or raise Malformed."""
    # ElementTree, which loaders use, knows namespaces too, and stops at a prefix that is not declared.
    parser = expat.ParserCreate(namespace_separator="}")
    builder: Any = TreeBuilder()

    def start(tag: str, attributes: object) -> None:
        builder.start(tag, {"line": parser.CurrentLineNumber})

    def start_span(tag: str, attributes: object) -> None:
        builder.start(tag, {"line": parser.CurrentLineNumber, "start": parser.CurrentByteIndex})

    def end_span(tag: str) -> None:
        builder.end(tag).set("end", parser.CurrentByteIndex)

    def refuse(*details: object) -> None:
        raise Malformed("declares XML entities, which are never expanded", parser.CurrentLineNumber)

    def refuse_namespace(prefix: str | None, address: str | None) -> None:
        if address and not prefix:
            message = "has an `xmlns` attribute, under which loaders find none of its tags: remove that"
            raise Malformed(message, parser.CurrentLineNumber)

    parser.buffer_text = True
    # Each call of a Python function costs more than the parsing itself.
    parser.StartElementHandler = start_span if with_spans else start
    parser.EndElementHandler = end_span if with_spans else builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    parser.StartNamespaceDeclHandler = refuse_namespace
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        _refuse_deep_nesting(builder.close())
        raise Malformed(f"is not valid XML: {_explain(error)}", error.lineno) from None
    except (ValueError, LookupError):
        raise Malformed(
            "declares an encoding that Python's XML parser cannot read: save it as UTF-8", 1
        ) from None
    finally:
        # The parser and its handlers refer to each other, and would stay until the next collection.
        parser.StartElementHandler = parser.EndElementHandler = None
        parser.EntityDeclHandler = parser.SkippedEntityHandler = parser.StartNamespaceDeclHandler = None
    root: Element = builder.close()
    _refuse_deep_nesting(root)
    if root.tag != "annotation":
        raise Malformed(f"starts with <{root.tag}>, and a VOC file starts with <annotation>", 1)
    return root


def _explain(error: expat.ExpatError) -> str:
    said = expat.ErrorString(error.code)
    if said in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN):
        return "it ends before its closing tag"
    if said == expat.errors.XML_ERROR_INVALID_TOKEN:
        return f"column {error.offset + 1} has a bare & or <, or text that is not UTF-8"
    if said == expat.errors.XML_ERROR_UNBOUND_PREFIX:
        return "a name has a prefix, such as `xsi:`, that is not declared"
    return said


def _refuse_deep_nesting(root: Element | None) -> None:
    parents = [] if root is None else [root]
    for _ in range(MAX_DEPTH - 1):
        parents = list(filter(len, chain.from_iterable(parents)))
        if not parents:
            return
    raise TooLarge(f"is nested deeper than the limit of {MAX_DEPTH} levels")
