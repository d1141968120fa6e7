"""What a trainer's own file says, and how that trainer behaves."""

from collections.abc import Callable, Collection, Mapping
from enum import Enum

from msgspec import Struct, structs

from labelguard._model.flaws import Flaw
from labelguard._model.trainer_sources import Key, SampleSources

# The libraries that trainers read with.
ITK = "SimpleITK"
NIBABEL = "nibabel"
SKIMAGE = "scikit-image"
TIFFFILE = "tifffile"

LOW_BYTE = 0
HIGH_BYTE = 1
PALETTE = "palette"


class SplitEntry(Struct, frozen=True):
    """The entry of a trainer's file that says where a split lies."""

    name: str
    source: str
    """A folder of images, or a list of them."""
    line: int | None
    is_one_of_several: bool = False
    """It is an item of a list, so the trainer takes it as written and makes no second try."""
    written: str = ""
    """What the file says in place of `source`, if that is another machine's path."""


class Cases(Struct, frozen=True):
    """What a dataset.json promises about the training cases."""

    number: int | None
    channels: int | None
    ending: str | None
    listed: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each label with its images, where the file lists them."""
    libraries: tuple[str, ...] = ()
    """What the files are read with, in the order of trying. Empty if that is not known."""
    reorients: bool = False
    """The reader flips each volume to the usual directions, as its header says."""


class Decoder(Struct, frozen=True):
    """What a trainer reads the masks or the images of one split with. It takes pictures, and no arrays."""

    split: str
    library: str
    """As the trainer's file names it."""
    of_images: bool = False
    only_tiff: bool = False
    misread: tuple[str, ...] = ()
    """As `Habits.misread_masks`."""


class ListFault(Enum):
    """Something in a list of samples that a scan can read past, and that a trainer may not."""

    # Baselines know these faults by these words.
    ENCODING = "encoding"
    BYTE_ORDER_MARK = "byte-order mark"
    """It is reported as ENCODING."""
    EMPTY_LINE = "empty line"
    REMARK = "remark"
    """A comment or a row of bare commas. A trainer that knows neither takes it for a sample's name."""
    PADDING = "white space"
    INVISIBLE = "invisible character"
    BACKSLASH = "backslash"


class Habits(Struct, frozen=True):
    """How a trainer finds and reads its files, where trainers differ."""

    image_folders: tuple[str, ...] = ("images",)
    """The last folder of such a name in an image's path becomes `label_folder` in its label's."""
    label_folder: str = "labels"
    label_extensions: tuple[str, ...] = ("txt",)
    """In the order of trying. Case matters."""
    labels_also_beside: tuple[str, ...] = ()
    """Under these image folders, a label may lie beside its image instead."""
    paths_from_working_directory: bool = False
    """Its paths say little about where the dataset lies, so a file is also looked for by its name alone."""
    names_its_class_list: bool = False
    """Other `.names` files beside it belong to other datasets."""
    optional_splits: tuple[str, ...] = ()
    """Training runs without these."""
    fatal_list_faults: frozenset[ListFault] = frozenset(ListFault) - {ListFault.PADDING}
    """What it stops at in a list. Most trainers strip each line, and forgive nothing else."""
    plain_boxes: bool = False
    """It scans a label for an integer and four numbers at a time, whatever the rows hold."""
    refuses_mixed_rows: bool = False
    """It drops a label with both boxes and polygons, and stops at a box in a dataset of polygons."""
    drops_repeated_rows: bool = False
    image_extensions: frozenset[str] = frozenset()
    """If any are given, it skips the images with another extension."""
    labeled_endings: tuple[str, ...] = ()
    """If any are given, it finds no label for an image whose name ends otherwise. Case matters."""
    skips_hidden_images: bool = False
    """In a folder, it does not see the files and folders whose name starts with a dot."""
    refused_image_types: tuple[str, ...] = ()
    """It skips the images of these file types, whatever their extension."""
    shortest_image_side: int = 0
    highest_mask_value: int | None = None
    """It skips a mask that stores a higher value, whatever that is mapped to."""
    kept_byte: int | None = None
    """Of each decoded value it keeps only LOW_BYTE, as a cast to uint8 does, or only HIGH_BYTE."""
    reduced_zero: int = 255
    """What 0 becomes under `reduce_zero_label`."""
    reduces_255: bool = False
    """Under `reduce_zero_label`, 255 drops by 1 like every other value."""
    misread_masks: tuple[str, ...] = ()
    """The dtypes, or PALETTE, of the masks from which its loader gets other values than the stored ones."""
    turns_images: bool | None = None
    """Whether it applies EXIF orientation to images, which it never does to masks. None if not known."""
    classifies_regions: bool = False
    """Its model has an output of its own for "no class", so one class is enough."""
    decoders: tuple[Decoder, ...] = ()
    takes_class_planes: bool = False
    """A mask may hold a binary plane for each class, side by side, for multi-label training."""

    def decoders_by_split(
        self, splits: Collection[str | None], *, of_images: bool = False
    ) -> dict[str | None, list[Decoder]]:
        """Return what the samples of each split are read with.

        A split that the trainer's file does not name is read like the first. One that it names, and that has
        no samples of its own, shares those of the others.
        """
        decoders = [decoder for decoder in self.decoders if decoder.of_images == of_images]
        sharing = [decoder for decoder in decoders if decoder.split not in splits]
        own = {split: [decoder for decoder in decoders if decoder.split == split] for split in splits}
        return {split: (own[split] or decoders[:1]) + sharing for split in splits}

    def after_loading(self) -> "Habits":
        """Return the habits that still apply to targets which the loader has yielded."""
        return structs.replace(self, kept_byte=None, misread_masks=(), highest_mask_value=None, decoders=())


