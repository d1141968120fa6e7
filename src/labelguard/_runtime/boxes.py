"""Checks the boxes of a target, as far as their layout is known."""

from collections.abc import Collection
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from labelguard._base.wording import counted
from labelguard._rasters.raster import Array
from labelguard._rasters.tensors import as_array
from labelguard._runtime.containers import Route, is_numeric, is_sequence

# Beside these keys of Ultralytics, Hugging Face's DETR and COCO, a box has a point and a size.
_BESIDE_SIZES = ("batch_idx", "class_labels", "category_id")


class Layout(Enum):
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
    layout: Layout
    ids: Any


class BoxVerdict(NamedTuple):
    """Each field continues a sentence about the boxes."""

    fault: str | None = None
    """What is wrong in every layout that the boxes may have."""
    doubt: str | None = None
    """What is wrong in one layout only, or what was left out."""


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
    values = np.atleast_2d(as_array(value))
    if not values.size:
        values = np.zeros((0, 4))
    if values.dtype.kind not in "iuf":
        return None
    layout = _layout(value, values, keys)
    # An oriented box has an angle after its size.
    if values.shape[-1] == 4 or (values.shape[-1] == 5 and layout is Layout.SIZES):
        return [Boxes(route, values, layout, ids)]
    return None


def _layout(value: Any, values: Array, keys: Collection[str]) -> Layout:
    # torchvision's BoundingBoxes state their layout.
    if stated := getattr(getattr(value, "format", None), "name", None):
        return Layout.SIZES if "WH" in stated else Layout.CORNERS
    if any(key in keys for key in _BESIDE_SIZES):
        return Layout.SIZES
    if "boxes" in keys and "labels" in keys and (values > 1).any():
        return Layout.LIKE_TORCHVISION
    return Layout.UNKNOWN


def judge_boxes(boxes: Boxes, ignored: Collection[int]) -> BoxVerdict:
    """Return what is wrong with the boxes. Those whose class is an ignore index are left out."""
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
    bad = {Layout.CORNERS: bad_corners, Layout.SIZES: bad_sizes}.get(boxes.layout, bad_corners & bad_sizes)
    if bad.any():
        return BoxVerdict(_describe(rows, bad, "without a positive width and height"))
    if boxes.layout not in (Layout.CORNERS, Layout.SIZES) and bad_corners.any():
        return BoxVerdict(
            doubt=_describe(rows, bad_corners, "without area if the numbers are x1, y1, x2, y2")
        )
    if is_padding.any():
        return BoxVerdict(doubt=_describe(rows, is_padding, "without area, taken for padding"))
    return BoxVerdict()


def _describe(rows: Array, bad: Array, what: str) -> str:
    first = int(bad.argmax())
    numbers = ", ".join(f"{number:g}" for number in rows[first].tolist())
    return f"has {counted(int(bad.sum()), 'box', 'boxes')} {what}, first [{numbers}] in row {first}"
