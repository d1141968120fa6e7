"""The names that splits go by, and what each is for. A sample keeps the name that its dataset uses."""

from collections.abc import Iterable
from enum import Enum


class Split(Enum):
    """What a split is for."""

    TRAIN = "train"
    VAL = "val"
    TEST = "test"
    TRAINVAL = "trainval"
    """It holds the samples of TRAIN and VAL by design, and is trained on."""


_BY_WORD = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["val", "valid", "validation", "validate", "dev", "eval"], Split.VAL),
    **dict.fromkeys(["test", "testing"], Split.TEST),
    "trainval": Split.TRAINVAL,
}
# These name a split only in a trainer's own layout or file, as in nnU-Net's imagesTr.
_BY_NAME = _BY_WORD | {"tr": Split.TRAIN, "ts": Split.TEST, "minival": Split.VAL}
_PARTS_OF_TRAINVAL = (Split.TRAIN, Split.VAL)

SPLIT_WORDS = frozenset(_BY_WORD)
"""The words that name a split in the name of any file or folder."""


def purpose_of(name: str | None) -> Split | None:
    """Return what the split of this name is for, or None if the name does not say."""
    return _BY_NAME.get(name.lower()) if name else None


def is_training(name: str | None) -> bool:
    return purpose_of(name) in (Split.TRAIN, Split.TRAINVAL)


def is_trainval(name: str | None) -> bool:
    return purpose_of(name) is Split.TRAINVAL


def usual_split(name: str) -> str:
    """Return which of train, val and test a split goes to, where a trainer knows only those three."""
    # A user's own name, such as `test_b`, goes by its start.
    purpose = purpose_of(name) or next(
        (split for split in Split if name.lower().startswith(split.value)), Split.VAL
    )
    return Split.TRAIN.value if purpose is Split.TRAINVAL else purpose.value


def holds(whole: str, part: str) -> bool:
    """True if the first split holds the samples of the second by design."""
    return is_trainval(whole) and purpose_of(part) in _PARTS_OF_TRAINVAL


def disjoint_splits(names: Iterable[str | None]) -> set[str]:
    """Return those of a dataset's splits that should share no image with each other."""
    named = set(filter(None, names))
    return {name for name in named if not any(holds(name, other) for other in named)}


def training_splits(names: Iterable[str | None]) -> list[str]:
    """Return the splits that stand for the training data: `trainval` only where there is no `train`."""
    return sorted(disjoint_splits(filter(is_training, names)))


class Memberships:
    """The split that each image was first listed in."""

    def __init__(self) -> None:
        self._splits: dict[str, str] = {}

    def add(self, image: str, split: str) -> str | None:
        """Record that the split lists the image. Return an earlier split from which that leaks it."""
        first = self._splits.setdefault(image, split)
        if first == split or holds(split, first):
            return None
        if holds(first, split):
            self._splits[image] = split
            return None
        return first
