"""What a trainer's own file says, and how that trainer behaves."""

from typing import NamedTuple

from labelguard._model.flaws import Flaw


class Split(NamedTuple):
    """A split as a trainer's file names it."""

    name: str
    source: str
    """A folder of images, or a list of them."""
    line: int | None


class Cases(NamedTuple):
    """What a dataset.json promises about the training cases."""

    number: int | None
    channels: int | None
    ending: str | None
    listed: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each label with its images, where the file lists them."""


class Habits(NamedTuple):
    """How a trainer finds and reads its files, where trainers differ."""

    image_folders: tuple[str, ...] = ("images",)
    """The last folder of such a name in an image's path becomes `labels` in its label's."""
    labels_also_beside: tuple[str, ...] = ()
    """Under these image folders, a label may lie beside its image instead."""
    paths_from_working_directory: bool = False
    """Its paths say little about where the dataset lies, so a file is also looked for by its name alone."""
    names_its_class_list: bool = False
    """Other `.names` files beside it belong to other datasets."""


class Trainer(NamedTuple):
    """What a trainer's own file says beyond the config keys."""

    file: str
    splits: tuple[Split, ...] = ()
    bases: tuple[str, ...] = ()
    """The folders that its paths may be relative to."""
    names: tuple[str, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    cases: Cases | None = None
    habits: Habits = Habits()
