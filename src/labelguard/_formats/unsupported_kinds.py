"""The table of formats that are recognized but not checked, and the signs of each."""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from labelguard._base.text import letters_and_digits
from labelguard._discover.names import split_extension


class Holds(Enum):
    """What the files of a format are to a dataset."""

    LABELS = auto()
    """The pictures near them are most likely their images."""
    FILES = auto()
    """An archive."""
    ANYTHING = auto()
    """Such files often lie near labels, as results or a model's weights, and deserve no note there."""


class Unsupported(NamedTuple):
    """A format that is not checked."""

    name: str
    """It completes the sentence "This file is ..."."""
    extensions: tuple[str, ...]
    instead: str
    """What the user can do."""
    recognizes: Callable[[str, str], bool] | None = None
    """Takes a file's name and its first text. None where the extension is enough."""
    holds: Holds = Holds.LABELS

    def sentence(self, path: str) -> str:
        return f"{path} is {self.name}, which labelguard does not check. {self.instead}"


_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[^\W\d]\S*"
# The class, truncation, an occlusion level, and 12 numbers with perhaps a score. Tracks start with two ids.
_KITTI_ROW = re.compile(rf"(?:\d+ -?\d+ )?{_NAME} {_NUMBER} -?[0-3](?:\.0*)?((?: {_NUMBER}){{12,13}})")
_KITTI_CALIBRATION = re.compile(rf"^P2:(?: +{_NUMBER}){{12}}", re.MULTILINE)
# Four corners, the class, and perhaps a difficulty.
_DOTA_ROW = re.compile(rf"(?:{_NUMBER} ){{8}}{_NAME}(?: [0-2])?")
_DOTA_HEADING = re.compile(r"(?:imagesource|gsd|acquisition dates?):.*")
_NUMBERS_ALONE = re.compile(rf"{_NUMBER}(?: {_NUMBER}){{4,}}")
_CVAT_ROOT = re.compile(r"<annotations>\s*<(?:version>|meta>|image\s|track\s)")
_CSV_BOX = re.compile(rf"[^,]+\.\w{{3,4}}(?:,{_NUMBER}){{4}},[^,]+")
_BOX_COLUMNS = ({"xmin", "ymin", "xmax", "ymax"}, {"x1", "y1", "x2", "y2"}, {"bbox"})
_LONGEST_ROW = 1000
_MOST_ROWS = 50


def _rows(head: str) -> list[str]:
    """Return the first lines that say something, with single spaces."""
    lines = head.split("\n", _MOST_ROWS)[:_MOST_ROWS]
    return [" ".join(line[:_LONGEST_ROW].split()) for line in lines if line.strip()]


def has_rows_of_numbers(head: str) -> bool:
    """True if a line holds five or more numbers and nothing else, as YOLO's do."""
    return any(map(_NUMBERS_ALONE.fullmatch, _rows(head)))


def _is_kitti_row(row: str) -> bool:
    match = _KITTI_ROW.fullmatch(row)
    # A YOLO polygon of seven points that starts with a name has as many fields, but no box in pixels.
    return match is not None and any(abs(float(number)) > 2 for number in match[1].split())


def _is_dota_row(row: str) -> bool:
    return bool(_DOTA_ROW.fullmatch(row) or _DOTA_HEADING.fullmatch(row))


def _mostly(is_row: Callable[[str], bool]) -> Callable[[str, str], bool]:
    """Return a test for a text of such rows. A single row of YOLO's makes it a broken YOLO label."""

    def recognizes(name: str, head: str) -> bool:
        rows = _rows(head)
        return 2 * sum(map(is_row, rows)) > len(rows) and not has_rows_of_numbers(head)

    return recognizes


def _has_keys(head: str, *keys: str) -> bool:
    return all(f'"{key}"' in head for key in keys)


def _is_list(head: str) -> bool:
    return head.lstrip().startswith("[")


def _with_keys(*choices: tuple[str, ...]) -> Callable[[str, str], bool]:
    """Return a test for JSON with one of these sets of keys. Converters carry keys over into COCO files."""

    def recognizes(name: str, head: str) -> bool:
        if _has_keys(head, "category_id") or _has_keys(head, "images", "file_name"):
            return False
        return any(_has_keys(head, *keys) for keys in choices)

    return recognizes


def _is_coco_task(task: str, name: str, head: str) -> bool:
    """In COCO's own files the annotations come megabytes later, so only then does the name count."""
    return name.startswith(task) and _has_keys(head, "images") and not _has_keys(head, "category_id")


def _is_panoptic(name: str, head: str) -> bool:
    return _has_keys(head, "segments_info") or _is_coco_task("panoptic", name, head)


def _is_create_ml(name: str, head: str) -> bool:
    # Apple calls the key `imagefilename`, and annotation tools call it `image`.
    names_images = _has_keys(head, "imagefilename") or _has_keys(head, "image")
    return _is_list(head) and names_images and _has_keys(head, "label", "coordinates")


def _columns(head: str) -> set[str]:
    """Return the cells of a table's first line, as lower-case letters and digits."""
    return set(map(letters_and_digits, re.split(r"[,;\t]", head.partition("\n")[0])))


def _is_table_of_boxes(name: str, head: str) -> bool:
    columns = _columns(head)
    return any(wanted <= columns for wanted in _BOX_COLUMNS) or any(map(_CSV_BOX.fullmatch, _rows(head)))


