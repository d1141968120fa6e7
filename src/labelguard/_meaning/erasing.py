"""Finds the masks whose drawing a step of the loader wipes out."""

from collections.abc import Iterator
from typing import NamedTuple

from labelguard._base.wording import listed
from labelguard._meaning.areas import drawn_values
from labelguard._meaning.parts import marks_an_area
from labelguard._model.dataset import Sample
from labelguard._survey import Survey
from labelguard._survey.groups import Group


class Erasure(NamedTuple):
    sample: Sample
    step: str
    """The config's key."""
    message: str


def erasures(survey: Survey) -> list[Erasure]:
    """Return the masks of labeled splits that lose their foreground to `read_as` or `threshold`."""
    config = survey.config
    found = list(_by_decoding(survey))
    if config.threshold is not None:
        found += _by_threshold(survey, config.threshold)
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
