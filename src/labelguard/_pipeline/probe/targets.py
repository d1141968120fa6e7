"""Measures a target in memory, and gives the same facts as for a file."""

import numpy as np

from labelguard._model.config import Config
from labelguard._model.facts import Facts, Failure, ImageFacts, MaskFacts
from labelguard._model.request import Request
from labelguard._model.value_map import ValueMap
from labelguard._pipeline.probe.picking import shape_of
from labelguard._pipeline.probe.samples import LoadedSample
from labelguard._rasters.mask_facts import mask_facts
from labelguard._rasters.raster import Array, Raster, slabs
from labelguard._rasters.tensors import as_array

_COLOR_CHANNELS = (3, 4)


def measure_target(sample: LoadedSample, config: Config) -> tuple[Facts, ImageFacts | None]:
    """Return the facts of a sample's target, and those of its image if the two can be compared."""
    try:
        target = np.atleast_1d(as_array(sample.target))
    except (ValueError, TypeError, RuntimeError) as error:
        return Failure("unreadable", f"has a target that is no array: {error}"), None
    if target.dtype.kind not in "biuf":
        type_name = type(sample.target).__name__
        return Failure("unreadable", f"has a target of the type {type_name}, not of numbers"), None
    if not target.size:
        return MaskFacts(target.shape, target.dtype.name, 1, "array", (), b"", b""), None

    image_shape = shape_of(sample.image)
    target = _from_one_hot(target, config.n_classes or 0)
    shape = target.shape
    channels = 1
    if target.ndim == 3 and _is_color_mask(shape, image_shape):
        if shape[-1] not in _COLOR_CHANNELS:
            target = np.moveaxis(target, 0, -1)
        shape = target.shape[:2]
        channels = target.shape[2]

    def measure(request: Request) -> MaskFacts:
        blocks = slabs(target, (0,) * len(shape))
        return mask_facts(Raster(shape, target.dtype.name, "array", blocks, channels), request)

    facts = measure(Request("masks"))
    if not facts.complete and channels == 1:
        facts = measure(Request("masks", recount=ValueMap.of(config)))
    return facts, _image_facts(shape, image_shape)


def _from_one_hot(target: Array, n_classes: int) -> Array:
    """Return the class ids of a target that is one-hot on its first or last axis, or else the target."""
    if target.ndim <= 2:
        return target
    for axis in (0, -1):
        if target.shape[axis] != n_classes:
            continue
        if np.isin(target, (0, 1)).all() and (target.sum(axis) == 1).all():
            return np.asarray(target.argmax(axis))
    return target


def _is_color_mask(shape: tuple[int, ...], image_shape: tuple[int, ...]) -> bool:
    """True if a target with three axes is a color picture of its image's size, not a volume or a batch."""
    if shape[-1] in _COLOR_CHANNELS:
        sides = shape[:2]
    elif shape[0] == 3:
        sides = shape[1:]
    else:
        return False
    return len(image_shape) in (2, 3) and sides in (image_shape[:2], image_shape[-2:])


def _image_facts(shape: tuple[int, ...], image_shape: tuple[int, ...]) -> ImageFacts | None:
    """Return the image's size along the target's axes, or None unless both have two or more axes.

    The image's channels may come first or last.
    """
    sides = tuple(length for length in shape if length > 1)
    if len(sides) < 2 or len(image_shape) < 2:
        return None
    height, width = sides[-2:]
    if _occur_in_order(height, width, image_shape):
        return ImageFacts(shape)
    has_channels_last = len(image_shape) == 3 and image_shape[-1] <= max(_COLOR_CHANNELS)
    if has_channels_last:
        return ImageFacts(image_shape[:2])
    return ImageFacts(image_shape[-len(sides) :])


def _occur_in_order(first: int, second: int, lengths: tuple[int, ...]) -> bool:
    """True if `lengths` has `first`, and `second` anywhere after it."""
    return first in lengths and second in lengths[lengths.index(first) + 1 :]
