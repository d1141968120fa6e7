"""The table of label formats. Code outside a format's own module goes by these traits, never by its name.

`--help` reads this table, so it imports nothing.
"""

from typing import Literal, NamedTuple


class LabelFormat(NamedTuple):
    """One way to store labels."""

    name: str
    module: str
    """Its module in `_formats`."""
    extensions: tuple[str, ...]
    """Formats may share one. Empty where no extension points to the format."""
    unit: Literal["pixel", "object", "image"]
    """What carries a class."""
    classes_by: Literal["id", "category", "name", "number"]
    """What a file stores: the id that the loss gets, an id in its own list, a name, or an object's number."""
    placed_by: Literal["pixel", "line", "annotation", "path"]
    """How a finding says where in the file it is."""
    per_image: bool = True
    """False where one file holds the labels of many images."""
    noun: str = "object"
    """What the format calls one object."""
    errors: tuple[str, ...] = ()
    """The rules that are warnings elsewhere, and that every loader of this format stops at."""
    realigned: bool = False
    """`fix --deep` can turn its labels, and rename them: nothing in them names an image."""
    void_name: str | None = None
    """The name of the objects that mark an area to be ignored."""
    merged_by: str | None = None
    """The module in `_config/trainers` whose file describes a merge of such datasets."""
    box_anchor: Literal["center", "top-left corner"] = "top-left corner"
    """The point that a box gives beside its size, in a format that stores sizes."""

    @property
    def is_mask(self) -> bool:
        """True if each image needs a picture or an array of its own size."""
        return self.unit == "pixel" or self.classes_by == "number"

    @property
    def label_noun(self) -> str:
        """What reports call one file."""
        return "label" if self.per_image else "label file"


MASKS = LabelFormat("masks", "masks", (), "pixel", "id", "pixel", realigned=True)
INSTANCES = LabelFormat("instances", "instances", (), "object", "number", "annotation")

CLASSIFICATION = LabelFormat("classification", "classification", (), "image", "id", "line", False, "row")
# Variants go by their format's name, and differ in their traits. A claim says which one a dataset has.
LISTS_OF_NAMES = CLASSIFICATION._replace(classes_by="name")
CLASS_FOLDERS = LISTS_OF_NAMES._replace(
    module="classification.folders", placed_by="path", per_image=True, noun="image"
)

_TABLE = (
    MASKS,
    INSTANCES,
    LabelFormat(
        "yolo",
        "yolo",
        ("txt",),
        "object",
        "id",
        "line",
        noun="row",
        realigned=True,
        merged_by="ultralytics",
        box_anchor="center",
    ),
    LabelFormat(
        "coco",
        "coco",
        ("json",),
        "object",
        "category",
        "annotation",
        False,
        "annotation",
        ("byte-order-mark",),
    ),
    CLASSIFICATION,
    LabelFormat("voc-xml", "voc_xml", ("xml",), "object", "name", "line"),
    LabelFormat(
        "labelme", "labelme", ("json",), "object", "name", "annotation", noun="shape", void_name="__ignore__"
    ),
)

LABEL_FORMATS = {label_format.name: label_format for label_format in _TABLE}
LABEL_EXTENSIONS = frozenset(extension for one in _TABLE for extension in one.extensions)
