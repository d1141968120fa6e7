import math
from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._model.facts import Grid
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ITK, NIBABEL
from labelguard._rules.base import Rule
from labelguard._rules.nnunet_readers import as_read_by, trainer_library
from labelguard._rules.placement import GridPair, differing_pairs, misfits
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    library = trainer_library(survey)
    for pairs in differing_pairs(survey):
        if flaw := next(filter(None, (_flaw(pair, library) for pair in pairs)), None):
            yield flaw


def _flaw(pair: GridPair, library: str | None) -> Flaw | None:
    """Return a flaw if the label misses its image in the trainer's library or, without one, in both."""
    found = misfits(pair)
    if all(found.values()):
        return found[NIBABEL]
    if library not in found:
        return None
    if flaw := found[library]:
        return replace(flaw, message=f"{flaw.message}, as {library} reads them")
    return _unequal_spacing(pair, library)


def _unequal_spacing(pair: GridPair, library: str) -> Flaw | None:
    """Return a flaw if the spacings fail nnU-Net's test, which is NumPy's `allclose`."""
    ours, theirs = _spacing(pair.ours, library), _spacing(pair.theirs, library)
    if all(abs(our - their) <= 1e-8 + 1e-5 * their for our, their in zip(ours, theirs)):
        return None
    our_text, their_text = (" x ".join(f"{step:.7g}" for step in steps if step) for steps in (ours, theirs))
    message = f"has the spacing {our_text}, and nnU-Net needs that of {pair.image}: {their_text}"
    return Flaw(pair.label, message, offenders=(f"spacing {our_text}",))


def _spacing(grid: Grid, library: str) -> tuple[float, ...]:
    if library != ITK and grid.nifti:
        return grid.nifti.zooms
    return tuple(math.hypot(*step) for step in (as_read_by(library, grid) or grid).steps)


RULE = Rule(
    name="grid-mismatch",
    severity="error",
    check=check,
    headline="# <label differs|labels differ> from <its image|their images> in spacing, origin or direction",
    counts_labels=True,
    summary=(
        "A volume or GeoTIFF of its image's shape, with a corner more than 0.01 pixel from the image's, or "
        "with a spacing that nnU-Net refuses."
    ),
    why=(
        "A loader that resamples or reorients by the headers moves the label off the image. One that ignores "
        "them is right only if the header alone is wrong."
    ),
    example="A label was saved with `np.eye(4)` as its affine, or flipped by a conversion from DICOM.",
    remedy=(
        "Look at the label over its image. If the arrays line up, save the label with the image's header. If "
        "not, resample it to the image's grid with nearest-neighbor."
    ),
)
