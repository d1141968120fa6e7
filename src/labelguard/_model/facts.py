"""The records that measuring gives. They are cached, and sent between processes."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr

from labelguard._base.blob import Blob
from labelguard._model.config import ReadAs
from labelguard._model.flaws import Flaw
from labelguard._model.turns import Turn
from labelguard._model.value_map import Value

MAX_DISTINCT = 4096
"""A mask with more distinct values than this gets an incomplete record."""


class Record(Struct, array_like=True, omit_defaults=True, gc=False, frozen=True):
    """The base of all facts: compact in memory and in the cache."""


class Grid(Record, frozen=True):
    """Where the pixels lie in the world. Axes run x, y, z, whatever the array's own order."""

    size: tuple[int, ...]
    origin: tuple[float, ...]
    """The center of the first pixel."""
    steps: tuple[tuple[float, ...], ...]
    nifti: "NiftiPlacement | None" = None
    """For a NIfTI file, of which the fields above are nibabel's affine."""


class NiftiPlacement(Record, frozen=True):
    """What a NIfTI header says besides its affine."""

    itk: Grid | None
    """The grid that ITK gives, or None if it refuses the file."""
    zooms: tuple[float, ...]
    in_millimeters: bool
    """False if the affine is in another unit, or is made up because the header has none."""


class Form(Record, frozen=True):
    """What volumes and array files add to a picture's facts, and how to read them the same way again."""

    grid: Grid | None = None
    key: str | None = None
    data_file: str | None = None
    channel_axis: int | None = None
    one_hot: bool = False
    """The values are those of the channel that is set."""
    doubtful: bool = False
    """The channel axis may be a volume's."""
    read_as: ReadAs | None = None
    """Set if the reader applied it to the pixels, so that any other would give other stored values."""
    binary_bands: bool = False
    """The channels hold only 0 and 1, or 0 and 255, but are not one-hot."""

    def reading(self) -> "Form":
        """Return only the parts that say how to read the file, which many files share."""
        return Form(key=self.key, channel_axis=self.channel_axis, one_hot=self.one_hot, read_as=self.read_as)


PLAIN = Form()


def as_table(counts: Sequence[int], firsts: Sequence[int] = ()) -> bytes:
    """Return both columns as numbers of 2, 4 or 8 bytes. They take most of a huge scan's memory."""
    numbers = [*counts, *(firsts or [0] * len(counts))]
    largest = max(numbers, default=0)
    return array("H" if largest < 1 << 16 else "I" if largest < 1 << 32 else "q", numbers).tobytes()


def numbers_of(table: bytes, size: int) -> Sequence[int]:
    """Return the numbers of this many bytes each."""
    view = memoryview(table)
    return view.cast("H") if size == 2 else view.cast("I") if size == 4 else view.cast("q")


