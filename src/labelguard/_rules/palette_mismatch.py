from collections.abc import Iterator

from labelguard._base.wording import inflected, spelled
from labelguard._model.config import Config
from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Value, unpack
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.palettes import VOID


def check(survey: Survey) -> Iterator[Flaw]:
    for group, conflict in survey.palette_conflicts.items():
        source = "`classes`" if conflict.declared else "other masks"
        color, *others = sorted(conflict.own)
        own, expected = (_spelled(side[color], survey.config) for side in (conflict.own, conflict.expected))
        message = f"uses the color {spelled(unpack(color))} for {own}, which is {expected} in {source}"
        if others:
            message += inflected(", and # more <color differs|colors differ>", len(others))
        known_by = tuple(f"#{color:06x} as {meaning}" for color, meaning in conflict.own.items())
        for sample, _ in group.members:
            yield Flaw(sample.label, message, offenders=known_by)


def _spelled(meaning: Value, config: Config) -> str:
    if meaning == VOID:
        return "void"
    return f"id {config.class_label(int(meaning))}"


RULE = Rule(
    name="palette-mismatch",
    severity="error",
    check=check,
    headline="# <mask numbers its|masks number their> classes differently",
    summary=(
        "One color stands for different ids in different palette masks, or for another id than `classes` "
        "gives it. The same goes for names in per-sample name files. Other colors for the same ids are fine."
    ),
    why=(
        "The masks look alike in a viewer, but a loader reads the indices and not the colors. Every id is in "
        "range, and the model learns one class under several ids."
    ),
    example=(
        "An editor saved each mask with a palette of its own, so water is 2 in one mask and 4 in the next."
    ),
    remedy=(
        "Give each class its color in `classes`, which `labelguard init` drafts, and `labelguard fix` "
        "renumbers "
        "the masks by color. Convert LabelMe files again with one list of names."
    ),
)
