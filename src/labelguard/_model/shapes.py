"""Compares the shapes of labels and images, whose file types order and name their axes differently."""

from collections.abc import Iterator

Shape = tuple[int, ...]

UNNAMED_AXES = ("NumPy", "npz", "MATLAB")
"""In these file types, nothing tells a channel axis from a volume's."""
VOLUMES = ("NIfTI", "NRRD", "MetaImage")
WITH_BANDS = ("TIFF", *UNNAMED_AXES, *VOLUMES)
"""In these, channels need not be colors."""
SLICES_LAST = ("NIfTI", "NRRD")
"""These store their slices along the last axis, and the others along the first."""
COLOR_CHANNELS = 4


def squeezed(shape: Shape) -> Shape:
    """Return the shape without its axes of length 1, which are neither channels nor depth."""
    # A picture may well be one pixel high.
    if len(shape) < 3:
        return shape
    return tuple(length for length in shape if length != 1)


def optional_axis(length: int) -> Shape:
    """Return the part of a shape for channels or pages: one axis if there are several, else none."""
    if length > 1:
        return (length,)
    return ()


def without(shape: Shape, axis: int) -> Shape:
    """Return the shape without one axis. A negative axis counts from the end."""
    return tuple(length for i, length in enumerate(shape) if i != axis % len(shape))


def is_mirrored(label_type: str, image_type: str) -> bool:
    """True if the two file types give their axes in opposite orders.

    SimpleITK gives a MetaImage as z, y, x. nibabel and pynrrd give x, y, z.
    """
    file_types = {label_type, image_type}
    return len(file_types) == 2 and "MetaImage" in file_types and file_types <= set(VOLUMES)


def readings(image: Shape, image_type: str, label_type: str) -> Iterator[Shape]:
    """Yield the image's shape in the label's axis order: whole, then without each possible channel axis."""
    if is_mirrored(label_type, image_type):
        image = image[::-1]
    shape = squeezed(image)
    yield shape
    if len(shape) <= 2:
        return
    for axis in (0, -1):
        if image_type not in VOLUMES or len(shape) > 3 or shape[axis] <= COLOR_CHANNELS:
            yield without(shape, axis)


def fits(label: Shape, label_type: str, image: Shape, image_type: str) -> bool:
    """True if the label's shape is one of the readings of the image's."""
    return squeezed(label) in readings(image, image_type, label_type)


def holds_planes(label: Shape, image: Shape) -> bool:
    """True if the label is as large as several such pictures in one row, or in one column."""
    factors = sorted(ours / theirs for ours, theirs in zip(label, image) if theirs)
    return len(label) == len(factors) == 2 and factors[0] == 1 < factors[1] and factors[1].is_integer()


def can_be_color(channels: int, dtype: str) -> bool:
    """True if the channels can be a color. Only then do the channels of a pixel count as one value."""
    return channels <= COLOR_CHANNELS and dtype == "uint8"


def pictures_can_hold(files: int, channels: int) -> bool:
    """True if that many pictures, each gray, RGB or RGBA, can have that many channels together."""
    # Each color picture adds two or three.
    spare = channels - files
    return spare == 0 or 2 <= spare <= 3 * files
