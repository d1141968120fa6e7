"""COCO annotation files: the file as a whole, its images and its categories."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO, TypeVar

import msgspec
from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._base.text import label_encoding
from labelguard._base.wording import counted, listed
from labelguard._formats import Measured
from labelguard._formats.coco.annotations import check_annotations, decode_annotation
from labelguard._formats.coco.document import (
    MAX_BYTES,
    CategoryEntry,
    Document,
    Id,
    Image,
    as_utf8,
    parse,
)
from labelguard._formats.coco.geometry import outline_of
from labelguard._formats.coco.malformed import report_malformed
from labelguard._formats.objects import Collector, Malformed, Outline, read_all
from labelguard._model import facts
from labelguard._model.facts import ROW_FLAG_BITS, Facts, NamedImage, ObjectFacts
from labelguard._model.flaws import Flaw, checksum
from labelguard._model.request import Request, Unreadable
from labelguard._model.splits import is_training

_Entry = TypeVar("_Entry", Image, CategoryEntry)
_IMAGES_ALONE = "images alone"
_KEYS_OF_NO_LABELS = frozenset(["images", "categories", "info", "licenses", "type"])


def read(file: BinaryIO, request: Request) -> ObjectFacts:
    try:
        document, encoding, is_images_alone = _parse(read_all(file, request, MAX_BYTES))
    except Malformed as error:
        broken = Collector()
        broken.flaw("malformed", error.message, line=error.line, identity=f"file of {file.tell()} bytes")
        return broken.facts()
    found = Collector()
    if encoding == "utf-8-sig":
        found.flaw("byte-order-mark", "starts with a byte-order mark, which pycocotools cannot read")
    elif encoding != "utf-8":
        found.flaw("malformed", "is saved as UTF-16, and trainers read UTF-8", "UTF-16")
    if is_images_alone:
        message = (
            "lists images and has no `annotations`. A split without labels belongs in `unlabeled_splits`"
        )
        found.flaw("malformed", message, _IMAGES_ALONE)
    else:
        for key in ("images", "categories", "annotations"):
            if getattr(document, key) is None:
                found.flaw("malformed", f"has no `{key}` list", key)
    images = _images(document, found)
    categories = _index(document.categories, CategoryEntry, "category", found)
    unscorable: tuple[int, ...] = ()
    if document.images is not None:
        unscorable = check_annotations(document, images, categories, found)
    sound_images = list(filter(None, images.values()))
    record = found.facts(
        images=tuple(
            NamedImage(image.name, round(image.height), round(image.width)) for image in sound_images
        ),
        categories=_category_facts(list(filter(None, categories.values()))),
    )
    names_checksum = checksum(sorted(image.unmasked_name for image in sound_images))
    flaws = (*record.flaws, *_shared_files(sound_images, record))
    return replace(record, flaws=flaws, names_checksum=names_checksum, unscorable=unscorable)


def _shared_files(images: list[Image], record: ObjectFacts) -> Iterator[Flaw]:
    """Yield a flaw for each file that several entries of `images` name, unless their objects are the same."""
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, image in enumerate(images, 1):
        numbers[image.unmasked_name].append(number)
    if len(numbers) == len(images):
        return
    objects: dict[int, set[int]] = defaultdict(set)
    for (_, _, mark), content in zip(record.objects(), memoryview(record.checksum_bytes).cast("I")):
        objects[mark >> ROW_FLAG_BITS].add(content)
    for first, *others in numbers.values():
        if any(objects[other] != objects[first] for other in others):
            name = images[first - 1].name
            ids = [str(images[number - 1].id) for number in (first, *others)]
            message = (
                f"gives {len(ids):,} images with different objects the same `file_name`, {name}: "
                f"the ids {listed(ids, 3)}"
            )
            yield Flaw(None, message, rule="ambiguous-pair", offenders=(f"{name} x{len(ids)}",))


def lists_images_alone(record: Facts) -> bool:
    """True for a file that lists images, and has nothing that could be annotations under another name."""
    return isinstance(record, ObjectFacts) and any(f.offenders == (_IMAGES_ALONE,) for f in record.flaws)


def refine(measured: Measured) -> None:
    """Judge each file's flaws by its split.

    The files of `unlabeled_splits`, and lists of images that are no split, may go without annotations. Any
    file may be scored, unless it is named for training.
    """
    pairs = list(zip(measured.samples, measured.facts))
    if pairs and all(sample.split is None and lists_images_alone(record) for sample, record in pairs):
        raise ScanError(
            f"{pairs[0][0].label} lists images and no annotations, so there are no labels to check."
        )
    for position, (sample, record) in enumerate(pairs):
        excused = []
        if measured.config.is_unlabeled(sample.split):
            excused = [(_IMAGES_ALONE,), ("annotations",)]
        elif sample.split is None:
            excused = [(_IMAGES_ALONE,)]
        if isinstance(record, ObjectFacts):
            fatal = set() if is_training(sample.split) else set(record.unscorable)
            flaws = tuple(
                replace(flaw, is_fatal=True) if i in fatal else flaw
                for i, flaw in enumerate(record.flaws)
                if flaw.offenders not in excused
            )
            measured.facts[position] = replace(record, flaws=flaws, unscorable=())


def _is_images_alone(document: Document, content: bytes) -> bool:
    if document.annotations is not None or not document.images:
        return False
    if b'"bbox"' in content or b'"category_id"' in content:
        return False
    try:
        return msgspec.json.decode(content, type=dict[str, msgspec.Raw]).keys() <= _KEYS_OF_NO_LABELS
    except (msgspec.DecodeError, UnicodeError):
        return False


def _parse(content: bytes) -> tuple[Document, str, bool]:
    """Return the document, its encoding and whether it lists images alone. Refuse COCO's other tasks."""
    text = as_utf8(content)
    document = parse(text)
    first = bytes(document.annotations[0]) if document.annotations else b""
    if b'"segments_info"' in first or (b'"caption"' in first and b'"category_id"' not in first):
        kind = "panoptic" if b'"segments_info"' in first else "captions"
        raise Unreadable(f"is a COCO {kind} file, which is not supported: leave it out with `exclude`")
    return document, label_encoding(content), _is_images_alone(document, text)


