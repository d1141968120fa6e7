"""Takes a collated batch apart into its samples."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from labelguard._rasters.tensors import as_array
from labelguard._runtime.containers import are_alike, children, is_sequence, shape_of
from labelguard._runtime.structure import BOOKKEEPING_NAMES, BOX_NAMES, table_columns


def is_list_of_samples(batch: Any) -> bool:
    """True for samples that were not collated: dicts with the same keys, or like pairs of image and dict."""
    if not isinstance(batch, list) or not batch:
        return False
    if all(isinstance(item, Mapping) for item in batch):
        return all(item.keys() == batch[0].keys() for item in batch)
    if not all(isinstance(item, tuple) for item in batch):
        return False
    types = {tuple(map(type, item)) for item in batch}
    return len(types) == 1 and len(set(types.pop())) > 1


def batch_size(targets: Any, images: Any) -> int:
    """Return the number of samples in a batch, or 0 if nothing tells."""
    for stack in (table_columns(targets) or targets, images):
        if shape := shape_of(stack):
            return shape[0]
    return len(targets) if is_sequence(targets) else 0


def unbatched(targets: Any, size: int) -> list[Any] | None:
    """Return the target of each sample, or None if collation has joined them beyond telling apart."""
    targets = table_columns(targets) or targets
    if hasattr(targets, "shape"):
        return list(targets) if shape_of(targets)[:1] == (size,) else None
    if is_sequence(targets):
        if _are_scales(targets, size):
            return [list(scales) for scales in zip(*targets)]
        return list(targets) if len(targets) == size else None
    named = children(targets)
    if "batch_idx" in named:
        return _by_image_index(named, size)
    samples: list[dict[str, Any]] = [{} for _ in range(size)]
    for name, value in named.items():
        column = unbatched(value, size)
        if column is None and name not in BOOKKEEPING_NAMES:
            return None
        is_stack_of_boxes = name in BOX_NAMES and len(shape_of(value)) > 2
        for sample, part in zip(samples, column or ()):
            # The batch's axis stays, as a sign that rows may be padding.
            sample[name] = as_array(part)[None] if is_stack_of_boxes else part
    return samples if named else None


def _are_scales(targets: Any, size: int) -> bool:
    """True for a whole batch of masks at each of several sizes, and not one mask for each sample."""
    shapes = [shape_of(one) for one in targets]
    if not are_alike(targets) or any(len(shape) < 3 or shape[0] != size for shape in shapes):
        return False
    return len(shapes) != size or len(set(shapes)) > 1


def _by_image_index(named: Mapping[str, Any], size: int) -> list[Any] | None:
    """Split Ultralytics' batch, in which `batch_idx` gives the image of each object."""
    owners = as_array(named["batch_idx"]).reshape(-1)
    rows = {name: as_array(named[name]) for name in ("cls", "bboxes") if name in named}
    if not np.isin(owners, range(size)).all() or any(one.shape[:1] != owners.shape for one in rows.values()):
        return None
    return [{**named, **{name: one[owners == i] for name, one in rows.items()}} for i in range(size)]
