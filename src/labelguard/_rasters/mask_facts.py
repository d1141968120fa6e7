"""Turn an opened mask into its facts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replace_fields

from labelguard._model.facts import MAX_DISTINCT, PLAIN, MaskFacts, as_table
from labelguard._model.request import Request
from labelguard._model.value_map import Status, Value, ValueMap
from labelguard._rasters.decoders import Decoder, decoder_for
from labelguard._rasters.histogram import (
    NOT_BINARY,
    NOT_ONE_HOT,
    Tally,
    hot_ids,
    is_countable,
    merge,
    plain_values,
    tallies,
)
from labelguard._rasters.raster import Block, Raster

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
    if raster.form.one_hot or (request.read_as == "raw" and not is_countable(raster)):
        return _band_facts(raster)
    decode = decoder_for(
        request.read_as, raster.file_type, raster.dtype, raster.channels, raster.palette, raster.gamma
    )
    omitted: _Omitted = ()
    stored: tuple[Value, ...] = ()
    table = b""
    complete = False
    if request.recount is not None:
        if raster.channels > 1 and request.read_as == "raw":
            entries, omitted = _commonest_colors(raster)
        else:
            entries, omitted = _recount(raster, decode, request.recount)
        stored = tuple(entry.stored for entry in entries)
        table = as_table([entry.count for entry in entries], [entry.first for entry in entries])
    elif is_countable(raster):
        tally = _count(raster)
        if tally is not None:
            stored = plain_values(tally.values)
            table = as_table(tally.counts.tolist(), tally.firsts.tolist())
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
        table=table,
        decoded=decoded,
        palette=raster.palette,
        lossy=raster.lossy,
        complete=complete,
        omitted=omitted,
        narrowed=raster.narrowed,
        nodata=raster.nodata,
        form=raster.form,
    )


def _band_facts(raster: Raster) -> MaskFacts:
    """Return facts whose values are the channels that are set, or no values if the mask is not one-hot."""
    tops: set[int] = set()

    def id_blocks() -> Iterator[Block]:
        for origin, pixels in raster.blocks:
            ids = hot_ids(pixels)
            yield origin, ids
            if (ids == NOT_BINARY).any():
                return
            tops.update(top for top in (1, 255) if (pixels == np.uint8(top)).any())

    id_raster = replace(raster, channels=1, dtype="int64", form=PLAIN, blocks=id_blocks())
    ids = mask_facts(id_raster, Request("masks"))
    # Beside 1, 255 is more likely void.
    is_binary = ids.complete and NOT_BINARY not in ids.stored and len(tops) < 2
    if is_binary and NOT_ONE_HOT not in ids.stored:
        form = replace_fields(raster.form, one_hot=True)
        return replace_fields(ids, channels=raster.channels, dtype="uint8", form=form)
    form = replace_fields(raster.form, one_hot=False, binary_bands=is_binary)
    return MaskFacts(ids.shape, raster.dtype, raster.channels, ids.file_type, (), b"", form=form)


def _commonest_colors(raster: Raster) -> tuple[list[_Entry], _Omitted]:
    """Return the commonest of countless colors and a summary of the rest, or nothing for a photo."""
    total = None
    for tally in tallies(raster):
        total = tally if total is None else merge([total, tally])
        if len(total.values) > _TRACKED_ILLEGAL:
            return [], ()
    if total is None:
        return [], ()
    order = np.argsort(-total.counts, kind="stable")[:_KEPT_ILLEGAL]
    entries = [_Entry(*row) for row in zip(*(column[order].tolist() for column in total))]
    kept = sum(entry.count for entry in entries)
    rest = int(total.counts.sum()) - kept
    if rest > kept:
        return [], ()
    return entries, ((int(Status.UNKNOWN_COLOR), len(total.values) - len(entries), rest),)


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
    for tally in _in_pieces(tallies(raster)):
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


def _in_pieces(whole: Iterator[Tally]) -> Iterator[Tally]:
    """Yield the tallies in pieces. As Python objects, millions of values would take hundreds of megabytes."""
    for tally in whole:
        for start in range(0, len(tally.values), MAX_DISTINCT):
            yield Tally(*(column[start : start + MAX_DISTINCT] for column in tally))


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
