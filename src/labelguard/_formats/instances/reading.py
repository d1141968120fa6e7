"""Reads each number of a mask as an object, with the box that a loader derives from its pixels."""

from collections.abc import Collection, Iterator
from typing import BinaryIO

from msgspec.structs import replace

from labelguard._formats.objects import Collector, Outline, Runs, corners
from labelguard._model.facts import ROW_FLAG_BITS, ObjectFacts
from labelguard._model.request import Request

_AGAIN = "Make it again from its source, with nearest-neighbor resizing and no lossy compression"


def read(file: BinaryIO, request: Request) -> ObjectFacts:
    """Return facts whose `stored` and `places` are both the objects' numbers."""
    # Every scan asks this format for its claim, and most do without NumPy.
    from labelguard._rasters.numbered import NumberedMask

    mask, found = NumberedMask(file, request), Collector()
    if mask.is_lossy:
        message = f"is stored with lossy compression, so each value that it invents is an object. {_AGAIN}"
        found.flaw("lossy-format", message, "lossy", is_fatal=True)
    elif not mask.is_whole:
        found.flaw("non-integer", f"holds values that are not whole numbers. {_AGAIN}", "fractions")
    elif invented := mask.count_invented():
        message = f"has {invented:,} numbers that lie only along borders, and each is an object. {_AGAIN}"
        found.flaw("blended-edges", message, "blended", is_fatal=True)
    elif rim := mask.find_stray_rim():
        message = f"has the number {rim} as a thin rim on other objects, which stretches its box. {_AGAIN}"
        found.flaw("blended-edges", message, "blended", is_fatal=True)
    else:
        for number, (left, top, right, bottom) in mask.boxes.items():
            found.add(number, number, hash((left, top, right, bottom)) % (1 << 32) << ROW_FLAG_BITS)
            if left == right or top == bottom:
                lacking = "width" if left == right else "height"
                message = (
                    f"has object {number}, which is {right - left + 1}x{bottom - top + 1} pixels at row "
                    f"{top}, col {left}, so its box has no {lacking}"
                )
                found.flaw("bad-box", message, f"object {number}", annotation_id=number)
    regions = mask.count_regions(*mask.boxes) if len(mask.boxes) == 1 else 0
    return replace(found.facts(mask.shape), regions=regions)


def outlines(file: BinaryIO, request: Request, images: Collection[str]) -> Iterator[Outline]:
    from labelguard._rasters.numbered import NumberedMask

    mask = NumberedMask(file, request)
    for number, (left, top, right, bottom) in mask.boxes.items():
        runs = Runs(mask.shape[0], mask.shape[1], mask.runs_of(number))
        yield Outline(number, number, corners(left, top, right + 1, bottom + 1), runs=runs)
