"""Decides which flaws of a trainer's config do harm with these labels."""

import math
from itertools import compress

from labelguard._model.flaws import Flaw
from labelguard._model.trainer import SplitMasks
from labelguard._model.value_map import Status
from labelguard._survey import Survey


def triggered_flaws(survey: Survey, rule: str) -> list[Flaw]:
    trainer = survey.config.trainer
    conditional = [one for one in trainer.conditional_flaws if one.flaw.rule == rule] if trainer else []
    contents = {split: _contents(survey, split) for split in {one.split for one in conditional}}
    return list(dict.fromkeys(one.flaw for one in conditional if one.is_triggered(contents[one.split])))


def _contents(survey: Survey, split: str) -> SplitMasks:
    """Return what the split's masks are like. Where no mask is of that split, any may be."""
    is_named = any(sample.split == split for sample, _ in survey.masks)
    shapes = frozenset(facts.shape for sample, facts in survey.masks if sample.split == split or not is_named)
    most_ignored = 0.0
    for group in survey.groups_with(Status.IGNORED):
        is_ignored = [status is Status.IGNORED for status in group.statuses]
        for sample, facts in group.members:
            if sample.split == split or not is_named:
                share = sum(compress(facts.counts, is_ignored)) / math.prod(facts.shape)
                most_ignored = max(most_ignored, share)
    return SplitMasks(shapes, most_ignored)
