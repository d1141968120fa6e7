"""Foresees which errors a plan leaves."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from labelguard._discover.folders import split_of
from labelguard._discover.names import endings, stem_of
from labelguard._fix.classes.translation import meaning_of
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan
from labelguard._model.dataset import Sample
from labelguard._model.explainable import VALUE_RULES
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding, place_of
from labelguard._model.splits import usual_split
from labelguard._survey import Survey

_MENDED_WITH_THE_VALUES = (
    *VALUE_RULES,
    "multi-channel",
    "unknown-class",
    "palette-mismatch",
    "foreground-ignored",
)
_OF_BLANK_MASKS = ("single-class", "blank-split", "sparse-split")
_OF_CLASS_LISTS = ("class-map-mismatch", "category-order")


def foresee_errors(plan: Plan, findings: Sequence[Finding]) -> None:
    """Note the errors that the repairs leave, and the lines of lists that are to lead elsewhere."""
    survey = plan.survey
    unmendable = {(flaw.path, flaw.line) for flaw in survey.flaws.get("malformed", ()) if not flaw.mendable}
    gone_places = cache(Output.gone_places)

    def is_mended(finding: Finding) -> bool:
        if plan.translation and finding.rule in _OF_CLASS_LISTS:
            return True
        if finding.path is None:
            is_of_blank_masks = finding.rule in _OF_BLANK_MASKS and bool(survey.masks)
            return is_of_blank_masks and _uncovers_a_class(plan)
        if finding.rule == "malformed" and (finding.path, finding.line) not in unmendable:
            return True
        output = plan.by_label.get(finding.path)
        if output is None:
            return False
        return place_of(finding) in gone_places(output) or _is_mended_in(output, finding)

    errors = [finding for finding in findings if finding.severity == "error" and not is_mended(finding)]
    plan.repointed = _lines_found_again(errors, survey) if plan.task.with_images else {}
    plan.remaining = [finding for finding in errors if (finding.path, finding.line) not in plan.repointed]


def classes_after(plan: Plan, output: Output) -> set[object]:
    """Return the classes of a label of ids once it is repaired, with None for what is of no class."""
    meanings = (output.meanings or {}).values()
    if plan.translation:
        return set(map(plan.translation.place_of, meanings))
    return {meaning.class_id for meaning in meanings}


def _uncovers_a_class(plan: Plan) -> bool:
    """True if some mask gets a class that the loss did not see in it. A mere renumbering gives none."""
    translation = plan.translation
    for group in plan.survey.groups:
        seen = {meaning_of(value, value, plan.config) for value in group.values}
        before = {translation.place_of(one) if translation else one.class_id for one in seen}
        outputs = (plan.by_label[sample.label] for sample in group.members.samples)
        if any(output.is_mended and classes_after(plan, output) - before for output in outputs):
            return True
    return False


def _is_mended_in(output: Output, finding: Finding) -> bool:
    change = output.change
    if finding.rule == "size-mismatch":
        return bool(change and change.size)
    if finding.rule not in _MENDED_WITH_THE_VALUES:
        return False
    if output.is_mended or not isinstance(output.facts, ObjectFacts) or not finding.values:
        return output.is_mended
    # One object may be mended while another of its label is not.
    offender = finding.values[0]
    stored = offender.value if offender.stored is None else offender.stored
    return stored in output.mended_values or bool(change and stored in change.left_out)


def _lines_found_again(errors: Sequence[Finding], survey: Survey) -> dict[tuple[str, int], str]:
    """Return the file for each line whose path is missing here, but ends in a folder that only one is called.

    A line never leads to a sample of another split than its own.
    """
    trainer = survey.config.trainer
    lines = [
        (finding.path, finding.line, finding._offenders[0])
        for finding in errors
        if finding.rule == "missing-file" and finding.path and finding.line and finding._offenders
        if trainer and finding.path != trainer.file
    ]
    if not lines:
        return {}
    samples: dict[str, Sample] = {image: one for one in survey.dataset.samples for image in one.images}
    folders_by_ending = defaultdict(list)
    for folder in {posixpath.dirname(image) for image in samples}:
        for ending in endings(folder):
            folders_by_ending[ending].append(folder)
    found = {}
    for list_path, line, spelled in lines:
        folder, name = posixpath.split(spelled)
        unique = (its[0] for ending in endings(folder) if len(its := folders_by_ending.get(ending, [])) == 1)
        image = posixpath.join(next(unique, "/"), name)
        if image in samples and _is_of_one_split(samples[image], image, list_path):
            found[list_path, line] = image
    return found


def _is_of_one_split(sample: Sample, image: str, list_path: str) -> bool:
    below_root = posixpath.dirname(image.removeprefix(sample.root))
    splits = {sample.split, split_of(below_root), split_of(stem_of(list_path))}
    return len({usual_split(split) for split in splits if split}) <= 1
