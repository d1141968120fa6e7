"""Says which parts of a target hold classes, which hold boxes, and which cannot be checked.

`probe` and `guard` both go by this one reading.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from labelguard._rasters.tensors import as_array
from labelguard._runtime.boxes import PER_BOX_NAMES, Boxes, read_boxes
from labelguard._runtime.containers import Route, are_alike, children, is_floating, is_numeric, is_sequence

_ID_NAMES = frozenset(
    [
        *("label", "labels", "cls", "class", "classes", "class_id", "class_ids", "class_labels"),
        *("category", "category_id", "category_ids", "gt_classes", "gt_labels"),
    ]
)
CLASS_NAMES = _ID_NAMES | {
    *("mask", "masks", "target", "targets", "y", "gt", "seg", "segmentation", "annotation"),
    *("sem_seg", "gt_sem_seg", "gt_semantic_seg", "semantic_mask"),
}
BOX_NAMES = frozenset(["box", "boxes", "bbox", "bboxes", "gt_boxes", "gt_bboxes"])
IMAGE_NAMES = ("image", "images", "img", "pixel_values", "data")
# These travel with a target, and are no labels.
BOOKKEEPING_NAMES = frozenset(
    [
        *IMAGE_NAMES,
        *("id", "idx", "index", "image_id", "batch_idx", "keys", "area", "iscrowd", "pixel_mask"),
        *("size", "orig_size", "ori_shape", "resized_shape", "ratio_pad", "height", "width"),
    ]
)
# Mask2Former's name for one binary mask for each object.
_OBJECT_MASKS = "mask_labels"
_TABLE_COLUMNS = 6
# Objects may refer to each other in a circle.
_MAX_DEPTH = 6


class ClassArray(NamedTuple):
    """An array of classes: a mask, class ids, or their one-hot form."""

    route: Route
    values: Any
    is_of_objects: bool = False
    """It has one id for each box or object mask."""


@dataclass
class TargetParts:
    """The parts of one target."""

    classes: list[ClassArray] = field(default_factory=list)
    boxes: list[Boxes] = field(default_factory=list)
    unread: list[Route] = field(default_factory=list)
    """The parts that may be labels, and whose meaning is not known."""


def read_target(value: Any, route: Route = ()) -> TargetParts:
    """Return the parts of a target, whose routes start with `route`."""
    target = TargetParts()
    _read(value, route, target, may_be_classes=True)
    return target


def holds_objects(value: Any) -> bool:
    """True for a dict with boxes or object masks, and for a list of such dicts."""
    if is_sequence(value):
        return bool(value) and all(not is_sequence(item) and holds_objects(item) for item in value)
    return any(name.lower() in BOX_NAMES or name == _OBJECT_MASKS for name in children(value))


def table_columns(value: Any) -> dict[str, Any] | None:
    """Return the columns of YOLOv5's rows of image, class and normalized box, or None for anything else."""
    if getattr(value, "ndim", 0) != 2 or value.shape[1] != _TABLE_COLUMNS or not is_floating(value):
        return None
    rows = as_array(value)
    ids, boxes = rows[:, :2], rows[:, 2:]
    if rows.size:
        are_probabilities = np.allclose(rows.sum(1), 1, atol=0.01)
        if are_probabilities or (ids != ids.round()).any() or not ((boxes > 0) & (boxes < 1)).any():
            return None
    return {"batch_idx": rows[:, 0], "cls": rows[:, 1], "bboxes": boxes}


def _read(value: Any, route: Route, target: TargetParts, *, may_be_classes: bool) -> None:
    if value is None or (isinstance(value, str | bytes) and not may_be_classes):
        return
    if is_numeric(value):
        if not may_be_classes:
            target.unread.append(route)
        elif columns := table_columns(value):
            _read_named(columns, route, target)
        else:
            target.classes.append(ClassArray(route, value))
    elif len(route) > _MAX_DEPTH:
        target.unread.append(route)
    elif is_sequence(value):
        _read_sequence(value, route, target, may_be_classes=may_be_classes)
    elif named := children(value):
        _read_named(named, route, target)
    elif may_be_classes or hasattr(value, "__dict__"):
        target.unread.append(route)


def _read_sequence(items: Any, route: Route, target: TargetParts, *, may_be_classes: bool) -> None:
    """Among unlike items, such as a mask and its weights, only a lone array of integers holds classes."""
    if may_be_classes and items and all(isinstance(item, str) for item in items):
        target.unread.append(route)
    integers = [item for item in items if is_numeric(item) and not is_floating(item)]
    lone = integers[0] if len(integers) == 1 else None
    all_count = are_alike(items) or all(map(is_sequence, items))
    for name, item in children(items).items():
        _read(item, (*route, name), target, may_be_classes=may_be_classes and (all_count or item is lone))


def _read_named(named: Mapping[str, Any], route: Route, target: TargetParts) -> None:
    id_names = [name for name in named if name.lower() in _ID_NAMES]
    ids = named[min(id_names, key=lambda name: name not in PER_BOX_NAMES)] if id_names else None
    # Beside boxes and their ids, masks tell objects apart. A box without an id may be a prompt for a mask.
    of_objects = ids is not None and holds_objects(named)
    class_names = _ID_NAMES if of_objects else CLASS_NAMES
    for name, value in named.items():
        if name.lower() in BOX_NAMES:
            if (boxes := read_boxes(value, (*route, name), ids, named.keys())) is not None:
                target.boxes += boxes
            else:
                target.unread.append((*route, name))
        elif name.lower() not in BOOKKEEPING_NAMES:
            holds_classes = name.lower() in class_names
            first = len(target.classes)
            _read(value, (*route, name), target, may_be_classes=holds_classes)
            if of_objects and holds_classes:
                if is_sequence(value) and not value:
                    target.classes.append(ClassArray((*route, name), value))
                target.classes[first:] = [one._replace(is_of_objects=True) for one in target.classes[first:]]


def key_of(route: Route) -> str:
    """Return a part's name without its positions, which is the same for each scale and each sample."""
    names = [name for name in route if not name.isdecimal()]
    return ".".join(names or route)