def _images(document: Document, found: Collector) -> dict[Id, Image | None]:
    images = _index(document.images, Image, "image", found)
    for image in list(filter(None, images.values())):
        if image.width <= 0 or image.height <= 0 or not image.name:
            lack = "a size of 0" if image.name else "no `file_name`"
            found.flaw(
                "malformed",
                f"gives image {image.id} {lack}",
                f"image {image.id}",
                identity=f"image {image.name or image.id} with {lack}",
            )
            images[image.id] = None
    if as_text := [its_id for its_id in images if isinstance(its_id, str)]:
        message = (
            f'gives {counted(len(as_text), "image")} an id that is text, such as "{as_text[0]}", '
            "for which pycocotools' `getAnnIds` finds no objects"
        )
        which = "all" if len(as_text) == len(images) else checksum(as_text)
        found.flaw("text-id", message, f"image ids: {which}")
    return images


def _category_facts(categories: list[CategoryEntry]) -> tuple[facts.Category, ...]:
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
            its_id = report_malformed(found, noun, position, raw, error)
            if its_id is not None:
                by_id.setdefault(its_id, None)
            continue
        if by_id.setdefault(entry.id, entry) is not entry:
            which = f"{noun} {entry.id}"
            identity = f"{which} {checksum(msgspec.structs.astuple(entry))}"
            found.flaw("duplicate-id", f"uses the {noun} id {entry.id} twice", which, identity=identity)
    return by_id


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> Iterator[Outline]:
    with suppress(Malformed):
        document = parse(as_utf8(file.read()))
        listed = _index(document.images, Image, "image", Collector()).values()
        wanted = {image.id: image for image in listed if image and image.name in images}
        for raw in document.annotations or ():
            with suppress(msgspec.DecodeError, ValueError, TypeError, OverflowError):
                if (annotation := decode_annotation(raw)).image_id in wanted:
                    yield outline_of(annotation, wanted[annotation.image_id])
