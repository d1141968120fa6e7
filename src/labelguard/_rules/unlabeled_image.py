from collections.abc import Iterator

from labelguard._base.wording import inflected, listed
from labelguard._model.dataset import MissingLabel
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_LONG_PATH = 50


def check(survey: Survey) -> Iterator[Flaw]:
    paths = sorted(s.path for s in survey.dataset.unlabeled if s.missing_label is MissingLabel.BACKGROUND)
    if paths:
        opening = inflected(
            "# <image has|images have> no label file, and <trains|train> as background", len(paths)
        )
        yield Flaw(
            None, f"{opening}: {listed(paths, 3 if len(paths[0]) < _LONG_PATH else 1)}", files=tuple(paths)
        )


RULE = Rule(
    name="unlabeled-image",
    severity="warning",
    check=check,
    spoils="sample",
    headline="some images have no label file",
    summary="Detection images with no label file: one finding for all.",
    why="They train as background, so every object in them teaches the model to miss such objects.",
    example="The labels of one batch were never exported.",
    remedy="Add the labels. For an image that really shows nothing, an empty label file says so.",
)
