from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if junk := survey.dataset.description.junk:
        yield Flaw(
            None,
            f"{counted(len(junk), 'junk file')} that a loader may take for samples: {listed(junk, 3)}",
            files=tuple(junk),
        )


RULE = Rule(
    name="junk-file",
    severity="warning",
    check=check,
    headline="the dataset holds junk files",
    summary="`.DS_Store`, `._*`, `Thumbs.db` or `.ipynb_checkpoints` in the dataset: one finding for all.",
    why=(
        "labelguard never reads them as samples, but a loader that lists a folder does, and crashes or "
        "shifts its pairs."
    ),
    example="A zip made on macOS adds `._a.png` beside `a.png`.",
    remedy="Delete them.",
)
