"""Stores the repaired ids in another form: as the loss receives them, or as the config numbers them."""

from collections.abc import Callable

from labelguard._fix.classes.renumbering import BY_NAME, Renumbering
from labelguard._fix.plan import Plan
from labelguard._fix.planning.values import keeps_values, new_palette
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part
from labelguard._model.change import Loader
from labelguard._model.value_map import Status, Value, stands_for

_APPLIED = "--apply-config"


def convert_ids(plan: Plan, reading: Interpretation) -> None:
    """Add the conversion that is asked for, if any, to the changes of labels that store ids."""
    if plan.translation:
        renumbering = Renumbering(plan, reading, plan.translation)
        renumbering.apply()
        _cover_uncounted(plan, reading, BY_NAME, renumbering.value_for)
    elif plan.task.apply_config:
        for part in reading.parts:
            _apply_config(plan, part, reading)
        _cover_uncounted(plan, reading, _APPLIED, lambda value: plan.survey.id_map.apply(value)[0])
    else:
        _cover_uncounted(plan, reading, "renumbering", lambda value: value)


def _apply_config(plan: Plan, part: Part, reading: Interpretation) -> None:
    outcomes = {key: reading.outcome_of(part, key) for key in part.values}
    table = {key: received for key, (received, _) in outcomes.items()}
    is_illegal = reading.of_masks and any(status > Status.IGNORED for _, status in outcomes.values())
    is_needed = not keeps_values(part, table)
    palette = new_palette(part, table, reading, [*part.steps, _APPLIED])
    loader = None if part.is_soft else Loader(reading.config.read_as, reading.survey.value_map)
    for sample, facts in part.group.members:
        output = plan.by_label[sample.label]
        if output.meanings is None or is_illegal or (facts.omitted and not part.is_soft):
            output.is_unconvertible = True
        elif is_needed:
            output.store(table, _APPLIED)
            output.alter(palette=palette, loader=loader)


def _after_named_classes(value: Value, plan: Plan) -> Value:
    class_id = stands_for(value, plan.config) if plan.mapped.classes else None
    new = None if class_id is None else plan.mapped.classes.get(class_id)
    return value if new is None else new


def _cover_uncounted(
    plan: Plan, reading: Interpretation, repair: str, convert: Callable[[Value], Value | None]
) -> None:
    """Convert what no facts count: the ids in malformed rows, and the pixels that no level explains."""
    ids = (*range(reading.n_classes), *plan.config.remap, *reading.renumbering, *plan.mapped.values)
    repairs = {old: _after_named_classes(reading.renumbering.get(old, old), plan) for old in ids}
    repairs |= plan.mapped.values
    new_ids = {old: convert(repairs[old]) for old in ids}
    moves = {old: new for old, new in new_ids.items() if isinstance(new, int) and new != old}
    malformed = {flaw.path for flaw in plan.survey.flaws.get("malformed", ())} if moves else set()
    for output in plan.outputs:
        change = output.change
        restoring = change and change.restoring
        if (
            restoring
            and restoring.far_value is not None
            and isinstance(far := convert(restoring.far_value), int)
        ):
            output.alter(restoring=restoring._replace(far_value=far))
        elif output.label in malformed and not reading.of_masks:
            table = {**moves, **change.table} if change else moves
            output.alter(table=table, repairs=change.repairs if change else (repair,))
