"""Infers the class map. It leaves out what looks like a defect, so that the first scan reports it."""

from dataclasses import replace
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, inflected, listed
from labelguard._formats.class_files import (
    Classes,
    ClassFile,
    lacks_background,
    split_off_voids,
    with_background,
)
from labelguard._meaning.causes.blended import has_ramp
from labelguard._meaning.evidence import Case, Evidence, count_files, files_by_value, label_paths, ordered
from labelguard._meaning.regions import photographs
from labelguard._model.config import ClassInfo
from labelguard._model.value_map import Value
from labelguard._rules import similar_names
from labelguard._scan.draft.areas import MANY_VALUES
from labelguard._scan.draft.colors import cases_in_color, colors_of_palettes, settings_from_colors
from labelguard._scan.draft.document import Draft
from labelguard._scan.draft.ids import Ids, are_levels, find_ids
from labelguard._scan.draft.trials import read_values
from labelguard._survey import Survey
from labelguard._survey.groups import Group
from labelguard._survey.palettes import ids_in_grays, shown_colors

_GRAY_LEVELS = 256
_USUAL_VOID = 255
_MOST_COLOR_CHANNELS = 4


def infer_class_map(draft: Draft, survey: Survey, class_file: ClassFile | None) -> None:
    """Put the inferred class settings into the draft, except those that the user gave."""
    classes = dict(survey.config.classes)
    if class_file and class_file.classes:
        classes = dict(class_file.classes)
    inferred = _infer_settings(draft, survey, classes, class_file)
    inferred = {key: value for key, value in inferred.items() if key not in draft.given}
    if draft.config.n_classes not in (None, len(inferred.get("classes", ()))):
        inferred.pop("classes", None)
    if class_file and "classes" not in draft.given:
        draft.notes.append(_origin_note(class_file, inferred.get("classes", {})))
    draft.config = replace(draft.config, **inferred)


def _origin_note(class_file: ClassFile, classes: Classes) -> str:
    """Return the sentence that says whether the class file was used."""
    if class_file.problem:
        return f"{class_file.path} was not used: {class_file.problem}."
    if any(info.name for info in classes.values()):
        return f"The classes come from {class_file.path}."
    return f"{class_file.path} was not used: it does not say which of these classes is which."


def _infer_settings(
    draft: Draft, survey: Survey, classes: Classes, class_file: ClassFile | None
) -> dict[str, Any]:
    """Return config settings, from the colors if most masks are in color, and otherwise from the values."""
    evidence = read_values(survey)
    _leave_out_photographs(draft, evidence)
    grays = ids_in_grays(survey.groups, survey.config)
    # The grays of soft edges are no ids.
    if grays and not _are_soft(evidence, grays):
        return _settings_from_grays(draft, evidence, classes, grays)
    if "read_as" in draft.given and survey.config.read_as != "color":
        return _settings_from_values(draft, evidence, classes)
    if colored := cases_in_color(evidence, classes):
        if class_file and class_file.problem and class_file.has_colors:
            raise ScanError(
                f"{class_file.path} gives the colors of these masks their ids, but {class_file.problem}. "
                "Correct it, and run `labelguard init` again."
            )
        return settings_from_colors(draft, evidence, colored, list(classes.values()))
    if survey.palette_conflicts and evidence.loader_keeps_values:
        return _settings_from_plain_and_palette_masks(draft, evidence, classes)
    return _settings_from_values(draft, evidence, classes)


def _leave_out_photographs(draft: Draft, evidence: Evidence) -> None:
    """Take the photographs among the masks out of the evidence, as their grays are no classes."""
    if photos := photographs(evidence):
        evidence.set_aside(photos)
        paths = sorted(label_paths(photos))
        opening = inflected("# <mask looks like a photograph|masks look like photographs>", len(paths))
        draft.notes.append(f"{opening}, which a scan reports: {listed(paths, 3)}.")


def _are_soft(evidence: Evidence, grays: dict[Group, list[int]]) -> bool:
    """True if most of these masks with gray palettes have a long ramp of grays."""
    soft = []
    for case in evidence.cases:
        pixels: dict[Value, int] = dict(zip(grays.get(case.group, ()), case.pixels))
        if len(pixels) > MANY_VALUES and has_ramp(pixels, pixels):
            soft.append(case)
    return 2 * len(soft) > len(grays)


