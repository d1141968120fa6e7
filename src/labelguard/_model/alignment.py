"""What comparing labels with their images gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from labelguard._model.dataset import Sample
from labelguard._model.results import Compared
from labelguard._model.turns import Turn

PairSet = tuple[str | None, ...]
"""A split and a folder, a split, or nothing for the whole dataset."""


class Remedy(Struct, frozen=True):
    """Something that fits better than a label as it is stored: a turn, a shift or another image."""

    score: float
    turn: Turn | None = None
    """What to do to the label."""
    shift: tuple[int, int] | None = None
    """By how many rows down and columns to the right to move the label, or each slice of a volume."""
    image: str | None = None
    offset: int = 0
    """How many places after the label's own image that image comes, in the order of their names."""


class Misfit(Struct, frozen=True):
    """Why a label is taken not to belong to its image."""

    remedies: tuple[Remedy, ...]
    """The best first. There are several where the evidence does not tell them apart."""
    by_exif: bool = False
    """The turn is the one by which loaders differ that do and do not apply the image's EXIF orientation."""
    with_set: bool = False
    """The remedy explains the label's whole folder, split or dataset."""
    is_weak: bool = False
    """The best remedy shows that the label is misplaced, but scores too low to be surely the right one."""
    with_most: bool = False
    """The label is too faint alone, and leans to a turn that suits most of its set but not all."""
    in_run: bool = False
    """The labels around this one are off by as many places, but not all of its split."""

    @property
    def remedy(self) -> Remedy | None:
        """The one remedy that the evidence settles, if it does."""
        return self.remedies[0] if len(self.remedies) == 1 and not self.is_weak else None


class Pair(Struct, gc=False):
    """A label and an image, with the verdict on them. A label of many images has a pair for each."""

    sample: Sample
    image: str
    image_name: str = ""
    """The name that a label of many images gives this one."""
    score: float | None = None
    """How far the fit as stored stands out from chance, in standard deviations. None without borders."""
    judged: bool = False
    """The pair clearly fits, or has a misfit."""
    misfit: Misfit | None = None
    slice_axis: int | None = None
    """For a volume, the axis along which slices were taken, not counting axes of length 1."""
    slices: tuple[int, ...] = ()
    reuses: str | None = None
    """Another image that has the same detailed mask, where this one does not fit it."""

    @property
    def folder(self) -> str:
        path = self.image if self.image_name else self.sample.label
        return path.rpartition("/")[0]

    @property
    def sets(self) -> tuple[PairSet, PairSet, PairSet]:
        """The sets whose labels may share a fault with this one, the narrowest first."""
        return (self.sample.split, self.folder), (self.sample.split,), ()


@dataclass(frozen=True)
class Alignment:
    """The verdicts on all the labels that have an image."""

    pairs: Sequence[Pair] = ()

    @cached_property
    def misfits(self) -> list[tuple[Pair, Misfit]]:
        return [(pair, pair.misfit) for pair in self.pairs if pair.misfit]

    def counts(self) -> Compared | None:
        """Return the number of pairs with each verdict, or None if nothing was compared."""
        if not self.pairs:
            return None
        judged = sum(pair.judged for pair in self.pairs)
        return Compared(judged - len(self.misfits), len(self.misfits), len(self.pairs) - judged)
