"""Turn an opened mask into its facts."""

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

# For each illegal status, a recount counts _TRACKED_ILLEGAL values one by one, and keeps the most frequent.
_KEPT_ILLEGAL = 256
_TRACKED_ILLEGAL = 1 << 18

_Omitted = tuple[tuple[int, int, int], ...]
"""For each status: its number, and how many of its values and pixels the facts leave out."""


@dataclass(slots=True)
class _Entry:
    """The pixels that reach the loss as one value. `stored` is what the first of them holds."""

    stored: Value
    count: int
    first: int


def mask_facts(raster: Raster, request: Request) -> MaskFacts:
    """Count a mask's values and return its facts."""
    if raster.form.one_hot:
        return _one_hot_facts(raster)
    decode = decoder_for(
        request.read_as, raster.file_type, raster.dtype, raster.channels, raster.palette, raster.gamma
    )
    omitted: _Omitted = ()
    stored: tuple[Value, ...] = ()
    counts = firsts = b""
    complete = False
    if request.recount is not None:
        entries, omitted = _recount(raster, decode, request.recount)
        stored = tuple(entry.stored for entry in entries)
        counts = array("q", [entry.count for entry in entries]).tobytes()
        firsts = array("q", [entry.first for entry in entries]).tobytes()
    elif is_countable(raster):
        tally = _count(raster)
        if tally is not None:
            stored = plain_values(tally.values)
            counts = tally.counts.astype(np.int64).tobytes()
            firsts = tally.firsts.astype(np.int64).tobytes()
            complete = True
    decoded = None
    if decode:
        decoded = tuple(map(decode, stored))
    return MaskFacts(
        shape=raster.shape,
        dtype=raster.dtype,
        channels=raster.channels,
        file_type=raster.file_type,
        stored=stored,
        count_bytes=counts,
        first_bytes=firsts,
        decoded=decoded,
        palette=raster.palette,
        lossy=raster.lossy,
        complete=complete,
        omitted=omitted,
        narrowed=raster.narrowed,
        nodata=raster.nodata,
        form=raster.form,
    )


def _one_hot_facts(raster: Raster) -> MaskFacts:
    """Return facts whose values are the channels that are set, or no values if the mask is not one-hot."""
    id_blocks = ((origin, hot_ids(pixels)) for origin, pixels in raster.blocks)
    id_raster = replace(raster, channels=1, dtype="int64", form=PLAIN, blocks=id_blocks)
    ids = mask_facts(id_raster, Request("masks"))
    if NOT_ONE_HOT in ids.stored or not ids.complete:
        form = replace_fields(raster.form, one_hot=False)
        return MaskFacts(ids.shape, raster.dtype, raster.channels, ids.file_type, (), b"", b"", form=form)
    return replace_fields(ids, channels=raster.channels, dtype="uint8", form=raster.form)


def _count(raster: Raster) -> Tally | None:
    """Return the tally of the whole mask, or None if it has too many distinct values to keep."""
    total = None
    for tally in tallies(raster):
        if total is not None:
            tally = merge([total, tally])
        total = tally
        if len(total.values) > MAX_DISTINCT:
            return None
    return total


def _recount(raster: Raster, decode: Decoder | None, value_map: ValueMap) -> tuple[list[_Entry], _Omitted]:
    """Judge every pixel, and return the entries to keep and a summary of the rest.

    There is one entry for each value that reaches the loss. Of illegal values, only the most frequent stay.
    """
    by_status: dict[Status, dict[Value, _Entry]] = {status: {} for status in Status}
    untracked_pixels = dict.fromkeys(Status, 0)
    for tally in tallies(raster):
        rows = zip(plain_values(tally.values), tally.counts.tolist(), tally.firsts.tolist())
        for stored, count, first in rows:
            decoded = decode(stored) if decode else stored
            value, status = value_map.apply(decoded)
            entries = by_status[status]
            if entry := entries.get(value):
                entry.count += count
                if first < entry.first:
                    entry.stored = stored
                    entry.first = first
            elif status <= Status.IGNORED or len(entries) < _TRACKED_ILLEGAL:
                entries[value] = _Entry(stored, count, first)
            else:
                untracked_pixels[status] += count
    return _keep_most_frequent(by_status, untracked_pixels)


def _keep_most_frequent(
    by_status: dict[Status, dict[Value, _Entry]], untracked_pixels: dict[Status, int]
) -> tuple[list[_Entry], _Omitted]:
    """Return every legal entry and the most frequent illegal ones, and a summary of the rest."""
    kept = []
    omitted = []
    for status, entries in by_status.items():
        ranked = sorted(entries.values(), key=lambda entry: (-entry.count, entry.first))
        if status <= Status.IGNORED:
            kept += ranked
            continue
        kept += ranked[:_KEPT_ILLEGAL]
        if rest := ranked[_KEPT_ILLEGAL:]:
            pixels = sum(entry.count for entry in rest) + untracked_pixels[status]
            omitted.append((int(status), len(rest), pixels))
    return kept, tuple(omitted)
