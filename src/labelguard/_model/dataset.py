"""What discovery found. Paths are spelled as reports show them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from labelguard._model.flaws import Flaw
from labelguard._model.label_formats import MASKS, LabelFormat


class MissingLabel(Enum):
    """What it means that an image has no label."""

    ALLOWED = auto()
    UNLABELED_SPLIT = auto()
    """It is allowed only because its split is one of `unlabeled_splits`."""
    BACKGROUND = auto()
    """It trains as an image with nothing in it."""
    ERROR = auto()
    LOST_SPLIT = auto()
    """No image of its split has a label: that is a lost folder, not a set of backgrounds."""


class Sample(Struct, frozen=True, gc=False):
    """A label with its images, or an image that has no label."""

    label: str
    """Empty where there is none."""
    root: str
    """The PATH under which it was found."""
    images: tuple[str, ...] = ()
    split: str | None = None
    orphan: bool = False
    """It has no image although the dataset has images."""
    missing_label: MissingLabel = MissingLabel.ALLOWED
    image_names: tuple[str, ...] = ()
    """For a label of many images, the name that it gives each of `images`."""
    lost_image: str = ""
    """For an orphan, the end of a sentence that says where its image seems to be."""
    is_unused: bool = False
    """The trainer does not read it, so it is checked but not counted."""
    class_name: str = ""
    """For an image in a class folder, which is its own label: that folder's name."""

    @property
    def path(self) -> str:
        """The file that stands for the sample: its label, or else its image."""
        return self.label or self.images[0]

    def name_of(self, image: str) -> str:
        """Return what a label of many images calls one of them. Other labels call it nothing."""
        return self.image_names[self.images.index(image)] if self.image_names else ""

    @property
    def key(self) -> str | None:
        """The path below the root, which is the same wherever the dataset lies. None if it lies outside."""
        if self.root == ".":
            outside = self.path.startswith(("/", "../")) or "://" in self.path
            return None if outside else self.path
        prefix = self.root.removesuffix("/") + "/"
        return self.path[len(prefix) :] if self.path.startswith(prefix) else None


class Scope(Enum):
    """What the samples are."""

    WHOLE = auto()
    FILES = auto()
    """Single files that the user named, which say nothing about their dataset."""
    LOADER = auto()
    """Targets that the user's loader yields, not files."""


@dataclass(frozen=True)
class Description:
    """What was taken and what was not, for the first lines of a report."""

    labels: Sequence[str] = ()
    images: Sequence[str] = ()
    left_out: Sequence[str] = ()
    notes: Sequence[str] = ()
    junk: Sequence[str] = ()
    lists: Sequence[str] = ()
    class_files: Sequence[str] = ()
    """Files beside masks that give the classes their colors."""


@dataclass(frozen=True)
class Dataset:
    """The samples under one PATH or several, and what is wrong with how they are laid out."""

    samples: Sequence[Sample] = ()
    flaws: Sequence[Flaw] = ()
    class_lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The names in each class file that lies beside the labels."""
    description: Description = Description()
    label_format: LabelFormat = MASKS
    roots: Sequence[str] = ()
    scope: Scope = Scope.WHOLE
    empty_places: Mapping[str, str] = field(default_factory=dict)
    """The split of each list or folder that is there for one, and holds nothing."""
    class_folders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The sorted names in each folder of class folders, with that for training first."""

    @property
    def stated_names(self) -> tuple[str, ...]:
        """The classes in the order that the first class file, or the first class folders, give them."""
        return next(iter((self.class_lists or self.class_folders).values()), ())

    @cached_property
    def labeled(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.label]

    @cached_property
    def unlabeled(self) -> list[Sample]:
        return [sample for sample in self.samples if not sample.label]

    @property
    def whole(self) -> bool:
        """True if rules may judge the dataset as a whole."""
        return self.scope is not Scope.FILES

    @property
    def probed(self) -> bool:
        return self.scope is Scope.LOADER

    def image_paths(self) -> list[str]:
        return list(dict.fromkeys([image for sample in self.samples for image in sample.images]))

    def with_flaws(self, flaws: Iterable[Flaw]) -> "Dataset":
        return replace(self, flaws=[*self.flaws, *flaws])

    def with_empty_places(self, places: Mapping[str, str]) -> "Dataset":
        return replace(self, empty_places={**self.empty_places, **places})

    def with_notes(self, notes: Iterable[str]) -> "Dataset":
        return self.described(notes=list(dict.fromkeys([*self.description.notes, *notes])))

    def described(self, **parts: Sequence[str]) -> "Dataset":
        """Return the dataset with these parts of its description replaced."""
        return replace(self, description=replace(self.description, **parts))


def concatenate(parts: Sequence[Dataset]) -> Dataset:
    """Return one dataset of all the parts, which have one format and share no sample."""
    if len(parts) == 1:
        return parts[0]
    description = {
        entry.name: list(
            dict.fromkeys(line for part in parts for line in getattr(part.description, entry.name))
        )
        for entry in fields(Description)
    }
    return Dataset(
        samples=[sample for part in parts for sample in part.samples],
        flaws=list(dict.fromkeys(flaw for part in parts for flaw in part.flaws)),
        class_lists={path: names for part in parts for path, names in part.class_lists.items()},
        class_folders={path: names for part in parts for path, names in part.class_folders.items()},
        description=Description(**description),
        label_format=parts[0].label_format,
        roots=[root for part in parts for root in part.roots],
        empty_places={path: split for part in parts for path, split in part.empty_places.items()},
        scope=Scope.WHOLE if all(part.whole for part in parts) else Scope.FILES,
    )
