"""What to measure about a file, and the ways in which that can end early."""

import math
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from labelguard._base.wording import dimensions, listed
from labelguard._model.config import Config, ReadAs
from labelguard._model.facts import Form
from labelguard._model.levels import View
from labelguard._model.value_map import Value, ValueMap

LIGHT_BYTES = 96 << 20
"""A file that needs more memory than this is measured apart from the others."""

TRUNCATED = "is truncated: it ends before its last pixel"


class Unreadable(Exception):
    """The file cannot be read. The message continues a sentence whose subject is the file."""


class NeedsExtra(Unreadable):
    """The file type needs an optional package that is not installed."""

    def __init__(self, what: str, extra: str, packages: str) -> None:
        super().__init__(f"is {what}, which needs labelguard[{extra}]: run `pip install {packages}`")


class NeedsKey(Unreadable):
    """The file holds several arrays, and `array_key` must name the label's."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        names = listed([f"{key} ({dimensions(shape) or 'a number'})" for key, shape in shapes.items()])
        super().__init__(f"holds {len(shapes)} arrays: {names}. Name the label's with `array_key`")
        self.shapes = tuple(shapes.items())


class TooLarge(Exception):
    """The file is past a limit, such as `max_pixels`."""


class NeedsRoom(Exception):
    """The file needs more than LIGHT_BYTES of memory, and must be measured again with `has_room`."""

    def __init__(self, needed_bytes: int) -> None:
        self.needed_bytes = needed_bytes


class Request(Struct, frozen=True):
    """What to measure about a file, and how to read it."""

    kind: str
    read_as: ReadAs = "raw"
    max_pixels: int = 1 << 30
    decoder: str = "auto"
    has_room: bool = False
    keypoints: tuple[int, int] | None = None
    image_shape: tuple[int, ...] = ()
    """For a label in shares of its image: that image's height and width, if they are to be minded."""
    recount: ValueMap | None = None
    """For a mask with an incomplete record: which values to keep."""
    array_key: str | None = None
    channel_axis: int | None = None
    one_hot: bool = False
    plain_boxes: bool = False
    """A row of text must be an integer and four numbers."""
    least_side: int = 0
    """If set, a picture may be decoded at a reduced size with no side shorter than this."""
    label_format: str = ""
    """For the kind `outlines`."""
    upright: bool = False
    """A mask is turned as its EXIF orientation says, under any `read_as`."""
    view: View = "value"
    """For the kinds `areas`, `rim` and `restored`."""
    levels: tuple[Value, ...] = ()
    """For the kind `restored`."""
    task: str | None = None

    @classmethod
    def for_labels(cls, config: Config, *, decoder: str = "auto", has_room: bool = False) -> "Request":
        return cls(
            config.traits.name,
            config.read_as,
            config.max_pixels,
            decoder,
            has_room,
            config.kpt_shape if config.task in (None, "pose") else None,
            array_key=config.array_key,
            plain_boxes=config.trainer is not None and config.trainer.habits.plain_boxes,
            upright=config.from_shards,
            task=config.task,
        )

    def like(self, form: Form) -> "Request":
        """Return a request that reads a file in the way that gave this form."""
        key = form.key or self.array_key
        read_as = form.read_as or self.read_as
        return replace(
            self, read_as=read_as, array_key=key, channel_axis=form.channel_axis, one_hot=form.one_hot
        )

    def admit(self, shape: tuple[int, ...]) -> None:
        """Raise TooLarge or Unreadable if this shape has too many pixels, or none."""
        pixels = math.prod(shape)
        if pixels > self.max_pixels:
            raise TooLarge(
                f"is {dimensions(shape)}, which is {pixels:,} pixels; `max_pixels` is {self.max_pixels:,}"
            )
        if pixels <= 0:
            raise Unreadable("has no pixels")

    def reserve(self, needed_bytes: int) -> None:
        """Raise NeedsRoom if this request may not use that much memory."""
        if needed_bytes > LIGHT_BYTES and not self.has_room:
            raise NeedsRoom(needed_bytes)
