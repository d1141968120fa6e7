from collections.abc import Iterator

from labelguard._base.wording import inflected, listed
from labelguard._rules.base import Problem, Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    dataset = survey.dataset
    if not dataset.backgrounds:
        return
    bare = dataset.bare_splits()
    paths = sorted(
        image.path for image in dataset.lone_images if image.needs_label and image.split not in bare
    )
    if paths:
        opening = inflected(
            "# <image has|images have> no label file, and <trains|train> as background", len(paths)
        )
        yield Problem(None, f"{opening}: {listed(paths, 3)}", files=tuple(paths))


RULE = Rule(
    name="unlabeled-image",
    severity="warning",
    check=check,
    headline="some images have no label file",
    summary="Detection images with no label file: one finding for all.",
    why="They train as background, so every object in them teaches the model to miss such objects.",
    example="The labels of one batch were never exported.",
    remedy="Add the labels. For an image that really shows nothing, an empty label file says so.",
)
