"""Counts and checks the annotations of a COCO file."""

import zlib
from array import array
from collections import defaultdict
from typing import cast

import msgspec

from labelguard._formats.coco.document import (
    Annotation,
    CategoryEntry,
    Document,
    Id,
    Image,
    counts_its_keypoints,
    plain_id,
)
from labelguard._formats.coco.fields import (
    DROPPED,
    NO_CROWD,
    NO_KEYPOINT_COUNT,
    NO_OUTLINE,
    FieldFault,
    field_faults,
    skip_reason,
)
from labelguard._formats.coco.geometry import (
    judge_box,
    judge_keypoints,
    judge_segmentation,
    misfits,
    outline_of,
)
from labelguard._formats.coco.malformed import report_malformed
from labelguard._formats.keypoints import judge_places
from labelguard._formats.objects import Collector, Complaint
from labelguard._formats.overlapping_boxes import judge_overlaps
from labelguard._model.facts import ROW_FLAG_BITS
from labelguard._model.flaws import checksum

decode_annotation = msgspec.json.Decoder(Annotation).decode
_encode = msgspec.msgpack.Encoder().encode


def check_annotations(
    document: Document,
    images: dict[Id, Image | None],
    categories: dict[Id, CategoryEntry | None],
    found: Collector,
) -> tuple[int, ...]:
    """Record the annotations and their flaws. Return the positions of the flaws that stop only scoring."""
    found.corner_misfits = [0, 0]
    checker = _Checker(document.annotations or [], images, categories, found)
    checker.check_each()
    checker.report_overlaps()
    # LVIS has no crowds, and its own scoring.
    if document.images and b'"not_exhaustive_category_ids"' in bytes(document.images[0]):
        checker.faults.pop(NO_CROWD, None)
    return checker.report_faults()


