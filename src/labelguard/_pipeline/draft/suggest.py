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
# A preset does not fit if more than one label in this many is faulty under it.
_LABELS_PER_FAULTY = 20
# The share of a preset's classes that must occur, where the paths match its layout.
_MIN_COVERED = 0.3
_COMPARED_PATHS = 50


def fitting_preset(survey: Survey) -> str | None:
    """Return the name of the preset that fits the dataset best, or None if none fits."""
    scores = {name: _score(survey, name) for name in preset_names()}
    best = max(scores, key=scores.__getitem__)
    if not scores[best]:
        return None
    return best


def _score(survey: Survey, name: str) -> float:
    """Return 0 if the preset does not fit, 1 if its classes do, and more if its layout does too."""
    config = load_preset(name)
    if config.unit != survey.config.unit:
        return 0
    trial = replace(survey, config=replace(config, label_format=survey.config.label_format))
    if _LABELS_PER_FAULTY * trial.faulty_labels > len(trial.facts) or find_double_remap(trial):
        return 0
    covered = len(trial.totals.counts) / len(config.trained_classes())
    if config.labels and covered > _MIN_COVERED and _has_layout(survey, config.labels):
        return 1 + covered
    if covered == 1 and (config.n_classes or 0) >= _TELLING_CLASSES:
        return covered
    return 0


def _has_layout(survey: Survey, pattern: str) -> bool:
    """True if the paths of the first labels all match the preset's `labels` pattern, at any depth."""
    layout = re.compile(f"(?:.*/)?{translate(pattern)}(?:/.*)?")
    return all(layout.fullmatch(sample.label) for sample in survey.dataset.labeled[:_COMPARED_PATHS])
