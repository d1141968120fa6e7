"""Renumberings: ids that count from 1, are spread out, or were stretched."""

import math
from collections.abc import Iterator, Sequence

from labelguard._base.wording import listed
from labelguard._formats.class_files import VOID_NAMES
from labelguard._meaning.areas import FIRST_LOOK, areas_in, some_masks
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import (
    Numbering,
    Rank,
    check,
    duplicate_grays,
    has_one_numbering,
    moves,
    usual_values,
)
from labelguard._meaning.numbering.vetting import LEAST_EXPECTED, lack_a_common_value
from labelguard._meaning.parts import (
    Part,
    are_levels,
    count_files,
    files_by_value,
    holds_grays,
    illegal_values,
    larger_than_specks,
    ordered,
    room_for_ids,
)
from labelguard._model.choices import Assumption, Choice
from labelguard._model.levels import ROUNDING, WHITE
from labelguard._model.value_map import Value

_MOST_PRINTED = 40
_MOST_IDS = 0.75
"""With this share of the ids in the masks, it is no chance that 0 is not among them."""
_OUTLINE = 0.1
"""Where 255 outlines the objects, they touch their background along less than this share of its borders."""

_Table = dict[Value, Value]


def _shift_table(reading: Interpretation) -> _Table:
    # A void id right after the classes has moved up with them.
    count = reading.n_classes + (reading.n_classes in reading.config.ignore_index)
    return {class_id + 1: class_id for class_id in range(count)}


def in_order(reading: Interpretation, values: set[Value]) -> _Table:
    """Return a table from these values, in order, to the classes, or nothing unless there is one for each."""
    ignored = values.intersection(reading.config.ignore_index)
    ids = ordered(values - ignored)
    classes = reading.config.trained_classes()
    fewest = 2 if reading.of_masks else 1
    if len(ids) < fewest or len(ids) != len(classes) or isinstance(ids[-1], str) or float(ids[0]) < 0:
        return {}
    # An ignored value among the ids may be one of them, moved there by the same mistake.
    if any(float(ids[0]) < float(value) < float(ids[-1]) for value in ignored):
        return {}
    return dict(zip(ids, classes))


def by_map(condition: str, table: _Table) -> list[Choice]:
    return [Choice(condition, moves(table))] if len(table) <= _MOST_PRINTED else []


def one_based(reading: Interpretation) -> Iterator[Numbering]:
    config, table = reading.config, _shift_table(reading)
    highest = len(table)
    parts = [part for part in reading.faulty if highest in part.illegal]
    if not parts or not _count_from_one(reading, parts, table):
        return
    message = (
        f"The ids count from 1: 0 never occurs, and the highest is {highest}. "
        f"Training fails on {highest}, and every other id means the wrong class."
    )
    held = files_by_value(reading.parts)
    shift = {old: new for old, new in table.items() if old in held}
    choices = by_map("If they do, subtract 1", shift)
    found = Numbering("one-based", parts, message, choices, table, "Subtract 1 from every id")
    first_class = config.class_name(0).strip("_").lower()
    if first_class in VOID_NAMES or (first_class == "background" and not reading.of_masks):
        found.objection = f"class 0 is named {config.class_name(0)}"
    elif reading.of_masks and (1 not in held or len(shift) < _MOST_IDS * highest):
        found.objection = f"few of the ids occur, and {highest} may be void"
        choices.append(check(f"If {highest} is void", ignore_index=[*config.ignore_index, highest]))
    choices.append(
        check(f"If the model has {highest + 1} classes, and class 0 never occurs", n_classes=highest + 1)
    )
    if reading.of_masks and highest == reading.n_classes:
        found.of_the_loader = [check("or, if your loader does that", reduce_zero_label=True)]
    elif config.traits.classes_by == "category":
        found.of_the_loader = [check("or, if your trainer renumbers them", category_ids="contiguous")]
    yield found


def _count_from_one(reading: Interpretation, parts: Sequence[Part], table: _Table) -> bool:
    """True if the whole dataset follows the shift table. `parts` are those that hold its highest id."""
    held = files_by_value(reading.parts).keys()
    ids = usual_values(reading) - (set(reading.config.ignore_index) - table.keys())
    if not has_one_numbering(reading) or 0 in held or not ids <= table.keys():
        return False
    # In only a few files, the highest id counts only if it is no speck and every other id occurs too.
    if count_files(parts) <= reading.few_files:
        return table.keys() <= larger_than_specks(reading.parts)
    return len(table.keys() & held) >= min(2, len(table))


