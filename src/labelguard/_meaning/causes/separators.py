"""YOLO rows with decimal commas, commas or semicolons between fields, UTF-16, or ids like `1.0`."""

from collections.abc import Iterator

from labelguard._base.wording import inflected
from labelguard._meaning.advice import by_fix
from labelguard._meaning.evidence import Evidence
from labelguard._model.results import Cause


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    paths = evidence.survey.malformed_labels(mendable=True)
    if paths:
        opening = inflected("# <label was|labels were>", len(paths))
        trainer = evidence.config.trainer
        if trainer and trainer.habits.plain_boxes:
            message = (
                f"{opening} written with ids such as `1.0`, or with another locale's separators or encoding. "
                "The trainer reads wrong boxes from them, or none, and does not say so."
            )
            action = "Write integer ids, decimal points and spaces"
        else:
            message = (
                f"{opening} written with another locale's separators or encoding, as a spreadsheet or "
                "PowerShell does. Trainers drop those images, or stop reading at that row."
            )
            action = "Put the separators right"
        advice = "\n".join(by_fix(evidence, action))
        yield Cause("separators", len(paths), message, advice, ("malformed",), paths)