def _is_tar(name: str, head: str) -> bool:
    # PyTorch's checkpoints are often called model.pth.tar.
    return bool(re.search(r"(?<!\.pth)(?<!\.pt)\.(tar(\.\w+)?|tgz)$", name.lower()))


_TO_BOXES = "Convert it to YOLO, COCO or VOC XML."
_TO_MASKS = "Convert it to PNG masks of class ids."
_TO_ARRAYS = "Save the labels as NIfTI, NumPy, TIFF or PNG files."
_UNPACK = "Unpack it first: only zip files are read in place."

PANOPTIC = Unsupported(
    "COCO panoptic", ("json",), "Convert it to COCO instances, or to PNG masks of class ids.", _is_panoptic
)
TAR = Unsupported("a tar archive", ("tar", "tgz", "gz", "bz2", "xz", "zst"), _UNPACK, _is_tar, Holds.FILES)
POINT_CLOUD = Unsupported(
    "a point cloud",
    ("ply", "pcd", "las", "laz", "e57", "label"),
    "In the training code, `labelguard.check_target` checks the class ids of its points.",
    holds=Holds.ANYTHING,
)

# The first entry that fits a file names it.
KINDS = (
    Unsupported("KITTI", ("txt",), _TO_BOXES, _mostly(_is_kitti_row)),
    Unsupported("DOTA", ("txt",), "Convert it to YOLO's oriented boxes.", _mostly(_is_dota_row)),
    Unsupported(
        "CVAT XML",
        ("xml",),
        "Export the task from CVAT as COCO, YOLO, PASCAL VOC or Segmentation mask.",
        lambda name, head: bool(_CVAT_ROOT.search(head)),
    ),
    Unsupported("CreateML JSON", ("json",), "Export it as YOLO, COCO or VOC XML.", _is_create_ml),
    PANOPTIC,
    Unsupported(
        "Cityscapes polygon JSON",
        ("json",),
        "Convert it to masks with createTrainIdLabelImgs.py from cityscapesScripts.",
        _with_keys(("imgHeight", "objects")),
    ),
    Unsupported(
        "VIA JSON",
        ("json",),
        "Export the annotations from the VGG Image Annotator as COCO.",
        _with_keys(("_via_settings",), ("_via_img_metadata",), ("regions", "shape_attributes")),
    ),
    Unsupported(
        "Label Studio JSON",
        ("json",),
        "Export the project from Label Studio as COCO, YOLO or Pascal VOC XML.",
        _with_keys(("result", "from_name", "to_name"), ("annotation_id", "original_width")),
    ),
    Unsupported(
        "Supervisely JSON",
        ("json",),
        "Export it as COCO, YOLO or masks.",
        _with_keys(("objects", "classTitle")),
    ),
    Unsupported("a CSV table of boxes", ("csv",), _TO_BOXES, _is_table_of_boxes),
    Unsupported(
        "a CSV table of run-length masks",
        ("csv",),
        _TO_MASKS,
        lambda name, head: "encodedpixels" in _columns(head),
    ),
    Unsupported("a TFRecord", ("tfrecord", "tfrecords", "record"), "Scan the labels that it was made from."),
    TAR,
    Unsupported("a 7z or RAR archive", ("7z", "rar"), _UNPACK, holds=Holds.FILES),
    Unsupported(
        "COCO results",
        ("json",),
        "Those are predictions: scan the annotations that they were scored against.",
        lambda name, head: _is_list(head) and _has_keys(head, "image_id"),
        Holds.ANYTHING,
    ),
    Unsupported(
        "COCO captions",
        ("json",),
        "Scan the instances file instead.",
        lambda name, head: _is_coco_task("captions", name, head),
    ),
    Unsupported(
        "KITTI's camera calibration",
        ("txt",),
        "It holds no labels.",
        lambda name, head: bool(_KITTI_CALIBRATION.search(head)),
        Holds.ANYTHING,
    ),
    POINT_CLOUD,
    Unsupported("HDF5", ("h5", "hdf5"), _TO_ARRAYS, holds=Holds.ANYTHING),
    Unsupported(
        "an Arrow table",
        ("arrow",),
        "Write it as Parquet with `Dataset.to_parquet` in `datasets`, and scan that.",
        holds=Holds.ANYTHING,
    ),
    Unsupported("DICOM", ("dcm",), _TO_ARRAYS, holds=Holds.ANYTHING),
    Unsupported("an Analyze or ENVI header", ("hdr",), _TO_ARRAYS, holds=Holds.ANYTHING),
    Unsupported("Blosc2", ("b2nd",), "Scan the labels that it was made from.", holds=Holds.ANYTHING),
    Unsupported("a FreeSurfer volume", ("mgz",), _TO_ARRAYS, holds=Holds.ANYTHING),
    Unsupported("GeoJSON", ("geojson",), _TO_MASKS, holds=Holds.ANYTHING),
    Unsupported("a shapefile", ("shp",), _TO_MASKS, holds=Holds.ANYTHING),
)

TEXT_EXTENSIONS = frozenset(["txt", "xml", "json", "csv"])
"""The files whose first text must be read to tell their format."""


def kind_of(name: str, head: str) -> Unsupported | None:
    """Return the format of a file with this name and this first text, if that is not checked."""
    extension = split_extension(name)[1]
    for kind in KINDS:
        if extension in kind.extensions and (kind.recognizes is None or kind.recognizes(name, head)):
            return kind
    return None
