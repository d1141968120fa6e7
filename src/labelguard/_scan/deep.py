"""Adds the measurements of `--deep` to a survey."""

from contextlib import closing

from labelguard._deep.measuring import DeepMeter
from labelguard._measure.meter import Meter, Options
from labelguard._rules import enabled_rules
from labelguard._storage import Storage
from labelguard._survey import Survey


def measure_deep(store: Storage, survey: Survey, options: Options) -> None:
    """Add to the survey what the enabled rules need. Decoding the images is a check in itself."""
    needs = {kind for rule in enabled_rules(survey.config) for kind in rule.needs}
    with closing(Meter(store, options)) as meter:
        DeepMeter(meter, survey, options.progress).measure(needs)
