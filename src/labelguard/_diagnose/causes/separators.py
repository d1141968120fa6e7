"""YOLO rows with decimal commas, with commas or semicolons between fields, or in UTF-16."""

from collections.abc import Iterator

from labelguard._base.wording import inflected
from labelguard._diagnose.advice import by_fix
from labelguard._diagnose.evidence import Evidence
from labelguard._model.results import Cause


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    paths = evidence.survey.malformed_labels(mendable=True)
    if paths:
        opening = inflected("# <label was|labels were>", len(paths))
        message = (
            f"{opening} written with another locale's separators or encoding, as a spreadsheet or "
            "PowerShell does. Trainers drop those images, or stop reading at that row."
        )
        advice = "\n".join(by_fix(evidence, "Put the separators right"))
        yield Cause("separators", len(paths), message, advice, ("malformed",), paths)
