"""Infers the class map. It leaves out what looks like a defect, so that the first scan reports it."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._config.command_lines import CommandLines
from labelguard._diagnose import diagnose
from labelguard._diagnose.causes.blended import has_ramp
from labelguard._diagnose.evidence import (
    Case,
    Evidence,
    count_files,
    files_by_value,
    label_paths,
    ordered,
    pixels_by_value,
)
from labelguard._diagnose.numbering import VOID_NAMES
from labelguard._model.config import ClassInfo
from labelguard._model.value_map import Value
from labelguard._pipeline.draft.class_files import Classes, ClassFile
from labelguard._pipeline.draft.colors import cases_in_color, settings_from_colors
from labelguard._pipeline.draft.document import Draft
from labelguard._rules import similar_names
from labelguard._survey import Survey
from labelguard._survey.groups import Group, gray_levels
from labelguard._survey.palettes import ids_in_grays

_USUAL_VOIDS = (255, -1, -100)
_NO_COMMANDS = CommandLines((), None, {})
_GRAY_LEVELS = 256
_MANY_VALUES = 32
"""A mask is tested for blending only if it has more distinct values than this."""
_REAL_FACTOR = 10
"""In blended masks, a value with over so many times the pixels of the typical one is real."""


def infer_class_map(draft: Draft, survey: Survey, class_file: ClassFile | None) -> None:
    """Put the inferred class settings into the draft, except those that the user gave."""
    classes = dict(survey.config.classes)
    if class_file:
        classes = dict(class_file.classes)
        if class_file.problem:
            draft.notes.append(f"{class_file.path} was not used: {class_file.problem}.")
    inferred = _infer_settings(draft, survey, classes)
    if class_file and inferred.get("classes"):
        draft.notes.append(f"The classes come from {class_file.path}.")
    inferred = {key: value for key, value in inferred.items() if key not in draft.given}
    if draft.config.n_classes not in (None, len(inferred.get("classes", ()))):
        inferred.pop("classes", None)
    draft.config = replace(draft.config, **inferred)


def _infer_settings(draft: Draft, survey: Survey, classes: Classes) -> dict[str, Any]:
    """Return config settings, from the colors if most masks are in color, and otherwise from the values."""
    evidence = Evidence(survey, (), _NO_COMMANDS)
    if grays := ids_in_grays(survey.groups, survey.config):
        return _settings_from_grays(draft, evidence, classes, grays)
    if "read_as" not in draft.given and (colored := cases_in_color(evidence)):
        return settings_from_colors(draft, evidence, colored, list(classes.values()))
    for case in evidence.multi_channel:
        if levels := gray_levels(case.group):
            evidence.replace_values(case, levels, cause="")
    return _settings_from_values(draft, evidence, classes)


def _settings_from_grays(
    draft: Draft, evidence: Evidence, classes: Classes, grays: dict[Group, list[int]]
) -> dict[str, Any]:
    """Return the settings for masks whose ids are their palettes' grays, with the colors that `fix` needs."""
    for case in evidence.cases:
        if case.group in grays:
            evidence.replace_values(case, grays[case.group], cause="")
    settings = _settings_from_values(draft, evidence, classes)
    n_classes = draft.config.n_classes or settings["n_classes"]
    if n_classes > _GRAY_LEVELS or not evidence.loader_keeps_values:
        return settings
    known = settings["classes"]
    settings["classes"] = {i: replace(known.get(i, ClassInfo()), color=(i, i, i)) for i in range(n_classes)}
    voids = draft.config.ignore_index or settings["ignore_index"]
    settings["ignore_colors"] = tuple((i, i, i) for i in voids if n_classes <= i < _GRAY_LEVELS)
    draft.notes.append(
        "Some masks hold their ids as the grays of a palette, and a loader reads the indices. "
        "`labelguard fix` renumbers them by these colors."
    )
    return settings


def _settings_from_values(draft: Draft, evidence: Evidence, classes: Classes) -> dict[str, Any]:
    """Return the settings for labels that hold ids."""
    cases = [case for case in evidence.cases if case.unexplained]
    if not cases and not classes and "n_classes" not in draft.given:
        raise ScanError(
            f"no label under {draft.root} can be read as class ids. `labelguard scan --n-classes 2` says why."
        )
    for case in cases:
        received: Counter[Value] = Counter()
        for value, count in case.unexplained.items():
            received[evidence.received(value)] += count
        case.unexplained = dict(received)
    ids = _usual_ids(evidence, cases)
    voids = _voids_in_labels(cases, ids) + _voids_in_classes(classes)
    ids = {value for value in ids - {*voids, *draft.config.ignore_index} if value >= 0}
    # This 255 is no void, so it never stands beside 1: they are two ways to save one foreground.
    if evidence.masks and ids == {0, 1, 255}:
        ids = {0, 255}
    classes = _renumber_without_voids(draft, classes, voids)
    fewest_classes = 2 if evidence.masks else 1
    n_classes = max(len(classes) or _class_count(draft, ids), fewest_classes)
    _note_rare_values(draft, cases, {*ids, *voids}, n_classes)
    return {"n_classes": n_classes, "ignore_index": tuple(dict.fromkeys(voids)), "classes": classes}


def _voids_in_labels(cases: list[Case], ids: set[int]) -> list[int]:
    """Return the usual void values among the ids that some label holds beside a class other than 0."""
    steps = [high - low for low, high in pairwise(sorted(ids))]
    # In evenly spread ids such as 0, 127, 255, the last is a class like the others.
    if steps and max(steps) - min(steps) <= 2:
        return []
    # Ids times 255 wrap around to 255, 254 and so on.
    if 254 in ids and ids - {0} == set(range(min(ids - {0}), 256)):
        return []
    foreground = ids - {0, *_USUAL_VOIDS}
    with_foreground = [case for case in cases if case.unexplained.keys() & foreground]
    candidates = [void for void in _USUAL_VOIDS if void in ids]
    return [void for void in candidates if any(void in case.unexplained for case in with_foreground)]


