"""Values that are the brightness of class colors, after a conversion to gray by the loader or before it."""

from collections import defaultdict
from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._meaning.color_tables import declared_colors, voc_colors
from labelguard._meaning.interpretation import CRASH, Interpretation
from labelguard._meaning.numbering.readings import Numbering, Rank, check, moves
from labelguard._meaning.numbering.tables import partition_by
from labelguard._meaning.parts import Part, count_files, illegal_values, ordered, pixels_by_value
from labelguard._model.choices import Choice
from labelguard._model.levels import WHITE
from labelguard._model.value_map import Value, unpack
from labelguard._rasters.decoders import libpng_gray, pillow_gray
from labelguard._survey.groups import gray_levels

_MOST_CHANCE = 0.1
"""The highest accepted probability that arbitrary values would match the colors' grays as well."""


def converted_by_the_loader(reading: Interpretation) -> Iterator[Numbering]:
    """Masks that are stored in color, and that `read_as` turns gray."""
    parts = [part for part in reading.faulty if part.facts.decoded and _has_class_colors(reading, part)]
    if not parts or reading.config.read_as == "color":
        return
    action = "Convert the colors to ids. To see how, check them as stored"
    if any(part.facts.palette for part in parts):
        action = "Load masks with `np.array(Image.open(path))`, and check with"
    illegal = ordered(illegal_values(parts))
    message = (
        f"{reading.subject(parts, '<is|are>')} in color, and reading them as {reading.config.read_as} "
        f"gives the colors' brightness ({listed(illegal, 4)}) in place of class ids. {CRASH}"
    )
    advice = "Or save each mask's ids as a gray picture."
    yield Numbering(
        "palette-as-gray", parts, message, [check(action, read_as="raw")], explains=illegal, advice=advice
    )


def _has_class_colors(reading: Interpretation, part: Part) -> bool:
    """True if the mask has a palette with legal indices, or no more colors than the classes and void."""
    if part.facts.palette:
        return all(reading.is_legal(index) or index == WHITE for index in part.group.stored)
    is_colored = part.group.channels > 2 and not gray_levels(part.group)
    return is_colored and len(part.group.stored) <= reading.n_classes + 1


def of_class_colors(reading: Interpretation) -> Iterator[Numbering]:
    """Masks that store the grays of the declared colors, or of PASCAL VOC's."""
    if not reading.of_masks or not reading.faulty or reading.config.read_as == "color":
        return
    declared = declared_colors(reading)
    if found := _stored_as_gray(reading, declared):
        # With two classes, white on black is as likely, whatever colors show them.
        found.rank = Rank.DECLARED if reading.n_classes > 2 else Rank.USUAL
        yield found
    elif found := _stored_as_gray(reading, voc_colors(reading)):
        if declared:
            found.objection = "the grays are those of PASCAL VOC's colors, and `classes` declares others"
        yield found


def _stored_as_gray(reading: Interpretation, colors: dict[int, int]) -> Numbering | None:
    classes_by_gray = _classes_by_gray(reading, colors)
    table: dict[Value, Value] = {gray: min(classes) for gray, classes in classes_by_gray.items()}
    suspects, ambiguous, converted = partition_by(reading, table)
    levels = pixels_by_value(suspects).keys() & table.keys()
    is_chance = (len(table) / 256) ** len(levels - {0}) > _MOST_CHANCE
    if is_chance or 2 * count_files(suspects) <= count_files(reading.faulty):
        return None
    message = (
        f"{reading.subject(suspects)} the brightness of class colors "
        f"({listed(ordered(illegal_values(suspects) & levels), 4)}), as after a conversion to gray. {CRASH}"
    )
    affected = suspects if converted else suspects + ambiguous
    held = {gray: table[gray] for gray in ordered(pixels_by_value(affected)) if gray in table}
    choices = [Choice("If each gray is the lowest class that fits it", moves(held))]
    found = Numbering(
        "palette-as-gray", suspects, message, choices, table, "Turn each gray back into its class"
    )
    found.applies_to = set(affected)
    if shared := next((gray for gray in held if len(classes_by_gray[gray]) > 1), None):
        found.objection = f"the gray {shared} fits the classes {listed(sorted(classes_by_gray[shared]))}"
    elif converted and ambiguous:
        found.objection = f"{counted(count_files(ambiguous), 'legal mask')} may hold either grays or ids"
    return found


def _classes_by_gray(reading: Interpretation, colors: dict[int, int]) -> dict[Value, set[int]]:
    """Return the classes that each gray may stand for, by the formulas that fit the most files."""
    formulas = (pillow_gray, libpng_gray)
    tables = [{formula(*unpack(color)): new for color, new in colors.items()} for formula in formulas]
    scores = [count_files(partition_by(reading, table).suspects) for table in tables]
    classes: dict[Value, set[int]] = defaultdict(set)
    for formula, score in zip(formulas, scores):
        for color, class_id in colors.items() if score == max(scores) else ():
            classes[formula(*unpack(color))].add(class_id)
    return dict(classes)
