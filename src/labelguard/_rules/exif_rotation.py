from collections.abc import Iterator

from labelguard._base.wording import dimensions
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    oriented = {path: header for path, header in survey.headers.items() if header.orientation != 1}
    # A class holds whichever way up its image is.
    if not oriented or survey.config.unit == "image":
        return
    shapes = {path: facts.shape for one, facts in survey.masks for path in one.images if path in oriented}
    turns_images = survey.config.habits.turns_images
    for path, header in oriented.items():
        message = f"has EXIF orientation {header.orientation}, which"
        stored, turned, mask = header.shape, header.upright_shape, shapes.get(path)
        shows_its_way = stored != turned and mask in (stored, turned)
        if survey.config.from_shards:
            yield Flaw(path, f"{message} `datasets` applies, so its mask must be drawn on the turned picture")
        elif turns_images is None or not shows_its_way:
            yield Flaw(path, f"{message} only some loaders apply")
        elif (loaded := turned if turns_images else stored) != mask:
            habit = "applies to the image alone" if turns_images else "does not apply"
            sizes = f"it arrives as {dimensions(loaded)}, and its mask as {dimensions(loaded[::-1])}"
            known_by = (f"{message} only some loaders apply",)
            yield Flaw(path, f"{message} the trainer {habit}: {sizes}", identity=known_by, is_fatal=True)


RULE = Rule(
    name="exif-rotation",
    severity="warning",
    check=check,
    headline="# <image is|images are> rotated or flipped by an EXIF tag",
    summary=(
        "An image whose EXIF orientation is not 1. It is an error if your trainer would load the image and "
        "its mask in different orientations."
    ),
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