def id_gaps(reading: Interpretation) -> Iterator[Numbering]:
    if not reading.faulty or not has_one_numbering(reading):
        return
    roundings = duplicate_grays(reading.parts)
    values = usual_values(reading) - roundings.keys()
    sizable = larger_than_specks(reading.parts) - roundings.keys()
    strays = _legal_strays(reading, values)
    # A gray of its own is a class however rare it is, if the config has room for it.
    with_rare = in_order(reading, (values | sizable) - strays)
    table = (
        in_order(reading, values - (strays - sizable))
        or in_order(reading, values - strays)
        or (with_rare if are_levels(with_rare) else {})
    )
    ids = list(table)
    table |= {rarer: table[commoner] for rarer, commoner in roundings.items() if commoner in table}
    parts = [part for part in reading.faulty if not part.illegal.isdisjoint(table)]
    illegal = illegal_values(parts) & table.keys()
    if illegal.isdisjoint(sizable) or table.keys() <= _shift_table(reading).keys():
        return
    numbers = f"{len(ids)} classes {listed(ids, 8)}, not 0 to {len(ids) - 1}"
    if len(ids) == 1:
        numbers = f"one class {ids[0]}, not 0"
    message = f"The {reading.noun}s number their {numbers}. Training fails on {listed(ordered(illegal))}."
    choices = by_map("If each is a class, in the order of yours", table)
    found = Numbering("id-gaps", parts, message, choices, table, "Renumber them in their order")
    found.strays = strays - table.keys()
    found.objection = _objection_to_order(reading, ids)
    found.of_the_loader = _without_renumbering(parts, table)
    if not found.objection and WHITE in reading.config.ignore_index:
        _object_to_other_void_marks(reading, found, ids, has_white=WHITE in values)
    if not found.objection and ids[-1] == WHITE and _is_an_outline(reading, parts):
        found.objection = "255 only outlines the objects, as void often does"
        settings = {"n_classes": len(ids) - 1, "ignore_index": WHITE}
        choices += [] if reading.config.classes else [Choice("If 255 is void", settings=settings)]
    yield found


def _object_to_other_void_marks(
    reading: Interpretation, found: Numbering, ids: Sequence[Value], *, has_white: bool
) -> None:
    """Object where the config ignores 255, and the masks may well mark void in another way."""
    if has_white and ids[1:] and are_levels([*ids, WHITE]):
        found.objection = "255 is ignored, but looks like one more gray level of a class"
        if len(ids) == 2:
            found.choices.append(Choice(f"If {ids[1]} is void", {ids[1]: WHITE, WHITE: 1}))
    elif not has_white and reading.of_masks and (ids[0], ids[-1]) == (0, reading.n_classes):
        found.objection = "255 never occurs, so 0 may be the void of ids that count from 1"
        found.choices.append(check("If it is, and the loader shifts the rest", reduce_zero_label=True))


def _without_renumbering(parts: Sequence[Part], table: _Table) -> list[Choice]:
    """Return the configs under which labels with these gaps are right as they are."""
    ids = [value for value in table if isinstance(value, int)]
    if len(ids) < len(table) or any(part.steps for part in parts):
        return []
    choices = [check("or, if your loader does that", remap=table)] if len(ids) <= _MOST_PRINTED else []
    if ids[-1] < room_for_ids(len(ids)):
        condition = f"or, if there are {ids[-1] + 1} classes, of which some never occur"
        choices.append(check(condition, n_classes=ids[-1] + 1))
    return choices


def _legal_strays(reading: Interpretation, usual: set[Value]) -> set[Value]:
    """Return the values that are legal by chance: a few masks hold them beside the classes' grays."""
    files, in_sound = files_by_value(reading.parts), files_by_value(reading.sound)
    rare = {
        value
        for value in usual - {0, *reading.config.ignore_index}
        if reading.is_legal(value) and files[value] <= reading.few_files and value not in in_sound
    }
    return rare if reading.of_masks and are_levels(usual - rare) else set()


def _objection_to_order(reading: Interpretation, ids: Sequence[Value]) -> str | None:
    if reading.config.preset and reading.config.classes:
        return f"the preset {reading.config.preset} gives the ids other meanings"
    has_low_ids = any(one != 0 and reading.is_legal(one) for one in ids)
    if ids[-1] == WHITE and has_low_ids and room_for_ids(len(ids)) < WHITE:
        return "255 is far above the ids, and may be void or a second value for a class"
    has_own_names = any(facts.categories for _, facts in reading.survey.object_labels)
    if not reading.of_masks and reading.config.names() and not has_own_names:
        risk = "be in another order" if ids[1:] else "mean another class by it"
        return f"they come from another list of classes, which may {risk}"
    whole = [one for one in ids if isinstance(one, int)]
    step = math.gcd(*whole)
    lacks_steps = whole == ids and step > 1 and step * (len(ids) - 1) < whole[-1] - whole[0]
    if lacks_steps and whole[-1] < step * room_for_ids(len(ids)):
        return f"the ids go in steps of {step}, and some steps are missing"
    return None


