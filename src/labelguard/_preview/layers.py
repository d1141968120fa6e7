"""The two transparent pictures that lie over an image: a label's areas, and its outlines."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from labelguard._model.config import Color
from labelguard._model.results import Swatch
from labelguard._model.turns import AS_STORED, Turn
from labelguard._preview.canvas import Frame
from labelguard._rasters.raster import Array, resampled
from labelguard._rasters.small import turned

_PALETTE_SIZE = 256


class Move(NamedTuple):
    """What to do to the shown plane of a label."""

    turn: Turn = AS_STORED
    shift: tuple[float, float] = (0, 0)
    """Down and to the right, in fractions of the height and the width."""

    def pixels(self, pixels: Array) -> Array:
        """Return a plane turned and shifted, with 0 where nothing comes to lie."""
        pixels = turned(pixels, self.turn)
        if not any(self.shift):
            return pixels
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

    def layers(self, move: Move, proportions: Frame) -> tuple[Image.Image, Image.Image]:
        """Return its areas and its outlines."""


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


def as_layer(numbers: Array, colors: Sequence[Color], opacity: int = 255) -> Image.Image:
    """Return a picture that is clear at 0, and has the first color at 1, the second at 2, and so on."""
    rgba = np.array([(0, 0, 0, 0), *((*color, opacity) for color in colors)], np.uint8)
    if len(rgba) > _PALETTE_SIZE:
        return Image.fromarray(rgba[numbers])
    # A palette takes a third of the bytes.
    layer = Image.fromarray(numbers.astype(np.uint8))
    layer.putpalette(rgba.tobytes(), "RGBA")
    return layer


def at_frame(pixels: Array, frame: Frame) -> Array:
    """Return the pixels at the frame's size. A higher number wins over 0, so thin lines survive."""
    for axis, (old, new) in enumerate(zip(pixels.shape, frame)):
        if new < old:
            pixels = np.maximum.reduceat(pixels, np.arange(new) * old // new, axis)
    return pixels if pixels.shape == frame else resampled(pixels, frame)
