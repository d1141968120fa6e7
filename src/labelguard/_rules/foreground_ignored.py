from collections.abc import Iterator

from labelguard._model.dataset import Sample
from labelguard._model.flaws import Flaw
from labelguard._rules import single_class
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.masks or not survey.dataset.whole:
        return
    lost = _erased_foregrounds(survey)
    if survey.config.threshold is None:
        lost += _ignored_foregrounds(survey)
    # Blank masks are no measure: a few foregrounds among many of them may be all that there is to learn.
    is_fatal = len(lost) >= survey.totals.files[1]
    for sample, message in lost:
        yield Flaw(sample.label, message, is_fatal=is_fatal)


def _erased_foregrounds(survey: Survey) -> list[tuple[Sample, str]]:
    """Return the masks that the loader leaves blank, unless `single-class` says so of them all."""
    if (survey.config.threshold is None and survey.config.read_as == "raw") or single_class.applies(survey):
        return []
    from labelguard._meaning.erasing import erasures

    return [(one.sample, one.message) for one in erasures(survey)]


def _ignored_foregrounds(survey: Survey) -> list[tuple[Sample, str]]:
    """Return the masks of two classes whose foreground is the ignore index."""
    config = survey.config
    if config.n_classes != 2 or 255 not in config.ignore_index:
        return []
    held = {group: set(group.values) for group in survey.groups if group.has_ids}
    suspects = [group for group, values in held.items() if values == {0, 255} and 255 in group.decoded]
    with_foreground = [group for group, values in held.items() if 1 in values]
    # Where most masks hold both 1 and 255, that is plainly void.
    beside_255 = sum(len(group.members) for group in with_foreground if 255 in held[group])
    if not suspects or not with_foreground or 2 * beside_255 >= len(survey.masks):
        return []
    from labelguard._meaning import without_a_class_map
    from labelguard._meaning.proposal import proposed_ids

    if 255 in proposed_ids(without_a_class_map(survey)).voids:
        return []
    message = "holds only 0 and 255, which is ignored; other masks use 1 for the foreground"
    return [(sample, message) for group in suspects for sample in group.members.samples]


RULE = Rule(
    name="foreground-ignored",
    severity="warning",
    check=check,
    spoils="sample",
    headline="# <mask loses its|masks lose their> foreground",
    summary=(
        "With two classes and 255 ignored: masks of only 0 and 255, among masks of 0 and 1. With "
        "`threshold`: masks whose foreground does not exceed it, or whose background does. With `read_as`: "
        "masks whose values all become one. An error if half of the masks with a foreground lose it."
    ),
    why=(
        "The loss skips every foreground pixel of those masks or cannot tell it from the background, so "
        "they teach the model only one class."
    ),
    example="Half of the masks came from a tool that saves the foreground as white.",
    remedy=(
        "Where 255 is ignored, change it to 1 in those masks. Where a threshold is too high for them, lower "
        "it in your loader and in the config: 0 fits masks of 0 and 1 as well as those of 0 and 255. "
        "Where it is too low, save them with a background of 0. "
        "Where `read_as` loses it, save those masks as 8-bit gray, or load them as they are stored."
    ),
)