def _is_an_outline(reading: Interpretation, parts: Sequence[Part]) -> bool:
    with_white = [part for part in parts if WHITE in part.unexplained and not part.is_soft]
    # An outline lies around something.
    if 2 * count_files(part for part in with_white if len(part.unexplained) > 2) <= count_files(with_white):
        return False
    measured = areas_in(reading.survey, some_masks(with_white, FIRST_LOOK))
    borders = [facts.borders for facts in measured.values()]
    return sum(others for _, others in borders) < _OUTLINE * sum(white for white, _ in borders)


def own_maximum(reading: Interpretation) -> Iterator[Numbering]:
    """Each mask was stretched until its own highest id became 255, as `imsave` does."""
    marked = [part for part in reading.parts if part.unexplained.keys() - {0}]
    if not reading.of_masks or reading.n_classes < 3 or not has_one_numbering(reading) or not reading.faulty:
        return
    tops = {part: _fewest_steps(part, reading.n_classes) for part in marked}
    short = [part for part, top in tops.items() if top < reading.n_classes - 1]
    if not short or 0 in tops.values() or Assumption.ONE_SCALE in reading.assumed:
        return
    tables = {
        part: {value: round(float(value) * top / WHITE) for value in part.values.values()}
        for part, top in tops.items()
    }
    message = (
        f"{reading.subject(short)} 255 and fewer grays than there are classes, and no mask lacks 255. If "
        "each was stretched to its own maximum, 255 means a different class in these masks."
    )
    choices = [Choice("If 255 is the lowest class that fits each mask", flags=[Assumption.OWN_MAXIMUM.flag])]
    if in_order(reading, usual_values(reading)):
        # Under one scale, about as many masks would lack the last class as lack another.
        if count_files(short) < LEAST_EXPECTED and Assumption.OWN_MAXIMUM not in reading.assumed:
            return
        choices.append(Choice("If 255 is the last class in all", flags=[Assumption.ONE_SCALE.flag]))
    found = Numbering("own-maximum", short, message, choices, {}, "Undo the stretching", own_tables=tables)
    if Assumption.OWN_MAXIMUM in reading.assumed:
        found.rank = Rank.DECLARED
    elif len(usual_values(reading)) > 2:
        found.rank, found.objection = Rank.DECLARED, "a mask does not show which classes it lacks"
    else:
        return
    yield found


def _fewest_steps(part: Part, n_classes: int) -> int:
    """Return the lowest id that gives a mask's grays if it is stretched to 255, or 0 if none does."""
    grays = [float(value) for value in part.unexplained]
    if not abs(max(grays) - WHITE) <= ROUNDING or not all(0 <= gray <= WHITE for gray in grays):
        return 0
    for top in range(1, n_classes):
        if all(abs(gray - round(gray * top / WHITE) * WHITE / top) <= ROUNDING for gray in grays):
            return top
    return 0


def partly_renumbered(reading: Interpretation) -> Iterator[Numbering]:
    """Some labels count from 1 or leave gaps, unlike the others. Which legal ones do too cannot be told."""
    faulty, sound = reading.faulty, reading.sound
    if not reading.loader_keeps_values or not faulty or any(part.decided for part in faulty):
        return
    is_apart = reading.is_numbered or (sound and all(map(holds_grays, faulty)))
    files = files_by_value(faulty)
    table = _shift_table(reading)
    cause, how = "one-based", "<counts its|count their> ids from 1"
    if not files.keys() <= {*table, *reading.config.ignore_index}:
        # A few labels have as many values as there are classes by mere chance.
        table = in_order(reading, set(files)) if is_apart or count_files(faulty) > reading.few_files else {}
        cause, how = "id-gaps", f"<numbers|number> the classes {listed(list(table), 8)}"
    if not table or not (is_apart or lack_a_common_value(faulty, sound)):
        return
    message = (
        f"{reading.subject(faulty, how)}, unlike the others. Training fails on them, "
        f"and more {reading.noun}s from the same source may be legal but wrong."
    )
    choices = [Choice("If only these do", flags=[Assumption.OWN_NUMBERING.flag])]
    if cause == "one-based":
        choices.append(check(f"If {len(table)} is a further class", n_classes=len(table) + 1))
    advice = "Or put all of that source's labels in a folder of their own, and run `labelguard fix` on it."
    if reading.config.from_shards:
        advice = "Find the rows from that source, and renumber them with `Dataset.map`."
    rank = Rank.DECLARED if Assumption.OWN_NUMBERING in reading.assumed else Rank.POSSIBLE
    yield Numbering(
        cause, faulty, message, choices, table, "Renumber them", rank, applies_to=set(faulty), advice=advice
    )