class LabelFacts(Record, frozen=True):
    """What masks and detection labels share: their values, and how often each occurs."""

    shape: tuple[int, ...]
    """Without the channel axis."""
    dtype: str
    channels: int
    file_type: str
    stored: tuple[Value, ...]
    """Each distinct value. The channels of an 8-bit pixel are packed into one number, red first."""
    table: bytes
    """The count of each value, and then the flat index of its first pixel, as `as_table` packs them."""
    decoded: tuple[Value, ...] | None = None
    """What `read_as` makes of each stored value, unless it leaves them as they are."""
    palette: bytes | None = None
    lossy: bool = False
    complete: bool = True
    omitted: tuple[tuple[int, int, int], ...] = ()
    """Where there are too many values to list: a status, and how many values and pixels are left out."""
    narrowed: bool = False
    """The file has more bits for each channel than Pillow gives."""
    nodata: Value | None = None
    form: Form = PLAIN

    @property
    def counts(self) -> Sequence[int]:
        return self._numbers()[: len(self.stored)]

    @property
    def firsts(self) -> Sequence[int]:
        """The flat index of each value's first pixel."""
        return self._numbers()[len(self.stored) :]

    def _numbers(self) -> Sequence[int]:
        return numbers_of(self.table, len(self.table) // (2 * len(self.stored) or 1))

    def unravel(self, flat: int) -> tuple[int, ...]:
        """Return the position along each axis of the pixel at a flat index."""
        if len(self.shape) == 2:
            return divmod(flat, self.shape[1])
        index = []
        for length in reversed(self.shape):
            flat, position = divmod(flat, length)
            index.append(position)
        return tuple(reversed(index))


class MaskFacts(LabelFacts, tag=1, frozen=True):
    """The facts of a label that holds pixels."""


POLYGON, MALFORMED, ROW_FLAG_BITS = 1, 2, 2
"""The low bits of an object's mark.

The others hold a checksum of the object or, in a label of many images, its image's number from 1.
"""


class NamedImage(NamedTuple):
    """An image as a label names it."""

    name: str
    height: int
    width: int
    embedded: bool = False
    """The label holds a copy, so the file need not be there."""


class Category(NamedTuple):
    """An entry in a label's own list of classes."""

    id: int
    name: str
    is_parent: bool
    """It only groups the others, and has no objects."""


class ObjectFacts(LabelFacts, tag=7, frozen=True):
    """The facts of a label that holds objects.

    `stored` holds class ids, category ids or names, and `shape` the size that the label gives its one image.
    """

    object_bytes: bytes = b""
    places: tuple[Value, ...] = ()
    """Each object's line or annotation id."""
    flaws: tuple[Flaw, ...] = ()
    """What is wrong under any class map."""
    images: tuple[NamedImage, ...] = ()
    categories: tuple[Category, ...] = ()
    corner_misfits: tuple[int, ...] = ()
    """How many boxes cannot be a size with the other `box_anchor`, and how many cannot be two corners."""
    least_sides: tuple[float, ...] = ()
    """For YOLO: the least height and the least width of a box, as shares of the image."""
    checksum_bytes: bytes = b""
    """In a label of many images, a 32-bit checksum of each object, for which its mark has no room."""
    skipped: int = 0
    """How many of the objects loaders leave out of training, such as crowds."""
    skip_reasons: tuple[str, ...] = ()
    """Why they do. Each continues a sentence whose subject is an object."""
    row_kinds: tuple[int, ...] = ()
    """For YOLO: the numbers of boxes or poses, of polygons, and of the polygons with four corners."""
    without_difficult: int = 0
    """For VOC: how many objects do not say whether they are difficult."""
    names_checksum: str = ""
    """For COCO: that of the images' names as the file spells them, which baselines hold."""
    unscorable: tuple[int, ...] = ()
    """For COCO: the positions in `flaws` of those that training survives, and that scoring stops at."""
    outlines: int = 0
    """For COCO: how many objects other than crowds have one."""
    blank_poses: int = 0
    """How many objects have keypoints, all of which are marked as absent."""
    regions: int = 0
    """For a mask with one number: how many separate regions have it."""

    def objects(self) -> Iterator[tuple[int, Value, int]]:
        """Yield each object's column in `stored`, its place and its mark."""
        table = memoryview(self.object_bytes).cast("q")
        return zip(table[0::2], self.places, table[1::2])

    def by_image(self) -> dict[str, list[tuple[Value, Value]]]:
        """For a label of many images, return the stored class and the place of each image's objects."""
        found: dict[str, list[tuple[Value, Value]]] = {}
        for column, place, mark in self.objects():
            if number := mark >> ROW_FLAG_BITS:
                found.setdefault(self.images[number - 1].name, []).append((self.stored[column], place))
        return found


class ImageFacts(Record, tag=2, frozen=True):
    """What the header of an image says."""

    shape: tuple[int, ...]
    orientation: int = 1
    file_type: str = ""
    """Empty for a picture other than a GIF or a PPM. Its shape is known to have no channel axis."""
    grid: Grid | None = None
    channels: int = 1
    """Those that the file declares, apart from `shape`. A palette gives three, except in a TIFF."""
    is_jpeg: bool = False
    is_tiff: bool = False
    is_float: bool = False

    @property
    def upright_shape(self) -> tuple[int, ...]:
        """The shape once EXIF is applied. Orientations 5 to 8 swap width and height."""
        return self.shape[::-1] if self.orientation >= 5 else self.shape


class Failure(Record, tag=3, frozen=True):
    """Stands in for the facts of a file that could not be measured."""

    rule: Literal["unreadable", "too-large"]
    reason: str
    arrays: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """For a file of several arrays: their keys and shapes."""


class Deferred(Record, tag=4, frozen=True):
    """Not measured yet: it needs so much memory that it must wait its turn."""

    needed_bytes: int


class NeedsCompanion(Record, tag=8, frozen=True):
    """Not measured yet: the file is a header, and its job must include the data file beside it."""

    name: bytes


class Sketch(Record, frozen=True):
    """A label's regions at a small size, for comparing it with images."""

    shape: tuple[int, ...]
    """The label's own, without axes of length 1."""
    regions: Blob
    """Compressed squares, one for each slice. The commonest value is 0, the next 1, and so on."""
    slice_axis: int | None = None
    slices: tuple[int, ...] = ()
    boxes: bool = False
    """The label holds only boxes, whose sides need not follow any edge."""


class ValueGrid(Record, frozen=True):
    """A flat label's stored values at a small size."""

    values: tuple[Value, ...]
    counts: Blob
    """Compressed: how many points of each cell have none of the values, how many the first, and so on."""


class Question(Record, tag="question", frozen=True):
    """Asks how well a sketch fits an image."""

    sketch: Sketch
    turns: tuple[Turn, ...]
    """The first leaves the label as it is."""
    orientation: int = 1
    """The EXIF orientation to apply to the image."""
    reverse_axes: bool = False
    """The image's file type gives its axes in the opposite order to the label's."""


class Canvas(Record, tag="canvas", frozen=True):
    """Asks for the sketch of a label's objects on one image."""

    name: str
    height: int
    width: int


class Fit(Record, frozen=True):
    """The answer to a Question. Scores are standard deviations above the fit at a random shift."""

    scores: tuple[float, ...]
    """One for each turn."""
    nearby: float
    """The best score as stored, allowing for the small shift that even careful labels have."""
    shift: tuple[int, int]
    """The best of the larger shifts, in rows and columns of the label."""
    shifted: float


class PixelFacts(Record, tag=5, frozen=True):
    """What decoding an image gives: a checksum of its pixels, whether they are all alike, and its edges."""

    digest: bytes
    blank: bool
    fits: tuple[Fit | None, ...] = ()
    """One for each question of the job. None where the label's axes are not the image's."""
    edge_signs: Blob | None = None
    """A coarse map of the edges, by which to search for the image that a label belongs to."""
    thumbnail: bytes = b""
    """A thumbnail, by which to search for near copies. Empty if it would show nothing."""
    cells: Blob | None = None
    """The color and the texture of each cell, from which the look of the classes is learned."""


class SmallPicture(Record, tag=32, frozen=True):
    """An image as three squares of bytes, for a vision model."""

    bands: bytes


class EdgeFacts(Record, tag=6, frozen=True):
    """How many of a mask's class borders pass through the ids in between, and how many jump."""

    ramps: int
    steps: int
    bands: int
    """How often a wide band of one id lies between the id below it and the id above."""
    sketch: Sketch | None = None
    """None for a mask without borders."""
    grid: ValueGrid | None = None


class OutlineFacts(Record, tag=21, frozen=True):
    """The sketch of a label's objects for each Canvas of the job, or None where it has none."""

    sketches: tuple[Sketch | None, ...]
    grids: tuple[ValueGrid, ...]


class LookFacts(Record, tag=20, frozen=True):
    """What a quick look at some rows of a picture gives."""

    roughness: float
    """The share of pixels with a rare value or, if that is less, with another value than their neighbor."""
    regions: int
    """A checksum of where the values change, which is the same under other colors. 0 if they never do."""


class DigestFacts(Record, tag=22, frozen=True):
    """The SHA-256 of a file's bytes, together with those of its data file if it has one."""

    digest: bytes


class NanFacts(Record, tag=31, frozen=True):
    """How many of an image's values are NaN."""

    count: int


class Area(NamedTuple):
    """A value of a mask that some pixels share with all their neighbors."""

    value: Value
    pixels: int
    """How many do."""
    is_solid: bool
    """Most pixels of the value do, as with a class, and unlike with noise."""


class AreaFacts(Record, tag=23, frozen=True):
    """What tells a mask's classes from their borders."""

    areas: tuple[Area, ...]
    """The largest first."""
    ramp_share: float
    """The share of the pixels along borders that lie between their neighbors, and are of no solid area."""
    borders: tuple[int, int]
    """How many pairs of unequal neighbors have a 255 among them, and how many have none."""


class RimFacts(Record, tag=47, frozen=True):
    """The share of a mask's outermost pixels that are nearer to its highest value than to black."""

    white: float


class ApartFacts(Record, tag=28, frozen=True):
    """How many values other than 0 a mask has, and how many of them border mostly on 0."""

    values: int
    apart: int


class RestoredFacts(Record, tag=24, frozen=True):
    """What giving each pixel of a blended mask one of some levels does."""

    counts: tuple[int, ...]
    """The pixels of each level."""
    far: tuple[int, ...]
    """Those among them that are neither near it, nor on the border of an area that is."""
    faint: tuple[int, ...]
    """Those that are not quite on it, and have no neighbor that is."""
    taken: tuple[int, ...]
    """The pixels that are close to each level, and go to another as a mixture."""
    border: int
    """The pixels that have a neighbor of another level."""
    foreign: Area | None
    """The far pixels that fill areas, if there are any."""


Facts = (
    MaskFacts
    | ObjectFacts
    | ImageFacts
    | Failure
    | Deferred
    | NeedsCompanion
    | PixelFacts
    | SmallPicture
    | EdgeFacts
    | LookFacts
    | OutlineFacts
    | DigestFacts
    | NanFacts
    | AreaFacts
    | RimFacts
    | ApartFacts
    | RestoredFacts
)

MANY_FILES = 100_000


def share_parts(records: Iterable[Facts | None], pool: dict[object, object]) -> None:
    """Make records share their equal parts, of which decoding gives each its own copy."""
    for record in records:
        if type(record) is MaskFacts:
            for name in ("shape", "dtype", "file_type", "stored", "palette", "form"):
                part = getattr(record, name)
                force_setattr(record, name, pool.setdefault(part, part))
