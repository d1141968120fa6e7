"""Foresees which errors a plan leaves."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence

from labelguard._discover.folders import split_of
from labelguard._discover.names import endings, stem_of
from labelguard._fix.classes.translation import Translation
from labelguard._fix.drops import Drops
from labelguard._fix.planning.changes import Changes
from labelguard._fix.planning.dropping import left_out_places
from labelguard._meaning.interpretation import VALUE_RULES
from labelguard._model.dataset import Sample
from labelguard._model.results import Finding, place_of
from labelguard._model.shapes import Shape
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


def remaining_errors(
    findings: Sequence[Finding],
    changes: Changes,
    sizes: Mapping[str, Shape],
    survey: Survey,
    translation: Translation | None,
) -> list[Finding]:
    """Return the errors that the repairs leave."""
    unmendable = {(flaw.path, flaw.line) for flaw in survey.flaws.get("malformed", ()) if not flaw.mendable}
    left_out = {
        sample.label: places
        for sample, facts in survey.object_labels
        if (places := left_out_places(facts, changes.by_label.get(sample.label)))
    }

    def is_mended(finding: Finding) -> bool:
        if translation and finding.rule in _OF_CLASS_LISTS:
            return True
        if finding.path is None:
            return finding.rule in _OF_BLANK_MASKS and bool(survey.masks and changes.mended)
        if place_of(finding) in left_out.get(finding.path, ()):
            return True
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
        change = changes.by_label.get(finding.path)
        return stored in changes.mended_values.get(finding.path, ()) or bool(
            change and stored in change.left_out
        )

    return [finding for finding in findings if finding.severity == "error" and not is_mended(finding)]


def lines_found_again(errors: Sequence[Finding], survey: Survey) -> dict[tuple[str, int], str]:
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


def left_by(drops: Drops, errors: Sequence[Finding]) -> list[Finding]:
    """Return the errors that are in nothing that is left out."""
    gone = {id(finding) for drop in drops.entries for finding in drop.findings}
    return [finding for finding in errors if id(finding) not in gone and finding.path not in drops.files]
