"""The steps that make the plan of one origin, in their order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from msgspec.structs import replace as replace_fields

from labelguard._deep.realignment import UNPLACED_FOLDER
from labelguard._deep.sizes import explain_sizes, new_sizes
from labelguard._fix.classes.doubts import class_doubts
from labelguard._fix.classes.missing_row import refuse_list_that_may_lack_a_row
from labelguard._fix.classes.renumbering import refuse_to_shift_categories, renumber_categories
from labelguard._fix.decisions.settling import labels_with
from labelguard._fix.decisions.table import DROP, KEEP, REPAIR, VERDICTS
from labelguard._fix.plan import Plan
from labelguard._fix.planning.class_folders import give_free_names, refuse_to_empty_a_folder
from labelguard._fix.planning.converting import convert_ids
from labelguard._fix.planning.doubts import repair_doubts, value_doubts
from labelguard._fix.planning.dropping import plan_drops
from labelguard._fix.planning.mapped_numbers import (
    doubts_on_other_ids,
    refuse_numbers_of_two_classes,
    refuse_unclear_merges,
    refuse_unclear_numbers,
)
from labelguard._fix.planning.mapping import read_maps
from labelguard._fix.planning.merges import classes_after_map, merges_of, unused_maps
from labelguard._fix.planning.realigned import realigned_survey
from labelguard._fix.planning.relabeler import relabel
from labelguard._fix.planning.remaining import foresee_errors
from labelguard._fix.planning.shifted_names import doubts_on_shifted_names
from labelguard._fix.planning.tidying import tidy
from labelguard._fix.planning.values import leave_out_classes, repair_values
from labelguard._formats import optional
from labelguard._meaning import interpret
from labelguard._meaning.advice import as_cause
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.known import renaming_for
from labelguard._model.facts import LabelFacts
from labelguard._model.fix_task import FOLLOW
from labelguard._model.results import Finding
from labelguard._scan.judge import fitted, judge


def fill_in(plan: Plan, foreign_names: Collection[str]) -> None:
    """Plan the repairs that the values settle, and those asked for.

    `foreign_names` are the classes of the other origins, which `--map` may speak of too.
    """
    findings = _realign(plan) if plan.task.deep else plan.findings
    read_maps(plan, foreign_names)
    refuse_unclear_numbers(plan)
    refuse_to_shift_categories(plan)
    reading = _change_classes(plan)
    refuse_unclear_merges(plan, plan.config.n_classes, reading.renumbering)
    _change_shapes(plan)
    foresee_errors(plan, findings)
    commands = fitted(plan.origin.source.commands, plan.survey)
    causes = [as_cause(one, reading, commands) for one in reading.diagnoses if not one.is_doubt]
    plan.causes = [*causes, *explain_sizes(plan.survey, plan.remaining, commands)]
    plan_drops(plan, findings)
    if not plan.task.to_masks:
        tidy(plan)
    _name_outputs(plan)
    if plan.task.to_masks:
        faulty = {finding.path for finding in plan.remaining}
        for output in plan.outputs:
            output.is_unconvertible = output.label in faulty
    # A doubt about single labels goes with them.
    plan.doubts = [one for one in plan.doubts if not (one.files and plan.drops.files.issuperset(one.files))]
    plan.doubts += [*class_doubts(plan, reading.renumbering), *repair_doubts(plan)]


def _realign(plan: Plan) -> Sequence[Finding]:
    """Choose the turns and the moves, and return the findings that those alone would leave."""
    from labelguard._deep.realign import realign

    plan.realignment = realignment = realign(
        plan.survey,
        plan.findings,
        faint_follow=plan.task.faint == FOLLOW,
        following=labels_with([one for one in plan.decisions if not one.row.map], REPAIR),
        kept=labels_with(plan.decisions, KEEP),
        dropped=labels_with(plan.decisions, DROP),
        resize=plan.task.resize,
    )
    if realignment.undone or realignment.unplaced or realignment.faint:
        return judge(realigned_survey(plan.survey, realignment))
    return plan.findings


def _change_classes(plan: Plan) -> Interpretation:
    """Plan all changes of values, and return the reading that they rest on."""
    translation, classes_by = plan.translation, plan.config.traits.classes_by
    read = partial(
        interpret,
        plan.survey,
        plan.findings,
        assumed=plan.task.assumed,
        applies_config=plan.task.apply_config or bool(translation),
        decided=labels_with(plan.decisions, *VERDICTS),
    )
    reading = read(plan.mapped)
    unmapped = read() if plan.task.maps and classes_by == "id" else reading
    moves = classes_after_map(plan, reading, unmapped) if plan.task.maps and not translation else set()
    refuse_list_that_may_lack_a_row(plan, reading)
    refuse_numbers_of_two_classes(plan, reading)
    plan.doubts += doubts_on_other_ids(plan, reading, unmapped, read)
    if translation and classes_by == "category":
        # The names say all that the causes could find out about the ids.
        renumber_categories(plan, translation)
        reading.diagnoses = []
    else:
        repair_values(plan, reading)
    if classes_by == "id":
        convert_ids(plan, reading)
    leave_out_classes(plan, reading)
    plan.doubts += value_doubts(plan, reading)
    plan.doubts += doubts_on_shifted_names(plan, moves)
    relabel(plan, reading.oriented)
    plan.renaming = reading.renaming or (renaming_for(plan.config) if reading.applies_config else None)
    plan.unused_maps, plan.merges = unused_maps(plan, reading), merges_of(plan, moves)
    return reading


def _change_shapes(plan: Plan) -> None:
    """Add the turns, the moves and the new sizes."""
    for label, undo in plan.realignment.undone.items():
        output = plan.by_label[label]
        output.undo = undo
        if undo.turn:
            output.alter(turn=undo.turn)
        elif output.change and undo.data_file and isinstance(output.facts, LabelFacts):
            form = replace_fields(output.facts.form, data_file=undo.data_file)
            output.change = replace(output.change, facts=replace_fields(output.facts, form=form))
    if plan.task.resize:
        for label, size in new_sizes(realigned_survey(plan.survey, plan.realignment)).items():
            plan.by_label[label].alter(size=size)


def _name_outputs(plan: Plan) -> None:
    """Keep only the labels to write, and give each its name."""
    unplaced = plan.realignment.unplaced
    plan.unplaced = [output for output in plan.outputs if output.label in unplaced]
    for output in plan.unplaced:
        output.name, output.change = f"{UNPLACED_FOLDER}/{plan.layout.name(output.label)}", None
    gone = unplaced | plan.drops.files
    plan.outputs = [output for output in plan.outputs if output.label not in gone]
    output_name = optional(plan.config.traits, "output_name")
    for output in plan.outputs:
        output.name = plan.layout.name(output.place.label)
        if plan.renaming:
            output.name = re.sub(*plan.renaming, output.name)
        # A label with a class that has no place is not written, and its doubt says why.
        if output.change and output_name and (output.is_mended or not plan.translation):
            output.name = output_name(output.label, output.name, output.change)
    if plan.survey.dataset.class_folders:
        give_free_names(plan.outputs)
        refuse_to_empty_a_folder(plan)
