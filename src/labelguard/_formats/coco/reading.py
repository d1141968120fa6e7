"""COCO annotation files: each entry, and the references between them."""

from collections.abc import Collection
from contextlib import suppress
from typing import BinaryIO, TypeVar

import msgspec
from msgspec.structs import replace

from labelguard._base.text import label_encoding
from labelguard._formats import Measured
from labelguard._formats.coco.document import (
    MAX_BYTES,
    Annotation,
    Category,
    Document,
    Id,
    Image,
    Malformed,
    as_utf8,
    parse,
)
from labelguard._formats.coco.geometry import judge_box, judge_keypoints, judge_segmentation
from labelguard._formats.objects import Collector, Outline, corners, read_all
from labelguard._model import facts
from labelguard._model.facts import ROW_FLAG_BITS, NamedImage, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.value_map import Value, plain_float

_Entry = TypeVar("_Entry", Image, Category)
_encode = msgspec.msgpack.Encoder().encode
_decode_annotation = msgspec.json.Decoder(Annotation).decode


def _plain(value: Id) -> Value:
    """Return an id as facts can hold it, whose numbers have at most 64 bits."""
    if isinstance(value, float):
        return plain_float(value)
    return value if isinstance(value, str) or abs(value) < 2**63 else str(value)


def _name(image: Image) -> str:
    """Return the image's file name. LVIS gives only a URL, which ends in the folder and the name."""
    return image.file_name or "/".join((image.coco_url or "").split("/")[-2:])


def read(file: BinaryIO, request: Request) -> ObjectFacts:
    try:
        document, encoding = _parse(read_all(file, request, MAX_BYTES))
    except Malformed as error:
        broken = Collector()
        broken.flaw("malformed", error.message, line=error.line)
        return broken.facts()
    found = Collector()
    if encoding == "utf-8-sig":
        found.flaw("byte-order-mark", "starts with a byte-order mark")
    elif encoding != "utf-8":
        found.flaw("malformed", "is saved as UTF-16, and trainers read UTF-8", "UTF-16")
    for key in ("images", "categories", "annotations"):
        if getattr(document, key) is None:
            found.flaw("malformed", f"has no `{key}` list", key)
    images = _images(document, found)
    categories = _index(document.categories, Category, "category", found)
    if document.images is not None:
        _check_annotations(document, images, categories, found)
    sound_images = filter(None, images.values())
    return found.facts(
        images=tuple(
            NamedImage(_name(image), round(image.height), round(image.width)) for image in sound_images
        ),
        categories=_category_facts(list(filter(None, categories.values()))),
    )


def refine(measured: Measured) -> None:
    """Let the files of `unlabeled_splits` go without an `annotations` list."""
    for position, (sample, record) in enumerate(zip(measured.samples, measured.facts)):
        if isinstance(record, ObjectFacts) and measured.config.is_unlabeled(sample.split):
            flaws = tuple(flaw for flaw in record.flaws if flaw.offenders != ("annotations",))
            measured.facts[position] = replace(record, flaws=flaws)


def _parse(content: bytes) -> tuple[Document, str]:
    """Return the document and its encoding, unless it is another of COCO's tasks."""
    document = parse(as_utf8(content))
    first = bytes(document.annotations[0]) if document.annotations else b""
    if b'"segments_info"' in first or (b'"caption"' in first and b'"category_id"' not in first):
        kind = "panoptic" if b'"segments_info"' in first else "captions"
        raise Unreadable(f"is a COCO {kind} file, which is not supported: leave it out with `exclude`")
    return document, label_encoding(content)


def _images(document: Document, found: Collector) -> dict[Id, Image | None]:
    images = _index(document.images, Image, "image", found)
    for image in list(filter(None, images.values())):
        if image.width <= 0 or image.height <= 0 or not _name(image):
            lack = "a size of 0" if _name(image) else "no `file_name`"
            found.flaw("malformed", f"gives image {image.id} {lack}", f"image {image.id}")
            images[image.id] = None
    return images


def _category_facts(categories: list[Category]) -> tuple[facts.Category, ...]:
    parents = {category.supercategory for category in categories if isinstance(category.supercategory, str)}
    return tuple(
        # Roboflow adds a category that is only the others' parent.
        facts.Category(int(one.id), str(one.name), one.name in parents and one.supercategory == "none")
        for one in categories
    )


