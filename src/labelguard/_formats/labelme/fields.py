"""The fields that hold no label, and for which labelme's newer releases still refuse a whole file."""

from collections.abc import Iterator
from types import NoneType
from typing import Any

_FLAGS = "`flags` that are not an object of names with true or false"


def refused_fields(document: dict[str, Any]) -> dict[str, tuple[int | None, str]]:
    """Return by field the number of the first shape at fault, if any, and words that follow "has"."""
    refused: dict[str, tuple[int | None, str]] = {}
    if not _are_flags(document.get("flags")):
        refused["flags of the file"] = None, _FLAGS
    sides = document.get("imageHeight"), document.get("imageWidth")
    if any(isinstance(side, float) and side.is_integer() for side in sides):
        refused["size"] = None, "a decimal point in `imageHeight` or `imageWidth`"
    for number, shape in enumerate(document["shapes"], 1):
        for field, words in _faults(shape) if isinstance(shape, dict) else ():
            refused.setdefault(field, (number, f"shape {number} with {words}"))
    return refused


def _faults(shape: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if shape.get("shape_type") is None:
        yield "shape_type", "no `shape_type`"
    if not _are_flags(shape.get("flags")):
        yield "flags", _FLAGS
    if not isinstance(shape.get("description"), (str, NoneType)):
        yield "description", "a `description` that is not text"
    if shape.get("group_id") is not None and type(shape["group_id"]) is not int:
        yield "group_id", "a `group_id` that is not an integer"
    if not isinstance(shape.get("locked", False), bool):
        yield "locked", "a `locked` that is not true or false"
    if shape.get("mask") is not None and shape.get("shape_type") != "mask":
        yield "mask", "a `mask`, though its type is another"


def _are_flags(flags: object) -> bool:
    return flags is None or (isinstance(flags, dict) and all(type(flag) is bool for flag in flags.values()))
