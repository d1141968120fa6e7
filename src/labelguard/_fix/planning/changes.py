"""Turns the causes' repairs into a change for each label."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from labelguard._base.errors import ScanError
from labelguard._fix.classes.translation import Meaning
from labelguard._fix.planning.applying import APPLIED, applied_table, with_table
from labelguard._fix.planning.snapping import snapped
from labelguard._meaning.evidence import Case, Evidence
from labelguard._meaning.palettes import declared_colors
from labelguard._model.change import Change, Loader, UserMap
from labelguard._model.config import Config
from labelguard._model.facts import Facts, LabelFacts, ObjectFacts
from labelguard._model.value_map import Status, Value
from labelguard._survey.palettes import palette_color

_NOTABLY_FAR = 0.001

MeasureSnaps = Callable[[Sequence[str], tuple[int, ...]], list[Facts]]
"""Takes masks and packed colors, and gives what snapping each mask to those would do."""


@dataclass
class Changes:
    by_label: dict[str, Change] = field(default_factory=dict)
    mended: set[str] = field(default_factory=set)
    """The labels whose values are all legal afterwards."""
    mended_values: dict[str, set[Value]] = field(default_factory=dict)
    """For a label of objects, the stored classes that are legal afterwards."""
    not_snapped: dict[str, str] = field(default_factory=dict)
    """Why each blended mask stays as it is, as a sentence."""
    not_applied: set[str] = field(default_factory=set)
    """The labels that cannot be converted, because the config gives them no legal values."""
    meanings: dict[str, Mapping[Value, Meaning]] = field(default_factory=dict)
    """For each label whose values are ids or categories: what each is, before any translation by name."""

    def all_meanings(self) -> set[Meaning]:
        shared = {id(meanings): meanings for meanings in self.meanings.values()}
        return {meaning for meanings in shared.values() for meaning in meanings.values()}


def changes_of(
    evidence: Evidence, mapping: UserMap, measure_snaps: MeasureSnaps, *, applies_config: bool
) -> Changes:
    changes = Changes()
    mendable = evidence.survey.malformed_labels(mendable=True)
    for case in evidence.cases:
        if case.current is not None and _covers_all_values(case) and not case.snap_to:
            _add_case(changes, case, evidence, mendable)
        _add_meanings(changes, case, evidence)
    _add_snapped(changes, evidence, mapping.values, measure_snaps)
    _caution_about_far_pixels(changes, evidence)
    if applies_config:
        for case in evidence.cases:
            _apply_config(changes, case, evidence)
    _cover_malformed_rows(changes.by_label, evidence, mapping.values)
    for sample, facts in evidence.survey.object_labels if mapping.left_out else ():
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


def _add_meanings(changes: Changes, case: Case, evidence: Evidence) -> None:
    if case.current is None or case.snap_to or evidence.config.traits.classes_by != "id":
        return
    if case.repairs and not _covers_all_values(case):
        return
    meanings = {}
    for column, (stored, value) in enumerate(zip(case.group.stored, case.current)):
        received, status = evidence.outcome_of(case, column)
        if status is Status.CLASS:
            meanings[stored] = meaning_of(value, received, evidence.config)
        else:
            meanings[stored] = Meaning(value, is_ignored=status is Status.IGNORED)
    changes.meanings.update((sample.label, meanings) for sample in case.group.members.samples)


def _add_case(changes: Changes, case: Case, evidence: Evidence, mendable: frozenset[str]) -> None:
    table, legal = _outcome(case, evidence)
    is_renumbered_twice = case.true_ids and case.group.channels == 1 and "--map" in case.repairs[1:]
    if is_renumbered_twice and all(old == new for old, new in table.items()):
        raise ScanError(
            f"{case.group.members[0][0].label} is renumbered by the colors of its palette, and --map would "
            "undo that. Leave --map out, or give its OLD as #rrggbb."
        )
    palette = _new_palette(case, table, evidence, case.repairs)
    for sample, facts in case.group.members:
        repairs = list(case.repairs)
        if sample.label in mendable:
            repairs.append("separators")
        # A label without such objects still lists the categories.
        if not repairs and evidence.renumbering and isinstance(facts, ObjectFacts) and facts.categories:
            repairs.append("categories")
        if not repairs:
            continue
        changed = _count_changed(case, table, facts)
        changes.by_label[sample.label] = Change(
            tuple(repairs), table, case.threshold, facts, changed, evidence.renumbering, palette
        )
        changes.mended_values[sample.label] = legal
        if len(legal) == len(table) and (
            case.true_ids or case.group not in evidence.survey.palette_conflicts
        ):
            changes.mended.add(sample.label)


def _add_snapped(
    changes: Changes, evidence: Evidence, mapping: Mapping[Value, Value], measure_snaps: MeasureSnaps
) -> None:
    by_table: dict[tuple[tuple[int, int], ...], list[Case]] = {}
    for case in evidence.cases:
        if case.snap_to:
            by_table.setdefault(tuple(case.snap_to.items()), []).append(case)
    for entries, cases in by_table.items():
        table = {color: int(mapping.get(value, value)) for color, value in entries}
        evidence.pinned |= mapping.keys() & dict(entries).values()
        members = [member for case in cases for member in case.group.members]
        measured = measure_snaps([sample.label for sample, _ in members], tuple(table))
        for (sample, facts), result in zip(members, measured):
            outcome = snapped(facts, result, table, evidence)
            if isinstance(outcome, str):
                changes.not_snapped[sample.label] = outcome
                continue
            changes.by_label[sample.label] = outcome
            changes.meanings[sample.label] = {
                color: meaning_of(value, evidence.survey.id_map.apply(value)[0], evidence.config)
                for color, value in outcome.table.items()
            }
            if all(
                evidence.survey.id_map.apply(value)[1] <= Status.IGNORED for value in outcome.table.values()
            ):
                changes.mended.add(sample.label)


def _caution_about_far_pixels(changes: Changes, evidence: Evidence) -> None:
    snappings = [(change.snapping, change.changed) for change in changes.by_label.values() if change.snapping]
    if sum(one.far_pixels for one, _ in snappings) > _NOTABLY_FAR * sum(pixels for _, pixels in snappings):
        evidence.cautions.append(
            "A line of a pixel or two loses its color to blending, so the ignored pixels may be much of a "
            "thin class, such as poles. If one matters, export the masks again, as PNG."
        )


def _apply_config(changes: Changes, case: Case, evidence: Evidence) -> None:
    table = None if case.snap_to else applied_table(case, evidence)
    loader = Loader(evidence.config.read_as, evidence.survey.value_map)
    for sample, facts in case.group.members:
        change = changes.by_label.get(sample.label)
        if change and change.snapping and sample.label in changes.mended:
            changes.by_label[sample.label] = _snapped_and_applied(change, evidence)
        elif table is None or (facts.omitted and case.threshold is None):
            changes.not_applied.add(sample.label)
        elif applied := with_table(change, facts, table, APPLIED, loader):
            palette = _new_palette(case, table, evidence, applied.repairs)
            changes.by_label[sample.label] = replace(applied, palette=palette)


def _snapped_and_applied(change: Change, evidence: Evidence) -> Change:
    assert change.snapping

    def received(value: Value) -> int:
        return int(evidence.survey.id_map.apply(value)[0])

    snapping = change.snapping._replace(
        values=tuple(map(received, change.snapping.values)), far_value=received(change.snapping.far_value)
    )
    table = {color: received(value) for color, value in change.table.items()}
    return replace(change, repairs=(*change.repairs, APPLIED), table=table, snapping=snapping)


def _covers_all_values(case: Case) -> bool:
    """False if the case's record lacks values, and its repair has no rule for those."""
    return case.facts.complete or case.threshold is not None or case.repairs == ["--map"]


