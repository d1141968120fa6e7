"""What holding labels against the look of their classes gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from msgspec import Struct, structs

from labelguard._model.dataset import Sample

CELLS = 16
"""An image is described in so many rows and columns of cells."""
MOST_RANKED = 1000
DOUBT_OF_A_FINDING = 0.9
"""Findings lie above this, and all other labels below."""
SWAPPED_CLASSES = "swapped-classes"
"""The rule that reports each Swap."""


class Suspicion(Enum):
    """The kinds of reason to look at a label, in the words of the report's filter."""

    SWAPPED = "swapped classes"
    OTHER_CLASS = "another class"
    LEFT_OUT = "something left out"
    MISFIT = "does not fit"
    UNUSUAL = "unusual"
    NONE = "nothing stands out"


class Doubtful(Struct, frozen=True, kw_only=True):
    """One label of one image, and why a person might look at it."""

    sample: Sample
    image: str
    doubt: float
    """From 0 to 1. It orders labels, and is no probability."""
    suspicion: Suspicion
    reason: str
    cells: tuple[int, ...] = ()
    """The doubtful region, each as `row * CELLS + column` of the image as its label lies on it."""
    class_map: tuple[tuple[int, int], ...] = ()
    """Old and new class ids, if changing whole classes of this label is what the reason suggests."""

    @property
    def path(self) -> str:
        """The file that a decision names: the label, or the image where a label has many."""
        return self.image if self.sample.image_names else self.sample.path


class Swap(Struct, frozen=True):
    """Two classes of one label that each look like the other."""

    sample: Sample
    image: str
    classes: tuple[int, int]
    """Ids as the loss receives them, after the repairs that the values settle. The lower comes first."""
    objection: str = ""
    """A sentence on why the label may yet be right. Such a swap is undone only if the user says so."""


@dataclass(frozen=True)
class Review:
    """The ranking, which accuses nobody, and the little that the evidence settles."""

    ranked: Sequence[Doubtful] = ()
    """Up to MOST_RANKED, the most doubtful first."""
    swaps: Sequence[Swap] = ()
    unfitting: Sequence[Doubtful] = ()
    """Masks that fit nothing, among masks that fit well."""
    confirmed: frozenset[str] = frozenset()
    """The labels whose classes clearly look like themselves, and not like each other."""
    note: str = ""
    """Why looks were not compared, or only in part."""

    def swaps_with(self, objection: str = "") -> list[Swap]:
        """Return the swaps with this objection, or by default those without any."""
        return [swap for swap in self.swaps if swap.objection == objection]

    def uncontested(self) -> "Review":
        """Return the review in which the labels that are named are taken to be the wrong ones."""
        return replace(self, swaps=[structs.replace(swap, objection="") for swap in self.swaps])
