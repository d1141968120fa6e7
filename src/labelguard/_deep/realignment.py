"""What `fix --deep` does about the labels that do not fit their images."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from labelguard._model.dataset import Sample
from labelguard._model.turns import Turn

UNPLACED_FOLDER = "labelguard-unplaced"


@dataclass(frozen=True)
class Undo:
    """The turn or the move that makes one label fit."""

    fits: Mapping[str, object]
    """The same, as reports for programs give it."""
    turn: Turn | None = None
    place: Sample | None = None
    """The sample that a moved label becomes, under its new name."""
    replaces: str = ""
    """The label that the sample had before, if any."""
    data_file: str | None = None
    """The new name for the data file of a detached header that moves."""


@dataclass(frozen=True)
class Realignment:
    """The decision on each misfit, by the label's path."""

    undone: Mapping[str, Undo] = field(default_factory=dict)
    declined: Mapping[str, str] = field(default_factory=dict)
    """Why a label stays as it is, as a sentence."""
    unplaced: frozenset[str] = frozenset()
    """The labels at the end of a numbering that is off, whose images are not in the dataset."""
    faint: frozenset[str] = frozenset()
    """The labels that stay as they are because only their set, and not their own image, asks for a change."""
