"""What loaders make of an annotation's `area`, `iscrowd`, `ignore` and `id`."""

from typing import NamedTuple

from msgspec import UNSET

from labelguard._formats.coco.document import Annotation


class Slip(NamedTuple):
    """A fault that an exporter is apt to make in every annotation alike."""

    rule: str
    key: str
    """What a baseline knows it by."""
    message: str
    """It follows the word "with"."""
    stops_scoring: bool = False
    """pycocotools loads the file, and cannot score predictions against it."""


NO_OUTLINE = Slip(
    "outline-mismatch",
    "no segmentation",
    "no `segmentation`, although other objects have one, which stops a trainer of masks",
)
NO_KEYPOINT_COUNT = Slip(
    "annotation-field",
    "no num_keypoints",
    "no `keypoints` or no `num_keypoints`, which pycocotools needs for scoring keypoints",
    stops_scoring=True,
)
NO_CROWD = Slip(
    "annotation-field", "no iscrowd", "no `iscrowd`, which pycocotools needs for scoring", stops_scoring=True
)
_ODD_CROWD = Slip(
    "malformed", "odd iscrowd", 'an `iscrowd` other than the number 0 or 1: loaders take even "0" for a crowd'
)
_NO_AREA = Slip(
    "annotation-field",
    "no area",
    "no `area`, which pycocotools, MMDetection and DETR need",
    stops_scoring=True,
)
_ZERO_AREA = Slip(
    "annotation-field", "zero area", "an `area` of 0 or less, for which MMDetection drops an object"
)
_ODD_AREA = Slip("malformed", "odd area", "an `area` that is no number")
_IGNORED = Slip(
    "annotation-field", "ignore", "`ignore` set, for which MMDetection drops an object and detectron2 stops"
)
_QUOTED_ID = Slip("annotation-field", "quoted id", "an id in quotes, where COCO has an integer")
_TEXT_ID = Slip("text-id", "text id", "an id that is text, at which pycocotools' scoring stops")
DROPPED = frozenset([_ZERO_AREA, _IGNORED])
"""The slips for which loaders drop an object."""


def field_slips(annotation: Annotation, *, has_sound_box: bool) -> list[Slip]:
    slips = []
    area = annotation.area
    if area is None:
        slips.append(_NO_AREA)
    elif not isinstance(area, int | float):
        slips.append(_ODD_AREA)
    elif area <= 0 and has_sound_box:
        slips.append(_ZERO_AREA)
    if annotation.iscrowd is UNSET:
        slips.append(NO_CROWD)
    elif annotation.iscrowd not in (0, 1):
        slips.append(_ODD_CROWD)
    if annotation.ignore:
        slips.append(_IGNORED)
    if isinstance(annotation.id, str):
        slips.append(_QUOTED_ID if annotation.id.isdecimal() else _TEXT_ID)
    return slips


def skip_reason(annotation: Annotation, slips: list[Slip]) -> str:
    """Return why loaders leave the object out of training, or "" if they do not."""
    if annotation.iscrowd == 1:
        return "is a crowd (`iscrowd` is 1)"
    if _ZERO_AREA in slips:
        return "has an `area` of 0"
    return "has `ignore` set" if _IGNORED in slips else ""
