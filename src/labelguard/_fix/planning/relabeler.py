"""Changes the classes of single labels after all other repairs: as the user has decided, or to undo swaps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from labelguard._base.text import natural_order
from labelguard._base.wording import inflected, listed
from labelguard._deep.realignment import Realignment
from labelguard._fix.classes.translation import Meaning
from labelguard._fix.decisions.matching import Decision, Target
from labelguard._fix.decisions.table import DECIDED, REPAIR
from labelguard._fix.doubts import Doubt
from labelguard._fix.planning.applying import count_changed
from labelguard._fix.planning.label_classes import CannotRelabel, Context, LabelClasses, is_same_class
from labelguard._fix.planning.label_maps import read_map
from labelguard._fix.relabeling import ClassMove, Relabeling, Relabelings
from labelguard._model.change import Change
from labelguard._model.choices import Assumption, Choice
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding
from labelguard._model.review import SWAPPED_CLASSES, Swap
from labelguard._model.value_map import Value


def reported_swaps(swaps: Iterable[Swap], findings: Sequence[Finding]) -> dict[Target, list[int]]:
    """Return the classes that change places in each label or image, two by two."""
    reported = {finding.path for finding in findings if finding.rule == SWAPPED_CLASSES}
    found: dict[Target, list[int]] = defaultdict(list)
    for swap in swaps:
        sample = swap.sample
        if sample.label in reported or swap.image in reported:
            target = Target(sample)
            if sample.image_names:
                target = Target(sample, swap.image, sample.name_of(swap.image))
            found[target] += swap.classes
    return dict(found)


def ask_which_side(contested: Collection[Target], objection: str) -> Doubt:
    """Return the doubt about labels that have two classes the other way round than the rest."""
    fact = inflected("# <label has|labels have> two classes swapped against the others.", len(contested))
    choices = [Choice("If these are the wrong ones", flags=[Assumption.SWAPPED.flag])]
    advice = (
        "If the others are, run that too, and then exchange the two classes in its result with --map. "
        "If all are sound, turn `swapped-classes` off."
    )
    paths = sorted((one.path for one in contested), key=natural_order)
    return Doubt(f"{fact} {objection}", choices, paths, advice, stops_all=False)


class Relabeler:
    """Adds to the context's changes."""

    def __init__(self, context: Context, realignment: Realignment) -> None:
        self._context = context
        self._realignment = realignment
        self._classes: dict[str, LabelClasses] = {}
        self._objects: dict[str, Mapping[str, Sequence[tuple[Value, Value]]]] = {}
        self.done = Relabelings()

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {sample.label: i for i, sample in enumerate(self._context.survey.dataset.labeled)}

    def follow(self, decisions: Sequence[Decision], swaps: Mapping[Target, list[int]]) -> None:
        """Carry out the decisions to repair, or raise ScanError."""
        for row, target in decisions:
            if row.verdict != REPAIR:
                continue
            try:
                if row.map:
                    self._relabel(target, read_map(row.map, self._classes_of(target)), DECIDED)
                elif target.sample.label not in self._realignment.undone:
                    self._relabel(target, self._swap(target, swaps.get(target, [])), DECIDED)
            except CannotRelabel as reason:
                raise row.refusal(f"{target.path} cannot be repaired: {reason}") from None

    def undo(self, swaps: Mapping[Target, list[int]]) -> Iterator[Doubt]:
        """Undo the swaps, and yield a doubt about those that cannot be undone."""
        declined = defaultdict(list)
        for target, class_ids in swaps.items():
            try:
                self._relabel(target, self._swap(target, class_ids), SWAPPED_CLASSES)
            except CannotRelabel as reason:
                declined[str(reason)].append(target.path)
        for cause, paths in declined.items():
            message = inflected(
                "# <label has|labels have> swapped classes, and cannot be repaired.", len(paths)
            )
            advice = f"{inflected('<This label|Each label>', len(paths))} stays as it is, because {cause}"
            yield Doubt(message, [], sorted(paths, key=natural_order), advice, stops_all=False)

    def _classes_of(self, target: Target) -> LabelClasses:
        label = target.sample.label
        if label not in self._classes:
            facts = self._context.survey.facts[self._positions[label]]
            self._classes[label] = LabelClasses(self._context, label, facts)
            if target.image and isinstance(facts, ObjectFacts):
                self._objects[label] = facts.by_image()
        return self._classes[label]

    def _swap(self, target: Target, class_ids: Sequence[int]) -> list[ClassMove]:
        label, realignment = target.sample.label, self._realignment
        if not class_ids and not self._context.task.deep:
            raise CannotRelabel("give a map, or add --deep to apply what its finding says.")
        if not class_ids:
            reason = realignment.declined.get(label, "No finding says how. Give a map, such as 1=2.")
            raise CannotRelabel(reason[0].lower() + reason[1:])
        if label in realignment.undone or label in realignment.unplaced:
            raise CannotRelabel("it was out of place when it was compared. Run `fix --deep` on the result.")
        meanings = list(filter(None, map(self._classes_of(target).with_id, set(class_ids))))
        if len(meanings) != len(class_ids):
            raise CannotRelabel("its swaps contradict each other. Give it a map with --decisions.")
        by_id = {one.class_id: one for one in meanings}
        # Positions 0 and 1 are a pair, 2 and 3 the next.
        return [ClassMove(by_id[one], by_id[class_ids[i ^ 1]]) for i, one in enumerate(class_ids)]

    def _relabel(self, target: Target, pairs: Sequence[ClassMove], repair: str) -> None:
        label, classes = target.sample.label, self._classes_of(target)
        named = {one.class_id for pair in pairs for one in pair if one}
        if twice := sorted(self._context.mapped_classes & named):
            raise CannotRelabel(
                f"--map changes {classes.config.class_label(twice[0])} too. Run `fix` without --map first, "
                "and then with --map on the result."
            )
        counts = self._counts(target, classes)
        moves = {
            stored: ClassMove(classes.held[stored], new)
            for stored in counts
            for old, new in pairs
            if is_same_class(classes.held[stored], old) and not (new and is_same_class(old, new))
        }
        if not moves:
            held = sorted({in_words(classes.held[stored]) for stored in counts}, key=natural_order)
            raise CannotRelabel(f"the map changes nothing in it. It holds {listed(held, 12) or 'no object'}.")
        values = {stored: classes.value_for(new) if new else None for stored, (_, new) in moves.items()}
        changes = self._context.changes
        change = changes.by_label.get(label) or _without_repairs(classes)
        if target.image:
            change = self._in_image(change, target, values, counts)
        else:
            change = _in_label(change, values)
            self._note_mended(label, classes, moves.keys())
        changes.by_label[label] = replace(change, repairs=tuple(dict.fromkeys([*change.repairs, repair])))
        left_over = _left_over(classes, counts.keys(), moves)
        self.done.by_label.setdefault(label, []).append(Relabeling(target, repair, moves, left_over))
        self.done.earlier_changes[label] = classes.change

    def _counts(self, target: Target, classes: LabelClasses) -> Mapping[Value, int]:
        """Return the pixels or the objects of each stored value."""
        if target.image:
            objects = self._objects[target.sample.label].get(target.image_name, ())
            return Counter(stored for stored, _ in objects)
        if classes.change and (restoring := classes.change.restoring):
            return {level: pixels for level, pixels in zip(restoring.levels, restoring.pixels) if pixels}
        return dict(zip(classes.facts.stored, classes.facts.counts))

    def _in_image(
        self,
        change: Change,
        target: Target,
        values: Mapping[Value, Value | None],
        counts: Mapping[Value, int],
    ) -> Change:
        assert isinstance(change.facts, ObjectFacts)
        objects = self._objects[target.sample.label][target.image_name]
        gone = [place for stored, place in objects if values.get(stored, stored) is None]
        if any(change.facts.places.count(place) > 1 for place in gone):
            raise CannotRelabel("an object to leave out shares its id with another. Give each its own id.")
        table = {stored: new for stored, new in values.items() if new is not None}
        return replace(
            change,
            by_image={**change.by_image, target.image_name: table},
            dropped=change.dropped.union(gone),
            changed=change.changed + sum(counts[old] for old in values if change.table.get(old, old) == old),
        )

    def _note_mended(self, label: str, classes: LabelClasses, moved: Collection[Value]) -> None:
        changes = self._context.changes
        illegal = {
            stored for stored, one in classes.held.items() if one.class_id is None and not one.is_ignored
        }
        changes.mended_values[label] = {*changes.mended_values.get(label, ()), *moved}
        if illegal and illegal.issubset(moved):
            changes.mended.add(label)


