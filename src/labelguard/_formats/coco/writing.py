"""COCO files. Category ids and boxes change and entries are left out. Every other value keeps its text."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import msgspec
from msgspec import Raw

from labelguard._formats.coco.document import Image, as_utf8, without_constants
from labelguard._model.change import Change, NewCategory, Sides
from labelguard._model.value_map import Value, plain_float


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    content = as_utf8(original.read())
    moves = {old: new for old, new in change.table.items() if old != new}
    document = _top_level(content)
    if change.dropped or change.dropped_images or change.left_out:
        _leave_out(document, change)
    if isinstance(annotations := document.get("annotations"), list):
        if clipped := change.tidying.clipped:
            annotations = [_with_box(entry, clipped) for entry in annotations]
        own_moves = _moves_by_image_id(document, change, moves)
        document["annotations"] = [
            _moved(entry, "category_id", own_moves.get(repr(_identity(entry).image_id), moves))
            if own_moves
            else _moved(entry, "category_id", moves)
            for entry in annotations
        ]
    if isinstance(categories := document.get("categories"), list):
        if change.categories:
            document["categories"] = _replaced(categories, change.categories)
        else:
            moved = _moved_categories(change, moves)
            document["categories"] = [_moved(entry, "id", moved) for entry in categories]
    output.write(msgspec.json.encode(document))


def _moves_by_image_id(
    document: Mapping[str, Raw | list[Raw]], change: Change, moves: Mapping[Value, Value]
) -> dict[str, Mapping[Value, Value]]:
    """Return the moves of the images that have some of their own, by the `repr` of the image's id."""
    images = document.get("images")
    if not change.by_image or not isinstance(images, list):
        return {}
    return {
        repr(image.id): {**moves, **change.by_image[image.name]}
        for image in map(_identity, images)
        if image.name in change.by_image
    }


def _with_box(entry: Raw, clipped: Mapping[Value, Sides]) -> Raw:
    """Return the annotation with its new box, if it has one. An `area` that is the box's own follows it."""
    its_id = _identity(entry).id
    if not isinstance(its_id, int | float | str) or its_id not in clipped:
        return entry
    fields = json.loads(bytes(entry))
    left, top, right, bottom = clipped[its_id]
    old = fields["bbox"]
    fields["bbox"] = [plain_float(round(float(n), 6)) for n in (left, top, right - left, bottom - top)]
    area = fields.get("area")
    if not fields.get("segmentation") and isinstance(area, int | float) and abs(area - old[2] * old[3]) <= 1:
        fields["area"] = round((right - left) * (bottom - top), 6)
    return Raw(json.dumps(fields))


def _moved_categories(change: Change, moves: Mapping[Value, Value]) -> Mapping[Value, Value]:
    """A mapping onto a declared category merges into it. One onto a new id moves the category there."""
    declared = {category for category, _, _ in getattr(change.facts, "categories", ())}
    targets = list(moves.values())
    return change.renumbering or {
        old: new for old, new in moves.items() if new not in declared and targets.count(new) == 1
    }


def _replaced(entries: list[Raw], categories: Sequence[NewCategory]) -> list[Raw]:
    """Return the new categories, each with the further fields of its old entry, such as its keypoints."""
    old_entries = {
        _identity(entry).id: entry for entry in entries if isinstance(_identity(entry).id, int | float)
    }
    replaced = []
    for category in categories:
        fields = json.loads(bytes(old_entries[category.old_id])) if category.old_id in old_entries else {}
        replaced.append(Raw(json.dumps({**fields, "id": category.id, "name": category.name})))
    return replaced


class _Identity(msgspec.Struct):
    """What an image or an annotation is known by, however malformed the rest of it is."""

    id: Any = None
    image_id: Any = None
    category_id: Any = None
    file_name: Any = None
    coco_url: Any = None

    @property
    def name(self) -> str:
        """The name by which facts know an image."""
        return Image(0, 0, 0, self.file_name, self.coco_url).name


def _identity(entry: Raw) -> _Identity:
    try:
        return msgspec.json.decode(without_constants(bytes(entry)), type=_Identity)
    except msgspec.DecodeError:
        return _Identity()


def _leave_out(document: dict[str, Raw | list[Raw]], change: Change) -> None:
    images, annotations = document.get("images"), document.get("annotations")
    gone = []
    if isinstance(images, list):
        kept = []
        for entry in images:
            image = _identity(entry)
            if image.name in change.dropped_images:
                gone.append(image.id)
            else:
                kept.append(entry)
        document["images"] = kept
    if isinstance(annotations, list):
        dropped_ids, dropped_images = set(map(repr, change.dropped)), set(map(repr, gone))
        # A malformed id may be a list, which no set could be asked for.
        left_out = list(change.left_out)
        document["annotations"] = [
            entry
            for entry, annotation in zip(annotations, map(_identity, annotations))
            if repr(annotation.id) not in dropped_ids and repr(annotation.image_id) not in dropped_images
            if annotation.category_id not in left_out
        ]


def _top_level(content: bytes) -> dict[str, Raw | list[Raw]]:
    """Split the document into its fields, and the three lists that change into their entries."""
    lists = ("annotations", "categories", "images")
    try:
        fields = msgspec.json.decode(content, type=dict[str, Raw])
        return {
            key: msgspec.json.decode(raw, type=list[Raw]) if key in lists else raw
            for key, raw in fields.items()
        }
    except msgspec.DecodeError:
        # Only Python's own parser keeps NaN and Infinity.
        return {
            key: [Raw(json.dumps(item)) for item in value]
            if key in lists and value
            else Raw(json.dumps(value))
            for key, value in json.loads(content).items()
        }


def _moved(entry: Raw, field: str, table: Mapping[Value, Value]) -> Raw:
    """Return the entry with the value of `field` looked up in the table."""
    try:
        fields = msgspec.json.decode(entry, type=dict[str, Raw])
        return Raw(msgspec.json.encode({**fields, field: table[msgspec.json.decode(fields[field])]}))
    except (KeyError, TypeError, msgspec.ValidationError):
        return entry
    except msgspec.DecodeError:
        plain = json.loads(bytes(entry))
        return Raw(json.dumps({**plain, field: table[plain[field]]})) if plain.get(field) in table else entry
