"""Write TIFF masks, keeping every page, their overviews, resolution and georeferencing."""

import re
from typing import Any, BinaryIO

import numpy as np
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from labelguard._base.errors import ScanError
from labelguard._model.change import Change
from labelguard._model.shapes import squeezed
from labelguard._model.turns import AS_STORED, Turn
from labelguard._rasters.raster import Array, resampled
from labelguard._rasters.readers import pillow
from labelguard._rasters.readers.tiff_extra import with_tifffile
from labelguard._rasters.readers.tiff_tags import GEO_TAGS, NODATA
from labelguard._rasters.writers.picture import kept_palette, to_image
from labelguard._rasters.writers.pixels import check_written, output_type, repaired_pixels, turned

_ASCII = 2  # The type of a tag that holds text.
_DESCRIPTION = 270
_COLOR_MODELS = {2: "rgb", 5: "separated", 6: "rgb"}  # By photometric. YCbCr is decoded to RGB.
_SEPARATE_PLANES = 2
_SHARED_OPTIONS = ("photometric", "colormap", "tile", "planarconfig", "extrasamples")
_OVERVIEW, _VALIDITY_MASK = 1, 4  # Bits of a page's subfile type.
_GDAL_METADATA = 42112
_STATISTICS = re.compile(r'<Item name="STATISTICS_.*?</Item>')
_RESOLUTION_TAGS = (282, 283, 296)
_PILLOW_TYPES = {"int8": "int32", "int16": "int32"}
# More pixel data than this is written as BigTIFF.
_CLASSIC_BYTES = 1 << 31


def output_name(path: str, name: str, change: Change) -> str:
    """Return the name unchanged, or raise ScanError if writing needs tifffile and that is missing."""
    dtype = output_type(change)
    if (dtype.itemsize > 4 or dtype == np.uint32) and not with_tifffile():
        raise ScanError(f"writing {path} needs labelguard[tiff]: run `pip install tifffile imagecodecs`.")
    return name


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change)
    nodata = _new_nodata(change)
    if with_tifffile():
        _write_with_tifffile(original, output, pixels, nodata, change)
    else:
        _write_with_pillow(original, output, pixels, nodata, change)
    if change.keeps_values:
        check_written(output, pixels, change)


def _new_nodata(change: Change) -> str | None:
    """Return the text of the repaired mask's nodata tag, or None to leave the tag out."""
    nodata = change.facts.nodata
    if nodata is not None and change.keeps_values:
        return str(nodata)
    # The nodata value of a color mask says nothing about the id that the color becomes.
    if nodata is None or change.facts.channels > 1:
        return None
    # The tag must not end up naming a class.
    if nodata not in change.table and nodata in change.moves.values():
        return None
    return str(change.table.get(nodata, nodata))


