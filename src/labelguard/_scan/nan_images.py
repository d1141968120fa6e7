"""Reads the images in which the trainer could find NaN."""

from collections.abc import Iterator
from contextlib import closing

from labelguard._base.wording import counted
from labelguard._measure.meter import Meter, Options
from labelguard._model.facts import Failure, NanFacts
from labelguard._model.flaws import Flaw
from labelguard._model.request import Request
from labelguard._rules import nan_in_image
from labelguard._storage import Storage
from labelguard._survey import Survey


def find_nan(store: Storage, survey: Survey, options: Options) -> Iterator[Flaw]:
    images = nan_in_image.suspects(survey)
    if not images:
        return
    with closing(Meter(store, options)) as meter, options.progress("looking for NaN", len(images)) as advance:
        measured = meter.measure(images, Request("nan", max_pixels=survey.config.max_pixels), advance)
    for image, facts in zip(images, measured):
        if type(facts) is Failure:
            yield Flaw(image, facts.reason, rule=facts.rule)
        elif type(facts) is NanFacts and facts.count:
            message = f"holds NaN in {counted(facts.count, 'pixel')}, which nnU-Net refuses"
            yield Flaw(image, message, rule=nan_in_image.RULE.name, offenders=("NaN",))
