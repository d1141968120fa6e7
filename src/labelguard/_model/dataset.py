"""What discovery found. Paths are spelled as reports show them."""

from dataclasses import dataclass, field

from msgspec import Struct


class Sample(Struct, gc=False):
    label: str
    root: str
    images: tuple[str, ...] = ()
    split: str | None = None
    orphan: bool = False
    """It has no image although the dataset has images."""

    @property
    def path(self) -> str:
        return self.label


class LoneImage(Struct, gc=False):
    """An image with no label."""

    path: str
    split: str | None
    needs_label: bool = True


class Ambiguity(Struct):
    path: str
    partners: tuple[str, ...]
    partner_kind: str


class MissingFile(Struct):
    named_in: str
    line: int | None
    name: str
    message: str


@dataclass
class Dataset:
    label_format: str = "masks"
    roots: list[str] = field(default_factory=list)
    labels: list[Sample] = field(default_factory=list)
    lone_images: list[LoneImage] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)
    missing: list[MissingFile] = field(default_factory=list)
    misfits: list[MissingFile] = field(default_factory=list)
    """Files that are there, but not as the trainer needs them."""
    unlistable: dict[str, str] = field(default_factory=dict)
    relisted: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Samples that the lists of two splits name."""
    junk: list[str] = field(default_factory=list)
    label_places: list[str] = field(default_factory=list)
    image_places: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    backgrounds: bool = False
    """An image without a label trains as one with nothing in it."""
    class_lists: dict[str, tuple[str, ...]] = field(default_factory=dict)
    pictures: dict[str, set[str]] = field(default_factory=dict)
    """By folder, for labels that name their own images."""
    excluded_names: set[str] = field(default_factory=set)
    linked: dict[str, dict[str, str]] = field(default_factory=dict)
    """For such a label, the path of each image that it names."""
    probed: bool = False
    """The labels are targets from the user's loader, not files."""
    whole: bool = True
    """False when single files were named, so that nothing can be said about the dataset."""

    def image_paths(self) -> list[str]:
        paths = [image for sample in self.labels for image in sample.images]
        return list(dict.fromkeys(paths + [image.path for image in self.lone_images]))

    def bare_splits(self) -> set[str | None]:
        """Those in which no image has a label. That is a lost folder, not a set of backgrounds."""
        paired = {sample.split for sample in self.labels if sample.images}
        return {image.split for image in self.lone_images if image.split or not paired} - paired

    def absorb(self, other: "Dataset") -> None:
        """Add another PATH's files. Where the two overlap, a file counts once."""
        known = {sample.label for sample in self.labels}
        self.labels += [sample for sample in other.labels if sample.label not in known]
        self.lone_images += other.lone_images
        self.lone_images = list({image.path: image for image in self.lone_images}.values())
        self.ambiguities += other.ambiguities
        self.missing += other.missing
        self.misfits += other.misfits
        self.unlistable |= other.unlistable
        self.relisted |= other.relisted
        self.class_lists |= other.class_lists
        self.pictures |= other.pictures
        self.excluded_names |= other.excluded_names
        for name in ("roots", "junk", "label_places", "image_places", "left_out", "notes"):
            setattr(self, name, list(dict.fromkeys(getattr(self, name) + getattr(other, name))))
        self.whole &= other.whole
