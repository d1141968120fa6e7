from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.groups import Group

_FEW_VALUES = 8
"""A mask with more distinct values has noise or soft edges."""


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.masks or not survey.dataset.whole:
        return
    yield from _ignored_foregrounds(survey)
    for group in _erased_by_threshold(survey):
        message = (
            f"holds only {listed(sorted(group.decoded, key=float))}, so `threshold: "
            f"{survey.config.threshold:g}` makes all of it background; other masks have values above that"
        )
        for sample, _ in group.members:
            if not survey.config.is_unlabeled(sample.split):
                yield Flaw(sample.label, message)


def is_fatal(survey: Survey) -> bool:
    """True if `threshold` erases the foreground of at least as many masks as keep theirs."""
    erased = sum(len(group.members) for group in _erased_by_threshold(survey))
    return erased > 0 and erased >= sum(len(group.members) for group in _above_threshold(survey))


def _above_threshold(survey: Survey) -> list[Group]:
    """Return the groups that hold a value above `threshold`."""
    threshold = survey.config.threshold
    if threshold is None:
        return []
    return [g for g in survey.groups if g.has_ids and any(float(v) > threshold for v in g.decoded)]


def _erased_by_threshold(survey: Survey) -> list[Group]:
    """Return the groups that mark something with a value that `threshold` makes background."""
    kept = set(_above_threshold(survey))
    if not kept:
        return []
    crisp = [group for group in kept if len(group.decoded) <= _FEW_VALUES and group.members[0][1].complete]
    # A low value that stands beside the foreground in other masks is meant to be background.
    background = {0, *(min(group.decoded, key=float) for group in kept)}
    background.update(value for group in crisp for value in group.decoded)
    # Where the other masks have noise, an empty one may have some too.
    most_values = _FEW_VALUES if len(crisp) == len(kept) else 2
    erased = []
    for group in survey.groups:
        facts = group.members[0][1]
        if not group.has_ids or group in kept or facts.lossy or not facts.complete:
            continue
        if len(group.decoded) <= most_values and not background.issuperset(group.decoded):
            erased.append(group)
    return erased


def _ignored_foregrounds(survey: Survey) -> Iterator[Flaw]:
    """Yield a flaw for each mask of two classes whose foreground is the ignore index."""
    config = survey.config
    if config.n_classes != 2 or 255 not in config.ignore_index:
        return
    held = {group: set(group.values) for group in survey.groups if group.has_ids}
    suspects = [group for group, values in held.items() if values == {0, 255} and 255 in group.decoded]
    with_foreground = [group for group, values in held.items() if 1 in values]
    # Where most masks hold both 1 and 255, that is plainly void.
    beside_255 = sum(len(group.members) for group in with_foreground if 255 in held[group])
    if not suspects or not with_foreground or 2 * beside_255 >= len(survey.masks):
        return
    from labelguard._meaning import without_a_class_map
    from labelguard._meaning.proposal import proposed_ids

    if 255 not in proposed_ids(without_a_class_map(survey)).voids:
        message = "holds only 0 and 255, which is ignored; other masks use 1 for the foreground"
        yield from (Flaw(sample.label, message) for group in suspects for sample in group.members.samples)


RULE = Rule(
    name="foreground-ignored",
    severity="warning",
    check=check,
    is_fatal=is_fatal,
    headline="# <mask loses its|masks lose their> foreground",
    summary=(
        "With two classes and 255 ignored: masks of only 0 and 255, among masks of 0 and 1. With "
        "`threshold`: masks whose foreground does not exceed it, which is an error if half of those with a "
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
