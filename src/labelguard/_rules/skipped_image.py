from collections.abc import Iterator

from labelguard._model.facts import ImageFacts
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import Habits
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    """Yield a flaw for each labeled image of a split that the trainer will not use with its label."""
    trainer = survey.config.trainer
    if not trainer or not trainer.splits:
        return
    known = {flaw.path for flaw in survey.flaws.get(RULE.name, ())}
    for sample in survey.dataset.labeled:
        if sample.split is None:
            continue
        for image in sample.images:
            header = survey.headers.get(image)
            if header and image not in known and (reason := _reason(image, header, trainer.habits)):
                yield Flaw(image, reason)


def _reason(image: str, header: ImageFacts, habits: Habits) -> str | None:
    if habits.labeled_endings and not image.endswith(habits.labeled_endings):
        extension = image.rpartition(".")[2]
        return f"trains as background, because the trainer finds no label for a .{extension} file"
    if header.file_type in habits.refused_image_types:
        return f"is skipped, because it is a {header.file_type} under another name"
    if header.shape and min(header.shape[:2]) < habits.shortest_image_side:
        return f"is skipped, because a side is shorter than {habits.shortest_image_side} pixels"
    return None


RULE = Rule(
    name="skipped-image",
    severity="error",
    check=check,
    headline="# <image is|images are> skipped by the trainer, or <loses its label|lose their labels>",
    summary="A labeled image that the trainer skips because of its name, its file type or its size.",
    why="Ultralytics trains without it, and Darknet trains on it as background.",
    example="A browser has saved `cat.jfif`, and Ultralytics takes only `.jpg` and `.jpeg`.",
    remedy="Save the image as .jpg or .png under a plain name, or remove it with its label.",
)
