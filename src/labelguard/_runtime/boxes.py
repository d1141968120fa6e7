"""Checks the boxes of a target, as far as their layout is known."""

import math
from collections.abc import Collection
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from labelguard._base.wording import counted
from labelguard._rasters.raster import Array
from labelguard._rasters.tensors import as_array
from labelguard._runtime.containers import Route, is_floating, is_numeric, is_sequence, shape_of

# Beside these keys of Ultralytics, Hugging Face's DETR and COCO, a box has a point and a size.
_BESIDE_SIZES = ("batch_idx", "class_labels", "category_id")
PER_BOX_NAMES = ("labels", "class_labels", "cls", "gt_labels", "gt_classes")
"""These keys hold one id for each box. Another, such as `label`, may hold the class of the image."""


class BoxFormat(Enum):
    """What the third and fourth numbers of a box are."""

    CORNERS = auto()
    SIZES = auto()
    LIKE_TORCHVISION = auto()
    """Pixels under the keys that torchvision's detectors read as corners. Other models use these keys too."""
    UNKNOWN = auto()


class Boxes(NamedTuple):
    """An array of boxes, with their class ids if the target has them."""

    route: Route
    values: Array
    layout: BoxFormat
    ids: Any
    shape: tuple[int, ...]
    """As the target has it. `values` has at least two axes."""
    has_id_for_each: bool
    refusal: str | None
    """Why torchvision's detectors would refuse the target's types or shapes, if it has their keys."""


class BoxVerdict(NamedTuple):
    """Each field continues a sentence about the boxes."""

    fault: str | None = None
    """What is wrong in every layout that the boxes may have."""
    doubt: str | None = None
    """What is wrong in one reading only, or what was left out."""
    refusal: str | None = None
    """What stops torchvision's detectors, in a target with their keys. Other models may take it."""


def read_boxes(value: Any, route: Route, ids: Any, keys: Collection[str]) -> list[Boxes] | None:
    """Return the arrays of boxes in a value, or None if their columns have no known meaning.

    `keys` are those of the dict that holds the value.
    """
    if is_sequence(value) and value and not is_numeric(value):
        its_ids = ids if is_sequence(ids) and len(ids) == len(value) else [None] * len(value)
        found = [read_boxes(one, (*route, str(i)), its_ids[i], keys) for i, one in enumerate(value)]
        return None if None in found else [boxes for some in found for boxes in some or ()]
    if not is_numeric(value) and not is_sequence(value):
        return None
    given = as_array(value)
    values = np.atleast_2d(given)
    if not values.size:
        values = np.zeros((0, 4))
    if values.dtype.kind not in "iuf":
        return None
    layout = _layout(value, values, keys)
    # An oriented box has an angle after its size.
    if values.shape[-1] == 4 or (values.shape[-1] == 5 and layout is BoxFormat.SIZES):
        has_id_for_each = any(key in keys for key in PER_BOX_NAMES)
        refusal = _refusal(value, ids, layout, keys)
        return [Boxes(route, values, layout, ids, given.shape, has_id_for_each, refusal)]
    return None


def _refusal(value: Any, ids: Any, layout: BoxFormat, keys: Collection[str]) -> str | None:
    if "boxes" not in keys or "labels" not in keys:
        return None
    shape = shape_of(value)
    # An array without boxes shows no layout.
    if layout is BoxFormat.SIZES or (layout is BoxFormat.UNKNOWN and 0 not in shape):
        return None
    if shape == (0,):
        return "has boxes of the shape [0], and torchvision's detectors need [0, 4]: use `reshape(-1, 4)`"
    if is_floating(ids) and len(shape_of(ids)) == 1:
        return "has boxes whose `labels` are floats, and torchvision's detectors need int64"
    return None


def _layout(value: Any, values: Array, keys: Collection[str]) -> BoxFormat:
    # torchvision's BoundingBoxes state their layout.
    if stated := getattr(getattr(value, "format", None), "name", None):
        return BoxFormat.SIZES if "WH" in stated else BoxFormat.CORNERS
    if any(key in keys for key in _BESIDE_SIZES):
        return BoxFormat.SIZES
    if "boxes" in keys and "labels" in keys and (values > 1).any():
        return BoxFormat.LIKE_TORCHVISION
    return BoxFormat.UNKNOWN


