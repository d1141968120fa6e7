"""As many distinct values as classes, but spread out."""

import math
from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._diagnose.advice import by_fix, by_setting
from labelguard._diagnose.evidence import Evidence, ordered, wrong_values
from labelguard._diagnose.numbering import contradiction, is_uniform, usual_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value


def renumbering(evidence: Evidence, values: set[Value]) -> dict[Value, int] | None:
    """The classes in the order of these values, if there is one value for each."""
    ignored = values.intersection(evidence.config.ignore_index)
    ids = sorted(value for value in values - ignored if isinstance(value, int) and value >= 0)
    classes = evidence.config.trained_classes()
    if not 2 <= len(ids) == len(values - ignored) == len(classes):
        return None
    # An ignored value among the ids may be one of them, moved there by the same mistake.
    if any(ids[0] < int(value) < ids[-1] for value in ignored):
        return None
    return dict(zip(ids, classes))


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if (
        not evidence.faulty
        or not is_uniform(evidence)
        or not (table := renumbering(evidence, usual_values(evidence)))
    ):
        return
    cases = [case for case in evidence.faulty if not case.wrong.isdisjoint(table)]
    illegal = wrong_values(cases) & table.keys()
    if not cases or evidence.is_speck(cases, illegal):
        return
    ids = [int(value) for value in table]
    message = (
        f"The {evidence.noun}s number their {len(ids)} classes {listed(ids, 8)}, not 0 to {len(ids) - 1}. "
        f"Training fails on {listed(ordered(illegal))}."
    )
    alternatives = by_setting(evidence, "or, if your loader does that", remap=table) if len(ids) <= 12 else []
    if ids[-1] < 2 * len(ids):
        message += f" The rival reading is {ids[-1] + 1} classes, of which some never occur."
        alternatives += by_setting(evidence, "or, if there are that many", n_classes=ids[-1] + 1)

    step = math.gcd(*ids)
    if evidence.config.preset and evidence.config.classes:
        against: str | None = f"the preset {evidence.config.preset} gives the ids other meanings"
    elif step > 1 and ids[-1] - ids[0] > step * (len(ids) - 1) and ids[-1] < 2 * step * len(ids):
        against = f"the ids go in steps of {step}, and some steps are missing"
    else:
        against = contradiction(evidence, evidence.cases, table)
    if against:
        advice = [f"`fix` leaves them alone, because {against}. Say what each means with --map OLD=NEW,"]
        evidence.settle(cases, illegal)
    else:
        advice = by_fix(evidence, "If they stand in the order of your classes, renumber them")
        evidence.repair(evidence.cases, table, "id-gaps")
        evidence.renumbering = table
    yield evidence.conclude("id-gaps", cases, message, advice + alternatives)
