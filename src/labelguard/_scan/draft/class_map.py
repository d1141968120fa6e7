"""Puts the classes that the values suggest into a draft, with the names and colors of a class file."""

from dataclasses import replace
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, listed, spelled
from labelguard._formats.class_files import (
    Classes,
    ClassFile,
    lacks_background,
    split_off_voids,
    with_background,
)
from labelguard._meaning import without_a_class_map
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.instances import may_number_objects
from labelguard._meaning.parts import count_files, files_by_value, label_paths, ordered
from labelguard._meaning.proposal import (
    MOST_COLORS,
    Ids,
    in_order_of,
    is_in_color,
    proposed_colors,
    proposed_ids,
    usual_indices,
)
from labelguard._model.config import ClassInfo, Color
from labelguard._model.levels import WHITE
from labelguard._model.value_map import pack, unpack
from labelguard._rules import similar_names
from labelguard._scan.draft.document import Draft
from labelguard._survey import Survey

_MOST_COLOR_CHANNELS = 4


def infer_class_map(draft: Draft, survey: Survey, class_file: ClassFile | None) -> None:
    """Put the inferred class settings into the draft, except those that the user gave."""
    classes = dict(class_file.classes if class_file and class_file.classes else survey.config.classes)
    reading = without_a_class_map(survey)
    _note_what_is_no_class(draft, reading)
    if not classes and may_number_objects(reading):
        draft.caveats.append(
            "The masks count from 1 without a gap, so they may be instance masks. If they are, pass "
            "`--label-format instances`."
        )
    if is_in_color(reading) and not ("read_as" in draft.given and survey.config.read_as != "color"):
        if class_file and class_file.problem and class_file.has_colors:
            raise ScanError(
                f"{class_file.path} gives the colors of these masks their ids, but {class_file.problem}. "
                "Correct it, and run `labelguard init` again."
            )
        inferred = _from_colors(draft, reading, list(classes.values()))
    else:
        inferred = _from_ids(draft, reading, classes)
    inferred = {key: value for key, value in inferred.items() if key not in draft.given}
    if draft.config.n_classes not in (None, len(inferred.get("classes", ()))):
        inferred.pop("classes", None)
    if class_file and "classes" not in draft.given:
        draft.notes.append(_origin_note(class_file, inferred.get("classes", {})))
    draft.config = replace(draft.config, **inferred)


def _note_what_is_no_class(draft: Draft, reading: Interpretation) -> None:
    draft.caveats += [one.message for one in reading.diagnoses if one.cause == "stray"]
    if soft := count_files(part for part in reading.parts if part.is_soft):
        draft.caveats.append(
            f"The values that resizing or JPEG invented in {counted(soft, 'mask')} are not counted as "
            "classes."
        )


def _origin_note(class_file: ClassFile, classes: Classes) -> str:
    """Return the sentence that says whether the class file was used."""
    if class_file.problem:
        return f"{class_file.path} was not used: {class_file.problem}."
    if any(info.name for info in classes.values()):
        return f"The classes come from {class_file.path}."
    return f"{class_file.path} was not used: it does not say which of these classes is which."


def _cannot_tell(draft: Draft, reading: Interpretation) -> ScanError:
    if any(part.is_soft for part in reading.parts):
        return ScanError(
            f"the shapes in the masks under {draft.root} are too thin or too faint to show their classes. "
            "Give --n-classes, or a config with each class's color."
        )
    if reading.diagnoses or is_in_color(reading):
        return ScanError(
            f"the files under {draft.root} do not look like masks. Name the masks with --labels."
        )
    return ScanError(
        f"no label under {draft.root} can be read as class ids. `labelguard scan --n-classes 2` says why."
    )


def _from_colors(draft: Draft, reading: Interpretation, known: list[ClassInfo]) -> dict[str, Any]:
    """Return the settings for masks in color. The known classes are used only if each has a color."""
    is_known = known and all(info.color for info in known)
    infos, voids = _in_palette_order(reading, known) if is_known else _unnamed_classes(draft, reading)
    if reading.config.read_as != "color":
        draft.notes.append(
            "A loader needs ids, and `labelguard fix` turns the colors into them. Only if your loader looks "
            "the colors up itself, add `read_as: color`."
        )
    settings: dict[str, Any] = {"n_classes": len(infos), "classes": dict(enumerate(infos))}
    if voids:
        settings |= {"ignore_index": (WHITE,), "ignore_colors": tuple(map(_as_color, voids))}
    return settings


