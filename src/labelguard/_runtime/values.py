"""Whether every value of a target is legal, at the cost of a few passes and one synchronization."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelguard._base.errors import LabelError
from labelguard._base.wording import listed
from labelguard._rasters.histogram import plain_values
from labelguard._rasters.raster import Array
from labelguard._rasters.tensors import as_array, is_tensor

_QUOTED = 5


@dataclass(frozen=True)
class Legal:
    n_classes: int | None
    """None for probabilities, which lie between 0 and 1."""
    ignored: tuple[int, ...]

    def within(self, values: Any, *, floating: bool) -> Any:
        """Written so that NaN fails, and so that it serves arrays and tensors alike."""
        if self.n_classes is None:
            return (values >= 0) & (values <= 1)
        inside = (values >= 0) & (values < self.n_classes)
        return inside & (values.round() == values) if floating else inside

    def describe(self) -> str:
        allowed = "[0, 1]" if self.n_classes is None else f"the classes [0, {self.n_classes})"
        return (
            f"{allowed}, with the ignore index {listed(self.ignored)}"
            if self.ignored
            else f"{allowed}, with no ignore index"
        )


def ignore_indices(given: int | Iterable[int] | None) -> tuple[int, ...]:
    if given is None:
        return ()
    return tuple(map(operator.index, given if isinstance(given, Iterable) else [given]))


def check_target(target: object, n_classes: int, ignore_index: int | Iterable[int] | None = None) -> None:
    """Raise LabelError unless every value is a class in [0, n_classes) or an ignore index.

    `target` is a NumPy array or a PyTorch tensor of any shape. Floats that are whole numbers are fine.
    """
    if operator.index(n_classes) < 1:
        raise ValueError(f"n_classes must be at least 1, not {n_classes}")
    check_values(target, Legal(operator.index(n_classes), ignore_indices(ignore_index)), "The target")


def check_values(target: Any, legal: Legal, subject: str) -> bool:
    """Raises LabelError, or says whether any value is left to learn from."""
    on_device = is_tensor(target) and target.device.type != "cpu"
    values = target.detach() if on_device else as_array(target)
    if not on_device and values.dtype.kind not in "biuf":
        raise LabelError(f"{subject} holds {values.dtype} values, not numbers.")
    sound, counted = verdict_on_device(values, legal) if on_device else _verdict(values, legal)
    if not sound:
        raise LabelError(
            f"{subject} holds values outside {legal.describe()}: {_offenders(as_array(values), legal)}"
        )
    return counted


def _masks(values: Array, legal: Legal) -> tuple[Array, Array]:
    # NumPy 1 would compare in the array's own small type.
    if values.itemsize < 4:
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int32)
    ignored = np.zeros(values.shape, bool)
    for index in legal.ignored:
        ignored |= values == index
    return legal.within(values, floating=values.dtype.kind == "f") | ignored, ignored


def _verdict(values: Array, legal: Legal) -> tuple[bool, bool]:
    flat, counted = values.reshape(-1), not values.size
    # Pieces that fit the CPU's cache make the several passes cost about as much as one.
    for start in range(0, flat.size, 1 << 16):
        fine, ignored = _masks(flat[start : start + (1 << 16)], legal)
        if not fine.all():
            return False, True
        counted = counted or not ignored.all()
    return True, counted


def verdict_on_device(values: Any, legal: Legal) -> tuple[bool, bool]:
    import torch

    floating = values.is_floating_point()
    # A comparison in a small type would wrap: to a byte, -100 equals 156.
    values = values.long() if not floating else values.float() if values.element_size() < 4 else values
    ignored = torch.zeros_like(values, dtype=torch.bool)
    for index in legal.ignored:
        ignored |= values == index
    fine = legal.within(values, floating=floating) | ignored
    sound, all_ignored = torch.stack([fine.all(), ignored.all()]).tolist()
    return sound, not all_ignored or not values.numel()


def _offenders(values: Array, legal: Legal) -> str:
    places = np.flatnonzero(~_masks(values, legal)[0])
    distinct, firsts, counts = np.unique(values.reshape(-1)[places], return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_QUOTED]
    parts = [
        f"{value} (x{counts[i]:,}, first at index "
        f"{[int(n) for n in np.unravel_index(places[firsts[i]], values.shape or 1)]})"
        for value, i in zip(plain_values(distinct[order]), order)
    ]
    return ", ".join(parts) + (f" and {len(distinct) - _QUOTED:,} more." if len(distinct) > _QUOTED else ".")
