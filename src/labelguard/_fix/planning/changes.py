"""Turns the causes' repairs into a change for each label."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from labelguard._base.errors import ScanError
from labelguard._fix.classes.translation import Meaning
from labelguard._fix.planning.applying import APPLIED, applied_table, count_changed, with_table
from labelguard._meaning.areas import Mask
from labelguard._meaning.color_tables import declared_colors
from labelguard._meaning.interpretation import MAPPED, Interpretation
from labelguard._meaning.parts import Part, label_paths
from labelguard._model.change import Change, Loader, Restoring, UserMap
from labelguard._model.config import Config
from labelguard._model.facts import ObjectFacts
from labelguard._model.value_map import Status, Value
from labelguard._survey.palettes import palette_color


@dataclass
class Changes:
    by_label: dict[str, Change] = field(default_factory=dict)
    mended: set[str] = field(default_factory=set)
    """The labels whose values are all legal afterwards."""
    mended_values: dict[str, set[Value]] = field(default_factory=dict)
    """For a label of objects, the stored classes that are legal afterwards."""
    not_applied: set[str] = field(default_factory=set)
    """The labels that cannot be converted, because the config gives them no legal values."""
    meanings: dict[str, Mapping[Value, Meaning]] = field(default_factory=dict)
    """For each label whose values are ids or categories: what each is, before any translation by name."""

    def shared_meanings(self) -> list[Mapping[Value, Meaning]]:
        """Return each table of `meanings` once."""
        return list({id(meanings): meanings for meanings in self.meanings.values()}.values())

    def all_meanings(self) -> set[Meaning]:
        return {meaning for meanings in self.shared_meanings() for meaning in meanings.values()}


def changes_of(
    reading: Interpretation, mapping: UserMap, restored: Mapping[Mask, Restoring], *, applies_config: bool
) -> Changes:
    changes = Changes()
    mendable = reading.survey.malformed_labels(mendable=True)
    for part in reading.parts:
        is_unread = reading.of_masks and (
            not part.values or (part.in_color and reading.config.read_as != "color")
        )
        if part.is_soft:
            _add_restored(changes, part, reading, restored, applies_config=applies_config)
        elif part.is_left or is_unread or not _covers_all_values(part):
            changes.not_applied.update(label_paths([part]) if applies_config else ())
        else:
            _add_part(changes, part, reading, mendable)
            if reading.config.traits.classes_by == "id":
                changes.meanings.update(dict.fromkeys(label_paths([part]), _meanings(part, reading)))
            if applies_config:
                _apply_config(changes, part, reading)
    _cover_malformed_rows(changes.by_label, reading, mapping.values)
    for sample, facts in reading.survey.object_labels if mapping.left_out else ():
        if left_out := frozenset(mapping.left_out.intersection(facts.stored)):
            change = changes.by_label.get(sample.label) or Change.none(facts)
            changes.by_label[sample.label] = change.without(left_out, "--map")
    return changes


def meaning_of(value: Value, received: Value, config: Config) -> Meaning:
    """Return what a value is that reaches the loss as `received`."""
    if received in config.ignore_index:
        return Meaning(value, is_ignored=True)
    if not isinstance(received, int) or not 0 <= received < (config.n_classes or 0):
        return Meaning(value)
    # A class file may leave gaps between its ids.
    if config.classes and received not in config.classes and not config.names_found:
        return Meaning(value)
    return Meaning(value, config.class_name(received), received)


def _meanings(part: Part, reading: Interpretation) -> dict[Value, Meaning]:
    meanings = {}
    for key, value in part.values.items():
        received, status = reading.outcome_of(part, key)
        if status is Status.CLASS:
            meanings[key] = meaning_of(value, received, reading.config)
        else:
            meanings[key] = Meaning(value, is_ignored=status is Status.IGNORED)
    return meanings


def _add_part(changes: Changes, part: Part, reading: Interpretation, mendable: frozenset[str]) -> None:
    table, legal = _outcome(part, reading)
    is_renumbered_twice = part.true_ids and part.group.channels == 1 and "--map" in part.steps[1:]
    if is_renumbered_twice and all(old == new for old, new in table.items()):
        raise ScanError(
            f"{part.group.members[0][0].label} is renumbered by the colors of its palette, and --map would "
            "undo that. Leave --map out, or give its OLD as #rrggbb."
        )
    palette = _new_palette(part, table, reading, part.steps)
    for sample, facts in part.group.members:
        repairs = list(part.steps)
        if sample.label in mendable:
            repairs.append("separators")
        # A label without such objects still lists the categories.
        if not repairs and reading.renumbering and isinstance(facts, ObjectFacts) and facts.categories:
            repairs.append("categories")
        if not repairs:
            continue
        mendable_rows = sum(1 for flaw in getattr(facts, "flaws", ()) if flaw.mendable)
        changed = max(count_changed(facts, table), mendable_rows)
        changes.by_label[sample.label] = Change(
            tuple(repairs), table, facts, changed, reading.renumbering, palette
        )
        changes.mended_values[sample.label] = legal
        if len(legal) == len(table) and (part.true_ids or part.group not in reading.survey.palette_conflicts):
            changes.mended.add(sample.label)


def _add_restored(
    changes: Changes,
    part: Part,
    reading: Interpretation,
    restored: Mapping[Mask, Restoring],
    *,
    applies_config: bool,
) -> None:
    table = (applied_table(part, reading) if applies_config else None) or part.values
    repairs = (*part.steps, APPLIED) if table != part.values else tuple(part.steps)
    meanings, palette = _meanings(part, reading), _new_palette(part, table, reading, repairs)
    for sample, facts in part.group.members:
        restoring = restored.get((part, sample.label))
        if restoring is None:
            changes.not_applied.update([sample.label] if applies_config else [])
            continue
        restoring = restoring._replace(values=tuple(map(int, table.values())))
        if applies_config and restoring.far_value is not None:
            restoring = restoring._replace(far_value=int(reading.survey.id_map.apply(restoring.far_value)[0]))
        occurring = {level: table[level] for level, pixels in zip(table, restoring.pixels) if pixels}
        kept = sum(
            n for old, n in zip(facts.stored, facts.counts) if facts.channels == 1 and table.get(old) == old
        )
        changed = math.prod(facts.shape) - kept
        changes.by_label[sample.label] = Change(
            repairs, occurring, facts, changed, {}, palette, restoring=restoring
        )
        changes.meanings[sample.label] = meanings
        changes.mended.add(sample.label)


def _apply_config(changes: Changes, part: Part, reading: Interpretation) -> None:
    table = applied_table(part, reading)
    loader = Loader(reading.config.read_as, reading.survey.value_map)
    for sample, facts in part.group.members:
        if table is None or facts.omitted:
            changes.not_applied.add(sample.label)
        elif applied := with_table(changes.by_label.get(sample.label), facts, table, APPLIED, loader):
            changes.by_label[sample.label] = replace(
                applied, palette=_new_palette(part, table, reading, applied.repairs)
            )


def _covers_all_values(part: Part) -> bool:
    """False if the part's record lacks values, and its repair has no rule for those."""
    return part.facts.complete or part.steps in ([], [MAPPED])


