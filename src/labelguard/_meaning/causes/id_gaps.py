"""As many distinct values as classes, but spread out."""

import math
from collections.abc import Iterator
from itertools import pairwise

from labelguard._base.wording import listed
from labelguard._meaning.advice import by_fix, by_setting
from labelguard._meaning.causes.wrapped import find_wrapping
from labelguard._meaning.company import two_sources
from labelguard._meaning.evidence import Evidence, illegal_values, make_cause, ordered
from labelguard._meaning.numbering import has_one_numbering, objection_to, usual_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_MAX_IDS_IN_PRINTED_REMAP = 12


def gap_closing_table(evidence: Evidence, values: set[Value]) -> dict[Value, int] | None:
    """Return a table from these values, in order, to the classes, or None unless there is one for each."""
    ignored = values.intersection(evidence.config.ignore_index)
    ids = sorted(value for value in values - ignored if isinstance(value, int) and value >= 0)
    classes = evidence.config.trained_classes()
    if len(ids) < 2 or len(ids) != len(values - ignored) or len(ids) != len(classes):
        return None
    # An ignored value among the ids may be one of them, moved there by the same mistake.
    if any(ids[0] < int(value) < ids[-1] for value in ignored):
        return None
    return dict(zip(ids, classes))


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.faulty or not has_one_numbering(evidence):
        return
    table = gap_closing_table(evidence, usual_values(evidence))
    if not table:
        return
    cases = [case for case in evidence.faulty if not case.illegal.isdisjoint(table)]
    illegal = illegal_values(cases) & table.keys()
    if not cases or evidence.is_speck(cases, illegal):
        return

    ids = [int(value) for value in table]
    rivals, alternatives = _rivals(evidence, ids, table)
    message = (
        f"The {evidence.noun}s number their {len(ids)} classes {listed(ids, 8)}, not 0 to {len(ids) - 1}. "
        f"Training fails on {listed(ordered(illegal))}.{rivals}"
    )
    if objection := _objection(evidence, ids, table):
        advice = [
            f"`fix` leaves them alone, because {objection}. Say what each means with --map "
            f"OLD=NEW{',' if alternatives else '.'}"
        ]
        evidence.set_aside(cases, illegal)
    elif doubt := two_sources(evidence, table) or _doubt_about_order(evidence, ids):
        advice = [f"`fix` leaves them alone, because {doubt}. Say what each means with --map OLD=NEW."]
        if len(ids) <= _MAX_IDS_IN_PRINTED_REMAP:
            moves: dict[Value, Value] = {old: new for old, new in table.items() if old != new}
            advice += by_fix(evidence, "If each is a class of its own, in the order of yours", moves)
        evidence.set_aside(cases, illegal)
    else:
        advice = by_fix(evidence, "If they stand in the order of your classes, renumber them")
        evidence.cautions.append(f"Check that {listed(ids, 8)} stand in the order of your classes.{rivals}")
        evidence.repair(evidence.cases, table, "id-gaps")
        evidence.renumbering = table
    yield make_cause("id-gaps", cases, message, advice + alternatives)


def _rivals(evidence: Evidence, ids: list[int], table: dict[Value, int]) -> tuple[str, list[str]]:
    """Return sentences that name the other readings of these sorted ids, and the advice for those."""
    highest = ids[-1]
    sentences = ""
    advice = []
    if highest == 255 and len(ids) > 2 and evidence.masks:
        sentences += " Check that 255 is a class here, and not void."
    if len(ids) <= _MAX_IDS_IN_PRINTED_REMAP:
        advice += by_setting(evidence, "or, if your loader does that", remap=table)
    if highest < 2 * len(ids):
        sentences += f" The rival reading is {highest + 1} classes, of which some never occur."
        advice += by_setting(evidence, "or, if there are that many", n_classes=highest + 1)
    return sentences, advice


def _objection(evidence: Evidence, ids: list[int], table: dict[Value, int]) -> str | None:
    """Return why closing the gaps between these sorted ids may be wrong, or None."""
    if evidence.config.preset and evidence.config.classes:
        return f"the preset {evidence.config.preset} gives the ids other meanings"
    if evidence.masks and ids[-1] <= 255 and (wrapping := find_wrapping(set(ids))):
        return f"ids times {wrapping.factor} wrap around in a byte to these values, which changes their order"
    step = math.gcd(*ids)
    skips_steps = ids[-1] - ids[0] > step * (len(ids) - 1)
    fills_most_steps = ids[-1] < 2 * step * len(ids)
    if step > 1 and skips_steps and fills_most_steps:
        return f"the ids go in steps of {step}, and some steps are missing"
    return objection_to(evidence, evidence.cases, table)


def _doubt_about_order(evidence: Evidence, ids: list[int]) -> str | None:
    """Return why these sorted ids may stand in another order than the named classes, or None."""
    is_named = any(info.name for info in evidence.config.classes.values())
    # Categories say which name each id has, and `objection_to` compares them.
    if not is_named or any(facts.categories for _, facts in evidence.survey.object_labels):
        return None
    steps = [high - low for low, high in pairwise(ids)]
    if max(steps) == 1:
        return None
    # Masks are often stretched over the grays, or skip a class that was dropped.
    if evidence.masks and (max(steps) - min(steps) <= 2 or ids[-1] < 2 * len(ids)):
        return None
    return "they come from another list of classes, which may be in another order"