def judge_boxes(boxes: Boxes, ignored: Collection[int]) -> dict[str, BoxVerdict]:
    """Return what is wrong with the boxes, by rule. Those whose class is an ignore index are left out."""
    return {
        "box-target": _judge_count(boxes, ignored)._replace(refusal=boxes.refusal),
        "bad-box": _judge_sides(boxes, ignored),
    }


def _judge_count(boxes: Boxes, ignored: Collection[int]) -> BoxVerdict:
    """Hold the number of boxes against that of their ids, where the two arrays have the same axes."""
    has_ids = is_numeric(boxes.ids) or (is_sequence(boxes.ids) and not boxes.ids)
    if not boxes.has_id_for_each or not has_ids or not boxes.shape:
        return BoxVerdict()
    ids = as_array(boxes.ids)
    rows = (0,) if boxes.shape == (0,) else boxes.shape[:-1]
    if ids.shape[len(rows) :] == (1,):
        ids = ids[..., 0]
    if not rows or ids.ndim != len(rows) or ids.shape == rows or ids.dtype.kind not in "iuf":
        return BoxVerdict()
    n_boxes = math.prod(rows)
    real = ids[(ids >= 0) & ~np.isin(ids, list(ignored))]
    # The ids alone may be padded, and an image without objects often has the id of the background.
    if real.size == n_boxes or not (n_boxes or real.any()):
        return BoxVerdict()
    said = f"has {counted(n_boxes, 'box', 'boxes')} and {counted(ids.size, 'class id')}"
    may_be_of_the_image = ids.size > 1 and ids.min() < 1 and ids.max() <= 1
    # No box is matched where there is none, and stacked arrays may be padded to different lengths.
    if may_be_of_the_image or not n_boxes or len(rows) > 1:
        return BoxVerdict(doubt=said)
    return BoxVerdict(f"{said}. Where boxes are filtered, filter their ids too")


def _judge_sides(boxes: Boxes, ignored: Collection[int]) -> BoxVerdict:
    rows = boxes.values.reshape(-1, boxes.values.shape[-1])
    counts = np.ones(len(rows), bool)
    ids = as_array(boxes.ids) if is_numeric(boxes.ids) else None
    if ids is not None and ids.size == len(rows):
        counts = ~np.isin(ids.reshape(-1), list(ignored))
    # Stacking gives each sample of a batch the same number of rows.
    is_padding = counts & (rows <= 0).all(1) & (boxes.values.ndim > 2)
    counts &= ~is_padding

    not_finite = counts & ~np.isfinite(rows).all(1)
    if not_finite.any():
        return BoxVerdict(_describe(rows, not_finite, "with NaN or infinity"))
    bad_corners = counts & (rows[:, 2:4] <= rows[:, :2]).any(1)
    bad_sizes = counts & (rows[:, 2:4] <= 0).any(1)
    bad = {BoxFormat.CORNERS: bad_corners, BoxFormat.SIZES: bad_sizes}.get(
        boxes.layout, bad_corners & bad_sizes
    )
    if bad.any():
        return BoxVerdict(_describe(rows, bad, "without a positive width and height"))
    if boxes.layout not in (BoxFormat.CORNERS, BoxFormat.SIZES) and bad_corners.any():
        said = _describe(rows, bad_corners, "without area if the numbers are x1, y1, x2, y2")
        if boxes.layout is BoxFormat.LIKE_TORCHVISION and boxes.values.ndim == 2:
            return BoxVerdict(refusal=f"{said}. torchvision takes corners")
        return BoxVerdict(doubt=said)
    if is_padding.any():
        return BoxVerdict(doubt=_describe(rows, is_padding, "without area, taken for padding"))
    return BoxVerdict()


def _describe(rows: Array, bad: Array, what: str) -> str:
    first = int(bad.argmax())
    numbers = ", ".join(f"{number:g}" for number in rows[first].tolist())
    return f"has {counted(int(bad.sum()), 'box', 'boxes')} {what}, first [{numbers}] in row {first}"
