"""Applies the user's own `--map`, which goes before any repair."""

from collections.abc import Mapping

from labelguard._meaning.interpretation import MAPPED, Interpretation
from labelguard._model.value_map import Value
from labelguard._survey.palettes import shown_colors


def map_colors(reading: Interpretation) -> None:
    """Apply the colors to the masks with a sound palette, and to those that the loader looks up."""
    mapped = reading.mapped_colors
    for part in reading.parts if mapped else ():
        if part.is_soft or part.is_left or (part.in_color and reading.config.read_as != "color"):
            continue
        colors = list(map(int, part.group.decoded)) if part.in_color else shown_colors(part.group) or []
        if new_values := {key: mapped[color] for key, color in zip(part.values, colors) if color in mapped}:
            part.decided.update(new_values)
            reading.take_values(part, (part.values | new_values).values(), MAPPED)


def map_values(reading: Interpretation, mapping: Mapping[Value, Value]) -> None:
    for part in reading.parts:
        if part.is_left:
            continue
        is_as_stored = part.group.channels == 1 and not (part.true_ids or part.is_soft or part.steps)
        if is_as_stored and not mapping.keys().isdisjoint(part.group.stored):
            # The mapping is of stored values, whatever `read_as` makes of them.
            reading.take_values(part, part.group.stored, None)
        elif not part.steps:
            continue
        reading.used_maps |= mapping.keys() & part.unexplained.keys()
        reading.repair([part], mapping, MAPPED)
        # Names and category ids are not what the loss sees, so they are no evidence.
        if not reading.of_masks and part.group.decoded != part.group.stored:
            reading.set_aside([part], list(part.unexplained))