def _voids_in_classes(classes: Classes) -> list[int]:
    """Return the ids that have a name such as "void" and lie outside the range of the classes."""
    voids = []
    for class_id, info in classes.items():
        name = (info.name or "").lower()
        if name in VOID_NAMES and not 0 <= class_id < len(classes):
            voids.append(class_id)
    return voids


def _renumber_without_voids(draft: Draft, classes: Classes, voids: list[int]) -> Classes:
    """Return the classes that are not void, numbered from 0. A note says if that changes their ids."""
    kept = {class_id: info for class_id, info in classes.items() if class_id not in voids}
    if list(kept) != list(range(len(kept))):
        draft.notes.append(
            f"The class file's ids are {listed(list(kept))}, and a loss needs them from 0 without gaps."
        )
    return dict(enumerate(kept.values()))


def _note_rare_values(draft: Draft, cases: list[Case], usual: set[int], n_classes: int) -> None:
    """Add a note on the values that are neither usual nor in the range of the classes."""
    values = ordered(files_by_value(cases))
    rare = [value for value in values if value not in usual and value not in range(n_classes)]
    if rare:
        example = min(label_paths(case for case in cases if rare[0] in case.unexplained))
        draft.notes.append(
            f"Rare values are left out, so a scan reports them: {listed(rare)} (as in {example})."
        )


def _usual_ids(evidence: Evidence, cases: list[Case]) -> set[int]:
    """Return the ids that look intended, void included: not strays, and not invented by blending."""
    if evidence.masks and _count_blended_binary_masks(evidence) > count_files(cases) / 2:
        return {0, 1}
    blended = [case for case in cases if _looks_blended(case)]
    files = files_by_value(set(cases) - set(blended))
    files_by_id = {value: count for value, count in files.items() if isinstance(value, int)}
    ids = _real_ids_in_blended(blended)
    ids |= {value for value, count in files_by_id.items() if count > evidence.few_files}
    return ids | _long_tail(evidence, cases, files_by_id, ids)


def _count_blended_binary_masks(evidence: Evidence) -> int:
    """Count the masks that a threshold would repair if there were two classes."""
    as_binary = replace(evidence.survey, config=replace(evidence.config, n_classes=2))
    cases = diagnose(as_binary, [], _NO_COMMANDS).cases
    return count_files(case for case in cases if case.threshold is not None)


def _looks_blended(case: Case) -> bool:
    if len(case.unexplained) <= _MANY_VALUES:
        return False
    return case.facts.lossy or has_ramp(case.unexplained, case.unexplained)


def _real_ids_in_blended(cases: list[Case]) -> set[int]:
    """Return the ids that stand out by their area. Invented values fill the range up to the void id."""
    pixels = pixels_by_value(cases)
    if not pixels:
        return set()
    typical = sorted(pixels.values())[len(pixels) // 2]
    return {
        value for value, count in pixels.items() if isinstance(value, int) and count > _REAL_FACTOR * typical
    }


def _long_tail(evidence: Evidence, cases: list[Case], files_by_id: dict[int, int], ids: set[int]) -> set[int]:
    """Return the rare ids, outside `ids`, that look like real classes.

    A long tail of real classes is rare too, but it covers areas and stays close to the other ids.
    """
    near = [value for value in files_by_id.keys() - ids if 0 <= value <= 3 * len(files_by_id)]
    tail = {value for value in near if not evidence.is_speck(cases, [value])}
    if len(tail) >= 3:
        return tail
    return {value for value in tail if files_by_id[value] >= 3}


def _class_count(draft: Draft, ids: set[int]) -> int:
    """Return the number of classes that these ids suggest. A note says if they do not run from 0."""
    highest = max(ids, default=1)
    if highest > 1 and ids == set(range(1, highest + 1)):
        draft.notes.append(
            f"The ids run from 1 to {highest}, and a loss counts from 0. A scan says what to do."
        )
        return highest
    if highest > 1 and _are_spread_out(len(ids), highest):
        draft.notes.append(
            f"The labels hold {listed(sorted(ids), 8)}, and a loss needs ids without gaps. "
            "A scan says what to do."
        )
        return len(ids)
    if missing := sorted(set(range(highest)) - ids):
        draft.notes.append(
            f"No label, or hardly any, holds {listed(missing)}. Check that there are {highest + 1} classes."
        )
    return highest + 1


def _are_spread_out(n_ids: int, highest: int) -> bool:
    """True if the ids have too many gaps for these to be classes that happen not to occur."""
    if n_ids < 16:
        return highest >= 2 * n_ids
    return highest > 4 * n_ids


def leave_out_slips(draft: Draft, survey: Survey) -> None:
    """Drop from the draft's classes the names in VOC files that are nearly a more common name."""
    misspelled = {name for problem in similar_names.check(survey) for name in problem.offenders}
    if misspelled:
        kept = [info for info in draft.config.classes.values() if info.name not in misspelled]
        draft.config = replace(draft.config, n_classes=len(kept), classes=dict(enumerate(kept)))
        draft.notes.append(
            f"Names that look misspelled are left out, so a scan reports them: {listed(sorted(misspelled))}."
        )
    elif len(draft.config.classes) != draft.config.n_classes:
        # Raw category ids have gaps. The draft names no classes, and the label file still does.
        draft.config = replace(draft.config, classes={})
