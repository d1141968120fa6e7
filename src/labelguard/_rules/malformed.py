from collections.abc import Iterator

from labelguard._base.wording import dimensions
from labelguard._model.flaws import Flaw
from labelguard._model.shapes import VOLUMES, squeezed
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    """Yield a flaw for each nnU-Net image that holds several channels in one file."""
    trainer = survey.config.trainer
    if not trainer or not trainer.cases or not trainer.cases.ending:
        return
    for path, header in survey.headers.items():
        if header.file_type in VOLUMES and len(squeezed(header.shape)) > 3:
            yield Flaw(path, f"is {dimensions(header.shape)}, and nnU-Net needs a file for each channel")


RULE = Rule(
    name="malformed",
    severity="error",
    check=check,
    headline="# <entry|entries> <is|are> not as the trainer needs <it|them>",
    summary="A row, JSON or XML that the trainer cannot parse or use, or XML that declares entities.",
    why=(
        "Ultralytics drops the whole image for one bad row, and Darknet silently stops reading the file "
        "there. Other loaders crash."
    ),
    example="A spreadsheet has saved `0 0,5 0,5 0,2 0,2`.",
    remedy="Correct the entry, or the script that exported it.",
)
