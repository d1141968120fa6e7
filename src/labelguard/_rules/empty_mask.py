from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.config.traits.is_mask:
        return
    for sample, facts in survey.object_labels:
        if not facts.stored and not facts.flaws and not survey.config.is_unlabeled(sample.split):
            yield Flaw(sample.label, "holds no object")


RULE = Rule(
    name="empty-mask",
    severity="warning",
    check=check,
    headline="# <mask holds|masks hold> no object",
    summary="Under `label_format: instances`, a mask with nothing but background.",
    why=(
        "A loader that makes its boxes from a list gives them the shape [0], and torchvision's detectors "
        "stop, because they need [N, 4]."
    ),
    example="A tile was cut from a part of the picture without objects.",
    remedy=(
        "Leave the image out, or have the loader give boxes of the shape [0, 4] and set `rules: {empty-mask: "
        "off}`."
    ),
)
