from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._model.alignment import Pair
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_FEWEST = 5
_LEAST_SHARE = 0.2


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.dataset.whole:
        return
    judged = [pair for pair in survey.alignment.pairs if pair.judged]
    for places in (
        ["" for _ in judged],
        [pair.sample.split or "" for pair in judged],
        [pair.folder for pair in judged],
    ):
        if flaw := _flaw(judged, places):
            yield flaw
            return


def _flaw(judged: list[Pair], places: list[str]) -> Flaw | None:
    """Return the flaw of the places in which too many pairs misfit. Each pair has one place."""
    totals = Counter(places)
    misfits = Counter(place for pair, place in zip(judged, places) if pair.misfit)
    bad = {
        place for place, count in misfits.items() if count >= _FEWEST and count > _LEAST_SHARE * totals[place]
    }
    if not bad:
        return None
    count = sum(misfits[place] for place in bad)
    total = sum(totals[place] for place in bad)
    where = f" in {listed(sorted(bad))}" if "" not in bad else ""
    labels = dict.fromkeys(
        pair.sample.label for pair, place in zip(judged, places) if pair.misfit and place in bad
    )
    message = f"{count:,} of the {total:,} labels{where} that could be compared do not fit their images"
    return Flaw(None, message, files=tuple(labels))


RULE = Rule(
    name="misaligned-dataset",
    severity="error",
    check=check,
    needs=("sketches",),
    headline="the labels do not fit their images",
    summary=(
        "With `--deep`, and in `probe`: five or more labels of a dataset, split or folder are misaligned, "
        "and they are over a fifth of those that could be compared."
    ),
    why=(
        "So many errors are not accidents. A step of the export or the loader treats images and labels "
        "differently."
    ),
    example="The masks were written with their first row at the bottom.",
    remedy="Find the step that changes only the images or only the labels. `misaligned-mask` names them.",
)
