"""Measures a target in memory, and gives the same facts as for a file."""

from functools import partial
from typing import NamedTuple

import numpy as np

from labelguard._model.config import Config
from labelguard._model.facts import AreaFacts, EdgeFacts, Facts, Failure, ImageFacts, MaskFacts
from labelguard._model.request import Request
from labelguard._model.value_map import Status, ValueMap
from labelguard._rasters.areas import areas_of
from labelguard._rasters.deep import edges_of
from labelguard._rasters.mask_facts import mask_facts
from labelguard._rasters.raster import Array
from labelguard._rasters.tensors import as_array
from labelguard._runtime.comparing import in_memory
from labelguard._runtime.containers import shape_of
from labelguard._runtime.structure import ClassArray

_COLOR_CHANNELS = (3, 4)
_SMALLEST_MASK_SIDE = 16


class MeasuredTarget(NamedTuple):
    """What is known of one sample."""

    facts: Facts
    image: ImageFacts | None = None
    """Set if the image's size can be compared with the target's."""
    edges: EdgeFacts | None = None
    """Set if the target is a map of regions."""
    is_one_hot: bool = False
    areas: AreaFacts | None = None
    """Set if the target has illegal values. It is not kept, so it cannot be read again."""
    is_mask: bool = False
    """False for the class ids of an image or of its objects."""


def measure_target(part: ClassArray, image: object, config: Config) -> MeasuredTarget:
    """Measure an array of classes. One that is one-hot is measured as its class ids."""
    try:
        target = np.atleast_1d(as_array(part.values))
    except (ValueError, TypeError, RuntimeError) as error:
        return MeasuredTarget(Failure("unreadable", f"has a target that is no array: {error}"))
    if target.dtype.kind not in "biuf":
        type_name = type(part.values).__name__
        return MeasuredTarget(Failure("unreadable", f"has a target of the type {type_name}, not of numbers"))
    if not target.size:
        return MeasuredTarget(MaskFacts(target.shape, target.dtype.name, 1, "array", (), b""))

    image_shape = shape_of(image)
    ids = None
    if part.is_of_objects:
        target = target.reshape(-1)
    elif (ids := _from_one_hot(target, config)) is not None:
        target = ids
    shape = target.shape
    channels = 1
    if target.ndim == 3 and _is_color_mask(shape, image_shape):
        if shape[-1] not in _COLOR_CHANNELS:
            target = np.moveaxis(target, 0, -1)
        shape = target.shape[:2]
        channels = target.shape[2]

    raster = partial(in_memory, target, channels)
    value_map = ValueMap.of(config)
    facts = mask_facts(raster(), Request("masks"))
    if not facts.complete and channels == 1:
        facts = mask_facts(raster(), Request("masks", recount=value_map))
    edges = None
    if channels == 1 and _is_map_of_regions(target):
        # Only the last two axes are surely in space: another may count frames or objects.
        edges = edges_of(in_memory(_in_bytes(target.squeeze(), facts)), last_axes=2)
    is_legal = all(value_map.apply(value)[1] <= Status.IGNORED for value in facts.stored)
    areas = None if is_legal or channels > 1 else areas_of(raster(), "value")
    is_mask = any(length > 1 for length in shape[1:])
    return MeasuredTarget(facts, _image_facts(shape, image_shape), edges, ids is not None, areas, is_mask)


def _in_bytes(target: Array, facts: MaskFacts) -> Array:
    """Return the target as bytes if those hold each of its values. They are far quicker to go through."""
    fits = facts.complete and all(type(value) is int and 0 <= value <= 255 for value in facts.stored)
    return target.astype(np.uint8, copy=False) if fits else target


def _is_map_of_regions(target: Array) -> bool:
    """True if most neighbors are equal, unlike in a table of class labels or of tokens."""
    sides = target.squeeze()
    if sides.ndim < 2 or min(sides.shape[-2:]) < _SMALLEST_MASK_SIDE:
        return False
    return bool(2 * np.count_nonzero(sides[..., 1:] == sides[..., :-1]) > sides.size)


def _from_one_hot(target: Array, config: Config) -> Array | None:
    """Return the class ids of a target that is one-hot on its first or last axis, or else None."""
    if target.shape == (config.n_classes,) and target.any():
        # One image may have several classes, or shares of them after mixup.
        are_shares = target.min() >= 0 and np.isclose(target.sum(), 1, atol=0.01)
        return np.flatnonzero(target) if are_shares or np.isin(target, (0, 1)).all() else None
    while target.ndim > 3 and target.shape[0] == 1:
        target = target[0]
    if target.ndim <= 2 or not ((target == 0) | (target == 1)).all():
        return None
    for axis in sorted((0, -1), key=lambda axis: target.shape[axis] != config.n_classes):
        planes = target.shape[axis]
        classes_per_pixel = np.count_nonzero(target, axis)
        if planes < 2 or classes_per_pixel.max() > 1:
            continue
        if classes_per_pixel.all():
            return np.asarray(target.argmax(axis))
        # Encoders leave an ignored pixel without a class.
        if planes == config.n_classes and config.ignore_index and classes_per_pixel.any():
            return np.where(classes_per_pixel, target.argmax(axis), min(config.ignore_index))
    return None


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
    if height in image_shape and width in image_shape[image_shape.index(height) + 1 :]:
        return ImageFacts(shape)
    has_channels_last = len(image_shape) == 3 and image_shape[-1] <= max(_COLOR_CHANNELS)
    if has_channels_last:
        return ImageFacts(image_shape[:2])
    return ImageFacts(image_shape[-len(sides) :])