class _Checker:
    """Holds what the annotations of one file are compared with."""

    def __init__(
        self,
        entries: list[msgspec.Raw],
        images: dict[Id, Image | None],
        categories: dict[Id, CategoryEntry | None],
        found: Collector,
    ) -> None:
        self._entries = entries
        self._images = images
        self._categories = categories
        self._found = found
        self._numbers = {image.id: number for number, image in enumerate(filter(None, images.values()), 1)}
        self._ids: set[Id] = set()
        self._boxes: dict[Id, array[float]] = defaultdict(lambda: array("d"))
        """By image, five numbers for each sound box: its annotation's position, its center and its size."""
        self._has_keypoints = False
        self._bare_crowds: list[int] = []
        self._with_keypoints = {its_id for its_id, one in categories.items() if one and one.keypoints}
        self.faults: dict[FieldFault, list[int]] = defaultdict(list)
        """The positions of the annotations that have each fault."""

    def check_each(self) -> None:
        for position, raw in enumerate(self._entries):
            try:
                annotation = decode_annotation(raw)
            except (msgspec.DecodeError, UnicodeError) as error:
                report_malformed(self._found, "annotation", position, raw, error)
            else:
                self._check(annotation, position)

    def _check(self, annotation: Annotation, position: int) -> None:
        found, its_id, image_id = self._found, annotation.id, annotation.image_id
        image = self._images.get(image_id)
        shape = _encode((annotation.category_id, annotation.bbox, annotation.area, annotation.keypoints))
        mark = self._numbers.get(image_id, 0) << ROW_FLAG_BITS
        found.add(plain_id(annotation.category_id), plain_id(its_id), mark)
        found.checksums.append(zlib.crc32(shape))
        box_complaint = judge_box(annotation.bbox, image)
        complaints = [box_complaint, judge_segmentation(annotation, image)]
        box = None
        if not box_complaint or box_complaint[0] != "bad-box":
            x, y, width, height = cast("list[float]", annotation.bbox)
            box = x + width / 2, y + height / 2, width, height
            if its_id not in self._ids:
                self._boxes[image_id].extend((position, *box))
        if points := annotation.keypoints:
            complaint = judge_keypoints(points, self._categories.get(annotation.category_id))
            complaints.append(complaint or (box and judge_places(points, 3, box)))
        if its_id in self._ids:
            complaints.append(("duplicate-id", "has the id of an earlier annotation"))
        elif its_id == 0:
            complaints.append(("zero-id", "has the id 0 and so scores as a miss in pycocotools"))
        self._ids.add(its_id)
        if image_id not in self._images:
            complaints.append(self._no_such_image(image_id))
        for rule, message in filter(None, complaints):
            self._report(annotation, rule, f", which {message}")
        if image and box:
            no_center, no_corners = misfits(cast("list[float]", annotation.bbox), image)
            found.corner_misfits[0] += no_center
            found.corner_misfits[1] += no_corners
        faults = field_faults(annotation, has_sound_box=box is not None)
        if faults or annotation.iscrowd:
            if reason := skip_reason(annotation, faults):
                found.skipped.append(reason)
            for fault in faults:
                self.faults[fault].append(position)
        self._note_what_is_absent(annotation, position)

    def report_overlaps(self) -> None:
        for image_id, numbers in self._boxes.items():
            if len(numbers) > 5:
                self._report_overlaps_on(self._images.get(image_id), numbers)

    def _report_overlaps_on(self, image: Image | None, numbers: "array[float]") -> None:
        def annotation_at(i: int) -> Annotation:
            return decode_annotation(self._entries[int(numbers[5 * i])])

        boxes = list(zip(numbers[1::5], numbers[2::5], numbers[3::5], numbers[4::5]))
        for i, (rule, message) in judge_overlaps(
            boxes, lambda i: outline_of(annotation_at(i), image), "annotation"
        ):
            self._report(annotation_at(i), rule, f", which {message}")

    def _note_what_is_absent(self, annotation: Annotation, position: int) -> None:
        """Note the fields that only a trainer of masks or of keypoints needs."""
        is_crowd = annotation.iscrowd == 1
        if not annotation.segmentation:
            (self._bare_crowds if is_crowd else self.faults[NO_OUTLINE]).append(position)
        # Crowds often have an outline where the other objects have none.
        elif not is_crowd:
            self._found.outlines += 1
        if annotation.keypoints:
            self._has_keypoints = True
            self._found.blank_poses += not any(annotation.keypoints[2::3])
        has_pose = annotation.keypoints or annotation.category_id in self._with_keypoints
        if has_pose and not (annotation.keypoints and counts_its_keypoints(self._entries[position])):
            self.faults[NO_KEYPOINT_COUNT].append(position)

    def _no_such_image(self, image_id: Id) -> Complaint:
        if isinstance(image_id, str):
            if image_id.isdecimal() and len(image_id) < 20 and int(image_id) in self._images:
                return "missing-file", "has its `image_id` as text, and `images` has it as an integer"
        elif str(image_id) in self._images:
            return "missing-file", "has its `image_id` as an integer, and `images` has it as text"
        return "missing-file", "names an image that `images` does not list"

    def _describe(self, annotation: Annotation) -> tuple[str, str]:
        """Return the names of an annotation and of its image."""
        image = self._images.get(annotation.image_id)
        where = image.name if image else f"image {annotation.image_id!r}"
        return f"annotation {plain_id(annotation.id)}", where

    def _report(
        self, annotation: Annotation, rule: str, ending: str, detail: str = "", *, is_fatal: bool = False
    ) -> None:
        """Record a flaw of one annotation. `detail` tells it from the annotation's others under that rule."""
        which, where = self._describe(annotation)
        image = self._images.get(annotation.image_id)
        # Exporters number annotations afresh, so a baseline goes by the image and the content.
        content = msgspec.to_builtins(msgspec.structs.replace(annotation, id=0, image_id=0))
        size = (image.width, image.height) if image else None
        identity = f"{where} {checksum((content, size))} {detail}".rstrip()
        self._found.flaw(
            rule,
            f"has {which} on {where}{ending}",
            which,
            annotation_id=plain_id(annotation.id),
            image=self._numbers.get(annotation.image_id, 0),
            # Whichever annotation has the id 0, it is the same fault.
            identity="" if rule == "zero-id" else identity,
            is_fatal=is_fatal,
        )

    def report_faults(self) -> tuple[int, ...]:
        """Record the flaws of all faults, and return the positions of those that stop only scoring."""
        # A file in which most objects have no outline is for a trainer of boxes.
        is_for_masks = self._found.outlines >= max(1, len(self.faults.get(NO_OUTLINE, ())))
        if not self._found.outlines:
            self.faults.pop(NO_OUTLINE, None)
        elif is_for_masks and self._bare_crowds:
            self.faults[NO_OUTLINE] += self._bare_crowds
        if not self._has_keypoints:
            self.faults.pop(NO_KEYPOINT_COUNT, None)
        unscorable: list[int] = []
        for fault, positions in self.faults.items():
            first = len(self._found.flaws)
            self._report_fault(fault, positions, is_fatal=fault is NO_OUTLINE and is_for_masks)
            if fault.stops_scoring:
                unscorable += range(first, len(self._found.flaws))
        return tuple(unscorable)

    def _report_fault(self, fault: FieldFault, positions: list[int], *, is_fatal: bool) -> None:
        """Record a flaw for each annotation with a fault, or one for the file if most have it."""
        total = len(self._found.checksums)
        if len(positions) == 1 or 2 * len(positions) <= total:
            for position in positions:
                annotation = decode_annotation(self._entries[position])
                self._report(annotation, fault.rule, f" with {fault.message}", fault.key, is_fatal=is_fatal)
            return
        first, where = self._describe(decode_annotation(self._entries[positions[0]]))
        if len(positions) == total:
            amount, known_by = f"all {total:,}", "all"
        else:
            amount, known_by = f"{len(positions):,} of {total:,}", checksum(positions)
        message = f"has {amount} annotations with {fault.message} (first: {first} on {where})"
        self._found.flaw(fault.rule, message, f"{fault.key}: {known_by}", is_fatal=fault in DROPPED)
