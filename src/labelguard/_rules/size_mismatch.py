import math
from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._base.wording import dimensions
from labelguard._model.facts import ImageFacts
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.sizes import mismatches


def check(survey: Survey) -> Iterator[Flaw]:
    for sample, facts in survey.object_labels:
        if 0 in facts.shape and not sample.images:
            yield Flaw(sample.label, f"gives the size {dimensions(facts.shape)}, which no image has")
    for sample, _, shape, image, header in mismatches(survey):
        if not survey.config.traits.is_mask:
            yield replace(_flaw(sample.label, "gives the size", shape, image, header), files=(image,))
            continue
        flaw = _flaw(sample.label, "is", shape, image, header)
        if _has_other_proportions(shape, header.shape):
            doubt = "Their aspect ratios differ, so it may belong to another image"
            flaw = replace(flaw, message=f"{flaw.message}. {doubt}")
        yield flaw


def _has_other_proportions(mask: tuple[int, ...], image: tuple[int, ...]) -> bool:
    """True if neither scaling, turning nor a little padding explains the difference between two pictures."""
    if len(mask) != 2 or len(image) != 2 or mask == image[::-1]:
        return False
    return not math.isclose(mask[0] * image[1], mask[1] * image[0], rel_tol=0.1)


def _flaw(path: str, verb: str, shape: tuple[int, ...], image: str, header: ImageFacts) -> Flaw:
    message = f"{verb} {dimensions(shape)}, but {image} is {dimensions(header.shape)}"
    if shape == header.shape[::-1]:
        if len(shape) == 2:
            message += " (width and height are swapped)"
        else:
            message += " (the axes are in reverse order)"
    return Flaw(path, message, offenders=(f"{dimensions(shape)} against {dimensions(header.shape)}",))


RULE = Rule(
    name="size-mismatch",
    severity="error",
    check=check,
    headline="# <label differs|labels differ> in size from <its image|their images>",
    counts_labels=True,
    summary="A label that fits neither its image's stored size nor its EXIF-rotated size.",
    why=(
        "The loss fails with a size mismatch, or a crop takes different regions of the two and trains on "
        "shifted labels."
    ),
    example="The images were resized to 1024x512, and the masks are still 2048x1024.",
    remedy=(
        "Look at the label over its image first: it may be another image's, or a crop. If it is only scaled, "
        "resize a mask with `fix --resize`, or correct the size that an annotation gives. Do not delete the "
        "loader's size check."
    ),
)