def _index(
    entries: list[msgspec.Raw] | None, kind: type[_Entry], noun: str, found: Collector
) -> dict[Id, _Entry | None]:
    """Return a list's entries by id. A malformed one is None, so that references to it are not reported."""
    decode = msgspec.json.Decoder(kind).decode
    by_id: dict[Id, _Entry | None] = {}
    for position, raw in enumerate(entries or ()):
        try:
            entry = decode(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            its_id = _salvage_id(raw)
            which = _which(noun, its_id, position)
            found.flaw("malformed", f"has {which}, which {_explain(error)}", which)
            if its_id is not None:
                by_id.setdefault(its_id, None)
            continue
        if by_id.setdefault(entry.id, entry) is not entry:
            found.flaw("duplicate-id", f"uses the {noun} id {entry.id} twice", f"{noun} {entry.id}")
    return by_id


def _which(noun: str, its_id: Value | None, position: int) -> str:
    if its_id is None:
        return f"the {noun} at position {position}"
    return f"{noun} {its_id}"


def _salvage_id(raw: msgspec.Raw) -> Value | None:
    """Return the id of a malformed entry, if that much can be read."""
    with suppress(msgspec.DecodeError, UnicodeError, KeyError):
        return _plain(
            msgspec.json.decode(msgspec.json.decode(raw, type=dict[str, msgspec.Raw])["id"], type=Id)
        )
    return None


def _explain(error: Exception) -> str:
    """Return msgspec's complaint about an entry, as the end of a sentence."""
    if isinstance(error, UnicodeError):
        return "has text that is not UTF-8"
    said, _, place = str(error).partition(" - at `$.")
    where = f" in `{place}" if place else ""
    if "missing required field" in said:
        return f"has no {said.rpartition(' ')[2]}{where}"
    quoted = ", a number in quotes perhaps" if said.endswith("`str`") else ""
    return f"has a wrong type{where}: {said[0].lower()}{said[1:]}{quoted}"


def _check_annotations(
    document: Document,
    images: dict[Id, Image | None],
    categories: dict[Id, Category | None],
    found: Collector,
) -> None:
    numbers = {image.id: number for number, image in enumerate(filter(None, images.values()), 1)}
    ids: set[Id] = set()
    shapes: dict[int, Id] = {}
    for position, raw in enumerate(document.annotations or ()):
        try:
            annotation = _decode_annotation(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            salvaged = _salvage_id(raw)
            which = _which("annotation", salvaged, position)
            rule = "bad-polygon" if "$.segmentation" in str(error) else "malformed"
            found.flaw(rule, f"has {which}, which {_explain(error)}", which, annotation_id=salvaged)
            continue
        its_id, image_id = annotation.id, annotation.image_id
        image, number = images.get(image_id), numbers.get(image_id, 0)
        found.add(_plain(annotation.category_id), _plain(its_id), number << ROW_FLAG_BITS)
        complaints = [judge_box(annotation.bbox, image), judge_segmentation(annotation, image)]
        if annotation.keypoints:
            complaints.append(judge_keypoints(annotation.keypoints, categories.get(annotation.category_id)))
        if its_id in ids:
            complaints.append(("duplicate-id", "has the id of an earlier annotation"))
        elif its_id == 0:
            complaints.append(("zero-id", "has the id 0 and so scores as a miss in pycocotools"))
        ids.add(its_id)
        if image_id not in images:
            complaints.append(("missing-file", "names an image that `images` does not list"))
        shape = (image_id, annotation.category_id, annotation.bbox, annotation.area, annotation.keypoints)
        twin = shapes.setdefault(hash(_encode(shape)), its_id)
        if twin != its_id:
            complaints.append(("duplicate-row", f"repeats annotation {twin}"))
        for rule, message in filter(None, complaints):
            which = f"annotation {_plain(its_id)}"
            where = _name(image) if image else f"image {image_id!r}"
            message = f"has {which} on {where}, which {message}"
            found.flaw(rule, message, which, annotation_id=_plain(its_id), image=number)


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> dict[str, list[Outline]]:
    found: dict[str, list[Outline]] = {name: [] for name in images}
    with suppress(Malformed):
        document = parse(as_utf8(file.read()))
        listed = _index(document.images, Image, "image", Collector()).values()
        wanted = {image.id: found[_name(image)] for image in listed if image and _name(image) in found}
        for raw in document.annotations or ():
            with suppress(msgspec.DecodeError, ValueError, TypeError):
                if (annotation := _decode_annotation(raw)).image_id in wanted:
                    x, y, width, height = (float(side) for side in annotation.bbox if side is not None)
                    box = corners(x, y, x + width, y + height)
                    wanted[annotation.image_id].append(
                        Outline(_plain(annotation.id), _plain(annotation.category_id), box)
                    )
    return found