def _new_palette(
    case: Case, table: Mapping[Value, Value], evidence: Evidence, repairs: Sequence[str]
) -> bytes | None:
    """Return the palette of the repaired masks, in which each class keeps its color."""
    old = case.facts.palette
    # `--map` alone changes classes, not their numbers, so each id keeps its color.
    if not old or list(repairs) in ([], ["--map"]):
        return old
    colors = [palette_color(old, index) for index in range(256)]
    moves = {**evidence.renumbering, **table}
    # An index that was looked up by its color may have been a mere shade.
    kept = {index for index, new in table.items() if index == new and not case.true_ids}
    # Where several indices merge, the commonest one gives the color.
    pixels = dict(zip(case.group.stored, case.pixels))
    for index in sorted(moves, key=lambda index: pixels.get(index, 0)):
        if isinstance(index, int) and index < 256 and moves[index] in range(256) and moves[index] not in kept:
            colors[int(moves[index])] = palette_color(old, index)
    if case.true_ids:
        for color, index in declared_colors(evidence).items():
            if 0 <= index < 256:
                colors[index] = color
    return b"".join(color.to_bytes(3, "big") for color in colors)


def _cover_malformed_rows(
    changes: dict[str, Change], evidence: Evidence, mapping: Mapping[Value, Value]
) -> None:
    """Extend the changes to malformed rows. Their ids are not counted, but must move with the rest."""
    table = {**evidence.renumbering, **mapping}
    if not table or evidence.config.traits.classes_by != "id":
        return
    for sample, facts in evidence.survey.object_labels:
        if any(flaw.rule == "malformed" for flaw in facts.flaws):
            change = changes.get(sample.label) or Change(("renumbering",), {}, None, facts, 0, {})
            changes[sample.label] = replace(change, table={**table, **change.table})


def _outcome(case: Case, evidence: Evidence) -> tuple[dict[Value, Value], set[Value]]:
    """Return what each stored value becomes, and those that are then legal."""
    group = case.group
    current = case.current or []
    if evidence.masks or group.decoded == group.stored:
        legal = {
            old
            for column, old in enumerate(group.stored)
            if evidence.outcome_of(case, column)[1] <= Status.IGNORED
        }
        return dict(zip(group.stored, current)), legal
    table = {}
    for column, old in enumerate(group.stored):
        if column in case.closed:
            table[old] = current[column]
        else:
            table[old] = old
    columns = enumerate(zip(group.stored, group.statuses))
    legal = {old for column, (old, status) in columns if status <= Status.IGNORED or column in case.closed}
    return table, legal


def _count_changed(case: Case, table: Mapping[Value, Value], facts: LabelFacts) -> int:
    """Return how many of the label's pixels or objects change."""
    changed = sum(n for old, n in zip(facts.stored, facts.counts) if facts.channels > 1 or table[old] != old)
    if case.threshold is not None:
        changed += sum(pixels for _, _, pixels in facts.omitted)
    mendable_rows = sum(1 for flaw in getattr(facts, "flaws", ()) if flaw.mendable)
    return max(changed, mendable_rows)
