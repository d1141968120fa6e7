"""Decides which flaws of a trainer's config the labels set off."""

import math
from itertools import compress

from labelguard._model.flaws import Flaw
from labelguard._model.trainer import Contents
from labelguard._model.value_map import Status
from labelguard._survey import Survey


def flaws_set_off(survey: Survey, rule: str) -> list[Flaw]:
    trainer = survey.config.trainer
    latent = [one for one in trainer.latent_flaws if one.flaw.rule == rule] if trainer else []
    contents = {split: _contents(survey, split) for split in {one.split for one in latent}}
    return list(dict.fromkeys(one.flaw for one in latent if one.is_set_off(contents[one.split])))


def _contents(survey: Survey, split: str) -> Contents:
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
    return Contents(shapes, most_ignored)
