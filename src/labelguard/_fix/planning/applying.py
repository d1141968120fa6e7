"""Turns repairs into those that store what the loss receives, for `fix --apply-config`."""

from collections.abc import Mapping
from dataclasses import replace

from labelguard._diagnose.evidence import Case, Evidence
from labelguard._model.change import Change, Loader
from labelguard._model.config import LOADER_STEPS, Config
from labelguard._model.facts import LabelFacts
from labelguard._model.value_map import Status, Value

APPLIED = "--apply-config"


def steps_of(config: Config) -> list[str]:
    """Return the keys by which the config changes stored values on their way to the loss."""
    return [key for key in LOADER_STEPS if getattr(config, key) != getattr(Config(), key)]


def applied_table(case: Case, evidence: Evidence) -> dict[Value, Value] | None:
    """Return what the loss receives for each stored value, or None if the case is not ids at all."""
    if case.current is None:
        return None
    table = {}
    for column, stored in enumerate(case.group.stored):
        received, status = evidence.outcome_of(case, column)
        if status > Status.IGNORED and evidence.masks:
            return None
        table[stored] = received
    return table


def with_config_applied(
    change: Change | None, facts: LabelFacts, table: Mapping[Value, Value], evidence: Evidence
) -> Change | None:
    """Return the change that stores the table's values, or the given one if that does so already."""
    before = change.table if change else {value: value for value in facts.stored}
    is_plain = facts.channels == 1 and facts.complete and facts.form.read_as is None
    if is_plain and table == before:
        return change
    change = change or Change.none(facts)
    changed = sum(n for old, n in zip(facts.stored, facts.counts) if facts.channels > 1 or table[old] != old)
    return replace(
        change,
        repairs=(*change.repairs, APPLIED),
        table=table,
        changed=changed,
        loader=Loader(evidence.config.read_as, evidence.survey.value_map),
    )
