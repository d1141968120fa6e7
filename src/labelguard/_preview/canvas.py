"""Reads a small view of a file of any size, and turns pictures into data URIs."""

import base64
import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from labelguard._model.facts import LabelFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.results import Picture
from labelguard._model.shapes import is_mirrored
from labelguard._rasters.detached import open_sample
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._storage import FileProblem, Store

SIDE = 480
MARK = (255, 30, 30)
# These store their slices along the last axis, and the others along the first.
_SLICES_LAST = ("NIfTI", "NRRD")

Plane = tuple[int | None, ...]
"""An index for each axis, and None for the two that are shown."""


def plane_through(shape: tuple[int, ...], file_type: str, point: tuple[int, ...] | None) -> Plane:
    axes = range(len(shape)) if file_type in _SLICES_LAST else reversed(range(len(shape)))
    shown = sorted(axes, key=lambda axis: shape[axis] == 1)[:2]
    point = point or tuple(length // 2 for length in shape)
    return tuple(None if axis in shown else index for axis, index in enumerate(point))


def in_plane(index: tuple[int, ...], plane: Plane) -> tuple[int, int]:
    first, second = (value for value, fixed in zip(index, plane) if fixed is None)
    return first, second


def sections(raster: Raster, plane: Plane) -> Iterator[tuple[int, int, Array]]:
    """The parts of the plane, each with its top row and its left column."""
    for origin, block in raster.blocks:
        index = [slice(None) if fixed is None else fixed - start for fixed, start in zip(plane, origin)]
        if all(isinstance(at, slice) or 0 <= at < length for at, length in zip(index, block.shape)):
            yield *in_plane(origin, plane), block[tuple(index)]


def step_for(height: int, width: int) -> int:
    return math.ceil(max(height, width) / (2 * SIDE))


def paste_sampled(view: Array, part: Array, top: int, left: int, step: int) -> None:
    sampled = part[-top % step :: step, -left % step :: step]
    row, column = -(-top // step), -(-left // step)
    view[row : row + sampled.shape[0], column : column + sampled.shape[1]] = sampled


def fitted(image: Image.Image, method: Image.Resampling = Image.Resampling.NEAREST) -> Image.Image:
    scale = SIDE / max(image.size)
    return image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))), method)


def _matching(raster: Raster, label: LabelFacts | None, plane: Plane) -> Plane:
    """The label's plane in the image. Of channels along an axis of their own, the first is shown."""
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
    with suppress(FileProblem, Unreadable, TooLarge), open_sample(store, path) as file:
        raster = open_raster(file, Request("pixels", max_pixels=max_pixels, has_room=True))
        if len(raster.shape) < 2:
            return None
        if label and is_mirrored(label.file_type, raster.file_type):
            axes = (*reversed(range(len(raster.shape))), *[-1] * (raster.channels > 1))
            blocks = ((origin[::-1], block.transpose(axes)) for origin, block in raster.blocks)
            raster = replace(raster, shape=raster.shape[::-1], blocks=blocks)
        plane = _matching(raster, label, plane)
        height, width = in_plane(raster.shape, plane)
        step = step_for(height, width)
        view = np.zeros((-(-height // step), -(-width // step), 3), np.float32)
        for top, left, part in sections(raster, plane):
            bands = part[..., None] if part.ndim == 2 else part[..., : 3 if part.shape[2] > 2 else 1]
            paste_sampled(view, bands, top, left, step)
        if raster.palette:
            view = np.frombuffer(raster.palette.ljust(768, b"\0"), np.uint8).reshape(-1, 3)[
                view[..., 0].astype(int)
            ]
        elif raster.dtype != "uint8":
            view = np.nan_to_num(view, posinf=0, neginf=0)
            low, high = np.percentile(view, [1, 99])
            view = np.clip((view - low) * 255 / (high - low or 1), 0, 255)
        return fitted(Image.fromarray(view.astype(np.uint8)), Image.Resampling.LANCZOS)
    return None


def picture(caption: str, image: Image.Image, file_type: str = "PNG") -> Picture:
    buffer = io.BytesIO()
    # JPEG's usual chroma subsampling blurs thin colored outlines and their captions.
    image.save(buffer, file_type, **({"quality": 88, "subsampling": 0} if file_type == "JPEG" else {}))
    return Picture(
        caption, f"data:image/{file_type.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"
    )
