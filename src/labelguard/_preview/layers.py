"""The two transparent pictures that lie over an image: a label's areas, and its outlines."""

from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from labelguard._model.results import Swatch
from labelguard._model.turns import AS_STORED, Turn
from labelguard._preview.canvas import data_uri
from labelguard._rasters.raster import Array
from labelguard._rasters.small import turned

Frame = tuple[int, int]
"""The height and width of a picture."""

_PALETTE_SIZE = 256


class Move(NamedTuple):
    """What to do to the shown plane of a label."""

    turn: Turn = AS_STORED
    shift: tuple[float, float] = (0, 0)
    """Down and to the right, in fractions of the height and the width."""

    def pixels(self, pixels: Array) -> Array:
        """Return a plane turned and shifted, with 0 where nothing comes to lie."""
        pixels = turned(pixels, self.turn)
        height, width = pixels.shape
        down, right = round(self.shift[0] * height), round(self.shift[1] * width)
        padded = np.pad(pixels, [(max(by, 0), max(-by, 0)) for by in (down, right)])
        return padded[max(-down, 0) :, max(-right, 0) :][:height, :width]

    def points(self, points: Array) -> Array:
        """Return points turned and shifted. Each is a row and a column, as fractions."""
        points = points[:, self.turn.axes]
        for axis in self.turn.flipped:
            points[:, axis] = 1 - points[:, axis]
        return np.asarray(points + self.shift)


class Label(Protocol):
    """A mask, or the objects of one image, ready to be drawn."""

    size: Frame
    """The height and width that its shifts refer to."""
    swatches: set[Swatch]
    notes: list[str]

    def backdrop(self, path: str, turn: Turn | None) -> Image.Image | None:
        """Return the part of an image on which the label lies after a turn."""

    def in_plane(self, turn: Turn) -> Turn:
        """Return what a turn of the whole label does to its shown plane."""

    def layers(self, move: Move, frame: Frame) -> tuple[Image.Image, Image.Image]:
        """Return its areas and its outlines, in RGBA."""


def borders(pixels: Array) -> Array:
    """Return which pixels have a neighbor of another value."""
    found = np.zeros(pixels.shape, bool)
    down = pixels[1:] != pixels[:-1]
    across = pixels[:, 1:] != pixels[:, :-1]
    found[1:] |= down
    found[:-1] |= down
    found[:, 1:] |= across
    found[:, :-1] |= across
    return found


def as_numbers(rgba: Array) -> Array:
    """Return one number for each RGBA pixel. A clear pixel must be all zeros, and gives 0."""
    return np.ascontiguousarray(rgba, np.uint8).view(np.uint32)[..., 0]


def as_layer(numbers: Array) -> Image.Image:
    return Image.fromarray(np.ascontiguousarray(numbers[..., np.newaxis]).view(np.uint8))


def layer_uri(layer: Image.Image) -> str:
    """Return a layer as a PNG. Where its colors fit a palette, that takes a third of the bytes."""
    counted = layer.getcolors(_PALETTE_SIZE)
    if counted is None:
        return data_uri(layer, "PNG")
    palette = np.sort(as_numbers(np.array([color for _, color in counted])))
    indexed = Image.fromarray(np.searchsorted(palette, as_numbers(np.asarray(layer))).astype(np.uint8))
    indexed.putpalette(palette.tobytes(), "RGBA")
    return data_uri(indexed, "PNG")