def _in_palette_order(reading: Interpretation, known: list[ClassInfo]) -> tuple[list[ClassInfo], list[int]]:
    """Return the classes at the indices that the palettes give their colors, and the colors of void."""
    by_color = {pack(info.color): info for info in known if info.color}
    # Where palettes disagree, a class file knows better than the majority.
    if reading.survey.palette_conflicts or len(by_color) < len(known):
        return known, []
    indices = usual_indices(reading)
    voids = [color for color in by_color if indices.get(color) == WHITE]
    colors = in_order_of([color for color in by_color if color not in voids], indices)
    return [by_color[color] for color in colors], voids


def _unnamed_classes(draft: Draft, reading: Interpretation) -> tuple[list[ClassInfo], list[int]]:
    colors, voids = proposed_colors(reading)
    if not 2 <= len(colors) <= MOST_COLORS:
        raise _cannot_tell(draft, reading)
    if reading.survey.palette_conflicts or not usual_indices(reading).keys() >= set(colors):
        draft.notes.append(
            "The masks are in color, and the order of the classes is a guess. Give them your ids."
        )
    held = files_by_value(part for part in reading.parts if part.in_color)
    if rare := sorted(map(int, held.keys() - {*colors, *voids})):
        examples = listed([spelled(unpack(color)) for color in rare])
        draft.caveats.append(f"Rare colors are left out, so a scan reports them: {examples}.")
    return [ClassInfo(None, _as_color(color)) for color in colors], voids


def _as_color(packed: int) -> Color:
    red, green, blue = unpack(packed)
    return red, green, blue


def _from_ids(draft: Draft, reading: Interpretation, classes: Classes) -> dict[str, Any]:
    """Return the settings for labels that hold ids or grays."""
    parts = [part for part in reading.parts if part.values and not part.is_left]
    ids = proposed_ids(reading)
    is_unknown = not parts or (len(ids.classes) < 2 and any(part.is_soft for part in parts))
    if is_unknown and not classes and "n_classes" not in draft.given:
        return _from_bands(draft, reading)
    classes, named_voids = split_off_voids(classes)
    ids = ids._replace(classes=[value for value in ids.classes if value not in named_voids])
    classes = _numbered(draft, classes, ids if reading.of_masks else None)
    n_classes = max(len(classes) or ids.n_classes, 2 if reading.of_masks else 1)
    _note_what_differs(draft, reading, ids, n_classes)
    voids = [*ids.voids, *named_voids]
    if ids.markers and not voids and WHITE not in ids.classes and n_classes <= WHITE:
        voids.append(WHITE)
    return {"n_classes": n_classes, "ignore_index": tuple(dict.fromkeys(voids)), "classes": classes}


def _from_bands(draft: Draft, reading: Interpretation) -> dict[str, Any]:
    """Return the settings for masks that all have one number of channels, too many for colors."""
    channels, *others = {part.group.channels for part in reading.parts} or {0}
    if others or channels <= _MOST_COLOR_CHANNELS:
        raise _cannot_tell(draft, reading)
    draft.caveats.append(f"The masks have {channels} bands, and each is taken for a class.")
    return {"n_classes": channels, "ignore_index": (), "classes": {}}


def _numbered(draft: Draft, classes: Classes, of_masks: Ids | None) -> Classes:
    """Return a class file's classes numbered from 0. A note says if that changes their ids."""
    if of_masks and 0 in of_masks.classes and lacks_background(classes, len(of_masks.classes)):
        draft.notes.append("The masks have one class more than the class file, so class 0 is the background.")
        return with_background(classes)
    if list(classes) != list(range(len(classes))):
        draft.notes.append(
            f"The class file's ids are {listed(list(classes))}, and a loss needs them from 0 without gaps."
        )
    return dict(enumerate(classes.values()))


def _note_what_differs(draft: Draft, reading: Interpretation, ids: Ids, n_classes: int) -> None:
    """Add notes on the values that are not simply the drafted classes."""
    if any(value not in range(n_classes) for value in ids.classes):
        draft.notes.append(
            f"The labels hold {listed(ids.classes, 8)}, and a loss needs ids from 0 without gaps. "
            "A scan says what to do."
        )
    elif missing := [class_id for class_id in range(ids.n_classes) if class_id not in ids.classes]:
        draft.caveats.append(
            f"Few or no labels hold {listed(missing)}. Check that there are {n_classes} classes."
        )
    if ids.markers:
        draft.notes.append(
            f"Missing data is marked with {listed(ordered(ids.markers))}. A scan says what to do."
        )
    parts = [part for part in reading.parts if not part.in_color]
    meant = {*ids.classes, *ids.voids, *ids.markers, *draft.config.ignore_index, *range(n_classes)}
    if rare := ordered(files_by_value(parts).keys() - meant):
        example = min(label_paths(part for part in parts if rare[0] in part.unexplained))
        draft.caveats.append(
            f"Rare values are left out, so a scan reports them: {listed(rare)} (as in {example})."
        )


def leave_out_misspelled_names(draft: Draft, survey: Survey) -> None:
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
