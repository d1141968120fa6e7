"""Applies the user's own `--map`: values and colors before any repair, and named classes after all."""

from collections.abc import Mapping

from labelguard._meaning.interpretation import MAPPED, Interpretation
from labelguard._model.value_map import Status, Value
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
        # All pairs apply at once, so the id that one gives a color is no OLD of another.
        part.decided |= {key for key in part.mapped_colors if part.values[key] in mapping}
        part.mapped = {key for key, value in part.values.items() if value in mapping} - part.mapped_colors
        reading.used_maps |= {part.values[key] for key in part.mapped} & part.unexplained.keys()
        reading.repair([part], mapping, MAPPED)
        # Names and category ids are not what the loss sees, so they are no evidence.
        if not reading.of_masks and part.group.decoded != part.group.stored:
            reading.set_aside([part], list(part.unexplained))


def follow_categories(reading: Interpretation) -> None:
    """Keep what the user has mapped with its category, if a repair has given that another id."""
    for part in reading.parts if reading.config.traits.classes_by == "category" else ():
        for key in part.mapped:
            part.values[key] = reading.renumbering.get(part.values[key], part.values[key])


def map_classes(reading: Interpretation, mapping: Mapping[int, int | None]) -> None:
    """Change the classes that the user has named. Only the repairs tell which values those are."""
    for part in reading.parts if mapping else ():
        if part.is_left or part.in_color:
            continue
        for key, value in part.values.items():
            class_id, status = reading.outcome_of(part, key)
            if status > Status.IGNORED or key in part.mapped:
                continue
            reading.held_classes.add(int(class_id))
            new = mapping.get(int(class_id), value)
            if new is None:
                part.left_out.add(key)
            elif new != value:
                part.values[key] = new
                part.steps += [] if MAPPED in part.steps else [MAPPED]
