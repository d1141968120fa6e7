from collections.abc import Iterator

from labelguard._model.facts import PixelFacts
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.image_classes import classes_of_images


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.config.unit != "image":
        return
    contents = dict(survey.class_copies)
    for path, facts in survey.deep.get("pixels", {}).items():
        if type(facts) is PixelFacts:
            contents[path] = facts.digest
    classes = classes_of_images(survey) if contents else {}
    firsts: dict[bytes, str] = {}
    for path in sorted(contents.keys() & classes.keys()):
        first = firsts.setdefault(contents[path], path)
        if classes[first] != classes[path]:
            message = f"has the class {classes[path]}, and is the same picture as {first} of {classes[first]}"
            yield Flaw(path, message, files=(first,), twins=(path, first))


RULE = Rule(
    name="conflicting-class",
    severity="warning",
    check=check,
    needs=("pixels",),
    headline="# <picture has|pictures have> two classes",
    summary=(
        "In classification, one picture in two classes: a copy of its file, or a second row of a list. "
        "`--deep` also finds the same pixels in files that differ."
    ),
    why="One of the two labels is wrong, so the model gets conflicting targets.",
    example="A photo was copied to `oak` instead of being moved there from `ash`.",
    remedy="Look at the picture, and keep it in one class.",
)
