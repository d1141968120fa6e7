"""What `fix` will write, worked out from the facts."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec.structs import replace as replace_fields

from labelguard._deep.realignment import UNPLACED_FOLDER, Realignment, Undo
from labelguard._deep.sizes import explain_sizes, new_sizes
from labelguard._fix.classes.doubts import class_doubts
from labelguard._fix.classes.origins import Origin
from labelguard._fix.classes.renumbering import Renumbering, file_of_other_categories, renumber_categories
from labelguard._fix.classes.translation import Translation
from labelguard._fix.decisions.matching import Decision, Target
from labelguard._fix.decisions.settling import decided_drops, labels_with
from labelguard._fix.decisions.table import DROP, KEEP, REPAIR, VERDICTS
from labelguard._fix.doubts import Doubt
from labelguard._fix.drops import Drops
from labelguard._fix.plan import Output, Plan
from labelguard._fix.planning.changes import Changes, changes_of
from labelguard._fix.planning.class_folders import refuse_to_empty_a_folder, with_free_names
from labelguard._fix.planning.doubts import repair_doubts, value_doubts
from labelguard._fix.planning.dropping import choose_drops, refuse_to_empty_a_split
from labelguard._fix.planning.label_classes import Context
from labelguard._fix.planning.mapping import parse_mapping, with_mapping
from labelguard._fix.planning.merges import merges_by_name, merges_of, unused_maps
from labelguard._fix.planning.output_names import OutputLayout, refuse_shared_names
from labelguard._fix.planning.realigned import realigned_survey
from labelguard._fix.planning.relabeler import Relabeler, ask_which_side, reported_swaps
from labelguard._fix.planning.remaining import left_by, lines_found_again, remaining_errors
from labelguard._fix.planning.restoring import restorings
from labelguard._fix.planning.tidying import choose_tidying
from labelguard._fix.relabeling import Relabelings
from labelguard._formats import optional
from labelguard._meaning import interpret
from labelguard._meaning.advice import as_cause
from labelguard._meaning.numbering.known import renaming_for
from labelguard._model.change import Change, Tidying, UserMap
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts, ObjectFacts
from labelguard._model.fix_task import FOLLOW, FixTask
from labelguard._model.results import Finding
from labelguard._model.review import Review
from labelguard._model.shapes import Shape
from labelguard._scan.judge import fitted, judge
from labelguard._survey import Survey


@dataclass(frozen=True)
class Planner:
    """What a plan is made from."""

    origin: Origin
    survey: Survey
    findings: Sequence[Finding]
    task: FixTask
    layout: OutputLayout
    foreign_names: Collection[str]
    """The class names of the other origins, which `--map` may speak of too."""
    decisions: Sequence[Decision]

    @cached_property
    def realignment(self) -> Realignment:
        if not self.task.deep:
            return Realignment()
        from labelguard._deep.realign import realign

        return realign(
            self.survey,
            self.findings,
            faint_follow=self.task.faint == FOLLOW,
            following=labels_with([one for one in self.decisions if not one.row.map], REPAIR),
            kept=labels_with(self.decisions, KEEP),
            dropped=labels_with(self.decisions, DROP),
            resize=self.task.resize,
        )

    @cached_property
    def after_realignment(self) -> Sequence[Finding]:
        """The findings that would be left if labels were only turned and moved."""
        realignment = self.realignment
        if realignment.undone or realignment.unplaced or realignment.faint:
            return judge(realigned_survey(self.survey, realignment))
        return self.findings

    def plan(self) -> Plan:
        """Return what to write for each label: the repairs that the values settle, and those asked for."""
        survey, task = self.survey, self.task
        commands = fitted(self.origin.source.commands, survey)
        after_realignment = self.after_realignment
        translation = self._translation()
        mapped = self._user_map(translation)
        applies_config = task.apply_config and translation is None
        stores_ids = task.apply_config or bool(translation)
        reading = interpret(
            survey,
            self.findings,
            mapped,
            assumed=task.assumed,
            applies_config=stores_ids,
            decided=labels_with(self.decisions, *VERDICTS),
        )
        restored, doubts = restorings(reading)
        if translation and survey.config.traits.classes_by == "category":
            # The names say all that the causes could find out about the ids.
            changes = renumber_categories(survey, translation)
            reading.diagnoses = []
        else:
            changes = changes_of(reading, mapped, restored, applies_config=applies_config)
        doubts += value_doubts(reading)
        if translation and survey.config.traits.classes_by == "id":
            is_merge = self.origin.is_merge
            Renumbering(reading, translation, stores_ids=task.apply_config, is_merge=is_merge).apply(changes)
        context = Context(survey, task, changes, translation, mapped)
        relabelings, doubts_on_swaps = self._relabel(context, reading.oriented)
        doubts += doubts_on_swaps
        sizes = self._new_sizes()
        remaining = remaining_errors(after_realignment, changes, sizes, survey, translation)
        repointed = lines_found_again(remaining, survey) if task.with_images else {}
        remaining = [finding for finding in remaining if (finding.path, finding.line) not in repointed]
        causes = [as_cause(one, reading, commands) for one in reading.diagnoses if not one.is_doubt]
        causes += explain_sizes(survey, remaining, commands)
        drops = self._drops(remaining, changes)
        remaining = left_by(drops, remaining)

        renaming = reading.renaming or (renaming_for(survey.config) if reading.applies_config else None)
        outputs, unplaced = self._outputs(changes, sizes, drops, renaming)
        if survey.dataset.class_folders:
            outputs = with_free_names(outputs, relabelings.by_label.keys())
            refuse_to_empty_a_folder(outputs, self.decisions)
        refuse_shared_names([(output.sample.label, output.name) for output in outputs])
        plan = Plan(
            self.origin,
            survey,
            task,
            self.layout,
            outputs,
            causes,
            remaining,
            unused_maps(mapped, reading, translation, changes),
            merges_by_name(changes, translation) if translation else merges_of(mapped, reading),
            self.realignment,
            unplaced,
            drops,
            self._unconvertible(outputs, changes, remaining),
            renaming,
            repointed,
            translation,
            changes.meanings,
            self.decisions,
            relabelings,
        )
        doubts = [doubt for doubt in doubts if not drops.files.issuperset(doubt.files)]
        doubts += [*class_doubts(plan), *repair_doubts(plan, self.findings)]
        return replace(plan, doubts=doubts)

    def _relabel(self, context: Context, oriented: Collection[str]) -> tuple[Relabelings, list[Doubt]]:
        """Add the decided repairs to the changes, and undo the swaps that the user has said nothing about."""
        review = self.survey.review or Review()
        swaps = reported_swaps(review.swaps_with(), self.findings)
        relabeler = Relabeler(context, self.realignment)
        relabeler.follow(self.decisions, swaps)
        decided = {one.target.key for one in self.decisions}

        def is_open(target: Target) -> bool:
            return target.key not in decided and target.sample.label not in oriented

        doubts = list(relabeler.undo({one: classes for one, classes in swaps.items() if is_open(one)}))
        for objection in dict.fromkeys(swap.objection for swap in review.swaps if swap.objection):
            alike = reported_swaps(review.swaps_with(objection), self.findings)
            if targets := list(filter(is_open, alike)):
                doubts.append(ask_which_side(targets, objection))
        return relabeler.done, doubts

    def _drops(self, errors: Sequence[Finding], changes: Changes) -> Drops:
        """Return what the user has decided to leave out and, with --drop, what has errors."""
        decided = Drops(decided_drops(self.decisions, self.survey, self.after_realignment))
        if decided.entries:
            refuse_to_empty_a_split(decided, self.survey)
        if not self.task.drop:
            return decided
        store, has_lists = self.origin.source.store, bool(self.task.with_images)
        faulty = choose_drops(self.survey, left_by(decided, errors), changes, store, has_lists=has_lists)
        return Drops([*decided.entries, *faulty.entries], faulty.refusal)

    def _translation(self) -> Translation | None:
        """Return the way from the source's own classes to the config's, unless they are the same."""
        origin, survey = self.origin, self.survey
        if origin.naming:
            translation = Translation(origin.naming.file, origin.target, origin.rivals)
            own = list(map(survey.config.class_name, survey.config.classes))
        elif file := file_of_other_categories(survey):
            roots = survey.dataset.roots
            translation = Translation(" or ".join(roots) if roots[1:] else file, survey.config)
            own = list({one.name: None for _, facts in survey.object_labels for one in facts.categories})
        else:
            return None
        translation = replace(
            translation, target=replace(translation.target, label_format=survey.config.label_format)
        )
        return with_mapping(translation, self.task.maps, own, self.foreign_names)

    def _user_map(self, translation: Translation | None) -> UserMap:
        if translation is None:
            return parse_mapping(self.task.maps, self.survey, self.foreign_names, to_masks=self.task.to_masks)
        # The values that the user speaks of come through the repairs as they are.
        return UserMap({value: value for value in translation.by_value}, dict(translation.colors), set())

    def _new_sizes(self) -> dict[str, Shape]:
        if not self.task.resize:
            return {}
        return new_sizes(realigned_survey(self.survey, self.realignment))

    def _outputs(
        self, changes: Changes, sizes: Mapping[str, Shape], drops: Drops, renaming: tuple[str, str] | None
    ) -> tuple[list[Output], list[Output]]:
        """Return the labels to write, and those to keep apart."""
        survey, layout, store = self.survey, self.layout, self.origin.source.store
        output_name = optional(survey.config.traits, "output_name")
        tidyings: dict[str, Tidying] = {}
        if not self.task.to_masks:
            tidyings = choose_tidying(survey, self.findings, changes.by_label, drops, store)
        outputs, unplaced = [], []
        for sample, facts in zip(survey.dataset.labeled, survey.facts):
            label = sample.label
            if label in self.realignment.unplaced:
                unplaced.append(Output(sample, facts, f"{UNPLACED_FOLDER}/{layout.name(label)}", None))
            elif label not in drops.files:
                undo = self.realignment.undone.get(label)
                change = _with_undo(changes.by_label.get(label), facts, undo)
                change = self._with_cuts(change, sample, facts, sizes.get(label), drops)
                if (tidying := tidyings.get(label)) and isinstance(facts, ObjectFacts):
                    change = change or Change.none(facts)
                    change = replace(change, tidying=tidying, dropped=change.dropped | tidying.copies)
                name = layout.name(undo.place.label if undo and undo.place else label)
                if renaming:
                    name = re.sub(*renaming, name)
                if change and output_name:
                    name = output_name(label, name, change)
                outputs.append(Output(sample, facts, name, change, undo))
        return outputs, unplaced

    def _with_cuts(
        self, change: Change | None, sample: Sample, facts: Facts, size: Shape | None, drops: Drops
    ) -> Change | None:
        """Return the change with the mask's new size, or with the objects and images to leave out."""
        places = frozenset(drops.places.get(sample.label, ()))
        images = frozenset(drops.image_names.get(sample.label, ()))
        if self.task.with_images and sample.image_names and isinstance(facts, ObjectFacts):
            images |= self._excluded_images(sample, facts)
        if not (size or places or images) or not isinstance(facts, LabelFacts):
            return change
        change = change or Change.none(facts)
        return replace(change, size=size, dropped=change.dropped | places, dropped_images=images)

    def _excluded_images(self, sample: Sample, facts: ObjectFacts) -> set[str]:
        """Return the images of a label of many that `exclude` takes out, and that the output so lacks."""
        if not self.survey.config.exclude:
            return set()
        missing = {name for flaw in self.survey.flaws.get("missing-file", ()) for name in flaw.offenders}
        return {image.name for image in facts.images} - set(sample.image_names) - missing

    def _unconvertible(
        self, outputs: list[Output], changes: Changes, remaining: Sequence[Finding]
    ) -> list[str]:
        labels = [output.sample.label for output in outputs]
        if self.task.to_masks:
            faulty = {finding.path for finding in remaining}
            return [label for label in labels if label in faulty]
        return [label for label in labels if label in changes.not_applied]


def _with_undo(change: Change | None, facts: Facts, undo: Undo | None) -> Change | None:
    """Return the change with the label's turn, or with the new name of its data file."""
    if undo is None or not isinstance(facts, LabelFacts):
        return change
    if undo.turn:
        return replace(change or Change.none(facts), turn=undo.turn)
    if change and undo.data_file:
        form = replace_fields(facts.form, data_file=undo.data_file)
        return replace(change, facts=replace_fields(facts, form=form))
    return change
