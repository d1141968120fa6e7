"""The fast path for ordinary PNGs. It gives the same facts as Pillow, or leaves the file to Pillow."""

from labelguard._model.config import THROUGH_OPENCV
from labelguard._model.facts import MAX_DISTINCT, LabelFacts, MaskFacts, numbers_of
from labelguard._model.request import Request
from labelguard._rasters.decoders import decoder_for
from labelguard._rasters.readers import png_chunks
from labelguard._rasters.readers.png_chunks import GRAY, Png

try:
    from labelguard._rasters._unfilter import count, count_pairs

    AVAILABLE = True
except ImportError:
    AVAILABLE = False

_MAX_WIDTH = 1 << 20
# Pillow stretches 2- and 4-bit grays to the range of a byte.
_GRAY_SCALES = {2: 85, 4: 17}


def measure(png: Png, request: Request) -> MaskFacts | None:
    """Return a mask's facts, or None if the fast path does not apply."""
    if not AVAILABLE or request.decoder != "auto" or request.recount or not _is_ordinary(png, request):
        return None
    channels = png.channels
    rows = png_chunks.small_at_once(png)
    tally = count([rows] if rows else png_chunks.strips(png), png.width, png.depth * channels, MAX_DISTINCT)
    if tally is None:
        return None
    stored, table = tally
    if png.color_type == GRAY and png.depth in _GRAY_SCALES:
        stored = tuple(value * _GRAY_SCALES[png.depth] for value in stored)
    if png.depth == 16:
        dtype = "uint16"
    elif png.depth == 1 and png.color_type == GRAY:
        dtype = "bool"
    else:
        dtype = "uint8"
    decode = decoder_for(request.read_as, "PNG", dtype, channels, png.palette, png.gamma)
    decoded = None
    if decode:
        decoded = tuple(map(decode, stored))
    shape = (png.height, png.width)
    return MaskFacts(shape, dtype, channels, "PNG", stored, table, decoded, png.palette)


def has_facts(png: Png, rows: bytes, facts: LabelFacts) -> bool:
    """True if a PNG's inflated rows are known to have the size, the counts and the places of these facts."""
    if not AVAILABLE or (png.height, png.width, png.channels) != (*facts.shape, facts.channels):
        return False
    bits = png.depth * png.channels
    return png.width <= _MAX_WIDTH and count([rows], png.width, bits, MAX_DISTINCT) == (
        facts.stored,
        facts.table,
    )


def count_bytes(pixels: bytes) -> tuple[tuple[int, ...], bytes] | None:
    """Return the values and the table of plain bytes, which are counted as one row without a filter."""
    return count([b"\0" + pixels], len(pixels), 8, MAX_DISTINCT)


def pairs_of_values(
    old: Png, new: Png, requests: tuple[Request, Request]
) -> list[tuple[int, int, int, int]] | None:
    """Return each two values that lie at one place, their count and their first flat index.

    Return None if the fast path does not apply.
    """
    if not AVAILABLE or (old.width, old.height) != (new.width, new.height):
        return None
    for png, request in zip((old, new), requests):
        if png.depth * png.channels != 8 or not _is_ordinary(png, request):
            return None
    was, now = png_chunks.small_at_once(old), png_chunks.small_at_once(new)
    strips = [(was, now)] if was and now else zip(png_chunks.strips(old), png_chunks.strips(new), strict=True)
    tally = count_pairs(strips, new.width, MAX_DISTINCT)
    if tally is None:
        return None
    pairs, table = tally
    numbers = numbers_of(table, len(table) // (2 * len(pairs)))
    return [(pair >> 8, pair & 0xFF, numbers[i], numbers[len(pairs) + i]) for i, pair in enumerate(pairs)]


def _is_ordinary(png: Png, request: Request) -> bool:
    """True if the PNG uses nothing that only Pillow handles."""
    return not (
        png.interlaced
        or png.odd_transparency
        or png.width > _MAX_WIDTH
        or (png.depth == 16 and png.channels > 1)
        or (png.exif and (request.upright or request.read_as in THROUGH_OPENCV))
    )
