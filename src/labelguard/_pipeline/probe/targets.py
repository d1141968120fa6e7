"""From a target in memory to the same facts as from a file."""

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


def measure_target(sample: LoadedSample, config: Config) -> tuple[Facts, ImageFacts | None]:
    try:
        target = np.atleast_1d(as_array(sample.target))
    except (ValueError, TypeError, RuntimeError) as error:
        return Failure("unreadable", f"has a target that is no array: {error}"), None
    if target.dtype.kind not in "biuf":
        return Failure(
            "unreadable", f"has a target of the type {type(sample.target).__name__}, not of numbers"
        ), None
    if not target.size:
        return MaskFacts(target.shape, target.dtype.name, 1, "array", (), b"", b""), None

    image = shape_of(sample.image)
    target = _from_one_hot(target, config.n_classes or 0)
    shape, channels = target.shape, 1
    if target.ndim == 3 and _in_color(shape, image):
        target = target if shape[-1] in (3, 4) else np.moveaxis(target, 0, -1)
        shape, channels = target.shape[:2], target.shape[2]

    def facts(request: Request) -> MaskFacts:
        blocks = slabs(target, (0,) * len(shape))
        return mask_facts(Raster(shape, target.dtype.name, "array", blocks, channels), request)

    record = facts(Request("masks"))
    if not record.complete and channels == 1:
        record = facts(Request("masks", recount=ValueMap.of(config)))
    return record, _header(shape, image)


def _from_one_hot(target: Array, n_classes: int) -> Array:
    for axis in (0, -1) if target.ndim > 2 else ():
        if (
            target.shape[axis] == n_classes
            and np.isin(target, (0, 1)).all()
            and (target.sum(axis) == 1).all()
        ):
            return np.asarray(target.argmax(axis))
    return target


def _in_color(shape: tuple[int, ...], image: tuple[int, ...]) -> bool:
    """Beside a picture, and not a volume or a batch."""
    sides = shape[:2] if shape[-1] in (3, 4) else shape[1:] if shape[0] == 3 else None
    return sides is not None and len(image) in (2, 3) and sides in (image[:2], image[-2:])


def _header(shape: tuple[int, ...], image: tuple[int, ...]) -> ImageFacts | None:
    """The image's size along the target's axes. Its channels may come first or last."""
    sides = tuple(length for length in shape if length > 1)
    if len(sides) < 2 or len(image) < 2:
        return None
    lengths = iter(image)
    if all(side in lengths for side in sides[-2:]):
        return ImageFacts(shape)
    return ImageFacts(image[:2] if len(image) == 3 and image[-1] <= 4 else image[-len(sides) :])
