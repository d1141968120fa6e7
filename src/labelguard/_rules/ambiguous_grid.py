from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._model.facts import Grid
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ITK, NIBABEL
from labelguard._rules.base import Rule
from labelguard._rules.nnunet_readers import trainer_library
from labelguard._rules.placement import GridPair, differing_pairs, misfits
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if trainer_library(survey) in (ITK, NIBABEL):
        return
    for pairs in differing_pairs(survey):
        if flaw := next(filter(None, map(_flaw, pairs)), None):
            yield flaw


def _flaw(pair: GridPair) -> Flaw | None:
    """Return a flaw if the label fits its image in one library and not in the other."""
    found = misfits(pair)
    if ITK not in found:
        return None
    by_itk, by_nibabel = found[ITK], found[NIBABEL]
    if by_itk and not by_nibabel:
        return replace(by_itk, message=f"fits in {NIBABEL}, but in {ITK} it {by_itk.message}")
    if by_nibabel and not by_itk and _in_millimeters(pair.ours) == _in_millimeters(pair.theirs):
        return replace(by_nibabel, message=f"fits in {ITK}, but in {NIBABEL} it {by_nibabel.message}")
    return None


def _in_millimeters(grid: Grid) -> bool:
    return grid.nifti is None or grid.nifti.in_millimeters


RULE = Rule(
    name="ambiguous-grid",
    severity="warning",
    check=check,
    headline="# <label fits its image|labels fit their images> in only one of nibabel and SimpleITK",
    counts_labels=True,
    summary="A NIfTI label that lies on its image's grid in nibabel but not in SimpleITK, or the reverse.",
    why=(
        "A NIfTI header gives its geometry up to three times: as the sform, the qform and `pixdim`. Where "
        "they disagree, the result depends on the library that your loader uses."
    ),
    example="A label was given its image's sform, and kept a `pixdim` of 1.",
    remedy=(
        "Save the label with the image's whole header: `Nifti1Image(array, image.affine, image.header)`."
    ),
)
