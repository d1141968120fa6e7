from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._model.facts import ImageFacts
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._rules.conditional_flaws import triggered_flaws
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    yield from triggered_flaws(survey, rule="config-conflict")
    trainer = survey.config.trainer
    if not trainer or not trainer.channels:
        return
    used = (image for sample in survey.dataset.samples if not sample.is_unused for image in sample.images)
    held = {image: _channels(survey.headers[image]) for image in used if image in survey.headers}
    if others := [image for image, channels in held.items() if channels != trainer.channels]:
        message = (
            f"has `channels: {trainer.channels}`, and the model stops at {counted(len(others), 'image')}"
            f" with another number, such as {others[0]} with {held[others[0]]}"
        )
        yield Flaw(trainer.file, message, offenders=("channels",), files=tuple(others))


def _channels(header: ImageFacts) -> int:
    """Return an image's channels. The pages of a gray TIFF count as such."""
    if header.channels == 1 and len(header.shape) == 3:
        return header.shape[0]
    return header.channels


RULE = Rule(
    name="config-conflict",
    severity="error",
    check=check,
    headline="# <setting|settings> in the trainer's config cannot work",
    summary=(
        "A trainer's config that contradicts itself: class counts, names, weights, ignore indices or "
        "padding that disagree, or splits that are read differently."
    ),
    why="The trainer stops, or it trains and evaluates on other classes than you mean.",
    example="`decode_head` was given 3 classes, and `auxiliary_head` still has the 19 of the base config.",
    remedy="Change the key that the finding names, in the file and at the line that it gives.",
)
