"""Where a trainer's samples are, in a form that all trainers share."""

from msgspec import Struct


class Key(Struct, frozen=True):
    """A key in a trainer's config. One that is left out has the place where it would be added."""

    name: str
    file: str
    line: int | None = None

    @property
    def place(self) -> str:
        if self.line:
            return f"{self.file}, line {self.line}"
        return self.file

    def __str__(self) -> str:
        return f"`{self.name}` ({self.place})"


class Stated(Struct, frozen=True):
    """A path as the trainer opens it, from its working directory, with the key that decides it."""

    path: str
    key: Key


class Endings(Struct, frozen=True):
    """How the names of files end, with the key that decides it. Case matters."""

    choices: tuple[str, ...]
    key: Key


class PairLines(Struct, frozen=True):
    """The form of a list whose lines start with an image and its label."""

    separator: str | None = None
    """None stands for any run of white space."""
    fields: int = 2
    subfolder: str = ""
    """Some versions of the trainer put this folder before each path."""


class SampleSource(Struct, frozen=True, kw_only=True):
    """Some samples of one split: the files in two folders, or those of them that a list names."""

    split: str
    images: Stated
    labels: Stated
    image_endings: Endings | None = None
    """None if it is not known, as in a dataset class of the user's own."""
    label_endings: Endings | None = None
    listing: Stated | None = None
    """A file with a sample on each line: its name without an ending, unless `pairs` is set."""
    listing_may_be_folder: bool = False
    """A folder in place of the list counts as no list."""
    pairs: PairLines | None = None
    replaces_ending_anywhere: bool = False
    """A label's name is its image's, with the ending replaced wherever in the name it occurs."""
    takes_every_file: bool = False
    """Each file in the folder is taken for an image, whatever its ending."""
    by_position: bool = False
    """The two folders are sorted and paired by position, whatever the names are."""
    depth: int | None = None
    """If set, only files that lie exactly this many folders down are seen."""
    sees_hidden_files: bool = False


class SampleSources(Struct, frozen=True):
    """All the samples that a trainer's file leads to. Without any, the layout is detected."""

    entries: tuple[SampleSource, ...] = ()
    root: Stated | None = None
    """The folder that PATH replaces."""
    working_folder: str = "."
