"""The palettes of the masks that `fix` writes."""

from collections.abc import Mapping
from functools import cache

from labelguard._model.colors import voc_color


@cache
def voc_palette() -> bytes:
    return b"".join(bytes(voc_color(index)) for index in range(256))


def recolored(palette: bytes, colors: Mapping[int, int]) -> bytes:
    """Return a palette of all 256 entries, in which these indices have these packed colors."""
    entries = bytearray(palette[:768].ljust(768, b"\0"))
    for index, color in colors.items():
        if 0 <= index < 256:
            entries[3 * index : 3 * index + 3] = color.to_bytes(3, "big")
    return bytes(entries)
