import posixpath
from collections.abc import Iterator

from labelguard._discover.names import stem_of
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    # Formats that number their annotations are paired with the images that they name.
    if survey.config.traits.placed_by != "line" or not survey.config.traits.per_image:
        return
    for sample, facts in survey.object_labels:
        if not facts.images or len(sample.images) != 1:
            continue
        named, image = facts.images[0].name, sample.images[0]
        plain = named.replace("\\", "/").rpartition("/")[2]
        # ImageNet's files leave the extension out.
        if plain != posixpath.basename(image) and plain != stem_of(image):
            offender = f"{plain} against {posixpath.basename(image)}"
            yield Flaw(
                sample.label, f"has {named} in <filename>, and its image is {image}", offenders=(offender,)
            )


RULE = Rule(
    name="filename-mismatch",
    severity="warning",
    check=check,
    headline="# <label has|labels have> the wrong image in `filename`",
    summary="A VOC file whose `<filename>` is not the image that shares its name.",
    why=(
        "Some loaders go by the XML file's own name, and others by `<filename>`. The latter stop, or put the "
        "boxes on another image."
    ),
    example="`a.xml` names `a.jpg`, and the camera saved `a.JPG`.",
    remedy="Rename the image, or correct `<filename>`. Letter case counts.",
)
