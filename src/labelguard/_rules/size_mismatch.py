import math
from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._base.wording import dimensions
from labelguard._model.dataset import Sample
from labelguard._model.facts import ImageFacts, ObjectFacts
from labelguard._model.flaws import Flaw
from labelguard._model.shapes import fits
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.headers:
        yield from _check_masks(survey)
    for sample, facts in survey.object_labels:
        if 0 in facts.shape and not sample.images:
            yield Flaw(sample.label, f"gives the size {dimensions(facts.shape)}, which no image has")
        for image, shape in _declared_sizes(sample, facts):
            header = survey.headers.get(image)
            if header and shape != header.shape and not _fits(shape, header):
                yield replace(_flaw(sample.label, "gives the size", shape, image, header), files=(image,))


def _check_masks(survey: Survey) -> Iterator[Flaw]:
    headers = survey.headers
    if survey.config.from_shards:
        headers = {path: _upright(header) for path, header in headers.items()}
    for sample, facts in survey.masks:
        for image in sample.images:
            header = headers.get(image)
            if header and facts.shape != header.shape and not _fits(facts.shape, header, facts.file_type):
                flaw = _flaw(sample.label, "is", facts.shape, image, header)
                if _has_other_proportions(facts.shape, header.shape):
                    flaw = replace(
                        flaw,
                        message=(
                            f"{flaw.message}. Their proportions differ, so it may belong to another image"
                        ),
                    )
                yield flaw
                break


def _upright(header: ImageFacts) -> ImageFacts:
    """Return the header of the image once its EXIF orientation has been applied."""
    if header.orientation >= 5:
        return replace(header, shape=header.shape[::-1], orientation=1)
    return header


def _has_other_proportions(mask: tuple[int, ...], image: tuple[int, ...]) -> bool:
    """True if neither scaling, turning nor a little padding explains the difference between two pictures."""
    if len(mask) != 2 or len(image) != 2 or mask == image[::-1]:
        return False
    return not math.isclose(mask[0] * image[1], mask[1] * image[0], rel_tol=0.1)


def _declared_sizes(sample: Sample, facts: ObjectFacts) -> list[tuple[str, tuple[int, ...]]]:
    """Return the label's images that are there, each with the size that the label gives it."""
    if facts.shape and sample.images:
        return [(sample.images[0], facts.shape)]
    if not sample.image_names:
        return []
    paths = dict(zip(sample.image_names, sample.images))
    return [(paths[image.name], (image.height, image.width)) for image in facts.images if image.name in paths]


def _fits(shape: tuple[int, ...], header: ImageFacts, file_type: str = "") -> bool:
    """True if a label of this shape fits the image, as stored or as EXIF turns it."""
    # Orientations 5 to 8 swap width and height.
    turned = header.orientation >= 5 and shape == header.shape[::-1]
    return turned or fits(shape, file_type, header.shape, header.file_type)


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
        "resize a mask with nearest-neighbor, or correct the size that an annotation gives. Do not delete "
        "the "
        "loader's size check."
    ),
)
