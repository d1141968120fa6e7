from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._model.dataset import Sample
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.groups import Group


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.masks or not survey.dataset.whole:
        return
    if survey.config.threshold is None:
        lost = _ignored_foregrounds(survey)
    else:
        lost = _erased_foregrounds(survey, survey.config.threshold)
    # Blank masks are no measure: a few foregrounds among many of them may be all that there is to learn.
    is_fatal = len(lost) >= survey.totals.files[1]
    for sample, message in lost:
        yield Flaw(sample.label, message, is_fatal=is_fatal)


def _erased_foregrounds(survey: Survey, threshold: float) -> list[tuple[Sample, str]]:
    """Return the masks that were drawn in a gray which `threshold` makes background, unlike the others."""
    kept: list[Group] = []
    low: list[Group] = []
    for group in survey.groups:
        if group.has_ids:
            (kept if any(float(value) > threshold for value in group.decoded) else low).append(group)
    # A low value that stands beside the foreground in other masks is meant to be background.
    background = {0, *(min(group.decoded, key=float) for group in kept)}
    low = [group for group in low if not background.issuperset(group.decoded)]
    if not kept or not low:
        return []
    from labelguard._meaning.areas import drawn_values

    background.update(*(values for _, values in drawn_values(survey, kept, only_some=True)))
    lost = []
    for sample, values in drawn_values(survey, low):
        if not background.issuperset(values) and not survey.config.is_unlabeled(sample.split):
            message = (
                f"holds only {listed(sorted(values, key=float))}, so `threshold: {threshold:g}` makes all "
                "of it background; other masks have values above that"
            )
            lost.append((sample, message))
    return lost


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
        "`threshold`: masks whose foreground does not exceed it. An error if half of the masks with a "
        "foreground lose it."
    ),
    why=(
        "The loss skips every foreground pixel of those masks or takes it for background, so they teach the "
        "model nothing but background."
    ),
    example="Half of the masks came from a tool that saves the foreground as white.",
    remedy=(
        "Where 255 is ignored, change it to 1 in those masks. Where a threshold is too high for them, lower "
        "it in your loader and in the config: 0 fits masks of 0 and 1 as well as those of 0 and 255."
    ),
)
