"""Tells whether a clone of the staged commit would get a file, and why not."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from labelguard._scan.source import Source
from labelguard._scan.staged import place_of
from labelguard._storage.git.places import holder_of, lies_in
from labelguard._storage.git.staging import Staging


class Absence(Enum):
    """Why a clone lacks a file. The value continues a sentence whose subject is the file."""

    REMOVED = "is removed by the commit"
    UNSTAGED = "is not staged"
    UNREGISTERED = "lies in a git repository that the staged .gitmodules does not name"
    IGNORED = "is ignored by git"
    OUTSIDE = "lies outside the repository"

    @property
    def may_be_meant(self) -> bool:
        """True for the ways to keep data out of git on purpose."""
        return self in (Absence.IGNORED, Absence.OUTSIDE)


@dataclass(frozen=True)
class Clone:
    """What git, its submodules and DVC would give to someone else."""

    staging: Staging
    staged: Source
    on_disk: Source
    """The same, with the files that are not staged."""
    in_dvc: Mapping[str, bool]
    """The files that the commit names through DVC, each with True if it names it anew."""

    def is_changed(self, path: str) -> bool:
        place = place_of(self.staged, path)
        return place in self.staging.changes or self.in_dvc.get(place, False)

    def gets(self, path: str) -> bool:
        place = place_of(self.staged, path)
        return self.staging.differences.is_cloned(place) or place in self.in_dvc

    def absence(self, path: str) -> Absence:
        """Return why it does not get this file."""
        differences = self.staging.differences
        place = place_of(self.on_disk, path)
        if "://" in path or not lies_in(place, self.staging.tops):
            return Absence.OUTSIDE
        if holder_of(place, differences.unregistered):
            return Absence.UNREGISTERED
        # Where the file itself is recorded, a link that leads to it is not.
        if holder_of(place, differences.untracked) or differences.is_cloned(place):
            return Absence.UNSTAGED
        return Absence.IGNORED if self.on_disk.store.kind(path) else Absence.REMOVED
