import math
from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._discover.names import split_channel, split_extension
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    """Yield the images that lack channels. The Medical Segmentation Decathlon has them on the fourth axis."""
    trainer = survey.config.trainer
    if not trainer or not trainer.cases or trainer.cases.ending is not None:
        return
    wanted = trainer.cases.channels
    if not wanted:
        return
    for path, header in survey.headers.items():
        held = math.prod(header.shape[3:])
        if header.file_type == "NIfTI" and held < wanted and not split_channel(split_extension(path)[0]):
            yield Flaw(path, f"has {counted(held, 'channel')}, and {trainer.file} names {wanted}")


RULE = Rule(
    name="missing-file",
    severity="error",
    check=check,
    headline="# <entry names|entries name> something that is missing",
    summary=(
        "A list, a trainer's config or an annotation names something that does not exist, or a numbered "
        "series of Parquet shards has a gap."
    ),
    why="The loader stops when it reaches that entry, which may be hours into the first epoch.",
    example="`splits/train.txt` lists `0042`, and the dataset has no such image.",
    remedy="Restore the file, or remove the entry.",
)
