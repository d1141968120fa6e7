"""Labels of objects whose classes or numbers are only spelled in another way."""

from collections import Counter

from labelguard._base.wording import inflected, listed, printable
from labelguard._meaning.interpretation import Diagnosis, Interpretation
from labelguard._model.choices import Choice
from labelguard._model.value_map import UNDECLARED
from labelguard._survey.naming import loosely


def read_spellings(reading: Interpretation) -> None:
    _report_separators(reading)
    if reading.config.traits.classes_by == "name":
        _correct_names(reading)


def _report_separators(reading: Interpretation) -> None:
    """YOLO rows with decimal commas, commas or semicolons between fields, UTF-16, or ids like `1.0`."""
    paths = reading.survey.malformed_labels(mendable=True)
    if not paths:
        return
    opening = inflected("# <label was|labels were>", len(paths))
    if reading.config.habits.plain_boxes:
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
        action = "Correct the separators"
    reading.diagnoses.append(Diagnosis("separators", paths, message, [Choice(action)], rules=("malformed",)))


def _correct_names(reading: Interpretation) -> None:
    """Class names that differ from one declared class only in letter case or spaces."""
    names = list(map(reading.config.class_name, reading.config.classes))
    uses = Counter(map(loosely, names))
    declared = {loosely(name): name for name in names if uses[loosely(name)] == 1}
    parts = []
    examples: dict[str, None] = {}
    for part in reading.parts:
        undeclared = (key for key, value in zip(part.group.stored, part.group.decoded) if value == UNDECLARED)
        corrections = {
            key: name
            for key in undeclared
            if key not in part.decided and (name := declared.get(loosely(str(key))))
        }
        if corrections:
            part.values.update(corrections)
            part.decided.update(corrections)
            part.steps.append("misspelled")
            parts.append(part)
            examples |= dict.fromkeys(f"`{old}` for `{new}`" for old, new in corrections.items())
    message = (
        f"{reading.subject(parts, '<spells|spell>')} a class differently: "
        f"{printable(listed([*examples], 3))}. "
        "Loaders fail on such names, or skip the objects."
    )
    reading.report(
        "misspelled", parts, message, [Choice("Use the declared spelling")], rules=("unknown-class",)
    )
