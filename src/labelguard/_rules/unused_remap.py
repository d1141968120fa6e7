from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.remapping import find_double_remap

_ENOUGH_LABELS = 5


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    if not config.remap or config.remap_default is not None or config.read_as == "color":
        return
    if not survey.dataset.whole or len(survey.facts) < _ENOUGH_LABELS or find_double_remap(survey):
        return
    present = set(map(survey.value_map.before_remap, survey.decoded_pixels))
    in_use = {target for source, target in config.remap.items() if source in present}
    stored_directly = present - config.remap.keys() - in_use - set(config.ignore_index)
    idle = [(source, target) for source, target in config.remap.items() if target in stored_directly]
    if idle:
        source, target = idle[0]
        yield Flaw(
            None,
            f"`remap` turns {source} into {target}, but no label holds {source}, and the labels already "
            f"hold {target}. The labels follow another numbering than the loader expects: check what each "
            "id means",
            offenders=tuple(f"{source} to {target}" for source, target in idle),
        )


RULE = Rule(
    name="unused-remap",
    severity="warning",
    check=check,
    headline="`remap` expects ids that the labels do not hold",
    summary="A `remap` entry whose old id never occurs, while the labels already hold its new id.",
    why=(
        "The loader was written for another release of the labels. A test such as `label == 4` then finds "
        "nothing."
    ),
    example="A loader turns BraTS's 4 into 3, and is given the release of 2023, which stores 3.",
    remedy="Make the loader and `remap` fit the ids that the labels hold.",
)
