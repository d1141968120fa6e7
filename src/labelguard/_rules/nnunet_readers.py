"""Which library nnU-Net reads a dataset with, and which files it then refuses."""

from labelguard._base.wording import dimensions
from labelguard._model.facts import Grid
from labelguard._model.shapes import Shape
from labelguard._model.trainer import ITK, NIBABEL, SKIMAGE, TIFFFILE
from labelguard._survey import Survey

_AXES = {NIBABEL: 3, TIFFFILE: 3, SKIMAGE: 2}
_ENDINGS = {NIBABEL: (".nii", ".nii.gz"), TIFFFILE: (".tif", ".tiff")}


def trainer_library(survey: Survey) -> str | None:
    """Return the library with which the trainer reads this dataset, if that is known."""
    libraries = survey.config.cases.libraries if survey.config.cases else ()
    if not libraries:
        return None
    # The first image decides for all files: if a library cannot read it, the next one is taken.
    first = next((sample.images[0] for sample in survey.dataset.labeled if sample.images), "")
    header = survey.headers.get(first)
    if header and (is_sheared(libraries[0], header.grid) or refusal(libraries[0], first, header.shape)):
        return libraries[-1]
    return libraries[0]


def is_sheared(library: str, grid: Grid | None) -> bool:
    """True if the library refuses the file for its grid."""
    return grid is not None and as_read_by(library, grid) is None


def refusal(library: str, path: str, shape: Shape) -> str | None:
    """Return why nnU-Net's reader for this library does not take a file of this name and shape."""
    reader = f"nnU-Net reads it with {library}"
    endings = _ENDINGS.get(library)
    if endings and not path.lower().endswith(endings):
        return f"is not a {' or '.join(endings)} file, and {reader}"
    if library == ITK and path.lower().endswith(".bmp"):
        return f"is a BMP file, and {reader}, which gives colors even for a gray one"
    axes = _AXES.get(library, len(shape))
    # scikit-image takes three or four pages for the channels of a color.
    if axes == len(shape) or (library == SKIMAGE and len(shape) == 3 and shape[0] in (3, 4)):
        return None
    return f"is {dimensions(shape)}, and {reader}, for which it needs {axes} axes"


def as_read_by(library: str, grid: Grid) -> Grid | None:
    """Return the grid that a library gives, or None if it refuses the file."""
    if library == ITK and grid.nifti:
        return grid.nifti.itk
    return grid
