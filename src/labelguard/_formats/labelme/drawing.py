"""Draws a LabelMe file's shapes as a mask, with the same pixels as labelme's own converter gives."""

import base64
import io
import math
from collections.abc import Mapping
from typing import BinaryIO

import msgspec
import numpy as np
from PIL import Image, ImageDraw

from labelguard._formats.labelme.reading import IGNORED, parse
from labelguard._formats.labelme.shapes import Shape
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.raster import Array, assembled
from labelguard._rasters.readers import open_raster

# labelme's own measures, in pixels.
_LINE_WIDTH = 10
_POINT_RADIUS = 5


def draw_mask(
    file: BinaryIO, size: tuple[int, ...], ids: Mapping[str, int], background: int, void: int
) -> Array:
    """Return the class id of each pixel. A later shape covers an earlier one."""
    height, width = size
    canvas = Image.new("L" if max(void, *ids.values()) < 256 else "I", (width, height), background)
    pen = ImageDraw.Draw(canvas)
    for entry in parse(file.read())["shapes"]:
        shape = msgspec.convert(entry, Shape)
        _draw(pen, shape, void if shape.label == IGNORED else ids[shape.label])
    return np.asarray(canvas)


def _draw(pen: ImageDraw.ImageDraw, shape: Shape, value: int) -> None:
    points = shape.points
    xs, ys = zip(*points)
    if shape.kind in ("polygon", "oriented_rectangle", "rotation", "quadrilateral"):
        pen.polygon(points, value, value)
    elif shape.kind == "rectangle":
        pen.rectangle((min(xs), min(ys), max(xs), max(ys)), value, value)
    elif shape.kind in ("line", "linestrip"):
        pen.line(points, value, _LINE_WIDTH)
    elif shape.kind == "circle":
        # `math.dist` rounds otherwise, which can move the rim by a pixel.
        _draw_disk(pen, points[0], math.sqrt((xs[0] - xs[1]) ** 2 + (ys[0] - ys[1]) ** 2), value)
    elif shape.kind in ("point", "points"):
        for point in points:
            _draw_disk(pen, point, _POINT_RADIUS, value)
    elif shape.kind == "mask":
        pen.bitmap((int(xs[0]), int(ys[0])), _patch(shape), value)
    else:
        raise Unreadable(f"has a shape of the type {shape.kind}, which covers no area that is defined")


def _draw_disk(pen: ImageDraw.ImageDraw, center: tuple[float, float], radius: float, value: int) -> None:
    x, y = center
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), value, value)


def _patch(shape: Shape) -> Image.Image:
    picture = io.BytesIO(base64.b64decode(shape.mask or ""))
    pixels = assembled(open_raster(picture, Request("masks", has_room=True)))
    if pixels.ndim != 2:
        raise Unreadable("has a shape whose `mask` has several channels")
    return Image.fromarray((pixels.view(np.uint8) if pixels.dtype == bool else pixels) != 0)
