"""Compares the shapes of labels and images, whose formats order and name their axes differently."""

from collections.abc import Iterator

Shape = tuple[int, ...]

UNNAMED_AXES = ("NumPy", "npz", "MATLAB")
"""In these formats, nothing tells a channel axis from a volume's."""
VOLUMES = ("NIfTI", "NRRD", "MetaImage")
WITH_BANDS = ("TIFF", *UNNAMED_AXES, *VOLUMES)
"""In these, channels need not be colors."""
COLOR_CHANNELS = 4


def squeezed(shape: Shape) -> Shape:
    """An axis of length 1 is no channel and no depth. A picture may well be one pixel high."""
    return shape if len(shape) < 3 else tuple(length for length in shape if length != 1)


def without(shape: Shape, axis: int) -> Shape:
    return tuple(length for i, length in enumerate(shape) if i != axis % len(shape))


def is_mirrored(label_type: str, image_type: str) -> bool:
    """SimpleITK gives a MetaImage as z, y, x. nibabel and pynrrd give x, y, z."""
    formats = {label_type, image_type}
    return len(formats) == 2 and "MetaImage" in formats and formats <= set(VOLUMES)


def readings(image: Shape, image_type: str, label_type: str) -> Iterator[Shape]:
    """The image's shape in the label's order: as it is, and then without what may be a channel axis."""
    shape = squeezed(image[::-1] if is_mirrored(label_type, image_type) else image)
    yield shape
    for axis in (0, -1) if len(shape) > 2 else ():
        if image_type not in VOLUMES or len(shape) > 3 or shape[axis] <= COLOR_CHANNELS:
            yield without(shape, axis)


def fits(label: Shape, label_type: str, image: Shape, image_type: str) -> bool:
    return squeezed(label) in readings(image, image_type, label_type)


def can_be_color(channels: int, dtype: str) -> bool:
    """Only then do the channels of a pixel count as one value."""
    return channels <= COLOR_CHANNELS and dtype == "uint8"
