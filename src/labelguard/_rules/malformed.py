from collections.abc import Iterator

from labelguard._base.wording import dimensions
from labelguard._model.shapes import VOLUMES, squeezed
from labelguard._rules.base import Problem, Rule
from labelguard._rules.objects import flaws_of, trainer_faults
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    for misfit in survey.dataset.misfits:
        yield Problem(misfit.named_in, misfit.message, misfit.line, offenders=(misfit.name,))
    cases = survey.config.trainer and survey.config.trainer.cases
    for path, header in survey.headers.items() if cases and cases.ending else ():
        if header.file_type in VOLUMES and len(squeezed(header.shape)) > 3:
            yield Problem(path, f"is {dimensions(header.shape)}, and nnU-Net needs a file for each channel")
    yield from trainer_faults(survey, "malformed")
    yield from flaws_of("malformed")(survey)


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
