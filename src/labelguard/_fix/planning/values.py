"""Turns the causes' repairs into a change for each label."""

from collections.abc import Mapping, Sequence

from labelguard._base.errors import ScanError
from labelguard._fix.classes.translation import Meaning, meaning_of
from labelguard._fix.output import count_changed
from labelguard._fix.palettes import recolored
from labelguard._fix.plan import Plan
from labelguard._fix.planning.restoring import restorings
from labelguard._meaning.areas import Mask
from labelguard._meaning.color_tables import declared_colors
from labelguard._meaning.interpretation import MAPPED, Interpretation
from labelguard._meaning.parts import Part
from labelguard._model.change import Change, Restoring
from labelguard._model.facts import ObjectFacts
from labelguard._model.value_map import Status, Value
from labelguard._survey.palettes import palette_color


def repair_values(plan: Plan, reading: Interpretation) -> None:
    """Give each label that can be read as classes its meanings, and the change that repairs it."""
    restored = restorings(plan, reading)
    mendable = plan.survey.malformed_labels(mendable=True)
    for part in reading.parts:
        if part.is_soft:
            _restore(plan, part, reading, restored)
        elif _is_read(part, reading):
            _repair(plan, part, reading, mendable)


def leave_out_classes(plan: Plan, reading: Interpretation) -> None:
    for part in reading.parts:
        left_out = part.left_out | plan.mapped.left_out.intersection(part.group.stored)
        for sample in part.group.members.samples if left_out else ():
            plan.by_label[sample.label].store({}, MAPPED, left_out)


def _is_read(part: Part, reading: Interpretation) -> bool:
    """False if the part's values stand for nothing yet, or its repair has no rule for the unlisted ones."""
    is_raw = not part.values or (part.in_color and reading.config.read_as != "color")
    covers_all = part.facts.complete or part.steps in ([], [MAPPED])
    return covers_all and not part.is_left and not (reading.of_masks and is_raw)


def _meanings(part: Part, reading: Interpretation) -> dict[Value, Meaning]:
    meanings = {}
    for key, value in part.values.items():
        received, status = reading.outcome_of(part, key)
        if status is Status.CLASS:
            meanings[key] = meaning_of(value, received, reading.config)
        else:
            meanings[key] = Meaning(value, is_ignored=status is Status.IGNORED)
    return meanings


def _repair(plan: Plan, part: Part, reading: Interpretation, mendable: frozenset[str]) -> None:
    table, legal = _outcome(part, reading)
    is_renumbered_twice = part.true_ids and part.group.channels == 1 and MAPPED in part.steps[1:]
    if is_renumbered_twice and all(old == new for old, new in table.items()):
        raise ScanError(
            f"{part.group.members[0][0].label} is renumbered by the colors of its palette, and --map would "
            "undo that. Leave --map out, or give its OLD as #rrggbb."
        )
    meanings = _meanings(part, reading) if reading.config.traits.classes_by == "id" else None
    palette = new_palette(part, table, reading, part.steps)
    is_mended = len(legal) == len(table) and not has_doubtful_palette(part, reading)
    for sample, facts in part.group.members:
        output = plan.by_label[sample.label]
        output.meanings = meanings
        repairs = tuple(part.steps)
        if sample.label in mendable:
            repairs += ("separators",)
        # A label without such objects still lists the categories.
        if not repairs and reading.renumbering and isinstance(facts, ObjectFacts) and facts.categories:
            repairs = ("categories",)
        if repairs:
            changed = count_changed(facts, table, is_blended=False)
            output.change = Change(repairs, table, facts, changed, reading.renumbering, palette)
            output.mended_values, output.is_mended = legal, is_mended


def has_doubtful_palette(part: Part, reading: Interpretation) -> bool:
    return not part.true_ids and part.group in reading.survey.palette_conflicts


def keeps_values(part: Part, table: Mapping[Value, Value]) -> bool:
    """True if the part's labels store the table's values without a conversion."""
    are_plain = part.is_soft or all(
        facts.channels == 1 and facts.complete and facts.form.read_as is None
        for facts in part.group.members.facts
    )
    return are_plain and table == (part.values if part.steps else {key: key for key in part.values})


def _outcome(part: Part, reading: Interpretation) -> tuple[dict[Value, Value], set[Value]]:
    """Return what each stored value becomes, and those that are then legal."""
    group = part.group
    if reading.of_masks or group.decoded == group.stored:
        return part.values, {key for key in part.values if reading.outcome_of(part, key)[1] <= Status.IGNORED}
    table = {key: value if key in part.decided else key for key, value in part.values.items()}
    legal = {key for key, status in zip(group.stored, group.statuses) if status <= Status.IGNORED}
    return table, part.decided | legal


def _restore(plan: Plan, part: Part, reading: Interpretation, restored: Mapping[Mask, Restoring]) -> None:
    meanings, palette = _meanings(part, reading), new_palette(part, part.values, reading, part.steps)
    for sample, facts in part.group.members:
        if restoring := restored.get((part, sample.label)):
            table = {key: new for (key, new), pixels in zip(part.values.items(), restoring.pixels) if pixels}
            changed = count_changed(facts, part.values, is_blended=True)
            output = plan.by_label[sample.label]
            output.change = Change(tuple(part.steps), table, facts, changed, {}, palette, restoring=restoring)
            output.meanings, output.is_mended = meanings, True


def new_palette(
    part: Part, table: Mapping[Value, Value], reading: Interpretation, repairs: Sequence[str]
) -> bytes | None:
    """Return the palette of the repaired masks, in which each class keeps its color."""
    old = part.facts.palette
    # `--map` alone changes classes, not their numbers, so each id keeps its color.
    if not old or list(repairs) in ([], [MAPPED]):
        return old
    moves = {**reading.renumbering, **table}
    # An index that was looked up by its color may have been a mere shade.
    kept = {index for index, new in table.items() if index == new and not part.true_ids}
    are_colors = part.is_soft and part.view == "color"
    colors = {}
    # Where several indices merge, the commonest one gives the color.
    for key in sorted(moves, key=lambda key: part.pixels.get(key, 0)):
        new = moves[key]
        if isinstance(key, int) and (key < 256 or are_colors) and isinstance(new, int) and new not in kept:
            colors[new] = key if are_colors else palette_color(old, key)
    if part.true_ids:
        colors |= {index: color for color, index in declared_colors(reading).items()}
    return recolored(old, colors)
