"""One writer for each file type of masks."""

from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, Protocol, cast

from labelguard._model.facts import LabelFacts

if TYPE_CHECKING:
    from labelguard._model.change import Change

# By the file type that the facts name. Those that are not listed are pictures.
WRITERS = {
    "TIFF": "tiff",
    "NumPy": "npy",
    "npz": "npz",
    "MATLAB": "matlab",
    "NIfTI": "nifti",
    "NRRD": "nrrd",
    "MetaImage": "metaimage",
}


class Writer(Protocol):
    """A writer whose file type cannot hold every value also has `output_name(path, name, change)`.

    That gives the name to write under, or raises ScanError.
    """

    def rewrite(self, original: BinaryIO, output: BinaryIO, change: "Change") -> None: ...


def writer_for(facts: LabelFacts) -> Writer:
    return cast(Writer, import_module(f"{__name__}.{WRITERS.get(facts.file_type, 'picture')}"))
