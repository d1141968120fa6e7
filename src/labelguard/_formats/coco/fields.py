"""What loaders make of an annotation's `area`, `iscrowd`, `ignore` and `id`."""

from typing import NamedTuple

from msgspec import UNSET

from labelguard._formats.coco.document import Annotation


class FieldFault(NamedTuple):
    """A fault that an exporter is apt to make in every annotation alike."""

    rule: str
    key: str
    """What a baseline knows it by."""
    message: str
    """It follows the word "with"."""
    stops_scoring: bool = False
    """pycocotools loads the file, and cannot score predictions against it."""


NO_OUTLINE = FieldFault(
    "outline-mismatch",
    "no segmentation",
    "no `segmentation`, although other objects have one, so segmentation training fails",
)
NO_KEYPOINT_COUNT = FieldFault(
    "annotation-field",
    "no num_keypoints",
    "no `keypoints` or no `num_keypoints`, which pycocotools needs for scoring keypoints",
    stops_scoring=True,
)
NO_CROWD = FieldFault(
    "annotation-field", "no iscrowd", "no `iscrowd`, which pycocotools needs for scoring", stops_scoring=True
)
_ODD_CROWD = FieldFault(
    "malformed", "odd iscrowd", 'an `iscrowd` other than the number 0 or 1: loaders take even "0" for a crowd'
)
_NO_AREA = FieldFault(
    "annotation-field",
    "no area",
    "no `area`, which pycocotools, MMDetection and DETR need",
    stops_scoring=True,
)
_ZERO_AREA = FieldFault(
    "annotation-field", "zero area", "an `area` of 0 or less, so MMDetection drops the object"
)
_ODD_AREA = FieldFault("malformed", "odd area", "an `area` that is not a number")
_IGNORED = FieldFault(
    "annotation-field", "ignore", "`ignore` set, so MMDetection drops the object and detectron2 stops"
)
_QUOTED_ID = FieldFault("annotation-field", "quoted id", "an id in quotes, where COCO has an integer")
_TEXT_ID = FieldFault("text-id", "text id", "an id that is text, so scoring with pycocotools fails")
DROPPED = frozenset([_ZERO_AREA, _IGNORED])
"""The faults for which loaders drop an object."""


def field_faults(annotation: Annotation, *, has_sound_box: bool) -> list[FieldFault]:
    faults = []
    area = annotation.area
    if area is None:
        faults.append(_NO_AREA)
    elif not isinstance(area, int | float):
        faults.append(_ODD_AREA)
    elif area <= 0 and has_sound_box:
        faults.append(_ZERO_AREA)
    if annotation.iscrowd is UNSET:
        faults.append(NO_CROWD)
    elif annotation.iscrowd not in (0, 1):
        faults.append(_ODD_CROWD)
    if annotation.ignore:
        faults.append(_IGNORED)
    if isinstance(annotation.id, str):
        faults.append(_QUOTED_ID if annotation.id.isdecimal() else _TEXT_ID)
    return faults


def skip_reason(annotation: Annotation, faults: list[FieldFault]) -> str:
    """Return why loaders leave the object out of training, or "" if they do not."""
    if annotation.iscrowd == 1:
        return "is a crowd (`iscrowd` is 1)"
    if _ZERO_AREA in faults:
        return "has an `area` of 0"
    return "has `ignore` set" if _IGNORED in faults else ""
