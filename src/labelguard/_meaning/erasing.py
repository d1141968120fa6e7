"""Finds the masks whose drawing a step of the loader wipes out."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from labelguard._base.wording import listed
from labelguard._meaning.areas import drawn_values
from labelguard._meaning.parts import marks_an_area
from labelguard._model.dataset import Sample
from labelguard._model.value_map import Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group


class Erasure(NamedTuple):
    sample: Sample
    step: str
    """The config's key."""
    message: str
    fills: bool = False
    """The step leaves nothing but foreground. Otherwise it leaves none."""


def erasures(survey: Survey) -> list[Erasure]:
    """Return the masks of labeled splits that lose their drawing to `read_as` or `threshold`."""
    config = survey.config
    found = list(_by_decoding(survey))
    if config.threshold is not None:
        found += _by_threshold(survey, config.threshold)
        found += _filled_by_threshold(survey, config.threshold)
    # A mask that both steps erase is reported for the first.
    firsts = {one.sample.label: one for one in reversed(found)}
    return [one for one in firsts.values() if not config.is_unlabeled(one.sample.split)]


def _by_decoding(survey: Survey) -> Iterator[Erasure]:
    for group in survey.groups:
        if len(set(group.decoded)) == 1 < len(group.stored) and not group.first.lossy:
            message = (
                f"holds {len(group.stored):,} values, and `read_as: {survey.config.read_as}` makes all of "
                "them the same"
            )
            marked = (sample for sample, facts in group.members if marks_an_area(facts))
            yield from (Erasure(sample, "read_as", message) for sample in marked)


def _by_threshold(survey: Survey, threshold: float) -> Iterator[Erasure]:
    """Yield the masks that were drawn in a gray which `threshold` makes background."""
    kept: list[Group] = []
    low: list[Group] = []
    for group in survey.groups:
        if group.has_ids:
            (kept if any(float(value) > threshold for value in group.decoded) else low).append(group)
    # A low value that stands beside the foreground in other masks is meant to be background.
    background = {0, *(min(group.decoded, key=float) for group in kept)}
    low = [group for group in low if not background.issuperset(group.decoded)]
    if not low:
        return
    background.update(*(values for _, values in drawn_values(survey, kept, only_some=True)))
    for sample, values in drawn_values(survey, low):
        if not background.issuperset(values):
            message = (
                f"holds only {listed(sorted(values, key=float))}, so `threshold: {threshold:g}` makes all "
                "of it background"
            )
            yield Erasure(sample, "threshold", message + "; other masks have values above that" * bool(kept))


def _filled_by_threshold(survey: Survey, threshold: float) -> Iterator[Erasure]:
    """Yield the masks that were drawn on a gray which `threshold` makes foreground."""
    groups = [group for group in survey.groups if group.has_ids]
    high = [group for group in groups if 0 not in group.values and _has_dark_and_bright(group.decoded)]
    if not high:
        return
    kept = [group for group in groups if 0 in group.values]
    foregrounds = [
        {value for value in values if float(value) > threshold}
        for _, values in drawn_values(survey, kept, only_some=True)
    ]
    # Where the threshold merges several classes or objects, those may well cover a whole mask.
    if any(len(values) > 1 for values in foregrounds):
        return
    foreground = set().union(*foregrounds)
    for sample, values in drawn_values(survey, high):
        if _has_dark_and_bright(values) and not foreground.issuperset(values):
            message = (
                f"holds only {listed(sorted(values, key=float))}, so `threshold: {threshold:g}` makes all "
                "of it foreground"
            )
            yield Erasure(sample, "threshold", message, fills=True)


def _has_dark_and_bright(values: Collection[Value]) -> bool:
    """True if the lowest value is no nearer to the highest than to black, unlike noise in a foreground."""
    return len(values) > 1 and 0 < 2 * min(map(float, values)) <= max(map(float, values))
