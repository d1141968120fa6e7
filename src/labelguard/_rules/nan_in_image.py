from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._model.facts import Failure, NanFacts
from labelguard._model.flaws import Flaw
from labelguard._model.request import Request
from labelguard._model.trainer import ITK
from labelguard._rules.base import Rule
from labelguard._rules.nnunet_readers import trainer_library
from labelguard._survey import Survey


def find_nan(survey: Survey) -> Iterator[Flaw]:
    """Read the images whole. This is no `check`, so that it happens once however often a survey is judged."""
    images = _suspects(survey)
    measured = (
        survey.measure_again(images, Request("nan", max_pixels=survey.config.max_pixels)) if images else ()
    )
    for image, facts in zip(images, measured):
        if type(facts) is Failure:
            yield Flaw(image, facts.reason, rule=facts.rule)
        elif type(facts) is NanFacts and facts.count:
            message = f"holds NaN in {counted(facts.count, 'pixel')}, which nnU-Net refuses"
            yield Flaw(image, message, rule=RULE.name, offenders=("NaN",))


def _suspects(survey: Survey) -> list[str]:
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
