from labelguard._model.trainer import ITK
from labelguard._rules.base import Rule
from labelguard._rules.nnunet_readers import trainer_library
from labelguard._survey import Survey


def suspects(survey: Survey) -> list[str]:
    """Return the labeled images in which the trainer could find NaN."""
    library = trainer_library(survey)
    if library is None or survey.config.is_off(RULE.name):
        return []
    headers = {
        image: survey.headers.get(image) for sample in survey.dataset.labeled for image in sample.images
    }
    # SimpleITK reads the NaN of a NIfTI file as 0.
    return [
        image
        for image, header in headers.items()
        if header and header.is_float and (library, header.file_type) != (ITK, "NIfTI")
    ]


RULE = Rule(
    name="nan-in-image",
    severity="error",
    headline="# <image holds|images hold> NaN",
    summary=(
        "Under nnU-Net's dataset.json, an image of floats in which its reader finds NaN. Such images are "
        "read whole, unless this rule is off."
    ),
    why="nnU-Net's check of the dataset stops. Without that check, the loss becomes NaN.",
    example="A map of ratios holds NaN outside the body, where it divides by 0.",
    remedy="Replace NaN with a number, as with `np.nan_to_num`.",
)
