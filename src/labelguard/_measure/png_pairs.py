"""Counts which values lie at the same places in two PNG masks, without building their pictures."""

from collections.abc import Callable, Sequence

from labelguard._measure import codec
from labelguard._measure.helper import Helper
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.readers import png_chunks, png_fast

ValuePairs = list[tuple[int, int, int, int]]
"""Each two stored values that lie at one place, their count and their first flat index."""
Contents = Sequence[tuple[bytes, bytes]]

_read_message: Callable[[bytes], tuple[tuple[Request, Request], Contents]] = codec.decoder(
    tuple[tuple[Request, Request], Contents]
)
_read_reply: Callable[[bytes], list[ValuePairs | None]] = codec.decoder(list[ValuePairs | None])


def count_pairs(
    requests: tuple[Request, Request], contents: Contents, helper: Helper | None = None
) -> list[ValuePairs | None]:
    """Return the pairs of each two files, or None where the fast path does not apply."""
    if helper:
        return _read_reply(helper.ask(count_batch, codec.encode((requests, contents))))
    return [_pairs_of(old, new, requests) for old, new in contents]


def count_batch(message: bytes) -> bytes:
    """In a helper, count the pairs of some files."""
    return codec.encode(count_pairs(*_read_message(message)))


def _pairs_of(old: bytes, new: bytes, requests: tuple[Request, Request]) -> ValuePairs | None:
    try:
        return png_fast.pairs_of_values(png_chunks.parse(old), png_chunks.parse(new), requests)
    except Unreadable:
        return None
