"""Finds the preset that a dataset seems to be."""

import re
from dataclasses import replace

from labelguard._config.loading import load_preset
from labelguard._config.presets import preset_names
from labelguard._discover.patterns import translate
from labelguard._survey import Survey
from labelguard._survey.remapping import find_double_remap

# With fewer classes, the ids alone could be those of any dataset.
_TELLING_CLASSES = 19


def fitting_preset(survey: Survey) -> str | None:
    scores = {name: _score(survey, name) for name in preset_names()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _score(survey: Survey, name: str) -> float:
    config = load_preset(name)
    if config.unit != survey.config.unit:
        return 0
    trial = replace(survey, config=replace(config, label_format=survey.config.label_format))
    if 20 * trial.faulty_labels > len(trial.facts) or find_double_remap(trial):
        return 0
    covered = len(trial.totals.counts) / len(config.trained_classes())
    layout = re.compile(f"(?:.*/)?{translate(config.labels or '?')}(?:/.*)?")
    if (
        config.labels
        and covered > 0.3
        and all(layout.fullmatch(sample.label) for sample in survey.dataset.labeled[:50])
    ):
        return 1 + covered
    return covered if covered == 1 and (config.n_classes or 0) >= _TELLING_CLASSES else 0
