"""What the writers of volumes share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from zlib_ng import zlib_ng

from labelguard._rasters.raster import Array
from labelguard._rasters.readers.flat import Codec

# Added to zlib's window bits, this asks for a gzip header and trailer.
_GZIP_WRAPPER = 16


def packed(parts: Iterable[bytes | Array], codec: Codec) -> Iterator[bytes]:
    """Yield the bytes of the parts: unchanged for "raw", as zlib for "zlib", and otherwise as gzip."""
    window_bits = zlib_ng.MAX_WBITS
    if codec != "zlib":
        window_bits += _GZIP_WRAPPER
    deflater = zlib_ng.compressobj(wbits=window_bits)
    for part in parts:
        content = part if isinstance(part, bytes) else part.tobytes()
        if codec == "raw":
            yield content
        else:
            yield deflater.compress(content)
    if codec != "raw":
        yield deflater.flush()


def write_data(output: BinaryIO, data_file: str | None, content: Iterable[bytes]) -> None:
    """Write the pixels after the header, or into the file beside it that the header names."""
    if data_file is None:
        output.writelines(content)
    else:
        with open(Path(output.name).with_name(data_file), "xb") as data:
            data.writelines(content)
