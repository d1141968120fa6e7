"""Recognizes the series that are one kind of file in several splits or parts."""

from labelguard._discover.folders import without_splits
from labelguard._formats.masks.evidence.clues import Candidate


def is_kin(one: Candidate, model: Candidate, partner: Candidate) -> bool:
    """True if a series is to its part of the dataset what `model` is to the part that it has with `partner`.

    `val/gt` is kin to `train/gt`, which pairs with `train/img`. `train/fov` is not.
    """
    template, model_template = _template(one), _template(model)
    if len(template) != len(model_template) or _names(one) != _names(model):
        return False
    telling = set(model_template) - set(_template(partner))
    return telling <= set(template)


def _template(one: Candidate) -> list[str]:
    return list(map(without_splits, one.series.template))


def _names(one: Candidate) -> tuple[str, list[str]]:
    """Return the extension and the last word of the usual ending."""
    return one.series.extension, list(map(without_splits, one.series.suffixes[:1]))
