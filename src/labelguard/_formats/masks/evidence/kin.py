"""Recognizes the series that are one kind of file in several splits or parts."""

from labelguard._discover.folders import without_splits
from labelguard._discover.names import shape_of
from labelguard._formats.masks.evidence.clues import Candidate


def is_kin(one: Candidate, model: Candidate, partner: Candidate) -> bool:
    """True if a series has all that tells `model` from its `partner`, and lies as deep.

    `val/gt` is kin to `train/gt`, which pairs with `train/img`. `train/fov` is not.
    """
    if len(one.series.template) != len(model.series.template):
        return False
    marks, model_marks, partner_marks = _marks(one), _marks(model), _marks(partner)
    telling = model_marks - partner_marks
    # A plain name is told from its partner by what it lacks.
    if not telling:
        return (
            marks.isdisjoint(partner_marks - model_marks) and one.series.extension == model.series.extension
        )
    return telling <= marks


def difference(one: Candidate, other: Candidate) -> int:
    """Return how many words of their folders and affixes the two do not share."""
    return len(_marks(one) ^ _marks(other))


def is_in_a_like_place(one: Candidate, model: Candidate) -> bool:
    """True if the two folders have the same name, apart from numbers and splits."""
    return _folders(one)[-1:] == _folders(model)[-1:]


def _folders(one: Candidate) -> list[str]:
    return [shape_of(without_splits(name)) for name in one.series.template]


def _marks(one: Candidate) -> set[tuple[str, str]]:
    """Return the words of its folders and of its usual affixes, and its extension."""
    series = one.series
    affixes = " ".join([*series.prefixes[-1:], *series.suffixes[-1:]])
    marks = {("folder", word) for name in series.template for word in without_splits(name).split()}
    marks.update(("name", word) for word in without_splits(affixes).split())
    return marks | {("extension", series.extension)}
