"""From an opened mask to its facts."""

from array import array
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replace_fields

from labelguard._model.facts import MAX_DISTINCT, PLAIN, MaskFacts
from labelguard._model.request import Request
from labelguard._model.value_map import Status, Value, ValueMap
from labelguard._rasters.decoders import Decoder, decoder_for
from labelguard._rasters.histogram import (
    NOT_ONE_HOT,
    Tally,
    hot_ids,
    is_countable,
    merge,
    plain_values,
    tallies,
)
from labelguard._rasters.raster import Raster

_KEPT_ILLEGAL = 256
_TRACKED_ILLEGAL = 1 << 18


@dataclass(slots=True)
class _Entry:
    stored: Value
    count: int
    first: int


def mask_facts(raster: Raster, request: Request) -> MaskFacts:
    if raster.form.one_hot:
        return _one_hot_facts(raster)
    decode = decoder_for(request.read_as, raster.file_type, raster.dtype, raster.channels, raster.palette)
    omitted: tuple[tuple[int, int, int], ...] = ()
    stored: tuple[Value, ...] = ()
    counts = firsts = b""
    tally = None
    if request.recount is not None:
        entries, omitted = _recount(raster, decode, request.recount)
        stored = tuple(entry.stored for entry in entries)
        counts = array("q", [entry.count for entry in entries]).tobytes()
        firsts = array("q", [entry.first for entry in entries]).tobytes()
    elif is_countable(raster) and (tally := _count(raster)) is not None:
        stored = plain_values(tally.values)
        counts, firsts = (column.astype(np.int64).tobytes() for column in tally[1:])
    return MaskFacts(
        raster.shape,
        raster.dtype,
        raster.channels,
        raster.file_type,
        stored,
        counts,
        firsts,
        tuple(map(decode, stored)) if decode else None,
        raster.palette,
        raster.lossy,
        tally is not None,
        omitted,
        raster.narrowed,
        raster.nodata,
        raster.form,
    )


def _one_hot_facts(raster: Raster) -> MaskFacts:
    plain = replace(raster, channels=1, dtype="int64", form=PLAIN)
    ids = mask_facts(
        replace(plain, blocks=((at, hot_ids(part)) for at, part in raster.blocks)), Request("masks")
    )
    if NOT_ONE_HOT in ids.stored or not ids.complete:
        form = replace_fields(raster.form, one_hot=False)
        return MaskFacts(ids.shape, raster.dtype, raster.channels, ids.file_type, (), b"", b"", form=form)
    return replace_fields(ids, channels=raster.channels, dtype="uint8", form=raster.form)


def _count(raster: Raster) -> Tally | None:
    """None when there are too many distinct values to keep."""
    total = None
    for tally in tallies(raster):
        total = tally if total is None else merge([total, tally])
        if len(total.values) > MAX_DISTINCT:
            return None
    return total


def _recount(
    raster: Raster, decode: Decoder | None, value_map: ValueMap
) -> tuple[list[_Entry], tuple[tuple[int, int, int], ...]]:
    """Judge every pixel, but keep one entry for each value that reaches the loss, and only the most
    frequent of the illegal ones."""
    by_status: dict[Status, dict[Value, _Entry]] = {status: {} for status in Status}
    untracked = dict.fromkeys(Status, 0)
    for tally in tallies(raster):
        for stored, count, first in zip(
            plain_values(tally.values), tally.counts.tolist(), tally.firsts.tolist()
        ):
            value, status = value_map.apply(decode(stored) if decode else stored)
            entries = by_status[status]
            if entry := entries.get(value):
                entry.count += count
                if first < entry.first:
                    entry.stored, entry.first = stored, first
            elif status <= Status.IGNORED or len(entries) < _TRACKED_ILLEGAL:
                entries[value] = _Entry(stored, count, first)
            else:
                untracked[status] += count

    kept, omitted = [], []
    for status, entries in by_status.items():
        ranked = sorted(entries.values(), key=lambda entry: (-entry.count, entry.first))
        limit = len(ranked) if status <= Status.IGNORED else _KEPT_ILLEGAL
        kept += ranked[:limit]
        if rest := ranked[limit:]:
            omitted.append((int(status), len(rest), sum(entry.count for entry in rest) + untracked[status]))
    return kept, tuple(omitted)
