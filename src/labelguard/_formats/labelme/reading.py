"""Reads and rewrites a LabelMe file."""

import base64
import io
import json
import math
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec

from labelguard._base.secrets import masked
from labelguard._base.text import label_encoding
from labelguard._base.wording import dimensions, encodable
from labelguard._formats.labelme.fields import refused_fields
from labelguard._formats.labelme.shapes import Shape, judge, judge_mask_size
from labelguard._formats.objects import (
    Box,
    Collector,
    Complaint,
    Malformed,
    Outline,
    box_with,
    check_json_depth,
    read_all,
)
from labelguard._formats.overlapping_boxes import judge_overlaps
from labelguard._model.change import Change
from labelguard._model.facts import ROW_FLAG_BITS, ImageFacts, NamedImage, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.readers import open_raster, reader_for

MAX_BYTES = 512 << 20
# labelme's converters give this name the ignore index, so it is no class.
IGNORED = "__ignore__"
_ROUND_BRACKETS = bytes.maketrans(b"[]", b"()")


def _loads(content: bytes) -> object:
    """Parse as labelme does. msgspec is quicker, and refuses some of what Python takes, such as NaN."""
    try:
        return msgspec.json.decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return json.loads(content)


def parse(content: bytes) -> dict[str, Any]:
    """Return the document, which has a list of `shapes`, or raise Malformed."""
    if not content:
        raise Unreadable("is empty (0 bytes)")
    check_json_depth(content)
    try:
        document = _loads(content)
    except UnicodeDecodeError:
        raise Malformed(
            "has text that is not UTF-8, as old releases wrote on Windows: save it as UTF-8"
        ) from None
    except json.JSONDecodeError as error:
        if not content.rstrip().endswith(b"}"):
            raise Malformed("is not valid JSON: it ends early, as after an interrupted save") from None
        raise Malformed(f"is not valid JSON: {error.msg}", error.lineno) from None
    except ValueError:
        raise Malformed("holds a number that is too long") from None
    if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
        raise Malformed("has no `shapes` list")
    return document


def read(file: BinaryIO, request: Request) -> ObjectFacts:
    content = read_all(file, request, MAX_BYTES)
    found = Collector()
    try:
        document = parse(content)
    except Malformed as error:
        found.flaw("malformed", error.message, error.message, line=error.line)
        return found.facts()
    if (encoding := label_encoding(content)) != "utf-8":
        how = "with a byte-order mark" if encoding == "utf-8-sig" else "as UTF-16"
        found.flaw("malformed", f"is saved {how}, and labelme reads plain UTF-8", encoding)
    size = _image_size(document, found)
    _check_shapes(document["shapes"], size, found)
    for field, (number, words) in refused_fields(document).items():
        message = f"has {words}, so labelme's newer releases refuse the file"
        found.flaw("annotation-field", message, field, annotation_id=number)
    return found.facts(size, _named_image(document, size, found))


def _named_image(document: dict[str, Any], size: tuple[int, ...], found: Collector) -> tuple[NamedImage, ...]:
    if "imageData" not in document:
        found.flaw("malformed", "has no `imageData`, which labelme needs even as null", "imageData")
    name = document.get("imagePath")
    if not isinstance(name, str):
        found.flaw("malformed", "has no `imagePath`", "imagePath")
        return ()
    height, width = size or (0, 0)
    return (NamedImage(encodable(name), height, width, embedded=document.get("imageData") is not None),)


def _image_size(document: dict[str, Any], found: Collector) -> tuple[int, ...]:
    """Return the height and width that the file declares or, in old files, that its embedded image has."""
    declared: tuple[Any, ...] = (document.get("imageHeight"), document.get("imageWidth"))
    if declared == (None, None):
        declared = ()
    elif not all(type(side) in (int, float) and 0 <= side < 1 << 32 and side % 1 == 0 for side in declared):
        found.flaw("malformed", "needs whole numbers in both `imageHeight` and `imageWidth`", "size")
        declared = ()
    declared = tuple(map(int, declared))
    if document.get("imageData") is None:
        return declared
    try:
        header = _header(_decoded(document["imageData"]))
    except Unreadable as error:
        found.flaw("malformed", f"has an `imageData` that {error}", "imageData")
        return declared
    # Orientations 5 to 8 swap width and height.
    turned = header.orientation >= 5 and declared == header.shape[::-1]
    if declared and declared != header.shape and not turned:
        claimed, real = dimensions(declared), dimensions(header.shape)
        found.flaw(
            "size-mismatch",
            f"gives the size {claimed}, but its `imageData` is {real}",
            f"{claimed} against {real}",
        )
    return declared or header.shape[-2:]


def _decoded(encoded: object) -> BinaryIO:
    """Open a picture in base64, or raise Unreadable."""
    try:
        return io.BytesIO(base64.b64decode(encoded))  # type: ignore[arg-type]
    except (ValueError, TypeError):
        raise Unreadable("is no base64") from None


def _header(picture: BinaryIO) -> ImageFacts:
    return reader_for(picture).read_header(picture, Request("image", has_room=True))