def _settings_from_plain_and_palette_masks(
    draft: Draft, evidence: Evidence, classes: Classes
) -> dict[str, Any]:
    """Return the settings for masks of ids among which some have palettes that disagree."""
    paletted = [case for case in evidence.cases if shown_colors(case.group)]
    evidence.set_aside(paletted)
    settings = _settings_from_values(draft, evidence, classes)
    if not any(info.color for info in settings["classes"].values()):
        settings |= colors_of_palettes(draft, evidence, paletted, settings)
    return settings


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
        if bands := _class_bands(evidence):
            draft.notes.append(f"The masks have {bands} bands, and each is taken for a class.")
            return {"n_classes": bands, "ignore_index": (), "classes": {}}
        raise ScanError(
            f"no label under {draft.root} can be read as class ids. `labelguard scan --n-classes 2` says why."
        )
    if not evidence.loader_keeps_values:
        for case in cases:
            evidence.replace_values(case, map(evidence.received, case.current or ()), cause="")
    ids = find_ids(evidence, cases)
    classes, named_voids = split_off_voids(classes)
    voids = [*ids.voids, *named_voids]
    ids.classes -= {*voids, *draft.config.ignore_index}
    if evidence.masks and lacks_background(classes, len(ids.classes | {0})) and 0 in ids.classes:
        draft.notes.append("The masks have one class more than the class file, so class 0 is the background.")
        classes = with_background(classes)
    classes = _renumbered(draft, classes)
    fewest_classes = 2 if evidence.masks else 1
    n_classes = max(len(classes) or _class_count(draft, ids.classes), fewest_classes)
    _note_left_out(draft, cases, ids, n_classes)
    if ids.markers and not voids and _USUAL_VOID not in ids.classes and n_classes <= _USUAL_VOID:
        voids.append(_USUAL_VOID)
    settings = {"n_classes": n_classes, "ignore_index": tuple(dict.fromkeys(voids)), "classes": classes}
    return _with_colors_of_rare_levels(evidence, ids, settings)


def _class_bands(evidence: Evidence) -> int | None:
    """Return the number of channels that all the masks have, if that is too many for colors."""
    channels = {case.group.channels for case in evidence.cases}
    if len(channels) == 1 and min(channels) > _MOST_COLOR_CHANNELS:
        return channels.pop()
    return None


def _renumbered(draft: Draft, classes: Classes) -> Classes:
    """Return the classes numbered from 0. A note says if that changes their ids."""
    if list(classes) != list(range(len(classes))):
        draft.notes.append(
            f"The class file's ids are {listed(list(classes))}, and a loss needs them from 0 without gaps."
        )
    return dict(enumerate(classes.values()))


def _with_colors_of_rare_levels(evidence: Evidence, ids: Ids, settings: dict[str, Any]) -> dict[str, Any]:
    """Give each class its gray if one is so rare that a scan would otherwise take it for a slip."""
    levels = sorted(ids.classes)
    files = files_by_value(evidence.cases)
    if settings["classes"] or len(levels) < 3 or not are_levels(ids.classes) or levels[-1] >= _GRAY_LEVELS:
        return settings
    if all(files[level] > evidence.few_files for level in levels):
        return settings
    return settings | {"classes": {i: ClassInfo(None, (gray, gray, gray)) for i, gray in enumerate(levels)}}


def _note_left_out(draft: Draft, cases: list[Case], ids: Ids, n_classes: int) -> None:
    """Add notes on the values that are neither classes nor void."""
    if ids.blended:
        draft.notes.append(
            f"The values that resizing or JPEG invented in {counted(count_files(ids.blended), 'mask')} "
            "are no classes."
        )
    if ids.markers:
        draft.notes.append(
            f"Missing data is marked with {listed(ordered(ids.markers))}. A scan says what to do."
        )
    meant = {*ids.classes, *ids.voids, *ids.markers, *draft.config.ignore_index}
    values = ordered(files_by_value(cases))
    rare = [value for value in values if value not in meant and value not in range(n_classes)]
    if rare:
        example = min(label_paths(case for case in cases if rare[0] in case.unexplained))
        draft.notes.append(
            f"Rare values are left out, so a scan reports them: {listed(rare)} (as in {example})."
        )


def _class_count(draft: Draft, ids: set[int]) -> int:
    """Return the number of classes that these ids suggest. A note says if they do not run from 0."""
    highest = max(ids, default=1)
    if ids == {0, 255}:
        draft.notes.append(
            "The masks mark their foreground with 255, and a loss needs 1. A scan says what to do."
        )
        return 2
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