class SplitMasks(Struct, frozen=True):
    """What the masks of a split are like."""

    shapes: frozenset[tuple[int, ...]]
    most_ignored: float
    """The largest share of a mask that the loss ignores."""


class ConditionalFlaw(Struct, frozen=True):
    """A flaw of a config that does harm only with some labels."""

    flaw: Flaw
    split: str
    is_triggered: Callable[[SplitMasks], bool]


class Relocation(Struct, frozen=True):
    """How a repaired copy of a dataset differs from the one that a trainer's file was written for."""

    folder: str
    """Where it lies, as the user has spelled that."""
    splits: Mapping[str, str]
    """For each folder or list as the file spells it, its path in the copy."""
    gone: frozenset[str]
    """The names of the files that are left out, without folders."""
    n_labels: int
    is_converted: bool
    """The labels hold what the loss receives."""
    class_names: tuple[str, ...] = ()
    """Set where the copy has another class map."""
    ignore_index: tuple[int, ...] = ()


class Trainer(Struct, frozen=True):
    """What a trainer's own file says beyond the config keys."""

    file: str
    splits: tuple[SplitEntry, ...] = ()
    bases: tuple[str, ...] = ()
    """The folders that its paths may be relative to."""
    names: tuple[str, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    labels: str | None = None
    """The setting `labels` that the file stands for."""
    channels: int | None = None
    """How many each image must have, where the trainer takes them as they are stored."""
    cases: Cases | None = None
    habits: Habits = Habits()
    notes: tuple[str, ...] = ()
    sources: SampleSources | None = None
    keys: Mapping[str, Key] = {}
    """For each of our settings that the file can change, the trainer's key."""
    followers: Mapping[str, Collection[Key]] = {}
    """For each of those settings, the other keys that must agree with it."""
    instead: Mapping[str, str] = {}
    """For a setting that the trainer has no key for, what to do instead."""
    unknowns: Mapping[str, str] = {}
    """For a setting that the user has to give, why the file does not reveal it."""
    conditional_flaws: tuple[ConditionalFlaw, ...] = ()
    colors: tuple[tuple[int, int, int], ...] = ()
    """The color that each class is shown in. It says nothing of masks that hold ids."""
    is_python: bool = False
    can_download: bool = False
    """The file says how to fetch its dataset, as those do that a trainer ships."""
    names_file: str = ""
    """The file that gives `names`, if it is another."""
    extent: str = ""
    """For a file that was found below PATH and gives the classes, the folder that they hold for."""
    title: str = ""
    """The trainer's name in messages."""

    def spell(self, value: object) -> str:
        """Return a number or a truth value as the trainer's file would write it."""
        if self.is_python:
            return str(value)
        return str(value).lower()