def _write_with_tifffile(
    original: BinaryIO, output: BinaryIO, pixels: Array, nodata: str | None, change: Change
) -> None:
    import tifffile

    with with_tifffile().reading():
        source = with_tifffile().open_tiff(original)
        page = source.pages[0]
        tags = _kept_tags(page, change)
        options: dict[str, Any] = {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
        if _keeps_description(change):
            options |= _description_options(source, pixels)
        has_bands = _has_bands(change)
        extra_pages = []
        if pixels.ndim == 2 + has_bands and not change.size:
            extra_pages = _extra_pages(source, pixels, change.turn or AS_STORED)
    if nodata:
        tags.append((NODATA, _ASCII, 0, nodata, True))
    options["photometric"] = "minisblack"
    if palette := kept_palette(pixels, change):
        options["photometric"] = "palette"
        options["colormap"] = _colormap(palette)
    if has_bands:
        options |= _band_options(page, pixels)
    if page.is_tiled:
        options["tile"] = (page.tilelength, page.tilewidth)
    bigtiff = source.is_bigtiff or pixels.nbytes > _CLASSIC_BYTES
    if extra_pages:
        # tifffile's own description would promise a series that the further pages do not continue.
        options["metadata"] = None
    shared = {key: options[key] for key in _SHARED_OPTIONS if key in options}
    pixels = _as_stored(pixels, options)
    with tifffile.TiffWriter(output, bigtiff=bigtiff) as writer:
        writer.write(pixels, compression="zlib", extratags=tags, **options)
        for kind, page_pixels in extra_pages:
            own = dict(shared)
            if kind & _VALIDITY_MASK:
                own |= {"photometric": "mask", "colormap": None, "planarconfig": None, "extrasamples": None}
            else:
                own["extratags"] = [tag for tag in tags if tag[0] == NODATA]
            writer.write(
                _as_stored(page_pixels, own), subfiletype=kind, compression="zlib", metadata=None, **own
            )


def _has_bands(change: Change) -> bool:
    """True if each pixel of a page will have several samples."""
    return change.keeps_values and change.facts.channels > 1 and change.facts.form.channel_axis is None


def _keeps_description(change: Change) -> bool:
    """True if the mask still has the axes that its description speaks of."""
    if change.size or (change.facts.channels > 1 and not change.keeps_values):
        return False
    if change.turn is None:
        return True
    shape = squeezed(change.facts.shape)
    return change.turn.shape_after(shape) == shape


def _band_options(page: Any, pixels: Array) -> dict[str, Any]:
    """Return the options for tifffile that keep a page's bands as they are."""
    options = {
        "photometric": _COLOR_MODELS.get(page.photometric, "minisblack"),
        "planarconfig": "separate" if page.planarconfig == _SEPARATE_PLANES else "contig",
    }
    if page.extrasamples and page.samplesperpixel == pixels.shape[-1]:
        options["extrasamples"] = page.extrasamples
    return options


def _as_stored(pixels: Array, options: dict[str, Any]) -> Array:
    """Return the pixels with their bands where tifffile expects them under these options."""
    if options.get("planarconfig") == "separate":
        return np.moveaxis(pixels, -1, -3)
    return pixels


def _extra_pages(source: Any, pixels: Array, turn: Turn) -> list[tuple[int, Array]]:
    """Return the subfile type and the pixels of each overview and validity mask.

    Overviews are made anew with nearest-neighbor: the old ones may hold averages, which no repair covers.
    """
    pages = []
    for page in (page.aspage() for page in source.pages[1:]):
        kind = int(page.subfiletype)
        height, width = turn.shape_after((page.imagelength, page.imagewidth))
        # A header may claim any size, and only the first page's has been checked.
        if height > pixels.shape[0] or width > pixels.shape[1]:
            continue
        if kind & _VALIDITY_MASK and len(page.shape) == 2:
            pages.append((kind, turned(page.asarray(maxworkers=1) != 0, turn)))
        elif kind == _OVERVIEW:
            pages.append((kind, resampled(pixels, (height, width))))
    return pages


def _kept_tags(page: Any, change: Change) -> list[tuple[Any, ...]]:
    """Return the georeferencing, and GDAL's metadata less its statistics, as tifffile's `extratags`."""
    tags = [(tag.code, tag.dtype, tag.count, tag.value, True) for tag in page.tags if tag.code in GEO_TAGS]
    if change.facts.channels == 1 or change.keeps_values:
        metadata = page.tags.valueof(_GDAL_METADATA)
        if metadata:
            tags.append((_GDAL_METADATA, _ASCII, 0, _STATISTICS.sub("", metadata).encode(), True))
    return tags


def _description_options(source: Any, pixels: Array) -> dict[str, Any]:
    """Return the options for tifffile that keep the description, if it still fits the pixels.

    Descriptions hold the distance between slices.
    """
    page = source.pages[0]
    if source.is_imagej or (source.is_ome and page.dtype == pixels.dtype):
        return {"description": page.description.encode(), "metadata": None}
    if source.is_shaped:
        entries = source.shaped_metadata[0].items()
        return {"metadata": {key: value for key, value in entries if key not in ("shape", "truncated")}}
    return {}


def _colormap(palette: bytes) -> Array:
    """Return a palette as TIFF keeps it: 256 reds, greens and blues of 16 bits each."""
    colors = np.frombuffer(palette.ljust(3 * 256, b"\0"), np.uint8).reshape(-1, 3)
    return colors.T * np.uint16(257)


def _write_with_pillow(
    original: BinaryIO, output: BinaryIO, pixels: Array, nodata: str | None, change: Change
) -> None:
    pixels = pixels.astype(_PILLOW_TYPES.get(pixels.dtype.name, pixels.dtype), copy=False)
    source: Any = pillow.open_image(original)
    kept_tags = [*GEO_TAGS, *_RESOLUTION_TAGS]
    if str(source.tag_v2.get(_DESCRIPTION)).startswith("ImageJ") and _keeps_description(change):
        kept_tags.append(_DESCRIPTION)
    tags = ImageFileDirectory_v2()
    for tag in kept_tags:
        if tag in source.tag_v2:
            tags.tagtype[tag] = source.tag_v2.tagtype[tag]
            tags[tag] = source.tag_v2[tag]
    if nodata:
        tags.tagtype[NODATA] = _ASCII
        tags[NODATA] = nodata
    pages = [pixels]
    if pixels.ndim == 3 + _has_bands(change):
        pages = list(pixels)
    first, *rest = (to_image(page, change) for page in pages)
    first.save(output, "TIFF", tiffinfo=tags, compression="tiff_lzw", save_all=bool(rest), append_images=rest)
