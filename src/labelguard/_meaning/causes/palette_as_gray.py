"""The values are the brightness of class colors, after a conversion to gray by the loader or before it."""

from collections.abc import Callable, Iterator

from labelguard._base.wording import counted, listed
from labelguard._meaning.advice import CRASH, by_fix, by_setting, subject
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    illegal_values,
    make_cause,
    ordered,
    pixels_by_value,
)
from labelguard._meaning.numbering import Partition, partition_by
from labelguard._meaning.palettes import declared_colors, voc_colors
from labelguard._model.results import Cause
from labelguard._model.value_map import Value, unpack
from labelguard._rasters.decoders import libpng_gray, pillow_gray
from labelguard._survey.groups import gray_levels

_MAX_CHANCE = 0.1
"""The highest accepted probability that arbitrary values would match the colors' grays as well."""

_ClassesByGray = dict[Value, set[int]]


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks or not evidence.faulty or evidence.config.read_as == "color":
        return
    yield from _converted_by_loader(evidence)
    declares_colors = bool(evidence.config.colors())
    if declares_colors and (colors := declared_colors(evidence)):
        yield from _stored_as_gray(evidence, colors, trusted=True)
    # Masks in black and white were not drawn in VOC's colors.
    if not any("binary-255" in case.repairs or case.threshold is not None for case in evidence.cases):
        yield from _stored_as_gray(evidence, voc_colors(evidence), trusted=not declares_colors)


def _converted_by_loader(evidence: Evidence) -> Iterator[Cause]:
    """Yield the cause for masks that are stored in color, and that `read_as` turns gray."""
    cases = [case for case in evidence.faulty if case.facts.decoded and _has_class_colors(evidence, case)]
    if not cases:
        return
    if any(case.facts.palette for case in cases):
        action = "Load masks with `np.array(Image.open(path))`, and check with"
    else:
        action = "Convert the colors to ids. To see how, check them as stored"
    examples = listed(ordered(illegal_values(cases)), 4)
    message = (
        f"{subject(evidence, cases, '<is|are>')} in color, and reading them as {evidence.config.read_as} "
        f"gives the colors' brightness ({examples}) in place of class ids. {CRASH}"
    )
    advice = by_setting(evidence, action, read_as="raw")
    advice = advice or ["The trainer's loader reads gray, so save each mask's indices as a gray picture."]
    yield make_cause("palette-as-gray", cases, message, advice)
    evidence.set_aside(cases)


def _has_class_colors(evidence: Evidence, case: Case) -> bool:
    """True if the mask has a palette with legal indices, or no more colors than the classes and void."""
    if case.facts.palette:
        return all(evidence.is_legal(index) or index == 255 for index in case.group.stored)
    is_colored = case.group.channels > 2 and not gray_levels(case.group)
    return is_colored and len(case.group.stored) <= evidence.n_classes + 1


def _stored_as_gray(evidence: Evidence, colors: dict[int, int], *, trusted: bool) -> Iterator[Cause]:
    """Yield the cause for masks that store the grays of these colors. Only trusted colors are repaired."""
    classes_by_gray = _best_classes_by_gray(evidence, colors)
    table = _lowest_classes(classes_by_gray)
    partition = partition_by(evidence, table)
    suspects = partition.suspects
    levels = pixels_by_value(suspects).keys() & table.keys()
    chance = (len(table) / 256) ** len(levels - {0})
    if chance > _MAX_CHANCE or _count_counterexamples(evidence, suspects) > count_files(suspects) / 4:
        return

    examples = listed(ordered(illegal_values(suspects) & levels), 4)
    message = (
        f"{subject(evidence, suspects)} the brightness of class colors ({examples}), "
        f"as after a conversion to gray. {CRASH}"
    )
    affected = list(suspects)
    if not partition.converted:
        affected += partition.ambiguous
    if objection := _objection(partition, affected, classes_by_gray, trusted=trusted):
        advice = [
            f"Export the masks again without converting them to gray. `fix` cannot undo it: {objection}."
        ]
        evidence.set_aside(affected)
    else:
        advice = by_fix(evidence, "Turn each gray back into its class")
        evidence.repair(affected, table, "palette-as-gray")
    yield make_cause("palette-as-gray", suspects, message, advice)


def _best_classes_by_gray(evidence: Evidence, colors: dict[int, int]) -> _ClassesByGray:
    """Return the classes that each gray may stand for, by the gray formula that fits the most files."""
    readings = [_classes_by_gray(colors, formula) for formula in (pillow_gray, libpng_gray)]
    scores = [count_files(partition_by(evidence, _lowest_classes(reading)).suspects) for reading in readings]
    # Where Pillow's gray and OpenCV's fit equally well, a level may mean what either says.
    merged: _ClassesByGray = {}
    for reading, score in zip(readings, scores):
        if score == max(scores):
            for level, classes in reading.items():
                merged.setdefault(level, set()).update(classes)
    return merged


def _classes_by_gray(colors: dict[int, int], formula: Callable[..., int]) -> _ClassesByGray:
    classes: _ClassesByGray = {}
    for color, class_id in colors.items():
        level = formula(*unpack(color))
        classes.setdefault(level, set()).add(class_id)
    return classes


def _lowest_classes(classes_by_gray: _ClassesByGray) -> dict[Value, int]:
    """Return a table from each gray to the lowest of its classes."""
    return {level: min(classes) for level, classes in classes_by_gray.items()}


def _count_counterexamples(evidence: Evidence, suspects: list[Case]) -> int:
    """Count the faulty files that do not fit the grays, though most of their illegal values are suspects'."""
    illegal = illegal_values(suspects)
    fitting = set(suspects)
    others = [case for case in evidence.faulty if case not in fitting]
    return count_files(case for case in others if len(case.illegal & illegal) > len(case.illegal) / 2)


def _objection(
    partition: Partition, affected: list[Case], classes_by_gray: _ClassesByGray, *, trusted: bool
) -> str | None:
    """Return why the grays cannot be turned back into classes, or None."""
    for level in ordered(pixels_by_value(affected)):
        classes = classes_by_gray.get(level, set())
        if len(classes) > 1:
            return f"the gray {level} fits the classes {listed(sorted(classes))}"
    if partition.converted and partition.ambiguous:
        return f"{counted(count_files(partition.ambiguous), 'legal mask')} may hold either grays or ids"
    if not trusted:
        return "the grays are those of PASCAL VOC's colors, and `classes` declares others"
    return None
