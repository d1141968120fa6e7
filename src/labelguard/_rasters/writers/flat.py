"""What the writers of volumes share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from zlib_ng import zlib_ng

from labelguard._rasters.raster import Array
from labelguard._rasters.readers.flat import Codec


def packed(parts: Iterable[bytes | Array], codec: Codec) -> Iterator[bytes]:
    """Raw, or else as zlib or gzip."""
    deflater = zlib_ng.compressobj(wbits=zlib_ng.MAX_WBITS + 16 * (codec != "zlib"))
    for part in parts:
        content = part if isinstance(part, bytes) else part.tobytes()
        yield content if codec == "raw" else deflater.compress(content)
    if codec != "raw":
        yield deflater.flush()


def write_data(output: BinaryIO, data_file: str | None, content: Iterable[bytes]) -> None:
    """After the header, or into the file beside it that the header names."""
    if data_file is None:
        output.writelines(content)
    else:
        with open(Path(output.name).with_name(data_file), "xb") as data:
            data.writelines(content)
