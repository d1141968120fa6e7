"""What `fix` makes of a label's values before it carries out a decision.

A decision names the classes as they are after that, so a card must show those.
"""

from collections.abc import Collection, Sequence

from labelguard._meaning import interpret
from labelguard._model.results import Finding
from labelguard._preview.paint import Repaired
from labelguard._survey import Survey


def repaired_values(
    survey: Survey, findings: Sequence[Finding], labels: Collection[str]
) -> dict[str, Repaired | None]:
    """For those of these labels whose values `fix` changes, return the outcome. None if no table gives it."""
    if not findings or survey.config.traits.classes_by == "number":
        return {}
    reading = interpret(survey, findings)
    repaired: dict[str, Repaired | None] = {}
    for part in reading.parts:
        if not part.steps:
            continue
        received = None
        is_a_table = not part.is_soft and part.values.keys() == set(part.group.stored)
        if is_a_table and survey.config.traits.classes_by == "id":
            received = {stored: reading.outcome_of(part, stored) for stored in part.values}
        repaired |= {one.label: received for one in part.group.members.samples if one.label in labels}
    return repaired
