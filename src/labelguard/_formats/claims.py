"""What a label format says about the files under a PATH."""

from dataclasses import dataclass, field
from enum import IntEnum

from labelguard._discover.names import PHOTO_EXTENSIONS, by_extension
from labelguard._discover.selection import Selection
from labelguard._discover.tree import Files, count
from labelguard._model.label_formats import LabelFormat


class Strength(IntEnum):
    """How well a format explains a folder. The strongest claim is checked, and a tie is a question."""

    NONE = 0
    LAST_RESORT = 1
    """Pictures that pair with nothing, and could be anything."""
    SOURCE = 2
    """An annotation tool's own files. Labels that were exported from them are what a trainer reads."""
    PLAUSIBLE = 3
    """Pictures of which only some pair like masks."""
    RECOGNIZED = 4
    """Files that hold this format."""
    CONVINCING = 5
    """Pictures that pair like masks, or lie where masks do."""


@dataclass(frozen=True)
class Claim:
    """The files that a format takes for its labels."""

    files: Files
    strength: Strength
    reason: str = ""
    """What the files are, for a note or a question: `text files of YOLO rows`."""
    doubtful: Files = field(default_factory=dict)
    """Those of `files` that were taken on their name alone, and that a surer format may take instead."""
    error: str | None = None
    """Why they cannot be checked as things stand. It ends the scan if no other claim is stronger."""
    has_images: bool = True
    """False for pictures that pair with no others, and so may be images themselves."""
    pictures: Files | None = None
    """The pictures that seem to be their images, where those count the samples better than the labels do."""
    variant: LabelFormat | None = None
    """The traits of these labels, where a format has several variants."""

    @property
    def samples(self) -> Files:
        """A file for each sample, as far as names tell."""
        return self.files if self.pictures is None else self.pictures


NO_CLAIM = Claim({}, Strength.NONE)


def claim_of(files: Files, strength: Strength, reason: str, doubtful: Files | None = None) -> Claim:
    """Return a claim of this strength, or no claim if there are no files."""
    if not files:
        return NO_CLAIM
    return Claim(files, strength, reason, doubtful or {})


def claim_as_named(selection: Selection, reason: str) -> Claim:
    """Return a claim to whatever the setting `labels` matches."""
    if selection.error:
        return Claim({}, Strength.NONE, error=selection.error)
    return claim_of(selection.files, Strength.RECOGNIZED, reason)


def are_photos(files: Files) -> bool:
    """True if all the files are of a lossy type that cameras write."""
    return _count_photos(files) == count(files)


def are_mostly_photos(files: Files) -> bool:
    return 2 * _count_photos(files) > count(files)


def _count_photos(files: Files) -> int:
    parts = (part for names in files.values() for part in by_extension(names).items())
    return sum(len(names) for extension, names in parts if extension in PHOTO_EXTENSIONS)
