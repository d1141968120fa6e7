from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    for sample, facts in survey.masks:
        if not facts.lossy:
            continue
        if facts.file_type in ("JPEG", "MPO"):
            file_type = "JPEG"
        else:
            file_type = f"lossy {facts.file_type}"
        yield Flaw(sample.label, f"is stored as {file_type}, which changes pixel values")


RULE = Rule(
    name="lossy-format",
    severity="warning",
    check=check,
    headline="# <mask is|masks are> stored with lossy compression",
    summary="A mask stored as JPEG or lossy WebP, whatever its file extension.",
    why=(
        "Lossy compression changes ids along every border, and can erase a small object from a mask of 0 "
        "and 1."
    ),
    example="A mask was saved as JPEG and renamed to `.png`.",
    remedy="Export the masks again as PNG. Converting the lossy files does not bring the ids back.",
)
