import math
from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._discover.names import split_channel, split_extension
from labelguard._rules.base import Problem, Rule
from labelguard._rules.objects import flaws_of, trainer_faults
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    for missing in survey.dataset.missing:
        yield Problem(missing.named_in, missing.message, missing.line, offenders=(missing.name,))
    yield from trainer_faults(survey, "missing-file")
    yield from flaws_of("missing-file")(survey)
    yield from _missing_channels(survey)


def _missing_channels(survey: Survey) -> Iterator[Problem]:
    """The Medical Segmentation Decathlon keeps a case's channels along the fourth axis of one file."""
    trainer = survey.config.trainer
    if trainer and trainer.cases and trainer.cases.ending is None and (wanted := trainer.cases.channels):
        for path, header in survey.headers.items():
            held = math.prod(header.shape[3:])
            if header.file_type == "NIfTI" and held < wanted and not split_channel(split_extension(path)[0]):
                yield Problem(path, f"has {counted(held, 'channel')}, and {trainer.file} names {wanted}")


RULE = Rule(
    name="missing-file",
    severity="error",
    check=check,
    headline="# <entry names|entries name> something that is not there",
    summary="A list, a trainer's config or an annotation names something that is not there.",
    why="The loader stops when it reaches that entry, which may be hours into the first epoch.",
    example="`splits/train.txt` lists `0042`, and the dataset has no such image.",
    remedy="Restore the file, or remove the entry.",
)
