"""COCO files. Category ids and boxes change and entries are left out. Every other value keeps its text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import msgspec
from msgspec import Raw

from labelguard._formats.coco.document import PYTHON_CONSTANTS, Id, Image, as_utf8, plain_id
from labelguard._model.change import Change, NewCategory, Sides
from labelguard._model.value_map import Value, plain_float

_Fields = dict[str, Raw]
_decode_fields = msgspec.json.Decoder(_Fields).decode
_decode_id = msgspec.json.Decoder(Id).decode
# msgspec refuses NaN and Infinity, so they pass through as strings that start with a NUL.
_QUOTED_CONSTANT = re.compile(rb'"\\u0000(-?Infinity|NaN)"')


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    content = as_utf8(original.read())
    try:
        document = _decode_fields(content)
    except msgspec.DecodeError:
        quoted = PYTHON_CONSTANTS.sub(lambda match: match[1] or b'"\\u0000%s"' % match[0], content)
        output.write(_QUOTED_CONSTANT.sub(rb"\1", _rewritten(_decode_fields(quoted), change)))
    else:
        output.write(_rewritten(document, change))


def _rewritten(document: _Fields, change: Change) -> bytes:
    images, annotations, categories = (
        msgspec.json.decode(document.get(key, b"null"), type=list[Raw] | None) or []
        for key in ("images", "annotations", "categories")
    )
    moves = {old: new for old, new in change.table.items() if old != new}
    names: dict[Value, str] = {}
    if change.dropped_images or change.by_image:
        names = {_value(entry, "id"): _name(entry) for entry in map(_fields, images)}
        images = [entry for entry in images if _name(_fields(entry)) not in change.dropped_images]
    lists = {
        "images": images,
        "annotations": list(_annotations(annotations, names, change, moves)),
        "categories": _replaced(categories, change.categories)
        or _moved_categories(categories, change, moves),
    }
    return msgspec.json.encode(
        {key: lists[key] if key in lists and raw != Raw(b"null") else raw for key, raw in document.items()}
    )


def _annotations(
    entries: list[Raw], names: Mapping[Value, str], change: Change, moves: Mapping[Value, Value]
) -> Iterator[Raw]:
    """Yield the annotations that stay, with their new values. `names` are those of the images, by id."""
    for entry in entries:
        fields = _fields(entry)
        its_id, category = _value(fields, "id"), _value(fields, "category_id")
        image = names.get(_value(fields, "image_id"), "") if names else ""
        if its_id in change.dropped or image in change.dropped_images or category in change.left_out:
            continue
        new: dict[str, object] = {}
        if its_id in change.tidying.clipped:
            new = _clipped(json.loads(bytes(entry)), change.tidying.clipped[its_id])
        if category in (own_moves := change.by_image.get(image, {})):
            new["category_id"] = own_moves[category]
        elif category in moves:
            new["category_id"] = moves[category]
        yield Raw(msgspec.json.encode(fields | new)) if new else entry


def _clipped(annotation: dict[str, Any], sides: Sides) -> dict[str, object]:
    """Return the new fields of an annotation with a new box. An `area` that is the box's own follows it."""
    left, top, right, bottom = sides
    box = [plain_float(round(float(n), 6)) for n in (left, top, right - left, bottom - top)]
    area, (_, _, width, height) = annotation.get("area"), annotation["bbox"]
    if (
        not annotation.get("segmentation")
        and isinstance(area, int | float)
        and abs(area - width * height) <= 1
    ):
        return {"bbox": box, "area": round((right - left) * (bottom - top), 6)}
    return {"bbox": box}


def _moved_categories(entries: list[Raw], change: Change, moves: Mapping[Value, Value]) -> list[object]:
    """A mapping onto a declared category merges into it. One onto a new id moves the category there."""
    declared = {category for category, _, _ in getattr(change.facts, "categories", ())}
    targets = list(moves.values())
    moved: Mapping[Value, Value] = change.renumbering or {
        old: new for old, new in moves.items() if new not in declared and targets.count(new) == 1
    }
    ids = [_value(_fields(entry), "id") for entry in entries]
    return [
        _fields(entry) | {"id": moved[old]} if old in moved else entry for entry, old in zip(entries, ids)
    ]


def _replaced(entries: list[Raw], categories: Sequence[NewCategory]) -> list[object]:
    """Return the new categories, each with the further fields of its old entry, such as its keypoints."""
    old: dict[Value | None, _Fields] = {_value(one, "id"): one for one in map(_fields, entries)}
    # With escapes, a name reads the same in any encoding that a loader opens the file with.
    return [
        {**old.get(one.old_id, {}), "id": one.id, "name": Raw(json.dumps(one.name))} for one in categories
    ]


def _fields(entry: Raw) -> _Fields:
    """Return an entry's fields, or none if it is no object."""
    try:
        return _decode_fields(entry)
    except msgspec.DecodeError:
        return {}


def _value(fields: _Fields, key: str) -> Value:
    """Return an id as facts hold it. One that is absent or malformed becomes NaN, which equals nothing."""
    try:
        return plain_id(_decode_id(fields[key]))
    except (KeyError, msgspec.DecodeError):
        return float("nan")


def _name(image: _Fields) -> str:
    """Return the name by which facts know an image."""
    texts = (_value(image, key) for key in ("file_name", "coco_url"))
    return Image(0, 0, 0, *(text if isinstance(text, str) else None for text in texts)).name
