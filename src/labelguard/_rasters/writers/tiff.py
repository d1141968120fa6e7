"""TIFF masks, with every page, their resolution and their georeferencing."""

import re
from typing import Any, BinaryIO

import numpy as np
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from labelguard._base.errors import ScanError
from labelguard._model.change import Change
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import pillow
from labelguard._rasters.readers.tiff import with_tifffile
from labelguard._rasters.readers.tiff_tags import GEO_TAGS, NODATA
from labelguard._rasters.writers.picture import kept_palette, to_image
from labelguard._rasters.writers.pixels import output_type, repaired_pixels

_ASCII, _DESCRIPTION, _GDAL_METADATA = 2, 270, 42112
_STATISTICS = re.compile(r'<Item name="STATISTICS_.*?</Item>')
_RESOLUTION_TAGS = (282, 283, 296)
_PILLOW_TYPES = {"int8": "int32", "int16": "int32"}
_CLASSIC_BYTES = 1 << 31


def output_name(path: str, name: str, change: Change) -> str:
    kind = output_type(change)
    if (kind.itemsize > 4 or kind == np.uint32) and not with_tifffile():
        raise ScanError(f"writing {path} needs labelguard[tiff]: run `pip install tifffile imagecodecs`.")
    return name


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change)
    nodata = change.facts.nodata
    # The tag must not come to name a class, and a color's says nothing of the id that it becomes.
    stale = change.facts.channels > 1 or (nodata not in change.table and nodata in change.moves.values())
    marker = None if nodata is None or stale else str(change.table.get(nodata, nodata))
    (_with_tifffile if with_tifffile() else _with_pillow)(original, output, pixels, marker, change)


def _with_tifffile(
    original: BinaryIO, output: BinaryIO, pixels: Array, nodata: str | None, change: Change
) -> None:
    import tifffile

    with with_tifffile().reading():
        source = with_tifffile().open_tiff(original)
        page = source.pages[0]
        tags = [
            (tag.code, tag.dtype, tag.count, tag.value, True) for tag in page.tags if tag.code in GEO_TAGS
        ]
        options: dict[str, Any] = {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
        if change.facts.channels == 1 and (items := page.tags.valueof(_GDAL_METADATA)):
            tags.append((_GDAL_METADATA, _ASCII, 0, _STATISTICS.sub("", items).encode(), True))
        # These descriptions hold the distance between slices, and must go on fitting the pixels.
        fitting = source.is_imagej or (source.is_ome and page.dtype == pixels.dtype)
        if fitting and change.facts.channels == 1:
            options |= {"description": page.description.encode(), "metadata": None}
        elif source.is_shaped and change.facts.channels == 1:
            options["metadata"] = {
                k: v for k, v in source.shaped_metadata[0].items() if k not in ("shape", "truncated")
            }
    if palette := kept_palette(pixels, change):
        options["colormap"] = np.frombuffer(palette.ljust(768, b"\0"), np.uint8).reshape(-1, 3).T * np.uint16(
            257
        )
    tifffile.imwrite(
        output,
        pixels,
        bigtiff=source.is_bigtiff or pixels.nbytes > _CLASSIC_BYTES,
        photometric="palette" if palette else "minisblack",
        compression="zlib",
        tile=(page.tilelength, page.tilewidth) if page.is_tiled else None,
        extratags=[*tags, *[(NODATA, _ASCII, 0, nodata, True)] * bool(nodata)],
        **options,
    )


def _with_pillow(
    original: BinaryIO, output: BinaryIO, pixels: Array, nodata: str | None, change: Change
) -> None:
    pixels = pixels.astype(_PILLOW_TYPES.get(pixels.dtype.name, pixels.dtype), copy=False)
    source: Any = pillow.open_image(original)
    tags = ImageFileDirectory_v2()
    is_imagej = str(source.tag_v2.get(_DESCRIPTION)).startswith("ImageJ") and change.facts.channels == 1
    for tag in (*GEO_TAGS, *_RESOLUTION_TAGS, *[_DESCRIPTION] * is_imagej):
        if tag in source.tag_v2:
            tags.tagtype[tag], tags[tag] = source.tag_v2.tagtype[tag], source.tag_v2[tag]
    if nodata:
        tags.tagtype[NODATA], tags[NODATA] = _ASCII, nodata
    first, *rest = (to_image(page, change) for page in (pixels if pixels.ndim == 3 else [pixels]))
    first.save(output, "TIFF", tiffinfo=tags, compression="tiff_lzw", save_all=bool(rest), append_images=rest)
