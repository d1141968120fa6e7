"""What `fix` will write, worked out from the facts."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as replace_fields

from labelguard._config.command_lines import CommandLines
from labelguard._diagnose import diagnose
from labelguard._diagnose.causes.raw_label_ids import renaming_for
from labelguard._diagnose.evidence import VALUE_RULES
from labelguard._diagnose.sizes import explain_sizes, new_sizes
from labelguard._fix.drops import Drops
from labelguard._fix.plan import Output, Plan
from labelguard._fix.planning import mapping
from labelguard._fix.planning.applying import steps_of
from labelguard._fix.planning.changes import Changes, MeasureSnaps, changes_of
from labelguard._fix.planning.dropping import IsObject, choose_drops
from labelguard._fix.planning.merges import merges_of, unused_maps
from labelguard._fix.planning.output_names import Layout, refuse_shared_names
from labelguard._formats import optional
from labelguard._model.change import Change
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts, ObjectFacts
from labelguard._model.fix_task import FixTask
from labelguard._model.realignment import UNPLACED_FOLDER, Realignment, Undo
from labelguard._model.results import Finding
from labelguard._model.shapes import Shape
from labelguard._survey import Survey

_MENDED_WITH_THE_VALUES = (*VALUE_RULES, "multi-channel", "unknown-class", "palette-mismatch")


@dataclass(frozen=True)
class Planner:
    """What a plan is made from. The two functions look into files, which nothing here does itself."""

    survey: Survey
    findings: Sequence[Finding]
    task: FixTask
    commands: CommandLines
    realignment: Realignment
    after_realignment: Sequence[Finding]
    """The findings that would be left if labels were only turned and moved."""
    measure_snaps: MeasureSnaps
    is_object: IsObject

    def plan(self) -> Plan:
        """Return what to write for each label: the repairs that the evidence settles, and those asked for."""
        survey, task = self.survey, self.task
        mapped = mapping.parse_mapping(task.maps, survey)
        evidence = diagnose(survey, self.findings, self.commands, mapped, applies_config=task.apply_config)
        changes = changes_of(evidence, mapped.values, self.measure_snaps)
        sizes = {}
        if task.resize:
            sizes = {
                label: size
                for label, size in new_sizes(survey).items()
                if label not in self.realignment.undone
            }
        remaining = _remaining(self.after_realignment, changes, sizes, survey)
        new_names = self._new_names()
        repointed = _lines_found_again(remaining, survey) if task.with_images else set()
        remaining = [
            finding
            for finding in remaining
            if id(finding) not in repointed
            and not (new_names and task.maps and _is_about_class_list(finding, survey))
        ]
        causes = [*evidence.causes, *explain_sizes(survey, remaining, self.commands)]
        drops = Drops()
        if task.drop:
            drops = choose_drops(survey, remaining, self.is_object, has_lists=bool(task.with_images))
            remaining = _left_by(drops, remaining)

        renaming = evidence.renaming or (renaming_for(survey.config) if task.apply_config else None)
        layout = self._layout()
        outputs, unplaced = self._outputs(layout, changes, sizes, drops, renaming)
        return Plan(
            survey,
            task,
            layout,
            outputs,
            causes,
            remaining,
            unused_maps(mapped, evidence),
            merges_of(mapped, evidence),
            [*evidence.cautions, *self.realignment.cautions],
            self.realignment,
            unplaced,
            drops,
            {label: reason for label, reason in changes.not_snapped.items() if label not in drops.files},
            self._unconvertible(outputs, changes, remaining),
            renaming,
            new_names,
            len(repointed),
        )

    def _new_names(self) -> tuple[str, ...]:
        config, task = self.survey.config, self.task
        is_renumbered = task.maps or (task.apply_config and steps_of(config))
        is_one_dataset = len(self.survey.dataset.roots) == 1
        if (
            not (task.with_images and is_renumbered and is_one_dataset and config.classes)
            or config.names_found
        ):
            return ()
        return tuple(map(config.class_name, range(config.n_classes or 0)))

    def _layout(self) -> Layout:
        dataset = self.survey.dataset
        places = [undo.place.label for undo in self.realignment.undone.values() if undo.place]
        files = [*(sample.label for sample in dataset.labeled), *places]
        if self.task.with_images:
            files += dataset.image_paths()
        return Layout(list(dict.fromkeys(sample.root for sample in dataset.labeled)), files)

    def _outputs(
        self,
        layout: Layout,
        changes: Changes,
        sizes: Mapping[str, Shape],
        drops: Drops,
        renaming: tuple[str, str] | None,
    ) -> tuple[list[Output], list[Output]]:
        """Return the labels to write, and those to keep apart."""
        survey = self.survey
        output_name = optional(survey.config.traits, "output_name")
        outputs, unplaced = [], []
        for sample, facts in zip(survey.dataset.labeled, survey.facts):
            label = sample.label
            if label in self.realignment.unplaced:
                unplaced.append(Output(sample, facts, f"{UNPLACED_FOLDER}/{layout.name(label)}", None))
            elif label not in drops.files:
                undo = self.realignment.undone.get(label)
                change = _with_undo(changes.by_label.get(label), facts, undo)
                change = self._with_cuts(change, sample, facts, sizes.get(label), drops)
                name = layout.name(undo.place.label if undo and undo.place else label)
                if renaming:
                    name = re.sub(*renaming, name)
                if change and output_name:
                    name = output_name(label, name, change)
                outputs.append(Output(sample, facts, name, change, undo))
        refuse_shared_names([(output.sample.label, output.name) for output in outputs])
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
        return replace(change or Change.none(facts), size=size, dropped=places, dropped_images=images)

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
        if self.task.apply_config and self.survey.config.unit == "pixel":
            return [label for label in labels if label in changes.not_applied]
        return []


def _remaining(
    findings: Sequence[Finding], changes: Changes, sizes: Mapping[str, Shape], survey: Survey
) -> list[Finding]:
    """Return the errors that the repairs leave."""
    unmendable = {(flaw.path, flaw.line) for flaw in survey.flaws.get("malformed", ()) if not flaw.mendable}

    def is_mended(finding: Finding) -> bool:
        if finding.path is None:
            return finding.rule == "single-class" and bool(changes.mended)
        if finding.rule == "malformed":
            return (finding.path, finding.line) not in unmendable
        if finding.rule == "size-mismatch":
            return finding.path in sizes
        if finding.rule not in _MENDED_WITH_THE_VALUES:
            return False
        if finding.path in changes.mended or survey.masks or not finding.values:
            return finding.path in changes.mended
        # One object may be mended while another of its label is not.
        offender = finding.values[0]
        stored = offender.value if offender.stored is None else offender.stored
        return stored in changes.mended_values.get(finding.path, ())

    return [finding for finding in findings if finding.severity == "error" and not is_mended(finding)]


def _is_about_class_list(finding: Finding, survey: Survey) -> bool:
    trainer = survey.config.trainer
    is_list = finding.path in survey.dataset.class_lists or bool(trainer and finding.path == trainer.file)
    return finding.rule == "class-map-mismatch" and is_list


def _lines_found_again(errors: Sequence[Finding], survey: Survey) -> set[int]:
    """Return the `id` of each error whose line names a missing file with the folder and name of just one."""
    trainer = survey.config.trainer
    lines = [
        finding
        for finding in errors
        if finding.rule == "missing-file" and finding.line and finding._offenders
        if not (trainer and finding.path == trainer.file)
    ]
    if not lines:
        return set()
    files = [*survey.dataset.image_paths(), *(sample.label for sample in survey.dataset.labeled)]
    endings = Counter(tuple(path.split("/")[-2:]) for path in files)
    return {id(line) for line in lines if endings[tuple(line._offenders[0].split("/")[-2:])] == 1}


def _left_by(drops: Drops, errors: Sequence[Finding]) -> list[Finding]:
    """Return the errors that are in nothing that is left out."""
    gone = {id(finding) for drop in drops.entries for finding in drop.findings}
    return [finding for finding in errors if id(finding) not in gone and finding.path not in drops.files]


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
