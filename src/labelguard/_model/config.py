"""The settings of one scan, checked and frozen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from msgspec import structs

from labelguard._base.wording import counted
from labelguard._model.label_formats import LABEL_FORMATS, MASKS, LabelFormat
from labelguard._model.trainer import Cases, Habits, Trainer

ReadAs = Literal["raw", "pillow-gray", "opencv-gray", "ultralytics", "color"]
INDEX_OR_GRAY: ReadAs = "ultralytics"
"""The `read_as` that takes the indices of a colored palette, and otherwise OpenCV's gray at full depth."""
THROUGH_OPENCV = ("opencv-gray", INDEX_OR_GRAY)
"""The values of `read_as` that stand for OpenCV's decoders."""
LOADER_STEPS = ("read_as", "threshold", "reduce_zero_label", "remap", "remap_default")
"""The keys that say what a loader does to the stored values."""
CLASS_KEYS = ("n_classes", "classes", "ignore_index", "ignore_colors", "category_ids", *LOADER_STEPS)
"""The keys that say which class a stored value is."""
NO_FILE = "flags"
"""The origin of settings that no file or preset has given."""
Color = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class ClassInfo:
    name: str | None = None
    color: Color | None = None


@dataclass(frozen=True)
class Config:
    """The config keys, followed by what loading and reading have learned about them."""

    root: str | None = None
    label_format: str | None = None
    n_classes: int | None = None
    ignore_index: tuple[int, ...] = ()
    classes: Mapping[int, ClassInfo] = field(default_factory=dict)
    ignore_colors: tuple[Color, ...] = ()
    read_as: ReadAs = "raw"
    threshold: float | None = None
    reduce_zero_label: bool = False
    remap: Mapping[int, int] = field(default_factory=dict)
    remap_default: int | None = None
    labels: str | None = None
    images: str | None = None
    lists: tuple[str, ...] = ()
    unlabeled_splits: tuple[str, ...] = ("test", "testing", "Ts")
    group: str | None = None
    exclude: tuple[str, ...] = ()
    category_ids: str = "contiguous"
    task: str | None = None
    kpt_shape: tuple[int, int] | None = None
    array_key: str | None = None
    channel_axis: str | None = None
    max_pixels: int = 1 << 30
    rules: Mapping[str, str] = field(default_factory=dict)

    origin: str = NO_FILE
    """Where the settings came from, as reports show it."""
    file: str | None = None
    classes_file: str = field(default="", compare=False)
    """The file, the preset or the flag that gives `classes`."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What a report should say about the files that were passed over."""
    preset: str | None = None
    """The preset at the bottom of the `extends` chain."""
    preset_keys: frozenset[str] = frozenset()
    """The keys that a preset set. Its layout may match nothing; the user's own may not."""
    trainer: Trainer | None = None
    variant: LabelFormat | None = field(default=None, compare=False)
    """The traits of the labels that were found, which may differ within one format."""
    states_category_ids: bool = field(default=False, compare=False)
    """`category_ids` is given, and not merely the default."""
    names_found: bool = False
    """The class names come from the labels, not from the config."""
    placeholders: frozenset[int] = frozenset()
    """Class ids that are not meant to occur, such as the gaps between raw category ids."""
    from_shards: bool = False
    """The samples are rows of Parquet shards. `datasets` turns their masks and images as EXIF says."""

    rule_places: Mapping[str, str] = field(default_factory=dict)
    """Where each name under `rules` was written."""

    @property
    def applies_exif(self) -> bool:
        """True if the loader of masks turns pictures as their EXIF orientation says."""
        return self.from_shards or self.read_as in THROUGH_OPENCV

    @property
    def trains_outlines(self) -> bool:
        """True if `task` names one that a box is not enough for."""
        return self.task in ("segment", "obb")

    @property
    def traits(self) -> LabelFormat:
        """The table entry of the label format, which is that of masks until one is set."""
        if self.variant and self.variant.name == self.label_format:
            return self.variant
        return LABEL_FORMATS[self.label_format or MASKS.name]

    @property
    def unit(self) -> str:
        """What the classes are counted in."""
        return self.traits.unit

    @property
    def renumbers(self) -> bool:
        """True if the loader gives stored ids other numbers."""
        return bool(self.remap or self.reduce_zero_label)

    @property
    def habits(self) -> Habits:
        """The habits of the trainer, or the usual ones if the config is no trainer's."""
        if self.trainer:
            return self.trainer.habits
        return Habits()

    @property
    def cases(self) -> Cases | None:
        """What the trainer's dataset.json promises, if there is one."""
        return self.trainer.cases if self.trainer else None

    def is_given(self, key: str) -> bool:
        """True if the user or a trainer's file has set this key, and not merely a preset."""
        return bool(getattr(self, key)) and key not in self.preset_keys

    def is_off(self, rule: str) -> bool:
        return self.rules.get(rule) == "off"

    def loader_steps(self) -> list[str]:
        """Return the keys by which the config changes stored values on their way to the loss."""
        return [key for key in LOADER_STEPS if getattr(self, key) != getattr(Config(), key)]

    def without_loader_steps(self) -> "Config":
        """Return the config for values that are as the loss receives them."""
        plain = replace(self, **{key: getattr(Config(), key) for key in LOADER_STEPS})
        if self.trainer:
            return replace(plain, trainer=structs.replace(self.trainer, habits=self.habits.after_loading()))
        return plain

    def with_classes_of(self, other: "Config") -> "Config":
        """Return the config for the same files, were they to store the classes as the other says."""
        return replace(self, **{key: getattr(other, key) for key in (*CLASS_KEYS, "classes_file")})

    def names(self) -> dict[int, str]:
        """Return the name of each class that has one. Its own id is none."""
        return {i: info.name for i, info in self.classes.items() if info.name and info.name != str(i)}

    def names_by_id(self) -> list[str]:
        """Return the names of all classes in order. One without a name is called by its id."""
        return list(map(self.class_name, range(self.n_classes or 0)))

    def trainers_key(self, setting: str) -> str:
        """Return a sentence to append that names the trainer's key for a setting, or "" if it has none."""
        if self.trainer and setting in self.trainer.keys:
            return f". The trainer's key is {self.trainer.keys[setting]}"
        return ""

    def colors(self) -> dict[int, Color]:
        return {class_id: info.color for class_id, info in self.classes.items() if info.color}

    def class_in_words(self, class_id: int) -> str:
        """Return a class as a sentence names it: "road", or "class 3" where it has no name."""
        name = self.class_name(class_id)
        return f"class {name}" if name == str(class_id) else name

    def class_name(self, class_id: int) -> str:
        info = self.classes.get(class_id)
        return info.name if info and info.name is not None else str(class_id)

    def class_label(self, class_id: int) -> str:
        """Return `3 (wall)`, or `3` when the class has no name."""
        name = self.class_name(class_id)
        return name if name == str(class_id) else f"{class_id} ({name})"

    def is_unlabeled(self, split: str | None) -> bool:
        """True if the split is one of `unlabeled_splits`."""
        return split is not None and split.lower() in map(str.lower, self.unlabeled_splits)

    def trained_classes(self) -> list[int]:
        return [i for i in range(self.n_classes or 0) if i not in self.ignore_index]

    def describe_class_map(self) -> str:
        """Return the settings that decide which values are legal, as the report's header shows them."""
        parts = []
        if self.n_classes:
            parts.append(counted(self.n_classes, "class"))
        if self.ignore_index:
            parts.append("ignore " + " and ".join(map(str, self.ignore_index)))
        elif self.unit == "pixel":
            parts.append("no ignore index")
        if self.traits.classes_by == "category":
            parts.append(f"{self.category_ids} category ids")
        if self.read_as != "raw":
            parts.append(f"read as {self.read_as}")
        if self.threshold is not None:
            parts.append(f"threshold {self.threshold:g}")
        if self.reduce_zero_label:
            parts.append("zero label reduced")
        if self.remap:
            parts.append("remapped")
        return ", ".join(parts)
