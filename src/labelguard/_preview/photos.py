"""Reads a small view of an image of any size and type, in the plane of its label."""

from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import Image

from labelguard._model.request import Request
from labelguard._model.shapes import Shape, is_mirrored
from labelguard._preview.budget import CANNOT_DRAW
from labelguard._preview.canvas import SIDE, frame_for
from labelguard._preview.planes import Plane
from labelguard._rasters.detached import open_sample
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._rasters.readers.pillow import TURNS
from labelguard._rasters.small import Cut, single_index, spaced_indices, stretched, take
from labelguard._storage import Store
from labelguard._survey import Survey

_FLAT = Plane((0, 0), (None, None))
"""Stands for a label of objects, which has two axes of any length."""
_LONGEST_AXIS_OF_BANDS = 16


def photo(
    store: Store, survey: Survey, path: str, plane: Plane = _FLAT, label_type: str = ""
) -> Image.Image | None:
    """Return an image as its label is compared with it, or None if it cannot be read.

    Annotation tools and detectors apply the EXIF orientation. Of the loaders of masks, only some do.
    """
    header = survey.headers.get(path)
    if header is None:
        return None
    image = None
    with suppress(*CANNOT_DRAW), open_sample(store, path) as file:
        image = photo_in(file, survey.config.max_pixels, plane, label_type)
    if image and header.orientation in TURNS and applies_exif(survey):
        return image.transpose(TURNS[header.orientation])
    return image


def applies_exif(survey: Survey) -> bool:
    return not survey.masks or survey.config.applies_exif


def photo_in(
    file: BinaryIO, max_pixels: int, plane: Plane = _FLAT, label_type: str = ""
) -> Image.Image | None:
    """Return a small view of the pixels that an open file stores, or None if it cannot be read."""
    with suppress(*CANNOT_DRAW):
        raster = open_raster(file, Request("pixels", max_pixels=max_pixels, has_room=True, least_side=SIDE))
        if len(raster.shape) < 2 or np.dtype(raster.dtype).kind not in "biuf":
            return None
        shown, fixed = _matching(raster.shape, plane.squeezed(), is_mirrored(label_type, raster.file_type))
        [view] = take(raster, raster.blocks, [_cut(raster.shape, shown, fixed)])
        view = np.moveaxis(view, shown, (0, 1))
        # The rows and the columns were sampled at steps of their own.
        size = [raster.shape[axis] for axis in shown]
        height, width = frame_for(size[0], size[1], min(max(size), SIDE))
        image = _in_colors(view.reshape(*view.shape[:2], -1), raster)
        return image.resize((width, height), Image.Resampling.HAMMING)
    return None


def _matching(shape: Shape, label: Plane, reverse_axes: bool) -> tuple[list[int], dict[int, int]]:
    """Return the image's axes that show a label's plane, and its index along the label's other axes."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    if reverse_axes:
        axes.reverse()
    if len(axes) == len(label.shape) + 1:
        for rest in (axes[:-1], axes[1:]):
            if sorted(shape[axis] for axis in rest) == sorted(label.shape):
                axes = rest
                break
    if len(axes) != len(label.shape):
        longest_first = sorted(range(len(shape)), key=lambda axis: -shape[axis])
        return sorted(longest_first[:2]), {}
    shown = []
    fixed = {}
    for axis, index, length in zip(axes, label.place, label.shape):
        if index is None:
            shown.append(axis)
        else:
            fixed[axis] = (2 * index + 1) * shape[axis] // (2 * length)
    return shown, fixed


def _cut(shape: Shape, shown: list[int], fixed: dict[int, int]) -> Cut:
    """Return the pixels to show. Of a flat image's bands, the first three become its colors."""
    cut = []
    for axis, length in enumerate(shape):
        if axis in shown:
            cut.append(spaced_indices(length, 2 * SIDE))
        elif axis in fixed:
            cut.append(single_index(fixed[axis]))
        elif length > _LONGEST_AXIS_OF_BANDS:
            cut.append(single_index(length // 2))
        elif length >= 3 and not fixed:
            cut.append(range(3))
        else:
            cut.append(single_index(0))
    return tuple(cut)


def _in_colors(bands: Array, raster: Raster) -> Image.Image:
    """Return the bands in RGB: through the palette, or with other types stretched to a byte's range."""
    if raster.palette and raster.channels == 1:
        colors = np.frombuffer(raster.palette.ljust(768, b"\0"), np.uint8).reshape(-1, 3)
        return Image.fromarray(colors.take(bands[..., 0].astype(int), axis=0, mode="clip"))
    bands = bands[..., :3] if bands.shape[2] >= 3 else bands[..., [0, 0, 0]]
    if bands.dtype != np.uint8:
        bands = (stretched(bands) * 255).astype(np.uint8)
    return Image.merge("RGB", [Image.fromarray(bands[..., band]) for band in range(3)])
