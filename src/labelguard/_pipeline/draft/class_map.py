"""Infers the class map. It leaves out what looks like a defect, so that the first scan reports it."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed, spelled
from labelguard._config.command_lines import CommandLines
from labelguard._diagnose import diagnose
from labelguard._diagnose.causes.blended import has_ramp
from labelguard._diagnose.causes.color_mask import rgb_values
from labelguard._diagnose.causes.gray_as_rgb import grays
from labelguard._diagnose.evidence import Case, Evidence, files, holders, ordered, pool
from labelguard._diagnose.numbering import VOID_NAMES
from labelguard._model.config import ClassInfo
from labelguard._model.value_map import pack, unpack
from labelguard._pipeline.draft.class_files import Classes, ClassFile
from labelguard._pipeline.draft.document import Draft
from labelguard._rules import similar_names
from labelguard._survey import Survey

_VOIDS = (255, -1, -100)
_NO_COMMANDS = CommandLines((), None, {})


def infer_class_map(draft: Draft, survey: Survey, named: ClassFile | None) -> None:
    if named and named.problem:
        draft.notes.append(f"{named.path} was not used: {named.problem}.")
    classes = dict(named.classes) if named else dict(survey.config.classes)
    evidence = Evidence(survey, (), _NO_COMMANDS)
    colored = [case for case in evidence.layered if case.group.channels > 2 and not grays(case)]
    if 2 * files(colored) > files(evidence.cases) and "read_as" not in draft.given:
        inferred = _from_colors(draft, evidence, colored, classes)
    else:
        for case in evidence.layered:
            if levels := grays(case):
                evidence.flatten(case, levels, "")
        inferred = _from_values(draft, evidence, classes)
    if named and inferred.get("classes"):
        draft.notes.append(f"The classes come from {named.path}.")
    inferred = {key: value for key, value in inferred.items() if key not in draft.given}
    if draft.config.n_classes not in (None, len(inferred.get("classes", ()))):
        inferred.pop("classes", None)
    draft.config = replace(draft.config, **inferred)


def _from_colors(draft: Draft, evidence: Evidence, cases: list[Case], classes: Classes) -> dict[str, Any]:
    if not classes or not all(info.color for info in classes.values()):
        for case in cases:
            evidence.flatten(case, rgb_values(case), "")
        held = holders(cases)
        colors = [c for c in ordered(held) if held[c] > evidence.few and not evidence.is_speck(cases, [c])]
        if not 2 <= len(colors) <= 256:
            raise ScanError(
                f"the files under {draft.root} do not look like masks. Name the masks with --labels."
            )
        if rare := [spelled(unpack(int(color))) for color in ordered(held.keys() - set(colors))]:
            draft.notes.append(f"Rare colors are left out, so a scan reports them: {listed(rare)}.")
        rgb = [unpack(int(color)) for color in colors]
        classes = {i: ClassInfo(None, (red, green, blue)) for i, (red, green, blue) in enumerate(rgb)}
        draft.notes.append(
            "The masks are in color, and the order of the classes is a guess. Give them your ids."
        )
    classes = dict(enumerate(classes.values()))
    distinct = len({pack(info.color) for info in classes.values() if info.color}) == len(classes)
    return {"n_classes": len(classes), "classes": classes, "read_as": "color" if distinct else "raw"}


def _from_values(draft: Draft, evidence: Evidence, classes: Classes) -> dict[str, Any]:
    cases = [case for case in evidence.cases if case.open]
    if not cases and not classes and "n_classes" not in draft.given:
        raise ScanError(
            f"no label under {draft.root} can be read as class ids. `labelguard scan --n-classes 2` says why."
        )
    for case in cases:
        case.open = {evidence.apply(value)[0]: count for value, count in case.open.items()}
    ids = _usual_ids(evidence, cases)
    beside_classes = [case for case in cases if case.open.keys() & ids - {0, *_VOIDS}]
    steps = [high - low for low, high in pairwise(sorted(ids))]
    # In 0, 127, 255 the last is a class like the others.
    spread = bool(steps) and max(steps) - min(steps) <= 2
    voids = [v for v in _VOIDS if v in ids and not spread and any(v in case.open for case in beside_classes)]
    voids += [
        i for i in classes if (i < 0 or i >= len(classes)) and (classes[i].name or "").lower() in VOID_NAMES
    ]
    ids = {value for value in ids - {*voids, *draft.config.ignore_index} if value >= 0}
    classes = {i: info for i, info in classes.items() if i not in voids}

    if classes and list(classes) != list(range(len(classes))):
        draft.notes.append(
            f"The class file's ids are {listed(list(classes))}, and a loss needs them from 0 without gaps."
        )
        classes = dict(enumerate(classes.values()))
    count = len(classes) or _class_count(draft, ids)
    count = max(count, 2 if evidence.masks else 1)
    held = holders(cases)
    if rare := [v for v in ordered(held) if v not in ids and v not in voids and v not in range(count)]:
        example = min(
            sample.label for case in cases if rare[0] in case.open for sample, _ in case.group.members
        )
        draft.notes.append(
            f"Rare values are left out, so a scan reports them: {listed(rare)} (as in {example})."
        )
    return {"n_classes": count, "ignore_index": tuple(dict.fromkeys(voids)), "classes": classes}


def _usual_ids(evidence: Evidence, cases: list[Case]) -> set[int]:
    as_binary = replace(evidence.survey, config=replace(evidence.config, n_classes=2))
    found = diagnose(as_binary, [], _NO_COMMANDS) if evidence.masks else None
    if found and 2 * files(case for case in found.cases if case.threshold is not None) > files(cases):
        return {0, 1}
    # Invented values fill the range up to the void id. The real ones are those that stand out.
    smooth = [c for c in cases if len(c.open) > 32 and (c.facts.lossy or has_ramp(c.open, c.open))]
    pixels, held = pool(smooth), holders(set(cases) - set(smooth))
    typical = sorted(pixels.values())[len(pixels) // 2] if pixels else 0
    ids = {value for value, count in pixels.items() if isinstance(value, int) and count > 10 * typical}
    whole = {value: count for value, count in held.items() if isinstance(value, int)}
    ids |= {value for value, count in whole.items() if count > evidence.few}
    # A long tail of real classes is rare too, but it covers areas and stays close to the other ids.
    near = [value for value in whole.keys() - ids if 0 <= value <= 3 * len(whole)]
    tail = [value for value in near if not evidence.is_speck(cases, [value])]
    return ids | {value for value in tail if whole[value] >= 3 or len(tail) >= 3}


def _class_count(draft: Draft, ids: set[int]) -> int:
    top = max(ids, default=1)
    if ids == set(range(1, top + 1)) and top > 1:
        draft.notes.append(f"The ids run from 1 to {top}, and a loss counts from 0. A scan says what to do.")
        return top
    if top >= 2 * len(ids) and top > 1 and (len(ids) < 16 or top > 4 * len(ids)):
        draft.notes.append(
            f"The labels hold {listed(sorted(ids), 8)}, and a loss needs ids without gaps. A scan says what "
            f"to do."
        )
        return len(ids)
    if missing := sorted(set(range(top)) - ids):
        draft.notes.append(
            f"No label, or hardly any, holds {listed(missing)}. Check that there are {top + 1} classes."
        )
    return top + 1


def leave_out_slips(draft: Draft, survey: Survey) -> None:
    """Of the names in VOC files, those that are nearly a more common one."""
    slips = {name for problem in similar_names.check(survey) for name in problem.offenders}
    if slips:
        classes = dict(enumerate(info for info in draft.config.classes.values() if info.name not in slips))
        draft.config = replace(draft.config, n_classes=len(classes), classes=classes)
        draft.notes.append(
            f"Names that look misspelled are left out, so a scan reports them: {listed(sorted(slips))}."
        )
    elif len(draft.config.classes) != draft.config.n_classes:
        # Raw category ids have gaps, and the file goes on naming them.
        draft.config = replace(draft.config, classes={})
