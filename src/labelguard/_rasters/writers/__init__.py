"""One writer for each kind of label file."""

from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, Protocol, cast

from labelguard._model.facts import LabelFacts

if TYPE_CHECKING:
    from labelguard._model.change import Change

# By the format that the facts name. Those that are not listed are pictures.
WRITERS = {
    "TIFF": "_rasters.writers.tiff",
    "NumPy": "_rasters.writers.npy",
    "npz": "_rasters.writers.npz",
    "MATLAB": "_rasters.writers.matlab",
    "NIfTI": "_rasters.writers.nifti",
    "NRRD": "_rasters.writers.nrrd",
    "MetaImage": "_rasters.writers.metaimage",
    "YOLO": "_formats.yolo.writing",
    "COCO": "_formats.coco.writing",
    "VOC": "_formats.voc_xml.writing",
}


class Writer(Protocol):
    """One whose format cannot hold every value also has `output_name(path, name, change)`.

    That gives the name to write under, or raises ScanError.
    """

    def rewrite(self, original: BinaryIO, output: BinaryIO, change: "Change") -> None: ...


def writer_for(facts: LabelFacts) -> Writer:
    return cast(
        Writer, import_module(f"labelguard.{WRITERS.get(facts.file_type, '_rasters.writers.picture')}")
    )
