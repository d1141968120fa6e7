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
    canvas = Image.new("I", (width, height), background)
    for entry in parse(file.read())["shapes"]:
        shape = msgspec.convert(entry, Shape)
        canvas.paste(void if shape.label == IGNORED else ids[shape.label], mask=_covered(shape, canvas.size))
    return np.asarray(canvas)


def _covered(shape: Shape, size: tuple[int, int]) -> Image.Image:
    """Return a picture that is white where the shape lies."""
    covered = Image.new("L", size)
    pen = ImageDraw.Draw(covered)
    points = shape.points
    xs, ys = zip(*points)
    if shape.kind in ("polygon", "oriented_rectangle", "rotation", "quadrilateral"):
        pen.polygon(points, 255, 255)
    elif shape.kind == "rectangle":
        pen.rectangle((min(xs), min(ys), max(xs), max(ys)), 255, 255)
    elif shape.kind in ("line", "linestrip"):
        pen.line(points, 255, _LINE_WIDTH)
    elif shape.kind == "circle":
        # `math.dist` rounds otherwise, which can move the rim by a pixel.
        _draw_disk(pen, points[0], math.sqrt((xs[0] - xs[1]) ** 2 + (ys[0] - ys[1]) ** 2))
    elif shape.kind in ("point", "points"):
        for point in points:
            _draw_disk(pen, point, _POINT_RADIUS)
    elif shape.kind == "mask":
        covered.paste(_patch(shape), (int(xs[0]), int(ys[0])))
    else:
        raise Unreadable(f"has a shape of the type {shape.kind}, which covers no area that is defined")
    return covered


def _draw_disk(pen: ImageDraw.ImageDraw, center: tuple[float, float], radius: float) -> None:
    x, y = center
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), 255, 255)


def _patch(shape: Shape) -> Image.Image:
    picture = io.BytesIO(base64.b64decode(shape.mask or ""))
    pixels = assembled(open_raster(picture, Request("masks", has_room=True)))
    if pixels.ndim != 2:
        raise Unreadable("has a shape whose `mask` has several channels")
    return Image.fromarray((pixels.view(np.uint8) if pixels.dtype == bool else pixels) != 0).convert("L")
