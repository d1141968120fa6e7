"""Illegal values that no renumbering explains: the config is wrong, an export is, or a few labels are."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from labelguard._base.wording import inflected, listed
from labelguard._meaning.areas import FIRST_LOOK, areas_in, filling_areas, some_masks
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import Numbering, Rank, check, moves, usual_values
from labelguard._meaning.numbering.vetting import LEAST_EXPECTED, lack_a_common_value
from labelguard._meaning.parts import (
    Part,
    count_files,
    files_by_value,
    illegal_values,
    larger_than_specks,
    looks_white,
    ordered,
)
from labelguard._meaning.proposal import proposed_ids
from labelguard._model.choices import Choice
from labelguard._model.levels import ROUNDING, SAME_LEVEL, WHITE
from labelguard._model.value_map import Value

_MOST_MAPPED = 12


def blank(reading: Interpretation) -> Iterator[Numbering]:
    parts = reading.faulty
    values = list(illegal_values(parts))
    is_one_value = len(values) == 1 and all(len(part.group.stored) == 1 for part in parts)
    if reading.of_masks and reading.survey.dataset.whole and is_one_value and parts == reading.parts:
        message = f"{reading.subject(parts)} nothing but {values[0]}. A blank mask cannot be repaired."
        advice = (
            "Export the masks again, with the layer that holds the labels turned on, and look at one of them."
        )
        yield Numbering("blank", parts, message, [], explains=values, advice=advice)


def foreign_split(reading: Interpretation) -> Iterator[Numbering]:
    """The illegal ids occur in some splits only, which points to an export with another class list."""
    parts = reading.faulty
    illegal = ordered(illegal_values(parts))
    faulty, sound = (
        Counter(one.split for part in its for one in part.group.members.samples)
        for its in (parts, reading.sound)
    )
    clean = [split for split in sound if split not in faulty and not reading.config.is_unlabeled(split)]
    if not clean or None in (*faulty, *clean) or faulty.total() < 2:
        return
    rate = faulty.total() / sum(faulty[split] + sound[split] for split in faulty)
    is_widespread = rate == 1 or faulty.total() > reading.few_files
    # At that rate, the clean splits should have had some too.
    expected = rate * sum(sound[split] for split in clean)
    if is_widespread and expected >= LEAST_EXPECTED and not larger_than_specks(parts).isdisjoint(illegal):
        message = (
            f"The illegal values ({listed(illegal)}) occur only in {listed(sorted(map(str, faulty)))}, and "
            f"never in {listed(sorted(map(str, clean)))}. That points to another export, with another class "
            "list, so the legal ids there may mean other classes too. Training or evaluation fails when it "
            "gets there."
        )
        advice = "Export all the splits again with one class list."
        yield Numbering("foreign-split", parts, message, [], explains=illegal, advice=advice)


def more_classes(reading: Interpretation) -> Iterator[Numbering]:
    """Ids run without gaps from 0 past the limit, in many files."""
    files = Counter({reading.received(value): n for value, n in files_by_value(reading.parts).items()})
    needed = next(count for count in range(len(files) + 1) if count not in files)
    extra = [value for value in illegal_values(reading.faulty) if reading.received(value) in range(needed)]
    parts = [part for part in reading.faulty if part.illegal.intersection(extra)]
    if not parts or (illegal_values(parts) & usual_values(reading)).difference(extra):
        return
    # Labels in another numbering fill the range too, but a further class takes no other's place.
    if lack_a_common_value(parts, reading.sound):
        return
    # In a long tail, as ADE20K has, the last classes are all rare.
    rarest = min(files[class_id] for class_id in range(reading.n_classes))
    is_in_the_tail = len(extra) == 1 and count_files(parts) >= max(LEAST_EXPECTED, rarest / LEAST_EXPECTED)
    is_common = count_files(parts) > reading.few_files or is_in_the_tail
    if not is_common or not _fill_areas(reading, parts, extra):
        return
    trainer = reading.config.trainer
    key = trainer.keys["n_classes"].name if trainer and "n_classes" in trainer.keys else "n_classes"
    message = (
        f"The ids run without a gap from 0 to {needed - 1}, which is {needed} classes, but `{key}` gives "
        f"{reading.n_classes}. The {reading.noun}s look correct, and training fails on ids from "
        f"{reading.n_classes} up."
    )
    choices = list(_ways_to_fit(reading, needed))
    yield Numbering("n-classes-too-small", parts, message, choices, explains=extra)


def _ways_to_fit(reading: Interpretation, needed: int) -> Iterator[Choice]:
    yield check(f"If they are all classes, give the model {needed} outputs", n_classes=needed)
    if reading.of_masks and needed == reading.n_classes + 1:
        yield check(
            f"or, if {needed - 1} is void, ignore it", ignore_index=[*reading.config.ignore_index, needed - 1]
        )
        if reading.loader_keeps_values:
            condition = "or, if 0 is void and the loader shifts the rest down"
            yield check(condition, reduce_zero_label=True, ignore_index=WHITE)
    elif reading.of_masks and reading.n_classes == 2 and reading.loader_keeps_values:
        yield check("or, if they are instance ids of one class", threshold=0)


def _fill_areas(reading: Interpretation, parts: list[Part], values: list[Value]) -> bool:
    """False for ids that lie only along borders, as the overshoot of JPEG and of bicubic resizing does."""
    if not reading.of_masks:
        return True
    measured = areas_in(reading.survey, some_masks(parts, FIRST_LOOK))
    solid = {area.value for facts in measured.values() for area in facts.areas if area.is_solid}
    real = solid & filling_areas(measured.values()) if measured else larger_than_specks(parts)
    return any(part.steps for part in parts) or 2 * len(real.intersection(values)) >= len(values)


def strays(reading: Interpretation) -> Iterator[Numbering]:
    """Illegal values in a few files, or beside values that a repair has numbered."""
    parts = reading.faulty
    is_numbered = all(part.decided and not part.is_soft for part in parts)
    if not parts or (count_files(parts) > reading.few_files and not is_numbered):
        return
    values = ordered(illegal_values(parts))
    message = (
        f"{reading.subject(parts)} {listed(values)} in a dataset that is otherwise in range. The mistake is "
        "in these labels, not in the config. Training fails when it loads one."
    )
    if any(part.steps for part in reading.parts):
        message = (
            f"{reading.subject(parts)} {listed(values)} beside the classes, which may be a class of its own."
        )
    advice = inflected("Or correct <it|them> in your annotation tool.", count_files(parts))
    if reading.survey.dataset.probed:
        advice = (
            "If `labelguard scan` finds the files clean, look at the transforms, "
            "and at the value that they pad with."
        )
    choices = _places_for(reading, parts, values)
    if 2 * count_files(parts) < count_files(reading.parts):
        condition = "To leave those masks out" if reading.of_masks else "To leave those objects out"
        choices.append(Choice(condition, flags=["--drop"]))
    found = Numbering("stray", parts, message, choices, explains=values, advice=advice)
    found.rank = Rank.POSSIBLE if any(part.steps for part in parts) else Rank.USUAL
    yield found


def _places_for(reading: Interpretation, parts: list[Part], values: list[Value]) -> list[Choice]:
    # `--map` takes stored values, and these may be decoded ones.
    are_decoded = any(part.facts.decoded is not None for part in parts)
    if not reading.of_masks or len(values) > _MOST_MAPPED or are_decoded:
        return []
    places = {"may be ignored": reading.void_value()}
    taken = {reading.received(value) for part in reading.parts for value in part.values.values()}
    free = [class_id for class_id in reading.config.trained_classes() if class_id not in taken]
    if len(free) == len(values) == 1 and reading.n_classes > 2:
        places[f"are class {reading.config.class_label(free[0])}"] = reading.stored_for(free[0])
    if reading.n_classes == 2:
        places |= {"are background": reading.stored_for(0), "are foreground": reading.stored_for(1)}
    return [
        Choice(f"If those pixels {words}", dict.fromkeys(values, new))
        for words, new in places.items()
        if new is not None and new >= 0
    ]


def other_classes(reading: Interpretation) -> Iterator[Numbering]:
    """Whatever is left: say what `init` would make of the values."""
    parts = reading.faulty
    if not parts:
        return
    values = ordered(illegal_values(parts))
    ids = proposed_ids(reading)
    # What only a few of them hold would crowd out what they have in common.
    common = ordered(usual_values(reading).intersection(values)) or values
    message = (
        f"{reading.subject(parts)} {listed(common, 8)}, and no usual conversion turns the values into "
        f"{reading.n_classes} classes. Training fails on {inflected('<it|them>', len(common))}."
    )
    choices = list(_as_grays(reading, ordered({*ids.classes, *usual_values(reading) & {WHITE}})))
    may_have_more = reading.loader_keeps_values and not reading.config.classes
    if may_have_more and ids.n_classes > reading.n_classes:
        condition = f"If there are {ids.n_classes} classes, stored as {listed(ids.classes, 8)}"
        settings = {"n_classes": ids.n_classes} | ({"ignore_index": ids.voids[0]} if ids.voids else {})
        are_ids = set(ids.classes) <= set(range(ids.n_classes)) and not any(part.steps for part in parts)
        choices.append(Choice(condition, settings=settings, checks_only=are_ids))
    is_sharp = not any(part.is_soft for part in parts)
    if reading.of_masks and reading.n_classes == 2 and reading.loader_keeps_values and is_sharp:
        condition = "If every value except 0 is foreground"
        choices.append(Choice(condition, flags=["--apply-config"], settings={"threshold": 0}))
    advice = "Or say what each value means with --map OLD=NEW."
    yield Numbering("other-classes", parts, message, choices, explains=values, advice=advice)


def _as_grays(reading: Interpretation, grays: list[Value]) -> Iterator[Choice]:
    """Yield the readings of masks whose grays are evenly spaced, but are not simply one for each class."""
    count = reading.n_classes
    if not reading.of_masks or not reading.loader_keeps_values or len(grays) < 2:
        return
    if count == 2 and len(grays) == 3 and looks_white(grays[-1]):
        black, gray, white = grays
        maps: dict[Value, Value] = {black: 0, gray: WHITE, white: 1}
        yield Choice(f"If {gray} is void", moves(maps), settings={"ignore_index": WHITE})
        yield Choice(f"If {gray} is background", moves({**maps, gray: 0}))
    for step in (WHITE / max(1, count - 1), min(float(high) - float(low) for low, high in pairwise(grays))):
        own: dict[Value, Value] = {gray: round(float(gray) / step) for gray in grays}
        are_steps = all(
            abs(float(gray) - int(i) * step) <= ROUNDING and int(i) < count for gray, i in own.items()
        )
        if are_steps and step > SAME_LEVEL and len(set(own.values())) == len(own):
            absent: dict[Value, Value] = {round(i * step): i for i in range(count) if i not in own.values()}
            yield Choice(f"If the ids were multiplied by {step:.4g}", moves(absent | own))
            return
