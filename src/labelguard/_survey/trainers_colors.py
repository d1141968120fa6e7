"""Gives the classes the colors that a trainer shows them in, where masks are stored as colors."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._model.config import ClassInfo, Config
from labelguard._model.facts import Facts, LabelFacts


def with_trainers_colors(config: Config, facts: Sequence[Facts]) -> Config:
    """Return the config with those colors, unless it has its own or no mask needs them.

    Beside masks of ids they are only for display, and must not be held against the masks' palettes.
    """
    if not config.trainer or len(config.trainer.colors) != config.n_classes or config.colors():
        return config
    if not any(isinstance(one, LabelFacts) and one.channels >= 3 for one in facts):
        return config
    classes = {
        class_id: replace(config.classes.get(class_id, ClassInfo()), color=color)
        for class_id, color in enumerate(config.trainer.colors)
    }
    return replace(config, classes=classes)