def in_words(meaning: Meaning | None) -> str:
    """Return a class as its id and its name, such as `3 (road)`."""
    if meaning is None:
        return "left out"
    if meaning.class_id is None:
        return "ignored" if meaning.is_ignored else str(meaning.value)
    return str(meaning.class_id) + ("" if meaning.name == str(meaning.class_id) else f" ({meaning.name})")


def _left_over(
    classes: LabelClasses, held: Collection[Value], moves: Mapping[Value, ClassMove]
) -> list[Meaning] | None:
    """Return the classes that the moves leave, if that is one of several, the background, or none."""
    before = {classes.held[stored].class_id for stored in held} - {None}
    meanings = (moves[stored].new if stored in moves else classes.held[stored] for stored in held)
    after = {one.class_id: one for one in meanings if one and one.class_id is not None}
    is_blank = classes.config.unit == "pixel" and after.keys() == {0} != before
    if is_blank or len(after) < min(len(before), 2):
        return list(after.values())
    return None


def _without_repairs(classes: LabelClasses) -> Change:
    """Return the change that writes a label as it is read. A mask that is read as gray becomes gray."""
    change = Change.none(classes.facts)
    if classes.config.unit != "pixel":
        return change
    table = {stored: meaning.value for stored, meaning in classes.held.items()}
    return replace(change, table=table, palette=change.palette if classes.config.read_as == "raw" else None)


def _in_label(change: Change, values: Mapping[Value, Value | None]) -> Change:
    table = {**change.table, **{stored: new for stored, new in values.items() if new is not None}}
    left_out = change.left_out.difference(values).union(old for old, new in values.items() if new is None)
    if restoring := change.restoring:
        new_values = (table.get(level, value) for level, value in zip(restoring.levels, restoring.values))
        return replace(change, table=table, restoring=restoring._replace(values=tuple(map(int, new_values))))
    changed = count_changed(change.facts, table, left_out)
    return replace(change, table=table, left_out=left_out, changed=changed)
