"""Takes from a mask's pixels what tells its classes apart."""

import numpy as np

from labelguard._model.levels import View
from labelguard._rasters.decoders import pillow_gray
from labelguard._rasters.raster import Array, Raster, assembled


def viewed(raster: Raster, view: View) -> Array:
    """Return the pixels with their channels last: three for `color`, and else one."""
    pixels = assembled(raster)
    if pixels.dtype == bool:
        # Pillow's booleans hold 255 for True.
        pixels = (pixels.view(np.uint8) != 0).view(np.uint8)
    if raster.palette and view != "value":
        colors = np.frombuffer(raster.palette.ljust(768, b"\0")[:768], np.uint8).reshape(256, 3)
        pixels = colors.take(pixels, 0, mode="clip")
    elif raster.channels == 1:
        pixels = pixels[..., np.newaxis]
    if view == "alpha":
        return pixels[..., -1:]
    if pixels.shape[-1] < 3:
        return pixels[..., :1].repeat(3 if view == "color" else 1, -1)
    if view == "color":
        return pixels[..., :3]
    red, green, blue = np.moveaxis(pixels[..., :3, np.newaxis].astype(np.int32), -2, 0)
    return np.asarray(pillow_gray(red, green, blue), np.uint8)
