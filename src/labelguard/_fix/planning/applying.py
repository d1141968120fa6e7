"""Turns repairs into those that store what the loss receives, for `fix --apply-config`."""

from collections.abc import Container, Mapping
from dataclasses import replace

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part
from labelguard._model.change import Change, Loader
from labelguard._model.config import LOADER_STEPS, Config
from labelguard._model.facts import LabelFacts
from labelguard._model.value_map import Status, Value

APPLIED = "--apply-config"


def steps_of(config: Config) -> list[str]:
    """Return the keys by which the config changes stored values on their way to the loss."""
    return [key for key in LOADER_STEPS if getattr(config, key) != getattr(Config(), key)]


def applied_table(part: Part, reading: Interpretation) -> dict[Value, Value] | None:
    """Return what the loss receives for each key, or None if the part will not hold legal ids."""
    outcomes = {key: reading.outcome_of(part, key) for key in part.values}
    is_illegal = reading.of_masks and any(status > Status.IGNORED for _, status in outcomes.values())
    if is_illegal or part.is_left or (reading.of_masks and not outcomes):
        return None
    return {key: received for key, (received, _) in outcomes.items()}


def with_table(
    change: Change | None, facts: LabelFacts, table: Mapping[Value, Value], repair: str, loader: Loader | None
) -> Change | None:
    """Return the change that stores the table's values, or the given one if that does so already."""
    before = change.table if change else {value: value for value in facts.stored}
    is_plain = facts.channels == 1 and facts.complete and facts.form.read_as is None
    if is_plain and table == before:
        return change
    change = change or Change.none(facts)
    changed = count_changed(facts, table)
    return replace(change, repairs=(*change.repairs, repair), table=table, changed=changed, loader=loader)


def count_changed(facts: LabelFacts, table: Mapping[Value, Value], left_out: Container[Value] = ()) -> int:
    """Return how many of a label's pixels or objects change."""
    return sum(
        count
        for old, count in zip(facts.stored, facts.counts)
        if facts.channels > 1 or old in left_out or table.get(old, old) != old
    )