def _check_shapes(entries: list[Any], size: tuple[int, ...], found: Collector) -> None:
    """Count the entries of `shapes`, and record their flaws."""
    # Only X-AnyLabeling writes this key.
    is_x_anylabeling = any(isinstance(entry, dict) and "difficult" in entry for entry in entries)
    first_numbers: dict[tuple[bytes, str], int] = {}
    sound: list[tuple[int, Shape, int]] = []
    boxes: list[Box] = []
    for number, entry in enumerate(entries, 1):
        try:
            shape = msgspec.convert(entry, Shape)
        except msgspec.ValidationError as error:
            said = str(error).replace(" - at `$.", " in `")
            message = f"has shape {number}, which labelme cannot read: {said[0].lower()}{said[1:]}"
            known_by = f"shape {zlib.crc32(ascii(entry).encode()):08x}"
            found.flaw("malformed", message, known_by, annotation_id=number)
            continue
        name, sides = encodable(shape.label), shape.point_sides()
        content = b"(%a, %a, %b, %a)" % (name, shape.kind, _spelled(shape.points), shape.mask)
        checksum = zlib.crc32(content)
        if name.strip() and name != IGNORED:
            found.add(name, number, checksum << ROW_FLAG_BITS)
        complaint = judge(shape, sides, size, is_x_anylabeling)
        if shape.kind == "mask" and (not complaint or complaint[0] == "out-of-bounds"):
            complaint = _judge_mask(shape) or complaint
        twin = first_numbers.setdefault((content, ascii(entry.get("group_id"))), number)
        if not complaint and twin != number:
            complaint = "duplicate-row", f"repeats shape {twin}"
        if complaint:
            _report(found, number, name, checksum, complaint)
        if sides and name != IGNORED and (not complaint or complaint[0] == "out-of-bounds"):
            sound.append((number, shape, checksum))
            boxes.append(box_with(*shape.outline_sides(sides)))

    def outline_at(position: int) -> Outline:
        number, shape, _ = sound[position]
        return _outline(number, shape, entries[number - 1])

    for position, complaint in judge_overlaps(boxes, outline_at, "shape"):
        number, shape, checksum = sound[position]
        _report(found, number, encodable(shape.label), checksum, complaint)


def _spelled(points: list[tuple[float, float]]) -> bytes:
    """Return `repr(points)`, which baselines hold a checksum of. msgspec writes floats five times as fast."""
    text = msgspec.json.encode(points)
    # It spells NaN, infinity, and very large or small numbers in other ways.
    if ord("n") in text or ord("e") in text or text.count(b"0.0000"):
        return ascii(points).encode()
    return b"[%b]" % text[1:-1].translate(_ROUND_BRACKETS).replace(b",", b", ")


def _report(found: Collector, number: int, name: str, checksum: int, complaint: Complaint) -> None:
    message = encodable(f"has shape {number} (`{masked(name)[:40]}`), which {complaint[1]}")
    found.flaw(complaint[0], message, f"shape {checksum:08x}", annotation_id=number)


def _judge_mask(shape: Shape) -> Complaint | None:
    if shape.mask is None:
        return "malformed", "is of the type mask, and has no `mask`"
    try:
        header = _header(_decoded(shape.mask))
        if misfit := judge_mask_size(shape, header.shape):
            return misfit
        # A header counts the colors of a palette as channels, and labelme reads its indices.
        if (
            header.channels > 1
            and open_raster(_decoded(shape.mask), Request("masks", has_room=True)).channels > 1
        ):
            return "malformed", "has a `mask` of several channels, and labelme needs one"
    except Unreadable as error:
        return "malformed", f"has a `mask` that {error}"
    return None


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> Iterator[Outline]:
    with suppress(Malformed):
        for number, entry in enumerate(parse(file.read())["shapes"], 1):
            with suppress(msgspec.ValidationError):
                outline = _outline(number, msgspec.convert(entry, Shape), entry)
                if outline.points and all(map(math.isfinite, outline.points)):
                    yield outline


def _outline(number: int, shape: Shape, entry: dict[str, Any]) -> Outline:
    name = encodable(shape.label)
    return Outline(
        number,
        name,
        shape.outline(),
        details=(shape.kind, shape.mask, entry.get("group_id")),
        is_void=name == IGNORED,
        has_box=shape.kind == "rectangle",
    )


def embedded_image(file: BinaryIO) -> bytes | None:
    with suppress(Malformed, KeyError, TypeError, ValueError):
        return base64.b64decode(parse(file.read())["imageData"])
    return None


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    """Write the file with its shapes renamed, clipped or left out, laid out as labelme does."""
    content = original.read()
    try:
        document = parse(content)
    except Malformed:
        raise Unreadable("has changed since it was checked") from None
    kept = []
    for number, entry in enumerate(document["shapes"], 1):
        name = entry.get("label") if isinstance(entry, dict) else None
        if isinstance(name, str):
            if name in change.left_out:
                continue
            entry["label"] = change.table.get(name, name)
        if sides := change.tidying.clipped.get(number):
            left, top, right, bottom = sides
            entry["points"] = [
                [min(max(x, left), right), min(max(y, top), bottom)] for x, y in entry["points"]
            ]
        if number not in change.dropped:
            kept.append(entry)
    document["shapes"] = kept
    text = json.dumps(document, ensure_ascii=content.isascii() and b"\\u" in content, indent=2)
    if content.endswith(b"\n"):
        text += "\n"
    if b"\r\n" in content:
        text = text.replace("\n", "\r\n")
    output.write(text.encode(errors="backslashreplace"))
