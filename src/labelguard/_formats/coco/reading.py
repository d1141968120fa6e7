"""COCO annotation files: each entry, and the references between them."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO, TypeVar

import msgspec
from msgspec.structs import replace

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
from labelguard._formats.coco.geometry import Fault, judge_box, judge_keypoints, judge_segmentation
from labelguard._formats.objects import Collector, Outline, corners, read_all
from labelguard._model.facts import ROW_FLAG_BITS, Flaw, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.value_map import Value, plain_float

_Entry = TypeVar("_Entry", Image, Category)
_encode = msgspec.msgpack.Encoder().encode
_decode_annotation = msgspec.json.Decoder(Annotation).decode


def _plain(value: Id) -> Value:
    """Records hold numbers of up to 64 bits."""
    if isinstance(value, float):
        return plain_float(value)
    return value if isinstance(value, str) or abs(value) < 2**63 else str(value)


def _name(image: Image) -> str:
    """LVIS gives only a URL, which ends in the folder and the name."""
    return image.file_name or "/".join((image.coco_url or "").split("/")[-2:])


def measure(file: BinaryIO, request: Request) -> ObjectFacts:
    found = Collector()
    try:
        document = parse(as_utf8(read_all(file, request, MAX_BYTES), found.flaws))
    except Malformed as fault:
        return replace(
            found.facts("COCO"), flaws=(Flaw("malformed", None, fault.args[1], line=fault.args[0]),)
        )
    first = bytes(document.annotations[0]) if document.annotations else b""
    if b'"segments_info"' in first or (b'"caption"' in first and b'"category_id"' not in first):
        kind = "panoptic" if b'"segments_info"' in first else "captions"
        raise Unreadable(f"is a COCO {kind} file, which is not supported: leave it out with `exclude`")
    for key in ("images", "categories", "annotations"):
        if getattr(document, key) is None:
            found.flaws.append(Flaw("malformed", None, f"has no `{key}` list", key))

    images = _index(document.images, Image, "image", found)
    categories = _index(document.categories, Category, "category", found)
    for image in list(images.values()):
        if image and (image.width <= 0 or image.height <= 0 or not _name(image)):
            lack = "a size of 0" if _name(image) else "no `file_name`"
            found.flaws.append(Flaw("malformed", None, f"gives image {image.id} {lack}", f"image {image.id}"))
            images[image.id] = None
    listed = [image for image in images.values() if image]
    if document.images is not None:
        _check_annotations(
            document, images, categories, {image.id: i for i, image in enumerate(listed, 1)}, found
        )
    parents = {
        category.supercategory
        for category in categories.values()
        if category and isinstance(category.supercategory, str)
    }
    return replace(
        found.facts("COCO"),
        images=tuple((_name(image), round(image.height), round(image.width)) for image in listed),
        categories=tuple(
            (int(c.id), str(c.name), c.name in parents and c.supercategory == "none")
            for c in categories.values()
            if c
        ),
    )


def _index(
    entries: list[msgspec.Raw] | None, kind: type[_Entry], noun: str, found: Collector
) -> dict[Id, _Entry | None]:
    """None stands for an entry that is there but malformed, so that references to it are not reported too."""
    decode, by_id = msgspec.json.Decoder(kind).decode, dict[Id, _Entry | None]()
    for position, raw in enumerate(entries or ()):
        try:
            entry = decode(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            its_id = _salvage_id(raw)
            which = f"{noun} {its_id}" if its_id is not None else f"the {noun} at position {position}"
            found.flaws.append(Flaw("malformed", None, f"has {which}, which {_explain(error)}", which))
            if its_id is not None:
                by_id.setdefault(its_id, None)
            continue
        if by_id.setdefault(entry.id, entry) is not entry:
            found.flaws.append(
                Flaw("duplicate-id", None, f"uses the {noun} id {entry.id} twice", f"{noun} {entry.id}")
            )
    return by_id


def _salvage_id(raw: msgspec.Raw) -> Value | None:
    with suppress(msgspec.DecodeError, UnicodeError, KeyError):
        return _plain(
            msgspec.json.decode(msgspec.json.decode(raw, type=dict[str, msgspec.Raw])["id"], type=Id)
        )
    return None


def _explain(error: Exception) -> str:
    said, _, place = str(error).partition(" - at `$.")
    if isinstance(error, UnicodeError):
        return "has text that is not UTF-8"
    if "missing required field" in said:
        return f"has no {said.rpartition(' ')[2]}" + (f" in `{place}" if place else "")
    quoted = ", a number in quotes perhaps" if said.endswith("`str`") else ""
    return f"has a wrong type{f' in `{place}' if place else ''}: {said[0].lower()}{said[1:]}{quoted}"


def _check_annotations(
    document: Document,
    images: dict[Id, Image | None],
    categories: dict[Id, Category | None],
    numbers: dict[Id, int],
    found: Collector,
) -> None:
    ids: set[Id] = set()
    shapes: dict[int, Id] = {}
    for position, raw in enumerate(document.annotations or ()):
        try:
            annotation = _decode_annotation(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            its_id = _salvage_id(raw)
            which = f"annotation {its_id}" if its_id is not None else f"the annotation at position {position}"
            rule = "bad-polygon" if "$.segmentation" in str(error) else "malformed"
            found.flaws.append(Flaw(rule, its_id, f"has {which}, which {_explain(error)}", which))
            continue
        its_id, image, number = (
            annotation.id,
            images.get(annotation.image_id),
            numbers.get(annotation.image_id, 0),
        )
        found.add(_plain(annotation.category_id), _plain(its_id), number << ROW_FLAG_BITS)
        faults = [judge_box(annotation.bbox, image), judge_segmentation(annotation, image)]
        if annotation.keypoints:
            faults.append(judge_keypoints(annotation.keypoints, categories.get(annotation.category_id)))
        if its_id in ids:
            faults.append(("duplicate-id", "has the id of an earlier annotation"))
        elif its_id == 0:
            faults.append(("zero-id", "has the id 0 and so scores as a miss in pycocotools"))
        ids.add(its_id)
        if annotation.image_id not in images:
            faults.append(("missing-file", "names an image that `images` does not list"))
        shape = hash(
            _encode(
                (
                    annotation.image_id,
                    annotation.category_id,
                    annotation.bbox,
                    annotation.area,
                    annotation.keypoints,
                )
            )
        )
        if (twin := shapes.setdefault(shape, its_id)) != its_id:
            faults.append(("duplicate-row", f"repeats annotation {twin}"))
        if any(faults):
            found.flaws += _flaws(annotation, image, number, faults)


def _flaws(
    annotation: Annotation, image: Image | None, number: int, faults: list[Fault | None]
) -> Iterator[Flaw]:
    its_id = _plain(annotation.id)
    subject = f"has annotation {its_id} on {_name(image) if image else f'image {annotation.image_id!r}'}"
    for rule, message in filter(None, faults):
        yield Flaw(rule, its_id, f"{subject}, which {message}", f"annotation {its_id}", image=number)


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> dict[str, list[Outline]]:
    found: dict[str, list[Outline]] = {name: [] for name in images}
    with suppress(Malformed):
        document = parse(as_utf8(file.read(), []))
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
