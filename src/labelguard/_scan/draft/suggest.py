"""Finds the preset that a dataset seems to be."""

import re
from collections.abc import Mapping
from dataclasses import replace

from labelguard._config.loading import load_preset
from labelguard._config.presets import preset_names, preset_text
from labelguard._discover.patterns import translate
from labelguard._model.config import ClassInfo, Config
from labelguard._survey import Survey
from labelguard._survey.naming import loosely
from labelguard._survey.remapping import find_double_remap

_MOST = 0.9
# A preset does not fit if more than one label in this many is faulty under it.
_LABELS_PER_FAULTY = 20
# The share of a preset's classes that must occur, where the paths match its layout.
_MIN_COVERED = 0.3
_COMPARED_PATHS = 50
_LAYOUT = re.compile(r'^labels: "?([^"\s]+)', re.MULTILINE)


def fitting_preset(survey: Survey, classes: Mapping[int, ClassInfo]) -> str | None:
    """Return the name of the preset that fits the dataset and its drafted classes best, if any does."""
    names = {loosely(info.name) for info in classes.values() if info.name}
    # Parsing all the presets is slow, and without names only a layout can show one.
    layouts = (pattern for preset in preset_names() for pattern in _LAYOUT.findall(preset_text(preset)))
    if not names and not any(_has_layout(survey, pattern) for pattern in layouts):
        return None
    scores = {preset: _score(survey, load_preset(preset), names) for preset in preset_names()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _score(survey: Survey, config: Config, names: set[str]) -> float:
    """Return 0 unless the layout or the class names show the preset's dataset. Ids alone could be any's."""
    if config.unit != survey.config.unit:
        return 0
    shared = names & {loosely(config.class_name(class_id)) for class_id in config.classes}
    if len(shared) < _MOST * len(names):
        return 0
    has_layout = bool(config.labels and _has_layout(survey, config.labels))
    if not has_layout and len(shared) < _MOST * len(config.trained_classes()):
        return 0
    trial = replace(survey, config=replace(config, label_format=survey.config.label_format))
    if _LABELS_PER_FAULTY * trial.faulty_labels > len(trial.facts) or find_double_remap(trial):
        return 0
    covered = len(trial.totals.counts) / len(config.trained_classes())
    # Many datasets borrow a folder's name, such as `annotations`, and few a whole pattern.
    is_borrowed = not shared and "{" not in (config.labels or "")
    if covered < (_MOST if is_borrowed else _MIN_COVERED):
        return 0
    return 1 + covered if has_layout else covered


def _has_layout(survey: Survey, pattern: str) -> bool:
    """True if the paths of the first labels all match the preset's `labels` pattern, at any depth."""
    layout = re.compile(f"(?:.*/)?{translate(pattern)}(?:/.*)?")
    return all(layout.fullmatch(sample.label) for sample in survey.dataset.labeled[:_COMPARED_PATHS])
