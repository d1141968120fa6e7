"""Decides which flaws of a trainer's config the labels set off."""

from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.trainer import LatentFlaw
from labelguard._model.value_map import Status
from labelguard._survey import Survey


def flaws_set_off(survey: Survey, rule: str) -> Iterator[Flaw]:
    if survey.config.trainer:
        for latent in survey.config.trainer.latent_flaws:
            if latent.flaw.rule == rule and _is_set_off(latent, survey):
                yield latent.flaw


def _is_set_off(latent: LatentFlaw, survey: Survey) -> bool:
    if latent.smaller_than is None:
        return any(survey.groups_with(Status.IGNORED))
    shapes = {facts.shape for _, facts in survey.masks}
    return any(side < least for shape in shapes for side, least in zip(shape, latent.smaller_than))
