"""Checks that every value of a target is legal, at the cost of a few passes and one synchronization."""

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

_QUOTED_VALUES = 5
# Pieces that fit the CPU's cache make the several passes cost about as much as one.
_PIECE_VALUES = 1 << 16


@dataclass(frozen=True)
class LegalValues:
    """The values that a target may hold."""

    n_classes: int | None
    """None for probabilities, which lie between 0 and 1."""
    ignored: tuple[int, ...]

    def compare(self, values: Any, *, floating: bool) -> tuple[Any, Any]:
        """Return where the values are legal, and where they are ignored.

        The comparisons are written so that NaN fails, and so that they serve arrays and tensors alike.
        """
        if self.n_classes is None:
            is_legal = (values >= 0) & (values <= 1)
        else:
            is_legal = (values >= 0) & (values < self.n_classes)
            if floating:
                is_legal &= values.round() == values
        is_ignored = is_legal & False  # All false, in the same shape and on the same device.
        for index in self.ignored:
            is_ignored |= values == index
        return is_legal | is_ignored, is_ignored

    def describe(self) -> str:
        """Return the legal values in words, for an error message."""
        allowed = "[0, 1]"
        if self.n_classes is not None:
            allowed = f"the classes [0, {self.n_classes})"
        if self.ignored:
            return f"{allowed}, with the ignore index {listed(self.ignored)}"
        return f"{allowed}, with no ignore index"


def ignore_indices(given: int | Iterable[int] | None) -> tuple[int, ...]:
    """Return an `ignore_index` argument as a tuple of integers."""
    if given is None:
        return ()
    if isinstance(given, Iterable):
        return tuple(map(operator.index, given))
    return (operator.index(given),)


def check_target(target: object, n_classes: int, ignore_index: int | Iterable[int] | None = None) -> None:
    """Raise LabelError unless every value is a class in [0, n_classes) or an ignore index.

    `target` is a NumPy array or a PyTorch tensor of any shape. Floats that are whole numbers are fine.
    """
    if operator.index(n_classes) < 1:
        raise ValueError(f"n_classes must be at least 1, not {n_classes}")
    check_values(target, LegalValues(operator.index(n_classes), ignore_indices(ignore_index)), "The target")


def check_values(target: Any, legal: LegalValues, subject: str) -> bool:
    """Raise LabelError if a value is illegal. Otherwise return False only if every value is ignored.

    `subject` names the target at the start of the message.
    """
    if is_tensor(target) and target.device.type != "cpu":
        values = target.detach()
        all_legal, any_left = verdict_on_device(values, legal)
    else:
        values = as_array(target)
        if values.dtype.kind not in "biuf":
            raise LabelError(f"{subject} holds {values.dtype} values, not numbers.")
        all_legal, any_left = _verdict_on_cpu(values, legal)
    if not all_legal:
        offenders = _describe_offenders(as_array(values), legal)
        raise LabelError(f"{subject} holds values outside {legal.describe()}: {offenders}")
    return any_left


def _legal_and_ignored(values: Array, legal: LegalValues) -> tuple[Array, Array]:
    """Return two boolean arrays: where the values are legal, and where they are ignored."""
    # NumPy 1 would compare in the array's own small type.
    if values.itemsize < 4:
        wider_type = np.float32 if values.dtype.kind == "f" else np.int32
        values = values.astype(wider_type)
    return legal.compare(values, floating=values.dtype.kind == "f")


def _verdict_on_cpu(values: Array, legal: LegalValues) -> tuple[bool, bool]:
    """Return whether all values are legal, and whether any is not ignored. An empty array gives both."""
    if not values.size:
        return True, True
    flat = values.reshape(-1)
    any_left = False
    for start in range(0, flat.size, _PIECE_VALUES):
        is_legal, is_ignored = _legal_and_ignored(flat[start : start + _PIECE_VALUES], legal)
        # Counting has less overhead than `all`, which matters for small targets.
        if np.count_nonzero(is_legal) < is_legal.size:
            return False, True
        any_left = any_left or bool(np.count_nonzero(is_ignored) < is_ignored.size)
    return True, any_left


def verdict_on_device(values: Any, legal: LegalValues) -> tuple[bool, bool]:
    """Return the same as `_verdict_on_cpu` for a tensor, with one synchronization and no copy to the CPU."""
    import torch

    floating = values.is_floating_point()
    # A comparison in a small type would wrap: to a byte, -100 equals 156.
    if not floating:
        values = values.long()
    elif values.element_size() < 4:
        values = values.float()
    is_legal, is_ignored = legal.compare(values, floating=floating)
    all_legal, all_ignored = torch.stack([is_legal.all(), is_ignored.all()]).tolist()
    return all_legal, not all_ignored or not values.numel()


def _describe_offenders(values: Array, legal: LegalValues) -> str:
    """Return the most common illegal values in words, each with its count and its first index."""
    is_legal, _ = _legal_and_ignored(values, legal)
    places = np.flatnonzero(~is_legal)
    distinct, firsts, counts = np.unique(values.reshape(-1)[places], return_index=True, return_counts=True)
    most_common = np.argsort(-counts, kind="stable")[:_QUOTED_VALUES]
    parts = []
    for value, i in zip(plain_values(distinct[most_common]), most_common):
        # A scalar has the shape (), and is shown as index [0].
        first_index = np.unravel_index(places[firsts[i]], values.shape or 1)
        parts.append(f"{value} (x{counts[i]:,}, first at index {[int(n) for n in first_index]})")
    quoted = ", ".join(parts)
    if len(distinct) > _QUOTED_VALUES:
        return f"{quoted} and {len(distinct) - _QUOTED_VALUES:,} more."
    return f"{quoted}."
