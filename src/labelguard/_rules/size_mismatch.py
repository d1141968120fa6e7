from collections.abc import Iterator

from labelguard._base.wording import dimensions
from labelguard._model.facts import ImageFacts
from labelguard._model.shapes import fits
from labelguard._rules.base import Problem, Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    headers = survey.headers
    for sample, facts in survey.masks if headers else ():
        for image in sample.images:
            if (
                (header := headers.get(image))
                and facts.shape != header.shape
                and not _fits(facts.shape, header, facts.file_type)
            ):
                yield _problem(sample.label, f"is {dimensions(facts.shape)}", facts.shape, image, header)
                break
    for sample, boxes in survey.object_labels:
        if 0 in boxes.shape and not sample.images:
            yield Problem(sample.label, f"gives the size {dimensions(boxes.shape)}, which no image has")
        linked = survey.dataset.linked.get(sample.label, {})
        declared = [(linked[name], (height, width)) for name, height, width in boxes.images if name in linked]
        for image, shape in [
            *declared,
            *((image, boxes.shape) for image in sample.images[:1] if boxes.shape),
        ]:
            if (header := headers.get(image)) and shape != header.shape and not _fits(shape, header):
                problem = _problem(sample.label, f"gives the size {dimensions(shape)}", shape, image, header)
                yield problem._replace(files=(image,))


def _fits(shape: tuple[int, ...], header: ImageFacts, file_type: str = "") -> bool:
    # Orientations 5 to 8 swap width and height.
    turned = header.orientation >= 5 and shape == header.shape[::-1]
    return turned or fits(shape, file_type, header.shape, header.file_type)


def _problem(path: str, claim: str, shape: tuple[int, ...], image: str, header: ImageFacts) -> Problem:
    turn = " (width and height are swapped)" if len(shape) == 2 else " (the axes are in reverse order)"
    swapped = turn if shape == header.shape[::-1] else ""
    sizes = f"{dimensions(shape)} against {dimensions(header.shape)}"
    return Problem(path, f"{claim}, but {image} is {dimensions(header.shape)}{swapped}", offenders=(sizes,))


RULE = Rule(
    name="size-mismatch",
    severity="error",
    check=check,
    headline="# <label differs|labels differ> in size from <its image|their images>",
    summary="A label that fits neither its image's stored size nor its EXIF-rotated size.",
    why=(
        "The loss fails with a size mismatch, or a crop takes different regions of the two and trains on "
        "shifted labels."
    ),
    example="The images were resized to 1024x512, and the masks are still 2048x1024.",
    remedy=(
        "Make both the same size: resize masks with nearest-neighbor, or correct the size that an annotation "
        "gives. Do not delete the loader's size check."
    ),
)
