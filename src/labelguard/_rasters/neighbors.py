"""Looks at the pixels around each pixel. Arrays have any number of axes, and their edges repeat."""

from functools import reduce

import numpy as np

from labelguard._rasters.raster import Array


def extreme(values: Array, pick: np.ufunc, radius: int, n_axes: int) -> Array:
    """Return the largest or the smallest value in the square around each pixel."""
    for axis in range(n_axes):
        along = np.moveaxis(values, axis, 0)
        result = along.copy(order="K")
        for step in range(1, radius + 1):
            pick(result[step:], along[:-step], out=result[step:])
            pick(result[:-step], along[step:], out=result[:-step])
        values = np.moveaxis(result, 0, axis)
    return values


def spread(values: Array, radius: int, n_axes: int) -> Array:
    """Return by how much the values differ in the square around each pixel."""
    highest, lowest = (extreme(values, pick, radius, n_axes) for pick in (np.maximum, np.minimum))
    return np.asarray(highest - lowest)


def near(chosen: Array, radius: int) -> Array:
    """Return which pixels have a chosen one in the square around them."""
    return extreme(chosen, np.logical_or, radius, chosen.ndim)


def on_both_sides(values: Array, axis: int, steps: int = 1) -> tuple[Array, Array]:
    """Return each pixel's two neighbors along an axis."""
    places = np.arange(values.shape[axis])
    return values.take(places - steps, axis, mode="clip"), values.take(places + steps, axis, mode="clip")


def lies_between(pixels: Array, margin: float = 0, steps: int = 1) -> Array:
    """Return which pixels lie between their two neighbors by more than the margin, in some channel."""
    between = np.zeros(pixels.shape, bool)
    for axis in range(pixels.ndim - 1):
        before, after = on_both_sides(pixels, axis, steps)
        between |= (np.minimum(before, after) + margin < pixels) & (
            pixels + margin < np.maximum(before, after)
        )
    # This is many times quicker than `any` along the short last axis.
    return np.asarray(reduce(np.logical_or, np.moveaxis(between, -1, 0)))
