"""Ids that went through floating point: they were divided by 255, or are slightly off whole numbers."""

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, illegal_values, ordered, pixels_by_value
from labelguard._model.choices import Choice
from labelguard._model.levels import WHITE
from labelguard._model.value_map import Value

_ROUNDING_ERROR = 0.01
"""Even 16-bit floats keep a small id to within this."""


def read_scale(reading: Interpretation) -> None:
    parts = [part for part in reading.faulty if part.facts.complete and any(map(_is_fraction, part.illegal))]
    if not parts:
        return
    example = next(filter(_is_fraction, ordered(illegal_values(parts))))
    if _are_ids_divided_by_255(reading, parts):
        factor, action = WHITE, "Multiply them by 255"
        message = (
            f"ids divided by 255, as `ToTensor` leaves them: {example:.4} is {_whole(example, WHITE)}/255. "
            "A cast to integers makes every class 0, and training learns nothing."
        )
        if reading.survey.dataset.probed:
            action = "Turn masks into tensors with `torch.from_numpy(np.array(mask)).long()`"
    elif all(map(_are_nearly_whole_numbers, parts)):
        factor, action = 1, "Round them"
        message = (
            f"ids that are almost whole numbers, such as {example}, as when floats are saved under an "
            "integer header with a scale. A cast rounds them down to the class below, without an error."
        )
    else:
        return
    for part in parts:
        reading.take_values(part, [_whole(value, factor) for value in part.values.values()], "scaled")
    reading.report("scaled", parts, f"{reading.subject(parts)} {message}", [Choice(action)])


def _is_fraction(value: Value) -> bool:
    return isinstance(value, float) and not value.is_integer()


def _whole(value: Value, factor: int) -> Value:
    return value if isinstance(value, str) else round(value * factor)


def _are_ids_divided_by_255(reading: Interpretation, parts: list[Part]) -> bool:
    """True if multiplying by 255 gives distinct ids, and mere rounding does not explain the values."""
    values = [value for value in pixels_by_value(parts) if not isinstance(value, str)]
    if any(abs(value * WHITE - round(value * WHITE)) > _ROUNDING_ERROR for value in values):
        return False
    ids = {round(value * WHITE) for value in values}
    # A soft mask of 0 to 255 that was divided has values all over.
    are_ids = all(reading.is_legal(one) if reading.n_classes else one < WHITE / 2 for one in ids - {WHITE})
    of_fractions = {round(value * WHITE) for value in values if _is_fraction(value)}
    return are_ids and 0 not in of_fractions and any(one % WHITE for one in of_fractions)


def _are_nearly_whole_numbers(part: Part) -> bool:
    """True if each value is nearly a whole number of its own. Blending moves one id to many values."""
    numbers = [value for value in part.unexplained if not isinstance(value, str)]
    # Stored in a byte with a scale, an id is off by up to half a step of the range.
    tolerance = _ROUNDING_ERROR + (max(numbers) - min(*numbers, 0)) / WHITE / 2
    are_near = all(abs(value - round(value)) <= min(tolerance, 1 / 3) for value in numbers)
    return are_near and len(set(map(round, numbers))) == len(numbers)