def _new_palette(
    part: Part, table: Mapping[Value, Value], reading: Interpretation, repairs: Sequence[str]
) -> bytes | None:
    """Return the palette of the repaired masks, in which each class keeps its color."""
    old = part.facts.palette
    # `--map` alone changes classes, not their numbers, so each id keeps its color.
    if not old or list(repairs) in ([], ["--map"]):
        return old
    colors = [palette_color(old, index) for index in range(256)]
    moves = {**reading.renumbering, **table}
    # An index that was looked up by its color may have been a mere shade.
    kept = {index for index, new in table.items() if index == new and not part.true_ids}
    are_colors = part.is_soft and part.view == "color"
    # Where several indices merge, the commonest one gives the color.
    for key in sorted(moves, key=lambda key: part.pixels.get(key, 0)):
        new = moves[key]
        if isinstance(key, int) and (key < 256 or are_colors) and new in range(256) and new not in kept:
            colors[int(new)] = key if are_colors else palette_color(old, key)
    if part.true_ids:
        for color, index in declared_colors(reading).items():
            if 0 <= index < 256:
                colors[index] = color
    return b"".join(color.to_bytes(3, "big") for color in colors)


def _cover_malformed_rows(
    changes: dict[str, Change], reading: Interpretation, mapping: Mapping[Value, Value]
) -> None:
    """Extend the changes to malformed rows. Their ids are not counted, but must move with the rest."""
    table = {**reading.renumbering, **mapping}
    if not table or reading.config.traits.classes_by != "id":
        return
    for sample, facts in reading.survey.object_labels:
        if any(flaw.rule == "malformed" for flaw in facts.flaws):
            change = changes.get(sample.label) or Change(("renumbering",), {}, facts, 0, {})
            changes[sample.label] = replace(change, table={**table, **change.table})


def _outcome(part: Part, reading: Interpretation) -> tuple[dict[Value, Value], set[Value]]:
    """Return what each stored value becomes, and those that are then legal."""
    group = part.group
    if reading.of_masks or group.decoded == group.stored:
        return part.values, {key for key in part.values if reading.outcome_of(part, key)[1] <= Status.IGNORED}
    table = {key: value if key in part.decided else key for key, value in part.values.items()}
    return table, part.decided | {
        key for key, status in zip(group.stored, group.statuses) if status <= Status.IGNORED
    }
