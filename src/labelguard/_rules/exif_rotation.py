from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    for path, header in survey.headers.items():
        if header.orientation == 1:
            continue
        if survey.config.from_shards:
            message = "which `datasets` applies, so its mask must be drawn on the turned picture"
            yield Flaw(path, f"has EXIF orientation {header.orientation}, {message}")
        else:
            yield Flaw(path, f"has EXIF orientation {header.orientation}, which only some loaders apply")


RULE = Rule(
    name="exif-rotation",
    severity="warning",
    check=check,
    headline="# <image is|images are> stored turned or mirrored",
    summary="An image whose EXIF orientation is not 1.",
    why=(
        "OpenCV and most annotation tools apply the orientation, and Pillow does not, so the image and its "
        "label may not line up."
    ),
    example="A photo taken with an upright phone has orientation 6.",
    remedy=(
        "Apply the orientation to the pixels once, as with `PIL.ImageOps.exif_transpose`, and look at one "
        "label over its image."
    ),
)
