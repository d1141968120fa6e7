"""Reads a small view of a file of any size, and turns pictures into data URIs."""

import base64
import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image

from labelguard._model.facts import LabelFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.results import Picture
from labelguard._model.shapes import SLICES_LAST, is_mirrored
from labelguard._rasters.detached import open_sample
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._storage import FileProblem, Store

SIDE = 480
MARK = (255, 30, 30)

Plane = tuple[int | None, ...]
"""An index for each axis, and None for the two that are shown."""


def plane_through(shape: tuple[int, ...], file_type: str, point: tuple[int, ...] | None) -> Plane:
    """Return the slice that holds the point, or without a point the middle slice."""
    axes = list(range(len(shape)))
    if file_type not in SLICES_LAST:
        axes.reverse()
    shown = sorted(axes, key=lambda axis: shape[axis] == 1)[:2]
    point = point or tuple(length // 2 for length in shape)
    return tuple(None if axis in shown else index for axis, index in enumerate(point))


def in_plane(index: tuple[int, ...], plane: Plane) -> tuple[int, int]:
    """Return the two entries of an index or a shape that belong to the shown axes."""
    first, second = (value for value, fixed in zip(index, plane) if fixed is None)
    return first, second


def sections(raster: Raster, plane: Plane) -> Iterator[tuple[int, int, Array]]:
    """Yield the parts of the plane, each after its top row and its left column."""
    for origin, block in raster.blocks:
        index: list[slice | int] = []
        for fixed, start in zip(plane, origin):
            if fixed is None:
                index.append(slice(None))
            else:
                index.append(fixed - start)
        if all(isinstance(at, slice) or 0 <= at < length for at, length in zip(index, block.shape)):
            yield *in_plane(origin, plane), block[tuple(index)]


def step_for(height: int, width: int) -> int:
    """Return the sampling step that leaves at most twice SIDE pixels on each side."""
    return math.ceil(max(height, width) / (2 * SIDE))


def paste_sampled(view: Array, part: Array, top: int, left: int, step: int) -> None:
    """Copy into the view the part's pixels that lie on every `step`th row and column of the plane."""
    sampled = part[-top % step :: step, -left % step :: step]
    row = math.ceil(top / step)
    column = math.ceil(left / step)
    view[row : row + sampled.shape[0], column : column + sampled.shape[1]] = sampled


def fitted(image: Image.Image, method: Image.Resampling = Image.Resampling.NEAREST) -> Image.Image:
    """Return the image scaled so that its longer side is SIDE."""
    scale = SIDE / max(image.size)
    return image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))), method)


def _matching_plane(raster: Raster, label: LabelFacts | None, plane: Plane) -> Plane:
    """Return the image's plane that matches the label's. Of an axis of channels, take the first."""
    if label and raster.shape == label.shape:
        return plane
    if label and raster.shape[1:] == label.shape:
        return 0, *plane
    if label and raster.shape[:-1] == label.shape:
        return *plane, 0
    return plane_through(raster.shape, raster.file_type, None)


def photo(
    store: Store, path: str, max_pixels: int, label: LabelFacts | None = None, plane: Plane = (None, None)
) -> Image.Image | None:
    """Return a small view of an image, in the plane of its label, or None if it cannot be read."""
    with suppress(FileProblem), open_sample(store, path) as file:
        return photo_in(file, max_pixels, label, plane)
    return None


def photo_in(
    file: BinaryIO, max_pixels: int, label: LabelFacts | None = None, plane: Plane = (None, None)
) -> Image.Image | None:
    """Do what `photo` does, for an open file."""
    with suppress(Unreadable, TooLarge):
        raster = open_raster(file, Request("pixels", max_pixels=max_pixels, has_room=True))
        if len(raster.shape) < 2:
            return None
        if label and is_mirrored(label.file_type, raster.file_type):
            raster = _with_axes_reversed(raster)
        view = _sampled_view(raster, _matching_plane(raster, label, plane))
        return fitted(Image.fromarray(_as_colors(view, raster)), Image.Resampling.LANCZOS)
    return None


def _with_axes_reversed(raster: Raster) -> Raster:
    axes = list(reversed(range(len(raster.shape))))
    if raster.channels > 1:
        axes.append(-1)
    blocks = ((origin[::-1], block.transpose(axes)) for origin, block in raster.blocks)
    return replace(raster, shape=raster.shape[::-1], blocks=blocks)


def _sampled_view(raster: Raster, plane: Plane) -> Array:
    """Return every so many pixels of the plane, in three bands."""
    height, width = in_plane(raster.shape, plane)
    step = step_for(height, width)
    view = np.zeros((math.ceil(height / step), math.ceil(width / step), 3), np.float32)
    for top, left, part in sections(raster, plane):
        bands = np.atleast_3d(part)
        if bands.shape[2] > 2:
            bands = bands[..., :3]
        else:
            bands = bands[..., :1]
        paste_sampled(view, bands, top, left, step)
    return view


def _as_colors(view: Array, raster: Raster) -> Array:
    """Return the view as bytes: through the palette, or with other types stretched to a byte's range."""
    if raster.palette:
        colors = np.frombuffer(raster.palette.ljust(768, b"\0"), np.uint8).reshape(-1, 3)
        view = colors[view[..., 0].astype(int)]
    elif raster.dtype != "uint8":
        view = np.nan_to_num(view, posinf=0, neginf=0)
        low, high = np.percentile(view, [1, 99])
        view = np.clip((view - low) * 255 / (high - low or 1), 0, 255)
    return view.astype(np.uint8)


def picture(caption: str, image: Image.Image, file_type: str = "PNG") -> Picture:
    """Return the image encoded as a data URI, with its caption."""
    buffer = io.BytesIO()
    if file_type == "JPEG":
        # JPEG's usual chroma subsampling blurs thin colored outlines and their captions.
        image.save(buffer, file_type, quality=88, subsampling=0)
    else:
        image.save(buffer, file_type)
    encoded = base64.b64encode(buffer.getvalue()).decode()
    return Picture(caption, f"data:image/{file_type.lower()};base64,{encoded}")
