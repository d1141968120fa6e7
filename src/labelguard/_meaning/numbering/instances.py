"""Masks whose values are the numbers of objects, and no classes."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from labelguard._meaning.areas import FIRST_LOOK, measure, some_masks
from labelguard._meaning.interpretation import CRASH, Interpretation
from labelguard._meaning.numbering.readings import Numbering, check
from labelguard._meaning.numbering.vetting import LEAST_EXPECTED
from labelguard._meaning.parts import Part, count_files, files_by_value, illegal_values, pixels_by_value
from labelguard._model.facts import ApartFacts
from labelguard._model.label_formats import INSTANCES
from labelguard._model.levels import CLASS_STEP, WHITE
from labelguard._model.request import Request
from labelguard._model.value_map import Value

_RAW_CITYSCAPES_IDS = 34
_CHANCE_OVER_GAPS = 10
"""Cropping and overlaps take a number from some masks, but far more rarely than a class is absent."""
_MOST_NESTED = 8
"""Classes that lie one inside the other also count up without a gap, but never in so many steps."""
_IF_INSTANCES = "If the model detects objects, as Mask R-CNN does"


def counted_objects(reading: Interpretation) -> Iterator[Numbering]:
    """Each mask counts from 1 without a gap, some further than others. Classes come in any combination."""
    if not reading.of_masks or not reading.loader_keeps_values or not reading.faulty:
        return
    numbers = _plain_numbers(reading)
    parts = [part for part in reading.faulty if part in numbers]
    if all(part.illegal == {WHITE} for part in parts) or not _count_without_gaps(reading, numbers):
        return
    message = (
        f"{reading.subject(parts, '<seems|seem>')} to hold instance ids, not classes: they count from 1 "
        f"without a gap, up to {max(map(len, numbers.values()))}. {CRASH}"
    )
    choices = [check(_IF_INSTANCES, label_format=INSTANCES.name)]
    if reading.n_classes == 2:
        choices.append(check("or, if the loader takes all objects for one foreground", threshold=0))
    advice = "For semantic segmentation, use the class masks."
    yield Numbering("instance-ids", parts, message, choices, explains=pixels_by_value(parts), advice=advice)


def may_number_objects(reading: Interpretation) -> bool:
    """True if masks that have no class map count their objects."""
    numbers = _plain_numbers(reading) if reading.of_masks else {}
    return bool(numbers) and _count_without_gaps(reading, numbers)


def _plain_numbers(reading: Interpretation) -> dict[Part, set[Value]]:
    """Return the numbers in each part, or nothing if any is blended, in color or explained already."""
    numbers = {part: its for part in reading.parts if (its := _numbers_in(part))}
    return {} if any(part.is_soft or part.in_color or part.true_ids for part in numbers) else numbers


def _numbers_in(part: Part) -> set[Value]:
    """Return the values other than the background. 255 is void, unless the count runs up to it."""
    values = part.unexplained.keys()
    return values - ({0} if WHITE - 1 in values else {0, WHITE})


def _count_without_gaps(reading: Interpretation, numbers: Mapping[Part, set[Value]]) -> bool:
    """True if the masks skip a number too rarely for classes, and these are no classes inside each other."""
    gapless = {part: len(its) for part, its in numbers.items() if its == set(range(1, len(its) + 1))}
    needed = max(LEAST_EXPECTED, _CHANCE_OVER_GAPS * (count_files(numbers) - count_files(gapless)))
    if needed > count_files(numbers) or _gaps_by_chance(list(numbers), max(gapless.values())) < needed:
        return False
    if len(set(gapless.values())) >= _MOST_NESTED:
        return True
    return _lie_apart(reading, [part for part, count in gapless.items() if count > 1])


def _gaps_by_chance(parts: Sequence[Part], highest: int) -> float:
    """Return how many of the masks would skip a number, if each number were a class that occurs by itself."""
    files, total = files_by_value(parts), count_files(parts)
    shares = [files[number] / total for number in range(1, highest + 1)]
    gapless = sum(
        prod(shares[:count]) * prod(1 - share for share in shares[count:]) for count in range(highest + 1)
    )
    return total * (1 - gapless)


def _lie_apart(reading: Interpretation, parts: Sequence[Part]) -> bool:
    """True if nearly all values border mostly on the background. Parts of one thing border on each other."""
    measured = measure(reading.survey, some_masks(parts, FIRST_LOOK), Request("apart")).values()
    facts = [one for one in measured if isinstance(one, ApartFacts)]
    return 4 * sum(one.apart for one in facts) > 3 * sum(one.values for one in facts)


def class_and_object(reading: Interpretation) -> Iterator[Numbering]:
    """Values such as 26001: a class times 1,000, plus the number of an object."""
    limit = max(reading.n_classes + 1, _RAW_CITYSCAPES_IDS)

    def class_of(value: Value) -> int | None:
        is_packed = isinstance(value, int) and CLASS_STEP <= value < CLASS_STEP * limit
        return int(value) // CLASS_STEP if is_packed else None

    def is_possible(value: Value) -> bool:
        return value in range(limit) or value == WHITE or class_of(value) is not None

    possible = (part for part in reading.faulty if all(map(is_possible, part.illegal)))
    parts = [part for part in possible if any(map(class_of, part.illegal))]
    packed = [int(value) for value in illegal_values(parts) if class_of(value)]
    # Objects are numbered from 0 or 1, while ids that are merely spread out end in anything.
    example = min((value for value in packed if value % CLASS_STEP == 1), default=None)
    if not reading.of_masks or example is None:
        return
    message = (
        f"{reading.subject(parts)} instance ids: {example} is object 1 of class {class_of(example)}. {CRASH}"
    )
    needed = max(packed) // CLASS_STEP + 1
    more = {"n_classes": needed} if needed > reading.n_classes else {}
    choices = [check(_IF_INSTANCES, label_format=INSTANCES.name, **more)]
    advice = (
        "For semantic segmentation, use the class masks, such as Cityscapes' *_labelTrainIds.png, and "
        "name them with --labels."
    )
    yield Numbering("instance-ids", parts, message, choices, explains=pixels_by_value(parts), advice=advice)
