"""The fast path for a small TIFF mask of bytes. It gives the full reader's facts, or no answer."""

import struct
from typing import Any, BinaryIO

from zlib_ng import zlib_ng as zlib

from labelguard._model.facts import Form, MaskFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._rasters.readers import png_fast, tiff_tags
from labelguard._rasters.readers.tiff_tags import HEIGHT, WIDTH

_MAX_PIXELS = 1 << 22
_MAX_NUMBERS = 1 << 16
_HEADER_BYTES = 8
_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_FRACTION = 5
# By the type of a tag's values, their format for `struct`. No fraction's value is needed.
_FORMATS = {2: "s", 3: "H", 4: "I", _FRACTION: "Q", 12: "d"}
_UNCOMPRESSED, _LZW, _DEFLATE = 1, 5, (8, 32946)

_BITS, _COMPRESSION, _PHOTOMETRIC, _DESCRIPTION, _OFFSETS, _ROWS, _LENGTHS = 258, 259, 262, 270, 273, 278, 279
# These may be missing, or have their default: fill order, planes and predictor are the unnamed ones.
_ONLY_ONE = (tiff_tags.ORIENTATION, tiff_tags.SAMPLES, tiff_tags.SAMPLE_FORMAT, 266, 284, 317)
_RESOLUTION = (282, 283)
# The unit of the resolution, the software, the date and GDAL's metadata.
_HARMLESS = (296, 305, 306, 42112)
_KNOWN = {WIDTH, HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC, _DESCRIPTION, _OFFSETS, _ROWS, _LENGTHS}
_KNOWN |= {*_ONLY_ONE, *_HARMLESS, *tiff_tags.GEO_TAGS, tiff_tags.NODATA}


def measure(file: BinaryIO, request: Request) -> MaskFacts | None:
    """Return a mask's facts, or None if the fast path does not apply."""
    is_read_plainly = request.read_as == "raw" and request.channel_axis is None and not request.recount
    if not png_fast.AVAILABLE or request.decoder != "auto" or not is_read_plainly:
        return None
    try:
        tags = _tags_of_only_page(file)
        if not _is_ordinary(tags) or tags[WIDTH] * tags[HEIGHT] > min(_MAX_PIXELS, request.max_pixels):
            return None
        tally = png_fast.count_bytes(_pixels(file, tags))
    # Whatever is odd about a file, the full reader names.
    except (LookupError, TypeError, ValueError, Unreadable, TooLarge, struct.error, zlib.error):  # type: ignore[misc]
        return None
    if tally is None:
        return None
    shape, form = (tags[HEIGHT], tags[WIDTH]), Form(tiff_tags.grid(tags.get))
    return MaskFacts(shape, "uint8", 1, "TIFF", *tally, nodata=tiff_tags.nodata(tags.get), form=form)


def _tags_of_only_page(file: BinaryIO) -> dict[int, Any]:
    """Return the tags' values. Raise ValueError for several pages, or for tags that are not known here."""
    order = _BYTE_ORDERS[file.read(4)]

    def numbers(layout: str) -> tuple[Any, ...]:
        return struct.unpack(order + layout, file.read(struct.calcsize(order + layout)))

    file.seek(*numbers("I"))
    (count,) = numbers("H")
    entries = list(struct.iter_unpack(order + "HHI4s", file.read(12 * count)))
    if numbers("I") != (0,):
        raise ValueError
    tags: dict[int, Any] = {}
    for code, kind, length, field in entries:
        is_known = code in (_RESOLUTION if kind == _FRACTION else _KNOWN)
        if not is_known or code in tags or length > _MAX_NUMBERS:
            raise ValueError
        layout = f"{length}{_FORMATS[kind]}"
        if struct.calcsize(order + layout) <= len(field):
            values = struct.unpack_from(order + layout, field)
        else:
            if file.seek(*struct.unpack(order + "I", field)) < _HEADER_BYTES:
                raise ValueError
            values = numbers(layout)
        if isinstance(values[0], bytes):
            tags[code] = values[0].rstrip(b"\0").decode("ascii")
        else:
            tags[code] = values if length > 1 or code in (_OFFSETS, _LENGTHS) else values[0]
    return tags


def _is_ordinary(tags: dict[int, Any]) -> bool:
    """True for one plane of bytes that count up from black. Any other description may add axes."""
    description = f'{{"shape": [{tags[HEIGHT]}, {tags[WIDTH]}]}}'
    return (
        (tags[_BITS], tags[_PHOTOMETRIC]) == (8, 1)
        and all(type(tags[code]) is int for code in (WIDTH, HEIGHT))
        and all(tags.get(code, 1) == 1 for code in _ONLY_ONE)
        and tags.get(_DESCRIPTION, description) == description
    )


def _pixels(file: BinaryIO, tags: dict[int, Any]) -> bytes:
    """Return the pixels. Raise ValueError unless each strip holds exactly its rows."""
    width, height, compression = tags[WIDTH], tags[HEIGHT], tags[_COMPRESSION]
    rows = tags.get(_ROWS, height)
    strips = []
    for top, offset, length in zip(range(0, height, rows), tags[_OFFSETS], tags[_LENGTHS], strict=True):
        size = min(rows, height - top) * width
        if offset < _HEADER_BYTES or length > 2 * size + 64:
            raise ValueError
        file.seek(offset)
        stored = file.read(length)
        if len(stored) != length:
            raise ValueError
        if compression != _LZW:
            strips.append(_decoded(stored, compression, size))
    return _by_pillow(file) if compression == _LZW else b"".join(strips)


def _by_pillow(file: BinaryIO) -> bytes:
    """Return the pixels as libtiff decodes them. It is the quickest at LZW, and fails on a short strip."""
    from labelguard._rasters.readers import pillow

    file.seek(0)
    with pillow.decoding():
        return pillow.open_image(file).tobytes()


def _decoded(strip: bytes, compression: int, size: int) -> bytes:
    is_whole = compression == _UNCOMPRESSED
    if compression in _DEFLATE:
        stream = zlib.decompressobj()
        strip = stream.decompress(strip, size + 1)
        is_whole = stream.eof
    if not is_whole or len(strip) != size:
        raise ValueError
    return strip
