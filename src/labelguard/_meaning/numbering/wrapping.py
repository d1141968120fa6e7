"""Ids that were multiplied within a byte, so that they wrapped around past 255."""

from collections.abc import Iterator
from itertools import product

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.order import by_map, in_order
from labelguard._meaning.numbering.readings import Numbering, Rank, has_one_numbering, usual_values
from labelguard._meaning.parts import room_for_ids
from labelguard._model.levels import WHITE
from labelguard._model.value_map import Value

_BYTE = 256


def wrapped(reading: Interpretation) -> Iterator[Numbering]:
    if not reading.of_masks or not has_one_numbering(reading) or room_for_ids(reading.n_classes) >= _BYTE:
        return
    values = usual_values(reading)
    parts = [part for part in reading.faulty if part.illegal & values and not part.is_soft]
    wrapping = _wrapping(reading, values) if parts else None
    if wrapping is None:
        return
    first, factor = wrapping
    table: dict[Value, Value] = {(first + i) * factor % _BYTE: i for i in range(reading.n_classes)}
    if factor == WHITE and 1 in values:
        table[1] = WHITE
    first_wrapped = -(-_BYTE // factor)
    message = (
        f"{reading.subject(parts)} {'ids that count from 1,' if first else 'ids'} times {factor}, which wrap "
        f"around in a byte: {first_wrapped} became {first_wrapped * factor % _BYTE}. "
        "Numbering the values in their order would mix the classes up."
    )
    choices = by_map("If that is what happened, undo it", {old: table[old] for old in table if old in values})
    if in_their_order := in_order(reading, values):
        choices += by_map("If they are in the order of your classes", in_their_order)
    yield Numbering("wrapped", parts, message, choices, table, rank=Rank.POSSIBLE)


def _wrapping(reading: Interpretation, values: set[Value]) -> tuple[int, int] | None:
    """Return the first id and the factor that give these values, unless some give them without wrapping."""
    ids = range(reading.n_classes)
    # Times 255, ids count down from 255, and a void of 255 becomes 1. That shows even where some never occur.
    if values <= {i * WHITE % _BYTE for i in ids} | {1} and len(values - {0, 1}) >= 2:
        return 0, WHITE
    classes = values - set(reading.config.ignore_index)
    ways = product((0, 1), range(1, _BYTE)) if len(classes) == len(ids) else ()
    fitting = [
        (first, factor) for first, factor in ways if {(first + i) * factor % _BYTE for i in ids} == classes
    ]
    if not fitting or any((first + ids[-1]) * factor < _BYTE for first, factor in fitting):
        return None
    return fitting[0]
