"""Decides what an array file leaves open: which array is the label, and whether an axis holds channels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from labelguard._model.config import Config
from labelguard._model.facts import Failure, Form, ImageFacts, MaskFacts
from labelguard._model.shapes import COLOR_CHANNELS, UNNAMED_AXES, VOLUMES, fits, readings, squeezed, without

_NEARLY = 0.7
"""From this coverage on, a mask may be one-hot: its ignored pixels have no channel set."""


def key_by_shape(failure: Failure, images: Sequence[ImageFacts]) -> str | None:
    """Return the key of the one array that has the shape of the images, if there is just one."""
    keys = [
        key
        for key, shape in failure.arrays
        if images and all(fits(shape, "npz", image.shape, image.file_type) for image in images)
    ]
    return keys[0] if len(keys) == 1 else None


def channel_form(facts: MaskFacts, images: Sequence[ImageFacts], config: Config) -> Form | None:
    """Return the form that takes one axis for the channels, or None if the mask is a volume."""
    shape = squeezed(facts.shape)
    if len(shape) < 3 or facts.channels > 1 or config.channel_axis == "none":
        return None
    long_axes = [axis for axis, length in enumerate(facts.shape) if length > 1]
    ends = {"last": long_axes[-1], "first": long_axes[0]}

    def form(axis: int, *, doubtful: bool = False) -> Form:
        one_hot = not doubtful and config.read_as == "raw" and _coverage(facts, axis) == 1
        bands = _has_overlaps_or_gaps(facts, axis, config)
        return replace(facts.form, channel_axis=axis, one_hot=one_hot, doubtful=doubtful, binary_bands=bands)

    suspects = [axis for axis in ends.values() if _may_be_channels(facts, axis, config)]
    if config.channel_axis and (suspects or len(shape) > 3 or facts.file_type not in VOLUMES):
        return form(ends[config.channel_axis])
    if images:
        verdict = _by_image(facts, images[0], suspects, list(ends.values()))
        if verdict.is_volume:
            return None
        if verdict.axis is not None:
            return form(verdict.axis)
        suspects = verdict.suspects
    if suspects:
        return form(suspects[0], doubtful=config.read_as == "raw")
    if len(shape) > 3:
        return form(min(long_axes, key=facts.shape.__getitem__), doubtful=True)
    return None


class _Verdict(NamedTuple):
    """What an image's shape says of its mask: a volume, a channel axis, or the axes still in doubt."""

    suspects: list[int]
    is_volume: bool = False
    axis: int | None = None


def _by_image(facts: MaskFacts, image: ImageFacts, suspects: list[int], ends: list[int]) -> _Verdict:
    shape = squeezed(facts.shape)
    whole, *without_channels = readings(image.shape, image.file_type, facts.file_type)
    if shape == whole:
        # An RGB image and an RGB label have one shape too, unless the image's file type names its axes.
        suspects = [a for a in suspects if facts.shape[a] <= COLOR_CHANNELS or _coverage(facts, a) > _NEARLY]
        has_named_axes = image.file_type not in UNNAMED_AXES and len(shape) == 3
        return _Verdict(suspects, is_volume=not suspects or has_named_axes)
    if shape in without_channels:
        return _Verdict(suspects, is_volume=True)
    for axis in (*suspects, *ends):
        rest = squeezed(without(facts.shape, axis))
        if rest == whole or (axis in suspects and rest in without_channels):
            return _Verdict(suspects, axis=axis)
    return _Verdict(suspects)


def _coverage(facts: MaskFacts, axis: int) -> float:
    """Return the share of pixels that are set, with the axis as channels of 0 and 1. One-hot gives 1."""
    share = dict(zip(facts.stored, facts.counts)).get(1, 0) * facts.shape[axis] / math.prod(facts.shape)
    return share if set(facts.stored) == {0, 1} and share <= 1 else 0


def _has_white_planes(facts: MaskFacts, axis: int, config: Config) -> bool:
    """True if the axis has a plane of 0 and 255 for each class. As a volume, that would be two classes."""
    length, classes = facts.shape[axis], config.n_classes
    return set(facts.stored) == {0, 255} and classes != 2 and classes in (length, length + 1)


def _has_overlaps_or_gaps(facts: MaskFacts, axis: int, config: Config) -> bool:
    """True if white planes, too many for a color, do not add up to one for each pixel."""
    if facts.shape[axis] <= COLOR_CHANNELS or not _has_white_planes(facts, axis, config):
        return False
    return facts.counts[facts.stored.index(255)] * facts.shape[axis] != math.prod(facts.shape)


def _may_be_channels(facts: MaskFacts, axis: int, config: Config) -> bool:
    length, classes = facts.shape[axis], config.n_classes
    if facts.file_type not in UNNAMED_AXES:
        is_hot = length == classes and _coverage(facts, axis) > _NEARLY
        return is_hot or _has_white_planes(facts, axis, config)
    colors = length == 3 or (length == COLOR_CHANNELS and axis > 0)
    # Masks of overlapping classes do not add up, and often leave the background out.
    planes = facts.complete and set(facts.stored) <= {0, 1, 255} and classes in (length, length + 1)
    return colors or planes or _coverage(facts, axis) == 1
