"""The fast path for the header of an ordinary JPEG. It gives Pillow's facts, or leaves the file to Pillow."""

import struct
from functools import lru_cache

from labelguard._model.facts import ImageFacts

END_MARKER = b"\xff\xd9"
_START = b"\xff\xd8\xff"
_JFIF, _TABLES, _SCAN = 0xE0, 0xDB, 0xDA
_SCAN_START = bytes([0xFF, _SCAN])
_FRAMES = (0xC0, 0xC1, 0xC2)
# Huffman tables, a restart interval and a comment, none of which Pillow looks into.
_SKIPPED = (0xC4, 0xDD, 0xFE)
_JFIF_BYTES = 16
_TABLE_BYTES = 65
_segment = struct.Struct(">BBH").unpack_from
_frame = struct.Struct(">BHHB").unpack_from


def plain_header(head: bytes) -> ImageFacts | None:
    """Return the facts of a JPEG that has no EXIF or other extras, if its header lies within these bytes."""
    scan = head.find(_SCAN_START)
    if not head.startswith(_START) or not 0 < scan <= len(head) - 4:
        return None
    _, _, length = _segment(head, scan)
    return _header_facts(head[: scan + 2 + length])


@lru_cache(maxsize=256)
def _header_facts(head: bytes) -> ImageFacts | None:
    """Parse the bytes before the pixels. Images of one size from one program all have the same."""
    facts = None
    at = 2
    while at + 4 <= len(head):
        fill, marker, length = _segment(head, at)
        end = at + 2 + length
        if fill != 0xFF or length < 2 or end > len(head):
            return None
        if marker == _SCAN:
            return facts
        if marker in _FRAMES and facts is None and length > 8:
            facts = _frame_facts(head[at + 4 : end])
            if facts is None:
                return None
        elif marker == _TABLES:
            # Each table starts with its precision, in the upper half of a byte.
            if (length - 2) % _TABLE_BYTES or max(head[at + 4 : end : _TABLE_BYTES], default=0) > 15:
                return None
        elif marker not in _SKIPPED and (marker != _JFIF or length < _JFIF_BYTES):
            return None
        at = end
    return None


def _frame_facts(frame: bytes) -> ImageFacts | None:
    bits, height, width, channels = _frame(frame)
    if bits != 8 or channels not in (1, 3) or len(frame) != 6 + 3 * channels or not height or not width:
        return None
    return ImageFacts((height, width), 1, "", None, channels, True)
