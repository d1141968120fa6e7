"""Two quick ways to an ordinary PNG's new values. Each gives what the general way does, or nothing."""

from functools import lru_cache
from typing import BinaryIO, NamedTuple

import numpy as np

from labelguard._model.change import Change
from labelguard._model.facts import PLAIN
from labelguard._model.value_map import Value, unpack
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import png_chunks, png_fast
from labelguard._rasters.readers.png_chunks import AVERAGE_FILTER, Png
from labelguard._rasters.readers.png_planes import Planes, has_planes, inflated

_BYTE_VALUES = 256
_BINARY: dict[Value, Value] = {0: 0, 255: 1}


class _Lookup(NamedTuple):
    terms: dict[int, bytes]
    """For each channel that is needed, a table. A pixel's code is the sum of what these give."""
    new_values: bytes
    """By code."""


def negated_rows(original: BinaryIO, change: Change) -> Array | None:
    """Return the filtered rows of a mask whose 255 becomes 1, without undoing its filters, or None.

    In a byte, 255 is -1. On two values, every filter but the average predicts the same pixel after negating.
    """
    facts = change.facts
    is_binary = facts.channels == 1 and all(
        change.table.get(old) == _BINARY.get(old, "") for old in facts.stored
    )
    if not is_binary or facts.palette or change.palette or change.turn or change.size:
        return None
    checked = _checked(original, change) if _is_plain(change) else None
    if checked is None:
        return None
    png, filtered = checked
    stride = png.row_bytes(png.width)
    filters = filtered[::stride]
    # One filter for all rows, as OpenCV writes them, would give a far larger file.
    if AVERAGE_FILTER in filters or len(set(filters[1:])) < 2:
        return None
    rows = np.negative(np.frombuffer(filtered, np.uint8)).reshape(png.height, stride)
    rows[:, 0] = np.frombuffer(filters, np.uint8)
    return rows


def looked_up(original: BinaryIO, change: Change) -> Array | None:
    """Return the new value of each pixel as a byte, from only the channels that decide it, or None."""
    facts = change.facts
    if not _is_plain(change):
        return None
    lookup = _lookup(facts.stored, tuple(map(change.table.get, facts.stored)), facts.channels)
    checked = _checked(original, change) if lookup else None
    if lookup is None or checked is None:
        return None
    planes = Planes(*checked)
    (channel, term), *others = lookup.terms.items()
    if not others:
        return planes.with_repeats(planes.distinct_rows(channel, term.translate(lookup.new_values)))
    codes = planes.distinct_rows(channel, term)
    for channel, term in others:
        codes = codes + planes.distinct_rows(channel, term)
    return planes.with_repeats(_translated(codes, lookup.new_values))


def _is_plain(change: Change) -> bool:
    facts = change.facts
    is_a_png = (facts.file_type, facts.dtype, facts.form) == ("PNG", "uint8", PLAIN)
    return is_a_png and facts.complete and not change.keeps_values and not change.restoring


def _checked(original: BinaryIO, change: Change) -> tuple[Png, bytes] | None:
    """Return the PNG and its inflated rows, if it is ordinary and still holds what the scan has found."""
    original.seek(0)
    png = png_chunks.parse(original.read())
    if not has_planes(png):
        return None
    filtered = inflated(png)
    return (png, filtered) if png_fast.has_facts(png, filtered, change.facts) else None


def _translated(values: Array, table: bytes) -> Array:
    """Return the bytes looked up in the table. NumPy would widen each to 64 bits first."""
    return np.frombuffer(values.tobytes().translate(table), np.uint8).reshape(values.shape)


@lru_cache(1024)
def _lookup(stored: tuple[Value, ...], new_values: tuple[Value | None, ...], channels: int) -> _Lookup | None:
    """Return the tables for the fewest channels that decide the new value, if their codes fit in a byte."""
    if not all(isinstance(new, int) and 0 <= new < _BYTE_VALUES for new in new_values):
        return None
    by_channel = list(zip(*(unpack(int(value), channels) for value in stored)))
    terms, codes, count = {}, [0] * len(stored), 1
    for channel in sorted(range(channels), key=lambda one: -len(set(by_channel[one]))):
        levels = bytes(sorted(set(by_channel[channel])))
        if count * len(levels) > _BYTE_VALUES:
            return None
        terms[channel] = term = bytes.maketrans(levels, bytes(range(0, count * len(levels), count)))
        codes = [code + term[level] for code, level in zip(codes, by_channel[channel])]
        count *= len(levels)
        if len(set(codes)) == len(set(zip(codes, new_values))):
            break
    return _Lookup(terms, bytes.maketrans(bytes(codes), bytes(int(new or 0) for new in new_values)))
