"""A COCO file's JSON.

Annotations stay undecoded until their turn, which keeps memory near the file's size.
"""

import re
from typing import Any

import msgspec
from msgspec import Raw, Struct

from labelguard._base.secrets import masked
from labelguard._base.text import label_encoding
from labelguard._formats.objects import Malformed, check_json_depth
from labelguard._formats.unsupported_kinds import Holds, kind_of
from labelguard._model.request import Unreadable
from labelguard._model.value_map import Value, plain_float

MAX_BYTES = 8 << 30
_PEEKED_BYTES = 1 << 16
Id = int | float | str

PYTHON_CONSTANTS = re.compile(rb'("(?:[^"\\]|\\.)*")|-?Infinity|NaN')
"""NaN and Infinity, which Python writes and reads but JSON lacks. Group 1 is a string to pass over."""


class Rle(Struct, gc=False):
    size: tuple[int | float, int | float]
    counts: list[int | float] | str

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width. pycocotools takes 24.0 for 24."""
        return int(self.size[0]), int(self.size[1])


class Annotation(Struct, gc=False):
    id: Id
    image_id: Id
    category_id: Id
    bbox: list[float | None]
    area: Any = None
    iscrowd: Any = msgspec.UNSET
    ignore: Any = None
    segmentation: list[list[float | None] | float] | Rle | None = None
    keypoints: list[float] | None = None


class _Counted(Struct, gc=False):
    num_keypoints: Raw = Raw()


def counts_its_keypoints(annotation: Raw) -> bool:
    """True if it has `num_keypoints`. That is no field of Annotation, whose content baselines go by."""
    return bool(msgspec.json.decode(annotation, type=_Counted).num_keypoints)


class Image(Struct, gc=False):
    id: Id
    width: float
    height: float
    file_name: str | None = None
    coco_url: str | None = None

    @property
    def name(self) -> str:
        """The image's file name, without the secrets of a URL."""
        return masked(self.file_name or "") or _folder_and_name(masked(self.coco_url or ""))

    @property
    def unmasked_name(self) -> str:
        return self.file_name or _folder_and_name(self.coco_url or "")


def _folder_and_name(url: str) -> str:
    """Return the end of a URL, which is all that LVIS names an image by."""
    return "/".join(url.split("/")[-2:])


class CategoryEntry(Struct, gc=False):
    id: int | float
    name: str | int
    supercategory: Any = None
    keypoints: list[Any] | None = None


class Document(Struct):
    images: list[Raw] | None = None
    categories: list[Raw] | None = None
    annotations: list[Raw] | None = None


def plain_id(value: Id) -> Value:
    """Return an id as facts can hold it, whose numbers have at most 64 bits."""
    if isinstance(value, float):
        return plain_float(value)
    return value if isinstance(value, str) or abs(value) < 2**63 else str(value)


def as_utf8(content: bytes) -> bytes:
    encoding = label_encoding(content)
    if encoding == "utf-8":
        return content
    return content.decode(encoding, "replace").encode()


def parse(content: bytes) -> Document:
    """Return the file's three lists, or raise Malformed."""
    if not content:
        raise Unreadable("is empty (0 bytes)")
    check_json_depth(content)
    if re.match(rb"\s*\[", content):
        kind = kind_of("list.json", content[:_PEEKED_BYTES].decode(errors="replace"))
        if kind and kind.holds is Holds.LABELS:
            raise Unreadable(f"is {kind.name}, not COCO. {kind.instead.removesuffix('.')}")
        raise Unreadable("is a COCO results file, a list of predictions, and holds no labels")
    try:
        try:
            return msgspec.json.decode(content, type=Document)
        except msgspec.DecodeError:
            if b"NaN" not in content and b"Infinity" not in content:
                raise
            with_nulls = PYTHON_CONSTANTS.sub(lambda match: match[1] or b"null", content)
            return msgspec.json.decode(with_nulls, type=Document)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _explained(content, str(error)) from None


def _explained(content: bytes, said: str) -> Malformed:
    """Return the error for what the JSON parser has said."""
    if "truncated" in said:
        return Malformed("is not valid JSON: it ends early, as after an interrupted export")
    if not (place := re.search(r" \(byte (\d+)\)", said)):
        return Malformed(f"is not a COCO file: {said}")
    at = int(place[1])
    hint = ", and JSON needs double quotes" if b"'" in content[max(0, at - 1) : at + 1] else ""
    line = content.count(b"\n", 0, at) + 1
    return Malformed(f"is not valid JSON: {said.partition(': ')[2] or said}{hint}", line)
